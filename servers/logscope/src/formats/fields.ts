import { firstLineOf, withPlainSpaces } from '../bytes/text.ts';
import { type HttpRequest, requestIn, requestInWords, routeOf } from './access.ts';
import { bodyOf } from './body.ts';
import { stampOf } from './head.ts';
import { syslogParts } from './header.ts';
import { fieldNames, isRecord, lookUp } from './keys.ts';
import type { Fields, LogEntry, Origin } from './model.ts';
import { parseObject, parsePairs } from './parse.ts';
import { statementOf } from './statements.ts';

const OF_A_REQUEST = ['method', 'path', 'status', 'ip', 'route'] as const;

const DERIVED = new Set<string>([...OF_A_REQUEST, 'app', 'file', 'level', 'message', 'msg', 'statement']);

/** What nginx adds to a line of its error log. */
const NGINX_CONTEXT = /, (client|server|request|subrequest|upstream|host|referrer): (?:"([^"]*)"|([^,]*))/g;

function nginxContextIn(line: string): Fields {
  const context = Object.fromEntries(
    line.matchAll(NGINX_CONTEXT).map(([, name, quoted, bare]) => [name, quoted ?? bare]),
  );
  // The upstream's address, as an access log has it, is what requests have in common.
  const upstream = /^\w+:\/\/(unix:[^:]+|[^/]+)/.exec(context.upstream ?? '')?.[1] ?? context.upstream;
  return { ...context, upstream, ip: context.client };
}

/** All of an entry's fields: its record's, or the pairs in its first line, with its envelope's and syslog's. */
export function fieldsOf(entry: LogEntry): Fields {
  const { head, dialect, wrapped } = entry;
  if (head.format !== 'text' && !wrapped && !dialect.syslog) return head.fields ?? {};
  const line = withPlainSpaces(firstLineOf(bodyOf(entry)));
  const stamp = dialect.syslog ? stampOf(line, dialect) : undefined;
  const [host, program, pid] = (stamp && syslogParts(line, stamp)?.fields) ?? [];
  const written = (): Fields =>
    line.includes(', client: ')
      ? nginxContextIn(line)
      : ((line.endsWith('}') ? parseObject(line.slice(line.indexOf('{'))) : undefined) ?? parsePairs(line));
  // A layout names the fields of a line's header, and its message may have more.
  const laidOut = dialect.layout || (wrapped && head.format === 'text');
  const own = !head.fields
    ? written()
    : laidOut && (line.includes('=') || line.endsWith('}'))
      ? withDefined(written(), head.fields)
      : head.fields;
  return stamp || wrapped ? { host, program, pid, ...wrapped?.payload.fields, ...own } : own;
}

/** Whether an entry's fields are just the pairs on its one line, none of them quoted, so that `pairIn` finds each. */
export function hasPlainPairs({ head, dialect, wrapped, oneLine, text }: LogEntry): boolean {
  return (
    oneLine === true &&
    head.format === 'text' &&
    !head.fields &&
    !wrapped &&
    !dialect.syslog &&
    !text.includes('"') &&
    !text.includes('client:')
  );
}

/** Whether an entry that has no field of this name may still get one from its other parts. */
export function isDerived(name: string): boolean {
  return DERIVED.has(name);
}

function withDefined(fields: Fields, more: Fields): Fields {
  for (const name in more) if (more[name] !== undefined) fields[name] = more[name];
  return fields;
}

function requestOf({ head }: LogEntry, fields: Fields): HttpRequest | undefined {
  return requestIn(fields, head.message) ?? requestInWords(head.message);
}

/** The fields that an entry has under their plain names, whatever its own keys for them are. */
function derived(entry: LogEntry, fields: Fields, name: string): string | undefined {
  if (name === 'msg' || name === 'message') return entry.head.message;
  if (name === 'statement') return statementOf(entry, fields);
  const part = OF_A_REQUEST.find((known) => known === name);
  const request = part && requestOf(entry, fields);
  return request && (part === 'route' ? request.path && routeOf(request.path) : request[part]);
}

/**
 * A field as text. Dots reach into nested objects, and every entry has `app`, `file`, `level` and `message`. A null is
 * no value, as in a cluster.
 */
export function fieldValue(
  entry: LogEntry,
  fields: Fields,
  origin: Origin,
  name: string,
): string | undefined {
  if (name === 'level') return entry.level;
  const value = lookUp(fields, name);
  if (value === undefined || value === null)
    return name === 'app' ? origin.app : name === 'file' ? origin.name : derived(entry, fields, name);
  return isRecord(value) ? JSON.stringify(value) : String(value);
}

/** The names of an entry's fields. */
export function namesOf(entry: LogEntry): string[] {
  const fields = fieldsOf(entry);
  const request = requestOf(entry, fields);
  const plain =
    request?.status || request?.method
      ? OF_A_REQUEST.filter((name) => request[name === 'route' ? 'path' : name])
      : [];
  return [
    ...new Set([...fieldNames(fields), ...plain, ...(statementOf(entry, fields) ? ['statement'] : [])]),
  ];
}
