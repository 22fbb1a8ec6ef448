import { severity } from '../formats/levels.ts';
import type { Period } from '../query/period.ts';
import type { Series } from './series.ts';

/** Trouble that starts this long before the loudest may be the same incident. */
export const SAME_INCIDENT_MS = 180_000;
/** It takes this many entries more than the baseline would give for a pattern to have risen. */
const LEAST_EXCESS = 3;
/** A difference in the log of a likelihood that chance seldom gives. */
const CLEARLY = 5;
/** Trouble that is quieter than this, beside the loudest, does not set the onset. */
const AUDIBLE = 0.05;

/** The stretches of both periods that the logs cover. */
export type Covered = readonly [period: Period, baseline: Period];

/** A pattern whose rate went up, and when. */
export interface Rise {
  readonly series: Series;
  readonly start: number;
  /** How many more entries it has than the baseline's rate would give. */
  readonly excess: number;
}

/** When an incident began. */
export interface Onset {
  /** When the first of its patterns rose, and when the loudest did. */
  readonly time: number;
  readonly loud: Rise;
  /** Its patterns, earliest first. */
  readonly trouble: readonly Rise[];
  /** The patterns that rose at any time and level. */
  readonly rises: readonly Rise[];
}

const lengthOf = ({ since, until }: Period): number => Math.max(1000, until - since);

/** The time at which a step from one rate to a higher one explains a pattern's entries best. */
function startOf({ sightings, pattern }: Series, [period, baseline]: Covered): number {
  // The baseline is laid just before the period. If it really is there, the step may be in it.
  const shift = period.since - baseline.until;
  const points = sightings
    .map(({ time, weight, inBaseline }) => ({
      time,
      weight,
      at: inBaseline ? time + shift : time,
      possible: !inBaseline || Math.abs(shift) < 60_000,
    }))
    .sort((a, b) => a.at - b.at);
  const [from, to] = [period.since - lengthOf(baseline), Math.min(period.until, pattern.last) + 1000];
  const total = pattern.counts[0] + pattern.counts[1];
  const fit = (count: number, length: number): number =>
    count > 0.5 ? count * Math.log(count / Math.max(1000, length)) : 0;
  let best = { likelihood: Number.NEGATIVE_INFINITY, time: pattern.first, before: 0 };
  let before = 0;
  for (const { time, weight, at, possible } of points) {
    const rises = (total - before) / (to - at) > before / Math.max(1000, at - from);
    // Two entries in one second are no burst, so a stretch counts as half a minute at least.
    const likelihood = fit(before, at - from) + fit(total - before, Math.max(30_000, to - at));
    // A new pattern starts with its first entry, unless that is clearly a stray.
    const needed = best.before === 0 && pattern.counts[1] === 0 ? CLEARLY : 0;
    if (possible && rises && likelihood > best.likelihood + needed) best = { likelihood, time, before };
    before += weight;
  }
  // A sample seldom has the very first entry.
  return best.before === 0 ? Math.min(best.time, pattern.first) : best.time;
}

/** Finds when the loudest new or surged trouble began, and what else began with it. `undefined` if nothing rose. */
export function findOnset(all: readonly Series[], covered: Covered): Onset | undefined {
  const scale = lengthOf(covered[0]) / lengthOf(covered[1]);
  const rises = all
    .filter(({ change, sightings }) => (change === 'new' || change === 'surged') && sightings.length > 0)
    .map((series) => ({
      series,
      start: startOf(series, covered),
      excess: series.pattern.counts[0] - series.pattern.counts[1] * scale,
    }))
    .filter(
      ({ series, excess }) => excess >= LEAST_EXCESS || severity(series.pattern.level) >= severity('error'),
    )
    .sort((a, b) => a.start - b.start);
  const bad = rises.filter(({ series }) => series.bad);
  // Where nothing bad rose, the log may have no levels.
  const candidates = bad.length > 0 ? bad : rises.filter(({ series }) => !series.pattern.level);
  const loudness = ({ series, excess }: Rise): number => excess * 4 ** severity(series.pattern.level);
  const [loud] = candidates.toSorted((a, b) => loudness(b) - loudness(a));
  if (!loud) return undefined;
  const trouble = candidates.filter(
    (rise) =>
      rise === loud ||
      (rise.start >= loud.start - SAME_INCIDENT_MS &&
        (rise.excess >= LEAST_EXCESS || rise.series.pattern.level === 'fatal')),
  );
  const first = trouble.find((rise) => loudness(rise) >= loudness(loud) * AUDIBLE) ?? loud;
  return { time: first.start, loud, trouble, rises };
}
