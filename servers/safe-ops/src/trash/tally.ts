import { closeSync, openSync, readFileSync, writeSync } from 'node:fs';
import { tolerating } from '../disk/errors.ts';
import type { Folder } from '../disk/folder.ts';

/** The file, beside a permanent delete's journals, that says how far it has got. */
export const TALLY_NAME = 'tally';

const NO_ROOM = ['ENOSPC', 'EDQUOT', 'ENOENT'];
const LINE_LENGTH = 32;

/**
 * A permanent delete leaves no slots to count, and what is missing from the disk may have gone since. So before
 * each entry it notes how many have gone, and which is next. That survives a kill.
 */
export class Tally implements Disposable {
  readonly #file: number | undefined;

  constructor(operationFolder: Folder | undefined) {
    this.#file =
      operationFolder && tolerating(NO_ROOM, () => openSync(operationFolder.at(TALLY_NAME), 'w', 0o600));
  }

  /** `next` is a slot, such as `3/17`. */
  note(deleted: number, next = ''): void {
    const file = this.#file;
    if (file !== undefined)
      tolerating(NO_ROOM, () => writeSync(file, `${deleted} ${next}`.padEnd(LINE_LENGTH), 0));
  }

  [Symbol.dispose](): void {
    if (this.#file !== undefined) closeSync(this.#file);
  }
}

/** What was last noted, unless nothing could be. */
export function readTally(operationFolder: Folder): { deleted: number; next: string } | undefined {
  const text = tolerating(['ENOENT'], () => readFileSync(operationFolder.at(TALLY_NAME), 'utf8'));
  const [, deleted, next = ''] = /^(\d+) (\S*)/.exec(text ?? '') ?? [];
  return deleted ? { deleted: Number(deleted), next } : undefined;
}
