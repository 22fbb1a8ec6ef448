import { formatCount } from '@askfirst/core';
import { detect } from '../../formats/dialect.ts';
import { lookUp } from '../../formats/keys.ts';
import type { Dialect, LogEntry } from '../../formats/model.ts';
import { headOfRecord } from '../../formats/records.ts';
import { compare, type Match, NEVER, type Place } from '../../search/page.ts';
import { levelOf } from './levels.ts';
import { all, any, exists, type Hit, not, type OpenIndex, type Query } from './open-index.ts';

/** The most documents that one question fetches from a cluster. */
export const MOST_FETCHED = 10_000;
/** Documents of different shards can have the same time and sequence number, and are put in order here. */
const TIES = 100;

/** A document as an entry, with its place among all hits. */
export interface Document extends Match {
  readonly entry: LogEntry;
}

const dialects = new WeakMap<OpenIndex, Dialect>();

/** How to sort for `documentOf`: by time, then in the order of arrival if the cluster knows it. */
export function sorting({ mapping: { time }, sequenced }: OpenIndex, direction: number): object[] {
  const order = direction > 0 ? 'asc' : 'desc';
  const byTime = time
    ? [
        {
          [time]: {
            order,
            missing: direction > 0 ? '_last' : '_first',
            numeric_type: 'date',
            unmapped_type: 'date',
          },
        },
      ]
    : [];
  return sequenced ? [...byTime, { _seq_no: { order } }] : byTime;
}

/** Reads a hit whose last sort values are those of `sorting`. */
export function documentOf(
  source: OpenIndex,
  { _index: index, _id: id, _source: fields = {}, sort = [] }: Hit,
): Document {
  const { mapping, name: app, scan } = source;
  const dialect = dialects.get(source) ?? detect([], { name: '', modified: 0 }, scan.zone);
  dialects.set(source, dialect);
  const stamp = mapping.time ? Number(sort.at(source.sequenced ? -2 : -1)) : NEVER;
  const time = Math.abs(stamp) < NEVER ? stamp : undefined;
  const level = levelOf(mapping, {
    level: mapping.level && lookUp(fields, mapping.level.name),
    status: mapping.status && lookUp(fields, mapping.status.name),
  });
  const text = JSON.stringify(fields);
  const head = { ...headOfRecord('json', fields, text, dialect), time, level };
  return {
    time: time ?? NEVER,
    age: [app, String(source.sequenced ? sort.at(-1) : 0).padStart(19, '0'), index, id].join('\0'),
    line: 1,
    file: { app, name: `${index}/${id}` },
    entry: { line: 1, text, head, time, level, dialect },
  };
}

/** The query for a stretch of time, with both ends included. */
export function during(field: string, since: number, until: number): Query {
  const ends = {
    ...(Number.isFinite(since) && { gte: Math.ceil(since) }),
    ...(Number.isFinite(until) && { lt: Math.floor(until) + 1 }),
  };
  return { range: { [field]: { ...ends, format: 'epoch_millis' } } };
}

/** The query for just these documents. */
export function only(documents: readonly Pick<Document, 'file'>[]): Query {
  const byIndex = Map.groupBy(documents, ({ file }) => file.name.slice(0, file.name.indexOf('/')));
  return any(
    ...byIndex
      .entries()
      .map(([index, own]) =>
        all(
          { term: { _index: index } },
          { ids: { values: own.map(({ file }) => file.name.slice(index.length + 1)) } },
        ),
      ),
  );
}

/** The queries for the documents of one time, and for those past it. */
function around(
  { mapping: { time: field } }: OpenIndex,
  time: number,
  direction: number,
): Record<'at' | 'past', Query> {
  const untimed = field ? not(exists(field)) : all();
  if (time === NEVER) return { at: untimed, past: direction > 0 ? any() : not(untimed) };
  const between = (since: number, until: number): Query => (field ? during(field, since, until) : any());
  return {
    at: between(time, time),
    past:
      direction > 0
        ? any(between(time + 1, Number.POSITIVE_INFINITY), untimed)
        : between(Number.NEGATIVE_INFINITY, time - 1),
  };
}

