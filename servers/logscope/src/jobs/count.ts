import { formatCount, ToolError } from '@askfirst/core';
import type { ByLevel } from '../counts/by-level.ts';
import type { Cell, Figures } from '../counts/cell.ts';
import { type Counts, fieldsNamedIn, type Question } from '../counts/counts.ts';
import { type Bucket, bucketStart } from '../counts/histogram.ts';
import type { Movement } from '../counts/movement.ts';
import { isByPercentile } from '../counts/order.ts';
import { folded } from '../counts/routes.ts';
import { type Spread, TopValues } from '../counts/values.ts';
import { iso } from '../formats/zone.ts';
import { type Filter, Matcher } from '../query/filter.ts';
import { baselineTimes } from '../query/period.ts';
import type { Coverage, Scan } from '../query/scan.ts';
import { withScan } from '../query/with-scan.ts';
import { BUDGET, Excerpts, withinBudget } from '../show/excerpt.ts';
import { redactField } from '../show/redact.ts';
import { openSources } from '../sources/open.ts';
import { type JoinRequest, join } from './join.ts';
import { type Tallied, tally } from './tally.ts';

/** The arguments of a count. */
export interface CountRequest extends Filter, Question, JoinRequest {
  readonly top: number;
  /** Adds what only the chart needs: the period, and the levels of each bucket and group. */
  readonly forView?: boolean;
}

interface ShownGroup extends Figures, Movement {
  values: (string | null)[];
  /** That of its pattern, if it is grouped by one. */
  template?: string | undefined;
  histogram?: (Bucket & Figures)[];
  baseline?: Figures;
  levels?: ByLevel;
}

/** The result of a count. */
export interface CountResult extends Coverage, Pick<Figures, 'meeting' | 'share'> {
  total: number;
  levels: Record<string, number>;
  period?: { since: string | null; until: string | null };
  interval: string;
  interval_given?: true;
  histogram: (Bucket & Figures)[];
  values?: { value: string; count: number }[];
  percentiles?: Spread;
  unit?: string;
  by?: string[];
  groups?: ShownGroup[];
  baseline?: { since: string | null; until: string | null; total: number };
}

const entries = (many: number): string => formatCount(many, 'entry', 'entries');

function checkOrder({ order, field, share, baseline, by }: Question): void {
  const lacks = (name: string, given: unknown): void => {
    if (!given) throw new ToolError(`order "${order}" needs ${name}.`);
  };
  if (order) lacks('by: the fields to group by', by);
  if (order === 'change') lacks('baseline: a period to compare with', baseline);
  if (order === 'share') lacks('share: a condition, such as "status>=500"', share);
  if (order && (order === 'sum' || isByPercentile(order))) lacks('field: the numbers to go by', field);
}

function noteLimits(
  scan: Scan,
  { counts, ranked, folds, patterns }: Tallied,
  mask: (name: string, value: string) => string,
  values: number,
  { interval, field, top, by }: CountRequest,
): void {
  const { histogram, untimed, lacking, units } = counts;
  if (interval && histogram.interval !== interval)
    scan.note(`${interval} gave too many buckets, so they are ${histogram.interval} wide.`);
  if (untimed > 0) scan.note(`Not in the histogram, for having no time: ${entries(untimed)}.`);
  if (lacking > 0) scan.note(`Without the field ${field}: ${entries(lacking)}. list_logs names the fields.`);
  if (units.size > 0 && counts.notNumbers > 0)
    scan.note(
      `Not in the percentiles, because their ${field} is not one number: ${entries(counts.notNumbers)}.`,
    );
  if (by && field && units.size === 0 && values > 0)
    scan.note(`${field} has no numbers, so the groups have no percentiles.`);
  if (!counts.values.exact)
    scan.note('The field has too many values to keep, so their counts are lower bounds.');
  else if (values > top && !by) scan.note(`Not shown: ${formatCount(values - top, 'rarer value')}.`);
  if (units.size > 1)
    scan.note(
      `The percentiles mix numbers in ${[...units].map((unit) => unit || 'an unknown unit').join(' and ')}. Narrow the filter to one kind.`,
    );
  const rounded = [...ranked.map(({ group }) => group), ...(counts.whole?.groups() ?? [])].some(
    ({ periods, buckets }) =>
      [...periods, ...buckets.values()].some(({ numbers }) => numbers?.exact === false),
  );
  if (folds.size > 0)
    scan.note(
      `Many rare addresses were counted as one route under ${[...folds.keys()]
        .slice(0, 3)
        .map((prefix) => `${mask('route', prefix)}/`)
        .join(', ')}. Use path to tell them apart.`,
    );
  if (patterns?.ungrouped)
    scan.note(`There were too many patterns, and ${entries(patterns.ungrouped)} got none.`);
  if (!counts.numbers.exact || rounded) scan.note('The percentiles are within 1%.');
}

