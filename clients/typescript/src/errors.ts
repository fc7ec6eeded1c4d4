import type { ErrorCode, Problem } from "./generated/types.js";

/** A call that did not succeed. */
export abstract class HanbeonError extends Error {
  /** Null if nothing answered. */
  readonly status: number | null;
  /** Stable, so branch on it. Null if hanbeon itself did not answer. */
  readonly code: ErrorCode | null;
  /** The field, header or parameter at fault. */
  readonly field: string | null;

  constructor(status: number | null, problem: Partial<Problem>, cause?: unknown) {
    super([status, problem.code, problem.detail].filter(Boolean).join(": "), { cause });
    this.name = new.target.name;
    this.status = status;
    this.code = problem.code ?? null;
    this.field = problem.field ?? null;
  }
}

/** The request was refused, and changed nothing. */
export class RefusedError extends HanbeonError {}

/** The request may have been carried out. Repeat it later, under `idempotencyKey` if it has one. */
export class UnknownResultError extends HanbeonError {
  idempotencyKey?: string;
}
