import type { ToolResult } from '../define/content.ts';
import type { Action, Gate } from '../define/gate.ts';
import type { GrantScope, Remember } from '../define/grants.ts';
import { checkKeys, type Keys } from '../define/keys.ts';
import type { Outcome } from '../define/middleware.ts';
import type { Confirmation } from '../define/steps.ts';
import { asToolError, DefinitionError, ToolError } from '../errors.ts';
import { asUnchanged, nextCall } from '../plans/messages.ts';
import type { Plan } from '../plans/plan.ts';
import { withFields } from '../plans/settle.ts';
import type { Terms } from '../plans/terms.ts';
import { decline, duplicatesOf, type Proposal, putToWait } from '../plans/waiting.ts';
import { StoreError } from '../store/error.ts';
import { digest } from '../text/json.ts';
import { waitingOutcome } from './advice.ts';
import { type Clearance, Ended, type GatedCall, movedOn, refusal } from './call.ts';
import { type Candidate, candidateFor } from './candidate.ts';
import { waiverIn, wordedFrom } from './confirmation.ts';
import { askByLink, askInForm, hasSentLink, sendableLink } from './consent.ts';
import { type Decision, decide, type Worded } from './decide.ts';
import { grantedPlaces, offerOf, permitByGrant } from './grants.ts';
import { awaitTurn, variantsOf } from './order.ts';
import { CallPermit } from './permit.ts';
import { sessionOf } from './sessions.ts';

const GRANTED_KEYS: Keys<Parameters<Gate['granted']>[0]> = { targets: true, remember: true };
const ACTION_KEYS: Keys<Action> = {
  targets: true,
  reason: true,
  plan: true,
  remember: true,
  after: true,
  via: true,
};
const REMEMBER_KEYS: Keys<Remember> = { here: true, tool: true, note: true };
const SCOPE_KEYS: Keys<GrantScope> = { covers: true, key: true, places: true };

/** Tells a caller of the plan that the approvers have, which may be an identical one. */
async function tellOf(
  call: GatedCall,
  plan: Plan,
  waiting: Plan | undefined,
  terms: Terms,
): Promise<ToolError> {
  if (!waiting) return movedOn(call, plan.id);
  if (waiting.status === 'waiting')
    return new Ended(await waitingOutcome(call, waiting, terms, plan.status === 'approved'));
  const purpose = terms.starts ? 'get its result' : 'run it';
  return refusal(
    `Nothing changed. This is already approved as plan ${waiting.id}: ${nextCall(waiting)} to ${purpose}.`,
    { status: 'approved', plan: waiting.id },
  );
}

async function wait(call: GatedCall, proposal: Proposal, terms: Terms): Promise<never> {
  await call.round.settled();
  throw await tellOf(call, proposal.plan, await putToWait(call, proposal, terms), terms);
}

async function confirmInForm(call: GatedCall, proposal: Proposal, terms: Terms): Promise<Clearance> {
  const answer = await askInForm(call, proposal, terms);
  if (answer === 'unanswered') return wait(call, proposal, terms);
  if (answer !== 'declined') return { plan: proposal.plan, ...answer, terms };
  await call.round.settled();
  if (!(await decline(call, proposal, terms))) throw await movedOn(call, proposal.plan.id);
  throw refusal(
    'Nothing changed: the confirmation was declined, by the user or by their client. Do not try again unless the user asks.',
    { status: 'declined' },
  );
}

/** Sends the confirmation to the plan's page. Afterwards `again` decides on the plan as the store then has it. */
async function confirmByLink(
  call: GatedCall,
  proposal: Proposal,
  terms: Terms,
  again: (plan: Plan) => Decision,
): Promise<Clearance> {
  const { id } = proposal.plan;
  const link = await sendableLink(call, proposal.plan, terms);
  if (!link) return wait(call, proposal, terms);
  if (!hasSentLink(call)) {
    const waiting = await putToWait(call, proposal, terms);
    // The call of an identical plan may be waiting for the decision, so this one only names it.
    if (waiting?.id !== id) throw await tellOf(call, proposal.plan, waiting, terms);
  }
  await askByLink(call, id, terms.message, link);
  const plan = await call.services.upkeep.current(id);
  if (plan?.status === 'waiting') throw await tellOf(call, plan, plan, terms);
  if (plan?.status !== 'approved') throw await movedOn(call, id);
  const decision = again(plan);
  return decision.action === 'run' ? { plan, ...decision } : wait(call, { ...proposal, plan }, terms);
}

