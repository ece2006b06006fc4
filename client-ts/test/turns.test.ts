import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";

import { Invalid, OutcomeUnknown, PartitionErased, Unauthenticated, Unavailable } from "../src/index.js";
import type { Json } from "../src/json.js";
import { Chat, claude, deepSeek, generateText, responses } from "./support/hosts.js";
import { call, change, commit, search } from "./support/model.js";
import { answer, cut, startProxy } from "./support/proxy.js";
import { all, connect, kw, newAccount, nowhere, save, texts, thrown } from "./support/service.js";

const WISH = "Remember that I have hives.";
const SAVE = commit("save", { text: "Keeps bees", quote: WISH });

function calling(...calls: object[]) {
  const tool_calls = calls.map((fields) => ({ name: "commit_memory", arguments: JSON.stringify(fields) }));
  return { tool_calls: tool_calls.map((each) => ({ id: "0", type: "function", function: each })) };
}

for (const [name, host] of Object.entries({ responses, generateText })) {
  test(`${name}: a temporary run reads and writes nothing, and a direct one has no tools`, async (t) => {
    const chat = await Chat.start(t, host);
    await kw.save({ account: chat.account, text: "Likes oolong" });
    await chat.say("Hello", search("tea"));
    assert.equal((chat.model.last.tools as unknown[]).length, 3);

    chat.options = { mode: "temporary" };
    await chat.say(WISH, SAVE);
    chat.model.saw(["forbidden"], ["oolong"]);
    assert.deepEqual([chat.model.last.tools, await texts(chat.account)], [undefined, ["Likes oolong"]]);

    chat.options = { mode: "direct" };
    await chat.say("Hello");
    chat.model.saw(["oolong"]);
    assert.equal(chat.model.last.tools, undefined);
  });

  test(`${name}: a turn goes on without memory, and trusts no history`, async (t) => {
    const chat = await Chat.start(t, host);
    await save(chat.account, "Likes oolong");
    await chat.say("Hello", search("tea"), { text: "You like oolong." });
    chat.client = connect({ url: await nowhere(t), retries: 0 });

    const turn = await chat.say("What do I drink?", search("tea"));

    chat.model.saw(["cannot be read or changed right now"], ["oolong"]);
    assert.deepEqual([chat.model.result.error, chat.model.last.tools], ["unavailable", undefined]);
    assert.ok(turn.problem instanceof Unavailable);
    chat.options = { required: true };
    await thrown(chat.say("Hello"), Unavailable);
    [chat.client, chat.options] = [kw, { query: null, budget: 0 }];
    await chat.say("And now?");
    chat.model.saw(["You like oolong."]);
  });

  test(`${name}: a forget before a failed answer is in the receipts, and the next attempt is told`, async (t) => {
    const [chat, wish] = [await Chat.start(t, host), "Forget about my hobby."];
    await save(chat.account, "Keeps bees");
    chat.options = { key: "message-7" };
    await assert.rejects(chat.say(wish, search("bees"), change("forget", "bees", { quote: wish }), { status: 400 }));
    const failed = chat.turn;
    assert.equal((await kw.getRun({ id: failed.run?.id ?? "" })).status, "failed");

    // The host lost the forget's result along with the answer.
    chat.history.pop();
    const again = await chat.say(wish);

    chat.model.saw(["Do not repeat them: forget (forgotten)"], ["bees"]);
    if (host === responses) chat.model.saw(['\\"outcome\\":\\"forgotten\\"']);
    assert.deepEqual([again.receipts, failed.receipts[0]?.outcome], [failed.receipts, "forgotten"]);
  });
}

test("the fields of a run reach the service, which judges them", async (t) => {
  const [proxy, account] = [await startProxy(t), newAccount()];
  const fields = { account, thread: "t1", labels: ["home"], read_labels: ["home"], user_message: "Hello" };

  await proxy.connect().turn({ ...fields, budget: 9, key: "k" }, () => {});

  const sent = JSON.parse(proxy.sent("/turns")[0]?.body ?? "") as { issued_at: string };
  assert.deepEqual(sent, { ...fields, mode: "research", budget: 9, dispatch: false, issued_at: sent.issued_at });
  assert.match(
    (await thrown(kw.beginTurn({ account, ...{ userMessage: "Hello" } }).open(), Invalid)).detail,
    /userMessage/,
  );
  await thrown(
    connect({ key: "wrong" }).turn({ account }, () => {}),
    Unauthenticated,
  );
});

test("each call to the model costs one request", async (t) => {
  const [chat, proxy] = [await Chat.start(t, claude), await startProxy(t)];
  await save(chat.account, "Likes oolong");
  chat.client = proxy.connect();
  await chat.say("Hello", search("tea"));
  const before = proxy.sent("").length;

  await chat.say("And now?", search("tea"));

  const asked = proxy
    .sent("")
    .slice(before)
    .map(({ path }) => path.split("/").at(-1));
  assert.deepEqual(asked, ["turns", "search_memory", "model-calls", "finish"]);
  chat.model.saw(["oolong", "Hello"]);
});

