import { isAscii } from 'node:buffer';
import { formatCount, ToolError } from '@askfirst/core';
import { countBreaks, decode } from '../bytes/text.ts';
import { hidesStack } from '../formats/causes.ts';
import { type Level, severity } from '../formats/levels.ts';
import type { LogEntry } from '../formats/model.ts';
import type { Zone } from '../formats/zone.ts';
import type { Selection } from '../index/plan.ts';
import { patternTest } from '../patterns/ids.ts';
import { dayOf, type LogFile } from '../sources/source.ts';
import { FieldReader } from './field-reader.ts';
import { type GuardedRegex, guardedRegex } from './guarded-regex.ts';
import { literal, needleOf, needsUnicode, unescaped } from './keyword.ts';
import { dayPeriod, type Period, statedPeriod, type Times } from './period.ts';
import { requiredWords } from './required-words.ts';
import { compile } from './where.ts';
import { type Condition, doubtsAbout, parseCondition } from './where-syntax.ts';

/** What every tool selects entries by. */
export interface Filter extends Times {
  readonly app?: string | undefined;
  readonly level?: Level | undefined;
  readonly keyword?: string | undefined;
  readonly regex?: string | undefined;
  readonly exclude?: string | undefined;
  readonly where?: readonly string[] | undefined;
  readonly pattern?: string | undefined;
}

/** Entries that fitted all else, but lack what the filter asks about. */
export interface Undecided {
  time: number;
  level: number;
  /** Below the level, but with a stack trace, which a crash may have printed with no header of its own. */
  stack: number;
  /** With a number whose unit is not known, or a value of another kind than `where` asks for. */
  uncompared: number;
}

type Test = (entry: LogEntry, app: string) => boolean;

function findLiteral(regex: RegExp, text: string): number {
  const index = text.search(regex);
  return index < 0 && text.includes('\\') ? unescaped(text).search(regex) : index;
}

/** A filter, compiled. */
export class Matcher implements Disposable {
  readonly filter: Filter;
  /** Every match has the bytes of one of these, if there are any. */
  needles: readonly string[];
  /** All of `where`. */
  readonly condition: Condition | undefined;
  readonly fields = new FieldReader();
  /** The period that `since`, `until` and `date` leave. */
  readonly period: Period;
  readonly undecided: Undecided = { time: 0, level: 0, stack: 0, uncompared: 0 };
  readonly #stated: Period;
  readonly #keyword: RegExp | undefined;
  readonly #tests: Test[] = [];
  #regex: GuardedRegex | undefined;

  private constructor(filter: Filter, zone: Zone, now: number) {
    const { date, keyword, exclude, where = [], pattern } = filter;
    this.filter = filter;
    this.needles = [needleOf(keyword ?? '')].filter(Boolean);
    this.condition = where.length > 0 ? { all: where.map(parseCondition) } : undefined;
    const stated = statedPeriod(filter, zone, now);
    const day = date ? dayPeriod(date, zone) : stated;
    this.#stated = stated;
    this.period = { since: Math.max(stated.since, day.since), until: Math.min(stated.until, day.until) };

    const wanted = keyword ? literal(keyword) : undefined;
    const unwanted = exclude ? literal(exclude) : undefined;
    this.#keyword = wanted;
    if (wanted) this.#tests.push(({ text }) => findLiteral(wanted, text) >= 0);
    if (unwanted) this.#tests.push(({ text }) => findLiteral(unwanted, text) < 0);
    if (!pattern) return;
    const test = patternTest(pattern);
    if (!test)
      throw new ToolError(
        'pattern takes an id that starts with p_: call summarize_logs for one. For text, use keyword or regex.',
      );
    this.#tests.push(test);
  }

