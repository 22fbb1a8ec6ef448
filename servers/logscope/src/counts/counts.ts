import type { LogEntry, Origin, Units, Visit } from '../formats/model.ts';
import {
  convert,
  measureOf,
  type Quantity,
  quantityIn,
  triesIn,
  unitByName,
  unitOf,
} from '../formats/quantities.ts';
import { normalStatement } from '../formats/statements.ts';
import type { Counter, Tally } from '../index/plan.ts';
import type { PatternTable } from '../patterns/table.ts';
import type { Matcher } from '../query/filter.ts';
import { compile } from '../query/where.ts';
import { type Condition, comparisonsOf, parseCondition } from '../query/where-syntax.ts';
import type { Share } from '../threads/task.ts';
import { addLevels } from './by-level.ts';
import { type GroupFindings, GroupTable, type Values } from './groups.ts';
import { Histogram } from './histogram.ts';
import type { Order } from './order.ts';
import { type Folds, folded } from './routes.ts';
import { type Numbers, Percentiles, TopValues } from './values.ts';

/** What a count is asked for, beside its filter. */
export interface Question {
  readonly interval?: string | undefined;
  readonly field?: string | undefined;
  readonly by?: readonly string[] | undefined;
  readonly baseline?: string | undefined;
  readonly share?: string | undefined;
  readonly order?: Order | undefined;
}

/** What a first count has learned for a second, which wants the groups alone. */
export interface Recount {
  readonly folds: Folds;
  /** The keys of the groups to count, if not all. */
  readonly only?: ReadonlySet<string> | undefined;
}

/** What another thread needs in order to count. */
export interface CountsSetup {
  readonly question: Question;
  readonly recount: Recount | undefined;
  readonly period: 0 | 1;
}

/** A count as plain data, which is what reaches another thread. */
interface Findings extends Pick<Counts, 'levels' | 'units' | (typeof TOTALS)[number]> {
  readonly histogram: ReturnType<Histogram['findings']>;
  readonly values: ReturnType<TopValues['findings']>;
  readonly numbers: Numbers;
  readonly groups: GroupFindings | undefined;
  readonly whole: GroupFindings | undefined;
}

const TOTALS = ['total', 'baselineTotal', 'untimed', 'lacking', 'notNumbers'] as const;

/** The fields that a question names. A pattern is none: it is worked out from all entries together. */
export function fieldsNamedIn({ by = [], field, share }: Question): string[] {
  const compared = share ? comparisonsOf(parseCondition(share)).map((one) => one.field) : [];
  return [...by.filter((name) => name !== 'pattern'), ...(field ? [field] : []), ...compared];
}

/** The order of a question's groups. */
export function orderOf({ order, baseline }: Question): Order {
  return order ?? (baseline ? 'change' : 'count');
}

/** All that one count gathers, from files, indexes and clusters. */
export class Counts {
  readonly question: Question;
  readonly histogram: Histogram;
  readonly values = new TopValues();
  readonly numbers = new Percentiles();
  readonly groups: GroupTable | undefined;
  /** All entries as one group, for their share and for the percentiles of each bucket. */
  readonly whole: GroupTable | undefined;
  readonly share: Condition | undefined;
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

  readonly #recount: Recount | undefined;
  readonly #patterns: PatternTable | undefined;

  /** `patterns` gives entries their `pattern`, if they are grouped by that. */
  constructor(question: Question, recount?: Recount, patterns?: PatternTable) {
    const { interval, field, by, baseline, share, order } = question;
    this.question = { interval, field, by, baseline, share, order };
    this.histogram = new Histogram(interval);
    this.groups = by || baseline ? new GroupTable(orderOf(question), recount?.only) : undefined;
    this.whole = !recount && (share || (field && interval)) ? new GroupTable('count') : undefined;
    this.share = share ? parseCondition(share) : undefined;
    this.#unitByName = field && unitByName(field);
    this.#recount = recount;
    this.#patterns = patterns;
  }

  /** The width of the groups' buckets, if they are counted over time. */
  get groupWidth(): number | undefined {
    return this.question.interval ? this.histogram.width : undefined;
  }

