import { overlap } from '../audit/runs.ts';
import type { Plan, Variant } from './plan.ts';

const filesOf = (targets: readonly string[]): string[] => targets.filter((target) => target.startsWith('/'));

export const targetsOf = ({ targets }: Plan): string[] => Object.keys(targets?.stamps ?? {});

/** Whether a plan changes any of these files. Other targets, such as a whole server, need no order. */
export function touches(plan: Plan, others: readonly string[]): boolean {
  return overlap(filesOf(targetsOf(plan)), filesOf(others));
}

/** What a plan does once just these others have run, if that is known. */
export function variantOf({ variants }: Plan, after: readonly string[]): Variant | undefined {
  return variants.find(
    (variant) => variant.after.length === after.length && variant.after.every((id) => after.includes(id)),
  );
}

/** A plan as it is shown, and approved, to run after these others. */
export function following(plan: Plan, after: readonly string[]): Plan {
  const variant = variantOf(plan, after);
  if (!variant) return { ...plan, after };
  const { question, warnings, items } = variant;
  return { ...plan, after, count: items.length, shown: { ...plan.shown, question, warnings } };
}

/** Names the plans that one follows. */
export function namedPlans(ids: readonly string[]): string {
  return `plan ${ids.length > 2 ? `${ids.at(-1)} and ${ids.length - 1} before it` : ids.join(' and ')}`;
}
