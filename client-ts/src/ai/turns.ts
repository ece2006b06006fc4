/**
 * The turns that one wrapped model has open. Middleware sees single calls to the model, and calls of several
 * conversations may overlap, so a turn is found again by the run's id in the marks of its replies.
 */

import type { Keepwell } from "../client.js";
import { isJson, type Json, listed } from "../json.js";
import { MESSAGE_CHARACTERS, shortened } from "../turns/batches.js";
import { wordsOf } from "../turns/formats/format.js";
import { MARK } from "../turns/marks.js";
import { type Outcome, Session, type TurnOptions } from "../turns/session.js";
import { Turn } from "../turns/turn.js";

export interface OpenTurn {
  turn: Turn;
  session: Session;
  /** The ids of the calls in the model's latest reply. */
  calls: Set<string>;
  replies: number;
  /** On this process's clock. */
  began: number;
}

export class OpenTurns {
  readonly #byRun = new Map<string, OpenTurn>();

  constructor(
    private readonly client: Keepwell,
    private readonly options: Omit<TurnOptions, "signal">,
    private readonly onTurn?: (turn: Turn) => unknown,
  ) {}

  /** The turn that a prompt continues, or a new one. */
  async for(prompt: Json[], signal: AbortSignal | undefined): Promise<OpenTurn> {
    const replied = prompt.findLastIndex((message) => message.role === "assistant");
    const earlier = this.ofReply(listed(prompt[replied]?.content));
    if (earlier && replied > prompt.findLastIndex((message) => message.role === "user")) {
      earlier.session.signal = signal;
      return earlier;
    }
    // The person has spoken again before the model was done.
    if (earlier) await this.finish(earlier, "answered");
    return this.#open(prompt, signal);
  }

  /** Once its first call to the model is prepared, and so it has a run. */
  keep(open: OpenTurn): void {
    if (open.turn.run) this.#byRun.set(open.turn.run.id, open);
  }

  /** By the marks on a reply's parts, as the SDK takes or gives them. */
  ofReply(parts: unknown[]): OpenTurn | undefined {
    for (const part of parts.filter(isJson)) {
      const options = (part.providerOptions ?? part.providerMetadata) as Record<string, Json | undefined> | undefined;
      const open = this.#byRun.get(options?.[MARK]?.run as string);
      if (open) return open;
    }
    return undefined;
  }

  /** Some servers give the calls of every conversation the same ids. */
  ofCall(id: string, messages: Json[]): OpenTurn | undefined {
    const calling = [...this.#byRun.values()].filter((open) => open.calls.has(id));
    const said = userMessageIn(messages);
    return calling.findLast((open) => open.session.opening.user_message === said) ?? calling.at(-1);
  }

  async finish({ turn }: OpenTurn, outcome: Outcome): Promise<void> {
    if (turn.run) this.#byRun.delete(turn.run.id);
    await turn.finish(outcome);
  }

  async #open(prompt: Json[], signal: AbortSignal | undefined): Promise<OpenTurn> {
    // Nothing tells middleware of a loop that ended while it waited for a tool.
    for (const [run, open] of this.#byRun) if (hasExpired(open)) this.#byRun.delete(run);
    const session = new Session(this.client, { user_message: userMessageIn(prompt), ...this.options, signal });
    const turn = new Turn(session);
    const open = { turn, session, calls: new Set<string>(), replies: 0, began: Date.now() };
    try {
      await this.onTurn?.(turn);
    } catch (error) {
      await this.finish(open, "failed");
      throw error;
    }
    return open;
  }
}

function hasExpired({ turn: { run }, began }: OpenTurn): boolean {
  return !run || Date.now() - began > Date.parse(run.expires_at) - Date.parse(run.created_at);
}

/** The model still gets all of a message that is too long for the service. */
function userMessageIn(messages: Json[]): string | undefined {
  const message = messages.findLast(({ role }) => role === "user");
  // A text box that cuts an emoji in half must not end the conversation.
  return (message && shortened(wordsOf(message), MESSAGE_CHARACTERS).replace(/\p{Surrogate}/gu, "\ufffd")) || undefined;
}
