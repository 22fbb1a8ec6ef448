import {
  accessSync,
  constants,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  type Stats,
} from 'node:fs';
import { formatBytes, formatCount } from '@askfirst/core';
import { ignoredIn, stagedIn } from './git.ts';
import { type FileState, isUnder, type Scope } from './state.ts';
import type { UndoStore } from './store.ts';

const LARGEST_FILE = 100_000_000;
const MOST_ENTRIES = 100_000;
/** An ignored file or folder is kept up to this size, which takes in `.env` and leaves out `node_modules`. */
const SMALL_IGNORED = { bytes: 1_000_000, entries: 100 };
/** A file that changed this recently may change again under the same time stamp. */
const SETTLED_MS = 2000;

/** The disk as it was at one moment. */
export interface Snapshot {
  readonly states: ReadonlyMap<string, FileState>;
  /** What could not be kept, each as a clause. */
  readonly gaps: readonly string[];
  /** The ignored files and folders that were left out for their size. */
  readonly skipped: ReadonlySet<string>;
}

/** How to take a snapshot. With no `store`, the disk is only looked at. */
export interface Taking {
  readonly store?: UndoStore;
  readonly mostBytes?: number;
  /** What an earlier snapshot of the same scopes left out. */
  readonly skipped?: ReadonlySet<string>;
  /** What cannot be kept is left out, and is no gap. It still shows if it is removed. */
  readonly lenient?: boolean | undefined;
}

/** `lstat`, for which a path under a file is just as absent as one under nothing. */
export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOTDIR') return undefined;
    throw error;
  }
}

function isSmall(path: string, left = { ...SMALL_IGNORED }): boolean {
  const stats = statOf(path);
  left.bytes -= stats?.isFile() ? stats.size : 0;
  if (left.bytes < 0 || --left.entries < 0 || (stats?.isDirectory() && !canKeep(path, stats))) return false;
  return !stats?.isDirectory() || readdirSync(path).every((name) => isSmall(`${path}/${name}`, left));
}

function canKeep(path: string, stats: Stats): boolean {
  if (stats.isSymbolicLink()) return true;
  try {
    accessSync(path, constants.R_OK | (stats.isDirectory() ? constants.X_OK : 0));
    return stats.isDirectory() || (stats.isFile() && stats.size <= LARGEST_FILE);
  } catch {
    return false;
  }
}

function unkept(stats: Stats): FileState {
  return { type: 'unkept', stamp: stats.isFile() ? `${stats.size} ${stats.mtimeMs}` : '' };
}

/** Reads the states of files, and remembers them for as long as their time stamps stay. */
export class Disk {
  readonly #seen = new Map<
    string,
    { ino: number; ctimeMs: number; size: number; state: FileState & { type: 'file' } }
  >();
  /** The guard's own state, which is never kept or put back. */
  readonly #own: string;

  constructor(own: string) {
    this.#own = own;
  }

  /** What is at one path. With `top`, it is that repository's index. A `store` gets its content. */
  stateOf(path: string, stats: Stats, store?: UndoStore, top?: string): FileState {
    const mode = stats.mode & 0o7777;
    if (stats.isDirectory()) return { type: 'folder', mode };
    if (stats.isSymbolicLink()) {
      const target = readlinkSync(path);
      return target.includes('\ufffd') ? unkept(stats) : { type: 'link', target };
    }
    if (!stats.isFile() || stats.size > LARGEST_FILE) return unkept(stats);
    const { ino, ctimeMs, size } = stats;
    const seen = this.#seen.get(path);
    const isAsSeen =
      seen?.ctimeMs === ctimeMs && seen.ino === ino && seen.size === size && !seen.state.staged === !top;
    if (isAsSeen && (!store || store.holds(seen.state.hash))) return seen.state;
    const isSettled = Date.now() - ctimeMs > SETTLED_MS;
    const bytes = readFileSync(path);
    const hash = Bun.CryptoHasher.hash('sha256', bytes, 'base64url');
    const state = { type: 'file', mode, hash, ...(top && { staged: stagedIn(top) }) } as const;
    store?.put(hash, bytes);
    if (this.#seen.size > 2 * MOST_ENTRIES) this.#seen.clear();
    if (isSettled) this.#seen.set(path, { ino, ctimeMs, size, state });
    return state;
  }

  /** Throws if the scopes hold too much, before it reads any file. */
  snapshot(
    scopes: readonly Scope[],
    { store, mostBytes = Infinity, skipped: given, lenient }: Taking,
  ): Snapshot {
    const found = new Map<string, Stats>();
    const skipped = new Set(given);
    const gaps: string[] = [];
    let bytes = 0;
    const visit = (path: string, scope: Scope): void => {
      const stats = statOf(path);
      if (!stats && path.includes('\ufffd')) gaps.push(`the name of ${path} is not UTF-8`);
      if (!stats || path === this.#own) return;
      found.set(path, stats);
      if (lenient && path !== scope.path && !canKeep(path, stats)) skipped.add(path);
      if (skipped.size > 0 && skipped.has(path)) return;
      if (stats.size <= LARGEST_FILE && stats.isFile()) bytes += stats.size;
      if (bytes > mostBytes) throw new Error(`${scope.path} holds more than ${formatBytes(mostBytes)}`);
      if (found.size > MOST_ENTRIES)
        throw new Error(`${scope.path} holds more than ${formatCount(MOST_ENTRIES, 'file')}`);
      if (scope.kind === 'entry' || !stats.isDirectory()) return;
      const isTop = scope.kind === 'worktree' && path === scope.path;
      for (const name of readdirSync(path)) if (!isTop || name !== '.git') visit(`${path}/${name}`, scope);
    };
    for (const scope of scopes) {
      if (isUnder(scope.path, this.#own)) throw new Error(`${scope.path} is the guard's own`);
      if (scope.kind === 'worktree' && !given)
        for (const path of ignoredIn(scope.path)) if (!isSmall(path)) skipped.add(path);
      visit(scope.path, scope);
      const stats = found.get(scope.path);
      if (scope.kind === 'tree' && stats?.isFile() && stats.nlink > 1)
        gaps.push(`${scope.path} has other hard links`);
    }
    const indexes = new Map(scopes.flatMap(({ kind, path, top }) => (kind === 'index' ? [[path, top]] : [])));
    const states = new Map<string, FileState>();
    for (const [path, stats] of found) {
      const isSkipped = skipped.size > 0 && skipped.has(path);
      const state = isSkipped ? unkept(stats) : this.stateOf(path, stats, store, indexes.get(path));
      states.set(path, state);
      if (state.type === 'unkept' && !isSkipped)
        gaps.push(
          `${path} is ${stats.isFile() ? `larger than ${formatBytes(LARGEST_FILE)}` : 'no ordinary file'}`,
        );
    }
    return { states, gaps, skipped };
  }
}
