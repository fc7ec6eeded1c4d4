// The console, and the ways through the gateways' windows.

import assert from "node:assert/strict";

import { api, heading, logIn, look, order, pay, press, scene, service, status } from "./browser.js";

/** @typedef {import("playwright-core").Page} Page */

/** Makes the checkout call whatever stands in for the SDKs. @type {(page: Page) => Promise<unknown>} */
const withoutSandboxWindow = (page) =>
  page.route("**/pay/*", async (route) => route.fulfill({ contentType: "text/html", body: (await (await route.fetch()).text()).replace("data-sandbox", "data-not") }));

scene("the console shows what the demo has played", async (page) => {
  await page.goto(`${service}/console`);
  await look(page, "login");
  await logIn(page);
  await page.getByText("Partly cancelled at the gateway").waitFor();
  await look(page, "overview");
  for (const section of ["Incidents", "Orders", "Subscriptions", "Products", "Coupons", "Reconciliation", "Settlements", "Audit log"]) {
    await page.getByRole("navigation").getByRole("link", { name: section }).click();
    await heading(page, section);
    await look(page, section.toLowerCase());
  }
  await page.getByRole("searchbox").fill("minji");
  await page.getByRole("searchbox").press("Enter");
  await page.getByRole("link", { name: "한국어" }).click();
  await heading(page, "이용 권한");
  await look(page, "customer");
  await page.getByRole("link", { name: /러스트 입문/ }).first().click();
  await heading(page, "원장");
  await look(page, "order");
});

scene("a buyer whose browser denies storage goes from the storefront through the checkout and back", async (page) => {
  await page.addInitScript("Object.defineProperty(window, 'sessionStorage', { get() { throw new Error('denied') } })");
  await page.goto(service);
  await look(page, "storefront");
  await press(page, "구매");
  await heading(page, "결제하기");
  await look(page, "checkout");
  await pay(page, "100,000원 결제하기");
  await heading(page, "100000");
  await look(page, "window");
  await press(page, "Pay");
  await heading(page, "결제가 완료되었습니다");
  await look(page, "paid");
  await page.getByRole("link", { name: "계속하기" }).click();
  await page.getByText("이용 중").first().waitFor();
}, "ko-KR");

for (const gateway of ["portone", "toss"]) {
  scene(`${gateway}: after a decline and a closed window the same order is paid`, async (page) => {
    const placed = await order("sql", { gateway });
    await page.goto(placed.checkout_url);
    for (const choice of ["Decline", "Close"]) {
      await pay(page, "Pay 50,000 KRW");
      await press(page, choice);
      await page.getByRole("alert").waitFor();
      assert.equal(await status(placed), "pending");
    }
    await page.getByLabel("Kakao Pay").check();
    await pay(page, "Pay 50,000 KRW");
    await press(page, "Close");
    await page.getByRole("alert").waitFor();
    await pay(page, "Pay 50,000 KRW");
    await press(page, "승인 · Pay");
    await heading(page, "Payment complete");
    assert.match(JSON.stringify(await api("GET", `/v1/orders/${placed.id}/timeline`)), /taken by Kakao Pay/);
  });

  scene(`${gateway}: an unknown result is waited out, across a reload`, async (page) => {
    const placed = await order("sql", { gateway });
    await page.goto(placed.checkout_url);
    await pay(page, "Pay 50,000 KRW");
    await Promise.all([page.waitForResponse((reply) => reply.url().includes("/return") && reply.request().method() === "POST"), press(page, "Hang")]);
    await heading(page, "Checking your payment");
    assert.equal(await page.getByRole("button").count(), 0);
    await page.reload();
    await heading(page, "Payment complete");
    assert.equal(await status(placed), "paid");
  });

  scene(`${gateway}: a subscriber changes their card`, async (page) => {
    const placed = await order("english-monthly", { gateway });
    const card = async () => (await api("GET", `/v1/subscriptions?customer_id=${placed.customer_id}`)).data[0].payment_method_id;
    await page.goto(placed.checkout_url);
    await pay(page, "Pay 39,000 KRW");
    await press(page, "승인 · Pay");
    await heading(page, "Payment complete");
    const first = await card();
    await page.goto((await api("POST", `/v1/customers/${placed.customer_id}/portal-link`, {})).url);
    await page.getByRole("link", { name: "Change card" }).click();
    await press(page, "Add the new card");
    await press(page, "승인 · Pay");
    await page.getByText("Your card is changed.").waitFor();
    assert.notEqual(await card(), first);
    await look(page, "portal");
    await page.getByRole("link", { name: /영어 회화/ }).first().click();
    await page.getByText("Ask for a refund", { exact: true }).click();
    await look(page, "receipt");
  });
}

