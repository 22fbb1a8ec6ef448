import type { BaseContext } from '../define/context.ts';

/** Whoever waits for a request: the context of their call. */
export type Waiter = Pick<BaseContext, 'user' | 'signal' | 'progress' | 'client'>;

/** One request in flight. */
export interface Ticket {
  readonly caller: Waiter;
  /** The tool or prompt that it calls. */
  readonly subject: string;
  /** How many of the server's questions it carries now. */
  questions: number;
}

/** How long a question waits for the other calls to end, before it goes to the likeliest. */
const SETTLE_MS = 250;
const POLL_MS = 20;

/**
 * The requests in flight on one connection. A 2025 server does not say which of them a question or a
 * log line belongs to, so it is worked out here. Between two users that would be a guess, since a server may
 * still ask about a call that was cancelled or has ended. So once two have called, nobody gets either.
 */
export class Callers {
  readonly #open = new Set<Ticket>();
  readonly #knownToAsk = new Set<string>();
  readonly #unplaced: object[] = [];
  #last: Waiter | undefined;
  #severalUsers = false;

  get busy(): boolean {
    return this.#open.size > 0;
  }

  enter(caller: Waiter, subject: string): Ticket {
    const ticket = { caller, subject, questions: 0 };
    this.#severalUsers ||= this.#last !== undefined && this.#last.user.name !== caller.user.name;
    this.#last = caller;
    this.#open.add(ticket);
    return ticket;
  }

  leave(ticket: Ticket): void {
    this.#open.delete(ticket);
  }

  /** Who gets a log line. */
  listener(): Waiter | undefined {
    return this.#severalUsers ? undefined : ([...this.#open].at(-1)?.caller ?? this.#last);
  }

  /**
   * The request that a question belongs to. It was in flight when the question came, and cannot end
   * before the answer, so each other request that ends narrows the choice.
   */
  async asker(signal: AbortSignal): Promise<Ticket | undefined> {
    const question = {};
    const started = performance.now();
    let candidates = [...this.#open];
    this.#unplaced.push(question);
    try {
      for (; !signal.aborted && !this.#severalUsers; await Bun.sleep(POLL_MS)) {
        candidates = candidates.filter((ticket) => this.#open.has(ticket));
        const [first] = candidates;
        if (candidates.length <= 1) {
          if (first) this.#knownToAsk.add(first.subject);
          return this.#give(first);
        }
        if (performance.now() - started >= SETTLE_MS) return this.#give(this.#likeliest(candidates));
      }
      return undefined;
    } finally {
      this.#unplaced.splice(this.#unplaced.indexOf(question), 1);
    }
  }

  #give(ticket: Ticket | undefined): Ticket | undefined {
    if (ticket) ticket.questions += 1;
    return ticket;
  }

  /** Servers ask early in a call, so the newest calls get the waiting questions, in order. */
  #likeliest(candidates: readonly Ticket[]): Ticket | undefined {
    const preferences = [
      ({ caller }: Ticket) => caller.client !== undefined,
      ({ questions }: Ticket) => questions === 0,
      ({ subject }: Ticket) => this.#knownToAsk.has(subject),
    ];
    const likely = preferences.reduce(
      (left, wanted) => (left.some(wanted) ? left.filter(wanted) : left),
      candidates,
    );
    return likely.at(-this.#unplaced.length) ?? likely[0];
  }
}
