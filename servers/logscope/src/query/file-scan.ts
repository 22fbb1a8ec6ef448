import { statSync } from 'node:fs';
import type { Block, Part } from '../bytes/blocks.ts';
import type { Dialect, Visit } from '../formats/model.ts';
import { hasHiddenTimes, isLineBased } from '../formats/splitters.ts';
import { FileIndex } from '../index/file-index.ts';
import { doubtsIn, plan, type Selection, tallyOf, totalOf } from '../index/plan.ts';
import type { Segment } from '../index/segment.ts';
import { canSurvey } from '../index/survey.ts';
import { codeOf, type LogFile } from '../sources/source.ts';
import type { Matcher } from './filter.ts';
import { type FileScanContext, PartReader, type Query, type Wanted } from './part-reader.ts';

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
  readonly #parts: PartReader;

  constructor(file: LogFile, job: FileScanContext) {
    this.#file = file;
    this.#job = job;
    this.#parts = new PartReader(file, job);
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
    const query = { ...wanted, matcher, visit, read: { bytes: 0, lines: 0, position: 0 } };
    const selection = matcher.selectionFor(this.#file);
    const timed = Number.isFinite(selection.since) || Number.isFinite(selection.until);
    const sifts = matcher.needles.length > 0 || Boolean(matcher.filter.keyword);
    const indexed = sifts && !timed && selection.least === undefined ? undefined : await this.#open();
    if (!indexed) {
      await this.#parts.parseShared(query, undefined, undefined);
      return 0;
    }
    const { index, dialect } = indexed;
    // A search for a word is quicker than a survey, and leaves most lines unparsed, so it records nothing.
    const records = !(sifts && isLineBased(dialect));
    if (timed && records && index.seekable && canSurvey(dialect)) await this.#extend(indexed, query);
    const passed = await this.#follow(indexed, selection, query, records);
    index.save();
    if (passed > 0) this.#job.relyOn(index);
    return passed;
  }

  async #open(): Promise<Indexed | undefined> {
    const {
      settings: { indexDir },
      sizes,
    } = this.#job;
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
        index: new FileIndex(indexDir, path, stats, dialect, end !== undefined && !dialect.framing, sizes),
      };
    } catch (error) {
      // Reading it without an index reports what became of the file.
      if (codeOf(error)) return undefined;
      throw error;
    }
  }

  /** Adds bounds for the times of all that the index does not have yet. */
  async #extend(indexed: Indexed, query: Query): Promise<void> {
    const { index } = indexed;
    const count = index.segments.length;
    if (this.#file.size - (index.segments.at(-1)?.end ?? 0) < 4 * this.#parts.window) return;
    const whole = partFrom(indexed, count, 1 + linesIn(index.segments));
    const fresh = await this.#parts.surveyShared(query.matcher, whole);
    if (fresh) index.replace(count, count, fresh);
  }

  /** Reads the segments that the question needs, and then what follows the last. */
  async #follow(indexed: Indexed, selection: Selection, query: Query, records: boolean): Promise<number> {
    const { index } = indexed;
    const { segments } = index;
    const wrapped = indexed.dialect.envelope !== undefined;
    const verdicts = plan(segments, selection, wrapped);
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
    let [firstLine, passed, ended] = [1, 0, false];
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
      // An entry of a container's log may reach from one segment that was never parsed into what follows it.
      const unclear = (edge: number): boolean =>
        wrapped && edge > 0 && !segments[edge - 1]?.levels && !segments[edge]?.levels;
      ended = index.seekable && end === segments.length && unclear(end);
      const learns = records && run.some(({ levels }) => !levels) && !unclear(at) && (ended || !unclear(end));
      const part = index.seekable
        ? partFrom(indexed, at, firstLine, ended ? undefined : run.at(-1)?.end)
        : undefined;
      const fresh = await this.#parts.parseShared(
        query,
        part,
        learns ? (ended ? 'closed' : 'all') : undefined,
      );
      if (fresh) changes.unshift([at, end, keepWarnings(run, fresh)]);
      [at, firstLine] = [end, firstLine + linesIn(run)];
    }
    const [whole] = segments;
    if (hasHiddenTimes(indexed.dialect)) for (const { first, last } of segments) this.#job.cover(first, last);
    else if (!index.seekable) this.#job.endsAt(whole?.timeAfter);
    if ((index.seekable || !whole) && !ended && !query.enough?.()) {
      const part = index.seekable ? partFrom(indexed, segments.length, firstLine) : undefined;
      const fresh = await this.#parts.parseShared(
        query,
        part,
        records ? (part ? 'closed' : 'whole') : undefined,
      );
      if (fresh) changes.unshift([segments.length, segments.length, fresh]);
    }
    for (const change of changes) index.replace(...change);
    return passed;
  }
}