test("a history that is too large for one request is checked to its end", async (t) => {
  const [proxy, account] = [await startProxy(t), newAccount()];
  const quoted = await kw.openRun({ account, mode: "research", user_message: WISH });
  const saved = await kw.commitMemory({ action: "save", text: "Keeps bees", quote: WISH }, { token: quoted.token });
  await kw.forget({ account, memory: saved.memory ?? "" });
  const said = [..."abc"].map((letter) => letter.repeat(150_000));
  const messages = [...said, WISH, "Hello"].map((content) => ({ role: "user", content }));

  const sent = await proxy.connect().turn({ account, user_message: "Hello" }, (turn) => turn.forChat({ messages }));

  const kept = sent.messages.map(({ content }) => content).filter((content) => !content.startsWith("[Removed"));
  assert.deepEqual([kept, proxy.sent("/model-calls").length], [[...said, "Hello"], 1]);
});

test("use is counted once, and the model sees no id", async (t) => {
  const chat = await Chat.start(t, deepSeek);
  const { memory } = await save(chat.account, "Keeps bees");
  chat.options = { query: null, budget: 0 };

  await chat.say("Hello", search("bees"), search("hives"));

  chat.model.saw(["Keeps bees"], [memory]);
  assert.equal((await kw.getMemory({ account: chat.account, id: memory })).uses, 1);
});

test("a forget just before the dispatch keeps the memory from the model", async (t) => {
  const [chat, proxy] = [await Chat.start(t, claude), await startProxy(t)];
  const { memory } = await save(chat.account, "Likes oolong");
  await save(chat.account, "Likes jazz");
  chat.client = proxy.connect();
  proxy.on("/model-calls", (forward) => kw.forget({ account: chat.account, memory }).then(forward));

  const turn = await chat.say("Hello", search("tea"));

  assert.match(JSON.stringify(chat.model.requests[0]), /oolong/);
  chat.model.saw(["jazz"], ["oolong"]);
  assert.equal(turn.problem, undefined);
});

test("memory can fail and return within a turn", async (t) => {
  const [chat, proxy] = [await Chat.start(t, claude), await startProxy(t)];
  await save(chat.account, "Likes oolong");
  chat.client = proxy.connect();
  proxy.on("/model-calls", answer(502));

  await chat.say("Hello", { thinking: "Hm.", ...search("tea") }, { thinking: "Hm.", ...search("drink") });

  const had = chat.model.requests.map((request) => JSON.stringify(request).includes("oolong"));
  assert.deepEqual(had, [true, false, true]);
});

test("a bad call goes back to the model", async (t) => {
  const chat = await Chat.start(t, responses);
  const saving = { action: "save", text: "Keeps bees", quote: WISH };
  for (const [fields, code] of [
    ['{"action": "save", "text"', "invalid"],
    ["[]", "invalid"],
    ['{"action": 1e999}', "invalid"],
    ['{"action": "save", "text": "\\ud800"}', "invalid"],
    [{ ...saving, account: "bob" }, "invalid"],
    [{ ...saving, quote: "words never said" }, "intent_required"],
  ] as const) {
    await chat.say(WISH, call("commit_memory", fields));

    assert.equal(chat.model.result.error, code);
  }
  assert.deepEqual(await texts(chat.account), []);
});

test("the nulls of strict mode count as absent", async (t) => {
  const chat = await Chat.start(t, responses);
  const nothing = { kind: null, valid_until: null, target: null };

  await chat.say(WISH, commit("save", { text: "Keeps bees", quote: WISH, ...nothing }));
  assert.ok((chat.model.last.tools as { strict: boolean }[]).every((tool) => tool.strict));
  await chat.say("Hm.", call("forget_about", { about: "bees", plan: null, add: null, spare: null, quote: null }));

  assert.equal(chat.model.result.status, "planned");
});

test("the tools are offered in the form that is asked for, and each form is fetched once", async (t) => {
  const proxy = await startProxy(t);
  const client = proxy.connect();
  for (const host of [deepSeek, generateText]) {
    for (const toolSchemas of ["plain", "strict", "gemini"] as const) {
      const chat = await Chat.start(t, host);
      [chat.client, chat.options] = [client, { toolSchemas }];

      await chat.say("Hello");

      const offered = (chat.model.last.tools as Json[]).map((tool) => (tool.function ?? tool) as Json);
      const served = await all(kw.listTools({ include: "forget_about", schemas: toolSchemas }));
      assert.deepEqual(
        offered.map(({ parameters, strict }) => [parameters, strict === true]),
        served.map(({ parameters }) => [parameters, toolSchemas === "strict"]),
      );
    }
  }
  assert.equal(proxy.sent("/tools").length, 3);
  assert.throws(() => kw.beginTurn({ account: "ada", toolSchemas: "loose" as "plain" }), /toolSchemas: must be one of/);
});

