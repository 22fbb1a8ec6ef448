/** What is at a path. `undefined` stands for nothing. */
export type FileState =
  | {
      readonly type: 'file';
      readonly mode: number;
      readonly hash: string;
      /** For git's index: a digest of what it stages. */
      readonly staged?: string;
    }
  | { readonly type: 'folder'; readonly mode: number }
  | { readonly type: 'link'; readonly target: string }
  /** Something that is not kept. Its stamp changes when it does. */
  | { readonly type: 'unkept'; readonly stamp: string };

/** A part of the disk that a call may change. */
export interface Scope {
  readonly path: string;
  /**
   * `entry` is the path alone, and `tree` all under it too. `worktree` is a tree less `.git` and what is large and
   * ignored. `git` is a tree of git's own, and `index` its index.
   */
  readonly kind: 'entry' | 'tree' | 'worktree' | 'git' | 'index';
  /** For the last three: the top of the repository. */
  readonly top?: string;
}

export interface FileChange {
  readonly path: string;
  readonly before?: FileState | undefined;
  readonly after?: FileState | undefined;
}

/** What one call, or one undo, did to the disk. */
export interface Change {
  /** The number of the line of the trail that started it. */
  readonly line: number;
  readonly at: number;
  readonly tool: string;
  readonly session?: string;
  readonly scopes: readonly Scope[];
  /** Until a call has ended, this has all that was in its scopes, with no `after`. */
  readonly files: readonly FileChange[];
  /** For an undo: the lines of the changes that it takes back whole. */
  readonly undoes?: readonly number[];
  /** Why not all that the call may have changed was kept, as a clause. */
  readonly gap?: string | undefined;
  /** The diffs of the files that hold a secret, masked by the process that knew it. */
  readonly masked?: Readonly<Record<string, string>> | undefined;
  readonly ended: boolean;
}

export function same(one: FileState | undefined, other: FileState | undefined): boolean {
  if (one === other) return true;
  if (one?.type === 'file' && other?.type === 'file' && one.staged && other.staged)
    return one.staged === other.staged;
  return Bun.deepEquals(one, other);
}

export function differences(
  before: ReadonlyMap<string, FileState>,
  after: ReadonlyMap<string, FileState>,
): FileChange[] {
  const paths = [...before.keys(), ...after.keys().filter((path) => !before.has(path))];
  return paths
    .filter((path) => !same(before.get(path), after.get(path)))
    .map((path) => ({ path, before: before.get(path), after: after.get(path) }));
}

/** Whether `path` is `folder` or lies under it, going by their text. */
export function isUnder(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);
}

/** The repository whose own state a path belongs to. */
export function gitScopeOf(path: string, scopes: readonly Scope[]): Scope | undefined {
  return scopes.find(
    (scope) => (scope.kind === 'git' || scope.kind === 'index') && isUnder(path, scope.path),
  );
}
