import { formatCount, printable } from '@askfirst/core';
import * as z from 'zod';
import { countBreaks } from '../bytes/text.ts';
import { neighbours } from '../cluster/read.ts';
import { searchCluster } from '../cluster/search.ts';
import { eachCluster } from '../cluster/source.ts';
import { lineNumber } from '../formats/entries.ts';
import type { Level } from '../formats/levels.ts';
import { iso } from '../formats/zone.ts';
import { hasIndex } from '../index/file-index.ts';
import { makeCursor, readCursor } from '../query/cursor.ts';
import { type Filter, Matcher } from '../query/filter.ts';
import { type Coverage, type JobContext, Scan } from '../query/scan.ts';
import { type Match, Page, show, WIDTH } from '../search/page.ts';
import { sharing, split } from '../search/split.ts';
import { searchParts } from '../search/threads.ts';
import { BUDGET, Excerpts, withinBudget } from '../show/excerpt.ts';
import type { LogFile } from '../sources/source.ts';
import { visitLines } from './lines.ts';

const MOST_HITS = 50;
/** The time that durations counted from, then the last hit's place. */
const PLACE = z.tuple([z.number(), z.number(), z.string(), z.number()]);

/** The arguments of a search. */
export interface SearchRequest extends Filter {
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

async function addContext(
  scan: Scan,
  matches: Match[],
  hits: Hit[],
  reach: number,
  excerpts: Excerpts,
): Promise<void> {
  const spans = matches.map(({ file, entry, shown }, index) => {
    const last = lineNumber(entry, shown?.last ?? countBreaks(entry.text));
    return {
      file,
      first: entry.line,
      last,
      hit: Object.assign(hits[index] as Hit, { before: [] as string[], after: [] as string[] }),
    };
  });
  for (const [file, own] of Map.groupBy(spans, (span) => span.file)) {
    if (!('path' in file)) {
      const clusters = scan.clusters.filter(({ name }) => name === file.app);
      await eachCluster(scan, clusters, async (source) => {
        const found = await neighbours(source, file.name, reach);
        const shown = (side: { text: string }[] = []): string[] =>
          side.map(({ text }) => excerpts.line(text, WIDTH / 2));
        for (const { hit } of own)
          Object.assign(hit, { before: shown(found?.before), after: shown(found?.after) });
      });
      continue;
    }
    await visitLines(scan, file, {
      from: Math.min(...own.map(({ first }) => first)) - reach,
      wants: (from, to) => own.some(({ first, last }) => from <= last + reach && to >= first - reach),
      done: (next) => own.every(({ last }) => next > last + reach),
      visit(line, text) {
        for (const { first, last, hit } of own) {
          if (line < first && line >= first - reach) hit.before.push(excerpts.line(text, WIDTH / 2));
          if (line > last && line <= last + reach) hit.after.push(excerpts.line(text, WIDTH / 2));
        }
      },
    });
  }
}

/** Whether threads are the quickest way through a file, as they are when only a word narrows the search. */
function suitsThreads(scan: Scan, matcher: Matcher, file: LogFile): boolean {
  const { since, until, date, level, regex } = matcher.filter;
  const indexed = Boolean(since || until || date || level) && hasIndex(scan.settings.indexDir, file);
  // A regex is timed on one thread.
  return matcher.needles.length > 0 && !regex && !indexed;
}

/** Counts every matching entry, and gives a page of them, merged by time. */
export async function search(request: SearchRequest, job: JobContext): Promise<SearchResult> {
  const { limit, context, cursor, ...purpose } = request;
  const resumed = cursor ? readCursor(cursor, purpose, PLACE) : undefined;
  const now = resumed?.[0] ?? Date.now();
  const after = resumed && { time: resumed[1], age: resumed[2], line: resumed[3] };
  const scan = new Scan(job);
  using matcher = await Matcher.of(request, scan.zone, now);
  const { fields } = request;
  for (const name of fields ?? []) matcher.fields.expect(name);
  await scan.discover(request.app, matcher.period.since);

  const paging = { size: limit ?? MOST_HITS, direction: request.order === 'newest' ? -1 : 1, after, fields };
  const page = new Page(paging);
  for (const file of scan.files.filter((file) => matcher.admits(file))) {
    // A cursor's place is a line number, which a later part does not know.
    const parts =
      !after && suitsThreads(scan, matcher, file) ? await split(scan, file, job.sharing ?? sharing()) : [];
    if (parts.length > 1)
      await searchParts(scan, matcher, page, parts, {
        file,
        paging,
        now,
        filter: request,
        settings: job.settings,
      });
    else await page.read(scan, matcher, file);
  }
  await eachCluster(scan, scan.clusters, (source) => searchCluster(source, matcher, page, paging));
  page.trim();
  const { total, remaining, levels } = page;

  const excerpts = new Excerpts(job.settings, (text) => matcher.locate(text));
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
  if (context > 0) await addContext(scan, page.matches, all, context, excerpts);
  const hits = withinBudget(all, limit === undefined ? BUDGET.usual : BUDGET.asked);
  const last = remaining > hits.length ? page.matches[hits.length - 1] : undefined;
  if (last)
    scan.note(
      `${formatCount(remaining - hits.length, 'more match', 'more matches')}: repeat the call with next_cursor as cursor, or narrow it.`,
    );
  const next = last && { next_cursor: makeCursor([now, last.time, last.age, last.line], purpose) };
  return { total, levels, hits, ...next, ...(await scan.coverage(matcher, total)) };
}
