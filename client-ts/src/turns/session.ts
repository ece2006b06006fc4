/** A turn's requests to the service, from opening its run to finishing it. Only the model's tools make others. */

import { asFields, type CallOptions } from "../calls.js";
import { ContextStale, Invalid, KeepwellError, OutcomeUnknown, RateLimited, Unavailable } from "../errors.js";
import type { Routes } from "../routes.js";
import type { Input, Receipt, Schemas } from "../types.js";
import { type Mark, Parts } from "./marks.js";

const QUERY_CHARACTERS = 32_000;
const PROJECTED_AT_ONCE = 10_000;
const MESSAGE_CHARACTERS = 200_000;
// Escaped, these still fit a request's body.
const CHARACTERS_AT_ONCE = 600_000;
const DISPATCHED_AT_ONCE = 200;
const DISPATCH_ROUNDS = 5;
const TOOL_SCHEMAS = ["plain", "strict", "gemini"] as const;
const PLACES = ["system", "message"] as const;

type ToolSchemas = (typeof TOOL_SCHEMAS)[number];

/** All the fields of `POST /runs`, and these. */
export interface TurnOptions extends Omit<Input<"open_run">, "mode"> {
  /** By default `research`. */
  mode?: Schemas["Mode"];
  /** Names the turn, so that it can be tried again. The message's id will do. */
  key?: string;
  /** For the context. By default the user's message; null gets the profile alone. */
  query?: string | null;
  budget?: number;
  deadlineMs?: number;
  /** Throw if memory cannot be read, and do not go on without it. */
  required?: boolean;
  /** The form of the memory tools. By default `strict` with Responses and the AI SDK's OpenAI models, else `plain`. */
  toolSchemas?: ToolSchemas;
  /**
   * Where the context goes: after the instructions, or before the person's newest words, so that the history hits the
   * provider's cache. By default `message` with Responses and the AI SDK, else `system`.
   */
  contextIn?: (typeof PLACES)[number];
  signal?: AbortSignal;
}

export type Outcome = Input<"finish_run">["outcome"];

// Each client fetches each form once.
const SCHEMAS = new WeakMap<Routes, Partial<Record<ToolSchemas, Schemas["Tool"][]>>>();

export class Session {
  run: Schemas["OpenedRun"] | undefined;
  context: Schemas["Context"] | undefined;
  problem: KeepwellError | undefined;
  signal: AbortSignal | undefined;
  /** The receipts of earlier attempts at this turn. */
  readonly inherited: Receipt[] = [];
  /** The revisions in any request to the model so far, and those in the latest. */
  readonly shown = new Parts();
  visible = new Parts();
  readonly options: Pick<TurnOptions, "query" | "budget" | "deadlineMs" | "required" | "toolSchemas" | "contextIn">;
  readonly opening: Input<"open_run">;
  readonly #receipts = new Map<string, Receipt>();
  #key: string;

  private constructor(
    readonly api: Routes,
    {
      key,
      query,
      budget,
      deadlineMs,
      required,
      toolSchemas,
      contextIn,
      signal,
      mode = "research",
      ...opening
    }: TurnOptions,
  ) {
    checkChoice("toolSchemas", toolSchemas, TOOL_SCHEMAS);
    checkChoice("contextIn", contextIn, PLACES);
    this.#key = key ?? crypto.randomUUID();
    this.options = { query, budget, deadlineMs, required, toolSchemas, contextIn };
    this.opening = { ...opening, mode };
    this.signal = signal;
  }

  static async open(api: Routes, options: TurnOptions): Promise<Session> {
    const session = new Session(api, asFields(options) as TurnOptions);
    try {
      await session.#start();
    } catch (error) {
      await session.finish("failed", []);
      throw error;
    }
    return session;
  }

