import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { tolerating } from '../disk/errors.ts';
import type { Folder } from '../disk/folder.ts';
import { syncToDisk } from '../disk/syscalls.ts';
import type { Fingerprint } from '../select/entry.ts';
import type { Intent, Operation } from './operations.ts';
import type { StoreMark } from './store-mark.ts';

/** The file, beside an operation's journals, that holds what they do not. An operation may lack it. */
export const LOG_NAME = 'log.jsonl';

/** One line of the log. */
export interface LogLine {
  /** The first line, from which the operation's record can be rebuilt. */
  readonly started?: Intent & {
    readonly owner: string;
    readonly startedAt: number;
    readonly mark?: StoreMark;
  };
  /** A folder that a move is about to make. */
  readonly made?: string;
  /** A checked copy that is about to get its name, by its original's slot, such as `3/17`. */
  readonly copied?: readonly [slot: string, fingerprint: Fingerprint];
  readonly ended?: Operation['status'];
}

/** Adds lines, which survive a kill. With `durable` they survive a power cut too. */
export function appendToLog(operationFolder: Folder, lines: readonly LogLine[], durable = false): void {
  const file = openSync(operationFolder.at(LOG_NAME), 'a', 0o600);
  try {
    // Starting with the line break keeps a line that a full disk cut short from spoiling the next.
    writeFileSync(file, lines.map((line) => `\n${JSON.stringify(line)}`).join(''));
    if (durable) syncToDisk(file);
  } finally {
    closeSync(file);
  }
}

/** The whole lines of an operation's log. */
export function readLog(operationFolder: Folder | undefined): LogLine[] {
  const text =
    operationFolder && tolerating(['ENOENT'], () => readFileSync(operationFolder.at(LOG_NAME), 'utf8'));
  return (text ?? '').split('\n').flatMap((line) => {
    try {
      return [JSON.parse(line) as LogLine];
    } catch {
      return [];
    }
  });
}
