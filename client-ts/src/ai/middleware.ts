import type { LanguageModelMiddleware } from "ai";

import { MARK } from "../turns/marks.js";
import { aiSdk } from "./prompt.js";
import type { OpenTurn, OpenTurns } from "./turns.js";

type Wrapped = Parameters<NonNullable<LanguageModelMiddleware["wrapStream"]>>[0];
type Model = Wrapped["model"];
type Params = Wrapped["params"];
type Content = Awaited<ReturnType<Model["doGenerate"]>>["content"][number];
type Chunk = Awaited<ReturnType<Model["doStream"]>>["stream"] extends ReadableStream<infer Each> ? Each : never;

// Each becomes a part of the history. Reasoning needs no mark, since it never outlasts its turn or its reply.
const MARKED = new Set(["text", "text-start", "tool-call", "file", "custom"]);
// The SDK keeps only the latest metadata of a streamed part, so these need the mark if they bring any.
const MARKED_AGAIN = new Set(["text-delta", "text-end"]);

export function memoryMiddleware(turns: OpenTurns): LanguageModelMiddleware {
  async function call<T>(model: Model, params: Params, send: (params: Params, reply: Reply) => Promise<T>): Promise<T> {
    const open = await turns.for(params.prompt, params.abortSignal);
    try {
      const toolSchemas = /^(openai|azure)\./.test(model.provider) ? "strict" : "plain";
      const prepared = await open.turn.prepare(aiSdk, params, { toolSchemas, contextIn: "message" });
      turns.keep(open);
      return await send(prepared, new Reply(turns, open));
    } catch (error) {
      // The SDK may send the same step again, and the targets of the turn's searches are good only in its run.
      const mayGoOn = open.replies > 0 && (error as { isRetryable?: unknown } | undefined)?.isRetryable === true;
      if (!mayGoOn) await turns.finish(open, "failed");
      throw error;
    }
  }

  return {
    specificationVersion: "v4",

    wrapGenerate: ({ model, params }) =>
      call(model, params, async (params, reply) => {
        const result = await model.doGenerate(params);
        const content = result.content.map((part) => reply.marked(part));
        await reply.end(result.finishReason.unified === "error");
        return { ...result, content };
      }),

    wrapStream: ({ model, params }) =>
      call(model, params, async (params, reply) => {
        const result = await model.doStream(params);
        return { ...result, stream: followed(result.stream, reply) };
      }),
  };
}

/** One reply of the model. The turn ends with the first that waits for no tool. */
class Reply {
  readonly #mark;
  #ended = false;

  constructor(
    private readonly turns: OpenTurns,
    private readonly open: OpenTurn,
  ) {
    this.#mark = open.turn.mark();
    open.calls.clear();
  }

  marked<Part extends Content | Chunk>(part: Part): Part {
    if (part.type === "tool-call" && !part.providerExecuted) this.open.calls.add(part.toolCallId);
    const metadata = "providerMetadata" in part ? part.providerMetadata : undefined;
    if (!MARKED.has(part.type) && !(metadata && MARKED_AGAIN.has(part.type))) return part;
    return { ...part, providerMetadata: { ...metadata, [MARK]: this.#mark } };
  }

  async end(failed: boolean): Promise<void> {
    if (this.#ended) return;
    this.#ended = true;
    this.open.replies++;
    if (failed || !this.open.calls.size) await this.turns.finish(this.open, failed ? "failed" : "answered");
  }
}

/** The turn is finished before the stream is, since a serverless runtime may stop once its response has ended. */
function followed(stream: ReadableStream<Chunk>, reply: Reply): ReadableStream<Chunk> {
  const reader = stream.getReader();
  let failed = false;
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await reader.read().catch(async (error: unknown) => {
        await reply.end(true);
        throw error;
      });
      if (done) {
        await reply.end(true);
        return controller.close();
      }
      failed ||= value.type === "error";
      if (value.type === "finish") await reply.end(failed || value.finishReason.unified === "error");
      controller.enqueue(reply.marked(value));
    },
    async cancel(reason) {
      await Promise.all([reply.end(true), reader.cancel(reason)]);
    },
  });
}
