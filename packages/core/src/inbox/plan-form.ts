import { ToolError } from '../errors.ts';
import { Approvals } from '../plans/approvals.ts';
import { versionOf } from '../plans/batch.ts';
import { timelineOf } from '../plans/history.ts';
import { shownItems } from '../plans/items.ts';
import { alreadyDecided } from '../plans/messages.ts';
import type { Plan } from '../plans/plan.ts';
import { eachMatch } from '../plans/search.ts';
import type { PlanServices } from '../plans/services.ts';
import { type PlanSource, writable } from '../plans/sources.ts';
import { digest } from '../text/json.ts';
import type { Holder } from './drafts.ts';
import { deciderFor, type Visitor } from './inbox.ts';
import { reasonIn } from './pages/decision.tsx';
import { hasTicks } from './pages/plan-page.tsx';
import { checkForm } from './protection.ts';
import { changeUnticked } from './ticks.ts';

const LONGEST_QUERY = 1000;
const DOUBLE_CLICK_MS = 10_000;
const TICKS_CHANGED =
  'The ticks changed after this page was loaded, in another tab or by another approver. Nothing changed. Check what stays, and try again.';

export function queryOf(text: string | null | undefined): string {
  return text?.trim().slice(0, LONGEST_QUERY).toWellFormed() ?? '';
}

/** The form of a plan's page, as it was sent. Each method throws a `ToolError` that says why it did nothing. */
export class PlanForm {
  readonly #services: PlanServices;
  readonly #plan: Plan;
  readonly #form: URLSearchParams;

  constructor(source: PlanSource, plan: Plan, form: URLSearchParams) {
    this.#services = writable(source);
    this.#plan = plan;
    this.#form = form;
  }

  /** An untick only makes a plan do less, so it counts from any page, however old, and after a sign-in has ended. */
  async untick(holder: Holder | undefined): Promise<void> {
    if (!holder?.ticks) throw new ToolError('This form cannot untick items. Check the plan and try again.');
    const places = await this.#placesNamed('untick');
    await changeUnticked(this.#services, this.#plan.id, (leftOut) => [...leftOut, ...places]);
  }

  /** Does what takes a current sign-in. */
  async act(visitor: Visitor): Promise<void> {
    const [plan, form] = [this.#plan, this.#form];
    checkForm(form, visitor);
    if (form.has('decision')) return this.#decide(visitor);
    if (!form.has('tick')) return;
    const places = new Set(await this.#placesNamed('tick'));
    await changeUnticked(this.#services, plan.id, (leftOut) => {
      if (!hasTicks(plan, visitor)) throw new ToolError('You cannot tick the items of this plan.');
      // "Tick all" must not reach an untick that its page did not know of.
      if (form.get('tick') === 'all' && form.get('selection') !== digest(leftOut))
        throw new ToolError(TICKS_CHANGED);
      return leftOut.filter((place) => !places.has(place));
    });
  }

  /** The places that a button stands for: one item's, or those of all that match the page's search. */
  async #placesNamed(button: 'tick' | 'untick'): Promise<number[]> {
    const [plan, form] = [this.#plan, this.#form];
    const value = form.get(button) ?? '';
    if (/^\d+$/.test(value) && Number(value) < plan.count) return [Number(value)];
    if (value !== 'all') throw new ToolError('This plan has no such item.');
    const places: number[] = [];
    const query = queryOf(form.get('searched'));
    await eachMatch(plan, shownItems(this.#services.store, plan), query, ({ place }) => places.push(place));
    return places;
  }

  async #decide(visitor: Visitor): Promise<void> {
    const [plan, form] = [this.#plan, this.#form];
    const approving = form.get('decision') === 'approve';
    if (!approving && form.get('decision') !== 'reject') throw new ToolError('Choose Approve or Reject.');
    const reason = reasonIn(form);
    const decision = { ...deciderFor(visitor), reason: reason || undefined };
    const approvals = new Approvals(this.#services);
    try {
      if (plan.status !== 'waiting' && (approving || plan.status !== 'approved'))
        throw new ToolError(`Nothing changed. ${alreadyDecided(plan)}`);
      if (!approving) return await approvals.reject(plan, decision);
      if (form.get('version') !== versionOf(plan))
        throw new ToolError('The question changed after you opened this page. Read it again.');
      if (form.get('selection') !== digest(plan.leftOut)) throw new ToolError(TICKS_CHANGED);
      await approvals.approve(plan, { ...decision, remember: form.get('remember') ?? undefined });
    } catch (error) {
      if (!(await this.#isSecondClick(visitor.name, reason))) throw error;
    }
  }

  /** Whether this approver has just made this very decision, on these very items. */
  async #isSecondClick(name: string, reason: string): Promise<boolean> {
    const form = this.#form;
    const plan = await this.#services.plans.find(this.#plan.id);
    if (!plan || form.get('selection') !== digest(plan.leftOut)) return false;
    const last = (await timelineOf(this.#services.store, plan)).findLast(({ outcome }) =>
      ['approved', 'rejected', 'waiting'].includes(outcome),
    );
    return (
      last !== undefined &&
      Date.now() - Date.parse(last.time) < DOUBLE_CLICK_MS &&
      last.outcome === (form.get('decision') === 'approve' ? 'approved' : 'rejected') &&
      last.approver === name &&
      (last.reason ?? plan.unmaskedReasons?.at(-1)?.reason ?? '') === reason
    );
  }
}
