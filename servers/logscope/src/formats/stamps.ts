import type { Zone } from './zone.ts';
import { UNSURE_ZONE, ZONE_NAME, zoneNamed } from './zone-names.ts';

/** What had to be assumed while times were read. */
export interface Assumptions {
  /** Zones that were not understood, so that their times were read in the reader's own. */
  readonly zones: Set<string>;
  /** Whether a time had no year. */
  year: boolean;
}

/** What a file's timestamps leave unsaid. */
export interface Calendar {
  readonly zone: Zone;
  /** A time with no year is the latest that is not after this. */
  readonly latest: number;
  /** Whether `03/04/2026` is in April. */
  readonly dayFirst: boolean;
  /** The day of a time that has no date, as its midnight in UTC. */
  readonly day?: number | undefined;
  /** The zone that the entry being read names apart from its time, such as `+0800` or `Asia/Tokyo`. */
  readonly ownZone?: string | undefined;
  readonly assumed?: Assumptions | undefined;
}

/** A time as it was written. */
export interface Moment {
  readonly time: number;
  /** The other instant that it may stand for, in an hour that the clocks show twice. */
  readonly later?: number | undefined;
}

/** A timestamp and where it is in its line. */
export interface Stamp extends Moment {
  readonly start: number;
  readonly end: number;
}

/** One way to write a time. */
export interface Spelling {
  readonly anywhere: RegExp;
  readonly here: RegExp;
}

const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec';
const MONTH = `(?<name>${`${MONTHS}${MONTHS.toUpperCase()}`.match(/.../g)?.join('|')})[a-z]{0,6}`;
const WEEKDAY = '(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?';
const HALF = String.raw`[ \u202f\u00a0]?(?<half>[AP]M|[ap]m|[AaPp]\.[Mm]\.)(?![\w.-]\w|\w)`;
const CLOCK = String.raw`(?<h>\d\d?)[:.](?<m>\d\d?)(?:[:.](?<s>\d\d?)(?:[.,:](?<f>\d{1,9}))?|(?=[ \u202f\u00a0]?[AaPp]\.?[Mm]\b))(?:${HALF})?`;
const OFFSET = String.raw`[+-](?:\d\d:?\d\d|\d:\d\d|(?<! .)\d\d|(?<=[TC].)\d|(?:0\d|1[0-4])(?=[\s\]):,|"]|$))`;
const ZONE = String.raw`(?: ?(?:GMT|UTC)?(?<offset>${OFFSET})(?!\d)(?: [A-Z]{3,4}(?= m=)|\[\w+/[\w/+-]+\])?|(?: ?| \(|\[(?=\w+/))(?<zone>${ZONE_NAME})(?![\w=/-])(?:(?<=\(\w+)\)|(?<=\[[\w/]+)\])?)?`;
const AT = '(?:,| -| at| @)? +';
/** The clock goes back by an hour. A step back of less than this is only a line out of order. */
const DISORDER = 120_000;

/** The spellings, most telling first. */
export const SPELLINGS: readonly Spelling[] = [
  String.raw`(?<y>\d{4})[-/.](?<mo>\d\d?)[-/.](?<d>\d\d?)(?:[Tt_:-]|${AT})${CLOCK}${ZONE}`,
  String.raw`${WEEKDAY}${MONTH} +(?<d>\d\d?),? (?:(?<y>\d{4})${AT})?${CLOCK}${ZONE}(?: (?<y2>(?:19|20)\d\d)\b)?`,
  String.raw`${WEEKDAY}(?<d>\d\d?)[-/ ]${MONTH}[-/ ](?<y>\d{4}|\d\d(?= ))(?::|${AT})${CLOCK}${ZONE}`,
  String.raw`(?<p>\d\d?)(?<mark>[-/.])(?<q>\d\d?)[-/.](?<y>\d{4})(?::|${AT})${CLOCK}${ZONE}`,
  String.raw`(?<p>\d\d?)(?<mark>[/.])(?<q>\d\d?)[/.](?<y>\d\d)(?=, |(?<=\.\d\d) |(?<=(?<!\d)\d/\d\d?/\d\d|/\d/\d\d) | [\d:.]+.?[AaPp][Mm]\b)${AT}${CLOCK}${ZONE}`,
  String.raw`(?<y>\d\d)[-/](?<mo>\d\d)[-/](?<d>\d\d) ${CLOCK}${ZONE}`,
  String.raw`(?<y>\d{4})(?<mo>\d\d)(?<d>\d\d)[-T ]${CLOCK}${ZONE}`,
  String.raw`(?<y>\d\d(?:\d\d)?)(?<mo>\d\d)(?<d>\d\d)[-T _](?<h>\d\d)(?<m>\d\d)(?<s>\d\d)(?:[.,](?<f>\d{1,9}))?(?!\d)${ZONE}`,
  String.raw`(?:[IWEF]|(?=\d\d[-/.]))(?<mo>\d\d)[-/.]?(?<d>\d\d) ${CLOCK}`,
  String.raw`(?<y>\d{4})-(?<mo>\d\d)-(?<d>\d\d)[T ](?<h>\d\d):(?<m>\d\d)(?![:\d])${ZONE}`,
  String.raw`(?<p>\d\d?)(?<mark>[/.])(?<q>\d\d?)[/.](?<y>\d{4}) (?<h>\d\d?):(?<m>\d\d)(?![:\d])${ZONE}`,
  String.raw`(?<y>\d{4})[- ]${MONTH}[- ](?<d>\d\d?) ${CLOCK}${ZONE}`,
  String.raw`${WEEKDAY}(?<d>\d\d?)[ /]${MONTH} ${CLOCK}${ZONE}`,
  String.raw`(?<epoch>1\d{9}(?:\d{3}){0,3}(?:\.\d+)?)(?![\w-])`,
].map((source) => ({
  anywhere: new RegExp(String.raw`(?:^|[\s[(<{|"=>,])(?<all>${source})`),
  here: new RegExp(String.raw`^(?:<\d{1,3}>(?:1 )?|[[(<{"])?(?<all>${source})`),
}));

