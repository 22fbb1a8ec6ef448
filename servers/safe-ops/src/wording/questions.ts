import { formatBytes, formatCount, shorten } from '@askfirst/core';
import { shown } from '../disk/names.ts';
import type { InUse } from '../disk/open-files.ts';
import { countPassed, KEEP_RULES } from '../duplicates/rules.ts';
import type { MoveSelection } from '../move/item.ts';
import type { Totals } from '../select/entry.ts';
import type { Selection } from '../select/selection.ts';
import { entriesPhrase, fitting, number, SPACE_NOTE, sizePhrase, WIDTH } from './phrases.ts';
import { openWordings, WORK_TREE_NOTE, warningLine } from './warnings.ts';

/** What goes, from the fullest wording to the shortest. */
function subjects({ entries, folders, files, bytes, linkedBytes }: Totals): string[] {
  const what = entriesPhrase(entries, folders);
  const size = sizePhrase(bytes, linkedBytes);
  const all = formatCount(files, 'file');
  const brief = [`${what} (${size})`, `${all} (${size})`, `${all} (${formatBytes(bytes)})`];
  return folders > 0 ? [`${what} (${all}, ${size})`, ...brief] : brief;
}

/** What the framework adds to the first line of a question about a change that can be undone. */
const UNDO_NOTE = ' (can be undone)';

/** The first line, and the hard-linked bytes if it had no room for them. */
function headline(totals: Totals, word: (subject: string) => string): [line: string, aside: string] {
  const line = fitting(...subjects(totals).map(word));
  const dropped = totals.linkedBytes > 0 && !line.includes('hard-linked');
  return [line, dropped ? `+ ${formatBytes(totals.linkedBytes)} hard-linked` : ''];
}

function placeLine(directory: string, aside: string): string {
  const start = aside ? `${aside}, in ` : 'In ';
  return start + shorten(shown(directory), WIDTH - start.length);
}

/** Shortens a label that has two names. Cutting out the words between them would leave one false path. */
function shortenPair(label: string, width: number): string {
  const [, first, between, second] = /^(.+?)( {2}-> | \(same as )(.+)$/.exec(label) ?? [];
  if (!first || !between || !second) return shorten(label, width);
  const room = width - between.length;
  const start = shorten(first, Math.max(Math.floor(room / 2), room - Bun.stringWidth(second)));
  return start + between + shorten(second, room - Bun.stringWidth(start));
}

function sampleLine(selection: Selection, width: number): string {
  const { sample, totals, keep } = selection;
  const hasTwoNames = keep !== undefined || 'destination' in selection;
  const rest = (count: number): string =>
    totals.entries > count ? `, +${number(totals.entries - count)} more` : '';
  const names = sample.map((label) =>
    hasTwoNames ? shortenPair(label, width - rest(1).length) : shorten(label, Math.min(40, width - 16)),
  );
  const line = (count: number): string => names.slice(0, count).join(', ') + rest(count);
  let count = sample.length;
  while (count > 1 && Bun.stringWidth(line(count)) > width) count -= 1;
  return line(count);
}

function lines(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join('\n');
}

/** Asks what to do with the matches. */
export function modeQuestion(selection: Selection): string {
  return question(selection, (subject) => `Found ${subject}. What should happen?`, warningLine(selection));
}

/** A headline, the place, a sample and up to two notes, in four lines. */
function question(
  selection: Selection,
  word: (subject: string) => string,
  ...notes: (string | undefined)[]
): string {
  const [first, aside] = headline(selection.totals, word);
  const place = placeLine(selection.directory, aside);
  if (notes.filter(Boolean).length < 2) return lines(first, place, sampleLine(selection, WIDTH), ...notes);
  // With two notes there is no line to spare, so the place and the sample share one.
  const start = `In ${shorten(shown(selection.directory), 32)}: `;
  return lines(
    first,
    aside ? place : start + sampleLine(selection, WIDTH - Bun.stringWidth(start)),
    ...notes,
  );
}

/** The same, with room left on its first line for the note. */
const undoableQuestion: typeof question = (selection, word, ...notes) =>
  question(selection, (subject) => word(subject) + UNDO_NOTE, ...notes).replace(/ \(can be undone\)$/m, '');

/** Asks to confirm a deletion. */
export function deleteQuestion(selection: Selection, permanent: boolean): string {
  const { keep, trashInWorkTree } = selection;
  const passed = countPassed(selection.passedOver);
  const rule =
    keep &&
    `Keeps ${KEEP_RULES[keep]} of each group${passed > 0 ? `, and ${formatCount(passed, 'needed file')}` : ''}.`;
  const trashNote = trashInWorkTree ? WORK_TREE_NOTE : SPACE_NOTE;
  const briefly = trashInWorkTree ? '`git clean -x` empties the trash.' : 'Emptying the trash frees space.';
  const ruleLine =
    keep &&
    rule &&
    fitting(
      `${rule} ${briefly}`,
      trashInWorkTree ? `Keeps ${KEEP_RULES[keep]} of each group. ${briefly}` : rule,
    );
  const warning = warningLine(selection);
  return permanent
    ? question(selection, (subject) => `Delete ${subject}? This cannot be undone.`, rule, warning)
    : undoableQuestion(
        selection,
        (subject) => `Move ${subject} to the trash?`,
        ruleLine ?? trashNote,
        warning,
      );
}

/** Asks to confirm a move. */
export function moveQuestion(selection: MoveSelection): string {
  const { directory, destination, clashes, copies, skippedCount, recent, trashInWorkTree, open } = selection;
  const word = (subject: string): string => {
    const room = WIDTH - Bun.stringWidth(`Move ${subject} to ?${UNDO_NOTE}`);
    return destination === directory
      ? `Move or rename ${subject}?`
      : `Move ${subject} to ${shorten(shown(destination), Math.max(room, 16))}?`;
  };
  const copyNote = trashInWorkTree
    ? 'Originals go to a trash in a repository, which `git clean -x` empties.'
    : `${number(copies)} will be copied to another mount; originals go to the trash.`;
  const warnings = [
    open && openWordings(open)[2],
    clashes > 0 && `${number(clashes)} left out, as the new name is taken`,
    skippedCount > clashes && `${number(skippedCount - clashes)} skipped`,
    recent > 0 && `${number(recent)} changed in the last hour`,
  ].filter(Boolean);
  const wordings = warnings.map(
    (_warning, dropped) => `Warning: ${warnings.slice(0, warnings.length - dropped).join('; ')}.`,
  );
  return undoableQuestion(
    selection,
    word,
    copies > 0 ? copyNote : undefined,
    wordings.length > 0 ? fitting(...wordings) : undefined,
  );
}

/** Asks to confirm emptying the trash. `origins` describes its first operations. */
export function emptyQuestion(
  totals: Totals,
  operations: number,
  origins: readonly string[],
  open: InUse | undefined,
): string {
  const [first, aside] = headline(totals, (subject) => `Erase ${subject}? This cannot be undone.`);
  const scope = `${aside ? `${aside}, in` : 'In'} the trash, from ${formatCount(operations, 'deletion')}`;
  const latest = origins.slice(0, open ? 1 : 2);
  return lines(
    first,
    scope + (operations > latest.length ? '. The latest:' : ':'),
    ...latest.map((line) => shorten(line, WIDTH)),
    open && fitting(...openWordings(open).map((words) => `Warning: ${words}.`)),
  );
}
