import type { KeepwellError } from "../errors.js";
import { copied, type Json, listed } from "../json.js";
import type { Part, Receipt, Schemas } from "../types.js";
import { anthropic, type AnthropicResult } from "./formats/anthropic.js";
import { chat, type ChatResult } from "./formats/chat.js";
import { type Format, preceded } from "./formats/format.js";
import { responses, type ResponsesResult } from "./formats/responses.js";
import { History } from "./history.js";
import { MARK, type Mark, Parts } from "./marks.js";
import type { Outcome, Session, TurnOptions } from "./session.js";
import { Thinking } from "./thinking.js";
import { execute, partsOf, recover, TOOLS } from "./tools.js";

const DOWN =
  "Long-term memory cannot be read or changed right now. Answer without it. If that matters, say so: do not claim " +
  "that nothing is remembered, or that you will remember or have forgotten something.";
const PARTIAL = "Long-term memory could be searched only in part, so a note that matters may be missing.";
const DONE =
  "An earlier attempt to answer the current message already made these changes to memory. Do not repeat them";

/** What suits a provider's API, where the turn's options do not say. */
type Defaults = Required<Pick<TurnOptions, "toolSchemas" | "contextIn">>;

/** One turn of an agent. Pass every request to the model through one of the `for…` methods. */
export class Turn {
  readonly #session: Session;
  readonly #thinking = new Thinking();
  #messages: Schemas["Message"][];
  /** The names of the messages that were withheld from the latest request. */
  #without: string[] | undefined;
  #finishing: Promise<void> | undefined;

  constructor(session: Session) {
    const content = session.opening.user_message;
    this.#session = session;
    this.#messages = content ? [{ role: "user", content }] : [];
  }

  /** Undefined until the first `for…` or `open`, and if memory was down then. */
  get run(): Schemas["OpenedRun"] | undefined {
    return this.#session.run;
  }

  /** Undefined while the turn goes without memory. */
  get context(): Schemas["Context"] | undefined {
    return this.#session.context;
  }

  /** The latest reason why memory failed this turn, if it did. */
  get problem(): KeepwellError | undefined {
    return this.#session.problem;
  }

  /** Of the model's commits, in this attempt and in earlier ones under the same key. */
  get receipts(): Receipt[] {
    return this.#session.receipts;
  }

  /** Opens the run and gets its context now, for a host that reads them before its first `for…`. */
  open(): Promise<void> {
    return this.#session.open();
  }

  /** A copy of a request to OpenAI's `responses.create`, with the context, the tools and the history blanked. */
  forResponses<Request extends { input?: unknown }>(request: Request): Promise<Request> {
    return this.prepare(responses, request, { toolSchemas: "strict", contextIn: "message" });
  }

  /** The same for `chat.completions.create`, at OpenAI or a compatible server. */
  forChat<Request extends { messages: unknown }>(request: Request): Promise<Request> {
    return this.prepare(chat, request, { toolSchemas: "plain", contextIn: "system" });
  }

  /** The same for Anthropic's `messages.create`. */
  forAnthropic<Request extends { messages: unknown }>(request: Request): Promise<Request> {
    return this.prepare(anthropic, request, { toolSchemas: "plain", contextIn: "system" });
  }

  /** The items that answer the calls to memory in a response's `output`. Other calls are left to the host. */
  executeResponses(output: readonly object[]): Promise<ResponsesResult[]> {
    return this.#execute(responses, output);
  }

  /** The tool messages that answer an assistant message's calls to memory. */
  executeChat(message: object): Promise<ChatResult[]> {
    return this.#execute(chat, [{ role: "assistant", ...message }]);
  }

  /** The `tool_result` blocks that answer a message's calls to memory, for the next user message. */
  executeAnthropic(message: { content: unknown }): Promise<AnthropicResult[]> {
    return this.#execute(anthropic, [{ role: "assistant", content: message.content }]);
  }

