import { isRecord } from '../text/json.ts';

/** Keywords whose values are data, and keywords whose values are schemas by name. */
const DATA = ['const', 'enum', 'default', 'examples'];
const BY_NAME = ['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions'];

function compiles(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, 'u'));
  } catch {
    return false;
  }
}

/**
 * Another server's schema, less what cannot be judged here as that server would judge it: formats, patterns in
 * another dialect, and keywords that are `null`. That server still checks them, and nothing valid is refused here.
 */
export function checkable(node: unknown): unknown {
  if (Array.isArray(node)) return node.map(checkable);
  if (!isRecord(node)) return node;
  const copy: Record<string, unknown> = {};
  for (const [keyword, value] of Object.entries(node)) {
    if (DATA.includes(keyword) && (keyword !== 'enum' || value !== null)) copy[keyword] = value;
    else if (BY_NAME.includes(keyword) && isRecord(value))
      copy[keyword] = Object.fromEntries(
        Object.entries(value).map(([name, inner]) => [name, checkable(inner)]),
      );
    else if (value !== null) copy[keyword] = checkable(value);
  }
  delete copy.format;
  // Draft 4 and OpenAPI 3.0 spell these their own way, and servers mix them into any draft.
  for (const [exclusive, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (typeof copy[exclusive] !== 'boolean') continue;
    if (copy[exclusive] && copy[bound] !== undefined)
      copy.allOf = [copy.allOf ?? [], { not: { type: 'number', enum: [copy[bound]] } }].flat();
    delete copy[exclusive];
  }
  if (typeof copy.required === 'boolean') delete copy.required;
  if (copy.nullable === true && copy.type) copy.type = [copy.type, 'null'].flat();
  if (typeof copy.pattern === 'string' && !compiles(copy.pattern)) delete copy.pattern;
  if (!Object.keys(copy.patternProperties ?? {}).every(compiles)) {
    delete copy.patternProperties;
    delete copy.additionalProperties;
  }
  // Without their formats, a value may fit several branches.
  const { oneOf, ...others } = copy;
  return oneOf && !copy.anyOf ? { ...others, anyOf: oneOf } : copy;
}