/** What a candidate is put to a person as. That is when it has to be stored. */
export async function propose({ reason, round }: GatedCall, { store, fresh }: Candidate): Promise<Proposal> {
  return { plan: await store(), reason, fresh, caller: round.peer.caller };
}

/** Clears a plan to run, or ends its call. Every change that is not waived outright is decided here. */
export async function clear(
  call: GatedCall,
  candidate: Candidate,
  worded: Worded,
  unreviewed = false,
): Promise<Clearance> {
  const { peer } = call.round;
  const facts = {
    authenticated: peer.user.authenticated,
    reason: call.reason,
    unreviewed,
    followsTasks: peer.offers('tasks'),
  };
  const decideOn = (plan: Plan): Decision => decide(plan, worded, facts, call.services.operator);
  const decision = decideOn(candidate.plan);
  if (decision.action === 'refuse') throw new ToolError(decision.message, { status: decision.status });
  const { terms } = decision;
  // A client that has opened the link is told that the visit is over, also if the plan is approved by now.
  if (decision.action === 'link' || (terms.browser && hasSentLink(call)))
    return confirmByLink(call, await propose(call, candidate), terms, decideOn);
  // A repeated call must not get past what was unticked in the identical plan.
  if (terms.selectable && !candidate.plan.approval) {
    const twins = await duplicatesOf(await call.services.store.open(), candidate.plan);
    if (twins.some(({ leftOut }) => leftOut.length > 0))
      return wait(call, await propose(call, candidate), terms);
  }
  if (decision.action === 'run') return { plan: candidate.plan, ...decision };
  return (decision.action === 'form' ? confirmInForm : wait)(call, await propose(call, candidate), terms);
}

function checkAdmissible(call: GatedCall, action: Pick<Action, 'targets' | 'remember'>, known: object): void {
  const { round } = call;
  const { targets, remember } = action;
  checkKeys(action, known, round.options.subject);
  checkKeys(remember, REMEMBER_KEYS, round.options.subject);
  // A grant whose `places` is misspelt would cover every place.
  for (const scope of [remember?.here, remember?.tool]) checkKeys(scope, SCOPE_KEYS, round.options.subject);
  if (call.permit || call.candidate)
    throw new DefinitionError(round.options.subject, 'a call is admitted once.');
  // A tool that is read-only as a rule may still have calls that change something.
  if (targets && !round.peer.caller.mayChange)
    throw new ToolError('This call would make a change, and your token may only read.', {
      status: 'forbidden',
    });
}

async function admit(
  call: GatedCall,
  action: Action<unknown>,
  terms: Confirmation | ((planned: never) => Confirmation) | undefined,
): Promise<CallPermit> {
  const { round, args } = call;
  checkAdmissible(call, action, ACTION_KEYS);
  const { targets, reason, plan, remember } = action;
  const { starts } = round.options;
  const waiver = typeof terms === 'function' || plan ? undefined : waiverIn(terms, call.tool.name);
  if (waiver && !starts && round.journal.rounds === 0) {
    const approval = { via: action.via ?? 'waived', by: round.peer.user.name, reason } as const;
    return new CallPermit(call, { approval, terms: { message: waiver } }, targets);
  }
  call.reason = reason;
  const word = (data: unknown): Confirmation | undefined =>
    typeof terms === 'function' ? terms(data as never) : terms;
  const candidate = (await candidateFor(call, starts, args, {
    targets,
    offer: remember && (await offerOf(call, remember)),
    variants: (data, callDigest) => variantsOf(call, action, data, callDigest, word),
    async step(items) {
      const planned = await plan?.();
      checkKeys(planned, { data: true, items: true }, round.options.subject);
      await items.add(planned?.items ?? []);
      return planned?.data;
    },
  })) as Candidate;
  call.candidate = candidate;
  if (candidate.plan.uncollected) throw await movedOn(call, candidate.plan.id);
  const worded = await wordedFrom(word(candidate.plan.data), candidate.plan, call.services.audit.masks);
  if (worded.selectable)
    throw new DefinitionError(
      round.options.subject,
      'a permit covers the whole call, so its terms cannot be `selectable`. Use .plan() and .apply() for that.',
    );
  if ((await round.once('asked', () => digest(worded))) !== digest(worded))
    throw new ToolError(
      'The question or its terms have changed since it was asked. Call again to ask anew.',
      {
        status: 'conflict',
      },
    );
  const clearance = await clear(call, candidate, worded);
  if (clearance.plan?.approval) await awaitTurn(call, clearance.plan);
  return new CallPermit(call, clearance, targets);
}

