import { formatBytes, formatCount, printable, shorten } from '@askfirst/core';
import { shown } from '../disk/names.ts';
import type { InUse } from '../disk/open-files.ts';
import { listed } from '../disk/problems.ts';
import { countPassed, KEEP_RULES, NEEDS, type Need } from '../duplicates/rules.ts';
import type { Selection } from '../select/selection.ts';
import { fitting, number } from './phrases.ts';

/** Said instead of the note on space, where git could take the trash. */
export const WORK_TREE_NOTE = 'The trash is in a repository, so `git clean -x` would empty it.';

/** Said of whatever is erased for good. */
export const CANNOT_BE_UNDONE = 'This cannot be undone.';

const HIDDEN_NAMED = 5;

function sentence(...parts: (string | false | undefined)[]): string {
  return `Warning: ${parts.filter(Boolean).join('; ')}.`;
}

/** That files are open, from the fullest wording to the shortest. */
export function openWordings({ count, path, process }: InUse): string[] {
  const [name, holder] = [shown(path), printable(process)];
  const all = `${number(count)} ${count > 1 ? 'are' : 'is'} open`;
  const named = (subject: string): string =>
    `${subject} is open in ${holder}${count > 1 ? `, +${number(count - 1)} more` : ''}`;
  return [named(listed(name)), named(shorten(name, 20)), `${all} (${holder})`, all];
}

/** For a result, that erasing some open files has freed nothing yet. */
export function notFreedNote(open: InUse): string {
  return `${formatBytes(open.bytes)} is not freed until it is closed: ${openWordings(open)[0]}.`;
}

/** A stored plan that has no `git` keeps its question, or else its approval would lapse. */
function releasedWarning({ tracked = 0, maybeTracked = 0, recent }: Selection): string[] {
  const git =
    maybeTracked > 0
      ? `${number(tracked + maybeTracked)} may be in git`
      : tracked > 0 && `${number(tracked)} tracked by git`;
  const parts = [git, recent > 0 && `${number(recent)} changed in the last hour`].filter(Boolean);
  return parts.length > 0 ? [`Warning: ${parts.join(', ')}.`] : [];
}

/** What a person should know before they agree, from the fullest wording to the shortest. */
function wordings(selection: Selection): string[] {
  if (!selection.git) return releasedWarning(selection);
  const { uncommitted, untracked, unchecked, example } = selection.git;
  const first = !!selection.needed && `projects or links may need ${number(selection.needed)} of these`;
  const counts = [
    uncommitted > 0 && `${number(uncommitted)} uncommitted`,
    untracked > 0 && `${number(untracked)} untracked`,
  ].filter(Boolean);
  const lost = counts.length > 0 && `git cannot bring back ${counts.join(', ')}`;
  const name = shown(example ?? '');
  const more = uncommitted + untracked > 1 ? ', …' : '';
  const unknown = unchecked > 0 && `git could not check ${number(unchecked)}`;
  const recent = selection.recent > 0 && `${number(selection.recent)} changed in the last hour`;
  const [open, ...openBriefly] = selection.open ? openWordings(selection.open) : [];
  const lostBriefly = lost && `${lost} (${shorten(name, 28)}${more})`;
  if (!(first || lost || open || unknown || recent)) return [];
  return [
    sentence(first, lost && `${lost} (${listed(name)}${more})`, open, unknown, recent),
    sentence(first, lostBriefly, open, unknown || (!(first || lost || open) && recent)),
    ...openBriefly.map((briefly) => sentence(first, lost, briefly)),
    sentence(first, lost, openBriefly.at(-1), unknown),
    sentence(first || (open ? counts.join(', ') : lost), openBriefly.at(-1)),
  ];
}

/** The whole warning, for a result. */
export function warningOf(selection: Selection): string | undefined {
  return wordings(selection)[0];
}

/** As much of the warning as fits a line of a question. What git cannot bring back comes first. */
export function warningLine(selection: Selection): string | undefined {
  const all = wordings(selection);
  return all.length > 0 ? fitting(...all) : undefined;
}

/** For a deletion of duplicates, which file of each group stays. */
export function keepNote({ keep }: Selection): string | undefined {
  return keep && `Of each group of identical files, ${KEEP_RULES[keep]} stays.`;
}

/** For duplicates, what was left out because something needs it where it is. */
export function passedOverNote({ passedOver = {} }: Selection): string | false {
  const total = countPassed(passedOver);
  const kinds = Object.entries(passedOver).map(([need, count]) => `${number(count)} ${NEEDS[need as Need]}`);
  return (
    total > 0 && `Passed over ${formatCount(total, 'file')} that may be needed in place: ${kinds.join(', ')}.`
  );
}

function hiddenNote({ hidden, hiddenMatches = [] }: Selection): string | false {
  const advice = 'Pass `include_hidden: true` to include them.';
  if (hiddenMatches.length === 0) {
    const count = formatCount(hidden, 'hidden file or folder', 'hidden files and folders');
    return hidden > 0 && `Skipped ${count}. ${advice}`;
  }
  const names = hiddenMatches.slice(0, HIDDEN_NAMED).map(listed).join(', ');
  const more = hiddenMatches.length > HIDDEN_NAMED ? ' and more' : '';
  return `Hidden entries match, and were left out: ${names}${more}. ${advice}`;
}

/** What a search passed over, and how to take it in. */
export function searchNotes(selection: Selection): string[] {
  const { totals, passedFolders, protectedFolders = 0, inActiveProjects = 0 } = selection;
  return [
    passedOverNote(selection),
    inActiveProjects > 0 &&
      `Left out ${formatCount(inActiveProjects, 'match', 'matches')} whose project was modified more recently.`,
    hiddenNote(selection),
    totals.entries === 0 &&
      passedFolders > 0 &&
      `Only files were looked for, but the pattern fits ${formatCount(passedFolders, 'folder')}. Pass \`folders: true\` to match whole folders.`,
    totals.entries === 0 &&
      protectedFolders > 0 &&
      `The search stayed out of ${formatCount(protectedFolders, 'protected folder')}.`,
  ].filter((note) => note !== false);
}
