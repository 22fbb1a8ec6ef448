import {
  chmodSync,
  mkdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { headline } from '@askfirst/core/proxy';
import type { Disk } from './disk.ts';
import { type Reversal, reader, withFooting } from './reversal.ts';
import { type Change, type FileChange, type FileState, same } from './state.ts';
import type { UndoStore } from './store.ts';

/** Makes a file, link or folder where there is nothing. A folder stays open to its owner, to be filled. */
export function make(path: string, state: FileState, store: UndoStore): void {
  if (state.type === 'link') symlinkSync(state.target, path);
  else if (state.type === 'folder') {
    mkdirSync(path, 0o700);
    chmodSync(path, state.mode | 0o700);
  } else if (state.type === 'file') {
    writeFileSync(path, store.contentOf(state.hash), { flag: 'wx', mode: 0o600, flush: true });
    chmodSync(path, state.mode);
  }
}

/** Where a path is made anew, before it takes its place. */
export function spareFor(path: string): string {
  return join(dirname(path), `.askfirst-undo-${Bun.hash(basename(path)).toString(36)}`);
}

const isFolder = (state: FileState | undefined): boolean => state?.type === 'folder';

/**
 * Carries out a reversal as the change of `line`, and gives the paths that it had to leave after all. What it replaces
 * is stored first, and each path changes by one rename, so a kill loses nothing and the same undo can go on from there.
 */
export function restore(
  { steps, scopes, whole }: Reversal,
  line: number,
  store: UndoStore,
  disk: Disk,
): Map<string, string> {
  const left = new Map<string, string>();
  const change: Change = {
    line,
    at: Date.now(),
    tool: 'undo',
    scopes,
    files: steps,
    undoes: whole,
    ended: false,
  };
  const id = store.write(true, () => {
    const keep = reader(disk, scopes, store);
    // The index's bytes are those of this moment, even where what it stages is the same.
    const files = steps.map((step) => ({ ...step, before: keep(step.path) }));
    for (const [index, { path, before }] of files.entries())
      if (!same(before, steps[index]?.before)) left.set(path, 'it changed after the diff was shown');
    return store.add(Object.assign(change, { files: files.filter(({ path }) => !left.has(path)) }));
  });

  const read = reader(disk, scopes);
  function attempt(
    { path }: FileChange,
    work: (check: (expected: FileState | undefined) => void) => void,
  ): void {
    try {
      if (left.has(path)) return;
      work((expected) => {
        if (!same(read(path), expected)) throw new Error('it changed after the diff was shown');
      });
    } catch (error) {
      left.set(path, headline(error));
    }
  }
  const goesFirst = ({ before, after }: FileChange): boolean =>
    !!before && (!after || isFolder(before) !== isFolder(after));
  for (const step of steps.toReversed().filter(goesFirst))
    attempt(step, (check) => {
      check(step.before);
      if (!isFolder(step.before)) return unlinkSync(step.path);
      rmdirSync(step.path);
    });
  for (const step of steps)
    attempt(step, (check) => {
      const { path, before, after } = step;
      if (!after || (isFolder(before) && isFolder(after))) return;
      if (dirname(path) !== '/' && !isFolder(read(dirname(path)))) throw new Error('its folder is gone');
      const spare = spareFor(path);
      rmSync(spare, { recursive: true, force: true });
      try {
        make(spare, after, store);
        check(goesFirst(step) ? undefined : before);
        renameSync(spare, path);
      } finally {
        rmSync(spare, { recursive: true, force: true });
      }
    });
  for (const step of steps.toReversed())
    attempt(
      step,
      () =>
        step.after?.type === 'folder' && isFolder(read(step.path)) && chmodSync(step.path, step.after.mode),
    );

  const files = withFooting(
    change.files.filter(({ path }) => !left.has(path)),
    scopes,
    disk,
  );
  store.write(true, () =>
    store.replace(id, { ...change, files, undoes: left.size > 0 ? [] : whole, ended: true }),
  );
  return left;
}
