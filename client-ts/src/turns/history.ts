/** Projection: the host's history as a model may see it now. */

import { copied, isJson, type Json, objectIn } from "../json.js";
import { type Call, type Entry, type Format, REMOVED, type Result, unknownShape } from "./formats/format.js";
import type { Mark, Parts } from "./marks.js";
import { isQuoted, removeQuoted, removeWords, wordsOf } from "./quotes.js";
import { COMMIT, FORGET, SEARCH, type ToolAnswer, type ToolCall, TOOLS } from "./tools.js";

const REMOVED_RESULT = { status: "removed", detail: `${REMOVED} Call the tool again if you need it.` };
// The host's tool may have sent a mail, so this must not ask for another call.
const WITHHELD_RESULT = { status: "removed", detail: `${REMOVED} The call itself was made.` };
const NO_RESULT = { error: "no_result", detail: "No result was recorded. It may or may not have taken effect." };
const ACTIONS: unknown[] = ["save", "replace", "supersede", "retract", "forget"];

/** It edits a copy, which `blank` uses up. */
export class History {
  readonly entries: Entry[];
  readonly marks: Mark[];
  readonly #format: Format;
  readonly #resultOf = new Map<Call, Result>();
  /** Where the person's current message is. */
  readonly #turnStart: number;
  readonly #blanked = new Set<Entry>();

  constructor(messages: unknown, format: Format) {
    if (!Array.isArray(messages)) throw new TypeError("The history must be an array.");
    const stranger = messages.findIndex((message) => !isJson(message));
    if (stranger >= 0) throw unknownShape(format, stranger, "it is not a plain object");
    this.#format = format;
    this.entries = format.read(copied(messages as Json[]));
    this.marks = this.entries.flatMap(({ marks, results }) => [...marks, ...results.flatMap(({ mark }) => mark ?? [])]);
    this.#turnStart = this.entries.findLastIndex((entry) => entry.speaker === "person");
    this.#pair();
  }

