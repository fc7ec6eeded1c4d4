// PortOne's own server SDK against `hanbeon sandbox`. BINARY names the binary.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";

import { PortOneClient, Webhook } from "@portone/server-sdk";

/** @type {{ body: string, headers: import("node:http").IncomingHttpHeaders }[]} */
const inbox = [];
const merchant = createServer(async (request, response) => {
  inbox.push({ body: await text(request), headers: request.headers });
  response.end();
});
await once(merchant.listen(0, "127.0.0.1"), "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (merchant.address());

const binary = process.env.BINARY ?? assert.fail("set BINARY");
const flags = ["--listen", "127.0.0.1:0", "--service", `http://127.0.0.1:${port}`];
const sandbox = spawn(binary, ["sandbox", ...flags], { stdio: ["ignore", "pipe", "inherit"] });
after(() => {
  sandbox.kill();
  merchant.close();
  merchant.closeAllConnections();
});

let printed = "";
for await (const line of createInterface(sandbox.stdout)) {
  printed += `${line}\n`;
  if (line.startsWith("channels")) break;
}

/** @param {string} name */
const setting = (name) =>
  printed.match(new RegExp(`^${name} = \\[?"(.*?)"`, "m"))?.[1] ?? assert.fail(`no ${name}`);

const baseUrl = setting("api_url");
const { payment: api } = PortOneClient({ secret: setting("api_secret"), baseUrl });

/**
 * @param {string} path
 * @param {object} body
 * @returns {Promise<any>}
 */
async function control(path, body) {
  const reply = await fetch(`${baseUrl}/sandbox/${path}`, { method: "POST", body: JSON.stringify(body) });
  assert.equal(reply.status, 200);
  return reply.json();
}

/**
 * The types of a payment's webhooks, each verified by the SDK.
 * @param {string} paymentId
 */
async function verifiedEvents(paymentId) {
  await control("settle", {});
  const verify = (/** @type {typeof inbox[0]} */ { body, headers }) =>
    Webhook.verify(setting("webhook_secrets"), body, headers);
  const events = await Promise.all(inbox.filter(({ body }) => body.includes(paymentId)).map(verify));
  return events.map((event) => event.type);
}

/** @param {string} type */
const refusedAs = (type) => (/** @type {any} */ error) => error.data.type === type;

const charge = async () => ({
  billingKey: (await control("portone/billing-keys", { customer: { customerId: "c1" } })).billingKey,
  orderName: "영어 회화",
  amount: { total: 39_000 },
  currency: /** @type {const} */ ("KRW"),
});

test("a payment is read, and cancelled in two parts", async () => {
  const paymentId = "paidonce";
  await control("portone/pay", { paymentId, totalAmount: 50_000 });
  assert.equal((await api.getPayment({ paymentId })).status, "PAID");

  const part = { paymentId, reason: "환불", amount: 10_000, currentCancellableAmount: 50_000 };
  assert.equal((await api.cancelPayment(part)).cancellation.status, "SUCCEEDED");
  await assert.rejects(api.cancelPayment(part), refusedAs("CANCELLABLE_AMOUNT_CONSISTENCY_BROKEN"));
  await control("settle", {});
  await api.cancelPayment({ paymentId, reason: "환불" });

  const payment = await api.getPayment({ paymentId });
  assert.ok(payment.status === "CANCELLED");
  assert.equal(payment.amount.cancelled, 50_000);
  assert.deepEqual(await verifiedEvents(paymentId), [
    "Transaction.Paid",
    "Transaction.PartialCancelled",
    "Transaction.Cancelled",
  ]);
});

test("a webhook that was altered does not verify", async () => {
  await control("portone/pay", { paymentId: "altered", totalAmount: 1_000 });
  const { body, headers } = inbox.at(-1) ?? assert.fail("no webhook came");
  await assert.rejects(Webhook.verify(setting("webhook_secrets"), `${body} `, headers));
});

test("an unknown payment is the SDK's typed error", async () => {
  await assert.rejects(api.getPayment({ paymentId: "nobody" }), refusedAs("PAYMENT_NOT_FOUND"));
});

test("a virtual account is issued and closed", async () => {
  const paymentId = "account";
  await control("portone/pay", { paymentId, totalAmount: 1_000, payMethod: "VIRTUAL_ACCOUNT" });
  assert.equal((await api.getPayment({ paymentId })).status, "VIRTUAL_ACCOUNT_ISSUED");
  assert.ok((await api.closeVirtualAccount({ paymentId })).closedAt);
  assert.deepEqual(await verifiedEvents(paymentId), ["Transaction.VirtualAccountIssued"]);
});

test("a billing key is read, charged once, and deleted", async () => {
  const input = { paymentId: "charged", ...(await charge()) };
  const { billingKey } = input;
  assert.equal((await api.billingKey.getBillingKeyInfo({ billingKey })).status, "ISSUED");
  assert.ok((await api.payWithBillingKey(input)).payment.paidAt);
  await assert.rejects(api.payWithBillingKey(input), refusedAs("ALREADY_PAID"));
  await api.billingKey.deleteBillingKey({ billingKey });
  assert.equal((await api.billingKey.getBillingKeyInfo({ billingKey })).status, "DELETED");
});

test("one schedule is revoked, and another runs", async () => {
  const [payment, schedules] = [await charge(), api.paymentSchedule];
  const timeToPay = new Date(Date.now() + 86_400_000).toISOString();
  const book = async (/** @type {string} */ paymentId) =>
    (await schedules.createPaymentSchedule({ paymentId, payment, timeToPay })).schedule.id;
  const [revoked, kept] = [await book("revoked"), await book("renewal")];
  await schedules.revokePaymentSchedules({ scheduleIds: [revoked] });
  await control("clock", { to: timeToPay });

  const { items } = await schedules.getPaymentSchedules({ filter: { billingKey: payment.billingKey } });
  assert.deepEqual(items.map((item) => item.status), ["REVOKED", "SUCCEEDED"]);
  assert.equal((await schedules.getPaymentSchedule({ paymentScheduleId: kept })).status, "SUCCEEDED");
  assert.deepEqual(await verifiedEvents("renewal"), ["Transaction.Paid"]);
});
