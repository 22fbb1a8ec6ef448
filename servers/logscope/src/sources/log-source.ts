import type { Counts } from '../counts/counts.ts';
import type { LogEntry, Origin } from '../formats/model.ts';
import type { PatternTable } from '../patterns/table.ts';
import type { Matcher } from '../query/filter.ts';
import type { ReadRequest, ReadResult } from '../query/reading.ts';
import type { Page } from '../search/page.ts';
import type { Overview } from './overview.ts';

/** A field, and the only values of it that the caller will look at. A source may use that to read less. */
export interface Among {
  readonly field: string;
  readonly values: readonly string[];
}

/** A hit, from its first line to its last, and what takes the lines around it. */
export interface Surroundings {
  readonly file: Origin;
  readonly first: number;
  readonly last: number;
  add(side: 'before' | 'after', text: string): void;
}

/**
 * One app's entries, open for one job: its files, or its index in a cluster. Each method adds to what the job is
 * gathering from all sources. What a source could not read or judge goes into the job's `Scan` and the matcher's gaps.
 */
export interface LogSource {
  readonly app: string;
  /** Visits the matches. */
  each(matcher: Matcher, visit: (entry: LogEntry, origin: Origin) => void, among?: Among): Promise<void>;
  /** Counts the matches on a page, and offers it those that may be on it. */
  search(matcher: Matcher, page: Page): Promise<void>;
  /** Adds the matches to a count: as the period asked about (0), or as its baseline (1). */
  count(matcher: Matcher, counts: Counts, period: 0 | 1): Promise<void>;
  /** Adds the matches to a table of patterns, likewise. */
  summarize(matcher: Matcher, table: PatternTable, period: 0 | 1): Promise<void>;
  /** Says what it holds, from a sample. */
  describe(matcher: Matcher, overview: Overview): Promise<void>;
  /** Gives `reach` lines on each side to those of the hits that are its own. */
  surround(hits: readonly Surroundings[], reach: number): Promise<void>;
  /** Whether it has what a read asks for. `undefined` if only reading would tell. */
  holds(matcher: Matcher, request: ReadRequest): boolean | undefined;
  read(matcher: Matcher, request: ReadRequest): Promise<ReadResult>;
}
