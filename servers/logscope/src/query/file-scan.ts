import { statSync } from 'node:fs';
import type { Block, Part, Reading } from '../bytes/blocks.ts';
import { candidateEntries } from '../formats/entries.ts';
import type { Dialect, LogEntry, Splitter, Visit } from '../formats/model.ts';
import { hasHiddenTimes, isLineBased, splitterFor } from '../formats/splitters.ts';
import type { Zone } from '../formats/zone.ts';
import { FileIndex, type IndexSizes } from '../index/file-index.ts';
import { type Counter, doubtsIn, plan, type Selection, tallyOf, totalOf } from '../index/plan.ts';
import { type Keep, Recorder } from '../index/recorder.ts';
import type { Segment } from '../index/segment.ts';
import { canSurvey, Survey } from '../index/survey.ts';
import { collectAfter } from '../reader/heap.ts';
import { codeOf, type LogFile, type Settings } from '../sources/source.ts';
import { type Account, type Consumed, delegate } from '../threads/pool.ts';
import { forParsing, partsIn, type Sharing, split } from '../threads/split.ts';
import type { Share } from '../threads/task.ts';
import type { Matcher } from './filter.ts';

/** Segments grow with a file that would have more than this many, so that its index stays quick to load. */
const MOST_SEGMENTS = 32_768;
const LARGEST_SEGMENT = 4 << 20;

/** What a caller wants of a file's matches, if not to see them all on this thread. */
export interface Wanted {
  readonly enough?: () => boolean;
  /** Takes the counts of matches that the index can give. */
  readonly counter?: Counter | undefined;
  /** Lets other threads read parts of a big file. */
  readonly share?: Share | undefined;
}

/** What a scan of one file needs from the job that it is a part of. */
interface FileScanContext {
  readonly settings: Settings;
  readonly zone: Zone;
  readonly sizes: IndexSizes;
  readonly sharing: Sharing;
  blocks(visit: (block: Block) => unknown, how: Partial<Reading>, read?: Consumed): Promise<boolean>;
  cover(first: number, last: number): void;
  endsAt(time: number | undefined): void;
  relyOn(index: FileIndex): void;
  absorb(account: Account, read: Consumed, line: number): void;
}

interface Query extends Wanted {
  readonly matcher: Matcher;
  /** Takes the matches. */
  readonly visit: Visit;
  readonly read: Consumed;
}

interface Indexed {
  readonly index: FileIndex;
  readonly dialect: Dialect;
}

