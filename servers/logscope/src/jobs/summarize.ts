import { formatCount, printable } from '@askfirst/core';
import * as z from 'zod';
import type { Level } from '../formats/levels.ts';
import { iso } from '../formats/zone.ts';
import { findLeads, type Lead } from '../incident/leads.ts';
import { type Change, changeOf, weight } from '../patterns/ranking.ts';
import { type Named, PatternTable } from '../patterns/table.ts';
import { makeCursor, readCursor } from '../query/cursor.ts';
import { type Filter, Matcher } from '../query/filter.ts';
import { baselineTimes, coveredLength, type Period } from '../query/period.ts';
import type { Coverage, Scan } from '../query/scan.ts';
import { withScan } from '../query/with-scan.ts';
import { BUDGET, withinBudget } from '../show/excerpt.ts';
import { openSources } from '../sources/open.ts';

const USUAL_PATTERNS = 20;
/** The characters for leads, and for them and the patterns together. Ids and times take a token for every two or three. */
const WITH_LEADS = { leads: 2200, all: 3900 };

/** The arguments of a summary. */
export interface SummaryRequest extends Filter {
  readonly top?: number | undefined;
  readonly cursor?: string | undefined;
  readonly baseline?: string | undefined;
}

/** The result of a summary. */
export interface SummaryResult extends Coverage {
  total: number;
  onset?: string | null;
  leads?: Lead[];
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

/** The onset and the leads of a summary that has a baseline. */
function investigate(
  scan: Scan,
  table: PatternTable,
  matcher: Matcher,
  earlier: Matcher,
  scale: number,
): Pick<SummaryResult, 'onset' | 'leads'> {
  if (table.totals.includes(0)) return {};
  const { first, last } = scan.span;
  const covered = ({ since, until }: Period): Period => ({
    since: Math.max(since, first),
    until: Math.min(until, last),
  });
  const found = findLeads(table, [covered(matcher.period), covered(earlier.period)], scale, scan.settings);
  if (!found) {
    scan.note(
      'No warning or error is new or has surged, so there is no onset. count_logs with field and baseline shows what got slower.',
    );
    return {};
  }
  const { level, keyword, regex, where, pattern } = matcher.filter;
  if (level || keyword || regex || where?.length || pattern)
    scan.note(
      'The leads come from the matching entries alone. A cause is often a quiet line: call again with only since and baseline.',
    );
  if (found.onset <= matcher.period.since + 1000)
    scan.note('The trouble may have begun before since: move since back.');
  if (table.sampler?.starved)
    scan.note(
      'There are so many patterns that the leads rest on few entries of each. Narrow app or the periods.',
    );
  return { onset: iso(found.onset), leads: withinBudget(found.leads, WITH_LEADS.leads) };
}

/** Groups matching entries into patterns, and compares them with a baseline period. */
export const summarize = withScan(async (request: SummaryRequest, scan: Scan): Promise<SummaryResult> => {
  const { top, cursor, ...purpose } = request;
  const [now, offset] = cursor
    ? readCursor(cursor, purpose, z.tuple([z.number(), z.int()]))
    : [Date.now(), 0];
  using matcher = await Matcher.of(request, scan.zone, now);
  const times = request.baseline && baselineTimes(request.baseline, matcher.period);
  using earlier = times ? await Matcher.of({ ...request, ...times }, scan.zone, now) : undefined;
  const sources = await openSources(
    scan,
    request.app,
    Math.min(matcher.period.since, earlier?.period.since ?? matcher.period.since),
  );
  const table = new PatternTable(scan.settings, earlier !== undefined && !cursor);
  for (const source of sources) await source.summarize(matcher, table, 0);
  if (earlier) for (const source of sources) await source.summarize(earlier, table, 1);
  const [total] = table.totals;
  const before = earlier && { total: table.totals[1] };
  const scale = earlier
    ? coveredLength(matcher.period, scan.span) / coveredLength(earlier.period, scan.span)
    : 1;
  const incident = earlier && !cursor ? investigate(scan, table, matcher, earlier, scale) : {};

  const ranked = table
    .finish()
    .map((pattern) => ({ pattern, change: before && changeOf(...pattern.counts, scale) }))
    .sort(
      ({ pattern: a, change: x }, { pattern: b, change: y }) =>
        weight(b.level, y) - weight(a.level, x) ||
        b.counts[0] - a.counts[0] ||
        b.counts[1] - a.counts[1] ||
        a.key - b.key,
    );
  const page = ranked.slice(offset, offset + (top ?? USUAL_PATTERNS)).map(({ pattern, change }) => ({
    ...(table.named(pattern.key) as Named),
    count: pattern.counts[0],
    level: pattern.level ?? null,
    first: iso(pattern.first),
    last: iso(pattern.last),
    example: pattern.example.text,
    app: printable(pattern.example.app),
    ...(change && { change }),
    ...(before && { baseline_count: pattern.counts[1] }),
  }));
  const usual = incident.leads ? WITH_LEADS.all - JSON.stringify(incident.leads).length : BUDGET.usual * 0.85;
  const patterns = withinBudget(page, top === undefined ? usual : BUDGET.asked);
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
    ...incident,
    pattern_count: ranked.length,
    patterns,
    ...(earlier &&
      before && {
        baseline: { since: iso(earlier.period.since), until: iso(earlier.period.until), total: before.total },
      }),
    ...(rest.length > 0 && { next_cursor: makeCursor([now, offset + patterns.length], purpose) }),
    ...(await scan.coverage(matcher, total, earlier)),
  };
});
