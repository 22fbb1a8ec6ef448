import { RoundContext } from '../ask/context.ts';
import type { ResourceContent } from '../define/content.ts';
import type { User } from '../define/context.ts';
import { checkKeys } from '../define/keys.ts';
import type { ResourceResult } from '../define/middleware.ts';
import type { ResourceDefinition, ResourceReply } from '../define/resource.ts';
import { ToolError } from '../errors.ts';
import type { Values } from '../schema/fields.ts';
import type { Target } from './pipeline.ts';
import { allows, type ResourceEntry } from './registry.ts';
import type { Runtime } from './runtime.ts';
import { refusedBy } from './tools.ts';

/** What the protocol has in a resource's entry and in its contents. */
const ENTRY_KEYS = {
  uri: true,
  name: true,
  title: true,
  description: true,
  mimeType: true,
  size: true,
  annotations: true,
  icons: true,
  _meta: true,
};
const CONTENT_KEYS = { uri: true, mimeType: true, text: true, blob: true, _meta: true };

/** A URI names nothing. */
export class NoSuchResource extends ToolError {
  readonly uri: string;

  constructor(runtime: Runtime, uri: string, user: User) {
    const known = allowedResources(runtime, user).map(({ resource }) => resource.uri);
    super(`Resource not found: ${uri}.${known.length > 0 ? ` This server has: ${known.join(', ')}.` : ''}`);
    this.uri = uri;
  }
}

function allowedResources({ registry }: Runtime, user: User): ResourceEntry[] {
  return [...registry.resources.values()].filter((entry) => allows(entry, user));
}

function toContents(
  resource: ResourceDefinition,
  uri: string,
  reply: NonNullable<ResourceReply>,
): ResourceContent[] {
  const parts =
    typeof reply === 'string'
      ? [{ text: reply }]
      : reply instanceof Uint8Array
        ? [{ blob: reply.toBase64() }]
        : [reply].flat();
  for (const part of parts) checkKeys(part, CONTENT_KEYS, `resource ${resource.uri}`);
  return parts.map((part) => ({ uri, mimeType: resource.draft.mimeType, ...part }));
}

/** A read of a resource: one of the server's own, or else its relay's. */
export function resourceTarget(runtime: Runtime, uri: string, user: User): Target {
  const { registry, relay, scope } = runtime;
  const found = registry.resource(uri);
  if (!found && !relay) throw new NoSuchResource(runtime, uri, user);
  const resource = found?.entry.resource;
  return {
    kind: 'resource',
    name: uri,
    effect: 'read-only',
    entry: found?.entry ?? { scope, rules: [] },
    args: found?.matched ?? {},
    asks: resource?.draft.asks ?? 1,
    subject: `resource ${resource?.uri ?? uri}`,
    relays: !found,
    async handle(round) {
      const ctx = new RoundContext(round);
      let result: ResourceResult | undefined;
      if (resource) {
        let params: Values;
        try {
          params = resource.params.parse(found.matched);
        } catch (error) {
          return refusedBy(error);
        }
        const reply = await resource.read(params, ctx);
        result = reply === undefined ? reply : { contents: toContents(resource, uri, reply) };
      } else result = await relay?.read(uri, ctx);
      if (!result) throw new NoSuchResource(runtime, uri, user);
      return { status: 'done', kind: 'resource', result };
    },
  };
}

/** The resources that a user may read: the fixed ones, and what each template's `.list()` names. */
export async function listResources(runtime: Runtime, user: User): Promise<Values[]> {
  const lists = allowedResources(runtime, user).map(
    async ({ resource: { uri, isTemplate, listing, draft } }) => {
      if (!isTemplate) return [{ uri, ...listing }];
      const entries = (await draft.list?.()) ?? [];
      for (const entry of entries) checkKeys(entry, ENTRY_KEYS, `.list of resource ${uri}`);
      return entries.map((entry) => ({ mimeType: draft.mimeType, ...entry }));
    },
  );
  return (await Promise.all([...lists, runtime.relay?.list('resources', user) ?? []])).flat();
}

/** The templates that a user may read. */
export async function listTemplates(runtime: Runtime, user: User): Promise<Values[]> {
  const own = allowedResources(runtime, user).flatMap(({ resource: { uri, isTemplate, listing } }) =>
    isTemplate ? [{ uriTemplate: uri, ...listing }] : [],
  );
  return [...own, ...((await runtime.relay?.list('resourceTemplates', user)) ?? [])];
}