for (const [name, host] of Object.entries({ responses, deepSeek, claude, generateText })) {
  test(`${name}: the context goes before the history, or before the newest message`, async (t) => {
    const chat = await Chat.start(t, host);
    await kw.save({ account: chat.account, text: "Likes oolong" });
    const order = () => chat.model.seen.match(/oolong|First|Second|Third/g);
    await chat.say("First");

    chat.options = { contextIn: "message" };
    await chat.say("Second", { thinking: "Hm, well.", ...call("weather", {}) });
    assert.deepEqual(order(), ["First", "oolong", "Second"]);
    chat.model.saw(["Hm, well."]);

    chat.options = { contextIn: "system" };
    await chat.say("Third");
    assert.deepEqual(order(), ["oolong", "First", "Second", "Third"]);
  });
}

test("a call is made once, even where every call has the same id", async () => {
  const account = newAccount();
  const reply = calling(...["One", "Two"].map((text) => ({ action: "save", text, kind: "episode", quote: WISH })));

  await kw.turn({ account, user_message: WISH }, async (turn) => {
    assert.deepEqual(await turn.executeChat(reply), await turn.executeChat(reply));
  });

  assert.deepEqual(await texts(account), ["One", "Two"]);
});

test("an expired token is renewed", async () => {
  const account = newAccount();
  await kw.changeNamespace({ token_seconds: 1 });
  const turn = kw.beginTurn({ account, user_message: WISH });
  await turn.open();
  await kw.changeNamespace({ token_seconds: 900 });
  await assert.rejects(async () => {
    for (const token = turn.run?.token; ; await setTimeout(200)) await kw.searchMemory({ query: "bees" }, { token });
  }, Unauthenticated);

  await turn.executeChat(calling({ action: "save", text: "Keeps bees", quote: WISH }));

  assert.deepEqual(await texts(account), ["Keeps bees"]);
});

test("a commit whose answer is lost is unconfirmed until the receipts come", async (t) => {
  const [chat, proxy] = [await Chat.start(t, deepSeek), await startProxy(t)];
  chat.client = proxy.connect();
  proxy.on("/commit_memory", cut);

  const { problem, receipts } = await chat.say(WISH, SAVE);

  assert.ok(problem instanceof OutcomeUnknown);
  assert.deepEqual(
    [chat.model.result.error, receipts[0]?.key, receipts[0]?.outcome],
    ["unknown", problem.key, "saved"],
  );
});

test("an intent stands in for a quote, and an erasure ends the turn's memory", async (t) => {
  const chat = await Chat.start(t, deepSeek);
  const allowing = async () => {
    await chat.turn.allow({ action: "save", text: "Keeps bees" });
    return commit("save", { text: "Keeps bees" });
  };
  const erasing = async () => {
    chat.model.saw(["oolong", "bees", "saved"]);
    await kw.erase({ account: chat.account, sealed: false });
    return search("tea");
  };
  await save(chat.account, "Likes oolong");

  const turn = await chat.say("Hello", allowing, erasing);

  chat.model.saw(["partition_erased"], ["oolong", "bees"]);
  assert.ok(turn.problem instanceof PartitionErased);
});

test("an aborted turn throws, and is finished as failed", async () => {
  for (const opensFirst of [true, false]) {
    const controller = new AbortController();
    const turn = kw.beginTurn({ account: newAccount(), signal: controller.signal });
    if (opensFirst) await turn.open();
    controller.abort(new RangeError());

    await thrown(turn.forResponses({ input: "Hello" }), RangeError);
    await turn.finish("failed");

    assert.equal((await kw.getRun({ id: turn.run?.id ?? "" })).status, "failed");
  }
});

test("only an answered turn is learned from, and never what a temporary one was handed", async () => {
  const account = newAccount();
  const secret = { role: "user", content: "I have a secret.", id: "m1" };
  await kw.changeNamespace({ learning: "shadow" });

  await thrown(
    kw.turn({ account, user_message: "I like tea." }, () => Promise.reject(new RangeError())),
    RangeError,
  );
  await kw.turn({ account, mode: "temporary" }, (turn) => turn.learnFrom([secret]));
  const answered = await kw.turn({ account, user_message: WISH }, (turn) => turn);

  const sources = await all(kw.listSources({ account }));
  assert.deepEqual([sources.length, sources[0]?.run, sources[0]?.counts.messages], [1, answered.run?.id, 1]);
  assert.equal((await kw.addSource({ account, messages: [secret] })).reason, "said_while_off");
  await assert.rejects(answered.forResponses({ input: "Hello" }), /This turn is finished/);
});
