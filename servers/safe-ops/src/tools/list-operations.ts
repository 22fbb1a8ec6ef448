import { formatBytes, printable, shorten, type Tool, tool } from '@askfirst/core';
import * as z from 'zod';
import { shown } from '../disk/names.ts';
import { Pace } from '../disk/pace.ts';
import { listed } from '../disk/problems.ts';
import type { Condition } from '../trash/condition.ts';
import { type Operation, STATUSES } from '../trash/operations.ts';
import { number } from '../wording/phrases.ts';
import { lossNote } from '../wording/restores.ts';
import type { Shared } from './shared.ts';

const OPERATION = z.object({
  operation: z.string().describe('Its id'),
  kind: z.enum(['delete', 'move']).describe('What it did'),
  time: z.string().describe('When it started, in ISO 8601'),
  status: z
    .enum(STATUSES)
    .describe('"interrupted" means that it was stopped half way, by a crash or a fault'),
  directory: z.string().describe('The folder that it took from'),
  destination: z.string().optional().describe('For a move into a folder, that folder'),
  reason: z.string().describe('Why it was approved'),
  permanent: z.boolean().describe('Whether it bypassed the trash'),
  sample: z.array(z.string()).describe('The start of its list'),
  planned: z.int().describe('Files, links and whole folders on its list'),
  deleted: z.int().describe('How many were deleted, or moved'),
  restored: z.int().describe('How many were put back'),
  emptied: z.int().describe('How many were erased from the trash'),
  restorable: z.int().describe('How many can be put back now, checked against the disk'),
  restorable_bytes: z.int().describe('Their size'),
  adopted: z
    .boolean()
    .optional()
    .describe('Whether the store had lost it, so that it was rebuilt from the trash'),
  note: z.string().optional().describe('Why some cannot be restored or counted'),
});
type Listed = z.output<typeof OPERATION>;

function summarize(operation: Operation, condition: Condition): Listed {
  const { id, status, permanent, planned, directory, destination, adopted } = operation;
  return {
    operation: id,
    kind: destination === undefined ? 'delete' : 'move',
    time: new Date(operation.startedAt).toISOString(),
    status,
    directory: listed(shown(operation.directory)),
    destination: destination && destination !== directory ? listed(shown(destination)) : undefined,
    reason: shorten(operation.reason, 200),
    permanent,
    sample: operation.sample.map((name) => shorten(name, 60)),
    planned,
    deleted: condition.deleted,
    restored: condition.restored,
    emptied: condition.emptied,
    restorable: condition.restorable,
    restorable_bytes: condition.restorableBytes,
    adopted,
    note: lossNote(operation, condition),
  };
}

function describe(each: Listed): string {
  const how = each.kind === 'move' ? 'moved' : each.permanent ? 'deleted for good' : 'moved to the trash';
  return [
    `${each.operation}  ${each.time}  ${each.status}  ${each.directory}`,
    `  ${number(each.deleted)} of ${number(each.planned)} ${how}: ${each.sample.join(', ')}${each.planned > each.sample.length ? ', …' : ''}`,
    `  Reason: ${printable(each.reason) || 'not on record'}`,
    ...(each.adopted ? ['  The store had lost it, so its counts start from what the trash held.'] : []),
    `  Restorable: ${number(each.restorable)} (${formatBytes(each.restorable_bytes)}). Restored: ${number(each.restored)}. Emptied: ${number(each.emptied)}.`,
    ...(each.note ? [`  ${each.note}`] : []),
  ].join('\n');
}

export const listOperations = ({ operations, history }: Shared): Tool =>
  tool('list_operations')
    .title('List deletions and moves')
    .describe(
      'List past deletions and moves, newest first: what went, when, why, and what can still be restored.',
    )
    .readOnly()
    .idempotent()
    .input({
      limit: z.int().min(1).max(40).default(20).describe('The most operations to give'),
      cursor: z.string().optional().describe('The `next_cursor` of the page before'),
    })
    .output(
      {
        operations: z.array(OPERATION).describe('Newest first'),
        next_cursor: z.string().optional().describe('Pass it as `cursor` for older operations'),
      },
      ({ operations: page, next_cursor }) =>
        (page.map(describe).join('\n') || 'Nothing has been deleted or moved.') +
        (next_cursor ? `\nFor older ones, call again with cursor: "${next_cursor}".` : ''),
    )
    .run(async ({ limit, cursor }, { user, signal }) => {
      const { conditionOf } = await import('../trash/condition.ts');
      const pace = new Pace(signal);
      const after = cursor ? await operations.get(cursor, user) : undefined;
      const page: Listed[] = [];
      for await (const operation of history.newestFirst({ user, after }, pace)) {
        if (page.length === limit) return { operations: page, next_cursor: page.at(-1)?.operation };
        page.push(summarize(operation, await conditionOf(operation, operations, pace)));
      }
      return { operations: page };
    });
