import { LEVELS } from '../formats/levels.ts';
import { REACH_WRAPPED } from '../formats/unwrapper.ts';
import type { Segment } from './segment.ts';

/** What an index can tell of a filter. */
export interface Selection {
  readonly since: number;
  readonly until: number;
  /** The least level, as its place in `LEVELS`. */
  readonly least: number | undefined;
  /** The filter also looks at text or fields, which an index knows nothing of. */
  readonly readsText: boolean;
}

/** The matching entries of a segment, counted without reading it. */
export interface Tally {
  readonly total: number;
  /** By the names of the levels, and `none`. */
  readonly levels: Readonly<Record<string, number>>;
  /** How many have no time, and bounds for the times of the others. */
  readonly untimed: number;
  readonly first: number;
  readonly last: number;
  /** Whether some matching entries have just those times. */
  readonly exact: boolean;
}

/** Counts matches that it does not need to see. */
export interface Counter {
  /** Hears the span of a file's tallies before it is offered any. */
  expect?(first: number, last: number): void;
  /** Counts a tally, or gives `false` to be shown the entries. At least `following` matches come later in the file. */
  take(tally: Tally, following: number): boolean;
}

/** What to do with a segment: pass over it, read it, or count it if that will do. */
export type Verdict = 'skip' | 'read' | 'count';

/** How many of a segment's entries are at the least level or above. */
export function totalOf({ levels = [] }: Segment, { least }: Selection): number {
  let total = 0;
  for (let index = least ?? 0; index < (least === undefined ? levels.length : LEVELS.length); index += 1)
    total += levels[index] ?? 0;
  return total;
}

function verdictOn(segment: Segment, selection: Selection): Verdict {
  const { first, last, levels, untimed, stacks } = segment;
  const { since, until, least, readsText } = selection;
  const timed = Number.isFinite(since) || Number.isFinite(until);
  if (segment.warns || (timed && untimed > 0)) return 'read';
  if (timed && (last < since || first > until)) return 'skip';
  if (!levels) return 'read';
  if (least !== undefined && totalOf(segment, selection) + (levels[LEVELS.length] ?? 0) + stacks === 0)
    return 'skip';
  // Which of the entries left out have no time, or are below the level, is not recorded.
  const unclear =
    least !== undefined &&
    (untimed > 0 || (timed && segment.borrowed > 0) || (stacks > 0 && least <= LEVELS.indexOf('info')));
  return readsText || unclear || first < since || last > until ? 'read' : 'count';
}

/**
 * Nothing tells where the entries of a container's log start and end until it is parsed, so the lines within an
 * entry's reach are read too. Their own times are outside the period, and none of them can match.
 */
function addMargins(segments: readonly Segment[], verdicts: Verdict[]): void {
  const wanted = verdicts.map((verdict) => verdict !== 'skip');
  const forwards = [...segments.keys()];
  // What follows the last segment is always read.
  for (const [order, first] of [
    [forwards, 0],
    [forwards.toReversed(), REACH_WRAPPED],
  ] as const) {
    let left = first;
    for (const at of order) {
      const { levels, lines } = segments[at] as Segment;
      if (!levels && left > 0) verdicts[at] = 'read';
      left = levels ? 0 : wanted[at] ? REACH_WRAPPED : left - lines;
    }
  }
}

/** A verdict for each segment. Segments that share an entry are read together or not at all. */
export function plan(segments: readonly Segment[], selection: Selection, wrapped: boolean): Verdict[] {
  const verdicts = segments.map((segment) => verdictOn(segment, selection));
  if (wrapped) addMargins(segments, verdicts);
  for (let start = 0, end = 1; start < segments.length; start = end++) {
    while (segments[end]?.joined) end += 1;
    if (end - start > 1 && verdicts.slice(start, end).some((verdict) => verdict !== 'skip'))
      verdicts.fill('read', start, end);
  }
  return verdicts;
}

/** The tally of a segment whose verdict is `count`. */
export function tallyOf(segment: Segment, selection: Selection): Tally {
  const { first, last, untimed, levels: counts = [] } = segment;
  const levels: Record<string, number> = {};
  let exact = true;
  for (let index = 0; index < counts.length; index += 1) {
    const count = counts[index];
    if (!count) continue;
    if (selection.least === undefined || (index >= selection.least && index < LEVELS.length))
      levels[LEVELS[index] ?? 'none'] = count;
    else exact = false;
  }
  return { total: totalOf(segment, selection), levels, untimed, first, last, exact };
}

/** How many of the entries of a segment whose verdict is `count` the filter cannot judge, for each reason that some have. */
export function doubtsIn(
  { levels = [], stacks, borrowed }: Segment,
  { since, until, least }: Selection,
): (readonly ['level' | 'stack' | 'borrowed', number])[] {
  const doubts =
    least === undefined
      ? ([['borrowed', Number.isFinite(since) || Number.isFinite(until) ? borrowed : 0]] as const)
      : ([
          ['level', levels[LEVELS.length] ?? 0],
          ['stack', stacks],
        ] as const);
  return doubts.filter(([, count]) => count > 0);
}
