import { addLevels, type ByLevel, totalsOf } from './by-level.ts';
import { type Allowance, type Numbers, Percentiles, type Spread } from './values.ts';

/** Entries that are alike in all that a count looks at. */
export interface Observation {
  readonly time: number | undefined;
  readonly level: string;
  readonly number: number | undefined;
  /** Whether they meet the condition whose share is asked for. */
  readonly meets: boolean;
  readonly times: number;
}

/** What a reply says of some entries. */
export interface Figures {
  count: number;
  errors: number;
  /** How many meet the condition of `share`, and what part of all that is. */
  meeting?: number;
  share?: number;
  percentiles?: Spread;
}

/** A cell as plain data, which is what reaches another thread. */
export type CellData = Pick<Cell, 'count' | 'meeting' | 'levels'> & { readonly numbers: Numbers | undefined };

/** The entries of a group in a period or a bucket. */
export class Cell {
  count = 0;
  meeting = 0;
  readonly levels: ByLevel = {};
  numbers: Percentiles | undefined;

  get errors(): number {
    return totalsOf(this.levels).errors;
  }

  add({ level, number, meets, times }: Observation, shared: Allowance): void {
    this.count += times;
    if (meets) this.meeting += times;
    this.levels[level] = (this.levels[level] ?? 0) + times;
    if (number === undefined) return;
    this.numbers ??= new Percentiles(shared);
    this.numbers.add(number, times);
  }

  absorb({ count, meeting, levels, numbers }: CellData, shared: Allowance): void {
    this.count += count;
    this.meeting += meeting;
    addLevels(this.levels, levels);
    if (!numbers) return;
    this.numbers ??= new Percentiles(shared);
    this.numbers.absorb(numbers);
  }

  figures(withShare: boolean): Figures {
    const { count, meeting } = this;
    const percentiles = this.numbers?.spread();
    // A share is 1 only if it is just that.
    const share = meeting === count ? 1 : Math.min(0.999, Number((meeting / count).toPrecision(3)));
    return {
      ...totalsOf(this.levels),
      ...(withShare && count > 0 && { meeting, share }),
      ...(percentiles && { percentiles }),
    };
  }
}
