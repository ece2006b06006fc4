// Every call that Keepwell supports, made by mem0's npm client. Its people are fictional.
import assert from "node:assert/strict";
import { MemoryClient, MemoryNotFoundError, ValidationError } from "mem0ai";

const { HOST: host, KEY: apiKey } = process.env;
const elsewhere = [];
const realFetch = globalThis.fetch;
globalThis.fetch = async (url, options) => {
  if (url.startsWith(`${host}/`)) return realFetch(url, options);
  elsewhere.push(url);
  throw new Error("This test lets nothing leave for another host.");
};

const client = new MemoryClient({ apiKey, host });
const filters = { user_id: "ada" };
const texts = ({ results }) => results.map((each) => each.memory);
const said = (content, role = "user") => ({ role, content });
await client.ping();

const photo = { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } };
const messages = [said("Keeps bees"), said(photo), said("I have no allergies", "assistant"), said("Rows")];
const options = { userId: "ada", agentId: "coach", metadata: { hiveCount: 3 }, infer: false, source: "OPENCLAW" };
const [bees, reply, rows] = (await client.add(messages, options)).results.map((each) => each.id);
await client.add([said("Had a gym pass")], { userId: "ada", infer: false, expirationDate: "2020-01-01" });
await client.add([said("Skis")], { userId: "bob", infer: false });

const got = await client.get(bees);
assert.deepEqual([got.memory, got.userId, got.agentId, got.metadata], ["Keeps bees", "ada", "coach", { hiveCount: 3 }]);
assert.equal((await client.get(reply)).role, "assistant");
assert.deepEqual(texts(await client.getAll({ filters, page: 2, pageSize: 2 })), ["Rows"]);
const flat = { ...filters, hiveCount: { gte: 3 } };
assert.deepEqual(texts(await client.search("bees", { filters: flat, topK: 1, source: "OPENCLAW" })), ["Keeps bees"]);
assert.deepEqual(texts(await client.search("gym", { filters, topK: 1, showExpired: true })), ["Had a gym pass"]);

await client.update(bees, { text: "Keeps hens" });
await client.batchUpdate([{ memoryId: rows, text: "Sails" }]);
assert.deepEqual((await client.history(bees)).map((each) => each.newMemory), ["Keeps bees", "Keeps hens"]);
await client.delete(bees, { deleteLinked: true });
await assert.rejects(client.get(bees), MemoryNotFoundError);
await client.batchDelete([reply]);
assert.deepEqual(texts(await client.getAll({ filters })), ["Sails"]);

const queued = await client.add([said("I live in Tartu.")], { userId: "ada" });
assert.deepEqual([queued.status, typeof queued.eventId], ["PENDING", "string"]);
await assert.rejects(client.add([said("I ski.")], { userId: "ada", customInstructions: "No sport" }), ValidationError);
// The client sends this object as "[object Object]".
await assert.rejects(client.deleteAll({ userId: "ada", filters: { agent_id: "chef" } }), ValidationError);

await client.deleteAll({ userId: "ada" });
assert.deepEqual((await client.users()).results.map((each) => each.name), ["bob"]);
await client.deleteUsers({ userId: "bob" });
assert.equal((await client.users()).count, 0);
assert.deepEqual(elsewhere, []);
console.log("done");
