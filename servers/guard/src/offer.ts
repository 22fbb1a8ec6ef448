import { type Host, type Offer, type Tool, ToolError, tool } from '@askfirst/core';
import {
  callable,
  firstAttempts,
  isRecord,
  type Json,
  messageOf,
  orTask,
  parseExact,
  report,
} from '@askfirst/core/proxy';
import { type Selection, type Source, sourcesOf } from './config/sources.ts';
import { configWatcher } from './config/watch.ts';
import { FollowedRelay } from './flow/relay.ts';
import { sessionsOf } from './flow/sessions.ts';
import { type Guarded, startOne } from './guarded.ts';
import type { GuardedTool } from './pins/catalog.ts';
import { guardCall } from './pipeline.ts';
import { idleGlobs } from './rules/policy.ts';

/** A listing whose view is read from the server that has the tool. */
function withView(listing: Json, offer: (uri: string) => string): Json {
  if (!isRecord(listing._meta)) return listing;
  const named = (_key: string, value: unknown): unknown =>
    typeof value === 'string' && value.startsWith('ui://') ? offer(value) : value;
  return { ...listing, _meta: parseExact(JSON.stringify(listing._meta, named)) };
}

/** The tool that stands in for an upstream's. A user to whom it is always denied does not see it. */
function standIn(guarded: Guarded, upstreamTool: GuardedTool, relay: FollowedRelay): Tool {
  const { upstream } = guarded;
  const listing = withView(callable(upstreamTool.listing), (uri) => relay.offer(upstream, uri));
  const listed = tool(upstreamTool.offeredAs)
    .verbatim(listing as { inputSchema: { type: 'object' } })
    .allow((user) => !upstreamTool.policy.alwaysDenies(user));
  return (upstreamTool.readOnly ? listed.readOnly() : listed.destructive()).gated(async (args, ctx) =>
    relay.linked(
      upstream,
      await orTask(ctx, () => guardCall(guarded, upstreamTool, args, relay.sessions.memoryOf(ctx), ctx)),
    ),
  );
}

function warnOfIdleRules({ source, catalog }: Guarded): void {
  if (catalog.entries.size > 0)
    for (const warning of idleGlobs(source, [...catalog.entries.keys()])) report(source.name, warning);
}

/** A server lists no tools before its first sign-in, so there would be no call to bring the link. This tool is one. */
function offerSignIn({ host, upstream, catalog, source }: Guarded): void {
  const name = `sign_in_to_${source.name}`;
  if (catalog.entries.size > 0) return;
  const description = `${source.name} offers its tools once the user has signed in. Call this to let them.`;
  host.tools.add(
    tool(name)
      .verbatim({ description, inputSchema: { type: 'object' } })
      .readOnly()
      .gated(async (_args, ctx) => {
        await upstream.refresh(ctx);
        return {
          content: [{ type: 'text', text: `Signed in. The tools of ${source.name} are listed now.` }],
        };
      }),
  );
  void upstream.settled.then(() => host.tools.remove(name));
}

/** Offers a server's tools, and keeps the offer in step with them. */
function offerTools(guarded: Guarded, relay: FollowedRelay, onChange: () => void): void {
  const { host, catalog } = guarded;
  const { name } = guarded.source;
  const offered = new Set<string>();
  catalog.onChange = (before: GuardedTool | undefined, after: GuardedTool | undefined): void => {
    onChange();
    const withdraw = (): unknown =>
      before && offered.delete(before.offeredAs) && host.tools.remove(before.offeredAs);
    if (before?.offeredAs !== after?.offeredAs) withdraw();
    if (!after) return;
    if (after.distrust)
      report(name, `${after.name}: ${after.distrust} It asks until \`askfirst-guard trust\` accepts it.`);
    try {
      host.tools[offered.has(after.offeredAs) ? 'replace' : 'add'](standIn(guarded, after, relay));
      offered.add(after.offeredAs);
    } catch (error) {
      withdraw();
      report(name, `The tool ${after.name} is left out: ${messageOf(error)}`);
    }
  };
  for (const entry of catalog.entries.values()) catalog.onChange(undefined, entry);
  void guarded.upstream.signInWanted.then(() => offerSignIn(guarded));
}

