/** @jsxImportSource hono/jsx */
import type { FC } from 'hono/jsx';
import type { PlanItem } from '../../define/steps.ts';
import type { Step } from '../../plans/batch.ts';
import { effectOfApproval } from '../../plans/messages.ts';
import { namedPlans } from '../../plans/order.ts';
import type { Plan } from '../../plans/plan.ts';
import type { Origin } from '../../plans/sources.ts';
import { placeOfPlan } from '../../plans/wording.ts';
import { formatCount } from '../../text/quantities.ts';
import type { Draft } from '../drafts.ts';
import type { Frame } from '../inbox.ts';
import { Reason, Verdicts } from './decision.tsx';
import { FirstItems } from './items.tsx';
import { Alert, Layout, Notice } from './layout.tsx';
import { batchPath, From } from './origin.tsx';
import { Facts, Question } from './summary.tsx';
import { Text } from './text.tsx';

interface ShownStep extends Step {
  readonly items: readonly PlanItem<null>[];
  readonly origin: Origin;
  readonly rejected: Plan | undefined;
}

/** What the page of a batch shows. */
export interface BatchView {
  readonly session: string | undefined;
  readonly entries: readonly ShownStep[];
  /** How many later plans wait beside these. */
  readonly more: number;
  readonly draft: Draft | undefined;
  readonly problems: readonly string[];
  readonly version: string;
  /** The ids of the entries, as the form names them. */
  readonly shown: string;
  readonly ticket: string | undefined;
  readonly csrf: string;
}

/** A tick is a button, for the same reason as an item's is. */
const Tick: FC<{ entry: ShownStep; place: number }> = ({ entry: { plan, ticked, barred }, place }) => {
  const name = <Text of={`${place}. ${placeOfPlan(plan) || plan.tool}`} />;
  if (barred)
    return (
      <p class="warning text">
        <strong>Not included: </strong>
        <Text of={barred} lines />
      </p>
    );
  return (
    <p>
      <button
        class={ticked ? 'tick' : 'tick off'}
        type="submit"
        name={ticked ? 'untick' : 'tick'}
        value={plan.id}
        formnovalidate
      >
        <span class="unseen">{ticked ? 'Untick ' : 'Tick '}</span>
        <code>{name}</code>
      </button>
      {!ticked && <strong> Stays waiting</strong>}
    </p>
  );
};

const Part: FC<{ entry: ShownStep; place: number; base: string }> = ({ entry, place, base }) => {
  const { plan, items, origin, rejected } = entry;
  return (
    <section id={`plan-${plan.id}`} class="step">
      <Tick entry={entry} place={place} />
      <Question plan={plan} base={base} rejected={rejected} heading="h2" />
      <FirstItems items={items} count={plan.count} leftOut={plan.leftOut} all={`${base}/${plan.id}`} />
      <Facts plan={plan} hasDiff={items.some(({ diff }) => diff)} brief />
      <p class="faint">
        <From origin={origin} />. <a href={`${base}/${plan.id}`}>Plan {plan.id}</a>
        {plan.after.length > 0 && `, to run after ${namedPlans(plan.after)}`}.
      </p>
    </section>
  );
};

/** Waiting plans in the order that they were made, and one decision for those that are ticked. */
export const BatchPage: FC<BatchView & { frame: Frame }> = ({
  frame,
  session,
  entries,
  more,
  draft,
  problems,
  version,
  shown,
  ticket,
  csrf,
}) => {
  if (entries.length === 0)
    return (
      <Notice
        frame={frame}
        title={`None of these plans is waiting${problems.length > 0 ? ', as far as can be told' : ''}`}
        text={problems.join('\n')}
      />
    );
  const ticked = entries.filter((entry) => entry.ticked).map(({ plan }) => plan);
  const count = formatCount(ticked.length, 'ticked plan');
  return (
    <Layout frame={frame} title="Review together">
      <Alert text={[draft?.problem ?? [], problems].flat().join('\n')} />
      <h1>{formatCount(entries.length, 'plan')}, in the order they were made</h1>
      <form method="post" action={batchPath(frame.base, session)}>
        <input type="hidden" name="csrf" value={csrf} />
        <input type="hidden" name="version" value={version} />
        <input type="hidden" name="shown" value={shown} />
        <input type="hidden" name="ticket" value={ticket} />
        {entries.map((entry, at) => (
          <Part entry={entry} place={at + 1} base={frame.base} />
        ))}
        <section id="plan-all">
          <h2>
            {ticked.length} of {formatCount(entries.length, 'plan')} ticked
          </h2>
          <p class="row">
            {['Tick', 'Untick'].map((verb) => (
              <button class="link" type="submit" name={verb.toLowerCase()} value="all" formnovalidate>
                {verb} all
              </button>
            ))}
          </p>
          <p>
            {[...new Set(ticked.map(effectOfApproval))].join(' ')} The others stay waiting, and so does any
            plan that comes later.
            {more > 0 && ` ${formatCount(more, 'more plan')} will be shown next.`}
          </p>
          <Reason text={draft?.reason} required={ticked.some(({ terms }) => terms?.needsReason)} />
          {ticked.length > 0 && <Verdicts approve={`Approve ${count}`} reject={`Reject ${count}`} />}
        </section>
      </form>
    </Layout>
  );
};
