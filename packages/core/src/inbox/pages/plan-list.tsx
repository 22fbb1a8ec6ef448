/** @jsxImportSource hono/jsx */
import type { FC } from 'hono/jsx';
import type { Tab } from '../../plans/history.ts';
import { afterApproval, timeLeft } from '../../plans/messages.ts';
import { following } from '../../plans/order.ts';
import type { Plan } from '../../plans/plan.ts';
import type { Origin } from '../../plans/sources.ts';
import { standingOf } from '../../plans/standing.ts';
import { deciderOf, placeOfPlan } from '../../plans/wording.ts';
import { storable } from '../../text/printable.ts';
import { formatCount, formatDuration } from '../../text/quantities.ts';
import type { Frame } from '../inbox.ts';
import { Layout } from './layout.tsx';
import { batchPath, From } from './origin.tsx';
import { type Counts, TABS, Tabs, tabPath } from './tabs.tsx';
import { Text, Time } from './text.tsx';

const EMPTY: Readonly<Record<Tab, string>> = {
  waiting: 'No plan is waiting',
  active: 'No plan is approved or running',
  finished: 'No plan has finished',
};

/** What the list shows. */
export interface ListView {
  readonly tab: Tab;
  readonly query: string;
  readonly rows: readonly { readonly plan: Plan; readonly origin: Origin }[];
  /** The cursor of the page after this one. */
  readonly older: string | undefined;
  readonly isFirstPage: boolean;
  readonly counts: Counts;
  readonly batches: readonly (Origin & { readonly session: string; readonly count: number })[];
  readonly problems: readonly string[];
}

const Decided: FC<{ plan: Plan }> = ({ plan }) => {
  const by = deciderOf(plan);
  const at = (by && plan.decidedAt) || plan.endedAt;
  return at ? (
    <p>
      {by ? <Text of={`Decided by ${by}, `} /> : 'Ended '}
      <Time at={at} />. {plan.status === 'approved' && <Text of={afterApproval(plan)} />}
    </p>
  ) : null;
};

const Row: FC<{ base: string; plan: Plan; origin: Origin }> = ({ base, plan, origin }) => {
  const [tone, standing] = standingOf(plan);
  const place = placeOfPlan(plan);
  return (
    <section>
      {plan.status !== 'waiting' && <p class={`status ${tone}`}>{standing}</p>}
      <h2>
        <a href={`${base}/${plan.id}`}>
          <Text of={storable(following(plan, plan.after).shown.question.split('\n')[0] || plan.tool, 300)} />
        </a>
      </h2>
      {place && (
        <p>
          <code>
            <Text of={place} />
          </code>
        </p>
      )}
      <Decided plan={plan} />
      <p class="faint">
        <Text of={plan.owner} /> called <code>{plan.tool}</code> of <From origin={origin} />{' '}
        {formatDuration(Date.now() - plan.createdAt, Math.floor)} ago
        {plan.reason && (
          <>
            {': “'}
            <Text of={storable(plan.reason.replace(/\s+/g, ' '), 300)} />”
          </>
        )}
        . Plan <code>{plan.id}</code>
        {plan.status === 'waiting' && ` expires in ${timeLeft(plan)}`}.
      </p>
    </section>
  );
};

const Batches: FC<ListView & { base: string }> = ({ base, batches, counts: { waiting } }) => (
  <>
    {batches.map((batch) => (
      <p class="row">
        <a class="button primary" href={batchPath(base, batch.session)}>
          Review {batch.count} together
        </a>
        <span>
          from one session of <From origin={batch} />
        </span>
      </p>
    ))}
    {waiting > 1 && batches[0]?.count !== waiting && (
      <p>
        <a class="button" href={batchPath(base, undefined)}>
          Review all {waiting} together
        </a>
      </p>
    )}
  </>
);

function headingOf({ tab, query, rows, counts, problems }: ListView): string {
  if (rows.length === 0)
    return (
      (query ? 'No plan in this tab matches' : EMPTY[tab]) +
      (problems.length > 0 ? ', as far as can be told' : '')
    );
  return tab === 'waiting' && !query
    ? `${formatCount(counts.waiting, 'plan')} waiting`
    : `${TABS[tab]} plans`;
}

/** The plans of one tab, newest first. */
export const PlanList: FC<ListView & { frame: Frame }> = ({ frame, ...view }) => {
  const { tab, query, rows, older } = view;
  const { base } = frame;
  return (
    <Layout frame={frame} title={`${TABS[tab]} plans`}>
      <Tabs base={base} current={tab} {...view} />
      <search>
        <form class="row" action={base}>
          <input type="hidden" name="tab" value={tab} />
          <input
            type="search"
            name="q"
            value={query}
            aria-label="Search the plans"
            placeholder="Search the plans"
          />
          <button type="submit">Search</button>
        </form>
      </search>
      <h1>{headingOf(view)}</h1>
      {query && (
        <p class="faint">
          This searches each plan's id, tool and caller, the beginning of its question, facts, reason and
          arguments and, once it has finished, who decided and the date, such as 2026-03-01. Its items and its
          outcome are not searched.
        </p>
      )}
      {tab === 'waiting' && !query && <Batches base={base} {...view} />}
      {rows.map((row) => (
        <Row base={base} {...row} />
      ))}
      <nav class="row pager" aria-label="Pages">
        <span>{!view.isFirstPage && <a href={tabPath(base, tab, query)}>Newest</a>}</span>
        {older && <a href={tabPath(base, tab, query, older)}>Older</a>}
      </nav>
    </Layout>
  );
};
