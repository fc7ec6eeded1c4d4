// A client for your server, to copy. It needs Node 20 and nothing else.
// The types name only the fields that the example uses; docs/openapi.json has them all.

import { createHmac, timingSafeEqual } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * @typedef {object} Order
 * @property {string} id
 * @property {string} status
 * @property {"pay" | "wait" | "deposit" | "contact_support" | "new_order" | "none"} next_action
 * @property {number} amount
 * @property {number | null} poll_after_ms
 * @property {object | null} checkout The argument for the gateway's browser SDK.
 * @property {string | null} checkout_url The hosted page.
 */
/** @typedef {{ id: string, status: "pending" | "succeeded" | "failed", amount: number, failure: object | null }} Refund */
/** @typedef {{ product_id: string, status: string, frozen: boolean }} Access */
/** @typedef {{ id: string, type: string, customer_id: string, sequence: number, data: object }} Event */

const TRIES = 4;
// A confirm or a charge can take the server 20 s.
const TIMEOUT_MS = 25_000;
const POLL_MS = 500;
const FOLLOW_MS = 30_000;
const EVENT_TOLERANCE_S = 300;

/** An error that hanbeon answered with. Branch on its `code`. */
export class Problem extends Error {
  /** @param {{ status: number, code: string, detail: string }} problem */
  constructor({ status, code, detail }) {
    super(`${status} ${code}: ${detail}`);
    this.status = status;
    this.code = code;
  }
}

export class Hanbeon {
  #url;
  #apiKey;

  /** @param {string} url @param {string} apiKey */
  constructor(url, apiKey) {
    this.#url = url;
    this.#apiKey = apiKey;
  }

  /**
   * Sends a request, and sends it again after no reply, a 429 or a 5xx that is not hanbeon's own 500.
   * Only a 4xx says that nothing happened: after any other error, repeat it later under the same key.
   *
   * @param {string} method
   * @param {string} path
   * @param {object} [body]
   * @param {string} [idempotencyKey] Derive it from a record of yours, so that it outlives a crash.
   * @returns {Promise<any>}
   */
  async call(method, path, body, idempotencyKey) {
    const headers = new Headers({ authorization: `Bearer ${this.#apiKey}`, "content-type": "application/json" });
    if (idempotencyKey) headers.set("idempotency-key", idempotencyKey);
    const request = { method, headers, body: JSON.stringify(body) };

    for (let tries = 1; ; tries++) {
      let waitS = tries;
      try {
        const reply = await fetch(this.#url + path, { ...request, signal: AbortSignal.timeout(TIMEOUT_MS) });
        waitS = Number(reply.headers.get("retry-after")) || waitS;
        const text = await reply.text();
        if (reply.ok) return text ? JSON.parse(text) : null;
        const isProblem = reply.headers.get("content-type")?.startsWith("application/problem+json");
        throw new Problem(isProblem ? JSON.parse(text) : { status: reply.status, code: "proxy_error", detail: text });
      } catch (error) {
        const isFinal = error instanceof Problem && error.status <= 500 && error.status !== 429;
        if (isFinal || tries === TRIES) throw error;
      }
      await sleep(waitS * 1000);
    }
  }

  /**
   * Polls an order whose buyer has been to the gateway. `pay` counts as unknown too, since the
   * gateway may have the money. After null or an error, offer support and never a new payment.
   *
   * @param {string} id
   * @returns {Promise<Order | null>} The order, or null if its result is still unknown.
   */
  async followOrder(id) {
    for (const deadline = Date.now() + FOLLOW_MS; Date.now() < deadline; ) {
      /** @type {Order} */
      const order = await this.call("GET", `/v1/orders/${id}`);
      if (order.next_action !== "wait" && order.next_action !== "pay") return order;
      await sleep(order.poll_after_ms ?? POLL_MS);
    }
    return null;
  }

  /**
   * Polls a refund. It can come back `pending`: a bank transfer takes days, and a `failure` waits for a person.
   *
   * @param {Refund} refund
   * @returns {Promise<Refund>}
   */
  async followRefund(refund) {
    const deadline = Date.now() + FOLLOW_MS;
    while (refund.status === "pending" && !refund.failure && Date.now() < deadline) {
      await sleep(POLL_MS);
      refund = await this.call("GET", `/v1/refunds/${refund.id}`);
    }
    return refund;
  }

  /**
   * Gives the events so far, oldest first.
   *
   * @param {string} [after] The id of the last one that you handled. Store it with what it caused.
   * @returns {AsyncGenerator<Event>}
   */
  async *events(after) {
    for (;;) {
      /** @type {{ data: Event[] }} */
      const { data } = await this.call("GET", after ? `/v1/events?after=${after}` : "/v1/events");
      if (data.length === 0) return;
      yield* data;
      after = data[data.length - 1].id;
    }
  }
}

/**
 * Checks an event that was posted to your endpoint. Throws if it is forged or stale.
 *
 * @param {string} secret The endpoint's `whsec_…`.
 * @param {import("node:http").IncomingHttpHeaders} headers
 * @param {string} body As it came, before any parsing.
 * @returns {Event}
 */
export function verifyEvent(secret, headers, body) {
  const { "webhook-id": id, "webhook-timestamp": sentAt, "webhook-signature": signatures } = headers;
  const key = Buffer.from(secret.replace(/^whsec_/, ""), "base64");
  const expected = Buffer.from(`v1,${createHmac("sha256", key).update(`${id}.${sentAt}.${body}`).digest("base64")}`);
  const isSigned = String(signatures)
    .split(" ")
    .map((signature) => Buffer.from(signature))
    .some((given) => given.length === expected.length && timingSafeEqual(given, expected));
  if (!isSigned) throw new Error("the event's signature is wrong");
  if (!(Math.abs(Date.now() / 1000 - Number(sentAt)) <= EVENT_TOLERANCE_S)) throw new Error("the event is stale");
  return JSON.parse(body);
}