/** A time with no date, which is read only where the file's name gives the day. */
const CLOCK_ALONE = new RegExp(
  String.raw`^(?:\[?[A-Za-z]{1,8}\]? +)?[[(<]?(?<all>(?=\d\d?:\d\d)${CLOCK}${ZONE})(?![\d:])`,
);
const OFFSET_ALONE = /^(?:GMT|UTC)?([+-]\d\d?(?::?\d\d)?)$/;
const MAY_BE_ZONE = new RegExp(
  String.raw` (?:[+-]\d|[AaPp]\.?[Mm]\b|\(?(?:${ZONE_NAME}|${UNSURE_ZONE})\b)`,
  'y',
);
const UNREAD_ZONE = new RegExp(String.raw`(?: \(?|(?=[+−-]))(${UNSURE_ZONE})(?![\w=/-])`, 'y');

let lastDay = { key: -1, start: 0 };

function dayStart(year: number, month: number, day: number): number {
  const key = year * 10_000 + month * 100 + day;
  if (key !== lastDay.key) {
    const start = Date.UTC(year, month - 1, day);
    const real = month >= 1 && month <= 12 && new Date(start).getUTCDate() === day;
    lastDay = { key, start: real ? start : Number.NaN };
  }
  return lastDay.start;
}

/** Milliseconds in an epoch of seconds, milliseconds, microseconds or nanoseconds, told apart by size. */
export function fromEpoch(value: number): number | undefined {
  if (!(value >= 1e8 && value < 1e20)) return undefined;
  const time = value < 1e11 ? value * 1e3 : value < 1e14 ? value : value < 1e17 ? value / 1e3 : value / 1e6;
  return Math.floor(time + 0.0005);
}

function local(wall: number, zone: Zone): Moment {
  return { time: zone.instant(wall), later: zone.secondInstant(wall) };
}

function assumeZone(name: string, { assumed }: Calendar): void {
  if (assumed && assumed.zones.size < 8) assumed.zones.add(name);
}

/** The time on the clock, reckoned as if it were UTC. NaN if there is no such time. */
function wallOf(parts: Record<string, string | undefined>, calendar: Calendar): number {
  const { y = parts.y2, name, p, q, f, half } = parts;
  let [month, day] = [
    name ? MONTHS.toUpperCase().indexOf(name.toUpperCase()) / 3 + 1 : Number(parts.mo ?? p),
    Number(parts.d ?? q),
  ];
  if (p && day <= 12 && (month > 12 || calendar.dayFirst || parts.mark === '.')) [month, day] = [day, month];
  const hour =
    half && Number(parts.h) <= 12 ? (Number(parts.h) % 12) + (/^p/i.test(half) ? 12 : 0) : Number(parts.h);
  const [minute, second] = [Number(parts.m), Number(parts.s ?? 0)];
  if (hour > 24 || minute > 59 || second > 60) return Number.NaN;
  const clock = ((hour * 60 + minute) * 60 + second) * 1000 + (f ? Number(`${f}00`.slice(0, 3)) : 0);
  if (Number.isNaN(day)) return (calendar.day ?? Number.NaN) + clock;
  if (!y && calendar.assumed) calendar.assumed.year = true;
  let year = y ? Number(y) + (y.length === 2 ? 2000 : 0) : new Date(calendar.latest).getUTCFullYear();
  // Going back further than a year is for 29 February.
  for (let tries = 0; !y && tries < 5 && !(dayStart(year, month, day) + clock <= calendar.latest); tries += 1)
    year -= 1;
  return dayStart(year, month, day) + clock;
}

function momentOf(parts: Record<string, string | undefined>, calendar: Calendar): Moment | undefined {
  const { epoch } = parts;
  const own = parts.offset || parts.zone ? undefined : calendar.ownZone?.trim().slice(0, 40);
  const offset = parts.offset ?? (own && OFFSET_ALONE.exec(own)?.[1]);
  const zone = parts.zone ?? own;
  const wall = epoch ? (fromEpoch(Number(epoch)) ?? Number.NaN) : wallOf(parts, calendar);
  if (Number.isNaN(wall)) return undefined;
  if (epoch) return { time: wall };
  if (offset) {
    const digits = offset.replace(/\D/g, '');
    const minutes =
      digits.length > 2 ? Number(digits.slice(0, -2)) * 60 + Number(digits.slice(-2)) : Number(digits) * 60;
    return { time: wall - (offset[0] === '-' ? -minutes : minutes) * 60_000 };
  }
  const named = zone ? zoneNamed(zone, calendar.zone) : calendar.zone;
  if (typeof named === 'number') return { time: wall - named };
  if (zone && !named) assumeZone(zone, calendar);
  return local(wall, named ?? calendar.zone);
}

