import { ToolError } from '../errors.ts';
import type { JsonSchema } from '../schema/json-schema.ts';
import type { PlainSchema, Values } from '../schema/source.ts';
import { type Body, bodyFormatOf } from './body.ts';
import type { ParameterObject } from './document.ts';
import { asName, type Described } from './operations.ts';
import { standalone } from './schemas.ts';
import { asPairs, inHeader, inPath, textOf } from './styles.ts';
import { refuseUnknownKeys } from './unknown-keys.ts';

/** A request without its credentials, as JSON data: a plan holds it, a person reads it, and then it is sent. */
export interface ApiRequest {
  readonly method: string;
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: Body | undefined;
}

/** An operation's arguments, and the request that they make. */
export interface RequestMaker {
  readonly input: PlainSchema;
  make(args: Values): ApiRequest;
}

const PLACES = ['path', 'query', 'header', 'cookie'];
const PLACEHOLDER = /\{([^}]+)\}/g;
const TAKEN_NAMES = ['body', 'plan', 'reason'];
/** Headers that carry credentials, frame the message, or would make it another request than it seems. */
const NOT_FOR_MODELS =
  /^(accept|(proxy-)?authorization|cookie|host|connection|transfer-encoding|content-(type|length)|x-(http-)?method(-override)?)$/i;
/** Many documents list their key as a plain header. An idempotency key or a page's token is no credential. */
const KEY_HEADER =
  /^(x-)?(token|secret)$|(api|auth|access|private|client|security|subscription)[-_]?(key|token|secret)$/i;
const INVALID = { status: 'invalid_arguments' };

/** The parameters that a caller gives, by the name of their argument. */
function argumentsOf(
  { operation, details }: Described,
  isCredential: (parameter: ParameterObject) => boolean,
): Map<string, ParameterObject> {
  const declared = details.parameters ?? [];
  const inPath = [...new Set(Array.from(operation.path.matchAll(PLACEHOLDER), ([, name = '']) => name))].map(
    (name) => ({
      schema: { type: 'string' },
      ...declared.find((parameter) => parameter.in === 'path' && parameter.name === name),
      name,
      in: 'path',
      required: true,
    }),
  );
  const others = declared.filter(
    (parameter) =>
      parameter.in !== 'path' &&
      !isCredential(parameter) &&
      !(
        parameter.in === 'header' && [NOT_FOR_MODELS, KEY_HEADER].some((names) => names.test(parameter.name))
      ),
  );
  const named = new Map<string, ParameterObject>();
  for (const parameter of [...inPath, ...others]) {
    if (!PLACES.includes(parameter.in))
      throw new ToolError(
        `its parameter "${parameter.name}" is in "${parameter.in}", and not in a path, query, header or cookie`,
      );
    let name = asName(String(parameter.name)).slice(0, 56) || parameter.in;
    while (named.has(name) || TAKEN_NAMES.includes(name)) name += `_${parameter.in}`;
    named.set(name, parameter);
  }
  return named;
}

function schemaOf({ schema, content, description, in: place }: ParameterObject): JsonSchema {
  const own = Object.values(content ?? {})[0]?.schema ?? schema ?? { type: 'string' };
  // An id may have more digits than a JSON number keeps.
  const mayBeLong =
    own.type === 'integer' &&
    (own.format === 'int64' || (place === 'path' && !own.format)) &&
    !own.enum &&
    !(Number(own.maximum) <= Number.MAX_SAFE_INTEGER);
  const whole = mayBeLong ? { anyOf: [own, { type: 'string', pattern: '^\\d+$' }] } : own;
  return { ...whole, ...(description && { description }) };
}

/** JSON has rounded such a number by now, and an id that is nearly right is another thing's. */
function checkDigits(name: string, value: unknown): void {
  if (typeof value === 'object') for (const inner of Object.values(value ?? {})) checkDigits(name, inner);
  else if (Number.isInteger(value) && !Number.isSafeInteger(value))
    throw new ToolError(
      `"${name}" holds a number with too many digits to be sent exactly. Give it as a string, if the tool takes one.`,
      INVALID,
    );
}

/** Fills in a path. Some servers decode a slash before they route, so `..` is refused behind an encoded one too. */
function filledPath(template: string, fill: (name: string) => string): string {
  return template.replace(/[^/]+/g, (segment) => {
    let isEmpty = false;
    const filled = segment.replace(PLACEHOLDER, (_all, name: string) => {
      const text = fill(name);
      isEmpty ||= text === '';
      return text;
    });
    if (filled !== segment && (isEmpty || /(^|%2F|%5C)\.\.?($|%2F|%5C|%3B)/.test(filled)))
      throw new ToolError(
        `${segment} cannot be empty, or have "." or ".." as a step: that would name another path.`,
        INVALID,
      );
    return filled;
  });
}

