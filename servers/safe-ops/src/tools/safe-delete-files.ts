import { choices, type Tool, tool } from '@askfirst/core';
import * as z from 'zod';
import { checkLists } from '../bounds/sizes.ts';
import { shown } from '../disk/names.ts';
import { Pace } from '../disk/pace.ts';
import { DELETE_RESULT, deleted, describeDeletion, dryRun, noMatch } from '../wording/deletions.ts';
import { entriesPhrase } from '../wording/phrases.ts';
import { modeQuestion } from '../wording/questions.ts';
import { deleteTerms } from '../wording/terms.ts';
import { isDryRun } from './mode.ts';
import { undoOperation } from './restoring.ts';
import { SELECTION_ARGS } from './selection-args.ts';
import type { Shared } from './shared.ts';

const MODES = choices({ delete: 'Delete them', 'dry-run': 'Only list them', cancel: 'Cancel' });

export const safeDeleteFiles = ({ host, bounds, operations, allowPermanent }: Shared): Tool =>
  tool('safe_delete_files')
    .title('Delete files safely')
    .describe(
      'Delete files under a folder, at any depth, once the user confirms the list. They go to a trash, from which ' +
        'restore_files puts them back; space is freed only when it is emptied. An entry must meet every condition ' +
        'given. Links are never followed. Use mode "dry-run" to preview, then pass its `plan` to delete exactly that list.',
    )
    .destructive()
    .input({
      directory: z.string().describe('The folder to delete from. "~/" is the home folder'),
      ...SELECTION_ARGS,
      duplicates: z
        .string()
        .optional()
        .describe(
          'The id of a result of find_duplicates for this `directory`. Only its spare copies then match',
        ),
      keep: z
        .enum(['oldest', 'newest', 'shortest_path'])
        .optional()
        .describe('With `duplicates`, which file of each group stays. The default is the oldest'),
      permanent: z
        .boolean()
        .default(false)
        .describe('Bypass the trash. It frees space at once and cannot be undone'),
      mode: MODES.optional().describe('What to do with the matches. If it is left out, the user is asked'),
    })
    .output(DELETE_RESULT, describeDeletion)
    .plan(async function* (request, ctx) {
      checkLists(request, bounds.maxFiles);
      const { listDeletions } = await import('../select/deletions.ts');
      using base = bounds.open(request.directory, request.paths ? 'take paths' : 'take matches');
      const pace = new Pace(ctx.signal, (seen) => ctx.progress(seen, undefined, 'Searching'));
      const selection = yield* listDeletions(base, request, { host, bounds, user: ctx.user, pace });
      const { entries, folders } = selection.totals;
      ctx.log.info(`Found ${entriesPhrase(entries, folders)} in ${shown(base.path)}`);
      return entries > 0 ? selection : ctx.finish(noMatch(selection, request.permanent));
    })
    .review(
      async (selection, { mode, permanent }, ctx) =>
        (await isDryRun(mode, () => ctx.ask.form(modeQuestion(selection), { mode: MODES }), 'deletion'))
          ? ctx.finish(dryRun(selection, permanent, ctx.plan.id))
          : undefined,
      { ownArgs: ['mode'] },
    )
    .confirm((selection, { permanent }) => {
      bounds.checkSelection(selection);
      return {
        ...deleteTerms(selection, permanent),
        needsReason: true,
        unattended: (!permanent || allowPermanent) && !bounds.isHome(selection.directory),
      };
    })
    .undo((operation: string, ctx) => undoOperation(operations, operation, ctx), {
      when: (_selection, { permanent }) => !permanent,
      idempotent: true,
    })
    .apply(async (selection, { permanent }, ctx) => {
      const { deletePlanned } = await import('../trash/delete.ts');
      const deletion = await deletePlanned(selection, permanent, { bounds, operations }, ctx);
      return deleted(selection, permanent, ctx.plan.id, deletion, host.commandLine);
    });
