/** OpenAI's Responses API, where one reply is several items. */

import type { Json } from "../../json.js";
import { takeMark, takeMarks } from "../marks.js";
import { type Call, type Entry, faultIn, type Format, joined, keepOnly, named, REMOVED } from "./format.js";
import { refuseStoredHistory, resultsOnly, speakerOf, unknownShape } from "./format.js";

export interface ResponsesResult {
  type: "function_call_output";
  call_id: string;
  output: string;
}

const ROLES = ["system", "developer", "user", "assistant"];
const PARTS = new Set(["input_text", "input_image", "input_file", "input_audio", "output_text", "refusal"]);
const CALLS: unknown[] = ["function_call", "custom_tool_call"];
const RESULTS: unknown[] = ["function_call_output", "custom_tool_call_output"];
// OpenAI runs these tools itself, so each item is whole without a result.
const HOSTED: unknown[] = [
  ...["web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call"],
  ...["mcp_call", "mcp_list_tools"],
];

const isMessage = (item: Json) => (item.type ?? "message") === "message";

export const responses: Format = {
  name: "input to the Responses API",
  textType: "input_text",

  historyOf(request) {
    for (const option of ["previous_response_id", "conversation"]) if (request[option]) refuseStoredHistory(option);
    return typeof request.input === "string" ? [{ role: "user", content: request.input }] : request.input;
  },

  read(items) {
    const groups: Json[][] = [];
    let reply: Json[] | undefined;
    items.forEach((item, position) => {
      const fault = faultOf(item);
      if (fault) throw unknownShape(responses, position, fault);
      const isModels = isMessage(item) ? item.role === "assistant" : !RESULTS.includes(item.type);
      // A message that the host wrote has no id, and is no part of the reply before it.
      const standsAlone = isMessage(item) && !item.id && reply?.some(isMessage);
      if (isModels && reply && !standsAlone) reply.push(item);
      else groups.push((reply = [item]));
      if (!isModels) reply = undefined;
    });
    return groups.map(entry);
  },

  result: (call, { content }) => ({
    type: (call as Partial<ResponsesCall>).resultType ?? "function_call_output",
    call_id: call.id,
    output: JSON.stringify(content),
  }),
  insertResults: (calling, _, results) => calling.items.push(...results),

  tools: (hosts, memory, strict) => [...hosts, ...memory.map((tool) => ({ type: "function", ...tool, strict }))],

  write: (request, input, briefing) => ({ input, instructions: joined(request.instructions, briefing) }),
};

interface ResponsesCall extends Call {
  resultType: string;
}

function faultOf(item: Json): string | undefined {
  if (isMessage(item)) {
    return item.tool_calls ? 'it has the field "tool_calls"' : faultIn(item, ROLES, (type) => PARTS.has(type));
  }
  if (CALLS.includes(item.type) || RESULTS.includes(item.type)) {
    return typeof item.call_id === "string" ? undefined : "it has no call_id";
  }
  return item.type === "reasoning" || HOSTED.includes(item.type) ? undefined : `its type is ${named(item.type)}`;
}

function entry(items: Json[]): Entry {
  const first = items[0] as Json;
  if (RESULTS.includes(first.type)) {
    const replace = (content: Json) => void (first.output = JSON.stringify(content));
    return resultsOnly(first, [{ id: first.call_id as string, content: first.output, mark: takeMark(first), replace }]);
  }
  return {
    items,
    speaker: isMessage(first) ? speakerOf(first.role) : "model",
    marks: takeMarks(items),
    calls: items.filter((item) => CALLS.includes(item.type)).map(callIn),
    results: [],
    dropThinking() {
      if (this.items.some((item) => item.type === "reasoning")) detach(this);
    },
    blank() {
      detach(this);
      for (const message of this.items.filter(isMessage)) message.content = REMOVED;
    },
  };
}

/** An item with an id is refused without the reasoning that came with it, and a hosted tool's cannot do without one. */
function detach(entry: Entry): void {
  entry.items = entry.items.filter((item) => item.type !== "reasoning" && !HOSTED.includes(item.type));
  for (const item of entry.items) {
    delete item.id;
    delete item.status;
    if (isMessage(item) && Array.isArray(item.content) && item.role === "assistant") {
      item.content = (item.content as Json[]).map((part) => part.text ?? part.refusal).join("");
    }
  }
}

function callIn(item: Json): ResponsesCall {
  const field = item.type === "function_call" ? "arguments" : "input";
  return {
    id: item.call_id as string,
    name: String(item.name),
    arguments: item[field],
    resultType: `${item.type as string}_output`,
    replace(fields) {
      // The SDK's parsers leave a second copy of the arguments here.
      keepOnly(item, ["type", "call_id", "name", "namespace"]);
      item[field] = JSON.stringify(fields);
    },
  };
}
