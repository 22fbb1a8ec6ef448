import { printable, type Tool, tool } from '@askfirst/core';
import * as z from 'zod';
import { ORDERS } from '../counts/order.ts';
import type { Readers } from '../reader/readers.ts';
import {
  baseline,
  COVERAGE,
  describeTotal,
  FILTER,
  field,
  JOIN,
  LONGEST,
  RESULT,
  withCoverage,
} from './shared.ts';

const BAR = 30;
const number = z.number();
const spread = z.object({
  count: z.int(),
  min: number,
  p50: number,
  p90: number,
  p95: number,
  p99: number,
  max: number,
  mean: number,
});
const counted = { count: z.int(), errors: z.int().describe('At error or fatal') };
const FOR_VIEWS = 'Only for a client that shows views';
const byLevel = z.record(z.string(), z.int()).optional().describe(FOR_VIEWS);
const shared = {
  meeting: z.int().optional().describe('How many meet share'),
  share: number.optional().describe('What part of the entries that is, from 0 to 1'),
};
const figures = z.object({ ...counted, ...shared, percentiles: spread.optional() });
const bucket = figures.extend({ start: z.string(), levels: byLevel });
const group = z.object({
  values: z.array(z.string().nullable()).describe('In the order of by; null where the field is missing'),
  template: z.string().optional().describe('That of its pattern'),
  ...figures.shape,
  levels: byLevel,
  change: z.enum(['new', 'gone', 'failing', 'slower', 'faster', 'surged', 'dropped']).optional(),
  rate_ratio: number.optional().describe("Its rate over the baseline's"),
  p95_ratio: number.optional(),
  baseline: figures.optional(),
  histogram: z
    .array(figures.extend({ start: z.string() }))
    .optional()
    .describe('With interval: the buckets that have entries'),
});

const oneLine = (value: string): string => value.replaceAll('\n', ' ');

function bars(histogram: z.infer<typeof bucket>[]): string[] {
  const most = Math.max(1, ...histogram.map(({ count }) => count));
  return histogram.map(({ start, ...one }) => {
    const { count } = one;
    const more = detailsOf(one).join(', ');
    const bar = '█'.repeat(Math.ceil((count / most) * BAR)).padEnd(BAR);
    return `${start} ${bar} ${count}${more && ` (${more})`}`;
  });
}

function describeShare({ meeting, share = 0 }: Pick<z.infer<typeof figures>, 'meeting' | 'share'>): string {
  return `${meeting} meeting share, ${Number((share * 100).toPrecision(3))}%`;
}

function detailsOf(one: z.infer<typeof figures>): string[] {
  const { errors, share, percentiles: p } = one;
  return [
    ...(errors > 0 ? [`${errors} at error or worse`] : []),
    ...(share === undefined ? [] : [describeShare(one)]),
    ...(p ? [`p50 ${p.p50}, p95 ${p.p95}, p99 ${p.p99}, max ${p.max}`] : []),
  ];
}

const describeFigures = (one: z.infer<typeof figures>): string => [one.count, ...detailsOf(one)].join(', ');

function describeGroup(one: z.infer<typeof group>): string[] {
  const { values, template, change, rate_ratio, p95_ratio, baseline, histogram = [] } = one;
  const name = values.map((value) => (value === null ? '(none)' : oneLine(value))).join(' | ') || 'all';
  const moved = [
    change?.toUpperCase(),
    rate_ratio && `rate ×${rate_ratio}`,
    p95_ratio && `p95 ×${p95_ratio}`,
  ].filter(Boolean);
  return [
    `  ${name}: ${describeFigures(one)}${baseline ? ` (${[...moved, `was ${describeFigures(baseline)}`].join('; ')})` : ''}`,
    ...(template ? [`    ${oneLine(template)}`] : []),
    ...histogram.map((part) => `    ${part.start} ${describeFigures(part)}`),
  ];
}

