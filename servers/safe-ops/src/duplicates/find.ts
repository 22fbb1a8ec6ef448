import { type PlanItem, ToolError } from '@askfirst/core';
import type { Bounds } from '../bounds/bounds.ts';
import { Reader } from '../disk/contents.ts';
import { Cursor } from '../disk/cursor.ts';
import { codeOf, EntryError, explain } from '../disk/errors.ts';
import type { Folder } from '../disk/folder.ts';
import { isWithin, shown, splitPath } from '../disk/names.ts';
import { openFiles, spaceOf } from '../disk/open-files.ts';
import { Pace } from '../disk/pace.ts';
import { Problems } from '../disk/problems.ts';
import type { Request } from '../select/criteria.ts';
import { isFolderFingerprint, isSameFile } from '../select/entry.ts';
import type { Lister } from '../select/lister.ts';
import { Search } from '../select/search.ts';
import type { Selection } from '../select/selection.ts';
import { number, problemLines } from '../wording/phrases.ts';
import { searchNotes } from '../wording/warnings.ts';
import { ORDERS } from './copies.ts';
import { NeededFiles } from './needed.ts';
import type { PassedOver } from './rules.ts';
import type { FoundFile, Group, ScanSummary } from './scans.ts';

/** Most files of one size differ within their first block. */
const HEAD_BYTES = 4096;
/** Up to this size, reading a whole file costs less than opening it twice. */
const SMALL_BYTES = 65_536;

/** What a search for duplicates found. */
export interface Duplicates {
  /** Groups of identical files, from the one that wastes the most. */
  readonly groups: Group[];
  /** How many files were considered. */
  readonly files: number;
  readonly selection: Selection;
  readonly includesNeeded: boolean;
}

/** How to report progress, and to hear of a cancellation. */
export interface Reporting {
  readonly signal: AbortSignal;
  readonly progress: (done: number, total?: number, message?: string) => void;
}

/** What deleting a file, by every name that the search found, would free. */
interface Freeing {
  readonly space: number;
  readonly names: number;
}

/** A group with the space that is freed if its oldest file stays. A file that is open, or has a name elsewhere, frees none. */
function groupOf(
  files: FoundFile[],
  freeing: Map<FoundFile, Freeing>,
  open: ReadonlyMap<number, unknown>,
): Group {
  let [wasted, held] = [0, 0];
  for (const file of files.toSorted(ORDERS.oldest).slice(1)) {
    const { space, names } = freeing.get(file) ?? { space: file.fingerprint[0], names: 1 };
    if (open.has(file.fingerprint[1]) || names > 1 + (file.links?.length ?? 0)) held += 1;
    else wasted += space;
  }
  return { files, wasted, held };
}

function collector(
  files: FoundFile[],
  freeing: Map<FoundFile, Freeing>,
  bounds: Bounds,
  isPassedOver: (path: string) => boolean,
): Lister<PlanItem> {
  const linked = new Map<number, FoundFile>();
  return {
    asksGit: false,
    itemFor({ path, stats, fingerprint }) {
      // An empty file wastes nothing.
      if (!stats.isFile() || stats.size === 0 || isFolderFingerprint(fingerprint)) return undefined;
      if (isPassedOver(path)) return undefined;
      const known = stats.nlink > 1 ? linked.get(stats.ino) : undefined;
      if (known) known.links?.push(path);
      else {
        const file = { path, fingerprint, links: stats.nlink > 1 ? [] : undefined };
        bounds.checkCount(files.push(file));
        // Most files need no entry, which saves memory.
        if (file.links || spaceOf(stats) < stats.size)
          freeing.set(file, { space: spaceOf(stats), names: stats.nlink });
        if (file.links) linked.set(stats.ino, file);
      }
      return undefined;
    },
  };
}

/** The files that share their key with another, in their order, which is that of the walk. */
function sharing<Key>(files: readonly FoundFile[], keys: readonly (Key | undefined)[]): FoundFile[] {
  const repeated = new Map<Key | undefined, boolean>();
  for (const key of keys) repeated.set(key, key !== undefined && repeated.has(key));
  return files.filter((_file, index) => repeated.get(keys[index]));
}

