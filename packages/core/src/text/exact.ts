/** A number that a double would not give back as it was written. `JSON.stringify` prints its digits. */
export interface ExactNumber {
  readonly rawJSON: string;
}

const RAW = JSON as unknown as { rawJSON(text: string): ExactNumber; isRawJSON(value: unknown): boolean };

/** Finds every such number, and a little more: one that is long, ends in a zero, has an exponent or is tiny. */
const MAY_BE_EXACT = /[:,[]\s*(?:-0|-?\d(?:[\d.]{15}|\d*\.\d*0(?!\d)|[\d.]*[eE]|\.0{6}))/;

/**
 * Where a JSON-RPC message holds its sender's own data. The protocol's own numbers must stay numbers.
 * A `*` is each value of an object, and a `#` each item of a list.
 */
const DATA = [
  'params.arguments',
  'params.data',
  'params.requestedSchema',
  'params.tools',
  'params.messages',
  'params.inputResponses',
  'result.structuredContent',
  'result._meta',
  'result.tools',
  'result.content.*',
  'result.content.#.input',
  'result.content.#._meta',
  'result.inputRequests.*.params.requestedSchema',
  'result.result.structuredContent',
  'error.data',
].map((path) => path.split('.'));

/** The notifications that hold numbers of the protocol's own. Any other is all data. */
const OF_THE_PROTOCOL = /^notifications\/(progress|cancelled|tasks|subscriptions)\b/;

export function isExact(value: unknown): value is ExactNumber {
  return (value as Partial<ExactNumber> | null | undefined)?.rawJSON !== undefined && RAW.isRawJSON(value);
}

/** Whether some JSON may hold a number that parsing would change. */
export function mayBeExact(json: string): boolean {
  return MAY_BE_EXACT.test(json);
}

/** Parses JSON, and keeps every number digit for digit. */
export function parseExact(json: string): unknown {
  // A number that stands alone has nothing before it to be found by.
  if (!mayBeExact(json) && !/^\s*-?\d/.test(json)) return JSON.parse(json);
  return JSON.parse(json, (_key, value: unknown, context?: { source: string }) =>
    typeof value === 'number' && context && String(value) !== context.source
      ? RAW.rawJSON(context.source)
      : value,
  );
}

type Node = Record<string, unknown>;

/** Replaces what is at a path with what `exact` gives for the same place. */
function restore(node: unknown, [step = '', ...rest]: readonly string[], exact: () => unknown): void {
  if (typeof node !== 'object' || node === null) return;
  for (const key of step === (Array.isArray(node) ? '#' : '*') ? Object.keys(node) : [step]) {
    if (!Object.hasOwn(node, key)) continue;
    const inner = (): unknown => (exact() as Node)[key];
    if (rest.length > 0) restore((node as Node)[key], rest, inner);
    else (node as Node)[key] = inner();
  }
}

/** Parses a JSON-RPC message, and keeps the numbers in its arguments, results and schemas digit for digit. */
export function parseMessage(json: string): unknown {
  const message = JSON.parse(json) as Node | null;
  if (!mayBeExact(json)) return message;
  let parsed: unknown;
  const exact = (): unknown => {
    parsed ??= parseExact(json);
    return parsed;
  };
  const isData =
    typeof message?.method === 'string' && !('id' in message) && !OF_THE_PROTOCOL.test(message.method);
  try {
    for (const path of isData ? [['params', '*']] : DATA) restore(message, path, exact);
  } catch (error) {
    // It is too deep to revive, and so is refused later. Its id still has to reach whoever waits for it.
    if (!(error instanceof RangeError)) throw error;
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
