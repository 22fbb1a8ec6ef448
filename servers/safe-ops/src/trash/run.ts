import { type ApplyContext, type Keeping, type PlanItem, ToolError } from '@askfirst/core';
import type { Bounds } from '../bounds/bounds.ts';
import { causeOf, explain, tolerating } from '../disk/errors.ts';
import { Folder } from '../disk/folder.ts';
import { shown } from '../disk/names.ts';
import { Pace } from '../disk/pace.ts';
import { listed, Problems } from '../disk/problems.ts';
import { isInWorkTree } from '../disk/work-tree.ts';
import { addTo, type Fingerprint, noTotals, type Totals } from '../select/entry.ts';
import { SAMPLE_SIZE, type Selection } from '../select/selection.ts';
import { reconcile } from './condition.ts';
import { type JournalEntry, removeOperationFolder, startBatch } from './journal.ts';
import { appendToLog, type LogLine } from './log.ts';
import { type Intent, newOperationId, type Operation, type Operations } from './operations.ts';
import { makeOperationFolder } from './place.ts';

/** Beyond this, warnings would only flood the client. */
const MOST_WARNINGS = 1000;
const SAMPLE_KEPT = 5;

/** What deleting and moving need of the server. */
export interface Services {
  readonly bounds: Bounds;
  readonly operations: Operations;
}

/** What kind of operation to run, and how to read its plan's items. */
export interface OperationKind<Value> extends Pick<Intent, 'permanent' | 'destination' | 'copies'> {
  fingerprintOf(item: PlanItem<Value>): Fingerprint;
  journalEntryOf(item: PlanItem<Value>): JournalEntry;
}

/** What an operation did. */
export interface Report {
  readonly operation: string;
  /** The items that it was handed, which may be only part of what the search found. */
  readonly list: { readonly totals: Totals; readonly sample: string[] };
  /** How many more the approver unticked. */
  readonly leftOut: number;
  readonly done: Totals;
  readonly failed: Problems;
  readonly trashInWorkTree: boolean;
}

/** A page of the plan, whose journal is on the disk. */
export interface Page<Value> {
  readonly number: number;
  readonly items: readonly PlanItem<Value>[];
  /** Only a permanent delete goes on without slots. */
  readonly slots: Folder | undefined;
}

/** An operation under way. */
export interface Run<Value> extends Report {
  readonly base: Folder;
  /** Its folder in the trash. Only a permanent delete goes on without one. */
  readonly folder: Folder | undefined;
  readonly pace: Pace;
  pages(): AsyncGenerator<Page<Value>>;
}

function reopen({ directory, inode, literal }: Selection, bounds: Bounds): Folder {
  bounds.checkChangeable(directory, literal);
  let problem = 'it was replaced';
  try {
    const base = Folder.open(directory);
    if (base.stats.ino === inode) return base;
    base[Symbol.dispose]();
  } catch (error) {
    problem = explain(error);
  }
  throw new ToolError(`Nothing changed: ${shown(directory)} is not the folder that was listed (${problem}).`);
}

/** A permanent delete goes on without the trash, which a full disk has no room for. Any other stops. */
function unlessPermanent(
  permanent: boolean,
  open: () => Folder,
  stop: (why: string) => Error,
): Folder | undefined {
  try {
    return open();
  } catch (error) {
    const why = explain(error);
    if (permanent) return undefined;
    throw stop(why);
  }
}

/** The error for an operation that did not get to the end of its list. */
function stopped(
  { operation, done, list }: Report,
  { permanent }: Pick<Intent, 'permanent'>,
  count: number,
  cause: string | undefined,
): ToolError {
  const how = `after ${done.entries} of ${count}, as operation ${operation}`;
  const undo = done.entries > 0 && !permanent ? ' restore_files puts back what went.' : '';
  const part = permanent && list.totals.folders > 0;
  const start = done.entries === 0 && !part ? 'Nothing changed. ' : '';
  return new ToolError(
    `${start}${cause === undefined ? `Cancelled ${how}` : `Stopped ${how}, because ${cause}`}. The rest is in place` +
      `${part ? ', but a folder that was being erased may lie in the trash, in part' : ''}.${undo}`,
    {
      status: cause === undefined ? 'cancelled' : 'interrupted',
      operation,
    },
  );
}

