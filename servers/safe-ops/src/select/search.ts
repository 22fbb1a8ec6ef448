import { type PlanItem, parseDuration, ToolError } from '@askfirst/core';
import type { Bounds } from '../bounds/bounds.ts';
import { codeOf, EntryError, explain } from '../disk/errors.ts';
import type { Folder } from '../disk/folder.ts';
import { isWithin, relativeIfWithin, shown, splitPath, under } from '../disk/names.ts';
import { inUse, type OpenFile, openFiles } from '../disk/open-files.ts';
import type { Pace } from '../disk/pace.ts';
import { listed, Problems } from '../disk/problems.ts';
import { type Hooks, surveyFolder } from '../disk/survey.ts';
import type { EntryStats } from '../disk/syscalls.ts';
import { isInWorkTree } from '../disk/work-tree.ts';
import { countByName } from './count.ts';
import { type Criteria, criteriaOf, type Request } from './criteria.ts';
import { addTo, fileFingerprint, folderFingerprint, noTotals } from './entry.ts';
import { GitStatus, type Unsaved } from './git.ts';
import type { Lister, Match } from './lister.ts';
import { findNamed, type Named, namedTree } from './named.ts';
import { ProjectAges } from './project-age.ts';
import { SAMPLE_SIZE, type Selection } from './selection.ts';

const BATCH = 2000;
/** A list that reaches this share of the limit is counted ahead, so that a refusal comes early. */
const COUNT_AHEAD_AT = 1 / 8;
const HOUR_MS = 3_600_000;

/** Where a search stands. */
interface Place {
  readonly folder: Folder;
  readonly path: string;
  /** With `paths`, those that lead on from here. */
  readonly named: Named | undefined;
  readonly git: GitStatus | undefined;
}

