import type { Hide } from '../audit/masks.ts';
import type { Approval } from '../define/steps.ts';
import { searchable } from '../text/names.ts';
import { storable } from '../text/printable.ts';
import { hideIn, hideUrlPasswords } from '../text/secrets.ts';
import type { Plan, PlanRow, Shown } from './plan.ts';
import type { Decider, Terms } from './terms.ts';

/** How long an approval is good for, from when it is given. */
export const APPROVAL_LASTS_MS: number = 30 * 60_000;

const LONGEST_SEARCHED = 500;

/** What is stored when a plan's question has been worded: the masked copies that every process shows. */
export function shownColumns(
  plan: Plan,
  { message, facts, warnings }: Terms,
  reason: string | undefined,
  hide: Hide,
  repeats = plan.shown.repeats,
): Partial<PlanRow> {
  const shown: Shown = {
    args: hideIn(plan.args, hide),
    question: hide(message),
    facts: hideIn(facts, hide),
    warnings: hideIn(warnings, hide),
    repeats,
  };
  const why = reason === undefined ? plan.reason : storable(hide(reason));
  const words = [
    shown.question,
    why ?? '',
    ...Object.values(shown.facts ?? {}),
    ...Object.values(shown.args),
  ];
  const text = words.map((word) =>
    storable(hideUrlPasswords(typeof word === 'string' ? word : JSON.stringify(word)), LONGEST_SEARCHED),
  );
  return {
    shown: JSON.stringify(shown),
    search: searchable([plan.id, plan.tool, plan.owner, ...text].join(' ')),
    ...(reason !== undefined && { asked_reason: why }),
  };
}

/** What is stored of the terms on which a plan waits. */
export function termsColumns(terms: Terms): Partial<PlanRow> {
  return { terms: JSON.stringify(terms), starts: terms.starts ?? null };
}

/** What is stored of an approval, or in place of one that has lapsed. */
export function approvalColumns(approval: (Approval & Decider) | undefined, hide: Hide): Partial<PlanRow> {
  return {
    approved_via: approval?.via ?? null,
    approved_by: approval?.by ?? null,
    approver_groups: approval?.groups ? JSON.stringify(approval.groups) : null,
    approver_callers: approval?.callers ? JSON.stringify(approval.callers) : null,
    reason: approval?.reason === undefined ? null : storable(hide(approval.reason)),
    decided_at: approval ? Date.now() : null,
    held: null,
    runs_after: null,
  };
}
