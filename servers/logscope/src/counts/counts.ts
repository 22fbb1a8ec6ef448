import type { LogEntry, Origin, Units } from '../formats/model.ts';
import { convert, measureOf, quantityIn, unitByName, unitOf } from '../formats/quantities.ts';
import type { Counter, Tally } from '../index/plan.ts';
import type { FieldReader } from '../query/field-reader.ts';
import { GroupTable } from './groups.ts';
import { Histogram } from './histogram.ts';
import { Percentiles, TopValues } from './values.ts';

/** What a count is asked for, beside its filter. */
export interface Question {
  readonly interval?: string | undefined;
  readonly field?: string | undefined;
  readonly by?: readonly string[] | undefined;
  readonly baseline?: string | undefined;
}

/** All that one count gathers, from files, indexes and clusters. */
export class Counts {
  readonly question: Question;
  readonly histogram: Histogram;
  readonly values = new TopValues();
  readonly numbers = new Percentiles();
  readonly groups: GroupTable | undefined;
  readonly levels: Record<string, number> = {};
  /** The units of the field's numbers. The empty one is that of a bare number whose unit is unknown. */
  readonly units = new Set<string>();
  total = 0;
  baselineTotal = 0;
  untimed = 0;
  /** Entries without the field. */
  lacking = 0;
  /** Entries whose value of it is no number. */
  notNumbers = 0;
  readonly #unitByName: string | undefined;

  /** With `only`, just the groups of those keys are counted. */
  constructor(question: Question, only?: ReadonlySet<string>) {
    const { interval, field, by, baseline } = question;
    this.question = question;
    this.histogram = new Histogram(interval);
    this.groups = by || baseline ? new GroupTable(only) : undefined;
    this.#unitByName = field && unitByName(field);
  }

  /** The width of the groups' buckets, if they are counted over time. */
  get groupWidth(): number | undefined {
    return this.question.interval ? this.histogram.width : undefined;
  }

  /** What takes the index's tallies, if the question needs no fields. */
  get counter(): Counter | undefined {
    if (this.question.field || this.groups) return undefined;
    const { histogram } = this;
    const take = ({ levels, untimed, total, first, last }: Tally): boolean => {
      if (untimed === 0 ? histogram.slot(first) !== histogram.slot(last) : untimed < total) return false;
      for (const level in levels)
        this.addEntries(untimed === 0 ? first : undefined, level, levels[level] ?? 0);
      return true;
    };
    const expect = (first: number, last: number): void => {
      histogram.reach(first);
      histogram.reach(last);
    };
    return { take, expect };
  }

  /** Counts entries of one level at one time. */
  addEntries(time: number | undefined, level: string, times: number): void {
    this.total += times;
    this.levels[level] = (this.levels[level] ?? 0) + times;
    if (time === undefined) this.untimed += times;
    else this.histogram.add(time, level, times);
  }

  /** Counts a value of the field, and gives its number. */
  addValue(value: string | undefined, times: number, units?: Units): number | undefined {
    if (value === undefined) this.lacking += times;
    else this.values.add(value, times);
    const number = this.numberIn(value, units);
    if (number !== undefined) this.numbers.add(number, times);
    else if (value !== undefined) this.notNumbers += times;
    return number;
  }

  /** The number in a value of the field. One that is written with a unit comes in milliseconds or bytes. */
  numberIn(value: string | undefined, units?: Units): number | undefined {
    const found = value === undefined ? undefined : quantityIn(value);
    if (!found || Math.abs(found.number) > Number.MAX_SAFE_INTEGER) return undefined;
    const kind = found.unit && measureOf(found.unit)?.kind;
    const unit = kind
      ? kind === 'time'
        ? 'ms'
        : 'bytes'
      : (found.unit ?? unitOf(this.question.field ?? '', units, this.#unitByName));
    this.units.add(unit ?? '');
    return found.unit && unit ? convert(found.number, found.unit, unit) : found.number;
  }

  /** Counts an entry of the period asked about, or of the baseline. */
  add(entry: LogEntry, origin: Origin, fields: FieldReader, period: 0 | 1): void {
    const { field, by = [] } = this.question;
    const { time, level = 'none', head } = entry;
    const value = field && fields.value(entry, origin, field);
    if (period === 0) this.addEntries(time, level, 1);
    else this.baselineTotal += 1;
    const number = !field
      ? undefined
      : period === 0
        ? this.addValue(value, 1, head.units)
        : this.numberIn(value, head.units);
    this.groups?.add(
      by.map((name) => fields.value(entry, origin, name) ?? null),
      period,
      { time, level, number, times: 1 },
      this.groupWidth,
    );
  }
}
