import { Envelope } from './message-limits.ts';

const NEWLINE = 0x0a;

/** Splits a byte stream into lines, holding at most `longest` bytes of an unfinished one. */
export class LineSplitter {
  readonly #longest: number;
  readonly #onLine: (line: string | Envelope) => void;
  readonly #decoder = new TextDecoder();
  #held: Uint8Array[] = [];
  #length = 0;
  #overlong: Envelope | undefined;

  /** Of a line that was too long, `onLine` gets only the envelope. */
  constructor(longest: number, onLine: (line: string | Envelope) => void) {
    this.#longest = longest;
    this.#onLine = onLine;
  }

  push(chunk: Uint8Array): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      this.#hold(chunk.subarray(start, end));
      this.#emit();
      start = end + 1;
    }
    if (start < chunk.length) this.#hold(chunk.slice(start));
  }

  /** Gives a last line that has no newline. */
  end(): void {
    if (this.#length > 0) this.#emit();
  }

  #hold(bytes: Uint8Array): void {
    this.#held.push(bytes);
    this.#length += bytes.length;
    if (this.#length <= this.#longest) return;
    this.#overlong ??= new Envelope();
    for (const part of this.#held.splice(0)) this.#overlong.push(part);
  }

  #emit(): void {
    const held = this.#held;
    const line = this.#overlong ?? this.#decoder.decode(held.length > 1 ? Buffer.concat(held) : held[0]);
    this.#held = [];
    this.#length = 0;
    this.#overlong = undefined;
    this.#onLine(line);
  }
}
