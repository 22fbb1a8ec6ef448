import type { Block } from '../bytes/blocks.ts';
import { hidesStack } from '../formats/causes.ts';
import { borrowsTime } from '../formats/entries.ts';
import { LEVELS } from '../formats/levels.ts';
import type { LogEntry } from '../formats/model.ts';
import { REACH_WRAPPED } from '../formats/unwrapper.ts';
import { type Segment, segmentOf } from './segment.ts';

/** Which segments of a reading an index keeps: all, those that no later line can change, or one for the whole file. */
export type Keep = 'all' | 'closed' | 'whole';

/** Makes segments of the blocks that are being read. */
export class Recorder {
  readonly #segments: Segment[] = [];
  readonly #firstLines: number[] = [];
  #current = 0;
  #zones = 0;
  /** A block is cut by a look at the next line, so a warning may be owed to the block after. */
  #warnsNext = false;
  #block: Block | undefined;

  /** Starts the segment of a block, before its entries are counted. */
  add(block: Block): Segment {
    this.#noteZones();
    const segment = segmentOf(block);
    segment.warns ||= this.#warnsNext;
    this.#warnsNext = false;
    this.#block = block;
    this.#segments.push(segment);
    this.#firstLines.push(block.firstLine);
    return segment;
  }

  /** Starts the segment of a block all of whose entries will be counted. */
  addParsed(block: Block): void {
    this.add(block).levels = Array(LEVELS.length + 1).fill(0);
  }

  /** Counts an entry in the segment where it starts. */
  count(entry: LogEntry): void {
    while (entry.line >= (this.#firstLines[this.#current + 1] ?? Number.POSITIVE_INFINITY))
      this.#current += 1;
    const segment = this.#segments[this.#current] as Segment;
    const { time, level } = entry;
    ((segment.levels as number[])[level ? LEVELS.indexOf(level) : LEVELS.length] as number) += 1;
    if (borrowsTime(entry)) segment.borrowed += 1;
    if (hidesStack(entry)) segment.stacks += 1;
    if (time === undefined) segment.untimed += 1;
    else {
      if (time < segment.first) segment.first = time;
      if (time > segment.last) segment.last = time;
    }
  }

  /** Notes that one entry has both of these lines. */
  join(first: number, last: number): void {
    for (let index = this.#segments.length - 1; (this.#firstLines[index] ?? 0) > first; index -= 1)
      if ((this.#firstLines[index] ?? 0) <= last) (this.#segments[index] as Segment).joined = true;
  }

  /** All the segments. */
  all(): Segment[] {
    this.#noteZones();
    return this.#segments;
  }

  /** The segments that no line written later can change. */
  closed(): Segment[] {
    const segments = this.all();
    let count = segments.length - 1;
    if (this.#block?.dialect.envelope) {
      const open = this.#block.firstLine + this.#block.lines - REACH_WRAPPED;
      while (count > 0 && ((this.#firstLines[count] ?? 0) > open || segments[count]?.joined)) count -= 1;
    }
    return segments.slice(0, Math.max(0, count));
  }

  /** One segment for all, of a file that can only be read from its start. */
  whole(): Segment[] {
    const [sum, ...rest] = this.all();
    if (!sum) return [];
    for (const { first, last, levels, untimed, stacks, borrowed, warns } of rest) {
      sum.first = Math.min(sum.first, first);
      sum.last = Math.max(sum.last, last);
      sum.levels = sum.levels?.map((count, index) => count + (levels?.[index] ?? 0));
      sum.untimed += untimed;
      sum.stacks += stacks;
      sum.borrowed += borrowed;
      sum.warns ||= warns;
    }
    return [{ ...sum, timeAfter: this.#block?.timeAfter }];
  }

  /** Marks the segments in which a zone that is not understood first showed. */
  #noteZones(): void {
    const zones = this.#block?.dialect.assumed?.zones.size ?? 0;
    const last = this.#segments.at(-1);
    if (zones === this.#zones || !last) return;
    this.#zones = zones;
    last.warns = true;
    this.#warnsNext = true;
  }
}