  /** What takes the index's tallies, if the question needs no fields. */
  get counter(): Counter | undefined {
    if (this.question.field || this.groups || this.whole) return undefined;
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
    const found = value === undefined ? undefined : (quantityIn(value) ?? this.#allTries(value));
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

  /** Gives what counts a match of the period asked about, or of the baseline. */
  adder({ fields, gaps }: Matcher, period: 0 | 1): (entry: LogEntry, origin: Origin) => void {
    const { field, by = [] } = this.question;
    const judge = this.share && compile(this.share, fields);
    const read = (entry: LogEntry, origin: Origin, name: string): string | undefined => {
      if (name === 'pattern' && this.#patterns) return this.#patterns.add(entry, origin, period)?.toString();
      const value = fields.value(entry, origin, name);
      return name === 'statement' && value ? normalStatement(value) : value;
    };
    return (entry, origin) => {
      const { time, level = 'none', head } = entry;
      const value = field && read(entry, origin, field);
      if (period === 0) this.addEntries(time, level, 1);
      else this.baselineTotal += 1;
      const number =
        field && period === 0 && !this.#recount
          ? this.addValue(value, 1, head.units)
          : this.numberIn(value, head.units);
      const verdict = judge?.(entry, origin);
      if (verdict && (verdict.lacks || verdict.truth === undefined))
        gaps.add(`share:${verdict.lacks ?? 'value of a known unit and kind'}`, entry, origin);
      const seen = { time, level, number, meets: verdict?.truth === true, times: 1 };
      this.whole?.add([], period, seen, this.groupWidth);
      this.groups?.add(
        this.canonical(by.map((name) => read(entry, origin, name) ?? null)),
        period,
        seen,
        this.groupWidth,
      );
    };
  }

  /** Gives what counts the matches of one file. */
  visitor(matcher: Matcher, period: 0 | 1, file: Origin): Visit {
    const add = this.adder(matcher, period);
    return (entry) => add(entry, file);
  }

  /** A group's values, as they are once routes and patterns have been put together for a second count. */
  canonical(values: Values, folds = this.#recount?.folds): Values {
    if (!folds) return values;
    return values.map((value, index) => {
      const name = value === null ? undefined : this.question.by?.[index];
      if (name === 'pattern') return this.#patterns?.keyNow(Number(value)).toString() ?? value;
      return name === 'route' ? folded(value ?? '', folds) : value;
    });
  }

  /** How other threads can count parts of a file. Patterns are learned on one. */
  shareOf(period: 0 | 1): Share | undefined {
    const setup: CountsSetup = { question: this.question, recount: this.#recount, period };
    return this.#patterns
      ? undefined
      : { task: { kind: 'count', setup }, absorb: (found: Findings) => this.#absorb(found) };
  }

  findings(): Findings {
    const { levels, units, total, baselineTotal, untimed, lacking, notNumbers, numbers } = this;
    const tables = {
      histogram: this.histogram.findings(),
      values: this.values.findings(),
      groups: this.groups?.findings(),
      whole: this.whole?.findings(),
    };
    return { levels, units, total, baselineTotal, untimed, lacking, notNumbers, numbers, ...tables };
  }

  #absorb(found: Findings): void {
    for (const what of TOTALS) this[what] += found[what];
    addLevels(this.levels, found.levels);
    for (const unit of found.units) this.units.add(unit);
    this.histogram.absorb(found.histogram);
    this.values.absorb(found.values);
    this.numbers.absorb(found.numbers);
    if (found.groups) this.groups?.absorb(found.groups);
    if (found.whole) this.whole?.absorb(found.whole);
  }

  /** A request took as long as all of its tries together. */
  #allTries(value: string): Quantity | undefined {
    const tries = this.#unitByName === 's' ? triesIn(value)?.map(Number).filter(Number.isFinite) : undefined;
    return tries?.length
      ? { number: Number(tries.reduce((sum, time) => sum + time).toPrecision(12)), unit: undefined }
      : undefined;
  }
}
