import type { Confirmation } from '@askfirst/core';
import { shown } from '../disk/names.ts';
import { KEEP_RULES } from '../duplicates/rules.ts';
import type { MoveSelection } from '../move/item.ts';
import type { Selection } from '../select/selection.ts';
import { number } from './phrases.ts';
import { deleteQuestion, moveQuestion } from './questions.ts';
import { CANNOT_BE_UNDONE, passedOverNote, WORK_TREE_NOTE, warningOf } from './warnings.ts';

/** What an approver is shown: the question, and in full what it had to shorten. */
type Shown = Extract<Confirmation, { readonly message: string }>;

function warningsOf(selection: Selection, ...more: (string | false)[]): string[] {
  const all = [
    warningOf(selection)?.replace('Warning: ', ''),
    selection.trashInWorkTree && WORK_TREE_NOTE,
    ...more,
  ];
  return all.filter((warning) => typeof warning === 'string');
}

/** What the approver of a deletion sees. */
export function deleteTerms(selection: Selection, permanent: boolean): Shown {
  const { directory, keep } = selection;
  const passed = passedOverNote(selection);
  return {
    message: deleteQuestion(selection, permanent),
    facts: {
      Folder: shown(directory),
      ...(keep && { Keeps: `${KEEP_RULES[keep]} of each group` }),
      ...(passed && { 'Also keeps': passed }),
    },
    warnings: warningsOf(selection, permanent && CANNOT_BE_UNDONE),
    selectable: true,
  };
}

/** What the approver of a move sees. An entry that needs the name of one that is unticked stays too. */
export function moveTerms(selection: MoveSelection): Shown {
  const { directory, destination, clashes } = selection;
  return {
    message: moveQuestion(selection),
    facts: {
      Folder: shown(directory),
      ...(destination !== directory && { Destination: shown(destination) }),
    },
    warnings: warningsOf(selection, clashes > 0 && `${number(clashes)} left out, as the new name is taken.`),
    selectable: true,
  };
}
