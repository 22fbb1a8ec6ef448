import { printable } from '@askfirst/core';
import { Counts } from '../counts/counts.ts';
import { iso } from '../formats/zone.ts';
import { type Filter, Matcher } from '../query/filter.ts';
import type { Coverage, Scan } from '../query/scan.ts';
import { withScan } from '../query/with-scan.ts';
import { BUDGET, withinBudget } from '../show/excerpt.ts';
import type { LogSource } from '../sources/log-source.ts';
import { openSources } from '../sources/open.ts';
import { Overview } from '../sources/overview.ts';

const MOST_FIELDS = 25;

interface Source {
  app: string;
  bytes: number;
  file_count: number;
  files: string[];
  first: string | null;
  last: string | null;
  last_write: string | null;
  format: string;
  layout?: string;
  time_share: number | null;
  level_share: number | null;
  fields: string[];
  matches?: number;
}

/** The result of a listing. */
export interface ListResult extends Coverage {
  sources: Source[];
}

function describe(app: string, found: Overview, mostFiles: number): Source {
  const { files } = found;
  const names = [...found.fields].sort((a, b) => b[1] - a[1]).map(([name]) => printable(name.slice(0, 60)));
  // A share is only 0 or 1 if it is just that.
  const share = (part: number): number | null =>
    found.entries === 0
      ? null
      : part % found.entries === 0
        ? part / found.entries
        : Math.min(0.99, Math.max(0.01, Math.round((part / found.entries) * 100) / 100));
  return {
    app: printable(app),
    bytes: files.reduce((sum, { size }) => sum + size, 0),
    file_count: files.length,
    files: files
      .toReversed()
      .slice(0, mostFiles)
      .map(({ name }) => printable(name)),
    first: iso(found.first),
    last: iso(found.last),
    last_write: iso(files.reduce((latest, { modified }) => Math.max(latest, modified), 0) || found.last),
    format: [...found.formats].join(', ') || 'empty',
    ...(found.layouts.size > 0 && { layout: [...found.layouts].join(', ') }),
    time_share: share(found.timed),
    level_share: share(found.levelled),
    fields:
      names.length > MOST_FIELDS
        ? [...names.slice(0, MOST_FIELDS), `… ${names.length - MOST_FIELDS} more`]
        : names,
  };
}

async function countMatches(sources: readonly LogSource[], matcher: Matcher): Promise<Map<string, number>> {
  const matches = new Map<string, number>();
  for (const source of sources) {
    // One bucket for all, so that an index can answer for whole blocks.
    const counts = new Counts({ interval: '364000d' });
    await source.count(matcher, counts, 0);
    if (counts.total > 0) matches.set(source.app, (matches.get(source.app) ?? 0) + counts.total);
  }
  return matches;
}

/** Describes each app's logs from their two ends. A filter on entries adds a count of matches. */
export const list = withScan(async (request: Filter, scan: Scan): Promise<ListResult> => {
  using matcher = await Matcher.of(request, scan.zone, Date.now());
  const opened = await openSources(scan, request.app, matcher.period.since);
  const { app: _app, ...narrowing } = request;
  const matches = Object.keys(narrowing).length > 0 ? await countMatches(opened, matcher) : undefined;
  const apps = scan.apps.filter((app) => !matches || matches.has(app));
  const sources: Source[] = [];
  for (const app of apps) {
    const overview = new Overview();
    for (const one of opened) if (one.app === app) await one.describe(matcher, overview);
    const source = describe(app, overview, apps.length === 1 ? 100 : 3);
    sources.push(matches ? { ...source, matches: matches.get(app) ?? 0 } : source);
    if (withinBudget(sources, BUDGET.usual * 0.8).length < sources.length) break;
  }
  const rest = apps.slice(sources.length);
  if (rest.length > 0)
    scan.note(
      `Give app to see the other ${rest.length}: ${rest.slice(0, 100).join(', ')}${rest.length > 100 ? ' …' : '.'}`,
    );
  return { sources, ...(await scan.coverage(matcher, sources.length)) };
});
