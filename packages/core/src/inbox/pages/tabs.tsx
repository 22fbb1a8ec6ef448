/** @jsxImportSource hono/jsx */
import type { FC } from 'hono/jsx';
import type { Tab } from '../../plans/history.ts';
import { Alert } from './layout.tsx';

/** The tabs of plans, by their titles. */
export const TABS: Readonly<Record<Tab, string>> = {
  waiting: 'Waiting',
  active: 'Approved or running',
  finished: 'Finished',
};

export type Counts = Readonly<Record<'waiting' | 'active', number>>;

export function tabPath(base: string, tab: Tab, query = '', after?: string): string {
  return `${base}?${new URLSearchParams({ tab, ...(query && { q: query }), ...(after && { after }) })}`;
}

/** The top of every list. A server that cannot be read is named, so that a short list does not pass for the whole. */
export const Tabs: FC<{
  base: string;
  current: Tab | 'sessions';
  counts: Counts;
  query?: string;
  problems: readonly string[];
}> = ({ base, current, counts, query, problems }) => (
  <>
    <nav class="tabs" aria-label="Plans">
      {(Object.keys(TABS) as Tab[]).map((tab) => (
        <a href={tabPath(base, tab, query)} aria-current={tab === current ? 'page' : undefined}>
          {TABS[tab]}
          {tab !== 'finished' && counts[tab] ? ` (${counts[tab]})` : ''}
        </a>
      ))}
      <a href={`${base}/sessions`} aria-current={current === 'sessions' ? 'page' : undefined}>
        Sessions
      </a>
    </nav>
    <Alert text={problems.join('\n')} />
  </>
);
