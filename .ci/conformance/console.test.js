// The console, in Korean, where it could mislead its staff.

import assert from "node:assert/strict";

import { api, heading, logIn, look, order, press, scene, service } from "./browser.js";

/** @typedef {import("playwright-core").Page} Page */

/** @type {(name: string, play: (page: Page) => Promise<void>) => void} */
const asAdmin = (name, play) =>
  scene(name, async (page) => {
    await page.goto(`${service}/console`);
    await logIn(page);
    await play(page);
  }, "ko-KR");

/** @type {(product: string, fields?: object) => Promise<any>} */
async function paid(product, fields) {
  const placed = await order(product, { gateway: "portone", ...fields });
  await api("POST", "/sandbox/portone/pay", placed.checkout);
  await api("POST", `/v1/orders/${placed.id}/confirm`, {});
  return placed;
}

/** By customer. @type {Map<string, string>} */
const billingKeys = new Map();

/** Opens a new subscriber's page. Gives a reader of their subscription. @type {(page: Page) => Promise<() => Promise<any>>} */
async function subscriber(page) {
  const placed = await order("english-monthly", { gateway: "portone" });
  const { billingKey } = await api("POST", "/sandbox/portone/billing-keys", placed.checkout);
  billingKeys.set(placed.customer_id, billingKey);
  await api("POST", `/v1/orders/${placed.id}/charge`, { payment_method: { type: "portone", billing_key: billingKey } });
  await page.goto(`${service}/console/customers/${placed.customer_id}`);
  return async () => (await api("GET", `/v1/subscriptions?customer_id=${placed.customer_id}`)).data[0];
}

/** Opens an action's page, and fills in its fields by their names. @type {(page: Page, action: string, typed: Record<string, string>) => Promise<void>} */
async function fill(page, action, typed) {
  await page.getByRole("main").getByRole("link", { name: action, exact: true }).first().click();
  await page.locator("form.card").waitFor();
  await type(page, typed);
}

/** @type {(page: Page, typed: Record<string, string>) => Promise<void>} */
async function type(page, typed) {
  for (const [name, value] of Object.entries(typed)) {
    const field = page.locator(`form.card [name=${name}]`);
    await ((await field.evaluate((element) => element.tagName)) === "SELECT" ? field.selectOption(value) : field.fill(value));
  }
}

/** @type {(page: Page) => Promise<unknown>} */
const submit = (page) => Promise.all([page.waitForEvent("load"), page.locator("form.card button.primary").click()]);

/** Submits, and confirms if the page asks for that. @type {(page: Page) => Promise<void>} */
async function confirm(page) {
  await submit(page);
  if (await page.locator("[name=confirmed]").count()) await submit(page);
}

/** @type {(page: Page, action: string, typed?: Record<string, string>) => Promise<void>} */
async function act(page, action, typed = {}) {
  await fill(page, action, { reason: "고객 요청", ...typed });
  await confirm(page);
}

/** @type {(page: Page, words: string | RegExp) => Promise<void>} */
const says = (page, words) => page.getByRole("main").getByText(words).first().waitFor();
/** @type {(page: Page, order: { id: string }) => Promise<unknown>} */
const open = (page, { id }) => page.goto(`${service}/console/orders/${id}`);
/** @type {(order: { id: string }) => Promise<any[]>} */
const refunds = async ({ id }) => (await api("GET", `/v1/orders/${id}/refunds`)).data;

asAdmin("a cancel that meets an expired login is said not to have run", async (page) => {
  const subscription = await subscriber(page);
  await act(page, "횟수 조정", { change: "1" });
  await fill(page, "해지", { reason: "고객 요청" });
  await page.context().clearCookies({ name: "hanbeon_session" });
  await submit(page);
  await logIn(page);
  await says(page, "실행되지 않았습니다");
  assert.ok((await subscription()).next_charge);
});

asAdmin("a refund that is submitted again after Back shows the first", async (page) => {
  const placed = await paid("rust");
  await open(page, placed);
  await act(page, "환불", { amount: "20,000" });
  await says(page, "20,000원을 환불했습니다");
  await page.evaluate("history.go(-2)");
  await page.waitForURL(/actions\/refund\?/);
  await type(page, { amount: "20,000", reason: "고객 요청" });
  await submit(page);
  await says(page, "환불이 이미 있습니다");
  await look(page, "second-refund");
  assert.equal((await refunds(placed)).length, 1);
});

asAdmin("a refund that is still refused, and statements with nothing due, are not called done", async (page) => {
  const placed = await paid("rust");
  await api("POST", "/sandbox/faults", { operation: "portone.cancel", effect: "decline", order_id: placed.id, times: 2 });
  await open(page, placed);
  await act(page, "환불", { amount: "1000" });
  await says(page, "아직 환불되지 않았습니다");
  await fill(page, "환불 재시도", {});
  await confirm(page);
  await says(page, "아직 환불되지 않았습니다");
  await page.goto(`${service}/console/settlements`);
  await press(page, "정산서 만들기");
  await says(page, "정산서를 더 만들지 않았습니다");
});

