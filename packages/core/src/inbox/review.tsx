/** @jsxImportSource hono/jsx */
import type { StoredPlan } from '../define/steps.ts';
import { ToolError } from '../errors.ts';
import { Approvals } from '../plans/approvals.ts';
import { repeatedRejection, timelineOf } from '../plans/history.ts';
import { alreadyDecided } from '../plans/messages.ts';
import type { Plan } from '../plans/plan.ts';
import { eachMatch, searchItems } from '../plans/search.ts';
import type { PlanServices } from '../plans/services.ts';
import { withStaleness } from '../plans/staleness.ts';
import { digest } from '../text/json.ts';
import { Drafts, type Holder } from './drafts.ts';
import type { Visitor } from './inbox.ts';
import { Notice } from './pages/layout.tsx';
import { hasTicks, LONGEST_REASON, PlanPage, versionOf } from './pages/plan-page.tsx';
import type { Staying } from './pages/selection.tsx';
import { isBrowser, isSame, type PageContext } from './protection.ts';
import type { SignInRoutes } from './sign-in.tsx';
import { changeUnticked, itemsAt } from './ticks.ts';

const LONGEST_QUERY = 1000;
const DOUBLE_CLICK_MS = 10_000;
const STAYING_PER_PAGE = 100;
const TICKS_CHANGED =
  'The ticks changed after this page was loaded, in another tab or by another approver. Nothing changed. Check what stays, and try again.';

function pageNumber(text: string | null | undefined): number {
  return Math.max(1, Number.parseInt(text?.slice(0, 9) ?? '', 10) || 1);
}

function queryOf(text: string | null | undefined): string {
  return text?.trim().slice(0, LONGEST_QUERY).toWellFormed() ?? '';
}

async function stayingOf({ status, leftOut }: Plan, stored: StoredPlan, wanted: number): Promise<Staying> {
  const places = status === 'waiting' ? leftOut : [];
  const pages = Math.max(1, Math.ceil(places.length / STAYING_PER_PAGE));
  const page = Math.min(wanted, pages);
  const items = await itemsAt(stored, places.slice((page - 1) * STAYING_PER_PAGE, page * STAYING_PER_PAGE));
  return { page, pages, items };
}

/** The query of the page that a form leads to, and the place on it. */
function destinationOf(form: URLSearchParams): { search: URLSearchParams; anchor: string } {
  const q = form.has('all') ? '' : queryOf(form.get(form.has('page') ? 'q' : 'searched'));
  const page = form.has('all') ? 1 : pageNumber(form.get('page') ?? form.get('at'));
  const search = new URLSearchParams({ q, page: String(page) });
  if (form.has('staying')) {
    search.set('staying', String(pageNumber(form.get('staying'))));
    return { search, anchor: 'selection' };
  }
  const place = form.get('untick') ?? form.get('tick') ?? '';
  return { search, anchor: /^\d+$/.test(place) ? `item-${place}` : 'items' };
}

/** A plan's page, and what its form does. */
export class Review {
  readonly #services: PlanServices;
  readonly #approvals: Approvals;
  readonly #drafts: Drafts;
  readonly #signIn: SignInRoutes;

  constructor(services: PlanServices, signIn: SignInRoutes) {
    this.#services = services;
    this.#approvals = new Approvals(services);
    this.#drafts = new Drafts(services.store);
    this.#signIn = signIn;
  }

  async show(c: PageContext, id: string, status?: 409): Promise<Response> {
    const { frame } = c.var;
    const { visitor } = frame;
    if (!visitor) return this.#signIn.page(c, id);
    const { store, upkeep } = this.#services;
    const plan = await upkeep.current(id);
    if (!plan || plan.status === 'merged' || plan.status === 'draft') {
      const text =
        'This server has no record of a plan with this id. Check the link. A plan that was never put to anyone is not kept.';
      return c.html(<Notice frame={frame} title="No such plan" text={text} />, 404);
    }
    // Its masked copy is made when its question is worded, so there is nothing to show yet.
    if (plan.status === 'open') {
      const text =
        'Nothing has changed. It comes here when the agent goes on with it and nobody confirms it in the client.';
      return c.html(<Notice frame={frame} title="This plan is not waiting for approval" text={text} />);
    }
    const draft = await this.#drafts.find(id, visitor.name);
    if (draft.problem) await this.#drafts.save(id, visitor.name, { ...draft, problem: undefined });
    const items = this.#approvals.items(plan);
    const view = {
      visitor,
      plan: await withStaleness(store, plan),
      draft,
      found: await searchItems(
        plan,
        items,
        c.req.query('all') ? '' : queryOf(c.req.query('q')),
        pageNumber(c.req.query('page')),
      ),
      staying: await stayingOf(plan, items, pageNumber(c.req.query('staying'))),
      kept: items.count,
      timeline: await timelineOf(store, plan),
      rejected: await repeatedRejection(store, plan),
      ticket: await this.#drafts.ticketFor(id, { name: visitor.name, ticks: hasTicks(plan, visitor) }),
    };
    return c.html(<PlanPage frame={frame} {...view} />, status ?? (plan.status === 'expired' ? 410 : 200));
  }

