import type { Awaitable } from '../define/context.ts';
import { DefinitionError } from '../errors.ts';
import { owningTransactions, ownTransaction, type TransactionOwner } from '../store/transactions.ts';
import { digest, toJson } from '../text/json.ts';
import { entry, type Journal, newId } from './journal.ts';
import type { ClientRequest, Peer } from './peer.ts';

/** One request to the client, and the rules that it falls under. */
export interface Question {
  readonly key: string | undefined;
  readonly request: ClientRequest;
  /**
   * `person` counts against the call's allowance, and `again` repeats one of those. `machine` needs
   * no person. A `confirmation` takes only an answer that comes with sealed state.
   */
  readonly kind: 'person' | 'again' | 'machine' | 'confirmation';
  /** Whether the client can take it. */
  readonly deliverable: boolean;
  /** What else an answer is bound to, beside the request itself. */
  readonly boundTo?: string;
}

/** What a handler may do, and what it is called in errors. */
export interface RoundOptions {
  readonly subject: string;
  /** How many rounds of questions a person may get. */
  readonly asks: number;
  /** No question goes to a person. */
  readonly unattended: boolean;
  /** The approved plan that this round starts, with no client waiting. */
  readonly starts?: string | undefined;
  /** Responses that came with no state. They can fill a plain question. */
  readonly unsealed?: Readonly<Record<string, unknown>> | undefined;
}

/** How a round ends: with the handler's result, or with requests for the client. */
export type RoundEnd<T> =
  | { readonly result: T; readonly requests?: undefined }
  | { readonly requests: Record<string, ClientRequest> };

/** Rounds beyond a handler's own allowance: the confirmation, repeats, sampling and roots. */
const SPARE_ROUNDS = 8;

const ASKED_TOO_LATE =
  'it asked a question after its change had begun, so do not repeat the call. Ask before permit.run().';

const ASKED_IN_TRANSACTION =
  'it waited for a question inside sql.begin(). A question ends the handler where it stands, so the transaction could never end. Await the answer first, then begin.';

/** Nothing shows what a transaction waits for. One that stays open for this long beside a question waits for that. */
const BESIDE_QUESTION_MS = 2000;

const NO_REQUESTS: Record<string, ClientRequest> = Object.freeze({});

/** A suspended handler waits on this for ever, which no `try` can catch. It is collected with its round. */
function never(): Promise<never> {
  return new Promise(() => {});
}

/** One run of a handler from the top. Recorded answers come back at once; an unanswered question ends it. */
export class Round implements TransactionOwner {
  readonly journal: Journal;
  readonly peer: Peer;
  readonly options: RoundOptions;
  /** A question to a person was cancelled or ignored, so no more are sent. */
  silenced = false;
  /** A question to a person got no answer, for any reason. */
  unanswered = false;
  /** The requests for the client, once they have ended the round. */
  requests: Record<string, ClientRequest> = NO_REQUESTS;
  /** Its change has begun. An answer would start the handler again, and with it the change. */
  hasBegunChange = false;
  /** What its caller was told when it outlasted its tool's `.timeout()`. */
  timedOut: Error | undefined;
  /** When its last wait for a person at a link ended, by `performance.now()`. It is infinite during one. */
  visitEndedAt: number = Number.NEGATIVE_INFINITY;
  /** What has to be done before those requests leave. */
  beforeAsking: (() => Promise<unknown>) | undefined;

  #caughtUp: boolean;
  #ended = false;
  #holds = 0;
  #stopping: PromiseWithResolvers<void> | undefined;
  #abort: AbortController | undefined;
  #signal: AbortSignal | undefined;
  #pending: Map<string, Question & { about: string }> | undefined;
  #keys: Set<string> | undefined;
  /** A promise that never settles has been handed out. */
  #isStranded = false;
  #onStranded: Set<() => void> | undefined;
  #end!: { resolve(end: RoundEnd<never>): void; reject(error: unknown): void };

