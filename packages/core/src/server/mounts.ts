import type { Host, Migration } from '../define/host.ts';
import { checkKeys, type Keys } from '../define/keys.ts';
import type { Relay } from '../define/relay.ts';
import type { Mount, Offer, ServerDefinition } from '../define/server.ts';
import { DefinitionError } from '../errors.ts';
import type { Upstream } from '../proxy/upstream.ts';
import type { Scope } from '../registry/registry.ts';
import type { Values } from '../schema/fields.ts';
import { createHost } from './host.ts';
import { Options } from './options.ts';
import { placeOf, type ServerState } from './state.ts';

const DEEPEST_MOUNT = 8;
const OFFER_KEYS: Keys<Offer> = {
  tools: true,
  resources: true,
  prompts: true,
  use: true,
  mounts: true,
  relay: true,
  instructions: true,
};

/** A server that has been set up: the outermost one, or one that is mounted in it. */
export interface Part {
  readonly definition: ServerDefinition;
  readonly scope: Scope;
  readonly options: Values;
  readonly host: Host;
  readonly offer: Offer;
  /** The connection, if it is a server in another process. */
  readonly upstream?: Upstream | undefined;
}

function tablesOf(migrations: readonly Migration[] = []): string[] {
  const text = migrations.map((step) => (typeof step === 'string' ? step : step.sqlite)).join(';');
  const made = text.matchAll(/\bCREATE\s+TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?"?(\w+)/gi);
  return Array.from(made, ([, name = '']) => name.toLowerCase());
}

/** Mounted servers share one store. The same server mounted twice shares its tables too. */
function checkTables({ name, migrations }: ServerDefinition, title: string, parts: readonly Part[]): void {
  for (const { definition, scope } of parts) {
    const taken = definition.name === name ? [] : tablesOf(definition.migrations);
    const clash = tablesOf(migrations).find((table) => taken.includes(table));
    if (clash)
      throw new DefinitionError(title, `its table ${clash} clashes with that of ${scope.title}. Rename one.`);
  }
}

async function mountIn(
  state: ServerState,
  parent: Scope,
  mounted: Mount,
  parts: Part[],
  depth: number,
): Promise<void> {
  if (mounted?.kind !== 'mount')
    throw new DefinitionError(parent.title, 'make each of its mounts with mount().');
  if (depth > DEEPEST_MOUNT)
    throw new DefinitionError(parent.title, 'its mounts never end. A server cannot mount itself.');
  const { store, audit } = state.services;
  const prefix = `${parent.prefix}${mounted.prefix}_`;
  const other = 'setup' in mounted.server ? undefined : mounted.server;
  let upstream: Upstream | undefined;
  const server: ServerDefinition = other
    ? {
        name: prefix.slice(0, -1),
        version: '0',
        setup: () => ({ instructions: () => upstream?.instructions }),
      }
    : (mounted.server as ServerDefinition);
  const title = `server ${server.name} (mounted as ${prefix.slice(0, -1)})`;
  checkTables(server, title, parts);
  const options = new Options(server, mounted.options, audit.masks);
  const bound = options.digest(
    placeOf(state.services),
    ...(other ? ['url' in other ? other.url : other] : []),
  );
  const scope: Scope = {
    title,
    parent,
    prefix,
    options: bound,
    version: server.version,
    middleware: parent.middleware,
  };
  store.reservesSpace ||= server.reserveSpace === true;
  if (server.name !== state.definition.name && server.migrations?.length)
    await store.addSchema(`mount ${server.name}`, server.migrations);
  const host = createHost(state, prefix, () => scope);
  const { name, version } = state.definition;
  if (other)
    upstream = (await import('../proxy/mount.ts')).connectMount(server.name, other, { name, version }, host);
  await setUp(state, { definition: server, scope, options: options.values, host, upstream }, parts, depth);
}

/** Runs a server's `setup`, puts its offer in the registry, and does the same for those that it mounts. */
export async function setUp(
  state: ServerState,
  part: Omit<Part, 'offer'>,
  parts: Part[] = [],
  depth = 0,
): Promise<Part[]> {
  const { definition, scope, options, host } = part;
  const { registry } = state;
  const offer = await definition.setup(options, host);
  checkKeys(offer, OFFER_KEYS, `setup of ${scope.title}`);
  for (const list of ['tools', 'resources', 'prompts', 'use', 'mounts'] as const)
    if (!offer || !Array.isArray(offer[list] ?? []))
      throw new DefinitionError(
        scope.title,
        `\`setup\` returns { ${list}: [...] }, with any promise awaited.`,
      );
  if (offer.use?.some((middleware) => typeof middleware !== 'function'))
    throw new DefinitionError(scope.title, 'each entry of `use` is a function (call, next) => outcome.');
  if (offer.relay && depth > 0)
    throw new DefinitionError(scope.title, 'a server with a relay cannot be mounted.');
  scope.middleware = [...scope.middleware, ...(offer.use ?? [])];
  for (const tool of offer.tools ?? []) registry.addTool(scope, tool);
  for (const resource of offer.resources ?? []) registry.addResource(scope, resource);
  for (const prompt of offer.prompts ?? []) registry.addPrompt(scope, prompt);
  parts.push({ ...part, offer });
  for (const mounted of offer.mounts ?? []) await mountIn(state, scope, mounted, parts, depth + 1);
  return parts;
}

/** What answers for the resources and prompts of other servers. Mounted ones get a moment to start. */
export async function relayOf(parts: readonly Part[]): Promise<Relay | undefined> {
  const own = parts[0]?.offer.relay;
  const upstreams = parts.flatMap(({ upstream }) => upstream ?? []);
  if (upstreams.length === 0) return own;
  if (own) throw new DefinitionError('mounts', 'a server with a relay cannot mount a command or a URL.');
  const { firstAttempts, UpstreamRelay } = await import('../proxy.ts');
  await firstAttempts(upstreams);
  return new UpstreamRelay().use(upstreams, false);
}

/** The advice of a server and of those mounted in it. Theirs speaks of their tools without the prefix. */
export function instructionsOf(parts: readonly Part[]): string | undefined {
  const advice = parts.flatMap(({ definition, scope: { prefix }, offer }) => {
    const own = [definition.instructions, offer.instructions?.()].filter(Boolean).join('\n\n');
    if (!prefix) return own || [];
    return `The tools of ${definition.name} have "${prefix}" before their names. Add it wherever their descriptions and results name one. ${own}`.trim();
  });
  return advice.join('\n\n') || undefined;
}
