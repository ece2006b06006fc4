/** Projection: the host's history as a model may see it now. */

import { copied, isJson, type Json, objectIn } from "../json.js";
import type { Verdict } from "./batches.js";
import { type Call, type Entry, type Format, REMOVED, type Result, unknownShape, wordsOf } from "./formats/format.js";
import type { Mark, Parts } from "./marks.js";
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
  readonly #blanked = new Set<Entry>();

  constructor(messages: unknown, format: Format) {
    if (!Array.isArray(messages)) throw new TypeError("The history must be an array.");
    const stranger = messages.findIndex((message) => !isJson(message));
    if (stranger >= 0) throw unknownShape(format, stranger, "it is not a plain object");
    this.#format = format;
    this.entries = format.read(copied(messages as Json[]));
    this.marks = this.entries.flatMap(marksOf);
    this.#pair();
  }

  /** How many entries there are up to the last that was blanked. */
  get blankedUpTo(): number {
    return this.entries.findLastIndex((entry) => this.#blanked.has(entry)) + 1;
  }

  /** The person's message that is being answered. The host may have reworded it, or added one of its own since. */
  live(run: string | undefined, userMessage: string | null | undefined): Entry | undefined {
    let latest: Entry | undefined;
    let isPast = false;
    for (const entry of this.entries.toReversed()) {
      if (isThePersons(entry)) {
        if (userMessage && wordsIn(entry).includes(userMessage) && !(isPast && latest)) return entry;
        if (isPast) break;
        latest ??= entry;
      }
      isPast ||= entry.speaker === "model" && !entry.calls.length;
      isPast ||= marksOf(entry).some((mark) => mark.run !== undefined && mark.run !== run);
    }
    return latest;
  }

  /** The words of the person's other messages. No call shows that learning made a memory of one. */
  earlier(run: string | undefined, userMessage: string | null | undefined): string[] {
    return this.#beside(this.live(run, userMessage)).map(wordsIn);
  }

  /**
   * Blanks what depends on anything but the `current` revisions, the person's messages that are withheld, and the
   * replies that saw one of those. Returns the names of those messages, of which `live` is never one.
   */
  async blank({ current, forgotten }: Verdict, run: string | undefined, live: Entry | undefined): Promise<string[]> {
    const isOfRun = (mark: Mark) => run !== undefined && mark.run === run;
    // A model needs to see its refused commit to mend it, but the text may be what its run went on to withdraw.
    const withdrew = this.marks.some((mark) => isOfRun(mark) && mark.depends_on && !current.uphold(mark));
    const holds = (call: Call) => {
      const mark = this.#resultOf.get(call)?.mark;
      if (!mark) return !TOOLS.includes(call.name);
      if (call.name === FORGET && !isOfRun(mark)) return false;
      return current.uphold(mark) || (!mark.depends_on && isOfRun(mark) && !withdrew);
    };

    const earlier = this.#beside(live);
    const asking = this.#behindWithdrawals(current);
    const withheld = await named(earlier.filter((entry) => forgotten.has(wordsIn(entry)) || asking.has(entry)));
    const turnStart = live ? this.entries.indexOf(live) : this.entries.findLastIndex(isThePersons);
    const names: string[] = [];
    // A reply that is not noted does not say what it saw, but it did see the message that it answers.
    let answersWithheld = false;

    this.entries.forEach((entry, position) => {
      const name = withheld.get(entry);
      if (name) names.push(name);
      if (isThePersons(entry)) answersWithheld = Boolean(name) && (!live || position < turnStart);
      const sawWithheld = ({ without }: Mark) => without && names.some((name) => !without.includes(name));
      const isAtWork = (mark: Mark) =>
        entry.calls.length && isOfRun(mark) && current.uphold({ depends_on: mark.in_run });
      const isOutdated =
        (answersWithheld && entry.speaker === "model") ||
        entry.marks.some((mark) => sawWithheld(mark) || !(current.uphold(mark) || isAtWork(mark)));
      const calls = entry.calls.filter((call) => isOutdated || !holds(call));
      for (const call of calls) {
        call.replace(blankArguments(call));
        // The host's tool may repeat its arguments. Within its turn, the model still needs the result.
        const isPast = !TOOLS.includes(call.name) && position < turnStart;
        if (isPast) this.#resultOf.get(call)?.replace(WITHHELD_RESULT);
      }
      // What a model says beside a call tends to repeat it.
      if (name || isOutdated || calls.length) {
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
    return names;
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

  #beside(live: Entry | undefined): Entry[] {
    return this.entries.filter((entry) => entry.speaker === "person" && entry !== live);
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

  /** The person's messages that asked for a forget, or led to a memory that is outdated. */
  #behindWithdrawals(current: Parts): Set<Entry> {
    const found = new Set<Entry>();
    let asking: Entry[] = [];
    let unanswered: Entry[] = [];
    let run: string | undefined;
    let isAnswered = false;
    for (const entry of this.entries) {
      for (const mark of [...entry.marks, ...entry.calls.map((call) => this.#resultOf.get(call)?.mark)]) {
        if (!mark?.run) continue;
        if (mark.run !== run && unanswered.length) asking = unanswered;
        [run, unanswered] = [mark.run, []];
      }
      if (entry.calls.some((call) => this.#isWithdrawal(call, current))) for (const each of asking) found.add(each);
      if (isThePersons(entry)) {
        asking = isAnswered ? [entry] : [...asking, entry];
        unanswered = isAnswered ? [entry] : [...unanswered, entry];
        isAnswered = false;
      } else if (entry.speaker === "model") isAnswered = !entry.calls.length;
    }
    return found;
  }

  #isWithdrawal(call: Call, current: Parts): boolean {
    if (call.name !== COMMIT && call.name !== FORGET) return false;
    const result = this.#resultOf.get(call);
    const { outcome, status, error } = objectIn(result?.content) ?? {};
    if ((outcome ?? status) === "forgotten") return true;
    if (result?.mark?.depends_on) return !current.uphold(result.mark);
    // Its result or its mark was lost, so nothing shows that what it quoted still stands.
    return typeof objectIn(call.arguments)?.quote === "string" && (error === undefined || error === "unknown");
  }
}

/** A note is the host's, whatever its role. */
function isThePersons(entry: Entry): boolean {
  return entry.speaker === "person" && !entry.marks.length;
}

function wordsIn(entry: Entry): string {
  return wordsOf(entry.items[0] as Json);
}

function marksOf({ marks, results }: Entry): Mark[] {
  return [...marks, ...results.flatMap(({ mark }) => mark ?? [])];
}

/** Names that hold no text, and that outlast the trimming of a history. They are the Python client's too. */
async function named(messages: Entry[]): Promise<Map<Entry, string>> {
  const names = new Map<Entry, string>();
  const repeats = new Map<string, number>();
  for (const entry of messages) {
    const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(wordsIn(entry))), 0, 3);
    const digest = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    const count = (repeats.get(digest) ?? 0) + 1;
    repeats.set(digest, count);
    names.set(entry, `${digest}.${count}`);
  }
  return names;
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
