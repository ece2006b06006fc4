import type { components } from "./generated/schema.js";

/** Every shape of the API, by its name in the OpenAPI schema. */
export type Schemas = components["schemas"];
export type Operation = keyof Schemas["Operations"];
/** The fields of an operation's path, query and body, in one object. */
export type Input<O extends Operation> = Schemas["Operations"][O]["input"];
export type Answer<O extends Operation> = Schemas["Operations"][O]["answer"];

export type Memory = Schemas["Memory"];
export type Part = Schemas["Part"];
export type Problem = Schemas["Problem"];
export type Receipt = Schemas["Receipt"];
