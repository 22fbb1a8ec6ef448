import { ToolError } from '@askfirst/core';
import { detach } from '../bytes/text.ts';

/** The table takes 24 MB at most for its ids, and about as much for its values. */
const MOST = { ids: 1_500_000, slots: 1 << 21, characters: 8 << 20, valueLength: 300 };
const NO_ROW = 0;

/** Fields that entries get from others with the same id. An id is kept as its 64-bit hash. */
export class JoinTable {
  /** The field that holds the id in the entries that are asked about. */
  readonly key: string;
  readonly fields: readonly string[];
  ids = 0;
  /** How many ids got a value, and how many times an entry had another value than its id had already. */
  found = 0;
  conflicts = 0;
  #hashes = new BigUint64Array(1024);
  #rowAt = new Uint32Array(1024);
  /** Each combination of values once, as JSON, since many ids share one. */
  readonly #rows: string[] = ['[]'];
  readonly #rowOf = new Map<string, number>();
  #characters = 0;

  constructor(key: string, fields: readonly string[]) {
    this.key = key;
    this.fields = fields;
  }

  /** Adds an id to look for, and says whether it is new. */
  want(id: string): boolean {
    const hash = hashOf(id);
    const slot = this.#slotOf(hash);
    if (this.#hashes[slot] === hash) return false;
    if (this.ids === MOST.ids) throw tooMany(`${MOST.ids.toLocaleString('en')} ids`);
    this.#hashes[slot] = hash;
    this.ids += 1;
    if (this.ids * 2 > this.#hashes.length && this.#hashes.length < MOST.slots) this.#grow();
    return true;
  }

  /** Takes the values of another entry, if its id is wanted. The first value of each field stays. */
  offer(id: string, read: (field: string) => string | undefined): void {
    const hash = hashOf(id);
    const slot = this.#slotOf(hash);
    if (this.#hashes[slot] !== hash) return;
    const known = this.#row(slot);
    const offered = this.fields.map((field) => read(field)?.slice(0, MOST.valueLength) ?? null);
    if (offered.every((value) => value === null)) return;
    if (offered.some((value, index) => value !== null && (known[index] ?? value) !== value))
      this.conflicts += 1;
    if (this.#rowAt[slot] === NO_ROW) this.found += 1;
    const row = JSON.stringify(offered.map((value, index) => known[index] ?? value));
    if (!this.#rowOf.has(row)) {
      this.#characters += row.length + 40;
      if (this.#characters > MOST.characters) throw tooMany('8 MB of different values');
      this.#rowOf.set(detach(row), this.#rows.push(detach(row)) - 1);
    }
    this.#rowAt[slot] = this.#rowOf.get(row) ?? NO_ROW;
  }

  /** A field of the entries that have an id. */
  value(id: string, field: string): string | undefined {
    return this.#row(this.#slotOf(hashOf(id)))[this.fields.indexOf(field)] ?? undefined;
  }

  #row(slot: number): (string | null)[] {
    return JSON.parse(this.#rows[this.#rowAt[slot] ?? NO_ROW] ?? '[]');
  }

  /** The slot that holds a hash, or the empty one where it belongs. */
  #slotOf(hash: bigint): number {
    const mask = this.#hashes.length - 1;
    let slot = Number(hash >> 32n) & mask;
    while (this.#hashes[slot] !== 0n && this.#hashes[slot] !== hash) slot = (slot + 1) & mask;
    return slot;
  }

  /** All ids are wanted before any has a value, so there are no rows to move. */
  #grow(): void {
    const old = this.#hashes;
    this.#hashes = new BigUint64Array(old.length * 2);
    this.#rowAt = new Uint32Array(old.length * 2);
    for (const hash of old) if (hash !== 0n) this.#hashes[this.#slotOf(hash)] = hash;
  }
}

const hashOf = (id: string): bigint => Bun.hash.xxHash3(id) || 1n;

const tooMany = (what: string): ToolError =>
  new ToolError(`join has room for ${what}, and this one needs more. Narrow since, until or where.`);
