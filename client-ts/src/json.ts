export type Json = Record<string, unknown>;

/** Whether it is a plain object, also one from another realm. */
export function isJson(value: unknown): value is Json {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export function listed(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** The object that a value is, or that it holds as JSON text. */
export function objectIn(value: unknown): Json | undefined {
  try {
    const read: unknown = typeof value === "string" ? JSON.parse(value) : value;
    return isJson(read) ? read : undefined;
  } catch {
    return undefined;
  }
}

/** A deep copy of lists and plain objects. Anything else, such as a file's bytes, is shared. */
export function copied<T>(value: T): T {
  if (Array.isArray(value)) return value.map(copied) as T;
  if (!isJson(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, copied(each)])) as T;
}

/** A copy as JSON holds it. `JSON.stringify` alone would turn a bad number or date into null, which clears a field. */
export function sendable(fields: object): Json {
  function check(this: Json, name: string, value: unknown): unknown {
    const given = this[name];
    const isLost =
      (typeof given === "number" && !Number.isFinite(given)) ||
      (given instanceof Date && value === null) ||
      value instanceof Map ||
      value instanceof Set ||
      ["bigint", "function", "symbol"].includes(typeof value);
    if (isLost) throw new TypeError(`${name}: this value cannot be sent as JSON.`);
    return value;
  }
  return JSON.parse(JSON.stringify(fields, check)) as Json;
}
