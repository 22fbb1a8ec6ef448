import type { Approval, StoredPlan } from '../define/steps.ts';
import { ToolError } from '../errors.ts';
import { APPROVAL_LASTS_MS, approvalColumns, shownColumns } from './columns.ts';
import { Grants, reachOf, rememberChoices } from './grants.ts';
import { shownItems } from './items.ts';
import { alreadyDecided } from './messages.ts';
import type { Plan } from './plan.ts';
import type { PlanServices } from './services.ts';
import { type Decider, whyNotApprover, whyNotRejecter } from './terms.ts';
import { keptBack, rejection } from './unmasked-reasons.ts';

/** What people do with plans outside any call: list them, read them and decide. */
export class Approvals {
  readonly #services: PlanServices;

  constructor(services: PlanServices) {
    this.#services = services;
  }

  /** The plans that wait, oldest first. */
  async list(): Promise<Plan[]> {
    await this.#services.upkeep.sweep();
    return this.#services.plans.unexpired(['waiting']);
  }

  /** A plan that waits or was approved. Any other id is a `ToolError` that says why. */
  async find(id: string): Promise<Plan> {
    const { upkeep, name } = this.#services;
    const plan = await upkeep.current(id);
    if (plan?.status === 'waiting' || plan?.status === 'approved') return plan;
    throw new ToolError(
      plan?.endedAt || plan?.startedAt
        ? alreadyDecided(plan)
        : `No plan ${JSON.stringify(id)} is waiting. \`${name} approvals\` lists those that are.`,
    );
  }

  /** A plan's items, masked. */
  items(plan: Plan): StoredPlan<null> {
    return shownItems(this.#services.store, plan);
  }

  /** Approves the plan that was shown, less its unticked items and those at the places in `leftOut`. */
  async approve(
    plan: Plan,
    approval: Approval & Decider & { readonly remember?: unknown },
    leftOut: readonly number[] = [],
  ): Promise<Plan> {
    const { plans, audit } = this.#services;
    const barred = whyNotApprover(plan.terms, plan.owner, approval);
    if (barred) throw new ToolError(barred);
    if (plan.terms?.needsReason && !approval.reason?.trim())
      throw new ToolError('This plan needs a reason. Give one.');
    const { remember = 'once' } = approval;
    const reach = reachOf(rememberChoices(plan, plan.terms), remember);
    if (!reach && remember !== 'once')
      throw new ToolError(
        'Nothing changed: that cannot be remembered for this plan, or its session has ended. Approve only this call.',
      );
    const places = [...new Set([...plan.leftOut, ...leftOut])].sort((a, b) => a - b);
    if (
      places.some(
        (place) => !plan.terms?.selectable || !Number.isInteger(place) || place < 0 || place >= plan.count,
      )
    )
      throw new ToolError('Those items cannot be left out of this plan. Reject it if they must stay.');
    if (places.length > 0 && places.length === plan.count)
      throw new ToolError('No item is ticked. Tick some, or reject the plan.');
    const columns = {
      ...approvalColumns(approval, await audit.masks.forApprovers()),
      ...keptBack(audit.masks, plan, {
        outcome: 'approved',
        via: approval.via,
        approver: approval.by,
        reason: approval.reason,
      }),
      runs_after: plan.after.length > 0 ? JSON.stringify(plan.after) : null,
      left_out: places.length > 0 ? JSON.stringify(places) : null,
      expires_at: Date.now() + APPROVAL_LASTS_MS,
    };
    const approved = await plans.together(async (move, sql) => {
      const moved = await move(plan.id, 'approve', { columns, unchangedSince: plan });
      if (moved && reach) await new Grants(this.#services).add(sql, moved, reach);
      return moved;
    });
    if (approved) return approved;
    const current = await this.find(plan.id);
    throw new ToolError(
      current.status === 'approved'
        ? alreadyDecided(current)
        : `Plan ${plan.id} now asks something else, or has other items ticked. Look at it again.`,
    );
  }

  /** Ends a plan for good, even one that was approved and has not run. What its approval granted ends too. */
  async reject(plan: Plan, { via, by, callers, reason: typed }: Approval & Decider): Promise<void> {
    const { plans, audit } = this.#services;
    const barred = whyNotRejecter(plan.terms, plan.owner, { via, by, callers });
    if (barred) throw new ToolError(barred);
    const masked = typed && (await audit.masks.forRecords())(typed);
    const kept = keptBack(audit.masks, plan, { outcome: 'rejected', via, approver: by, reason: masked });
    const reason = kept ? undefined : masked;
    const columns = { result: rejection(by, reason), decided_at: Date.now(), ...kept };
    const change = { columns, line: { via, approver: by, reason } };
    if (!(await plans.transition(plan.id, 'reject', change))) await this.find(plan.id);
    if (plan.offer) await new Grants(this.#services).end((sql) => sql`plan = ${plan.id}`, { via, by });
  }

  /** Ends a plan at its own caller's wish. That is no person's decision. False if it has started or ended. */
  async withdraw(plan: Plan, how: string): Promise<boolean> {
    const { plans, audit } = this.#services;
    const result = `Its caller withdrew it, ${how}.`;
    const masked = plan.shown.question
      ? {}
      : shownColumns(plan, { message: '' }, undefined, await audit.masks.forApprovers());
    const line = { summary: `${result}\n${plan.shown.question}`.trim(), via: undefined, approver: undefined };
    return (
      (await plans.transition(plan.id, 'withdraw', { columns: { ...masked, result }, line })) !== undefined
    );
  }
}
