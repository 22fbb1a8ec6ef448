import { formatCount } from '@askfirst/core';
import { detect } from '../formats/dialect.ts';
import { lookUp } from '../formats/keys.ts';
import type { Dialect, LogEntry } from '../formats/model.ts';
import { headOfRecord } from '../formats/records.ts';
import { iso } from '../formats/zone.ts';
import type { Matcher } from '../query/filter.ts';
import { compare, type Match, NEVER, type Place } from '../search/page.ts';
import { containing } from './conditions.ts';
import { levelOf } from './levels.ts';
import { type ClusterSelection, during } from './selection.ts';
import { all, any, type ClusterSource, exists, type Hit, not, type Query } from './source.ts';

/** The most documents that one question fetches from a cluster. */
export const MOST_FETCHED = 10_000;
const PAGE = 1000;
/** Documents of different shards can have the same time and sequence number, and are put in order here. */
const TIES = 100;

/** A document as an entry, with its place among all hits. */
export interface Document extends Match {
  readonly entry: LogEntry;
}

const dialects = new WeakMap<ClusterSource, Dialect>();

/** How to sort for `documentOf`: by time, then in the order of arrival. */
export function sorting({ mapping: { time } }: ClusterSource, direction: number): object[] {
  const order = direction > 0 ? 'asc' : 'desc';
  const byTime = time
    ? [{ [time]: { order, missing: direction > 0 ? '_last' : '_first', numeric_type: 'date' } }]
    : [];
  return [...byTime, { _seq_no: { order } }];
}

/** Reads a hit whose last sort values are those of `sorting`. */
export function documentOf(
  source: ClusterSource,
  { _index: index, _id: id, _source: fields = {}, sort }: Hit,
): Document {
  const { mapping, name: app, scan } = source;
  const dialect = dialects.get(source) ?? detect([], { name: '', modified: 0 }, scan.zone);
  dialects.set(source, dialect);
  const stamp = mapping.time ? Number(sort.at(-2)) : NEVER;
  const time = Math.abs(stamp) < NEVER ? stamp : undefined;
  const level = levelOf(mapping, {
    level: mapping.level && lookUp(fields, mapping.level.name),
    status: mapping.status && lookUp(fields, mapping.status.name),
  });
  const text = JSON.stringify(fields);
  const head = { ...headOfRecord('json', fields, text, dialect), time, level };
  return {
    time: time ?? NEVER,
    age: [app, String(sort.at(-1)).padStart(19, '0'), index, id].join('\0'),
    line: 1,
    file: { app, name: `${index}/${id}` },
    entry: { line: 1, text, head, time, level, dialect },
  };
}

/** The query for the documents at or past a place, which may be that of another app's hit. */
function onward(
  { mapping: { time: field }, name }: ClusterSource,
  { time, age }: Place,
  direction: number,
): Query {
  const [app = '', sequence] = age.split('\0');
  const untimed = field ? not(exists(field)) : all();
  const between = (since: number, until: number): Query => (field ? during(field, since, until) : any());
  const own = app === name && /^\d{19}$/.test(sequence ?? '');
  const sameTime = own
    ? { range: { _seq_no: { [direction > 0 ? 'gte' : 'lte']: Number(sequence) } } }
    : `${name}\0` > age === direction > 0
      ? all()
      : any();
  if (time === NEVER) return any(all(untimed, sameTime), direction > 0 ? any() : not(untimed));
  const beyond =
    direction > 0
      ? any(between(time + 1, Number.POSITIVE_INFINITY), untimed)
      : between(Number.NEGATIVE_INFINITY, time - 1);
  return any(all(between(time, time), sameTime), beyond);
}

/** The next documents after a place, in an order that no merge or restart changes, and how many there are past it. */
export async function nextDocuments(
  source: ClusterSource,
  query: Query,
  { size, direction, after }: { size: number; direction: number; after?: Place | undefined },
): Promise<{ documents: Document[]; remaining: number }> {
  const { hits } = await source.search({
    query: after ? all(query, onward(source, after, direction)) : query,
    sort: sorting(source, direction),
    size: size + TIES,
  });
  const found = hits.hits.map((hit) => documentOf(source, hit)).sort((a, b) => compare(a, b) * direction);
  const past = found.filter((document) => !after || compare(document, after) * direction > 0);
  return {
    documents: past.slice(0, size),
    remaining: (hits.total?.value ?? 0) - (found.length - past.length),
  };
}

/** Narrows a selection that is too large to fetch by the words that its regex needs. */
export async function narrowed(source: ClusterSource, matcher: Matcher, query: Query): Promise<Query> {
  const { regex, keyword } = matcher.filter;
  if (!regex || keyword || matcher.needles.length === 0 || (await source.count(query)) <= MOST_FETCHED)
    return query;
  const words = matcher.needles.map(
    (needle) => needle.match(/[a-z\d]+/gi)?.sort((a, b) => b.length - a.length)[0],
  );
  if (!words.every((word) => word !== undefined)) return query;
  source.scan.note(
    `In ${source.name}, regex was tried only on entries with ${words.join(' or ').slice(0, 100)} in a field's value.`,
  );
  return all(query, any(...words.map((word) => containing(source, word))));
}

/** Fetches the newest documents that the cluster's part of a filter leaves, and visits those that pass the rest. */
export async function eachFetched(
  source: ClusterSource,
  matcher: Matcher,
  { query: wide, local, test }: ClusterSelection,
  visit: (document: Document) => void,
): Promise<void> {
  const query = await narrowed(source, matcher, wide);
  let after: Document | undefined;
  for (let fetched = 0; ; ) {
    const { documents, remaining } = await nextDocuments(source, query, { size: PAGE, direction: -1, after });
    for (const document of documents) if (test(document.entry)) visit(document);
    fetched += documents.length;
    after = documents.at(-1);
    if (!after || remaining <= documents.length) return;
    if (fetched < MOST_FETCHED) continue;
    source.scan.note(
      `${source.name} cannot do ${local.join(' or ')} in the cluster, so only its newest ${formatCount(fetched, 'entry', 'entries')} were looked at, back to ${iso(after.entry.time)}; ${formatCount(remaining - documents.length, 'older one')} may match too. Narrow since, until, level or keyword.`,
    );
    return;
  }
}
