/** What projection needs to know of a provider's messages. */

import { isJson, type Json, listed } from "../../json.js";
import type { Schemas } from "../../types.js";
import type { Mark } from "../marks.js";
import type { ToolAnswer, ToolCall } from "../tools.js";

export const REMOVED = "[Removed: it drew on a memory that has changed, is gone, or cannot be checked now.]";
/** For a server that wants some thinking with each call, as DeepSeek does. */
export const NO_THINKING = "[Removed]";
/** Gemini wants a signature on each call of the current turn, and takes this for one whose thinking is gone. */
export const NO_SIGNATURE = "skip_thought_signature_validator";

export interface Call extends ToolCall {
  replace(fields: Json): void;
}

export interface Result {
  /** Of its call, as is the name. */
  id: string;
  name?: string;
  content: unknown;
  mark: Mark | undefined;
  replace(content: Json): void;
}

/** A message, or the items that make up one reply. Its methods edit `items`. */
export interface Entry {
  items: Json[];
  /** A message that only carries tool results is not the person's. */
  speaker: "person" | "model" | undefined;
  marks: Mark[];
  calls: Call[];
  results: Result[];
  /** Replace all but its calls and results. */
  blank(): void;
  dropThinking(): void;
}

export interface Format {
  name: string;
  /** The type of a part that holds a person's words. */
  textType: string;
  historyOf(request: Json): unknown;
  /** Takes the marks off. It throws at a shape that it does not know, in which forgotten text could pass unseen. */
  read(messages: Json[]): Entry[];
  result(call: ToolCall, answer: ToolAnswer): Json;
  insertResults(calling: Entry, next: Entry | undefined, results: Json[]): void;
  tools(hosts: unknown[], memory: Schemas["Tool"][], strict: boolean): unknown[];
  /** The fields that hold the history and the briefing. The host's instructions come first, so that caches hit. */
  write(request: Json, history: Json[], briefing: string): Json;
}

export function unknownShape(format: Format, position: number, fault: string): TypeError {
  return new TypeError(`Item ${position} of the history cannot be checked as ${format.name}: ${fault}.`);
}

/** A role or a type, for an error message. Anything longer could be content. */
export function named(value: unknown): string {
  return typeof value === "string" && /^[\w.-]{1,60}$/.test(value) ? `"${value}"` : "missing or malformed";
}

/** What is wrong with a message's role or content, if anything is. */
export function faultIn(message: Json, roles: string[], isKnownPart: (type: string) => boolean): string | undefined {
  const { role, content } = message;
  if (typeof role !== "string" || !roles.includes(role)) return `its role is ${named(role)}`;
  if (typeof content === "string") return undefined;
  if (!Array.isArray(content)) return "its content is neither text nor a list";
  const types = content.map((part) => (isJson(part) ? part.type : undefined));
  const stranger = types.findIndex((type) => typeof type !== "string" || !isKnownPart(type));
  return stranger < 0 ? undefined : `the type of a part is ${named(types[stranger])}`;
}

export function speakerOf(role: unknown): Entry["speaker"] {
  return role === "user" ? "person" : role === "assistant" ? "model" : undefined;
}

/** The person's words in a message, which are alike in every format. */
export function wordsOf({ content }: Json): string {
  if (typeof content === "string") return content;
  const parts = listed(content).filter(isJson);
  return parts.flatMap(({ type, text }) => (type === "text" || type === "input_text" ? String(text) : [])).join("\n");
}

/** Instructions as text or as text parts, with the briefing after them. */
export function joined(instructions: unknown, briefing: string): unknown {
  if (!briefing) return instructions;
  if (Array.isArray(instructions)) return [...(instructions as unknown[]), { type: "text", text: briefing }];
  return [instructions as string | undefined, briefing].filter(Boolean).join("\n\n");
}

/** A person's message with the briefing before its words, but after any tool results, which Claude wants first. */
export function preceded(content: unknown, briefing: string, textType: string): unknown {
  if (typeof content === "string") return `${briefing}\n\n${content}`;
  const parts = content as Json[];
  const start = parts.findLastIndex(({ type }) => type === "tool_result") + 1;
  return parts.toSpliced(start, 0, { type: textType, text: briefing });
}

export function keepOnly(fields: Json, names: string[]): void {
  for (const name of Object.keys(fields)) if (!names.includes(name)) delete fields[name];
}

export function refuseStoredHistory(option: string): never {
  throw new TypeError(
    `${option}: a history that the provider keeps cannot be blanked after a forget. Send it yourself.`,
  );
}

export function resultsOnly(item: Json, results: Result[]): Entry {
  return { items: [item], speaker: undefined, marks: [], calls: [], results, blank() {}, dropThinking() {} };
}
