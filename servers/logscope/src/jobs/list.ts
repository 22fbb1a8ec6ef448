import { printable } from '@askfirst/core';
import type { Block } from '../bytes/blocks.ts';
import { lineStart } from '../bytes/text.ts';
import { countCluster } from '../cluster/count.ts';
import { describeCluster } from '../cluster/search.ts';
import { eachCluster } from '../cluster/source.ts';
import { Counts } from '../counts/counts.ts';
import { namesOf } from '../formats/fields.ts';
import type { LogEntry } from '../formats/model.ts';
import { layoutOf } from '../formats/records.ts';
import { hasHiddenTimes, splitterFor } from '../formats/splitters.ts';
import { iso } from '../formats/zone.ts';
import { type Filter, Matcher } from '../query/filter.ts';
import { type Coverage, type JobContext, Scan } from '../query/scan.ts';
import { BUDGET, withinBudget } from '../show/excerpt.ts';
import type { LogFile } from '../sources/source.ts';

const SAMPLE_BYTES = 32 << 10;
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

/** What a look at an app's logs has found. */
class Overview {
  readonly formats = new Set<string>();
  readonly layouts = new Set<string>();
  readonly fields = new Map<string, number>();
  first = Number.POSITIVE_INFINITY;
  last = Number.NEGATIVE_INFINITY;
  entries = 0;
  timed = 0;
  levelled = 0;

  cover(first: number | undefined, last = first): void {
    this.first = Math.min(this.first, first ?? this.first);
    this.last = Math.max(this.last, last ?? this.last);
  }

  /** Counts an entry of a sample that stands for `weight` times its size. */
  sample(entry: LogEntry, weight: number): void {
    const { head, dialect, time, level, wrapped } = entry;
    for (const name of namesOf(entry)) this.fields.set(name, (this.fields.get(name) ?? 0) + 1);
    const layout = dialect.layout ?? (head.fields && layoutOf(head.fields));
    if (layout) this.layouts.add(layout.name);
    this.entries += weight;
    if ((wrapped ? time : head.time) !== undefined) this.timed += weight;
    if (level) this.levelled += weight;
  }
}

async function lookAt(scan: Scan, file: LogFile, found: Overview): Promise<void> {
  let framed = false;
  let sampled = false;
  const visit = (block: Block): boolean => {
    const { dialect, timeAfter } = block;
    if (!sampled) {
      const bytes = block.bytes.subarray(
        0,
        (block.bytes.length > SAMPLE_BYTES && lineStart(block.bytes, SAMPLE_BYTES)) || undefined,
      );
      const splitter = splitterFor(dialect, (entry) =>
        found.sample(entry, Math.max(1, file.size / bytes.length)),
      );
      splitter.add({ ...block, bytes });
      // The last record of a sample may be only the start of one.
      if (!dialect.framing || file.size <= bytes.length) splitter.end(dialect);
    }
    found.formats.add(dialect.format);
    found.cover(dialect.firstTime, timeAfter);
    [sampled, framed] = [true, hasHiddenTimes(dialect)];
    return !framed;
  };
  await scan.blocks(file, visit, { endsOnly: true });
  if (!framed) return;
  // Records that are not lines cannot be found from the end.
  const take = ({ first, last }: { first: number; last: number }): boolean => {
    found.cover(first, last);
    return true;
  };
  await scan.entries(file, await Matcher.of({}, scan.zone, 0), ({ time }) => found.cover(time), {
    counter: { take },
  });
}

async function describe(scan: Scan, app: string, files: LogFile[], mostFiles: number): Promise<Source> {
  const found = new Overview();
  for (const file of files) await lookAt(scan, file, found);
  await eachCluster(
    scan,
    scan.clusters.filter(({ name }) => name === app),
    async (source) => {
      found.formats.add('opensearch');
      found.cover(source.span.first, source.span.last);
      for (const name of await describeCluster(source, (entry) => found.sample(entry, 1)))
        found.fields.set(name, found.fields.get(name) ?? 0);
    },
  );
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

async function countMatches(scan: Scan, matcher: Matcher): Promise<Map<string, number>> {
  const matches = new Map<string, number>();
  const add = (app: string, count: number): boolean => {
    if (count > 0) matches.set(app, (matches.get(app) ?? 0) + count);
    return true;
  };
  for (const file of scan.files.filter((file) => matcher.admits(file)))
    await scan.entries(file, matcher, () => add(file.app, 1), {
      counter: { take: ({ total }) => add(file.app, total) },
    });
  await eachCluster(scan, scan.clusters, async (source) => {
    const counts = new Counts({});
    await countCluster(source, matcher, counts, 0);
    add(source.name, counts.total);
  });
  return matches;
}

/** Describes each app's logs from their two ends. A filter on entries adds a count of matches. */
export async function list(request: Filter, job: JobContext): Promise<ListResult> {
  const scan = new Scan(job);
  using matcher = await Matcher.of(request, scan.zone, Date.now());
  await scan.discover(request.app, matcher.period.since);
  const { app: _app, ...narrowing } = request;
  const matches = Object.keys(narrowing).length > 0 ? await countMatches(scan, matcher) : undefined;
  const apps = scan.apps.filter((app) => !matches || matches.has(app));
  const sources: Source[] = [];
  for (const app of apps) {
    const files = scan.files.filter((file) => file.app === app && matcher.admits(file));
    const source = await describe(scan, app, files, apps.length === 1 ? 100 : 3);
    sources.push(matches ? { ...source, matches: matches.get(app) ?? 0 } : source);
    if (withinBudget(sources, BUDGET.usual * 0.8).length < sources.length) break;
  }
  const rest = apps.slice(sources.length);
  if (rest.length > 0)
    scan.note(
      `Give app to see the other ${rest.length}: ${rest.slice(0, 100).join(', ')}${rest.length > 100 ? ' …' : '.'}`,
    );
  return { sources, ...(await scan.coverage(matcher, sources.length)) };
}