async function* journaledPages<Value>(
  { base, folder, list }: Run<Value>,
  kind: OperationKind<Value>,
  ctx: ApplyContext<Value>,
): AsyncGenerator<Page<Value>> {
  let number = 0;
  for await (const items of ctx.plan.pages()) {
    number += 1;
    for (const item of items) addTo(list.totals, kind.fingerprintOf(item));
    const { destination } = kind;
    const journal = {
      version: 1,
      directory: base.path,
      destination,
      entries: items.map(kind.journalEntryOf),
    } as const;
    using slots =
      folder &&
      unlessPermanent(
        kind.permanent,
        () => startBatch(folder, number, journal),
        (why) => new Error(`the journal cannot be written (${why})`),
      );
    yield { number, items, slots };
  }
}

/** The context of a deletion or a move. Its undo needs only the operation's id. */
export type OperationContext<Value> = ApplyContext<Value> & Keeping<string>;

/** Records an operation, lets `work` do it page by page, and records how it ended. */
export async function runOperation<Value>(
  selection: Selection,
  kind: OperationKind<Value>,
  { bounds, operations }: Services,
  ctx: OperationContext<Value>,
  work: (run: Run<Value>) => Promise<void>,
): Promise<Report> {
  const { permanent, destination, copies } = kind;
  const { count } = ctx.plan;
  const sample = (await ctx.plan.items(0, SAMPLE_SIZE)).map(({ label }) => listed(label));
  using base = reopen(selection, bounds);
  const operation = newOperationId();
  const holdsFiles = destination === undefined || copies === true;
  using folder = unlessPermanent(
    permanent,
    () => makeOperationFolder(operation, base, bounds, holdsFiles),
    (why) => new ToolError(`Nothing changed: there is no trash for ${shown(base.path)} (${why}).`),
  );
  folder?.tryLock();
  const [done, verb] = [noTotals(), destination === undefined ? 'deleted' : 'moved'];
  const failed: Problems = new Problems(({ path, reason }) => {
    if (failed.count <= MOST_WARNINGS) ctx.log.warning(`Not ${verb}: ${path}: ${reason}`);
  });
  const phase = destination === undefined ? 'Deleting' : 'Moving';
  const run: Run<Value> = {
    operation,
    list: { totals: noTotals(), sample },
    leftOut: ctx.leftOut,
    done,
    failed,
    trashInWorkTree: !permanent && holdsFiles && folder !== undefined && isInWorkTree(folder.path),
    base,
    folder,
    pace: new Pace(ctx.signal, () => ctx.progress(done.entries + failed.count, count, phase)),
    pages: () => journaledPages(run, kind, ctx),
  };
  const intent: Intent = {
    directory: base.path,
    holding: folder?.path ?? null,
    permanent,
    destination,
    copies,
    plan: ctx.plan.id,
    reason: ctx.approval.reason ?? ctx.reason ?? '',
    planned: count,
    sample: sample.slice(0, SAMPLE_KEPT),
  };
  const log = (line: LogLine): void =>
    folder && tolerating(['ENOSPC', 'EDQUOT', 'ENOENT'], () => appendToLog(folder, [line]));
  const startedAt = Date.now();
  log({ started: { ...intent, owner: ctx.user.name, startedAt, mark: operations.mark } });
  // The line stays out of the log, since another store may adopt the operation from there.
  const line = permanent ? undefined : ctx.line;
  const end = await ctx
    .keepForUndo(operation)
    .then(() => operations.begin(operation, ctx.user.name, { ...intent, line }, () => done.entries))
    .catch((error) => {
      removeOperationFolder(intent);
      throw new ToolError(`Nothing changed: the operation cannot be recorded (${error}).`);
    });
  let status: Operation['status'] = 'interrupted';
  try {
    await work(run);
    status = 'completed';
    return run;
  } catch (error) {
    if (ctx.signal.aborted) status = 'cancelled';
    throw stopped(run, kind, count, ctx.signal.aborted ? undefined : causeOf(error));
  } finally {
    if (done.entries > 0 && done.entries < count) ctx.markPartial();
    log({ ended: status });
    await end(status);
    const ended = {
      ...intent,
      id: operation,
      line,
      status,
      deleted: done.entries,
      restored: 0,
      emptied: 0,
      startedAt,
    };
    const left = (permanent || done.entries === 0) && (await reconcile(ended, operations, new Pace()));
    // An entry that failed, and could not be put back, is a change too.
    if (left && left.restorable > 0) ctx.markPartial();
    else if (left) await operations.close(ended, left, ctx.user);
  }
}
