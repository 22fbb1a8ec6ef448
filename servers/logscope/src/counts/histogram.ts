import { parseDuration, ToolError } from '@askfirst/core';
import { iso } from '../formats/zone.ts';
import { addLevels, type ByLevel, totalsOf } from './by-level.ts';

/** Each step is a multiple of the one before, so that buckets merge exactly. */
const STEPS = [
  '1s',
  '5s',
  '10s',
  '30s',
  '1m',
  '5m',
  '10m',
  '30m',
  '1h',
  '3h',
  '6h',
  '12h',
  '1d',
  '7d',
  '28d',
  '364d',
  '3640d',
  '36400d',
  '364000d',
];
const MOST_BUCKETS = { usual: 30, asked: 200 };

/** One bar of a histogram. */
export interface Bucket {
  start: string;
  count: number;
  errors: number;
  levels?: ByLevel;
}

/** The ISO time at which a bucket starts. */
export function bucketStart(slot: number, width: number): string {
  return iso(slot * width)?.replace('.000Z', 'Z') ?? '';
}

/** Counts entries over time, in buckets that widen as the span does. */
export class Histogram {
  /** The buckets' width, as a duration and in milliseconds. */
  interval: string;
  width: number;
  readonly #most: number;
  #buckets = new Map<number, ByLevel>();
  #first = Number.POSITIVE_INFINITY;
  #last = Number.NEGATIVE_INFINITY;

  constructor(interval: string | undefined) {
    this.interval = interval ?? '1s';
    this.width = parseDuration(this.interval);
    if (this.width < 1) throw new ToolError('interval must be at least 1ms.');
    this.#most = interval ? MOST_BUCKETS.asked : MOST_BUCKETS.usual;
  }

  /** Makes room for an entry at this time. */
  reach(time: number): void {
    if (time >= this.#first && time <= this.#last) return;
    this.#first = Math.min(this.#first, time);
    this.#last = Math.max(this.#last, time);
    while (this.slot(this.#last) - this.slot(this.#first) >= this.#most) this.#widen();
  }

  /** Counts entries of one level at one time. */
  add(time: number, level: string, times: number): void {
    this.reach(time);
    const bucket = this.#bucket(this.slot(time));
    bucket[level] = (bucket[level] ?? 0) + times;
  }

  /** Its buckets, for another thread. */
  findings(): { width: number; buckets: Map<number, ByLevel>; ends: number[] } {
    return {
      width: this.width,
      buckets: this.#buckets,
      ends: [this.#first, this.#last].filter(Number.isFinite),
    };
  }

  absorb({ width, buckets, ends }: ReturnType<Histogram['findings']>): void {
    for (const time of ends) this.reach(time);
    for (const [slot, levels] of buckets) addLevels(this.#bucket(this.slot(slot * width)), levels);
  }

  /** Every bucket from the first entry to the last, the empty ones too. */
  buckets(withLevels = false): Bucket[] {
    const first = this.slot(this.#first);
    return Array.from({ length: Math.max(0, this.slot(this.#last) - first + 1) }, (_, index) => {
      const levels = this.#buckets.get(first + index) ?? {};
      return {
        start: bucketStart(first + index, this.width),
        ...totalsOf(levels),
        ...(withLevels && { levels }),
      };
    });
  }

  /** The number of the bucket that a time is in. */
  slot(time: number): number {
    return Math.floor(time / this.width);
  }

  #bucket(slot: number): ByLevel {
    return this.#buckets.get(slot) ?? this.#buckets.getOrInsert(slot, {});
  }

  #widen(): void {
    const [narrow, old] = [this.width, this.#buckets];
    const fits = (step: string): boolean =>
      parseDuration(step) > narrow && parseDuration(step) % narrow === 0;
    this.interval =
      STEPS.find((step) => fits(step) && parseDuration(step) <= narrow * 15) ?? `${(narrow * 10) / 1000}s`;
    this.width = parseDuration(this.interval);
    this.#buckets = new Map();
    for (const [slot, levels] of old) addLevels(this.#bucket(this.slot(slot * narrow)), levels);
  }
}
