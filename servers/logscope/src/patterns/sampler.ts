import type { LogEntry, Origin } from '../formats/model.ts';
import { type Sample, specimenOf, thin } from './specimens.ts';

/** A sample has about this many entries, and fewer once all samples together pass this many characters. */
const SAMPLES = { size: 160, characters: 6 << 20 };

/** Fills the samples of a table's patterns, within one budget of memory for all. */
export class Sampler {
  readonly #all: () => Sample[];
  #sampleSize: number = SAMPLES.size;
  /** No fewer than the characters that the samples hold. */
  #characters = 0;
  #random = 1;

  constructor(all: () => Sample[]) {
    this.#all = all;
  }

  /** Whether there were so many patterns that the samples are too small to show what changed in one. */
  get starved(): boolean {
    return this.#sampleSize < 10;
  }

  /** Accounts for samples from another thread, whose line numbers leave out `linesBefore` lines. */
  adopt(samples: readonly Sample[], linesBefore: number): void {
    for (const specimen of samples.flatMap(({ specimens }) => specimens)) {
      specimen.line += linesBefore;
      this.#characters += specimen.packed.length;
    }
  }

  /** Puts an entry in a sample, if it is drawn. */
  offer(sample: Sample, entry: LogEntry, origin: Origin): void {
    // Seeded, so that the same logs give the same reply.
    this.#random = (Math.imul(this.#random, 1_664_525) + 1_013_904_223) >>> 0;
    const draw = this.#random / 2 ** 32;
    if (draw >= sample.bar) return;
    const specimen = specimenOf(entry, origin, draw, sample.specimens.length);
    if (sample.specimens.push(specimen) > this.#sampleSize * 1.25) thin(sample, this.#sampleSize);
    this.#characters += specimen.packed.length;
    this.limit();
  }

  /** Thins the samples if they are well over their budget. */
  limit(): void {
    if (this.#characters < SAMPLES.characters * 1.5) return;
    const samples = this.#all();
    for (;;) {
      for (const sample of samples) thin(sample, this.#sampleSize);
      this.#characters = samples
        .flatMap(({ specimens }) => specimens)
        .reduce((sum, { packed }) => sum + packed.length, 0);
      if (this.#characters < SAMPLES.characters) return;
      this.#sampleSize >>= 1;
    }
  }
}
