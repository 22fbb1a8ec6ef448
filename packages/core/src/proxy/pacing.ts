const NEWLINE = 0x0a;
/** Past this many bytes, a reply goes on only in its turn. */
const LONG_REPLY = 128 * 1024;
/** One that arrives slowly holds up the next for no longer than this. */
const LONGEST_TURN_MS = 1000;
/** Each reply leaves several copies behind, which the collector would let pile up. So it is run after this many bytes. */
const COLLECT_AFTER = 16 * 2 ** 20;

/** Has the long replies of a remote server read one at a time, and no faster than the client takes them. */
export class Pacing {
  readonly #caughtUp: () => Promise<void> | undefined;
  #last: Promise<void> = Promise.resolve();
  #uncollected = 0;

  constructor(caughtUp: () => Promise<void> | undefined) {
    this.#caughtUp = caughtUp;
  }

  paced(body: ReadableStream<Uint8Array>, declared = 0): ReadableStream<Uint8Array> {
    let length = declared;
    let endTurn: (() => void) | undefined;
    const reader = body.getReader();
    const pull = async (out: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
      if (length > LONG_REPLY) endTurn ??= await this.#turn();
      const { done, value } = await reader.read();
      length += value?.length ?? 0;
      if (endTurn) this.#uncollected += value?.length ?? 0;
      if (done) out.close();
      else out.enqueue(value);
      if (!done && !value.includes(NEWLINE)) return;
      endTurn?.();
      [length, endTurn] = [0, undefined];
    };
    // With no room to read ahead, what waits its turn stays in the network's buffers.
    return new ReadableStream({ pull, cancel: (reason) => reader.cancel(reason) }, { highWaterMark: 0 });
  }

  async #turn(): Promise<() => void> {
    const before = this.#last;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#last = promise;
    await before;
    // By then the reply before has been handed to the client.
    await new Promise(setImmediate);
    await this.#caughtUp();
    if (this.#uncollected > COLLECT_AFTER) {
      this.#uncollected = 0;
      Bun.gc(true);
    }
    const timer = setTimeout(resolve, LONGEST_TURN_MS).unref();
    return () => {
      clearTimeout(timer);
      resolve();
    };
  }
}
