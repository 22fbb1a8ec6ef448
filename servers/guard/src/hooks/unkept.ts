import { locatable } from '../rules/within.ts';
import { type Snapshot, statOf } from '../undo/disk.ts';

/** Differs once a file is overwritten, or a file or folder is gone. */
function stampOf(path: string): string | undefined {
  try {
    const stats = statOf(path);
    return stats?.isFile() ? `${stats.size} ${stats.mtimeMs}` : stats?.isDirectory() ? 'folder' : undefined;
  } catch {
    return undefined;
  }
}

/** Watches what a command plainly writes beyond its snapshot. The result says, as a clause, if any of that has been lost. */
export function watchUnkept(
  written: readonly string[],
  snapshot: Snapshot | undefined,
): () => string | undefined {
  const watched = locatable(snapshot ? written : [])
    .filter((path) => !snapshot?.states.has(path))
    .map((path) => ({ path, stamp: stampOf(path) }));
  return () => {
    const lost = watched.find(({ path, stamp }) => stamp !== undefined && stampOf(path) !== stamp);
    return lost && `${lost.path} is not among the project's files that are kept`;
  };
}
