import type { PlanItem } from '@askfirst/core';
import type { EntryStats } from '../disk/syscalls.ts';
import { type DeleteItem, entryOf, type Fingerprint } from './entry.ts';

/** An entry that meets a request. */
export interface Match {
  readonly path: string;
  readonly stats: EntryStats;
  readonly fingerprint: Fingerprint;
  /** For a folder, when its newest file was modified. */
  readonly modified: number;
}

/** What a lister can still do to the list once the walk is over. */
export interface List<Item> {
  add(match: Match, item: Item): void;
  skip(path: string, reason: string): void;
}

/** Turns the matches of a search into the items of a plan. */
export interface Lister<Item extends PlanItem> {
  /** Whether to find out what git could not bring back. */
  readonly asksGit: boolean;
  /** Whether to find out which matches a process holds open. */
  readonly warnsOfOpenFiles?: boolean;
  /** A folder, by its path under the directory, that the search stays out of. */
  readonly avoids?: string | undefined;
  /** The item for a match, if it has one now. An `EntryError` reports the match as skipped. */
  itemFor(match: Match): Item | undefined;
  /** Settles the matches that `itemFor` held back. */
  finish?(list: List<Item>): void;
}

/** Lists every match, to be deleted. */
export const DELETIONS: Lister<DeleteItem> = {
  asksGit: true,
  warnsOfOpenFiles: true,
  itemFor: ({ path, fingerprint }) => entryOf(path, fingerprint),
};
