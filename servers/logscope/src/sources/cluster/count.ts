import type { Counts } from '../../counts/counts.ts';
import type { GroupTable } from '../../counts/groups.ts';
import type { Matcher } from '../../query/filter.ts';
import { doubtful, translate } from './conditions.ts';
import { noteDifferences } from './differences.ts';
import { eachFetched } from './documents.ts';
import { levelOf } from './levels.ts';
import { type MappedField, textOfKey } from './mapping.ts';
import { all, any, exists, not, type OpenIndex, type Query } from './open-index.ts';
import { estimates, levelTerms, type Row, rowsOf, type Sources, standIns, termsOf } from './rows.ts';
import { addGap, select } from './selection.ts';

const COMMONEST = 100;

/** Counts one period of one cluster by aggregations. */
class Aggregation {
  readonly #source: OpenIndex;
  readonly #query: Query;
  readonly #counts: Counts;

  constructor(source: OpenIndex, query: Query, counts: Counts) {
    this.#source = source;
    this.#query = query;
    this.#counts = counts;
  }

  async overTime(): Promise<void> {
    const { histogram } = this.#counts;
    const { first, last } = await this.#source.spanOf(this.#query);
    for (const time of [first, last]) if (time !== undefined) histogram.reach(time);
    const rows = await rowsOf(this.#source, this.#query, {
      ...levelTerms(this.#source.mapping),
      time: this.#buckets(histogram.width),
    });
    if (!rows)
      this.#source.scan.note(`${this.#source.name} has too many levels to count, and is not in the total.`);
    for (const { key, doc_count } of rows ?? [])
      this.#counts.addEntries(
        key.time == null ? undefined : Number(key.time),
        levelOf(this.#source.mapping, key) ?? 'none',
        doc_count,
      );
  }

