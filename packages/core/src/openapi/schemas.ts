import { checkable } from '../schema/foreign.ts';
import type { JsonSchema } from '../schema/json-schema.ts';
import { isRecord } from '../text/json.ts';
import { takesOtherKeys } from './unknown-keys.ts';

/** The keywords that are passed on, by what they hold. Examples and extensions only cost tokens. */
const PLAIN = new Set(
  `type enum const default required nullable readOnly deprecated pattern minLength maxLength minimum maximum
  exclusiveMinimum exclusiveMaximum minItems maxItems uniqueItems minProperties maxProperties dependentRequired`.split(
    /\s+/,
  ),
);
const NESTED = new Set('items additionalProperties propertyNames contains not if then else'.split(' '));
const LISTS = new Set(['allOf', 'anyOf', 'oneOf', 'prefixItems']);
const BY_NAME = new Set(['properties', 'patternProperties']);

const TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'];

/** Past this many schemas, one that is used twice is written once. Written out, a few dozen can make billions. */
const MOST_INLINED = 2000;
/** Past this many schemas, only the outer ones keep their descriptions. */
const MOST_DESCRIBED = 200;
const DESCRIBED_DEPTH = 3;

function childrenOf(node: JsonSchema): JsonSchema[] {
  return Object.entries(node)
    .flatMap(([keyword, value]): unknown[] => {
      if (BY_NAME.has(keyword)) return Object.values(value ?? {});
      return NESTED.has(keyword) || LISTS.has(keyword) ? [value].flat() : [];
    })
    .filter(isRecord);
}

/** The schemas that must be referred to, and the number of distinct ones. Some clients reject any `$ref`. */
function survey(root: JsonSchema): { referred: Set<JsonSchema>; count: number } {
  const recursive = new Set<JsonSchema>();
  const repeated = new Set<JsonSchema>();
  // The size is undefined while a schema is being visited.
  const sizes = new Map<JsonSchema, number | undefined>();
  function sizeOf(node: JsonSchema): number {
    if (!sizes.has(node)) {
      sizes.set(node, undefined);
      sizes.set(
        node,
        childrenOf(node).reduce((sum, child) => sum + sizeOf(child), 1),
      );
    } else if (sizes.get(node) === undefined) recursive.add(node);
    else if (sizes.get(node) !== 1) repeated.add(node);
    return sizes.get(node) ?? 1;
  }
  const isHuge = sizeOf(root) > MOST_INLINED;
  return { referred: isHuge ? recursive.union(repeated) : recursive, count: sizes.size };
}

/** Makes the differences of OpenAPI's dialect plain, in a copy of `node`. */
function adapted(copy: JsonSchema, node: JsonSchema, isBranch: boolean): JsonSchema {
  // No value has a type such as `int`, and clients refuse a tool that lists one.
  if (typeof copy.type === 'string' && !TYPES.includes(copy.type)) delete copy.type;
  // The server fills these in, and requires them only of its own replies.
  if (Array.isArray(copy.required))
    copy.required = copy.required.filter((name) => !node.properties?.[name]?.readOnly);
  // Unknown keys are refused where properties are listed, which is wrong for a list that is only a part.
  if (copy.properties && (isBranch || takesOtherKeys([node]))) copy.additionalProperties ??= true;
  if (!copy.nullable) return copy;
  const { nullable: _nullable, ...rest } = copy;
  if (!rest.type || rest.allOf || rest.anyOf || rest.oneOf) return { anyOf: [rest, { type: 'null' }] };
  return { ...copy, ...(rest.enum && { enum: [...new Set([...rest.enum, null])] }) };
}

/** An OpenAPI schema, which may have cycles, as a JSON Schema that stands alone. */
export function standalone(root: JsonSchema): JsonSchema {
  const { referred, count } = survey(root);
  const names = new Map<JsonSchema, string>();
  const definitions: Record<string, JsonSchema> = {};

  function convert(node: unknown, depth: number, isBranch = false): unknown {
    if (!isRecord(node)) return typeof node === 'boolean' ? node : {};
    if (!referred.has(node)) return written(node, depth, isBranch);
    if (!names.has(node)) {
      const name = `schema${names.size + 1}`;
      names.set(node, name);
      definitions[name] = written(node, depth, true);
    }
    return {
      ...(node.type && !node.nullable ? { type: node.type } : {}),
      $ref: `#/$defs/${names.get(node)}`,
    };
  }

  function written(node: JsonSchema, depth: number, isBranch: boolean): JsonSchema {
    const copy: JsonSchema = {};
    for (const [keyword, value] of Object.entries(node)) {
      if (PLAIN.has(keyword)) copy[keyword] = value;
      else if (NESTED.has(keyword)) copy[keyword] = convert(value, depth + 1);
      else if (LISTS.has(keyword) && Array.isArray(value))
        copy[keyword] = value.map((part) => convert(part, depth, true));
      else if (BY_NAME.has(keyword) && isRecord(value))
        copy[keyword] = Object.fromEntries(
          Object.entries(value).map(([name, field]) => [name, convert(field, depth + 1)]),
        );
    }
    // The API judges formats itself, and the model still needs to know them.
    const format = node.type === 'string' && node.format && `Format: ${node.format}.`;
    const description = [node.description, format].filter(Boolean).join(' ');
    const isDescribed = description && (count <= MOST_DESCRIBED || depth < DESCRIBED_DEPTH);
    return { ...adapted(copy, node, isBranch), ...(isDescribed && { description }) };
  }

  const schema = written(root, 0, false);
  return checkable(names.size > 0 ? { ...schema, $defs: definitions } : schema) as JsonSchema;
}
