import type { Approval } from '../define/steps.ts';
import { messageOf, ToolError } from '../errors.ts';
import { digest } from '../text/json.ts';
import { formatCount } from '../text/quantities.ts';
import { Approvals } from './approvals.ts';
import { shownItems } from './items.ts';
import { following, touches, variantOf } from './order.ts';
import type { Plan } from './plan.ts';
import { type PlanSource, type Sourced, writable } from './sources.ts';
import { withStaleness } from './staleness.ts';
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

/** The earlier plans of its files that have been approved, whether or not they have run. */
async function approvedBefore({ services }: PlanSource, { variants }: Plan): Promise<string[]> {
  const ids = [...new Set(variants.flatMap(({ after }) => after))];
  const plans = await Promise.all(ids.map((id) => services.upkeep.current(id)));
  return ids.filter((_id, at) => ['approved', 'running', 'succeeded'].includes(plans[at]?.status ?? ''));
}

/** A plan as it is put to someone by itself. */
export async function asShown({ source, plan }: Sourced): Promise<Plan> {
  const after = plan.status === 'waiting' ? await approvedBefore(source, plan) : plan.after;
  const isKnown = plan.status !== 'waiting' || variantOf(plan, after);
  return withStaleness(source.services.store, isKnown ? following(plan, after) : plan);
}

/** Lays out waiting plans, oldest first, each with what it would do if those that are ticked ran in that order. */
export async function stepsOf(
  waiting: readonly Sourced[],
  decider: Decider,
  isTicked: (plan: Sourced) => boolean,
): Promise<Step[]> {
  const steps: Step[] = [];
  for (const one of waiting) {
    const { source, plan } = one;
    const { store } = source.services;
    const files = Object.keys(plan.targets?.stamps ?? {});
    const before = steps.filter((step) => step.ticked && step.source === source && touches(step.plan, files));
    const after = [
      ...new Set([...(await approvedBefore(source, plan)), ...before.map((step) => step.plan.id)]),
    ];
    const isUnknown =
      after.length > 0 &&
      !variantOf(plan, after) &&
      (plan.variants.length > 0 ||
        (await shownItems(store, plan).items(0, 10)).some(({ diff }) => diff !== undefined));
    const barred =
      source.frozen ??
      whyNotApprover(plan.terms, plan.owner, decider) ??
      (isUnknown
        ? `What it does after plan ${after.join(' and ')} cannot be shown yet. Let the agent ask again once that has run.`
        : undefined);
    const shown = await withStaleness(store, isUnknown ? plan : following(plan, after));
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
      throw new ToolError(`${messageOf(error)}\n${done} before that one, and the rest still wait.`);
    }
  }
  return decided;
}