/** The segments of a reading, if it recorded any and read all that it was to. */
type Recorded = Promise<Segment[] | undefined>;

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
    const query = { ...wanted, matcher, visit, read: { bytes: 0, lines: 0, position: 0 } };
    const selection = matcher.selectionFor(this.#file);
    const timed = Number.isFinite(selection.since) || Number.isFinite(selection.until);
    const sifts = matcher.needles.length > 0 || Boolean(matcher.filter.keyword);
    const indexed = sifts && !timed && selection.least === undefined ? undefined : await this.#open();
    if (!indexed) {
      await this.#parseShared(query, undefined, undefined);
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
    if (this.#file.size - (index.segments.at(-1)?.end ?? 0) < 4 * this.#window) return;
    const whole = partFrom(indexed, count, 1 + linesIn(index.segments));
    const read = { bytes: 0, lines: 0, position: 0 };
    const share: Share = { task: { kind: 'survey' }, absorb() {} };
    const parts = await split(this.#file, whole, this.#job.zone, this.#job.sharing);
    const fresh = await this.#share(parts, { ...query, share, read }, 'closed', (part, keep) =>
      this.survey(part, keep, read),
    );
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
      const fresh = await this.#parseShared(query, part, learns ? (ended ? 'closed' : 'all') : undefined);
      if (fresh) changes.unshift([at, end, keepWarnings(run, fresh)]);
      [at, firstLine] = [end, firstLine + linesIn(run)];
    }
    const [whole] = segments;
    if (hasHiddenTimes(indexed.dialect)) for (const { first, last } of segments) this.#job.cover(first, last);
    else if (!index.seekable) this.#job.endsAt(whole?.timeAfter);
    if ((index.seekable || !whole) && !ended && !query.enough?.()) {
      const part = index.seekable ? partFrom(indexed, segments.length, firstLine) : undefined;
      const fresh = await this.#parseShared(query, part, records ? (part ? 'closed' : 'whole') : undefined);
      if (fresh) changes.unshift([segments.length, segments.length, fresh]);
    }
    for (const change of changes) index.replace(...change);
    return passed;
  }

  /** All of the file as a part, if it is stored as it is read. */
  async #wholePart(): Promise<Part | undefined> {
    let part: Part | undefined;
    const look = ({ end, dialect }: Block): boolean => {
      if (end !== undefined) part = { from: 0, to: Number.POSITIVE_INFINITY, dialect, timeBefore: undefined };
      return false;
    };
    await this.#job.blocks(look, { window: this.#job.sizes.segment });
    return part;
  }

  /** Like `parse`, with the help of other threads where that pays. */
  async #parseShared(query: Query, part: Part | undefined, keep: Keep | undefined): Recorded {
    const { matcher, share } = query;
    const sharing = matcher.needles.length > 0 ? this.#job.sharing : forParsing(this.#job.sharing);
    // A regex is timed on one thread, and a join's table is kept on one.
    const shares =
      share && !matcher.filter.regex && !matcher.fields.join && partsIn(this.#file.size, sharing) > 1;
    const whole = shares ? (part ?? (await this.#wholePart())) : undefined;
    if (!whole || !isLineBased(whole.dialect)) return this.parse(query, part, keep);
    const parts = await split(this.#file, whole, this.#job.zone, sharing);
    return this.#share(parts, query, keep, (first, kept) => this.parse(query, first, kept));
  }

  /** Reads the first part `here` and the others on threads, and leaves everything as one pass would. */
  async #share(
    [first, ...rest]: readonly [Part, ...Part[]],
    { matcher, share, read }: Query,
    keep: Keep | undefined,
    here: (part: Part, keep: Keep | undefined) => Recorded,
  ): Recorded {
    if (!share || rest.length === 0) return here(first, keep);
    const { filter, now, needles, fields, gaps } = matcher;
    const { settings, sizes: indexSizes } = this.#job;
    const common = {
      task: share.task,
      file: this.#file,
      settings,
      indexSizes,
      filter,
      now,
      needles,
      missing: fields.account.missing,
    };
    const delegated = rest.map((part, index) =>
      delegate(index, { ...common, part, keep: index === rest.length - 1 ? keep : keep && 'all' }),
    );
    const before = (first.firstLine ?? 1) - 1 - read.lines;
    let segments = await here(first, keep && 'all').finally(() => Promise.all(delegated));
    for (const outcome of await Promise.all(delegated)) {
      if ('failure' in outcome) throw new Error(`A thread failed to read its part: ${outcome.failure}`);
      const lines = before + read.lines;
      share.absorb(outcome.findings as never, lines);
      fields.absorb(outcome.fields);
      for (const [doubt, gap] of outcome.gaps) gaps.absorb(doubt, gap, lines);
      for (const what of ['bytes', 'lines', 'position'] as const) read[what] += outcome.read[what];
      this.#job.absorb(outcome.account, read, before + read.lines + 1);
      segments = outcome.segments && segments?.concat(outcome.segments);
    }
    return segments;
  }

  /** Finds bounds for the times in each block of a part. */
  async survey(part: Part, keep: Keep | undefined, read: Consumed): Recorded {
    const [recorder, survey] = [new Recorder(), new Survey(part.dialect)];
    const sound = await this.#job.blocks(
      (block) => survey.bound(block, recorder.add(block)),
      { part, window: this.#window },
      read,
    );
    return sound && keep ? recorder[keep]() : undefined;
  }

  /** Offers the matches of a part, or of the whole file. */
  async parse(
    { matcher, visit: accept, enough, read }: Query,
    part: Part | undefined,
    keep: Keep | undefined,
  ): Recorded {
    const test = matcher.testFor(this.#file);
    const visit: Visit = test ? (entry) => test(entry) && accept(entry) : accept;
    const recorder = keep && new Recorder();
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
      // A search parses only the entries around its finds, of a few hundred bytes each.
      collectAfter(
        block.candidates && !recorder && isLineBased(dialect)
          ? block.candidates.length * 100
          : block.bytes.length,
      );
      stopped = Boolean(enough?.());
      return !stopped;
    };
    const sound = await this.#job.blocks(
      parse,
      recorder ? { part, window: this.#window } : { part, needles: matcher.needles },
      read,
    );
    if (dialect) splitter?.end(dialect);
    return sound && !stopped && keep ? recorder?.[keep]() : undefined;
  }
}
