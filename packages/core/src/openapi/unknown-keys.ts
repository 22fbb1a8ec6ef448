import { ToolError } from '../errors.ts';
import type { JsonSchema } from '../schema/json-schema.ts';
import { unknownArgument } from '../schema/walk.ts';
import { isRecord } from '../text/json.ts';

const under = (node: JsonSchema, ...keywords: string[]): JsonSchema[] =>
  keywords.flatMap((keyword) => node[keyword]).filter(isRecord);

/** A schema with all that it is composed of. */
function partsOf(schema: JsonSchema): JsonSchema[] {
  const parts = new Set([schema]);
  for (const part of parts)
    for (const inner of under(part, 'allOf', 'anyOf', 'oneOf', 'if', 'then', 'else')) parts.add(inner);
  return [...parts];
}

const namesIn = (parts: readonly JsonSchema[]): Set<string> =>
  new Set(parts.flatMap(({ properties }) => Object.keys(properties ?? {})));

/** Whether an object may have keys that none of these parts lists. A discriminator with no choice leaves them to subtypes. */
export function takesOtherKeys(parts: readonly JsonSchema[]): boolean {
  const names = namesIn(parts);
  return (
    names.size === 0 ||
    parts.some(
      (part) =>
        part.additionalProperties ||
        part.unevaluatedProperties ||
        part.patternProperties ||
        part.dependentSchemas ||
        part['x-kubernetes-preserve-unknown-fields'] ||
        (part.discriminator && !parts.some(({ anyOf, oneOf }) => anyOf ?? oneOf)) ||
        (Array.isArray(part.required) && part.required.some((name) => !names.has(name))),
    )
  );
}

/** Whether a branch of a choice takes such a value, and does not say what is in it. */
function isFreeForm(branch: JsonSchema, kind: 'array' | 'object'): boolean {
  const parts = partsOf(branch);
  const types = parts.flatMap(({ type }) => type ?? []);
  if (types.length > 0 ? !types.includes(kind) : branch.enum || (branch.required && !branch.properties))
    return false;
  return kind === 'array' ? !parts.some(({ items }) => items) : takesOtherKeys(parts);
}

/**
 * Refuses a key that no part of its object's schema lists, since an API may drop a misspelt `dry_run`. The tool's own
 * schema cannot say this of parts: `additionalProperties` sees only the `properties` beside it.
 */
export function refuseUnknownKeys(value: unknown, schema: JsonSchema, path: string): void {
  if (typeof value !== 'object' || value === null) return;
  const parts = partsOf(schema);
  const branches = parts.flatMap((part) => under(part, 'anyOf', 'oneOf'));
  const isList = Array.isArray(value);
  if (branches.some((branch) => isFreeForm(branch, isList ? 'array' : 'object'))) return;
  const names = namesIn(parts);
  const isClosed = !isList && !takesOtherKeys(parts);
  for (const [key, inner] of Object.entries(value)) {
    if (isClosed && !names.has(key))
      throw new ToolError(unknownArgument(`${path}.${key}`, [...names]), { status: 'invalid_arguments' });
    if (typeof inner !== 'object') continue;
    const described = parts.map((part) => {
      if (isList) return part.prefixItems?.[Number(key)] ?? part.items;
      return names.has(key) ? part.properties?.[key] : !part.patternProperties && part.additionalProperties;
    });
    const keyword = branches.length > 0 ? 'anyOf' : 'allOf';
    refuseUnknownKeys(inner, { [keyword]: described.filter(isRecord) }, `${path}.${key}`);
  }
}
