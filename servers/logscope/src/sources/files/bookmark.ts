import * as z from 'zod';
import type { Scan } from '../../query/scan.ts';
import { familyOf, type LogFile } from '../source.ts';

const FINGERPRINT_BYTES = 1024;

/**
 * A place in a log that outlives its name: the file's name and inode, the length and hash of its first bytes,
 * the last line that was given, and how long that line was, since its writer may not have finished it.
 */
export const BOOKMARK = z.tuple([z.string(), z.number(), z.int(), z.int(), z.int(), z.int()]);

/** A place in a log. */
export type Bookmark = z.infer<typeof BOOKMARK>;

/** The length and hash of up to `length` of a file's first bytes, as they are once unpacked. */
export async function fingerprint(
  scan: Scan,
  file: LogFile,
  length = FINGERPRINT_BYTES,
): Promise<[number, number]> {
  let found: [number, number] = [0, 0];
  await scan.blocks(file, ({ bytes, dialect }) => {
    // journalctl writes an entry's fields in no fixed order.
    const start = file.journal ? Buffer.from(String(dialect.firstTime)) : bytes;
    found = [Math.min(length, start.length), Bun.hash.crc32(start.subarray(0, length))];
    return false;
  });
  return found;
}

/** The files to go on with, and whether the first is the one that was bookmarked, whatever it is called now. */
export async function resume(
  scan: Scan,
  files: LogFile[],
  bookmark: Bookmark,
): Promise<{ files: LogFile[]; found: boolean }> {
  const [name, inode, length, hash] = bookmark;
  const family = files.filter((file) => familyOf(file.name) === familyOf(name));
  const likeliest = family.toReversed().sort((a, b) => Number(b.inode === inode) - Number(a.inode === inode));
  for (const file of likeliest) {
    // An empty file has no content to know it by.
    const same =
      length === 0
        ? file.inode === inode
        : (await fingerprint(scan, file, length)).join() === [length, hash].join();
    if (!same) continue;
    if (file.name !== name) scan.note(`${name} was rotated to ${file.name}; reading goes on from there.`);
    return { files: family.slice(family.indexOf(file)), found: true };
  }
  scan.note(`${name} was emptied or replaced, and its old content is gone, so lines may have been missed.`);
  const index = family.findIndex((file) => file.name === name);
  return { files: family.slice(index), found: false };
}
