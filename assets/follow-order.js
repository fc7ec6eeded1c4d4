// Follows an order after its buyer has come back from the gateway's window.

const WAITS_MS = [2_000, 4_000, 8_000, 16_000];
// A confirm can take the server 20 s.
const TIMEOUT_MS = 25_000;

/**
 * Asks at once, and again after 2, 4, 8 and 16 s, until the order's result is known.
 *
 * No reply, an error and an order that still says `pay` all count as unknown: the gateway may have
 * the money. So after `null`, offer the order's status and support, and never a new payment.
 *
 * @template {{ next_action: string }} Order
 * @param {(signal: AbortSignal) => Promise<Response>} ask Fetches or confirms the order.
 * @returns {Promise<Order | null>} The order, or null if its result is still unknown.
 */
export async function followOrder(ask) {
  for (const waitMs of [0, ...WAITS_MS]) {
    if (waitMs > 0) await new Promise((resolve) => setTimeout(resolve, waitMs));
    const order = await ask(AbortSignal.timeout(TIMEOUT_MS))
      .then((reply) => (reply.ok ? reply.json() : null))
      .catch(() => null);
    if (order?.next_action && !["wait", "pay"].includes(order.next_action)) return order;
  }
  return null;
}
