import type { SQL } from 'bun';
import { toEntry } from '../audit/line.ts';
import { isAbandoned, type RunRow } from '../audit/runs.ts';
import type { Values } from '../schema/fields.ts';
import type { TrailRow } from '../store/chain.ts';
import type { Store } from '../store/store.ts';

/** How a change that kept something for its undo stands. The last five say how its latest undo ended. */
export type UndoStatus =
  'running' | 'standing' | 'gone' | 'undoing' | 'undone' | 'partial' | 'failed' | 'interrupted';

/** A change that can be undone, or once could. */
export interface KeptChange {
  /** The number of its `started` line. */
  readonly line: number;
  readonly time: string;
  readonly user: string;
  readonly session: string | undefined;
  readonly tool: string;
  readonly args: Values | undefined;
  readonly summary: string;
  readonly status: UndoStatus;
  readonly canUndo: boolean;
  /** Whether the call's last step returned, and any work that it handed over went well. If not, it may have made none, part or all of its change. */
  readonly finished: boolean;
  /** The line that started its latest undo, or that closed it. */
  readonly undoLine: number | undefined;
}

interface ChangeRow extends TrailRow {
  status: UndoStatus;
  undo_line: number | string | null;
  is_kept: number;
  finished: number;
}

function toChange(row: ChangeRow, running: ReadonlySet<number>): KeptChange {
  const { line, time, user, session, tool, args, summary } = toEntry(row);
  const undoLine = row.undo_line === null ? undefined : Number(row.undo_line);
  const isCutOff = row.status === 'undoing' && !running.has(undoLine ?? 0);
  const status = running.has(line) ? 'running' : isCutOff ? 'interrupted' : row.status;
  const canUndo = row.is_kept === 1 && status !== 'running' && status !== 'undoing';
  return {
    line,
    time,
    user,
    session,
    tool,
    args,
    summary,
    status,
    canUndo,
    finished: row.finished === 1,
    undoLine,
  };
}

async function runningLines(sql: SQL): Promise<number[]> {
  const runs = await sql<RunRow[]>`SELECT * FROM askfirst_runs`;
  return runs.filter((run) => !isAbandoned(run)).map(({ line }) => Number(line));
}

/** The changes from line `from` to line `to` that kept something, newest first. It needs no code of their server. */
export async function keptChanges(
  store: Store,
  from = 0,
  to = Number.MAX_SAFE_INTEGER,
): Promise<KeptChange[]> {
  if (!store.exists) return [];
  const sql = await store.open();
  // A run that starts or ends during the query counts as running.
  const before = await runningLines(sql);
  const rows = await sql<ChangeRow[]>`
    SELECT seq, at, caller, tool, summary, details, args, status, undo_line,
      CASE WHEN EXISTS (SELECT 1 FROM askfirst_runs WHERE askfirst_runs.line = own.seq) OR EXISTS (
        SELECT 1 FROM askfirst_audit AS ending
        WHERE ending.plan = own.plan AND ending.seq > own.seq AND ending.plan_status IN ('failed', 'interrupted')
      ) THEN 0 ELSE finished END AS finished,
      CASE WHEN kept IS NULL THEN 0 ELSE 1 END AS is_kept
    FROM askfirst_undo JOIN askfirst_audit AS own ON seq = line
    WHERE line BETWEEN ${from} AND ${to} ORDER BY line DESC`;
  const running = new Set([...before, ...(await runningLines(sql))]);
  return rows.map((row) => toChange(row, running));
}

/** Every change of a session, whether or not it has kept anything, newest first. */
export async function changesOfSession(
  store: Store,
  session: string,
): Promise<(Pick<KeptChange, 'line' | 'tool'> & { isRunning: boolean })[]> {
  const sql = await store.open();
  const rows = await sql<TrailRow[]>`
    SELECT seq, tool FROM askfirst_audit
    WHERE outcome = 'started' AND replace(details, ${`"session":${JSON.stringify(session)}`}, '') <> details
    ORDER BY seq DESC`;
  const running = new Set(await runningLines(sql));
  return rows.map(({ seq, tool }) => ({ line: Number(seq), tool, isRunning: running.has(Number(seq)) }));
}