/** Asks for JSON where there is a choice. */
function acceptOf({ details }: Described): string {
  const types = Object.entries(details.responses ?? {}).flatMap(([status, response]) =>
    status.startsWith('2') ? Object.keys(response?.content ?? {}) : [],
  );
  return types.find((type) => /^application\/json\b/.test(type)) ?? ([...new Set(types)].join(', ') || '*/*');
}

/** How an operation is called at `base`. One that cannot be is a `ToolError`, which says why. */
export function requestMaker(
  described: Described,
  base: URL,
  isCredential: (parameter: ParameterObject) => boolean,
): RequestMaker {
  const { method, path } = described.operation;
  const { requestBody } = described.details;
  const parameters = argumentsOf(described, isCredential);
  const isBodiless = ['GET', 'HEAD', 'OPTIONS'].includes(method);
  if (isBodiless && requestBody?.required)
    throw new ToolError(`it requires a body, which a ${method} cannot carry`);
  const format = isBodiless ? undefined : bodyFormatOf(described.details);
  const fields = [...parameters].map(([name, parameter]) => [name, schemaOf(parameter)]);
  const required = [...parameters].flatMap(([name, parameter]) => (parameter.required ? [name] : []));
  if (format)
    fields.push([
      'body',
      { ...(requestBody?.description && { description: requestBody.description }), ...format.schema },
    ]);
  if (format && requestBody?.required) required.push('body');
  const properties: Record<string, JsonSchema> = Object.fromEntries(fields);
  const input = standalone({
    type: 'object',
    properties,
    ...(required.length > 0 && { required }),
  }) as PlainSchema;
  const accept = acceptOf(described);
  // Documents tell operations on one path apart by a fragment, or by a fixed query.
  const [template = '', fixedQuery] = path.replace(/#.*/s, '').replace(/^\/?/, '/').split('?');

  function make(args: Values): ApiRequest {
    for (const [name, value] of Object.entries(args)) {
      checkDigits(name, value);
      refuseUnknownKeys(value, properties[name] ?? {}, name);
    }
    const given = [...parameters].flatMap(([key, parameter]) => {
      const value = Object.hasOwn(args, key) ? args[key] : undefined;
      if (value === undefined) return [];
      const isJson = Object.keys(parameter.content ?? {})[0]?.includes('json');
      const isLost = value === null || (!parameter.content && asPairs(key, value, parameter).length === 0);
      // Without its filter, a request for nothing would be one for everything.
      if (isLost && (parameter.required || method !== 'GET'))
        throw new ToolError(
          `"${key}" is empty, so the API would take it as not given. Give it a value${parameter.required ? '' : ', or leave it out'}.`,
          INVALID,
        );
      if (value === null) return [];
      return [
        { ...parameter, value: isJson ? JSON.stringify(value) : parameter.content ? textOf(value) : value },
      ];
    });
    const pairsIn = (place: string): string[] =>
      given.flatMap((one) => (one.in === place ? asPairs(one.name, one.value, one) : []));
    const fill = (name: string): string => {
      const one = given.find((other) => other.in === 'path' && other.name === name);
      return one ? inPath(name, one.value, one) : '';
    };
    const url = new URL(base);
    url.pathname = base.pathname.replace(/\/$/, '') + filledPath(template, fill);
    url.search = [
      base.search.slice(1),
      fixedQuery?.replace(PLACEHOLDER, (_all, name: string) => fill(name)),
      ...pairsIn('query'),
    ]
      .filter(Boolean)
      .join('&');

    const headers: Record<string, string> = { accept };
    for (const one of given.filter((other) => other.in === 'header')) {
      const text = inHeader(one.value, one);
      if (/[^\t -~]/.test(text))
        throw new ToolError(`The header ${one.name} takes one line of ASCII text.`, INVALID);
      headers[one.name.toLowerCase()] = text;
    }
    const cookie = pairsIn('cookie').join('; ');
    if (cookie) headers.cookie = cookie;
    if (!format || args.body === undefined) return { method, url: url.href, headers };
    return {
      method,
      url: url.href,
      headers: { ...headers, 'content-type': format.type },
      body: format.encode(args.body),
    };
  }
  return { input, make };
}
