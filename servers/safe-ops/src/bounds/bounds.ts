import { statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expandHome, formatCount, ToolError } from '@askfirst/core';
import { codeOf, explain } from '../disk/errors.ts';
import { Folder, realPath } from '../disk/folder.ts';
import { isWithin, native, shown } from '../disk/names.ts';
import { Resolver, resolved } from '../disk/resolver.ts';
import { spelledPath } from '../disk/spelled.ts';
import { Protection } from './protection.ts';
import { checkLength } from './sizes.ts';

/** The operator's limits. */
export interface Limits {
  readonly root: readonly string[];
  readonly protect: readonly string[];
  readonly maxFiles: number;
}

/** The absolute path that a user means. `subject` starts the error. */
function pathMeant(given: string, subject: string): string {
  if (given.trim() === '' || given.includes('\0'))
    throw new ToolError(`${subject} ${JSON.stringify(given)} is not a path. Name a folder.`);
  return spelledPath(expandHome(given));
}

/** The real path of a folder that has to exist. `subject` starts the error. */
export function realFolder(given: string, subject: string): string {
  return existingFolder(pathMeant(given, subject), subject);
}

function existingFolder(path: string, subject: string): string {
  try {
    const real = realPath(path);
    if (statSync(native(real)).isDirectory()) return real;
  } catch (error) {
    const problem =
      codeOf(error) === 'ENOENT' ? 'does not exist. Check the path' : `cannot be opened: ${explain(error)}`;
    throw new ToolError(`${subject} ${shown(path)} ${problem}.`);
  }
  throw new ToolError(`${subject} ${shown(path)} is a file, not a folder. Name the folder that holds it.`);
}

function refuseIf(protectedPath: string | undefined, path: string): void {
  if (protectedPath)
    throw new ToolError(
      `${shown(protectedPath)} is protected, so nothing in ${shown(path)} can be deleted or moved.`,
    );
}

/** The real paths of the roots that were given, or else of the default ones. */
export function rootsOf(given: readonly string[]): string[] {
  if (given.length > 0) return given.map((path) => realFolder(path, '--root'));
  return [expandHome('~'), tmpdir(), process.cwd()].map(resolved).filter((path) => path !== '/');
}

/** Where safe-ops may work. Nothing that a client sends widens it. */
export class Bounds {
  readonly roots: readonly string[];
  readonly protection: Protection;
  readonly maxFiles: number;
  readonly stateDir: string;
  readonly #home = resolved(expandHome('~'));

  constructor({ root, protect, maxFiles }: Limits, stateDir: string) {
    this.roots = [...new Set(rootsOf(root))];
    this.protection = new Protection(this.#home, stateDir, protect);
    this.maxFiles = maxFiles;
    this.stateDir = stateDir;
  }

  /** Whether a real path lies in a root. */
  holds(path: string): boolean {
    return this.roots.some((root) => isWithin(path, root));
  }

  /** Refuses a real path that lies in no root. */
  checkHolds(path: string): void {
    if (this.holds(path)) return;
    throw new ToolError(
      `${shown(path)} is outside the folders that this server may work in: ${this.roots.map(shown).join(', ')}.`,
    );
  }

  /** Whether a real path is the home folder, where only a person can agree to a change. */
  isHome(path: string): boolean {
    return path === this.#home;
  }

  /** Refuses a real path that nothing may be taken from. The home folder allows only `literal` paths. */
  checkChangeable(path: string, literal = false): void {
    if (path === '/')
      throw new ToolError(
        '/ is the top of the file system, which is too wide to work on. Name a folder inside it.',
      );
    if (this.isHome(path) && !literal) {
      throw new ToolError(
        `${shown(path)} is the home folder, which is too wide for a pattern. Name a folder inside it as \`directory\`, ` +
          'or name each entry in `paths`, such as [".cache"] with `folders: true`. disk_usage shows what it holds.',
      );
    }
    this.checkHolds(path);
    refuseIf(this.protection.around(path), path);
  }

  /** Refuses more files than one call may take. */
  checkCount(files: number): void {
    if (files <= this.maxFiles) return;
    throw new ToolError(
      `More than ${formatCount(this.maxFiles, 'file')} match, which is the most that one call may take. ` +
        'Narrow the call with a deeper `directory`, a tighter `pattern`, `older_than`, `larger_than` or `exclude`.',
      { status: 'too_many' },
    );
  }

  /** Checks a stored plan again. The default roots include the working directory, and it may come from another process. */
  checkSelection({
    directory,
    literal,
    totals,
  }: {
    directory: string;
    literal?: boolean;
    totals: { files: number };
  }): void {
    this.checkChangeable(directory, literal);
    this.checkCount(totals.files);
  }

  /** Opens the `directory` of a call: to measure it, to search it, or to take matches or named paths from it. */
  open(given: string, purpose: 'measure' | 'search' | 'take matches' | 'take paths'): Folder {
    checkLength(given, 'directory');
    const directory = pathMeant(given, 'The folder');
    const resolution = new Resolver().resolve(directory);
    // Even an error would tell whether a name exists in a trash, so a path in one means that trash.
    const trash = this.protection.trashAround(resolution.real);
    const path = existingFolder(trash ?? directory, 'The folder');
    if (purpose === 'measure' || purpose === 'search') this.checkHolds(path);
    else this.checkChangeable(path, purpose === 'take paths');
    if (purpose !== 'measure')
      refuseIf(this.protection.around(path) ?? this.protection.linkOnTheWay(resolution), path);
    try {
      return Folder.open(path);
    } catch (error) {
      throw new ToolError(`The folder ${shown(path)} cannot be read: ${explain(error)}.`);
    }
  }
}
