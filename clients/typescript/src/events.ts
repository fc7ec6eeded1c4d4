import { Webhook } from "standardwebhooks";

import type { Event } from "./generated/types.js";

export { WebhookVerificationError } from "standardwebhooks";

/**
 * Checks an event that was posted to your endpoint, and throws `WebhookVerificationError` if it is forged or
 * stale. A later release may send a `type` that is not listed: answer it with a 2xx too.
 *
 * @param secret The endpoint's `whsec_…`.
 * @param headers Node's, or a `Request`'s.
 * @param body As it came, before any parsing.
 */
export function verifyEvent(secret: string, headers: Headers | Record<string, string | string[] | undefined>, body: string | Uint8Array): Event {
  const entries = headers instanceof Headers ? [...headers] : Object.entries(headers).map(([name, value]) => [name, String(value ?? "")]);
  return new Webhook(secret).verify(body, Object.fromEntries(entries)) as Event;
}
