import { Cursor } from '../disk/cursor.ts';
import { EntryError, explain } from '../disk/errors.ts';
import type { Folder } from '../disk/folder.ts';
import { shown, splitPath } from '../disk/names.ts';
import type { Pace } from '../disk/pace.ts';
import { type DeleteItem, isSameFile } from '../select/entry.ts';
import type { Lister } from '../select/lister.ts';
import { checkFile } from '../select/unchanged.ts';
import type { KeepRule } from './rules.ts';
import type { FoundFile, ScanFile } from './scans.ts';

const CHANGED = 'it changed after find_duplicates compared it';

type Order = (a: FoundFile, b: FoundFile) => number;

const byPath: Order = (a, b) => a.path.length - b.path.length || (a.path < b.path ? -1 : 1);
const byAge: Order = (a, b) => a.fingerprint[2] - b.fingerprint[2];
/** Sorts a group's files so that the one that stays is first. */
export const ORDERS: Readonly<Record<KeepRule, Order>> = {
  oldest: (a, b) => byAge(a, b) || byPath(a, b),
  newest: (a, b) => byAge(b, a) || byPath(a, b),
  shortest_path: byPath,
};

/** The files of a result that are still as they were compared. */
async function unchanged(base: Folder, files: ScanFile[], pace: Pace): Promise<ScanFile[]> {
  using cursor = new Cursor(base);
  const found: ScanFile[] = [];
  for (const file of files.sort((a, b) => (a.path < b.path ? -1 : 1))) {
    if (pace.due()) await pace.pause();
    try {
      const [parent, name] = splitPath(file.path);
      checkFile({ folder: cursor.to(parent), name }, file.fingerprint, false);
      found.push(file);
    } catch (error) {
      explain(error);
    }
  }
  return found;
}

/**
 * Chooses which file of each group stays. It gives the paths of all the others, for a search to check
 * as it does any, and the lister that ties each to the file that stays.
 */
export async function chooseCopies(
  base: Folder,
  files: ScanFile[],
  rule: KeepRule,
  pace: Pace,
): Promise<{ paths: string[]; lister: Lister<DeleteItem> }> {
  const kept = new Map<number, ScanFile>();
  for (const file of await unchanged(base, files, pace)) {
    const best = kept.get(file.group);
    if (!best || ORDERS[rule](file, best) < 0) kept.set(file.group, file);
  }
  // A copy frees its space only when all its names go.
  const copies = new Map<string, ScanFile>();
  for (const file of files)
    if (kept.get(file.group) !== file)
      for (const name of [file.path, ...(file.links ?? [])]) copies.set(name, file);
  const lister: Lister<DeleteItem> = {
    asksGit: true,
    warnsOfOpenFiles: true,
    itemFor({ path, stats, fingerprint }) {
      const copy = copies.get(path);
      const keeper = copy && kept.get(copy.group);
      if (!copy) return undefined;
      if (!keeper || !isSameFile(copy.fingerprint, stats, false)) throw new EntryError(CHANGED);
      const label = `${shown(path)} (same as ${shown(keeper.path)})`;
      return { label, value: { path, mark: fingerprint, kept: keeper.path } };
    },
  };
  return { paths: [...copies.keys()], lister };
}
