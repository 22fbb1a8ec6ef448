import { formatCount } from '@askfirst/core';
import { LEVELS } from '../formats/levels.ts';
import type { LogEntry } from '../formats/model.ts';
import type { Matcher } from '../query/filter.ts';
import type { Page, Paging } from '../search/page.ts';
import { documentOf, eachFetched, MOST_FETCHED, narrowed, nextDocuments, sorting } from './documents.ts';
import { levelOf, withLevel } from './levels.ts';
import { levelTerms, rowsOf } from './rows.ts';
import { select } from './selection.ts';
import { all, any, type ClusterSource, not, type Query } from './source.ts';

const DESCRIBED = 200;

async function levelsOf(source: ClusterSource, query: Query): Promise<Record<string, number>> {
  const levels: Record<string, number> = {};
  for (const { key, doc_count: count } of (await rowsOf(source, query, levelTerms(source.mapping))) ?? []) {
    const level = levelOf(source.mapping, key) ?? 'none';
    levels[level] = (levels[level] ?? 0) + count;
  }
  return levels;
}

/** Adds a cluster's matches to a page. */
export async function searchCluster(
  source: ClusterSource,
  matcher: Matcher,
  page: Page,
  paging: Paging,
): Promise<void> {
  const selection = await select(source, matcher);
  const keep = page.keeper(source.scan, matcher);
  if (selection.local.length > 0)
    return eachFetched(source, matcher, selection, (document) =>
      page.count({ [document.entry.level ?? 'none']: 1 }, Number(keep({ ...document }, document.entry))),
    );
  const { documents, remaining } = await nextDocuments(source, selection.query, paging);
  page.count(await levelsOf(source, selection.query), remaining);
  for (const document of documents) keep(document, document.entry);
}

/** The documents of each level apart, so that a sample has the rare errors too. */
async function strata(source: ClusterSource, query: Query): Promise<Query[]> {
  const levelled: Query[] = [];
  for (const level of LEVELS) {
    const stratum = await withLevel(source, query, (found) => found === level);
    if (!stratum) return [query];
    levelled.push(stratum);
  }
  return [...levelled, not(any(...levelled))].map((stratum) => all(query, stratum));
}

/** Visits a bounded sample of the matches, each with how many it stands for, and gives the number of all. */
export async function sampleCluster(
  source: ClusterSource,
  matcher: Matcher,
  visit: (entry: LogEntry, times: number) => void,
): Promise<number> {
  const selection = await select(source, matcher);
  const query = await narrowed(source, matcher, selection.query);
  const test = selection.local.length > 0 ? selection.test : () => true;
  const candidates = await source.count(query);
  let [total, sampled] = [0, 0];
  const take = (entry: LogEntry, times: number): void => {
    total += times;
    visit(entry, times);
  };
  if (candidates <= MOST_FETCHED) {
    await eachFetched(source, matcher, { ...selection, test }, ({ entry }) => take(entry, 1));
    source.scan.note(
      `The patterns of ${source.name} come from a sample of at most ${formatCount(MOST_FETCHED, 'entry', 'entries')}, which was enough for all of ${total}.`,
    );
    return total;
  }
  const parts: { query: Query; count: number }[] = [];
  for (const stratum of await strata(source, query))
    parts.push({ query: stratum, count: await source.count(stratum) });
  for (const [index, part] of parts.sort((a, b) => a.count - b.count).entries()) {
    if (part.count === 0) continue;
    const { hits } = await source.search({
      query: {
        function_score: {
          query: part.query,
          random_score: { seed: 1, field: '_seq_no' },
          boost_mode: 'replace',
        },
      },
      sort: ['_score', ...sorting(source, 1)],
      size: Math.min(part.count, Math.floor((MOST_FETCHED - sampled) / (parts.length - index))),
    });
    const upTo = (rank: number): number => Math.round((part.count * rank) / hits.hits.length);
    for (const [rank, hit] of hits.hits.entries()) {
      const { entry } = documentOf(source, hit);
      if (test(entry)) take(entry, upTo(rank + 1) - upTo(rank));
    }
    sampled += hits.hits.length;
  }
  source.scan.note(
    `The patterns of ${source.name} come from a sample of ${formatCount(sampled, 'entry', 'entries')} out of ${candidates}, drawn from each level: their counts and times are estimates, and a rare one may be missing.`,
  );
  return total;
}

/** Visits the newest documents, and gives the names of the index's fields. */
export async function describeCluster(
  source: ClusterSource,
  visit: (entry: LogEntry) => void,
): Promise<string[]> {
  const { documents } = await nextDocuments(source, all(), { size: DESCRIBED, direction: -1 });
  for (const { entry } of documents) visit(entry);
  return [...source.mapping.fields.keys()];
}
