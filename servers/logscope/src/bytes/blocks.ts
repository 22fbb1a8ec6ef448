import { detect, latestFor } from '../formats/dialect.ts';
import { lastTime } from '../formats/entries.ts';
import { startsEntry } from '../formats/head.ts';
import type { Dialect, Lines } from '../formats/model.ts';
import { isLineBased } from '../formats/splitters.ts';
import type { Assumptions } from '../formats/stamps.ts';
import type { Zone } from '../formats/zone.ts';
import { CAPACITY, scannerOfAny, workspace } from '../kernel/kernel.ts';
import type { LogFile } from '../sources/source.ts';
import { openStream, type Range, Unreadable } from './stream.ts';
import { eachLine, hasOddSpaces, lineAt, lineStart, looksBinary } from './text.ts';

/** How much is read at once. Blocks that are parsed whole become strings, so they are smaller. */
const WINDOW = { parsed: 256 << 10, scanned: 1 << 20 };
const SAMPLE = { bytes: 64 << 10, lines: 2000 };

/** Whole entries of a log. The bytes last until the next block is asked for. */
export interface Block extends Lines {
  readonly lines: number;
  /** Where a needle may be, as the kernel gives it. */
  readonly candidates: Int32Array | undefined;
  /** The last time written before its end. */
  readonly timeAfter: number | undefined;
  /** How much of the stored file has been consumed. */
  readonly position: number;
  /** Where it ends in the file, if the file is stored as it is read, so that reading can go on from there. */
  readonly end: number | undefined;
  /** It holds only the start of an entry that is too long for one block. */
  readonly overlong: boolean;
}

/** Whole entries from the middle of a file, with what reading from its start would have learned. */
export interface Part extends Range {
  readonly dialect: Omit<Dialect, 'zone'>;
  readonly timeBefore: number | undefined;
  /** The number of its first line. The default is 1. */
  readonly firstLine?: number;
}

/** How to read a log. */
export interface Reading {
  readonly zone: Zone;
  readonly assumed: Assumptions;
  readonly warn: (what: string) => void;
  /** Texts of which every wanted entry has at least one. */
  readonly needles?: readonly string[] | undefined;
  /** The usual size of a block. */
  readonly window?: number | undefined;
  /** Skips the middle where that saves work. Line numbers are then wrong. */
  readonly endsOnly?: boolean | undefined;
  readonly part?: Part | undefined;
}

/** Where the last entry starts, which may go on in bytes not yet read. 0 if that is the only one. */
export function lastEntryStart(bytes: Buffer, dialect: Dialect): number {
  let stop = lineStart(bytes, bytes.length);
  // A JSON document may be one line of any length.
  if (stop === 0 && dialect.framing?.kind === 'json') return bytes.lastIndexOf('},{') + 1;
  if (!isLineBased(dialect)) return stop;
  while (stop > 0) {
    const start = bytes[stop - 2] === 10 ? stop - 1 : lineStart(bytes, stop - 1);
    if (stop - start > 1 && startsEntry(lineAt(bytes, start, stop - 1), dialect)) return start;
    stop = start;
  }
  return 0;
}

function paddingOf(bytes: Buffer): number {
  let length = 0;
  while (length < bytes.length && bytes[length] === 0) length += 1;
  return length;
}

/** The dialects last detected, by all that decides them. A call looks at a file's start several times. */
const detected = new Map<string, Dialect>();

function dialectOf(start: Buffer, file: LogFile, zone: Zone): Dialect {
  if (looksBinary(start)) throw new Unreadable('binary');
  const bytes = start.subarray(
    0,
    start.length < SAMPLE.bytes ? undefined : lineStart(start, SAMPLE.bytes) || SAMPLE.bytes,
  );
  const key = [Bun.hash(bytes), file.name, latestFor(file), zone.name].join();
  let dialect = detected.get(key);
  if (!dialect) {
    const lines: string[] = [];
    eachLine(bytes, (line) => line !== '' && lines.length < SAMPLE.lines && lines.push(line));
    dialect = detect(lines, file, zone);
    if (detected.size >= 32) detected.clear();
    detected.set(key, dialect);
  }
  return dialect;
}

/** Reads a log as blocks that end where an entry does, in constant memory. */
export async function* blocks(file: LogFile, reading: Reading): AsyncGenerator<Block> {
  const { zone, assumed, warn, needles = [], part } = reading;
  const stream = openStream(file, warn, part);
  const scan = scannerOfAny(needles);
  const spaced = needles.some((needle) => needle.includes(' '));
  let dialect: Dialect | undefined = part && { ...part.dialect, zone, assumed };
  const usual = reading.window ?? (needles.length > 0 ? WINDOW.scanned : WINDOW.parsed);
  let [filled, window, firstLine, ended] = [
    0,
    part ? usual : Math.max(usual, SAMPLE.bytes),
    part?.firstLine ?? 1,
    false,
  ];
  let timeBefore = part?.timeBefore;
  let returns: boolean | undefined;
  let skips = reading.endsOnly;
  try {
    while (!ended) {
      while (filled < window && !ended) {
        const count = await stream.read(workspace.subarray(filled, window));
        ended = count === 0;
        // A file that was truncated under its writer starts with a hole, which can be gigabytes long.
        const padding = filled === 0 && !dialect?.framing ? paddingOf(workspace.subarray(0, count)) : 0;
        if (padding > 0) workspace.copyWithin(0, padding, count);
        filled += count - padding;
      }
      if (filled === 0) return;
      const held = workspace.subarray(0, filled);
      // With no newline near its start, a file's lines end in carriage returns, if in anything.
      const start = held.subarray(0, SAMPLE.bytes);
      returns ??= !part && !start.includes(10) && start.subarray(0, -1).includes(13);
      if (returns) for (let at = held.indexOf(13); at >= 0; at = held.indexOf(13, at)) held[at] = 10;
      dialect ??= { ...dialectOf(held, file, zone), zone, assumed };
      let end = ended ? filled : lastEntryStart(held, dialect);
      if (end === 0 && window < CAPACITY) {
        window = Math.min(CAPACITY, window * 2);
        continue;
      }
      const overlong = end === 0;
      if (overlong) {
        end = lineStart(held, filled) || held.lastIndexOf(32) + 1 || filled;
        warn('has an entry of over 8 MB, which was read as several');
      }
      const bytes = held.subarray(0, end);
      const { newlines, candidates } = scan(end);
      const timeAfter = lastTime(bytes, dialect, timeBefore);
      yield {
        bytes,
        dialect,
        firstLine,
        lines: newlines + (ended && bytes.at(-1) !== 10 ? 1 : 0),
        candidates: spaced && hasOddSpaces(bytes) ? undefined : candidates,
        timeBefore,
        timeAfter,
        position: stream.position() - (part?.from ?? 0),
        end: stream.plain && !returns ? stream.position() - (filled - end) : undefined,
        overlong,
      };
      workspace.copyWithin(0, end, filled);
      filled -= end;
      firstLine += newlines;
      timeBefore = timeAfter;
      if (filled < usual / 2) window = usual;
      if (skips && !ended && stream.skipToTail()) filled = 0;
      skips = false;
    }
  } finally {
    stream.close();
  }
}
