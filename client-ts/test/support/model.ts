/** A scripted language model behind the HTTP APIs of OpenAI and Anthropic. */

import assert from "node:assert/strict";
import type { TestContext } from "node:test";

import type { Json } from "../../src/json.js";
import { Providers, type Reply } from "./providers.js";
import { serve } from "./service.js";

/** It gets the latest tool result that the model was given. */
export type Step = Reply | ((result: Json) => Reply | Promise<Reply>);

export const call = (name: string, fields: Json | string): Reply => ({ calls: [[name, fields]] });
export const search = (query: string) => call("search_memory", { query });
export const commit = (action: string, fields: Json) => call("commit_memory", { action, ...fields });

/** A commit on the result of the latest search whose text holds `of`. */
export function change(action: string, of: string, fields: Json): Step {
  return ({ results }) => {
    const found = (results as { text: string; target: string }[]).find(({ text }) => text.includes(of));
    return commit(action, { target: found?.target, ...fields });
  };
}

export async function startModel(t: TestContext) {
  const providers = new Providers();
  const requests: Json[] = [];
  const script: Step[] = [];
  const { url } = await serve(t, async (request, body, response) => {
    const provider = providers.at(request.url);
    const asked = provider.accept(JSON.parse(body) as Json);
    requests.push(asked);
    const step = script.shift() ?? { text: "Very well." };
    const reply = typeof step === "function" ? await step(model.result) : step;
    const headers = { "Content-Type": asked.stream ? "text/event-stream" : "application/json", "retry-after-ms": "1" };
    if (reply.status) return void response.writeHead(reply.status, headers).end('{"error": {"message": "Scripted."}}');
    const answer = provider.answer(asked, reply);
    response.writeHead(200, headers);
    if (!Array.isArray(answer)) return void response.end(JSON.stringify(answer));
    for (const event of reply.hangs ? answer.slice(0, -2) : answer)
      response.write(`data: ${JSON.stringify(event)}\n\n`);
    if (!reply.hangs) response.end();
  });
  const model = {
    url: `${url}/v1`,
    /** Each with the items that it refers to by id filled in. */
    requests,
    script,
    get last(): Json {
      return requests.at(-1) ?? {};
    },
    /** All of the latest request, but for the tools' descriptions. */
    get seen(): string {
      return JSON.stringify({ ...this.last, tools: undefined });
    },
    get result(): Json {
      const item = ((this.last.input ?? this.last.messages) as Json[]).at(-1) ?? {};
      const content = item.output ?? (Array.isArray(item.content) ? (item.content.at(-1) as Json) : item).content;
      return typeof content === "string" && content.startsWith("{") ? (JSON.parse(content) as Json) : {};
    },
    /** That the latest request holds all of `present` and none of `absent`. */
    saw(present: string[], absent: string[] = []): void {
      const found = [...present, ...absent].filter((word) => this.seen.includes(word));
      assert.deepEqual(found, present, `It saw ${found.join()} in ${this.seen}`);
    },
  };
  return model;
}

export type Model = Awaited<ReturnType<typeof startModel>>;
