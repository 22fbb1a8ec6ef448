import { childEnvironment } from '@askfirst/core';
import { composed, decodeName, splitPath } from '../disk/names.ts';

const TIMEOUT_MS = 10_000;

/** Counts of the files that git could not bring back. */
export interface Unsaved {
  /** Tracked files that differ from the last commit. */
  uncommitted: number;
  /** Files that git neither tracks nor ignores. */
  untracked: number;
  /** Entries in a repository that git could not tell about. */
  unchecked: number;
  /** The path of one of them. */
  example?: string;
}

/** Runs git, and gives what it printed, or `undefined` if it failed. */
async function git(folder: string, args: string[], off: string[] = []): Promise<string | undefined> {
  const program = Bun.which('git');
  if (!program || !folder.isWellFormed()) return undefined;
  // A repository's own config can name programs, which looking at its files must not run.
  const keys = ['core.fsmonitor', ...off];
  const env: Record<string, string> = {
    ...childEnvironment(['XDG_CONFIG_HOME']),
    GIT_OPTIONAL_LOCKS: '0',
    GIT_ALLOW_PROTOCOL: 'none',
    GIT_CONFIG_COUNT: String(keys.length),
  };
  for (const [index, key] of keys.entries())
    Object.assign(env, { [`GIT_CONFIG_KEY_${index}`]: key, [`GIT_CONFIG_VALUE_${index}`]: '' });
  // Before 2.31, git ignores those variables. It cannot parse this flag either, so it runs nothing.
  const child = Bun.spawn(
    [program, '--config-env=core.fsmonitor=GIT_CONFIG_VALUE_0', '-C', folder, ...args],
    {
      env,
      stdin: 'ignore',
      stderr: 'ignore',
      timeout: TIMEOUT_MS,
    },
  );
  const [output, code] = await Promise.all([new Response(child.stdout).arrayBuffer(), child.exited]);
  return code === 0 ? composed(decodeName(new Uint8Array(output))) : undefined;
}

/** The files under a folder that git tracks, by their paths from there, or `undefined` if it cannot tell. */
export async function trackedFiles(folder: string): Promise<string[] | undefined> {
  return (await git(folder, ['ls-files', '-z']))?.split('\0').slice(0, -1);
}

/** What git could not bring back under one folder. Git is asked only once something there has matched. */
export class GitStatus {
  readonly #folder: string;
  /** By path under the folder, for each such file and each folder above it. */
  #paths: Map<string, Unsaved> | 'unknown' | undefined;

  constructor(folder: string) {
    this.#folder = folder;
  }

  get loaded(): boolean {
    return this.#paths !== undefined;
  }

  async load(): Promise<void> {
    const folder = this.#folder;
    this.#paths = 'unknown';
    const [prefix, config, index] = await Promise.all([
      git(folder, ['rev-parse', '--show-prefix']),
      git(folder, ['config', '--list', '--name-only', '-z']),
      git(folder, ['ls-files', '-v', '-z']),
    ]);
    if (prefix === undefined || config === undefined || index === undefined) return;
    const filters = config.split('\0').filter((key) => key.startsWith('filter.'));
    const flags = ['--porcelain', '-z', '--untracked-files=all', '--no-renames', '--ignore-submodules=all'];
    const status = await git(folder, ['status', ...flags, '--', '.'], filters);
    if (status === undefined) return;
    const paths = new Map<string, Unsaved>();
    const add = (file: string, kind: 'uncommitted' | 'untracked' | 'unchecked'): void => {
      for (let path = file; path !== ''; [path] = splitPath(path)) {
        const counts = paths.get(path) ?? { uncommitted: 0, untracked: 0, unchecked: 0, example: file };
        counts[kind] += 1;
        paths.set(path, counts);
      }
    };
    // The status gives paths from the top of the repository, and the prefix ends in a newline.
    for (const line of status.split('\0')) {
      const isOnDisk = line !== '' && line[1] !== 'D' && !line.startsWith('D ');
      if (isOnDisk) add(line.slice(2 + prefix.length), line[0] === '?' ? 'untracked' : 'uncommitted');
    }
    // The status is silent about edits to a file that is flagged assume-unchanged or skip-worktree.
    for (const line of index.split('\0')) if (/^[a-zS] /.test(line)) add(line.slice(2), 'unchecked');
    this.#paths = paths;
  }

  /** Adds what the entry at a real path holds to `total`. `path` is that entry as the list names it. */
  count(realPath: string, path: string, total: Unsaved): void {
    if (!(this.#paths instanceof Map)) {
      total.unchecked += 1;
      return;
    }
    const inner = composed(realPath.slice(this.#folder.length).replace(/^\//, ''));
    const found = this.#paths.get(inner);
    if (!found) return;
    total.uncommitted += found.uncommitted;
    total.untracked += found.untracked;
    total.unchecked += found.unchecked;
    if (found.uncommitted + found.untracked > 0) total.example ??= path + found.example?.slice(inner.length);
  }
}
