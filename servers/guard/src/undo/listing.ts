import { isUtf8 } from 'node:buffer';
import { formatBytes, printable, type Secrets } from '@askfirst/core';
import { unifiedDiff } from '../effect/text.ts';
import type { PastChange } from './history.ts';
import { type Change, type FileChange, gitScopeOf, same } from './state.ts';
import type { UndoStore } from './store.ts';

export const LONGEST_DIFFED = 1_000_000;
/** How many of a change's files have their diffs kept. */
export const MOST_DIFFED = 20;

const isText = (bytes: Buffer): boolean =>
  bytes.length <= LONGEST_DIFFED && !bytes.includes(0) && isUtf8(bytes);

/** The diff of two contents or, if they are no texts, `undefined`. */
export function diffOf(before: Buffer, after: Buffer): string | undefined {
  return isText(before) && isText(after) ? unifiedDiff(before.toString(), after.toString()) : undefined;
}

/** The files that a change is about, which git's own are not. */
export function ownFiles({ files, scopes }: Pick<PastChange, 'files' | 'scopes'>): FileChange[] {
  return files.filter(({ path }) => !gitScopeOf(path, scopes));
}

export function placeOf(change: PastChange): string {
  const own = change.ended ? ownFiles(change) : [];
  const more = own.length > 1 ? ` and ${own.length - 1} more` : '';
  return own[0] ? own[0].path + more : (change.scopes[0]?.top ?? change.scopes[0]?.path ?? '');
}

export function titleOf(change: PastChange): string {
  const { line, at, tool, ended, undone, gap } = change;
  const note = undone ? ' (undone)' : !ended ? ' (never seen to end)' : gap ? ' (not all kept)' : '';
  return printable(
    `${line}  ${new Date(at).toISOString().slice(0, 19)}Z  ${tool}  ${placeOf(change)}${note}`,
  );
}

/** A file before and after a change, if both are kept. */
function contentsOf({ before, after }: FileChange, store: UndoStore): [Buffer, Buffer] | undefined {
  const [old, fresh] = [before, after].map((state) =>
    state?.type !== 'file'
      ? Buffer.of()
      : store.holds(state.hash) && Buffer.from(store.contentOf(state.hash)),
  );
  return old && fresh ? [old, fresh] : undefined;
}

/** For `Change.masked`. Whoever lists a change later does not know the secrets. */
export function maskedDiffs(
  files: readonly FileChange[],
  store: UndoStore,
  secrets: Secrets,
): Change['masked'] {
  if (secrets.spellings.size === 0) return undefined;
  const masked = (bytes: Buffer): Buffer => Buffer.from(secrets.hide(bytes.toString()));
  return Object.fromEntries(
    files.flatMap((file) => {
      const both = contentsOf(file, store);
      if (!both?.every(isText) || both.every((bytes) => masked(bytes).equals(bytes))) return [];
      return [[file.path, diffOf(masked(both[0]), masked(both[1])) ?? '']];
    }),
  );
}

function whatHappened(
  file: FileChange,
  { masked }: Change,
  store: UndoStore,
): { label: string; diff?: string | undefined } {
  const { path, before, after } = file;
  const label = `${!before ? 'Made' : after ? 'Changed' : 'Removed'} ${path}${(after ?? before)?.type === 'folder' ? '/' : ''}`;
  const both = contentsOf(file, store);
  if (!both || [before, after].some((state) => state?.type === 'unkept'))
    return { label: `${label} (its diff is not kept)` };
  const diff = masked?.[path] ?? diffOf(...both);
  return diff === undefined
    ? { label: `${label} (${formatBytes(both[0].length)}, then ${formatBytes(both[1].length)})` }
    : { label, diff: diff || undefined };
}

/** A change as every server's `undo --list --json` has one. With a `store`, it says what happened to each file. */
export function asJson(change: PastChange, store?: UndoStore): object {
  const { line, at, session, tool, ended, undone, files } = change;
  const isKept = files.some(({ before, after }) => !same(before, after));
  const status = undone ? 'undone' : !ended ? 'running' : isKept ? 'standing' : 'gone';
  return {
    line,
    time: new Date(at).toISOString(),
    session,
    tool,
    summary: placeOf(change),
    status,
    canUndo: status === 'standing',
    files:
      store && ended && isKept
        ? ownFiles(change).map((file, at) =>
            at < MOST_DIFFED ? whatHappened(file, change, store) : { label: file.path },
          )
        : undefined,
  };
}
