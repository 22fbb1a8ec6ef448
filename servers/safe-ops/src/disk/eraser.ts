import { rmdirSync, unlinkSync } from 'node:fs';
import { codeOf, EntryError, tolerating } from './errors.ts';
import type { Folder } from './folder.ts';
import { type OpenFile, spaceOf } from './open-files.ts';
import type { Pace } from './pace.ts';
import type { EntryStats } from './syscalls.ts';

const CHANGED = 'it changed after the question';

/** Removes things for good, but nothing that has changed since they were looked at. */
export class Eraser {
  files = 0;
  /** What was freed: a hard-linked file counts when its last name goes. */
  bytes = 0;
  /** The files that went while a process held them, and so freed nothing. */
  readonly stillOpen: OpenFile[] = [];
  readonly #pace: Pace;
  readonly #open: ReadonlyMap<number, OpenFile>;
  readonly #linked = new Set<number>();

  constructor(pace: Pace, open: ReadonlyMap<number, OpenFile> = new Map()) {
    this.#open = open;
    this.#pace = pace;
  }

  /** Whether this has removed another name of a file. */
  wasLinked(stats: EntryStats): boolean {
    return this.#linked.has(stats.ino);
  }

  /** Throws if an entry changed after `seen`, the latest change time that a survey found. */
  check(stats: EntryStats, seen: number): void {
    // Removing one name of a hard-linked file counts as a change to the others.
    const linked = !stats.isDirectory() && (stats.nlink > 1 || this.wasLinked(stats));
    if (stats.ctimeMs > seen && (!linked || stats.mtimeMs > seen)) throw new EntryError(CHANGED);
  }

  /** Removes a file or a link. */
  file(parent: Folder, name: string, stats: EntryStats): void {
    unlinkSync(parent.at(name));
    this.files += 1;
    const open = this.#open.get(stats.ino);
    if (stats.nlink > 1) this.#linked.add(stats.ino);
    else if (open) this.stillOpen.push(open);
    else this.bytes += spaceOf(stats);
  }

  /** Removes a folder. It stops at the first entry that cannot go, or that is newer than `seen`. */
  async folder(parent: Folder, name: string, seen: number): Promise<void> {
    using folder = parent.enter(name);
    tolerating(['EPERM'], () => folder.allowWriting());
    for (const entry of folder.names()) {
      if (this.#pace.due()) await this.#pace.pause();
      const stats = folder.stat(entry);
      if (!stats) continue;
      this.check(stats, seen);
      if (stats.isDirectory()) await this.folder(folder, entry, seen);
      else this.file(folder, entry, stats);
    }
    try {
      rmdirSync(parent.at(name));
    } catch (error) {
      throw codeOf(error) === 'ENOTEMPTY' ? new EntryError(CHANGED) : error;
    }
  }
}
