/** Delivering a call: retries under one key, and the truth about what became of it. */

import { type Call, PRINTABLE } from "./calls.js";
import { ServiceClock } from "./clock.js";
import { OutcomeUnknown, RateLimited, refusal, Refused, Unauthenticated, Unavailable } from "./errors.js";
import { wholeExport } from "./exports.js";
import { type Json, objectIn } from "./json.js";
import type { Problem } from "./types.js";
import { Exchange, type Fetch, NoAnswer, sleep } from "./wire.js";

export interface ClientOptions {
  /** The service's address, such as http://127.0.0.1:8000. */
  url: string;
  /** An API key. An unset environment variable may be passed as it is, and gets a clear error. */
  key: string | undefined;
  /** How long one attempt may wait for the answer to begin, and then for the rest. By default 10,000. */
  timeoutMs?: number;
  /** Further attempts after a lost connection, a timeout, a 429 or a 5xx. By default 3. */
  retries?: number;
  /** The longest pause between attempts. A longer `Retry-After` ends them. By default 30,000. */
  maxWaitMs?: number;
  fetch?: Fetch;
}

// The service gives these only after it has looked for the key's receipt, or gives them to every delivery alike.
// Any other refusal, such as a revoked key or a rate limit, says nothing about an earlier attempt.
const SETTLING = new Set([
  ...["conflict", "value_forgotten", "context_stale", "run_ended", "intent_required", "not_found", "partition_erased"],
  ...["invalid", "idempotency_key_reused", "secret_refused", "too_large", "malformed_json"],
]);
const FIRST_PAUSE_MS = 250;
const CLOCK_STEP_MS = 20;
// A longer timer would fire at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class Courier {
  readonly #clock = new ServiceClock();
  readonly #url: string;
  readonly #key: string;
  readonly #timeoutMs: number;
  readonly #retries: number;
  readonly #maxWaitMs: number;
  readonly #fetch: Fetch;

  constructor({ url, key, timeoutMs = 10_000, retries = 3, maxWaitMs = 30_000, fetch }: ClientOptions) {
    if (!/^https?:\/\/[^\s/?#@]+(\/[^\s?#]*)?$/i.test(url) || !URL.canParse(url)) {
      throw new TypeError("url: must be the service's address, such as http://127.0.0.1:8000.");
    }
    this.#url = url.replace(/\/+$/, "").replace(/\/api\/v1$/, "");
    this.#key = key?.trim() ?? "";
    if (!PRINTABLE.test(this.#key)) throw new TypeError("key: must be an API key, as `keepwell key create` prints it.");
    if (!(Number.isInteger(retries) && retries >= 0)) throw new TypeError("retries: must be a whole number from 0.");
    if (!(timeoutMs > 0)) throw new TypeError("timeoutMs: must be more than 0.");
    if (!(maxWaitMs >= 0)) throw new TypeError("maxWaitMs: must not be negative.");
    this.#timeoutMs = Math.min(timeoutMs, LONGEST_TIMER_MS);
    this.#maxWaitMs = Math.min(maxWaitMs, LONGEST_TIMER_MS);
    this.#retries = retries;
    this.#fetch = fetch ?? ((url, init) => globalThis.fetch(url, init));
  }

  /** `read` shapes the answer, and may throw `Unavailable` to have the call sent again. */
  deliver<T>(call: Call, signal?: AbortSignal, read = (answer: unknown) => answer as T): Promise<T> {
    return this.#retry(call, signal, async (signal) => read(await this.#attempt(call, signal)));
  }

  /** It is tried again only until its first byte. */
  download(call: Call, signal?: AbortSignal): Promise<ReadableStream<Uint8Array>> {
    return this.#retry(call, signal, async (signal) => {
      const exchange = new Exchange(this.#timeoutMs, signal);
      const response = await this.#send(call, exchange);
      const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
      if (response.ok && isJson && response.body) return wholeExport(response.body, exchange);
      throw failureOf(response, objectIn(await exchange.wait(() => response.text())));
    });
  }

  async #retry<T>(call: Call, signal: AbortSignal | undefined, attempt: (signal?: AbortSignal) => Promise<T>) {
    let failure: unknown;
    for (let number = 0; !signal?.aborted; number++) {
      try {
        return await attempt(signal);
      } catch (error) {
        if (error instanceof Refused && SETTLING.has(error.code)) throw error;
        failure = error;
      }
      if (!(failure instanceof Unavailable || failure instanceof RateLimited)) break;
      const askedMs = (failure.retryAfter ?? 0) * 1000;
      if (number === this.#retries || askedMs > this.#maxWaitMs) break;
      const backoffMs = (Math.min(FIRST_PAUSE_MS * 2 ** number, this.#maxWaitMs) * (1 + Math.random())) / 2;
      await sleep(Math.max(backoffMs, askedMs), signal);
    }
    if (signal?.aborted) failure = signal.reason;
    if (!call.inDoubt) throw failure;
    throw new OutcomeUnknown(failure, call.keys, (signal): Promise<T> => this.#retry(call, signal, attempt));
  }

  async #attempt(call: Call, signal?: AbortSignal): Promise<Json | null> {
    if (call.stamped && !this.#clock.consulted) await this.#askTheTime(signal);
    const stamp = this.#clock.at(call.issued);
    try {
      return await this.#exchange(call, signal);
    } catch (error) {
      if (error instanceof Unauthenticated && call.renewToken) {
        call.token = await call.renewToken().catch((cause: unknown) => {
          throw cause instanceof OutcomeUnknown ? new Unavailable("The token could not be renewed.", { cause }) : cause;
        });
      } else if (call.stamped && isRefusedAsLate(error)) {
        // The moment of issue stays. Only a better reading of the service's clock can move its stamp.
        await this.#sharpenClock(signal);
        // Within the doubt that is left, a forget and a first delivery overlap, and either may count as first.
        call.errLate = !call.inDoubt;
        if (this.#clock.at(call.issued, call.errLate) <= stamp) throw error;
      } else throw error;
    }
    return this.#exchange(call, signal);
  }

  async #exchange(call: Call, signal?: AbortSignal): Promise<Json | null> {
    signal?.throwIfAborted();
    try {
      const [response, answer] = await this.#timed(signal, (exchange) => this.#send(call, exchange));
      if (response.status === 204 && !call.route.answerHas.length) return null;
      if (response.ok && answer && call.route.answerHas.every((name) => name in answer)) return answer;
      throw failureOf(response, answer);
    } catch (error) {
      const isHarmless = error instanceof Refused || (error instanceof NoAnswer && error.neverSent);
      call.inDoubt ||= call.writes && !isHarmless;
      throw error;
    }
  }

  #send(call: Call, exchange: Exchange): Promise<Response> {
    const stamp = call.stamped ? { issued_at: new Date(this.#clock.at(call.issued, call.errLate)) } : {};
    return exchange.send(this.#fetch, `${this.#url}/api/v1${call.target}`, {
      method: call.route.method,
      headers: { ...call.headers, Authorization: `Bearer ${call.token ?? this.#key}` },
      body: call.body && JSON.stringify({ ...call.body, ...stamp }),
    });
  }

  /** Reads a whole answer, and shows it to the clock. */
  async #timed(signal: AbortSignal | undefined, send: (exchange: Exchange) => Promise<Response>) {
    const [exchange, sent] = [new Exchange(this.#timeoutMs, signal), Date.now()];
    const response = await send(exchange);
    const answer = objectIn(await exchange.wait(() => response.text()));
    this.#clock.observe(response.headers.get("Date"), answer, sent, Date.now());
    return [response, answer] as const;
  }

  async #askTheTime(signal?: AbortSignal): Promise<void> {
    await this.#timed(signal, (exchange) => exchange.send(this.#fetch, `${this.#url}/healthz`, {}));
  }

  /** The Date header counts whole seconds, so watch it turn over. */
  async #sharpenClock(signal?: AbortSignal): Promise<void> {
    const until = performance.now() + 1000 + 2 * CLOCK_STEP_MS;
    while (this.#clock.doubt > 2 * CLOCK_STEP_MS && performance.now() < until) {
      await sleep(CLOCK_STEP_MS, signal);
      await this.#askTheTime(signal);
    }
  }
}

function isRefusedAsLate(error: unknown): boolean {
  const codes = ["value_forgotten", "partition_erased"];
  return error instanceof Refused && codes.includes(error.code) && error.detail.includes("issued_at");
}

function failureOf({ status, headers }: Response, answer: Json | undefined): Refused | Unavailable {
  const code = status === 429 ? "rate_limited" : "unexpected_answer";
  const detail = "The answer is incomplete, or is not Keepwell's. Check the URL.";
  const told = typeof answer?.code === "string" && typeof answer.detail === "string" ? answer : {};
  const problem: Problem = { type: "about:blank", title: code, code, detail, ...told, status };
  const retryAfter = secondsIn(headers.get("Retry-After") ?? "");
  if (status >= 400 && status < 500 && status !== 408) return refusal(problem, retryAfter);
  return new Unavailable(`${status} ${problem.code}: ${problem.detail}`, { retryAfter });
}

function secondsIn(header: string): number | undefined {
  const seconds = /^\d+$/.test(header) ? Number(header) : (Date.parse(header) - Date.now()) / 1000;
  return Number.isNaN(seconds) ? undefined : Math.max(seconds, 0);
}
