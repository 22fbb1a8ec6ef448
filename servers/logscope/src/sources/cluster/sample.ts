import { formatCount } from '@askfirst/core';
import { LEVELS } from '../../formats/levels.ts';
import type { Matcher } from '../../query/filter.ts';
import { wildcard } from './conditions.ts';
import { eachFetched, narrowed } from './documents.ts';
import { withLevel } from './levels.ts';
import { all, any, not, type OpenIndex, type Query } from './open-index.ts';
import { type Document, documentOf, MOST_FETCHED, sorting } from './paging.ts';
import { select } from './selection.ts';

/** A first look of this many documents shows the common messages, each of which is known by a few of its words. */
const PILOT = { documents: 1000, leastSeen: 2, messages: 100, words: 4 };

async function draw(source: OpenIndex, query: Query, size: number): Promise<Document[]> {
  const { hits } = await source.search({
    query: source.shuffled(query),
    sort: ['_score', ...sorting(source, 1)],
    size,
  });
  return hits.hits.map((hit) => documentOf(source, hit));
}

/** The query for the documents whose message is of a common kind. */
async function common(source: OpenIndex, query: Query): Promise<Query> {
  const field = source.mapping.message;
  if (!field) return all();
  const kinds = Map.groupBy(await draw(source, query, PILOT.documents), ({ entry }) =>
    (entry.head.message.match(/(?<!\S)[A-Za-z]{2,30}(?![^\s:,])/g) ?? []).slice(0, PILOT.words).join(' '),
  );
  return any(
    ...[...kinds]
      .filter(([words, seen]) => words !== '' && seen.length >= PILOT.leastSeen)
      .sort((a, b) => b[1].length - a[1].length)
      .slice(0, PILOT.messages)
      .map(([words]) =>
        field.kind === 'text'
          ? { match: { [field.name]: { query: words, operator: 'and' } } }
          : wildcard(field.name, `*${words.replaceAll(' ', '*')}*`),
      ),
  );
}

/** The documents of each level apart, and the common messages apart from the rest, so that a sample has the rare ones too. */
async function strata(source: OpenIndex, query: Query): Promise<Query[]> {
  const levelled: Query[] = [];
  for (const level of LEVELS)
    levelled.push((await withLevel(source, query, (found) => found === level)) ?? any());
  const usual = await common(source, query);
  return [...levelled, not(any(...levelled))].flatMap((level) => [
    all(query, level, usual),
    all(query, level, not(usual)),
  ]);
}

/** Visits a bounded sample of the matches, each with how many it stands for. */
export async function sampleCluster(
  source: OpenIndex,
  matcher: Matcher,
  visit: (document: Document, times: number) => void,
): Promise<void> {
  const selection = await select(source, matcher);
  const query = await narrowed(source, matcher, selection.query);
  const test = selection.local.length > 0 ? selection.test : () => true;
  const candidates = await source.count(query);
  if (candidates <= MOST_FETCHED)
    return eachFetched(source, matcher, { ...selection, test }, (document) => visit(document, 1));
  const parts: { query: Query; count: number }[] = [];
  for (const stratum of await strata(source, query))
    parts.push({ query: stratum, count: await source.count(stratum) });
  let sampled = 0;
  for (const [index, part] of parts.sort((a, b) => a.count - b.count).entries()) {
    if (part.count === 0) continue;
    const drawn = await draw(
      source,
      part.query,
      Math.min(part.count, Math.floor((MOST_FETCHED - sampled) / (parts.length - index))),
    );
    const upTo = (rank: number): number => Math.round((part.count * rank) / drawn.length);
    for (const [rank, document] of drawn.entries())
      if (test(document)) visit(document, upTo(rank + 1) - upTo(rank));
    sampled += drawn.length;
  }
  source.scan.note(
    `The patterns of ${source.name} come from a sample of ${formatCount(sampled, 'entry', 'entries')} out of ${candidates}, drawn from each level and from the rare messages: their counts and times are estimates, and a rare one may be missing.`,
  );
}
