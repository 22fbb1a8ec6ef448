import { ToolError, type UndoContext, type User } from '@askfirst/core';
import { Pace } from '../disk/pace.ts';
import type { Operation, Operations } from '../trash/operations.ts';
import { Restoration } from '../trash/restoration.ts';
import type { RestoreRequest } from '../trash/restore.ts';
import { describeRestore, type RestoreResult, restoreResult } from '../wording/restores.ts';

async function restored(
  operations: Operations,
  operation: Operation,
  request: RestoreRequest,
): Promise<RestoreResult> {
  if (operation.status === 'running')
    throw new ToolError(`Operation ${operation.id} is still running. Try again once it has ended.`);
  const { restore } = await import('../trash/restore.ts');
  const tally = new Restoration();
  const result = restoreResult(operation, tally, await restore(operation, operations, request, tally));
  if (tally.matchedNothing)
    throw new ToolError(describeRestore(result), { status: 'no_match', operation: operation.id });
  return result;
}

/** Whether all of an operation is back after a restore. */
export function isWhole({ partial, remaining }: RestoreResult): boolean {
  return !partial && remaining === 0;
}

/** Restores an operation by its own id. Once all of it is back, its line in the trail counts as undone. */
export async function restoreAndClose(
  operations: Operations,
  operation: Operation,
  request: RestoreRequest,
  user?: User,
): Promise<RestoreResult> {
  const result = await restored(operations, operation, request);
  const back = result.restored + result.already_restored;
  if (isWhole(result))
    await operations.close(operation, { deleted: Math.max(operation.deleted, back), restored: back }, user);
  return result;
}

/** The `.undo()` of a deletion or a move. The person at the terminal is not bound by the roots that calls are. */
export async function undoOperation(operations: Operations, id: string, ctx: UndoContext): Promise<string> {
  const result = await restored(operations, await operations.get(id), {
    allows: () => true,
    pace: new Pace(),
  });
  if (isWhole(result)) return describeRestore(result);
  if (result.restored + result.already_restored === 0) throw new ToolError(describeRestore(result));
  ctx.markPartial();
  return describeRestore(result);
}
