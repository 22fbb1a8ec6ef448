import { type AuditRecord, toRow } from '../audit/line.ts';
import type { Run } from '../audit/runs.ts';
import type { Undo } from '../define/undo.ts';
import { asToolError, messageOf, ToolError } from '../errors.ts';
import { lockHead } from '../store/chain.ts';
import { executing } from '../store/connection.ts';
import { type KeptChange, keptChanges } from './changes.ts';
import type { Launch, UndoServices } from './keep.ts';

/** What came of undoing one change. Only `undone` means that all of it is back. */
export interface UndoResult {
  readonly line: number;
  /** After `refused` or `skipped`, the tool's `.undo()` did not run. */
  readonly outcome: 'undone' | 'partial' | 'failed' | 'refused' | 'skipped';
  readonly summary: string;
  /** The line of the trail that started the undo. */
  readonly undoLine?: number | undefined;
}

/** Who undoes a change, and how they agreed to. */
export type Undoer = Pick<AuditRecord, 'user' | 'via'>;

/** Gives the `.undo()` of a change's tool and the name of its lines in the trail, or throws why it cannot. */
export type FindUndo = (tool: string, launch: Launch) => Promise<{ undo: Undo; tool: string }>;

const WHY_NOT: Readonly<Partial<Record<KeptChange['status'], string>>> = {
  running: 'It is still running. Try again once it has ended.',
  undoing: 'Another process is undoing it.',
  gone: 'What was kept for it is gone.',
  partial: 'Part of it was undone earlier, and the rest cannot be.',
  failed: 'Its undo failed earlier, and runs only once.',
  interrupted:
    'Its undo was cut off, and runs only once. It may have taken back none, part or all of the change.',
};

/** The result for a change that there is no undo to run for. */
export function withoutRunning(
  line: number,
  change: (Pick<KeptChange, 'status'> & Partial<KeptChange>) | undefined,
): UndoResult {
  if (!change) return { line, outcome: 'refused', summary: `Nothing is kept for line ${line} of the trail.` };
  const { status, undoLine } = change;
  if (status === 'undone') return { line, outcome: 'undone', summary: 'It was undone earlier.', undoLine };
  return { line, outcome: 'refused', summary: WHY_NOT[status] ?? 'Another process got to it first.' };
}

/** The result for a change behind the newer one of `stoppedAt`, which its undo may count on. */
export function skipped(line: number, stoppedAt: number): UndoResult {
  return { line, outcome: 'skipped', summary: `It was not tried, because line ${stoppedAt} is not undone.` };
}

/** Puts the intent on disk. Of any number of racers, one gets past this. */
async function claim(
  { store, audit }: UndoServices,
  change: KeptChange,
  undo: Undo,
  started: AuditRecord,
): Promise<Run | undefined> {
  const row = toRow(started, await audit.masks.forRecords());
  const run: Run = { line: 0, mayWait: false, plan: undefined, targets: undefined, alone: false };
  return store.transaction(async (sql) => {
    const { seq } = await lockHead(store, executing(sql));
    // Unless the step may be repeated, what was kept goes now, so that no crash can leave it to run again.
    const claimed = await sql`
      UPDATE askfirst_undo
      SET status = 'undoing', undo_line = ${seq + 1} ${undo.idempotent ? sql`` : sql`, kept = NULL`}
      WHERE line = ${change.line} AND kept IS NOT NULL AND COALESCE(undo_line, 0) = ${change.undoLine ?? 0}
      RETURNING line`;
    if (claimed.length === 0) return undefined;
    await audit.append(executing(sql), [{ row, starts: run }]);
    return run;
  });
}

type Attempt = Pick<UndoResult, 'outcome' | 'summary'> & { readonly changedNothing?: boolean };

async function attempt(
  { store, audit }: UndoServices,
  { step }: Undo,
  kept: string,
  finished: boolean,
): Promise<Attempt> {
  let outcome: Attempt['outcome'] = 'undone';
  const markPartial = (): void => {
    outcome = 'partial';
  };
  try {
    const summary = String((await step(JSON.parse(kept), { finished, markPartial })) ?? 'Undone.');
    return { outcome, summary };
  } catch (thrown) {
    const error = asToolError(store.explain(thrown), 'undo', audit.masks.hideSecrets);
    return {
      outcome: outcome === 'undone' ? 'failed' : outcome,
      summary:
        error === thrown ? error.message : `${error.message}\nIt may have taken back part of the change.`,
      changedNothing: outcome === 'undone' && error.outcome?.sent === false,
    };
  }
}

/** Runs the undo of the change that `line` started, between two lines of the trail. */
export async function takeBack(
  services: UndoServices,
  line: number,
  by: Undoer,
  find: FindUndo,
): Promise<UndoResult> {
  const { store, audit } = services;
  const current = async (): Promise<KeptChange | undefined> => (await keptChanges(store, line, line))[0];
  const change = await current();
  if (!change?.canUndo) return withoutRunning(line, change);
  const [{ kept, launch }] = await (await store.open())<[{ kept: string; launch: string }]>`
    SELECT kept, launch FROM askfirst_undo WHERE line = ${line}`;
  const found = await find(change.tool, JSON.parse(launch)).catch((error: unknown) =>
    asToolError(error, 'Starting the server', audit.masks.hideSecrets),
  );
  if (found instanceof ToolError) return { line, outcome: 'refused', summary: found.message };
  const about = { ...by, approver: by.user, tool: found.tool, undoes: line };
  const summary = `Undo line ${line}, ${change.tool}: ${change.summary}`;
  const run = await claim(services, change, found.undo, { ...about, outcome: 'started', summary });
  if (!run) return withoutRunning(line, await current());

  using _alive = audit.runs.keepAlive(run);
  const { outcome, changedNothing, ...said } = await attempt(services, found.undo, kept, change.finished);
  const hide = await audit.masks.forRecords();
  const ending = {
    ...about,
    ...said,
    outcome: outcome === 'failed' ? 'failed' : 'succeeded',
    partial: outcome === 'partial' || undefined,
    ends: run.line,
  };
  const left = outcome !== 'undone' && (found.undo.idempotent || changedNothing) ? kept : null;
  const unrecorded = await store
    .transaction(async (sql) => {
      await audit.append(executing(sql), [{ row: toRow(ending, hide), ends: run.line }]);
      await sql`
        UPDATE askfirst_undo SET status = ${outcome}, kept = ${left}
        WHERE line = ${line} AND undo_line = ${run.line}`;
      return '';
    })
    .catch(
      (error: unknown) => `\nThis outcome is not in the audit trail. ${messageOf(store.explain(error))}`,
    );
  return { line, outcome, summary: hide(said.summary + unrecorded), undoLine: run.line };
}
