import { detach } from '../bytes/text.ts';
import { Cell, type CellData, type Observation } from './cell.ts';
import { isByPercentile, type Order, worthOf } from './order.ts';

/** Memory is bounded by this many groups, and this many buckets among them. */
const MOST = {
  groups: 20_000,
  measuredGroups: 5000,
  buckets: 10_000,
  valueLength: 300,
  exactNumbers: 250_000,
};
const SKETCH_BITS = 19;
const SKETCH_CELLS = 1 << SKETCH_BITS;

/** The values of the fields that entries are grouped by. `null` stands for an entry without the field. */
export type Values = readonly (string | null)[];

/** The entries that have the same values. */
export interface Group<Part = Cell> {
  readonly key: string;
  readonly values: Values;
  /** In the period asked about, and in the baseline. */
  readonly periods: readonly [Part, Part];
  buckets: Map<number, Part>;
  /** Its claim to a place in a full table. */
  worth: number;
}

/** A table as plain data, which is what reaches another thread. */
export interface GroupFindings {
  readonly groups: readonly Group<CellData>[];
  readonly width: number;
  readonly forgotGroups: boolean;
  readonly forgotBuckets: boolean;
}

function keyOf(values: Values): string {
  const [first] = values;
  if (values.length === 1 && first && first.charCodeAt(0) > 1) return first.slice(0, MOST.valueLength);
  let key = '';
  for (const value of values) key += value === null ? '\0' : `\x01${value.slice(0, MOST.valueLength)}`;
  return key;
}

/** Whether a group is that of the entries with none of the fields. A full table always keeps it, so its count is exact. */
export function lacksAll(values: Values): boolean {
  return values[0] === null && values.every((value) => value === null);
}

function cellOf(key: string): number {
  let hash = 0;
  for (let at = 0; at < key.length; at += 1) hash = Math.imul(hash ^ key.charCodeAt(at), 0x9e3779b1);
  return hash >>> (32 - SKETCH_BITS);
}

/** Counts entries by group. Past its limits it forgets the groups least likely to lead, or the buckets, and says so. */
export class GroupTable {
  forgotGroups = false;
  forgotBuckets = false;
  /** The width of its buckets. */
  width = 0;
  readonly #groups = new Map<string, Group>();
  readonly #allowances = [{ left: MOST.exactNumbers }, { left: MOST.exactNumbers }] as const;
  readonly #order: Order;
  readonly #only: ReadonlySet<string> | undefined;
  #most: number = MOST.groups;
  #buckets = 0;
  /** Once it has been full: the worth that a new group must pass, and that of the groups outside, by a hash of their key. */
  #bar = Number.NEGATIVE_INFINITY;
  #sketch: Float32Array | undefined;
  #sketched = 0;
  /** For each eight cells, whether a group in the table has one of them. */
  #taken: Uint8Array | undefined;

  /** With `only`, it counts just the groups of those keys, and forgets nothing. */
  constructor(order: Order, only?: ReadonlySet<string>) {
    this.#order = order;
    this.#only = only;
  }