  /** Compiles a filter, or refuses it with the reason. Durations count back from `now`. */
  static async of(filter: Filter, zone: Zone, now: number): Promise<Matcher> {
    const matcher = new Matcher(filter, zone, now);
    const holds = matcher.condition && compile(matcher.condition, matcher.fields);
    if (filter.regex) {
      const regex = await guardedRegex(filter.regex);
      matcher.#regex = regex;
      if ((matcher.needles[0]?.length ?? 0) < 3 && requiredWords(regex.regex).length > 0)
        matcher.needles = requiredWords(regex.regex);
      matcher.#tests.push(({ text }) => {
        const found = regex.find(text);
        matcher.fields.groups = found?.groups;
        return found !== null;
      });
    }
    if (holds)
      matcher.#tests.push((entry, app) => {
        const truth = holds(entry, app);
        if (truth === undefined) matcher.undecided.uncompared += 1;
        return truth === true;
      });
    return matcher;
  }

  /** Whether it selects by more than app and date. */
  get narrows(): boolean {
    const { since, until, level } = this.filter;
    return Boolean(since || until || level) || this.#tests.length > 0;
  }

  /** Whether a file can hold a match. One that is named for a day holds that day, and no other. */
  admits(file: LogFile): boolean {
    return !this.filter.date || (dayOf(file) ?? this.filter.date) === this.filter.date;
  }

  /** What it asks of a file's times and levels. */
  selectionFor(file: LogFile): Selection {
    const least = this.filter.level ? severity(this.filter.level) : undefined;
    return { ...(dayOf(file) ? this.#stated : this.period), least, readsText: this.#tests.length > 0 };
  }

  /** The test for a file's entries, or `undefined` if all of them pass. */
  testFor(file: LogFile): ((entry: LogEntry) => boolean) | undefined {
    const { since, until, least, readsText } = this.selectionFor(file);
    const timed = Number.isFinite(since) || Number.isFinite(until);
    if (!timed && least === undefined && !readsText) return undefined;
    return (entry) => {
      const { time, level } = entry;
      if (time !== undefined && (time < since || time > until)) return false;
      const below = least !== undefined && level !== undefined && severity(level) < least;
      if (below && !hidesStack(entry)) return false;
      for (const test of this.#tests) if (!test(entry, file.app)) return false;
      if (below) {
        this.undecided.stack += 1;
        return false;
      }
      const lacking =
        timed && time === undefined ? 'time' : least !== undefined && !level ? 'level' : undefined;
      if (lacking) this.undecided[lacking] += 1;
      return !lacking;
    };
  }

  /** Whether some entries' bytes lack a keyword that has no needle, which is quicker to tell than to parse them. */
  rulesOut(bytes: Buffer): boolean {
    const { keyword = '' } = this.filter;
    if (!this.#keyword || this.needles.length > 0 || keyword.includes('\n')) return false;
    if (needsUnicode(keyword) && isAscii(bytes) && !bytes.includes('\\')) return true;
    return findLiteral(this.#keyword, decode(bytes, 0, bytes.length)) < 0;
  }

  /** Where the keyword, or else the regex, first matches in a text. -1 if nowhere. */
  locate(text: string): number {
    return this.#keyword ? findLiteral(this.#keyword, text) : (this.#regex?.find(text)?.index ?? -1);
  }

  /** Which line of an entry's text is the first to match, counting from 0. */
  matchingLine(text: string): number {
    if (!text.includes('\n')) return 0;
    const searched = this.#keyword && !this.#keyword.test(text) ? unescaped(text) : text;
    return countBreaks(searched, this.locate(searched));
  }

  /** Sentences on what it could not judge, or may have read otherwise than was meant. */
  notes(): string[] {
    const { stack, uncompared, ...lacking } = this.undecided;
    const entries = (count: number): string => formatCount(count, 'entry', 'entries');
    const notes = this.fields.notes();
    if (uncompared > 0) notes.push(this.fields.whyUncompared(entries(uncompared)));
    if (this.condition) notes.push(...doubtsAbout(this.condition));
    if (stack > 0)
      notes.push(
        `Left out, with a stack trace under an info or debug line: ${entries(stack)}. That may be a crash: search without level.`,
      );
    for (const [what, count] of Object.entries(lacking))
      if (count > 0) notes.push(`Left out for having no ${what}: ${entries(count)}.`);
    return notes;
  }

  [Symbol.dispose](): void {
    this.#regex?.[Symbol.dispose]();
  }
}
