export { Hanbeon } from "./client.js";
export { HanbeonError, RefusedError, UnknownResultError } from "./errors.js";
export { WebhookVerificationError, verifyEvent } from "./events.js";
export type * from "./generated/types.js";
export type { Listing, Page } from "./listing.js";
export type { ClientOptions, KeyOptions } from "./transport.js";
