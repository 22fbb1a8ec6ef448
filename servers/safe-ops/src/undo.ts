import { type Command, expandHome, ToolError } from '@askfirst/core';
import { rootsOf } from './bounds/bounds.ts';
import { shown } from './disk/names.ts';
import { Pace } from './disk/pace.ts';
import { resolved } from './disk/resolver.ts';
import { isWhole, restoreAndClose } from './tools/restoring.ts';
import { History } from './trash/history.ts';
import { type Operation, Operations } from './trash/operations.ts';
import { undoCommand } from './wording/lists.ts';
import { describeRestore } from './wording/restores.ts';

/** The last operation that has not been undone. If it cannot be, an older one is offered, never guessed at. */
async function lastOperation(
  history: History,
  operations: Operations,
  pace: Pace,
  commandLine: string,
): Promise<Operation> {
  const { conditionOf } = await import('./trash/condition.ts');
  let lost: string | undefined;
  for await (const operation of history.newestFirst({}, pace)) {
    const { id, status, permanent, destination } = operation;
    const { hasFolder, deleted, restored, restorable, missing, problem } = await conditionOf(
      operation,
      operations,
      pace,
    );
    // A kill can leave an operation with all its files in place, and only its clearing up to do.
    const isUnfinished = hasFolder && !permanent && missing === 0;
    if (status === 'running' || restorable > 0 || problem || isUnfinished) {
      if (!lost) return operation;
      throw new ToolError(
        `${lost} To restore the one before it, from ${shown(operation.directory)}, run ${undoCommand(commandLine, id)}.`,
      );
    }
    // A permanent delete that was killed on a full disk may have counted nothing.
    if (restored > 0 || (deleted === 0 && !(permanent && status === 'interrupted'))) continue;
    lost ??=
      destination === undefined
        ? `The last deletion, ${id}, ${permanent ? 'was permanent' : 'is no longer in the trash'}, so it cannot be undone.`
        : `The last move, ${id}, cannot be undone: its files have gone from their new place, or their originals from the trash.`;
  }
  throw new ToolError(lost ?? 'There is nothing to undo: the trash is empty.');
}

/**
 * Restores by an operation's id, which also works for one that the store has lost, or that has no line to undo.
 * The person at the terminal is not bound by the roots that calls are.
 */
export const undo: Command<{ readonly root: readonly string[] }> = {
  description: 'Undo the last deletion or move, or the one named',
  usage: '[OPERATION|ID...]',
  onlyFor: (args) => args.length < 2 && !/^\d+$/.test(args[0] ?? ''),
  async run({ args: [id], options, host, print }) {
    const [operations, pace] = [new Operations(host), new Pace()];
    const roots = [...options.root.map((root) => resolved(expandHome(root))), ...rootsOf([])];
    const history = new History(operations, host, roots);
    const operation =
      id === undefined
        ? await lastOperation(history, operations, pace, host.commandLine)
        : await history.find(id, undefined, pace);
    // Getting files back matters more than the record of it.
    const audit = (outcome: string, summary: string): Promise<unknown> =>
      host
        .audit({ tool: 'undo', outcome, summary })
        .catch((error) => console.error(`The audit trail lacks a restore: ${error}`));
    await audit('started', `Restore operation ${operation.id} to ${shown(operation.directory)}`);
    const result = await restoreAndClose(operations, operation, { allows: () => true, pace }).catch(
      async (error) => {
        await audit('failed', `Stopped restoring operation ${operation.id}: ${error}`);
        throw error;
      },
    );
    await audit(result.status, describeRestore(result));
    print(describeRestore(result));
    return isWhole(result) ? 0 : 1;
  },
};
