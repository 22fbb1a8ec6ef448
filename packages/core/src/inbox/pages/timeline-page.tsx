/** @jsxImportSource hono/jsx */
import type { FC } from 'hono/jsx';
import type { Session } from '../../audit/sessions.ts';
import type { Grant } from '../../plans/grants.ts';
import { timeLeft } from '../../plans/messages.ts';
import type { Plan } from '../../plans/plan.ts';
import type { Tally } from '../../plans/timeline.ts';
import { formatCount } from '../../text/quantities.ts';
import type { UndoResult } from '../../undo/take-back.ts';
import type { Frame } from '../inbox.ts';
import { Alert, Layout } from './layout.tsx';
import { type Moment, MomentView } from './moment.tsx';
import { batchPath, From, sessionPath } from './origin.tsx';
import { tabPath } from './tabs.tsx';
import { Text, Time } from './text.tsx';
import { UndoneSection } from './undo-page.tsx';

/** What a session's page shows. */
export interface TimelineView {
  readonly server: string;
  readonly session: Session;
  readonly moments: readonly Moment[];
  /** The last line of the page before this one. */
  readonly earlier: number | undefined;
  readonly isLatest: boolean;
  readonly tally: Tally;
  readonly grants: readonly Grant[];
  /** Its plans that wait, or are approved and have not run. */
  readonly waiting: readonly Plan[];
  /** Whether these pages can undo anything. */
  readonly undoes: boolean;
  /** What came of an undo that has just been made. */
  readonly results: readonly UndoResult[] | undefined;
  readonly problem?: string | undefined;
  readonly csrf: string;
}

const GrantList: FC<{ grants: readonly Grant[]; path: string; csrf: string }> = ({ grants, path, csrf }) => (
  <section>
    <h2>{grants.length > 0 ? `${formatCount(grants.length, 'grant')} in force` : 'No grant is in force'}</h2>
    {grants.map((grant) => (
      <form class="row" method="post" action={`${path}/grants`}>
        <input type="hidden" name="csrf" value={csrf} />
        <span class="text">
          <Text of={`${grant.approver} allows ${grant.covers}, for ${timeLeft(grant)} at most.`} />
        </span>
        <button class="bad" type="submit" name="grant" value={grant.id}>
          End
          <span class="unseen">
            {' '}
            the grant for <Text of={grant.covers} />
          </span>
        </button>
      </form>
    ))}
  </section>
);

/** What one session did, in order. */
export const TimelinePage: FC<TimelineView & { frame: Frame }> = ({ frame, ...view }) => {
  const { server, session, moments, earlier, isLatest, tally, waiting } = view;
  const { base } = frame;
  const path = sessionPath(base, session.id);
  const undecided = waiting.filter(({ status }) => status === 'waiting').length;
  const isLastKept = (line: number): boolean =>
    isLatest && !moments.some((later) => later.line.line > line && later.undo?.canUndo);
  return (
    <Layout frame={frame} title="Session">
      <Alert text={view.problem} />
      {view.results && <UndoneSection results={view.results} />}
      <section>
        <h1>
          A session of <From origin={{ server, project: session.project }} />
        </h1>
        <p class="faint">
          <Text of={session.user} />, since <Time at={session.startedAt} />.{' '}
          <a href={`${base}/sessions`}>All sessions</a>
        </p>
        <p>
          {formatCount(tally.asked, 'question')} asked, and {tally.saved} saved by rules, grants and undo.{' '}
          {undecided > 0 && (
            <a href={batchPath(base, session.id)}>Review the {formatCount(undecided, 'waiting plan')}. </a>
          )}
          {waiting.length > undecided && (
            <a href={tabPath(base, 'active')}>
              {formatCount(waiting.length - undecided, 'approved plan')} yet to run.
            </a>
          )}
        </p>
        {!view.undoes && (
          <p class="faint">
            To take a change back, the operator runs <code>{server} undo</code> with its line.
          </p>
        )}
      </section>
      <GrantList grants={view.grants} path={path} csrf={view.csrf} />
      <nav class="row pager" aria-label="Pages">
        <span>{earlier && <a href={`${path}?to=${earlier}`}>Earlier</a>}</span>
        {!isLatest && <a href={path}>Latest</a>}
      </nav>
      {moments.map((moment) => (
        <MomentView moment={moment} base={base}>
          {moment.undo?.canUndo && (
            <form class="row" action={`${path}/undo`}>
              <button type="submit" name="line" value={moment.line.line}>
                Undo this
              </button>
              {!isLastKept(moment.line.line) && (
                <button type="submit" name="from" value={moment.line.line}>
                  Undo this and all after it
                </button>
              )}
            </form>
          )}
        </MomentView>
      ))}
    </Layout>
  );
};
