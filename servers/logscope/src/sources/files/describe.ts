import type { Block } from '../../bytes/blocks.ts';
import { lineStart } from '../../bytes/text.ts';
import { hasHiddenTimes, splitterFor } from '../../formats/splitters.ts';
import { Matcher } from '../../query/filter.ts';
import type { Scan } from '../../query/scan.ts';
import type { Overview } from '../overview.ts';
import type { LogFile } from '../source.ts';

const SAMPLE_BYTES = 32 << 10;

/** Adds a file to an overview, from its two ends. */
export async function describeFile(scan: Scan, file: LogFile, found: Overview): Promise<void> {
  found.files.push(file);
  let framed = false;
  let sampled = false;
  const visit = (block: Block): boolean => {
    const { dialect, timeAfter } = block;
    if (!sampled) {
      const bytes = block.bytes.subarray(
        0,
        (block.bytes.length > SAMPLE_BYTES && lineStart(block.bytes, SAMPLE_BYTES)) || undefined,
      );
      const splitter = splitterFor(dialect, (entry) =>
        found.sample(entry, Math.max(1, file.size / bytes.length)),
      );
      splitter.add({ ...block, bytes });
      // The last record of a sample may be only the start of one.
      if (!dialect.framing || file.size <= bytes.length) splitter.end(dialect);
    }
    found.formats.add(dialect.format);
    found.cover(dialect.firstTime, timeAfter);
    [sampled, framed] = [true, hasHiddenTimes(dialect)];
    return !framed;
  };
  await scan.blocks(file, visit, { endsOnly: true });
  if (!framed) return;
  // Records that are not lines cannot be found from the end.
  const take = ({ first, last }: { first: number; last: number }): boolean => {
    found.cover(first, last);
    return true;
  };
  await scan.entries(file, await Matcher.of({}, scan.zone, 0), ({ time }) => found.cover(time), {
    counter: { take },
  });
}
