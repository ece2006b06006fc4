import assert from "node:assert/strict";
import { test } from "node:test";

import type { Turn } from "../src/index.js";
import type { Json } from "../src/json.js";
import { BY_HAND, Chat, claude, generateText, HOSTS, responses } from "./support/hosts.js";
import { call, commit, search } from "./support/model.js";
import { problem, startProxy } from "./support/proxy.js";
import { kw, newAccount, save, texts } from "./support/service.js";

const WISH = "Remember where I live.";
const saveBerlin = (quote: string) => commit("save", { text: "Lives in Berlin", quote });

for (const name of ["responses", "deepSeek", "claude", "generateText", "generateText on Claude"] as const) {
  test(`${name}: thinking goes back within its turn, and not after it`, async (t) => {
    const chat = await Chat.start(t, HOSTS[name]);
    await save(chat.account, "Likes oolong");

    await chat.say("Hello", { thinking: "First thought", ...search("tea") }, { thinking: "Second", ...search("cup") });
    chat.model.saw(["First thought", "Second"]);
    await chat.say("Hello again", { thinking: "Third", ...search("tea") });

    chat.model.saw(["Third"], ["First thought", "Second"]);
  });
}

for (const [name, host] of Object.entries(BY_HAND)) {
  test(`${name}: a call that the host never answered gets a result`, async (t) => {
    const chat = await Chat.start(t, host);

    await chat.say("Hello", { calls: [["weather", { city: "Porto" }], ...(search("tea").calls ?? [])] });
    await chat.say("Hello", call("weather", { city: "Faro" }));

    chat.model.saw(["no_result", "Porto", "Faro", "nothing_found"]);
  });
}

test("a refused commit can be mended in its turn, and a forget takes every attempt", async (t) => {
  const chat = await Chat.start(t, claude);
  const { receipts } = await chat.say(WISH, saveBerlin("never said so"), saveBerlin(WISH));
  assert.equal(chat.model.seen.split("Berlin").length - 1, 2);

  await kw.forget({ account: chat.account, memory: receipts[0]?.memory ?? "" });
  await chat.say("Hello");

  chat.model.saw(["intent_required"], ["Berlin"]);
});

test("a message that two memories quote goes with either, in any script, and no other does", async (t) => {
  const [chat, quote] = [await Chat.start(t, responses), "我住在柏林，喜欢爵士乐"];
  const saving = (text: string) => commit("save", { text, kind: "preference", quote });
  const { receipts } = await chat.say(`天气很好。${quote}。\nSee you!`, saving("住在柏林"), saving("喜欢爵士乐"));
  await chat.say("Please note my shoe size.", commit("save", { text: "", quote: "note my shoe size" }));
  chat.model.saw([quote]);

  await kw.forget({ account: chat.account, memory: receipts[0]?.memory ?? "" });
  await chat.say("爵士");

  chat.model.saw(["爵士乐", "my shoe size"], ["柏林", "天气很好。", "See you!"]);
});

for (const [name, host] of Object.entries({ responses, claude, generateText })) {
  test(`${name}: a message goes with a memory that was learned from it, and so do the replies that saw it`, async (t) => {
    const [chat, quote] = [await Chat.start(t, host), "I have kept bees for years."];
    const { account } = chat;
    await chat.say(`Good day. ${quote}`, { text: "Honey is lovely." });
    await chat.say("I row.", { text: "Since you keep bees, row gently." });
    await kw.changeNamespace({ learning: "shadow" });
    const proposals = [{ decision: "save" as const, text: "Is an apiarist", quote }];
    const source = await kw.propose({ account, messages: [{ role: "user", content: quote }], proposals });
    const { memory } = await kw.confirm({ account, candidate: source.outcomes[0]?.candidate });
    await chat.say("Hello");
    chat.model.saw(["kept bees", "Honey"]);

    await kw.forget({ account, memory: memory ?? "" });
    await chat.say("Hello", { text: "On which river?" });
    chat.model.saw(["I row."], ["bees", "Honey", "apiarist"]);
    await chat.say("The Douro.");

    chat.model.saw(["I row.", "which river"], ["bees", "Honey", "apiarist"]);
  });

  test(`${name}: a request to forget goes once a later turn confirms its plan`, async (t) => {
    const chat = await Chat.start(t, host);
    await kw.changeNamespace({ learning: "disabled" });
    await save(chat.account, "Sam has the car");
    await chat.say("I row.");
    await chat.say("Forget my divorce from Sam", call("forget_about", { about: "Sam" }), { text: "Shall I?" });
    const confirm = ({ plan }: Json) => call("forget_about", { plan, quote: "Yes, do it." });

    await chat.say("Yes, do it.", call("forget_about", { about: "Sam" }), confirm);
    chat.model.saw(["forgotten", "Yes, do it."], ["divorce", "Sam"]);
    await chat.say("Hello");

    chat.model.saw(["I row."], ["divorce", "Sam", "Yes, do it."]);
  });

  test(`${name}: earlier messages and their replies are withheld while they cannot be checked`, async (t) => {
    const [chat, proxy] = [await Chat.start(t, host), await startProxy(t)];
    chat.client = proxy.connect();
    await chat.say("I keep bees.", { text: "Honey is lovely." });

    for (const fault of [problem(503, "unavailable"), problem(429, "rate_limited")]) {
      proxy.on("/turns", fault);
      const turn = await chat.say("What now?", { text: "Take a walk." });
      chat.model.saw(["What now?"], ["bees", "Honey"]);
      assert.ok(turn.problem);
    }
    for (const mode of ["research", "temporary"] as const) {
      chat.options = { mode };
      await chat.say("Hello");
      chat.model.saw(["bees", "Honey", "Take a walk."]);
    }
  });
}

