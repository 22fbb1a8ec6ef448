/** @jsxImportSource hono/jsx */
import type { FC } from 'hono/jsx';
import type { Session } from '../../audit/sessions.ts';
import type { Frame } from '../inbox.ts';
import { Layout } from './layout.tsx';
import { From, sessionPath } from './origin.tsx';
import { type Counts, Tabs } from './tabs.tsx';
import { Text, Time } from './text.tsx';

/** The sessions that have changed something or asked to, the latest first. */
export const SessionList: FC<{
  frame: Frame;
  sessions: readonly (Session & { readonly server: string })[];
  older: number | undefined;
  counts: Counts;
  problems: readonly string[];
}> = ({ frame, sessions, older, counts, problems }) => (
  <Layout frame={frame} title="Sessions">
    <Tabs base={frame.base} current="sessions" counts={counts} problems={problems} />
    <h1>
      {sessions.length > 0
        ? 'Sessions'
        : `No session is on record${problems.length > 0 ? ', as far as can be told' : ''}`}
    </h1>
    {sessions.map((session) => (
      <section>
        <h2>
          <a href={sessionPath(frame.base, session.id)}>
            <From origin={session} />
          </a>
        </h2>
        <p class="faint">
          <Text of={session.user} />, from <Time at={session.startedAt} /> to about{' '}
          <Time at={session.lastAt} />
        </p>
      </section>
    ))}
    <nav class="row pager" aria-label="Pages">
      <span />
      {older && <a href={`${frame.base}/sessions?before=${older}`}>Older</a>}
    </nav>
  </Layout>
);
