/** OpenAI's chat completions, and the servers that imitate them. */

import { isJson, type Json, listed } from "../../json.js";
import { takeMark } from "../marks.js";
import { type Call, type Entry, faultIn, type Format, joined, keepOnly, speakerOf, unknownShape } from "./format.js";
import { NO_SIGNATURE, NO_THINKING, REMOVED, resultsOnly } from "./format.js";

export interface ChatResult {
  role: "tool";
  tool_call_id: string;
  content: string;
}

const ROLES = ["system", "developer", "user", "assistant", "tool"];
const PARTS = new Set(["text", "refusal", "image_url", "input_audio", "file", "audio_url", "video_url"]);

export const chat: Format = {
  name: "chat completions",
  textType: "text",
  historyOf: (request) => request.messages,

  read: (messages) =>
    messages.map((message, position) => {
      const fault = faultOf(message);
      if (fault) throw unknownShape(chat, position, fault);
      return message.role === "tool" ? resultEntry(message) : entry(message);
    }),

  result: (call, { content }) => ({ role: "tool", tool_call_id: call.id, content: JSON.stringify(content) }),
  insertResults: (calling, _, results) => calling.items.push(...results),

  tools: (hosts, memory, strict) => [
    ...hosts,
    ...memory.map((tool) => ({
      type: "function",
      function: strict ? { ...tool, strict } : tool,
    })),
  ],

  write(_, messages, briefing) {
    const [first, ...rest] = messages;
    // Many chat templates take one system message, and only as the first.
    if (first?.role === "system" || first?.role === "developer") {
      return { messages: [{ ...first, content: joined(first.content, briefing) }, ...rest] };
    }
    return { messages: briefing ? [{ role: "system", content: briefing }, ...messages] : messages };
  },
};

function faultOf(message: Json): string | undefined {
  const foreign = ["type", "parts", "function_call"].find((name) => message[name]);
  if (foreign) return `it has the field "${foreign}"`;
  if (message.role === "tool" && typeof message.tool_call_id !== "string") return "it has no tool_call_id";
  const calls = message.tool_calls ?? [];
  if (!Array.isArray(calls) || !calls.every((call) => isJson(call) && isJson(call.function ?? call.custom))) {
    return "a tool call has no function";
  }
  const content = message.role === "assistant" ? (message.content ?? "") : message.content;
  return faultIn({ ...message, content }, ROLES, (type) => PARTS.has(type));
}

function entry(message: Json): Entry {
  const calls = listed(message.tool_calls) as Json[];
  const mark = takeMark(message);
  const dropThinking = () => {
    if (message.reasoning_content) message.reasoning_content = NO_THINKING;
    for (const name of ["reasoning", "reasoning_details", "thinking_blocks", "extra_content"]) delete message[name];
    for (const call of calls)
      if (call.extra_content) call.extra_content = { google: { thought_signature: NO_SIGNATURE } };
  };
  return {
    items: [message],
    speaker: speakerOf(message.role),
    marks: mark ? [mark] : [],
    calls: calls.map(callIn),
    results: [],
    dropThinking,
    blank() {
      if (message.content || !calls.length) message.content = REMOVED;
      dropThinking();
      // Compatible servers add fields of their own.
      keepOnly(message, ["role", "name", "content", "tool_calls", "reasoning_content"]);
    },
  };
}

function callIn(call: Json): Call {
  const [inner, field] = call.function ? [call.function as Json, "arguments"] : [call.custom as Json, "input"];
  return {
    id: typeof call.id === "string" ? call.id : "",
    name: String(inner.name),
    arguments: inner[field],
    replace(fields) {
      // The SDK's parsers leave a second copy of the arguments here.
      keepOnly(inner, ["name"]);
      inner[field] = JSON.stringify(fields);
    },
  };
}

function resultEntry(message: Json): Entry {
  const replace = (content: Json) => void (message.content = JSON.stringify(content));
  return resultsOnly(message, [
    { id: message.tool_call_id as string, content: message.content, mark: takeMark(message), replace },
  ]);
}