  constructor(journal: Journal, peer: Peer, options: RoundOptions) {
    this.journal = journal;
    this.peer = peer;
    this.options = options;
    this.#caughtUp = journal.fresh.length === 0;
  }

  /** The same in every round of a call, and in every copy of a resent round. */
  get callId(): string {
    this.journal.id ??= newId();
    return this.journal.id;
  }

  /** Aborts on cancellation and on suspension. Most handlers never look, so it is made on demand. */
  get signal(): AbortSignal {
    if (!this.#signal) {
      this.#abort = new AbortController();
      this.#signal = AbortSignal.any([this.peer.signal, this.#abort.signal]);
      if (this.#ended || this.timedOut) this.#abort.abort(this.timedOut);
    }
    return this.#signal;
  }

  /** Resolves when the handler is left where it stands: at a question, or by `fail`, which makes this reject. */
  get stopped(): Promise<void> {
    this.#stopping ??= Promise.withResolvers();
    return this.#stopping.promise;
  }

  /** False while the handler retraces an earlier round, and after suspension: the client has heard all that. */
  get shouldNotify(): boolean {
    return this.#caughtUp && !this.#ended && !this.timedOut;
  }

  run<T>(handler: (round: Round) => Promise<T>): Promise<RoundEnd<T>> {
    return new Promise((resolve, reject) => {
      this.#end = { resolve, reject };
      owningTransactions(this, handler).then((result) => {
        this.#pending = undefined;
        resolve({ result });
      }, reject);
    });
  }

  /** The key that a question goes by. An unnamed one is named for its content and its turn. */
  keyFor(question: Question): string {
    this.#keys ??= new Set();
    let key = question.key;
    if (key !== undefined && this.#keys.has(key)) {
      throw new DefinitionError(
        this.options.subject,
        `two questions have the key "${key}". Give each its own.`,
      );
    }
    if (key === undefined) {
      const base = `q_${digest(question.request).slice(0, 8)}`;
      key = base;
      for (let turn = 2; this.#keys.has(key); turn += 1) key = `${base}_${turn}`;
    }
    this.#keys.add(key);
    return key;
  }

  /** The client's response, or `null` if it cannot give one. Never returns if it has yet to be asked. */
  request(question: Question, key: string = this.keyFor(question)): Promise<unknown> {
    if (this.#ended) return never();
    if (this.hasBegunChange) return Promise.reject(new DefinitionError(this.options.subject, ASKED_TOO_LATE));
    if (ownTransaction())
      return Promise.reject(new DefinitionError(this.options.subject, ASKED_IN_TRANSACTION));
    if (this.timedOut) return Promise.reject(this.timedOut);
    const toPerson = question.kind !== 'machine';
    if (toPerson && this.options.unattended) return Promise.resolve(null);
    const about = digest([question.request, question.boundTo]).slice(0, 32);
    const recorded = entry(this.journal.answers, key);
    if (recorded?.about === about) {
      if (this.journal.fresh.includes(key)) this.#caughtUp = true;
      return Promise.resolve(recorded.response);
    }
    const unsealed = question.kind === 'confirmation' ? undefined : entry(this.options.unsealed, key);
    if (unsealed !== undefined) {
      this.journal.answers[key] = { about, response: unsealed };
      return Promise.resolve(unsealed);
    }
    if (!question.deliverable || (toPerson && this.silenced)) return Promise.resolve(null);
    if (!this.#pending) {
      this.#pending = new Map();
      // Questions awaited together are all made before the event loop turns.
      setImmediate(() => this.#suspend());
    }
    this.#pending.set(key, { ...question, about });
    this.#strand();
    return never();
  }

  /** Does `work` in one round and gives its result in the later ones. */
  async once<T>(key: string, work: () => Awaitable<T>): Promise<T> {
    let json = entry(this.journal.saved, key);
    if (json === undefined) {
      json = toJson(
        [await work()].filter((value) => value !== undefined),
        `${this.options.subject}, once('${key}')`,
      );
      this.journal.saved[key] = json;
    }
    return (JSON.parse(json) as [T])[0];
  }

  /** Keeps the round from ending during a check that may add a question to it. */
  async holdOpen<T>(check: () => Awaitable<T>): Promise<T> {
    this.#holds += 1;
    try {
      return await check();
    } finally {
      this.#holds -= 1;
      if (this.#pending) setImmediate(() => this.#suspend());
    }
  }

  /** A question stays back until the handler's transactions have ended, so that the caller hears of one that cannot. */
  transact<T>(begin: (givenUp: () => Promise<never>) => Promise<T>): Promise<T> {
    const stuck = Promise.withResolvers<never>();
    let timer: Timer | undefined;
    const giveUp = (): void => {
      const error = new DefinitionError(this.options.subject, ASKED_IN_TRANSACTION);
      if (this.#ended) console.error(error.message);
      stuck.reject(error);
    };
    const countDown = (): void => {
      timer ??= setTimeout(giveUp, BESIDE_QUESTION_MS);
    };
    const givenUp = (): Promise<never> => {
      this.#onStranded ??= new Set();
      if (this.#isStranded) countDown();
      else this.#onStranded.add(countDown);
      return stuck.promise;
    };
    return this.holdOpen(() => begin(givenUp)).finally(() => {
      this.#onStranded?.delete(countDown);
      clearTimeout(timer);
    });
  }

  /** Returns only if no question is open, so that nothing irreversible starts in a round that is ending. */
  settled(): Promise<void> {
    return this.#ended || this.#pending ? never() : Promise.resolve();
  }

  /** Ends the whole call with an error that the handler cannot catch. */
  fail(error: unknown): Promise<never> {
    this.#end.reject(error);
    this.#stopping?.reject(error);
    this.#stop();
    return never();
  }

  /** Tells the handler to stop. It can ask nothing more, and begin no change. */
  timeOut(error: Error): void {
    this.timedOut = error;
    this.#abort?.abort(error);
  }

  #strand(): void {
    this.#isStranded = true;
    for (const countDown of this.#onStranded ?? []) countDown();
  }

  #stop(): void {
    this.#ended = true;
    this.#strand();
    this.#stopping?.resolve();
    this.#abort?.abort();
  }

  #suspend(): void {
    if (!this.#pending || this.#ended || this.#holds > 0) return;
    const { journal, options } = this;
    const pending = [...this.#pending];
    const isNew = ([key, { kind, about }]: (typeof pending)[number]): boolean =>
      kind === 'person' && entry(journal.asked, key) !== about;
    if (pending.some(isNew)) journal.personRounds += 1;
    journal.rounds += 1;
    const overrun = this.#overrun();
    if (overrun) {
      void this.fail(new DefinitionError(options.subject, overrun));
      return;
    }
    journal.id = this.callId;
    journal.asked = Object.fromEntries(pending.map(([key, { about }]) => [key, about]));
    this.requests = Object.fromEntries(pending.map(([key, { request }]) => [key, request]));
    this.#end.resolve({ requests: this.requests });
    this.#stop();
  }

  #overrun(): string | undefined {
    const { asks } = this.options;
    const drifting = 'If a question changes from round to round, compute it inside ctx.once().';
    if (this.journal.personRounds > asks) {
      return (
        `it may put ${asks} round${asks === 1 ? '' : 's'} of questions to a person and wants more. ` +
        `Ask in one form, split the tool, or declare .asks(${asks + 1}). ${drifting}`
      );
    }
    const most = 2 * asks + SPARE_ROUNDS;
    return this.journal.rounds > most
      ? `it wants more than ${most} rounds of questions, sampling and roots. Those that are awaited together take one round. ${drifting}`
      : undefined;
  }
}
