import { copied, isJson } from "../json.js";
import type { History } from "./history.js";

// A host moves these from call to call, and no provider counts that as a change.
const CACHE_HINTS = new Set(["cache_control", "cacheControl"]);

/**
 * Decides which of the model's thinking goes back to it: that of this turn, while all before it is as it was sent.
 *
 * Thinking may repeat anything that the model saw, often in a form that nobody here can read. Claude also refuses a
 * block whose system prompt, tools or earlier messages have changed, as they do with each turn and each forget.
 */
export class Thinking {
  /** The first entry that keeps it. */
  #from = 0;
  #sent: unknown[] | undefined;

  /** `head` is all that the request holds before the history. */
  prune(head: unknown, { entries, blankedUpTo }: History): void {
    const keepFrom = (position: number) => {
      this.#from = position;
      for (const entry of entries.slice(0, position)) entry.dropThinking();
      return [head, ...entries.flatMap((entry) => entry.items)];
    };
    let request = keepFrom(Math.max(this.#from, blankedUpTo));
    if (!this.#sent?.every((item, position) => isSame(item, request[position]))) request = keepFrom(entries.length);
    this.#sent = copied(request);
  }
}

function isSame(one: unknown, other: unknown): boolean {
  if (Array.isArray(one) && Array.isArray(other)) {
    return one.length === other.length && one.every((item, position) => isSame(item, other[position]));
  }
  if (isJson(one) && isJson(other)) {
    return Object.keys({ ...one, ...other }).every((name) => CACHE_HINTS.has(name) || isSame(one[name], other[name]));
  }
  // The AI SDK makes these anew for each step.
  if (one instanceof URL && other instanceof URL) return one.href === other.href;
  if (one instanceof Uint8Array && other instanceof Uint8Array) {
    return one === other || (one.length === other.length && one.every((byte, position) => byte === other[position]));
  }
  return one === other;
}
