/** Each provider's wire format, with the rules by which it refuses a request. A broken rule throws. */

import assert from "node:assert/strict";
import { createHash } from "node:crypto";

import { type Json, listed } from "../../src/json.js";

export interface Reply {
  thinking?: string;
  text?: string;
  calls?: [name: string, fields: Json | string][];
  /** The id of every call. */
  id?: string;
  status?: number;
  /** A stream stops before its end, and stays open. */
  hangs?: boolean;
}

interface Provider {
  accept(request: Json): Json;
  /** A body, or the events of a stream. */
  answer(request: Json, reply: Reply): Json | Json[];
}

let count = 0;
const newId = (prefix: string) => `${prefix}_${++count}`;
const list = (value: unknown) => listed(value) as Json[];
const asText = (fields: Json | string) => (typeof fields === "string" ? fields : JSON.stringify(fields));

export class Providers {
  readonly #byPath = new Map<unknown, Provider>([
    ["/v1/responses", new Responses()],
    ["/v1/chat/completions", chat],
    ["/v1/messages", messages],
  ]);

  at(path: string | undefined): Provider {
    return this.#byPath.get(path) ?? assert.fail(`no route ${path}`);
  }
}

function checkCommon(request: Json): void {
  assert.ok(!JSON.stringify(request).includes("keepwell"), "unknown field");
  assert.notDeepEqual(request.tools, [], "tools must not be empty");
  assert.ok(request.tools ?? !request.tool_choice, "tool_choice needs tools");
  for (const tool of list(request.tools).map((each) => (each.function ?? each) as Json)) {
    if (!tool.strict) continue;
    const { properties, required, additionalProperties } = tool.parameters as Json;
    assert.deepEqual([required, additionalProperties], [Object.keys(properties as Json), false], "not strict");
  }
}

/** It keeps the items that it gave, as OpenAI does by default. */
class Responses implements Provider {
  readonly #items = new Map<unknown, { item: Json; reasoning: unknown }>();

  accept(request: Json): Json {
    checkCommon(request);
    const input = list(request.input).map((item) =>
      item.type === "item_reference" ? (this.#items.get(item.id)?.item ?? assert.fail("no such item")) : item,
    );
    input.forEach((item, position) => {
      const reasoning = this.#items.get(item.id)?.reasoning;
      if (item.type === "reasoning") assert.ok(input[position + 1], "reasoning without its following item");
      else assert.ok(!reasoning || input.some(({ id }) => id === reasoning), "an item without its reasoning");
    });
    const ids = (type: string) => input.flatMap((item) => (item.type === type ? [item.call_id] : [])).sort();
    assert.deepEqual(ids("function_call_output"), ids("function_call"), "calls and outputs differ");
    return { ...request, input };
  }

  answer(request: Json, { thinking, text, calls = [], id }: Reply): Json | Json[] {
    const output: Json[] = [];
    const status = "completed";
    if (thinking)
      output.push({ type: "reasoning", id: newId("rs"), summary: [{ type: "summary_text", text: thinking }] });
    const content = [{ type: "output_text", text, annotations: [] }];
    if (text) output.push({ type: "message", id: newId("msg"), role: "assistant", status, content });
    for (const [name, fields] of calls) {
      const ids = { id: newId("fc"), call_id: id ?? newId("call") };
      output.push({ type: "function_call", ...ids, name, arguments: asText(fields), status });
    }
    for (const item of output) this.#items.set(item.id, { item, reasoning: thinking && output[0]?.id });
    const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
    const response = {
      id: newId("resp"),
      object: "response",
      created_at: 0,
      model: request.model,
      status,
      output,
      usage,
    };
    if (!request.stream) return response;
    const deltas = (item: Json): Json[] => {
      if (item.type === "message") return [{ type: "response.output_text.delta", delta: text, content_index: 0 }];
      const thought = { type: "response.reasoning_summary_text.delta", delta: thinking, summary_index: 0 };
      return item.type === "reasoning" ? [thought] : [];
    };
    const events = output.flatMap((item, output_index) =>
      [
        { type: "response.output_item.added", item },
        ...deltas(item).map((delta) => ({ ...delta, item_id: item.id })),
        { type: "response.output_item.done", item },
      ].map((event) => ({ ...event, output_index })),
    );
    return [{ type: "response.created", response }, ...events, { type: "response.completed", response }];
  }
}

/** As the model "deepseek", it wants the reasoning back with each call. */
const chat: Provider = {
  accept(request) {
    checkCommon(request);
    let waiting: unknown[] = [];
    list(request.messages).forEach((message, position) => {
      assert.ok(message.role !== "system" || position === 0, "a system message must be the first");
      if (message.role === "tool") {
        assert.ok(waiting.includes(message.tool_call_id), "a result without a call");
        waiting.splice(waiting.indexOf(message.tool_call_id), 1);
        return;
      }
      assert.deepEqual(waiting, [], "a call without a result");
      waiting = list(message.tool_calls).map(({ id }) => id);
      if (request.model === "deepseek" && waiting.length) assert.ok(message.reasoning_content, "no reasoning_content");
    });
    assert.deepEqual(waiting, [], "a call without a result");
    return request;
  },

  answer({ model }, { thinking, text = null, calls = [], id }) {
    const tool_calls = calls.map(([name, fields]) => ({
      id: id ?? newId("call"),
      type: "function",
      function: { name, arguments: asText(fields) },
    }));
    const message = {
      role: "assistant",
      content: text,
      ...(model === "deepseek" && { reasoning_content: thinking ?? "Hm." }),
      ...(calls.length && { tool_calls }),
    };
    const choices = [{ index: 0, message, finish_reason: calls.length ? "tool_calls" : "stop" }];
    return { id: newId("chatcmpl"), object: "chat.completion", created: 0, model, choices };
  },
};

/** A thinking block is bound to the system prompt, the tools and the messages before it. */
function signature({ system, tools }: Json, before: Json[]): string {
  const bound = JSON.stringify([system, tools, before], (name, value: unknown) =>
    name === "cache_control" ? undefined : value,
  );
  return createHash("sha256").update(bound).digest("hex");
}

const messages: Provider = {
  accept(request) {
    checkCommon(request);
    const history = list(request.messages);
    let waiting: unknown[] = [];
    history.forEach((message, position) => {
      const blocks = list(message.content);
      assert.deepEqual(Object.keys(message).sort(), ["content", "role"]);
      assert.ok((message.content as string | Json[]).length, "empty content");
      const answered = blocks.slice(0, waiting.length).map((block) => block.tool_use_id);
      assert.deepEqual(answered.sort(), waiting.sort(), "results must lead the next message");
      waiting = blocks.filter((block) => block.type === "tool_use").map(({ id }) => id);
      for (const block of blocks.filter(({ type }) => type === "thinking")) {
        assert.equal(block.signature, signature(request, history.slice(0, position)), "bound to another conversation");
      }
    });
    assert.deepEqual(waiting, [], "a call without a result");
    return request;
  },

  answer(request, { thinking, text, calls = [], id }) {
    const content = [
      ...(thinking ? [{ type: "thinking", thinking, signature: signature(request, list(request.messages)) }] : []),
      ...(text ? [{ type: "text", text }] : []),
      ...calls.map(([name, input]) => ({ type: "tool_use", id: id ?? newId("toolu"), name, input })),
    ];
    const ending = {
      stop_reason: calls.length ? "tool_use" : "end_turn",
      usage: { input_tokens: 1, output_tokens: 1 },
    };
    return { id: newId("msg"), type: "message", role: "assistant", model: request.model, content, ...ending };
  },
};
