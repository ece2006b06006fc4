import { ROUTES } from "./generated/routes.js";
import { type Json, sendable } from "./json.js";
import type { Operation } from "./types.js";

export interface CallOptions {
  signal?: AbortSignal;
  /** The idempotency key of a write that takes one. By default it is random. */
  key?: string;
  /** For a recall, a context or a search: work that would miss it is skipped, and named in `degraded`. */
  deadlineMs?: number;
  /** When the change was asked for, in milliseconds on this machine's clock, if that was before this call. */
  issued?: number;
  /** A run's token, which its tools take in place of the client's key. */
  token?: string;
  /** Gives a fresh token once that one has expired. */
  renewToken?: () => Promise<string>;
}

/** What the schema cannot say about a route. */
export interface Traits {
  /** By default, every route but a GET. */
  writes?: boolean;
  /** Whether the client fills in `issued_at`. By default, wherever it goes with an idempotency key. */
  stamped?: boolean;
}

interface Route {
  method: string;
  path: string;
  /** The format of each. */
  inPath: Readonly<Record<string, string>>;
  inQuery: readonly string[];
  hasBody: boolean;
  takesKey: boolean;
  takesIssuedAt: boolean;
  /** Fields by which an answer is told from a proxy's or another server's. */
  answerHas: readonly string[];
}

export const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
export const PRINTABLE = /^[ -~]+$/;

/** One request, in a form that can be delivered any number of times. */
export class Call {
  readonly route: Route;
  /** The path and the query. */
  readonly target: string;
  readonly body: Json | undefined;
  readonly headers: Record<string, string> = { Accept: "application/json", "Content-Type": "application/json" };
  readonly writes: boolean;
  readonly stamped: boolean;
  readonly issued: number;
  readonly renewToken: CallOptions["renewToken"];
  token: string | undefined;
  keys: readonly string[] = [];
  errLate = false;
  /** An attempt may have reached the service, and no answer said what became of it. */
  inDoubt = false;

  constructor(operation: Operation, input: unknown, options: CallOptions, traits: Traits = {}) {
    const route: Route = (this.route = ROUTES[operation]);
    // A copy, so that a caller who changes its values afterwards does not change what a retry sends.
    const fields = sendable(asFields(input));
    const path = route.path.replace(/\{(\w+)\}/g, (_, name: string) => segment(name, fields[name], route.inPath[name]));
    const rest = Object.entries(fields).filter(([name]) => !Object.hasOwn(route.inPath, name));
    const inQuery = ([name]: [string, unknown]) => !route.hasBody || route.inQuery.includes(name);
    this.target = path + query(rest.filter(inQuery));
    this.body = route.hasBody ? Object.fromEntries(rest.filter((field) => !inQuery(field))) : undefined;
    this.writes = traits.writes ?? route.method !== "GET";
    this.stamped = (traits.stamped ?? (route.takesKey && route.takesIssuedAt)) && !fields.issued_at;
    this.issued = options.issued ?? Date.now();
    this.token = options.token;
    this.renewToken = options.renewToken;
    if (this.writes && route.takesKey) this.#name(options.key ?? crypto.randomUUID());
    else if (options.key !== undefined) throw new TypeError(`key: ${operation} takes no idempotency key.`);
    if (options.deadlineMs !== undefined) this.headers["Keepwell-Timeout"] = String(Math.floor(options.deadlineMs));
  }

  #name(key: string): void {
    if (typeof key !== "string" || key.length > 255 || !PRINTABLE.test(key)) {
      throw new TypeError("key: must be 1 to 255 printable ASCII characters.");
    }
    this.keys = [key];
    this.headers["Idempotency-Key"] = JSON.stringify(key);
  }
}

export function asFields(input: unknown = {}): object {
  if (typeof input === "object" && input !== null && !Array.isArray(input)) return input;
  throw new TypeError('Give the fields as one object, such as { account: "ada" }.');
}

/** Other text could name another route. */
function segment(name: string, value: unknown, format: string | undefined): string {
  const text = typeof value === "string" || typeof value === "number" ? String(value) : "";
  if (format === "uuid" ? UUID.test(text) : /^(?!\.\.?$)[^/]+$/.test(text)) return encoded(name, text);
  throw new TypeError(`${name}: must be ${format === "uuid" ? "a UUID" : "a name or an id"}, as the service gave it.`);
}

function query(fields: [string, unknown][]): string {
  const pairs = fields.flatMap(([name, value]) =>
    [value ?? []].flat().map((each) => `${encoded(name, name)}=${encoded(name, each)}`),
  );
  return pairs.length ? `?${pairs.join("&")}` : "";
}

/** `URLSearchParams` would mend half a character, and `String` an object, and so name another account. */
function encoded(name: string, value: unknown): string {
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  if (typeof value === "string" && !/\p{Surrogate}/u.test(value)) return encodeURIComponent(value);
  throw new TypeError(`${name}: must be well-formed text, a number or a boolean.`);
}
