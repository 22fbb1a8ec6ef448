import {
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { DAY, HOUR } from '../formats/zone.ts';
import { codeOf } from '../sources/source.ts';

/** The most that all indexes take together, and how long one that nothing uses is kept. */
export const KEPT = { bytes: 256 << 20, files: 5000, ms: 14 * DAY } as const;
const SWEEP_EVERY = { ms: HOUR, bytes: KEPT.bytes / 16, files: 100 };

let sinceSweep = { at: 0, bytes: 0, files: 0 };

/** Runs a step on the folder. An index is only a help, so a full disk or a missing right is no failure. */
function attempt<Result>(step: () => Result): Result | undefined {
  try {
    return step();
  } catch (error) {
    if (codeOf(error)) return undefined;
    throw error;
  }
}

/** Removes the indexes that are long unused, then the least recently used until the rest fit. */
export function sweep(dir: string, kept: Readonly<Record<keyof typeof KEPT, number>> = KEPT): void {
  sinceSweep = { at: Date.now(), bytes: 0, files: 0 };
  const files = (attempt(() => readdirSync(dir)) ?? [])
    .flatMap((name) => {
      const stats = attempt(() => statSync(join(dir, name)));
      return stats && /\.(?:index|partial)$/.test(name)
        ? [{ name, size: stats.size, used: stats.mtimeMs }]
        : [];
    })
    .sort((a, b) => b.used - a.used);
  let bytes = 0;
  for (const [rank, { name, size, used }] of files.entries()) {
    bytes += size;
    const unused = Date.now() - used > (name.endsWith('.partial') ? HOUR : kept.ms);
    if (unused || bytes > kept.bytes || rank >= kept.files) attempt(() => rmSync(join(dir, name)));
  }
}

function sweepIfDue(dir: string): void {
  const { at, bytes, files } = sinceSweep;
  if (Date.now() - at > SWEEP_EVERY.ms || bytes > SWEEP_EVERY.bytes || files > SWEEP_EVERY.files) sweep(dir);
}

/** The bytes of an index, which then counts as recently used. */
export function readStored(dir: string, name: string): Buffer | undefined {
  const path = join(dir, `${name}.index`);
  const bytes = attempt(() => (statSync(path).size <= KEPT.bytes ? readFileSync(path) : undefined));
  if (bytes) attempt(() => utimesSync(path, new Date(), new Date()));
  sweepIfDue(dir);
  return bytes;
}

/** Replaces an index in one step, so that another process sees either the old one or the new. */
export function writeStored(dir: string, name: string, bytes: Uint8Array): void {
  const partial = join(dir, `${name}.${process.pid}.partial`);
  attempt(() => {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    writeFileSync(partial, bytes, { mode: 0o600 });
    renameSync(partial, join(dir, `${name}.index`));
  });
  attempt(() => rmSync(partial, { force: true }));
  sinceSweep.bytes += bytes.length;
  sinceSweep.files += 1;
  sweepIfDue(dir);
}

/** Removes an index that no longer describes its file. */
export function removeStored(dir: string, name: string): void {
  attempt(() => rmSync(join(dir, `${name}.index`), { force: true }));
}
