import { isIP } from 'node:net';
import { fieldNames } from '../../formats/keys.ts';
import { escaped, isAscii, LARGEST, wildcard } from './conditions.ts';
import type { MappedField } from './mapping.ts';
import { all, any, exists, not, type OpenIndex, type Query, SAMPLED } from './open-index.ts';

const MOST_FIELDS = 150;
/** The standard analyser makes a word of each letter of these scripts. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

/** The queries that find a text in one field. There are none where its type cannot hold the text. */
function queriesFor(field: MappedField, text: string): Query[] {
  const { name, kind, type, exact, nestedIn, variants = [] } = field;
  if (nestedIn)
    return queriesFor({ ...field, nestedIn: undefined }, text).map((query) => ({
      nested: { path: nestedIn, query, ignore_unmapped: true },
    }));
  // A query for the wrong type fails a whole shard, unless the index's name has ruled that shard out.
  if (variants.length > 0)
    return variants.flatMap((one) =>
      queriesFor(one, text).map((query) => all({ terms: { _index: one.indices } }, query)),
    );
  if (kind === 'number')
    return /^\d{1,18}$/.test(text) && Number(text) <= (LARGEST[type] ?? 1e18)
      ? [{ term: { [name]: text } }]
      : [];
  if (kind === 'scalar')
    return (type === 'ip' ? isIP(text) > 0 : /^(?:true|false)$/.test(text))
      ? [{ term: { [name]: text } }]
      : [];
  if (kind === 'keyword' || type === 'flat_object') return [wildcard(name, `*${escaped(text)}*`)];
  if (kind !== 'text') return [];
  const oneWord = /^[\p{L}\p{N}]+$/u.test(text) && !UNSPACED.test(text);
  const byWords = oneWord
    ? wildcard(name, `*${text.toLowerCase()}*`)
    : { match_phrase: { [name]: { query: text } } };
  if (!exact) return [byWords];
  return [wildcard(exact, `*${escaped(text)}*`), isAscii(text) ? all(not(exists(exact)), byWords) : byWords];
}

/** The query for the documents that have a literal text in the value of a field that the cluster can search. */
export function containing(source: OpenIndex, text: string): Query {
  const { fields, message } = source.mapping;
  const searched = [...new Set([...(message ? [message] : []), ...fields.values()])]
    .map((field) => queriesFor(field, text))
    .filter(({ length }) => length > 0);
  if (searched.length > MOST_FIELDS)
    source.scan.note(`${source.name} has so many fields that text was looked for in only ${MOST_FIELDS}.`);
  return any(...searched.slice(0, MOST_FIELDS).flat());
}

/** The fields that some documents have and `containing` does not reach, as under `dynamic: false`. */
export async function unsearchable(source: OpenIndex, within: Query): Promise<string[]> {
  const known = [...source.mapping.fields.values()];
  const names = new Set((await source.sample(within, SAMPLED)).flatMap((fields) => fieldNames(fields, 8)));
  return [...names].filter((name) => {
    const field = source.mapping.fields.get(name);
    if (field) return field.kind === 'other' && field.type !== 'flat_object' && !field.variants?.length;
    // It may be inside an object that is one field, or be a list of objects whose members are fields.
    return !known.some(
      (one) =>
        (one.type === 'flat_object' && name.startsWith(`${one.name}.`)) || one.name.startsWith(`${name}.`),
    );
  });
}