/** Finds the identical files among a request's matches: by size, then first block, then SHA-256. */
export async function findDuplicates(
  base: Folder,
  request: Request & { readonly include_needed: boolean },
  bounds: Bounds,
  { signal, progress }: Reporting,
): Promise<Duplicates> {
  const files: FoundFile[] = [];
  const searching = new Pace(signal, (seen) => progress(seen, undefined, 'Searching'));
  const freeing = new Map<FoundFile, Freeing>();
  const passedOver: PassedOver = {};
  const lister = collector(files, freeing, bounds, (path) => needed?.passesOver(path, passedOver) ?? false);
  // Making the search checks the request, which should not wait for a walk.
  const search = new Search(base, request, bounds, searching, lister);
  const needed = request.include_needed ? undefined : await NeededFiles.under(base, bounds, searching);
  const selection = await search.summary();
  const unread = new Problems();
  let { unreadable } = selection;
  using cursor = new Cursor(base);

  async function keysOf(
    candidates: readonly FoundFile[],
    phase: string,
    keyOf: (reader: Reader, pace: Pace) => string | Promise<string>,
  ): Promise<(string | undefined)[]> {
    const keys: (string | undefined)[] = [];
    const pace = new Pace(signal, () => progress(keys.length, candidates.length, phase));
    for (const { path, fingerprint } of candidates) {
      if (pace.due()) await pace.pause();
      try {
        const [parent, name] = splitPath(path);
        using reader = new Reader({ folder: cursor.to(parent), name });
        if (!isSameFile(fingerprint, reader.stats, false))
          throw new EntryError('it changed during the search');
        keys.push(await keyOf(reader, pace));
      } catch (error) {
        unread.add(path, explain(error));
        if (!(error instanceof EntryError) && codeOf(error) !== 'ENOENT') unreadable += 1;
        keys.push(undefined);
      }
    }
    return keys;
  }

  const sameSize = sharing(
    files,
    files.map(({ fingerprint }) => fingerprint[0]),
  );
  const head = (reader: Reader): string =>
    `${reader.stats.size} ${Bun.hash.wyhash(reader.read(0, HEAD_BYTES))}`;
  const large = sameSize.filter(({ fingerprint }) => fingerprint[0] > SMALL_BYTES);
  const alike = new Set(sharing(large, await keysOf(large, 'Comparing the start of files', head)));
  const sameStart = sameSize.filter((file) => file.fingerprint[0] <= SMALL_BYTES || alike.has(file));
  const digests = await keysOf(sameStart, 'Comparing whole files', (reader, pace) => reader.digest(pace));
  const byDigest = Map.groupBy(sameStart, (_file, index) => digests[index]);
  byDigest.delete(undefined);
  const open = await openFiles((path) => isWithin(path, base.path));
  return {
    groups: [...byDigest.values()]
      .filter((group) => group.length > 1)
      .map((group) => groupOf(group, freeing, open))
      .sort((a, b) => b.wasted - a.wasted),
    files: files.length,
    selection: {
      ...selection,
      skipped: [...selection.skipped, ...unread.first],
      skippedCount: selection.skippedCount + unread.count,
      unreadable,
      passedOver,
    },
    includesNeeded: !needed,
  };
}

/** The totals of a search. Finding no duplicates where some files could not be read is an error. */
export function summarize({ groups, files, selection, includesNeeded }: Duplicates): ScanSummary {
  const { directory, skipped, skippedCount, unreadable } = selection;
  const notes = searchNotes({ ...selection, passedFolders: 0 });
  const held = groups.reduce((sum, group) => sum + group.held, 0);
  if (held > 0)
    notes.push(
      `Deleting ${number(held)} of the copies would free nothing: each is open, or has a hard link outside the search.`,
    );
  if (unreadable > 0) {
    const incomplete = `The search of ${shown(directory)} is incomplete: ${number(unreadable)} could not be read`;
    const lines = [
      `${incomplete}, and the rest has no duplicates.`,
      ...problemLines('Not compared', skipped, skippedCount),
    ];
    if (groups.length === 0) throw new ToolError(lines.join('\n'), { status: 'unreadable' });
    notes.unshift(`${incomplete}.`);
  }
  return {
    directory,
    searched: files,
    groups: groups.length,
    files: groups.reduce((sum, group) => sum + group.files.length, 0),
    wastedBytes: groups.reduce((sum, group) => sum + group.wasted, 0),
    skipped,
    skippedCount,
    notes,
    passedOver: selection.passedOver,
    includesNeeded,
  };
}