  /** `width` is that of the buckets, where entries are counted over time. It may grow to a multiple. */
  add(values: Values, period: 0 | 1, seen: Observation, width?: number): void {
    const key = keyOf(values);
    if (this.#only && !this.#only.has(key)) return;
    if (seen.number !== undefined) this.#most = MOST.measuredGroups;
    // In a full table most keys are of no group, which their cell shows sooner than the map does.
    const cell = this.#sketch ? cellOf(key) : -1;
    let group = this.#taken && this.#taken[cell >> 3] === 0 ? undefined : this.#groups.get(key);
    const worth =
      group || cell < 0 ? worthOf(seen, this.#order) : this.#estimate(cell, worthOf(seen, this.#order));
    if (!group && worth <= this.#bar && !lacksAll(values)) return;
    group ??= this.#open(key, values);
    this.#credit(group, worth);
    group.periods[period].add(seen, this.#allowances[0]);
    if (!width || period === 1 || seen.time === undefined || this.forgotBuckets) return;
    this.widen(width);
    this.#bucket(group, Math.floor(seen.time / width)).add(seen, this.#allowances[1]);
    this.#limitBuckets();
  }

  /** Adds another table's groups, each under the values that `canonical` gives it. */
  absorb(
    { groups, width, forgotGroups, forgotBuckets }: GroupFindings,
    canonical = (values: Values): Values => values,
  ): void {
    this.forgotGroups ||= forgotGroups;
    this.forgotBuckets ||= forgotBuckets;
    this.widen(Math.max(width, this.width));
    for (const other of groups) {
      const values = canonical(other.values);
      const group = this.#groups.get(keyOf(values)) ?? this.#open(keyOf(values), values);
      this.#credit(group, other.worth);
      for (const period of [0, 1] as const)
        group.periods[period].absorb(other.periods[period], this.#allowances[0]);
      for (const [slot, cell] of this.forgotBuckets ? [] : other.buckets)
        this.#bucket(group, Math.floor((slot * width) / this.width)).absorb(cell, this.#allowances[1]);
      this.#limitBuckets();
    }
  }

  findings(): GroupFindings {
    const { width, forgotGroups, forgotBuckets } = this;
    return { groups: this.groups(), width, forgotGroups, forgotBuckets };
  }

  /** Merges the buckets into wider ones. */
  widen(width: number): void {
    if (width === this.width) return;
    for (const group of this.#groups.values()) {
      const narrow = group.buckets;
      group.buckets = new Map();
      this.#buckets -= narrow.size;
      for (const [slot, cell] of narrow)
        this.#bucket(group, Math.floor((slot * this.width) / width)).absorb(cell, this.#allowances[1]);
    }
    this.width = width;
  }

  groups(): Group[] {
    return [...this.#groups.values()];
  }

  /** What a group outside the table has been worth so far, less what other keys add to its cell on average. */
  #estimate(cell: number, worth: number): number {
    if (!this.#sketch || isByPercentile(this.#order)) return worth;
    (this.#sketch[cell] as number) += worth;
    this.#sketched += worth;
    return (this.#sketch[cell] as number) - this.#sketched / SKETCH_CELLS;
  }

  #credit(group: Group, worth: number): void {
    group.worth = isByPercentile(this.#order) ? Math.max(group.worth, worth) : group.worth + worth;
  }

  #open(key: string, whole: Values): Group {
    if (this.#groups.size >= this.#most && !this.#only) this.#forgetLeast();
    const values = whole.map((value) => value && detach(value.slice(0, MOST.valueLength)));
    const group: Group = {
      key: detach(key),
      values,
      periods: [new Cell(), new Cell()],
      buckets: new Map(),
      worth: lacksAll(values) ? Number.MAX_VALUE : 0,
    };
    this.#groups.set(group.key, group);
    if (this.#taken) this.#taken[cellOf(key) >> 3] = 1;
    return group;
  }

  #bucket({ buckets }: Group, slot: number): Cell {
    if (!buckets.has(slot)) this.#buckets += 1;
    return buckets.getOrInsertComputed(slot, () => new Cell());
  }

  #limitBuckets(): void {
    if (this.#buckets <= MOST.buckets || this.#only || this.forgotBuckets) return;
    this.forgotBuckets = true;
    for (const { buckets } of this.#groups.values()) buckets.clear();
  }

  #forgetLeast(): void {
    this.forgotGroups = true;
    const least = this.groups()
      .sort((a, b) => b.worth - a.worth)
      .slice(this.#most / 2);
    this.#bar = least[0]?.worth ?? this.#bar;
    for (const { key } of least) this.#groups.delete(key);
    this.#sketch ??= new Float32Array(SKETCH_CELLS);
    this.#taken = new Uint8Array(SKETCH_CELLS >> 3);
    for (const key of this.#groups.keys()) this.#taken[cellOf(key) >> 3] = 1;
  }
}
