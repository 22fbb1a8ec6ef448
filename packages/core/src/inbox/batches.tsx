/** @jsxImportSource hono/jsx */
import { ToolError } from '../errors.ts';
import { batchVersionOf, decideSteps, type Step, stepsOf } from '../plans/batch.ts';
import { repeatedRejection } from '../plans/history.ts';
import { shownItems } from '../plans/items.ts';
import { alreadyDecided } from '../plans/messages.ts';
import { originOf, planIn, type Sourced, type Sources, waitingIn } from '../plans/sources.ts';
import { type Draft, Drafts, type Holder } from './drafts.ts';
import { deciderFor, type Visitor } from './inbox.ts';
import { BatchPage } from './pages/batch-page.tsx';
import { reasonIn } from './pages/decision.tsx';
import { batchPath } from './pages/origin.tsx';
import { checkForm, type PageContext } from './protection.ts';

const MOST_PLANS = 100;
const ITEMS_SHOWN = 50;
const CHANGED =
  'These plans or their ticks changed after the page was loaded, perhaps in another tab. Nothing was decided. Check them again.';

type Author = Pick<Visitor, 'name'>;

const draftsOf = ({ source }: Sourced): Drafts => new Drafts(source.services.store);
const draftOf = (one: Sourced, { name }: Author): Promise<Draft> => draftsOf(one).find(one.plan.id, name);

async function amend(one: Sourced, author: Author, change: Partial<Draft>): Promise<void> {
  await draftsOf(one).save(one.plan.id, author.name, { ...(await draftOf(one, author)), ...change });
}

/** A plan is ticked until this approver unticks it. That is stored, so that neither Back nor another tab loses it. */
async function stepsFor(plans: readonly Sourced[], visitor: Visitor): Promise<Step[]> {
  const drafts = await Promise.all(plans.map((one) => draftOf(one, visitor)));
  return stepsOf(plans, deciderFor(visitor), (one) => !drafts[plans.indexOf(one)]?.unticked);
}

async function waitingOf(
  all: Sources,
  session: string | undefined,
): Promise<{ plans: Sourced[]; problems: string[] }> {
  const { found, problems } = await waitingIn(all);
  return { plans: found.filter(({ plan }) => !session || plan.session === session), problems };
}

/** The page on which the waiting plans of a session, or of all, are decided together. */
export async function showBatch(all: Sources, c: PageContext, visitor: Visitor): Promise<Response> {
  const session = c.req.query('session');
  const { plans, problems } = await waitingOf(all, session);
  const steps = await stepsFor(plans.slice(0, MOST_PLANS), visitor);
  const [first] = steps;
  const draft = first && (await draftOf(first, visitor));
  if (first && draft?.problem) await amend(first, visitor, { problem: undefined });
  const entries = await Promise.all(
    steps.map(async (step) => {
      const { store } = step.source.services;
      const items = await shownItems(store, step.plan).items(0, ITEMS_SHOWN);
      return {
        ...step,
        items,
        origin: await originOf(step.source, step.plan.session),
        rejected: await repeatedRejection(store, step.plan),
      };
    }),
  );
  const shown = steps.map(({ plan }) => plan.id).join('_');
  const view = {
    session,
    entries,
    draft,
    problems,
    more: plans.length - steps.length,
    version: batchVersionOf(steps),
    shown,
    ticket: first && (await draftsOf(first).ticketFor(shown, { name: visitor.name, ticks: false })),
  };
  return c.html(<BatchPage frame={c.var.frame} csrf={visitor.csrf} {...view} />);
}

async function decide(shown: readonly Sourced[], form: URLSearchParams, visitor: Visitor): Promise<void> {
  const verdict = form.get('decision');
  if (verdict !== 'approve' && verdict !== 'reject') throw new ToolError('Choose Approve or Reject.');
  const decided = shown.find(({ plan }) => plan.status !== 'waiting');
  if (decided) throw new ToolError(`Nothing more was decided. ${alreadyDecided(decided.plan)}`);
  const steps = await stepsFor(shown, visitor);
  if (batchVersionOf(steps) !== form.get('version')) throw new ToolError(CHANGED);
  await decideSteps(steps, verdict, { ...deciderFor(visitor), reason: reasonIn(form) || undefined });
}

const idsIn = (form: URLSearchParams): string[] => (form.get('shown') ?? '').split('_', MOST_PLANS);

/** The form names the plans that its page showed, so one that has come since is no part of it. */
async function shownBy(all: Sources, form: URLSearchParams): Promise<Sourced[]> {
  return (await Promise.all(idsIn(form).map((id) => planIn(all, id)))).filter((one) => one !== undefined);
}

const isNamed = (pressed: string | null, { plan }: Sourced): boolean =>
  pressed === plan.id || pressed === 'all';

/** Keeps the reason and the untick of a form whose sign-in has ended. Gives whose they are, if the form is genuine. */
export async function keepBatch(all: Sources, form: URLSearchParams): Promise<Holder | undefined> {
  const signer = await planIn(all, idsIn(form)[0] ?? '');
  const holder = signer && (await draftsOf(signer).holderOf(form.get('shown') ?? '', form.get('ticket')));
  if (!holder) return undefined;
  const waiting = (await shownBy(all, form)).filter(({ plan }) => plan.status === 'waiting');
  for (const one of waiting)
    if (isNamed(form.get('untick'), one)) await amend(one, holder, { unticked: true });
  if (waiting[0]) await amend(waiting[0], holder, { reason: form.get('reason') ?? '' });
  return holder;
}

export async function submitBatch(all: Sources, c: PageContext, visitor: Visitor): Promise<Response> {
  const { form, frame } = c.var;
  const session = c.req.query('session');
  const shown = await shownBy(all, form);
  const pressed = form.get('untick') ?? form.get('tick');
  let problem: string | undefined;
  try {
    // An untick only makes an approval cover less, so it counts from any page.
    if (!form.has('untick')) checkForm(form, visitor);
    if (pressed === null) await decide(shown, form, visitor);
    for (const one of shown)
      if (isNamed(pressed, one)) await amend(one, visitor, { unticked: form.has('untick') });
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    problem = error.message;
  }
  const [first] = (await waitingOf(all, session)).plans;
  // The second of two clicks finds its own decision made. Any other that was not made must be told of.
  const isAsWanted = ({ plan }: Sourced): boolean =>
    form.get('decision') === 'reject'
      ? plan.status === 'rejected'
      : plan.approval !== undefined && plan.status !== 'rejected';
  if (!first && problem && !shown.every(isAsWanted)) throw new ToolError(problem);
  if (!first || (pressed === null && !problem))
    return c.redirect(`${frame.base}?tab=${form.get('decision') === 'reject' ? 'finished' : 'active'}`, 303);
  await amend(first, visitor, { problem, reason: form.get('reason') ?? '' });
  const anchor = problem || !/^\w+$/.test(pressed ?? '') ? '' : `#plan-${pressed}`;
  return c.redirect(batchPath(frame.base, session) + anchor, 303);
}
