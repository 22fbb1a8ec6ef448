import { formatCount, printable } from '@askfirst/core';
import * as z from 'zod';
import { countBreaks } from '../bytes/text.ts';
import { lineNumber } from '../formats/entries.ts';
import type { Level } from '../formats/levels.ts';
import { iso } from '../formats/zone.ts';
import { makeCursor, readCursor } from '../query/cursor.ts';
import { type Filter, Matcher } from '../query/filter.ts';
import type { Coverage, Scan } from '../query/scan.ts';
import { withScan } from '../query/with-scan.ts';
import { type Match, Page, show, WIDTH } from '../search/page.ts';
import { BUDGET, Excerpts, withinBudget } from '../show/excerpt.ts';
import type { Surroundings } from '../sources/log-source.ts';
import { openSources } from '../sources/open.ts';
import { type JoinRequest, join } from './join.ts';

const MOST_HITS = 50;
/** The time that durations counted from, then the last hit's place. */
const PLACE = z.tuple([z.number(), z.number(), z.string(), z.number()]);

/** The arguments of a search. */
export interface SearchRequest extends Filter, JoinRequest {
  readonly limit?: number | undefined;
  readonly order: 'oldest' | 'newest';
  readonly context: number;
  readonly cursor?: string | undefined;
  readonly fields?: readonly string[] | undefined;
}

interface Hit {
  app: string;
  file: string;
  line: number;
  text?: string;
  fields?: Record<string, string | null>;
  time: string | null;
  level: Level | null;
  before?: string[];
  after?: string[];
}

/** The result of a search. */
export interface SearchResult extends Coverage {
  total: number;
  levels: Record<string, number>;
  hits: Hit[];
  next_cursor?: string;
}

function surroundings({ file, entry, shown }: Match, hit: Hit, excerpts: Excerpts): Surroundings {
  const sides = Object.assign(hit, { before: [] as string[], after: [] as string[] });
  return {
    file,
    first: entry.line,
    last: lineNumber(entry, shown?.last ?? countBreaks(entry.text)),
    add: (side, text) => sides[side].push(excerpts.line(text, WIDTH / 2)),
  };
}

/** Counts every matching entry, and gives a page of them, merged by time. */
export const search = withScan(async (request: SearchRequest, scan: Scan): Promise<SearchResult> => {
  const { limit, context, cursor, ...purpose } = request;
  const resumed = cursor ? readCursor(cursor, purpose, PLACE) : undefined;
  const now = resumed?.[0] ?? Date.now();
  const after = resumed && { time: resumed[1], age: resumed[2], line: resumed[3] };
  using matcher = await Matcher.of(request, scan.zone, now);
  const { fields } = request;
  for (const name of fields ?? []) matcher.fields.expect(name);
  const sources = await openSources(scan, request.app, matcher.period.since);
  await join(scan, sources, [matcher], request, fields ?? []);
  const page = new Page({
    size: limit ?? MOST_HITS,
    direction: request.order === 'newest' ? -1 : 1,
    after,
    fields,
  });
  for (const source of sources) await source.search(matcher, page);
  page.trim();
  const { total, remaining, levels } = page;

  const excerpts = new Excerpts(scan.settings, (text) => matcher.locate(text));
  const all = page.matches.map(({ file, entry, shown, fields }): Hit => {
    const { text, matching } = shown ?? show(entry.text, matcher, excerpts);
    return {
      app: printable(file.app),
      file: printable(file.name),
      line: lineNumber(entry, matching),
      ...(fields ? { fields } : { text }),
      time: iso(entry.time),
      level: entry.level ?? null,
    };
  });
  if (context > 0) {
    const around = page.matches.map((match, index) => surroundings(match, all[index] as Hit, excerpts));
    for (const source of sources) await source.surround(around, context);
  }
  const hits = withinBudget(all, limit === undefined ? BUDGET.usual : BUDGET.asked);
  const last = remaining > hits.length ? page.matches[hits.length - 1] : undefined;
  if (last)
    scan.note(
      `${formatCount(remaining - hits.length, 'more match', 'more matches')}: repeat the call with next_cursor as cursor, or narrow it.`,
    );
  const next = last && { next_cursor: makeCursor([now, last.time, last.age, last.line], purpose) };
  return { total, levels, hits, ...next, ...(await scan.coverage(matcher, total)) };
});