asAdmin("a refund that ends access asks which item's", async (page) => {
  const placed = await paid("rust", { items: [{ product_id: "rust" }, { product_id: "sql" }] });
  await open(page, placed);
  await act(page, "환불", { amount: "10000", end_access: "yes" });
  assert.equal(await page.locator("[aria-invalid]").getAttribute("name"), "product_id");
  await type(page, { product_id: "sql" });
  await confirm(page);
  await says(page, "10,000원을 환불했습니다");
  const { enrollments } = await api("GET", `/v1/customers/${placed.customer_id}/entitlements`);
  assert.deepEqual(enrollments.map((/** @type {any} */ own) => `${own.product_id} ${own.status}`).sort(), ["rust active", "sql revoked"]);
});

asAdmin("a mistaken end and a mistaken billing date are corrected", async (page) => {
  const subscription = await subscriber(page);
  const { next_charge, customer_id } = await subscription();
  /** @type {(days: number) => string} */
  const later = (days) => new Date(Date.parse(next_charge.at) + (days * 24 + 9) * 3_600_000).toISOString().slice(0, 16);
  for (const valid_until of ["2072-01-01T00:00", later(3)]) await act(page, "종료일 변경", { valid_until });
  for (const at of [later(33), later(3)]) await act(page, "결제일 변경", { at });
  const { tickets } = await api("GET", `/v1/customers/${customer_id}/entitlements`);
  assert.deepEqual([tickets[0].valid_until, (await subscription()).next_charge.at].map(Date.parse), Array(2).fill(Date.parse(`${later(3)}+09:00`)));
});

asAdmin("an older tab meets a conflict, and a product's defaults follow its subject and kind", async (page) => {
  await api("PUT", "/v1/products/edited", { name: "고칠 상품", kind: "course", price: 9_000 });
  const form = `${service}/console/actions/save_product?id=edited`;
  await page.goto(form);
  await api("PUT", "/v1/products/edited", { name: "고칠 상품", kind: "course", price: 12_000 });
  await type(page, { name: "새 이름" });
  await confirm(page);
  await says(page, "실행하지 않았습니다");
  await page.goto(`${form}&kind=lesson_pack`);
  await type(page, { subject: "수학", lessons: "10", valid_days: "90" });
  await look(page, "product");
  await confirm(page);
  const { price, scope, refund_policy } = await api("GET", "/v1/products/edited");
  assert.deepEqual([price, scope, refund_policy], [12_000, "수학", "lessons"]);
});

asAdmin("the overview's two sums open lists that add up to them", async (page) => {
  /** @type {(text: string) => number} */
  const won = (text) => Number(text.replace(/\D/g, ""));
  for (const name of [/^결제 금액/, /^환불/]) {
    await page.goto(`${service}/console`);
    const tile = page.locator(".tiles").getByRole("link", { name });
    const total = won(await tile.locator("strong").innerText());
    await tile.click();
    await says(page, "합계");
    const [rows, older] = [/** @type {string[]} */ ([]), page.getByRole("link", { name: "이전 기록" })];
    do rows.push(...(await page.locator("tbody td:last-child").allInnerTexts()));
    while ((await older.count()) && (await Promise.all([page.waitForEvent("load"), older.click()])));
    assert.ok(total > 0);
    assert.equal(rows.reduce((sum, row) => sum + won(row), 0), total);
  }
});

asAdmin("a refund that support was refused and an admin made is one refund in the audit log", async (page) => {
  await api("PUT", "/v1/products/dear", { name: "비싼 강의", kind: "course", price: 900_000 });
  const placed = await paid("dear");
  await page.goto(`${service}/console/operators`);
  await fill(page, "담당자 추가", { name: "desk", role: "support", new_password: "demo-password", new_password_again: "demo-password" });
  await confirm(page);
  for (const [name, outcome] of [["desk", "실행하지 않았습니다"], ["demo", "800,000원을 환불했습니다"]]) {
    await page.context().clearCookies();
    await open(page, placed);
    await logIn(page, name);
    await act(page, "환불", { amount: "800000" });
    await says(page, outcome);
  }
  await page.goto(`${service}/console/audit?about=${placed.id}`);
  assert.equal(await page.getByRole("cell", { name: "환불", exact: true }).count(), 1);
});

asAdmin("a cancel is not undone once the card is erased", async (page) => {
  const subscription = await subscriber(page);
  await act(page, "해지");
  await act(page, "개인정보 삭제");
  await fill(page, "해지 취소", { reason: "고객 요청" });
  await confirm(page);
  await says(page, "실행하지 않았습니다");
  assert.equal((await subscription()).next_charge, null);
});

asAdmin("a sheet of products is uploaded, shown and then saved", async (page) => {
  await page.goto(`${service}/console/products`);
  await fill(page, "엑셀로 상품 올리기", {});
  await page.getByLabel("파일").setInputFiles({ name: "새 학기.csv", mimeType: "text/csv", buffer: Buffer.from("이름,종류,가격,코드\n겨울 특강,강의,77000,winter\n") });
  await submit(page);
  await says(page, "새 상품 겨울 특강: 종류 강의 · 가격 77,000원");
  await look(page, "product-sheet");
  await submit(page);
  await says(page, "상품 1개를 저장했습니다");
  assert.equal((await api("GET", "/v1/products/winter")).price, 77_000);
});

