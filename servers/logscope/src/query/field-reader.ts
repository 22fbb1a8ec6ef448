import { detach } from '../bytes/text.ts';
import { fieldsOf, fieldValue, hasPlainPairs, isDerived, namesOf } from '../formats/fields.ts';
import type { Fields, LogEntry, Origin } from '../formats/model.ts';
import { labelOfPair, pairIn } from '../formats/parse.ts';
import type { JoinTable } from './join-table.ts';

/** Names to suggest are taken from this many entries, and then from one in as many. */
const SAMPLED = 200;
const MOST_NAMES = 1000;

/** What was learned of the fields that a call names. */
export interface FieldAccount {
  /** The fields that no entry has had so far. */
  readonly missing: Set<string>;
  /** The names that entries had instead. */
  readonly names: Set<string>;
  /** The fields that could not be compared, for lack of a unit. */
  readonly unitless: Set<string>;
  /** The fields with a value that is neither more nor less than the one asked for, as a word and a number are. */
  readonly unordered: Set<string>;
  /** How many entries were looked at while a field was missing. */
  looked: number;
}

/** How many letters must be added, dropped, changed or swapped to make one name the other. */
function distance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, index) => index)];
  const at = (row: number, column: number): number => rows[row]?.[column] ?? Number.POSITIVE_INFINITY;
  for (let i = 1; i <= a.length; i += 1) {
    const row = [i];
    rows.push(row);
    for (let j = 1; j <= b.length; j += 1) {
      const swap =
        a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(i - 2, j - 2) + 1 : Number.POSITIVE_INFINITY;
      row.push(
        Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + Number(a[i - 1] !== b[j - 1]), swap),
      );
    }
  }
  return at(a.length, b.length);
}

/** The three names most like `wanted`. One that holds it, as `res.statusCode` holds `status`, is near. */
function nearest(wanted: string, names: Iterable<string>): string[] {
  const lower = wanted.toLowerCase().slice(0, 60);
  const cost = (name: string): number =>
    Math.min(
      distance(lower, name),
      name.length > 2 && (name.includes(lower) || lower.includes(name)) ? 1.5 : Number.POSITIVE_INFINITY,
    );
  return [...names]
    .map((name) => ({ name, cost: cost(name.toLowerCase()) }))
    .sort((a, b) => a.cost - b.cost || (a.name < b.name ? -1 : 1))
    .slice(0, 3)
    .map(({ name }) => name);
}

/** Gives entries' fields to one call, with the named groups of its regex, and notices those that no entry has. */
export class FieldReader {
  readonly account: FieldAccount = {
    missing: new Set(),
    names: new Set(),
    unitless: new Set(),
    unordered: new Set(),
    looked: 0,
  };
  /** What the regex's named groups took from the entry that is being looked at. */
  groups: Readonly<Record<string, string | undefined>> | undefined;
  /** Where an entry gets the fields that it lacks. */
  join: JoinTable | undefined;
  readonly #expected = new Set(['level']);
  #entry: LogEntry | undefined;
  #fields: Fields | undefined;
  #plain = false;
  /** For each name, the text that starts its pair. */
  readonly #labels = new Map<string, string | null>();

  /** Says that the call names this field. */
  expect(name: string): void {
    if (!this.#expected.has(name)) this.account.missing.add(name);
    this.#expected.add(name);
  }

  /** An entry's field as text. */
  value(entry: LogEntry, origin: Origin, name: string): string | undefined {
    if (entry !== this.#entry) this.#turnTo(entry, origin);
    const own = this.groups?.[name] ?? this.#own(entry, origin, name);
    if (own !== undefined || !this.join || name === this.join.key) return own;
    const id = this.value(entry, origin, this.join.key);
    return id ? this.join.value(id, name) : undefined;
  }

  /** Adds what was learned elsewhere: on another thread, or from a cluster. */
  absorb({ missing, names, unitless, unordered, looked }: FieldAccount): void {
    const own = this.account;
    for (const name of own.missing) if (!missing.has(name)) own.missing.delete(name);
    for (const name of names) own.names.add(name);
    for (const name of unitless) own.unitless.add(name);
    for (const name of unordered) own.unordered.add(name);
    own.looked += looked;
  }

  /** Why some entries could not be compared, and what to do. `entries` is their number, in words. */
  whyUncompared(entries: string): string {
    const [unitless, unordered] = [
      [...this.account.unitless].join(', '),
      [...this.account.unordered].join(', '),
    ];
    const reasons = [
      unitless && 'the unit of a bare number is unknown',
      unordered && `a value of ${unordered} is of another kind than the one asked for`,
    ];
    const fixes = [
      unitless &&
        `For ${unitless}, write the value as the log does: with a unit if it has one, and without if it has none.`,
      unordered && "count_logs with field shows a field's values.",
    ];
    return `Left out, because ${reasons.filter(Boolean).join(', or ')}: ${entries}. ${fixes.filter(Boolean).join(' ')}`;
  }

  /** A sentence for each field that no entry had. */
  notes(): string[] {
    const { missing, names, looked } = this.account;
    if (looked === 0) return [];
    return [...missing].slice(0, 5).map((name) => {
      const near = nearest(name, new Set([...names, 'app', 'level', 'message']));
      return `No entry has the field ${JSON.stringify(name.slice(0, 60))} among those that fit the rest of the filter. The nearest names: ${near.join(', ')}.`;
    });
  }

  #own(entry: LogEntry, origin: Origin, name: string): string | undefined {
    let label = this.#plain ? this.#labels.get(name) : null;
    if (label === undefined)
      label = this.#labels.getOrInsert(name, name === 'level' ? null : labelOfPair(name));
    const pair = label === null ? null : pairIn(entry.text, label);
    if (pair !== null && (pair !== undefined || !isDerived(name))) return pair;
    this.#fields ??= fieldsOf(entry);
    return fieldValue(entry, this.#fields, origin, name);
  }

  #turnTo(entry: LogEntry, origin: Origin): void {
    this.#entry = entry;
    this.#fields = undefined;
    this.#plain = hasPlainPairs(entry);
    const { missing, names } = this.account;
    if (missing.size === 0) return;
    for (const name of missing) if (this.value(entry, origin, name) !== undefined) missing.delete(name);
    const turn = this.account.looked++;
    if (turn >= SAMPLED && turn % SAMPLED !== 0) return;
    for (const name of [...Object.keys(this.groups ?? {}), ...namesOf(entry)])
      if (names.size < MOST_NAMES && !names.has(name)) names.add(detach(name.slice(0, 60)));
  }
}
