/** @jsxImportSource hono/jsx */
import type { StoredPlan } from '../define/steps.ts';
import { ToolError } from '../errors.ts';
import { asShown } from '../plans/batch.ts';
import { nextWaiting, repeatedRejection, timelineOf } from '../plans/history.ts';
import { shownItems } from '../plans/items.ts';
import type { Plan } from '../plans/plan.ts';
import { searchItems } from '../plans/search.ts';
import { fromEach, originOf, planIn, type Sources } from '../plans/sources.ts';
import { DRAFT_KEPT, Drafts } from './drafts.ts';
import { Notice } from './pages/layout.tsx';
import { hasTicks, PlanPage } from './pages/plan-page.tsx';
import type { Staying } from './pages/selection.tsx';
import { PlanForm, queryOf } from './plan-form.ts';
import { isBrowser, type PageContext } from './protection.ts';
import type { SignInRoutes } from './sign-in.tsx';
import { itemsAt } from './ticks.ts';

const STAYING_PER_PAGE = 100;

function pageNumber(text: string | null | undefined): number {
  return Math.max(1, Number.parseInt(text?.slice(0, 9) ?? '', 10) || 1);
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

/** The plan to decide on after this one. */
async function nextAfter(all: Sources, plan: Plan): Promise<Plan | undefined> {
  const { found } = await fromEach(all, async ({ services }) =>
    [(await nextWaiting(services.store, plan)) ?? []].flat(),
  );
  return (
    found.find(({ session }) => session === plan.session) ??
    found.sort((a, b) => a.createdAt - b.createdAt)[0]
  );
}

/** A plan's page, and what its form does. */
export class Review {
  readonly #sources: () => Sources;
  readonly #signIn: SignInRoutes;

  constructor(sources: () => Sources, signIn: SignInRoutes) {
    this.#sources = sources;
    this.#signIn = signIn;
  }

  async show(c: PageContext, id: string, status?: 409): Promise<Response> {
    const { frame } = c.var;
    const { visitor } = frame;
    if (!visitor) return this.#signIn.page(c, id);
    const all = this.#sources();
    const found = await planIn(all, id);
    if (!found || found.plan.status === 'merged' || found.plan.status === 'draft') {
      const text =
        'There is no record of a plan with this id. Check the link. A plan that was never put to anyone is not kept.';
      return c.html(<Notice frame={frame} title="No such plan" text={text} />, 404);
    }
    // Its masked copy is made when its question is worded, so there is nothing to show yet.
    if (found.plan.status === 'open') {
      const text =
        'Nothing has changed. It comes here when the agent goes on with it and nobody confirms it in the client.';
      return c.html(<Notice frame={frame} title="This plan is not waiting for approval" text={text} />);
    }
    const { store } = found.source.services;
    const drafts = new Drafts(store);
    const draft = await drafts.find(id, visitor.name);
    if (draft.problem) await drafts.save(id, visitor.name, { ...draft, problem: undefined });
    const plan = await asShown(found);
    const items = shownItems(store, plan);
    const view = {
      visitor,
      plan,
      origin: await originOf(found.source, plan.session),
      frozen: found.source.frozen,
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
      next: plan.status === 'waiting' ? undefined : await nextAfter(all, plan),
      ticket: await drafts.ticketFor(id, { name: visitor.name, ticks: hasTicks(plan, visitor) }),
    };
    return c.html(<PlanPage frame={frame} {...view} />, status ?? (plan.status === 'expired' ? 410 : 200));
  }

  /** Whatever the form was sent for, the reason that was typed in it is kept. */
  async submit(c: PageContext, id: string): Promise<Response> {
    const { form, frame } = c.var;
    const { visitor } = frame;
    const path = `${frame.base}/${id}`;
    const found = await planIn(this.#sources(), id);
    const drafts = found && new Drafts(found.source.services.store);
    const holder = await drafts?.holderOf(id, form.get('ticket'));
    let problem: string | undefined;
    try {
      const planForm = found && new PlanForm(found.source, await asShown(found), form);
      if (form.has('untick')) await planForm?.untick(holder);
      else if (visitor) await planForm?.act(visitor);
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      problem = error.message;
    }
    const keep = async (name: string): Promise<void> => {
      const reason = form.get('reason')?.replaceAll('\r\n', '\n').trim() ?? '';
      await drafts?.save(id, name, { ...(await drafts.find(id, name)), reason, problem });
    };
    if (!visitor) {
      if (holder) await keep(holder.name);
      return this.#signIn.again(c, id, { name: holder?.name, message: problem ?? DRAFT_KEPT }, 403);
    }
    if (!found || (form.has('decision') && !problem)) {
      await drafts?.discard(id, visitor.name);
      return c.redirect(path, 303);
    }
    await keep(visitor.name);
    const { search, anchor } = destinationOf(form);
    if (!problem) return c.redirect(`${path}?${search}#${anchor}`, 303);
    return isBrowser(c) ? c.redirect(`${path}?${search}`, 303) : this.show(c, id, 409);
  }
}
