import type { StoredPlan } from '../define/steps.ts';
import { ToolError } from '../errors.ts';
import { alreadyDecided } from '../plans/messages.ts';
import type { Plan } from '../plans/plan.ts';
import type { Placed } from '../plans/search.ts';
import type { PlanServices } from '../plans/services.ts';
import { formatCount } from '../text/quantities.ts';

/** How many neighbouring items are read from the store at once. */
const STRIDE = 2000;

/**
 * Changes which items of a waiting plan are unticked. They are kept with the plan itself, so they hold in
 * every tab, for every approver, and however the plan comes to run.
 */
export async function changeUnticked(
  { store, upkeep }: PlanServices,
  id: string,
  change: (leftOut: readonly number[]) => Iterable<number>,
): Promise<void> {
  const sql = await store.open();
  for (;;) {
    const plan = await upkeep.current(id);
    if (plan?.status !== 'waiting') throw tooLate(plan);
    const places = [...new Set(change(plan.leftOut))].sort((a, b) => a - b);
    const changed = await sql`
      UPDATE askfirst_plans SET left_out = ${JSON.stringify(places)}
      WHERE id = ${id} AND status = 'waiting' AND COALESCE(left_out, '[]') = ${JSON.stringify(plan.leftOut)}
      RETURNING id`;
    if (changed.length > 0) return;
  }
}

function tooLate(plan: Plan | undefined): ToolError {
  const advice = plan?.status === 'approved' ? ' Reject it if it must not run as it was approved.' : '';
  return new ToolError(`It is too late to change the ticks. ${plan ? alreadyDecided(plan) : ''}${advice}`);
}

/** For whoever is about to approve: how many items that covers. The names of the unticked ones follow it. */
export function whatGoes({ count, leftOut }: Plan): string {
  const all = formatCount(count, 'item');
  if (leftOut.length === 0) return `Approving covers all ${all}. None is unticked.`;
  const staying = formatCount(leftOut.length, 'unticked item stays', 'unticked items stay');
  return `Approving covers ${(count - leftOut.length).toLocaleString('en-US')} of ${all}. ${staying}:`;
}

/** The items at some places, which are in order. */
export async function itemsAt(stored: StoredPlan, places: readonly number[]): Promise<Placed[]> {
  const found: Placed[] = [];
  let first = 0;
  let near: Omit<Placed, 'place'>[] = [];
  for (const place of places) {
    if (place >= first + near.length) {
      first = place - (place % STRIDE);
      near = await stored.items(first, STRIDE);
    }
    const item = near[place - first];
    if (item) found.push({ ...item, place });
  }
  return found;
}
