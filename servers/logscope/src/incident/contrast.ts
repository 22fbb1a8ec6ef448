import { unitByName } from '../formats/quantities.ts';
import { KEYS } from '../formats/record-layouts.ts';
import type { Onset } from './onset.ts';
import { type Series, type Sighting, weightOf } from './series.ts';

/** These say what an entry is, or that it failed, and not whom it is about. */
const UNTELLING = new Set([
  ...KEYS.time,
  ...KEYS.level,
  ...KEYS.message,
  ...KEYS.status,
  ...KEYS.path,
  'request',
  'target',
  'statement',
  'upstream_status',
  'stream',
  'pid',
]);
const OF_AN_ERROR = /^(?:err|error|exception|stack)\b/i;
/** A value stands out if its share is this much more, and this many times more, than elsewhere. */
const STANDS_OUT = { by: 0.2, times: 1.8, sightings: 5 };

/** A value that is much commoner among some entries than among others. */
export interface Contrast {
  readonly app: string;
  readonly field: string;
  readonly value: string;
  /** Its share of those entries that have the field, and of the others that do. */
  readonly share: number;
  readonly elsewhere: number;
}

/** For each field, the entries that have each of its values. */
type Spread = Map<
  string,
  { total: number; seen: number; values: Map<string, { weight: number; seen: number }> }
>;

function spreadOf(sightings: readonly Sighting[]): Spread {
  const spread: Spread = new Map();
  for (const { fields, file, weight } of sightings)
    for (const [name, value] of Object.entries({ file, ...fields })) {
      const field = spread.getOrInsertComputed(name, () => ({ total: 0, seen: 0, values: new Map() }));
      const one = field.values.getOrInsertComputed(value, () => ({ weight: 0, seen: 0 }));
      field.total += weight;
      field.seen += 1;
      one.weight += weight;
      one.seen += 1;
    }
  return spread;
}

/** The value of each field that stands out most in `ours`, against the first of `others` that has the field. */
function contrasts(app: string, ours: Spread, others: readonly Spread[]): Contrast[] {
  return [...ours].flatMap(([field, { total, values }]) => {
    const theirs = others
      .map((spread) => spread.get(field))
      .find((one) => one && one.seen >= STANDS_OUT.sightings);
    if (!theirs || UNTELLING.has(field) || OF_AN_ERROR.test(field) || unitByName(field)) return [];
    return [...values]
      .map(([value, { weight, seen }]) => ({
        app,
        field,
        value,
        seen,
        share: weight / total,
        elsewhere: (theirs.values.get(value)?.weight ?? 0) / theirs.total,
      }))
      .filter(
        ({ share, elsewhere, seen }) =>
          seen >= STANDS_OUT.sightings &&
          share - elsewhere >= Math.max(STANDS_OUT.by, 2 * Math.sqrt((share * elsewhere) / seen)) &&
          share >= elsewhere * STANDS_OUT.times,
      )
      .sort(byGap)
      .slice(0, 1);
  });
}

function byGap(a: Contrast, b: Contrast): number {
  return b.share - b.elsewhere - (a.share - a.elsewhere);
}

/** The strongest first, and each value once, although several apps or fields may have it. */
function strongest(found: Contrast[]): Contrast[] {
  return found
    .sort(byGap)
    .filter(({ value }, index) => found.findIndex((other) => other.value === value) === index);
}

/** The values that set the failing entries apart from the rest, and those whose share of all entries rose at the onset. */
export function findContrasts(all: readonly Series[], onset: Onset): Record<'failing' | 'rose', Contrast[]> {
  const troubled = new Set(onset.trouble.map(({ series }) => series));
  const isAfter = ({ time, inBaseline }: Sighting): boolean =>
    time >= onset.time && (!inBaseline || time <= onset.loud.series.pattern.last);
  const sightings = (series: readonly Series[]): Sighting[] => series.flatMap((one) => one.sightings);
  const byApp = (some: readonly Sighting[]): Map<string, Sighting[]> => Map.groupBy(some, ({ app }) => app);
  const healthy = sightings(all.filter((series) => !series.bad && !troubled.has(series)));
  const [failing, rest] = [sightings([...troubled]).filter(isAfter), healthy.filter(isAfter)];
  const [restOf, beforeOf] = [byApp(rest), byApp(healthy.filter((one) => !isAfter(one)))];
  const [everywhere, ever] = [spreadOf(rest), spreadOf(healthy)];
  const apart = [...byApp(failing)].flatMap(([app, own]) =>
    contrasts(app, spreadOf(own), [
      spreadOf(restOf.get(app) ?? []),
      spreadOf(beforeOf.get(app) ?? []),
      everywhere,
    ])
      // A value that only failures ever have, such as the name of their logger or file, is a part of their wording.
      .filter(
        ({ field, value }) =>
          ever.get(field)?.values.has(value) || !/^(?:header|file|logger|caller|source)/.test(field),
      )
      .filter(() => weightOf(own) >= STANDS_OUT.sightings),
  );
  const rose = [...restOf].flatMap(([app, own]) =>
    contrasts(app, spreadOf(own), [spreadOf(beforeOf.get(app) ?? [])]),
  );
  return { failing: strongest(apart), rose: strongest(rose) };
}
