import { formatCount, printable, ToolError } from '@askfirst/core';
import { detach } from '../bytes/text.ts';
import { iso } from '../formats/zone.ts';
import { FieldReader } from '../query/field-reader.ts';
import { Matcher } from '../query/filter.ts';
import { JoinTable } from '../query/join-table.ts';
import type { Scan } from '../query/scan.ts';
import { comparisonsOf } from '../query/where-syntax.ts';
import type { LogSource } from '../sources/log-source.ts';
import { openSources } from '../sources/open.ts';

/** The entries of one request lie this close together. */
const REACH_MS = 15 * 60_000;
/** Up to this many ids are named to a source, which may then read less. */
const MOST_NAMED = 10_000;

/** The arguments of a join. */
export interface JoinRequest {
  /** The field that holds the id: `request_id`, or `request_id=req.id` where the other entries call it otherwise. */
  readonly join?: string | undefined;
  readonly join_app?: string | undefined;
}

/** What the entries that may match have of ids. */
interface Wanted {
  readonly named: string[];
  /** The fields that some of them lack. Only these are fetched. */
  readonly lacked: Set<string>;
  withoutId: number;
  first: number;
  last: number;
}

/** Puts in the table the id of each entry that lacks a field, and may match once it has it. */
async function wantIds(
  scan: Scan,
  sources: readonly LogSource[],
  { filter, now }: Matcher,
  table: JoinTable,
  wanted: Wanted,
): Promise<void> {
  using matcher = await Matcher.of(filter, scan.zone, now);
  matcher.hopeful = true;
  const { fields } = matcher;
  for (const source of sources)
    await source.each(matcher, (entry, origin) => {
      const lacked = table.fields.filter((field) => fields.value(entry, origin, field) === undefined);
      if (lacked.length === 0) return;
      const id = fields.value(entry, origin, table.key);
      if (!id || id === '-') {
        wanted.withoutId += 1;
        return;
      }
      for (const field of lacked) wanted.lacked.add(field);
      if (table.want(id) && table.ids <= MOST_NAMED) wanted.named.push(detach(id.slice(0, 1000)));
      wanted.first = Math.min(wanted.first, entry.time ?? Number.NEGATIVE_INFINITY);
      wanted.last = Math.max(wanted.last, entry.time ?? Number.POSITIVE_INFINITY);
    });
}

/**
 * Lets the matchers' entries have the fields that they lack from other entries with the same id. `shown` are the fields
 * that the call names outside its filter.
 */
export async function join(
  scan: Scan,
  sources: readonly LogSource[],
  matchers: readonly Matcher[],
  { join: on, join_app: app }: JoinRequest,
  shown: readonly string[],
): Promise<JoinTable | undefined> {
  if (!on && app)
    throw new ToolError('join_app needs join: the field that holds the id, such as "request_id".');
  if (!on) return undefined;
  const [key = '', otherKey = key, extra] = on.split('=').map((name) => name.trim());
  if (!key || !otherKey || extra !== undefined)
    throw new ToolError(
      'join takes the field that holds the id, or two as "request_id=req.id" if the other entries name it otherwise.',
    );
  const condition = matchers[0]?.condition;
  const named = [...shown, ...(condition ? comparisonsOf(condition).map(({ field }) => field) : [])];
  const table = new JoinTable(
    key,
    [...new Set(named)].filter((field) => !['level', 'app'].includes(field)),
  );
  if (table.fields.length === 0)
    throw new ToolError('join has no field to fetch. Name one in by, field, fields or where.');
  const lacked = new Set<string>();
  const wanted: Wanted = {
    named: [],
    lacked,
    withoutId: 0,
    first: Number.POSITIVE_INFINITY,
    last: Number.NEGATIVE_INFINITY,
  };
  for (const matcher of matchers) await wantIds(scan, sources, matcher, table, wanted);

  if (table.ids > 0) {
    const period = {
      since: iso(wanted.first - REACH_MS) ?? undefined,
      until: iso(wanted.last + REACH_MS) ?? undefined,
    };
    using others = await Matcher.of(period, scan.zone, 0);
    const [fields, among] = [
      new FieldReader(),
      table.ids <= MOST_NAMED ? { field: otherKey, values: wanted.named } : undefined,
    ];
    const opened = await openSources(scan, app, others.period.since);
    if (opened.length === 0)
      throw new ToolError(printable(`join_app: there is no app ${app}. list_logs gives the names.`));
    for (const source of opened)
      await source.each(
        others,
        (entry, origin) => {
          const id = fields.value(entry, origin, otherKey);
          if (id)
            table.offer(id, (field) => (lacked.has(field) ? fields.value(entry, origin, field) : undefined));
        },
        among,
      );
  }
  const entries = (count: number): string => formatCount(count, 'entry', 'entries');
  if (wanted.withoutId > 0) scan.note(`Not joined, for having no ${key}: ${entries(wanted.withoutId)}.`);
  if (table.found < table.ids)
    scan.note(
      `For ${(table.ids - table.found).toLocaleString('en')} of ${formatCount(table.ids, 'id')}, no entry within 15 minutes has that ${otherKey} and ${[...lacked].join(' or ')}.`,
    );
  if (table.conflicts > 0)
    scan.note(
      `The join kept the first value for each id, and passed over another in ${entries(table.conflicts)}. Give join_app to choose the app.`,
    );
  for (const matcher of matchers) matcher.fields.join = table;
  return table;
}
