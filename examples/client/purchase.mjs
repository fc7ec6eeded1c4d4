// A merchant's server sells a course and refunds it. Start `hanbeon demo`, then:
//
//     node examples/client/purchase.mjs
//
// SERVICE_URL, API_KEY and SANDBOX_URL point it at another service in test mode and its sandbox.

import { randomUUID } from "node:crypto";

import { Hanbeon } from "./hanbeon.mjs";

const {
  SERVICE_URL = "http://127.0.0.1:8080",
  API_KEY = "demo-key-for-this-machine-only",
  SANDBOX_URL = "http://127.0.0.1:8081",
} = process.env;
const hanbeon = new Hanbeon(SERVICE_URL, API_KEY);

// These stand for rows in your own database.
const customerId = `user-${randomUUID()}`;
const cartId = `cart-${randomUUID()}`;

async function canWatch() {
  /** @type {{ enrollments: import("./hanbeon.mjs").Access[] }} */
  const { enrollments } = await hanbeon.call("GET", `/v1/customers/${customerId}/entitlements`);
  return enrollments.some((access) => access.product_id === "python" && access.status === "active" && !access.frozen);
}

// 1. Say what is for sale, and to whom.
await hanbeon.call("PUT", "/v1/products/python", { name: "파이썬 입문", kind: "course", price: 80_000, valid_days: 90 });
await hanbeon.call("PUT", `/v1/customers/${customerId}`, { name: "테스트" });

// 2. Create the order. A repeat under the cart's id gets the same order.
const cart = { customer_id: customerId, items: [{ product_id: "python" }], gateway: "portone" };
/** @type {import("./hanbeon.mjs").Order} */
const order = await hanbeon.call("POST", "/v1/orders", cart, cartId);
console.log(`order    ${order.amount} won, next_action ${order.next_action}`);

// 3. Your app redirects the buyer to order.checkout_url. Here the sandbox plays them.
const paid = await fetch(`${SANDBOX_URL}/sandbox/portone/pay`, { method: "POST", body: JSON.stringify(order.checkout) });
if (!paid.ok) throw new Error(`the sandbox did not pay: ${await paid.text()}`);

// 4. The buyer is back. Ask hanbeon what happened, and never the browser.
const result = await hanbeon.followOrder(order.id);
if (result === null) throw new Error("the result is unknown: offer support, and no new payment");
if (result.next_action !== "none") throw new Error(`the order is ${result.status}: ${result.next_action}`);
console.log(`order    ${result.status}, next_action ${result.next_action}`);

// 5. Give access by the entitlements.
console.log(`access   ${await canWatch()}`);

// 6. Refund by the product's policy: show the quote, then ask for exactly that.
/** @type {{ amount: number | null, refusal: { code: string } | null }} */
const quote = await hanbeon.call("GET", `/v1/orders/${order.id}/refund-quote`);
if (quote.refusal) throw new Error(`no refund: ${quote.refusal.code}`);
const asked = { mode: "policy", expected_amount: quote.amount };
const refund = await hanbeon.followRefund(await hanbeon.call("POST", `/v1/orders/${order.id}/refunds`, asked, `${cartId}-refund`));
console.log(`refund   ${refund.amount} won, ${refund.status}`);
console.log(`access   ${await canWatch()}`);

// 7. Every change is also an event.
for await (const event of hanbeon.events()) {
  if (event.customer_id === customerId) console.log(`event ${event.sequence}  ${event.type}`);
}
