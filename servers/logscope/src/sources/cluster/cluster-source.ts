import type { Counts } from '../../counts/counts.ts';
import type { LogEntry, Origin } from '../../formats/model.ts';
import type { PatternTable } from '../../patterns/table.ts';
import type { Matcher } from '../../query/filter.ts';
import type { ReadRequest, ReadResult } from '../../query/reading.ts';
import type { Scan } from '../../query/scan.ts';
import type { Page } from '../../search/page.ts';
import type { Among, LogSource, Surroundings } from '../log-source.ts';
import type { Overview } from '../overview.ts';
import type { Cluster } from '../source.ts';
import { ClusterError } from './client.ts';
import { countCluster } from './count.ts';
import { eachFetched } from './documents.ts';
import { all, OpenIndex } from './open-index.ts';
import { nextDocuments } from './paging.ts';
import { neighbours, readCluster } from './read.ts';
import { sampleCluster } from './sample.ts';
import { searchCluster } from './search.ts';
import { select } from './selection.ts';

const DESCRIBED = 200;

/** An app whose entries are the documents of an index. A cluster that fails is named in the reply, and the job goes on. */
export class ClusterSource implements LogSource {
  readonly app: string;
  readonly #scan: Scan;
  readonly #cluster: Cluster;
  #opened: Promise<OpenIndex> | undefined;

  constructor(scan: Scan, cluster: Cluster) {
    this.app = cluster.name;
    this.#scan = scan;
    this.#cluster = cluster;
  }

  each(matcher: Matcher, visit: (entry: LogEntry, origin: Origin) => void, among?: Among): Promise<void> {
    return this.#use(async (index) => {
      const { query, local, test } = await select(index, matcher);
      const field = among && index.mapping.fields.get(among.field);
      const wanted =
        field?.exact && field.kind !== 'number' ? { terms: { [field.exact]: among?.values } } : all();
      const selection = { query: all(query, wanted), local: [...new Set([...local, 'a join'])], test };
      await eachFetched(index, matcher, selection, ({ entry, file }) => visit(entry, file));
    });
  }

  search(matcher: Matcher, page: Page): Promise<void> {
    return this.#use((index) => searchCluster(index, matcher, page));
  }

  count(matcher: Matcher, counts: Counts, period: 0 | 1): Promise<void> {
    return this.#use((index) => countCluster(index, matcher, counts, period));
  }

  summarize(matcher: Matcher, table: PatternTable, period: 0 | 1): Promise<void> {
    return this.#use((index) =>
      sampleCluster(index, matcher, ({ entry, file }, times) => table.add(entry, file, period, times)),
    );
  }

  describe(_matcher: Matcher, overview: Overview): Promise<void> {
    return this.#use(async (index) => {
      overview.formats.add('opensearch');
      overview.cover(index.span.first, index.span.last);
      const { documents } = await nextDocuments(index, all(), { size: DESCRIBED, direction: -1 });
      for (const { entry } of documents) overview.sample(entry, 1);
      for (const name of index.mapping.fields.keys()) overview.fields.getOrInsert(name, 0);
    });
  }

  async surround(hits: readonly Surroundings[], reach: number): Promise<void> {
    for (const { file, add } of hits.filter((hit) => hit.file.app === this.app && !('path' in hit.file)))
      await this.#use(async (index) => {
        const found = await neighbours(index, file.name, reach);
        for (const side of ['before', 'after'] as const)
          for (const { text } of found?.[side] ?? []) add(side, text);
      });
  }

  holds(): undefined {
    return undefined;
  }

  read(matcher: Matcher, request: ReadRequest): Promise<ReadResult> {
    return readCluster(this.#scan, this.#cluster, matcher, request, (work) => this.#use(work));
  }

  async #use(work: (index: OpenIndex) => Promise<unknown>): Promise<void> {
    this.#opened ??= OpenIndex.open(this.#scan, this.#cluster);
    try {
      await work(await this.#opened);
      this.#scan.reachedCluster = true;
    } catch (error) {
      if (!(error instanceof ClusterError)) throw error;
      this.#scan.skip(this.app, error.message);
    }
  }
}