  /** How many entries there are up to the last that was blanked. */
  get blankedUpTo(): number {
    return this.entries.findLastIndex((entry) => this.#blanked.has(entry)) + 1;
  }

  /** Blanks what depends on anything but the `current` revisions, and the messages that hold a forgotten sentence. */
  async blank(
    current: Parts,
    run: string | undefined,
    forgottenAmong: (said: string[]) => Promise<Set<string>>,
  ): Promise<void> {
    const isOfRun = (mark: Mark) => run !== undefined && mark.run === run;
    // A model needs to see its refused commit to mend it, but the text may be what its run went on to withdraw.
    const withdrew = this.marks.some((mark) => isOfRun(mark) && mark.depends_on && !current.uphold(mark));
    const holds = (call: Call) => {
      const mark = this.#resultOf.get(call)?.mark;
      if (!mark) return !TOOLS.includes(call.name);
      if (call.name === FORGET && !isOfRun(mark)) return false;
      return current.uphold(mark) || (!mark.depends_on && isOfRun(mark) && !withdrew);
    };
    const withdrawn = new Set(this.entries.flatMap((entry) => entry.calls.filter((call) => !holds(call))));
    this.#blankQuotes(withdrawn);
    const answers = await this.#blankForgotten(forgottenAmong);

    this.entries.forEach((entry, position) => {
      const isAtWork = (mark: Mark) =>
        entry.calls.length && isOfRun(mark) && current.uphold({ depends_on: mark.in_run });
      const isOutdated = answers.has(entry) || !entry.marks.every((mark) => current.uphold(mark) || isAtWork(mark));
      const calls = entry.calls.filter((call) => isOutdated || withdrawn.has(call));
      for (const call of calls) {
        call.replace(blankArguments(call));
        // The host's tool may repeat its arguments. Within its turn, the model still needs the result.
        const isPast = !TOOLS.includes(call.name) && position < this.#turnStart;
        if (isPast) this.#resultOf.get(call)?.replace(WITHHELD_RESULT);
      }
      // What a model says beside a call tends to repeat it.
      if (isOutdated || calls.length) {
        entry.blank();
        this.#blanked.add(entry);
      }
      for (const result of entry.results.filter(mayHoldText)) {
        const { mark, name = "" } = result;
        // A plan also tells of what no revision stands for, so nothing shows that it still holds in a later turn.
        const holds = mark ? current.uphold(mark) && (name !== FORGET || isOfRun(mark)) : !TOOLS.includes(name);
        if (isOutdated || !holds) result.replace(REMOVED_RESULT);
      }
    });
  }

  /** Providers refuse a call that has no result. `recover` may know what it came to. */
  answerEveryCall(recover: (call: ToolCall) => ToolAnswer | undefined): void {
    this.entries.forEach((entry, position) => {
      const results = entry.calls
        .filter((call) => !this.#resultOf.has(call))
        .map((call) => this.#format.result(call, recover(call) ?? { content: NO_RESULT, failed: true }));
      if (results.length) this.#format.insertResults(entry, this.entries[position + 1], results);
    });
  }

  /** By order, as some servers reuse ids. */
  #pair(): void {
    let waiting: Call[] = [];
    for (const { calls, results } of this.entries) {
      for (const result of results) {
        const position = waiting.findLastIndex((call) => call.id === result.id);
        const [call] = position < 0 ? [] : waiting.splice(position, 1);
        if (call) {
          this.#resultOf.set(call, result);
          result.name = call.name;
        }
      }
      if (calls.length) waiting = [...waiting, ...calls.toReversed()];
    }
  }

  /** "Remember that I keep bees" holds the text as much as the call does. Other calls that quote it are withdrawn. */
  #blankQuotes(withdrawn: Set<Call>): void {
    let message: Json | undefined;
    const quoting = new Map<Json, [Call, string][]>();
    for (const entry of this.entries.slice(0, Math.max(this.#turnStart, 0))) {
      if (entry.speaker === "person") quoting.set((message = entry.items[0] as Json), []);
      for (const call of entry.calls) {
        const quote = objectIn(call.arguments)?.quote;
        if (message && typeof quote === "string" && this.#mayHaveCommitted(call)) {
          quoting.get(message)?.push([call, quote]);
        }
      }
    }
    for (const [message, calls] of quoting) {
      const quotes = calls.filter(([call]) => withdrawn.has(call)).map(([, quote]) => quote);
      if (!quotes.length) continue;
      removeQuoted(message, quotes, REMOVED);
      for (const [call, quote] of calls) if (!isQuoted(message, quote)) withdrawn.add(call);
    }
  }

  /** No call shows that learning made a memory of a message, so the service is asked. Returns the replies to those. */
  async #blankForgotten(forgottenAmong: (said: string[]) => Promise<Set<string>>): Promise<Set<Entry>> {
    const past = this.entries.slice(0, Math.max(this.#turnStart, 0));
    const wordsIn = (entry: Entry) => wordsOf(entry.items[0] as Json);
    const forgotten = await forgottenAmong(past.filter((entry) => entry.speaker === "person").map(wordsIn));
    const answers = new Set<Entry>();
    let isGone = false;
    for (const entry of past) {
      if (entry.speaker === "person" && (isGone = forgotten.has(wordsIn(entry)))) {
        removeWords(entry.items[0] as Json, REMOVED);
        this.#blanked.add(entry);
      } else if (isGone && entry.speaker === "model") answers.add(entry);
    }
    return answers;
  }

  #mayHaveCommitted(call: Call): boolean {
    const error = objectIn(this.#resultOf.get(call)?.content)?.error;
    return (call.name === COMMIT || call.name === FORGET) && (error === undefined || error === "unknown");
  }
}

/** A receipt or a refusal holds none. A framework's own complaint about a call may repeat all of it. */
function mayHoldText({ name, mark, content }: Result): boolean {
  if (name === FORGET) return !mark || mark.depends_on !== undefined;
  return name !== COMMIT || !(mark ?? objectIn(content)?.outcome);
}

function blankArguments(call: Call): Json {
  const action = objectIn(call.arguments)?.action;
  if (call.name === COMMIT && ACTIONS.includes(action)) return { action };
  return call.name === SEARCH ? { query: "[removed]" } : {};
}
