import type { Matcher } from '../../query/filter.ts';
import type { Page } from '../../search/page.ts';
import { eachFetched } from './documents.ts';
import { levelOf } from './levels.ts';
import type { OpenIndex, Query } from './open-index.ts';
import { nextDocuments } from './paging.ts';
import { levelTerms, rowsOf } from './rows.ts';
import { select } from './selection.ts';

async function levelsOf(source: OpenIndex, query: Query): Promise<Record<string, number>> {
  const levels: Record<string, number> = {};
  for (const { key, doc_count: count } of (await rowsOf(source, query, levelTerms(source.mapping))) ?? []) {
    const level = levelOf(source.mapping, key) ?? 'none';
    levels[level] = (levels[level] ?? 0) + count;
  }
  return levels;
}

/** Adds a cluster's matches to a page. */
export async function searchCluster(source: OpenIndex, matcher: Matcher, page: Page): Promise<void> {
  const selection = await select(source, matcher);
  const keep = page.keeper(source.scan, matcher);
  if (selection.local.length > 0)
    return eachFetched(source, matcher, selection, (document) =>
      page.count({ [document.entry.level ?? 'none']: 1 }, Number(keep({ ...document }, document.entry))),
    );
  const { documents, remaining } = await nextDocuments(source, selection.query, page.paging);
  page.count(await levelsOf(source, selection.query), remaining);
  for (const document of documents) keep(document, document.entry);
}
