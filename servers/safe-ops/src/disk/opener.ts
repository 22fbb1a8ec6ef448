import { existsSync } from 'node:fs';
import { Cursor } from './cursor.ts';
import { tolerating } from './errors.ts';
import { Folder, type Location, OtherMount } from './folder.ts';
import { absolute, isWithin, native, pathsUpFrom, relativeIfWithin, splitPath, under } from './names.ts';
import type { EntryStats } from './syscalls.ts';

/** The open folder from which others are reached. */
interface Top {
  readonly base: Folder;
  readonly cursor: Cursor;
}

/** The nearest of an absolute path and the folders above it that exists. */
export function nearestExisting(path: string): string {
  if (existsSync(native(path))) return path;
  // From the top down, the search ends at the first name that is missing, however many follow it.
  const paths = pathsUpFrom(path);
  return paths[paths.findLastIndex((each) => !existsSync(native(each))) + 1] ?? '/';
}

/**
 * Opens folders by their real paths, on any mount, and follows no link. A path is absolute, or
 * relative to `anchor`. What it gives stays open until the next call.
 */
export class Opener implements Disposable {
  readonly #anchor: string;
  readonly #beforeMaking: ((path: string) => void) | undefined;
  #top: Top | undefined;
  #listing: { readonly folder: Folder; readonly names: ReadonlySet<string> } | undefined;
  #last: { readonly path: string; readonly folder: Folder } | undefined;

  constructor(anchor: string, beforeMaking?: (path: string) => void) {
    this.#anchor = anchor;
    this.#beforeMaking = beforeMaking;
  }

  /** The folder at a path. With `make`, missing folders are made. */
  folder(path: string, make = false): Folder {
    if (path === this.#last?.path) return this.#last.folder;
    this.#last = undefined;
    const real = absolute(this.#anchor, path);
    const top =
      this.#top && isWithin(real, this.#top.base.path)
        ? this.#top
        : this.#restart(isWithin(real, this.#anchor) ? this.#anchor : real);
    let folder: Folder;
    try {
      folder = this.#descend(top, real, make);
    } catch (error) {
      if (!(error instanceof OtherMount)) throw error;
      folder = this.#descend(this.#restart(real), real, make);
    }
    this.#last = { path, folder };
    return folder;
  }

  /** An entry's folder and name. With `make`, missing folders are made. */
  locate(path: string, make = false): Location {
    const [folder, name] = splitPath(path);
    return { folder: this.folder(folder === '' && path.startsWith('/') ? '/' : folder, make), name };
  }

  /** The entry at a path, if it is there and no link leads to it. */
  stat(path: string): EntryStats | undefined {
    const location = tolerating(['ENOENT', 'ENOTDIR', 'ELOOP'], () => this.locate(path));
    return location?.folder.stat(location.name);
  }

  /** Whether a folder lists a name with exactly this case and form, as it did when it was first asked. */
  isSpelled(path: string): boolean {
    const { folder, name } = this.locate(path);
    if (this.#listing?.folder !== folder) this.#listing = { folder, names: new Set(folder.names()) };
    return this.#listing.names.has(name);
  }

  #restart(path: string): Top {
    this[Symbol.dispose]();
    const base = Folder.open(nearestExisting(path));
    this.#top = { base, cursor: new Cursor(base) };
    return this.#top;
  }

  #descend({ base, cursor }: Top, real: string, make: boolean): Folder {
    return cursor.to(relativeIfWithin(base.path, real), (parent, name) => {
      if (!make || parent.stat(name)) return parent.enter(name);
      this.#beforeMaking?.(under(parent.path, name));
      return parent.make(name);
    });
  }

  [Symbol.dispose](): void {
    this.#top?.cursor[Symbol.dispose]();
    this.#top?.base[Symbol.dispose]();
    this.#top = undefined;
    this.#last = undefined;
  }
}

/** Renames an entry to a free name on the same mount, and makes the folders that it needs. */
export function renameBetween(sources: Opener, from: string, targets: Opener, to: string): void {
  const origin = sources.locate(from);
  const target = targets.locate(to, true);
  origin.folder.moveExclusively(origin.name, target.folder, target.name);
}