/** One walk of a folder, which finds what a request matches and changes nothing. */
export class Search<Item extends PlanItem> {
  readonly #base: Folder;
  readonly #bounds: Bounds;
  readonly #pace: Pace;
  readonly #lister: Lister<Item>;
  readonly #now = Date.now();
  readonly #criteria: Criteria;
  readonly #named: Named | undefined;
  readonly #totals = noTotals();
  readonly #counts = {
    hidden: 0,
    passedFolders: 0,
    protectedFolders: 0,
    unreadable: 0,
    recent: 0,
    inActiveProjects: 0,
  };
  readonly #projects: ProjectAges | undefined;
  /** The open files under the folder, by their path and by that of each folder above them. */
  readonly #open = new Map<string, OpenFile[]>();
  readonly #openOnList: OpenFile[] = [];
  readonly #unsaved: Unsaved = { uncommitted: 0, untracked: 0, unchecked: 0 };
  readonly #skipped = new Problems();
  readonly #sample: string[] = [];
  readonly #hiddenMatches: string[] = [];
  readonly #batch: Item[] = [];
  #countable: boolean;

  constructor(base: Folder, request: Request, bounds: Bounds, pace: Pace, lister: Lister<Item>) {
    this.#base = base;
    this.#bounds = bounds;
    this.#pace = pace;
    this.#lister = lister;
    this.#criteria = criteriaOf(request, this.#now, lister.avoids);
    this.#named = request.paths && namedTree(request.paths, base.path);
    const idleFor = request.project_older_than;
    this.#projects =
      idleFor === undefined ? undefined : new ProjectAges(this.#now - parseDuration(idleFor), bounds, pace);
    this.#countable = [request.paths, idleFor, request.older_than, request.larger_than].every(
      (given) => given === undefined,
    );
  }

  /** Yields the items in batches, and ends with their summary. `checkBatch` can refuse a full one. */
  async *run(checkBatch?: (batch: readonly Item[]) => Promise<void>): AsyncGenerator<Item[], Selection> {
    const { path, stats } = this.#base;
    await this.#findOpenFiles();
    try {
      const git = this.#lister.asksGit && isInWorkTree(path) ? new GitStatus(path) : undefined;
      for await (const batch of this.#walk({ folder: this.#base, path: '', named: this.#named, git })) {
        await this.#countAhead();
        await checkBatch?.(batch);
        yield batch;
      }
    } catch (error) {
      throw new ToolError(`The folder ${shown(path)} cannot be read: ${explain(error)}.`);
    }
    this.#lister.finish?.({
      add: (match, item) => this.#add(match, item),
      skip: (skipped, reason) => this.#skipped.add(skipped, reason),
    });
    yield this.#batch;
    return {
      directory: path,
      inode: stats.ino,
      literal: this.#named !== undefined,
      totals: this.#totals,
      sample: this.#sample,
      skipped: this.#skipped.first,
      skippedCount: this.#skipped.count,
      hiddenMatches: this.#hiddenMatches,
      git: this.#unsaved,
      open: inUse(this.#openOnList, (real) => relativeIfWithin(path, real)),
      ...this.#counts,
    };
  }

  /** Runs a search whose lister keeps the matches itself. */
  async summary(): Promise<Selection> {
    const batches = this.run();
    for (;;) {
      const { done, value } = await batches.next();
      if (done) return value;
    }
  }

  async #findOpenFiles(): Promise<void> {
    if (!this.#lister.warnsOfOpenFiles) return;
    const top = this.#base.path;
    for (const file of (await openFiles((path) => isWithin(path, top))).values())
      for (let path = relativeIfWithin(top, file.path); path !== ''; [path] = splitPath(path))
        this.#open.getOrInsert(path, []).push(file);
  }

  /** Whether a match is left out because its project is still worked on. */
  async #isInActiveProject(
    projects: ProjectAges,
    folder: Folder,
    name: string,
    stats: EntryStats,
  ): Promise<boolean> {
    if (await projects.isIdle(folder.path, stats.isDirectory() ? under(folder.path, name) : undefined))
      return false;
    this.#counts.inActiveProjects += 1;
    return true;
  }

  async #countAhead(): Promise<void> {
    if (!this.#countable || this.#totals.files < this.#bounds.maxFiles * COUNT_AHEAD_AT) return;
    this.#countable = false;
    this.#bounds.checkCount(await countByName(this.#base, this.#criteria, this.#bounds, this.#pace));
  }

  async *#walk(from: Place): AsyncGenerator<Item[]> {
    const { folder, named } = from;
    const { names, mayBeFolder } = folder.list();
    const isRepository = this.#lister.asksGit && names.includes('.git');
    const place = isRepository ? { ...from, git: new GitStatus(folder.path) } : from;
    const chosen =
      named &&
      findNamed(named, names, (name) => this.#skipped.add(under(place.path, name), 'it does not exist'));
    for (const name of names) {
      if (this.#pace.due()) await this.#pace.pause();
      const node = chosen?.get(name);
      if (chosen && !node) continue;
      const path = under(place.path, name);
      try {
        const matches = (node?.wanted ?? true) && this.#criteria.matches(path, name);
        const wanted = matches || node !== undefined;
        const stats = (wanted || mayBeFolder(name)) && this.#look(folder, name, path, wanted);
        if (!stats) continue;
        const isTaken = matches && (!stats.isDirectory() || this.#criteria.folders);
        if (isTaken && this.#projects && (await this.#isInActiveProject(this.#projects, folder, name, stats)))
          continue;
        if (isTaken && place.git?.loaded === false) await place.git.load();
        if (!stats.isDirectory()) {
          if (matches) this.#offerFile(place, path, stats);
          else if (node?.children.size)
            throw new EntryError('it is a link or a file, so paths through it are not followed');
        } else if (isTaken) {
          await this.#offerFolder(place, path, name, stats);
        } else {
          if (node?.wanted && !this.#criteria.folders)
            this.#skipped.add(path, 'it is a folder: pass `folders: true` to take it whole');
          else if (matches) this.#counts.passedFolders += 1;
          using child = folder.enter(name);
          yield* this.#walk({ folder: child, path, named: node, git: place.git });
        }
      } catch (error) {
        this.#skip(path, error);
      }
      if (this.#batch.length >= BATCH) yield this.#batch.splice(0);
    }
  }

  /** An entry's stats, unless it is of no interest or out of bounds. */
  #look(folder: Folder, name: string, path: string, wanted: boolean): EntryStats | undefined {
    const criteria = this.#criteria;
    if (criteria.excludes(path, name)) return undefined;
    const stats = folder.stat(name);
    if (!stats || !(wanted || stats.isDirectory())) return undefined;
    const isHidden = !criteria.hidden && name.startsWith('.');
    const isProtected = this.#bounds.protection.covers(under(folder.path, name), name);
    if (!isHidden && !isProtected) return stats;
    const fits =
      wanted &&
      (stats.isDirectory() ? criteria.folders : criteria.files && criteria.admits(stats.mtimeMs, stats.size));
    if (isProtected) {
      const isAimedAt = (fits || stats.isDirectory()) && criteria.spellsOut(name);
      if ((fits && !isHidden) || isAimedAt || this.#named) throw new EntryError('it is protected');
      if (stats.isDirectory() && !name.startsWith('.')) this.#counts.protectedFolders += 1;
    } else {
      this.#counts.hidden += 1;
      if (wanted && stats.isDirectory() && !fits) this.#counts.passedFolders += 1;
      const isNamed = fits || (wanted && stats.isDirectory() && criteria.spellsOut(name));
      if (isNamed && this.#hiddenMatches.length < SAMPLE_SIZE)
        this.#hiddenMatches.push(listed(shown(path) + (stats.isDirectory() ? '/' : '')));
    }
    return undefined;
  }

  #offerFile(place: Place, path: string, stats: EntryStats): void {
    if (!this.#criteria.files || !this.#criteria.admits(stats.mtimeMs, stats.size)) return;
    if (!stats.isFile() && !stats.isSymbolicLink())
      throw new EntryError('it is a socket, a pipe or a device');
    this.#take(place, { path, stats, fingerprint: fileFingerprint(stats), modified: stats.mtimeMs });
  }

  /** A matched folder goes whole or not at all: taking parts of it would leave it broken. */
  async #offerFolder(place: Place, path: string, name: string, stats: EntryStats): Promise<void> {
    const { excludes, admits } = this.#criteria;
    const real = under(place.folder.path, name);
    const inspect: Hooks['inspect'] = (inner, innerName, soFar) => {
      if (this.#bounds.protection.covers(under(real, inner), innerName))
        throw new EntryError(`it holds ${listed(shown(inner))}, which is protected`);
      const innerPath = under(path, inner);
      if (excludes(innerPath, innerName)) {
        const what = innerPath === this.#lister.avoids ? 'the destination' : 'excluded';
        throw new EntryError(`it holds ${listed(shown(inner))}, which is ${what}`);
      }
      if (admits(soFar.newest, soFar.bytes)) this.#bounds.checkCount(this.#totals.files + soFar.files);
    };
    const survey = await surveyFolder(place.folder, name, this.#pace, { inspect });
    const modified = survey.files > 0 ? survey.newest : stats.mtimeMs;
    if (admits(modified, survey.bytes + survey.linkedBytes))
      this.#take(place, { path, stats, fingerprint: folderFingerprint(survey), modified });
  }

  #take({ git }: Place, match: Match): void {
    const item = this.#lister.itemFor(match);
    if (!item) return;
    this.#add(match, item);
    git?.count(under(this.#base.path, match.path), match.path, this.#unsaved);
  }

  #add({ path, fingerprint, modified }: Match, item: Item): void {
    for (const file of this.#open.get(path) ?? []) this.#openOnList.push(file);
    addTo(this.#totals, fingerprint);
    this.#bounds.checkCount(this.#totals.files);
    this.#batch.push(item);
    if (this.#sample.length < SAMPLE_SIZE) this.#sample.push(listed(item.label));
    if (modified > this.#now - HOUR_MS) this.#counts.recent += 1;
  }

  #skip(path: string, error: unknown): void {
    this.#skipped.add(path, explain(error));
    if (!(error instanceof EntryError) && codeOf(error) !== 'ENOENT') this.#counts.unreadable += 1;
  }
}
