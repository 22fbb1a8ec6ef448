import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { childEnvironment } from '@askfirst/core';

/** A git repository with a working tree. */
export interface Repository {
  readonly top: string;
  readonly index: string;
  /** The folder that has its config and its hooks. */
  readonly common: string;
  /** The files and folders in which git keeps what is staged, checked out and named. Objects are only ever added. */
  readonly state: readonly string[];
}

const OF_WORKTREE = [
  'HEAD',
  'index',
  'ORIG_HEAD',
  'MERGE_HEAD',
  'MERGE_MSG',
  'MERGE_MODE',
  'CHERRY_PICK_HEAD',
  'REVERT_HEAD',
  'sequencer',
  'rebase-merge',
  'rebase-apply',
];
const SHARED = ['packed-refs', 'refs', 'reftable', 'logs/refs/stash'];

/** Whether git may take a folder for a bare repository, or for a `.git` by another name. */
export function holdsHead(folder: string): boolean {
  const head = join(folder, 'HEAD');
  return existsSync(head) && statSync(head).isFile();
}

/** The repository that a real path lies in, unless the nearest one is bare. */
export function repositoryOf(path: string): Repository | undefined {
  let top = path;
  for (; !existsSync(join(top, '.git')); top = dirname(top))
    if (top === '/' || holdsHead(top)) return undefined;
  const follow = (from: string, file: string): string =>
    realpathSync(
      resolve(
        from,
        readFileSync(file, 'utf8')
          .replace(/^gitdir:/, '')
          .trim(),
      ),
    );
  const dot = join(top, '.git');
  const own = statSync(dot).isDirectory() ? realpathSync(dot) : follow(top, dot);
  const common = existsSync(join(own, 'commondir')) ? follow(own, join(own, 'commondir')) : own;
  return {
    top,
    common,
    index: join(own, 'index'),
    state: [...OF_WORKTREE.map((name) => join(own, name)), ...SHARED.map((name) => join(common, name))],
  };
}

/** `git ls-files` changes nothing, and with no file monitor it runs none of the repository's programs. */
function listFiles(top: string, ...flags: string[]): Buffer {
  const { success, stdout, stderr } = Bun.spawnSync(
    ['git', '-c', 'core.fsmonitor=false', 'ls-files', '-z', ...flags],
    { cwd: top, env: childEnvironment(['XDG_CONFIG_HOME']), timeout: 30_000 },
  );
  if (!success) throw new Error(`git cannot list ${top}: ${stderr.toString().trim()}`);
  return stdout;
}

/** The ignored files, and the folders that hold nothing else. */
export function ignoredIn(top: string): Set<string> {
  const listed = listFiles(top, '--others', '--ignored', '--exclude-standard', '--directory').toString();
  return new Set(listed.split('\0').flatMap((name) => (name ? resolve(top, name) : [])));
}

/** The paths that checking out a revision may write. It throws if there is no such revision. */
export function filesOf(top: string, revision: string): string[] {
  let listed = listFiles(top, `--with-tree=${revision}`).toString();
  try {
    listed += listFiles(top, `--with-tree=${revision}^3`).toString();
  } catch {
    // Only a stash with untracked files has a third parent, which holds them.
  }
  return listed.split('\0').flatMap((name) => (name ? `${top}/${name}` : []));
}

/** The files that say what is checked out and staged, and where the branch stands. */
export function footingOf(top: string): string[] {
  const repository = repositoryOf(top);
  if (!repository) return [];
  const { index, common } = repository;
  const head = join(dirname(index), 'HEAD');
  const branch = /^ref: (.+)/.exec(readFileSync(head, 'utf8'))?.[1] ?? [];
  return [
    head,
    index,
    ...['packed-refs', 'reftable/tables.list', branch].flat().map((name) => join(common, name)),
  ];
}

/** A digest of what is staged. The index's own bytes change whenever `git status` runs. */
export function stagedIn(top: string): string {
  return Bun.CryptoHasher.hash('sha256', listFiles(top, '--stage'), 'base64url');
}
