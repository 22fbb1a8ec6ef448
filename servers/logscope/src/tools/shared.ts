import { formatBytes, formatCount } from '@askfirst/core';
import * as z from 'zod';
import { LEVELS } from '../formats/levels.ts';
import type { Coverage } from '../query/scan.ts';

/** The most characters of each kind of argument. */
export const LONGEST = {
  name: 1000,
  path: 4096,
  text: 2000,
  time: 100,
  field: 200,
  id: 200,
  cursor: 8000,
} as const;
const MOST_CONDITIONS = 50;

/** A field's name, as an argument. */
export const field = z.string().min(1).max(LONGEST.field);

/** A `next_cursor`, as an argument. */
export const cursor = z.string().max(LONGEST.cursor).optional().describe('A next_cursor');

/** A period to compare with, as an argument. */
export const baseline = z
  .string()
  .max(2 * LONGEST.time)
  .optional()
  .describe('A period to compare with: a duration just before since ("1h"), a date, or "START/END"');

/** A day, as an argument. */
export const date = z.string().regex(/^\d{4}-\d\d-\d\d$/, 'Write it as YYYY-MM-DD');

/** The arguments by which every tool selects entries. */
export const FILTER = {
  app: z.string().max(LONGEST.name).optional().describe('A name from list_logs, or a glob. Default: all'),
  date: date.optional().describe('One day, YYYY-MM-DD'),
  since: z
    .string()
    .max(LONGEST.time)
    .optional()
    .describe('ISO time, a time of day ("15:25"), or how long ago, such as "15m". Default: no limit'),
  until: z.string().max(LONGEST.time).optional().describe('ISO time, a time of day, or how long ago'),
  level: z
    .preprocess(
      (given) => (typeof given === 'string' ? given.toLowerCase().replace(/^warning$/, 'warn') : given),
      z.enum(LEVELS),
    )
    .optional()
    .describe('At least this level'),
  keyword: z.string().max(LONGEST.text).optional().describe('Literal text, in any case. The fastest filter'),
  regex: z
    .string()
    .max(LONGEST.text)
    .optional()
    .describe('A JavaScript regex, in any case. Its named groups become fields'),
  exclude: z.string().max(LONGEST.text).optional().describe('Leave out entries with this literal text'),
  where: z
    .array(z.string().max(LONGEST.text))
    .max(MOST_CONDITIONS)
    .optional()
    .describe(
      'Field conditions with = != > >= < <= ~ (contains), in, and, or, not, such as ["status=5xx and path=/api/*", "took>1.5s or user in (ada, bo)"]',
    ),
  pattern: z.string().max(LONGEST.id).optional().describe('An id from summarize_logs'),
};

/** The arguments by which entries get fields from other entries. */
export const JOIN = {
  join: z
    .string()
    .max(2 * LONGEST.field)
    .optional()
    .describe(
      'An id field, such as "request_id", or "request_id=req.id" where other apps name it otherwise. Fields that an entry lacks come from entries with the same id',
    ),
  join_app: z
    .string()
    .max(LONGEST.name)
    .optional()
    .describe('The app, or glob, that join looks in. Default: all'),
};

/** The fields by which every reply says what it left out. */
export const COVERAGE = {
  scanned: z
    .object({
      files: z.int(),
      bytes: z.int(),
      lines: z.int(),
      indexed_bytes: z.int().optional().describe('What the index answered for, unread'),
    })
    .describe('What was read'),
  skipped: z
    .array(z.object({ file: z.string(), reason: z.string() }))
    .describe('What could not be read, and why'),
  note: z.string().optional().describe('What was cut or left out, and what to do next'),
};

/** Fields that several results have. */
export const RESULT = {
  total: z.int().describe('The exact number of matching entries'),
  levels: z.record(z.string(), z.int()).describe('All matches by level'),
  level: z.enum(LEVELS).nullable(),
  time: z.string().nullable(),
  baseline: z
    .object({ since: z.string().nullable(), until: z.string().nullable(), total: z.int() })
    .optional()
    .describe('The period compared with'),
  nextCursor: z.string().optional().describe('Pass as cursor, with the same arguments, for the next page'),
};

/** A count of entries with its levels, worst first: `61 entries (1 fatal, 60 info)`. */
export function describeTotal(total: number, levels: Record<string, number> = {}): string {
  const parts = [...LEVELS.toReversed(), 'none'].flatMap((level) =>
    levels[level] ? [`${levels[level]} ${level === 'none' ? 'with no level' : level}`] : [],
  );
  return formatCount(total, 'entry', 'entries') + (parts.length > 0 ? ` (${parts.join(', ')})` : '');
}

/** A reply's text: its own lines, then what was scanned, skipped and cut. */
export function withCoverage(
  lines: readonly string[],
  {
    scanned,
    skipped,
    note,
    next_cursor,
  }: Omit<Coverage, 'note'> & { note?: string | undefined; next_cursor?: string | undefined },
): string {
  return [
    ...lines,
    '',
    `Scanned ${formatCount(scanned.files, 'file')}, ${formatCount(scanned.lines, 'line')}, ${formatBytes(scanned.bytes)}${scanned.indexed_bytes ? `; the index answered for ${formatBytes(scanned.indexed_bytes)}` : ''}.`,
    ...skipped.map(({ file, reason }) => `Skipped ${file}: ${reason}.`),
    ...(note ? [note] : []),
    ...(next_cursor ? [`next_cursor: ${next_cursor}`] : []),
  ].join('\n');
}

/** Indents every line, so that log text cannot pass for a line of the reply. */
export function indent(text: string): string {
  return text.replace(/^/gm, '  ');
}
