import { realpathSync, type Stats, statSync } from 'node:fs';
import { dirname } from 'node:path';

/** Two changes to a folder within this time may leave it with the same time stamp. */
const COARSEST_STAMP_MS = 2000;

const look = (path: string): Partial<Stats> => statSync(path, { throwIfNoEntry: false }) ?? {};

/**
 * Gives the check that none of a SQLite store's files has been removed or replaced, since SQLite would write on, unseen.
 * A look at its log makes Linux write that file's times with the next sync. So the files are looked at only if their
 * folders may have changed.
 */
export function identityCheck(file: string): () => boolean {
  // SQLite keeps its side files beside what a link leads to.
  const real = realpathSync(file);
  const folders = [...new Set([dirname(file), dirname(real)])];
  const inodesNow = (): string => [file, `${real}-wal`, `${real}-shm`].map((path) => look(path).ino).join();
  const inodes = inodesNow();
  let checked: string | undefined;
  return () => {
    const seen = folders.map(look);
    const stamps = seen.map(({ ino, ctimeMs }) => `${ino} ${ctimeMs}`).join();
    if (stamps === checked) return true;
    const isSettled = seen.every(({ ctimeMs = 0 }) => Date.now() - ctimeMs > COARSEST_STAMP_MS);
    if (inodesNow() !== inodes) return false;
    checked = isSettled ? stamps : undefined;
    return true;
  };
}
