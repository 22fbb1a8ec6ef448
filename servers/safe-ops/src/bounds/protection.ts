import { expandHome, ToolError } from '@askfirst/core';
import { composed, isWithin, pathsUpFrom, splitPath, under } from '../disk/names.ts';
import { type Resolution, Resolver, resolved } from '../disk/resolver.ts';
import { readingsOf } from './globs.ts';

/** The name of a trash that is not in the state folder. */
export const TRASH_NAME = '.safe-ops-trash';

/** The name of the trash in the state folder. */
export const STATE_TRASH_NAME = 'trash';

/** Starts the name that an entry has while it is copied, or while it makes way in a swap. */
export const IN_TRANSIT = '.safe-ops-moving-';

const TRASH = /^\.safe-ops-trash(-\d+)?$/i;
const ALWAYS = /^\.(git|ssh|gnupg|safe-ops-trash(-\d+)?|safe-ops-moving-.*)$|\.app$/i;

/** Protection ignores case, as macOS does. */
function lowered(text: string): string {
  return composed(text).toLowerCase();
}

function literally(text: string): string {
  return text.replace(/[*?[\]{}\\]/g, '\\$&');
}

/** The spellings of a `--protect` glob that real, absolute paths are matched against. */
function spellings(pattern: string): string[] {
  if (pattern.trim() === '' || pattern.startsWith('!') || pattern.split('/').includes('..')) {
    throw new ToolError(
      `--protect ${JSON.stringify(pattern)} is empty, negated or has "..". Give a name such as "*.key", or a path such as "~/Photos".`,
    );
  }
  if (!/^(\/|~\/|~$)/.test(pattern)) {
    const relative = pattern.replace(/^(\.\/)+|\/+$/g, '');
    return [`**/${relative}`, `**/${literally(relative)}`];
  }
  // Any start of it may be a link, or a name such as "Photos [2020]" that is not meant as a glob.
  const path = expandHome(pattern);
  return pathsUpFrom(path).map((start) => literally(resolved(start)) + path.slice(start.length));
}

/** What is never deleted or moved, whatever a call asks for. */
export class Protection {
  readonly #home: string;
  /** Real paths, since a dotfile manager makes `~/.ssh` a link to a folder of any name. */
  readonly #places: readonly string[];
  readonly #linksToState: readonly string[];
  readonly #stateTrash: string;
  readonly #library: string;
  readonly #open: readonly string[];
  readonly #globs: readonly Bun.Glob[];

  constructor(home: string, stateDir: string, patterns: readonly string[]) {
    this.#home = home;
    this.#places = [stateDir, under(home, '.ssh'), under(home, '.gnupg')].map(resolved);
    this.#stateTrash = under(resolved(stateDir), STATE_TRASH_NAME);
    this.#linksToState = new Resolver().resolve(stateDir).links;
    this.#library = resolved(under(home, 'Library'));
    this.#open = ['Caches', 'Logs'].map((name) => under(this.#library, name));
    this.#globs = [
      ...new Set(patterns.flatMap((pattern) => readingsOf(pattern, '--protect')).flatMap(spellings)),
    ].map((glob) => new Bun.Glob(lowered(glob)));
  }

  /** Whether a walk must leave this entry alone, given that it was allowed into the entry's folder. */
  covers(path: string, name: string): boolean {
    return (
      this.#byName(path, name) ||
      path === this.#home ||
      this.#byPlace(path) !== undefined ||
      this.#linksToState.includes(path)
    );
  }

  /** The protected folder that a real path is or lies in, if any. */
  around(path: string): string | undefined {
    return (
      this.#byPlace(path) ?? pathsUpFrom(path).find((folder) => this.#byName(folder, splitPath(folder)[1]))
    );
  }

  /** Whether a real path, whose last name is given too, is one of safe-ops' trashes. */
  isTrash(path: string, name: string): boolean {
    return path === this.#stateTrash || TRASH.test(name);
  }

  /** The outermost trash that a real path is or lies in, if any. */
  trashAround(path: string): string | undefined {
    return pathsUpFrom(path).findLast((folder) => this.isTrash(folder, splitPath(folder)[1]));
  }

  /** A link with a protected name that a path passes through, which its real path no longer shows. */
  linkOnTheWay({ links }: Resolution): string | undefined {
    return links.find((link) => this.#byName(link, splitPath(link)[1]));
  }

  #byName(path: string, name: string): boolean {
    if (ALWAYS.test(name)) return true;
    if (this.#globs.length === 0) return false;
    const subject = lowered(path);
    return this.#globs.some((glob) => glob.match(subject));
  }

  #byPlace(path: string): string | undefined {
    for (const place of this.#places) if (isWithin(path, place)) return place;
    const closed = isWithin(path, this.#library) && !this.#open.some((folder) => isWithin(path, folder));
    return closed ? this.#library : undefined;
  }
}
