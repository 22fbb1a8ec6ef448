import type { MappedField, Mapping } from './mapping.ts';
import type { Aggregate, OpenIndex, Query } from './open-index.ts';

/** The cluster counts each combination of values. This many are fetched at once, and at most. */
const ROWS = { page: 5000, most: 50_000, withPercentiles: 500 };
/** Each stands for the hundredth of the numbers below it. The last is short of the greatest, which is known. */
const PERCENTS = [...Array.from({ length: 99 }, (_, index) => index + 1), 99.5];

/** A combination of values, and how many documents have it. */
export interface Row {
  readonly key: Readonly<Record<string, unknown>>;
  readonly doc_count: number;
  readonly stats?: { count: number; min: number; max: number };
  readonly spread?: { values: { value: number }[] };
}

/** What to group by, under the names that a row's key then has. */
export type Sources = Record<string, object | undefined>;

/** Groups by a field's values, if there is such a field. */
export const termsOf = (field: MappedField | undefined): object | undefined =>
  field && { terms: { field: field.exact, missing_bucket: true } };

/** Groups by the fields that give a document its level. */
export const levelTerms = ({ level, status }: Mapping): Sources => ({
  level: termsOf(level),
  status: termsOf(status),
});

/** Asks for the cluster's estimates of a field's percentiles. */
export const estimates = ({ exact: field }: MappedField): object => ({
  stats: { stats: { field } },
  spread: { percentiles: { field, percents: PERCENTS, keyed: false } },
});

/** Every combination of the sources' values, or `undefined` if there are too many. */
export async function rowsOf(
  source: OpenIndex,
  query: Query,
  sources: Sources,
  aggs?: object,
): Promise<Row[] | undefined> {
  const named = Object.entries(sources).flatMap(([name, how]) => (how ? { [name]: how } : []));
  if (named.length === 0) {
    const { hits, aggregations } = await source.search({ query, aggs });
    return hits.total?.value ? [{ key: {}, doc_count: hits.total.value, ...aggregations }] : [];
  }
  const [rows, size] = [[] as Aggregate[], aggs ? ROWS.withPercentiles : ROWS.page];
  for (let after: object | undefined; rows.length <= size * (ROWS.most / ROWS.page); ) {
    const found = (
      await source.search({ query, aggs: { rows: { composite: { size, sources: named, after }, aggs } } })
    ).aggregations?.rows;
    rows.push(...(found?.buckets ?? []));
    after = found?.after_key;
    if (!after || (found?.buckets.length ?? 0) < size) return rows as unknown as Row[];
  }
  return undefined;
}

/** Numbers, each with how many it stands for, that have the cluster's estimate of a row's percentiles. */
export function standIns({ stats, spread }: Row): [number, number][] {
  if (!stats?.count || !spread) return [];
  const { count, min, max } = stats;
  const upTo = (percent: number): number =>
    Math.min(count - 1, Math.max(1, Math.ceil((count * percent) / 100)));
  const between = spread.values.map(({ value }, index): [number, number] => [
    Number(value.toPrecision(6)),
    upTo(index + 1) - upTo(index),
  ]);
  const ends = (value: number): [number, number] => [Number(value.toPrecision(7)), 1];
  return count === 1 ? [ends(min)] : [ends(min), ...between.filter(([, times]) => times > 0), ends(max)];
}
