/** Carrying out a model's tool calls. Whatever goes wrong goes back to it as a result that it can read. */

import type { CallOptions } from "../calls.js";
import { Conflict, OutcomeUnknown, Refused, Unavailable } from "../errors.js";
import { type Json, objectIn, sendable } from "../json.js";
import type { Input, Part, Receipt } from "../types.js";
import { type Mark, Parts } from "./marks.js";
import type { Session } from "./session.js";

export const [SEARCH, COMMIT, FORGET] = ["search_memory", "commit_memory", "forget_about"] as const;
export const TOOLS: readonly string[] = [SEARCH, COMMIT, FORGET];

const NOT_AN_OBJECT = "Nothing was done: the arguments must be one JSON object. Call the tool again.";
const DOWN =
  "Memory cannot be reached, and nothing was read or changed. Say so, and do not claim that nothing is remembered.";
const UNKNOWN =
  "The change may or may not have been made. Do not repeat it, and tell the user that it is not confirmed.";
const CHANGED = "Nothing was changed: the memory has changed since your search. Search again.";
const ALIKE = "other memories say much the same, and remain. Tell the user: forget_about finds them.";

export interface ToolCall {
  id: string;
  name: string;
  /** An object, or JSON text. */
  arguments: unknown;
}

export interface ToolAnswer {
  content: Json;
  failed: boolean;
  mark?: Mark;
}

export async function execute(session: Session | undefined, call: ToolCall): Promise<ToolAnswer> {
  const run = session?.run?.id;
  const failure = (error: string, detail: string): ToolAnswer => ({
    content: { error, detail },
    failed: true,
    mark: { depends_on: call.name === SEARCH ? [] : undefined, run },
  });
  const fields = fieldsOf(call);
  if (!session || !run) return failure("unavailable", DOWN);
  if (!fields) return failure("invalid", NOT_AN_OBJECT);
  try {
    if (call.name === SEARCH) return await search(session, run, fields);
    return await (call.name === COMMIT ? commit : forget)(session, run, call, fields);
  } catch (error) {
    if (error instanceof Conflict) {
      session.record(error.receipt);
      return failure("conflict", CHANGED);
    }
    if (error instanceof Refused) return failure(error.code, error.detail);
    if (!(error instanceof Unavailable || error instanceof OutcomeUnknown)) throw error;
    session.problem = error;
    return error instanceof Unavailable ? failure("unavailable", DOWN) : failure("unknown", UNKNOWN);
  }
}

/** What a call that has no result in the history came to, if a receipt tells. */
export function recover(receipts: Receipt[], call: ToolCall): ToolAnswer | undefined {
  const action = call.name === COMMIT ? objectIn(call.arguments)?.action : call.name === FORGET && FORGET;
  const isOfCall = ({ key }: Receipt) => key === keyOf(key.slice(0, key.indexOf(":")), call);
  const receipt = receipts.find((each) => each.action === action && isOfCall(each));
  return receipt && { content: forTheModel(receipt), failed: false };
}

export function partsOf({ memory, revision }: Receipt): Part[] | undefined {
  return memory && revision ? [{ memory, revision }] : undefined;
}

function fieldsOf(call: ToolCall): Json | undefined {
  try {
    const fields = objectIn(call.arguments);
    return fields && sendable(fields);
  } catch {
    // JSON such as 1e999 is read as a number that cannot be written again.
    return undefined;
  }
}

async function search(session: Session, run: string, fields: Json): Promise<ToolAnswer> {
  const options = { ...session.asTheModel(), deadlineMs: session.options.deadlineMs };
  const { status, results, items, context } = await session.api.searchMemory(fields as Input<"search_memory">, options);
  return { content: { status, results }, failed: false, mark: { depends_on: [...new Parts(items)], run, context } };
}

async function commit(session: Session, run: string, call: ToolCall, fields: Json): Promise<ToolAnswer> {
  const send = (options: CallOptions) => session.api.commitMemory(fields as Input<"commit_memory">, options);
  const receipt = await keyed(session, keyOf(run, call), send);
  session.record(receipt);
  return { content: forTheModel(receipt), failed: false, mark: { depends_on: partsOf(receipt), run } };
}

async function forget(session: Session, run: string, call: ToolCall, fields: Json): Promise<ToolAnswer> {
  const send = (options: CallOptions) => session.api.forgetByTool(fields, options);
  const { context, items, receipt, ...content } = await keyed(session, keyOf(run, call), send);
  if (receipt) session.record(receipt);
  const failed = content.status === "conflict" || content.status === "needs_confirmation";
  return { content, failed, mark: context ? { depends_on: [...new Parts(items)], run, context } : {} };
}

/** Some servers give every call the same id. Counting on from it still finds the receipt of a repeated call. */
async function keyed<T>(session: Session, first: string, send: (options: CallOptions) => Promise<T>): Promise<T> {
  for (let number = 1; ; number++) {
    try {
      return await send({ ...session.asTheModel(), key: number === 1 ? first : `${first}:${number}` });
    } catch (error) {
      if (!(error instanceof Refused && error.code === "idempotency_key_reused")) throw error;
    }
  }
}

function keyOf(run: string, call: ToolCall): string {
  return `${run}:${call.id.replace(/[^ -~]/g, "?").slice(0, 200)}`;
}

function forTheModel({ action, outcome, look_alikes_remaining: alike, current }: Receipt): Json {
  return {
    action,
    outcome,
    ...(alike ? { note: `${alike} ${ALIKE}` } : {}),
    ...(current ? { status_now: current.status } : {}),
  };
}