  async values(field: MappedField): Promise<void> {
    const [source, query, counts] = [this.#source, this.#query, this.#counts];
    const rows = await rowsOf(source, query, { value: termsOf(field) });
    for (const { key, doc_count } of rows ?? [])
      counts.addValue(key.value == null ? undefined : textOfKey(key.value, field), doc_count);
    if (rows) return;
    counts.values.exact = false;
    counts.lacking += await source.count(all(query, not(exists(field.name))));
    for (const { key, doc_count } of (await source.valuesOf(field.exact ?? '', query, COMMONEST)).buckets)
      counts.values.add(textOfKey(key, field), doc_count);
    if (!this.#estimable(field)) return;
    for (const row of (await rowsOf(source, query, {}, estimates(field))) ?? [])
      for (const [number, times] of standIns(row))
        counts.numbers.add(counts.numberIn(String(number)) ?? number, times);
  }

  /** `by` has a field of the index, or `level` or `app`. `meets` says whether these documents meet the count's `share`. */
  async groups(
    table: GroupTable,
    by: readonly (MappedField | string)[],
    field: MappedField | undefined,
    period: 0 | 1,
    meets: boolean,
  ): Promise<void> {
    const [source, counts] = [this.#source, this.#counts];
    const width = period === 0 ? counts.groupWidth : undefined;
    const sources: Sources = {
      ...Object.fromEntries(
        by.map((one, index) => [`by${index}`, typeof one === 'string' ? undefined : termsOf(one)]),
      ),
      ...levelTerms(source.mapping),
      time: width ? this.#buckets(width) : undefined,
    };
    const fetchRows = async (query: Query): Promise<Row[] | undefined> =>
      (await rowsOf(source, query, { ...sources, value: termsOf(field) })) ??
      (field &&
        (await rowsOf(source, query, sources, this.#estimable(field) ? estimates(field) : undefined)));
    const rows = (await fetchRows(this.#query)) ?? (await fetchRows(await this.#commonest(by)));
    if (!rows)
      source.scan.note(
        `${source.name} has too many groups to count, and is in none. Use fewer fields in by, or a wider interval.`,
      );
    for (const row of rows ?? []) {
      const { key } = row;
      const level = levelOf(source.mapping, key);
      const values = by.map((one, index) => {
        if (typeof one === 'string') return one === 'app' ? source.name : (level ?? null);
        return key[`by${index}`] == null ? null : textOfKey(key[`by${index}`], one);
      });
      const add = (number: number | undefined, times: number): void => {
        const time = key.time == null ? undefined : Number(key.time);
        if (times > 0)
          table.add(
            counts.canonical(values),
            period,
            { time, level: level ?? 'none', number, meets, times },
            width,
          );
      };
      for (const [number, times] of standIns(row)) add(number, times);
      add(
        field && key.value != null ? counts.numberIn(textOfKey(key.value, field)) : undefined,
        row.doc_count - (row.stats?.count ?? 0),
      );
    }
  }

  #buckets(width: number): object | undefined {
    const field = this.#source.mapping.time;
    return field
      ? { date_histogram: { field, fixed_interval: `${width}ms`, missing_bucket: true } }
      : undefined;
  }

  #estimable({ name, kind }: MappedField): boolean {
    const { scan, name: app } = this.#source;
    scan.note(
      kind === 'number'
        ? `${name} has so many values in ${app} that its percentiles and mean are the cluster's estimates.`
        : `${name} is text with very many values in ${app}, so no percentiles come from there.`,
    );
    return kind === 'number';
  }

  async #commonest(by: readonly (MappedField | string)[]): Promise<Query> {
    const source = this.#source;
    const narrower: Query[] = [];
    for (const field of by) {
      if (typeof field === 'string' || !field.exact) continue;
      const { buckets } = await source.valuesOf(field.exact, this.#query, COMMONEST);
      narrower.push(
        any(
          { terms: { [field.exact]: buckets.map(({ key }) => textOfKey(key, field)) } },
          not(exists(field.exact)),
        ),
      );
    }
    source.scan.note(
      `${source.name} has so many groups that only the ${COMMONEST} commonest values of each field were counted.`,
    );
    return all(this.#query, ...narrower);
  }
}

/** Adds a cluster's matches to a count: by aggregations, or from fetched documents where those cannot do it. */
export async function countCluster(
  source: OpenIndex,
  matcher: Matcher,
  counts: Counts,
  period: 0 | 1,
): Promise<void> {
  const selection = await select(source, matcher);
  const { query, local } = selection;
  const { field: measured, by = [] } = counts.question;
  const resolve = async (name: string): Promise<MappedField | string> => {
    // A statement is counted without its values, and a pattern is logscope's own.
    const field = ['level', 'statement', 'pattern'].includes(name)
      ? undefined
      : source.mapping.fields.get(name);
    if (
      field
        ? field.kind === 'date' || !(await source.hasWholeValues(field, query))
        : name !== 'level' && name !== 'app'
    )
      local.push(`counts by ${name.slice(0, 60)}`);
    else matcher.fields.account.missing.delete(name);
    return field ?? name;
  };
  const grouped = await Promise.all(by.map(resolve));
  const field = measured ? await resolve(measured) : undefined;
  const share = counts.share && (await translate(source, counts.share, query));
  if (counts.share && !share) local.push('share');
  if (local.length > 0) {
    const add = counts.adder(matcher, period);
    return eachFetched(source, matcher, selection, ({ entry, file }) => add(entry, file));
  }

  for (const one of new Set([...grouped, field]))
    if (typeof one === 'object') await noteDifferences(source, one, query);
  const aggregation = new Aggregation(source, query, counts);
  const mapped = typeof field === 'string' ? undefined : field;
  if (period === 1) counts.baselineTotal += await source.count(query);
  else {
    const before = { ...counts.levels };
    await aggregation.overTime();
    if (mapped) await aggregation.values(mapped);
    else if (field)
      for (const [level, count] of Object.entries(counts.levels)) {
        const times = count - (before[level] ?? 0);
        if (times > 0)
          counts.addValue(field === 'app' ? source.name : level === 'none' ? undefined : level, times);
      }
  }
  for (const [name, lacking] of share ? doubtful(share) : []) {
    matcher.fields.account.missing.delete(name);
    await addGap(source, matcher, `share:${name}`, all(query, lacking));
  }
  for (const meets of share ? [true, false] : [false]) {
    const part = new Aggregation(
      source,
      share ? all(query, meets ? share.holds : not(share.holds)) : query,
      counts,
    );
    if (counts.groups) await part.groups(counts.groups, grouped, mapped, period, meets);
    if (counts.whole) await part.groups(counts.whole, [], mapped, period, meets);
  }
}
