import { rmdirSync } from 'node:fs';
import { explain } from '../disk/errors.ts';
import type { Folder } from '../disk/folder.ts';
import { Opener } from '../disk/opener.ts';
import type { Pace } from '../disk/pace.ts';
import { entriesOf, Locator } from './entries.ts';
import { batchesOf, openOperationFolder, removeOperationFolder } from './journal.ts';
import { readLog } from './log.ts';
import type { Operation, Operations } from './operations.ts';
import { readTally } from './tally.ts';

const MISSING_NAMED = 3;

/** What has become of an operation's entries. A kill leaves the stored counts behind, so the disk corrects them. */
export interface Condition {
  /** Whether its folder in the trash exists. */
  readonly hasFolder: boolean;
  readonly deleted: number;
  /** Whether more may have gone: a permanent delete was cut off, and had no room to keep its tally. */
  readonly mayBeMore?: boolean;
  readonly restored: number;
  readonly emptied: number;
  readonly restorable: number;
  readonly restorableBytes: number;
  /** Entries that cannot be restored, are not back in place, and are not known to have been emptied. */
  readonly missing: number;
  /** The first few paths that are neither restorable nor in place. */
  readonly absent: readonly string[];
  /** Why the disk could not be read. The counts then say only what was seen. */
  readonly problem?: string;
}

/** How many entries are neither restorable nor in place, with those whose journal is gone. */
async function countAbsent(operation: Operation, first: string[], pace: Pace): Promise<number> {
  using locator = new Locator(operation);
  let [absent, journaled] = [0, 0];
  for (const entry of entriesOf(operation)) {
    if (pace.due()) await pace.pause();
    journaled += 1;
    if (locator.source(entry) !== undefined || locator.isInPlace(entry)) continue;
    absent += 1;
    if (first.length < MISSING_NAMED) first.push(entry.path);
  }
  return absent + Math.max(0, operation.deleted - journaled);
}

/** How many entries a permanent delete that has not reported its end has taken, if its tally tells. */
function countErased(operation: Operation, folder: Folder, locator: Locator): number | undefined {
  const tally = readTally(folder);
  const entry =
    tally?.next &&
    entriesOf(operation, Number.parseInt(tally.next, 10)).find(({ slot }) => slot === tally.next);
  return tally && tally.deleted + Number(!!entry && !locator.isInPlace(entry));
}

async function look(operation: Operation, pace: Pace): Promise<Condition> {
  const { permanent, restored, emptied } = operation;
  const found = { hasFolder: false, restorable: 0, restorableBytes: 0, absent: [] as string[] };
  let erased = 0;
  const counts = (): Pick<Condition, 'deleted' | 'restored' | 'emptied' | 'missing'> => ({
    deleted: Math.max(operation.deleted, erased, found.restorable + restored + emptied),
    restored,
    emptied,
    missing: 0,
  });
  try {
    using folder = openOperationFolder(operation);
    using locator = new Locator(operation);
    found.hasFolder = folder !== undefined;
    for (const entry of entriesOf(operation)) {
      if (pace.due()) await pace.pause();
      if (locator.source(entry) === undefined) continue;
      found.restorable += 1;
      found.restorableBytes += entry.bytes;
    }
    if (permanent) {
      if (operation.status === 'completed' || operation.status === 'cancelled')
        return { ...found, ...counts() };
      const tallied = folder && countErased(operation, folder, locator);
      erased = tallied ?? 0;
      return {
        ...found,
        ...counts(),
        mayBeMore: tallied === undefined && (found.hasFolder || operation.holding === null),
      };
    }
    const uncounted = counts().deleted - restored - emptied - found.restorable;
    if (uncounted === 0) return { ...found, ...counts() };
    const missing = Math.min(uncounted, await countAbsent(operation, found.absent, pace));
    return { ...found, ...counts(), restored: restored + uncounted - missing, missing };
  } catch (error) {
    return { ...found, ...counts(), problem: explain(error) };
  }
}

/** The condition of an operation, according to the disk. */
export async function conditionOf(
  operation: Operation,
  operations: Operations,
  pace: Pace,
): Promise<Condition> {
  const condition = await look(operation, pace);
  if (condition.missing === 0) return condition;
  // A restore that ends meanwhile stores its counts before it removes the journals.
  const fresh = await operations.get(operation.id);
  const isSame = fresh.restored === operation.restored && fresh.emptied === operation.emptied;
  return isSame ? condition : look(fresh, pace);
}

/** Removes the folders that a move made, if they are empty. */
function removeMadeFolders(operation: Operation): void {
  using folder = openOperationFolder(operation);
  using opener = new Opener(operation.destination ?? operation.directory);
  for (const { made } of readLog(folder).reverse()) {
    if (made === undefined) continue;
    try {
      const { folder: parent, name } = opener.locate(made);
      rmdirSync(parent.at(name));
    } catch (error) {
      explain(error);
    }
  }
}

/**
 * Stores what the disk shows of an operation, and removes its folder once that has no use. The caller
 * holds its lock. A move keeps its journals while a file is missing, since that may yet come back.
 * With `keepsFolder` it only stores the counts.
 */
export async function reconcile(
  operation: Operation,
  operations: Operations,
  pace: Pace,
  keepsFolder = false,
): Promise<Condition> {
  const condition = await look(operation, pace);
  const { hasFolder, restorable, missing, problem } = condition;
  if (!hasFolder || problem) return condition;
  const isMove = operation.destination !== undefined;
  const isNeeded =
    keepsFolder ||
    restorable > 0 ||
    (isMove && missing > 0) ||
    batchesOf(operation).some((batch) => batch.slots().length > 0);
  const isCurrent = condition.deleted === operation.deleted && condition.restored === operation.restored;
  if (isNeeded && isCurrent) return condition;
  if (!(await operations.correct(operation.id, condition, isNeeded)) || isNeeded) return condition;
  if (isMove) removeMadeFolders(operation);
  removeOperationFolder(operation);
  return condition;
}

/**
 * An operation as it stands now, for whoever has just taken its lock. A kill leaves its count behind,
 * and only the trash can correct that, so it is done before anything leaves the trash.
 */
export async function recount(listed: Operation, operations: Operations, pace: Pace): Promise<Operation> {
  const operation = await operations.get(listed.id);
  if (operation.status !== 'interrupted') return operation;
  const { deleted, restored } = await reconcile(operation, operations, pace, true);
  return { ...operation, deleted, restored };
}

/** Whether a kill may have left copies on another mount, which only a restore of the whole operation clears away. */
export function mayHaveStrayCopies({ copies, status }: Operation): boolean {
  return copies === true && status === 'interrupted';
}
