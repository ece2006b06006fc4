/** The three ways in which a call can fail: refused, not carried out, or with an outcome that nobody here knows. */

import type { Problem, Receipt } from "./types.js";

export class KeepwellError extends Error {
  constructor(message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = new.target.name;
  }
}

/** A read failed, or a write never left this process. Nothing was changed. */
export class Unavailable extends KeepwellError {
  /** In seconds. */
  readonly retryAfter: number | undefined;

  constructor(message: string, options: ErrorOptions & { retryAfter?: number } = {}) {
    super(message, options);
    this.retryAfter = options.retryAfter;
  }
}

/** A write may or may not have been made. Do not report success, and do not repeat it under a new key. */
export class OutcomeUnknown<T = unknown> extends KeepwellError {
  readonly outcome = "unknown";
  readonly key: string | undefined;
  readonly keys: readonly string[];
  readonly #resend: (signal?: AbortSignal) => Promise<T>;

  constructor(cause: unknown, keys: readonly string[], resend: (signal?: AbortSignal) => Promise<T>) {
    super(`The write may or may not have been made; reconcile() settles it. Last cause: ${String(cause)}`, { cause });
    this.keys = keys;
    this.key = keys.length === 1 ? keys[0] : undefined;
    this.#resend = resend;
  }

  /** Deliver the same request again, and return or throw what the call would have. */
  reconcile(options: { signal?: AbortSignal } = {}): Promise<T> {
    return this.#resend(options.signal);
  }
}

/** The service said no, and nothing was changed. */
export class Refused extends KeepwellError {
  readonly status: number;
  readonly code: string;
  readonly detail: string;

  constructor(
    readonly problem: Problem,
    /** In seconds. */
    readonly retryAfter?: number,
  ) {
    super(`${problem.status} ${problem.code}: ${problem.detail}`);
    this.status = problem.status;
    this.code = problem.code;
    this.detail = problem.detail;
  }
}

export class Conflict extends Refused {
  /** Its `current` tells how the memory stands. */
  get receipt(): Receipt {
    return this.problem.receipt as Receipt;
  }
}

export class ContextStale extends Refused {}
export class Forbidden extends Refused {}
export class Invalid extends Refused {}
export class NotFound extends Refused {}
export class PartitionErased extends Refused {}
export class RateLimited extends Refused {}
export class RunEnded extends Refused {}
export class Unauthenticated extends Refused {}
export class ValueForgotten extends Refused {}

const BY_CODE = new Map<string, typeof Refused>([
  ["conflict", Conflict],
  ["context_stale", ContextStale],
  ["forbidden", Forbidden],
  ["intent_required", Forbidden],
  ["invalid", Invalid],
  ["not_found", NotFound],
  ["partition_erased", PartitionErased],
  ["rate_limited", RateLimited],
  ["run_ended", RunEnded],
  ["unauthenticated", Unauthenticated],
  ["value_forgotten", ValueForgotten],
]);

export function refusal(problem: Problem, retryAfter?: number): Refused {
  return new (BY_CODE.get(problem.code) ?? Refused)(problem, retryAfter);
}
