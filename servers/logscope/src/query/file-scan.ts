import { statSync } from 'node:fs';
import type { Block, Part, Reading } from '../bytes/blocks.ts';
import { candidateEntries } from '../formats/entries.ts';
import type { Dialect, LogEntry, Splitter, Visit } from '../formats/model.ts';
import { hasHiddenTimes, isLineBased, splitterFor } from '../formats/splitters.ts';
import { FileIndex, type IndexSizes } from '../index/file-index.ts';
import { type Counter, doubtsIn, plan, type Selection, tallyOf, totalOf } from '../index/plan.ts';
import { Recorder } from '../index/recorder.ts';
import type { Segment } from '../index/segment.ts';
import { Survey } from '../index/survey.ts';
import { codeOf, type LogFile } from '../sources/source.ts';
import type { Matcher } from './filter.ts';

/** Segments grow with a file that would have more than this many, so that its index stays quick to load. */
const MOST_SEGMENTS = 32_768;
const LARGEST_SEGMENT = 4 << 20;

/** How much of a file has been read. */
export interface Consumed {
  bytes: number;
  lines: number;
  position: number;
}

/** What a caller wants of a file's matches, if not to see them all. */
export interface Wanted {
  readonly enough?: () => boolean;
  /** Only those in this part, for which no index is used. */
  readonly part?: Part | undefined;
  /** Takes the counts of matches that the index can give. */
  readonly counter?: Counter | undefined;
}

/** What a scan of one file needs from the job that it is a part of. */
interface FileScanContext {
  readonly indexDir: string | undefined;
  readonly sizes: IndexSizes;
  blocks(visit: (block: Block) => unknown, how: Partial<Reading>, read?: Consumed): Promise<boolean>;
  cover(first: number, last: number): void;
  endsAt(time: number | undefined): void;
}

interface Query extends Wanted {
  readonly matcher: Matcher;
  readonly visit: Visit;
  readonly read: Consumed;
}

interface Indexed {
  readonly index: FileIndex;
  readonly dialect: Dialect;
}

/** Where reading starts in order to read from a segment on. */
function partFrom(
  { index: { segments }, dialect }: Indexed,
  at: number,
  firstLine: number,
  to = Number.POSITIVE_INFINITY,
): Part {
  const before = segments[at - 1];
  return { from: before?.end ?? 0, to, dialect, timeBefore: before?.timeAfter, firstLine };
}

const linesIn = (segments: readonly Segment[]): number => segments.reduce((sum, { lines }) => sum + lines, 0);

/** Marks the segments that take the place of one that gave a warning. */
function keepWarnings(old: readonly Segment[], fresh: Segment[]): Segment[] {
  for (const { end, length } of old.filter(({ warns }) => warns))
    for (const segment of fresh)
      segment.warns ||= segment.end > end - length && segment.end - segment.length < end;
  return fresh;
}

/** Reads one file for one question, by way of its index, and adds to the index what it learns. */
export class FileScan {
  readonly #file: LogFile;
  readonly #job: FileScanContext;
  readonly #window: number;

