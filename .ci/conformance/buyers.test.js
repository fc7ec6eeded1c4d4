// What goes wrong for a buyer, in Korean and at a phone's width. Each page is checked with axe.

import assert from "node:assert/strict";

import { api, examine, heading, order, pay, press, scene, service } from "./browser.js";

/** @typedef {import("playwright-core").Page} Page */

/** @type {(name: string, play: (page: Page) => Promise<void>) => void} */
const onAPhone = (name, play) => scene(name, (page) => page.setViewportSize({ width: 360, height: 780 }).then(() => play(page)), "ko-KR");
/** @type {(page: Page, words: string) => Promise<void>} */
const read = (page, words) => page.getByText(words).first().waitFor();
/** @type {(page: Page, name: string | RegExp) => Promise<void>} */
const follow = (page, name) => page.getByRole("link", { name }).first().click();
/** @type {(operation: string) => Promise<unknown>} */
const decline = (operation) => api("POST", "/sandbox/faults", { operation, effect: "decline" });
/** @type {(page: Page, placed: { customer_id: string }) => Promise<unknown>} */
const openPortal = async (page, { customer_id }) => page.goto((await api("POST", `/v1/customers/${customer_id}/portal-link`, {})).url);

onAPhone("an unticked box and a wrong number are named at their fields, and a deposit can be copied", async (page) => {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  const placed = await order("rust", { gateway: "toss" });
  await page.goto(placed.checkout_url);
  await press(page, /원 결제하기/);
  await page.locator(".agree + [role=alert]").getByText("동의해 주세요").waitFor();
  await examine(page, "unticked");
  await page.getByLabel("가상계좌").check();
  await page.getByLabel("발급받을 번호").fill("010-12");
  await pay(page, /원 결제하기/);
  await page.locator("#cash-receipt [role=alert]").getByText("휴대폰 번호").waitFor();
  await examine(page, "wrong-number");
  await page.getByLabel("발급받을 번호").fill("010-1234-5678");
  await press(page, /원 결제하기/);
  await press(page, "승인 · Pay");
  await press(page, "계좌번호 복사");
  await read(page, "복사했습니다");
  assert.equal(await page.evaluate("navigator.clipboard.readText()"), (await api("GET", `/v1/orders/${placed.id}`)).deposit.account_number);
  await examine(page, "deposit");

  await api("POST", `/sandbox/toss/payments/${placed.id}/deposit`, {});
  await openPortal(page, placed);
  await follow(page, /러스트/);
  await page.getByText("환불 요청", { exact: true }).click();
  await page.getByLabel("은행").selectOption("088");
  await page.getByLabel("예금주").fill("테스트");
  await page.getByLabel("계좌번호").fill("12");
  await press(page, "환불하기");
  await read(page, "숫자 6~20자리");
  await examine(page, "wrong-account");
  await decline("toss.cancel");
  await page.getByLabel("계좌번호").fill("110-000-000000");
  await press(page, "환불하기");
  await read(page, "환불 거절됨");
  await examine(page, "refund-refused");
});

onAPhone("a declined first charge leads on, and the result can be printed", async (page) => {
  await page.goto((await order("english-monthly", { gateway: "toss", return_url: undefined })).checkout_url);
  await examine(page, "subscription");
  await decline("toss.charge");
  await pay(page, /원 결제하기/);
  await press(page, "승인 · Pay");
  await heading(page, "결제되지 않았습니다");
  await examine(page, "declined");
  await press(page, "다른 결제 수단으로 다시 시도");
  await pay(page, /원 결제하기/);
  await press(page, "승인 · Pay");
  await heading(page, "계약 내용");
  await examine(page, "contract");
  await page.emulateMedia({ media: "print" });
  assert.deepEqual([await page.getByRole("button").count(), await page.getByText("사업자등록번호: ").isVisible()], [0, true]);
  await page.emulateMedia({ media: "screen" });
  await follow(page, /결제 관리/);
  await read(page, "이 주문의 내용만 보입니다");
  await examine(page, "one-purchase");
});

onAPhone("a hold that is too long, a declined upgrade and a declined new card each say so", async (page) => {
  const plan = { kind: "subscription", subject: "violin", hold_days: 7 };
  await api("PUT", "/v1/products/violin-4", { ...plan, name: "바이올린 개인 레슨 주 1회 정규 과정", price: 1_290_000, lessons: 4 });
  await api("PUT", "/v1/products/violin-8", { ...plan, name: "바이올린 개인 레슨 주 2회", price: 2_390_000, lessons: 8 });
  const placed = await order("violin-4", { gateway: "toss" });
  await page.goto(placed.checkout_url);
  await pay(page, /원 결제하기/);
  await press(page, "승인 · Pay");
  await heading(page, "결제가 완료되었습니다");
  const [{ current_period_end: end }] = (await api("GET", `/v1/subscriptions?customer_id=${placed.customer_id}`)).data;
  await openPortal(page, placed);
  await press(page, "홀딩 신청");
  await page.getByLabel("다시 시작하는 날").fill(end.slice(0, 10));
  await press(page, "홀딩하기");
  await page.getByRole("alert").getByText("7일").waitFor();
  await examine(page, "hold-too-long");
  await follow(page, "돌아가기");
  await follow(page, "요금제 변경");
  await examine(page, "plans");
  await decline("toss.charge");
  await press(page, "결제하고 변경");
  await read(page, "요금제를 바꾸지 않았습니다");
  await follow(page, "교육비 납입 내역");
  await examine(page, "statement");

  await api("POST", "/sandbox/faults", { operation: "toss.charge", effect: "decline", times: 1_000 });
  await api("POST", "/v1/test/clock", { to: new Date(Date.parse(end) + 3_600_000) });
  await openPortal(page, placed);
  await follow(page, "결제 수단 변경");
  await examine(page, "new-card");
  await decline("portone.charge");
  await press(page, "새 결제 수단 등록");
  await press(page, "승인 · Pay");
  await read(page, "밀린 결제가 승인되지 않았습니다");
  await examine(page, "new-card-declined");
  await api("DELETE", "/sandbox/faults");
});

onAPhone("an expired link and an unknown result name the business and a next step", async (page) => {
  await page.goto(`${service}/portal/expired`);
  await read(page, "사업자등록번호");
  await examine(page, "expired");
  await page.goto((await order("sql", { gateway: "portone" })).checkout_url);
  await page.addInitScript("const real = setTimeout; window.setTimeout = (run) => real(run)");
  await page.route("**/return?*", (route) => (route.request().method() === "POST" ? route.abort() : route.continue()));
  await pay(page, /원 결제하기/);
  await press(page, "승인 · Pay");
  await heading(page, "결제 결과를 아직 알 수 없습니다");
  await page.getByRole("link", { name: "고객센터에 문의" }).waitFor();
  await examine(page, "unknown-result");
});
