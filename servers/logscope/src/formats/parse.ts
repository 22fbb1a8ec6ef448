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

function parseStrictly(line: string): Fields | undefined {
  try {
    return JSON.parse(
      line,
      /[:,[] ?-?(?:\d{16}|[\d.]{1,20}[eE])/.test(line) ? keepDigits : undefined,
    ) as Fields;
  } catch {
    return undefined;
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

/** The record that a message is, as JSON or logfmt. Many programs put a time of their own, or syslog's, before one. */
export function recordIn(message: string): Fields | undefined {
  return parseObject(message) ?? (/^(?:level|lvl|time|ts)=/.test(message) ? parsePairs(message) : undefined);
}
