import { printable } from '@askfirst/core';
import type { Counts } from '../../counts/counts.ts';
import type { LogEntry, Origin } from '../../formats/model.ts';
import type { PatternTable } from '../../patterns/table.ts';
import type { Matcher } from '../../query/filter.ts';
import type { ReadRequest, ReadResult } from '../../query/reading.ts';
import type { Scan } from '../../query/scan.ts';
import type { Page } from '../../search/page.ts';
import { journalNamed } from '../journal.ts';
import type { LogSource, Surroundings } from '../log-source.ts';
import type { Overview } from '../overview.ts';
import type { LogFile } from '../source.ts';
import { describeFile } from './describe.ts';
import { visitLines } from './lines.ts';
import { readFiles } from './read.ts';

/** An app's files, or its part of the journal. */
export class FileSource implements LogSource {
  readonly app: string;
  readonly #scan: Scan;
  readonly #files: readonly LogFile[];

  /** `files` come oldest first. */
  constructor(scan: Scan, app: string, files: readonly LogFile[]) {
    this.app = app;
    this.#scan = scan;
    this.#files = files;
  }

  async each(matcher: Matcher, visit: (entry: LogEntry, origin: Origin) => void): Promise<void> {
    for (const file of this.#admitted(matcher))
      await this.#scan.entries(file, matcher, (entry) => visit(entry, file));
  }

  async search(matcher: Matcher, page: Page): Promise<void> {
    for (const file of this.#admitted(matcher))
      await this.#scan.entries(file, matcher, page.turnTo(file, this.#scan, matcher), {
        counter: page.counter,
        share: page.shareOf(file),
      });
  }

  async count(matcher: Matcher, counts: Counts, period: 0 | 1): Promise<void> {
    for (const file of this.#admitted(matcher))
      await this.#scan.entries(file, matcher, counts.visitor(matcher, period, file), {
        counter: counts.counter,
        share: counts.shareOf(period),
      });
  }

  async summarize(matcher: Matcher, table: PatternTable, period: 0 | 1): Promise<void> {
    for (const file of this.#admitted(matcher))
      await this.#scan.entries(file, matcher, (entry) => table.add(entry, file, period), {
        share: table.shareOf(period),
      });
  }

  async describe(matcher: Matcher, overview: Overview): Promise<void> {
    for (const file of this.#admitted(matcher)) await describeFile(this.#scan, file, overview);
  }

  async surround(hits: readonly Surroundings[], reach: number): Promise<void> {
    for (const file of this.#files) {
      const own = hits.filter((hit) => hit.file === file);
      if (own.length === 0) continue;
      await visitLines(this.#scan, file, {
        from: Math.min(...own.map(({ first }) => first)) - reach,
        wants: (from, to) => own.some(({ first, last }) => from <= last + reach && to >= first - reach),
        done: (next) => own.every(({ last }) => next > last + reach),
        visit(line, text) {
          for (const { first, last, add } of own) {
            if (line < first && line >= first - reach) add('before', text);
            if (line > last && line <= last + reach) add('after', text);
          }
        },
      });
    }
  }

  holds(matcher: Matcher, request: ReadRequest): boolean {
    return this.#named(matcher, request).length > 0;
  }

  read(matcher: Matcher, request: ReadRequest): Promise<ReadResult> {
    return readFiles(this.#scan, this.#named(matcher, request), matcher, request);
  }

  #admitted(matcher: Matcher): LogFile[] {
    return this.#files.filter((file) => matcher.admits(file));
  }

  #named(matcher: Matcher, { file: name, cursor }: ReadRequest): LogFile[] {
    return this.#admitted(matcher)
      .map((file) => journalNamed(file, name ?? ''))
      .filter((file) => cursor || name === undefined || printable(file.name) === name);
  }
}
