import { type JsonSchema, resolved, typesOf } from './json-schema.ts';
import type { Values } from './source.ts';

/** Whether a value is meant for this branch of a union: it has the branch's required keys and constants. */
function admits(branch: JsonSchema, kind: string, value: Values): boolean {
  if (!typesOf(branch).includes(kind) || branch.required?.some((name) => value[name] === undefined))
    return false;
  return Object.entries(branch.properties ?? {}).every(([name, field]) => {
    const allowed = field.const === undefined ? field.enum : [field.const];
    return value[name] === undefined || (allowed?.includes(value[name]) ?? true);
  });
}

/** The schema that an object or array is meant for, through references and unions. */
function meant(value: object, schema: JsonSchema, root: JsonSchema): JsonSchema | undefined {
  const kind = Array.isArray(value) ? 'array' : 'object';
  const node = resolved(schema, root);
  if (node.type === kind) return node;
  const branch = (node.anyOf ?? node.oneOf)?.find((one) =>
    admits(resolved(one, root), kind, value as Values),
  );
  return branch && meant(value, branch, root);
}

function childOf(node: JsonSchema, name: string | number): JsonSchema | boolean {
  if (node.type === 'array') return node.prefixItems?.[Number(name)] ?? (node.items || true);
  if (node.properties && Object.hasOwn(node.properties, name)) return node.properties[name] ?? true;
  return node.patternProperties ? true : (node.additionalProperties ?? true);
}

/** What a caller is told of a key that its object does not take. */
export function unknownArgument(path: string, valid: readonly string[]): string {
  return `Unknown argument ${JSON.stringify(path.slice(0, 80))}. Valid ones: ${valid.join(', ') || 'none'}.`;
}

/** Libraries drop unknown keys, and dropping a misspelt `dry_run` turns a preview into the real thing. */
export function findUnknown(given: Values, root: JsonSchema, most: number): string[] {
  const problems: string[] = [];
  function visit(value: object, schema: JsonSchema, path: string): void {
    const node = meant(value, schema, root);
    if (!node) return;
    // Making a string of each index would take most of the time for a long list.
    for (const name of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      if (problems.length >= most) return;
      const inner = (value as Values)[name];
      const child = childOf(node, name);
      if (child === false) problems.push(unknownArgument(path + name, Object.keys(node.properties ?? {})));
      else if (child !== true && typeof inner === 'object' && inner !== null)
        visit(inner, child, `${path}${name}.`);
    }
  }
  visit(given, root, '');
  return problems;
}

function rejectsNull(schema: JsonSchema, root: JsonSchema): boolean {
  const node = resolved(schema, root);
  const branches = node.anyOf ?? node.oneOf;
  if (node.type) return ![node.type].flat().includes('null');
  if (branches) return branches.every((branch) => rejectsNull(branch, root));
  return node.enum ? !node.enum.includes(null) : node.const !== undefined && node.const !== null;
}

/** Some clients send `null` for each optional field that was left out. This leaves those out again. */
export function withoutNulls<T>(value: T, schema: JsonSchema, root: JsonSchema = schema): T {
  const node = typeof value === 'object' && value !== null ? meant(value, schema, root) : undefined;
  if (!node) return value;
  let result = value as Values;
  for (const name of Object.keys(result)) {
    const inner = (value as Values)[name];
    const child = typeof inner === 'object' && childOf(node, name);
    if (typeof child !== 'object') continue;
    const isOptional = Object.hasOwn(node.properties ?? {}, name) && !node.required?.includes(name);
    const kept =
      inner === null && isOptional && rejectsNull(child, root) ? undefined : withoutNulls(inner, child, root);
    if (kept === inner) continue;
    if (result === value) result = (Array.isArray(value) ? [...value] : { ...value }) as Values;
    if (kept === undefined) delete result[name];
    else result[name] = kept;
  }
  return result as T;
}
