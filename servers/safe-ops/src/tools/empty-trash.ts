import { formatBytes, formatCount, parseDuration, type Tool, ToolError, tool } from '@askfirst/core';
import * as z from 'zod';
import { EntryError, explain } from '../disk/errors.ts';
import { shown } from '../disk/names.ts';
import { inUse } from '../disk/open-files.ts';
import { Pace } from '../disk/pace.ts';
import { Problems } from '../disk/problems.ts';
import { noTotals } from '../select/entry.ts';
import { LEFT_OUT, leftOutNote, problems } from '../wording/fields.ts';
import { problemLines } from '../wording/phrases.ts';
import { emptyQuestion } from '../wording/questions.ts';
import { CANNOT_BE_UNDONE, notFreedNote } from '../wording/warnings.ts';
import type { Shared } from './shared.ts';

const RESULT = {
  status: z.enum(['emptied', 'no_match']).describe('How the call ended'),
  partial: z.literal(true).optional().describe('Present if only part of the list was erased'),
  left_out: LEFT_OUT,
  operations: z.int().describe('How many deletions were on the list'),
  files: z.int().describe('Files erased, counting those inside folders'),
  bytes: z.int().describe('The space freed. A file that has another name elsewhere, or is open, frees none'),
  skipped: problems('Operations that were kept off the list'),
  skipped_count: z.int().describe('How many were kept off the list'),
  failed: problems('What stays in the trash'),
  failed_count: z.int().describe('How many stay'),
  notes: z.array(z.string()).optional().describe('Warnings and next steps'),
};

function describe(result: z.output<z.ZodObject<typeof RESULT>>): string {
  return [
    result.status === 'no_match'
      ? 'Nothing in the trash matches, so nothing changed.'
      : `Erased ${formatCount(result.files, 'file')} of ${formatCount(result.operations, 'deletion')}, freeing ${formatBytes(result.bytes)}.`,
    ...problemLines('Still in the trash', result.failed, result.failed_count),
    ...problemLines('Skipped', result.skipped, result.skipped_count),
    ...(result.notes ?? []),
  ].join('\n');
}

export const emptyTrash = ({ bounds, operations, history, allowPermanent }: Shared): Tool =>
  tool('empty_trash')
    .title('Empty the trash')
    .describe(
      "Erase files from safe-ops' trash for good, once the user confirms, to free their space. " +
        'With no arguments it takes everything. Nothing leaves the trash by itself.',
    )
    .destructive()
    .input({
      operation: z.string().optional().describe('Only this deletion, by its id from list_operations'),
      older_than: z
        .string()
        .optional()
        .describe('Only deletions made longer ago than this, such as "7d". "m" is minutes'),
    })
    .output(RESULT, describe)
    .plan(async function* ({ operation: id, older_than }, ctx) {
      const before =
        older_than === undefined ? Number.POSITIVE_INFINITY : Date.now() - parseDuration(older_than);
      const { formerPath, isOfOperations, measureContents, OUTSIDE, openInTrash } = await import(
        '../trash/empty.ts'
      );
      const pace = new Pace(ctx.signal, (seen) => ctx.progress(seen, undefined, 'Measuring the trash'));
      const after = Number.isFinite(before) ? { startedAt: before, id: '' } : undefined;
      const candidates =
        id === undefined
          ? history.newestFirst({ user: ctx.user, after, inTrash: true }, pace)
          : [await history.find(id, ctx.user, pace)];
      const [totals, skips] = [noTotals(), new Problems()];
      const found = new Set<string>();
      for await (const operation of candidates) {
        if (pace.overdue()) await pace.pause();
        if (operation.startedAt >= before) continue;
        try {
          if (operation.status === 'running') throw new EntryError('it is still running');
          const value = await measureContents(operation, pace);
          if (value.entries === 0) continue;
          if (!bounds.holds(operation.directory)) throw new EntryError(OUTSIDE);
          found.add(operation.id);
          totals.files += value.files;
          totals.entries += value.files;
          totals.bytes += value.bytes;
          totals.linkedBytes += value.linkedBytes;
          yield {
            label: `${shown(operation.directory)}/ (${formatCount(value.files, 'file')} deleted from it by ${operation.id})`,
            value,
          };
        } catch (error) {
          skips.add(operation.id, explain(error));
        }
      }
      const skipped = { skipped: skips.first, skipped_count: skips.count };
      if (found.size > 0) {
        const open = [...(await openInTrash()).values()].filter(({ path }) => isOfOperations(path, found));
        return { totals, open: inUse(open, formerPath), ...skipped };
      }
      return ctx.finish({
        status: 'no_match',
        operations: 0,
        files: 0,
        bytes: 0,
        failed: [],
        failed_count: 0,
        ...skipped,
      });
    })
    .confirm(async ({ totals, open }, _args, { plan }) => {
      const origins = (await plan.items(0, 2)).map(({ label }) => label);
      return {
        message: emptyQuestion(totals, plan.count, origins, open),
        warnings: [CANNOT_BE_UNDONE, ...(open ? [notFreedNote(open)] : [])],
        selectable: true,
        needsReason: true,
        unattended: allowPermanent,
      };
    })
    .apply(async ({ skipped, skipped_count }, _args, ctx) => {
      const { emptyPlanned } = await import('../trash/empty.ts');
      const { files, bytes, erased, failed, stillOpen } = await emptyPlanned({ bounds, operations }, ctx);
      const failures = { failed: failed.first, failed_count: failed.count };
      if (failed.count > 0 && files + erased === 0) {
        const lines = [
          'Nothing was erased.',
          ...problemLines('Still in the trash', failed.first, failed.count),
        ];
        throw new ToolError(lines.join('\n'), { status: 'failed', ...failures });
      }
      if (files + erased === 0)
        throw new ToolError('Nothing was erased: all of it was restored or emptied after the question.', {
          status: 'failed',
        });
      const notes = [
        ctx.leftOut > 0 && leftOutNote(ctx.leftOut),
        stillOpen && notFreedNote(stillOpen),
      ].filter((note) => typeof note === 'string');
      return {
        status: 'emptied',
        ...(failed.count > 0 && { partial: true }),
        ...(ctx.leftOut > 0 && { left_out: ctx.leftOut }),
        ...(notes.length > 0 && { notes }),
        operations: ctx.plan.count,
        files,
        bytes,
        skipped,
        skipped_count,
        ...failures,
      };
    });
