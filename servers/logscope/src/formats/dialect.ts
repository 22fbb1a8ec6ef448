import { basename } from 'node:path';
import { withPlainSpaces } from '../bytes/text.ts';
import type { LogFile } from '../sources/source.ts';
import { learnColumns } from './columns.ts';
import { envelopeOf, timeOfLine, unwrap } from './envelopes.ts';
import { batchOf, LIST_START } from './framing/batches.ts';
import { detectParagraphs } from './framing/paragraph-splitter.ts';
import { detectTable } from './framing/table-splitter.ts';
import { continues, isComment, LEVEL_BELOW, parseHead, stampOf } from './head.ts';
import { syslogParts } from './header.ts';
import type { Dialect, TextLayout } from './model.ts';
import { parseObject } from './parse.ts';
import { timeKeyOf } from './records.ts';
import { leadingStamp, matchStamp, SPELLINGS } from './stamps.ts';
import { TEXT_LAYOUTS } from './text-layouts.ts';
import { DAY, type Zone } from './zone.ts';

type Named = Pick<LogFile, 'name' | 'modified'>;

const SAMPLE_LINES = 100;
const ZONE_KEY = /(?<![\w.])(tz|time_?zone|utc_?offset)(?=["=,;\t]|$)/i;
const DATE =
  /\d{4}-\d\d-\d\d[T ]\d|(?<![\d/-])(\d\d?)[-/](\d\d?)[-/](?:\d{4}\b|\d\d,? [\d:.]+.?[AaPp][Mm]\b)/;

/** A file's name says more about its year than its mtime, which copying resets. */
export function latestFor({ name, modified }: Named): number {
  const [, year, month, day] =
    /(?<!\d)(20\d\d)(?:[-_.]?(0[1-9]|1[0-2])[-_.]?([0-3]\d)?)?(?!\d)/.exec(basename(name)) ?? [];
  if (!year) return (Math.floor((modified || Date.now()) / DAY) + 3) * DAY - 1;
  if (!month) return Date.UTC(Number(year) + 1, 0, 1) - 1;
  // The name may be the day that the file began, or the day that it was rotated.
  return Date.UTC(Number(year), Number(month) - 1, Number(day ?? 15)) + 62 * DAY - 1;
}

/** The day in a file's name, or in the name of its folder. */
function dayIn({ name }: Named): number | undefined {
  const [, year, month, day] =
    /.*(?<!\d)(20\d\d)[-_./]?(0[1-9]|1[0-2])[-_./]?(0[1-9]|[12]\d|3[01])(?!\d)/.exec(name) ?? [];
  return year ? Date.UTC(Number(year), Number(month) - 1, Number(day)) : undefined;
}

function commonest<T>(values: readonly T[]): T | undefined {
  return [...Map.groupBy(values, (value) => value)].sort((a, b) => b[1].length - a[1].length)[0]?.[0];
}

/** Leaves out the line that ends each Python traceback, which can look like anything. */
function withoutExceptions(lines: string[]): string[] {
  let inside = false;
  return lines.filter((line) => {
    if (/^\s/.test(line)) return true;
    const ends = inside;
    inside = line.startsWith('Traceback (');
    return !ends;
  });
}

function most(lines: readonly string[], test: (line: string) => unknown): boolean {
  return lines.length > 0 && lines.filter(test).length * 2 >= lines.length;
}

/** Whether the lines are JSON other than one record a line. */
function isJsonDocument([first = '', second = '']: readonly string[]): boolean {
  const start = `${first.slice(0, 200).trim()}\n${second.slice(0, 200).trim()}`;
  LIST_START.lastIndex = 0;
  if (/^\[\s*\{\s*(?:"|$)|^\{\n"|^\{\s*"resourceLogs"|^\[\s*\]\n$/.test(start) || LIST_START.test(start))
    return true;
  const object = parseObject(first);
  return object ? batchOf(object) !== undefined : /^\{ *".*[,{[]\n"/.test(start);
}

/** Whether pretty-printed records follow the few lines with no time that a program prints as it starts. */
function isJsonBelowBanner(lines: readonly string[], blank: Dialect): boolean {
  const others = lines.filter((line) => !/^(?:\s|[{}],?$)/.test(line));
  return (
    others.length <= Math.min(5, lines.filter((line) => line === '{').length - 1) &&
    others.every((line) => parseHead(line, blank)?.time === undefined && !parseHead(line, blank)?.level)
  );
}

/** The dialect of a file whose records are not lines. */
function framed(written: readonly string[], blank: Dialect): Dialect | undefined {
  const lines = written.filter((line) => !isComment(line, blank));
  if (isJsonDocument(lines) || isJsonBelowBanner(lines, blank))
    return { ...blank, format: 'json', framing: { kind: 'json' } };
  const name = detectParagraphs(written);
  if (name) return { ...blank, format: name, framing: { kind: 'paragraphs', name } };
  const table = detectTable(written, blank);
  return table && { ...blank, format: table.format, framing: { kind: 'table', ...table } };
}

/** The layout that fits at least half of the lines that look like the start of an entry. */
function layoutOf(lines: readonly string[], blank: Dialect): TextLayout | undefined {
  const few = lines.slice(0, 40).map((line) => line.slice(0, 2000));
  const heads = few.filter(
    (line) => line.startsWith('{') || line.includes('] "') || leadingStamp(line, blank),
  );
  const [best] = TEXT_LAYOUTS.map((layout) => ({
    layout,
    fits: new Set(few.filter((line) => layout.pattern.test(line))),
  })).sort((a, b) => b.fits.size - a.fits.size);
  if (!best || best.fits.size === 0) return learnColumns(lines, blank);
  const others = new Set(heads.filter((line) => !best.fits.has(line) && !best.layout.continues?.test(line)));
  return best.fits.size >= others.size ? best.layout : undefined;
}

/**
 * Whether entries start with a time although most lines have none, as when they are stack frames or payload.
 * A time with a level after it is a sure sign. Without levels it takes several times.
 */
function hasSparseStamps(lines: readonly string[], blank: Dialect): boolean {
  const heads = lines.flatMap((line, index) =>
    leadingStamp(line, blank) ? [{ index, level: parseHead(line, blank)?.level }] : [],
  );
  const levelled = heads.filter(({ level }) => level);
  return levelled.length >= 2 || levelled[0]?.index === 0 || heads.length >= (heads[0]?.index === 0 ? 2 : 3);
}

/** The dialect of lines that are in no envelope. `all` are those that may start an entry. */
function ofLines(all: readonly string[], blank: Dialect): Dialect {
  const lines = all.slice(0, SAMPLE_LINES);
  const heads = lines.map((line) => parseHead(line, blank));
  const format = commonest(heads.map((head) => head?.format));
  const layout = format === 'json' ? undefined : layoutOf(lines, blank);
  const records = heads.filter((head) => head?.format === format);
  const payload =
    records.every((head) => head?.time === undefined && !head?.level) && hasSparseStamps(all, blank);
  if (
    format &&
    format !== 'text' &&
    !layout &&
    !payload &&
    !(format === 'access' && most(lines, (line) => leadingStamp(line, blank)))
  ) {
    const timeKey = commonest(records.map((head) => head?.fields && timeKeyOf(head.fields, blank)));
    const vhosts = format === 'access' && records.some((head) => head?.fields?.vhost);
    return { ...blank, format, timeKey, vhosts };
  }

  const pairs = lines.filter(
    (line, index) =>
      LEVEL_BELOW.test(lines[index + 1] ?? '') &&
      / [\w$]+(?:\.[\w$]+)+(?: |$)/.test(line) &&
      stampOf(line, blank),
  );
  if (pairs.length * 3 > lines.length) return { ...blank, format: 'text', stamped: true, levelBelow: true };

  const sparse = !most(lines, (line) => leadingStamp(line, blank)) && hasSparseStamps(all, blank);
  // Where few lines start with a time, one further along the other lines is a part of the payload.
  const spelling = SPELLINGS.find(
    ({ anywhere }) =>
      most(lines, (line) => matchStamp(anywhere, line, blank)) &&
      !(sparse && leadingStamp(lines[0] ?? '', blank)),
  );
  const spelled = { ...blank, spelling };
  const stamped = sparse || most(lines, (line) => stampOf(line, spelled));
  const starts =
    sparse && !spelling ? all.filter((line) => stampOf(line, spelled)).slice(0, SAMPLE_LINES) : lines;
  const tagged = starts.flatMap((line) => {
    const stamp = stampOf(line, spelled);
    const parts = stamp && syslogParts(line, stamp);
    // With an ISO time, "INFO db: ready" has the same shape as "host cron: ready".
    const plausible =
      parts &&
      (/^</.test(line) ||
        !/^\[?\d/.test(line.slice(stamp.start)) ||
        (parts.fields[2] && !/^[A-Z]+$/.test(parts.fields[0] ?? '')));
    return plausible ? [line] : [];
  });
  const syslog = tagged.length * 4 > starts.length;
  const levelled = !syslog && most(starts, (line) => parseHead(line, { ...spelled, levelled: true })?.level);
  const requests = most(starts, (line) => layout?.pattern.exec(line)?.groups?.status);
  return {
    ...spelled,
    layout,
    stamped: stamped || (layout !== undefined && !requests),
    syslog,
    levelled,
    format: syslog ? 'syslog' : requests ? 'access' : stamped || levelled || layout ? 'text' : 'plain',
  };
}

/** The lines that may start an entry. */
function possibleStarts(written: string[], blank: Dialect): string[] {
  return withoutExceptions(written)
    .map((line) => (blank.indented ? line.trimStart() : line))
    .filter((line) => !continues(line) && !isComment(line, blank));
}

/** The first two numbers of each line's date, if it is written as `03/04/2026` and no ISO time comes before it. */
function numericDates(lines: readonly string[]): (readonly [number, number])[] {
  return lines.flatMap((line) => {
    const [, first, second] = DATE.exec(line.slice(0, 4000)) ?? [];
    return first ? [[Number(first), Number(second)] as const] : [];
  });
}

/**
 * The key that names the zone of each record's time. A `timezone` that only some records have is more likely a user's
 * or a job's, so it must be in a table's header, or come about as often as a time does.
 */
function zoneKeyIn(lines: readonly string[]): string | undefined {
  const keys = lines.flatMap((line) => ZONE_KEY.exec(line.slice(0, 4000))?.[1] ?? []);
  const timed = lines.filter((line) => /\d:\d\d:\d\d/.test(line)).length;
  const inHeader = ZONE_KEY.test(lines[0] ?? '') && !/[={]/.test(lines[0] ?? '');
  return keys.includes('tz') ? 'tz' : inHeader || keys.length >= timed * 0.9 ? keys[0] : undefined;
}

/** Works out a file's dialect from its first lines. */
export function detect(sample: readonly string[], file: Named, zone: Zone): Dialect {
  const written = sample.map(withPlainSpaces).filter((line) => line.trim() !== '');
  const dates = numericDates(written);
  const blank: Dialect = {
    zone,
    latest: latestFor(file),
    day: dayIn(file),
    dayFirst: dates.filter(([first]) => first > 12).length > dates.filter(([, second]) => second > 12).length,
    indented: written.length > 0 && written.every((line) => /^[ \t]/.test(line)),
    comments: written.some((line) => !line.startsWith('#')),
    ambiguous: false,
    format: 'plain',
    envelope: undefined,
    framing: undefined,
    layout: undefined,
    spelling: undefined,
    timeKey: undefined,
    zoneKey: zoneKeyIn(written),
    stamped: false,
    levelBelow: false,
    levelled: false,
    syslog: false,
    vhosts: false,
    firstTime: undefined,
    sample: written,
  };
  const starts = possibleStarts(written, blank);
  const first = starts.slice(0, SAMPLE_LINES);
  const envelope = commonest(first.map(envelopeOf));
  let dialect = envelope
    ? { ...blank, envelope, format: envelope }
    : (framed(written, blank) ?? ofLines(starts, blank));
  if (envelope) {
    const inner = written.map((line) => unwrap(line, dialect).text);
    dialect = { ...dialect, sample: inner, layout: layoutOf(possibleStarts(inner, blank), blank) };
  }
  const timesIn = (lines: string[]): number[] =>
    lines.flatMap((line) => timeOfLine(line, dialect)?.time ?? []);
  const early = dialect.framing ? [] : timesIn(first);
  const times = early.length > 0 || dialect.framing ? early : timesIn(starts);
  // Such a date may also be only a part of the messages.
  const swapped = { ...dialect, dayFirst: !dialect.dayFirst };
  const dated =
    dates.length > 0 &&
    (dialect.framing
      ? dates.length * 2 >= written.length ||
        (dialect.framing.kind === 'json' && !/\d{4}-\d\d-\d\dT/.test(written.join()))
      : starts.some((line) => timeOfLine(line, dialect)?.time !== timeOfLine(line, swapped)?.time));
  return {
    ...dialect,
    ambiguous: dated && dates.every(([a, b]) => a <= 12 && b <= 12),
    firstTime: times.length > 0 ? Math.min(...times) : undefined,
  };
}
