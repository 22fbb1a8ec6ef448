import { existsSync, readdirSync } from 'node:fs';
import type { Bounds } from '../bounds/bounds.ts';
import { explain, ifReadable } from '../disk/errors.ts';
import { type Folder, realPath } from '../disk/folder.ts';
import { folded, isWithin, native, pathsUpFrom, relativeIfWithin, splitPath, under } from '../disk/names.ts';
import type { Pace } from '../disk/pace.ts';
import { isInWorkTree } from '../disk/work-tree.ts';
import { trackedFiles } from '../select/git.ts';
import { isProjectFile, kindOfFolder, OTHER_REPOSITORIES } from '../select/projects.ts';
import type { Need, PassedOver } from './rules.ts';

/** Equal bytes do not make a file spare. This knows the files under a folder that something needs where they are. */
export class NeededFiles {
  readonly #base: Folder;
  readonly #bounds: Bounds;
  readonly #pace: Pace;
  /** By folded path, as git's index and a link may spell a name otherwise than the disk. A folder stands for all in it. */
  readonly #needs = new Map<string, Need>();

  private constructor(base: Folder, bounds: Bounds, pace: Pace) {
    this.#base = base;
    this.#bounds = bounds;
    this.#pace = pace;
  }

  /** Looks through the whole tree, since a link that is hidden, excluded or protected would dangle like any other. */
  static async under(base: Folder, bounds: Bounds, pace: Pace): Promise<NeededFiles> {
    const needed = new NeededFiles(base, bounds, pace);
    await needed.#lookAround();
    await needed.#visit(base, '').catch(explain);
    return needed;
  }

  /** Whether the file at this path has to stay. If so, it is counted in `passed`. */
  passesOver(path: string, passed: PassedOver): boolean {
    const need = this.#needOf(path);
    if (need) passed[need] = (passed[need] ?? 0) + 1;
    return need !== undefined;
  }

  #needOf(path: string): Need | undefined {
    for (let each = folded(path); ; [each] = splitPath(each)) {
      const need = this.#needs.get(each);
      if (need || each === '') return need;
    }
  }

  /** The searched folder may itself be part of something. A name such as "build" says too little for that. */
  async #lookAround(): Promise<void> {
    const { path } = this.#base;
    for (const above of pathsUpFrom(path)) {
      const kind = kindOfFolder(splitPath(above)[1], (name) => existsSync(native(under(above, name))));
      if (kind && kind !== 'build') this.#needs.set('', kind);
      else if (
        OTHER_REPOSITORIES.some((name) => existsSync(native(under(above, name)))) ||
        (await this.#isUntrackedProject(above))
      )
        this.#needs.set('', 'project');
    }
    if (isInWorkTree(path)) await this.#askGit(path, '');
  }

  /** A project's file in the home folder is a stray one. */
  async #isUntrackedProject(real: string): Promise<boolean> {
    if (!this.#bounds.holds(real) || this.#bounds.isHome(real)) return false;
    const projectFiles = ifReadable(() => readdirSync(native(real)))?.filter(isProjectFile) ?? [];
    if (projectFiles.length === 0) return false;
    const tracked = isInWorkTree(real) ? await trackedFiles(real) : undefined;
    return !projectFiles.some((name) => tracked?.includes(name));
  }

  async #askGit(real: string, path: string): Promise<void> {
    if (this.#needOf(path)) return;
    const tracked = await trackedFiles(real);
    if (!tracked) this.#needs.set(folded(path), 'project');
    // A submodule is listed too, and so is needed whole.
    for (const file of tracked ?? []) this.#needs.set(folded(under(path, file)), 'tracked');
  }

  async #classify(folder: Folder, path: string, names: readonly string[]): Promise<void> {
    const kind = kindOfFolder(splitPath(path)[1], (name) => names.includes(name));
    if (kind) this.#needs.set(folded(path), kind === 'build' ? 'dependency' : kind);
    if (names.includes('.git')) await this.#askGit(folder.path, path);
    // Where git does not say which files make up a project, all of them may.
    const projectFiles = names.filter(isProjectFile);
    const isUntracked =
      projectFiles.length > 0 && !projectFiles.some((name) => this.#needOf(under(path, name)) === 'tracked');
    if (isUntracked || OTHER_REPOSITORIES.some((name) => names.includes(name)))
      this.#needs.set(folded(path), 'project');
  }

  async #visit(folder: Folder, path: string): Promise<void> {
    const { names, mayBeFolder } = folder.list();
    if (path !== '' && !this.#needOf(path)) await this.#classify(folder, path, names);
    for (const name of names) {
      if (this.#pace.due()) await this.#pace.pause();
      if (!mayBeFolder(name)) continue;
      const real = under(folder.path, name);
      try {
        const stats = folder.stat(name);
        if (stats?.isSymbolicLink()) this.#follow(real);
        else if (stats?.isDirectory() && !this.#bounds.protection.isTrash(real, name)) {
          using child = folder.enter(name);
          await this.#visit(child, under(path, name));
        }
      } catch (error) {
        // A link that dangles needs nothing, and the search itself reports what cannot be read.
        explain(error);
      }
    }
  }

  #follow(link: string): void {
    const target = realPath(link);
    if (target !== this.#base.path && isWithin(target, this.#base.path))
      this.#needs.getOrInsert(folded(relativeIfWithin(this.#base.path, target)), 'linked');
  }
}
