import { type ApplyContext, formatCount, ToolError, type User } from '@askfirst/core';
import { Eraser } from '../disk/eraser.ts';
import { causeOf, EntryError, explain } from '../disk/errors.ts';
import { under } from '../disk/names.ts';
import { type InUse, inUse, type OpenFile, openFiles } from '../disk/open-files.ts';
import { Pace } from '../disk/pace.ts';
import { Problems } from '../disk/problems.ts';
import { surveyFolder } from '../disk/survey.ts';
import { mayHaveStrayCopies, reconcile, recount } from './condition.ts';
import { entriesOf } from './entries.ts';
import { eraseSlot } from './erase-slot.ts';
import { type BatchJournal, batchesOf, lockOperation, openOperationFolder } from './journal.ts';
import type { Operation, Operations } from './operations.ts';
import type { Services } from './run.ts';

/** Why an operation is left in the trash by a server with other roots. */
export const OUTSIDE = 'it deleted from outside the folders that this server may work in';

/**
 * What one operation has in the trash. It stands for all its entries, so that the plan to empty a
 * trash of any size fits on a full disk.
 */
export interface Contents {
  readonly operation: string;
  entries: number;
  files: number;
  bytes: number;
  linkedBytes: number;
  /** The latest change among them. Whatever changes later is not what the person saw, and stays. */
  seen: number;
}

/** Measures what emptying an operation would destroy. */
export async function measureContents(operation: Operation, pace: Pace): Promise<Contents> {
  const contents = { operation: operation.id, entries: 0, files: 0, bytes: 0, linkedBytes: 0, seen: 0 };
  if (operation.destination !== undefined && !operation.copies) return contents;
  using operationFolder = openOperationFolder(operation);
  if (!operationFolder) return contents;
  for (const { name, folder, slots } of batchesOf(operation)) {
    if (!folder) continue;
    const survey = await surveyFolder(operationFolder, name, pace);
    contents.entries += slots().length;
    contents.files += survey.files;
    contents.bytes += survey.bytes;
    contents.linkedBytes += survey.linkedBytes;
    contents.seen = Math.max(contents.seen, survey.changed);
  }
  return contents;
}

/** The slot that a path in a trash is or lies in, with the operation's folder and id before it and the rest after. */
const IN_SLOT = /^(.*?\/(op-[\da-f]{10}))\/(\d+)\/(\d+)~?(.*)$/s;

/** The files in any trash that a process holds open, as it does a log that was deleted under it. */
export function openInTrash(): Promise<Map<number, OpenFile>> {
  return openFiles((path) => IN_SLOT.test(path));
}

/** Whether a path in a trash belongs to one of these operations. */
export function isOfOperations(path: string, ids: ReadonlySet<string>): boolean {
  return ids.has(IN_SLOT.exec(path)?.[2] ?? '');
}

/** The path that a file in a trash had under its operation's directory. */
export function formerPath(path: string): string {
  const [, holding = '', , batch, index, rest = ''] = IN_SLOT.exec(path) ?? [];
  const entry = entriesOf({ holding }, Number(batch)).find(({ slot }) => slot === `${batch}/${index}`);
  return entry ? entry.path + rest : path;
}

/** What emptying works with, and counts in. */
interface Emptying {
  readonly operations: Operations;
  readonly eraser: Eraser;
  readonly pace: Pace;
  readonly failed: Problems;
  /** Entries erased, of every operation. */
  erased: number;
}

async function eraseSlots(operation: Operation, seen: number, emptying: Emptying): Promise<void> {
  const { eraser, pace, failed } = emptying;
  for (const { folder, slots, journal } of batchesOf(operation)) {
    if (!folder) continue;
    let entries: BatchJournal['entries'] | undefined;
    for (const slot of slots()) {
      if (pace.due()) await pace.pause();
      try {
        const stats = folder.stat(slot);
        if (!stats) continue;
        eraser.check(stats, seen);
        if (stats.isDirectory()) await eraseSlot(folder, slot, seen, eraser);
        else eraser.file(folder, slot, stats);
        emptying.erased += 1;
      } catch (error) {
        const reason = explain(error);
        entries ??= journal()?.entries ?? [];
        const path = entries[Number(slot)]?.[0];
        failed.add(path === undefined ? under(folder.path, slot) : under(operation.directory, path), reason);
      }
    }
  }
}

/** Erases what was measured of an operation. It takes turns with any restore of it. */
async function emptyOperation(
  listed: Operation,
  { seen }: Contents,
  emptying: Emptying,
  user: User,
): Promise<void> {
  const { operations, pace, erased: before } = emptying;
  using _lock = await lockOperation(listed, pace);
  const operation = await recount(listed, operations, pace);
  try {
    await eraseSlots(operation, seen, emptying);
  } finally {
    await operations.tally(operation.id, { emptied: emptying.erased - before });
  }
  const after = { ...operation, emptied: operation.emptied + emptying.erased - before };
  const left = await reconcile(after, operations, pace, mayHaveStrayCopies(operation));
  if (left.restorable === 0 && !left.problem) await operations.close(operation, left, user);
}

/** Erases the operations that it is handed of an approved plan, and nothing else. */
export async function emptyPlanned(
  { bounds, operations }: Services,
  ctx: ApplyContext<Contents>,
): Promise<{ files: number; bytes: number; erased: number; failed: Problems; stillOpen: InUse | undefined }> {
  let [total, current] = [0, ''];
  const pace: Pace = new Pace(ctx.signal, () => ctx.progress(eraser.files, total, 'Erasing'));
  const open = await openInTrash();
  // Their journals go with them.
  const names = new Map(open.values().map(({ path }) => [path, formerPath(path)]));
  const [eraser, failed] = [new Eraser(pace, open), new Problems()];
  const emptying = { operations, eraser, pace, failed, erased: 0 };
  try {
    for await (const page of ctx.plan.pages()) {
      for (const { value } of page) total += value.files;
      for (const { value } of page) {
        current = value.operation;
        if (pace.overdue()) await pace.pause();
        const operation = await operations.get(current, ctx.user);
        try {
          if (!bounds.holds(operation.directory)) throw new EntryError(OUTSIDE);
          await emptyOperation(operation, value, emptying, ctx.user);
        } catch (error) {
          failed.add(current, explain(error));
        }
      }
    }
  } catch (error) {
    if (eraser.files + emptying.erased > 0) ctx.markPartial();
    const how = `after erasing ${formatCount(eraser.files, 'file')}${current && `, at operation ${current}`}`;
    throw new ToolError(
      `${ctx.signal.aborted ? `Cancelled ${how}` : `Stopped ${how}, because ${causeOf(error)}`}. The rest is in the trash.`,
      {
        status: ctx.signal.aborted ? 'cancelled' : 'interrupted',
        ...(current && { operation: current }),
      },
    );
  }
  if (eraser.files + emptying.erased > 0 && failed.count > 0) ctx.markPartial();
  return {
    files: eraser.files,
    bytes: eraser.bytes,
    erased: emptying.erased,
    failed,
    stillOpen: inUse(eraser.stillOpen, (path) => names.get(path) ?? path),
  };
}