scene("with no reply it asks after 2, 4, 8 and 16 s, then offers the status and no payment", async (page) => {
  const placed = await order("sql", { gateway: "toss" });
  const redirect = await api("POST", "/sandbox/toss/authenticate", placed.checkout);
  await page.addInitScript("const real = setTimeout; window.waits = []; window.setTimeout = (run, ms) => (waits.push(ms), real(run))");
  await page.route("**/return?*", (route) => (route.request().method() === "POST" ? route.abort() : route.continue()));
  await page.goto(`${placed.checkout_url}/return?paymentKey=${redirect.paymentKey}&amount=${redirect.amount}`);
  await heading(page, "We do not know the result yet");
  assert.deepEqual(await page.evaluate("waits"), [2_000, 4_000, 8_000, 16_000]);
  assert.deepEqual(await page.locator("main :is(a, button)").allInnerTexts(), ["Check the order's status", "Contact support"]);
  await look(page, "unknown");
  await page.unrouteAll();
  await page.getByRole("link", { name: "Check the order's status" }).click();
  await heading(page, "Payment complete");
});

scene("without the sandbox's window, each SDK is called with the checkout and the way back", async (page) => {
  await page.addInitScript(`
    const record = (call) => async (request) => { document.title = JSON.stringify({ call, request }) };
    window.PortOne = { requestPayment: record("portone.pay"), requestIssueBillingKey: record("portone.key") };
    window.TossPayments = () => ({ payment: () => ({ requestPayment: record("toss.pay"), requestBillingAuth: record("toss.key") }) });`);
  await withoutSandboxWindow(page);
  for (const [gateway, product, expected] of [["portone", "sql", "pay"], ["portone", "english-monthly", "key"], ["toss", "sql", "pay"], ["toss", "english-monthly", "key"]]) {
    const placed = await order(product, { gateway });
    await page.goto(placed.checkout_url);
    await pay(page, /^Pay/);
    await page.waitForFunction("document.title.startsWith('{')");
    const back = `${placed.checkout_url}/return`;
    const request = gateway === "toss" ? { ...placed.checkout.request, successUrl: back, failUrl: back } : { ...placed.checkout, redirectUrl: back };
    assert.deepEqual(JSON.parse(await page.title()), { call: `${gateway}.${expected}`, request });
  }
});

scene("Toss's widget is given its amount, and asked to pay when the buyer has chosen", async (page) => {
  await page.addInitScript(`window.PortOne = {}; window.TossPayments = () => ({ widgets: () => ({
    async setAmount(amount) { this.amount = amount },
    renderPaymentWindow: async () => ({ on: (event, run) => event === "paymentRequest" && run() }),
    async requestPayment(request) { document.title = JSON.stringify([this.amount, request.orderId]) },
  }) })`);
  await withoutSandboxWindow(page);
  const amount = { currency: "KRW", value: 50_000 };
  await page.route("**/window?*", (route) => route.fulfill({ json: { gateway: "toss", checkout: { amount, request: { orderId: "o1" } } } }));
  await page.goto((await order("sql")).checkout_url);
  await pay(page, /^Pay/);
  await page.waitForFunction("document.title.startsWith('[')");
  assert.deepEqual(JSON.parse(await page.title()), [amount, "o1"]);
});

scene("an SDK that did not load leaves the order payable", async (page) => {
  await withoutSandboxWindow(page);
  const placed = await order("sql");
  await page.goto(placed.checkout_url);
  await pay(page, /^Pay/);
  await page.getByRole("alert").getByText("could not be opened").waitFor();
  assert.deepEqual((await api("GET", `/v1/orders/${placed.id}/timeline`)).data.map((/** @type {any} */ line) => line.kind), ["created"]);
});

