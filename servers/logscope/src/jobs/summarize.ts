import { formatCount, printable } from '@askfirst/core';
import * as z from 'zod';
import { countBreaks } from '../bytes/text.ts';
import { sampleCluster } from '../cluster/search.ts';
import { eachCluster } from '../cluster/source.ts';
import type { Level } from '../formats/levels.ts';
import { iso } from '../formats/zone.ts';
import { type Change, changeOf, weight } from '../patterns/ranking.ts';
import { PatternTable } from '../patterns/table.ts';
import { makeCursor, readCursor } from '../query/cursor.ts';
import { type Filter, Matcher } from '../query/filter.ts';
import { baselineTimes, coveredLength } from '../query/period.ts';
import { type Coverage, type JobContext, Scan } from '../query/scan.ts';
import { BUDGET, causeLocator, Excerpts, withinBudget } from '../show/excerpt.ts';

const USUAL_PATTERNS = 20;
const WIDTH = { example: 240, template: 200, beforeCause: 100 };

/** The arguments of a summary. */
export interface SummaryRequest extends Filter {
  readonly top?: number | undefined;
  readonly cursor?: string | undefined;
  readonly baseline?: string | undefined;
}

/** The result of a summary. */
export interface SummaryResult extends Coverage {
  total: number;
  pattern_count: number;
  patterns: {
    id: string;
    template: string;
    count: number;
    level: Level | null;
    first: string | null;
    last: string | null;
    example: string;
    app: string;
    change?: Change;
    baseline_count?: number;
  }[];
  baseline?: { since: string | null; until: string | null; total: number };
  next_cursor?: string;
}

/** Adds one period's entries to the table, and gives their number. */
async function addPeriod(scan: Scan, matcher: Matcher, table: PatternTable, period: 0 | 1): Promise<number> {
  let total = 0;
  await scan.matches(matcher, (entry, { app }) => {
    total += 1;
    table.add(entry, app, period);
  });
  await eachCluster(scan, scan.clusters, async (source) => {
    total += await sampleCluster(source, matcher, (entry, times) =>
      table.add(entry, source.name, period, times),
    );
  });
  return total;
}

/** Groups matching entries into patterns, and compares them with a baseline period. */
export async function summarize(request: SummaryRequest, job: JobContext): Promise<SummaryResult> {
  const { top, cursor, ...purpose } = request;
  const [now, offset] = cursor
    ? readCursor(cursor, purpose, z.tuple([z.number(), z.int()]))
    : [Date.now(), 0];
  const scan = new Scan(job);
  using matcher = await Matcher.of(request, scan.zone, now);
  const times = request.baseline && baselineTimes(request.baseline, matcher.period);
  using earlier = times ? await Matcher.of({ ...request, ...times }, scan.zone, now) : undefined;
  await scan.discover(
    request.app,
    Math.min(matcher.period.since, earlier?.period.since ?? matcher.period.since),
  );
  const excerpts = new Excerpts(job.settings);
  const table = new PatternTable((text, cause) => {
    if (!cause) return excerpts.entry(text, WIDTH.example);
    const locate = causeLocator(cause);
    return new Excerpts(job.settings, locate).entry(text, WIDTH.example, countBreaks(text, locate(text)));
  });
  const total = await addPeriod(scan, matcher, table, 0);
  const before = earlier && { total: await addPeriod(scan, earlier, table, 1) };
  const scale = earlier
    ? coveredLength(matcher.period, scan.span) / coveredLength(earlier.period, scan.span)
    : 1;
  const templateOf = ({ message, cause }: { message: string; cause: string | undefined }): string =>
    cause
      ? `${excerpts.line(message, WIDTH.beforeCause)}, caused by ${excerpts.line(cause, WIDTH.template)}`
      : excerpts.line(message, WIDTH.template);

  const ranked = table
    .finish()
    .map((pattern) => ({ pattern, change: before && changeOf(...pattern.counts, scale) }))
    .sort(
      ({ pattern: a, change: x }, { pattern: b, change: y }) =>
        weight(b.level, y) - weight(a.level, x) ||
        b.counts[0] - a.counts[0] ||
        b.counts[1] - a.counts[1] ||
        (a.id < b.id ? -1 : 1),
    );
  const page = ranked.slice(offset, offset + (top ?? USUAL_PATTERNS)).map(({ pattern, change }) => ({
    id: pattern.id,
    template: templateOf(pattern.template()),
    count: pattern.counts[0],
    level: pattern.level ?? null,
    first: iso(pattern.first),
    last: iso(pattern.last),
    example: pattern.example.text,
    app: printable(pattern.example.app),
    ...(change && { change }),
    ...(before && { baseline_count: pattern.counts[1] }),
  }));
  const patterns = withinBudget(page, top === undefined ? BUDGET.usual * 0.85 : BUDGET.asked);
  const rest = ranked.slice(offset + patterns.length);
  const entries = (count: number): string => formatCount(count, 'entry', 'entries');
  if (rest.length > 0) {
    const count = rest.reduce((sum, { pattern }) => sum + pattern.counts[0], 0);
    scan.note(
      `${formatCount(rest.length, 'more pattern')}, with ${entries(count)}: repeat the call with next_cursor as cursor.`,
    );
  }
  if (table.ungrouped > 0)
    scan.note(`There were too many patterns, and ${entries(table.ungrouped)} got none. Narrow the filter.`);
  if (before?.total === 0) scan.note('The baseline has no entries, so every pattern counts as new.');
  return {
    total,
    pattern_count: ranked.length,
    patterns,
    ...(earlier &&
      before && {
        baseline: { since: iso(earlier.period.since), until: iso(earlier.period.until), total: before.total },
      }),
    ...(rest.length > 0 && { next_cursor: makeCursor([now, offset + patterns.length], purpose) }),
    ...(await scan.coverage(matcher, total)),
  };
}
