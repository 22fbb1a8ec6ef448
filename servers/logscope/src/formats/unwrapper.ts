import { countBreaks, eachLine, firstLineOf } from '../bytes/text.ts';
import { bodyOf } from './body.ts';
import { unwrap } from './envelopes.ts';
import { bareHead, isComment, parseHead } from './head.ts';
import { severity } from './levels.ts';
import type { Dialect, Head, Lines, LogEntry, Payload, Splitter, Visit } from './model.ts';
import { settle } from './stamps.ts';

/** How many lines of the file an entry may reach over while other streams write, and how long it may grow. */
const LONGEST_WRAPPED = { lines: 2000, characters: 4 << 20 } as const;

/** No line has a part in an entry that starts further from it than this: a split line's reach, and then a stack's. */
export const REACH_WRAPPED: number = 2 * LONGEST_WRAPPED.lines + 2;

interface Joined {
  readonly payload: Payload;
  text: string;
  readonly line: number;
}

/** The entry that a payload starts. */
export function wrappedEntry(
  { payload, text, line }: Joined,
  head: Head,
  dialect: Dialect,
  before?: number,
): LogEntry {
  const { time, level, prefixed } = payload;
  return {
    line,
    text: prefixed ?? text,
    head,
    time: time ?? settle(head, before),
    // The journal files all of a service's output under info, whatever the line itself says.
    level: level && severity(level) > severity('info') ? level : (head.level ?? level),
    dialect,
    wrapped: {
      payload,
      lines: text.includes('\n') ? Array(countBreaks(text) + 1).fill(line) : [line],
      body: prefixed && text,
    },
  };
}

/** An entry whose lines turn out to be one pretty-printed record, read as that record. */
function asRecord(entry: LogEntry): LogEntry {
  const { head, dialect, line } = entry;
  const body = bodyOf(entry);
  const payload =
    !head.fields && body.startsWith('{') && body.includes('\n') ? entry.wrapped?.payload : undefined;
  const own = payload && parseHead(body, dialect);
  if (!payload || !own?.fields) return entry;
  const { time, level } = wrappedEntry({ payload, text: '', line }, own, dialect, entry.time);
  return { ...entry, head: own, time, level };
}

/** Joins split lines and stack traces out of their envelopes, each within its own stream. */
export class Unwrapper implements Splitter {
  readonly #visit: Visit;
  readonly #onJoin: ((first: number, last: number) => void) | undefined;
  readonly #partial = new Map<string, Joined>();
  readonly #open = new Map<string, LogEntry>();
  #waiting: LogEntry[] = [];
  #time: number | undefined;

  /** `onJoin` hears of each line that is joined to an earlier one. */
  constructor(visit: Visit, onJoin?: (first: number, last: number) => void) {
    this.#visit = visit;
    this.#onJoin = onJoin;
  }

  add({ bytes, dialect, firstLine, timeBefore }: Lines): void {
    let number = firstLine - 1;
    this.#time ??= timeBefore;
    eachLine(bytes, (line) => {
      number += 1;
      if (line.trim() === '' || isComment(line, dialect)) return;
      for (const stale of this.#partial.values())
        if (number - stale.line > LONGEST_WRAPPED.lines) this.#take(stale, dialect);
      const payload = unwrap(line, dialect);
      const whole = this.#partial.get(payload.stream) ?? { payload, text: '', line: number };
      if (whole.line < number) this.#onJoin?.(whole.line, number);
      whole.text += payload.text;
      if (payload.partial && whole.text.length < LONGEST_WRAPPED.characters)
        this.#partial.set(payload.stream, whole);
      else this.#take(whole, dialect);
      this.#time = payload.time ?? this.#time;
    });
    this.#release(number - LONGEST_WRAPPED.lines);
  }

  end(dialect: Dialect): void {
    for (const whole of this.#partial.values()) this.#take(whole, dialect);
    this.#release(Number.POSITIVE_INFINITY);
  }

  #take(whole: Joined, dialect: Dialect): void {
    const { payload, text, line } = whole;
    this.#partial.delete(payload.stream);
    const own = parseHead(firstLineOf(text), dialect);
    const open = this.#open.get(payload.stream);
    if (
      open?.wrapped &&
      !own &&
      open.text.length < LONGEST_WRAPPED.characters &&
      line - open.line <= LONGEST_WRAPPED.lines
    ) {
      open.text += `\n${payload.prefixed ?? text}`;
      if (open.wrapped.body !== undefined) open.wrapped.body += `\n${text}`;
      for (let left = countBreaks(text); left >= 0; left -= 1) open.wrapped.lines.push(line);
      this.#onJoin?.(open.line, line);
      return;
    }
    const entry = wrappedEntry(whole, own ?? bareHead(text), dialect, this.#time);
    if (dialect.firstTime !== undefined) this.#time = entry.time;
    this.#open.set(payload.stream, entry);
    this.#waiting.push(entry);
  }

  /** Visits entries in file order, up to the first that may still grow and began after line `stale`. */
  #release(stale: number): void {
    for (const [stream, entry] of this.#open)
      if (entry.line < stale && !this.#partial.has(stream)) this.#open.delete(stream);
    let limit = Number.POSITIVE_INFINITY;
    for (const { line } of [...this.#open.values(), ...this.#partial.values()]) limit = Math.min(limit, line);
    const waiting = this.#waiting.sort((a, b) => a.line - b.line);
    this.#waiting = waiting.filter(({ line }) => line >= limit);
    for (const entry of waiting) if (entry.line < limit) this.#visit(asRecord(entry));
  }
}
