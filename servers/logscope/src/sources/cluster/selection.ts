import { severity } from '../../formats/levels.ts';
import type { Matcher } from '../../query/filter.ts';
import type { Doubt } from '../../query/gaps.ts';
import { hasLiteral } from '../../query/keyword.ts';
import { comparisonsOf } from '../../query/where-syntax.ts';
import { combined, doubtful, type Translation, translate } from './conditions.ts';
import { type ClusterSelection, eachNewest } from './documents.ts';
import { withLevel } from './levels.ts';
import { all, any, exists, not, type OpenIndex, type Query } from './open-index.ts';
import { type Document, during, nextDocuments, only } from './paging.ts';
import { containing, unsearchable } from './text.ts';

/**
 * The query for the documents that have a text. Where the cluster finds none, or has fields that it cannot search,
 * the other documents are fetched and searched here, and those that have it are added by their ids.
 */
async function withText(source: OpenIndex, text: string, within: Query): Promise<Query> {
  const found = containing(source, text);
  const blind = await unsearchable(source, within);
  const { name, scan } = source;
  if (blind.length === 0 && (await source.count(all(within, found))) > 0) {
    scan.note(
      `In ${name}, the cluster matches text within each field's value: not in field names, times, or parts of numbers and addresses, and by whole words where a text has no keyword field or is too long for it.`,
    );
    return found;
  }
  const [missed, test] = [[] as Pick<Document, 'file'>[], hasLiteral(text)];
  const cut = await eachNewest(
    source,
    all(within, not(found)),
    ({ entry, file }) => test(entry.text) && missed.push({ file }),
  );
  const where =
    blind.length > 0
      ? blind.slice(0, 5).join(', ').slice(0, 150)
      : 'parts of words and numbers, or unmapped fields';
  if (cut)
    scan.note(
      `${name} cannot search ${where} in the cluster. For those, ${cut.reached}. Narrow since, until or level.`,
    );
  return any(found, only(missed));
}

/** Counts the documents of a query as entries that could not be judged. */
export async function addGap(
  source: OpenIndex,
  { gaps }: Matcher,
  doubt: Doubt,
  query: Query,
): Promise<void> {
  const {
    documents: [first],
    remaining,
  } = await nextDocuments(source, query, { size: 1, direction: 1 });
  if (first) gaps.add(doubt, first.entry, first.file, remaining);
}

/** Translates a filter. The entries that it cannot judge are counted as in a file. */
export async function select(source: OpenIndex, matcher: Matcher): Promise<ClusterSelection> {
  const { mapping } = source;
  const { level, keyword, exclude, regex, pattern } = matcher.filter;
  const { since, until } = matcher.period;
  const timed = Number.isFinite(since) || Number.isFinite(until);
  const period = !timed ? all() : mapping.time ? during(mapping.time, since, until) : any();
  const untimed = mapping.time ? not(exists(mapping.time)) : all();
  const within = timed ? any(period, untimed) : all();
  const joins = matcher.hopeful || matcher.fields.join !== undefined;
  const local = [...(regex ? ['regex'] : []), ...(pattern ? ['pattern'] : []), ...(joins ? ['a join'] : [])];

  const severe = level
    ? await withLevel(source, within, (found) => severity(found) >= severity(level))
    : all();
  const known = level ? await withLevel(source, within, () => true) : all();
  if (!severe || (mapping.level && !mapping.level.exact)) local.push(`the level in ${mapping.level?.name}`);
  const maySuit = severe && known ? any(severe, not(known)) : all();

  const translated: Translation[] = [];
  for (const condition of matcher.condition && 'all' in matcher.condition ? matcher.condition.all : []) {
    const fields = comparisonsOf(condition).map(({ field }) => field);
    const elsewhere = fields.some((field) => regex?.includes(`(?<${field}>`));
    const translation = elsewhere ? undefined : await translate(source, condition, within);
    if (translation) translated.push(translation);
    else local.push(`where on ${[...new Set(fields)].join(', ').slice(0, 100)}`);
    if (translation) for (const field of fields) matcher.fields.account.missing.delete(field);
  }
  const where = combined(translated);

  const possible = all(within, maySuit, not(where.never));
  const text = all(
    ...(keyword ? [await withText(source, keyword, possible)] : []),
    ...(exclude ? [not(await withText(source, exclude, possible))] : []),
  );
  // A join may supply what a document lacks.
  const query = all(period, severe ?? all(), text, joins ? not(where.never) : where.holds);
  for (const [field, lacking] of joins ? [] : doubtful(where)) {
    await addGap(source, matcher, `without:${field}`, all(within, maySuit, text, not(where.holds), lacking));
    if (local.length === 0) await addGap(source, matcher, `kept:${field}`, all(query, lacking));
  }
  if (timed) await addGap(source, matcher, 'time', all(untimed, maySuit, text, where.holds));
  if (level && severe && known)
    await addGap(source, matcher, 'level', all(period, not(known), text, where.holds));
  return { query, local, test: ({ entry, file }) => matcher.testFor(file)?.(entry) ?? true };
}
