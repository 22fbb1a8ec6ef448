import { printable, type Tool, tool } from '@askfirst/core';
import * as z from 'zod';
import type { Readers } from '../reader/readers.ts';
import {
  COVERAGE,
  cursor,
  describeTotal,
  FILTER,
  field,
  indent,
  JOIN,
  RESULT,
  withCoverage,
} from './shared.ts';

const hit = z.object({
  app: z.string(),
  file: z.string(),
  line: z.int().describe('The first matching line, from 1'),
  text: z
    .string()
    .optional()
    .describe('The whole entry, unless fields were asked for; long lines are clipped and stacks folded'),
  fields: z.record(z.string(), z.string().nullable()).optional(),
  time: RESULT.time.describe('ISO, in UTC'),
  level: RESULT.level,
  before: z.array(z.string()).optional(),
  after: z.array(z.string()).optional(),
});

function show({
  app,
  file,
  line,
  text,
  fields = {},
  time,
  level,
  before = [],
  after = [],
}: z.infer<typeof hit>): string {
  const aside = (lines: string[]): string[] => lines.map((context) => indent(`| ${context}`));
  return [
    [`${app}/${file}:${line}`, time, level].filter(Boolean).join(' '),
    ...aside(before),
    indent(
      text ??
        Object.entries(fields)
          .map(
            ([name, value]) =>
              `${printable(name)}=${value !== null && /^[^\s"]+$/.test(value) ? value : JSON.stringify(value)}`,
          )
          .join(' '),
    ),
    ...aside(after),
  ].join('\n');
}

/** `search_log`: whole entries that match a filter. */
export const searchLog = (readers: Readers): Tool =>
  tool('search_log')
    .title('Search logs')
    .describe(
      'Find whole log entries, stack traces included, merged by time across apps and rotated files. ' +
        'Give a request id as keyword to trace it through services. total and levels count every match, not only this page.',
    )
    .readOnly()
    .idempotent()
    .input({
      ...FILTER,
      limit: z
        .int()
        .min(1)
        .max(50)
        .optional()
        .describe('Default: 50, or as many as fit in about 2,000 tokens'),
      order: z.enum(['oldest', 'newest']).default('oldest').describe('Which come first'),
      context: z.int().min(0).max(20).default(0).describe('Lines to add before and after each entry'),
      cursor,
      fields: z
        .array(field)
        .min(1)
        .max(20)
        .optional()
        .describe('Return these fields of each hit in place of its text'),
      ...JOIN,
    })
    .output(
      {
        app: z.string().optional().describe('As given'),
        date: z.string().optional().describe('As given'),
        keyword: z.string().optional().describe('As given'),
        total: RESULT.total,
        levels: RESULT.levels,
        hits: z.array(hit).describe('One page of the matches'),
        next_cursor: RESULT.nextCursor,
        ...COVERAGE,
      },
      (result) =>
        withCoverage(
          [`Found ${describeTotal(result.total, result.levels)}.`, ...result.hits.map(show)],
          result,
        ),
    )
    .run(async (args, ctx) => {
      const { app, date, keyword } = args;
      return { app, date, keyword, ...(await readers.run('search', args, ctx)) };
    });
