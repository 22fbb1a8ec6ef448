import { SCAN_WASM } from './assembled.ts';

interface Exports {
  memory: WebAssembly.Memory;
  found: WebAssembly.Global;
  used: WebAssembly.Global;
  skipAlike(at: number, end: number, templates: number, count: number, anchor: number, spans: number): number;
  scan(end: number, needle: number, length: number, a: number, b: number, out: number, room: number): number;
}

/** The most bytes that one block can hold. */
export const CAPACITY: number = 8 << 20;
const NEEDLE_AT = CAPACITY + 64;
const NEEDLE_BYTES = 32;
const OUT_AT = CAPACITY + 128;
/** With more candidates than this in a block, parsing all of it is no slower. */
const ROOM = 4096;
const SAMPLE_BYTES = 16 << 10;

const TEMPLATES_AT = CAPACITY + (64 << 10);
const SPANS_AT = TEMPLATES_AT + (4 << 10);
const SPAN_BYTES = 48;

/** How many templates the kernel holds, and how many bytes of a line each covers. */
export const TEMPLATES = { count: 12, bytes: 64 } as const;

const { memory, found, scan, used, skipAlike } = new WebAssembly.Instance(
  new WebAssembly.Module(Uint8Array.fromBase64(SCAN_WASM)),
).exports as unknown as Exports;

/** Files are read straight into the kernel's memory. A thread has one, so it reads one file at a time. */
export const workspace: Buffer = Buffer.from(memory.buffer, 0, CAPACITY);

/** What the kernel saw in a block. */
export interface Scanned {
  readonly newlines: number;
  /** Pairs of an offset and the newlines before it. `undefined` if any line may match. */
  readonly candidates: Int32Array | undefined;
}

/**
 * The two positions in a needle whose bytes are seen together least in the workspace: "qu" is rare until
 * every line has a "request".
 */
function rarestPair(needle: Uint8Array): [number, number] {
  const size = needle.length;
  const together = new Int32Array(size * size);
  const positions = Map.groupBy(needle.keys(), (index) => needle[index]);
  for (let at = 0; at < SAMPLE_BYTES - size; at += 1) {
    for (const a of positions.get((workspace[at] as number) | 0x20) ?? []) {
      for (let b = a; b < size; b += 1)
        if (((workspace[at + b - a] as number) | 0x20) === needle[b]) (together[a * size + b] as number) += 1;
    }
  }
  const pairs = [...needle.keys()].flatMap((b) =>
    Array.from({ length: b }, (_, a): [number, number] => [a, b]),
  );
  // Among pairs that the sample never had, the one with the rarest bytes is likeliest to stay rare.
  const count = (a: number, b: number): number => together[a * size + b] ?? 0;
  const cost = ([a, b]: [number, number]): number =>
    count(a, b) * 2 * SAMPLE_BYTES + count(a, a) + count(b, b);
  return pairs.sort((x, y) => cost(x) - cost(y))[0] ?? [0, 0];
}

/** Gives a function that scans the start of the workspace for `needle`: ASCII, or empty to count lines. */
export function scanner(needle: string): (end: number) => Scanned {
  const text = (needle || '~~').slice(0, NEEDLE_BYTES).toLowerCase();
  const folded = Buffer.from(text).map((byte) => byte | 0x20);
  let pair: [number, number] | undefined;
  const room = needle ? ROOM : 0;
  const slot = new Uint8Array(memory.buffer, NEEDLE_AT, NEEDLE_BYTES);
  return (end) => {
    slot.set(folded);
    if (needle && end >= SAMPLE_BYTES) pair ??= rarestPair(folded);
    const [a, b] = pair ?? [0, folded.length - 1];
    const newlines = scan(end, NEEDLE_AT, folded.length, a, b, OUT_AT, room);
    const count: number = found.value;
    return {
      newlines,
      candidates: count < room ? new Int32Array(memory.buffer, OUT_AT, count * 2) : undefined,
    };
  };
}

/** Like `scanner`, for the places of any of several needles. */
export function scannerOfAny(needles: readonly string[]): (end: number) => Scanned {
  if (needles.length <= 1) return scanner(needles[0] ?? '');
  const scanners = needles.map(scanner);
  return (end) => {
    const pairs: number[][] = [];
    let newlines = 0;
    for (const scanOne of scanners) {
      const { candidates, ...rest } = scanOne(end);
      newlines = rest.newlines;
      if (!candidates) return { newlines, candidates };
      for (let at = 0; at < candidates.length; at += 2) pairs.push([...candidates.subarray(at, at + 2)]);
    }
    return { newlines, candidates: Int32Array.from(pairs.sort(([a = 0], [b = 0]) => a - b).flat()) };
  };
}

/** The lowest and the highest bytes that a line may have to fit one of the kernel's templates. */
export const templates: readonly { readonly low: Buffer; readonly high: Buffer }[] = Array.from(
  { length: TEMPLATES.count },
  (_, index) => {
    const at = TEMPLATES_AT + index * 2 * TEMPLATES.bytes;
    const half = (offset: number): Buffer => Buffer.from(memory.buffer, at + offset, TEMPLATES.bytes);
    return { low: half(0), high: half(TEMPLATES.bytes) };
  },
);

/**
 * For each template, the least and the greatest 16 bytes that the lines which fitted it had at `offset`. With an ISO
 * time there, those are the first and the last minute.
 */
export const spans: readonly {
  readonly least: Buffer;
  readonly greatest: Buffer;
  readonly offset: Int32Array;
}[] = templates.map((_, index) => {
  const at = SPANS_AT + index * SPAN_BYTES;
  const half = (offset: number): Buffer => Buffer.from(memory.buffer, at + offset, 16);
  return { least: half(0), greatest: half(16), offset: new Int32Array(memory.buffer, at + 32, 1) };
});

/** The start of the first line in a stretch of the workspace that fits none of the first `count` templates. */
export function firstUnlike(at: number, end: number, count: number, anchor: number): number {
  return skipAlike(at, end, TEMPLATES_AT, count, anchor, SPANS_AT);
}

/** A bit for each template that a line has fitted since this was last asked. */
export function takeUsedTemplates(): number {
  const bits: number = used.value;
  used.value = 0;
  return bits;
}
