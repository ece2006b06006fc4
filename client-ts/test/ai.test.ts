/** What only the AI SDK's middleware has to get right. It takes part in the other files' tests too. */

import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";

import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, isStepCount, type ModelMessage, streamText, tool, ToolLoopAgent } from "ai";
import { z } from "zod";

import { withMemory } from "../src/ai/index.js";
import type { Turn } from "../src/index.js";
import { access, openaiModel } from "./support/hosts.js";
import { call, change, commit, search, startModel } from "./support/model.js";
import { all, kw, newAccount, save, texts } from "./support/service.js";

const weather = tool({ inputSchema: z.object({ city: z.string() }), execute: ({ city }) => `Sunny in ${city}` });

async function start(t: TestContext) {
  const [model, account, turns] = [await startModel(t), newAccount(), [] as Turn[]];
  const options = { account, model: openaiModel(model), onTurn: (turn: Turn) => turns.push(turn) };
  const outcomes = () => Promise.all(turns.map(async ({ run }) => (await kw.getRun({ id: run?.id ?? "" })).status));
  return { model, account, options, outcomes };
}

test("the host's tools work beside memory's, and what they were told of a memory goes with it", async (t) => {
  const { model, account, options, outcomes } = await start(t);
  const { memory } = await save(account, "Lives in Porto");
  const settings = withMemory(kw, { ...options, tools: { weather } });
  const messages: ModelMessage[] = [{ role: "user", content: "Will it rain?" }];
  model.script.push(call("weather", { city: "Porto" }));

  const result = await generateText({ ...settings, messages });
  const [forecast] = result.steps.flatMap((step) => step.staticToolResults);
  assert.equal(forecast?.toolName === "weather" && forecast.output.toUpperCase(), "SUNNY IN PORTO");
  messages.push(...result.responseMessages, { role: "user", content: "Thanks." });
  await generateText({ ...settings, messages });
  model.saw(["Sunny in Porto"]);
  await kw.forget({ account, memory });
  await generateText({ ...settings, messages });

  model.saw(["The call itself was made."], ["Porto"]);
  assert.deepEqual(await outcomes(), ["answered", "answered", "answered"]);
  assert.throws(() => withMemory(kw, { ...options, tools: { search_memory: weather } }), /is taken/);
});

test("a model that goes on working after a forget sees its own calls, until the turn is over", async (t) => {
  const { model, account, options } = await start(t);
  const content = "Forget my hobby, and plan a trip.";
  await save(account, "Keeps bees");
  const settings = withMemory(kw, { ...options, tools: { weather } });
  const messages: ModelMessage[] = [{ role: "user", content }];
  const planning = { thinking: "South, then.", text: "Looking it up.", ...call("weather", { city: "Faro" }) };
  model.script.push(search("bees"), change("forget", "bees", { quote: content }), planning);

  messages.push(...(await generateText({ ...settings, messages })).responseMessages, { role: "user", content: "Hi" });
  model.saw(["South, then.", "Looking it up.", '\\"city\\":\\"Faro'], ["bees"]);
  await generateText({ ...settings, messages });

  model.saw([], ["Looking it up.", "Faro", "bees"]);
});

test("each answered turn goes to learning once, also when a stop condition ends it", async (t) => {
  const { model, account, options } = await start(t);
  await kw.changeNamespace({ learning: "shadow" });
  model.script.push(search("tea"), { text: "Good." }, search("tea"), { status: 400 });

  await streamText({ ...withMemory(kw, options), prompt: "I like tea." }).consumeStream();
  await generateText({ ...withMemory(kw, { ...options, stopWhen: isStepCount(1) }), prompt: "I like jazz." });
  await assert.rejects(generateText({ ...withMemory(kw, options), prompt: "I like rain." }));

  const sources = await all(kw.listSources({ account }));
  assert.deepEqual(
    sources.map(({ counts }) => counts.messages),
    [1, 1],
  );
});

