/** @jsxImportSource hono/jsx */
import type { FC } from 'hono/jsx';
import type { PlanItem } from '../../define/steps.ts';
import type { Plan } from '../../plans/plan.ts';
import type { Found, Placed } from '../../plans/search.ts';
import { formatCount } from '../../text/quantities.ts';
import { type Cut, Diff, Long, Text } from './text.tsx';

/** What the list of a plan's items shows. */
export interface ItemsView {
  readonly plan: Plan;
  readonly found: Found;
  /** How many items are still stored. */
  readonly kept: number;
  readonly leftOut: ReadonlySet<number>;
  /** Whether the items have ticks. */
  readonly ticks: boolean;
}

const Detail: FC<{ of: string }> = ({ of }) => (
  <div class="faint">
    <Text of={of} lines />
  </div>
);

/**
 * A tick is a button, so that each change is stored when it is made. A checkbox would hold it in the browser,
 * where Back or a reload loses it and an older tab contradicts it.
 */
const Item: FC<{
  item: Omit<Placed, 'value'>;
  isLeftOut: boolean;
  ticks: boolean;
  cut?: Cut | undefined;
}> = ({ item, isLeftOut, ticks, cut }) => (
  <li id={ticks ? `item-${item.place}` : undefined} value={item.place + 1}>
    {ticks && !isLeftOut ? (
      <button class="tick" type="submit" name="untick" value={item.place} formnovalidate>
        <span class="unseen">Untick </span>
        <span>
          <Text of={item.label} />
        </span>
      </button>
    ) : (
      <>
        {isLeftOut && <strong>{ticks ? 'Stays: ' : 'Left out: '}</strong>}
        <Text of={item.label} />
        {ticks && (
          <button class="link" type="submit" name="tick" value={item.place} formnovalidate>
            Tick again
            <span class="unseen">
              : <Text of={item.label} />
            </span>
          </button>
        )}
      </>
    )}
    {item.detail && <Long of={item.detail} as={Detail} cut={cut} />}
    {item.diff && <Long of={item.diff} as={Diff} cut={cut} />}
  </li>
);

/** The first of a plan's items, for a page that shows many plans. `all` leads to the rest. */
export const FirstItems: FC<{
  items: readonly Omit<PlanItem, 'value'>[];
  count: number;
  leftOut: readonly number[] | undefined;
  all: string | undefined;
  /** Long texts are cut short. A page on which plans are approved must show them whole. */
  brief?: boolean;
}> = ({ items, count, leftOut = [], all, brief }) => (
  <>
    {items.length > 0 && (
      <ol class={items.some(({ diff }) => diff) ? 'whole' : undefined} tabindex={0} aria-label="Items">
        {items.map((item, place) => (
          <Item
            item={{ ...item, place }}
            isLeftOut={leftOut.includes(place)}
            ticks={false}
            cut={brief ? { whole: all } : undefined}
          />
        ))}
      </ol>
    )}
    {count > items.length && items.length > 0 && (
      <p class="warning">
        These are the first {items.length} of {formatCount(count, 'item')}
        {leftOut.length > 0 && `, of which ${leftOut.length} are left out`}.{' '}
        {all && <a href={all}>See them all</a>}
      </p>
    )}
  </>
);

/** Its links are buttons, so that a typed reason goes along to the next page. */
export const Pager: FC<{ name: string; label: string; page: number; pages: number }> = ({
  name,
  label,
  page,
  pages,
}) => {
  const goTo = (to: number, title: string) => (
    // biome-ignore lint/a11y/useSemanticElements: a link cannot send the form.
    <button class="link" type="submit" role="link" name={name} value={to} formnovalidate>
      {title}
    </button>
  );
  return pages > 1 ? (
    <nav class="row pager" aria-label={label}>
      <span class="row">{page > 1 && [goTo(1, 'First'), goTo(page - 1, 'Previous')]}</span>
      <span class="faint">{`Page ${page} of ${pages}`}</span>
      <span class="row">{page < pages && [goTo(page + 1, 'Next'), goTo(pages, 'Last')]}</span>
    </nav>
  ) : null;
};

const Matches: FC<ItemsView> = ({ plan, found: { matches, folders, isElsewhere }, kept, ticks }) => (
  <>
    <p>
      {formatCount(matches, 'match', 'matches')} in the items' text.
      {plan.status === 'waiting' && ` Approving covers every ${ticks ? 'ticked ' : ''}item, not just these.`}
    </p>
    {folders > 0 ? (
      <p class="warning">
        What is inside {formatCount(folders, 'listed folder')} was not searched, and goes with{' '}
        {folders === 1 ? 'it' : 'them'}. Search for a whole path to see whether it lies in one.
      </p>
    ) : (
      matches === 0 && (
        <p class="faint">Anything that an item holds or affects without naming it was not searched.</p>
      )
    )}
    {isElsewhere && (
      <p class="warning">
        That path is not spelled as the plan spells its own, and links and ~ are not followed. It may hold
        more items than these. Search for the real path to be sure.
      </p>
    )}
    {kept < plan.count && (
      <p class="warning">
        {formatCount(plan.count - kept, 'item')} that the record does not keep could not be searched.
      </p>
    )}
  </>
);

/** A plan's items, with search and paging. It goes inside a form. */
export const Items: FC<ItemsView> = (view) => {
  const { plan, found, kept, leftOut, ticks } = view;
  const { query, page, pages, items } = found;
  const hasMore = items.some(({ detail, diff }) => detail || diff);
  return (
    <section id="items">
      <h2>{formatCount(plan.count, 'item')} in this plan</h2>
      {kept < plan.count && (
        <p class="faint">
          {kept === 0
            ? 'Its items are no longer kept.'
            : `Its record keeps the first ${formatCount(kept, 'item')}.`}
        </p>
      )}
      {(kept > 1 || query) && (
        <search class="row">
          <input
            type="search"
            name="q"
            value={query}
            aria-label="Search the items"
            placeholder="Text, a path or *.log"
          />
          <button type="submit" name="page" value="1" formnovalidate>
            Search
          </button>
          {query && (
            <button class="link" type="submit" name="all" value="1" formnovalidate>
              Show all
            </button>
          )}
        </search>
      )}
      {query && <Matches {...view} />}
      {items.length > 0 && (
        <ol
          class={[plan.count >= 1000 && 'long', hasMore && 'whole'].filter(Boolean).join(' ') || undefined}
          tabindex={0}
          aria-label="Items"
        >
          {items.map((item) => (
            <Item item={item} isLeftOut={leftOut.has(item.place)} ticks={ticks} />
          ))}
        </ol>
      )}
      {ticks && (
        <p class="row">
          <span>Untick what should stay. Each change is saved at once.</span>
          {['Tick', 'Untick'].map((verb) => (
            <button class="link" type="submit" name={verb.toLowerCase()} value="all" formnovalidate>
              {`${verb} all${query ? ' matches' : ''}`}
            </button>
          ))}
        </p>
      )}
      <Pager name="page" label="Pages" page={page} pages={pages} />
    </section>
  );
};
