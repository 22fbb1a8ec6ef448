import type { Bounds } from '../bounds/bounds.ts';
import { EntryError, explain } from '../disk/errors.ts';
import type { Folder, Location } from '../disk/folder.ts';
import { absolute, shown, splitPath, under } from '../disk/names.ts';
import { Opener, renameBetween } from '../disk/opener.ts';
import { listed } from '../disk/problems.ts';
import {
  addTo,
  bytesOf,
  type FileFingerprint,
  type FolderFingerprint,
  isFolderFingerprint,
} from '../select/entry.ts';
import { checkEntry, checkFile, checkFolder } from '../select/unchanged.ts';
import { transitPath } from '../trash/entries.ts';
import type { JournalEntry } from '../trash/journal.ts';
import { appendToLog } from '../trash/log.ts';
import {
  type OperationContext,
  type OperationKind,
  type Run,
  runOperation,
  type Services,
} from '../trash/run.ts';
import { Copier, type Move } from './copier.ts';
import type { MoveItem, MoveReport, MoveSelection, MoveValue } from './item.ts';
import { rotate, sequencesOf } from './order.ts';

function journalEntryOf({ value: [path, fingerprint, more] }: MoveItem): JournalEntry {
  const [ino, modified] = isFolderFingerprint(fingerprint)
    ? (more?.folder ?? [])
    : [fingerprint[1], fingerprint[2]];
  if (!more) return [path, bytesOf(fingerprint), ino, modified];
  const { folder: _folder, ...route } = more;
  return [path, bytesOf(fingerprint), ino, modified, route];
}

/** Undoes a rename that took the wrong thing, and throws why. */
function putBack(target: Location, origin: Location, cause: unknown): never {
  try {
    target.folder.moveExclusively(target.name, origin.folder, origin.name);
  } catch (error) {
    throw new EntryError(`it changed as it was moved, and keeps its new name because ${explain(error)}`);
  }
  throw cause;
}

/** Moves the entries of one operation. Each is checked before its rename and after, and none replaces anything. */
class Mover implements Disposable {
  readonly #run: Run<MoveValue>;
  readonly #destination: string;
  readonly #bounds: Bounds;
  readonly #old: Opener;
  readonly #new: Opener;
  readonly #copier: Copier;
  #checkedFolder: string | undefined;

  constructor(run: Run<MoveValue>, operationFolder: Folder, destination: string, bounds: Bounds) {
    this.#run = run;
    this.#destination = destination;
    this.#bounds = bounds;
    this.#old = new Opener(run.base.path);
    this.#new = new Opener(destination, (made) => appendToLog(operationFolder, [{ made }]));
    this.#copier = new Copier(run, operationFolder, this.#old, this.#new);
  }

  get lackingAttributes(): readonly string[] {
    return this.#copier.lackingAttributes;
  }

