/** @jsxImportSource hono/jsx */
import type { FC } from 'hono/jsx';
import type { Session } from '../../audit/sessions.ts';
import { forPeople } from '../../plans/wording.ts';
import { formatCount } from '../../text/quantities.ts';
import type { UndoResult } from '../../undo/take-back.ts';
import type { Frame } from '../inbox.ts';
import { Layout, Notice } from './layout.tsx';
import { type Moment, MomentView } from './moment.tsx';
import { sessionPath } from './origin.tsx';
import { Text } from './text.tsx';

const OUTCOMES: Readonly<Record<UndoResult['outcome'], string>> = {
  undone: 'Undone',
  partial: 'Only partly undone',
  failed: 'Its undo failed',
  refused: 'Not undone',
  skipped: 'Not undone',
};

/** The changes that an undo would take back, and its button. */
export const UndoPage: FC<{
  frame: Frame;
  session: Session;
  moments: readonly Moment[];
  problem?: string | undefined;
  csrf: string;
}> = ({ frame, session, moments, problem, csrf }) => {
  const path = sessionPath(frame.base, session.id);
  if (problem) return <Notice frame={frame} title="Nothing was undone" text={problem} />;
  const going = moments.filter(({ undo }) => undo?.canUndo);
  const staying = moments.filter(({ undo }) => !undo?.canUndo && undo?.status !== 'undone');
  const count = formatCount(going.length, 'change');
  return (
    <Layout frame={frame} title="Undo">
      <h1>{going.length > 0 ? `Take back ${count}?` : 'None of this can be undone now'}</h1>
      {going.map((moment) => (
        <MomentView moment={moment} base={frame.base} />
      ))}
      {staying.length > 0 && (
        <h2>{formatCount(staying.length, 'change has', 'changes have')} no undo, and will stay</h2>
      )}
      {staying.map((moment) => (
        <MomentView moment={moment} base={frame.base} />
      ))}
      <form class="row" method="post" action={`${path}/undo`}>
        <input type="hidden" name="csrf" value={csrf} />
        <input type="hidden" name="key" value={crypto.randomUUID().replaceAll('-', '')} />
        <input type="hidden" name="lines" value={going.map(({ line }) => line.line).join('_')} />
        {going.length > 0 && (
          <button class="primary" type="submit">
            Undo {count}
          </button>
        )}
        <a class="button" href={path}>
          Back to the session
        </a>
      </form>
    </Layout>
  );
};

/** What came of an undo. */
export const UndoneSection: FC<{ results: readonly UndoResult[] }> = ({ results }) => {
  const back = results.filter(({ outcome }) => outcome === 'undone').length;
  return (
    <section role="status">
      <h2>
        {back} of {formatCount(results.length, 'change')} undone
      </h2>
      {results.map(({ line, outcome, summary }) => (
        <p class={outcome === 'undone' ? 'text' : 'warning text'}>
          <strong>{`Line ${line}: ${OUTCOMES[outcome]}. `}</strong>
          <Text of={forPeople(summary)} lines />
        </p>
      ))}
    </section>
  );
};
