import { KEYS } from '../../formats/record-layouts.ts';
import type { Cluster } from '../source.ts';
import { ClusterError, request } from './client.ts';

type Capabilities = Record<
  string,
  Record<string, { searchable?: boolean; aggregatable?: boolean; indices?: string[] }>
>;

const KINDS: readonly (readonly [RegExp, MappedField['kind']])[] = [
  [/^(?:keyword|constant_keyword|wildcard)$/, 'keyword'],
  [/^(?:text|match_only_text)$/, 'text'],
  [/^(?:long|integer|short|byte|unsigned_long|double|float|half_float|scaled_float)$/, 'number'],
  [/^date(?:_nanos)?$/, 'date'],
  [/^(?:boolean|ip)$/, 'scalar'],
];

/** A field of an index. */
export interface MappedField {
  readonly name: string;
  /** `other` is any type that is not understood, and a field whose type differs between indexes. */
  readonly kind: 'keyword' | 'text' | 'number' | 'date' | 'scalar' | 'other';
  readonly type: string;
  /** The field that holds its whole value, ready to be grouped by: itself, or a text's keyword field. */
  readonly exact: string | undefined;
  /** The `nested` object that it is in, whose values only a query of that kind reaches. */
  readonly nestedIn?: string | undefined;
  /** Where indexes disagree on its type: each searchable type, with the indexes that have it. */
  readonly variants?: readonly (MappedField & { readonly indices: readonly string[] })[] | undefined;
}

/** An index's fields, and those that hold an entry's parts. */
export interface Mapping {
  readonly fields: ReadonlyMap<string, MappedField>;
  readonly time: string | undefined;
  readonly level: MappedField | undefined;
  readonly message: MappedField | undefined;
  /** The status of a request, in an index that has requests. */
  readonly status: MappedField | undefined;
}

const kindOf = (type: string): MappedField['kind'] =>
  KINDS.find(([pattern]) => pattern.test(type))?.[1] ?? 'other';

function fieldsOf(capabilities: Capabilities): Map<string, MappedField> {
  const fields = new Map<string, MappedField>();
  const nested = Object.keys(capabilities)
    .filter((name) => capabilities[name]?.nested)
    .sort();
  // A field sorts before its subfields.
  for (const name of Object.keys(capabilities).sort()) {
    const types = Object.entries(capabilities[name] ?? {}).filter(
      ([type]) => !/^(?:object|nested)$/.test(type),
    );
    const [type = '_'] = types[0] ?? [];
    if (type.startsWith('_') || /^_(?:id|index|seq_no|version|tier|ignored|doc_count)$/.test(name)) continue;
    const nestedIn = nested.findLast((path) => name.startsWith(`${path}.`));
    const kinds = new Set(types.map(([one, { searchable }]) => (searchable ? kindOf(one) : 'other')));
    const [kind = 'other'] = kinds.size === 1 ? kinds : [];
    const whole = types.every(([, { aggregatable }]) => aggregatable) && kind !== 'text' && kind !== 'other';
    const exact = whole && !nestedIn ? name : undefined;
    const variants = types.flatMap(([one, { searchable, indices }]) =>
      kinds.size > 1 && searchable && indices
        ? { name, kind: kindOf(one), type: one, exact: undefined, indices }
        : [],
    );
    const parent = name.includes('.') ? fields.get(name.slice(0, name.lastIndexOf('.'))) : undefined;
    // A name that is an object in one index and a value in another has fields of its own.
    if (!parent || capabilities[parent.name]?.object)
      fields.set(name, { name, kind, type, exact, nestedIn, variants });
    else if (parent.kind === 'text' && kind === 'keyword')
      fields.set(parent.name, { ...parent, exact: parent.exact ?? exact });
  }
  return fields;
}

/** Reads what the mappings of a cluster's index say. */
export async function mappingOf(cluster: Cluster): Promise<Mapping> {
  const reply = await request<{ indices?: string[]; fields: Capabilities }>(cluster, '_field_caps?fields=*');
  if (reply.indices?.length === 0) throw new ClusterError(`no index matches ${cluster.index}`);
  const fields = fieldsOf(reply.fields);
  const named = (names: readonly string[]): MappedField[] => names.flatMap((name) => fields.get(name) ?? []);
  const level = named([
    ...KEYS.level.filter((name) => name !== 'status' && name !== 'priority'),
    'severity.text',
  ])[0];
  const requests = named([...KEYS.path, ...KEYS.route, 'request']).length > 0;
  return {
    fields,
    time: [...named(['@timestamp', ...KEYS.time]), ...fields.values()].find(
      ({ kind, exact }) => kind === 'date' && exact,
    )?.name,
    level,
    message: named(KEYS.message).find(({ kind }) => kind === 'text' || kind === 'keyword'),
    status: requests ? named(KEYS.status).find(({ exact }) => exact) : undefined,
  };
}

/** A key of an aggregation as the text that the document had. A float comes back with digits that it never had. */
export function textOfKey(key: unknown, { type }: MappedField): string {
  if (type === 'boolean') return String(key === 1 || key === true || key === 'true');
  if (typeof key !== 'number' || type !== 'float') return String(key);
  const digits = [6, 7, 8, 9].find(
    (count) => Math.fround(Number(key.toPrecision(count))) === Math.fround(key),
  );
  return String(Number(key.toPrecision(digits)));
}
