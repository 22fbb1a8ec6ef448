import { accessSync, constants } from 'node:fs';
import type { Bounds } from '../bounds/bounds.ts';
import { isNameTooLong } from '../bounds/sizes.ts';
import { EntryError, explain, tolerating } from '../disk/errors.ts';
import { Folder } from '../disk/folder.ts';
import { absolute, folded, isWithin, relativeIfWithin, shown, splitPath, under } from '../disk/names.ts';
import { nearestExisting, Opener } from '../disk/opener.ts';
import { listed } from '../disk/problems.ts';
import { isFolderFingerprint } from '../select/entry.ts';
import type { List, Lister, Match } from '../select/lister.ts';
import { namedAround } from '../select/named.ts';
import { Claims } from './claims.ts';
import type { MoveItem, MoveValue } from './item.ts';
import { sequencesOf } from './order.ts';
import type { Targets } from './request.ts';

/** What is known of a folder that entries go to. */
interface TargetFolder {
  /** As the targets give it, as a real path, and as a label starts it. */
  readonly given: string;
  readonly path: string;
  readonly label: string;
  readonly exists: boolean;
  readonly copies: boolean;
}

/** A match with its new name. */
interface Planned {
  readonly match: Match;
  readonly folder: TargetFolder;
  readonly name: string;
  readonly to: string;
}

function taken({ folder, name }: Planned): string {
  return `its new name, ${listed(folder.label + shown(name))}, is taken`;
}

/** A refused rename does not say which of its two folders is at fault, so the new one is checked here. */
function checkWritable(folder: Folder): void {
  try {
    accessSync(folder.at('.'), constants.W_OK);
  } catch (error) {
    throw new EntryError(`nothing can be put in ${listed(shown(folder.path))} (${explain(error)})`);
  }
}

/** Gives each match of a search its new name, and keeps off the list what would overwrite something. */
export class MovePlanner implements Lister<MoveItem>, Disposable {
  readonly asksGit = false;
  readonly warnsOfOpenFiles = true;
  readonly avoids: string | undefined;
  clashes = 0;
  copies = 0;
  refused = 0;
  readonly #base: Folder;
  readonly #targets: Targets;
  readonly #bounds: Bounds;
  readonly #opener: Opener;
  readonly #claims = new Claims();
  /** The entries with a new name, by their folded old path, if a new name can be the old name of another. */
  readonly #sources: Map<string, string[]> | undefined;
  /** The entries whose new name is now taken, by what may itself move away. */
  readonly #blocked = new Map<string, Planned>();
  #folder: TargetFolder | undefined;
  #reach: { readonly from: string; readonly copies: boolean } | undefined;

  constructor(base: Folder, targets: Targets, bounds: Bounds) {
    this.#base = base;
    this.#targets = targets;
    this.#bounds = bounds;
    this.avoids = targets.inside;
    this.#opener = new Opener(targets.destination);
    this.#sources = isWithin(base.path, targets.destination) ? new Map() : undefined;
  }

  itemFor(match: Match): MoveItem | undefined {
    const { clashes } = this;
    try {
      return this.#plan(match);
    } catch (error) {
      if (this.clashes === clashes) this.refused += 1;
      throw error;
    }
  }

  #plan(match: Match): MoveItem | undefined {
    const to = this.#targets.of(match.path);
    const [given, name] = splitPath(to);
    const folder = this.#targetFolder(given === '' && to.startsWith('/') ? '/' : given);
    const planned = { match, folder, name, to };
    const target = under(folder.path, name);
    if (this.#sources || match.stats.isDirectory()) {
      const source = under(this.#base.path, match.path);
      if (target === source) throw new EntryError('it is already there');
      if (isWithin(target, source)) throw new EntryError('it cannot be moved into itself');
    }
    if (this.#bounds.protection.covers(target, name)) throw new EntryError('its new name is protected');
    if (isNameTooLong(name)) throw new EntryError('its new name is too long');
    const holder = folder.exists ? this.#opener.folder(folder.given).stat(name) : undefined;
    if (holder && !(this.#sources && isWithin(target, this.#base.path))) throw this.#clash(taken(planned));
    const rival = this.#claims.claim(folder.path, name, match.path);
    if (rival !== undefined) throw this.#clash(`its new name clashes with that of ${listed(shown(rival))}`);
    this.#sources?.set(folded(match.path), [...(this.#sources.get(folded(match.path)) ?? []), match.path]);
    if (!holder) return this.#item(planned);
    this.#blocked.set(match.path, planned);
    return undefined;
  }

  /** A taken name will do if what holds it moves away too, in a chain or a swap. */
  finish(list: List<MoveItem>): void {
    const stays = new Set<string>();
    const blockerOf = (entry: Planned): Planned | undefined => this.#blocked.get(this.#holderOf(entry) ?? '');
    for (const { members } of sequencesOf(this.#blocked.values(), blockerOf)) {
      for (const entry of members) {
        const after = this.#holderOf(entry);
        if (after !== undefined && !stays.has(after)) list.add(entry.match, this.#item(entry, after));
        else {
          stays.add(entry.match.path);
          list.skip(entry.match.path, this.#clash(taken(entry)).message);
        }
      }
    }
  }

  /** The old path of the entry that holds a blocked one's new name, if that entry is to move. */
  #holderOf({ folder, name }: Planned): string | undefined {
    const path = relativeIfWithin(this.#base.path, under(folder.path, name));
    const alike = this.#sources?.get(folded(path)) ?? [];
    if (alike.includes(path)) return path;
    // A name that is taken but not listed is another spelling of one that is.
    return alike.length > 0 && !this.#opener.isSpelled(under(folder.path, name)) ? alike[0] : undefined;
  }

  #clash(reason: string): EntryError {
    this.clashes += 1;
    return new EntryError(reason);
  }

  #targetFolder(given: string): TargetFolder {
    if (given === this.#folder?.given) return this.#folder;
    const path = absolute(this.#targets.destination, given);
    const relative = relativeIfWithin(this.#base.path, path);
    if (this.#bounds.protection.around(path)) throw new EntryError('its new folder is protected');
    const above = this.#targets.named && namedAround(this.#targets.named, relative);
    if (above !== undefined)
      throw new EntryError(`its new path leads through ${listed(shown(above))}, which is itself to move`);
    const from = nearestExisting(path);
    const exists = tolerating(['ENOENT'], () => this.#opener.folder(given)) !== undefined;
    if (from !== this.#reach?.from) {
      using existing = Folder.open(from);
      checkWritable(existing);
      this.#reach = { from, copies: !this.#base.reaches(existing) };
    }
    const label = relative === '' ? '' : shown(relative === '/' ? relative : `${relative}/`);
    this.#folder = { given, path, label, exists, copies: this.#reach.copies };
    return this.#folder;
  }

  #item({ match, folder, name, to }: Planned, after?: string): MoveItem {
    const { path, fingerprint, stats } = match;
    const isFolder = isFolderFingerprint(fingerprint);
    const end = isFolder ? '/' : '';
    const label = `${shown(path)}${end}  -> ${folder.label}${shown(name)}${end}`;
    if (to === path && after === undefined && !folder.copies && !isFolder)
      return { label, value: [path, fingerprint] };
    if (folder.copies) this.copies += 1;
    const route: MoveValue[2] = {
      ...(to !== path && { to }),
      ...(after !== undefined && { after }),
      ...(folder.copies && { copies: true }),
      ...(isFolder && { folder: [stats.ino, stats.mtimeMs] }),
    };
    return { label, value: [path, fingerprint, route] };
  }

  [Symbol.dispose](): void {
    this.#opener[Symbol.dispose]();
  }
}
