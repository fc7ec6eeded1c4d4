// One transaction: two reads, the checks, and the writes of limit.sql. Every statement is prepared.

import { randomUUID } from "node:crypto";

/** @typedef {import("@portone/server-sdk/payment").PaidPayment} Payment */
/** @typedef {(name: keyof typeof SQL, ...values: unknown[]) => Promise<import("pg").QueryResult>} Run */

const SQL = {
  order: `SELECT o.id, o.status, o.version, o.customer_id, o.learner_id, o.currency, o.amount, o.created_at, o.expires_at, i.product
    FROM orders o JOIN order_items i ON i.order_id = o.id WHERE o.id = $1 FOR UPDATE OF o`,
  owned: "SELECT 1 FROM grants WHERE learner_id = $1 AND product_id = $2 AND revoked_at IS NULL",
  payment: `INSERT INTO payments (id, order_id, provider, gateway, transaction_id, decision, method, currency,
      amount, tax_free_amount, refunded_amount, booked, paid_at, created_at)
    VALUES ($1, $2, 'portone', 'portone', $3, 'granted', 'card', $4, $5, 0, 0, TRUE, $6, now())`,
  job: "DELETE FROM jobs WHERE key = $1 AND lease IS NULL AND failures = 0",
  grant: `INSERT INTO grants (id, kind, learner_id, product_id, subject, order_id, item, payment_id, trial, lessons,
      lessons_left, written_off, lessons_added, progress, valid_from, valid_until, created_at, created_by)
    VALUES ($1, 'enrollment', $2, $3, $3, $4, 0, $5, FALSE, 0, 0, 0, 0, 0, now(), $6, now(), 'system')`,
  paid: "UPDATE orders SET status = 'paid', version = version + 1, paid_at = $2, status_since = now() WHERE id = $1",
  timeline: "INSERT INTO timeline (order_id, kind, detail, actor, at) VALUES ($1, 'paid', 'granted 1 enrollment', 'system', now())",
  events: `INSERT INTO events (id, event_type, customer_id, data, created_at) VALUES
    ($1, 'access.granted', $2, $3, now()), ($4, 'order.paid', $5, $6, now())`,
  ledger: `INSERT INTO ledger_entries (posting_id, kind, account, currency, amount, payment_id, posted_at) VALUES
    ($1, 'sale', 'receivable:portone', $2, $4, $3, now()), ($1, 'sale', 'revenue', $2, $5, $3, now()),
    ($1, 'sale', 'vat', $2, $6, $3, now())`,
};

/** @param {string} prefix */
const newId = (prefix) => `${prefix}_${Date.now().toString(36)}${randomUUID().slice(-12)}`;

/**
 * @param {import("pg").Pool} pool
 * @param {Payment} payment
 */
export async function grant(pool, payment) {
  const client = await pool.connect();
  try {
    await client.query("BEGIN");
    await decide((name, ...values) => client.query({ name, text: SQL[name], values }), payment);
    await client.query("COMMIT");
  } catch (error) {
    await client.query("ROLLBACK");
    throw error;
  } finally {
    client.release();
  }
}

/**
 * @param {Run} run
 * @param {Payment} payment
 */
async function decide(run, { id, transactionId, amount: { total }, currency, paidAt }) {
  const [order] = (await run("order", id)).rows;
  if (order?.status !== "pending") return;
  const { customer_id: payer, learner_id: learner, product } = order;
  if (Number(order.amount) !== total || order.currency !== currency) throw new Error(`${id}: another amount was paid`);
  if ((await run("owned", learner, product.id)).rowCount) throw new Error(`${id}: already owned`);

  const [paymentId, grantId] = [newId("pay"), newId("en")];
  const until = new Date(Date.now() + product.valid_days * 86_400_000);
  const enrollment = { id: grantId, kind: "enrollment", learner_id: learner, product_id: product.id, order_id: id, valid_until: until };
  const vat = Math.round(total / 11);
  await run("payment", paymentId, id, transactionId, currency, total, paidAt);
  await run("job", `watch:portone:${id}`);
  await run("grant", grantId, learner, product.id, id, paymentId, until);
  await run("paid", id, paidAt);
  await run("timeline", id);
  await run("events", newId("evt"), learner, enrollment, newId("evt"), payer, { ...order, status: "paid", paid_at: paidAt });
  await run("ledger", newId("po"), currency, paymentId, total, vat - total, -vat);
}
