/** Anthropic's Messages API. */

import type { Json } from "../../json.js";
import { takeMark, takeMarks } from "../marks.js";
import { type Entry, faultIn, type Format, joined, NO_THINKING, REMOVED, speakerOf, unknownShape } from "./format.js";

export interface AnthropicResult {
  type: "tool_result";
  tool_use_id: string;
  content: string;
  is_error: boolean;
}

const THINKING: unknown[] = ["thinking", "redacted_thinking"];
const BLOCKS = new Set([...THINKING, "text", "image", "document", "search_result", "container_upload"]);
// The host's tools, and those that Anthropic runs, such as server_tool_use and web_search_tool_result.
const OF_A_TOOL = /(^|_)tool_(use|result)$/;

export const anthropic: Format = {
  name: "Anthropic's messages",
  textType: "text",
  historyOf: (request) => request.messages,

  read: (messages) =>
    messages.map((message, position) => {
      const fault = message.tool_calls
        ? 'it has the field "tool_calls"'
        : faultIn(message, ["user", "assistant", "system"], (type) => BLOCKS.has(type) || OF_A_TOOL.test(type));
      if (fault) throw unknownShape(anthropic, position, fault);
      return entry(message);
    }),

  result: (call, { content, failed }) => ({
    type: "tool_result",
    tool_use_id: call.id,
    content: JSON.stringify(content),
    is_error: failed,
  }),

  /** They must lead the user's message that follows the calls. */
  insertResults(calling, next, results) {
    const message = next?.items[0];
    if (message?.role === "user") message.content = [...results, ...blocks(message)];
    else calling.items.push({ role: "user", content: results });
  },

  tools: (hosts, memory) => [
    ...hosts,
    ...memory.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters })),
  ],

  write: (request, messages, briefing) => ({ messages, system: joined(request.system, briefing) }),
};

function blocks({ content }: Json): Json[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : (content as Json[]);
}

function entry(message: Json): Entry {
  const calls = blocks(message).filter((block) => block.type === "tool_use");
  const results = blocks(message).filter((block) => block.type === "tool_result");
  const others = blocks(message).filter((block) => !calls.includes(block) && !results.includes(block));
  return {
    items: [message],
    speaker: results.length && !others.length ? undefined : speakerOf(message.role),
    marks: takeMarks([message, ...others, ...calls]),
    calls: calls.map((block) => ({
      id: String(block.id),
      name: String(block.name),
      arguments: block.input,
      replace: (fields) => void (block.input = fields),
    })),
    results: results.map((block) => ({
      id: String(block.tool_use_id),
      content: block.content,
      mark: takeMark(block),
      replace: (content) => void (block.content = JSON.stringify(content)),
    })),
    dropThinking() {
      const rest = blocks(message).filter((block) => !THINKING.includes(block.type));
      if (rest.length < blocks(message).length) message.content = rest.length ? rest : NO_THINKING;
    },
    blank() {
      const said = others.some((block) => !THINKING.includes(block.type)) || !(calls.length || results.length);
      message.content = [...results, ...(said ? [{ type: "text", text: REMOVED }] : []), ...calls];
    },
  };
}
