import type { Fields } from './model.ts';

/** Whether a value has fields of its own. */
export function isRecord(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null;
}

/** The value of a field. Dots reach into nested objects, whose own keys may have dots too. */
export function lookUp(fields: Fields, name: string): unknown {
  if (Object.hasOwn(fields, name)) return fields[name];
  for (let dot = name.indexOf('.'); dot > 0; dot = name.indexOf('.', dot + 1)) {
    const inner = fields[name.slice(0, dot)];
    const value = isRecord(inner) ? lookUp(inner, name.slice(dot + 1)) : undefined;
    if (value !== undefined) return value;
  }
  return undefined;
}

/** For each key that a record may have at its top, a bit for each list that has it. */
const LISTS_OF = new Map<string, number>();
let lists = 0;
/** The record that was last looked at, and the bits of all its keys. Several lists are tried on each, and most find nothing. */
let latest: Fields | undefined;
let latestBits = 0;

function bitsOf(fields: Fields): number {
  if (fields === latest) return latestBits;
  latest = fields;
  latestBits = 0;
  for (const top in fields) latestBits |= LISTS_OF.get(top) ?? 0;
  return latestBits;
}

/** Keys that mean the same, in order of preference. */
export class KeyList {
  readonly #first: string;
  readonly #bit = 1 << (lists++ % 31);
  /** By the key that a record must have at its top. */
  readonly #byTop = new Map<string, { name: string; rank: number }[]>();

  constructor(names: readonly string[]) {
    this.#first = names[0] ?? '';
    for (const [rank, name] of names.entries())
      for (const top of new Set([name, name.split('.')[0] ?? name]))
        this.#byTop.set(top, [...(this.#byTop.get(top) ?? []), { name, rank }]);
    for (const top of this.#byTop.keys()) LISTS_OF.set(top, (LISTS_OF.get(top) ?? 0) | this.#bit);
  }

  /** Whether a record may have one of the keys. */
  mayBeIn(fields: Fields): boolean {
    return (bitsOf(fields) & this.#bit) !== 0;
  }

  /** What `read` makes of the best key whose value it understands. A record has fewer keys than the list. */
  find<Result>(
    fields: Fields,
    read: (value: unknown, name: string) => Result | undefined,
  ): Result | undefined {
    if (!this.mayBeIn(fields)) return undefined;
    let best = fields[this.#first] === undefined ? undefined : read(fields[this.#first], this.#first);
    if (best !== undefined) return best;
    let bestRank = Number.POSITIVE_INFINITY;
    for (const top in fields) {
      const candidates = this.#byTop.get(top);
      if (!candidates) continue;
      for (const { name, rank } of candidates) {
        const value = rank < bestRank ? lookUp(fields, name) : undefined;
        const result = value === undefined ? undefined : read(value, name);
        if (result !== undefined) [best, bestRank] = [result, rank];
      }
    }
    return best;
  }
}

/** The names of the fields that have a value, with nested ones dotted. */
export function fieldNames(fields: Fields, depth = 3): string[] {
  return Object.entries(fields).flatMap(([name, value]) => {
    if (value === undefined || name.startsWith('__')) return [];
    if (!isRecord(value) || Array.isArray(value) || depth === 0) return [name];
    return fieldNames(value, depth - 1).map((inner) => `${name}.${inner}`);
  });
}
