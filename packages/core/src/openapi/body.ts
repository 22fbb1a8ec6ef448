import { ToolError } from '../errors.ts';
import type { JsonSchema } from '../schema/json-schema.ts';
import type { Values } from '../schema/source.ts';
import { isRecord } from '../text/json.ts';
import type { MediaObject, OperationObject, Serialization } from './document.ts';
import { asPairs, inHeader, percent, textOf } from './styles.ts';

/** Text, or bytes in base64. */
export type Content = { readonly text: string } | { readonly base64: string };

/** One field of a multipart body. */
export type Part = Content & { readonly name: string; readonly filename?: string; readonly type?: string };

/** A request's body, as JSON data that a plan can hold. */
export type Body = Content | { readonly parts: readonly Part[] };

/** How an operation takes its body. */
export interface BodyFormat {
  readonly type: string;
  /** The schema of the `body` argument. */
  readonly schema: JsonSchema;
  encode(value: unknown): Body;
}

const FORM = /^application\/x-www-form-urlencoded\b/i;
const MULTIPART = /^multipart\/form-data\b/i;
const JSON_TYPE = /[/+]json\s*(;|$)/i;
/** Best first. A merge patch fits the schema of its resource, which a JSON Patch does not. */
const PREFERRED = [
  /^application\/json\s*(;|$)/i,
  /merge-patch\+json/i,
  JSON_TYPE,
  /^\*\/\*$/,
  FORM,
  MULTIPART,
  /./,
];

const FILE: JsonSchema = {
  type: 'object',
  description: "A file's content, as either text or base64.",
  properties: { text: { type: 'string' }, base64: { type: 'string' }, filename: { type: 'string' } },
};

function isFile(schema: JsonSchema | undefined): boolean {
  return (
    schema?.format === 'binary' ||
    schema?.type === 'file' ||
    (!!schema?.contentMediaType && !schema.contentEncoding)
  );
}

function contentOf({ text, base64 }: Values): Content {
  if (typeof text === 'string' && base64 === undefined) return { text };
  try {
    if (text === undefined) return { base64: Uint8Array.fromBase64(base64 as string).toBase64() };
  } catch {
    // The advice below fits this too.
  }
  throw new ToolError('Give a file as either `text` or valid `base64`.', { status: 'invalid_arguments' });
}

function fieldsOf(value: unknown): [string, unknown][] {
  if (isRecord(value)) return Object.entries(value);
  throw new ToolError('`body` takes an object of fields.', { status: 'invalid_arguments' });
}

function serializationOf(name: string, { schema, encoding }: MediaObject): Serialization {
  const separators = schema?.properties?.[name]?.['x-separators'] as string[] | undefined;
  return { ...encoding?.[name], 'x-separators': separators };
}

function form(type: string, media: MediaObject): BodyFormat {
  const { schema = { type: 'object' } } = media;
  const pairsOf = ([name, value]: [string, unknown]): string[] => {
    const how = serializationOf(name, media);
    if (isRecord(value) && how.style === undefined && how.explode === undefined)
      return [`${percent(name)}=${percent(textOf(value))}`];
    return asPairs(name, value, how);
  };
  return { type, schema, encode: (value) => ({ text: fieldsOf(value).flatMap(pairsOf).join('&') }) };
}

function multipart(type: string, media: MediaObject): BodyFormat {
  const { schema = { type: 'object' }, encoding = {} } = media;
  const files = new Set<string>();
  function withFiles(node: JsonSchema): JsonSchema {
    const properties = Object.entries(node.properties ?? {}).map(([name, field]) => {
      if (!isFile(field) && !isFile(field.items)) return [name, field];
      files.add(name);
      const description = [field.description, FILE.description].filter(Boolean).join(' ');
      return [name, isFile(field) ? { ...FILE, description } : { ...field, items: FILE }];
    });
    const composed = ['allOf', 'anyOf', 'oneOf'].flatMap((keyword) =>
      Array.isArray(node[keyword]) ? [[keyword, node[keyword].map(withFiles)]] : [],
    );
    return { ...node, ...Object.fromEntries(composed), properties: Object.fromEntries(properties) };
  }
  function partOf(name: string, value: unknown): Part {
    if (!files.has(name) || !isRecord(value)) return { name, text: textOf(value) };
    const stated = encoding[name]?.contentType;
    const filename = String(value.filename ?? name);
    const type = stated && !/[,*]/.test(stated) ? stated : Bun.file(filename).type;
    return { name, filename, type, ...contentOf(value) };
  }
  function partsOf([name, field]: [string, unknown]): Part[] {
    const how = serializationOf(name, media);
    if (Array.isArray(field) && how.explode === false && !files.has(name))
      return [{ name, text: inHeader(field, how) }];
    return [field].flat().map((item) => partOf(name, item));
  }
  const encode = (value: unknown): Body => ({ parts: fieldsOf(value).flatMap(partsOf) });
  return { type, schema: withFiles(schema), encode };
}

/** The best of the formats in which an operation takes a body, if it takes one. */
export function bodyFormatOf({ requestBody }: OperationObject): BodyFormat | undefined {
  const types = Object.keys(requestBody?.content ?? {});
  const type = PREFERRED.flatMap((pattern) => types.filter((offered) => pattern.test(offered)))[0];
  if (type === undefined) return undefined;
  const media = requestBody?.content?.[type] ?? {};
  const { schema } = media;
  const exactType = (otherwise: string): string => (type.includes('*') ? otherwise : type);
  if (FORM.test(type)) return form(type, media);
  if (MULTIPART.test(type)) return multipart(type, media);
  if (JSON_TYPE.test(type) || (type === '*/*' && schema && !isFile(schema)))
    return {
      type: exactType('application/json'),
      schema: schema ?? {},
      encode: (value) => ({ text: JSON.stringify(value) }),
    };
  if (isFile(schema) || !/^text\/|xml|yaml|json/i.test(type))
    return {
      type: exactType('application/octet-stream'),
      schema: FILE,
      encode: (value) => contentOf(value as Values),
    };
  const text = schema?.type === 'string' ? schema : { type: 'string', description: `The body, as ${type}.` };
  return { type: exactType('text/plain'), schema: text, encode: (value) => ({ text: String(value) }) };
}

function bytesOf(content: Content): string | Uint8Array<ArrayBuffer> {
  return 'text' in content ? content.text : Uint8Array.fromBase64(content.base64);
}

/** A body as `fetch` takes it. */
export function sendable(body: Body): string | Uint8Array<ArrayBuffer> | FormData {
  if (!('parts' in body)) return bytesOf(body);
  const data = new FormData();
  for (const part of body.parts) {
    if (part.filename === undefined) data.append(part.name, bytesOf(part) as string);
    else data.append(part.name, new Blob([bytesOf(part)], { type: part.type ?? '' }), part.filename);
  }
  return data;
}
