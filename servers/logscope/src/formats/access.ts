import { KeyList } from './keys.ts';
import { type Level, severity } from './levels.ts';
import type { Dialect, Fields, Head } from './model.ts';
import { parsePairs } from './parse.ts';
import { KEYS } from './record-layouts.ts';
import { leadingStamp } from './stamps.ts';

const QUOTED = String.raw`"((?:[^"\\]|\\.)*)"`;
/** A virtual host may come first, and a proxy lists the addresses that a request was forwarded for. */
const accessWith = (vhost: string): RegExp =>
  new RegExp(
    String.raw`^(?:${vhost} (?!- ))?([^\s,]+)((?:, ?[^\s,]+){0,20}) \S+ (\S+|[^[]{1,60}) \[([^\]]{20,35})\] +(?:[\w.:-]+ |"[\w.:-]+" )?${QUOTED} (\d{3}) (\d+|-)(?: ${QUOTED} ${QUOTED})?(.*)`,
  );
const ACCESS = accessWith(String.raw`(?!(?:[\d.]+|[\da-f]*:[\da-f]*:[\da-f:.]*) )([^\s,]+)`);
/** Where other lines name a virtual host, an address in its place is one too: a client asked for it by that. */
const ACCESS_AMONG_VHOSTS = accessWith(String.raw`([^\s,]+)`);
const REQUEST_LINE = /^([A-Z]{3,10}) (\S+)(?: HTTP\/[\d.]+)?$/;
/** A request and its status in the words of a message, as frameworks write one. */
const IN_WORDS =
  /\b(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)[\s|]+"?(?:\w+:\/\/[^\s/]+)?(\/[^\s"?|]{0,2000})[^\s|]{0,4000}(?: HTTP\/[\d.]+"?)?[\s|]+(?:-+>? |=> |responded |returned |status(?:_code)?(?:=|: ?))?([1-5]\d\d)(?![\w.]| ?(?:ms|bytes)\b)/;
/** A request in the words of a message, whose status is in a field. */
const TARGET_IN_WORDS = /\b(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) (\/[^\s"]{0,2000})/;
const HTTP_METHOD = /^(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/;
/** A quick sign that a message may have a 5xx in it. */
const SERVER_ERROR = /[ \t=:|]5[0-29]\d\b/;
const [METHOD, PATH, ROUTE, STATUS, IP] = [
  new KeyList(KEYS.method),
  new KeyList(KEYS.path),
  new KeyList(KEYS.route),
  new KeyList([...KEYS.status, 'code']),
  new KeyList(KEYS.ip),
];

/** An HTTP request, as an access log has it. */
export interface HttpRequest {
  readonly method: string | undefined;
  readonly path: string | undefined;
  readonly status: string | undefined;
  readonly ip: string | undefined;
}

/** The level that an HTTP status stands in for. A proxy writes 0 or -1 where there was no answer at all. */
export function levelOfStatus(status: unknown): Level | undefined {
  const code = Number(status);
  if (!(code < 600) || (code > 0 && code < 100) || status === '') return undefined;
  return code >= 500 || code < 100 ? 'error' : code >= 400 ? 'warn' : 'info';
}

/** A request's level: the one that its logger states, or else its status's. A 5xx is an error whatever is stated. */
export function levelWithStatus(stated: Level | undefined, status: unknown): Level | undefined {
  const implied = status == null ? undefined : levelOfStatus(status);
  return !stated || (Number(status) >= 500 && implied && stated !== 'fatal') ? implied : stated;
}

/** Whether a part of a path is an id. A version such as `v2`, or a name such as `oauth2`, is not. */
function isId(part: string): boolean {
  if (/^v\d+(?:\.\d+)?(?:(?:alpha|beta)\d*)?$|^[a-z]+\d$|^(?:i18n|l10n|k8s|2fa|base64|sha256)$/i.test(part))
    return false;
  return /\d|@|%40/.test(part) || /^[a-f-]{16,}$/i.test(part);
}

/** A path with its ids masked: `/orders/<*>` for `/orders/17`. */
export function routeOf(path: string): string {
  return path.replace(/[?#].*/s, '').replace(/[^/]+/g, (part) => (isId(part) ? '<*>' : part));
}

const asText = (value: unknown): string | undefined =>
  typeof value === 'string' && value ? value : undefined;
const asRoute = (value: unknown): string | undefined =>
  typeof value === 'string' && value.startsWith('/') ? value : undefined;

function asStatus(value: unknown, key: string): string | undefined {
  const text = typeof value === 'object' ? '' : String(value);
  // A `code` of 0 is a program's success.
  return /^[1-5]\d\d$/.test(text) || (text === '0' && key !== 'code') ? text : undefined;
}

/** The HTTP status in a record, if it has one. */
export function statusIn(fields: Fields): string | undefined {
  return STATUS.find(fields, asStatus);
}

/** The request that a record describes, under the keys that web servers and their loggers use. */
export function requestIn(fields: Fields, message = ''): HttpRequest | undefined {
  const status = statusIn(fields);
  const keyed = PATH.find(fields, asText) ?? ROUTE.find(fields, asRoute);
  const line =
    (typeof fields.request === 'string' ? REQUEST_LINE.exec(fields.request) : null) ??
    (status && !keyed ? TARGET_IN_WORDS.exec(message) : null);
  const target = line?.[2] ?? keyed;
  if (!target && !status) return undefined;
  const path = target && (target.replace(/^\w+:\/\/[^/]*/, '').replace(/\?.*/s, '') || '/');
  const method = line?.[1] ?? METHOD.find(fields, asText);
  if (path ? !method && !path.startsWith('/') : !HTTP_METHOD.test(method ?? '')) return undefined;
  return { method, path, status, ip: IP.find(fields, asText)?.split(',')[0] };
}

/** The request that a message tells of, such as `GET /cart 200 12ms`. */
export function requestInWords(message: string): HttpRequest | undefined {
  const [, method, path, status] = (message.includes('/') && IN_WORDS.exec(message.slice(0, 8000))) || [];
  return path ? { method, path, status, ip: undefined } : undefined;
}

/**
 * A head with the outcome of the request that it tells of. Many loggers write every request at info with the same
 * words, so an outage would look like any other hour.
 */
export function withOutcome(head: Head): Head {
  const { level, message, fields } = head;
  if (severity(level) >= severity('error')) return head;
  const recorded =
    fields && STATUS.mayBeIn(fields) && Number(statusIn(fields)) >= 400
      ? requestIn(fields, message)
      : undefined;
  const written =
    !recorded && SERVER_ERROR.test(message)
      ? (requestInWords(message) ??
        (/status|code/i.test(message) ? requestIn(parsePairs(message)) : undefined))
      : undefined;
  if (!recorded && !(Number(written?.status) >= 500)) return head;
  const request = (recorded ?? written) as HttpRequest;
  return {
    ...head,
    level: levelWithStatus(level, request.status),
    failure: `${recorded ? `${message.slice(0, 200)} ` : ''}${requestMessage(request)}`,
  };
}

/** What stands in for the message of a request. */
export function requestMessage({ method, path, status }: Omit<HttpRequest, 'ip'>): string {
  return `${method ?? '-'} ${path ?? '-'} ${status ?? '-'}`;
}

/** Reads a line of Apache's or nginx's common or combined format. Its status stands in for a level. */
export function headOfAccess(line: string, dialect: Dialect): Head | undefined {
  const found = line.includes(' "') ? (dialect.vhosts ? ACCESS_AMONG_VHOSTS : ACCESS).exec(line) : null;
  if (!found) return undefined;
  const [, vhost, ip, proxies, user, time = '', request = '', status = '', bytes, referer, agent, rest = ''] =
    found;
  const [method, target = ''] = request.split(' ');
  const path = target.split('?')[0] ?? '';
  const fields: Fields = { ip, user, method, path, status, bytes, referer, agent };
  if (vhost) fields.vhost = vhost.replaceAll('"', '');
  if (proxies) fields.forwarded_for = ip + proxies;
  if (rest)
    Object.assign(fields, { request_time: / "?(\d+\.\d+)(?:[ "]|$)/.exec(rest)?.[1] }, parsePairs(rest));
  if (rest) fields.request_time ??= fields.rt;
  const stamp = leadingStamp(time, dialect);
  return {
    format: 'access',
    time: stamp?.time,
    later: stamp?.later,
    level: levelOfStatus(status) ?? 'error',
    message: `${method} ${path} ${status}`,
    fields,
  };
}
