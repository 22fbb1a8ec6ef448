import { convert, quantityIn, unitByName } from '../formats/quantities.ts';
import type { Onset } from './onset.ts';
import type { Series, Sighting } from './series.ts';

const SLOWER = { times: 3, sightings: 5 };
const IN_WORDS = /(?<![\w.])\d+(?:\.\d+)? ?(?:ms|s|µs|us)\b/;
const OF_TIME = /duration|latency|elapsed|took/i;

/** Something that takes much longer since the onset. */
export interface Slowdown {
  readonly series: Series;
  readonly app: string;
  /** The statement or route, where the pattern has several. */
  readonly subject: string | undefined;
  /** The medians, in milliseconds if the unit is known. */
  readonly was: number;
  readonly now: number;
  readonly unit: 'ms' | undefined;
  /** The subject was hardly seen before, so `was` is the median of its whole app. */
  readonly isNew: boolean;
  /** How many other things in its app got slower. Where all did, that is more likely an effect. */
  readonly others: number;
}

/** How long an entry says that something took. */
function durationOf({ fields, message }: Sighting): { number: number; unit: 'ms' | undefined } | undefined {
  for (const [name, value] of [...Object.entries(fields), ['', IN_WORDS.exec(message)?.[0] ?? ''] as const]) {
    const found = quantityIn(value);
    const number = found && convert(found.number, found.unit ?? unitByName(name) ?? '', 'ms');
    if (number !== undefined && !Number.isNaN(number)) return { number, unit: 'ms' };
    if (found && OF_TIME.test(name)) return { number: found.number, unit: undefined };
  }
  return undefined;
}

const median = (numbers: number[]): number => numbers.sort((a, b) => a - b)[numbers.length >> 1] ?? 0;

/** In each app, the statement, route or pattern whose median time rose most at the onset. */
export function findSlowdowns(all: readonly Series[], onset: Onset): Slowdown[] {
  // What is logged only when it is slow has a pattern of its own, so a subject's entries are taken from all patterns.
  const timed = all.flatMap((series) =>
    series.sightings.flatMap((sighting) => {
      const [duration, subject] = [durationOf(sighting), sighting.fields.statement ?? sighting.fields.route];
      return duration
        ? [{ series, app: sighting.app, after: sighting.time >= onset.time, subject, ...duration }]
        : [];
    }),
  );
  const numbers = (some: typeof timed, after: boolean): number[] =>
    some.flatMap((one) => (one.after === after ? one.number : []));
  return [...Map.groupBy(timed, ({ app }) => app).values()]
    .flatMap((ofApp) => {
      const slowed = [
        ...Map.groupBy(ofApp, ({ subject, series }) => subject ?? series.pattern.key).values(),
      ].flatMap((own) => {
        const [after, earlier, first] = [
          numbers(own, true),
          numbers(own, false),
          own.find((one) => one.after),
        ];
        const isNew = first?.subject !== undefined && earlier.length < SLOWER.sightings;
        const before = isNew ? numbers(ofApp, false) : earlier;
        const [was, now] = [median(before), median(after)];
        if (
          !first ||
          Math.min(after.length, before.length) < SLOWER.sightings ||
          was <= 0 ||
          now < was * SLOWER.times
        )
          return [];
        return [
          { series: first.series, app: first.app, subject: first.subject, was, now, unit: first.unit, isNew },
        ];
      });
      const [worst] = slowed.sort((a, b) => b.now / b.was - a.now / a.was);
      return worst ? [{ ...worst, others: slowed.length - 1 }] : [];
    })
    .sort((a, b) => b.now / b.was / (1 + b.others) - a.now / a.was / (1 + a.others));
}
