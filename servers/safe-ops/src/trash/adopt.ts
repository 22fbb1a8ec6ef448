import { accessSync, constants, lstatSync, readdirSync, readlinkSync } from 'node:fs';
import { expandHome } from '@askfirst/core';
import { Protection, STATE_TRASH_NAME } from '../bounds/protection.ts';
import { ifReadable } from '../disk/errors.ts';
import { mountPoints } from '../disk/mounts.ts';
import { decodeName, isWithin, native, pathsUpFrom, shown, under } from '../disk/names.ts';
import type { Pace } from '../disk/pace.ts';
import { listed } from '../disk/problems.ts';
import { resolved } from '../disk/resolver.ts';
import { entriesOf, Locator } from './entries.ts';
import { batchesOf, openOperationFolder } from './journal.ts';
import { readLog } from './log.ts';
import type { Operation, Operations } from './operations.ts';
import { isPrivateFolder, TRASH_LINKS, trashNames } from './place.ts';
import { isOfOtherStore, type StoreMark } from './store-mark.ts';

const ID = /^op-[\da-f]{10}$/;
const IDS_PER_QUERY = 500;
/** How many levels of folders that this user cannot write to are searched for a trash below them. */
const READ_ONLY_LEVELS = 3;
const SAMPLE_KEPT = 5;

/** A folder and, if this user cannot write there, the highest folders below it where they can. */
function downToWritable(folder: string, levels: number): string[] {
  if (levels === 0 || ifReadable(() => accessSync(native(folder), constants.W_OK) ?? true)) return [folder];
  const entries = ifReadable(() => readdirSync(native(folder), { withFileTypes: true })) ?? [];
  const children = entries.filter((entry) => entry.isDirectory()).map(({ name }) => under(folder, name));
  return [folder, ...children.flatMap((child) => downToWritable(child, levels - 1))];
}

/** This user's trashes: in the state folder, linked from there, or where one would be made for the roots. */
function findTrashes(stateDir: string, roots: readonly string[]): string[] {
  const links = under(stateDir, TRASH_LINKS);
  const linked = (ifReadable(() => readdirSync(links)) ?? []).flatMap(
    (name) => ifReadable(() => decodeName(readlinkSync(under(links, name), 'buffer'))) ?? [],
  );
  const mounts = [...mountPoints()].filter((point) => roots.some((root) => isWithin(point, root)));
  const folders = [
    ...roots.flatMap(pathsUpFrom),
    ...[...roots, ...mounts].flatMap((top) => downToWritable(top, READ_ONLY_LEVELS)),
  ];
  const candidates = new Set([
    under(resolved(stateDir), STATE_TRASH_NAME),
    ...linked,
    ...folders.flatMap((folder) => trashNames().map((name) => under(folder, name))),
  ]);
  return [...candidates].filter((path) => {
    const stats = ifReadable(() => lstatSync(native(path), { throwIfNoEntry: false }));
    return stats && isPrivateFolder(stats);
  });
}

/** Records the operations that are in a trash but not in the store, as they are once a store is lost. */
export class Adopter {
  readonly #operations: Operations;
  readonly #stateDir: string;
  readonly #roots: readonly string[];
  /** Ids that the store was seen to have. */
  readonly #recorded = new Set<string>();

  constructor(operations: Operations, stateDir: string, roots: readonly string[]) {
    this.#operations = operations;
    this.#stateDir = stateDir;
    this.#roots = roots;
  }

  /** `askedFor` is an operation that the person at the terminal has named. */
  async run(pace: Pace, askedFor?: string): Promise<void> {
    const [earliest] = this.#recorded;
    if (earliest && (await this.#operations.unknown([earliest])).length > 0) this.#recorded.clear();
    for (const trash of findTrashes(this.#stateDir, this.#roots)) {
      const names = ifReadable(() => readdirSync(native(trash))) ?? [];
      const ids = names.filter((name) => !this.#recorded.has(name) && ID.test(name));
      for (let start = 0; start < ids.length; start += IDS_PER_QUERY) {
        if (pace.overdue()) await pace.pause();
        const some = ids.slice(start, start + IDS_PER_QUERY);
        const unknown = new Set(await this.#operations.unknown(some));
        for (const id of some) {
          if (unknown.has(id)) await this.#adopt(id, under(trash, id), id === askedFor, pace);
          else this.#recorded.add(id);
        }
      }
    }
  }

  async #adopt(id: string, holding: string, isAskedFor: boolean, pace: Pace): Promise<void> {
    await pace.pause();
    let found: Awaited<ReturnType<typeof rebuild>>;
    try {
      if (isOfOtherStore(markIn(holding), this.#operations.mark, isAskedFor)) return;
      const protection = new Protection(resolved(expandHome('~')), this.#stateDir, []);
      found = await rebuild(id, holding, protection, pace);
    } catch (error) {
      if (pace.cancelled) throw error;
      console.error(`The operation in ${shown(holding)} cannot be adopted: ${error}`);
    }
    if (found) await this.#operations.adopt(found.owner, found.operation);
  }
}

function markIn(holding: string): StoreMark | undefined {
  using folder = openOperationFolder({ holding });
  return readLog(folder)[0]?.started?.mark;
}

/** A restore asks nothing, so a journal that safe-ops cannot have written must not direct one. */
function checkPath(path: string, protection: Protection): void {
  if (!path.startsWith('/') || /\/\.{0,2}(\/|$)/.test(path) || protection.around(path))
    throw new Error(`its journal names ${shown(path)}, which safe-ops never takes`);
}

/** An operation's record, from its folder. One that is still running, or has no journal, has none. */
async function rebuild(
  id: string,
  holding: string,
  protection: Protection,
  pace: Pace,
): Promise<{ owner: string; operation: Operation } | undefined> {
  using folder = openOperationFolder({ holding });
  if (!folder?.tryLock()) return undefined;
  const journal = batchesOf({ holding })
    .map((batch) => batch.journal())
    .find((each) => each !== undefined);
  if (!journal) return undefined;
  const log = readLog(folder);
  const started = log[0]?.started;
  const operation: Operation = {
    id,
    directory: journal.directory,
    destination: journal.destination,
    holding,
    adopted: true,
    permanent: started?.permanent ?? false,
    copies: started?.copies ?? journal.destination !== undefined,
    plan: started?.plan ?? '',
    reason: started?.reason ?? '',
    planned: started?.planned ?? 0,
    sample: started?.sample ?? journal.entries.slice(0, SAMPLE_KEPT).map(([path]) => listed(shown(path))),
    status: log.findLast((line) => line.ended)?.ended ?? (started ? 'interrupted' : 'completed'),
    startedAt: started?.startedAt ?? Math.floor(folder.stats.mtimeMs),
    deleted: 0,
    restored: 0,
    emptied: 0,
  };
  using locator = new Locator(operation);
  let [journaled, deleted] = [0, 0];
  for (const entry of entriesOf(operation)) {
    if (pace.due()) await pace.pause();
    checkPath(under(operation.directory, entry.path), protection);
    if (entry.move) checkPath(entry.move.to, protection);
    journaled += 1;
    if (locator.source(entry) !== undefined) deleted += 1;
  }
  const planned = Math.max(operation.planned, journaled);
  // With no owner on record, no token's user sees it, and only the server's own account does.
  return { owner: started?.owner ?? '', operation: { ...operation, planned, deleted } };
}
