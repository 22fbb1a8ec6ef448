import * as z from 'zod';
import { shown } from '../disk/names.ts';
import type { Selection } from '../select/selection.ts';
import type { DeleteReport } from '../trash/delete.ts';
import { amount, describeList, LIST_FIELDS, listFields, nothingFound, ran, undoNote } from './lists.ts';
import { SPACE_NOTE } from './phrases.ts';
import { keepNote, notFreedNote, WORK_TREE_NOTE, warningOf } from './warnings.ts';

const STAYED = 'Not deleted';

/** The result of `safe_delete_files`. */
export const DELETE_RESULT = {
  status: z
    .enum(['deleted', 'dry_run', 'no_match'])
    .describe('How the call ended. After "deleted", `partial` says whether any stayed'),
  ...LIST_FIELDS,
  deleted: z.int().describe('How many of `matched` went'),
  permanent: z.boolean().describe('Whether the deletion bypasses the trash'),
};

/** The result of a deletion. */
export type DeleteResult = z.output<z.ZodObject<typeof DELETE_RESULT>>;

/** Nothing matched. */
export function noMatch(selection: Selection, permanent: boolean): DeleteResult {
  return { ...nothingFound(selection), deleted: 0, permanent };
}

/** What would go. */
export function dryRun(selection: Selection, permanent: boolean, plan: string): DeleteResult {
  const fate = permanent ? 'be deleted for good' : 'go to the trash';
  const notes = [
    warningOf(selection),
    keepNote(selection),
    selection.trashInWorkTree && WORK_TREE_NOTE,
    !permanent && SPACE_NOTE,
    `To delete exactly this list, call safe_delete_files with plan: "${plan}". read_plan gives all of it.`,
  ];
  const summary = `Dry run, nothing changed: ${amount(selection.totals)} in ${shown(selection.directory)} would ${fate}.`;
  return { status: 'dry_run', summary, ...listFields(selection, notes), deleted: 0, permanent, plan };
}

/** What went. If nothing did, it throws. */
export function deleted(
  selection: Selection,
  permanent: boolean,
  plan: string,
  report: DeleteReport,
  commandLine: string,
): DeleteResult {
  const directory = shown(selection.directory);
  const what = `${amount(report.done)} from ${directory}`;
  const trashNotes = [
    report.trashInWorkTree && WORK_TREE_NOTE,
    SPACE_NOTE,
    undoNote(commandLine, report.operation),
  ];
  const result = ran(selection, report, {
    plan,
    went: permanent ? `Deleted ${what} for good` : `Moved ${what} to the trash`,
    attempt: `The deletion from ${directory}`,
    stayed: STAYED,
    notes: [
      keepNote(selection),
      ...(permanent ? [report.stillOpen && notFreedNote(report.stillOpen)] : trashNotes),
    ],
  });
  return { status: 'deleted', ...result, deleted: report.done.entries, permanent };
}

/** The result as text. */
export function describeDeletion(result: DeleteResult): string {
  return describeList(result, STAYED);
}