scene("a billing key that the SDK returns is posted, and is in no URL", async (page) => {
  const placed = await order("english-monthly", { gateway: "portone" });
  const { billingKey } = await api("POST", "/sandbox/portone/billing-keys", placed.checkout);
  await page.addInitScript(`window.PortOne = { requestIssueBillingKey: async () => (${JSON.stringify({ billingKey })}) }`);
  await withoutSandboxWindow(page);
  /** @type {string[]} */
  const urls = [];
  page.on("request", (request) => urls.push(request.url()));
  await page.goto(placed.checkout_url);
  await pay(page, /^Pay/);
  await heading(page, "Payment complete");
  assert.deepEqual(urls.filter((url) => url.includes(billingKey)), []);
});

scene("what an SDK throws is shown as text, and kept on the order", async (page) => {
  const error = { code: "BadRequest", message: "<img src=x onerror=alert(1)> channelKey is not correct" };
  await page.addInitScript(`window.PortOne = { requestPayment: () => Promise.reject(${JSON.stringify(error)}) }`);
  await withoutSandboxWindow(page);
  const placed = await order("sql");
  await page.goto(placed.checkout_url);
  await pay(page, /^Pay/);
  await page.getByRole("alert").getByText(error.message).waitFor();
  assert.deepEqual((await api("GET", `/v1/orders/${placed.id}`)).window_error, error);
});

scene("a buyer is asked for what the chosen method's PG needs, and for nothing else", async (page) => {
  const placed = await order("english-monthly");
  await api("PUT", `/v1/customers/${placed.customer_id}`, {});
  await page.goto(placed.checkout_url);
  await page.getByLabel("카카오페이").check();
  assert.equal(await page.getByRole("textbox").count(), 0);
  await page.getByLabel("카드", { exact: true }).check();
  await page.getByLabel("이름").fill("테스트");
  await page.getByLabel("이메일").fill("buyer@example.com");
  await page.locator("[name=phone]").fill("010");
  await pay(page, "39,000원 결제하기");
  await page.getByRole("alert").getByText("전화번호").waitFor();
  await look(page, "details");
  await page.locator("[name=phone]").fill("+82 10-0000-0000");
  await pay(page, "39,000원 결제하기");
  await press(page, "승인 · Pay");
  await heading(page, "결제가 완료되었습니다");
}, "ko-KR");

scene("going back after a payment whose result is unknown shows no pay button", async (page) => {
  const placed = await order("sql", { gateway: "portone" });
  await page.goto(placed.checkout_url);
  await pay(page, "Pay 50,000 KRW");
  await press(page, "Hang");
  await heading(page, "Checking your payment");
  await page.evaluate("setTimeout(() => history.go(-2))");
  await page.waitForURL(placed.checkout_url);
  await heading(page, /Checking your payment|Payment complete/);
  assert.equal(await page.getByRole("button", { name: /^Pay/ }).count(), 0);
});

scene("an incident is resolved after the login has expired, and a hostile name stays text", async (page) => {
  const name = "<script>alert(1)</script><!channel>";
  const placed = await order("rust", { gateway: "portone" }, name);
  await api("POST", "/sandbox/portone/pay", placed.checkout);
  await api("POST", `/sandbox/portone/payments/${placed.id}/cancel`, { amount: 1_000, reason: name });
  const story = `${service}/console/orders/${placed.id}`;
  const open = () => page.getByRole("link", { name: "Resolve" }).click();
  const resolve = async () => {
    await page.getByLabel("Note").fill("Agreed with the buyer");
    await page.getByLabel("Note").press("Enter");
  };
  await page.goto(story);
  await logIn(page);
  await open();
  await look(page, "action");
  const { now } = await api("GET", "/v1/test/clock");
  await api("POST", "/v1/test/clock", { to: new Date(Date.parse(now) + 9 * 3_600_000) });
  await resolve();
  await heading(page, "Log in");
  await logIn(page);
  await page.getByRole("alert").getByText("That was not run").waitFor();
  await open();
  await resolve();
  await page.getByText("The incident is resolved.").waitFor();
  assert.equal((await api("GET", "/v1/incidents?status=resolved")).data[0].resolved_by, "operator:demo");
  await page.getByRole("link", { name }).first().click();
  assert.equal(await page.locator("h1").innerText(), name);
});
