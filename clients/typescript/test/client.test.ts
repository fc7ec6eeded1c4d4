// What is written by hand, against a server that answers from a script.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { type TestContext, test } from "node:test";

import { Hanbeon, RefusedError, UnknownResultError, WebhookVerificationError, verifyEvent } from "hanbeon";
import { Webhook } from "standardwebhooks";

/** A status and a body, or `null` to hang up. The last one repeats. */
type Answer = [number, object] | null;

async function scripted(context: TestContext, answers: Answer[], tries?: number) {
  const seen: { url?: string; key: unknown }[] = [];
  const server = createServer((request, reply) => {
    const answer = answers[Math.min(seen.push({ url: request.url, key: request.headers["idempotency-key"] }), answers.length) - 1];
    if (!answer) return void request.socket.destroy();
    reply.writeHead(answer[0], { "content-type": answer[0] < 300 ? "application/json" : "application/problem+json", "retry-after": "0.01" });
    reply.end(JSON.stringify(answer[1]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close().closeAllConnections());
  return { hanbeon: new Hanbeon({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, apiKey: "key", tries }), seen };
}

const cart = { customer_id: "u1", items: [] };

test("a lost reply and a 503 are repeated under one key, and a refusal is not", async (context) => {
  const { hanbeon, seen } = await scripted(context, [null, [503, { code: "busy" }], [409, { code: "already_owned" }]]);
  await assert.rejects(hanbeon.createOrder(cart), (error) => error instanceof RefusedError && error.code === "already_owned");
  assert.deepEqual([seen.length, new Set(seen.map(({ key }) => key)).size, typeof seen[0].key], [3, 1, "string"]);
});

test("a refusal of an unkeyed repeat leaves the result unknown", async (context) => {
  const { hanbeon } = await scripted(context, [null, [409, { code: "payment_in_progress" }]]);
  await assert.rejects(hanbeon.changePlan("s", { product_id: "plus" }), UnknownResultError);
  await assert.rejects(hanbeon.changePlan("s", { product_id: "plus" }), RefusedError);
});

test("a result that stays unknown gives the key to repeat it under", async (context) => {
  const { hanbeon, seen } = await scripted(context, [[503, { code: "busy" }]]);
  await assert.rejects(hanbeon.createOrder(cart), (error) => error instanceof UnknownResultError && error.idempotencyKey === seen[3].key);
  await assert.rejects(hanbeon.advanceTime({ days: 1 }), UnknownResultError);
  assert.equal(seen.length, 5);
});

test("a list is read to its end, past an empty page, with values that a later release adds", async (context) => {
  const pages = [{ data: [{ status: "paid" }], next_cursor: "a" }, { data: [], next_cursor: "b" }, { data: [{ status: "novel" }], next_cursor: null }];
  const { hanbeon, seen } = await scripted(context, pages.map((page) => [200, page]));
  const statuses = [];
  for await (const order of hanbeon.listOrders({ from: "2027-01-01", reference: undefined })) statuses.push(order.status);
  assert.deepEqual([statuses, seen[2].url], [["paid", "novel"], "/v1/orders?from=2027-01-01&reference=&after=b"]);
});

test("an order is followed through an outage and `pay`, and is unknown if that is all", async (context) => {
  const { hanbeon } = await scripted(context, [null, [200, { next_action: "pay" }], [200, { next_action: "none" }], [200, { next_action: "wait" }]], 1);
  assert.equal((await hanbeon.followOrder("a"))?.next_action, "none");
  assert.equal(await hanbeon.followOrder("a", { timeoutMs: 10 }), null);
});

test("a key that no header can carry is named and not shown", async (context) => {
  const { hanbeon } = await scripted(context, [[200, {}]]);
  assert.throws(() => new Hanbeon({ url: "http://127.0.0.1", apiKey: "a\nb" }), { message: "apiKey must be one line of ASCII" });
  assert.throws(() => hanbeon.createOrder(cart, { idempotencyKey: "장바구니-1" }), /idempotencyKey/);
});

test("no id leads to another route", async (context) => {
  const { hanbeon, seen } = await scripted(context, [[200, {}]]);
  await hanbeon.getCustomer("a/erase?b");
  for (const id of ["", ".."]) assert.throws(() => hanbeon.deleteCard("u1", id), TypeError);
  assert.throws(() => hanbeon.download(".example.com/v1/orders", {}), TypeError);
  assert.deepEqual(seen.map(({ url }) => url), ["/v1/customers/a%2Ferase%3Fb"]);
});

test("an event of a new type verifies, and an altered or stale one does not", () => {
  const [secret, body] = ["whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=", '{"type":"order.novel"}'];
  const signed = (at: Date) => ({ "webhook-id": "e", "webhook-timestamp": `${Math.floor(+at / 1000)}`, "webhook-signature": new Webhook(secret).sign("e", at, body) });
  assert.equal(verifyEvent(secret, new Headers(signed(new Date())), Buffer.from(body)).type, "order.novel");
  for (const [headers, sent] of [[signed(new Date()), `${body} `], [signed(new Date(1000)), body], [{}, body]] as const) {
    assert.throws(() => verifyEvent(secret, headers, sent), WebhookVerificationError);
  }
});