/** The query for the documents at or past a place, which may be that of another app's hit. */
function onward(source: OpenIndex, { time, age }: Place, direction: number): Query {
  const [app = '', sequence = ''] = age.split('\0');
  const { at, past } = around(source, time, direction);
  if (app === source.name && /^\d{19}$/.test(sequence))
    return any(all(at, { range: { _seq_no: { [direction > 0 ? 'gte' : 'lte']: Number(sequence) } } }), past);
  return `${source.name}\0` > age === direction > 0 ? any(at, past) : past;
}

interface Wanted {
  readonly size: number;
  readonly direction: number;
  readonly after?: Place | undefined;
}

/** Some documents in order, and how many there are from the first of them on. */
interface Batch {
  readonly documents: Document[];
  readonly remaining: number;
}

/** The first `fetched` documents by the cluster's order, of which it keeps those past the place. */
async function fetchSorted(
  source: OpenIndex,
  query: Query,
  fetched: number,
  { direction, after }: Wanted,
  whole = true,
): Promise<Batch> {
  const { hits } = await source.search({
    query,
    sort: sorting(source, direction),
    size: fetched,
    _source: whole,
  });
  const found = hits.hits.map((hit) => documentOf(source, hit)).sort((a, b) => compare(a, b) * direction);
  const documents = found.filter((document) => !after || compare(document, after) * direction > 0);
  return { documents, remaining: (hits.total?.value ?? 0) - (found.length - documents.length) };
}

/** The next documents of one time. With no sequence numbers their order is that of their ids, so all ids are fetched. */
async function tied(source: OpenIndex, query: Query, time: number, wanted: Wanted): Promise<Batch> {
  const ofTime = all(query, around(source, time, wanted.direction).at);
  const { documents, remaining } = await fetchSorted(source, ofTime, MOST_FETCHED, wanted, false);
  if (remaining > documents.length)
    source.scan.note(
      `${source.name} has no sequence numbers, and over ${formatCount(MOST_FETCHED, 'entry', 'entries')} of one time, so pages leave some of those out. Narrow the filter.`,
    );
  const chosen = documents.slice(0, wanted.size);
  return {
    documents:
      chosen.length > 0 ? (await fetchSorted(source, only(chosen), chosen.length, wanted)).documents : [],
    remaining,
  };
}

async function nextWithoutSequence(source: OpenIndex, query: Query, wanted: Wanted): Promise<Batch> {
  const { size, direction, after } = wanted;
  const first = after ? await tied(source, query, after.time, wanted) : { documents: [], remaining: 0 };
  const later = after ? all(query, around(source, after.time, direction).past) : query;
  const rest = await fetchSorted(source, later, size, wanted);
  // The cluster cut the last time's documents off in an order of its own.
  const cut = rest.remaining > rest.documents.length ? rest.documents.at(-1)?.time : undefined;
  const documents = [...first.documents, ...rest.documents.filter(({ time }) => time !== cut)];
  if (cut !== undefined && documents.length < size)
    documents.push(...(await tied(source, query, cut, wanted)).documents);
  return { documents, remaining: first.remaining + rest.remaining };
}

/** The next documents after a place, in an order that no merge or restart changes, and how many there are past it. */
export async function nextDocuments(source: OpenIndex, query: Query, wanted: Wanted): Promise<Batch> {
  const { size, direction, after } = wanted;
  const { documents, remaining } = source.sequenced
    ? await fetchSorted(
        source,
        after ? all(query, onward(source, after, direction)) : query,
        size + TIES,
        wanted,
      )
    : await nextWithoutSequence(source, query, wanted);
  return { documents: documents.slice(0, size), remaining };
}