/** The gate as a `.gated()` handler has it. */
export function gateOf(call: GatedCall): Gate {
  return {
    admit: (action, terms) => admit(call, action, terms) as Promise<never>,
    async granted(action) {
      checkAdmissible(call, action, GRANTED_KEYS);
      return permitByGrant(call, action) as Promise<never>;
    },
    grantedPlaces: () => grantedPlaces(call),
  };
}

/** A refusal changed nothing, says so, and is in the trail. */
async function refuse(call: GatedCall, thrown: unknown): Promise<ToolError> {
  const { tool, round, services, candidate, args, reason } = call;
  const error =
    round.peer.signal.aborted && !(thrown instanceof ToolError)
      ? new ToolError('The call was cancelled.')
      : asToolError(services.store.explain(thrown), tool.name, services.audit.masks.hideSecrets);
  if (error instanceof StoreError) {
    console.error(`The audit trail lacks "refused" for ${tool.name}: ${error.message}`);
    return asUnchanged(error);
  }
  const kept = await call.permit?.keep(error);
  if (kept) return kept;
  // Nobody will be told of this call's own plan. But a round that was cut off, or had its yes, may come again.
  const isFinal = candidate?.fresh && !call.permit && !round.peer.signal.aborted;
  const isGone = isFinal && (await services.plans.discard(candidate.plan.id).catch(() => false));
  if (isGone) call.candidate = undefined;
  const plan = storedPlanOf(call) ?? (error.outcome?.plan as string | undefined);
  const outcome = error.outcome?.status === 'declined' ? 'declined' : 'refused';
  const line = {
    user: round.peer.user.name,
    tool: tool.name,
    args,
    reason,
    plan,
    outcome,
    summary: error.message,
    session: sessionOf(call),
  };
  // Whoever starts an approved plan says why it could not, and says it once.
  if (!round.options.starts) await services.audit.note(line);
  return asUnchanged(error);
}

function storedPlanOf({ candidate }: GatedCall): string | undefined {
  return candidate?.plan.status === 'draft' ? undefined : candidate?.plan.id;
}

async function outcomeOf(call: GatedCall, handler: () => Promise<ToolResult>): Promise<Outcome> {
  try {
    return { status: 'done', kind: 'tool', result: await handler() };
  } catch (thrown) {
    if (thrown instanceof Ended) return thrown.ending;
    // A step that fails because its round was suspended has refused nothing.
    await call.round.settled();
    const isDenied = thrown instanceof ToolError && thrown.outcome?.status === 'denied';
    if (call.permit?.hasRun || (call.tool.effect === 'read-only' && !call.candidate && !isDenied))
      throw thrown;
    return { status: 'refused', error: await refuse(call, thrown) };
  }
}

/** Runs the handler of a call that may come to the gate. For a client's plan view, the outcome names the plan. */
export async function throughGate(call: GatedCall, handler: () => Promise<ToolResult>): Promise<Outcome> {
  const outcome = await outcomeOf(call, handler);
  if (call.candidate) await call.candidate.forget?.();
  const plan = storedPlanOf(call);
  if (!plan || !call.round.peer.offers('views')) return outcome;
  if (outcome.status === 'done' && outcome.kind === 'tool')
    return { ...outcome, result: withFields(outcome.result, { plan }) };
  if (!('error' in outcome && outcome.error instanceof ToolError)) return outcome;
  return { ...outcome, error: new ToolError(outcome.error.message, { plan, ...outcome.error.outcome }) };
}
