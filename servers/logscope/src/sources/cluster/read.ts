import { printable, ToolError } from '@askfirst/core';
import * as z from 'zod';
import { makeCursor, readCursor } from '../../query/cursor.ts';
import type { Matcher } from '../../query/filter.ts';
import { OVERHEAD, type ReadRequest, type ReadResult, sizeOf } from '../../query/reading.ts';
import type { Scan } from '../../query/scan.ts';
import { compare, type Place } from '../../search/page.ts';
import { Excerpts } from '../../show/excerpt.ts';
import type { Cluster } from '../source.ts';
import { eachFetched } from './documents.ts';
import { all, type OpenIndex } from './open-index.ts';
import { type Document, nextDocuments } from './paging.ts';
import { select } from './selection.ts';

const PLACE = z.tuple([z.number(), z.string()]);
const MOST_SKIPPED = 5000;

/** The document that a hit's `file` names, which is its index and its id. */
async function documentNamed(source: OpenIndex, file: string): Promise<Document | undefined> {
  const query = { ids: { values: [file.slice(file.indexOf('/') + 1)] } };
  const { documents } = await nextDocuments(source, query, { size: 100, direction: 1 });
  return documents.find((document) => document.file.name === file);
}

/** The texts of the documents just before and after one, in the order of time. */
export async function neighbours(
  source: OpenIndex,
  file: string,
  size: number,
): Promise<Record<'before' | 'after', { text: string }[]> | undefined> {
  const after = await documentNamed(source, file);
  const side = async (direction: number): Promise<{ text: string }[]> =>
    (await nextDocuments(source, all(), { size, direction, after })).documents.map(({ entry }) => entry);
  return after && { before: (await side(-1)).reverse(), after: await side(1) };
}

/** The matching documents that a read starts with, and one more if there is one. */
async function find(
  source: OpenIndex,
  matcher: Matcher,
  request: ReadRequest,
  after: Place | undefined,
): Promise<Document[]> {
  const { file, tail, context = 10, from = 1, skip = from - 1 } = request;
  const { limit } = sizeOf(request);
  const selection = await select(source, matcher);
  const next = async (size: number, direction: number, place?: Place): Promise<Document[]> => {
    if (selection.local.length === 0)
      return (await nextDocuments(source, selection.query, { size, direction, after: place })).documents;
    const found: Document[] = [];
    await eachFetched(source, matcher, selection, (document) => {
      if (!place || compare(document, place) * direction > 0) found.push(document);
    });
    return (direction > 0 ? found.reverse() : found).slice(0, size);
  };
  if (tail) return (await next(tail, -1)).reverse();
  if (after) return next(limit + 1, 1, after);
  if (file === undefined) {
    if (request.line !== undefined || skip > MOST_SKIPPED)
      throw new ToolError(
        printable(`${source.name} has documents, not lines. Give a hit's file, or since, tail or a cursor.`),
      );
    return (await next(skip + limit + 1, 1)).slice(skip);
  }
  const centre = await documentNamed(source, file);
  if (!centre)
    throw new ToolError(
      printable(`${source.name} has no document ${file.slice(0, 200)}. Give the file of a hit.`),
    );
  const before = request.line === undefined ? [] : (await next(context, -1, centre)).reverse();
  return [...before, centre, ...(await next(request.line === undefined ? limit : context + 1, 1, centre))];
}

/** Reads a cluster's documents in the order of time. Each is a file of one line. */
export async function readCluster(
  scan: Scan,
  cluster: Cluster,
  matcher: Matcher,
  request: ReadRequest,
  withIndex: (work: (index: OpenIndex) => Promise<void>) => Promise<void>,
): Promise<ReadResult> {
  const { cursor, tail, line, context = 10 } = request;
  const purpose = ['read', cluster.name];
  const place = cursor ? readCursor(cursor, purpose, PLACE) : undefined;
  const after = place?.[1] ? { time: place[0], age: place[1], line: 1 } : undefined;
  let found: Document[] = [];
  await withIndex(async (source) => {
    found = await find(source, matcher, request, after);
  });
  const { limit, budget, width } = sizeOf(request);
  const excerpts = new Excerpts(scan.settings, (text) => matcher.locate(text));
  const centre = line === undefined ? -1 : found.findIndex(({ file }) => file.name === request.file);
  const wanted = found.slice(0, tail ?? (centre < 0 ? limit : Math.min(limit, centre + context + 1)));
  const lines = wanted.map(({ file, entry }) => ({
    line: 1,
    text: excerpts.line(entry.text, width),
    file: printable(file.name),
  }));
  let left = budget;
  const over = (tail ? lines.toReversed() : lines).findIndex(({ text, file }, index) => {
    left -= text.length + file.length + OVERHEAD;
    return left < 0 && index > Math.max(0, centre);
  });
  const shown = over < 0 ? lines : tail ? lines.slice(-over) : lines.slice(0, over);
  const more = !tail && found.length > shown.length;
  const last = (tail ? found.at(-1) : found[shown.length - 1]) ?? after;
  if (tail && over >= 0) scan.note(`Only the last ${shown.length} lines fit in one reply.`);
  if (more && centre < 0) scan.note('More lines follow: pass next_cursor as cursor.');
  if (cursor && shown.length === 0) scan.note('Nothing is new.');
  return {
    app: printable(cluster.name),
    file: shown.at(-1)?.file ?? printable(cluster.index),
    lines: shown,
    more,
    next_cursor: makeCursor([last?.time ?? 0, last?.age ?? ''], purpose),
    ...(await scan.coverage(matcher, cursor ? 1 : shown.length)),
  };
}
