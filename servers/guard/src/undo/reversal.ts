import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { headline } from '@askfirst/core/proxy';
import { type Disk, statOf } from './disk.ts';
import { footingOf } from './git.ts';
import {
  type Change,
  differences,
  type FileChange,
  type FileState,
  gitScopeOf,
  type Scope,
  same,
} from './state.ts';
import type { UndoStore } from './store.ts';

/** What it takes to undo some changes, as the disk is now. */
export interface Reversal {
  /** From what is there to what was, in the order of their paths. */
  readonly steps: readonly FileChange[];
  /** The paths that stay as they are, each with its reason. */
  readonly left: ReadonlyMap<string, string>;
  readonly scopes: readonly Scope[];
  /** The lines of the changes of which nothing is left. */
  readonly whole: readonly number[];
}

/** Reads paths as they are now. It follows no link, so under a folder that has become one there is nothing. */
export function reader(
  disk: Disk,
  scopes: readonly Scope[],
  store?: UndoStore,
): (path: string) => FileState | undefined {
  const indexes = new Map(scopes.flatMap(({ kind, path, top }) => (kind === 'index' ? [[path, top]] : [])));
  const isFolder = (path: string): boolean =>
    path === '/' || (isFolder(dirname(path)) && statOf(path)?.isDirectory() === true);
  return (path) => {
    const stats = isFolder(dirname(path)) ? statOf(path) : undefined;
    return stats && disk.stateOf(path, stats, store, indexes.get(path));
  };
}

/**
 * Adds to a change of git's own state the parts that it left alone and rests on. A later commit or checkout shows
 * in those, and putting back an index or removing a branch under it would spoil it.
 */
export function withFooting(
  files: readonly FileChange[],
  scopes: readonly Scope[],
  disk: Disk,
): FileChange[] {
  const read = reader(disk, scopes);
  const tops = new Set(files.flatMap(({ path }) => gitScopeOf(path, scopes)?.top ?? []));
  const footing = [...tops]
    .flatMap(footingOf)
    .filter((path) => !files.some((file) => file.path === path))
    .map((path) => {
      const state = read(path);
      return { path, before: state, after: state };
    });
  return [...files, ...footing];
}

/** A call that was never seen to end may have made any of the differences in its scopes, or none. */
function suspectsOf({ scopes, files }: Change, disk: Disk): FileChange[] {
  const before = new Map(files.flatMap(({ path, before: state }) => (state ? [[path, state]] : [])));
  const skipped = new Set(before.keys().filter((path) => before.get(path)?.type === 'unkept'));
  try {
    return differences(before, disk.snapshot(scopes, { skipped }).states);
  } catch {
    return scopes.map(({ path }) => ({ path }));
  }
}

/** A folder cannot take a file's place in one step, so an undo that was killed may have left nothing there. */
function isHalfway(now: FileState | undefined, { before, after }: FileChange): boolean {
  return !now && !!before && !!after && (before.type === 'folder') !== (after.type === 'folder');
}

/** Walks one path back through its changes, newest first, as far as nobody else has touched it. */
function walkBack(
  now: FileState | undefined,
  history: readonly FileChange[],
): { state: FileState | undefined; why?: string } {
  const fits = (state: FileState | undefined, change: FileChange): boolean =>
    same(state, change.after) || same(state, change.before) || isHalfway(state, change);
  // An earlier undo, perhaps one that was killed, may have come part of the way.
  const start = history.findIndex((change) => fits(now, change));
  if (same(now, history.at(-1)?.before)) return { state: now };
  if (start < 0) return { state: now, why: 'it has changed since' };
  let state = now;
  for (const change of history.slice(start)) {
    if (!fits(state, change))
      return { state, why: 'someone else changed it between two calls, and that version is back' };
    if (change.before?.type === 'unkept' || state?.type === 'unkept')
      return { state, why: 'it is too large to keep, or no ordinary file' };
    state = change.before;
  }
  return { state };
}

/** Where `changes` moved the files of some paths. Removing one that cannot go back would take its only copy. */
function movedFrom(paths: Iterable<string>, changes: readonly Change[]): Set<string> {
  const [sources, places] = [new Set(paths), new Set<string>()];
  for (const { files } of changes.toReversed().filter(({ ended }) => ended)) {
    const hashes = new Set(
      files.flatMap(({ path, before, after }) =>
        before?.type === 'file' && !after && (sources.has(path) || places.has(path)) ? before.hash : [],
      ),
    );
    for (const { path, before, after } of files)
      if (!before && after?.type === 'file' && hashes.has(after.hash)) places.add(path);
  }
  return places;
}

/** Plans the undoing of `changes`, of which the newest comes first. It changes nothing. */
export function reversalOf(changes: readonly Change[], disk: Disk): Reversal {
  const scopes = [
    ...new Map(
      changes.flatMap((change) => change.scopes).map((scope) => [scope.kind + scope.path, scope]),
    ).values(),
  ];
  const read = reader(disk, scopes);
  const left = new Map<string, string>();
  const histories = new Map<string, FileChange[]>();
  const touched = changes.map((change) => {
    const isKnown = change.ended || change.undoes !== undefined;
    const files = isKnown ? change.files : suspectsOf(change, disk);
    for (const file of files) {
      if (isKnown) histories.set(file.path, [...(histories.get(file.path) ?? []), file]);
      else left.set(file.path, `call ${change.line} was never seen to end, so this may be later work`);
    }
    return files;
  });
  const steps = new Map<string, FileChange>();
  for (const [path, history] of histories) {
    try {
      const before = read(path);
      const { state: after, why } = walkBack(before, history);
      if (why) left.set(path, why);
      if (!same(before, after)) steps.set(path, { path, before, after });
    } catch (error) {
      left.set(path, headline(error));
    }
  }
  const leave = (path: string, why: string): void => {
    if (steps.delete(path)) left.set(path, why);
  };

  // A branch that went back without its index would be neither state.
  const moved = new Set([...left.keys()].map((path) => gitScopeOf(path, scopes)?.top));
  moved.delete(undefined);
  for (const path of moved.size > 0 ? steps.keys() : [])
    if (moved.has(gitScopeOf(path, scopes)?.top)) leave(path, 'the repository has moved on since');
  const paths = [...steps.keys()].sort();
  // Each path that stays may hold back others.
  for (let count = Infinity; steps.size < count; ) {
    count = steps.size;
    for (const path of movedFrom(left.keys(), changes)) leave(path, 'it was moved here, and cannot go back');
    for (const path of paths.toReversed()) {
      const { before, after } = steps.get(path) ?? {};
      if (before?.type !== 'folder' || after?.type === 'folder') continue;
      const goes = (name: string): boolean =>
        steps.has(`${path}/${name}`) && !steps.get(`${path}/${name}`)?.after;
      if (!readdirSync(path).every(goes)) leave(path, 'it holds files that stay');
    }
    for (const path of paths) {
      const above = dirname(path);
      if (!steps.get(path)?.after || above === '/') continue;
      if ((steps.has(above) ? steps.get(above)?.after : read(above))?.type !== 'folder')
        leave(path, 'its folder is gone');
    }
  }
  const whole = changes
    .filter(({ gap }, index) => !gap && !touched[index]?.some(({ path }) => left.has(path)))
    .map(({ line }) => line);
  for (const {
    line,
    gap,
    scopes: [first],
  } of changes)
    if (gap && first)
      left.set(first.top ?? first.path, `not all that call ${line} changed here was kept, because ${gap}`);
  return {
    steps: paths.flatMap((path) => steps.get(path) ?? []),
    left,
    scopes,
    whole,
  };
}
