/** Where each part of a memory lies, in bytes. */
const HEADER = 0;
const TOOLS = 64;
const TOOL_BYTES = 64;
const MOST_TOOLS = 256;
const SLOTS = 16_384;
const VOUCHED = TOOLS + TOOL_BYTES * MOST_TOOLS;
const SEEN = VOUCHED + SLOTS * 12;
const TEXT = SEEN + SLOTS * 12;
const SECRETS = TEXT + 2 ** 20;

/** The size of a session's memory, however long the session is. */
export const MEMORY_BYTES: number = SECRETS + 2 ** 18;

/** The words of the header. The seed takes two. */
const [SEED, CALLS, FLAGS, SECRET_SIZES] = [0, 2, 3, 4];
const WAYS = 8;

/** What can become true of a session, and then stays so. */
const FLAG = {
  /** The user's prompt is known. */
  prompted: 1,
  outside: 2,
  /** It has changed something since it read outside text, so it may be reading back what it was made to write. */
  changed: 4,
  /** It has read text that a server labelled private. */
  private: 8,
};

/** Digests of keys, each with a number. When it is full, it forgets those with the lowest numbers. */
class Table {
  readonly #keys: BigUint64Array;
  readonly #values: Uint32Array;
  readonly #seed: bigint;

  constructor({ buffer, byteOffset }: Uint8Array, at: number, seed: bigint) {
    this.#keys = new BigUint64Array(buffer, byteOffset + at, SLOTS);
    this.#values = new Uint32Array(buffer, byteOffset + at + SLOTS * 8, SLOTS);
    this.#seed = seed;
  }

  get(key: string): number | undefined {
    const digest = Bun.hash.wyhash(key, this.#seed);
    const slot = this.#slotOf(digest);
    return this.#keys[slot] === digest ? this.#values[slot] : undefined;
  }

  has(key: string): boolean {
    return this.get(key) !== undefined;
  }

  /** A key that is there keeps its number. */
  add(key: string, value: number): void {
    const digest = Bun.hash.wyhash(key, this.#seed);
    const slot = this.#slotOf(digest);
    if (this.#keys[slot] === digest) return;
    this.#values[slot] = value;
    this.#keys[slot] = digest;
  }

  /** The slot that holds a digest, or else the one that it would take. */
  #slotOf(digest: bigint): number {
    const first = Number(digest % BigInt(SLOTS / WAYS)) * WAYS;
    let lowest = first;
    for (let slot = first; slot < first + WAYS; slot += 1) {
      if (this.#keys[slot] === digest || this.#keys[slot] === 0n) return slot;
      if ((this.#values[slot] as number) < (this.#values[lowest] as number)) lowest = slot;
    }
    return lowest;
  }
}

/** A Bloom filter. It never forgets, and the fuller it is, the more often it claims what it was not given. */
class Filter {
  readonly #words: Uint32Array;
  readonly #probes: number;

  constructor({ buffer, byteOffset }: Uint8Array, from: number, to: number, probes: number) {
    this.#words = new Uint32Array(buffer, byteOffset + from, (to - from) / 4);
    this.#probes = probes;
  }

  has(hash: number): boolean {
    return this.#probe(hash, false);
  }

  add(hash: number): void {
    this.#probe(hash, true);
  }

  #probe(hash: number, adding: boolean): boolean {
    const words = this.#words;
    for (let probe = 0, mixed = hash; probe < this.#probes; probe += 1) {
      mixed = Math.imul(mixed ^ (mixed >>> 15), 0x2c1b3c6d) + 1;
      const at = (mixed >>> 9) & (words.length - 1);
      const bit = 1 << (mixed >>> 27);
      if ((words[at] as number) & bit) continue;
      if (!adding) return false;
      Atomics.or(words, at, bit);
    }
    return true;
  }
}

/**
 * What one session has been told and has read, as digests. It lives in bytes of a fixed size, which several processes
 * may map at once. What lets a call pass is in a table that may forget, and what stops one is in a filter that cannot,
 * so flooding it only brings more questions.
 */
export class Memory {
  /** The user's words, and the addresses that need no question. */
  readonly vouched: Table;
  /** For each address and secret in a result, the number of the first call that gave it. */
  readonly seen: Table;
  /** Runs of words from outside. */
  readonly text: Filter;
  /** Stretches of secrets, marked files, and prompts that the agent wrote itself. */
  readonly secrets: Filter;
  readonly #header: Uint32Array;
  readonly #tools: Buffer;

  /** With no `bytes`, it is a new one that only this process has. */
  constructor(bytes: Uint8Array = Memory.blank()) {
    this.#header = new Uint32Array(bytes.buffer, bytes.byteOffset + HEADER, TOOLS / 4);
    this.#tools = Buffer.from(bytes.buffer, bytes.byteOffset + TOOLS, TOOL_BYTES * MOST_TOOLS);
    const [seed = 0n] = new BigUint64Array(bytes.buffer, bytes.byteOffset + SEED, 1);
    this.vouched = new Table(bytes, VOUCHED, seed);
    this.seen = new Table(bytes, SEEN, seed);
    this.text = new Filter(bytes, TEXT, SECRETS, 3);
    this.secrets = new Filter(bytes, SECRETS, MEMORY_BYTES, 8);
  }

  /** The bytes of a memory that knows nothing. Its seed keeps anyone from working out a collision. */
  static blank(): Uint8Array {
    const bytes = new Uint8Array(MEMORY_BYTES);
    crypto.getRandomValues(bytes.subarray(SEED, SEED + 8));
    return bytes;
  }

  is(flag: keyof typeof FLAG): boolean {
    return (Atomics.load(this.#header, FLAGS) & FLAG[flag]) !== 0;
  }

  set(flag: keyof typeof FLAG): void {
    Atomics.or(this.#header, FLAGS, FLAG[flag]);
  }

  /** How many calls have given a result. */
  get calls(): number {
    return Atomics.load(this.#header, CALLS);
  }

  /** Counts a call, and gives its number. */
  count(tool: string): number {
    const call = Atomics.add(this.#header, CALLS, 1) + 1;
    const at = (call % MOST_TOOLS) * TOOL_BYTES;
    this.#tools[at] = this.#tools.write(tool, at + 1, TOOL_BYTES - 1);
    return call;
  }

  /** The tool of a call, if that was not too long ago. */
  toolOf(call: number): string | undefined {
    if (this.calls - call >= MOST_TOOLS) return undefined;
    const at = (call % MOST_TOOLS) * TOOL_BYTES;
    return this.#tools.toString('utf8', at + 1, at + 1 + (this.#tools[at] as number));
  }

  /** The lengths of the stretches in `secrets`, each as the bit of that number. */
  get secretSizes(): number {
    return Atomics.load(this.#header, SECRET_SIZES);
  }

  addSecretSize(size: number): void {
    Atomics.or(this.#header, SECRET_SIZES, 1 << size);
  }
}
