import type { SQL } from 'bun';
import type { Caller } from '../ask/peer.ts';
import { ToolError } from '../errors.ts';
import { searchable } from '../text/names.ts';
import { toolHasChanged } from './binding.ts';
import { approvalColumns, shownColumns, termsColumns } from './columns.ts';
import { type Plan, type PlanRow, toPlan } from './plan.ts';
import { retriedBy } from './retries.ts';
import type { ServedTool } from './services.ts';
import type { Terms } from './terms.ts';

/** How many plans one user may have waiting, so that nobody can bury the approvers. */
const MOST_WAITING = 1000;

/** A plan that is to be put before the approvers. */
export interface Proposal {
  readonly plan: Plan;
  /** The call's `reason` argument. */
  readonly reason: string | undefined;
  /** Whether this call made the plan, so that nobody else knows its id yet. */
  readonly fresh: boolean;
  readonly caller: Caller | undefined;
}

/** The other plans that would do the same, and that wait or were approved, oldest first. */
export async function duplicatesOf(sql: SQL, { id, digest }: Plan): Promise<Plan[]> {
  const rows = await sql<PlanRow[]>`
    SELECT * FROM askfirst_plans
    WHERE digest = ${digest} AND id <> ${id} AND status IN ('waiting', 'approved') AND expires_at > ${Date.now()}
    ORDER BY created_at, id`;
  return rows.map(toPlan);
}

async function checkRoom(sql: SQL, owner: string): Promise<void> {
  const [{ count }] = await sql<[{ count: number }]>`
    SELECT count(*) AS count FROM askfirst_plans
    WHERE status = 'waiting' AND expires_at > ${Date.now()} AND owner = ${owner}`;
  if (Number(count) < MOST_WAITING) return;
  throw new ToolError(
    `You have ${MOST_WAITING} plans waiting, which is the limit. Have some approved or rejected first.`,
    {
      status: 'too_many',
    },
  );
}

/**
 * Puts a plan before the approvers, and gives the plan that they will see. That is an identical one,
 * if a new plan retries one on the same terms. `undefined` if the plan has moved on meanwhile.
 */
export async function putToWait(
  bound: ServedTool,
  proposal: Proposal,
  terms: Terms,
): Promise<Plan | undefined> {
  const { plans, audit, planTtlMs } = bound.services;
  const { plan, reason, fresh, caller } = proposal;
  const hide = await audit.masks.forApprovers();
  const columns = {
    ...termsColumns(terms),
    ...(!audit.masks.isEmpty && { masked_by: audit.masks.setUpAs ?? null }),
    ...shownColumns(plan, terms, reason, hide, bound.tool.draft.repeats),
    ...(caller && { caller: JSON.stringify(caller) }),
  };
  if (plan.status === 'approved') {
    const expires_at = Math.max(plan.expiresAt, plan.createdAt + planTtlMs);
    return plans.transition(plan.id, 'lapse', {
      columns: { ...columns, ...approvalColumns(undefined, hide), expires_at },
      unchangedSince: plan,
    });
  }
  if (plan.status === 'waiting') return plans.transition(plan.id, 'remind', { columns });
  // Looking and changing are one step, so of many identical calls one plan waits.
  return plans.together(async (move, sql) => {
    const twins = await duplicatesOf(sql, plan);
    const alike = (fresh ? twins : []).filter(
      (other) => JSON.stringify(other.terms) === columns.terms && !toolHasChanged(bound, other),
    );
    const duplicate = await retriedBy(move, sql, plan, alike);
    if (!duplicate) {
      await checkRoom(sql, plan.owner);
      // They have the same items, so what was unticked in one must not come back ticked in the next.
      const unticked = new Set(terms.selectable ? twins.flatMap(({ leftOut }) => leftOut) : []);
      const left_out = unticked.size > 0 ? JSON.stringify([...unticked].sort((a, b) => a - b)) : null;
      return move(plan.id, 'wait', { columns: { ...columns, left_out } });
    }
    // Models often give their reason only at the second try, and the approver should read it.
    await sql`
      UPDATE askfirst_plans
      SET search = search || CASE WHEN asked_reason IS NULL THEN ${searchable(` ${columns.asked_reason ?? ''}`).trimEnd()} ELSE '' END,
        asked_reason = COALESCE(asked_reason, ${columns.asked_reason ?? null}), caller = ${columns.caller ?? null}
      WHERE id = ${duplicate.id} AND status = 'waiting'`;
    const line = { plan: duplicate.id, ...(duplicate.approval && { outcome: 'refused' }) };
    return (await move(plan.id, 'merge', { columns: { ...columns, item_count: 0 }, line })) && duplicate;
  }, plan.digest);
}

/** A no ends the plan, and any identical one that waits or was approved earlier. False if it had moved on. */
export async function decline(
  { services }: ServedTool,
  { plan, reason }: Proposal,
  terms: Terms,
): Promise<boolean> {
  const columns = shownColumns(plan, terms, reason, await services.audit.masks.forApprovers());
  const change = { line: { via: undefined, approver: undefined } };
  return services.plans.together(async (move, sql) => {
    // Every row is locked before the trail is, in the order that all transitions keep.
    await sql`UPDATE askfirst_plans SET status = status WHERE digest = ${plan.digest} AND status IN ('open', 'waiting', 'approved')`;
    for (const duplicate of await duplicatesOf(sql, plan)) await move(duplicate.id, 'decline', change);
    return (await move(plan.id, 'decline', { ...change, columns })) !== undefined;
  }, plan.digest);
}
