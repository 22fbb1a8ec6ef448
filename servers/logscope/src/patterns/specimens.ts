import { firstLineOf } from '../bytes/text.ts';
import { bodyOf } from '../formats/body.ts';
import { fieldsOf, fieldValue } from '../formats/fields.ts';
import { isRecord } from '../formats/keys.ts';
import type { Fields, LogEntry, Origin } from '../formats/model.ts';

/** The first few entries of a pattern are kept in more detail, since they may be all that there are. */
const DETAIL = { entries: 40, fields: 400, text: 2000 };
const BRIEF = { fields: 40, text: 300 };
const LONGEST_VALUE = 200;

/** What is kept of an entry, to compare it with others once all have been read. */
export interface Traits {
  readonly app: string;
  readonly file: string;
  readonly message: string;
  /** Its values, with nested ones dotted. */
  readonly fields: Record<string, string>;
}

/** An entry in a sample. */
export interface Specimen {
  /** A random number: the sample has all the entries whose number is below its bar. */
  readonly draw: number;
  readonly time: number;
  line: number;
  /** Its traits as JSON, which is compact and holds on to no block of the log. */
  readonly packed: string;
}

/** A uniform sample of a pattern's entries in one period. While its bar is 1, it has them all. */
export interface Sample {
  /** Whether its pattern is at warn or worse. */
  readonly bad: boolean;
  bar: number;
  specimens: Specimen[];
}

function flatten(fields: Fields, prefix: string, into: [string, string][], most: number): void {
  for (const name in fields) {
    const value = fields[name];
    if (into.length >= most) return;
    if (isRecord(value) && !Array.isArray(value) && prefix.length < 100)
      flatten(value, `${prefix}${name}.`, into, most);
    else if (value !== undefined && value !== null && !name.startsWith('__'))
      into.push([
        (prefix + name).slice(0, 120),
        (isRecord(value) ? JSON.stringify(value) : String(value)).slice(0, LONGEST_VALUE),
      ]);
  }
}

/** The names in a line's header, such as a host's or a pod's, which are no fields of its own. */
function headerNames(entry: LogEntry): [string, string][] {
  const { stampEnd, message } = entry.head;
  if (stampEnd === undefined || entry.dialect.syslog) return [];
  const header = firstLineOf(bodyOf(entry)).slice(stampEnd, -message.length);
  return (header.match(/[A-Za-z][\w.@/-]{1,80}/g) ?? [])
    .filter((name) => /[a-z\d]/.test(name))
    .slice(0, 4)
    .map((name, index) => [`header ${index + 1}`, name]);
}

/** Makes a specimen of an entry that has a time. `kept` is how many its sample has. */
export function specimenOf(entry: LogEntry, origin: Origin, draw: number, kept: number): Specimen {
  const most = kept < DETAIL.entries ? DETAIL : BRIEF;
  const [fields, pairs] = [fieldsOf(entry), headerNames(entry)];
  flatten(fields, '', pairs, most.fields);
  for (const name of ['route', 'statement']) {
    const value = fieldValue(entry, fields, origin, name);
    if (value) pairs.push([name, value.slice(0, LONGEST_VALUE)]);
  }
  // Settings are often listed on the lines below a heading.
  const body = bodyOf(entry);
  const below =
    entry.head.format === 'text' && body.includes('\n') ? body.slice(body.indexOf('\n'), most.text) : '';
  const traits: Traits = {
    app: origin.app,
    file: origin.name,
    message: (entry.head.message + below).slice(0, most.text),
    fields: Object.fromEntries(pairs),
  };
  return { draw, time: entry.time ?? 0, line: entry.line, packed: JSON.stringify(traits) };
}

/** What was kept of a specimen's entry. */
export function traitsOf({ packed }: Specimen): Traits {
  return JSON.parse(packed);
}

/** Lowers a sample's bar until it has at most `size` specimens. */
export function thin(sample: Sample, size: number): void {
  if (sample.specimens.length <= size) return;
  sample.bar = sample.specimens.sort((a, b) => a.draw - b.draw)[size]?.draw ?? sample.bar;
  sample.specimens.length = size;
}

/** The sample of the entries of two samples. */
export function pooled(a: Sample, b: Sample): Sample {
  const bar = Math.min(a.bar, b.bar);
  return { bad: a.bad, bar, specimens: [...a.specimens, ...b.specimens].filter(({ draw }) => draw < bar) };
}
