import { isAscii } from 'node:buffer';
import { ToolError } from '@askfirst/core';
import { countBreaks, decode } from '../bytes/text.ts';
import { hidesStack } from '../formats/causes.ts';
import { borrowsTime } from '../formats/entries.ts';
import { type Level, severity } from '../formats/levels.ts';
import type { LogEntry, Origin } from '../formats/model.ts';
import type { Zone } from '../formats/zone.ts';
import type { Selection } from '../index/plan.ts';
import { patternTest } from '../patterns/ids.ts';
import { dayOf, type Settings } from '../sources/source.ts';
import { FieldReader } from './field-reader.ts';
import { type Doubt, Gaps } from './gaps.ts';
import { type GuardedRegex, guardedRegex } from './guarded-regex.ts';
import { findLiteral, literal, needleOf, needsUnicode, unescaped } from './keyword.ts';
import { dayPeriod, type Period, statedPeriod, type Times } from './period.ts';
import { requiredWords } from './required-words.ts';
import { compile, type Verdict } from './where.ts';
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

type Test = (entry: LogEntry) => boolean;

const HOLDS: Verdict = { truth: true };

/** A filter, compiled. */
export class Matcher implements Disposable {
  readonly filter: Filter;
  /** The time that its durations count back from. */
  readonly now: number;
  /** Every match has the bytes of one of these, if there are any. */
  needles: readonly string[];
  /** All of `where`. */
  readonly condition: Condition | undefined;
  readonly fields = new FieldReader();
  /** The period that `since`, `until` and `date` leave. */
  readonly period: Period;
  readonly gaps = new Gaps();
  /** Whether an entry also matches if it would with the fields that it lacks, which a join is about to fetch. */
  hopeful = false;
  readonly #stated: Period;
  readonly #keyword: RegExp | undefined;
  readonly #tests: Test[] = [];
  #where: ReturnType<typeof compile> | undefined;
  #regex: GuardedRegex | undefined;

  private constructor(filter: Filter, zone: Zone, now: number) {
    const { date, keyword, exclude, where = [], pattern } = filter;
    this.filter = filter;
    this.now = now;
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
        'pattern takes an id from summarize_logs, which starts with p_. For text, use keyword or regex.',
      );
    this.#tests.push(test);
  }

  /** Compiles a filter, or refuses it with the reason. Durations count back from `now`. */
  static async of(filter: Filter, zone: Zone, now: number): Promise<Matcher> {
    const matcher = new Matcher(filter, zone, now);
    matcher.#where = matcher.condition && compile(matcher.condition, matcher.fields);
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
    return matcher;
  }

  /** Whether it selects by more than app and date. */
  get narrows(): boolean {
    const { since, until, level } = this.filter;
    return Boolean(since || until || level) || this.#readsText;
  }

  get #readsText(): boolean {
    return this.#tests.length > 0 || this.#where !== undefined;
  }

  /** Whether a file can hold a match. One that is named for a day holds that day, and no other. */
  admits(file: Origin): boolean {
    return !this.filter.date || (dayOf(file) ?? this.filter.date) === this.filter.date;
  }

  /** What it asks of a file's times and levels. */
  selectionFor(file: Origin): Selection {
    const least = this.filter.level ? severity(this.filter.level) : undefined;
    return { ...(dayOf(file) ? this.#stated : this.period), least, readsText: this.#readsText };
  }

  /** The test for a file's entries, or `undefined` if all of them pass. */
  testFor(file: Origin): ((entry: LogEntry) => boolean) | undefined {
    const { since, until, least, readsText } = this.selectionFor(file);
    const timed = Number.isFinite(since) || Number.isFinite(until);
    if (!timed && least === undefined && !readsText) return undefined;
    return (entry) => {
      const { time, level } = entry;
      if (time !== undefined && (time < since || time > until)) return false;
      const below = least !== undefined && level !== undefined && severity(level) < least;
      if (below && !hidesStack(entry)) return false;
      for (const test of this.#tests) if (!test(entry)) return false;
      const { truth, lacks } = this.#where?.(entry, file) ?? HOLDS;
      if (truth === false && lacks === undefined) return false;
      let doubt: Doubt | undefined;
      if (!truth && !(this.hopeful && lacks)) doubt = truth === undefined ? 'uncompared' : `without:${lacks}`;
      else if (below) doubt = 'stack';
      else if (timed && time === undefined) doubt = 'time';
      else if (least !== undefined && !level) doubt = 'level';
      if (doubt) {
        if (truth || !below) this.gaps.add(doubt, entry, file);
        return false;
      }
      if (lacks !== undefined) this.gaps.add(`kept:${lacks}`, entry, file);
      if (timed && borrowsTime(entry)) this.gaps.add('borrowed', entry, file);
      return true;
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
  notes(settings: Settings): string[] {
    return [
      ...this.fields.notes(),
      ...(this.condition ? doubtsAbout(this.condition) : []),
      ...this.gaps.notes(settings, (entries) => this.fields.whyUncompared(entries)),
    ];
  }

  [Symbol.dispose](): void {
    this.#regex?.[Symbol.dispose]();
  }
}
