import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import type { Caller, ClientRequest, Peer } from '../ask/peer.ts';
import type { Round } from '../ask/round.ts';
import type { Capability, ClientChannel, LogLevel, User } from '../define/context.ts';
import type { Outcome } from '../define/middleware.ts';
import { runRound, type Target } from '../registry/pipeline.ts';
import type { Runtime } from '../registry/runtime.ts';
import type { Values } from '../schema/fields.ts';
import type { SdkPeer } from './peer.ts';

type Turn =
  | { readonly requests: Record<string, ClientRequest> }
  | { readonly requests?: undefined; readonly round: Round; readonly outcome: Outcome };

/** How many calls one user may have held open between their rounds. */
const MOST_HELD = 100;

const heldBy = new WeakMap<Runtime, Map<string, HeldCall>>();

function callsOf(runtime: Runtime): Map<string, HeldCall> {
  let calls = heldBy.get(runtime);
  if (!calls) {
    const made = new Map<string, HeldCall>();
    runtime.beforeClose(() => {
      for (const call of made.values()) call.abandon();
    });
    heldBy.set(runtime, made);
    calls = made;
  }
  return calls;
}

/**
 * A 2026 call whose handler passes on another server's questions. Replaying it would call that server
 * twice, so the handler stays open in this process, and each round joins it again.
 */
export class HeldCall implements Peer {
  readonly channel: ClientChannel;
  readonly #runtime: Runtime;
  readonly #abort = new AbortController();
  readonly #open = new Map<string, { request: ClientRequest } & PromiseWithResolvers<Values>>();
  readonly #ended: Promise<Turn>;
  #peer: SdkPeer;
  #id: string | undefined;
  #asked = 1;
  readonly #used = new Set(['confirmation', 'approval']);
  #wake: (() => void) | undefined;
  #expiry: Timer | undefined;

  constructor(runtime: Runtime, peer: SdkPeer, target: Target, begin: (peer: Peer) => Round) {
    this.#runtime = runtime;
    this.#peer = peer;
    this.channel = {
      ...peer.openChannel((request, key) => this.#ask(request, key)),
      notify: (notification) => this.#peer.notify(notification),
      log: (params) => this.#peer.sendLog(params),
    };
    const round = begin(this);
    this.#ended = runRound(runtime, target, round).then((outcome) => ({ round, outcome }));
  }

  /** Gives a held call the answers that a round brings. */
  static resume(runtime: Runtime, id: string, responses: Readonly<Values> = {}): HeldCall {
    const call = callsOf(runtime).get(id);
    if (!call) {
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        'The call that asked this has ended, or is open in another replica. It was not sent again, and may have had its effect. Replicas need sticky routing for such questions.',
        { reason: 'invalid_request_state' },
      );
    }
    for (const [key, { resolve }] of call.#open) {
      if (!Object.hasOwn(responses, key)) continue;
      call.#open.delete(key);
      resolve(responses[key] as Values);
    }
    return call;
  }

  get request(): Peer['request'] {
    return this.#peer.request;
  }

  get id(): string {
    this.#id ??= crypto.randomUUID();
    return this.#id;
  }

  /** Serves one round: until the handler has ended, or has a question. */
  async turn(peer: SdkPeer): Promise<Turn> {
    this.#peer = peer;
    clearTimeout(this.#expiry);
    peer.signal.addEventListener('abort', this.abandon);
    const asking = new Promise<undefined>((resolve) => {
      this.#wake = () => setImmediate(resolve, undefined);
      if (this.#open.size > 0) this.#wake();
    });
    const ended = await Promise.race([this.#ended, asking]);
    peer.signal.removeEventListener('abort', this.abandon);
    if (ended || this.#open.size === 0) {
      if (this.#id) callsOf(this.#runtime).delete(this.#id);
      return ended ?? this.#ended;
    }
    callsOf(this.#runtime).set(this.id, this);
    this.#expiry = setTimeout(this.abandon, this.#runtime.askTimeoutMs).unref();
    return { requests: Object.fromEntries([...this.#open].map(([key, { request }]) => [key, request])) };
  }

  /** Ends the call, as if its client had cancelled it. */
  readonly abandon = (): void => {
    clearTimeout(this.#expiry);
    if (this.#id) callsOf(this.#runtime).delete(this.#id);
    this.#abort.abort();
    for (const { reject } of this.#open.values()) reject(new Error('The client did not answer.'));
    this.#open.clear();
  };

  #ask(request: ClientRequest, wanted: string | undefined): Promise<Values> {
    this.signal.throwIfAborted();
    const others = [...callsOf(this.#runtime).values()].filter(
      (call) => call !== this && call.user.name === this.user.name,
    );
    if (others.length >= MOST_HELD)
      throw new Error(`This user has ${MOST_HELD} calls with open questions, which is the limit.`);
    const answer = Promise.withResolvers<Values>();
    // With each key used once, a round that is sent again cannot answer a later question.
    let key = wanted ?? 'relayed';
    while (this.#used.has(key)) key = `${wanted ?? 'relayed'}_${++this.#asked}`;
    this.#used.add(key);
    this.#open.set(key, { request, ...answer });
    this.#wake?.();
    return answer.promise;
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  get caller(): Caller {
    return this.#peer.caller;
  }

  get user(): User {
    return this.#peer.user;
  }

  get revision(): string {
    return this.#peer.revision;
  }

  callerNow(): Caller | undefined {
    return this.#peer.callerNow();
  }

  offers(capability: Capability): boolean {
    return this.#peer.offers(capability);
  }

  progress(done: number, total?: number, message?: string): void {
    this.#peer.progress(done, total, message);
  }

  log(level: LogLevel, message: string): void {
    this.#peer.log(level, message);
  }

  linkCompleted(): void {}
}