test("an outage takes a reply that is not noted, and spares the live message behind one of the host's", async (t) => {
  const proxy = await startProxy(t);
  const messages = [
    { role: "user", content: "I keep bees." },
    { role: "assistant", content: "Honey is lovely." },
    { role: "user", content: "What now?" },
    { role: "user", content: "Answer briefly." },
  ];
  proxy.on("/model-calls", problem(503, "unavailable"));

  const options = { account: newAccount(), user_message: "What now?" };
  const ask = (turn: Turn) => turn.open().then(() => turn.forChat({ messages }));
  const sent = JSON.stringify(await proxy.connect().turn(options, ask));

  assert.match(sent, /What now/);
  assert.doesNotMatch(sent, /bees|Honey/);
});

test("a note is blanked with the revisions that it names, and a message that is no note stays", async (t) => {
  const chat = await Chat.start(t, responses);
  const [home, music] = [await save(chat.account, "Lives in Berlin"), await save(chat.account, "Likes jazz")];
  const turn = await chat.say("Hello");
  chat.history.push(
    turn.note({ role: "user", content: "Note on the Spree" }, [home]),
    turn.note({ role: "assistant", content: "Note on Coltrane" }, [music]),
    turn.note({ role: "assistant", content: "Note on the Reichstag" }, [home]),
    { role: "assistant", content: "Plain words" },
  );
  await chat.say("Hello");
  chat.model.saw(["Spree", "Reichstag"]);

  await kw.replace({ account: chat.account, ...home, text: "Lives in Lisbon" });
  await chat.say("Hello");

  chat.model.saw(["Coltrane", "Plain words"], ["Spree", "Reichstag"]);
});

for (const [name, host] of Object.entries({ responses, generateText })) {
  test(`${name}: a result whose mark was lost or damaged is not trusted, nor is another account's`, async (t) => {
    const chat = await Chat.start(t, host);
    await save(chat.account, "Keeps bees");
    chat.options = { query: null, budget: 0 };
    await chat.say("Hello", search("bees"));
    await chat.say("Hello");
    chat.model.saw(["Keeps bees"]);
    const stored = JSON.stringify(chat.history);

    for (const damage of [undefined, "text", { depends_on: [{ memory: "x", revision: 1 }] }]) {
      chat.history = JSON.parse(stored, (name, value: unknown) => (name === "keepwell" ? damage : value)) as object[];
      await chat.say("Hello");
      chat.model.saw([], ["bees"]);
    }
    [chat.history, chat.options] = [JSON.parse(stored) as object[], { account: newAccount() }];
    await chat.say("Hello");
    chat.model.saw([], ["bees"]);
  });

  test(`${name}: a plan reaches the model only in its own turn, and until it is carried out`, async (t) => {
    const [chat, look] = [await Chat.start(t, host), call("forget_about", { about: "SAM" })];
    await save(chat.account, "Sam has the car");
    await chat.say("Forget my ex.", look);
    chat.model.saw(["within_limit", "SAM"]);
    await chat.say("Wait a moment.");
    chat.model.saw([], ["within_limit", "SAM"]);

    await chat.say("Yes, Sam.", look, ({ plan }) => call("forget_about", { plan, quote: "Yes, Sam." }));
    assert.deepEqual([chat.model.result.status, await texts(chat.account)], ["forgotten", []]);
    await chat.say("Hello");

    chat.model.saw(["forgotten"], ["Sam", "SAM"]);
  });
}

