import { firstLineOf } from '../bytes/text.ts';
import { requestIn, routeOf } from './access.ts';
import { stampOf } from './head.ts';
import { syslogParts } from './header.ts';
import { fieldNames, isRecord, lookUp } from './keys.ts';
import type { Fields, LogEntry } from './model.ts';
import { parseObject, parsePairs } from './parse.ts';

const OF_A_REQUEST = ['method', 'path', 'status', 'ip', 'route'] as const;

/** An entry's text as its program wrote it, without the prefix that Compose gives each line. */
export function bodyOf({ text, wrapped }: LogEntry): string {
  return wrapped?.body ?? text;
}

/** All of an entry's fields: its record's, or the pairs in its first line, with its envelope's and syslog's. */
export function fieldsOf(entry: LogEntry): Fields {
  const { head, dialect, wrapped } = entry;
  if (head.format !== 'text' && !wrapped && !dialect.syslog) return head.fields ?? {};
  const line = firstLineOf(bodyOf(entry));
  const stamp = dialect.syslog ? stampOf(line, dialect) : undefined;
  const [host, program, pid] = (stamp && syslogParts(line, stamp)?.fields) ?? [];
  const written = (): Fields =>
    (line.endsWith('}') ? parseObject(line.slice(line.indexOf('{'))) : undefined) ?? parsePairs(line);
  // A layout names the fields of a line's header, and its message may have more.
  const laidOut = dialect.layout || (wrapped && head.format === 'text');
  const own = !head.fields
    ? written()
    : laidOut && (line.includes('=') || line.endsWith('}'))
      ? withDefined(written(), head.fields)
      : head.fields;
  return stamp || wrapped ? { host, program, pid, ...wrapped?.fields, ...own } : own;
}

function withDefined(fields: Fields, more: Fields): Fields {
  for (const name in more) if (more[name] !== undefined) fields[name] = more[name];
  return fields;
}

/** The fields that an entry has under their plain names, whatever its own keys for them are. */
function derived(entry: LogEntry, fields: Fields, name: string): string | undefined {
  if (name === 'msg' || name === 'message') return entry.head.message;
  const part = OF_A_REQUEST.find((known) => known === name);
  const request = part && requestIn(fields);
  return request && (part === 'route' ? routeOf(request.path) : request[part]);
}

/** A field as text. Dots reach into nested objects, and every entry has `app`, `level` and `message`. */
export function fieldValue(entry: LogEntry, fields: Fields, app: string, name: string): string | undefined {
  if (name === 'level') return entry.level;
  const value = lookUp(fields, name);
  if (value === undefined) return name === 'app' ? app : derived(entry, fields, name);
  return isRecord(value) ? JSON.stringify(value) : String(value);
}

/** The names of an entry's fields. */
export function namesOf(entry: LogEntry): string[] {
  const fields = fieldsOf(entry);
  const request = requestIn(fields);
  const plain =
    request?.status || request?.method
      ? OF_A_REQUEST.filter((name) => name === 'route' || request[name])
      : [];
  return [...new Set([...fieldNames(fields), ...plain])];
}
