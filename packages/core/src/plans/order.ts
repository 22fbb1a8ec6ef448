import { overlap } from '../audit/runs.ts';
import type { Plan, Variant } from './plan.ts';

const filesOf = (targets: readonly string[]): string[] => targets.filter((target) => target.startsWith('/'));

/** Whether a plan changes any of these files. Other targets, such as a whole server, need no order. */
export function touches({ targets }: Plan, others: readonly string[]): boolean {
  return overlap(filesOf(Object.keys(targets?.stamps ?? {})), filesOf(others));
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
  const shown = variant
    ? { ...plan.shown, question: variant.question, warnings: variant.warnings }
    : plan.shown;
  return { ...plan, after, shown };
}
