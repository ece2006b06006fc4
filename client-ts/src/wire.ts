/** `fetch`, with a time limit on each wait. */

import { Unavailable } from "./errors.js";

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

// As Node and Bun name them. A runtime that names no cause leaves every failed write in doubt.
const NEVER_SENT = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT", "ConnectionRefused"]);

export class NoAnswer extends Unavailable {
  readonly neverSent: boolean;

  constructor(cause: unknown) {
    const failure = cause as { name?: string; code?: unknown; cause?: { code?: unknown } } | undefined;
    const code = [failure?.cause?.code, failure?.code, failure?.name].find((each) => typeof each === "string");
    super(`No answer came from the service (${code ?? "no cause given"}).`, { cause });
    this.neverSent = NEVER_SENT.has(code ?? "");
  }
}

/** One request and its answer. */
export class Exchange {
  readonly #controller = new AbortController();

  constructor(
    private readonly timeoutMs: number,
    readonly signal: AbortSignal | undefined,
  ) {}

  send(fetch: Fetch, url: string, init: RequestInit): Promise<Response> {
    // A redirect would turn a write into a GET, and a framework's cache would outlive a forget.
    const fixed = { redirect: "manual", cache: "no-store", signal: this.#controller.signal } as const;
    return this.wait(() => fetch(url, { ...init, ...fixed }));
  }

  /** For the answer, or for more of it. */
  async wait<T>(work: () => Promise<T>): Promise<T> {
    const abort = () => this.#controller.abort(this.signal?.reason);
    const expire = () => this.#controller.abort(new DOMException("The service took too long.", "TimeoutError"));
    const timer = setTimeout(expire, this.timeoutMs);
    this.signal?.addEventListener("abort", abort);
    if (this.signal?.aborted) abort();
    try {
      this.#controller.signal.throwIfAborted();
      return await work();
    } catch (error) {
      throw new NoAnswer(error);
    } finally {
      clearTimeout(timer);
      this.signal?.removeEventListener("abort", abort);
    }
  }
}

/** It ends early, and quietly, when the signal fires. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", wake);
  });
}
