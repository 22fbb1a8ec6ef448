import { isAscii } from 'node:buffer';
import { decodeLines, firstLineOf, lineAt, lineEnd, lineStart } from '../bytes/text.ts';
import { timeOfLine } from './envelopes.ts';
import { bareHead, isComment, LEVEL_BELOW, parseHead, parsePlainHead, startsEntry } from './head.ts';
import { levelNamed } from './levels.ts';
import type { Dialect, Head, Lines, LogEntry, Visit } from './model.ts';
import { settle } from './stamps.ts';

/** The file's line number for a line of an entry's text, counting those from 0. */
export function lineNumber(
  entry: { readonly line: number; readonly wrapped?: { readonly lines: number[] } | undefined },
  index: number,
): number {
  return entry.wrapped?.lines[index] ?? entry.line + index;
}

/** Whether an entry's time is only that of the one before it. */
export function borrowsTime({ time, head, wrapped }: LogEntry): boolean {
  return time !== undefined && head.time === undefined && wrapped?.payload.time === undefined;
}

/** The last time written in some whole lines, or `before` if they have none. */
export function lastTime(bytes: Buffer, dialect: Dialect, before: number | undefined): number | undefined {
  if (dialect.firstTime === undefined || dialect.framing) return undefined;
  // A time in the hour that comes twice depends on the times before it.
  const written: Pick<Head, 'time' | 'later'>[] = [];
  for (let stop = bytes.length; stop > 0; ) {
    const start = lineStart(bytes, stop - 1);
    const found =
      stop - start > 1 && timeOfLine(lineAt(bytes, start, bytes[stop - 1] === 10 ? stop - 1 : stop), dialect);
    if (found && found.time !== undefined) {
      written.push(found);
      if (found.later === undefined) break;
    }
    stop = start;
  }
  return written.reduceRight((time, next) => settle(next, time), before);
}

/** Gives an entry the level and message on its second line, in a log that puts them there. */
function withSecondLine(entry: LogEntry): LogEntry {
  const second = entry.text.split('\n', 2)[1] ?? '';
  if (!entry.dialect.levelBelow)
    return entry.head.message ? entry : { ...entry, head: { ...entry.head, message: second.trim() } };
  const below = LEVEL_BELOW.exec(second);
  if (!below) return entry;
  const level = levelNamed(below[1] ?? '') ?? 'debug';
  return { ...entry, level, head: { ...entry.head, level, message: below[2] ?? '', stampEnd: undefined } };
}

/** Visits the entry of a text. Lines with no head are one too, unless they are only comments and blanks. */
function offer(
  visit: Visit,
  line: number,
  text: string,
  own: Head | undefined,
  time: number | undefined,
  dialect: Dialect,
  oneLine = false,
): void {
  if (!own && !text.matchAll(/^.*\S.*$/gm).some(([written]) => !isComment(written, dialect))) return;
  const head = own ?? bareHead(firstLineOf(text));
  const entry = { line, text, head, time, level: head.level, dialect, oneLine };
  visit(dialect.levelBelow || dialect.layout?.messageBelow ? withSecondLine(entry) : entry);
}

/** Parses every entry of a block. */
export function allEntries({ bytes, dialect, firstLine, timeBefore }: Lines, visit: Visit): void {
  const text = decodeLines(bytes, 0, bytes.length);
  const timed = dialect.firstTime !== undefined;
  const parse = isAscii(bytes) ? parsePlainHead : parseHead;
  let head: Head | undefined;
  let time = timeBefore;
  let first = '';
  let start = 0;
  let line = firstLine;
  for (let at = 0, number = firstLine; at < text.length; number += 1) {
    const found = text.indexOf('\n', at);
    const end = found < 0 ? text.length : found;
    const written = text.slice(at, end);
    const next = parse(written, dialect);
    if (next) {
      const oneLine = head !== undefined && number === line + 1;
      if (at > 0)
        offer(visit, line, oneLine ? first : text.slice(start, at - 1), head, time, dialect, oneLine);
      head = next;
      first = written;
      time = settle(next, timed ? time : undefined);
      start = at;
      line = number;
    }
    at = end + 1;
  }
  offer(visit, line, text.slice(start, text.endsWith('\n') ? -1 : undefined), head, time, dialect);
}

/** Parses only the entries of a block that hold one of the kernel's candidates. */
export function candidateEntries(block: Lines, candidates: Int32Array, visit: Visit): void {
  const { bytes, dialect } = block;
  let done = 0;
  let known = { upTo: 0, time: block.timeBefore };
  for (let index = 0; index < candidates.length; index += 2) {
    const offset = candidates[index] ?? 0;
    if (offset < done) continue;
    let start = lineStart(bytes, offset);
    let end = lineEnd(bytes, offset);
    let number = block.firstLine + (candidates[index + 1] ?? 0);
    const [line, length] = [lineAt(bytes, start, end), end - start];
    let head = parseHead(line, dialect);
    while (!head && start > 0) {
      const stop = start - 1;
      start = lineStart(bytes, stop);
      head = parseHead(lineAt(bytes, start, stop), dialect);
      number -= 1;
    }
    while (end + 1 < bytes.length) {
      const stop = lineEnd(bytes, end + 1);
      if (startsEntry(lineAt(bytes, end + 1, stop), dialect)) break;
      end = stop;
    }
    done = end + 1;
    if (head?.time === undefined || head.later !== undefined)
      known = { upTo: start, time: lastTime(bytes.subarray(known.upTo, start), dialect, known.time) };
    const text = end - start === length ? line : decodeLines(bytes, start, end);
    offer(visit, number, text, head, head ? settle(head, known.time) : known.time, dialect);
  }
}
