/** A proxy to the service, which loses or replaces the answers that it is told to. */

import type { IncomingHttpHeaders } from "node:http";
import type { TestContext } from "node:test";

import type { ClientOptions } from "../../src/index.js";
import { connect, serve, url } from "./service.js";

/** It gets a function that forwards the request. If it gives no answer, the connection is closed. */
export type Fault = (forward: () => Promise<Response>) => Promise<Response | void> | Response | void;

/** The service commits, and the connection closes before its answer. */
export const cut: Fault = async (forward) => void (await forward());
/** The request never arrives. */
export const lose: Fault = () => {};
const pass: Fault = (forward) => forward();

export function answer(status: number, body: unknown = null, headers: Record<string, string> = {}): Fault {
  return () => Response.json(body, { status, headers });
}

export function problem(status: number, code: string, headers?: Record<string, string>): Fault {
  return answer(status, { status, code, detail: "As scripted." }, headers);
}

export async function startProxy(t: TestContext) {
  const faults: [string, Fault][] = [];
  const seen: { path: string; headers: IncomingHttpHeaders; body: string; at: number }[] = [];
  const server = await serve(t, async ({ method, url: target = "", headers }, body, response) => {
    const path = target.split("?")[0] ?? "";
    seen.push({ path, headers, body, at: performance.now() });
    const kept = Object.entries(headers).filter(([name]) => !["host", "connection", "content-length"].includes(name));
    const forward = () => fetch(url + target, { method, headers: kept as [string, string][], body: body || undefined });
    const position = faults.findIndex(([ending]) => path.endsWith(ending));
    const fault = position < 0 ? undefined : faults.splice(position, 1)[0]?.[1];
    const given = await (fault ?? pass)(forward);
    if (!given) return void response.destroy();
    response.sendDate = false;
    const relayed = [...given.headers].filter(([name]) => /^(content-type|date|retry-after|location)$/.test(name));
    response.writeHead(given.status, Object.fromEntries(relayed));
    for await (const chunk of given.body ?? []) response.write(chunk);
    response.end();
  });
  return {
    /** Each fault meets one request whose path ends so. */
    on: (ending: string, ...more: Fault[]) => faults.push(...more.map((fault): [string, Fault] => [ending, fault])),
    sent: (ending: string) => seen.filter(({ path }) => path.endsWith(ending)),
    /** By default it makes one attempt. */
    connect: (options: Partial<ClientOptions> = {}) => connect({ url: server.url, retries: 0, ...options }),
  };
}
