import type { Waiter } from './callers.ts';
import { putQuestion } from './questions.ts';
import type { Json } from './settings.ts';

/** A client's roots are asked for again once they are this old. */
const FRESH_MS = 60_000;
/** How long a server has to come for the roots, and then to take them in. */
const COLLECT_MS = 1000;
const APPLY_MS = 100;

/**
 * A 2025 server may ask for roots as it starts, when no client is there to ask. So before its next
 * call, the caller's roots are fetched and the server is told that they have changed.
 */
export class RootsHandover {
  readonly #server: string;
  readonly #announce: () => Promise<unknown>;
  #wanted = false;
  #known: Json | undefined;
  #askedAt = Number.NEGATIVE_INFINITY;
  #collected: (() => void) | undefined;
  #running: Promise<void> | undefined;

  constructor(server: string, announce: () => Promise<unknown>) {
    this.#server = server;
    this.#announce = announce;
  }

  /** Whether the server's next `roots/list` is the one that it was told to make. */
  get expected(): boolean {
    return this.#collected !== undefined;
  }

  /** Answers a `roots/list` that belongs to no call. An empty list would take a server's folders away. */
  answer(): Json {
    this.#wanted = true;
    this.#collected?.();
    if (!this.#known) throw new Error('No client is connected yet. Its roots will be announced.');
    return this.#known;
  }

  /** Has the roots fetched again before the next call. */
  forget(): void {
    this.#askedAt = Number.NEGATIVE_INFINITY;
  }

  /** What a call has to wait for, if anything. */
  before({ client }: Waiter): Promise<void> | undefined {
    const due = this.#wanted && client?.capabilities.roots && performance.now() - this.#askedAt > FRESH_MS;
    if (!due) return this.#running;
    this.#askedAt = performance.now();
    this.#running = Promise.try(() => putQuestion(this.#server, client, { method: 'roots/list' }))
      .then((roots) => this.#handOver(roots))
      .catch(() => {})
      .finally(() => {
        this.#running = undefined;
        this.#collected = undefined;
      });
    return this.#running;
  }

  async #handOver(roots: Json): Promise<void> {
    if (Bun.deepEquals(roots, this.#known)) return;
    this.#known = roots;
    const collected = new Promise<void>((resolve) => {
      this.#collected = resolve;
    });
    await this.#announce();
    await Promise.race([collected, Bun.sleep(COLLECT_MS)]);
    await Bun.sleep(APPLY_MS);
  }
}
