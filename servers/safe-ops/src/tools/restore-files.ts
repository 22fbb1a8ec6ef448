import { type Tool, tool } from '@askfirst/core';
import * as z from 'zod';
import { checkLists } from '../bounds/sizes.ts';
import { Pace } from '../disk/pace.ts';
import { describeRestore, RESTORE_RESULT } from '../wording/restores.ts';
import { restoreAndClose } from './restoring.ts';
import type { Shared } from './shared.ts';

export const restoreFiles = (shared: Shared): Tool =>
  tool('restore_files')
    .title('Undo a deletion or a move')
    .describe(
      'Put back what safe_delete_files moved to the trash, or what safe_move_files moved: all of an operation, or part. ' +
        'It remakes missing folders and never overwrites: what has a taken name stays where it is and is reported.',
    )
    .additive()
    .idempotent()
    .input({
      operation: z.string().describe('The id from safe_delete_files, safe_move_files or list_operations'),
      paths: z
        .array(z.string())
        .optional()
        .describe(
          "Only these literal old paths, relative to the operation's directory, and what was under them",
        ),
    })
    .output(RESTORE_RESULT, describeRestore)
    .run(async ({ operation: id, paths }, { user, signal, progress }) => {
      const { bounds, history } = shared;
      checkLists({ paths }, bounds.maxFiles);
      const pace = new Pace(signal, (done) => progress(done, undefined, 'Restoring'));
      const operation = await history.find(id, user, pace);
      bounds.checkHolds(operation.directory);
      const request = { paths, allows: (path: string) => bounds.holds(path), pace };
      return restoreAndClose(shared.operations, operation, request, user);
    });
