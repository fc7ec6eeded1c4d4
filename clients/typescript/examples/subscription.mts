// Sells a subscription, hears of it, lets a month pass and refunds the renewal, against a service of its own.
// It needs `hanbeon` on the PATH.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

import { type Event, Hanbeon, verifyEvent } from "hanbeon";

// Your endpoint. Events can come twice and out of order, so they are kept by their id.
const events = new Map<string, Event>();
const endpoint = createServer(async (request, reply) => {
  try {
    const event = verifyEvent(server.event_secret, request.headers, await text(request));
    events.set(event.id, event);
  } catch {
    reply.statusCode = 401;
  }
  reply.end();
});
await once(endpoint.listen(0, "127.0.0.1"), "listening");

const { port } = endpoint.address() as AddressInfo;
const service = spawn("hanbeon", ["test-server", "--events-to", `http://127.0.0.1:${port}`], { stdio: ["ignore", "pipe", "inherit"] });
const [line] = await once(createInterface(service.stdout), "line");
const server: { url: string; api_key: string; sandbox_url: string; event_secret: string } = JSON.parse(line);

try {
  const hanbeon = new Hanbeon({ url: server.url, apiKey: server.api_key });
  await hanbeon.putProduct("english", { name: "영어 회화", kind: "subscription", price: 39_000, lessons: 8 });
  await hanbeon.putCustomer("u1", { name: "테스트", phone: "010-0000-0000", email: "u1@example.com" });

  // A repeat under your cart's id gets the same order.
  const cart = { customer_id: "u1", items: [{ product_id: "english" }], metadata: { campaign: "spring" } };
  const order = await hanbeon.createOrder(cart, { idempotencyKey: "cart-1" });

  // Your app would redirect the buyer to order.checkout_url. Here the sandbox plays them, and registers a card.
  const registered = await fetch(`${server.sandbox_url}/sandbox/portone/billing-keys`, { method: "POST", body: JSON.stringify(order.checkout) });
  const { billingKey } = (await registered.json()) as { billingKey: string };
  await hanbeon.chargeOrder(order.id, { payment_method: { type: "portone", billing_key: billingKey } });
  console.log(`order ${(await hanbeon.followOrder(order.id))?.status ?? "unknown"}`);

  await hanbeon.advanceTime({ days: 32 });

  for await (const renewal of hanbeon.listOrders({ customer_id: "u1", status: "paid" })) {
    if (renewal.type !== "billing") continue;
    const quote = await hanbeon.getRefundQuote(renewal.id);
    const refund = await hanbeon.createRefund(renewal.id, { mode: "policy", expected_amount: quote.amount }, { idempotencyKey: "refund-1" });
    console.log(`refund ${(await hanbeon.followRefund(refund.id)).status}`);
  }

  // It answers once the events have been sent.
  await hanbeon.advanceTime({ minutes: 1 });
  for (const event of [...events.values()].sort((one, other) => one.sequence - other.sequence)) {
    if (event.type === "order.paid") console.log(`${event.type}: ${event.data.type}, ${event.data.amount} won`);
    if (event.type === "access.granted" && event.data.kind === "ticket") console.log(`${event.type}: ${event.data.lessons} lessons`);
    if (event.type === "refund.succeeded") console.log(`${event.type}: ${event.data.amount} won`);
  }
} finally {
  service.kill();
  endpoint.close().closeAllConnections();
}
