import { Unavailable } from "./errors.js";
import type { Exchange } from "./wire.js";

const LAST_LINE = /\n\],"sha256":"[0-9a-f]{64}"\}\n$/;
const TAIL_BYTES = 100;

/** An export's bytes as they arrive. The stream fails if they stop before the line that holds the checksum. */
export function wholeExport(body: ReadableStream<Uint8Array>, exchange: Exchange): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  let tail = "";
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await exchange
        .wait(() => reader.read())
        .catch((error: unknown) => {
          exchange.signal?.throwIfAborted();
          throw error;
        });
      if (!done) {
        tail = (tail + String.fromCharCode(...value.subarray(-TAIL_BYTES))).slice(-TAIL_BYTES);
        controller.enqueue(value);
      } else if (LAST_LINE.test(tail)) controller.close();
      else throw new Unavailable("The export was cut short. Discard what arrived, and export again.");
    },
    cancel: (reason) => reader.cancel(reason),
  });
}
