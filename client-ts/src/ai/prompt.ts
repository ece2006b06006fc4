/**
 * The prompt that the AI SDK hands to a provider.
 *
 * A reply's mark is in each part's provider options, and a result's is inside its value. Those are the two places that
 * survive both `responseMessages` and the UI messages of `useChat`.
 */

import { isJson, type Json, listed, objectIn } from "../json.js";
import { type Entry, faultIn, type Format, joined, NO_SIGNATURE, NO_THINKING } from "../turns/formats/format.js";
import {
  keepOnly,
  refuseStoredHistory,
  REMOVED,
  type Result,
  speakerOf,
  unknownShape,
} from "../turns/formats/format.js";
import { takeMark, takeMarks } from "../turns/marks.js";
import { TOOLS } from "../turns/tools.js";

const THINKING: unknown[] = ["reasoning", "reasoning-file"];
const PARTS = new Set([...THINKING, "text", "file", "custom", "tool-call", "tool-result", "tool-approval-response"]);
const STORED_HISTORY = ["previousResponseId", "conversation", "previousInteractionId"];

export const aiSdk: Format = {
  name: "the AI SDK's prompt",
  textType: "text",

  historyOf(request) {
    for (const options of optionsOf(request)) {
      for (const option of STORED_HISTORY) if (options[option]) refuseStoredHistory(option);
    }
    return request.prompt;
  },

  read: (messages) =>
    messages.map((message, position) => {
      const fault = faultOf(message);
      if (fault) throw unknownShape(aiSdk, position, fault);
      return entry(message);
    }),

  result: ({ id, name }, { content }) => ({
    type: "tool-result",
    toolCallId: id,
    toolName: name,
    output: { type: "json", value: content },
  }),
  insertResults: (calling, _, results) => calling.items.push({ role: "tool", content: results }),

  /** The SDK knows the memory tools by name alone. Here they get their schemas, or are withheld. */
  tools: (declared, memory, strict) =>
    (declared as Json[]).flatMap((each) => {
      if (!TOOLS.includes(each.name as string)) return [each];
      const tool = memory.find(({ name }) => name === each.name);
      if (!tool) return [];
      return [{ ...each, description: tool.description, inputSchema: tool.parameters, ...(strict && { strict }) }];
    }),

  write(_, prompt, briefing) {
    if (!briefing) return { prompt };
    const start = [...prompt, {}].findIndex((message: Json) => message.role !== "system");
    const last = prompt[start - 1];
    // Many chat templates take one system message. One with options may end a cached prefix, and has to stay as it is.
    if (last && !optionsOf(last).length) {
      return { prompt: prompt.with(start - 1, { ...last, content: joined(last.content, briefing) }) };
    }
    return { prompt: prompt.toSpliced(start, 0, { role: "system", content: briefing }) };
  },
};

/** Those of each provider. */
function optionsOf(place: Json): Json[] {
  return isJson(place.providerOptions) ? Object.values(place.providerOptions).filter(isJson) : [];
}

function faultOf(message: Json): string | undefined {
  const fault = faultIn(message, ["system", "user", "assistant", "tool"], (type) => PARTS.has(type));
  const isCompaction = (part: Json) => optionsOf(part).some((options) => options.type === "compaction");
  // A provider's summary of the conversation stands for messages that are no longer there to be blanked.
  return fault ?? ((listed(message.content) as Json[]).some(isCompaction) ? "it holds a compaction" : undefined);
}

function entry(message: Json): Entry {
  const parts = listed(message.content) as Json[];
  const marks = takeMarks([message, ...parts].map((place) => place.providerOptions));
  const calls = parts.filter((part) => part.type === "tool-call" && !part.providerExecuted);
  const hasCalls = calls.length > 0;
  return {
    items: [message],
    speaker: speakerOf(message.role),
    // The SDK copies a call's options to its result, where the reply's mark means nothing.
    marks: message.role === "tool" ? [] : marks,
    calls: calls.map((part) => ({
      id: String(part.toolCallId),
      name: String(part.toolName),
      arguments: part.input,
      replace: (fields) => void (part.input = fields),
    })),
    results: message.role === "tool" ? parts.filter((part) => part.type === "tool-result").map(resultIn) : [],
    dropThinking() {
      if (message.role === "assistant") message.content = withoutThinking(message.content as Json[], hasCalls);
    },
    blank() {
      if (message.role === "system") return void (message.content = REMOVED);
      const rest = withoutThinking(parts, hasCalls);
      const said = rest.some((part) => !calls.includes(part) && !THINKING.includes(part.type)) || !hasCalls;
      // A provider's options may hold a copy of the text, or an id under which the provider has one.
      for (const options of calls.flatMap(optionsOf)) keepOnly(options, ["thoughtSignature"]);
      const thought = rest.filter((part) => THINKING.includes(part.type));
      message.content = [...thought, ...(said ? [{ type: "text", text: REMOVED }] : []), ...calls];
    },
  };
}

function resultIn(part: Json): Result {
  const output = part.output as Json;
  const content = objectIn(output.value);
  const name = String(part.toolName);
  return {
    id: String(part.toolCallId),
    name,
    content,
    mark: TOOLS.includes(name) && output.type === "json" ? takeMark(content) : undefined,
    replace(value) {
      part.output = { type: "json", value };
      delete part.providerOptions;
    },
  };
}

function withoutThinking(parts: Json[], hasCalls: boolean): Json[] {
  const thoughts = parts.filter((part) => THINKING.includes(part.type));
  // OpenAI refuses an item's id without the reasoning that came with it, and knows its own tools' items by id alone.
  const hadIds = thoughts.some((part) => optionsOf(part).some((options) => options.itemId));
  const hosted = new Set(parts.filter((part) => hadIds && part.type === "tool-result").map((part) => part.toolCallId));
  const rest = parts.filter((part) => !thoughts.includes(part) && !hosted.has(part.toolCallId));
  for (const options of rest.flatMap(optionsOf)) {
    if (hadIds) delete options.itemId;
    if (options.thoughtSignature) options.thoughtSignature = NO_SIGNATURE;
  }
  const wasPlainText = thoughts.some((part) => part.type === "reasoning" && !optionsOf(part).length);
  if (wasPlainText && hasCalls) return [{ type: "reasoning", text: NO_THINKING }, ...rest];
  return rest.length || !parts.length ? rest : [{ type: "text", text: NO_THINKING }];
}
