import { type Tool, ToolError, tool } from '@askfirst/core';
import * as z from 'zod';
import { DUPLICATES_RESULT, describeDuplicates, duplicatesPage } from '../wording/duplicates.ts';
import { FILTER_ARGS } from './selection-args.ts';
import type { Shared } from './shared.ts';

export const findDuplicates = ({ host, bounds }: Shared): Tool =>
  tool('find_duplicates')
    .title('Find identical files')
    .describe(
      'Find groups of files with identical contents under a folder, from the one that wastes the most space. It passes ' +
        'over files that projects, applications and links need, and hard links are not duplicates. ' +
        "To keep one of each group and delete the rest, pass the result's id to safe_delete_files.",
    )
    .readOnly()
    .idempotent()
    .input({
      directory: z
        .string()
        .optional()
        .describe('The folder to search. "~" is the home folder. Needed unless `cursor` is given'),
      ...FILTER_ARGS,
      include_needed: z
        .boolean()
        .default(false)
        .describe(
          'Also compare tracked files, dependency and build folders, bundles and what links lead to. Deleting those breaks things',
        ),
      limit: z.int().min(1).max(100).default(20).describe('The most groups to give'),
      cursor: z
        .string()
        .optional()
        .describe('The `next_cursor` of the page before. It searches nothing again'),
    })
    .output(DUPLICATES_RESULT, describeDuplicates)
    .run(async ({ directory, limit, cursor, ...filter }, ctx) => {
      const { Scans } = await import('../duplicates/scans.ts');
      const scans = new Scans(host);
      if (cursor) {
        const [, id, start] = /^([\w-]+):(\d{1,9})$/.exec(cursor) ?? [];
        if (!id)
          throw new ToolError(
            'That is not a `next_cursor` of find_duplicates. Leave it out to search again.',
          );
        const [summary, offset] = [await scans.summary(id, ctx.user), Number(start)];
        return duplicatesPage(summary, { id, files: scans.files(id, offset, summary.files), offset, limit });
      }
      if (directory === undefined)
        throw new ToolError('Pass `directory`, the folder to search for duplicates.');
      const { findDuplicates: find, summarize } = await import('../duplicates/find.ts');
      using base = bounds.open(directory, 'search');
      const found = await find(base, { ...filter, folders: false }, bounds, ctx);
      const summary = summarize(found);
      if (summary.groups === 0) return duplicatesPage(summary);
      const id = await scans.save(ctx.user, summary, found.groups);
      return duplicatesPage(summary, { id, files: scans.files(id, 0, summary.files), offset: 0, limit });
    });