/** Which instant a time stands for, given that of the entry before: the later one once the clock has gone back. */
export function settle(
  { time, later }: { readonly time: number | undefined; readonly later?: number | undefined },
  before: number | undefined,
): number | undefined {
  if (time === undefined) return before;
  if (later === undefined || before === undefined) return time;
  return time < before - DISORDER && before <= later + (later - time) ? later : time;
}

/** The timestamp that one of a spelling's patterns finds near the start of a line. */
export function matchStamp(pattern: RegExp, line: string, calendar: Calendar): Stamp | undefined {
  const found = pattern.exec(line.length > 160 ? line.slice(0, 160) : line);
  const parts = found?.groups;
  if (!found || !parts) return undefined;
  const moment = momentOf(parts, calendar);
  if (!moment) return undefined;
  const end = found.index + found[0].length;
  if (!parts.zone && !parts.offset && !parts.epoch) {
    UNREAD_ZONE.lastIndex = end;
    const name = UNREAD_ZONE.exec(line)?.[1];
    if (name) assumeZone(name, calendar);
  }
  return { time: moment.time, later: moment.later, start: end - (parts.all?.length ?? 0), end };
}

function pair(text: string, at: number): number {
  const tens = text.charCodeAt(at) - 48;
  const ones = text.charCodeAt(at + 1) - 48;
  return tens >= 0 && tens <= 9 && ones >= 0 && ones <= 9 ? tens * 10 + ones : -1e6;
}

/** The commonest spelling, read without a regex: ISO at the start, in UTC or with no zone. */
export function plainIso(line: string, calendar: Calendar): Stamp | undefined {
  if (line.length < 20 || line[4] !== '-' || line[7] !== '-' || line[13] !== ':' || line[16] !== ':')
    return undefined;
  const year = pair(line, 0) * 100 + pair(line, 2);
  const hour = pair(line, 11);
  const minute = pair(line, 14);
  const second = pair(line, 17);
  if (year < 100 || (hour | minute | second) < 0 || hour > 23 || minute > 59 || second > 60) return undefined;
  let wall = dayStart(year, pair(line, 5), pair(line, 8)) + ((hour * 60 + minute) * 60 + second) * 1000;
  let end = 19;
  if (line[end] === '.' || line[end] === ',') {
    end += 1;
    for (
      let worth = 100, code = line.charCodeAt(end);
      code >= 48 && code <= 57;
      code = line.charCodeAt(++end)
    ) {
      wall += (code - 48) * worth;
      worth = (worth / 10) | 0;
    }
  }
  if (Number.isNaN(wall)) return undefined;
  if (line[end] === 'Z') return { time: wall, later: undefined, start: 0, end: end + 1 };
  MAY_BE_ZONE.lastIndex = end;
  if (line[end] !== ' ' || calendar.ownZone || MAY_BE_ZONE.test(line)) return undefined;
  return { time: calendar.zone.instant(wall), later: calendar.zone.secondInstant(wall), start: 0, end };
}

/** The timestamp that a text starts with, in any spelling. */
export function leadingStamp(text: string, calendar: Calendar): Stamp | undefined {
  let stamp = plainIso(text, calendar);
  if (stamp || !/^.{0,24}\d\d/.test(text)) return stamp;
  for (const { here } of SPELLINGS) stamp ??= matchStamp(here, text, calendar);
  return stamp ?? (calendar.day === undefined ? undefined : matchStamp(CLOCK_ALONE, text, calendar));
}

/** The time in a field, be it a number or text. */
export function momentOfValue(value: unknown, calendar: Calendar): Moment | undefined {
  if (typeof value === 'string') {
    const stamp = leadingStamp(value, calendar);
    // Nothing but a zone follows the time in a field of its own.
    const rest =
      stamp && stamp.end < value.length && /^ ?([A-Za-z][\w/ ]{1,30})$/.exec(value.slice(stamp.end));
    if (rest && !/(?:Z|[+-]\d\d:?\d\d)$/.test(value.slice(0, stamp.end))) assumeZone(rest[1] ?? '', calendar);
    if (stamp) return stamp;
  } else if (typeof value === 'object' && value && 'date' in value && 'timezone' in value)
    // PHP writes a time as its date and its zone.
    return momentOfValue(`${value.date} ${value.timezone}`, calendar);
  else if (typeof value !== 'number') return undefined;
  // .NET writes a time as /Date(1772618400000)/.
  const time = fromEpoch(typeof value === 'number' ? value : Number(value.replace(/^\/Date\((\d+).*/, '$1')));
  return time === undefined ? undefined : { time };
}
