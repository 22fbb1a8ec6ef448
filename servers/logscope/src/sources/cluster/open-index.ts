import { formatCount } from '@askfirst/core';
import { lookUp } from '../../formats/keys.ts';
import type { Fields } from '../../formats/model.ts';
import type { Scan } from '../../query/scan.ts';
import type { Cluster } from '../source.ts';
import { ClusterError, request, TIMEOUT } from './client.ts';
import { type MappedField, type Mapping, mappingOf } from './mapping.ts';

/** How many documents are looked at to learn how they differ from what the cluster indexed. */
export const SAMPLED = 300;

/** A query of the cluster's own language. Users' text is only ever a value in one. */
export type Query = Readonly<Record<string, unknown>>;

/** A bucket or a figure of an aggregation. */
export interface Aggregate {
  readonly key?: unknown;
  readonly doc_count: number;
  readonly value?: number | null;
  readonly buckets: Aggregate[];
  readonly after_key?: object;
  readonly sum_other_doc_count?: number;
}

/** A document as a search gives it. */
export interface Hit {
  readonly _index: string;
  readonly _id: string;
  readonly _source?: Fields;
  readonly sort?: (number | string)[];
}

/** What a search gives. */
export interface Reply {
  readonly timed_out?: boolean;
  readonly _shards?: {
    total: number;
    failed: number;
    successful: number;
    failures?: { reason?: { reason?: string } }[];
  };
  /** Of a search across clusters. */
  readonly _clusters?: { total: number; successful: number; details?: Record<string, { status?: string }> };
  readonly hits: { readonly total?: { readonly value: number }; readonly hits: Hit[] };
  readonly aggregations?: Readonly<Record<string, Aggregate>>;
}

/** A query that holds where all of these do. */
export const all = (...filter: Query[]): Query => ({ bool: { filter } });
/** A query that holds where any of these does. */
export const any = (...should: Query[]): Query =>
  should.length > 0 ? { bool: { should, minimum_should_match: 1 } } : { match_none: {} };
/** A query that holds where this one does not. */
export const not = (query: Query): Query => ({ bool: { must_not: [query] } });
/** A query for the documents that have a field. */
export const exists = (field: string): Query => ({ exists: { field } });

/** A cluster's index, open for one job. */
export class OpenIndex {
  readonly name: string;
  readonly mapping: Mapping;
  readonly scan: Scan;
  /** The first and the last time in the index. */
  readonly span: { first?: number | undefined; last?: number | undefined } = {};
  /** Whether documents can be sorted by `_seq_no`, the order of arrival. Elasticsearch can turn that off. */
  sequenced = true;
  readonly #cluster: Cluster;

  private constructor(scan: Scan, cluster: Cluster, mapping: Mapping) {
    this.name = cluster.name;
    this.mapping = mapping;
    this.scan = scan;
    this.#cluster = cluster;
  }

  static async open(scan: Scan, cluster: Cluster): Promise<OpenIndex> {
    const source = new OpenIndex(scan, cluster, await mappingOf(cluster));
    source.sequenced = await source.#hasSequence();
    const { first, last } = Object.assign(source.span, await source.spanOf(all()));
    if (first !== undefined && last !== undefined) scan.cover(first, last);
    return source;
  }

  /** Runs a search. If the cluster could answer only in part, the reply's note says so. */
  async search(body: object): Promise<Reply> {
    const reply = await request<Reply>(this.#cluster, '_search', {
      size: 0,
      timeout: TIMEOUT.search,
      track_total_hits: true,
      ...body,
    });
    const { total = 0, successful = total, failed = 0, failures } = reply._shards ?? {};
    const missing = Math.max(failed, total - successful);
    const reason = failures?.[0]?.reason?.reason?.slice(0, 120);
    if (missing > 0)
      this.scan.note(
        `${this.name}: ${missing} of ${formatCount(total, 'shard')} failed${reason ? ` (${reason})` : ''}, so entries are missing and counts are too low.`,
      );
    const { total: clusters = 0, successful: answered = 0, details = {} } = reply._clusters ?? {};
    const absent = Object.keys(details).filter((name) => details[name]?.status !== 'successful');
    if (answered < clusters)
      this.scan.note(
        `${this.name}: ${clusters - answered} of ${formatCount(clusters, 'cluster')} did not answer in full${absent.length > 0 ? ` (${absent.join(', ').slice(0, 120)})` : ''}, so entries are missing and counts are too low.`,
      );
    if (reply.timed_out)
      this.scan.note(
        `${this.name} timed out, so entries are missing and counts are too low. Narrow since and until.`,
      );
    return reply;
  }

  /** How many documents fit a query. */
  async count(query: Query): Promise<number> {
    return (await this.search({ query })).hits.total?.value ?? 0;
  }

  /** The first and the last time of the documents that fit a query. */
  async spanOf(query: Query): Promise<{ first: number | undefined; last: number | undefined }> {
    const field = this.mapping.time;
    const found = field
      ? (await this.search({ query, aggs: { first: { min: { field } }, last: { max: { field } } } }))
          .aggregations
      : undefined;
    const whole = (time: number | null | undefined): number | undefined =>
      time == null ? undefined : Math.floor(time);
    return { first: whole(found?.first?.value), last: whole(found?.last?.value) };
  }

  /** The commonest values of a field, and whether they are all. */
  async valuesOf(
    field: string,
    query: Query,
    size: number,
  ): Promise<{ buckets: Aggregate[]; complete: boolean }> {
    const found = (await this.search({ query, aggs: { values: { terms: { field, size } } } })).aggregations
      ?.values;
    return { buckets: found?.buckets ?? [], complete: !found?.sum_other_doc_count };
  }

  /** A query that gives its documents in a random order: the same each time, where the cluster allows that. */
  shuffled(query: Query): Query {
    const seeded = this.sequenced ? { seed: 1, field: '_seq_no' } : {};
    return { function_score: { query, random_score: seeded, boost_mode: 'replace' } };
  }

  /** What some of the documents that fit a query hold, or only these fields of theirs. */
  async sample(query: Query, size: number, fields?: string[]): Promise<Fields[]> {
    const { hits } = await this.search({
      query: this.shuffled(query),
      size,
      _source: fields,
      track_total_hits: false,
    });
    return hits.hits.map(({ _source }) => _source ?? {});
  }

  /**
   * Whether the cluster has a field's whole value for every document that fits a query and holds one. A keyword field
   * leaves out long texts, and one of several indexes may not map the field at all.
   */
  async hasWholeValues({ name, exact }: MappedField, query: Query): Promise<boolean> {
    if (exact === undefined) return false;
    const lacking = all(query, not(exists(exact)));
    if (exact !== name && (await this.count(all(lacking, exists(name)))) > 0) return false;
    const values = (await this.sample(lacking, SAMPLED, [name])).map((fields) => lookUp(fields, name));
    return values.flat().every((value) => value === undefined || value === null);
  }

  async #hasSequence(): Promise<boolean> {
    try {
      const probe = { size: 1, _source: false, terminate_after: 1, sort: ['_seq_no'] };
      return !(await request<Reply>(this.#cluster, '_search', probe))._shards?.failed;
    } catch (error) {
      if (error instanceof ClusterError && /answered [45]/.test(error.message)) return false;
      throw error;
    }
  }
}
