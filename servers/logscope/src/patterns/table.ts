import { detach } from '../bytes/text.ts';
import type { Cause } from '../formats/causes.ts';
import { type Level, severity } from '../formats/levels.ts';
import type { LogEntry } from '../formats/model.ts';
import { patternId } from './ids.ts';
import { type Gist, gistOf, keyOf, keyWithBlanks, Shape, VARIABLE } from './shape.ts';

/** Memory is bounded by this many shapes, and as many again for warnings and worse. */
const MOST_SHAPES = 10_000;
/** A word varies once this many shapes differ in it alone. With few other words it takes more to be sure. */
const VARIANTS = { usual: 5, short: 20 };

/** Entries of one shape. */
export interface Pattern {
  readonly words: Int32Array;
  readonly seed: number;
  /** How many of the words are the message's, before those of its cause. */
  readonly messageLength: number;
  readonly level: Level | undefined;
  /** The words that were found to vary, though they look constant. */
  readonly blanks: readonly number[];
  /** In the period asked about, and in the baseline. */
  readonly counts: [number, number];
  first: number;
  last: number;
  example: { readonly gist: Gist; readonly text: string; readonly app: string; readonly period: number };
}

type Period = 0 | 1;

function absorb(into: Pattern, from: Pattern): void {
  const [ours, theirs] = [into.example.period, from.example.period];
  into.counts[0] += from.counts[0];
  into.counts[1] += from.counts[1];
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
  readonly #patterns = new Map<number, Pattern>();
  /** The blanks of merged patterns, by their number of words. */
  readonly #blanks = new Map<number, Map<string, readonly number[]>>();
  readonly #shape = new Shape();
  readonly #shrink: (text: string, cause?: Cause) => string;
  #mergeAt = 2000;

  /** `shrink` turns an entry's text into the example to keep. */
  constructor(shrink: (text: string, cause?: Cause) => string) {
    this.#shrink = shrink;
  }

  /** Counts an entry, which in a sample stands for several. Times and examples come from period 0 where there are any. */
  add(entry: LogEntry, app: string, period: Period, times = 1): void {
    const gist = gistOf(entry);
    const shape = this.#shape.read(gist);
    const key = keyOf(shape.seed, shape.words, shape.length);
    let pattern = this.#patterns.get(key) ?? this.#merged(shape);
    if (!pattern) {
      if (this.#patterns.size >= MOST_SHAPES * (1 + Math.max(0, severity(entry.level) - 2) / 3)) {
        if (period === 0) this.ungrouped += times;
        return;
      }
      const cause = gist.cause && {
        type: detach(gist.cause.type.slice(0, 200)),
        message: detach(gist.cause.message),
      };
      const kept = { ...gist, message: detach(gist.message.slice(0, 1001)), cause };
      const example = { gist: kept, text: this.#shrink(entry.text, cause), app, period };
      const [first, last] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
      pattern = {
        words: shape.words.slice(0, shape.length),
        seed: shape.seed,
        messageLength: shape.messageLength,
        level: entry.level,
        blanks: [],
        counts: [0, 0],
        first,
        last,
        example,
      };
      this.#patterns.set(key, pattern);
    }
    pattern.counts[period] += times;
    if (entry.time !== undefined && (period === 0 || pattern.counts[0] === 0)) {
      if (entry.time < pattern.first) pattern.first = entry.time;
      if (entry.time > pattern.last) pattern.last = entry.time;
    }
    if (this.#patterns.size < this.#mergeAt) return;
    this.#merge();
    this.#mergeAt = this.#patterns.size + 2000;
  }

  /** The patterns, each with its id and template. */
  finish(): (Pattern & { id: string; template: () => ReturnType<Shape['template']> })[] {
    this.#merge();
    return Array.from(this.#patterns, ([key, pattern]) => ({
      ...pattern,
      id: patternId(key, pattern.blanks),
      template: () => this.#shape.read(pattern.example.gist).template(pattern.blanks),
    }));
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
        const merged: Pattern = { ...model, words, blanks, counts: [0, 0] };
        for (const [old, member] of group) {
          absorb(merged, member);
          this.#patterns.delete(old);
        }
        this.#patterns.set(key, merged);
        this.#blanks.set(
          words.length,
          (this.#blanks.get(words.length) ?? new Map()).set(blanks.join(), blanks),
        );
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
    }
  }
}
