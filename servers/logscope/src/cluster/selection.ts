import { severity } from '../formats/levels.ts';
import type { LogEntry } from '../formats/model.ts';
import type { Matcher } from '../query/filter.ts';
import { comparisonsOf } from '../query/where-syntax.ts';
import type { LogFile } from '../sources/source.ts';
import { conditionQuery, containing } from './conditions.ts';
import { withLevel } from './levels.ts';
import { all, any, type ClusterSource, exists, not, type Query } from './source.ts';

/** A filter, as far as a cluster can apply it. */
export interface ClusterSelection {
  readonly query: Query;
  /** What the cluster cannot judge. If there is any, documents are fetched and put to `test`. */
  readonly local: string[];
  readonly test: (entry: LogEntry) => boolean;
}

/** The query for a stretch of time, with both ends included. */
export function during(field: string, since: number, until: number): Query {
  const ends = {
    ...(Number.isFinite(since) && { gte: Math.ceil(since) }),
    ...(Number.isFinite(until) && { lt: Math.floor(until) + 1 }),
  };
  return { range: { [field]: { ...ends, format: 'epoch_millis' } } };
}

/** Translates a filter. The entries that it cannot judge, for having no time or level, are counted as in a file. */
export async function select(source: ClusterSource, matcher: Matcher): Promise<ClusterSelection> {
  const { mapping, name, scan } = source;
  const { level, keyword, exclude, regex, pattern } = matcher.filter;
  const { since, until } = matcher.period;
  const timed = Number.isFinite(since) || Number.isFinite(until);
  const period = !timed ? all() : mapping.time ? during(mapping.time, since, until) : any();
  const untimed = mapping.time ? not(exists(mapping.time)) : all();
  const within = timed ? any(period, untimed) : all();
  const local = [...(regex ? ['regex'] : []), ...(pattern ? ['pattern'] : [])];
  const rest: Query[] = [];
  if (keyword) rest.push(containing(source, keyword));
  if (exclude) rest.push(not(containing(source, exclude)));
  if (keyword || exclude)
    scan.note(
      `In ${name}, the cluster matches text within each field's value: not in field names, times, or parts of numbers and addresses, and by whole words where a text has no keyword field or is too long for it.`,
    );
  for (const condition of matcher.condition && 'all' in matcher.condition ? matcher.condition.all : []) {
    const fields = comparisonsOf(condition).map(({ field }) => field);
    const isGroup = fields.some((field) => regex?.includes(`(?<${field}>`));
    const query = isGroup ? undefined : await conditionQuery(source, condition, within);
    if (query) rest.push(query);
    else local.push(`where on ${[...new Set(fields)].join(', ').slice(0, 100)}`);
    if (query) for (const field of fields) matcher.fields.account.missing.delete(field);
  }
  const severe = level
    ? await withLevel(source, within, (found) => severity(found) >= severity(level))
    : all();
  if (!severe || (mapping.level && !mapping.level.exact)) local.push(`the level in ${mapping.level?.name}`);
  const known = level && (await withLevel(source, within, () => true));
  if (known && local.length === 0)
    matcher.gaps.absorb('level', { count: await source.count(all(period, ...rest, not(known))) });
  if (timed && local.length === 0)
    matcher.gaps.absorb('time', {
      count: await source.count(all(untimed, ...rest, any(severe ?? all(), known ? not(known) : any()))),
    });
  return {
    query: all(period, severe ?? all(), ...rest),
    local,
    test: matcher.testFor({ app: name, name: '' } as LogFile) ?? (() => true),
  };
}
