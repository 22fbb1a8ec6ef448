import { type Host, type Offer, type Tool, ToolError, tool } from '@askfirst/core';
import { firstAttempts, messageOf, report, UpstreamRelay } from '@askfirst/core/proxy';
import { type Selection, sourcesOf } from './config/sources.ts';
import { type Guarded, startAll } from './guarded.ts';
import type { GuardedTool } from './pins/catalog.ts';
import { guardCall } from './pipeline.ts';
import { idleGlobs } from './rules/policy.ts';

/** The tool that stands in for an upstream's. A user to whom it is always denied does not see it. */
function standIn(guarded: Guarded, upstreamTool: GuardedTool): Tool {
  const { offeredAs, listing, policy, readOnly } = upstreamTool;
  const listed = tool(offeredAs).verbatim(listing as { inputSchema: { type: 'object' } });
  const base = policy.steps.some(({ action }) => action === 'deny')
    ? listed.allow((user) => !policy.alwaysDenies(user))
    : listed;
  return (readOnly ? base.readOnly() : base.destructive()).gated((args, ctx) =>
    guardCall(guarded, upstreamTool, args, ctx),
  );
}

/** Offers a server's tools, and keeps the offer in step with them. */
function offerTools(guarded: Guarded): void {
  const { host, catalog, source } = guarded;
  const offered = new Set<string>();
  catalog.onChange = (before: GuardedTool | undefined, after: GuardedTool | undefined): void => {
    const withdraw = (): unknown =>
      before && offered.delete(before.name) && host.tools.remove(before.offeredAs);
    if (!after) return void withdraw();
    if (after.distrust)
      report(
        source.name,
        `${after.name}: ${after.distrust} It asks until \`askfirst-guard trust\` accepts it.`,
      );
    try {
      host.tools[offered.has(after.name) ? 'replace' : 'add'](standIn(guarded, after));
      offered.add(after.name);
    } catch (error) {
      withdraw();
      report(source.name, `The tool ${after.name} is left out: ${messageOf(error)}`);
    }
  };
  for (const entry of catalog.entries.values()) catalog.onChange(undefined, entry);
  if (catalog.entries.size > 0)
    for (const warning of idleGlobs(source, [...catalog.entries.keys()])) report(source.name, warning);
}

function instructionsOf(all: readonly Guarded[]): string | undefined {
  const parts = all.flatMap(({ source: { name }, upstream: { instructions, main } }) => {
    if (!main.current) return `The server ${name} is not running just now, so its tools may be missing.`;
    if (!instructions) return [];
    return all.length === 1
      ? instructions
      : `About the server ${name}, whose tools and prompts start with ${name}_:\n${instructions}`;
  });
  return parts.join('\n\n') || undefined;
}

/** Starts the servers, and offers what they offer. */
export async function offer(
  options: Selection & { readonly reason?: string | undefined },
  host: Host,
): Promise<Offer> {
  const sources = sourcesOf(options);
  if (host.unattended && !options.reason)
    throw new ToolError(
      'With --unattended, give --reason too. It goes into the audit trail with every change.',
    );
  await host.store();
  const all = startAll(sources, host, options.reason);
  const upstreams = all.map(({ upstream }) => upstream);
  await firstAttempts(upstreams);
  for (const guarded of all) {
    const { main } = guarded.upstream;
    // A lone command that fails should fail as it would without the guard.
    if (options.command?.length && main.hasFailed) throw new ToolError(main.outage);
    await guarded.catalog.recall();
    offerTools(guarded);
  }
  return { relay: new UpstreamRelay(upstreams), instructions: () => instructionsOf(all) };
}
