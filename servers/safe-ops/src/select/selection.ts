import type { InUse } from '../disk/open-files.ts';
import type { Problem } from '../disk/problems.ts';
import type { KeepRule, PassedOver } from '../duplicates/rules.ts';
import type { Totals } from './entry.ts';
import type { Unsaved } from './git.ts';

/** How many names a result lists. */
export const SAMPLE_SIZE = 20;

/**
 * The summary of a search: a plan's data, beside its list of entries. A stored plan may
 * have only the required fields, with `tracked` and `maybeTracked`.
 */
export interface Selection {
  /** The real path, and the inode that it led to. */
  readonly directory: string;
  readonly inode: number;
  /** Whether the call named each path itself. */
  readonly literal?: boolean;
  readonly totals: Totals;
  readonly sample: string[];
  readonly skipped: Problem[];
  readonly skippedCount: number;
  /** Hidden files that matched, and hidden folders that were not searched. */
  readonly hidden: number;
  /** The first few entries that would be on the list if hidden ones were included. */
  readonly hiddenMatches?: string[];
  /** Folders that the pattern matched, in a call without `folders`. */
  readonly passedFolders: number;
  /** Protected folders with visible names that were not searched. */
  readonly protectedFolders?: number;
  readonly unreadable: number;
  /** Entries modified in the last hour. */
  readonly recent: number;
  /** Matches that were left out because their project changed too recently. */
  readonly inActiveProjects?: number;
  /** Files on the list that a process holds open. */
  readonly open?: InUse | undefined;
  readonly git?: Unsaved;
  readonly tracked?: number;
  readonly maybeTracked?: number;
  /** Whether the only trash for these entries lies where `git clean -x` would empty it. */
  readonly trashInWorkTree?: boolean;
  /** For a deletion of duplicates, the rule that chose which file of each group stays. */
  readonly keep?: KeepRule;
  /** For duplicates, the files that were left out because something needs them where they are. */
  readonly passedOver?: PassedOver;
  /** For duplicates, how many such files are on the list, because the call asked for them. */
  readonly needed?: number;
}
