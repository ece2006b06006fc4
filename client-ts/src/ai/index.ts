/** Memory for Vercel's AI SDK. Only this entry point needs the package `ai`. */

import { gateway, isStepCount, jsonSchema, wrapLanguageModel } from "ai";
import type { LanguageModel, StopCondition, Tool, ToolSet } from "ai";

import type { Keepwell } from "../client.js";
import type { Json } from "../json.js";
import { MARK } from "../turns/marks.js";
import type { TurnOptions } from "../turns/session.js";
import { COMMIT, execute, FORGET, SEARCH, TOOLS } from "../turns/tools.js";
import type { Turn } from "../turns/turn.js";
import { memoryMiddleware } from "./middleware.js";
import { OpenTurns } from "./turns.js";

const MOST_STEPS = 20;

export type MemoryTools = Record<typeof SEARCH | typeof COMMIT | typeof FORGET, Tool<Json, Json>>;
// As the SDK types its own conditions, which fit any tools.
// eslint-disable-next-line @typescript-eslint/no-explicit-any
type Stop = StopCondition<any, any>;

/** A turn's options, and these. `user_message` is by default the text of the last user message. */
export interface MemoryOptions<Tools extends ToolSet> extends Omit<TurnOptions, "signal"> {
  model: LanguageModel;
  /** Your own, which are offered beside the memory tools. */
  tools?: Tools;
  /** By default, after 20 steps. */
  stopWhen?: Stop | Stop[];
  /** Gets each turn before its first call to the model, for `allow`, `learnFrom`, and later `receipts` and `problem`. */
  onTurn?: (turn: Turn) => unknown;
}

export interface WithMemory<Tools extends ToolSet> {
  model: ReturnType<typeof wrapLanguageModel>;
  tools: Tools & MemoryTools;
  stopWhen: Stop;
}

/** Spread the result into `generateText`, `streamText` or a `ToolLoopAgent`. It serves any number of turns. */
export function withMemory<Tools extends ToolSet = Record<never, never>>(
  client: Keepwell,
  { model, tools, stopWhen = isStepCount(MOST_STEPS), onTurn, ...options }: MemoryOptions<Tools>,
): WithMemory<Tools> {
  const taken = TOOLS.find((name) => tools && name in tools);
  if (taken) throw new TypeError(`tools: the name ${taken} is taken by a memory tool.`);
  const turns = new OpenTurns(client, options, onTurn);
  const provider = globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway;

  return {
    model: wrapLanguageModel({
      model: typeof model === "string" ? provider.languageModel(model) : model,
      middleware: memoryMiddleware(turns),
    }),
    tools: { ...tools, ...Object.fromEntries(TOOLS.map((name) => [name, memoryTool(name, turns)])) } as Tools &
      MemoryTools,
    async stopWhen(state) {
      const stops = await Promise.all([stopWhen].flat().map(async (condition) => condition(state)));
      if (!stops.includes(true)) return false;
      const open = turns.ofReply(state.steps.at(-1)?.content ?? []);
      if (open) await turns.finish(open, "answered");
      return true;
    },
  };
}

/** The middleware gives it its description and schema, which come from the service. So does the check of its input. */
function memoryTool(name: string, turns: OpenTurns): Tool<Json, Json> {
  return {
    inputSchema: jsonSchema<Json>({ type: "object" }),
    async execute(input, { toolCallId: id, messages }) {
      const { content, mark } = await execute(turns.ofCall(id, messages)?.session, { id, name, arguments: input });
      return { ...content, [MARK]: mark };
    },
  };
}