/** `count_logs`: entries over time, by group, and the values of a field. */
export const countLogs = (readers: Readers): Tool =>
  tool('count_logs')
    .title('Count log entries')
    .describe(
      'Count matching entries over time, to see when something began. With field, also its top values, and its percentiles if it is numeric. ' +
        'With by, the same for each group, such as p95 by route; add interval to follow the groups over time, or baseline to see which moved most.',
    )
    .readOnly()
    .idempotent()
    .view(new URL('../views/counts.html', import.meta.url))
    .input({
      ...FILTER,
      interval: z
        .string()
        .max(LONGEST.time)
        .optional()
        .describe('The width of a bucket, such as "5m". Default: what gives up to 30'),
      field: z
        .string()
        .max(LONGEST.field)
        .optional()
        .describe('A field from list_logs, a named group of regex, or app or level'),
      by: z
        .array(field)
        .min(1)
        .max(3)
        .optional()
        .describe('Fields to group by, such as ["route", "status"]. Also pattern, statement (SQL) and file'),
      share: z
        .string()
        .max(LONGEST.text)
        .optional()
        .describe('A condition as in where. Gives the share of each group and bucket that meets it'),
      order: z
        .enum(ORDERS)
        .optional()
        .describe('What groups are ranked by. Default: count, or with baseline, change'),
      baseline,
      ...JOIN,
      top: z
        .int()
        .min(1)
        .max(100)
        .default(10)
        .describe("How many groups, and how many of the field's values"),
    })
    .output(
      {
        total: RESULT.total,
        levels: RESULT.levels,
        ...shared,
        period: z.object({ since: RESULT.time, until: RESULT.time }).optional().describe(FOR_VIEWS),
        interval: z.string().describe('The width of a bucket'),
        interval_given: z.boolean().optional().describe('Whether interval was asked for beside field or by'),
        histogram: z.array(bucket).describe('From the first match to the last'),
        values: z
          .array(z.object({ value: z.string(), count: z.int() }))
          .optional()
          .describe("The field's commonest values"),
        percentiles: spread
          .optional()
          .describe("Of the field's numbers. Values written with a unit of time are in ms"),
        unit: z.string().optional().describe('That of all percentiles, where it is known'),
        by: z.array(z.string()).optional().describe('As given'),
        groups: z.array(group).optional().describe('By order, the greatest first'),
        baseline: RESULT.baseline,
        ...COVERAGE,
      },
      (result) => {
        const { total, levels, interval, histogram, values, percentiles, unit, by, groups, baseline } =
          result;
        const overTime = result.interval_given || !(values || groups);
        const top = (groups && percentiles ? [] : (values ?? [])).map(
          ({ value, count }) => `${String(count).padStart(8)}  ${oneLine(value)}`,
        );
        const numbers = Object.entries(percentiles ?? {}).map((figure) => figure.join(' '));
        const against = baseline
          ? `, against ${describeTotal(baseline.total)} from ${baseline.since} to ${baseline.until}`
          : '';
        return withCoverage(
          [
            `Counted ${describeTotal(total, levels)}${overTime ? `, by ${interval}` : ''}${against}.`,
            ...(result.share === undefined ? [] : [`Of all: ${describeShare(result)}.`]),
            ...(overTime ? bars(histogram) : []),
            ...(top.length > 0 ? ['', 'Top values:', ...top] : []),
            ...(numbers.length > 0 ? ['', `Numbers${unit ? ` in ${unit}` : ''}: ${numbers.join(', ')}`] : []),
            ...(groups?.length
              ? [
                  '',
                  by?.length ? `Entries by ${printable(by.join(' | '))}:` : 'Entries:',
                  ...groups.flatMap(describeGroup),
                ]
              : []),
          ],
          result,
        );
      },
    )
    .run((args, ctx) => readers.run('count', { ...args, forView: ctx.hasView }, ctx));
