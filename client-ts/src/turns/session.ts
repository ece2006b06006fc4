/** A turn's requests to the service, from opening its run to finishing it. Only the model's tools make others. */

import type { CallOptions } from "../calls.js";
import { Invalid, KeepwellError, OutcomeUnknown, PartitionErased, RateLimited, Unavailable } from "../errors.js";
import type { Routes } from "../routes.js";
import type { Input, Receipt, Schemas } from "../types.js";
import { type Batch, Inquiry, shortened, type Verdict } from "./batches.js";
import type { History } from "./history.js";
import { Parts } from "./marks.js";

const QUERY_CHARACTERS = 32_000;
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
  readonly #dispatchedSearches = new Set<string>();
  /** When the host had the person's message. A forget after that stands over it, however late the run is opened. */
  readonly #began = Date.now();
  #key: string;
  #starting: Promise<Schemas["StartedTurn"] | undefined> | undefined;

  constructor(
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

  /** Unless that has been tried. It gets the context too, and counts no use. */
  async open(): Promise<void> {
    await (this.#starting ??= this.#start());
  }

  /**
   * Dispatches the context and the history's searches, and says what of the history may be shown.
   * The first request dispatches. So if the history takes several, each of them sees any forget before that.
   */
  async clear(history: History, form: ToolSchemas): Promise<Verdict> {
    const said = () => history.earlier(this.run?.id, this.opening.user_message);
    const parts = history.marks.flatMap((mark) => [...(mark.depends_on ?? []), ...(mark.in_run ?? [])]);
    let inquiry = this.#starting ? undefined : new Inquiry(parts, said());
    const started = await (this.#starting ??= this.#start(inquiry?.batches[0], form));
    const { run } = this;
    if (!run) return { current: new Parts(), forgotten: new Set(said()) };
    // A run that was there before may have its own past in the history, which is then read again.
    const answers: Schemas["PreparedCall"][] = inquiry && started && !run.replayed ? [started] : [];
    const searches = new Map(
      history.marks.flatMap((mark) =>
        mark.run === run.id && mark.context && !this.#dispatchedSearches.has(mark.context)
          ? [[mark.context, mark]]
          : [],
      ),
    );
    if (!inquiry || !answers.length) inquiry = new Inquiry(parts, said(), [...searches.keys()]);
    try {
      if (run.tools) await this.#fetchTools(form);
      for (const batch of inquiry.batches.slice(answers.length)) answers.push(await this.#prepare(run, batch));
    } catch (error) {
      if (error instanceof Invalid || !(error instanceof KeepwellError)) throw error;
      this.#goWithout(error);
      return { current: new Parts(), forgotten: new Set(said()) };
    }
    const verdict = inquiry.verdict(answers);
    for (const [id, mark] of searches) if (verdict.current.uphold(mark)) this.#dispatchedSearches.add(id);
    this.visible = new Parts(verdict.current).add(this.context?.items ?? []);
    this.shown.add(this.visible);
    return verdict;
  }

  async allow(approval: Schemas["Approval"]): Promise<Schemas["Intent"]> {
    await this.open();
    if (!this.run) throw new Unavailable("This turn has no run, so nothing can be allowed.", { cause: this.problem });
    return this.api.grantIntent({ ...approval, id: this.run.id }, { signal: this.signal });
  }

  /** It heeds no signal, since an aborted turn has to be finished too. */
  async finish(outcome: Outcome, messages: Schemas["Message"][]): Promise<void> {
    this.signal = undefined;
    // A refusal must not hide the error that ended the turn.
    if (!this.#starting) await (outcome === "failed" ? this.open().catch(() => {}) : this.open());
    else await this.#starting.catch(() => {});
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
    const renewToken = async () =>
      (this.run = await this.api.openRun(this.opening, { key: this.#key, signal: this.signal })).token;
    return { token: this.run?.token, renewToken, signal: this.signal };
  }

  /** With a batch, the model is about to be called. A turn has one try at this. */
  async #start(batch?: Batch, form?: ToolSchemas): Promise<Schemas["StartedTurn"] | undefined> {
    const { signal } = this;
    const { query, budget, deadlineMs } = this.options;
    const asked = batch ? { revisions: batch.revisions, history: batch.history } : { dispatch: false };
    const fields = { ...this.opening, query: query && shortened(query, QUERY_CHARACTERS), budget, ...asked };
    try {
      if (form && this.opening.mode === "research") await this.#fetchTools(form);
      for (;;) {
        const started = await this.api.startTurn(fields, { key: this.#key, deadlineMs, signal, issued: this.#began });
        const { run, context } = started;
        if (run.replayed) this.inherited.push(...(await this.api.getRun({ id: run.id }, { signal })).receipts);
        this.record(...this.inherited);
        if (context) {
          [this.run, this.context] = [run, context];
          return started;
        }
        // Every further attempt follows the same chain, and so finds all that was committed.
        this.#key = `after-${run.id}`;
      }
    } catch (error) {
      // The request may have opened the run, which `finish` then finds under its key.
      if (signal?.aborted) this.#starting = undefined;
      if (!(error instanceof KeepwellError)) throw error;
      this.#goWithout(error);
      const isOutage = error instanceof Unavailable || error instanceof OutcomeUnknown || error instanceof RateLimited;
      if (isOutage || (error instanceof PartitionErased && error.detail.includes("issued_at"))) return undefined;
      throw error;
    }
  }

  async #prepare(run: Schemas["OpenedRun"], batch: Batch): Promise<Schemas["PreparedCall"]> {
    const { query = this.opening.user_message, budget, deadlineMs } = this.options;
    const asked = run.memory === "granted" && query ? shortened(query, QUERY_CHARACTERS) : undefined;
    const fields = { id: run.id, context: this.context?.id, query: asked, budget, ...batch };
    const prepared = await this.api.prepareModelCall(fields, { deadlineMs, signal: this.signal });
    this.context = prepared.context ?? this.context;
    return prepared;
  }

  async #fetchTools(schemas: ToolSchemas): Promise<void> {
    if (SCHEMAS.get(this.api)?.[schemas]) return;
    const { signal } = this;
    const tools = [];
    for await (const tool of this.api.listTools({ include: "forget_about", schemas }, { signal })) tools.push(tool);
    SCHEMAS.set(this.api, { ...SCHEMAS.get(this.api), [schemas]: tools });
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
