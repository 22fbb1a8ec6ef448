import type { Action } from '../define/gate.ts';
import type { GrantScope, Remember } from '../define/grants.ts';
import { Approvals } from '../plans/approvals.ts';
import { GRANT_LASTS_MS, type Grant, Grants } from '../plans/grants.ts';
import { type GrantOffer, type PlanRow, toPlan } from '../plans/plan.ts';
import { processName } from '../process/identity.ts';
import { printable } from '../text/printable.ts';
import { hideIn } from '../text/secrets.ts';
import { type GatedCall, movedOn } from './call.ts';
import { type Candidate, callDigestOf, candidateFor } from './candidate.ts';
import { CallPermit } from './permit.ts';
import { sessionOf } from './sessions.ts';

/** What approving a call's plan may grant, and to which session. A command's own client has none that lasts. */
export async function offerOf(call: GatedCall, { here, tool, note }: Remember): Promise<GrantOffer> {
  const hide = await call.services.audit.masks.forRecords();
  const shown = (scope: GrantScope | undefined): GrantScope | undefined =>
    scope && call.services.transport !== 'cli'
      ? { ...scope, covers: printable(hide(scope.covers)) }
      : undefined;
  return {
    session: sessionOf(call),
    process: processName(),
    here: shown(here),
    tool: shown(tool),
    note: hideIn(note, hide),
  };
}

function covers(grant: Grant, scope: GrantScope | undefined): boolean {
  return (
    scope?.key === grant.key &&
    (scope.places ?? []).every((place) => grant.places?.some((held) => `${place}/`.startsWith(`${held}/`)))
  );
}

/**
 * Whether what people said of this very call leaves it to a grant. A no stands, and a yes has to be used up, or the
 * call would run twice. For that reason too, a plan that still waits is withdrawn.
 */
async function isLeftToGrant(call: GatedCall, grant: Grant): Promise<boolean> {
  const sql = await call.services.store.open();
  const now = Date.now();
  const rows = await sql<PlanRow[]>`
    SELECT * FROM askfirst_plans
    WHERE call_digest = ${callDigestOf(call, call.args)} AND owner = ${grant.user}
      AND (collected = 0
        OR (status IN ('waiting', 'approved') AND expires_at > ${now})
        OR (status IN ('declined', 'rejected') AND ended_at > ${grant.createdAt - GRANT_LASTS_MS}))`;
  if (rows.some(({ status }) => status !== 'waiting')) return false;
  const approvals = new Approvals(call.services);
  for (const row of rows)
    if (!(await approvals.withdraw(toPlan(row), `by making the call under grant ${grant.id}`))) return false;
  return true;
}

function heldIn(call: GatedCall): Promise<Grant[]> {
  return new Grants(call.services).heldBy(call.round.peer.user.name, sessionOf(call));
}

export async function grantedPlaces(call: GatedCall): Promise<string[]> {
  return (await heldIn(call)).flatMap(({ places = [] }) => places);
}

/** A permit for a call that a grant of its session covers. */
export async function permitByGrant(
  call: GatedCall,
  { targets, remember }: Pick<Action, 'targets' | 'remember'>,
): Promise<CallPermit | undefined> {
  const { round, tool, since } = call;
  // Once a person has been asked, their answer decides.
  if (!remember || round.options.starts || round.journal.saved.asked !== undefined) return undefined;
  const held = await heldIn(call);
  const grant = held.find(
    (one) => one.tool === tool.name && one.createdAt >= since && covers(one, remember[one.reach]),
  );
  if (!grant || !(await isLeftToGrant(call, grant))) return undefined;
  const clearance = {
    approval: { via: 'grant', by: grant.approver, reason: undefined } as const,
    terms: { message: `Granted: ${grant.covers}.` },
    grant: grant.id,
  };
  if (round.journal.rounds === 0) return new CallPermit(call, clearance, targets);
  // Only a stored plan keeps a round that is sent again from running twice.
  const candidate = (await candidateFor(call, undefined, call.args, {
    targets,
    step: async () => undefined,
  })) as Candidate;
  call.candidate = candidate;
  if (!candidate.fresh) throw await movedOn(call, candidate.plan.id);
  return new CallPermit(call, { ...clearance, plan: candidate.plan }, targets);
}
