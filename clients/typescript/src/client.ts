import { UnknownResultError } from "./errors.js";
import { Operations } from "./generated/operations.js";
import type { Order, Refund } from "./generated/types.js";
import { sleep } from "./transport.js";

const POLL_MS = 500;
const FOLLOW_MS = 30_000;

/** A method for each operation of the API. It holds an API key, so it is for your server alone. */
export class Hanbeon extends Operations {
  /**
   * Polls an order whose buyer has been to the gateway. `pay` counts as unknown too, since the gateway may
   * have the money.
   *
   * @returns Null if the result is still unknown. Then offer support, and never a new payment.
   */
  async followOrder(id: string, { timeoutMs = FOLLOW_MS } = {}): Promise<Order | null> {
    for (const deadline = Date.now() + timeoutMs; ; ) {
      const order = await this.getOrder(id).catch((error) => (error instanceof UnknownResultError ? null : Promise.reject(error)));
      if (order && order.next_action !== "wait" && order.next_action !== "pay") return order;
      if (Date.now() >= deadline) return null;
      await sleep(Math.min(order?.poll_after_ms ?? POLL_MS, deadline - Date.now()));
    }
  }

  /** Polls a refund. It can come back `pending`: a bank transfer takes days, and a `failure` waits for a person. */
  async followRefund(id: string, { timeoutMs = FOLLOW_MS } = {}): Promise<Refund> {
    for (const deadline = Date.now() + timeoutMs; ; await sleep(POLL_MS)) {
      const refund = await this.getRefund(id);
      if (refund.status !== "pending" || refund.failure || Date.now() >= deadline) return refund;
    }
  }
}
