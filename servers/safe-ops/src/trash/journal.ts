import { closeSync, lstatSync, openSync, readFileSync, rmdirSync, unlinkSync, writeFileSync } from 'node:fs';
import { explain, tolerating } from '../disk/errors.ts';
import { Folder } from '../disk/folder.ts';
import { native, splitPath } from '../disk/names.ts';
import type { Pace } from '../disk/pace.ts';
import { syncToDisk } from '../disk/syscalls.ts';
import { LOG_NAME } from './log.ts';
import type { Operation } from './operations.ts';
import { TALLY_NAME } from './tally.ts';

// An operation's folder in the trash holds numbered batches. In batch 3, the entry at index 17 of
// the journal `3.json` is moved to the slot `3/17`. The journal is on disk before the first move,
// and a rename is atomic, so whether a slot exists is the whole truth about a deleted entry.

const LOCK_POLL_MS = 10;

/** Where a moved entry goes, if not simply to the same path under the destination. */
export interface Route {
  /** Its new path: absolute, or relative to the destination. */
  readonly to?: string;
  /** The old path of the entry that has to give up the new name first. */
  readonly after?: string;
  /** Whether it is copied to another mount, so that the original goes to its slot. */
  readonly copies?: true;
}

/** A line of a journal. A moved entry also has what tells it from others under its new name. */
export type JournalEntry = [path: string, bytes: number, ino?: number, modified?: number, route?: Route];

/** The list of one batch. */
export interface BatchJournal {
  readonly version: 1;
  readonly directory: string;
  /** Only in the journal of a move. */
  readonly destination?: string | undefined;
  readonly entries: JournalEntry[];
}

/** An open batch. */
export interface Batch {
  readonly name: string;
  /** The folder of its slots, unless that is gone. */
  readonly folder: Folder | undefined;
  /** The names in that folder. */
  slots(): string[];
  /** Its journal, unless that is gone. */
  journal(): BatchJournal | undefined;
}

/** Writes a batch's journal, durably, and opens the folder for its slots. */
export function startBatch(operationFolder: Folder, number: number, journal: BatchJournal): Folder {
  using cleanUp = new DisposableStack();
  const folder = cleanUp.use(operationFolder.make(String(number), 0o700));
  const file = openSync(operationFolder.at(`${number}.json`), 'wx', 0o600);
  try {
    writeFileSync(file, JSON.stringify(journal));
    syncToDisk(file);
  } finally {
    closeSync(file);
  }
  operationFolder.sync();
  cleanUp.move();
  return folder;
}

function readJournal(operationFolder: Folder, batch: string): BatchJournal | undefined {
  const text = tolerating(['ENOENT'], () => readFileSync(operationFolder.at(`${batch}.json`), 'utf8'));
  try {
    return JSON.parse(text ?? '') as BatchJournal;
  } catch {
    // It was cut short before anything moved, or something that wipes temp folders took it.
    return undefined;
  }
}

function namesIn(folder: Folder | undefined): string[] {
  return tolerating(['ENOENT'], () => folder?.names()) ?? [];
}

function batchNames(operationFolder: Folder): string[] {
  const numbers = namesIn(operationFolder).flatMap((name) => /^(\d+)(\.json)?$/.exec(name)?.[1] ?? []);
  return [...new Set(numbers)].sort((a, b) => Number(a) - Number(b));
}

/** An operation's folder in the trash, if it is still there. */
export function openOperationFolder({ holding }: Pick<Operation, 'holding'>): Folder | undefined {
  if (holding === null) return undefined;
  return tolerating(['ENOENT', 'ENOTDIR'], () => {
    // Most old operations have none, and this is the quickest way to tell.
    return lstatSync(native(holding), { throwIfNoEntry: false }) && Folder.open(holding);
  });
}

/** Waits until nobody else restores or empties an operation. Closing the result lets them go on. */
export async function lockOperation(operation: Operation, pace: Pace): Promise<Disposable | undefined> {
  using cleanUp = new DisposableStack();
  const folder = cleanUp.use(openOperationFolder(operation));
  while (folder && !folder.tryLock()) {
    await Bun.sleep(LOCK_POLL_MS);
    await pace.pause();
  }
  return cleanUp.move();
}

/** Opens each of an operation's batches in turn. */
export function* batchesOf(operation: Pick<Operation, 'holding'>): Generator<Batch> {
  using operationFolder = openOperationFolder(operation);
  if (!operationFolder) return;
  for (const name of batchNames(operationFolder)) {
    using folder = tolerating(['ENOENT'], () => operationFolder.enter(name));
    yield { name, folder, slots: () => namesIn(folder), journal: () => readJournal(operationFolder, name) };
  }
}

function removeIfEmpty(parent: Folder, name: string): boolean {
  const outcome = tolerating(['ENOTEMPTY', 'EEXIST'], () => {
    tolerating(['ENOENT'], () => rmdirSync(parent.at(name)));
    return true;
  });
  return outcome ?? false;
}

/** Removes a batch that holds nothing. Its journal goes only once its folder has. */
export function removeBatch(operationFolder: Folder, name: string): void {
  if (removeIfEmpty(operationFolder, name))
    tolerating(['ENOENT'], () => unlinkSync(operationFolder.at(`${name}.json`)));
}

/** Removes an operation's folder, but for any batch that holds something. Failing to is harmless. */
export function removeOperationFolder(operation: Pick<Operation, 'holding'>): void {
  try {
    using folder = openOperationFolder(operation);
    if (!folder) return;
    for (const name of batchNames(folder)) removeBatch(folder, name);
    if (batchNames(folder).length > 0) return;
    for (const name of [LOG_NAME, TALLY_NAME, '.gitignore'])
      tolerating(['ENOENT'], () => unlinkSync(folder.at(name)));
    const [trashPath, id] = splitPath(folder.path);
    const [above, trashName] = splitPath(trashPath);
    using parent = Folder.open(above || '/');
    using trash = parent.enter(trashName);
    // A trash among the user's own files is not left behind.
    if (removeIfEmpty(trash, id) && trashName.startsWith('.')) removeIfEmpty(parent, trashName);
  } catch (error) {
    explain(error);
  }
}
