/** @jsxImportSource hono/jsx */
import type { FC } from 'hono/jsx';
import type { AuditEntry } from '../../audit/line.ts';
import { REMEMBER_HINT, rememberChoices } from '../../plans/grants.ts';
import { effectOfApproval } from '../../plans/messages.ts';
import type { Plan } from '../../plans/plan.ts';
import type { Found } from '../../plans/search.ts';
import { whyNotApprover, whyNotRejecter } from '../../plans/terms.ts';
import { digest } from '../../text/json.ts';
import type { Draft } from '../drafts.ts';
import type { Frame, Visitor } from '../inbox.ts';
import { Items } from './items.tsx';
import { Alert, Layout } from './layout.tsx';
import { Selection, type Staying } from './selection.tsx';
import { Summary, Timeline } from './summary.tsx';
import { Text } from './text.tsx';

/** The longest reason that the form takes. */
export const LONGEST_REASON = 2000;

/** Changes when the page would ask something else, so that a stale page cannot approve. */
export function versionOf(plan: Plan): string {
  return digest([plan.id, plan.digest, plan.terms]);
}

/** Whether this visitor may tick and untick the plan's items. */
export function hasTicks({ status, terms, owner, count }: Plan, { name, groups, callers }: Visitor): boolean {
  const isBarred = whyNotApprover(terms, owner, { via: 'browser', by: name, groups, callers });
  return status === 'waiting' && !isBarred && terms?.selectable === true && count > 1;
}

/** What a plan's page shows. */
export interface PlanView {
  readonly visitor: Visitor;
  readonly plan: Plan;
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

/** The reason is a textarea, so that Enter cannot approve. A page that refreshes would lose one, and takes none. */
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
        {!refreshes && (
          <>
            <label for="reason">
              Your reason, for the audit trail{plan.terms?.needsReason ? '' : ' (optional)'}
            </label>
            <textarea
              id="reason"
              name="reason"
              rows={2}
              maxlength={LONGEST_REASON}
              required={plan.terms?.needsReason === true}
            >
              {draft.reason}
            </textarea>
          </>
        )}
        <div class="row">
          {!barred && plan.status === 'waiting' && (
            <button class="primary" type="submit" name="decision" value="approve">
              {ticks ? 'Approve the ticked items' : 'Approve'}
            </button>
          )}
          <button class="bad" type="submit" name="decision" value="reject" formnovalidate>
            Reject
          </button>
        </div>
      </>
    )}
  </section>
);

/** A whole plan: what it does, who asked and why, every item, the decision, and what came of it. */
export const PlanPage: FC<PlanView & { frame: Frame }> = ({
  frame,
  visitor,
  plan,
  found,
  staying,
  kept,
  timeline,
  rejected,
  draft,
  ticket,
}) => {
  const path = `${frame.base}/${plan.id}`;
  const decider = {
    via: 'browser',
    by: visitor.name,
    groups: visitor.groups,
    callers: visitor.callers,
  } as const;
  const barred = whyNotApprover(plan.terms, plan.owner, decider);
  const mayReject = !whyNotRejecter(plan.terms, plan.owner, decider);
  const isOpen = plan.status === 'waiting' || plan.status === 'approved';
  const ticks = hasTicks(plan, visitor);
  const refreshes =
    plan.status === 'running' ||
    (plan.status === 'approved' && plan.terms?.starts !== undefined && !plan.held);
  const again = `${path}?${new URLSearchParams({ q: found.query, page: String(found.page) })}`;
  return (
    <Layout frame={frame} title={`Plan ${plan.id}`} refresh={refreshes ? again : undefined}>
      <Alert text={draft.problem} />
      <Summary plan={plan} base={frame.base} rejected={rejected} />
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
