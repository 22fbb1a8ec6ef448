import { withoutByteEscapes } from '../bytes/text.ts';
import type { Fields } from './model.ts';

const PAIR =
  /(?<![\w.@-])([A-Za-z_@][\w.@-]{0,80})=(?:"((?:[^"\\]|\\.)*)"|([\d.-]+(?:(?:, | : )[\d.-]+)+(?=\s|$)|[^\s"]*))/g;
/** A string, a comma before a closing bracket, or a member's value that has no quotes. */
const TOKEN =
  /"(?:[^"\\]|\\.)*"?|,(?=\s{0,200}[}\]])|(?<=": ?)(?![\s"{[])[^"{}[\]]{0,200}?(?=\s{0,200}(?:,\s{0,200}["}]|\}))/gs;
const LITERAL = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids them in a string, and logs have them there
const IN_STRING = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})|((?:\\x[\da-fA-F]{2})+|\\|[\0-\x1f])/g;

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  const inexact = typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return inexact ? context?.source : value;
}

/** Whether a value has a number that a double may not hold exactly. One that is nested too deeply to tell may. */
function hasInexact(value: unknown, depth: number): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (typeof value !== 'object' || value === null) return false;
  if (depth === 0) return true;
  if (Array.isArray(value)) return value.some((item) => hasInexact(item, depth - 1));
  for (const name in value) if (hasInexact((value as Fields)[name], depth - 1)) return true;
  return false;
}

function parseStrictly(line: string): Fields | undefined {
  let fields: Fields | undefined;
  try {
    fields = JSON.parse(line);
    return hasInexact(fields, 20) ? JSON.parse(line, keepDigits) : fields;
  } catch {
    return fields;
  }
}

/** A token as JSON has it. */
function mended(token: string): string {
  if (token === ',') return '';
  if (!token.startsWith('"')) return LITERAL.test(token) ? token : JSON.stringify(token);
  return token.replace(IN_STRING, (whole, stray?: string) =>
    stray ? JSON.stringify(withoutByteEscapes(stray)).slice(1, -1) : whole,
  );
}

/**
 * The object on a line. Numbers too large for a double stay text. What templates and loggers write in place of
 * JSON is read too: nginx's `\x22`, a stray backslash or tab, a trailing comma, and bare values such as NaN and `-`.
 */
export function parseObject(line: string): Fields | undefined {
  if (line.charCodeAt(0) !== 123) return undefined;
  return parseStrictly(line) ?? parseStrictly(line.replace(TOKEN, mended).replace(/,\s?$/, ''));
}

/** The `key=value` pairs in a text. */
export function parsePairs(text: string): Fields {
  const fields: Fields = Object.create(null);
  PAIR.lastIndex = 0;
  for (let found = PAIR.exec(text); found; found = PAIR.exec(text))
    fields[found[1] ?? ''] ??= found[2]?.replace(/\\(["\\])/g, '$1') ?? found[3]?.replace(/[,;)\]]$/, '');
  return fields;
}

/** The text that starts a key's pair, or `null` if no pair can have that key. */
export function labelOfPair(key: string): string | null {
  return Object.keys(parsePairs(`${key}=`))[0] === key ? `${key}=` : null;
}

/**
 * One of the `key=value` pairs in a text that has no quotes, found without reading the others. `label` is the key
 * with its sign. `null` if only `parsePairs` can tell.
 */
export function pairIn(text: string, label: string): string | undefined | null {
  const at = text.indexOf(label);
  if (at < 0) return undefined;
  if (at > 0 && text.charCodeAt(at - 1) !== 32) return null;
  const start = at + label.length;
  let end = start;
  let last = 0;
  for (; end < text.length; end += 1) {
    const code = text.charCodeAt(end);
    if (code <= 32 || code >= 127) break;
    last = code;
  }
  // A closing mark is no part of the value, and a list goes on past a space.
  const closes = last === 44 || last === 59 || last === 41 || last === 93;
  const plain =
    !closes && (end === text.length || (text.charCodeAt(end) === 32 && !text.startsWith(':', end + 1)));
  return plain ? text.slice(start, end) : null;
}

/** The record that a message is, as JSON or logfmt. Many programs put a time of their own, or syslog's, before one. */
export function recordIn(message: string): Fields | undefined {
  return parseObject(message) ?? (/^(?:level|lvl|time|ts)=/.test(message) ? parsePairs(message) : undefined);
}
