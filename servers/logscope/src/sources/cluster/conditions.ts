import { convert, quantityIn, unitByName } from '../../formats/quantities.ts';
import { asksForNull, classOf, isGlob, standsForNone, valueTest } from '../../query/where.ts';
import type { Comparison, Condition, Value } from '../../query/where-syntax.ts';
import { noteDifferences } from './differences.ts';
import { byValues, withLevel } from './levels.ts';
import type { MappedField } from './mapping.ts';
import { all, any, exists, not, type OpenIndex, type Query } from './open-index.ts';

/** The greatest number of each type that has a small one. A query for more is an error. */
export const LARGEST: Readonly<Record<string, number>> = {
  byte: 127,
  short: 32_767,
  integer: 2 ** 31 - 1,
  half_float: 65_504,
};
const BOUNDS: Readonly<Record<string, string>> = { '>': 'gt', '>=': 'gte', '<': 'lt', '<=': 'lte' };

/** Whether the cluster can ignore a text's case. */
export const isAscii = (text: string): boolean => Buffer.byteLength(text) === text.length;
/** A text as a wildcard pattern that is only itself. */
export const escaped = (text: string): string => text.replace(/[\\*?]/g, '\\$&');
/** The query for a wildcard pattern, in any case. */
export const wildcard = (field: string, value: string): Query => ({
  wildcard: { [field]: { value, case_insensitive: true } },
});

function numberQuery({ name, type }: MappedField, operator: string, value: Value): Query | undefined {
  const asked = quantityIn(value.text);
  const unit = unitByName(name);
  const number = asked?.unit ? convert(asked.number, asked.unit, unit ?? '') : asked?.number;
  const exact = /^-?\d{16,18}$/.test(value.text) ? value.text : number;
  const [low, high] = classOf(value) ?? [exact, exact];
  if (
    operator === '~' ||
    isGlob(value) ||
    low === undefined ||
    !(Math.abs(Number(low)) < (LARGEST[type] ?? 1e18))
  )
    return undefined;
  const bound = BOUNDS[operator];
  return {
    range: {
      [name]: bound
        ? { [bound]: operator === '>' || operator === '<=' ? high : low }
        : { gte: low, lte: high },
    },
  };
}

/** The cluster ignores case in ASCII alone, and then finds no empty text. It compares text as text. */
function textQuery(field: string, operator: string, value: Value): Query | undefined {
  if (operator in BOUNDS || !isAscii(value.text) || classOf(value)) return undefined;
  const pattern = isGlob(value) ? value.text.replaceAll('\\', '\\\\') : escaped(value.text);
  if (operator === '~') return wildcard(field, `*${pattern}*`);
  return isGlob(value)
    ? wildcard(field, pattern)
    : { term: { [field]: { value: value.text, case_insensitive: value.text !== '' } } };
}

function fieldNamed({ mapping }: OpenIndex, name: string): MappedField | undefined {
  return mapping.fields.get(name) ?? (name === 'msg' || name === 'message' ? mapping.message : undefined);
}

async function comparisonQuery(
  source: OpenIndex,
  comparison: Comparison,
  within: Query,
): Promise<Query | undefined> {
  const { field: name, operator, values } = comparison;
  const test = valueTest(comparison);
  if (name === 'level') return withLevel(source, within, (level) => test(level, undefined) === true);
  const field = fieldNamed(source, name);
  if (!field && name === 'app') return test(source.name, undefined) ? all() : any();
  if (!field?.exact || field.kind === 'date' || !(await source.hasWholeValues(field, within)))
    return undefined;
  await noteDifferences(source, field, within);
  const { exact, kind } = field;
  const positive = operator.replace('!', '');
  const parts = values.map((value) =>
    kind === 'number'
      ? numberQuery(field, positive, value)
      : kind === 'scalar'
        ? undefined
        : textQuery(exact, positive, value),
  );
  const found = parts.every((part) => part !== undefined) ? any(...parts) : undefined;
  const direct = found && (operator.startsWith('!') ? all(exists(exact), not(found)) : found);
  // Text that is a number can be written in several ways.
  if (direct && (kind === 'number' || !values.some(({ text }) => quantityIn(text)))) return direct;
  return (await byValues(source, field, within, (value) => test(value, unitByName(name)))) ?? direct;
}

/** A condition as queries. A document in neither `surely` nor `never` lacks a field that the verdict depends on. */
export interface Translation {
  readonly holds: Query;
  readonly surely: Query;
  readonly never: Query;
  /** The documents that have each of its fields, in the order in which it names them. */
  readonly having: readonly (readonly [field: string, query: Query])[];
}

async function havingQuery(source: OpenIndex, comparison: Comparison, within: Query): Promise<Query> {
  if (comparison.field === 'level') return (await withLevel(source, within, () => true)) ?? all();
  const { exact, kind } = fieldNamed(source, comparison.field) ?? {};
  if (!exact) return all();
  const none = ['-', 'null', ''].filter(
    (value) => kind !== 'number' && kind !== 'scalar' && standsForNone(comparison, value),
  );
  return all(exists(exact), not({ terms: { [exact]: none } }));
}

/** A condition in the cluster's language, or `undefined` if the cluster would not judge it as logscope does. */
export async function translate(
  source: OpenIndex,
  condition: Condition,
  within: Query,
): Promise<Translation | undefined> {
  if ('field' in condition) {
    const holds = asksForNull(condition) ? undefined : await comparisonQuery(source, condition, within);
    if (!holds) return undefined;
    const has = await havingQuery(source, condition, within);
    return { holds, surely: holds, never: all(has, not(holds)), having: [[condition.field, has]] };
  }
  const parts: Translation[] = [];
  for (const part of 'not' in condition
    ? [condition.not]
    : 'all' in condition
      ? condition.all
      : condition.any) {
    const translated = await translate(source, part, within);
    if (!translated) return undefined;
    parts.push(translated);
  }
  const whole = combined(parts, 'any' in condition);
  return 'not' in condition
    ? { ...whole, holds: not(whole.holds), surely: whole.never, never: whole.surely }
    : whole;
}

/** The translation of several conditions that must all hold, or of which one must. */
export function combined(parts: readonly Translation[], oneWillDo = false): Translation {
  const [join, opposite] = oneWillDo ? [any, all] : [all, any];
  return {
    holds: join(...parts.map(({ holds }) => holds)),
    surely: join(...parts.map(({ surely }) => surely)),
    never: opposite(...parts.map(({ never }) => never)),
    having: parts.flatMap(({ having }) => having),
  };
}

/** For each field, the documents that a condition cannot be sure of, and in which it is the first that is missing. */
export function doubtful({ surely, never, having }: Translation): [field: string, query: Query][] {
  const fields = [...new Map(having)];
  return fields.map(([field, has], index) => [
    field,
    all(not(surely), not(never), not(has), ...fields.slice(0, index).map(([, earlier]) => earlier)),
  ]);
}
