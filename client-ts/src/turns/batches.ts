/** What the service is asked about a history, in pieces that each fit one request. */

import type { Part, Schemas } from "../types.js";
import { Parts } from "./marks.js";

export const MESSAGE_CHARACTERS = 200_000;
const ITEMS_AT_ONCE = 10_000;
// Escaped, these still fit a request's body beside the revisions and the turn's own message.
const CHARACTERS_AT_ONCE = 400_000;
const SEARCHES_AT_ONCE = 200;

export interface Batch {
  revisions: string[];
  history: Schemas["ProjectedItem"][];
  searches: string[];
}

/** What the service said of a history. */
export interface Verdict {
  current: Parts;
  /** The person's messages that hold a forgotten sentence. */
  forgotten: Set<string>;
}

export class Inquiry {
  /** At least one. */
  readonly batches: [Batch, ...Batch[]];
  readonly #parts: Part[];
  readonly #said: string[];

  constructor(parts: Iterable<Part>, said: string[], searches: string[] = []) {
    this.#parts = [...new Parts(parts)];
    this.#said = [...new Set(said.filter(Boolean))];
    const revisions = inLists(this.#parts.map(revisionId), ITEMS_AT_ONCE);
    const [history, ids] = [byLength(this.#said), inLists(searches, SEARCHES_AT_ONCE)];
    const batch = (n: number) => ({ revisions: revisions[n] ?? [], history: history[n] ?? [], searches: ids[n] ?? [] });
    const length = Math.max(revisions.length, history.length, ids.length) - 1;
    this.batches = [batch(0), ...Array.from({ length }, (_, n) => batch(n + 1))];
  }

  /** It takes the answer to each batch. */
  verdict(answers: Schemas["PreparedCall"][]): Verdict {
    const outdated = new Set(answers.flatMap((answer) => answer.outdated));
    return {
      current: new Parts(this.#parts.filter((part) => !outdated.has(revisionId(part)))),
      forgotten: new Set(answers.flatMap(({ drop }) => drop.flatMap((place) => this.#said[Number(place)] ?? []))),
    };
  }
}

/** Never to half a character, which the service would refuse. */
export function shortened(text: string, length: number): string {
  return text.length > length ? text.slice(0, length).replace(/[\ud800-\udbff]$/, "") : text;
}

function revisionId({ memory, revision }: Part): string {
  return `${memory.toLowerCase()}.${revision}`;
}

function byLength(messages: string[]): Batch["history"][] {
  let piece: Batch["history"] = [];
  let length = 0;
  const pieces = [piece];
  for (const [place, message] of messages.entries()) {
    // The service takes neither more of a message nor half of a character.
    const said = shortened(message, MESSAGE_CHARACTERS).replace(/\p{Surrogate}/gu, "?");
    length += said.length;
    if (piece.length === ITEMS_AT_ONCE || length > CHARACTERS_AT_ONCE) {
      pieces.push((piece = []));
      length = said.length;
    }
    piece.push({ id: String(place), depends_on: [], said });
  }
  return pieces;
}

function inLists<T>(items: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, n) => items.slice(n * size, (n + 1) * size));
}