test("one agent serves overlapping conversations, even if their calls have the same id", async (t) => {
  const { model, account, options, outcomes } = await start(t);
  // Neither call is carried out before the model has made both.
  const waiting: (() => void)[] = [];
  const onToolExecutionStart = () =>
    new Promise<void>((resolve) => void (waiting.push(resolve) === 2 && waiting.forEach((go) => go())));
  const agent = new ToolLoopAgent({ ...withMemory(kw, options), onToolExecutionStart });
  const saving = () => {
    const quote = /I keep \w+ at home/.exec(model.seen)?.[0];
    return { ...commit("save", { text: quote, quote }), id: "call_0" };
  };
  model.script.push(saving, saving);

  await Promise.all(["bees", "hens"].map((animals) => agent.generate({ prompt: `I keep ${animals} at home.` })));

  assert.deepEqual((await texts(account)).sort(), ["I keep bees at home", "I keep hens at home"]);
  assert.deepEqual(await outcomes(), ["answered", "answered"]);
});

test("a step that the SDK sends again stays in its turn", async (t) => {
  const { model, account, options, outcomes } = await start(t);
  const prompt = "Forget my hobby.";
  await save(account, "Keeps bees");
  model.script.push(search("bees"), { status: 429 }, change("forget", "bees", { quote: prompt }));

  await generateText({ ...withMemory(kw, options), prompt });

  assert.deepEqual([await texts(account), await outcomes()], [[], ["answered"]]);
});

test("a stream that is aborted fails its turn", async (t) => {
  const { model, options, outcomes } = await start(t);
  const controller = new AbortController();
  model.script.push({ text: "Once upon", hangs: true });

  const { textStream } = streamText({ ...withMemory(kw, options), prompt: "Hello", abortSignal: controller.signal });
  for await (const text of textStream) controller.abort(new DOMException(text, "AbortError"));

  for (let waits = 0; waits < 200 && (await outcomes())[0] === "open"; waits++) await setTimeout(50);
  assert.deepEqual(await outcomes(), ["failed"]);
});

test("the SDK's complaint about a malformed call does not keep its text", async (t) => {
  const { model, options } = await start(t);
  model.script.push(call("commit_memory", '{"action": "save", "text": "Keeps bees'));

  const result = await generateText({ ...withMemory(kw, options), prompt: "Hello" });

  assert.match(JSON.stringify(result.responseMessages), /bees/);
  model.saw(["Call the tool again"], ["bees"]);
});

test("cached instructions, files, and long or broken messages reach the model whole", async (t) => {
  const { model, account, options } = await start(t);
  await save(account, "Keeps bees");
  const providerOptions = { anthropic: { cacheControl: { type: "ephemeral" } } };
  const picture = { type: "file", mediaType: "image/png", data: new Uint8Array([1, 2, 3]) } as const;
  const text = `\ud83d${"🐝".repeat(200_000)} end`;
  model.script.push({ thinking: "A thought", ...search("tea") });

  await generateText({
    ...withMemory(kw, { ...options, model: createAnthropic(access(model))("scripted") }),
    instructions: { role: "system", content: "Be kind.", providerOptions },
    messages: [{ role: "user", content: [picture, { type: "text", text }] }],
  });

  model.saw(["AQID", "🐝 end", "A thought", "Keeps bees"]);
  const [first] = model.last.system as unknown[];
  assert.deepEqual(first, { type: "text", text: "Be kind.", cache_control: { type: "ephemeral" } });
});

test("a model may be named, and a history that the provider keeps is refused", async (t) => {
  const { model, account, options } = await start(t);
  await save(account, "Keeps bees");
  globalThis.AI_SDK_DEFAULT_PROVIDER = createOpenAI(access(model));
  const settings = { ...withMemory(kw, { ...options, model: "gpt-5" }), prompt: "Hello" };

  await generateText(settings);
  const providerOptions = { openai: { previousResponseId: "resp_1" } };
  await assert.rejects(generateText({ ...settings, providerOptions }), /previousResponseId: .* cannot be blanked/);

  model.saw(["Keeps bees"]);
  assert.equal(model.requests.length, 1);
});
