import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { inspect } from "node:util";

import { Conflict, Invalid, NotFound, OutcomeUnknown, PartitionErased, RateLimited } from "../src/index.js";
import { type Receipt, Unavailable, ValueForgotten } from "../src/index.js";
import { answer, cut, type Fault, lose, problem, startProxy } from "./support/proxy.js";
import { all, connect, key, kw, newAccount, nowhere, save, texts, thrown } from "./support/service.js";

const unknown = <T>(write: Promise<T>) => thrown(write, OutcomeUnknown<T>);
const swarm = (account: string) => ({ account, text: "Saw a swarm", kind: "episode" }) as const;
const never = () => new Promise<never>(() => {});

test("retries keep their key, time and body", async (t) => {
  const [proxy, account] = [await startProxy(t), newAccount()];
  proxy.on("/commits", lose, cut, answer(502));
  const labels = ["garden"];

  const saving = proxy.connect({ retries: 3, maxWaitMs: 5 }).save({ ...swarm(account), labels });
  labels.push("changed");

  assert.deepEqual([(await saving).replayed, await texts(account)], [true, ["Saw a swarm"]]);
  const sent = proxy.sent("/commits").map(({ headers, body }) => `${String(headers["idempotency-key"])} ${body}`);
  assert.deepEqual([sent.length, new Set(sent).size], [4, 1]);
  assert.match(sent[0] ?? "", /"labels":\["garden"\].*"issued_at":"20/);
});

test("pauses grow, and Retry-After is honoured unless it is too long", async (t) => {
  const proxy = await startProxy(t);
  const later = new Date(Date.now() + 25_000).toUTCString();
  const limited = ["7", later, "600"].map((wait) => problem(429, "rate_limited", { "Retry-After": wait }));
  proxy.on("/recall", answer(502), answer(502), ...limited);
  const [pauses, real] = [[] as number[], setTimeout];
  t.mock.method(globalThis, "setTimeout", (wake: () => void, ms: number) => {
    if (wake.name !== "wake") return real(wake, ms);
    pauses.push(ms);
    return real(wake, 0);
  });

  const error = await thrown(proxy.connect({ retries: 9 }).recall({ account: "ada", query: "bees" }), RateLimited);

  const [first = 0, second = 0, asked, until = 0] = pauses;
  assert.deepEqual([pauses.length, asked, error.retryAfter], [4, 7000, 600]);
  assert.ok(first >= 125 && first <= 250 && second >= 250 && until > 10_000 && until <= 25_000, pauses.join());
});

const SILENCES = {
  cut,
  lose,
  "a 500": answer(500),
  "a 503": problem(503, "unavailable"),
  "a stranger's 200": answer(200, { ok: true }),
  "a redirect": answer(302, null, { Location: "/healthz" }),
};
for (const [name, fault] of Object.entries(SILENCES)) {
  test(`a write without an answer is unknown until it is reconciled: ${name}`, async (t) => {
    const [proxy, account] = [await startProxy(t), newAccount()];
    proxy.on("/commits", fault);

    const doubt = await unknown(proxy.connect().save(swarm(account)));

    assert.equal((await texts(account)).length, fault === cut ? 1 : 0);
    assert.equal((await doubt.reconcile()).replayed, fault === cut);
    assert.equal((await kw.getReceipt({ account, key: doubt.key ?? "" })).outcome, "saved");
    assert.deepEqual(await texts(account), ["Saw a swarm"]);
  });
}

test("a write that times out is unknown", async (t) => {
  const proxy = await startProxy(t);
  proxy.on("/account", never);

  const doubt = await unknown(proxy.connect({ timeoutMs: 50 }).changeAccount({ account: "ada", learning: false }));

  assert.match(doubt.message, /TimeoutError/);
});

test("a refusal says nothing about an earlier attempt", async (t) => {
  const proxy = await startProxy(t);
  for (const refusal of [problem(401, "unauthenticated"), problem(429, "rate_limited"), answer(404)]) {
    proxy.on("/commits", cut, refusal);

    const doubt = await unknown(proxy.connect({ retries: 1, maxWaitMs: 0 }).save(swarm(newAccount())));

    assert.ok((await doubt.reconcile()).replayed);
  }
});

test("a conflict settles it", async (t) => {
  const [proxy, account] = [await startProxy(t), newAccount()];
  const saved = await save(account, "Lives in Berlin");
  proxy.on("/commits", lose);
  const doubt = await unknown(proxy.connect().replace({ account, ...saved, text: "Lives in Rome" }));
  await kw.replace({ account, ...saved, text: "Lives in Lisbon" });

  assert.equal((await thrown(doubt.reconcile(), Conflict)).receipt.current?.revision, 2);
});

test("a write that never left, and a failed read, are unavailable", async (t) => {
  const [proxy, down] = [await startProxy(t), connect({ url: await nowhere(t), retries: 0 })];
  proxy.on("/recall", cut);

  await thrown(down.save(swarm("ada")), Unavailable);
  await thrown(down.erase({ account: "ada", sealed: true }), Unavailable);
  await thrown(proxy.connect().recall({ account: "ada", query: "bees" }), Unavailable);
});

test("an abort ends a call at once, and leaves a write that has left unknown", async (t) => {
  const [proxy, account, reason] = [await startProxy(t), newAccount(), new RangeError("Enough.")];
  const client = proxy.connect({ retries: 3, timeoutMs: Infinity, maxWaitMs: Infinity });
  const abortingAt = (path: string, fault: Fault, thenAnswer = false) => {
    const controller = new AbortController();
    proxy.on(path, async (forward) => {
      const given = await fault(forward);
      setTimeout(() => controller.abort(reason), 50);
      return thenAnswer ? given : never();
    });
    return { signal: controller.signal };
  };
  const recall = { account, query: "bees" };

  await thrown(client.save(swarm(account), { signal: AbortSignal.abort(reason) }), RangeError);
  assert.equal(proxy.sent("").length, 0);
  await thrown(client.recall(recall, abortingAt("/recall", lose)), RangeError);
  const limited = problem(429, "rate_limited", { "Retry-After": "86400" });
  await thrown(client.recall(recall, abortingAt("/recall", limited, true)), RangeError);
  const doubt = await unknown(client.save(swarm(account), abortingAt("/commits", cut)));

  assert.equal(doubt.cause, reason);
  assert.ok((await doubt.reconcile()).replayed);
});

test("a batch is reconciled whole, also when one of its commits met a fault of the service", async (t) => {
  const proxy = await startProxy(t);
  const commits = ["One", "", "Two"].map((text) => ({ action: "save", text, kind: "episode" }) as const);
  for (const fault of [cut, answer(200, { results: [{ status: 503, code: "unavailable", detail: "Scripted." }] })]) {
    const account = newAccount();
    proxy.on("/batch", fault);

    const doubt = await unknown(proxy.connect().commitBatch({ account, commits }));

    const [one, refused, two] = await doubt.reconcile();
    assert.deepEqual([(one as Receipt).key, (two as Receipt).key], [doubt.keys[0], doubt.keys[2]]);
    assert.deepEqual([refused instanceof Invalid, await texts(account)], [true, ["One", "Two"]]);
  }
});

for (const skew of [-3_600_000, 3_600_000]) {
  test(`a clock that is ${skew} ms off neither blocks a new save nor lets a late one undo a forget`, async (t) => {
    const [proxy, account, now] = [await startProxy(t), newAccount(), Date.now.bind(Date)];
    t.mock.method(Date, "now", () => now() + skew);
    const [client, late, bees] = [connect(), proxy.connect(), { account, text: "Keeps bees" }];
    proxy.on("/commits", lose, lose);
    const beforeForget = await unknown(late.save(bees));
    const beforeErasure = await unknown(late.save({ account, text: "Has hens" }));

    await client.forget({ account, memory: (await client.save(bees)).memory ?? "" });
    await client.forget({ account, memory: (await client.save(bees)).memory ?? "" });
    // A client that knows nothing of the forget, or of the service's clock.
    assert.equal((await connect().save(bees)).outcome, "saved");
    await thrown(beforeForget.reconcile(), ValueForgotten);

    await client.erase({ account, sealed: false });
    await client.save({ account, text: "Likes jazz" });
    await thrown(beforeErasure.reconcile(), PartitionErased);
    assert.deepEqual(await texts(account), ["Likes jazz"]);
  });
}

test("lists page by themselves", async (t) => {
  const [proxy, account] = [await startProxy(t), newAccount()];
  const notes = [0, 1, 2, 3, 4, 5, 6].map((number) => `Note ${number}`);
  await kw.commitBatch({ account, commits: notes.map((text) => ({ action: "save", text })) });

  const listed = proxy.connect().listMemories({ account, limit: 3, kind: ["fact", "preference"] });

  assert.deepEqual([(await listed.next()).value?.text, proxy.sent("/memories").length], ["Note 0", 1]);
  assert.deepEqual([(await all(listed)).map(({ text }) => text), proxy.sent("/memories").length], [notes.slice(1), 3]);
});

test("names and keys stay text, and what JSON would change is refused before it is sent", async (t) => {
  const [proxy, account, odd] = [await startProxy(t), "a&b=c #/é+🐝", ' "key" \\ '];
  const saved = await kw.save({ account, text: "養蜂家" }, { key: odd });
  assert.deepEqual([saved.key, (await kw.getReceipt({ account, key: odd })).memory], [odd, saved.memory]);
  await thrown(kw.getReceipt({ account: "a", key: odd }), NotFound);

  const [client, bees] = [proxy.connect(), { account, text: "Bees" }];
  await assert.rejects(client.getMemory({ account, id: "../export" }), /id: must be a UUID/);
  await assert.rejects(client.getAccount({ account: "half \ud83d" }), /account: must be well-formed/);
  await assert.rejects(client.getAccount({ account: {} as string }), /account: must be well-formed/);
  await assert.rejects(client.save(bees, { key: "a\r\nb" }), /key: must be 1 to 255 printable/);
  await assert.rejects(client.changeAccount({ account }, { key: "k" }), /takes no idempotency key/);
  await assert.rejects(client.save({ ...bees, valid_until: new Date("soon") }), /valid_until: this value cannot/);
  await assert.rejects(client.save({ ...bees, metadata: { hives: NaN } }), /hives: this value cannot/);
  await assert.rejects(client.save("ada" as never), /as one object/);
  assert.equal(proxy.sent("").length, 0);
});

test("a client's bad options are named, and its key is not shown", () => {
  assert.throws(() => connect({ key: undefined }), /key: must be an API key/);
  assert.throws(() => connect({ url: "localhost:8000" }), /url: must be the service's address/);
  assert.throws(() => connect({ retries: -1 }), /retries:/);
  assert.ok(key && !inspect(kw, { depth: 9, showHidden: true }).includes(key));
});

test("an export comes byte for byte, as it arrives", async (t) => {
  const [proxy, account] = [await startProxy(t), newAccount()];
  await save(account, "養蜂家");
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  proxy.on("/export", answer(502), async (forward) => {
    const whole = await forward();
    const bytes = new Uint8Array(await whole.arrayBuffer());
    const body = new ReadableStream<Uint8Array>({
      start: (controller) => controller.enqueue(bytes.subarray(0, -30)),
      pull: (controller) => released.then(() => (controller.enqueue(bytes.subarray(-30)), controller.close())),
    });
    return new Response(body, whole);
  });

  const chunks = [];
  for await (const chunk of await proxy.connect({ retries: 1, maxWaitMs: 0 }).export({ account })) {
    chunks.push(chunk);
    release();
  }

  const text = Buffer.concat(chunks).toString();
  const checksum = createHash("sha256").update(text.slice(0, text.lastIndexOf('],"sha256"')));
  assert.equal((JSON.parse(text) as { sha256: string }).sha256, checksum.digest("hex"));
  assert.match(text, /養蜂家/);
});

test("an export that is cut short, stalls, or is aborted or refused is an error", async (t) => {
  const [proxy, account, controller] = [await startProxy(t), newAccount(), new AbortController()];
  const headers = { "Content-Type": "application/json" };
  const stall = () => new Response(new ReadableStream({ start: (stream) => stream.enqueue("{") }), { headers });
  proxy.on("/export", async (forward) => new Response((await (await forward()).text()).slice(0, -20), { headers }));
  proxy.on("/export", stall, stall);

  assert.match((await thrown(all(await proxy.connect().export({ account })), Unavailable)).message, /cut short/);
  const aborted = await proxy.connect().export({ account }, controller);
  controller.abort(new RangeError("Enough."));
  await thrown(all(aborted), RangeError);
  await assert.rejects(proxy.connect({ timeoutMs: 200 }).export({ account }).then(all), /TimeoutError/);
  await thrown(kw.export({ account: "" }), Invalid);
});