  /**
   * A copy of a message, or of a list of items, that is blanked once one of these revisions is outdated.
   * By default they are all that the turn has read or written, which suits a model's reply or a summary.
   */
  note<Message extends object>(message: Message, dependsOn?: Iterable<Part>): Message {
    const mark = dependsOn ? { depends_on: [...new Parts(dependsOn)] } : this.mark();
    const marked = (each: unknown) => copied({ ...(each as Json), [MARK]: mark });
    return (Array.isArray(message) ? message.map(marked) : marked(message)) as Message;
  }

  /** Let the model make this one commit without a quote. */
  allow(approval: Schemas["Approval"]): Promise<Schemas["Intent"]> {
    return this.#session.allow(approval);
  }

  /** What an answered turn hands to learning, in place of the user's message alone. */
  learnFrom(messages: Schemas["Message"][]): void {
    this.#messages = copied(messages);
  }

  /** The first outcome stands. A failure to finish is not thrown, but is in `problem`. */
  finish(outcome: Outcome = "answered"): Promise<void> {
    return (this.#finishing ??= this.#session.finish(outcome, this.#messages));
  }

  /** @internal What a reply depends on. */
  mark(): Mark {
    const made = this.receipts.filter((receipt) => receipt.outcome !== "conflict");
    const { shown, visible } = this.#session;
    const parts = new Parts(shown)
      .add(this.context?.items ?? [])
      .add(made.flatMap((receipt) => partsOf(receipt) ?? []));
    // "I have forgotten Sam" names what went, and that may have been no revision that the turn read.
    const forgot = made.some((receipt) => receipt.outcome === "forgotten");
    return {
      ...(!forgot && { depends_on: [...parts] }),
      ...(this.run && { run: this.run.id }),
      ...(this.#without && { without: this.#without }),
      ...((forgot || !visible.uphold({ depends_on: [...shown] })) && { in_run: [...visible] }),
    };
  }

  /** @internal */
  async prepare<Request extends object>(format: Format, request: Request, defaults: Defaults): Promise<Request> {
    if (this.#finishing) throw new TypeError("This turn is finished. Open a new one for the next message.");
    const fields = request as Json;
    const history = new History(format.historyOf(fields), format);
    const { toolSchemas = defaults.toolSchemas, contextIn = defaults.contextIn } = this.#session.options;
    const verdict = await this.#session.clear(history, toolSchemas);
    const live = history.live(this.run?.id, this.#session.opening.user_message);
    this.#without = await history.blank(verdict, this.context && this.run?.id, live);
    history.answerEveryCall((call) => recover(this.receipts, call));

    let briefing = this.#briefing();
    const message = contextIn === "message" ? live?.items[0] : undefined;
    if (message && briefing) {
      message.content = preceded(message.content, briefing, format.textType);
      briefing = "";
    }
    const tools = format.tools(
      listed(fields.tools),
      copied(this.#session.tools(toolSchemas)),
      toolSchemas === "strict",
    );
    this.#thinking.prune([fields.system, fields.instructions, briefing, tools], history);
    const items = history.entries.flatMap((entry) => entry.items);
    const prepared: Json = { ...fields, ...format.write(fields, items, briefing), tools };
    // Providers refuse an empty list of tools, and a choice among none.
    if (!tools.length)
      for (const name of ["tools", "tool_choice", "toolChoice", "parallel_tool_calls"]) delete prepared[name];
    return prepared as Request;
  }

  async #execute<Result>(format: Format, reply: readonly object[]): Promise<Result[]> {
    const results: Json[] = [];
    for (const call of new History(reply, format).entries.flatMap((entry) => entry.calls)) {
      if (!TOOLS.includes(call.name)) continue;
      await this.open();
      const answer = await execute(this.#session, call);
      results.push({ ...format.result(call, answer), [MARK]: answer.mark });
    }
    return results as Result[];
  }

  #briefing(): string {
    const { context, inherited } = this.#session;
    const lines = context ? [context.text, context.degraded.length ? PARTIAL : ""] : [DOWN];
    const done = inherited.filter((receipt) => receipt.outcome !== "conflict");
    if (done.length) lines.push(`${DONE}: ${done.map(({ action, outcome }) => `${action} (${outcome})`).join(", ")}.`);
    return lines.filter(Boolean).join("\n\n");
  }
}
