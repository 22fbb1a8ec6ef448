import { lstatSync, statSync } from 'node:fs';
import { dirname } from 'node:path';

/** Two changes to a folder within this time may leave it with the same time stamp. */
const COARSEST_STAMP_MS = 2000;

function inodesOf(file: string): string {
  const inode = (path: string): unknown => statSync(path, { throwIfNoEntry: false })?.ino;
  return `${inode(file)} ${inode(`${file}-wal`)} ${inode(`${file}-shm`)}`;
}

/**
 * Gives the check that none of a SQLite store's files has been removed or replaced, since SQLite would write on, unseen.
 * A look at its log makes Linux write that file's times with the next sync. So the files are looked at only if their
 * folder may have changed.
 */
export function identityCheck(file: string): () => boolean {
  const inodes = inodesOf(file);
  // What a link leads to can go with no change to this folder.
  if (lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) return () => inodesOf(file) === inodes;
  let checked: string | undefined;
  return () => {
    const { ino, ctimeMs = 0 } = statSync(dirname(file), { throwIfNoEntry: false }) ?? {};
    const folder = `${ino} ${ctimeMs}`;
    if (folder === checked) return true;
    const isSettled = Date.now() - ctimeMs > COARSEST_STAMP_MS;
    if (inodesOf(file) !== inodes) return false;
    checked = isSettled ? folder : undefined;
    return true;
  };
}
