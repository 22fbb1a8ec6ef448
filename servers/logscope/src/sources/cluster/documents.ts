import { formatCount } from '@askfirst/core';
import { iso } from '../../formats/zone.ts';
import type { Matcher } from '../../query/filter.ts';
import { all, any, type OpenIndex, type Query } from './open-index.ts';
import { type Document, MOST_FETCHED, nextDocuments } from './paging.ts';
import { containing } from './text.ts';

const PAGE = 1000;

/** A filter, as far as a cluster can apply it. */
export interface ClusterSelection {
  readonly query: Query;
  /** What the cluster cannot judge. If there is any, documents are fetched and put to `test`. */
  readonly local: string[];
  readonly test: (document: Document) => boolean;
}

/** Narrows a selection that is too large to fetch by the words that its regex needs. */
export async function narrowed(source: OpenIndex, matcher: Matcher, query: Query): Promise<Query> {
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

/** Visits the newest documents of a query. If there are too many, it gives words for how far it got, and how many are left. */
export async function eachNewest(
  source: OpenIndex,
  query: Query,
  visit: (document: Document) => void,
): Promise<{ reached: string; older: number } | undefined> {
  let after: Document | undefined;
  for (let fetched = 0; ; ) {
    const { documents, remaining } = await nextDocuments(source, query, { size: PAGE, direction: -1, after });
    for (const document of documents) visit(document);
    fetched += documents.length;
    after = documents.at(-1);
    if (!after || remaining <= documents.length) return undefined;
    if (fetched >= MOST_FETCHED)
      return {
        reached: `only its newest ${formatCount(fetched, 'entry', 'entries')} were looked at, back to ${iso(after.entry.time)}`,
        older: remaining - documents.length,
      };
  }
}

/** Fetches the newest documents that the cluster's part of a filter leaves, and visits those that pass the rest. */
export async function eachFetched(
  source: OpenIndex,
  matcher: Matcher,
  { query, local, test }: ClusterSelection,
  visit: (document: Document) => void,
): Promise<void> {
  const cut = await eachNewest(
    source,
    await narrowed(source, matcher, query),
    (document) => test(document) && visit(document),
  );
  if (cut)
    source.scan.note(
      `${source.name} cannot do ${local.join(' or ')} in the cluster, so ${cut.reached}; ${formatCount(cut.older, 'older one')} may match too. Narrow since, until, level or keyword.`,
    );
}
