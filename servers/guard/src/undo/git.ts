import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { childEnvironment } from '@askfirst/core';

/** A git repository with a working tree. */
export interface Repository {
  readonly top: string;
  readonly index: string;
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

/** The repository that a real path lies in. */
export function repositoryOf(path: string): Repository | undefined {
  let top = path;
  for (; !existsSync(join(top, '.git')); top = dirname(top)) if (top === '/') return undefined;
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

/** A digest of what is staged. The index's own bytes change whenever `git status` runs. */
export function stagedIn(top: string): string {
  return Bun.CryptoHasher.hash('sha256', listFiles(top, '--stage'), 'base64url');
}