  /** Whatever the form was sent for, the reason that was typed in it is kept. */
  async submit(c: PageContext, id: string): Promise<Response> {
    const { form, frame } = c.var;
    const { visitor } = frame;
    const path = `${frame.base}/${id}`;
    const plan = await this.#services.upkeep.current(id);
    const holder = plan && (await this.#drafts.holderOf(id, form.get('ticket')));
    const reason = form.get('reason')?.replaceAll('\r\n', '\n').trim() ?? '';
    let problem: string | undefined;
    try {
      if (plan && form.has('untick')) await this.#untick(plan, holder, form);
      else if (plan && visitor) await this.#act(plan, visitor, form, reason);
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      problem = error.message;
    }
    if (!visitor) {
      if (holder) await this.#drafts.save(id, holder.name, { reason, problem });
      const message = 'Nothing was decided. Sign in again: what you typed and unticked has been kept.';
      return this.#signIn.again(c, id, { name: holder?.name, message: problem ?? message }, 403);
    }
    if (!plan || (form.has('decision') && !problem)) {
      await this.#drafts.discard(id, visitor.name);
      return c.redirect(path, 303);
    }
    await this.#drafts.save(id, visitor.name, { reason, problem });
    const { search, anchor } = destinationOf(form);
    if (!problem) return c.redirect(`${path}?${search}#${anchor}`, 303);
    return isBrowser(c) ? c.redirect(`${path}?${search}`, 303) : this.show(c, id, 409);
  }

  /** An untick only makes a plan do less, so it counts from any page, however old, and after a sign-in has ended. */
  async #untick(plan: Plan, holder: Holder | undefined, form: URLSearchParams): Promise<void> {
    if (!holder?.ticks) throw new ToolError('This form cannot untick items. Check the plan and try again.');
    const places = await this.#placesNamed(plan, form, 'untick');
    await changeUnticked(this.#services, plan.id, (leftOut) => [...leftOut, ...places]);
  }

  /** Does what takes a current sign-in, or throws a `ToolError` that says why not. */
  async #act(plan: Plan, visitor: Visitor, form: URLSearchParams, reason: string): Promise<void> {
    if (!isSame(form.get('csrf'), visitor.csrf))
      throw new ToolError(
        'This form is from another sign-in. Nothing changed. Check the plan and try again.',
      );
    if (form.has('decision')) return this.#decide(plan, visitor, form, reason);
    if (!form.has('tick')) return;
    const places = new Set(await this.#placesNamed(plan, form, 'tick'));
    await changeUnticked(this.#services, plan.id, (leftOut) => {
      if (!hasTicks(plan, visitor)) throw new ToolError('You cannot tick the items of this plan.');
      // "Tick all" must not reach an untick that its page did not know of.
      if (form.get('tick') === 'all' && form.get('selection') !== digest(leftOut))
        throw new ToolError(TICKS_CHANGED);
      return leftOut.filter((place) => !places.has(place));
    });
  }

  /** The places that a button stands for: one item's, or those of all that match the page's search. */
  async #placesNamed(plan: Plan, form: URLSearchParams, button: 'tick' | 'untick'): Promise<number[]> {
    const value = form.get(button) ?? '';
    if (/^\d+$/.test(value) && Number(value) < plan.count) return [Number(value)];
    if (value !== 'all') throw new ToolError('This plan has no such item.');
    const places: number[] = [];
    const query = queryOf(form.get('searched'));
    await eachMatch(plan, this.#approvals.items(plan), query, ({ place }) => places.push(place));
    return places;
  }

  async #decide(
    plan: Plan,
    { name, groups, callers }: Visitor,
    form: URLSearchParams,
    reason: string,
  ): Promise<void> {
    const approving = form.get('decision') === 'approve';
    if (!approving && form.get('decision') !== 'reject') throw new ToolError('Choose Approve or Reject.');
    if (reason.length > LONGEST_REASON)
      throw new ToolError(`A reason may have at most ${LONGEST_REASON} characters.`);
    const decision = { via: 'browser', by: name, groups, callers, reason: reason || undefined } as const;
    try {
      if (plan.status !== 'waiting' && (approving || plan.status !== 'approved'))
        throw new ToolError(`Nothing changed. ${alreadyDecided(plan)}`);
      if (!approving) return await this.#approvals.reject(plan, decision);
      if (form.get('version') !== versionOf(plan))
        throw new ToolError('The question changed after you opened this page. Read it again.');
      if (form.get('selection') !== digest(plan.leftOut)) throw new ToolError(TICKS_CHANGED);
      await this.#approvals.approve(plan, { ...decision, remember: form.get('remember') ?? undefined });
    } catch (error) {
      if (!(await this.#isSecondClick(plan.id, name, form, reason))) throw error;
    }
  }

  /** Whether this approver has just made this very decision, on these very items. */
  async #isSecondClick(id: string, name: string, form: URLSearchParams, reason: string): Promise<boolean> {
    const plan = await this.#services.plans.find(id);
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
