import {
  type ElicitRequestURLParams,
  ProtocolError,
  ProtocolErrorCode,
  UrlElicitationRequiredError,
} from '@modelcontextprotocol/server';
import { type Journal, newJournal, recordResponses } from '../ask/journal.ts';
import { LinkRequired } from '../ask/links.ts';
import type { ClientRequest, Peer } from '../ask/peer.ts';
import { Round } from '../ask/round.ts';
import type { Binding } from '../ask/seal.ts';
import type { Outcome } from '../define/middleware.ts';
import { ToolError } from '../errors.ts';
import { failed } from '../registry/middleware.ts';
import { runRound, type Target, whileChanging } from '../registry/pipeline.ts';
import type { Values } from '../schema/fields.ts';
import { rounded } from '../text/exact.ts';
import { HeldCall } from './held-call.ts';
import type { Exchange } from './peer.ts';

/** Words an outcome that ends a call. */
type Finish = (outcome: Exclude<Outcome, { status: 'asking' }>) => object | Promise<object>;

const BAD_STATE = 'Invalid or expired requestState. Nothing changed. Send the request again without it.';

const cancelled = (): Error => new ProtocolError(ProtocolErrorCode.InternalError, 'The call was cancelled.');

function newRound(
  { runtime }: Exchange,
  { subject, asks }: Target,
  journal: Journal,
  peer: Peer,
  unsealed?: Values,
): Round {
  return new Round(journal, peer, {
    subject,
    asks,
    unattended: runtime.services.operator.unattended,
    unsealed,
  });
}

function bindingOf({ peer, ctx }: Exchange, { kind, name, args }: Target): Binding {
  return { user: peer.user.name, method: ctx.mcpReq.method, name, args: kind === 'resource' ? null : args };
}

async function openState(exchange: Exchange, target: Target, state: string): Promise<Journal> {
  const { runtime, peer } = exchange;
  const journal = await runtime.sealer.open(state, bindingOf(exchange, target));
  if (journal) return journal;
  if (target.effect === 'destructive') {
    const { name: tool, args } = target;
    await runtime.services.audit.note({
      user: peer.user.name,
      tool,
      outcome: 'refused',
      summary: BAD_STATE,
      plan: typeof args.plan === 'string' ? args.plan : undefined,
      args,
    });
  }
  throw new ProtocolError(ProtocolErrorCode.InvalidParams, BAD_STATE, { reason: 'invalid_request_state' });
}

async function askStatelessly(
  exchange: Exchange,
  target: Target,
  journal: Journal,
  inputRequests: Record<string, ClientRequest>,
): Promise<object> {
  const requestState = await exchange.runtime.sealer.seal(journal, bindingOf(exchange, target));
  return { resultType: 'input_required', inputRequests, requestState };
}

function conclude(
  { runtime, peer }: Exchange,
  outcome: Exclude<Outcome, { status: 'asking' }>,
  finish: Finish,
): object | Promise<object> {
  runtime.tracing?.note(outcome);
  if (outcome.status === 'failed' && outcome.error instanceof LinkRequired)
    throw new UrlElicitationRequiredError([outcome.error.elicitation as ElicitRequestURLParams]);
  // An abort is nothing to log.
  if (outcome.status === 'failed' && peer.signal.aborted && !(outcome.error instanceof ToolError))
    throw cancelled();
  return finish(outcome);
}

/** A 2026 round is a request of its own: the journal comes with it, and leaves with the questions. */
async function runStatelessRound(exchange: Exchange, target: Target, finish: Finish): Promise<object> {
  const { runtime, peer, ctx } = exchange;
  const { inputResponses } = ctx.mcpReq;
  const state = ctx.mcpReq.requestState<string>();
  let journal = newJournal();
  if (state !== undefined) {
    try {
      journal = await openState(exchange, target, state);
    } catch (error) {
      if (error instanceof ProtocolError) throw error;
      return conclude(exchange, failed(error) as Extract<Outcome, { status: 'failed' }>, finish);
    }
    recordResponses(journal, inputResponses);
  }
  const begin = (on: Peer): Round =>
    newRound(exchange, target, journal, on, state === undefined ? rounded(inputResponses) : undefined);
  let round: Round;
  let outcome: Outcome;
  if (target.relays) {
    const held = journal.held
      ? HeldCall.resume(runtime, journal.held, inputResponses)
      : new HeldCall(runtime, peer, target, begin);
    const turn = await held.turn(peer);
    if (turn.requests)
      return askStatelessly(exchange, target, { ...newJournal(), held: held.id }, turn.requests);
    ({ round, outcome } = turn);
  } else {
    round = begin(peer);
    outcome = await runRound(runtime, target, round);
  }
  return outcome.status === 'asking'
    ? askStatelessly(exchange, target, round.journal, round.requests)
    : conclude(exchange, outcome, finish);
}

/** Sends questions to a 2025 client one by one. An error or a timeout is no answer. */
async function collect({ peer }: Exchange, requests: Record<string, ClientRequest>): Promise<Values> {
  const responses: Values = {};
  let nobodyThere = false;
  for (const [key, request] of Object.entries(requests)) {
    const toPerson = request.method === 'elicitation/create';
    const response: Values | null =
      toPerson && nobodyThere ? null : await peer.send(request).catch(() => null);
    if (toPerson && (!response || response.action === 'cancel')) nobodyThere = true;
    responses[key] = response;
  }
  return responses;
}

/** A 2025 client knows nothing of rounds, so they all run inside its one request. */
async function runAllRounds(exchange: Exchange, target: Target, finish: Finish): Promise<object> {
  const { runtime, peer } = exchange;
  const journal = newJournal();
  if (target.relays) peer.openChannel((request) => peer.send(request));
  for (;;) {
    const round = newRound(exchange, target, journal, peer);
    const outcome = await runRound(runtime, target, round);
    if (outcome.status !== 'asking') return conclude(exchange, outcome, finish);
    recordResponses(journal, await collect(exchange, round.requests));
    // A destructive call is run to its end even if its client has left, so that the trail says what became of it.
    if (target.effect !== 'destructive') peer.signal.throwIfAborted();
  }
}

/** Runs a call by replay, on either revision. */
export function runRounds(exchange: Exchange, target: Target, finish: Finish): Promise<object> {
  const { peer, ctx } = exchange;
  const run = peer.stateless ? runStatelessRound : runAllRounds;
  const rounds = peer.inTurn(
    () =>
      // A call that was cancelled while it waited for its turn never starts.
      ctx.mcpReq.signal.aborted ? Promise.reject(cancelled()) : run(exchange, target, finish),
    target.effect === 'read-only',
  );
  return !peer.stateless && target.effect === 'destructive'
    ? whileChanging(exchange.runtime, rounds)
    : rounds;
}
