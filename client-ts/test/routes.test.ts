import assert from "node:assert/strict";
import { test } from "node:test";

import { ROUTES } from "../src/generated/routes.js";
import { Invalid, NotFound } from "../src/index.js";
import { all, connect, kw, newAccount, save, thrown } from "./support/service.js";

test("every route has a method", async () => {
  const [id, requested] = [crypto.randomUUID(), new Set<string>()];
  const client = connect({
    fetch(url, { method }) {
      requested.add(`${method} ${new URL(url).pathname.replaceAll(id, "{}")}`);
      return Promise.resolve(Response.json({ code: "invalid", detail: "As scripted." }, { status: 422 }));
    },
  });
  const inPaths = Object.values(ROUTES).flatMap((route) => Object.keys(route.inPath));
  const fields = { ...Object.fromEntries(inPaths.map((name) => [name, id])), commits: [] };

  for (const method of Object.values(client) as ((fields: object) => Promise<unknown> | AsyncGenerator)[]) {
    const result = method(fields);
    await thrown("next" in result ? result.next() : result, Invalid);
  }

  const lacking = Object.entries(ROUTES).filter(
    ([, { method, path }]) => !requested.has(`${method} /api/v1${path.replace(/\{\w+\}/g, "{}")}`),
  );
  assert.deepEqual(Object.keys(Object.fromEntries(lacking)), [], "Add a line for each to src/routes.ts.");
});

test("memories are changed, read and forgotten", async () => {
  const [account, end] = [newAccount(), new Date("2999-01-01T12:00:00Z")];
  const saved = await kw.save({ account, text: "Lives in Berlin", kind: "fact", labels: ["home"], valid_until: end });
  const memory = saved.memory ?? "";
  assert.deepEqual(new Date((await kw.getMemory({ account, id: memory })).valid_until ?? ""), end);
  await kw.replace({ account, memory, revision: 1, valid_until: null, labels: undefined });
  const cleared = await kw.getMemory({ account, id: memory });
  assert.deepEqual([cleared.valid_until, cleared.labels], [null, ["home"]]);
  await kw.retract({ account, memory, revision: 2 });
  assert.equal((await all(kw.listRevisions({ account, id: memory, limit: 2 }))).length, 3);
  const moved = (await kw.supersede({ account, memory, revision: 3, text: "Lives in Lisbon" })).memory ?? "";
  const sam = await save(account, "Sam has the car");
  await kw.link({ account, memory: moved, to: sam.memory });
  assert.deepEqual((await kw.getMemory({ account, id: moved })).links, [sam.memory]);
  await kw.unlink({ account, memory: moved, to: sam.memory });
  const found = await kw.recall({ account, query: "lives", mode: "keyword" }, { deadlineMs: 9000 });
  assert.equal(found.results[0]?.text, "Lives in Lisbon");

  const preview = await kw.previewForget({ account, id: moved });
  const forgot = await kw.forget({ account, memory: moved, preview: preview.id });
  assert.deepEqual((await kw.getCertificate({ account, key: forgot.key })).memories, [moved]);
  await thrown(kw.getMemory({ account, id: moved }), NotFound);
  const plan = await kw.planForget({ account, about: "Sam" });
  assert.deepEqual((await kw.getForgetPlan({ account, id: plan.id })).items, plan.items);
  assert.equal((await kw.forgetAbout({ account, plan: plan.id, mute: true, about: "Sam" })).counts?.memory, 1);
  const [mute] = await all(kw.listMutes({ account }));
  assert.equal((await kw.unmute({ account, mute: mute?.id ?? "" })).outcome, "unmuted");
});

test("sources and candidates are handed in and settled", async () => {
  const [account, quote] = [newAccount(), "I have kept bees for years."];
  assert.equal((await kw.changeNamespace({ learning: "shadow" })).learning, "shadow");
  const messages = [{ role: "user", content: quote, id: "m1", observed_at: new Date() }];

  const source = await kw.propose({ account, messages, proposals: [{ decision: "save", text: "Keeps bees", quote }] });
  const [candidate] = await all(kw.listCandidates({ account }));
  assert.equal((await kw.confirm({ account, candidate: candidate?.id })).outcome, "saved");
  assert.equal((await kw.getSource({ account, id: source.id })).counts.held, 1);
  assert.equal((await kw.getLearning()).total.accepted, 1);
  const added = await kw.addSource({ account, messages: [{ role: "user", content: "I like jazz." }] });
  assert.equal((await kw.deleteSource({ account, id: added.id })).status, "cancelled");
});

test("an account is switched, shown and erased", async () => {
  const account = newAccount();
  await save(account, "Keeps bees");
  await kw.changeAccount({ account, time_zone: "Asia/Tokyo" });
  assert.equal((await kw.getAccount({ account })).time_zone, "Asia/Tokyo");
  assert.match((await kw.createPortalLink({ account })).url, /^http/);

  assert.ok((await kw.previewErasure({ account, sealed: true })).dry_run);
  assert.equal((await all(kw.listMemories({ account }))).length, 1);
  const report = await kw.erase({ account, sealed: true });
  assert.equal((await kw.getErasure({ id: report.id })).sealed, true);
  assert.equal((await all(kw.listErasures({ account })))[0]?.id, report.id);
  assert.equal((await all(kw.listSigningKeys()))[0]?.key_id, report.signature?.key_id);
});

test("a shared account is read with a key that was made for it", async () => {
  const [account, handbook] = [newAccount(), newAccount()];
  await kw.changeAccount({ account: handbook, shared: true });
  await save(handbook, "Refunds are paid within 14 days");
  const made = await kw.createKey({ account, shared: [handbook] });
  const bound = connect({ key: made.secret ?? "" });

  const found = await bound.recall({ account, query: "refunds", shared: [handbook] });

  assert.equal(found.results[0]?.account, handbook);
  assert.ok((await all(kw.listAccounts({ shared: true }))).some((each) => each.account === handbook));
  assert.equal((await kw.revokeKey({ id: made.id })).status, "revoked");
  const search = await kw.createSearch({ text: "Refunds" });
  assert.equal((await kw.getSearch({ id: search.id })).status, "running");
  assert.ok((await kw.deleteSearch({ id: search.id })).deleted);
});
