import type { Bounds } from '../bounds/bounds.ts';
import { EntryError, explain } from '../disk/errors.ts';
import { Folder } from '../disk/folder.ts';
import { shown, splitPath, under } from '../disk/names.ts';
import type { Pace } from '../disk/pace.ts';
import { listed } from '../disk/problems.ts';
import { isProjectFile, OTHER_REPOSITORIES } from './projects.ts';

const REPOSITORIES = ['.git', ...OTHER_REPOSITORIES];
/** Editors fetch, and Finder writes, with nobody at work. */
const NO_SIGN_OF_WORK = [...REPOSITORIES, '.DS_Store'];

/** Tells whether the project around an entry has lain idle. It looks at each project once. */
export class ProjectAges {
  readonly #before: number;
  readonly #bounds: Bounds;
  readonly #pace: Pace;
  readonly #projects = new Map<string, string | undefined>();
  readonly #idle = new Map<string, Promise<boolean>>();

  /** A project is idle if each of its files was last modified before the time `before`. */
  constructor(before: number, bounds: Bounds, pace: Pace) {
    this.#before = before;
    this.#bounds = bounds;
    this.#pace = pace;
  }

  /** For an entry of `folder`, which stands for its project if it has none. `self` is its real path if it is a folder. */
  async isIdle(folder: string, self: string | undefined): Promise<boolean> {
    const project = this.#projectOf(self ?? folder) ?? folder;
    try {
      return await this.#idle.getOrInsertComputed(project, async () => {
        using top = Folder.open(project);
        return await this.#hasLainIdle(top);
      });
    } catch (error) {
      throw new EntryError(
        `the age of its project, ${listed(shown(project))}, cannot be told (${explain(error)})`,
      );
    }
  }

  /** The nearest repository, or else the outermost folder with a project's file, since a workspace's packages share their dependencies. */
  #projectOf(path: string): string | undefined {
    if (path === '' || !this.#bounds.holds(path) || this.#bounds.isHome(path)) return undefined;
    return this.#projects.getOrInsertComputed(path, () => {
      using folder = Folder.open(path);
      const names = folder.names();
      if (REPOSITORIES.some((name) => names.includes(name))) return path;
      return this.#projectOf(splitPath(path)[0]) ?? (names.some(isProjectFile) ? path : undefined);
    });
  }

  async #hasLainIdle(folder: Folder): Promise<boolean> {
    const folders: string[] = [];
    for (const name of folder.names()) {
      if (this.#pace.due()) await this.#pace.pause();
      if (NO_SIGN_OF_WORK.includes(name) || this.#bounds.protection.isTrash(under(folder.path, name), name))
        continue;
      const stats = folder.stat(name);
      if (stats?.isDirectory()) folders.push(name);
      else if (stats && stats.mtimeMs >= this.#before) return false;
    }
    for (const name of folders) {
      using child = folder.enter(name);
      if (!(await this.#hasLainIdle(child))) return false;
    }
    return true;
  }
}
