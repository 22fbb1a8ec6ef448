import { formatBytes, formatCount } from '@askfirst/core';
import * as z from 'zod';
import { shown } from '../disk/names.ts';
import { listed } from '../disk/problems.ts';
import type { Condition } from '../trash/condition.ts';
import type { Operation } from '../trash/operations.ts';
import type { Restoration } from '../trash/restoration.ts';
import { problems } from './fields.ts';
import { number, problemLines } from './phrases.ts';

/** The result of `restore_files`. */
export const RESTORE_RESULT = {
  status: z.enum(['restored', 'partly_restored', 'nothing_restored']).describe('What this call did'),
  partial: z.literal(true).optional().describe('Present if some or all of what was asked for is not back'),
  operation: z.string().describe('The deletion or move'),
  directory: z.string().describe('The folder that paths are relative to'),
  restored: z.int().describe('Files, links and whole folders that this call put back'),
  bytes: z.int().describe('Their size'),
  already_restored: z.int().describe('How many were put back before this call'),
  remaining: z.int().describe('How many can still be restored'),
  missing: z.int().describe('How many can neither be restored, nor are in their old place'),
  collisions: problems('What stays where it is because its old name is taken'),
  collision_count: z.int().describe('How many names were taken'),
  failed: problems('What could not be put back for another reason'),
  failed_count: z.int().describe('How many could not be put back'),
  notes: z.array(z.string()).describe('Warnings and next steps'),
};

/** The result of a restore. */
export type RestoreResult = z.output<z.ZodObject<typeof RESTORE_RESULT>>;

/** Says what of an operation cannot be restored, if that is not simply because it was emptied. */
export function lossNote({ destination }: Operation, condition: Condition): string | undefined {
  const { problem, missing, deleted, absent, hasFolder } = condition;
  if (problem) return `Not all of it can be checked: ${problem}.`;
  if (condition.mayBeMore)
    return `At least ${number(deleted)} are gone. It was cut off before it could record how many more.`;
  if (missing === 0) return undefined;
  const count = `${number(missing)} of ${number(deleted)} are missing`;
  if (!hasFolder)
    return `${count}: the operation's folder is not in the trash. It was moved or wiped, or its disk is not mounted.`;
  const such = absent.length > 0 ? `, such as ${absent.map((path) => listed(shown(path))).join(', ')}` : '';
  return destination === undefined
    ? `${count} from the trash, and are not in their old place as they were${such}. An emptying that was killed, or another program, may have erased them.`
    : `${count} from where they were moved to${such}. They were since moved on, deleted or replaced, or their disk is not mounted.`;
}

function whyNothing({ permanent }: Operation, { deleted, restored, emptied, missing }: Condition): string {
  if (permanent) return 'It was a permanent delete, which cannot be undone.';
  if (deleted === 0) return 'It had taken nothing, so there is nothing to put back.';
  const counts = `${number(restored)} restored earlier, ${number(emptied)} emptied`;
  return emptied + missing === 0
    ? `All of it is back already: ${counts}.`
    : `It has nothing left to restore: ${counts}.`;
}

/** What came back. `condition` is that of the operation afterwards. */
export function restoreResult(operation: Operation, tally: Restoration, condition: Condition): RestoreResult {
  const { restored, bytes, collisions, failed } = tally;
  const loss = lossNote(operation, condition);
  const whole = collisions.count + failed.count === 0 && !loss;
  const isLost = restored === 0 && (operation.permanent || condition.emptied > 0);
  const notes = [
    restored + condition.restorable === 0 && !condition.problem && whyNothing(operation, condition),
    loss,
    collisions.count > 0 && 'Nothing was overwritten. Move or rename what is in the way, then restore again.',
    tally.matchedNothing && condition.restorable > 0 && 'read_operation lists what it holds.',
  ];
  return {
    status: restored === 0 ? 'nothing_restored' : whole ? 'restored' : 'partly_restored',
    ...((!whole || isLost) && { partial: true }),
    operation: operation.id,
    directory: shown(operation.directory),
    restored,
    bytes,
    already_restored: condition.restored - restored,
    remaining: condition.restorable,
    missing: condition.missing,
    collisions: collisions.first,
    collision_count: collisions.count,
    failed: failed.first,
    failed_count: failed.count,
    notes: notes.filter((note) => typeof note === 'string'),
  };
}

/** The result as text. */
export function describeRestore(result: RestoreResult): string {
  const rest = result.remaining > 0 ? ` Still to be restored: ${number(result.remaining)}.` : '';
  return [
    `Restored ${formatCount(result.restored, 'item')} (${formatBytes(result.bytes)}) of operation ${result.operation} to ${result.directory}.${rest}`,
    ...problemLines('Collisions', result.collisions, result.collision_count),
    ...problemLines('Not restored', result.failed, result.failed_count),
    ...result.notes,
  ].join('\n');
}
