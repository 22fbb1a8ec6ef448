import type { Dialect } from '../formats/model.ts';
import { scanner, TEMPLATES, templates } from '../kernel/kernel.ts';

const [NEWLINE, RETURN, OPEN, CLOSE] = [10, 13, 123, 125];
/** A record whose time comes within this many bytes of its start fits one template from there. */
const EARLY = 30;

/** The text before the time in a file of JSON records, if they have it late, as winston's and bunyan's do. */
export function lateLabelOf({ format, timeKey, sample }: Omit<Dialect, 'zone'>): string | undefined {
  if (format !== 'json' || !timeKey || !/^[\w@.-]{1,24}$/.test(timeKey)) return undefined;
  const label = `"${timeKey}":`;
  return sample.filter((line) => line.indexOf(label) > EARLY).length * 2 > sample.length ? label : undefined;
}

function fits(bytes: Buffer, at: number, template: number): boolean {
  const { low, high } = templates[template] as (typeof templates)[number];
  for (let index = 0; index < TEMPLATES.bytes && high[index] !== 255; index += 1) {
    const byte = bytes[at + index] as number;
    if (!(byte >= (low[index] as number) && byte <= (high[index] as number))) return false;
  }
  return true;
}

/** Where the line ends, if only the record's own brace closes after `at`. What is at `at` is then not nested. */
function endOfFlatRest(bytes: Buffer, at: number): number {
  let end = at;
  while (end < bytes.length && bytes[end] !== CLOSE && bytes[end] !== NEWLINE) end += 1;
  if (bytes[end] !== CLOSE) return -1;
  end += bytes[end + 1] === RETURN ? 2 : 1;
  return bytes[end] === NEWLINE ? end : -1;
}

/** Passes over JSON records by the text of their time, wherever in the line its label is. */
export class LabelledLines {
  readonly label: string;
  readonly #scan: ReturnType<typeof scanner>;
  /** Pairs of a label's offset and the number of its line, and the next pair to look at. */
  #places: Int32Array = new Int32Array(0);
  #next = 0;
  #line = 0;
  #template = 0;
  #used = 0;

  constructor(label: string) {
    this.label = label;
    this.#scan = scanner(label);
  }

  /** Starts on the block that is in the kernel's workspace. */
  start(length: number): void {
    this.#places = this.#scan(length).candidates ?? new Int32Array(0);
    [this.#next, this.#line] = [0, 0];
  }

  /** The start of the first line from `from` on that fits none of `count` templates. The caller then takes that line. */
  firstUnlike(bytes: Buffer, from: number, count: number): number {
    const places = this.#places;
    for (let at = from; ; ) {
      const line = this.#line++;
      while (this.#next < places.length && (places[this.#next + 1] as number) < line) this.#next += 2;
      // With a second label on the line, either may be the time.
      if (bytes[at] !== OPEN || places[this.#next + 1] !== line || places[this.#next + 3] === line) return at;
      const label = places[this.#next] as number;
      const end = this.#fitsAny(bytes, label, count) ? endOfFlatRest(bytes, label) : -1;
      if (end < 0) return at;
      this.#used |= 1 << this.#template;
      at = end + 1;
    }
  }

  /** A bit for each template that a line has fitted since this was last asked. */
  takeUsed(): number {
    const used = this.#used;
    this.#used = 0;
    return used;
  }

  #fitsAny(bytes: Buffer, at: number, count: number): boolean {
    if (this.#template < count && fits(bytes, at, this.#template)) return true;
    for (this.#template = 0; this.#template < count; this.#template += 1)
      if (fits(bytes, at, this.#template)) return true;
    return false;
  }
}
