import { availableParallelism } from 'node:os';
import { lastEntryStart, type Part } from '../bytes/blocks.ts';
import { openStream } from '../bytes/stream.ts';
import { lineEnd } from '../bytes/text.ts';
import { lastTime } from '../formats/entries.ts';
import type { Dialect } from '../formats/model.ts';
import { isLineBased } from '../formats/splitters.ts';
import { DAY } from '../formats/zone.ts';
import type { JobContext, Scan } from '../query/scan.ts';
import { codeOf, type LogFile } from '../sources/source.ts';

const PROBE_BYTES = 64 << 10;

type Sharing = NonNullable<JobContext['sharing']>;

/** Each thread costs memory, and a part has to be worth starting one for. */
export function sharing(): Sharing {
  return { threads: Math.min(3, availableParallelism()), leastBytes: 64 << 20 };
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

/** Cuts a big plain file into parts of whole entries. Any other file gives one part or none. */
export async function split(scan: Scan, file: LogFile, { threads, leastBytes }: Sharing): Promise<Part[]> {
  const count = Math.min(threads, Math.floor(file.size / leastBytes));
  if (count < 2) return [];
  let learned: Dialect | undefined;
  await scan.blocks(file, (block) => {
    if (block.end !== undefined) learned = block.dialect;
    return false;
  });
  if (!learned || !isLineBased(learned)) return [];
  const cuts: Pick<Part, 'from' | 'timeBefore'>[] = [{ from: 0, timeBefore: undefined }];
  try {
    for (let index = 1; index < count; index += 1) {
      const cut = await cutNear(file, Math.floor((file.size * index) / count), learned);
      if (cut && cut.from > (cuts.at(-1)?.from ?? 0)) cuts.push(cut);
    }
  } catch (error) {
    // Reading it whole reports what became of the file.
    if (codeOf(error)) return [];
    throw error;
  }
  const { zone: _zone, ...dialect } = learned;
  return cuts.map((cut, index) => ({
    ...cut,
    to: cuts[index + 1]?.from ?? Number.POSITIVE_INFINITY,
    dialect,
  }));
}