asAdmin("a settlement file is uploaded, and a line that differs is found", async (page) => {
  const placed = await paid("rust");
  await page.goto(`${service}/console/reconciliation`);
  await fill(page, "정산 파일로 대사", {});
  await page.getByLabel("파일").setInputFiles({ name: "정산.csv", mimeType: "text/csv", buffer: Buffer.from(`주문번호,거래금액,구분,수수료,부가세,지급액,지급일\n${placed.id},1000,승인,20,2,978,2026-01-31\n`) });
  await submit(page);
  await submit(page);
  await says(page, "입금 978원, 수수료 22원");
  await look(page, "settlement-file");
  await submit(page);
  await says(page, "불일치 1건");
});

asAdmin("paying now with no card is refused", async (page) => {
  const subscription = await subscriber(page);
  const { customer_id, next_charge } = await subscription();
  await api("POST", `/sandbox/portone/billing-keys/${billingKeys.get(customer_id)}/delete`, {});
  for (const clock of ["/sandbox/clock", "/v1/test/clock"]) await api("POST", clock, { to: new Date(Date.parse(next_charge.at) + 3_600_000) });
  assert.equal((await subscription()).status, "past_due");
  await page.reload();
  await logIn(page);
  await act(page, "지금 결제");
  await says(page, "실행하지 않았습니다");
});

asAdmin("the year's charts and the second factor's page fit the screen", async (page) => {
  await page.getByRole("navigation").getByRole("link", { name: "월 장부" }).click();
  await page.getByRole("link", { name: "12개월 추이" }).click();
  await heading(page, "이탈률");
  await look(page, "trends");
  await page.goto(`${service}/console/second-factor`);
  await page.locator("form.card svg").waitFor();
  await look(page, "second-factor");
});

// What Koreans write in Latin letters, the names that the demo and the scenes above gave, and a gateway's own word for a refusal.
const LATIN = /^(hanbeon|English|ID|PG|KG|SC|API|MRR|CSV|csv|UTF-8|Excel|KRW|USD|JPY|VISA|demo|desk|SQL|Rust|PG_PROVIDER)$/;
// A refund's or an order's number, which support quotes to a gateway, and the id of a customer whose name was erased.
const REFERENCE = /^([a-z]+[_-])?[A-Za-z0-9]{20,}$|^b[0-9a-f]{8}$/;

// It comes last, so that it sees all that the scenes above have left.
asAdmin("no page shows English, a raw code, JSON or a UTC time", async (page) => {
  /** How many pages of each kind were opened. @type {Map<string, number>} */
  const kinds = new Map();
  const routes = (await api("GET", "/v1/routes")).data.map((/** @type {{ name: string }} */ route) => route.name);
  const [pages, found] = [new Set([`${service}/console`]), new Set()];
  for (const url of pages) {
    assert.ok((await page.goto(url))?.ok(), url);
    // An id stands in `code`, after its name.
    /** @type {{ text: string, ids: string[], links: string[] }} */
    const { text, ids, links } = await page.evaluate(`(() => {
      const ids = [...document.querySelectorAll("code")].map((code) => (code.remove(), code.textContent));
      const hints = [...document.querySelectorAll("option, [placeholder], svg text")].map((element) => element.placeholder ?? element.textContent);
      return { ids, text: [document.title, document.body.innerText, ...hints].join("\\n"), links: [...document.querySelectorAll("a[href]")].map((link) => link.href) };
    })()`);
    const words = text.replace(/\S+@example\.com/g, "").match(/[A-Za-z0-9_-]*[A-Za-z]{2}[A-Za-z0-9_-]*/g) ?? [];
    for (const word of words.filter((word) => !LATIN.test(word) && !REFERENCE.test(word) && !routes.includes(word))) found.add(`${word} in ${new URL(url).pathname}`);
    for (const raw of [text, ...ids].flatMap((part) => part.match(/[{}`]|\/v1\/|\/console|\d\dT\d\d:|\bUTC\b/g) ?? [])) found.add(`${raw} in ${new URL(url).pathname}`);
    for (const link of links.filter((link) => link.startsWith(`${service}/console`) && !/lang=|\/(file|workbook|withholding)\b|batches|after=/.test(link))) {
      const { pathname, searchParams } = new URL(link);
      const kind = pathname.replace(/(orders|customers|books|settlements|reconciliation)\/[^/]+/, "$1/") + (searchParams.get("status") ?? searchParams.get("kind") ?? "");
      const most = /(orders|customers)\/$/.test(kind) ? 12 : 1;
      if (!pages.has(link) && (kinds.get(kind) ?? 0) < most) {
        kinds.set(kind, (kinds.get(kind) ?? 0) + 1);
        pages.add(link);
      }
    }
    if (url.endsWith("/audit")) for (const action of ["view", "attempt", "api_request"]) pages.add(`${url}?action=${action}`);
  }
  assert.ok(kinds.size > 50, `${kinds.size} kinds of page`);
  assert.deepEqual([...found], []);
});
