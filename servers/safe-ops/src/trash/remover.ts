import { Eraser } from '../disk/eraser.ts';
import { codeOf, EntryError, explain, isDiskFull } from '../disk/errors.ts';
import type { Location } from '../disk/folder.ts';
import { moveWithoutReplacing } from '../disk/no-replace.ts';
import type { OpenFile } from '../disk/open-files.ts';
import type { Pace } from '../disk/pace.ts';
import type { Survey } from '../disk/survey.ts';
import type { FileFingerprint, FolderFingerprint } from '../select/entry.ts';
import { checkFile, checkFolder } from '../select/unchanged.ts';
import { eraseSlot } from './erase-slot.ts';

/** Undoes a move that took the wrong thing, and throws why. */
function putBack(slot: Location, origin: Location, cause: unknown): never {
  try {
    moveWithoutReplacing(slot.folder.at(slot.name), origin.folder.at(origin.name));
  } catch (error) {
    throw new EntryError(`it changed as it was moved, and is kept in the trash because ${explain(error)}`);
  }
  throw cause;
}

/**
 * Takes single entries away. Each is checked where it stands, moved to its slot, and checked again
 * there, because it can be replaced between a check and a move. Only then is a permanent one erased.
 */
export class Remover {
  readonly #permanent: boolean;
  readonly #pace: Pace;
  readonly #eraser: Eraser;

  constructor(permanent: boolean, pace: Pace, open?: ReadonlyMap<number, OpenFile>) {
    this.#permanent = permanent;
    this.#pace = pace;
    this.#eraser = new Eraser(pace, open);
  }

  /** The files that were erased while a process held them. */
  get stillOpen(): readonly OpenFile[] {
    return this.#eraser.stillOpen;
  }

  /** Whether anything has been erased for good, if only part of a folder. */
  get hasErased(): boolean {
    return this.#eraser.files > 0;
  }

  /**
   * Removes a file or a link. Only a permanent delete may come without a slot. `lastCheck` runs once
   * the file is in its slot, and can keep it by throwing.
   */
  file(
    origin: Location,
    fingerprint: FileFingerprint,
    slot: Location | undefined,
    lastCheck?: () => void,
  ): void {
    let stats = checkFile(origin, fingerprint, false);
    const location = this.#move(origin, slot);
    try {
      if (location !== origin) stats = checkFile(location, fingerprint, true);
      lastCheck?.();
    } catch (error) {
      if (location === origin) throw error;
      putBack(location, origin, error);
    }
    if (this.#permanent) this.#eraser.file(location.folder, location.name, stats);
  }

  /** Removes a folder, in one rename. */
  async folder(origin: Location, fingerprint: FolderFingerprint, slot: Location | undefined): Promise<void> {
    let survey = await this.#sameFolder(origin, fingerprint);
    const location = this.#move(origin, slot);
    try {
      if (location !== origin) survey = await this.#sameFolder(location, fingerprint);
    } catch (error) {
      putBack(location, origin, error);
    }
    if (!this.#permanent) return;
    try {
      if (location === origin) await this.#eraser.folder(origin.folder, origin.name, survey.changed);
      else await eraseSlot(location.folder, location.name, survey.changed, this.#eraser);
    } catch (error) {
      const rest = location === origin ? 'stays in place' : 'is in the trash';
      throw new EntryError(`part of it could not be deleted (${explain(error)}), and what is left ${rest}`);
    }
  }

  #sameFolder(at: Location, fingerprint: FolderFingerprint): Promise<Survey> {
    return checkFolder(at, fingerprint, this.#pace, { wasLinked: (stats) => this.#eraser.wasLinked(stats) });
  }

  /** Gives where the entry now is. One that is to be erased anyway may stay, if a move is impossible. */
  #move(origin: Location, slot: Location | undefined): Location {
    if (!slot) return origin;
    try {
      origin.folder.move(origin.name, slot.folder, slot.name);
      return slot;
    } catch (error) {
      if (this.#permanent && (isDiskFull(error) || codeOf(error) === 'EXDEV')) return origin;
      throw error;
    }
  }
}
