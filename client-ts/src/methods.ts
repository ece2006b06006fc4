/** What turns an operation of the schema into a method of the client. */

import { asFields, Call, type CallOptions, type Traits } from "./calls.js";
import { type ClientOptions, Courier } from "./delivery.js";
import { refusal, type Refused, Unavailable } from "./errors.js";
import type { Answer, Input, Operation, Receipt, Schemas } from "./types.js";

/** The fields may be left out where none is required. */
export type Method<Fields, Result> =
  Record<never, never> extends Fields
    ? (fields?: Fields, options?: CallOptions) => Result
    : (fields: Fields, options?: CallOptions) => Result;

type Listed<O extends Operation> = Answer<O> extends { results: (infer Item)[] } ? Item : never;
type Commit = Input<"commit">;
type ActionFields<A extends Commit["action"]> = Omit<Extract<Commit, { action: A }>, "action">;
type KeyOptional<Item> = Item extends unknown ? Omit<Item, "key"> & { key?: string } : never;
export type Batch = Omit<Schemas["Batch"], "commits"> & { commits: KeyOptional<Schemas["Batch"]["commits"][number]>[] };

export class Methods {
  readonly #courier: Courier;

  constructor(options: ClientOptions) {
    this.#courier = new Courier(options);
  }

  protected route<O extends Operation>(operation: O, traits?: Traits): Method<Input<O>, Promise<Answer<O>>> {
    return (fields?: unknown, options?: CallOptions) => this.#call<Answer<O>>(operation, fields, options, traits);
  }

  /** A route whose `fixed` fields give it a meaning of its own. */
  protected variant<Fields, Result>(operation: Operation, fixed: object, traits?: Traits) {
    return async (fields: Fields, options?: CallOptions): Promise<Result> =>
      this.#call(operation, { ...asFields(fields), ...fixed }, options, traits);
  }

  protected action<A extends Commit["action"]>(action: A) {
    return this.variant<ActionFields<A>, Receipt>("commit", { action });
  }

  /** An iterator that fetches its pages as it goes. */
  protected pages<O extends Operation>(operation: O): Method<Input<O>, AsyncGenerator<Listed<O>, void>> {
    const read = (fields: object, options?: CallOptions) =>
      this.#call<{ results: Listed<O>[]; next?: string | null }>(operation, fields, options);
    return async function* (fields?: unknown, options?: CallOptions) {
      for (let query = asFields(fields); ;) {
        const page = await read(query, options);
        yield* page.results;
        if (!page.next) return;
        query = { ...query, cursor: page.next };
      }
    };
  }

  protected download<O extends Operation>(operation: O) {
    return async (fields: Input<O>, options: CallOptions = {}): Promise<ReadableStream<Uint8Array>> =>
      this.#courier.download(new Call(operation, fields, options), options.signal);
  }

  protected batch() {
    return async (batch: Batch, options: CallOptions = {}): Promise<(Receipt | Refused)[]> => {
      const commits = batch.commits.map((commit) => ({ ...commit, key: commit.key ?? crypto.randomUUID() }));
      const call = new Call("commit_batch", { ...batch, commits }, options, { stamped: true });
      call.keys = commits.map((commit) => commit.key);
      return this.#courier.deliver(call, options.signal, (answer) =>
        (answer as Answer<"commit_batch">).results.map((result) => {
          if (!("code" in result)) return result;
          if (result.status < 500) return refusal(result);
          call.inDoubt = true;
          throw new Unavailable(refusal(result).message);
        }),
      );
    };
  }

  async #call<T>(operation: Operation, fields: unknown, options: CallOptions = {}, traits?: Traits): Promise<T> {
    return this.#courier.deliver<T>(new Call(operation, fields, options, traits), options.signal);
  }
}
