import { countBreaks, detach } from '../bytes/text.ts';
import type { Cause } from '../formats/causes.ts';
import { type Level, severity } from '../formats/levels.ts';
import type { LogEntry, Origin } from '../formats/model.ts';
import { hasStatement } from '../formats/statements.ts';
import { causeLocator, Excerpts } from '../show/excerpt.ts';
import type { Settings } from '../sources/source.ts';
import type { Share } from '../threads/task.ts';
import { patternId } from './ids.ts';
import { Sampler } from './sampler.ts';
import { type Gist, gistOf, keyOf, keyWithBlanks, Shape, VARIABLE } from './shape.ts';
import { pooled, type Sample } from './specimens.ts';

/** Memory is bounded by this many shapes, and as many again for warnings and worse. */
const MOST_SHAPES = 10_000;
/** A word varies once this many shapes differ in it alone. With few other words it takes more to be sure. */
const VARIANTS = { usual: 5, short: 20 };
const WIDTH = { example: 240, template: 200, beforeCause: 100 };

/** Entries of one shape. */
export interface Pattern {
  readonly key: number;
  readonly words: Int32Array;
  readonly seed: number;
  /** How many of the words are the message's, before those of its cause. */
  readonly messageLength: number;
  readonly level: Level | undefined;
  /** The words that were found to vary, though they look constant. */
  blanks: readonly number[];
  /** In the period asked about, and in the baseline. */
  readonly counts: [number, number];
  /** Likewise, if the table keeps samples. */
  samples: [Sample, Sample] | undefined;
  first: number;
  last: number;
  example: { readonly gist: Gist; readonly text: string; readonly app: string; readonly period: number };
}

type Period = 0 | 1;

/** What another thread needs in order to find patterns. */
export interface TableSetup {
  readonly sampled: boolean;
  readonly period: Period;
}

/** A table as plain data, which is what reaches another thread. */
type Findings = Pick<PatternTable, 'totals' | 'ungrouped'> & {
  readonly patterns: ReadonlyMap<number, Pattern>;
};

/** A pattern as a reply names it. */
export interface Named {
  readonly id: string;
  readonly template: string;
}

function absorb(into: Pattern, from: Pattern): void {
  const [ours, theirs] = [into.example.period, from.example.period];
  into.counts[0] += from.counts[0];
  into.counts[1] += from.counts[1];
  if (from.samples)
    into.samples = into.samples
      ? [pooled(into.samples[0], from.samples[0]), pooled(into.samples[1], from.samples[1])]
      : from.samples;
  if (theirs > ours) return;
  if (theirs < ours) [into.first, into.last] = [from.first, from.last];
  if (theirs < ours || from.first < into.first) into.example = from.example;
  into.first = Math.min(into.first, from.first);
  into.last = Math.max(into.last, from.last);
}

/** Groups entries by the shape of their message, and merges shapes that differ in one word. */
export class PatternTable {
  /** Entries that fitted no pattern once the table was full. */
  ungrouped = 0;
  /** All entries of the period asked about, and of the baseline. */
  readonly totals: [number, number] = [0, 0];
  readonly #patterns = new Map<number, Pattern>();
  /** The blanks of merged patterns, by their number of words. */
  readonly #blanks = new Map<number, Map<string, readonly number[]>>();
  readonly #shape = new Shape();
  /** The keys of the patterns that have become a part of another. */
  readonly #mergedInto = new Map<number, number>();
  readonly #settings: Settings;
  readonly sampler: Sampler | undefined;
  #mergeAt = 2000;