  async moveAll(): Promise<void> {
    const { pages, pace, failed } = this.#run;
    /** By old path, the entries whose new name another has to give up. */
    const waiting = new Map<string, Move>();
    for await (const { number, items, slots } of pages()) {
      if (!slots) continue;
      try {
        for (const [index, { value }] of items.entries()) {
          if (pace.due()) await pace.pause();
          const [path, fingerprint, route] = value;
          const move = {
            slot: `${number}/${index}`,
            path,
            to: route?.to ?? path,
            fingerprint,
            after: route?.after,
          };
          try {
            this.#checkBounds(move.to);
            if (move.after !== undefined) waiting.set(path, move);
            else if (route?.copies) await this.#copier.copy(move);
            else if (isFolderFingerprint(fingerprint)) await this.#renameFolder(move, fingerprint);
            else this.#renameFile(move, fingerprint);
          } catch (error) {
            failed.add(path, explain(error));
          }
          if (this.#copier.isFull) await this.#copier.commit(slots);
        }
      } finally {
        await this.#copier.commit(slots);
      }
    }
    for (const { members, isCycle } of sequencesOf(waiting.values(), ({ after }) =>
      waiting.get(after ?? ''),
    )) {
      if (isCycle) await this.#swap(members);
      else await this.#renameInTurn(members);
    }
  }

  /** The plan may come from a process with other variables, which narrow the bounds. */
  #checkBounds(to: string): void {
    const [folder] = splitPath(to);
    if (folder === this.#checkedFolder) return;
    const path = absolute(this.#destination, to);
    if (!this.#bounds.holds(path) || this.#bounds.protection.around(path))
      throw new EntryError('its new place is protected, or outside the folders that this server may work in');
    this.#checkedFolder = folder;
  }

  #renameFile({ path, to }: Move, fingerprint: FileFingerprint): void {
    const origin = this.#old.locate(path);
    checkFile(origin, fingerprint, false);
    const target = this.#new.locate(to, true);
    origin.folder.moveExclusively(origin.name, target.folder, target.name);
    try {
      checkFile(target, fingerprint, true);
    } catch (error) {
      putBack(target, origin, error);
    }
    addTo(this.#run.done, fingerprint);
  }

  async #renameFolder({ path, to }: Move, fingerprint: FolderFingerprint): Promise<void> {
    const { pace, done } = this.#run;
    const origin = this.#old.locate(path);
    await checkFolder(origin, fingerprint, pace);
    const target = this.#new.locate(to, true);
    origin.folder.moveExclusively(origin.name, target.folder, target.name);
    await checkFolder(target, fingerprint, pace).catch((error) => putBack(target, origin, error));
    addTo(done, fingerprint);
  }

  async #renameInTurn(chain: readonly Move[]): Promise<void> {
    const { pace, failed } = this.#run;
    for (const move of chain) {
      if (pace.due()) await pace.pause();
      try {
        if (isFolderFingerprint(move.fingerprint)) await this.#renameFolder(move, move.fingerprint);
        else this.#renameFile(move, move.fingerprint);
      } catch (error) {
        failed.add(move.path, explain(error));
      }
    }
  }

  async #swap(cycle: readonly Move[]): Promise<void> {
    const { operation, base, pace, done, failed } = this.#run;
    if (pace.due()) await pace.pause();
    let culprit: Move | undefined;
    const checkAll = async (moved: boolean): Promise<void> => {
      for (culprit of cycle) {
        const at = moved ? this.#new.locate(culprit.to) : this.#old.locate(culprit.path);
        await checkEntry(at, culprit.fingerprint, moved, pace);
      }
      culprit = undefined;
    };
    const renames = cycle.map(({ path, to, slot }) => {
      const from = under(base.path, path);
      return { from, to: absolute(this.#destination, to), aside: transitPath(from, operation, slot) };
    });
    try {
      await checkAll(false);
      await rotate(
        renames,
        (from, to) => renameBetween(this.#old, from, this.#new, to),
        () => checkAll(true),
      );
      for (const { fingerprint } of cycle) addTo(done, fingerprint);
    } catch (error) {
      const reason = explain(error);
      const others = culprit
        ? `it trades names with ${listed(shown(culprit.path))}, which could not move`
        : reason;
      for (const move of cycle) failed.add(move.path, move === culprit ? reason : others);
    }
  }

  [Symbol.dispose](): void {
    this.#old[Symbol.dispose]();
    this.#new[Symbol.dispose]();
  }
}

/** Moves the entries that it is handed of an approved plan, and nothing else. */
export async function movePlanned(
  selection: MoveSelection,
  services: Services,
  ctx: OperationContext<MoveValue>,
): Promise<MoveReport> {
  const { destination } = selection;
  const kind: OperationKind<MoveValue> = {
    permanent: false,
    destination,
    copies: selection.copies > 0,
    fingerprintOf: ({ value }) => value[1],
    journalEntryOf,
  };
  let lackingAttributes: readonly string[] = [];
  const report = await runOperation(selection, kind, services, ctx, async (run) => {
    if (!run.folder) return;
    using mover = new Mover(run, run.folder, destination, services.bounds);
    await mover.moveAll();
    ({ lackingAttributes } = mover);
  });
  return { ...report, lackingAttributes };
}
