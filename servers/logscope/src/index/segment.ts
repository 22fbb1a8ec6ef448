import type { Block } from '../bytes/blocks.ts';
import { LEVELS } from '../formats/levels.ts';

/** What the index knows of one block of a file: numbers alone. */
export interface Segment {
  /** Where it ends in the file, and the length and hash of its bytes. */
  readonly end: number;
  readonly length: number;
  readonly hash: number;
  readonly lines: number;
  readonly timeAfter: number | undefined;
  /** No entry of it has a time outside these. They are exact once it has `levels`. */
  first: number;
  last: number;
  /** Its entries by level, in the order of `LEVELS`, then those with none. Absent until it has been parsed. */
  levels: number[] | undefined;
  /** Its entries with no time, and those below warn that hold a stack trace. */
  untimed: number;
  stacks: number;
  /** Its entries whose time is that of the one before. */
  borrowed: number;
  /** An entry reaches into it from the segment before. */
  joined: boolean;
  /** Reading it gives a warning, so it is never passed over. */
  warns: boolean;
}

/** How many numbers a segment is stored as. */
export const SEGMENT_NUMBERS: number = 12 + LEVELS.length;

/** A hash that fits a double. */
export function hashOf(bytes: Uint8Array | string): number {
  return Number(Bun.hash.xxHash3(bytes) >> 11n);
}

/** The segment of a block, before any of its entries has been counted. */
export function segmentOf({ bytes, end = 0, lines, timeAfter, overlong }: Block): Segment {
  return {
    end,
    length: bytes.length,
    hash: hashOf(bytes),
    lines,
    timeAfter,
    first: Number.POSITIVE_INFINITY,
    last: Number.NEGATIVE_INFINITY,
    levels: undefined,
    untimed: 0,
    stacks: 0,
    borrowed: 0,
    joined: false,
    warns: overlong,
  };
}

/** Writes a segment into `numbers`, from `at` on. */
export function pack(segment: Segment, numbers: Float64Array, at: number): void {
  const { end, length, hash, lines, timeAfter = Number.NaN, first, last, untimed, stacks, levels } = segment;
  const flags = Number(segment.joined) + 2 * Number(segment.warns) + (levels ? 4 : 0);
  let place = at;
  for (const number of [
    end,
    length,
    hash,
    lines,
    timeAfter,
    first,
    last,
    untimed,
    stacks,
    flags,
    segment.borrowed,
  ])
    numbers[place++] = number;
  for (const count of levels ?? []) numbers[place++] = count;
}

/** The segment that `pack` wrote at `at`. */
export function unpack(numbers: Float64Array, at: number): Segment {
  const number = (index: number): number => numbers[at + index] as number;
  const flags = number(9);
  return {
    end: number(0),
    length: number(1),
    hash: number(2),
    lines: number(3),
    timeAfter: Number.isNaN(number(4)) ? undefined : number(4),
    first: number(5),
    last: number(6),
    levels:
      flags & 4
        ? [number(11), number(12), number(13), number(14), number(15), number(16), number(17)]
        : undefined,
    untimed: number(7),
    stacks: number(8),
    borrowed: number(10),
    joined: (flags & 1) !== 0,
    warns: (flags & 2) !== 0,
  };
}