  constructor(file: LogFile, job: FileScanContext) {
    this.#file = file;
    this.#job = job;
    this.#window = Math.min(
      LARGEST_SEGMENT,
      Math.max(job.sizes.segment, Math.ceil(file.size / MOST_SEGMENTS)),
    );
  }

  /** Passes on the file's blocks from one at or before a line. */
  async blocksFrom(line: number, visit: (block: Block) => unknown): Promise<void> {
    const indexed = line > 1 ? await this.#open() : undefined;
    let [at, firstLine] = [0, 1];
    for (const { lines } of indexed?.index.seekable ? indexed.index.segments : []) {
      if (firstLine + lines >= line) break;
      [at, firstLine] = [at + 1, firstLine + lines];
    }
    await this.#job.blocks(visit, { part: indexed && at > 0 ? partFrom(indexed, at, firstLine) : undefined });
  }

  /** Visits the matching entries in order, and gives the number of bytes that the index stood in for. */
  async entries(matcher: Matcher, visit: Visit, wanted: Wanted): Promise<number> {
    const test = matcher.testFor(this.#file);
    const offer = test ? (entry: LogEntry) => test(entry) && visit(entry) : visit;
    const query = { ...wanted, matcher, visit: offer, read: { bytes: 0, lines: 0, position: 0 } };
    const selection = matcher.selectionFor(this.#file);
    const timed = Number.isFinite(selection.since) || Number.isFinite(selection.until);
    const sifts = matcher.needles.length > 0 || Boolean(matcher.filter.keyword);
    const indexed =
      wanted.part || (sifts && !timed && selection.least === undefined) ? undefined : await this.#open();
    if (!indexed) {
      await this.#parse(query, wanted.part, undefined);
      return 0;
    }
    const { index, dialect } = indexed;
    // A search for a word is quicker than a survey, and leaves most lines unparsed, so it records nothing.
    const records = !(sifts && isLineBased(dialect));
    if (
      timed &&
      records &&
      index.seekable &&
      isLineBased(dialect) &&
      !dialect.indented &&
      !dialect.zoneKey &&
      dialect.firstTime !== undefined
    )
      await this.#survey(indexed);
    const passed = await this.#follow(indexed, selection, query, records);
    index.save();
    return passed;
  }

  async #open(): Promise<Indexed | undefined> {
    const { indexDir, sizes } = this.#job;
    const { journal, size, path, inode } = this.#file;
    if (!indexDir || journal || size < sizes.leastFile) return undefined;
    try {
      const stats = statSync(path);
      let first: Block | undefined;
      const look = (block: Block): boolean => {
        first = block;
        return false;
      };
      const sound = await this.#job.blocks(look, { window: sizes.segment });
      if (!first || !sound || stats.ino !== inode) return undefined;
      const { dialect, end } = first;
      return {
        dialect,
        index: new FileIndex(indexDir, path, stats, dialect, end !== undefined && !dialect.framing),
      };
    } catch (error) {
      // Reading it without an index reports what became of the file.
      if (codeOf(error)) return undefined;
      throw error;
    }
  }

  /** Adds bounds for the times of all that the index does not have yet. */
  async #survey(indexed: Indexed): Promise<void> {
    const { index } = indexed;
    const count = index.segments.length;
    if (this.#file.size - (index.segments.at(-1)?.end ?? 0) < 4 * this.#window) return;
    const [recorder, survey] = [new Recorder(), new Survey(indexed.dialect)];
    const part = partFrom(indexed, count, 1 + linesIn(index.segments));
    const sound = await this.#job.blocks((block) => survey.bound(block, recorder.add(block)), {
      part,
      window: this.#window,
    });
    if (sound) index.replace(count, count, recorder.closed());
  }

  /** Reads the segments that the question needs, and then what follows the last. */
  async #follow(indexed: Indexed, selection: Selection, query: Query, records: boolean): Promise<number> {
    const { index } = indexed;
    const { segments } = index;
    const verdicts = plan(segments, selection);
    let [following, first, last] = [0, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
    for (let at = 0; at < segments.length; at += 1) {
      const segment = segments[at] as Segment;
      if (verdicts[at] !== 'count') continue;
      following += totalOf(segment, selection);
      first = Math.min(first, segment.first);
      last = Math.max(last, segment.last);
    }
    if (first <= last && selection.least === undefined) query.counter?.expect?.(first, last);
    const counted = (segment: Segment): boolean => {
      const [tally, { gaps }] = [tallyOf(segment, selection), query.matcher];
      const doubts = doubtsIn(segment, selection);
      if (doubts.some(([doubt]) => !gaps.hasExample(doubt))) return false;
      if (tally.total > 0 && !query.counter?.take(tally, following)) return false;
      for (const [doubt, count] of doubts) gaps.absorb(doubt, { count });
      return true;
    };

    const changes: Parameters<FileIndex['replace']>[] = [];
    let [firstLine, passed] = [1, 0];
    for (let at = 0; at < segments.length && !query.enough?.(); ) {
      const segment = segments[at] as Segment;
      if (verdicts[at] === 'count') following -= totalOf(segment, selection);
      if (verdicts[at] === 'skip' || (verdicts[at] === 'count' && counted(segment))) {
        passed += index.seekable ? segment.length : this.#file.size;
        firstLine += segment.lines;
        at += 1;
        continue;
      }
      let end = at + 1;
      while (verdicts[end] === 'read' || (verdicts[end] === 'count' && !query.counter)) end += 1;
      const run = segments.slice(at, end);
      const recorder = records && run.some(({ levels }) => !levels) ? new Recorder() : undefined;
      const part = index.seekable ? partFrom(indexed, at, firstLine, run.at(-1)?.end) : undefined;
      if ((await this.#parse(query, part, recorder)) && recorder)
        changes.unshift([at, end, keepWarnings(run, recorder.all())]);
      [at, firstLine] = [end, firstLine + linesIn(run)];
    }
    const [whole] = segments;
    if (hasHiddenTimes(indexed.dialect)) for (const { first, last } of segments) this.#job.cover(first, last);
    else if (!index.seekable) this.#job.endsAt(whole?.timeAfter);
    if ((index.seekable || !whole) && !query.enough?.()) {
      const recorder = records ? new Recorder() : undefined;
      const part = index.seekable ? partFrom(indexed, segments.length, firstLine) : undefined;
      if ((await this.#parse(query, part, recorder)) && recorder)
        changes.unshift([
          segments.length,
          segments.length,
          index.seekable ? recorder.closed() : recorder.whole(),
        ]);
    }
    for (const change of changes) index.replace(...change);
    return passed;
  }

  /** Offers the entries of a part, or of the whole file. Says whether all of it was read. */
  async #parse(
    { matcher, visit, enough, read }: Query,
    part: Part | undefined,
    recorder: Recorder | undefined,
  ): Promise<boolean> {
    let splitter: Splitter | undefined;
    let dialect: Dialect | undefined;
    let stopped = false;
    const take = (entry: LogEntry): void => {
      recorder?.count(entry);
      // The blocks of such a file do not know their own times.
      if (hasHiddenTimes(entry.dialect) && entry.time !== undefined) this.#job.cover(entry.time, entry.time);
      visit(entry);
    };
    const parse = (block: Block): boolean => {
      dialect = block.dialect;
      splitter ??= splitterFor(dialect, take, recorder?.join.bind(recorder));
      recorder?.addParsed(block);
      if (recorder || !isLineBased(dialect)) splitter.add(block);
      else if (block.candidates) candidateEntries(block, block.candidates, visit);
      else if (!matcher.rulesOut(block.bytes)) splitter.add(block);
      stopped = Boolean(enough?.());
      return !stopped;
    };
    const sound = await this.#job.blocks(
      parse,
      recorder ? { part, window: this.#window } : { part, needles: matcher.needles },
      read,
    );
    if (dialect) splitter?.end(dialect);
    return sound && !stopped;
  }
}
