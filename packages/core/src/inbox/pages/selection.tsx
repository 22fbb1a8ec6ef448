/** @jsxImportSource hono/jsx */
import type { FC } from 'hono/jsx';
import type { Plan } from '../../plans/plan.ts';
import type { Placed } from '../../plans/search.ts';
import { whatGoes } from '../ticks.ts';
import { Pager } from './items.tsx';
import { Text } from './text.tsx';

/** One page of the unticked items. */
export interface Staying {
  /** From 1. */
  readonly page: number;
  readonly pages: number;
  readonly items: readonly Placed[];
}

/** What approving covers, whichever items the list above it shows: how many go, and the names of those that stay. */
export const Selection: FC<{ plan: Plan; staying: Staying }> = ({
  plan,
  staying: { page, pages, items },
}) => (
  <div id="selection">
    <h2>{whatGoes(plan)}</h2>
    {items.length > 0 && (
      <ol class={plan.count >= 1000 ? 'long' : undefined} tabindex={0} aria-label="Items that stay">
        {items.map(({ place, label }) => (
          <li value={place + 1}>
            <Text of={label} />
          </li>
        ))}
      </ol>
    )}
    <Pager name="staying" label="Pages of the items that stay" page={page} pages={pages} />
  </div>
);