function instructionsOf(all: readonly Guarded[]): string | undefined {
  const parts = all.flatMap(
    ({ source: { name }, upstream: { main }, catalog: { instructions, entries } }) => {
      if (main.hasFailed || (!main.current && entries.size === 0))
        return `The server ${name} is not running just now, so its tools may be missing.`;
      if (!instructions) return [];
      return all.length === 1
        ? instructions
        : `About the server ${name}, whose tools and prompts start with ${name}_:\n${instructions}`;
    },
  );
  return parts.join('\n\n') || undefined;
}

/** Whether a running server can go on under an edited config. */
function isSameServer(before: Source, after: Source): boolean {
  const essence = ({ name, address, shared, timeoutMs, obstacle }: Source): unknown => [
    name,
    address,
    shared,
    timeoutMs,
    obstacle,
  ];
  return Bun.deepEquals(essence(before), essence(after));
}

/** Starts the servers, and offers what they offer. */
export async function offer(
  options: Selection & { readonly reason?: string | undefined },
  host: Host,
): Promise<Offer> {
  const watch = options.config ? configWatcher(options.config, host) : undefined;
  const sources = sourcesOf(options);
  if (host.unattended && !options.reason)
    throw new ToolError(
      'With --unattended, give --reason too. It goes into the audit trail with every change.',
    );
  await host.store();
  const relay = new FollowedRelay(sessionsOf(host));
  let all: Guarded[] = [];
  const announce = (): void =>
    relay.sessions.announce(() => ({
      name: options.name,
      tools: all.flatMap(({ catalog }) => Array.from(catalog.entries.values(), ({ offeredAs }) => offeredAs)),
    }));

  /** Makes these the guarded servers, and gives those that it had to start. */
  async function use(wanted: readonly Source[]): Promise<Guarded[]> {
    const names = wanted.map(({ name }) => name);
    const kept = all.filter(({ source }) => wanted.some((other) => isSameServer(source, other)));
    for (const { catalog, upstream } of all.filter((guarded) => !kept.includes(guarded)))
      await Promise.all([catalog.withdraw(), upstream.close()]);
    all = wanted.map(
      (source) =>
        kept.find((guarded) => guarded.source.name === source.name) ??
        startOne(source, names, host, options.reason),
    );
    relay.use(all.map(({ upstream }) => upstream));
    for (const [index, guarded] of all.entries()) {
      guarded.source = wanted[index] as Source;
      for (const secret of guarded.source.secrets) host.maskSecret(secret);
      await guarded.catalog.configure(guarded.source, names);
      guarded.upstream.capabilities ??= guarded.catalog.capabilities;
    }
    return all.filter((guarded) => !kept.includes(guarded));
  }

  const started = await use(sources);
  const starting = firstAttempts(started.map(({ upstream }) => upstream)).then(() => {
    relay.starting = undefined;
    all.forEach(warnOfIdleRules);
  });
  // A client may wait only a second for tools, so those that were pinned are offered while their server starts.
  if (host.transport === 'stdio' && all.every(({ catalog }) => catalog.entries.size > 0))
    relay.starting = starting;
  else await starting;
  for (const guarded of started) offerTools(guarded, relay, announce);
  const { main } = (all[0] as Guarded).upstream;
  // A lone command that fails should fail as it would without the guard.
  if (options.command?.length && main.hasFailed) throw new ToolError(main.outage);
  watch?.(async () => {
    for (const guarded of await use(sourcesOf(options))) offerTools(guarded, relay, announce);
    all.forEach(warnOfIdleRules);
    for (const list of ['tools', 'resources', 'prompts'] as const) host.listChanged(list);
  });
  return { relay, instructions: () => instructionsOf(all) };
}
