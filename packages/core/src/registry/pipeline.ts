import type { Caller } from '../ask/peer.ts';
import type { Round } from '../ask/round.ts';
import type { Call, Outcome } from '../define/middleware.ts';
import { ToolError } from '../errors.ts';
import { asUnchanged } from '../plans/messages.ts';
import type { Values } from '../schema/fields.ts';
import { failed, throughMiddleware } from './middleware.ts';
import { allows, type Entry } from './registry.ts';
import type { Runtime } from './runtime.ts';

/** What a call is aimed at. */
export interface Target extends Pick<Call, 'kind' | 'name' | 'effect'> {
  readonly entry: Pick<Entry, 'scope' | 'rules'>;
  readonly args: Values;
  /** How many rounds of questions a person may get. */
  readonly asks: number;
  /** What errors call it. */
  readonly subject: string;
  /** Its handler can put requests to the client as another server worded them. */
  readonly relays?: boolean | undefined;
  /** It may stop at a question and never return. */
  handle(round: Round): Promise<Outcome>;
}

const ASKING: Outcome = Object.freeze({ status: 'asking' });

/** Why a caller may not use something, if they may not. */
export function whyForbidden(
  { entry, name, effect }: Pick<Target, 'entry' | 'name' | 'effect'>,
  caller: Caller | undefined,
): ToolError | undefined {
  if (caller && (caller.mayChange || effect === 'read-only') && allows(entry, caller.user)) return undefined;
  const who = caller ? caller.user.name : 'This caller, whose token is no longer accepted,';
  return new ToolError(`${who} may not use ${name}. Ask the server's operator for access.`, {
    status: 'refused',
  });
}

/** Keeps the server from closing under work that changes things. */
export function whileChanging<T>({ changing }: Runtime, work: Promise<T>): Promise<T> {
  const forget = (): void => void changing.delete(work);
  changing.add(work);
  work.then(forget, forget);
  return work;
}

async function refuse(
  { services }: Runtime,
  { name, effect, args }: Target,
  { peer, options }: Round,
  error: ToolError,
): Promise<Outcome> {
  const plan = effect === 'destructive' && typeof args.plan === 'string' ? args.plan : undefined;
  // Whoever starts an approved plan says why it could not, and says it once.
  if (options.starts) return { status: 'refused', error };
  await services.audit.note({
    user: peer.user.name,
    tool: name,
    outcome: 'refused',
    summary: error.message,
    args,
    plan,
  });
  return { status: 'refused', error: effect === 'read-only' ? error : asUnchanged(error) };
}

/** Takes one round of a call down through middleware and access rules to its handler, and back. It never rejects. */
export function runRound(
  runtime: Runtime,
  target: Target,
  round: Round,
  background = false,
): Promise<Outcome> {
  return wrapped(runtime, target, round, background, () => {
    const ended = round
      .run(target.handle)
      .then(
        (end) => (end.requests ? (round.beforeAsking?.().then(() => ASKING, failed) ?? ASKING) : end.result),
        failed,
      );
    return target.effect === 'destructive' ? whileChanging(runtime, ended) : ended;
  });
}

/** Does the same for a call that a handler makes within its own round. */
export function runWithin(runtime: Runtime, target: Target, round: Round): Promise<Outcome> {
  return wrapped(runtime, target, round, false, () => {
    // Only a question aborts a round whose client is still there.
    const suspended = new Promise<Outcome>((resolve) => {
      round.signal.addEventListener('abort', () => round.peer.signal.aborted || resolve(ASKING));
    });
    return Promise.race([target.handle(round).catch(failed), suspended]);
  });
}

function wrapped(
  runtime: Runtime,
  target: Target,
  round: Round,
  background: boolean,
  handle: () => Promise<Outcome>,
): Promise<Outcome> {
  const { kind, name, effect, args, entry } = target;
  const { caller } = round.peer;
  let entered = false;
  function inner(): Promise<Outcome> {
    entered = true;
    const forbidden = whyForbidden(target, caller);
    return forbidden ? refuse(runtime, target, round, forbidden) : handle();
  }
  const source = { kind, name, effect, args, background, user: caller.user, id: round };
  const outcome = throughMiddleware(entry.scope.middleware, source, inner);
  if (effect === 'read-only') return outcome;
  return outcome.then((ended) =>
    ended.status === 'refused' && !entered ? refuse(runtime, target, round, ended.error) : ended,
  );
}
