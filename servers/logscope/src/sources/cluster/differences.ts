import { lookUp } from '../../formats/keys.ts';
import type { MappedField } from './mapping.ts';
import { type OpenIndex, type Query, SAMPLED } from './open-index.ts';

/** The values that a cluster indexes otherwise than their documents have them. */
const DIFFERENCES: readonly { has(value: unknown, field: MappedField): boolean; readonly effect: string }[] =
  [
    {
      has: (value, { type }) =>
        /^(?:long|integer|short|byte|unsigned_long)$/.test(type) && Math.abs(Number(value) % 1) > 0,
      effect: 'is mapped as an integer, so the cluster drops its fractions',
    },
    {
      has: (value) => Array.isArray(value) && value.length > 1,
      effect: 'holds lists, so the cluster counts an entry under each of its items',
    },
  ];

/** Says where a cluster would judge a field otherwise than a file is judged, as far as a sample shows. */
export async function noteDifferences(source: OpenIndex, field: MappedField, within: Query): Promise<void> {
  const values = (await source.sample(within, SAMPLED, [field.name])).map((fields) =>
    lookUp(fields, field.name),
  );
  for (const { has, effect } of DIFFERENCES)
    if (values.some((value) => has(value, field)))
      source.scan.note(`In ${source.name}, ${field.name.slice(0, 60)} ${effect}.`);
}
