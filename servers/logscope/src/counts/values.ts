import { detach } from '../bytes/text.ts';

const MOST_VALUES = 50_000;
const MOST_EXACT = 1_000_000;
/** Past `MOST_EXACT` numbers, each is rounded to a power of this: within 1%. */
const RATIO = 1.018;
/** How many different numbers a collection tallies, and how many listed ones take the memory of each. */
const TALLIED = { most: 10_000, cost: 4 };
const NO_STEPS = new Float64Array(0);
/** A collection this small stays exact whatever the others hold. */
const FEW = 128;

/**
 * Counts how often each value occurs. Past a limit the rarest are forgotten, and counts become lower
 * bounds.
 */
export class TopValues {
  exact = true;
  readonly #counts = new Map<string, number>();

  add(whole: string, times = 1): void {
    const value = whole.slice(0, 300);
    const count = this.#counts.get(value);
    this.#counts.set(count === undefined ? detach(value) : value, (count ?? 0) + times);
    if (this.#counts.size <= MOST_VALUES) return;
    this.exact = false;
    const median = Float64Array.from(this.#counts.values()).sort()[MOST_VALUES / 2] ?? 0;
    for (const [rare, seen] of this.#counts) if (seen <= median) this.#counts.delete(rare);
  }

  /** Its counts, for another thread. */
  findings(): { exact: boolean; counts: Map<string, number> } {
    return { exact: this.exact, counts: this.#counts };
  }

  absorb({ exact, counts }: ReturnType<TopValues['findings']>): void {
    this.exact &&= exact;
    for (const [value, times] of counts) this.add(value, times);
  }

  /** The values, commonest first. */
  ranked(): [string, number][] {
    return [...this.#counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));
  }
}

/** A numeric field's spread. */
export type Spread = Record<'count' | 'min' | 'p50' | 'p90' | 'p95' | 'p99' | 'max' | 'mean', number>;

/** How many more numbers some collections may keep as they are, between them. */
export interface Allowance {
  left: number;
}

/** The allowance of one question. */
function allowance(): Allowance {
  return { left: MOST_EXACT + TALLIED.most * TALLIED.cost };
}

/** A number's step on a scale of powers of `RATIO` from 1e-9 up, negative for a negative number. */
function stepOf(value: number): number {
  return Math.sign(value) * Math.max(1, Math.round(Math.log(Math.abs(value) * 1e9) / Math.log(RATIO)));
}

/** The number of a rank, from 1, among some single numbers and some repeated ones, both in order. */
function exactAt(
  rank: number,
  singles: Float64Array,
  repeated: readonly (readonly [number, number])[],
): number | undefined {
  let [next, repeats] = [0, 0];
  for (const [value, times] of repeated) {
    while (next < singles.length && (singles[next] as number) < value) next += 1;
    if (next + repeats >= rank) break;
    repeats += times;
    if (next + repeats >= rank) return value;
  }
  return singles[rank - repeats - 1];
}

/** A collection's numbers as plain data, which is what reaches another thread. */
export type Numbers = Pick<
  Percentiles,
  'kept' | 'repeated' | 'steps' | 'lowest' | 'zeros' | 'count' | 'sum' | 'min' | 'max'
>;

/** Collects numbers for their percentiles, by nearest rank. */
export class Percentiles {
  readonly #allowance: Allowance;
  kept: number[] | undefined = [];
  /** Past the first few, numbers with how often each came. Most logs have few different ones, however long they are. */
  repeated: Map<number, number> | undefined;
  /** Once they are too many to keep: how many are at each step, from `lowest` on. Zeros are counted apart. */
  steps: Float64Array = NO_STEPS;
  lowest = 0;
  zeros = 0;
  count = 0;
  sum = 0;
  min: number = Number.POSITIVE_INFINITY;
  max: number = Number.NEGATIVE_INFINITY;

  constructor(shared: Allowance = allowance()) {
    this.#allowance = shared;
  }

  get exact(): boolean {
    return this.kept !== undefined;
  }

  add(value: number, times = 1): void {
    this.#keep(value, times);
    this.count += times;
    this.sum += value * times;
    this.min = Math.min(this.min, value);
    this.max = Math.max(this.max, value);
  }

  /** Takes over another collection's numbers. */
  absorb(other: Numbers): void {
    const { kept, repeated } = other;
    if (other instanceof Percentiles)
      other.#allowance.left += (kept?.length ?? 0) + (repeated?.size ?? 0) * TALLIED.cost;
    if (!kept) this.#giveUpExactness();
    for (const value of kept ?? []) this.#keep(value, 1);
    for (const [value, times] of repeated ?? []) this.#keep(value, times);
    for (const [index, times] of other.steps.entries())
      if (times > 0) this.#round(other.lowest + index, times);
    this.zeros += other.zeros;
    this.count += other.count;
    this.sum += other.sum;
    this.min = Math.min(this.min, other.min);
    this.max = Math.max(this.max, other.max);
  }

  /** `undefined` if there were no numbers. */
  spread(): Spread | undefined {
    const { count, min, max } = this;
    if (count === 0) return undefined;
    const sorted = this.kept && Float64Array.from(this.kept).sort();
    const repeated = [...(this.repeated ?? [])].sort(([a], [b]) => a - b);
    const at = (percent: number): number => {
      const rank = Math.ceil((count * percent) / 100);
      return sorted
        ? (exactAt(rank, sorted, repeated) ?? max)
        : Math.min(max, Math.max(min, this.#roundedAt(rank)));
    };
    const mean = Number((this.sum / count).toPrecision(6));
    return { count, min, p50: at(50), p90: at(90), p95: at(95), p99: at(99), max, mean };
  }

  #keep(value: number, times: number): void {
    const { kept, repeated } = this;
    const known = repeated?.get(value);
    if (repeated && known !== undefined) repeated.set(value, known + times);
    else if (!kept) this.#round(stepOf(value), times);
    else if (kept.length + times <= FEW) this.#list(kept, value, times);
    else if ((repeated?.size ?? 0) < TALLIED.most && this.#allowance.left >= TALLIED.cost) {
      this.repeated = (repeated ?? new Map()).set(value, times);
      this.#allowance.left -= TALLIED.cost;
    } else if (times <= this.#allowance.left) this.#list(kept, value, times);
    else {
      this.#giveUpExactness();
      this.#round(stepOf(value), times);
    }
  }

  #list(kept: number[], value: number, times: number): void {
    for (let turn = 0; turn < times; turn += 1) kept.push(value);
    this.#allowance.left -= times;
  }

  #roundedAt(rank: number): number {
    let below = 0;
    for (const [index, times] of this.steps.entries()) {
      const step = this.lowest + index;
      if (step > 0 && below + this.zeros >= rank) return 0;
      below += times;
      if (times > 0 && below + (step > 0 ? this.zeros : 0) >= rank)
        return Number(((Math.sign(step) * RATIO ** Math.abs(step)) / 1e9).toPrecision(4));
    }
    return 0;
  }

  #giveUpExactness(): void {
    for (const kept of this.kept ?? []) this.#round(stepOf(kept), 1);
    for (const [value, times] of this.repeated ?? []) this.#round(stepOf(value), times);
    this.kept = undefined;
    this.repeated = undefined;
  }

  #round(step: number, times: number): void {
    if (step === 0) {
      this.zeros += times;
      return;
    }
    if (this.steps.length === 0) this.lowest = step;
    if (step < this.lowest || step >= this.lowest + this.steps.length) {
      const lowest = Math.min(this.lowest, step - 16);
      const wider = new Float64Array(Math.max(this.lowest + this.steps.length, step + 16) - lowest);
      wider.set(this.steps, this.lowest - lowest);
      [this.steps, this.lowest] = [wider, lowest];
    }
    (this.steps[step - this.lowest] as number) += times;
  }
}
