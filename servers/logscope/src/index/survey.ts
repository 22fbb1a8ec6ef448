import type { Block } from '../bytes/blocks.ts';
import { detach, lineAt, lineEnd } from '../bytes/text.ts';
import { envelopeOf, timeOfLine } from '../formats/envelopes.ts';
import { bracketedStamp, stampOf } from '../formats/head.ts';
import type { Dialect, Head } from '../formats/model.ts';
import { isLineBased } from '../formats/splitters.ts';
import { momentOfValue } from '../formats/stamps.ts';
import { HOUR } from '../formats/zone.ts';
import { firstUnlike, spans, TEMPLATES, takeUsedTemplates, templates } from '../kernel/kernel.ts';
import { LabelledLines, lateLabelOf } from './labelled-lines.ts';
import type { Segment } from './segment.ts';

const [NEWLINE, BRACKET, BRACE, ZERO, FIVE, NINE] = [10, 91, 125, 48, 53, 57];
const CLOCK_END = /:(\d\d):(\d\d)(?!:\d)(?:[.,](\d+))?/d;
const EPOCH = /(?<!\d)1\d{9,18}(?:\.\d+)?/;
/** What follows a time and could still change it: a zone, a half of the day, or a year. */
const NEXT_WORD = /^(?:[ \u00a0]?\(?[\w+/.-]{0,30}.?)/;
const RECORD_START = /^(?:\{(?:"[^"\\]*": ?(?:"[^"\\]*"|[\w.]+), ?)*|(?:[\w.@-]+=[^\s"]* )*)$/;
/** A log whose block spans more than this is sparse, and its minutes are not worth telling apart. */
const SPARSE_MS = 10 * 60_000;

/** A time whose text sorts as it does. The group is there if its own zone settles it. */
const ISO = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(Z|[+-]\d\d:?\d\d)?/;
const DOCKER_TIME = /,"time":"[^"]{20,30}"\}$/;
const MINUTE = 60_000;

type Timed = Pick<Head, 'time' | 'later'>;
type Bounds = readonly [first: number, last: number];

/** Whether the times in a file can be bounded without parsing it. */
export function canSurvey(dialect: Dialect): boolean {
  const { envelope, indented, zoneKey, firstTime } = dialect;
  return (
    firstTime !== undefined &&
    !indented &&
    (envelope === 'docker' || envelope === 'cri' || (isLineBased(dialect) && !zoneKey))
  );
}

function empty({ least, greatest }: (typeof spans)[number]): void {
  least.fill(255);
  greatest.fill(0);
}

/** The start of a minute written as in ISO, reckoned as if it were UTC. NaN if there is no such minute. */
function wallOf(minute: Buffer): number {
  const pair = (at: number): number => (minute[at] as number) * 10 + (minute[at + 1] as number) - 11 * ZERO;
  const [month, day, hour] = [pair(5), pair(8), pair(11)];
  const start = Date.UTC(pair(0) * 100 + pair(2), month - 1, day);
  const real =
    month >= 1 &&
    month <= 12 &&
    hour < 24 &&
    pair(14) < 60 &&
    day >= 1 &&
    (day <= 28 || new Date(start).getUTCDate() === day);
  return real ? start + (hour * 60 + pair(14)) * MINUTE : Number.NaN;
}

/** Gives bounds for the times of lines like this one, whose minutes at `at` are from `least` to `greatest`. */
function boundsLike(
  line: string,
  at: number,
  time: number,
  zoned: boolean,
  dialect: Dialect,
): (least: Buffer, greatest: Buffer) => Bounds {
  const shift = Math.floor(time / MINUTE) * MINUTE - wallOf(Buffer.from(line.slice(at, at + 16)));
  if (zoned) return (least, greatest) => [wallOf(least) + shift, wallOf(greatest) + shift + MINUTE];
  const [before, after] = [detach(line.slice(0, at)), detach(line.slice(at + 16))];
  return (least, greatest) => {
    const [first, last] = [least, greatest].map((minute) =>
      timeOfLine(before + minute.toString('latin1') + after, dialect),
    );
    const [from, to] = [first?.time ?? Number.NaN, last?.later ?? last?.time ?? Number.NaN];
    // Where the clocks changed in between, the order of the texts is not quite that of the times.
    const reach =
      to - from === wallOf(greatest) - wallOf(least) && first?.later === undefined ? MINUTE : 2 * HOUR;
    return [from - reach, to + reach];
  };
}

/** The stretch of a line that decides its time, and where in it the time starts. */
interface Deciding {
  readonly from: number;
  readonly time: number;
  readonly to: number;
}

/** The stretch from `from` to the end of the time that starts at `time`, as the value of a record's key. */
function decidingUpToValue(line: string, from: number, time: number): Deciding | undefined {
  const value = /^ ?(?:"\d[^"\\]{9,}"|\d[\w:.+-]{9,}[ ,}])/.exec(
    line.slice(time, time + TEMPLATES.bytes),
  )?.[0];
  // A clock alone is read together with a date from another key.
  return value && !/^ ?"?\d\d?:/.test(value) ? { from, time, to: time + value.length } : undefined;
}

function decidingInRecord(line: string, key: string): Deciding | undefined {
  const label = line.startsWith('{') ? `"${key}":` : `${key}=`;
  const at = line.indexOf(label);
  return at >= 0 && RECORD_START.test(line.slice(0, at))
    ? decidingUpToValue(line, 0, at + label.length)
    : undefined;
}

/** The label and the value after it, if the record's time is that value. */
function decidingAtLabel(line: string, label: string, head: Timed, dialect: Dialect): Deciding | undefined {
  const at = line.indexOf(label);
  const deciding = at < 0 ? undefined : decidingUpToValue(line, at, at + label.length);
  const value = deciding && line.slice(deciding.time, deciding.to - 1).replace(/^ ?"?/, '');
  return momentOfValue(value, dialect)?.time === head.time ? deciding : undefined;
}

function decidingIn(line: string, head: Timed, dialect: Dialect): Deciding | undefined {
  const { format, layout, timeKey, envelope } = dialect;
  if (envelope === 'cri')
    return envelopeOf(line) === 'cri' ? { from: 0, time: 0, to: line.indexOf(' ') + 5 } : undefined;
  if (envelope) {
    const from = line.startsWith('{"log":"') ? line.search(DOCKER_TIME) : -1;
    return from < 0 ? undefined : { from, time: from + 9, to: line.length };
  }
  if (timeKey && format !== 'access') return decidingInRecord(line, timeKey);
  if (format === 'access' && line.startsWith('{')) return undefined;
  const bracketed = format === 'access' && !layout;
  const stamp = bracketed ? bracketedStamp(line, dialect) : stampOf(line, dialect);
  if (!stamp || stamp.time !== head.time || /[{=]/.test(line.slice(0, stamp.start))) return undefined;
  // A layout may take its time from further along the line.
  if (layout && line.indexOf(layout.pattern.exec(line)?.groups?.time ?? '\n') !== stamp.start)
    return undefined;
  const zoned = /^\d{4}.*(?:Z|[+-]\d\d:\d\d)$/.test(line.slice(stamp.start, stamp.end));
  const next = zoned ? 1 : (NEXT_WORD.exec(line.slice(stamp.end, stamp.end + 34))?.[0].length ?? 0);
  return { from: bracketed ? line.indexOf('[') : 0, time: stamp.start, to: stamp.end + next };
}

/**
 * Finds bounds for the times in each block without parsing most lines. A parsed line becomes a template: a line
 * that differs from it only in its seconds has nearly the same time, and the kernel passes over it. With an ISO time
 * all digits may differ, and the kernel keeps the least and the greatest.
 */
export class Survey {
  /** For each template, what gives the bounds of the times of the lines that fitted it. */
  readonly #bounds: ((least: Buffer, greatest: Buffer) => Bounds)[] = [];
  #next = 0;
  #sparse = false;
  /** Whether a template's reach depends on how sparse the log is. */
  #bySparseness = false;
  readonly #labelled: LabelledLines | undefined;

  constructor(dialect: Omit<Dialect, 'zone'>) {
    const label = lateLabelOf(dialect);
    this.#labelled = label ? new LabelledLines(label) : undefined;
  }

  /** Sets the bounds of a block's segment. The block must be in the kernel's workspace. */
  bound({ bytes, dialect, timeBefore, timeAfter }: Block, segment: Segment): void {
    const widen = (first: number, last: number): void => {
      segment.first = Math.min(segment.first, Number.isNaN(first) ? Number.NEGATIVE_INFINITY : first);
      segment.last = Math.max(segment.last, Number.isNaN(last) ? Number.POSITIVE_INFINITY : last);
    };
    const sparse = Math.abs((timeAfter ?? 0) - (timeBefore ?? 0)) > SPARSE_MS;
    if (sparse !== this.#sparse && this.#bySparseness) [this.#bounds.length, this.#next] = [0, 0];
    this.#sparse = sparse;
    // Entries with no time of their own have the one before, if there is one.
    if (timeBefore !== undefined) widen(timeBefore, timeBefore);
    else if (timeOfLine(lineAt(bytes, 0, lineEnd(bytes, 0)), dialect)?.time === undefined)
      segment.untimed = 1;
    const anchor =
      dialect.envelope === 'docker'
        ? BRACE
        : dialect.format === 'access' && !dialect.layout
          ? BRACKET
          : NEWLINE;
    const labelled = this.#labelled;
    labelled?.start(bytes.length);
    takeUsedTemplates();
    const settle = (): void => {
      for (
        let used = labelled?.takeUsed() ?? takeUsedTemplates(), index = 0;
        used > 0;
        used >>= 1, index += 1
      ) {
        const [bounds, span] = [used & 1 ? this.#bounds[index] : undefined, spans[index]];
        if (!bounds || !span) continue;
        widen(...bounds(span.least, span.greatest));
        empty(span);
      }
    };
    for (let at = 0; ; ) {
      const count = this.#bounds.length;
      at = labelled?.firstUnlike(bytes, at, count) ?? firstUnlike(at, bytes.length, count, anchor);
      if (at >= bytes.length) break;
      const end = lineEnd(bytes, at);
      const line = lineAt(bytes, at, end);
      const head = timeOfLine(line, dialect);
      if (head?.time !== undefined) {
        widen(head.time, head.later ?? head.time);
        const deciding = labelled
          ? decidingAtLabel(line, labelled.label, head, dialect)
          : decidingIn(line, head, dialect);
        // Docker's time is found from the line's end, so the bytes before it need not be ASCII.
        if (
          deciding &&
          (anchor === BRACE || bytes.toString('latin1', at, at + deciding.to) === line.slice(0, deciding.to))
        ) {
          settle();
          this.#learn(line, deciding, [head.time, head.later ?? head.time], dialect);
        }
      }
      at = end + 1;
    }
    settle();
  }

  #learn(line: string, { from, time, to }: Deciding, [first, last]: Bounds, dialect: Dialect): void {
    const span = spans[this.#next];
    const template = templates[this.#next];
    if (!template || !span || to - from > TEMPLATES.bytes || to > line.length) return;
    const { low, high } = template;
    low.fill(0).write(line.slice(from, to), 'latin1');
    high.fill(255).write(line.slice(from, to), 'latin1');
    const free = ([start, end]: readonly [number, number], sixty: boolean): void => {
      for (let at = start; at < end; at += 1) {
        const index = time - from + at;
        if ((low[index] as number) >= ZERO && (low[index] as number) <= NINE)
          [low[index], high[index]] = [ZERO, sixty && at === start ? FIVE : NINE];
      }
    };
    const written = line.slice(time, to);
    const [, minutes, seconds, fraction] = CLOCK_END.exec(written)?.indices ?? [];
    const epoch = seconds ? null : EPOCH.exec(written);
    const iso = this.#labelled ? null : ISO.exec(written);
    let reach = 0;
    if (minutes && seconds) {
      free(seconds, true);
      if (fraction) free(fraction, false);
      if (iso) free([iso.index, iso.index + 16], false);
      else if (this.#sparse) free(minutes, true);
      // Some clocks change by half an hour, and at odd minutes.
      reach = this.#sparse ? 2 * HOUR : 61_000;
    } else if (epoch && epoch.index <= 2) {
      free([epoch.index + (this.#sparse ? 6 : 8), epoch.index + epoch[0].length], false);
      reach = this.#sparse ? 10_000_000 : 100_000;
    }
    empty(span);
    span.offset[0] = iso ? time - from + iso.index : 0;
    this.#bySparseness ||= !iso;
    this.#bounds[this.#next] = iso
      ? boundsLike(line, time + iso.index, first, iso[1] !== undefined, dialect)
      : () => [first - reach, last + reach];
    this.#next = (this.#next + 1) % TEMPLATES.count;
  }
}