test("the answer to a forget is blanked even if the turn read nothing", async () => {
  const account = newAccount();
  await save(account, "Sam has the car");
  const reply = await kw.turn({ account, user_message: "Forget my ex.", budget: 0 }, async (turn) => {
    const forget = async (id: string, fields: Json) => {
      const item = { type: "function_call", call_id: id, name: "forget_about", arguments: JSON.stringify(fields) };
      return JSON.parse((await turn.executeResponses([item]))[0]?.output ?? "") as Json;
    };
    await forget("2", { plan: (await forget("1", { about: "Sam" })).plan, quote: "Forget my ex." });
    return turn.note({ role: "assistant", content: "Sam is forgotten." });
  });

  const request = await kw.turn({ account }, (turn) => turn.forResponses({ input: [reply] }));

  assert.match(request.input[0]?.content ?? "", /^\[Removed/);
});

test("what providers and their SDKs keep beside a call goes with it", async () => {
  const [name, fields] = ["search_memory", '{"query": "bees"}'];
  const extra_content = { google: { thought_signature: "of bees" } };
  const called = { id: "1", function: { name, arguments: fields, parsed_arguments: { query: "bees" } }, extra_content };
  const messages = [{ role: "assistant", content: null, reasoning: "bees", audio: "bees", tool_calls: [called] }];
  const input = [
    { type: "web_search_call", id: "ws_1", action: { query: "bees" } },
    { type: "function_call", id: "fc_1", call_id: "1", name, arguments: fields, parsed_arguments: { query: "bees" } },
  ];

  const sent = await kw.turn({ account: newAccount() }, async (turn) =>
    JSON.stringify([await turn.forChat({ messages }), await turn.forResponses({ input })]),
  );

  assert.doesNotMatch(sent, /bees|fc_1/);
  assert.match(sent, /skip_thought_signature_validator/);
});

test("the host's instructions and tools come first, as they were", async () => {
  const account = newAccount();
  await save(account, "Keeps bees");
  const cached = { type: "text", text: "Be kind.", cache_control: { type: "ephemeral" } };
  const request = { system: [cached], tools: [{ name: "weather" }], messages: [{ role: "user", content: "Hello" }] };

  const { system, tools } = await kw.turn({ account, query: "bees" }, (turn) => turn.forAnthropic(request));

  assert.deepEqual([system[0], tools[0], tools.length], [cached, { name: "weather" }, 4]);
  assert.match(system[1]?.text ?? "", /Keeps bees/);
});

test("a history in another shape, or one that the provider keeps, is an error", async () => {
  const shapes = {
    responses: [{ type: "function_call_output", call_id: "1", output: "bees" }],
    chat: [{ role: "tool", tool_call_id: "1", content: "bees" }],
    anthropic: [{ role: "user", content: [{ type: "tool_result", tool_use_id: "1", content: "bees" }] }],
    aiSdk: [{ role: "assistant", content: [{ type: "tool-call", toolCallId: "1", input: "bees" }] }],
    uiMessage: [{ role: "assistant", parts: [{ type: "text", text: "bees" }] }],
    gemini: [{ role: "model", parts: [{ text: "bees" }] }],
    legacy: [{ role: "assistant", function_call: { name: "search_memory", arguments: "bees" } }],
    reference: [{ type: "item_reference", id: "msg_1" }],
    compaction: [{ role: "assistant", content: [{ type: "compaction", content: "bees" }] }],
    sentence: [{ role: "I keep bees", content: "" }],
    instance: [new Error("bees")],
    text: ["bees"],
  };
  const isUnknown = (error: Error) => /^Item 0 .* cannot be checked/.test(error.message) && !/bees/.test(error.message);

  await kw.turn({ account: newAccount() }, async (turn) => {
    for (const [shape, messages] of Object.entries(shapes)) {
      if (shape !== "responses") await assert.rejects(turn.forResponses({ input: messages }), isUnknown, shape);
      if (shape !== "chat") await assert.rejects(turn.forChat({ messages }), isUnknown, shape);
      if (shape !== "anthropic") await assert.rejects(turn.forAnthropic({ messages }), isUnknown, shape);
    }
    await assert.rejects(turn.forChat({ messages: "Hello" }), /must be an array/);
    await assert.rejects(turn.forResponses({ input: "Hi", previous_response_id: "resp_1" }), /cannot be blanked/);
  });
});
