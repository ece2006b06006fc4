export type { CallOptions } from "./calls.js";
export { Keepwell } from "./client.js";
export type { ClientOptions } from "./delivery.js";
export {
  Conflict,
  ContextStale,
  Forbidden,
  Invalid,
  KeepwellError,
  NotFound,
  OutcomeUnknown,
  PartitionErased,
  RateLimited,
  Refused,
  RunEnded,
  Unauthenticated,
  Unavailable,
  ValueForgotten,
} from "./errors.js";
export type { TurnOptions } from "./turns/session.js";
export type { Turn } from "./turns/turn.js";
export type { Answer, Input, Memory, Operation, Part, Problem, Receipt, Schemas } from "./types.js";
