import type { LogEntry, Origin } from '../formats/model.ts';
import { type Sample, type Specimen, specimenOf, thin } from './specimens.ts';

/** A sample has about this many entries, and fewer once all samples together pass this many bytes. */
const SAMPLES = { size: 160, bytes: 6 << 20 };
/** Patterns at warn or worse keep this many times more, since the onset is found from them. */
const BAD_FACTOR = 16;

/** About how much memory a specimen takes. */
const sizeOf = ({ packed }: Specimen): number => packed.length + 200;

/** Fills the samples of a table's patterns, within one budget of memory for all. */
export class Sampler {
  readonly #all: () => Sample[];
  #sampleSize: number = SAMPLES.size;
  /** No fewer than the bytes that the samples hold. */
  #bytes = 0;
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
      this.#bytes += sizeOf(specimen);
    }
  }

  /** Puts an entry in a sample, if it is drawn. */
  offer(sample: Sample, entry: LogEntry, origin: Origin): void {
    // Seeded, so that the same logs give the same reply.
    this.#random = (Math.imul(this.#random, 1_664_525) + 1_013_904_223) >>> 0;
    const draw = this.#random / 2 ** 32;
    if (draw >= sample.bar) return;
    const specimen = specimenOf(entry, origin, draw, sample.specimens.length);
    if (sample.specimens.push(specimen) > this.#sizeFor(sample) * 1.25) thin(sample, this.#sizeFor(sample));
    this.#bytes += sizeOf(specimen);
    this.limit();
  }

  /** Thins the samples if they are well over their budget. */
  limit(): void {
    if (this.#bytes < SAMPLES.bytes * 1.3) return;
    const samples = this.#all();
    for (;;) {
      for (const sample of samples) thin(sample, this.#sizeFor(sample));
      this.#bytes = samples
        .flatMap(({ specimens }) => specimens)
        .reduce((sum, specimen) => sum + sizeOf(specimen), 0);
      if (this.#bytes < SAMPLES.bytes) return;
      this.#sampleSize /= 2;
    }
  }

  #sizeFor({ bad }: Sample): number {
    return Math.floor(Math.min(SAMPLES.size, this.#sampleSize * (bad ? BAD_FACTOR : 1)));
  }
}
