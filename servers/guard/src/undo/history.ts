import { rmSync } from 'node:fs';
import { type Disk, statOf } from './disk.ts';
import { spareFor } from './restore.ts';
import { reader } from './reversal.ts';
import { type Change, same } from './state.ts';
import type { StoredChange, UndoStore } from './store.ts';

/** A change, and whether an undo that still stands has taken it back. */
export interface PastChange extends StoredChange {
  readonly undone: boolean;
}

/** Removes what a killed undo left lying about, and tells whether it had made its last step. */
function tidyAfter({ files, scopes }: Change, disk: Disk): boolean {
  for (const spare of files.map(({ path }) => spareFor(path)))
    if (statOf(spare)) rmSync(spare, { recursive: true });
  const read = reader(disk, scopes);
  return files.every(({ path, after }) => same(read(path), after));
}

/** Every change that is kept, newest first. */
export function historyOf(store: UndoStore, disk: Disk): PastChange[] {
  const undone = new Set<number>();
  return store.changes().map(({ id, ...change }) => {
    if (change.undoes && !change.ended && tidyAfter(change, disk)) {
      change.ended = true;
      store.write(true, () => store.replace(id, change));
    }
    const isUndone = undone.delete(change.line);
    if (change.ended && !isUndone) for (const line of change.undoes ?? []) undone.add(line);
    return { ...change, id, undone: isUndone };
  });
}

/** The calls that stand, of the session that made `one`, or else the latest of them. */
export function sessionOf(history: readonly PastChange[], one?: PastChange): PastChange[] {
  const calls = history.filter(({ undoes, undone }) => !undoes && !undone);
  return calls.filter(({ session }) => session === (one ?? calls[0])?.session);
}