  get receipts(): Receipt[] {
    return [...this.#receipts.values()];
  }

  /** Those that the model may be offered now. */
  tools(form: ToolSchemas): Schemas["Tool"][] {
    return (this.run?.tools && this.context && SCHEMAS.get(this.api)?.[form]) || [];
  }

  record(...receipts: Receipt[]): void {
    for (const receipt of receipts) this.#receipts.set(receipt.key, receipt);
  }

  /** Dispatches the context and the history's searches, and returns the history's revisions that may be shown. */
  async clear(marks: Mark[], form: ToolSchemas): Promise<Parts> {
    if (!this.run) return new Parts();
    const { id } = this.run;
    try {
      if (this.run.tools) await this.#fetchTools(form);
      for (let round = 0; round < DISPATCH_ROUNDS; round++) {
        const context = this.context ?? (await this.#read(this.run));
        const current = await this.#current(id, marks);
        const searches = marks.flatMap((mark) => (mark.run === id && current.uphold(mark) && mark.context) || []);
        if (await this.#dispatch(id, [context.id, ...new Set(searches)])) {
          this.visible = new Parts(current).add(context.items);
          this.shown.add(this.visible);
          return current;
        }
        this.context = undefined;
      }
      throw new Unavailable("The account's memories kept changing while the context was being dispatched.");
    } catch (error) {
      if (error instanceof Invalid || !(error instanceof KeepwellError)) throw error;
      this.#goWithout(error);
      return new Parts();
    }
  }

  /** Those of the person's messages of which a forget took a sentence. If the service cannot say, that is all. */
  async forgottenAmong(messages: string[]): Promise<Set<string>> {
    if (!this.run || !this.context) return new Set(messages);
    const forgotten = new Set<string>();
    try {
      for (const some of byLength([...new Set(messages.filter(Boolean))])) {
        const items = some.map((text, number) => ({ id: String(number), depends_on: [], said: askable(text) }));
        const { drop } = await this.api.project({ id: this.run.id, items }, { signal: this.signal });
        for (const number of drop) forgotten.add(some[Number(number)] ?? "");
      }
    } catch (error) {
      if (error instanceof Invalid || !(error instanceof KeepwellError)) throw error;
      this.signal?.throwIfAborted();
      // The context has been dispatched, and is still good.
      this.problem = error;
      if (this.options.required) throw error;
      return new Set(messages);
    }
    return forgotten;
  }

  async allow(approval: Schemas["Approval"]): Promise<Schemas["Intent"]> {
    if (!this.run) throw new Unavailable("This turn has no run, so nothing can be allowed.", { cause: this.problem });
    return this.api.grantIntent({ ...approval, id: this.run.id }, { signal: this.signal });
  }

  /** It heeds no signal, since an aborted turn has to be finished too. */
  async finish(outcome: Outcome, messages: Schemas["Message"][]): Promise<void> {
    if (!this.run) return;
    // Of a run without memory the service keeps only digests, by which it leaves them out of later transcripts.
    const sends = messages.length > 0 && (outcome === "answered" || this.run.memory !== "granted");
    try {
      const record = await this.api.finishRun({ id: this.run.id, outcome, messages: sends ? messages : undefined });
      this.record(...record.receipts);
    } catch (error) {
      if (!(error instanceof KeepwellError)) throw error;
      // Throwing would cost the host an answer that it has, or hide the error that ended the turn.
      this.problem = error;
    }
  }

  /** The options of a tool's request. */
  asTheModel(): CallOptions {
    const renewToken = async () => (this.run = await this.#open()).token;
    return { token: this.run?.token, renewToken, signal: this.signal };
  }

  async #start(): Promise<void> {
    try {
      let run = await this.#open();
      while (run.replayed) {
        this.inherited.push(...(await this.api.getRun({ id: run.id }, { signal: this.signal })).receipts);
        this.record(...this.inherited);
        if (run.status === "open") break;
        // Every further attempt follows the same chain, and so finds all that was committed.
        this.#key = `after-${run.id}`;
        run = await this.#open();
      }
      this.run = run;
      await this.#read(run);
    } catch (error) {
      if (!(error instanceof Unavailable || error instanceof OutcomeUnknown || error instanceof RateLimited))
        throw error;
      this.#goWithout(error);
    }
  }

  #open(): Promise<Schemas["OpenedRun"]> {
    return this.api.openRun(this.opening, { key: this.#key, signal: this.signal });
  }

  async #fetchTools(schemas: ToolSchemas): Promise<void> {
    if (SCHEMAS.get(this.api)?.[schemas]) return;
    const { signal } = this;
    const tools = [];
    for await (const tool of this.api.listTools({ include: "forget_about", schemas }, { signal })) tools.push(tool);
    SCHEMAS.set(this.api, { ...SCHEMAS.get(this.api), [schemas]: tools });
  }

  async #read(run: Schemas["OpenedRun"]): Promise<Schemas["Context"]> {
    const { signal } = this;
    const { query = this.opening.user_message, budget, deadlineMs } = this.options;
    const asked = run.memory === "granted" && query ? shortened(query, QUERY_CHARACTERS) : undefined;
    return (this.context = await this.api.getContext({ id: run.id, query: asked, budget }, { deadlineMs, signal }));
  }

  async #current(id: string, marks: Mark[]): Promise<Parts> {
    const current = new Parts();
    for (const parts of batches(
      [...new Parts(marks.flatMap((mark) => [...(mark.depends_on ?? []), ...(mark.in_run ?? [])]))],
      PROJECTED_AT_ONCE,
    )) {
      const items = parts.map((part, number) => ({ id: String(number), depends_on: [part] }));
      const { keep } = await this.api.project({ id, items }, { signal: this.signal });
      current.add(keep.flatMap((number) => parts[Number(number)] ?? []));
    }
    return current;
  }

  /** False if one of them is stale. */
  async #dispatch(id: string, contexts: string[]): Promise<boolean> {
    try {
      for (const context of batches(contexts, DISPATCHED_AT_ONCE)) {
        await this.api.dispatch({ id, context }, { signal: this.signal });
      }
      return true;
    } catch (error) {
      if (error instanceof ContextStale) return false;
      throw error;
    }
  }

  #goWithout(error: KeepwellError): void {
    this.signal?.throwIfAborted();
    [this.context, this.problem] = [undefined, error];
    if (this.options.required) throw error;
  }
}

function checkChoice(name: string, value: string | undefined, choices: readonly string[]): void {
  if (value !== undefined && !choices.includes(value))
    throw new TypeError(`${name}: must be one of ${choices.join(", ")}.`);
}

/** Never to half a character, which the service would refuse. */
export function shortened(text: string, length: number): string {
  return text.length > length ? text.slice(0, length).replace(/[\ud800-\udbff]$/, "") : text;
}

/** The service takes neither more of a message nor half of a character. */
function askable(text: string): string {
  return shortened(text, MESSAGE_CHARACTERS).replace(/\p{Surrogate}/gu, "?");
}

function* byLength(texts: string[]): Generator<string[]> {
  let [some, length]: [string[], number] = [[], 0];
  for (const text of texts) {
    const added = Math.min(text.length, MESSAGE_CHARACTERS);
    if (some.length === PROJECTED_AT_ONCE || length + added > CHARACTERS_AT_ONCE) {
      yield some;
      [some, length] = [[], 0];
    }
    some.push(text);
    length += added;
  }
  if (some.length) yield some;
}

function* batches<T>(items: T[], size: number): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
