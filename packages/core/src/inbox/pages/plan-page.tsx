/** @jsxImportSource hono/jsx */
import type { FC } from 'hono/jsx';
import type { AuditEntry } from '../../audit/line.ts';
import { versionOf } from '../../plans/batch.ts';
import { REMEMBER_HINT, rememberChoices } from '../../plans/grants.ts';
import { effectOfApproval } from '../../plans/messages.ts';
import { namedPlans } from '../../plans/order.ts';
import type { Plan } from '../../plans/plan.ts';
import type { Found } from '../../plans/search.ts';
import type { Origin } from '../../plans/sources.ts';
import { whyNotApprover, whyNotRejecter } from '../../plans/terms.ts';
import { placeOfPlan } from '../../plans/wording.ts';
import { digest } from '../../text/json.ts';
import type { Draft } from '../drafts.ts';
import { deciderFor, type Frame, type Visitor } from '../inbox.ts';
import { Reason, Verdicts } from './decision.tsx';
import { Items } from './items.tsx';
import { Alert, Layout } from './layout.tsx';
import { From, sessionPath } from './origin.tsx';
import { Selection, type Staying } from './selection.tsx';
import { Facts, Question, Timeline } from './summary.tsx';
import { Text } from './text.tsx';

/** Whether this visitor may tick and untick the plan's items. */
export function hasTicks({ status, terms, owner, count }: Plan, visitor: Visitor): boolean {
  const isBarred = whyNotApprover(terms, owner, deciderFor(visitor));
  return status === 'waiting' && !isBarred && terms?.selectable === true && count > 1;
}

/** What a plan's page shows. */
export interface PlanView {
  readonly visitor: Visitor;
  readonly plan: Plan;
  readonly origin: Origin;
  /** Why nothing of its server can be decided here. */
  readonly frozen: string | undefined;
  /** The plan to decide on next. */
  readonly next: Plan | undefined;
  readonly found: Found;
  readonly staying: Staying;
  /** How many items are still stored. */
  readonly kept: number;
  readonly timeline: readonly AuditEntry[];
  readonly rejected: Plan | undefined;
  readonly draft: Draft;
  readonly ticket: string;
}

/** Enter on a radio button presses its form's first button, so one that sends nothing comes before Approve. */
const Remember: FC<{ plan: Plan }> = ({ plan }) => {
  const choices = rememberChoices(plan, plan.terms);
  return choices.length === 0 ? null : (
    <fieldset>
      <legend>Remember</legend>
      <p class="faint">{REMEMBER_HINT}. That is the session that made this plan.</p>
      <button type="submit" formmethod="dialog" formnovalidate hidden />
      {choices.map(({ value, title }) => (
        <label>
          <input type="radio" name="remember" value={value} checked={value === 'once'} />{' '}
          <span class="text">
            <Text of={title} />
          </span>
        </label>
      ))}
    </fieldset>
  );
};

/** A page that refreshes would lose a reason, and takes none. */
const Decision: FC<{
  plan: Plan;
  draft: Draft;
  barred: string | undefined;
  mayReject: boolean;
  ticks: boolean;
  staying: Staying;
  refreshes: boolean;
}> = ({ plan, draft, barred, mayReject, ticks, staying, refreshes }) => (
  <section>
    {(ticks || staying.items.length > 0) && <Selection plan={plan} staying={staying} />}
    {plan.status === 'waiting' && (
      <p>
        <Text of={barred ?? effectOfApproval(plan)} />
      </p>
    )}
    {plan.status === 'waiting' && !barred && <Remember plan={plan} />}
    {mayReject && (
      <>
        {!refreshes && <Reason text={draft.reason} required={plan.terms?.needsReason === true} />}
        <Verdicts
          approve={
            barred || plan.status !== 'waiting' ? undefined : ticks ? 'Approve the ticked items' : 'Approve'
          }
          reject="Reject"
        />
      </>
    )}
  </section>
);

/** A whole plan: what it does, who asked and why, every item, the decision, and what came of it. */
export const PlanPage: FC<PlanView & { frame: Frame }> = ({
  frame,
  visitor,
  plan,
  origin,
  frozen,
  next,
  found,
  staying,
  kept,
  timeline,
  rejected,
  draft,
  ticket,
}) => {
  const path = `${frame.base}/${plan.id}`;
  const decider = deciderFor(visitor);
  const barred = frozen ?? whyNotApprover(plan.terms, plan.owner, decider);
  const mayReject = !frozen && !whyNotRejecter(plan.terms, plan.owner, decider);
  const isOpen = plan.status === 'waiting' || plan.status === 'approved';
  const ticks = hasTicks(plan, visitor);
  const refreshes =
    plan.status === 'running' ||
    (plan.status === 'approved' && plan.terms?.starts !== undefined && !plan.held);
  const again = `${path}?${new URLSearchParams({ q: found.query, page: String(found.page) })}`;
  return (
    <Layout frame={frame} title={`Plan ${plan.id}`} refresh={refreshes ? again : undefined}>
      <Alert text={draft.problem} />
      {next && (
        <p class="row">
          <a class="button primary" href={`${frame.base}/${next.id}`}>
            Next plan
          </a>
          <code>
            <Text of={placeOfPlan(next) || next.tool} />
          </code>
        </p>
      )}
      <section>
        <Question plan={plan} base={frame.base} rejected={rejected} heading="h1" />
      </section>
      <form method={isOpen ? 'post' : 'get'} action={isOpen ? path : `${path}#items`}>
        {isOpen && (
          <>
            <input type="hidden" name="csrf" value={visitor.csrf} />
            <input type="hidden" name="version" value={versionOf(plan)} />
            <input type="hidden" name="ticket" value={ticket} />
            <input type="hidden" name="selection" value={digest(plan.leftOut)} />
            <input type="hidden" name="at" value={found.page} />
            <input type="hidden" name="searched" value={found.query} />
          </>
        )}
        {plan.count > 0 && (
          <Items plan={plan} found={found} kept={kept} ticks={ticks} leftOut={new Set(plan.leftOut)} />
        )}
        <section>
          <Facts plan={plan} hasDiff={found.items.some(({ diff }) => diff)} />
          <p class="faint">
            From{' '}
            {plan.session ? (
              <a href={sessionPath(frame.base, plan.session)}>
                a session of <From origin={origin} />
              </a>
            ) : (
              <From origin={origin} />
            )}
            {plan.after.length > 0 && `, to run after ${namedPlans(plan.after)}`}.
          </p>
        </section>
        {isOpen && (mayReject || plan.status === 'waiting') && (
          <Decision
            plan={plan}
            draft={draft}
            barred={barred}
            mayReject={mayReject}
            ticks={ticks}
            staying={staying}
            refreshes={refreshes}
          />
        )}
      </form>
      <Timeline plan={plan} lines={timeline} />
    </Layout>
  );
};
