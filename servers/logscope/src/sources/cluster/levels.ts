import { levelWithStatus } from '../../formats/access.ts';
import { type Level, levelOfValue } from '../../formats/levels.ts';
import { type MappedField, type Mapping, textOfKey } from './mapping.ts';
import { all, any, not, type OpenIndex, type Query } from './open-index.ts';

/** A field with no more values than this is tested here, value by value, exactly as in a file. */
const FEW_VALUES = 2000;

/** The query for the documents whose value passes a test, if the field has few values and the test is sure of each. */
export async function byValues(
  source: OpenIndex,
  field: MappedField,
  within: Query,
  test: (value: string) => boolean | undefined,
): Promise<Query | undefined> {
  if (!field.exact) return undefined;
  const { buckets, complete } = await source.valuesOf(field.exact, within, FEW_VALUES);
  const values = buckets.map(({ key }) => textOfKey(key, field));
  if (!complete || values.some((value) => test(value) === undefined)) return undefined;
  return { terms: { [field.exact]: values.filter(test) } };
}

/** A document's level, from its values of the mapping's two fields. A request's status counts as it does in a file. */
export function levelOf(
  mapping: Mapping,
  { level, status }: { level?: unknown; status?: unknown },
): Level | undefined {
  return levelWithStatus(levelOfValue(level, mapping.level?.name.split('.').at(-1)), status);
}

/** The query for the documents whose level passes a test, if the cluster can tell. */
export async function withLevel(
  source: OpenIndex,
  within: Query,
  test: (level: Level) => boolean,
): Promise<Query | undefined> {
  const { mapping } = source;
  const having = async (
    part: 'level' | 'status',
    passes: (level: Level) => boolean,
  ): Promise<Query | undefined> => {
    const field = mapping[part];
    if (!field) return any();
    return byValues(source, field, within, (value) => {
      const level = levelOf(mapping, { [part]: value });
      return level !== undefined && passes(level);
    });
  };
  const stated = await having('level', test);
  if (!mapping.status) return stated;
  const [known, fatal, byStatus, failed] = [
    await having('level', () => true),
    await having('level', (level) => level === 'fatal'),
    await having('status', test),
    await byValues(source, mapping.status, within, (status) => levelWithStatus('info', status) === 'error'),
  ];
  if (!stated || !known || !fatal || !byStatus || !failed) return undefined;
  const overruled = any(not(known), all(failed, not(fatal)));
  return any(all(stated, not(overruled)), all(overruled, byStatus));
}
