import type { Store } from '../store/store.ts';
import { digest } from '../text/json.ts';

const MOST_TRIES = 5;
const LONGEST_QUEUE = 16;
/** How long failed tries count. */
export const TRIES_WINDOW_MS = 5 * 60_000;

/** Why a passphrase did not sign anyone in. It was checked only if it is `wrong`. */
export type Refusal = 'wrong' | 'locked' | 'busy';

/**
 * Rations the checks of passphrases. An address cannot tell a guesser from an approver, since both may be on
 * loopback or behind one proxy. So a browser that holds a pass has tries and a queue of its own, and all
 * other browsers share theirs.
 */
export class Tries {
  readonly #store: Store;
  readonly #queues = new Map<string | undefined, { last: Promise<unknown>; length: number }>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** Runs `isRight` in its turn, if a try is left for this name, or for this valid pass. */
  async check(
    name: string,
    pass: string | undefined,
    isRight: () => Promise<boolean>,
  ): Promise<'right' | Refusal> {
    const queue = this.#queues.get(pass) ?? { last: Promise.resolve(), length: 0 };
    if (queue.length >= LONGEST_QUEUE) return 'busy';
    this.#queues.set(pass, queue);
    queue.length += 1;
    // A check takes 64 MB, so each queue runs one at a time.
    const turn = queue.last.then(() => this.#count(digest(pass ? [name, pass] : name), isRight));
    queue.last = turn.catch(() => {});
    try {
      return await turn;
    } finally {
      queue.length -= 1;
      if (queue.length === 0) this.#queues.delete(pass);
    }
  }

  /** Gives a name its tries back. */
  async reset(name: string): Promise<void> {
    const sql = await this.#store.open();
    await sql`DELETE FROM askfirst_tries WHERE name = ${digest(name)}`;
  }

  /** `counter` is a digest, because people type passphrases into the name field. */
  async #count(counter: string, isRight: () => Promise<boolean>): Promise<'right' | Refusal> {
    const sql = await this.#store.open();
    const now = Date.now();
    await sql`DELETE FROM askfirst_tries WHERE expires_at <= ${now}`;
    // Counted before it is checked, so that guesses sent to several replicas cannot all slip under the limit.
    const counted = await sql`
      INSERT INTO askfirst_tries (name, tries, expires_at) VALUES (${counter}, 1, ${now + TRIES_WINDOW_MS})
      ON CONFLICT (name) DO UPDATE SET tries = askfirst_tries.tries + 1
      WHERE askfirst_tries.tries < ${MOST_TRIES} RETURNING tries`;
    if (counted.length === 0) return 'locked';
    if (!(await isRight())) return 'wrong';
    await sql`DELETE FROM askfirst_tries WHERE name = ${counter}`;
    return 'right';
  }
}
