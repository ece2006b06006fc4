/** Applications that talk to the scripted model through real SDKs, and keep their history as JSON between turns. */

import assert from "node:assert/strict";
import type { TestContext } from "node:test";

import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import * as ai from "ai";
import OpenAI from "openai";
import { toResponseInputItems } from "openai/lib/responses/ResponseInputItems";

import { withMemory } from "../../src/ai/index.js";
import type { Keepwell, Turn, TurnOptions } from "../../src/index.js";
import { type Model, startModel, type Step } from "./model.js";
import { kw, newAccount } from "./service.js";

// The SDK warns of the scripted model's unknown name.
globalThis.AI_SDK_LOG_WARNINGS = false;

export const INSTRUCTIONS = "Be kind.";
export const access = (model: Model) => ({ baseURL: model.url, apiKey: "scripted", maxRetries: 0 });

export class Chat {
  client: Keepwell = kw;
  readonly account = newAccount();
  history: object[] = [];
  options: Partial<TurnOptions> = {};
  turn!: Turn;

  constructor(
    readonly model: Model,
    private readonly host: Host,
  ) {}

  static async start(t: TestContext, host: Host): Promise<Chat> {
    return new Chat(await startModel(t), host);
  }

  async say(text: string, ...steps: Step[]): Promise<Turn> {
    this.history = JSON.parse(JSON.stringify(this.history)) as object[];
    this.model.script.push(...steps);
    await this.host(this, text);
    assert.deepEqual(this.model.script, []);
    return this.turn;
  }
}

export type Host = (chat: Chat, text: string) => Promise<void>;

/** `step` calls the model once, and says whether it called a tool. */
function byHand<Message>(step: (turn: Turn, history: Message[], model: Model) => Promise<boolean>): Host {
  return (chat, text) =>
    chat.client.turn({ account: chat.account, user_message: text, ...chat.options }, async (turn) => {
      chat.turn = turn;
      chat.history.push({ role: "user", content: text });
      for (let more = true; more;) {
        const before = structuredClone(chat.history);
        more = await step(turn, chat.history as Message[], chat.model);
        assert.deepEqual(chat.history.slice(0, before.length), before, "The host's history was rewritten.");
      }
    });
}

export const responses = byHand<OpenAI.Responses.ResponseInputItem>(async (turn, input, model) => {
  const { output } = await new OpenAI(access(model)).responses.create(
    await turn.forResponses({ model: "scripted", instructions: INSTRUCTIONS, input }),
  );
  const results = await turn.executeResponses(output);
  input.push(...turn.note(toResponseInputItems(output)), ...results);
  return output.some((item) => item.type === "function_call");
});

export const deepSeek = byHand<OpenAI.ChatCompletionMessageParam>(async (turn, history, model) => {
  const { choices } = await new OpenAI(access(model)).chat.completions.create(
    await turn.forChat({ model: "deepseek", messages: [{ role: "system", content: INSTRUCTIONS }, ...history] }),
  );
  const reply = choices[0]?.message ?? assert.fail();
  history.push(turn.note(reply), ...(await turn.executeChat(reply)));
  return Boolean(reply.tool_calls);
});

export const claude = byHand<Anthropic.MessageParam>(async (turn, messages, model) => {
  const reply = await new Anthropic({ ...access(model), baseURL: new URL(model.url).origin }).messages.create(
    await turn.forAnthropic({ model: "scripted", max_tokens: 100, system: INSTRUCTIONS, messages }),
  );
  messages.push(turn.note({ role: "assistant", content: reply.content }));
  const results = await turn.executeAnthropic(reply);
  if (results.length) messages.push({ role: "user", content: results });
  return reply.stop_reason === "tool_use";
});

export const openaiModel = (model: Model) => createOpenAI(access(model))("gpt-5");

function settings(chat: Chat, model: ai.LanguageModel) {
  const onTurn = (turn: Turn) => (chat.turn = turn);
  const memory = withMemory(chat.client, { account: chat.account, model, onTurn, ...chat.options });
  return { ...memory, instructions: INSTRUCTIONS, maxRetries: 0 };
}

function withModelMessages(generate: "generateText" | "streamText", model: (model: Model) => ai.LanguageModel): Host {
  return async (chat, content) => {
    const messages = chat.history as ai.ModelMessage[];
    messages.push({ role: "user", content });
    const request = { ...settings(chat, model(chat.model)), messages };
    const result = generate === "streamText" ? ai.streamText(request) : await ai.generateText(request);
    messages.push(...(await result.responseMessages));
  };
}

export const generateText = withModelMessages("generateText", openaiModel);
// The SDK cannot tell from this name that the model reasons, as with a deployment on Azure.
export const streamText = withModelMessages("streamText", (model) => createOpenAI(access(model))("scripted"));

/** The class behind `useChat`, without React. */
class Browser extends ai.AbstractChat<ai.UIMessage> {}

export const useChat: Host = async (chat, text) => {
  const route = async (_: unknown, init?: RequestInit) => {
    const messages = await ai.validateUIMessages(JSON.parse(init?.body as string) as { messages: unknown });
    const request = { ...settings(chat, openaiModel(chat.model)), messages: await ai.convertToModelMessages(messages) };
    return ai.streamText(request).toUIMessageStreamResponse();
  };
  const state: ai.ChatState<ai.UIMessage> = {
    status: "ready",
    error: undefined,
    messages: chat.history as ai.UIMessage[],
    pushMessage: (message) => state.messages.push(message),
    popMessage: () => state.messages.pop(),
    replaceMessage: (position, message) => (state.messages[position] = message),
    snapshot: (value) => structuredClone(value),
  };
  await new Browser({ state, transport: new ai.DefaultChatTransport({ fetch: route }) }).sendMessage({ text });
  assert.ifError(state.error);
  chat.history = state.messages;
};

export const BY_HAND = { responses, deepSeek, claude };
export const HOSTS = {
  ...BY_HAND,
  generateText,
  streamText,
  useChat,
  "generateText on chat": withModelMessages("generateText", (model) => createOpenAI(access(model)).chat("scripted")),
  "generateText on Claude": withModelMessages("generateText", (model) => createAnthropic(access(model))("scripted")),
};
