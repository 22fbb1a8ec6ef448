import { countBreaks, detach } from '../bytes/text.ts';
import type { LogEntry, Origin, Visit } from '../formats/model.ts';
import type { Counter, Tally } from '../index/plan.ts';
import type { Matcher } from '../query/filter.ts';
import type { Scan } from '../query/scan.ts';
import { Excerpts } from '../show/excerpt.ts';
import { redactField } from '../show/redact.ts';
import { ageKey, type LogFile } from '../sources/source.ts';
import type { Share } from '../threads/task.ts';

/** Files with no times come after all others. */
export const NEVER = 9e15;
/** The page is cut back to size once this much more has been offered. */
const SLACK = { matches: 100, characters: 8 << 20, lines: 500 };
/** Records that share a line, as in a JSON array, are told apart by a fraction of it. */
const MOST_ON_A_LINE = 2 ** 24;
/** An entry longer than this is kept only as it will be shown. */
const LONG = 32 << 10;

/** How many characters of each line a hit shows. */
export const WIDTH = 400;

/** An entry as a hit shows it, with its matching line and its last line counted from 0. */
export interface Shown {
  readonly text: string;
  readonly matching: number;
  readonly last: number;
}

/** Makes an entry's text fit to show. */
export function show(text: string, matcher: Matcher, excerpts: Excerpts): Shown {
  const matching = matcher.matchingLine(text);
  return { text: excerpts.entry(text, WIDTH, matching), matching, last: countBreaks(text) };
}

/**
 * A match's place in the merged order. Its time is the latest so far in its file, so a file keeps its own
 * order.
 */
export interface Place {
  readonly time: number;
  readonly age: string;
  readonly line: number;
}

/** What a hit is made from. */
export interface Match extends Place {
  /** A cluster's document has no file on disk. */
  readonly file: LogFile | Origin;
  /** The fields that were asked for, fit to show. */
  fields?: Record<string, string | null> | undefined;
  entry: Pick<LogEntry, 'line' | 'text' | 'time' | 'level'> & {
    readonly wrapped?: { readonly lines: number[] } | undefined;
  };
  /** Stands in for the text of a long entry. */
  shown?: Shown | undefined;
  detached?: boolean;
}

/** Which matches make a page. */
export interface Paging {
  readonly size: number;
  /** 1 for oldest first, -1 for newest first. */
  readonly direction: number;
  readonly after: Place | undefined;
  /** The fields to keep of each match. */
  readonly fields?: readonly string[] | undefined;
}

/** What a search of a part found. */
type Findings = Pick<Page, 'matches' | 'levels' | 'total' | 'latest'>;

/** Below zero if `a` comes before `b` in the order from oldest to newest. */
export function compare(a: Place, b: Place): number {
  return a.time - b.time || (a.age === b.age ? a.line - b.line : a.age < b.age ? -1 : 1);
}

/** Copies what a match needs out of its block, which it would otherwise keep in memory. */
function release(match: Match): void {
  if (match.detached) return;
  const { line, text, time, level, wrapped } = match.entry;
  match.entry = {
    line,
    text: detach(text),
    time,
    level,
    wrapped: wrapped && { lines: wrapped.lines },
  };
  match.detached = true;
}

/** Counts every match and keeps one page of them, in bounded memory. */
export class Page {
  matches: Match[] = [];
  readonly levels: Record<string, number> = {};
  total = 0;
  /** Matches past the cursor. */
  remaining = 0;
  /** The latest time among the matches of the file being read. */
  latest: number = Number.NEGATIVE_INFINITY;
  readonly paging: Paging;
  #worst: Place | undefined;
  #characters = 0;

  constructor(paging: Paging) {
    this.paging = paging;
  }

