import type { BaseContext } from '../define/context.ts';
import type { Host } from '../define/host.ts';
import type { OtherServer } from '../define/server.ts';
import { tool } from '../define/tool.ts';
import type { Listing, Tool } from '../define/tool-definition.ts';
import { messageOf, ToolError } from '../errors.ts';
import { childEnvironment } from '../process/children.ts';
import { digest } from '../text/json.ts';
import { checkUnmasked, forward, metaOf, whyUnusable } from './forward.ts';
import { report } from './report.ts';
import type { Json, UpstreamSettings } from './settings.ts';
import { callable } from './tasks.ts';
import { Upstream } from './upstream.ts';

/** A tool that says that it only reads passes. Any other is confirmed first. */
function standIn(upstream: Upstream, listing: Json): Tool {
  const isWrite = (listing.annotations as Json | undefined)?.readOnlyHint !== true;
  const listed = tool(String(listing.name)).verbatim(callable(listing) as Listing);
  const send = (args: Json, ctx: BaseContext): ReturnType<typeof forward> =>
    forward(upstream, listing, args, ctx, { isWrite, meta: metaOf(ctx, isWrite) });
  if (!isWrite) return listed.readOnly().gated(send);
  return listed.destructive().gated(async (args, { gate }) => {
    checkUnmasked(args);
    const reason = 'Standing consent for a mounted server.';
    const permit = await gate.admit({ reason });
    return permit.run((ctx) => send(args, ctx));
  });
}

/** Connects to a mounted server, and keeps the tools of `host` in step with its own. */
export function connectMount(
  name: string,
  server: OtherServer,
  client: UpstreamSettings['client'],
  host: Host,
): Upstream {
  const address =
    'url' in server
      ? { headers: {}, ...server }
      : { cwd: process.cwd(), ...server, env: { ...childEnvironment(), ...server.env } };
  if ('url' in address && !URL.canParse(address.url)) throw new ToolError(`The url of ${name} is not valid.`);
  const offered = new Map<string, string>();
  const upstream: Upstream = new Upstream(
    { name, address, client, shared: false, timeoutMs: 3_600_000 },
    host,
    {
      async tools(tools) {
        for (const gone of offered.keys())
          if (!tools.some((listing) => listing.name === gone) && offered.delete(gone))
            host.tools.remove(gone);
        for (const listing of tools) {
          const [own, version] = [String(listing.name), digest(listing)];
          if (offered.get(own) === version) continue;
          offered.set(own, version);
          host.tools.remove(own);
          try {
            const why = whyUnusable(listing, true);
            if (why) throw new Error(why);
            host.tools.add(standIn(upstream, listing));
          } catch (error) {
            report(name, `The tool ${own} is left out: ${messageOf(error)}.`);
          }
        }
      },
    },
  );
  return upstream;
}
