import { type Tool, ToolError, tool, type User } from '@askfirst/core';
import * as z from 'zod';
import { checkLists } from '../bounds/sizes.ts';
import { shown } from '../disk/names.ts';
import { Pace } from '../disk/pace.ts';
import type { Operation } from '../trash/operations.ts';
import { Restoration } from '../trash/restoration.ts';
import type { RestoreRequest } from '../trash/restore.ts';
import { describeRestore, RESTORE_RESULT, type RestoreResult, restoreResult } from '../wording/restores.ts';
import type { Shared } from './shared.ts';

interface RestoreCall extends RestoreRequest {
  /** The tool or command, for the audit trail. */
  readonly tool: string;
  readonly user?: User;
}

/** Restores an operation, and records that in its counts and in the audit trail. */
export async function restoreAndRecord(
  { host, operations }: Pick<Shared, 'host' | 'operations'>,
  operation: Operation,
  { paths, allows, pace, ...caller }: RestoreCall,
): Promise<RestoreResult> {
  if (operation.status === 'running')
    throw new ToolError(`Operation ${operation.id} is still running. Try again once it has ended.`);
  const { restore } = await import('../trash/restore.ts');
  // Getting files back matters more than the record of it.
  const audit = (outcome: string, summary: string): Promise<unknown> =>
    host
      .audit({ ...caller, outcome, summary })
      .catch((error) => console.error(`The audit trail lacks a restore: ${error}`));
  const tally = new Restoration();
  await audit('started', `Restore operation ${operation.id} to ${shown(operation.directory)}`);
  const condition = await restore(operation, operations, { paths, allows, pace }, tally).catch(
    async (error) => {
      await audit(
        'failed',
        `Stopped after restoring ${tally.restored} of operation ${operation.id}: ${error}`,
      );
      throw error;
    },
  );
  const result = restoreResult(operation, tally, condition);
  await audit(result.status, describeRestore(result));
  if (tally.matchedNothing)
    throw new ToolError(describeRestore(result), { status: 'no_match', operation: operation.id });
  return result;
}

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
      const call = { tool: 'restore_files', user, paths, allows: (path: string) => bounds.holds(path), pace };
      return restoreAndRecord(shared, operation, call);
    });
