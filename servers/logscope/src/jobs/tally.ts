import { Counts, fieldsNamedIn, orderOf, type Question, type Recount } from '../counts/counts.ts';
import { type Group, GroupTable, lacksAll } from '../counts/groups.ts';
import { type Ranked, rank } from '../counts/ranking.ts';
import { type Folds, learnFolds } from '../counts/routes.ts';
import { PatternTable } from '../patterns/table.ts';
import { Matcher } from '../query/filter.ts';
import { needleOf } from '../query/keyword.ts';
import { coveredLength } from '../query/period.ts';
import type { Scan } from '../query/scan.ts';
import type { LogSource } from '../sources/log-source.ts';

/** Each needle costs a pass over the bytes, and a short one is found too often to help. */
const NEEDLES = { most: 40, leastLength: 5 };
/** The fields whose values are not in an entry's text as they are. */
const MADE_UP = new Set(['app', 'file', 'level', 'message', 'msg', 'pattern', 'route', 'statement']);

/** All that was counted, with the groups in order. */
export interface Tallied {
  readonly counts: Counts;
  /** The first `top` groups, and how many there are. */
  readonly ranked: Ranked[];
  readonly groupCount: number;
  readonly folds: Folds;
  readonly patterns: PatternTable | undefined;
}

/** Texts of which each entry of these groups has one, so that a second count parses little else. */
function needlesFor(groups: readonly Group[], by: readonly string[]): string[] | undefined {
  if (groups.length > NEEDLES.most) return undefined;
  return (
    by
      .flatMap((name, index) => (MADE_UP.has(name) ? [] : [groups.map(({ values }) => values[index] ?? '')]))
      // JSON may write a number or an object in several ways.
      .filter((values) => values.every((value) => !/^[[{]|^-?\d*\.\d+$|^\d+000$|^-?[\d.]+e[+-]/.test(value)))
      .map((values) => values.map(needleOf))
      .find((needles) => needles.every(({ length }) => length >= NEEDLES.leastLength))
  );
}

/** Counts the matches of a period and of its baseline. Where there are too many groups, it counts the leading ones again. */
export async function tally(
  scan: Scan,
  sources: readonly LogSource[],
  matchers: readonly [Matcher, ...Matcher[]],
  question: Question & { readonly top: number },
): Promise<Tallied> {
  const { field, by = [], top } = question;
  const order = orderOf(question);
  const patterns = by.includes('pattern') ? new PatternTable(scan.settings) : undefined;
  const gather = async (using: readonly Matcher[], recount?: Recount): Promise<Counts> => {
    const counts = new Counts(question, recount, patterns);
    for (const [index, matcher] of using.entries()) {
      for (const name of fieldsNamedIn(question)) matcher.fields.expect(name);
      for (const source of sources) await source.count(matcher, counts, index === 0 ? 0 : 1);
    }
    for (const table of [counts.groups, counts.whole]) table?.widen(counts.histogram.width);
    return counts;
  };
  /** New matchers, so that what they cannot judge is not counted twice. */
  const again = async (recount: Recount, needles?: string[]): Promise<GroupTable | undefined> => {
    using stack = new DisposableStack();
    const fresh: Matcher[] = [];
    for (const { filter, now, fields } of matchers) {
      const matcher = stack.use(await Matcher.of(filter, scan.zone, now));
      matcher.fields.join = fields.join;
      if (needles && !fields.join) matcher.needles = needles;
      fresh.push(matcher);
    }
    const { groups } = await gather(fresh, recount);
    groups?.widen(counts.histogram.width);
    return groups;
  };

  const counts = await gather(matchers);
  patterns?.finish();
  const [own, earlier] = matchers;
  const scale = earlier && coveredLength(own.period, scan.span) / coveredLength(earlier.period, scan.span);
  let table = counts.groups;
  const routeAt = by.indexOf('route');
  const folds = learnFolds(
    routeAt < 0
      ? field === 'route'
        ? counts.values.ranked()
        : []
      : (table?.groups() ?? []).map(({ values, periods: [now, before] }) => [
          values[routeAt] ?? '',
          now.count + before.count,
        ]),
  );
  if (table && (folds.size > 0 || patterns)) {
    const merged = new GroupTable(order);
    if (!table.forgotGroups) merged.absorb(table.findings(), (values) => counts.canonical(values, folds));
    table = table.forgotGroups ? await again({ folds }) : merged;
  }
  const all = rank(table?.groups() ?? [], order, scale);
  let ranked = all.slice(0, top);
  if (table?.forgotGroups)
    scan.note(
      'There are too many groups to keep. Those shown are counted exactly, but one that belongs among them may be missing.',
    );
  if (table?.forgotGroups || table?.forgotBuckets) {
    // A group that got its place late has more entries than the table saw.
    const promising = table
      .groups()
      .sort((a, b) => b.worth - a.worth)
      .slice(0, top + 1);
    const candidates = [...new Set([...ranked.map(({ group }) => group), ...promising])];
    const { forgotBuckets } = table;
    const { exact = [], doubtful = [] } = Object.groupBy(candidates, ({ values }) =>
      lacksAll(values) && !forgotBuckets ? 'exact' : 'doubtful',
    );
    const recounted = await again(
      { folds, only: new Set(doubtful.map(({ key }) => key)) },
      needlesFor(doubtful, by),
    );
    ranked = rank([...exact, ...(recounted?.groups() ?? [])], order, scale).slice(0, top);
  }
  return { counts, ranked, groupCount: all.length, folds, patterns };
}
