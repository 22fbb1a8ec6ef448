import { closeSync, constants, openSync, readSync, type Stats } from 'node:fs';
import { version } from '../../package.json';
import type { Dialect } from '../formats/model.ts';
import { CAPACITY, workspace } from '../kernel/kernel.ts';
import { codeOf } from '../sources/source.ts';
import { readStored, removeStored, writeStored } from './folder.ts';
import { hashOf, pack, SEGMENT_NUMBERS, type Segment, unpack } from './segment.ts';

/** Raise this when the stored form changes, or the way that any line is read. */
const REVISION = 4;
/** The checksum, the signature, the file's size, mtime and ctime, whether it had settled, the year's anchor, the next turn, and the turns owed. */
const HEADER_NUMBERS = 9;
/** A file written to this recently may change again without its times showing it. */
const SETTLE_MS = 2000;
/** A file that has grown is compared with its index in turns: a share of its segments in each call. */
const TURNS = 12;

/** New counts are stored if they cover one segment in this many. */
const WORTH_WRITING = 1000;

/** The least size of a file that gets an index, and of a segment. */
export interface IndexSizes {
  readonly leastFile: number;
  readonly segment: number;
  /** Up to this many bytes are compared at once. */
  readonly compared?: number;
}

/** With these, even the disk block of the smallest index is under 1% of its file. */
export const INDEX_SIZES: IndexSizes = { leastFile: 512 << 10, segment: 64 << 10, compared: 16 << 20 };

/** The segments of the index that was last loaded or saved. Unpacking them is most of the cost of a call. */
let recent: { readonly checksum: number; readonly segments: Segment[] } | undefined;

function segmentsIn(stored: Buffer, checksum: number): Segment[] {
  if (recent?.checksum === checksum) return recent.segments;
  const numbers = new Float64Array(new Uint8Array(stored).buffer);
  const segments: Segment[] = [];
  for (let at = HEADER_NUMBERS; at < numbers.length; at += SEGMENT_NUMBERS)
    segments.push(unpack(numbers, at));
  recent = { checksum, segments };
  return segments;
}

const nameOf = ({ dev, ino }: Stats): string => `${dev.toString(36)}-${ino.toString(36)}`;

/** A hash of all but the file's bytes that decides how it is read. */
function signatureOf({
  sample: _sample,
  assumed: _assumed,
  latest: _latest,
  zone,
  ...rest
}: Dialect): number {
  const how = JSON.stringify(rest, (_key, value) => (value instanceof RegExp ? value.source : value));
  return hashOf([REVISION, version, Bun.version, process.versions.icu, zone.name, how].join());
}