  /** With `sampled`, it keeps a sample of each pattern's entries. */
  constructor(settings: Settings, sampled = false) {
    this.#settings = settings;
    const all = (): Sample[] => [...this.#patterns.values()].flatMap((pattern) => pattern.samples ?? []);
    this.sampler = sampled ? new Sampler(all) : undefined;
  }

  /**
   * Counts an entry, which in a cluster's sample stands for several, and gives its pattern's key for now. Times and
   * examples come from period 0 where there are any.
   */
  add(entry: LogEntry, origin: Origin, period: Period, times = 1): number | undefined {
    this.totals[period] += times;
    const gist = gistOf(entry);
    const shape = this.#shape.read(gist);
    const key = keyOf(shape.seed, shape.words, shape.length);
    let pattern = this.#patterns.get(key) ?? this.#merged(shape);
    if (!pattern) {
      if (this.#isFull(entry.level)) {
        if (period === 0) this.ungrouped += times;
        return undefined;
      }
      const cause = gist.cause && {
        type: detach(gist.cause.type.slice(0, 200)),
        message: detach(gist.cause.message),
      };
      const bad = severity(entry.level) >= severity('warn');
      const kept = { ...gist, message: detach(gist.message.slice(0, 1001)), cause };
      pattern = {
        key,
        words: shape.words.slice(0, shape.length),
        seed: shape.seed,
        messageLength: shape.messageLength,
        level: entry.level,
        blanks: [],
        counts: [0, 0],
        samples: this.sampler
          ? [
              { bad, bar: 1, specimens: [] },
              { bad, bar: 1, specimens: [] },
            ]
          : undefined,
        first: Number.POSITIVE_INFINITY,
        last: Number.NEGATIVE_INFINITY,
        example: { gist: kept, text: this.#example(entry.text, cause), app: origin.app, period },
      };
      this.#keep(key, pattern);
    }
    pattern.counts[period] += times;
    if (entry.time !== undefined && (period === 0 || pattern.counts[0] === 0)) {
      if (entry.time < pattern.first) pattern.first = entry.time;
      if (entry.time > pattern.last) pattern.last = entry.time;
    }
    if (pattern.samples && entry.time !== undefined)
      this.sampler?.offer(pattern.samples[period], entry, origin);
    if (this.#patterns.size >= this.#mergeAt) {
      this.#merge();
      this.#mergeAt = this.#patterns.size + 2000;
    }
    return pattern.key;
  }

  /** The patterns, once all entries are in. */
  finish(): Pattern[] {
    this.#merge();
    return [...this.#patterns.values()];
  }

  /** The key of the pattern that one which `add` gave has since become a part of. */
  keyNow(key: number): number {
    const wider = this.#patterns.has(key) ? undefined : this.#mergedInto.get(key);
    return wider === undefined || wider === key ? key : this.keyNow(wider);
  }

  /** The id and the template of a pattern, fit to show. */
  named(key: number): Named | undefined {
    const pattern = this.#patterns.get(key);
    if (!pattern) return undefined;
    const excerpts = new Excerpts(this.#settings);
    const { message, cause } = this.#shape.read(pattern.example.gist).template(pattern.blanks);
    const template = cause
      ? `${excerpts.line(message, WIDTH.beforeCause)}, caused by ${excerpts.line(cause, WIDTH.template)}`
      : excerpts.line(message, WIDTH.template);
    return { id: patternId(key, pattern.blanks), template };
  }

  /** How other threads can find the patterns in parts of a file. */
  shareOf(period: Period): Share {
    const setup: TableSetup = { sampled: this.sampler !== undefined, period };
    return {
      task: { kind: 'summary', setup },
      absorb: (found: Findings, lines) => this.#absorb(found, lines),
    };
  }

  findings(): Findings {
    return { totals: this.totals, ungrouped: this.ungrouped, patterns: this.#patterns };
  }

  #absorb({ totals, ungrouped, patterns }: Findings, linesBefore: number): void {
    for (const period of [0, 1] as const) this.totals[period] += totals[period];
    this.ungrouped += ungrouped;
    for (const [key, other] of patterns) {
      this.sampler?.adopt(other.samples ?? [], linesBefore);
      const own = this.#patterns.get(key);
      if (own) {
        absorb(own, other);
        own.blanks = [...new Set([...own.blanks, ...other.blanks])].sort((a, b) => a - b);
      }
      if (own || !this.#isFull(other.level)) this.#keep(key, own ?? other);
      else this.ungrouped += other.counts[0];
    }
    this.#merge();
    this.sampler?.limit();
  }

  #isFull(level: Level | undefined): boolean {
    return this.#patterns.size >= MOST_SHAPES * (1 + Math.max(0, severity(level) - 2) / 3);
  }

  #keep(key: number, pattern: Pattern): void {
    const { words, blanks } = pattern;
    this.#patterns.set(key, pattern);
    if (blanks.length > 0)
      this.#blanks.getOrInsertComputed(words.length, () => new Map()).set(blanks.join(), blanks);
  }

  #example(text: string, cause: Cause | undefined): string {
    const locate = cause && causeLocator(cause);
    return new Excerpts(this.#settings, locate).entry(
      text,
      WIDTH.example,
      locate && countBreaks(text, locate(text)),
    );
  }

  #merged(shape: Pick<Shape, 'seed' | 'words' | 'length'>, except?: Pattern): Pattern | undefined {
    for (const blanks of this.#blanks.get(shape.length)?.values() ?? []) {
      const pattern = this.#patterns.get(keyWithBlanks(shape, blanks));
      if (pattern && pattern !== except && blanks.every((blank) => pattern.blanks.includes(blank)))
        return pattern;
    }
    return undefined;
  }

  #merge(): void {
    const longest = this.#patterns.values().reduce((most, { words }) => Math.max(most, words.length), 0);
    // The first word names the event, and stays.
    for (let position = longest - 1; position > 0; position -= 1) {
      const long = this.#patterns.entries().filter(([, { words }]) => words.length > position);
      for (const [key, group] of Map.groupBy(long, ([, { seed, words }]) =>
        keyOf(seed, words, words.length, position),
      )) {
        const model = group[0]?.[1];
        if (!model || group.length < VARIANTS.usual) continue;
        // The last word of a request is its status.
        if (
          model.example.gist.request &&
          (position === model.words.length - 1 || group.length < VARIANTS.short)
        )
          continue;
        // Another table or column makes another query.
        if (group.length < VARIANTS.short && hasStatement(model.example.gist.message)) continue;
        // Different errors matter more than different names, so it takes many before a cause's word varies.
        if (position >= model.messageLength && group.length < VARIANTS.short) continue;
        const words = model.words.with(position, VARIABLE);
        const constants = words
          .subarray(
            position < model.messageLength ? 0 : model.messageLength + 1,
            position < model.messageLength ? model.messageLength : undefined,
          )
          .filter((word) => word !== VARIABLE).length;
        if (constants === 0 || (constants < 3 && group.length < VARIANTS.short)) continue;
        const blanks = [...new Set([position, ...group.flatMap(([, member]) => member.blanks)])].sort(
          (a, b) => a - b,
        );
        const merged: Pattern = { ...model, key, words, blanks, counts: [0, 0], samples: undefined };
        for (const [old, member] of group) {
          absorb(merged, member);
          this.#patterns.delete(old);
          this.#mergedInto.set(old, key);
        }
        this.#keep(key, merged);
      }
    }
    // Whatever a merged pattern's id would select belongs to it.
    for (const [key, pattern] of this.#patterns) {
      const wider = this.#merged(
        { seed: pattern.seed, words: pattern.words, length: pattern.words.length },
        pattern,
      );
      if (!wider || !pattern.blanks.every((blank) => wider.blanks.includes(blank))) continue;
      absorb(wider, pattern);
      this.#patterns.delete(key);
      this.#mergedInto.set(key, wider.key);
    }
  }
}
