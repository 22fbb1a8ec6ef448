import type { OutputUnit } from '@cfworker/json-schema';

/** One fault in a value. `code` is zod's. */
export interface Issue {
  readonly path: readonly PropertyKey[];
  readonly message: string;
  readonly code?: string | undefined;
}

/** The keywords whose error only says that the errors after it exist. */
const WRAPPER =
  /^(\$ref|\$recursiveRef|allOf|if|dependentSchemas|(pattern|additional|unevaluated|prefix)?(properties|items))$/i;
const UNION = /^(anyOf|oneOf)$/;
const CODES: Readonly<Record<string, string>> = {
  enum: 'invalid_value',
  const: 'invalid_value',
  anyOf: 'invalid_union',
  false: 'unrecognized_keys',
};
/** Only the first few are told, and each is compared with the others. */
const MOST_ERRORS = 200;

function issueOf({ keyword, instanceLocation, error }: OutputUnit): Issue {
  const path = instanceLocation
    .split('/')
    .slice(1)
    .map((step) => decodeURI(step).replaceAll('~1', '/').replaceAll('~0', '~'));
  const code = CODES[keyword];
  if (keyword === 'required')
    return { path: [...path, error.slice(error.indexOf('"') + 1, -2)], message: 'it is missing' };
  if (keyword === 'false') return { path, code, message: 'it is not allowed' };
  if (keyword === 'anyOf') return { path, code, message: 'it fits none of the choices' };
  const message = error
    .replace(/^Instance type "(\w+)" is invalid\. Expected (.*)\.$/, 'expected $2, received $1')
    .replace(/^Instance /, 'it ');
  return { path, code, message };
}

/** The faults behind a JSON Schema validator's errors, which also name every keyword on the way to each. */
export function issuesOf(errors: readonly OutputUnit[]): Issue[] {
  const own = errors.filter(({ keyword }) => !WRAPPER.test(keyword)).slice(0, MOST_ERRORS);
  const isInside = (inner: OutputUnit, outer: OutputUnit): boolean =>
    inner.instanceLocation.startsWith(`${outer.instanceLocation}/`);
  const isTold = (error: OutputUnit, index: number): boolean => {
    const others = own.filter((other) => other !== error);
    const here = others.filter(({ instanceLocation }) => instanceLocation === error.instanceLocation);
    const hasDeeper = others.some((other) => isInside(other, error));
    // The validator also takes a property with a fault for an unknown one.
    if (error.keyword === 'false') return !hasDeeper && here.every(({ keyword }) => keyword === 'false');
    // A fault within a union's value says more than the union, which says more than each branch that was not meant.
    if (UNION.test(error.keyword) && hasDeeper) return false;
    return !here.some((other) => UNION.test(other.keyword) && own.indexOf(other) < index);
  };
  const told = own.filter(isTold);
  return (told.length > 0 ? told : errors.slice(0, 1)).map(issueOf);
}
