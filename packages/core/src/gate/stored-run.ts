import type { Run } from '../audit/runs.ts';
import { APPROVAL_LASTS_MS, approvalColumns, shownColumns, termsColumns } from '../plans/columns.ts';
import { Grants } from '../plans/grants.ts';
import { shownItems } from '../plans/items.ts';
import { leftOutNote } from '../plans/messages.ts';
import type { Plan, PlanRow } from '../plans/plan.ts';
import { shorten } from '../text/printable.ts';
import { type Clearance, type GatedCall, movedOn } from './call.ts';
import { sessionOf } from './sessions.ts';

const LEFT_OUT_NAMED = 10;

/** What is stored of a plan that is approved within its own call. */
export async function confirmedColumns(
  { services, reason, tool }: GatedCall,
  { terms, approval }: Clearance,
  plan: Plan,
): Promise<Partial<PlanRow>> {
  const hide = await services.audit.masks.forApprovers();
  return {
    ...shownColumns(plan, terms, reason, hide, tool.draft.repeats),
    ...approvalColumns(approval, hide),
  };
}

/** Uses a stored plan up, in the transaction of its run's first line. Of any number of racers, one gets past this. */
export async function startPlan(call: GatedCall, clearance: Clearance, seen: Plan, run: Run): Promise<Plan> {
  const { round, services } = call;
  const { grant, remember } = clearance;
  const columns = { started_at: Date.now(), collected: round.options.starts ? 0 : 1, held: null };
  const change = {
    columns: seen.approval ? columns : { ...columns, ...(await confirmedColumns(call, clearance, seen)) },
    unchangedSince: seen.approval || seen.status === 'waiting' ? seen : undefined,
    starts: run,
    line: { session: sessionOf(call), grant },
  };
  const started = await services.plans.together(async (move, sql) => {
    const moved = await move(seen.id, seen.approval ? 'start' : 'confirm', change);
    if (moved && remember) await new Grants(services).add(sql, moved, remember);
    return moved;
  });
  if (!started) throw await movedOn(call, seen.id);
  return started;
}

/** Leaves a plan approved although nothing was sent. It gives nothing if the plan has moved on, or the store is away. */
export async function holdApproval(
  call: GatedCall,
  clearance: Clearance,
  seen: Plan,
  event: 'giveBack' | 'keep',
  summary: string,
): Promise<Plan | undefined> {
  // Whoever answered a form was not told that anything would start later, by itself.
  const given = !seen.approval && {
    ...(await confirmedColumns(call, clearance, seen)),
    ...termsColumns({ ...clearance.terms, starts: seen.terms?.starts }),
    expires_at: Date.now() + APPROVAL_LASTS_MS,
  };
  const change = { columns: { ...given, started_at: null, collected: 1, stop: 0 }, line: { summary } };
  return call.services.plans.transition(seen.id, event, change).catch(() => undefined);
}

/** Tells the caller which items the approver left out. */
export async function noteOfLeftOut({ services }: GatedCall, plan: Plan): Promise<string> {
  const items = shownItems(services.store, plan);
  const named = await Promise.all(
    plan.leftOut.slice(0, LEFT_OUT_NAMED).map((place) => items.items(place, 1)),
  );
  return leftOutNote(
    plan,
    named.flat().map(({ label }) => shorten(label, 100)),
  );
}
