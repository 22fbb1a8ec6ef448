/** A number that a double would not give back as it was written. `JSON.stringify` prints its digits. */
export interface ExactNumber {
  readonly rawJSON: string;
}

const RAW = JSON as unknown as { rawJSON(text: string): ExactNumber; isRawJSON(value: unknown): boolean };

/** Finds every such number, and a little more: one that is long, ends in a zero, has an exponent or is tiny. */
const MAY_BE_EXACT = /[:,[]\s*(?:-0|-?\d(?:[\d.]{15}|\d*\.\d*0(?!\d)|[\d.]*[eE]|\.0{6}))/;

/** Where a JSON-RPC message holds its sender's own data. The protocol's own numbers must stay numbers. */
const DATA = [
  ['params', 'arguments'],
  ['params', 'data'],
  ['result', 'structuredContent'],
  ['result', '_meta'],
  ['result', 'result', 'structuredContent'],
  ['error', 'data'],
];

export function isExact(value: unknown): value is ExactNumber {
  return RAW.isRawJSON(value);
}

/** Whether some JSON may hold a number that parsing would change. */
export function mayBeExact(json: string): boolean {
  return MAY_BE_EXACT.test(json);
}

/** Parses JSON, and keeps every number digit for digit. */
export function parseExact(json: string): unknown {
  if (!mayBeExact(json)) return JSON.parse(json);
  return JSON.parse(json, (_key, value: unknown, context?: { source: string }) =>
    typeof value === 'number' && context && String(value) !== context.source
      ? RAW.rawJSON(context.source)
      : value,
  );
}

/** Parses a JSON-RPC message, and keeps the numbers in its arguments and results digit for digit. */
export function parseMessage(json: string): unknown {
  type Node = Record<string, unknown> | undefined;
  const message = JSON.parse(json) as Node;
  if (!mayBeExact(json)) return message;
  const at = (root: Node, path: readonly string[]): Node =>
    path.reduce((node, key) => node?.[key] as Node, root);
  let exact: Node;
  for (const path of DATA) {
    const [holder, key] = [at(message, path.slice(0, -1)), path.at(-1) as string];
    if (holder?.[key] === undefined) continue;
    exact ??= parseExact(json) as Node;
    holder[key] = at(exact, path);
  }
  return message;
}

/** A value with each exact number as a double, or as `convert` makes it. It is the same value if it has none. */
export function rounded<Value>(value: Value, convert: (digits: string) => unknown = Number): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (isExact(value)) return convert(value.rawJSON) as Value;
  let copy: Record<string, unknown> | undefined;
  for (const key in value) {
    const inner = rounded(value[key], convert);
    if (inner === value[key]) continue;
    copy ??= (Array.isArray(value) ? [...value] : { ...value }) as Record<string, unknown>;
    copy[key] = inner;
  }
  return (copy ?? value) as Value;
}
