import { Disk } from '../../../servers/guard/src/undo/disk.ts';
import { historyOf } from '../../../servers/guard/src/undo/history.ts';
import { restore } from '../../../servers/guard/src/undo/restore.ts';
import { type Reversal, reversalOf } from '../../../servers/guard/src/undo/reversal.ts';
import { UndoStore } from '../../../servers/guard/src/undo/store.ts';

/** What `askfirst-guard undo` does after a yes, for the changes from line `from` to before `until`. Its own is `line`. */
export function undoLines(
  stateDir: string,
  from: number,
  until: number,
  line: number,
  onStart?: () => void,
): Reversal['left'] {
  using store = new UndoStore(stateDir);
  const disk = new Disk(stateDir);
  const reversal = reversalOf(
    historyOf(store, disk).filter((change) => change.line >= from && change.line < until),
    disk,
  );
  onStart?.();
  return new Map([...reversal.left, ...restore(reversal, line, store, disk)]);
}
