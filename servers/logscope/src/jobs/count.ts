import { formatCount } from '@askfirst/core';
import { countCluster } from '../cluster/count.ts';
import { eachCluster } from '../cluster/source.ts';
import type { ByLevel } from '../counts/by-level.ts';
import { Counts, type Question } from '../counts/counts.ts';
import type { Group } from '../counts/groups.ts';
import type { Bucket } from '../counts/histogram.ts';
import { type Movement, movementOf } from '../counts/movement.ts';
import type { Spread } from '../counts/values.ts';
import { iso } from '../formats/zone.ts';
import { type Filter, Matcher } from '../query/filter.ts';
import { baselineTimes, coveredLength } from '../query/period.ts';
import { type Coverage, type JobContext, Scan } from '../query/scan.ts';
import { BUDGET, Excerpts, withinBudget } from '../show/excerpt.ts';
import { redactField } from '../show/redact.ts';

/** The arguments of a count. */
export interface CountRequest extends Filter, Question {
  readonly top: number;
  /** Adds what only the chart needs: the period, and the levels of each bucket and group. */
  readonly forView?: boolean;
}

interface Figures {
  count: number;
  errors: number;
  percentiles?: Spread;
}

interface ShownGroup extends Figures, Movement {
  values: (string | null)[];
  histogram?: (Bucket & Figures)[];
  baseline?: Figures;
  levels?: ByLevel;
}

/** The result of a count. */
export interface CountResult extends Coverage {
  total: number;
  levels: Record<string, number>;
  period?: { since: string | null; until: string | null };
  interval: string;
  interval_given?: true;
  histogram: Bucket[];
  values?: { value: string; count: number }[];
  percentiles?: Spread;
  unit?: string;
  by?: string[];
  groups?: ShownGroup[];
  baseline?: { since: string | null; until: string | null; total: number };
}

const entries = (many: number): string => formatCount(many, 'entry', 'entries');

/** Counts the entries of the period asked about, and of the baseline if there is one. */
async function gather(scan: Scan, counts: Counts, matchers: readonly Matcher[]): Promise<Counts> {
  const { field, by = [] } = counts.question;
  for (const [index, matcher] of matchers.entries()) {
    const period = index === 0 ? 0 : 1;
    for (const name of field ? [field, ...by] : by) matcher.fields.expect(name);
    await scan.matches(matcher, (entry, file) => counts.add(entry, file, matcher.fields, period), {
      counter: counts.counter,
    });
    await eachCluster(scan, scan.clusters, (source) => countCluster(source, matcher, counts, period));
  }
  counts.groups?.widen(counts.histogram.width);
  return counts;
}

/** The groups by size, or with a baseline, by how far they moved. */
function rank(
  groups: Group[],
  scale: number | undefined,
): { group: Group; movement?: Movement; score: number }[] {
  return groups
    .map((group) => ({ group, ...(scale === undefined ? { score: 0 } : movementOf(group, scale)) }))
    .sort(
      (a, b) =>
        b.score - a.score ||
        b.group.periods[0].count - a.group.periods[0].count ||
        (a.group.key < b.group.key ? -1 : 1),
    );
}

function noteLimits(
  scan: Scan,
  counts: Counts,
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
  const rounded = counts.groups
    ?.groups()
    .some(({ periods }) => periods.some(({ numbers }) => numbers?.exact === false));
  if (!counts.numbers.exact || rounded) scan.note('The percentiles are within 1%.');
}

/** Counts matching entries over time, by the values of a field, and by group. */
export async function count(request: CountRequest, job: JobContext): Promise<CountResult> {
  const { field, top, interval, by, baseline, forView } = request;
  const [scan, now] = [new Scan(job), Date.now()];
  using matchers = new DisposableStack();
  const compile = async (): Promise<[Matcher, ...Matcher[]]> => {
    const own = matchers.use(await Matcher.of(request, scan.zone, now));
    if (!baseline) return [own];
    return [
      own,
      matchers.use(await Matcher.of({ ...request, ...baselineTimes(baseline, own.period) }, scan.zone, now)),
    ];
  };
  const compiled = await compile();
  const [matcher, earlier] = compiled;
  const counts = new Counts(request);
  await scan.discover(request.app, Math.min(...compiled.map(({ period }) => period.since)));
  await gather(scan, counts, compiled);

  const scale =
    earlier && coveredLength(matcher.period, scan.span) / coveredLength(earlier.period, scan.span);
  let table = counts.groups;
  const all = rank(table?.groups() ?? [], scale);
  let ranked = all.slice(0, top);
  if (table?.forgotGroups)
    scan.note(
      'There are too many groups to keep. Those shown are counted exactly, but a larger one may be missing.',
    );
  if (table?.forgotGroups || table?.forgotBuckets) {
    const only = new Set(ranked.map(({ group }) => group.key));
    table = (await gather(scan, new Counts(request, only), await compile())).groups;
    ranked = rank(table?.groups() ?? [], scale);
  }

  const excerpts = new Excerpts({ ...job.settings, redact: false });
  const mask = (name = '', value: string): string =>
    excerpts.line(job.settings.redact ? redactField(name, value) : value, 160);
  // The numbers of a secret field are as secret as its values.
  const safe = <Shown extends Figures>({
    percentiles,
    ...rest
  }: Shown): Omit<Shown, 'percentiles'> & Figures =>
    ({ ...rest, ...(percentiles && mask(field, '0') === '0' && { percentiles }) }) as Omit<
      Shown,
      'percentiles'
    > &
      Figures;
  const shown = ranked.map(
    ({ group, movement }): ShownGroup => ({
      values: group.values.map((value, index) => (value === null ? null : mask(by?.[index], value))),
      ...safe(group.periods[0].figures()),
      ...movement,
      ...(earlier && { baseline: safe(group.periods[1].figures()) }),
      ...(interval && { histogram: table?.histogram(group).map(safe) }),
    }),
  );
  const groups = withinBudget(shown, BUDGET.asked).map((group, place) =>
    forView ? { ...group, levels: ranked[place]?.group.periods[0].levels } : group,
  );
  if (all.length > groups.length)
    scan.note(
      `Not shown: ${formatCount(all.length - groups.length, 'more group')}. ${groups.length < shown.length ? 'Widen interval, or narrow the filter' : 'Raise top'}.`,
    );
  if (earlier && counts.baselineTotal === 0)
    scan.note('The baseline has no entries, so every group counts as new.');
  const values = counts.values.ranked();
  noteLimits(scan, counts, values.length, request);
  const percentiles = mask(field, '0') === '0' ? counts.numbers.spread() : undefined;
  const [unit] = counts.units.size === 1 ? counts.units : [];
  return {
    total: counts.total,
    levels: counts.levels,
    interval: counts.histogram.interval,
    ...(interval && (field || by) && { interval_given: true }),
    ...(forView && { period: { since: iso(matcher.period.since), until: iso(matcher.period.until) } }),
    histogram: counts.histogram.buckets(forView),
    ...(field && {
      values: values.slice(0, top).map(([value, times]) => ({ value: mask(field, value), count: times })),
    }),
    ...(percentiles && { percentiles }),
    ...(percentiles && unit && { unit }),
    ...(table && { by: [...(by ?? [])], groups }),
    ...(earlier && {
      baseline: {
        since: iso(earlier.period.since),
        until: iso(earlier.period.until),
        total: counts.baselineTotal,
      },
    }),
    ...(await scan.coverage(matcher, counts.total)),
  };
}
