import { isJson, type Json } from "./json.js";

/**
 * The service's time, as far as its answers reveal it. All is in milliseconds.
 *
 * `issued_at` is compared with the times of forgets and erasures. From a slow clock it would get a new save refused,
 * and from a fast one it would let a late delivery undo a forget.
 */
export class ServiceClock {
  consulted = false;
  // The least and the most by which the service can be ahead.
  #least = -Infinity;
  #most = Infinity;

  get doubt(): number {
    return this.#most - this.#least;
  }

  /** A clock that no answer contradicts is believed. Otherwise it errs early, where a forget still wins. */
  at(moment: number, errLate = false): number {
    if (this.#least <= 0 && this.#most >= 0) return moment;
    return moment + (errLate && this.#most < Infinity ? this.#most : this.#least);
  }

  observe(date: string | null, body: Json | undefined, sent: number, received: number): void {
    this.consulted = true;
    const second = Date.parse(date ?? "");
    if (!Number.isNaN(second)) this.#narrow(second - received, second + 1000 - sent);
    // These are exact, so what follows this client's own forget or erasure is never stamped before it.
    for (const answer of (Array.isArray(body?.results) ? body.results : [body]).filter(isJson)) {
      const written = answer.committed_at ?? answer.requested_at;
      // Rounded up, since the service counts microseconds.
      const exact = typeof written === "string" ? Date.parse(written) + 1 : NaN;
      if (!Number.isNaN(exact)) this.#narrow(exact - received, answer.replayed === false ? exact - sent : Infinity);
    }
  }

  #narrow(least: number, most: number): void {
    const both = [Math.max(least, this.#least), Math.min(most, this.#most)] as const;
    // Bounds that exclude each other mean that one of the clocks was set or has drifted.
    [this.#least, this.#most] = both[0] <= both[1] ? both : [least, most];
  }
}
