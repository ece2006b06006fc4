import { UUID } from "../calls.js";
import { isJson, type Json, listed } from "../json.js";
import type { Part } from "../types.js";

/**
 * Which revisions a message depends on. It is plain JSON inside the host's history, and so outlives the turn.
 */
export type Mark = {
  /** Absent where it cannot be known, as for a commit that gave no receipt. */
  depends_on?: Part[];
  run?: string;
  /** Of a search or a plan, for its dispatch. */
  context?: string;
  /**
   * What the model could still see, for a reply that follows a correction or a forget in its run. That is all it
   * depends on within the run, or a model could not see its own calls for the rest of the turn.
   */
  in_run?: Part[];
  /** Of a reply: names for the person's earlier messages that were withheld from its model. It saw all the others. */
  without?: string[];
};

export const MARK = "keepwell";

/** Takes the mark off, since no provider would accept it. A damaged one vouches for nothing. */
export function takeMark(place: unknown): Mark | undefined {
  if (!isJson(place)) return undefined;
  const mark = place[MARK] ?? undefined;
  delete place[MARK];
  if (!isJson(mark)) return mark === undefined ? undefined : {};
  const parts = (value: unknown) => (Array.isArray(value) && value.every(isPart) ? value : undefined);
  if (mark.depends_on !== undefined && !parts(mark.depends_on)) return {};
  const text = (value: unknown) => (typeof value === "string" ? value : undefined);
  return {
    depends_on: parts(mark.depends_on),
    run: text(mark.run),
    context: text(mark.context),
    in_run: parts(mark.in_run),
    without: mark.without === undefined ? undefined : listed(mark.without).map(String),
  };
}

export function takeMarks(places: unknown[]): Mark[] {
  return places.flatMap((place) => takeMark(place) ?? []);
}

function isPart(part: unknown): part is Part {
  const { memory, revision }: Json = isJson(part) ? part : {};
  const isNumber = typeof revision === "number" && Number.isInteger(revision) && revision > 0 && revision < 2 ** 31;
  return isNumber && typeof memory === "string" && UUID.test(memory);
}

/** A set of revisions, compared by value. */
export class Parts implements Iterable<Part> {
  readonly #parts = new Map<string, Part>();

  constructor(parts: Iterable<Part> = []) {
    this.add(parts);
  }

  add(parts: Iterable<Part>): this {
    for (const { memory, revision } of parts) this.#parts.set(`${memory}:${revision}`, { memory, revision });
    return this;
  }

  /** Whether all that the mark depends on is among them. */
  uphold(mark: Mark): boolean {
    return mark.depends_on?.every(({ memory, revision }) => this.#parts.has(`${memory}:${revision}`)) ?? false;
  }

  [Symbol.iterator](): Iterator<Part> {
    return this.#parts.values();
  }
}
