import { severity } from '../formats/levels.ts';
import { type Difference, differences, isVersion, wordsOf } from './differences.ts';
import type { Onset } from './onset.ts';
import type { Series, Sighting } from './series.ts';

/** How far before the onset events are looked for, and how far after, since clocks disagree. */
const REACH_MS = { before: 30 * 60_000, after: 3000 };
/** An event this long before the onset counts for half. */
const HALF_MS = 180_000;
/** Entries with no longer a pause between them are one occurrence, as the lines of a rolling restart are. */
const PAUSE_MS = 45_000;
const MOST = { occurrences: 24, longestMs: 6 * 60_000, events: 60, compared: 40, kin: 300 };

/** Something rare that happened shortly before the onset. */
export interface RareEvent {
  readonly series: Series;
  readonly sighting: Sighting;
  /** When it last happened, and how it differs from then, most telling first. */
  readonly lastTime: number | undefined;
  readonly differences: readonly Difference[];
  readonly score: number;
}

/** A request that failed, or only read, changed nothing. */
function isPassive({
  pattern: {
    example: { gist },
  },
  bad,
}: Series): boolean {
  return gist.request && (bad || /^(?:GET|HEAD|OPTIONS) /.test(gist.message));
}

function occurrencesOf(sightings: readonly Sighting[]): Sighting[][] {
  const occurrences: Sighting[][] = [];
  for (const [index, sighting] of sightings.entries()) {
    if (sighting.time - (sightings[index - 1]?.time ?? Number.NEGATIVE_INFINITY) > PAUSE_MS)
      occurrences.push([]);
    occurrences.at(-1)?.push(sighting);
  }
  return occurrences;
}

/** From 0 to 1: how much of their wording and of their field names two entries share. */
function likeness(a: Sighting, b: Sighting): number {
  const [ours, theirs] = [a, b].map(
    (one) =>
      new Set([
        ...wordsOf(one).filter((word) => !/\d/.test(word)),
        ...Object.keys(one.fields).filter((name) => one.message.includes(`${name}=`)),
      ]),
  ) as [Set<string>, Set<string>];
  return (2 * ours.intersection(theirs).size) / Math.max(1, ours.size + theirs.size);
}

/** The earlier entry that an entry is a repeat of: the latest of those about the same thing. */
function lastTimeOf(sighting: Sighting, earlier: readonly Sighting[]): Sighting | undefined {
  // A value that is a word names the subject, such as a setting or a host. One that is a number is what may change.
  const apart = (other: Sighting): number =>
    differences(other, sighting).filter(({ now }) => /^[A-Za-z][^\d]*\d{0,3}$/.test(now ?? '')).length;
  return earlier
    .slice(-MOST.compared)
    .map((other) => ({ other, apart: apart(other) }))
    .sort((a, b) => a.apart - b.apart || b.other.time - a.other.time)[0]?.other;
}

/** How an entry differs from last time. What also differed the time before is only the usual scatter. */
function compare(
  sighting: Sighting,
  earlier: readonly Sighting[],
): Pick<RareEvent, 'sighting' | 'lastTime' | 'differences'> {
  const last = lastTimeOf(sighting, earlier);
  const before =
    last &&
    lastTimeOf(
      last,
      earlier.filter(({ time }) => time < last.time - PAUSE_MS),
    );
  const restless = new Set(last && before ? differences(before, last).map(({ name }) => name) : []);
  const found = (last ? differences(last, sighting) : [])
    .map((one) =>
      restless.has(one.name) && !isVersion(one) ? { ...one, strength: one.strength * 0.15 } : one,
    )
    .sort((a, b) => b.strength - a.strength);
  return { sighting, lastTime: last?.time, differences: found };
}

/** The rare events before an onset, likeliest cause first: those that are close to it, seldom seen, and unlike last time. */
export function rareEvents(all: readonly Series[], onset: Onset): RareEvent[] {
  const troubled = new Set(onset.trouble.map(({ series }) => series));
  const rare = all.filter((series) => series.complete && !troubled.has(series) && !isPassive(series));
  const closeness = (time: number): number =>
    time > onset.time + REACH_MS.after ? 0.6 : 1 / (1 + Math.max(0, onset.time - time) / HALF_MS);
  const near = rare
    .flatMap((series) =>
      [...Map.groupBy(series.sightings, ({ app }) => app).values()].flatMap((own) => {
        const occurrences = occurrencesOf(own);
        return (occurrences.length > MOST.occurrences ? [] : occurrences).flatMap((whole, before) => {
          const entries = whole.filter(({ time }) => time <= onset.loud.start + REACH_MS.after);
          const [start, end] = [whole[0]?.time ?? 0, whole.at(-1)?.time ?? 0];
          if (entries.length === 0 || end < onset.time - REACH_MS.before || end - start > MOST.longestMs)
            return [];
          const prior = closeness(Math.min(Math.max(start, onset.time), end)) / (1 + before / 8);
          return [{ series, entries, earlier: own.filter(({ time }) => time < start), prior }];
        });
      }),
    )
    .sort((a, b) => b.prior - a.prior)
    .slice(0, MOST.events);

  const events = near.map(({ series, entries, earlier, prior }): RareEvent => {
    const first = entries[0] as Sighting;
    // A value that is a word makes a pattern of its own, so last time may be under another.
    const kin = (): Sighting[] =>
      rare
        .filter(
          ({ pattern }) =>
            pattern.level === series.pattern.level &&
            Math.abs(pattern.words.length - series.pattern.words.length) <= 4,
        )
        .slice(0, MOST.kin)
        .flatMap(({ sightings }) =>
          sightings.filter(({ app, time }) => app === first.app && time < first.time).slice(-3),
        )
        .filter((other) => likeness(first, other) >= 0.65)
        .sort((a, b) => a.time - b.time);
    const known = earlier.length > 0 ? earlier : kin();
    const surprise = ({ lastTime, differences: [top] }: ReturnType<typeof compare>): number =>
      lastTime === undefined ? 0.45 : 0.1 + (top?.strength ?? 0);
    const best = entries
      .slice(0, MOST.compared)
      .map((entry) => compare(entry, known))
      .reduce((a, b) => (surprise(b) > surprise(a) ? b : a));
    const quiet = severity(series.pattern.level) < severity('info') ? 0.7 : 1;
    return { series, ...best, score: prior * surprise(best) * quiet };
  });
  return events
    .sort((a, b) => b.score - a.score)
    .filter((event, index) => events.findIndex(({ series }) => series === event.series) === index);
}
