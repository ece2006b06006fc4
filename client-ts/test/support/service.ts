/** The service that pytest has started, with a namespace for this file alone. All test data is fictional. */

import assert from "node:assert/strict";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { TestContext } from "node:test";

import { type ClientOptions, Keepwell } from "../../src/index.js";

assert.ok(process.env.KEEPWELL_URL, "Run these tests with `pytest tests/client_ts`, which starts a service.");
export const { KEEPWELL_URL: url, KEEPWELL_KEY: key } = process.env;

export const connect = (options: Partial<ClientOptions> = {}) =>
  new Keepwell({ url, key, timeoutMs: 60_000, ...options });
export const kw = connect();
export const newAccount = () => `ada-${crypto.randomUUID()}`;

export async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

export async function texts(account: string): Promise<string[]> {
  return (await all(kw.listMemories({ account }))).map((memory) => memory.text);
}

export async function save(account: string, text: string) {
  const { memory, revision } = await kw.save({ account, text, kind: "fact" });
  assert.ok(memory && revision);
  return { memory, revision };
}

export async function thrown<E>(work: Promise<unknown>, kind: new (...fields: never[]) => E): Promise<E> {
  const error = await work.then(
    () => assert.fail(`${kind.name} was not thrown`),
    (error: unknown) => error,
  );
  if (!(error instanceof kind)) throw error;
  return error;
}

export type Handler = (request: IncomingMessage, body: string, response: ServerResponse) => Promise<void> | void;

/** A server on loopback that lasts as long as the test. */
export async function serve(t: TestContext, handle: Handler) {
  const server = createServer((request, response) => {
    all<Buffer>(request)
      .then((chunks) => handle(request, Buffer.concat(chunks).toString(), response))
      .catch((error: unknown) => response.writeHead(400).end(JSON.stringify({ error: { message: String(error) } })));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  t.after(close);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}

/** The address of a server that has just stopped. */
export async function nowhere(t: TestContext): Promise<string> {
  const server = await serve(t, () => {});
  await server.close();
  return server.url;
}
