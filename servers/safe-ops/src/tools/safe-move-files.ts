import { choices, type Tool, tool } from '@askfirst/core';
import * as z from 'zod';
import { checkLists } from '../bounds/sizes.ts';
import { Pace } from '../disk/pace.ts';
import { describeMove, MOVE_RESULT, moveDryRun, moved, nothingToMove } from '../wording/moves.ts';
import { modeQuestion } from '../wording/questions.ts';
import { moveTerms } from '../wording/terms.ts';
import { isDryRun } from './mode.ts';
import { undoOperation } from './restoring.ts';
import { SELECTION_ARGS } from './selection-args.ts';
import type { Shared } from './shared.ts';

const MODES = choices({ move: 'Move them', 'dry-run': 'Only list them', cancel: 'Cancel' });

const MOVE = z.object({
  from: z.string().describe('A literal path under `directory`'),
  to: z
    .string()
    .describe('Its new path, relative to `directory` or absolute. End it in "/" to keep the name'),
});

export const safeMoveFiles = ({ host, bounds, operations }: Shared): Tool =>
  tool('safe_move_files')
    .title('Move or rename files safely')
    .describe(
      'Move or rename files and folders, once the user confirms the list. Give `to` to move what matches into a folder, ' +
        'or `moves` to give each its new name; swaps and chains work. It never overwrites, makes missing folders, and ' +
        'restore_files undoes it. Use mode "dry-run" to preview, then pass its `plan` to move exactly that list.',
    )
    .destructive()
    .input({
      directory: z.string().describe('The folder to move from. "~/" is the home folder'),
      to: z
        .string()
        .optional()
        .describe(
          'The folder for the matches, relative to `directory` or absolute. They keep their paths under it',
        ),
      flatten: z.boolean().default(false).describe('Put every match directly in `to`, without its folders'),
      moves: z.array(MOVE).optional().describe('Old and new names, instead of `to`. All apply at once'),
      ...SELECTION_ARGS,
      mode: MODES.optional().describe('What to do with the matches. If it is left out, the user is asked'),
    })
    .output(MOVE_RESULT, describeMove)
    .plan(async function* (request, ctx) {
      checkLists(request, bounds.maxFiles);
      const { listMoves } = await import('../move/plan.ts');
      using base = bounds.open(
        request.directory,
        request.paths || request.moves ? 'take paths' : 'take matches',
      );
      const pace = new Pace(ctx.signal, (seen) => ctx.progress(seen, undefined, 'Searching'));
      const selection = yield* listMoves(base, request, { host, bounds, pace });
      if (selection.totals.entries > 0) return selection;
      return ctx.finish(nothingToMove(selection, request.moves !== undefined));
    })
    .review(
      async (selection, { mode }, ctx) =>
        (await isDryRun(mode, () => ctx.ask.form(modeQuestion(selection), { mode: MODES }), 'move'))
          ? ctx.finish(moveDryRun(selection, ctx.plan.id))
          : undefined,
      { ownArgs: ['mode'] },
    )
    .confirm((selection) => {
      bounds.checkSelection(selection);
      return {
        ...moveTerms(selection),
        needsReason: true,
        unattended: !bounds.isHome(selection.directory),
      };
    })
    .undo((operation: string, ctx) => undoOperation(operations, operation, ctx), { idempotent: true })
    .apply(async (selection, _args, ctx) => {
      const { movePlanned } = await import('../move/move.ts');
      const report = await movePlanned(selection, { bounds, operations }, ctx);
      return moved(selection, ctx.plan.id, report, host.commandLine);
    });
