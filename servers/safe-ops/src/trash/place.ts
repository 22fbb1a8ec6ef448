import { accessSync, constants, lstatSync, mkdirSync, type Stats, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import type { Bounds } from '../bounds/bounds.ts';
import { STATE_TRASH_NAME, TRASH_NAME } from '../bounds/protection.ts';
import { EntryError, explain, tolerating } from '../disk/errors.ts';
import { Folder, realPath } from '../disk/folder.ts';
import { isWithin, native, pathsUpFrom, under } from '../disk/names.ts';
import { resolved } from '../disk/resolver.ts';
import { isInWorkTree } from '../disk/work-tree.ts';

const PRIVATE = 0o700;
const NO_ROOM = ['ENOSPC', 'EDQUOT'];

/** In the state folder, links to the trashes on other mounts, by which they are found without the store. */
export const TRASH_LINKS = 'other-trashes';

type Place = readonly [folder: string, trashName: string];

/** The names that this user's trash can have outside the state folder. */
export function trashNames(): string[] {
  return [TRASH_NAME, `${TRASH_NAME}-${process.getuid?.()}`];
}

/** Whoever else could write in a trash could read the files, or swap them before a restore. */
export function isPrivateFolder(stats: Stats): boolean {
  return stats.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0;
}

function placesIn(folders: readonly string[]): Place[] {
  return folders.flatMap((folder) => trashNames().map((name): Place => [folder, name]));
}

/**
 * Where a trash for `directory` could be, best first: in the state folder, or as high as the roots
 * allow. Rather than in a work tree, it goes in another root, or else just above the roots.
 */
function placesFor(directory: string, bounds: Bounds): Place[] {
  const above = pathsUpFrom(directory);
  const usual: Place[] = [
    [realPath(bounds.stateDir), STATE_TRASH_NAME],
    ...placesIn(above.filter((path) => bounds.holds(path)).reverse()),
  ];
  const exposed = usual.filter(([folder]) => isInWorkTree(folder));
  if (exposed.length === 0) return usual;
  // The system may wipe its temp folder, which only files that are there already can afford.
  const temp = resolved(tmpdir());
  const others = [...bounds.roots, ...above]
    .filter((path) => isWithin(directory, temp) || !isWithin(path, temp))
    .filter((path) => !isInWorkTree(path) && !bounds.protection.around(path));
  return [...usual.filter((place) => !exposed.includes(place)), ...placesIn(others), ...exposed];
}

/** Whether the trash for `base` would have to lie in a work tree. It changes nothing. */
export function isTrashInWorkTree(base: Folder, bounds: Bounds): boolean {
  for (const [path, name] of placesFor(base.path, bounds)) {
    try {
      using parent = Folder.open(path);
      const trash = lstatSync(parent.at(name), { throwIfNoEntry: false });
      if (!base.reaches(parent) || (trash && !isPrivateFolder(trash))) continue;
      accessSync(parent.at(trash ? name : '.'), constants.W_OK);
      return isInWorkTree(path);
    } catch (error) {
      explain(error);
    }
  }
  return false;
}

function remember(trash: string, stateDir: string): void {
  tolerating(['EEXIST', ...NO_ROOM], () => {
    mkdirSync(under(stateDir, TRASH_LINKS), { recursive: true });
    symlinkSync(native(trash), `${stateDir}/${TRASH_LINKS}/${Bun.hash(trash).toString(36)}`);
  });
}

function makeIn(parent: Folder, trashName: string, id: string, stateDir: string): Folder {
  using trash = parent.make(trashName, PRIVATE);
  if (!isPrivateFolder(trash.stats))
    throw new EntryError(
      `${trashName} is not private to this user (chmod 700, on a disk that keeps permissions)`,
    );
  if (trashName !== STATE_TRASH_NAME) remember(trash.path, stateDir);
  const folder = trash.make(id, PRIVATE);
  // In a repository, this keeps `git add` from taking the trash and `git clean -d` from emptying it.
  tolerating(NO_ROOM, () => writeFileSync(folder.at('.gitignore'), '*\n'));
  trash.sync();
  return folder;
}

/** Makes an operation's folder in the best trash. If it is to hold files, a rename from `base` has to reach it. */
export function makeOperationFolder(id: string, base: Folder, bounds: Bounds, holdsFiles: boolean): Folder {
  let problem = 'no trash can be reached without copying';
  const state: Place[] = holdsFiles ? [] : [[realPath(bounds.stateDir), STATE_TRASH_NAME]];
  for (const [path, name] of [...state, ...placesFor(base.path, bounds)]) {
    try {
      using parent = Folder.open(path);
      if (!holdsFiles || base.reaches(parent)) return makeIn(parent, name, id, bounds.stateDir);
    } catch (error) {
      problem = explain(error);
    }
  }
  throw new EntryError(problem);
}
