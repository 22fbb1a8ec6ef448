import { severity } from '../formats/levels.ts';
import { type Change, changeOf } from '../patterns/ranking.ts';
import { type Traits, traitsOf } from '../patterns/specimens.ts';
import type { Pattern } from '../patterns/table.ts';
import { redact } from '../show/redact.ts';

/** An entry of a sample, and how many entries it stands for. */
export interface Sighting extends Traits {
  readonly time: number;
  readonly line: number;
  readonly weight: number;
  readonly inBaseline: boolean;
}

/** A pattern over both periods. */
export interface Series {
  readonly pattern: Pattern;
  readonly change: Change | undefined;
  /** Whether it is at warn or worse. */
  readonly bad: boolean;
  /** Whether the sightings are all of its entries. */
  readonly complete: boolean;
  /** In the order of time. */
  readonly sightings: readonly Sighting[];
}

/** `scale` is the length of the period over that of the baseline. */
export function seriesOf(pattern: Pattern, scale: number, masked: boolean): Series {
  const { samples = [], counts, level } = pattern;
  const sightings = samples
    .flatMap(({ specimens }, period) =>
      specimens.map((specimen) => ({
        ...traitsOf(specimen),
        time: specimen.time,
        line: specimen.line,
        weight: (counts[period] ?? 0) / specimens.length,
        inBaseline: period === 1,
      })),
    )
    .sort((a, b) => a.time - b.time || a.line - b.line);
  const complete = sightings.length === counts[0] + counts[1];
  return {
    pattern,
    change: changeOf(...counts, scale),
    bad: severity(level) >= severity('warn'),
    complete,
    // These may be compared word by word, and a word alone no longer shows that it is a secret.
    sightings:
      complete && masked ? sightings.map((one) => ({ ...one, message: redact(one.message) })) : sightings,
  };
}

/** How many entries some sightings stand for. */
export function weightOf(sightings: readonly Pick<Sighting, 'weight'>[]): number {
  return sightings.reduce((sum, { weight }) => sum + weight, 0);
}