/** Whether the bytes of the chosen segments are still in the file. */
function stillHolds(path: string, segments: readonly Segment[], chosen: (index: number) => boolean): boolean {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    for (const [index, { end, length, hash }] of segments.entries()) {
      if (!chosen(index)) continue;
      // A hole of NULs before a segment is no part of it, and must still be one.
      const hole = Math.min(end - length - (segments[index - 1]?.end ?? 0), CAPACITY - length);
      const read = readSync(descriptor, workspace, 0, hole + length, end - length - hole);
      if (hashOf(workspace.subarray(hole, read)) !== hash || workspace.subarray(0, hole).some(Boolean))
        return false;
    }
    return true;
  } catch (error) {
    if (codeOf(error)) return false;
    throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** What is known of a file's blocks, from its start. It is checked against the file each time it is opened. */
export class FileIndex {
  segments: Segment[] = [];
  /** Reading can start at any segment. Otherwise the one segment is the whole file. */
  readonly seekable: boolean;
  readonly #dir: string;
  readonly #stats: Stats;
  readonly #settled: boolean;
  readonly #dialect: Dialect;
  readonly #signature: number;
  #yearAssumed = false;
  #changed = false;
  /** The share of the segments to compare next, and how many shares have not been since the file last grew. */
  #turn = 0;
  #owed = 0;
  readonly #path: string;

  /** `stats` must be from before anything was read of the file. */
  constructor(
    dir: string,
    path: string,
    stats: Stats,
    dialect: Dialect,
    seekable: boolean,
    { compared = 0 }: IndexSizes,
  ) {
    this.#path = path;
    this.seekable = seekable;
    this.#dir = dir;
    this.#stats = stats;
    this.#settled = Date.now() - stats.ctimeMs > SETTLE_MS;
    this.#dialect = dialect;
    this.#signature = signatureOf(dialect);
    const stored = readStored(dir, nameOf(stats));
    if (stored && !this.#load(stored, compared)) removeStored(dir, nameOf(stats));
  }

  /** Puts `fresh` in the place of the segments from `from` up to `to`. */
  replace(from: number, to: number, fresh: readonly Segment[]): void {
    if (fresh.length === 0) return;
    // Parsing a few segments again costs less than writing a large index.
    this.#changed ||= from === to || fresh.length * WORTH_WRITING >= this.segments.length;
    this.segments = this.segments.slice(0, from).concat(fresh, this.segments.slice(to));
  }

  /** Compares all that has not been compared since the file grew. If the file differs, the index is removed. */
  prove(): boolean {
    if (this.#owed === 0) return true;
    if (!stillHolds(this.#path, this.segments, () => true)) {
      removeStored(this.#dir, nameOf(this.#stats));
      return false;
    }
    [this.#owed, this.#changed] = [0, true];
    this.save();
    return true;
  }

  /** Stores what was learned, if anything was. */
  save(): void {
    if (!this.#changed || !(this.seekable || this.#settled)) return;
    const { size, mtimeMs, ctimeMs } = this.#stats;
    const numbers = new Float64Array(HEADER_NUMBERS + this.segments.length * SEGMENT_NUMBERS);
    const anchor = this.#yearAssumed || this.#dialect.assumed?.year ? this.#dialect.latest : 0;
    numbers.set([
      0,
      this.#signature,
      size,
      mtimeMs,
      ctimeMs,
      Number(this.#settled),
      anchor,
      this.#turn,
      this.#owed,
    ]);
    for (const [index, segment] of this.segments.entries())
      pack(segment, numbers, HEADER_NUMBERS + index * SEGMENT_NUMBERS);
    const bytes = new Uint8Array(numbers.buffer);
    numbers[0] = hashOf(bytes.subarray(8));
    recent = { checksum: numbers[0], segments: this.segments };
    writeStored(this.#dir, nameOf(this.#stats), bytes);
    this.#changed = false;
  }

  #load(stored: Buffer, compared: number): boolean {
    const count = (stored.length / 8 - HEADER_NUMBERS) / SEGMENT_NUMBERS;
    if (!Number.isInteger(count) || count < 1) return false;
    const header = new Float64Array(new Uint8Array(stored.subarray(0, 8 * HEADER_NUMBERS)).buffer);
    const [checksum = 0, signature, size = 0, mtime, ctime, settled, anchor, turn = 0, owed = 0] = header;
    if (checksum !== hashOf(stored.subarray(8)) || signature !== this.#signature) return false;
    if (anchor !== 0 && anchor !== this.#dialect.latest) return false;
    const segments = segmentsIn(stored, checksum);
    const now = this.#stats;
    const untouched = now.size === size && now.mtimeMs === mtime && now.ctimeMs === ctime;
    if (!(untouched && settled) || owed > 0) {
      // A change that left the size alone is no append, so all of the file is compared.
      const inTurns = (untouched || now.size > size) && (segments.at(-1)?.end ?? 0) > compared;
      const chosen = (index: number): boolean =>
        !inTurns || index % TURNS === turn || index === segments.length - 1;
      if (!this.seekable || now.size < size || !stillHolds(this.#path, segments, chosen)) return false;
      this.#turn = (turn + 1) % TURNS;
      this.#owed = inTurns ? (untouched && settled ? owed : TURNS) - 1 : 0;
      this.#changed = !untouched || this.#settled || inTurns;
    }
    this.segments = segments;
    this.#yearAssumed = anchor !== 0;
    return true;
  }
}
