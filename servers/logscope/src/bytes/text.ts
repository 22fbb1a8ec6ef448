// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control codes are what this file removes
import { isAscii } from 'node:buffer';

const INVISIBLE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|[()][A-Z0-9])?|\0+/g;

/** Removes terminal escapes and NUL padding, which are no part of what a line says. */
export function clean(text: string): string {
  return text.includes('\x1b') || text.includes('\0') ? text.replace(INVISIBLE, '') : text;
}

const CONTROL =
  /\x9b[0-?]*[ -/]*[@-~]|[\0-\x08\x0e-\x1f\x7f-\x9f\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]/g;

/** Text to show: no control codes or direction marks, and a space for each that parted two words. */
export function withoutControls(text: string): string {
  return clean(text)
    .replace(/[\v\f\r\x85\u2028\u2029]/g, ' ')
    .replace(CONTROL, '');
}

/** Decodes whole lines. One that is not UTF-8 at all is read as Latin-1; in others, bad bytes become U+FFFD. */
export function decode(bytes: Buffer, start: number, end: number): string {
  const text = bytes.toString('utf8', start, end);
  if (!text.includes('\ufffd')) return clean(text);
  const latin = bytes.toString('latin1', start, end).split('\n');
  const lines = text.split('\n').map((line, index) => {
    const other = latin[index] ?? line;
    return other.includes('\xef\xbf\xbd') || /[\x80-\ufffc]/.test(line) ? line : other;
  });
  return clean(lines.join('\n'));
}

/** A line without its carriage return, or the BOM that joined files leave at the start of one. */
export function trimLine(line: string): string {
  const start = line.charCodeAt(0) === 0xfeff ? 1 : 0;
  let end = line.length;
  while (end > 0 && line.charCodeAt(end - 1) === 13) end -= 1;
  return start === 0 && end === line.length ? line : line.slice(start, end);
}

/** Decodes whole lines, each as `trimLine` leaves it. */
export function decodeLines(bytes: Buffer, start: number, end: number): string {
  const part = bytes.subarray(start, end);
  let text = isAscii(part) ? clean(part.toString('latin1')) : decode(bytes, start, end);
  if (text.includes('\r')) text = text.replaceAll('\r\n', '\n');
  if (text.includes('\r')) text = text.replace(/(?<!\r)\r+(?=\n|$)/g, '');
  return text.includes('\ufeff') ? text.replace(/(?<=^|\n)\ufeff/g, '') : text;
}

/** Visits some whole lines one at a time, since a list of millions of short ones would fill the memory. */
export function eachLine(bytes: Buffer, visit: (line: string) => void): void {
  const text = decodeLines(bytes, 0, bytes.length);
  let at = 0;
  for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', at)) {
    visit(text.slice(at, end));
    at = end + 1;
  }
  if (bytes.length > 0 && bytes.at(-1) !== 10) visit(text.slice(at));
}

/** A text up to its first line break. */
export function firstLineOf(text: string): string {
  const end = text.indexOf('\n');
  return end < 0 ? text : text.slice(0, end);
}

/** How many line breaks a text has before `end`. */
export function countBreaks(text: string, end: number = text.length): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) count += 1;
  return count;
}

/** Where the line that holds the byte at `offset` starts. */
export function lineStart(bytes: Buffer, offset: number): number {
  return offset <= 0 ? 0 : bytes.lastIndexOf(10, offset - 1) + 1;
}

/** Where the line that holds the byte at `offset` ends: at its newline, or the end of the bytes. */
export function lineEnd(bytes: Buffer, offset: number): number {
  const end = bytes.indexOf(10, offset);
  return end < 0 ? bytes.length : end;
}

/** The text of the line between two offsets. */
export function lineAt(bytes: Buffer, start: number, end: number): string {
  return trimLine(decode(bytes, start, end));
}

/** A copy that does not keep alive the block that a slice was cut from. */
export function detach(text: string): string {
  return Buffer.from(text).toString();
}

/** Whether the start of a file is something other than text. A run of NULs counts once: it may be padding. */
export function looksBinary(bytes: Buffer): boolean {
  const text = bytes.toString('latin1', 0, 8192).replace(/\0+/g, '\0');
  const odd = text.match(/[\0-\x06\x0e-\x1a\x1c-\x1f]/g)?.length ?? 0;
  return odd >= 4 && odd > text.length * 0.05;
}

const BYTE_ESCAPES = /(?:\\x[\da-fA-F]{2})+/g;

/** Text with the bytes that nginx and Apache write as `\xC3\xA9` read as UTF-8. */
export function withoutByteEscapes(text: string): string {
  return text.replace(BYTE_ESCAPES, (run) => Buffer.from(run.replaceAll('\\x', ''), 'hex').toString());
}

/** The spaces that editors and web pages put in the place of a plain one, as the inside of a regex's class. */
export const ODD_SPACES: string = String.raw`\u00a0\u1680\u2000-\u200b\u202f\u205f\u2060\u3000`;
const ODD_SPACE = new RegExp(`[${ODD_SPACES}]`);
const EVERY_ODD_SPACE = new RegExp(ODD_SPACE, 'g');

/** Text of the same length, in which every space is a plain one. */
export function withPlainSpaces(text: string): string {
  return ODD_SPACE.test(text) ? text.replace(EVERY_ODD_SPACE, ' ') : text;
}

/** Whether some bytes have a space other than the plain one. */
export function hasOddSpaces(bytes: Buffer): boolean {
  return !isAscii(bytes) && ODD_SPACE.test(decode(bytes, 0, bytes.length));
}
