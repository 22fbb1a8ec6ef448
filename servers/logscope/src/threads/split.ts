import { availableParallelism } from 'node:os';
import { lastEntryStart, type Part } from '../bytes/blocks.ts';
import { openStream } from '../bytes/stream.ts';
import { lineEnd } from '../bytes/text.ts';
import { lastTime } from '../formats/entries.ts';
import type { Dialect } from '../formats/model.ts';
import { DAY, type Zone } from '../formats/zone.ts';
import { codeOf, type LogFile } from '../sources/source.ts';

const PROBE_BYTES = 64 << 10;

/** How a big file is shared: among how many threads, and how many bytes make a part worth one. */
export interface Sharing {
  readonly threads: number;
  readonly leastBytes: number;
}

/** Each thread costs memory, and a part has to be worth starting one for. */
export function usualSharing(): Sharing {
  return { threads: Math.min(3, availableParallelism()), leastBytes: 64 << 20 };
}

/** The sharing for work that parses every entry. That is far slower than a search, and each thread keeps much more. */
export function forParsing({ threads, leastBytes }: Sharing): Sharing {
  return { threads: Math.min(2, threads), leastBytes: leastBytes / 8 };
}

/** How many parts some bytes are worth cutting into. */
export function partsIn(bytes: number, { threads, leastBytes }: Sharing): number {
  return Math.min(threads, Math.floor(bytes / leastBytes));
}

/** The start of an entry soon after `offset`, and the last time before it. */
async function cutNear(
  file: LogFile,
  offset: number,
  dialect: Dialect,
): Promise<Pick<Part, 'from' | 'timeBefore'> | undefined> {
  const stream = openStream(file, () => {}, { from: offset, to: offset + PROBE_BYTES });
  try {
    if (!stream.plain) return undefined;
    const probe = Buffer.alloc(PROBE_BYTES);
    const read = probe.subarray(0, await stream.read(probe));
    const whole = lineEnd(read, 0) + 1;
    const cut = lastEntryStart(read.subarray(whole), dialect);
    const timeBefore = lastTime(read.subarray(whole, whole + cut), dialect, undefined);
    // In the hour that comes twice, a time depends on those long before it.
    if (
      timeBefore !== undefined &&
      dialect.zone.offsetAt(timeBefore - DAY) !== dialect.zone.offsetAt(timeBefore + DAY)
    )
      return undefined;
    if (cut === 0 || (timeBefore === undefined && dialect.firstTime !== undefined)) return undefined;
    return { from: offset + whole + cut, timeBefore };
  } finally {
    stream.close();
  }
}

/** Cuts a part of a plain file into as many as are worth a thread each. All but the first number their lines from 1. */
export async function split(
  file: LogFile,
  whole: Part,
  zone: Zone,
  sharing: Sharing,
): Promise<[Part, ...Part[]]> {
  const length = Math.min(whole.to, file.size) - whole.from;
  const count = partsIn(length, sharing);
  const cuts: Pick<Part, 'from' | 'timeBefore'>[] = [];
  try {
    for (let index = 1; index < count; index += 1) {
      const cut = await cutNear(file, whole.from + Math.floor((length * index) / count), {
        ...whole.dialect,
        zone,
      });
      if (cut && cut.from > (cuts.at(-1) ?? whole).from && cut.from < whole.from + length) cuts.push(cut);
    }
  } catch (error) {
    // Reading it whole reports what became of the file.
    if (codeOf(error)) return [whole];
    throw error;
  }
  const { zone: _zone, ...dialect } = { ...whole.dialect, zone };
  const endOf = (index: number): number => cuts[index]?.from ?? whole.to;
  return [
    { ...whole, to: endOf(0) },
    ...cuts.map((cut, index) => ({ ...cut, to: endOf(index + 1), dialect })),
  ];
}
