import type { Block, Part, Reading } from '../bytes/blocks.ts';
import { candidateEntries } from '../formats/entries.ts';
import type { Dialect, LogEntry, Splitter, Visit } from '../formats/model.ts';
import { hasHiddenTimes, isLineBased, splitterFor } from '../formats/splitters.ts';
import type { Zone } from '../formats/zone.ts';
import type { FileIndex, IndexSizes } from '../index/file-index.ts';
import type { Counter } from '../index/plan.ts';
import { type Keep, Recorder } from '../index/recorder.ts';
import type { Segment } from '../index/segment.ts';
import { Survey } from '../index/survey.ts';
import { collectAfter } from '../reader/heap.ts';
import type { LogFile, Settings } from '../sources/source.ts';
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
export interface FileScanContext {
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

/** One question to one file. */
export interface Query extends Wanted {
  readonly matcher: Matcher;
  /** Takes the matches. */
  readonly visit: Visit;
  readonly read: Consumed;
}

/** The segments of a reading, if it recorded any and read all that it was to. */
type Recorded = Promise<Segment[] | undefined>;

/** Reads parts of one file, alone or with other threads, and makes segments of them for its index. */
export class PartReader {
  /** The size of a segment. */
  readonly window: number;
  readonly #file: LogFile;
  readonly #job: FileScanContext;

  constructor(file: LogFile, job: FileScanContext) {
    this.#file = file;
    this.#job = job;
    this.window = Math.min(
      LARGEST_SEGMENT,
      Math.max(job.sizes.segment, Math.ceil(file.size / MOST_SEGMENTS)),
    );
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
  async parseShared(query: Query, part: Part | undefined, keep: Keep | undefined): Recorded {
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

  /** Like `survey`, with the help of other threads where that pays. */
  async surveyShared(matcher: Matcher, whole: Part): Recorded {
    const read = { bytes: 0, lines: 0, position: 0 };
    const share: Share = { task: { kind: 'survey' }, absorb() {} };
    const parts = await split(this.#file, whole, this.#job.zone, this.#job.sharing);
    return this.#share(parts, { matcher, share, read }, 'closed', (part, keep) =>
      this.survey(part, keep, read),
    );
  }

  /** Reads the first part `here` and the others on threads, and leaves everything as one pass would. */
  async #share(
    [first, ...rest]: readonly [Part, ...Part[]],
    { matcher, share, read }: Omit<Query, 'visit'>,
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
      { part, window: this.window },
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
      recorder ? { part, window: this.window } : { part, needles: matcher.needles },
      read,
    );
    if (dialect) splitter?.end(dialect);
    return sound && !stopped && keep ? recorder?.[keep]() : undefined;
  }
}
