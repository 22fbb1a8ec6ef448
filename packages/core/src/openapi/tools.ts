import type { ContentBlock } from '../define/content.ts';
import type { BaseContext } from '../define/context.ts';
import { tool } from '../define/tool.ts';
import type { Tool } from '../define/tool-definition.ts';
import { messageOf, ToolError } from '../errors.ts';
import { printable } from '../text/printable.ts';
import { parseDuration } from '../text/quantities.ts';
import { baseUrlOf } from './base-url.ts';
import { credentialsFor, present, type Supplied } from './credentials.ts';
import {
  type ApiDocument,
  type DocumentSource,
  locationOf,
  type ParameterObject,
  readDocument,
} from './document.ts';
import { type Described, operationsOf } from './operations.ts';
import { checkOptions, isIncluded, type OpenApiOptions, overrideOf } from './options.ts';
import { questionFor } from './question.ts';
import { type ApiRequest, type RequestMaker, requestMaker } from './request.ts';
import { send } from './send.ts';

const LONGEST_DESCRIPTION = 2000;
const IDEMPOTENT = ['GET', 'HEAD', 'OPTIONS', 'PUT', 'DELETE'];

function descriptionOf({ operation: { method, path, deprecated }, details }: Described): string {
  const prose = [...new Set([details.summary, details.description])].filter(Boolean).join('\n').trim();
  const cut =
    prose.length > LONGEST_DESCRIPTION ? `${prose.slice(0, LONGEST_DESCRIPTION).toWellFormed()}…` : prose;
  return [cut, `${method} ${path}${deprecated ? ' (deprecated)' : ''}`].filter(Boolean).join('\n');
}

/** Tells the parameters that are the server's to send: an API key, and whatever the options set. */
function credentialTest(
  document: ApiDocument,
  { headers, query }: OpenApiOptions,
): (parameter: ParameterObject) => boolean {
  const keyOf = ({ in: place, name }: { in?: string; name?: string }): string =>
    `${place} ${place === 'header' ? String(name).toLowerCase() : name}`;
  const setIn = (place: string, values?: Supplied): { in: string; name: string }[] =>
    Object.keys(typeof values === 'function' ? {} : present(values)).map((name) => ({ in: place, name }));
  const schemes = Object.values(document.components?.securitySchemes ?? {});
  const keys = new Set([...schemes, ...setIn('header', headers), ...setIn('query', query)].map(keyOf));
  return (parameter) => keys.has(keyOf(parameter));
}

function toolFor(
  described: Described,
  base: URL,
  { input, make }: RequestMaker,
  options: OpenApiOptions,
): Tool {
  const { operation } = described;
  const { name, description, effect, allow, ...terms } = overrideOf(options, operation);
  const timeoutMs = parseDuration(String(options.timeout ?? '30s'));
  const { maxReplyBytes = 100_000 } = options;

  async function run(request: ApiRequest, { user, signal }: BaseContext): Promise<ContentBlock[]> {
    // A plan can outlive a restart, and today's credentials are for today's address.
    if (new URL(request.url).origin !== base.origin)
      throw new ToolError(
        "The API's address has changed since this was planned, so nothing was sent. Call again.",
      );
    const credentials = await credentialsFor(user, options).catch((error: unknown) => {
      throw new ToolError(
        `The API's credentials could not be had, so nothing was sent: ${messageOf(error)}`,
        { sent: false },
      );
    });
    return send(request, { credentials, isChange: effect !== 'read-only', timeoutMs, maxReplyBytes, signal });
  }

  let draft = tool(name ?? operation.name)
    .describe(description ?? descriptionOf(described))
    .tags(...operation.tags)
    .openWorld()
    .input(input);
  if (allow) draft = draft.allow(allow);
  if (IDEMPOTENT.includes(operation.method)) draft = draft.idempotent();
  if (effect === 'read-only') return draft.readOnly().run((args, ctx) => run(make(args), ctx));
  if (effect === 'additive') return draft.additive().run((args, ctx) => run(make(args), ctx));
  return draft
    .destructive()
    .plan((args) => make(args))
    .confirm((request) => ({ ...terms, ...questionFor(request) }))
    .apply((request, _args, ctx) => run(request, ctx));
}

/**
 * Makes a tool of each operation in an OpenAPI document. A GET reads. Any other method first shows its request to a
 * person, and is recorded.
 *
 * @example
 * ```ts
 * import { defineServer, secret } from '@askfirst/core';
 * import { openApiTools } from '@askfirst/core/openapi';
 * import * as z from 'zod';
 *
 * export default defineServer({
 *   name: 'shop',
 *   version: '1.0.0',
 *   options: { token: secret(z.string()) },
 *   setup: async ({ token }) => ({
 *     tools: await openApiTools('https://shop.example.com/openapi.json', {
 *       headers: { Authorization: `Bearer ${token}` },
 *     }),
 *   }),
 * });
 * ```
 */
export async function openApiTools(source: DocumentSource, options: OpenApiOptions = {}): Promise<Tool[]> {
  const document = await readDocument(source);
  const all = operationsOf(document);
  if (all.length === 0) throw new ToolError('The OpenAPI document has no operations.');
  checkOptions(
    options,
    all.map(({ operation }) => operation),
  );
  const included = all.filter(({ operation }) => isIncluded(options, operation));
  if (included.length === 0)
    throw new ToolError("`include` leaves none of the OpenAPI document's operations.");
  const isCredential = credentialTest(document, options);
  return included.flatMap((described) => {
    const base = baseUrlOf(described.details.servers?.[0], locationOf(source), options);
    let maker: RequestMaker;
    try {
      maker = requestMaker(described, base, isCredential);
    } catch (error) {
      // Large documents have faults, and one of them should not take every other tool away.
      console.error(printable(`The operation ${described.operation.id} gets no tool: ${messageOf(error)}.`));
      return [];
    }
    return [toolFor(described, base, maker, options)];
  });
}