/** The field's values, commonest first, each under the name that `canonical` gives it. */
function valuesOf({ values }: Counts, canonical?: (value: string) => string): [string, number][] {
  if (!canonical) return values.ranked();
  const merged = new TopValues();
  for (const [value, times] of values.ranked()) merged.add(canonical(value), times);
  return merged.ranked();
}

/** Counts matching entries over time, by the values of a field, and by group. */
export const count = withScan(async (request: CountRequest, scan: Scan): Promise<CountResult> => {
  const { field, top, interval, by, baseline, share, forView } = request;
  checkOrder(request);
  using matcher = await Matcher.of(request, scan.zone, Date.now());
  using earlier = baseline
    ? await Matcher.of({ ...request, ...baselineTimes(baseline, matcher.period) }, scan.zone, matcher.now)
    : undefined;
  const matchers = earlier ? ([matcher, earlier] as const) : ([matcher] as const);
  const sources = await openSources(
    scan,
    request.app,
    Math.min(...matchers.map(({ period }) => period.since)),
  );
  await join(scan, sources, matchers, request, fieldsNamedIn(request));
  const tallied = await tally(scan, sources, matchers, request);
  const { counts, ranked, groupCount, folds, patterns } = tallied;

  const excerpts = new Excerpts({ ...scan.settings, redact: false });
  const mask = (name = '', value: string): string =>
    excerpts.line(scan.settings.redact ? redactField(name, value) : value, name === 'statement' ? 300 : 160);
  // The numbers of a secret field are as secret as its values.
  const secret = mask(field, '0') !== '0';
  const figures = (cell: Cell): Figures => {
    const { percentiles, ...rest } = cell.figures(Boolean(share));
    return { ...rest, ...(percentiles && !secret && { percentiles }) };
  };
  const overTime = (buckets: ReadonlyMap<number, Cell> = new Map()): (Bucket & Figures)[] =>
    [...buckets]
      .sort(([a], [b]) => a - b)
      .map(([slot, cell]) => ({ start: bucketStart(slot, counts.histogram.width), ...figures(cell) }));
  const patternAt = by?.indexOf('pattern') ?? -1;
  const shown = ranked.map(({ group, movement }): ShownGroup => {
    const pattern = patterns?.named(Number(group.values[patternAt] ?? Number.NaN));
    return {
      values: group.values.map((value, index) =>
        value === null ? null : pattern && index === patternAt ? pattern.id : mask(by?.[index], value),
      ),
      ...(pattern && { template: pattern.template }),
      ...figures(group.periods[0]),
      ...movement,
      ...(earlier && { baseline: figures(group.periods[1]) }),
      ...(interval && { histogram: overTime(group.buckets) }),
    };
  });
  const groups = withinBudget(shown, BUDGET.asked).map((group, place) =>
    forView ? { ...group, levels: ranked[place]?.group.periods[0].levels } : group,
  );
  if (groupCount > groups.length)
    scan.note(
      `Not shown: ${formatCount(groupCount - groups.length, 'more group')}. ${groups.length < shown.length ? 'Widen interval, or narrow the filter' : 'Raise top'}.`,
    );
  if (earlier && counts.baselineTotal === 0)
    scan.note('The baseline has no entries, so every group counts as new.');
  const values = valuesOf(counts, field === 'route' ? (route) => folded(route, folds) : undefined);
  noteLimits(scan, tallied, mask, values.length, request);
  const percentiles = secret ? undefined : counts.numbers.spread();
  const [unit] = counts.units.size === 1 ? counts.units : [];
  const [whole] = counts.whole?.groups() ?? [];
  const byStart = new Map(overTime(whole?.buckets).map((bucket) => [bucket.start, bucket]));
  const overall = whole && figures(whole.periods[0]);
  return {
    total: counts.total,
    levels: counts.levels,
    ...(overall?.share !== undefined && { meeting: overall.meeting, share: overall.share }),
    interval: counts.histogram.interval,
    ...(interval && (field || by) && { interval_given: true }),
    ...(forView && { period: { since: iso(matcher.period.since), until: iso(matcher.period.until) } }),
    histogram: counts.histogram
      .buckets(forView)
      .map((bucket) => ({ ...byStart.get(bucket.start), ...bucket })),
    ...(field && {
      values: values.slice(0, top).map(([value, times]) => ({ value: mask(field, value), count: times })),
    }),
    ...(percentiles && { percentiles }),
    ...(percentiles && unit && { unit }),
    ...(counts.groups && { by: [...(by ?? [])], groups }),
    ...(earlier && {
      baseline: {
        since: iso(earlier.period.since),
        until: iso(earlier.period.until),
        total: counts.baselineTotal,
      },
    }),
    ...(await scan.coverage(matcher, counts.total, earlier)),
  };
});
