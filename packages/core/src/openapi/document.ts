import { resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { $RefParser, type FileInfo, type ParserOptions } from '@apidevtools/json-schema-ref-parser';
import { CORE_SCHEMA, load, mergeTag } from 'js-yaml';
import { messageOf, ToolError } from '../errors.ts';
import { expandHome } from '../process/home.ts';
import type { JsonSchema } from '../schema/json-schema.ts';
import { isRecord } from '../text/json.ts';

const DOWNLOAD_TIMEOUT_MS = 30_000;

/** How a value is written in a URL, a header or a form. */
export interface Serialization {
  readonly style?: string | undefined;
  readonly explode?: boolean | undefined;
  /** What stands between the items of a Swagger 2 list, and of the lists within it. */
  readonly 'x-separators'?: readonly string[] | undefined;
}

export interface MediaObject {
  readonly schema?: JsonSchema;
  readonly encoding?: Readonly<Record<string, Serialization & { readonly contentType?: string }>>;
}

export interface ParameterObject extends Serialization {
  readonly name: string;
  readonly in: string;
  readonly description?: string | undefined;
  readonly required?: boolean | undefined;
  readonly schema?: JsonSchema | undefined;
  readonly content?: Readonly<Record<string, MediaObject>> | undefined;
}

export interface ServerObject {
  readonly url: string;
  readonly variables?: Readonly<Record<string, { readonly default: string }>>;
}

export interface OperationObject {
  readonly operationId?: string;
  readonly summary?: string;
  readonly description?: string;
  readonly deprecated?: boolean;
  readonly tags?: readonly string[];
  readonly servers?: readonly ServerObject[];
  readonly parameters?: readonly ParameterObject[];
  readonly requestBody?: {
    readonly description?: string;
    readonly required?: boolean;
    readonly content?: Readonly<Record<string, MediaObject>>;
  };
  readonly responses?: Readonly<Record<string, { readonly content?: object } | null>>;
}

/** The parts of an OpenAPI 3 document that are read here. References are resolved, so its schemas may have cycles. */
export interface ApiDocument {
  readonly servers?: readonly ServerObject[];
  readonly paths?: Readonly<Record<string, (OperationObject & Record<string, unknown>) | null>>;
  readonly components?: {
    readonly securitySchemes?: Readonly<Record<string, { readonly in?: string; readonly name?: string }>>;
  };
}

/** A path, a `file:`, `http:` or `https:` URL, or the parsed document. */
export type DocumentSource = string | URL | object;

/** Where a document is kept. A parsed one is nowhere. */
export function locationOf(source: DocumentSource): URL | undefined {
  if (source instanceof URL) return source;
  if (typeof source !== 'string') return undefined;
  return (/^(https?|file):/i.test(source) && URL.parse(source)) || pathToFileURL(resolve(expandHome(source)));
}

function parse({ data }: FileInfo): unknown {
  const text =
    typeof data === 'string' ? data : new TextDecoder('utf-8', { fatal: true }).decode(data as Buffer);
  // JSON is YAML too, but its own parser is many times faster.
  return /^\s*\{\s*"/.test(text) ? JSON.parse(text) : load(text, { schema: CORE_SCHEMA.withTags(mergeTag) });
}

async function download(url: string): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

/** A document's schemas reach the model, so one from the web may refer neither to local files nor to other hosts. */
function readingFrom(location: URL | undefined): ParserOptions {
  const isFile = location?.protocol === 'file:';
  const read = ({ url }: FileInfo): Promise<Buffer> => {
    if (location && !isFile && URL.parse(url)?.origin === location.origin) return download(url);
    throw new Error(`it refers to ${url}, which is not kept with it. Bundle the two into one document`);
  };
  return {
    mutateInputSchema: false,
    parse: { json: false, text: false, binary: false, yaml: { order: 1, canParse: true, parse } },
    resolve: {
      ...(!isFile && { file: false }),
      http: { order: 200, canRead: ({ url }: FileInfo) => !isFile || /^https?:/i.test(url), read },
    },
  } as ParserOptions;
}

const SEPARATORS: Readonly<Record<string, string>> = { ssv: ' ', tsv: '\t', pipes: '|' };

function separatorsOf(list: JsonSchema | undefined): string[] {
  if (list?.type !== 'array') return [];
  return [SEPARATORS[String(list.collectionFormat)] ?? ',', ...separatorsOf(list.items)];
}

/**
 * The converter takes the first scheme or else `http`. It also drops each `collectionFormat` that OpenAPI 3 has no style
 * for, and a form's default one, but it keeps extensions.
 */
async function fromSwagger(
  document: Record<string, unknown>,
  location: URL | undefined,
): Promise<Record<string, unknown>> {
  const { upgradeFromTwoToThree } = await import('@scalar/openapi-upgrader/2.0-to-3.0');
  const listed = [document.schemes ?? []].flat();
  const isPlain = listed.length > 0 ? !listed.includes('https') : location?.protocol === 'http:';
  const spelledOut = JSON.parse(JSON.stringify(document), (_key, value) =>
    typeof value?.in === 'string' && value.type === 'array'
      ? {
          ...value,
          collectionFormat: value.collectionFormat === 'multi' ? 'multi' : 'csv',
          'x-separators': separatorsOf(value),
        }
      : value,
  );
  return upgradeFromTwoToThree({ ...spelledOut, swagger: '2.0', schemes: [isPlain ? 'http' : 'https'] });
}

async function read(source: DocumentSource, location: URL | undefined): Promise<ApiDocument> {
  const options = readingFrom(location);
  const given = location ? (location.protocol === 'file:' ? fileURLToPath(location) : location.href) : source;
  let whole: Record<string, unknown> = (await $RefParser.bundle(given, options)) as Record<string, unknown>;
  if (/^2(\.0)?$/.test(String(whole.swagger))) whole = await fromSwagger(whole, location);
  if (!/^3(\.|$)/.test(String(whole.openapi)))
    throw new Error('it has no "openapi: 3.x" or "swagger: 2.0" at its top');
  if (!isRecord(whole.paths)) throw new Error('it has no "paths"');
  return (await $RefParser.dereference(whole, { ...options, mutateInputSchema: true })) as ApiDocument;
}

/** Reads a document in JSON or YAML, with the files that it refers to. Swagger 2 is converted. */
export async function readDocument(source: DocumentSource): Promise<ApiDocument> {
  if (typeof source === 'string' && /\n|^\s*\{/.test(source))
    throw new ToolError("Give the OpenAPI document's path or URL, or the parsed object, and not its text.");
  const location = locationOf(source);
  return read(source, location).catch((error: unknown) => {
    const name = location ? ` ${source}` : '';
    throw new ToolError(
      `The OpenAPI document${name} cannot be used: ${messageOf(error).replace(/\.$/, '')}.`,
    );
  });
}
