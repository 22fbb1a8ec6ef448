import { formatCount, shorten, ToolError } from '@askfirst/core';
import { native } from '../disk/names.ts';

/** The most bytes in a path that the system takes. */
const LONGEST_PATH = process.platform === 'darwin' ? 1023 : 4095;
const LONGEST_NAME = 255;
/** Every entry of a search is tried against each of these. */
const MOST_EXCLUSIONS = 10_000;
/** A result spells a byte out in up to this many characters, as in `\u0001`. */
const LONGEST_ESCAPE = 6;

/** Whether no disk would take this as a new name. */
export function isNameTooLong(name: string): boolean {
  return name.length > LONGEST_NAME / 3 && Buffer.byteLength(native(name)) > LONGEST_NAME;
}

function isPathTooLong(path: string): boolean {
  if (path.length <= LONGEST_PATH / 3) return false;
  if (path.length > LONGEST_PATH * LONGEST_ESCAPE) return true;
  return Buffer.byteLength(native(path.replace(/\\(x\w\w|u\w{4}|u\{\w+\}|.)/g, '_'))) > LONGEST_PATH;
}

/** Refuses a path or a glob that is longer than the system allows a path to be. */
export function checkLength(path: string, argument: string): void {
  if (!isPathTooLong(path)) return;
  throw new ToolError(
    `${JSON.stringify(shorten(path.slice(0, 200), 60))} in \`${argument}\` is too long: this system allows a path ${formatCount(LONGEST_PATH, 'byte')}. Give a shorter one.`,
  );
}

/** Refuses more globs in `exclude` than a search can try, or one that is too long. */
export function checkExclusions(globs: readonly string[]): void {
  if (globs.length > MOST_EXCLUSIONS) {
    throw new ToolError(
      `\`exclude\` has more than ${formatCount(MOST_EXCLUSIONS, 'glob')}. Use wider ones, or name what should go in \`paths\`.`,
    );
  }
  for (const glob of globs) checkLength(glob, 'exclude');
}

/** The arguments whose size a caller chooses. */
export interface Lists {
  readonly paths?: readonly string[] | undefined;
  readonly moves?: readonly { readonly from: string; readonly to: string }[] | undefined;
}

/** Refuses a list that is empty, is longer than `maxFiles`, or holds too long a path, before anything is looked up. */
export function checkLists({ paths, moves }: Lists, maxFiles: number): void {
  for (const [argument, list] of Object.entries({ paths, moves })) {
    if (list?.length === 0)
      throw new ToolError(`\`${argument}\` is an empty list, so it names nothing. Give at least one entry.`, {
        status: 'no_match',
      });
    if (!list || list.length <= maxFiles) continue;
    throw new ToolError(
      `\`${argument}\` has ${formatCount(list.length, 'entry', 'entries')}, and one call may take ${formatCount(maxFiles, 'file')} at most. Split it over several calls.`,
      { status: 'too_many' },
    );
  }
  for (const path of paths ?? []) checkLength(path, 'paths');
  for (const { from, to } of moves ?? []) for (const path of [from, to]) checkLength(path, 'moves');
}
