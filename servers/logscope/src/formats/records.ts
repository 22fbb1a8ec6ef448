import { levelOfStatus, requestIn, requestMessage, withOutcome } from './access.ts';
import { isRecord, KeyList, lookUp } from './keys.ts';
import { type Level, levelOfValue, severity } from './levels.ts';
import type { Dialect, Fields, Head } from './model.ts';
import { parseObject } from './parse.ts';
import { KEYS, RECORD_LAYOUTS, type RecordLayout } from './record-layouts.ts';
import { type Calendar, type Moment, momentOfValue } from './stamps.ts';

const [TIME, LEVEL, MESSAGE] = [new KeyList(KEYS.time), new KeyList(KEYS.level), new KeyList(KEYS.message)];
const TELLING = new KeyList(RECORD_LAYOUTS.map(({ has }) => has[0]));
/** What web servers write as the message of every request. */
const isOfAnyRequest = (message = ''): boolean => message === '' || message === 'handled request';

type Context = Calendar & Partial<Pick<Dialect, 'timeKey' | 'zoneKey'>>;

/** The program that wrote a record, if it has a layout of its own. */
export function layoutOf(fields: Fields): RecordLayout | undefined {
  return TELLING.mayBeIn(fields)
    ? RECORD_LAYOUTS.find(({ has }) => has.every((name) => name in fields))
    : undefined;
}

/** The key under which a record has its time. */
export function timeKeyOf(fields: Fields, calendar: Calendar): string | undefined {
  return layoutOf(fields)?.time ?? TIME.find(fields, (value, name) => momentOfValue(value, calendar) && name);
}

let quotedKey: readonly [string, string] = ['', '"":'];

/** The value that the logger gave its time key. A caller's field of the same name comes later, and would hide it. */
function ownTime(fields: Fields, line: string, key: string): unknown {
  if (key !== quotedKey[0]) quotedKey = [key, `"${key}":`];
  const quoted = quotedKey[1];
  const first = line.indexOf(quoted);
  if (first < 0 || !line.includes(quoted, first + 1) || line.lastIndexOf('{', first) > 0)
    return lookUp(fields, key);
  const [, text, number] = /^\s*(?:"([^"]*)"|([\d.]+))/.exec(line.slice(first + quoted.length)) ?? [];
  return text ?? number ?? lookUp(fields, key);
}

/** A context in which a time with no zone is read in the one that its record names. */
function inOwnZone(fields: Fields, context: Context): Context {
  const name = fields[context.zoneKey ?? 'tz'];
  return typeof name === 'string' && name !== '' ? { ...context, ownZone: name } : context;
}

function momentIn(
  fields: Fields,
  line: string,
  layout: RecordLayout | undefined,
  context: Context,
): Moment | undefined {
  const key = context.timeKey ?? layout?.time ?? 'time';
  const { date, time, Date: day, Time: clock, instant } = fields;
  // Tables often have the date and the time in two columns.
  if (typeof (date ?? day) === 'string' && /^\d\d?:\d\d/.test(String(time ?? clock))) {
    const joined = momentOfValue(`${date ?? day} ${time ?? clock}`, context);
    if (joined) return joined;
  }
  if (isRecord(instant) && typeof instant.epochSecond === 'number')
    return momentOfValue(instant.epochSecond + Number(instant.nanoOfSecond ?? 0) / 1e9, context);
  return (
    momentOfValue(ownTime(fields, line, key), context) ??
    TIME.find(fields, (value) => momentOfValue(value, context))
  );
}

/** The level that a record states. */
export function levelIn(fields: Fields, layout: RecordLayout | undefined): Level | undefined {
  if (layout?.failure && fields[layout.failure]) return 'error';
  const value = layout?.level === undefined ? undefined : lookUp(fields, layout.level);
  const word = typeof value === 'string' || typeof value === 'number' ? value : '';
  const own = layout?.levels && Object.hasOwn(layout.levels, word) ? layout.levels[word] : undefined;
  return own ?? levelOfValue(value, '') ?? LEVEL.find(fields, levelOfValue);
}

const asText = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

/** Reads the time, level and message of a record, under the names that logging libraries give them. */
export function headOfRecord(
  format: 'json' | 'logfmt',
  fields: Fields,
  line: string,
  context: Context,
): Head {
  const layout = layoutOf(fields);
  const moment = momentIn(fields, line, layout, inOwnZone(fields, context));
  const time = moment?.time;
  const later = moment?.later;
  const units = layout?.units;
  const level = levelIn(fields, layout);
  const message = (layout?.message && asText(lookUp(fields, layout.message))) || MESSAGE.find(fields, asText);
  if (layout?.inMessage && message) Object.assign(fields, layout.inMessage.exec(message)?.groups);
  const request = level && !isOfAnyRequest(message) ? undefined : requestIn(fields, message);
  if (request?.status !== undefined) {
    const byStatus = levelOfStatus(request.status);
    const worse = level && severity(level) > severity(byStatus) ? level : byStatus;
    if (isOfAnyRequest(message))
      return { format: 'access', time, later, level: worse, message: requestMessage(request), fields, units };
    const head = withOutcome({ format, time, later, level, message: message ?? line, fields, units });
    return { ...head, level: worse };
  }
  // A cloud's export holds the program's own record as its message.
  const inner =
    message !== undefined &&
    message.length < line.length &&
    (message[0] === '{' || message.charCodeAt(0) <= 32)
      ? parseObject(message.trim())
      : undefined;
  if (!inner) return withOutcome({ format, time, later, level, message: message ?? line, fields, units });
  const own = headOfRecord(format, inner, message ?? '', { ...context, timeKey: undefined });
  return {
    ...own,
    time: time ?? own.time,
    later,
    level: own.level ?? level,
    fields: { ...inner, ...fields },
  };
}
