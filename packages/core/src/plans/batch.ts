import type { Approval } from '../define/steps.ts';
import { messageOf, ToolError } from '../errors.ts';
import { digest } from '../text/json.ts';
import { formatCount } from '../text/quantities.ts';
import { Approvals } from './approvals.ts';
import { shownItems } from './items.ts';
import { following, namedPlans, targetsOf, touches, variantOf } from './order.ts';
import type { Plan } from './plan.ts';
import { type PlanSource, type Sourced, writable } from './sources.ts';
import { withStaleness, withWarning } from './staleness.ts';
import { type Decider, whyNotApprover } from './terms.ts';

/** One of several plans that are decided on together. Its plan is as it would run after those ticked before it. */
export interface Step extends Sourced {
  readonly ticked: boolean;
  /** Why it cannot be approved with the others. */
  readonly barred: string | undefined;
}

/** Changes when a page would ask something else, so that a stale one cannot approve. */
export function versionOf({ id, digest: effect, terms, after }: Plan): string {
  return digest([id, effect, terms, after]);
}

/** The plans of a source that are approved to change files, and have not ended. */
function approvedIn({ services }: PlanSource): Promise<Plan[]> {
  return services.plans.unexpired(['approved', 'running'], (sql) => sql`targets IS NOT NULL`);
}

/** The earlier plans of its files that are among `approved`, or that its variants reckon with and have run. */
async function approvedBefore({ source, plan }: Sourced, approved: readonly Plan[]): Promise<string[]> {
  const ids = [...new Set(plan.variants.flatMap(({ after }) => after))];
  const sql = await source.services.store.open();
  const done =
    ids.length > 0
      ? await sql<
          Pick<Plan, 'id'>[]
        >`SELECT id FROM askfirst_plans WHERE id IN ${sql(ids)} AND status = 'succeeded' ORDER BY created_at, id`
      : [];
  const pending = approved.filter(
    (other) =>
      other.owner === plan.owner && other.createdAt < plan.createdAt && touches(other, targetsOf(plan)),
  );
  return [...new Set([...done, ...pending].map(({ id }) => id))];
}

/** Why a plan's diff may not be the one that it has after these others. */
async function whyUnknown({ source, plan }: Sourced, after: readonly string[]): Promise<string | undefined> {
  if (after.length === 0 || variantOf(plan, after)) return undefined;
  const hasDiff =
    plan.variants.length > 0 ||
    (await shownItems(source.services.store, plan).items(0, 10)).some(({ diff }) => diff !== undefined);
  return hasDiff
    ? `What it does after ${namedPlans(after)} cannot be shown yet. Let the agent ask again once that has run.`
    : undefined;
}

/** A plan as it is put to someone by itself. */
export async function asShown(one: Sourced): Promise<Plan> {
  const { source, plan } = one;
  if (plan.status !== 'waiting') return withStaleness(source.services.store, following(plan, plan.after));
  const after = await approvedBefore(one, await approvedIn(source));
  const unknown = await whyUnknown(one, after);
  const shown = await withStaleness(source.services.store, following(plan, after));
  return unknown ? withWarning(shown, unknown) : shown;
}

/** Lays out waiting plans, oldest first, each with what it would do if those that are ticked ran in that order. */
export async function stepsOf(
  waiting: readonly Sourced[],
  decider: Decider,
  isTicked: (plan: Sourced) => boolean,
): Promise<Step[]> {
  const steps: Step[] = [];
  const approved = new Map<PlanSource, Plan[]>();
  for (const one of waiting) {
    const { source, plan } = one;
    if (!approved.has(source)) approved.set(source, await approvedIn(source));
    const before = steps.filter(
      (step) => step.ticked && step.source === source && touches(step.plan, targetsOf(plan)),
    );
    const earlier = await approvedBefore(one, approved.get(source) ?? []);
    const after = [...new Set([...earlier, ...before.map((step) => step.plan.id)])];
    const unknown = await whyUnknown(one, after);
    const barred = source.frozen ?? whyNotApprover(plan.terms, plan.owner, decider) ?? unknown;
    const shown = await withStaleness(source.services.store, unknown ? plan : following(plan, after));
    steps.push({ source, plan: shown, barred, ticked: !barred && isTicked(one) });
  }
  return steps;
}

/** Equal for two batches that show the same, with the same ticks. */
export function batchVersionOf(steps: readonly Step[]): string {
  return digest(steps.map(({ plan, ticked }) => ticked && [versionOf(plan), plan.leftOut]));
}

/** Approves or rejects the ticked plans, in order. It stops at the first that fails, since later ones may rest on it. */
export async function decideSteps(
  steps: readonly Step[],
  verdict: 'approve' | 'reject',
  decision: Approval & Decider,
): Promise<Plan[]> {
  const ticked = steps.filter((step) => step.ticked);
  if (ticked.length === 0) throw new ToolError('No plan is ticked. Nothing changed.');
  if (verdict === 'approve' && !decision.reason?.trim() && ticked.some(({ plan }) => plan.terms?.needsReason))
    throw new ToolError('One of these plans needs a reason. Give one. Nothing changed.');
  const decided: Plan[] = [];
  for (const { source, plan } of ticked) {
    try {
      decided.push((await new Approvals(writable(source))[verdict](plan, decision)) ?? plan);
    } catch (error) {
      const done = `${formatCount(decided.length, 'plan was', 'plans were')} ${verdict === 'approve' ? 'approved' : 'rejected'}`;
      throw new ToolError(`${messageOf(error)}\n${done} before that one, and none after it.`);
    }
  }
  return decided;
}