  /** What takes an index's counts of matches, unless their fields are wanted. */
  get counter(): Counter | undefined {
    return this.paging.fields ? undefined : { take: (tally, following) => this.#take(tally, following) };
  }

  /** Starts on a file, or a part of one, and gives what takes its matches. */
  turnTo(file: LogFile, scan: Scan, matcher: Matcher): Visit {
    const age = ageKey(file);
    this.latest = Number.NEGATIVE_INFINITY;
    const keep = this.keeper(scan, matcher);
    return (entry) => {
      const { time = entry.dialect.firstTime ?? NEVER, level = 'none', line, ordinal = 0 } = entry;
      this.latest = Math.max(this.latest, time);
      this.total += 1;
      this.levels[level] = (this.levels[level] ?? 0) + 1;
      if (keep({ time: this.latest, age, line: line + ordinal / MOST_ON_A_LINE, file, entry }, entry))
        this.remaining += 1;
    };
  }

  /** How other threads can search parts of a file. A cursor's place is a line number, which a later part does not know. */
  shareOf(file: LogFile): Share | undefined {
    if (this.paging.after) return undefined;
    return {
      task: { kind: 'search', setup: this.paging },
      absorb: (found: Findings, lines) => this.#absorb(file, found, lines),
    };
  }

  /** What it found, for another thread. */
  findings(): Findings {
    this.trim();
    const { matches, levels, total, latest } = this;
    return { matches, levels, total, latest };
  }

  /** Gives a function that keeps a match if it may be on the page, and says whether it is past the cursor. */
  keeper(scan: Scan, matcher: Matcher): (match: Match, entry: LogEntry) => boolean {
    const { after, direction, fields } = this.paging;
    const excerpts = new Excerpts(scan.settings, (text) => matcher.locate(text));
    const plain = new Excerpts({ ...scan.settings, redact: false });
    const shown = (name: string, value: string | undefined): string | null =>
      value === undefined
        ? null
        : plain.line(scan.settings.redact ? redactField(name, value.slice(0, 16 << 10)) : value, WIDTH);
    return (match, entry) => {
      if (after && compare(match, after) * direction <= 0) return false;
      if (!this.#wants(match)) return true;
      if (fields)
        match.fields = Object.fromEntries(
          fields.map((name) => [name, shown(name, matcher.fields.value(entry, match.file, name))]),
        );
      if (entry.text.length > LONG) {
        match.shown = show(entry.text, matcher, excerpts);
        match.entry = { ...entry, text: '' };
        release(match);
      }
      this.#offer(match);
      return true;
    };
  }

  /** Adds to the counts of all matches. */
  count(levels: Readonly<Record<string, number>>, remaining: number): void {
    for (const [level, count] of Object.entries(levels)) {
      this.levels[level] = (this.levels[level] ?? 0) + count;
      this.total += count;
    }
    this.remaining += remaining;
  }

  /** Adds what was found in the next part of the file being read, which had `lines` lines before it. */
  #absorb(file: LogFile, found: Findings, lines: number): void {
    for (const { time, line, entry, ...rest } of found.matches)
      this.#offer({
        ...rest,
        time: Math.max(time, this.latest),
        line: line + lines,
        file,
        entry: { ...entry, line: line + lines },
      });
    this.count(found.levels, found.total);
    this.latest = Math.max(this.latest, found.latest);
  }

  /** Sorts the matches, and keeps a page of them. */
  trim(): void {
    const { size, direction } = this.paging;
    this.matches = this.matches.sort((a, b) => compare(a, b) * direction).slice(0, size);
    this.#worst = this.matches[size - 1];
    this.#characters = 0;
    this.matches.forEach(release);
  }

  /** Counts matches unseen, if none of them can be on the page. */
  #take({ total, levels, untimed, first, last, exact }: Tally, following: number): boolean {
    const { after, direction, size } = this.paging;
    if (untimed > 0) return false;
    if (!this.#worst && this.matches.length >= size) this.trim();
    const [earliest, latest] = [Math.max(this.latest, first), Math.max(this.latest, last)];
    // A later match's place depends on the latest time so far, so that must be known unless none can be wanted.
    const behindCursor = after && (direction > 0 ? exact && latest < after.time : earliest > after.time);
    const pastPage =
      direction > 0 ? this.#worst && earliest > this.#worst.time : !after && exact && following >= size;
    if (!behindCursor && !pastPage) return false;
    this.latest = exact ? latest : earliest;
    this.count(levels, behindCursor ? 0 : total);
    return true;
  }

  #wants(match: Place): boolean {
    return !this.#worst || compare(match, this.#worst) * this.paging.direction <= 0;
  }

  #offer(match: Match): void {
    if (!this.#wants(match)) return;
    // Close neighbours share a block, and most are dropped before copying them would pay.
    const previous = this.matches.at(-1);
    if (previous?.file !== match.file || match.line - previous.line > SLACK.lines) release(match);
    this.matches.push(match);
    this.#characters += match.entry.text.length;
    if (this.matches.length >= this.paging.size + SLACK.matches || this.#characters > SLACK.characters)
      this.trim();
  }
}
