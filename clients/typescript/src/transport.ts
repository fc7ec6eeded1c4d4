import { RefusedError, UnknownResultError } from "./errors.js";
import { Listing, type Page } from "./listing.js";

export interface ClientOptions {
  /** The service's `public_url`. */
  url: string;
  apiKey: string;
  /** For each try. A confirm or a charge can take the server 20 s. 60,000 by default. */
  timeoutMs?: number;
  /** 4 by default. */
  tries?: number;
}

export interface KeyOptions {
  /** Derive it from a record of yours, so that it outlives a crash. Without it, one is made for this call's tries. */
  idempotencyKey?: string;
}

export interface Call {
  method: string;
  path: string;
  query?: object;
  body?: object;
  idempotencyKey?: string;
}

/** A longer `Retry-After` is left to the caller. */
const LONGEST_WAIT_S = 30;

/** The error does not repeat the text, which may be a secret. */
function forAHeader(name: string, text: string | undefined): string {
  const trimmed = text?.trim() ?? "";
  if (!/^[ -~]+$/.test(trimmed)) throw new TypeError(`${name} must be one line of ASCII`);
  return trimmed;
}

export const keyOf = (options: KeyOptions): string => forAHeader("idempotencyKey", options.idempotencyKey ?? crypto.randomUUID());
export const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** Fills in a path so that no id can lead to another route. */
export function withIds(parts: TemplateStringsArray, ...ids: string[]): string {
  for (const id of ids) {
    if (typeof id !== "string" || /^\.{0,2}$/.test(id)) throw new TypeError(`${JSON.stringify(id)} is no id`);
  }
  return String.raw(parts, ...ids.map(encodeURIComponent));
}

export class Transport {
  readonly #options: Required<ClientOptions>;

  constructor({ url, apiKey, timeoutMs = 60_000, tries = 4 }: ClientOptions) {
    this.#options = { url: new URL(url).href.replace(/\/$/, ""), apiKey: forAHeader("apiKey", apiKey), timeoutMs, tries };
  }

  /** Gets a CSV or a workbook, such as `download("/v1/reports/2027-01", { format: "xlsx" })`. */
  download(path: string, query: Record<string, string>): Promise<Uint8Array> {
    if (!path.startsWith("/v1/")) throw new TypeError(`${JSON.stringify(path)} does not start with /v1/`);
    return this.#send({ method: "GET", path, query });
  }

  protected async text(call: Call): Promise<string> {
    return new TextDecoder("utf-8", { ignoreBOM: true }).decode(await this.#send(call));
  }

  protected async json<T>(call: Call): Promise<T> {
    return JSON.parse(await this.text(call));
  }

  protected async nothing(call: Call): Promise<void> {
    await this.#send(call);
  }

  protected list<T>(call: Call): Listing<T> {
    return new Listing((after) => this.json<Page<T>>({ ...call, query: { ...call.query, ...(after && { after }) } }));
  }

  /** Every try sends the same bytes under the same key. */
  async #send({ method, path, query = {}, body, idempotencyKey }: Call): Promise<Uint8Array> {
    const { url, apiKey, timeoutMs } = this.#options;
    const target = new URL(url + path);
    // A filter without a value is sent empty, so that the server can refuse one that says whose rows are wanted.
    for (const [name, value] of Object.entries(query)) target.searchParams.set(name, String(value ?? ""));
    const headers = new Headers({ authorization: `Bearer ${apiKey}`, "content-type": "application/json" });
    if (idempotencyKey !== undefined) headers.set("idempotency-key", idempotencyKey);
    const request = { method, headers, body: JSON.stringify(body), redirect: "manual" } as const;
    // Time that was let pass must not pass again.
    const tries = method === "POST" && path.startsWith("/v1/test/") ? 1 : this.#options.tries;

    for (let tried = 1; ; tried++) {
      const answer = await exchange(target, { ...request, signal: AbortSignal.timeout(timeoutMs) }).catch((error: unknown) => {
        // Without a key, the refusal may be of a repeat of what an earlier try did.
        const mayBeDone = tried > 1 && method !== "GET" && idempotencyKey === undefined && error instanceof RefusedError;
        throw mayBeDone ? new UnknownResultError(null, { detail: `a try got no answer, and the next was refused: ${error.message}` }, error) : error;
      });
      if (answer instanceof Uint8Array) return answer;
      const waitS = answer.retryAfterS ?? tried;
      // After hanbeon's own 500, a repeat would only fail the same way.
      if (tried >= tries || waitS > LONGEST_WAIT_S || (answer.error.status === 500 && answer.error.code)) throw Object.assign(answer.error, { idempotencyKey });
      await sleep(waitS * 1000);
    }
  }
}

/** Gives the body, or why the result is unknown. Throws a refusal. */
async function exchange(target: URL, request: RequestInit): Promise<Uint8Array | { error: UnknownResultError; retryAfterS?: number }> {
  let reply, bytes;
  try {
    reply = await fetch(target, request);
    bytes = new Uint8Array(await reply.arrayBuffer());
  } catch (cause) {
    return { error: new UnknownResultError(null, { detail: `no answer from ${target.origin}` }, cause) };
  }
  if (reply.ok) return bytes;
  const isProblem = reply.headers.get("content-type")?.startsWith("application/problem+json");
  const problem = isProblem ? JSON.parse(new TextDecoder().decode(bytes)) : { detail: "not hanbeon's answer; check the URL and any proxy" };
  if (reply.status < 500 && reply.status !== 429) throw new RefusedError(reply.status, problem);
  return { error: new UnknownResultError(reply.status, problem), retryAfterS: Number(reply.headers.get("retry-after")) || undefined };
}
