import { RoundContext } from '../ask/context.ts';
import { newJournal } from '../ask/journal.ts';
import { type Peer, STATELESS_REVISION } from '../ask/peer.ts';
import { Round } from '../ask/round.ts';
import type { ToolResult } from '../define/content.ts';
import type { GateContext, OutsideCall } from '../define/gate.ts';
import { checkKeys, type Keys } from '../define/keys.ts';
import { tool } from '../define/tool.ts';
import type { ToolDefinition } from '../define/tool-definition.ts';
import type { GatedCall } from '../gate/call.ts';
import { gateOf, throughGate } from '../gate/gate.ts';
import type { PlanServices } from '../plans/services.ts';
import { accountName } from '../process/account.ts';
import { failed } from '../registry/middleware.ts';
import type { Scope } from '../registry/registry.ts';
import { toToolResult } from '../registry/tools.ts';

const CALL_KEYS: Keys<OutsideCall> = { tool: true, args: true, session: true, project: true };

/** The account that runs the server, with no client that could be asked or told anything. */
function localPeer(): Peer {
  const caller = { user: { name: accountName(), authenticated: false }, mayChange: true };
  return {
    caller,
    user: caller.user,
    revision: STATELESS_REVISION,
    signal: new AbortController().signal,
    callerNow: () => caller,
    offers: () => false,
    progress() {},
    log() {},
    linkCompleted() {},
  };
}

/** `host.gated`. */
export async function gateOutsideCall(
  services: PlanServices,
  { prefix, options, version }: Scope,
  outside: OutsideCall,
  handler: (ctx: GateContext) => Promise<ToolResult>,
): Promise<ToolResult> {
  checkKeys(outside, CALL_KEYS, 'host.gated');
  const { args, session, project } = outside;
  services.audit.sessions.enter(session, { user: accountName(), project, program: services.program });
  const name = prefix + outside.tool;
  const standIn = tool(name)
    .verbatim({ inputSchema: { type: 'object' } })
    .destructive()
    .gated((_args, ctx) => handler(ctx)) as unknown as ToolDefinition;
  const round = new Round(newJournal(), localPeer(), { subject: `tool ${name}`, asks: 0, unattended: true });
  const call: GatedCall = {
    tool: standIn,
    options,
    version,
    since: 0,
    services,
    round,
    args,
    session,
    recheck() {},
  };
  const ctx = Object.assign(new RoundContext(round), { gate: gateOf(call), session });
  const outcome = await throughGate(call, () => handler(ctx)).catch(failed);
  return toToolResult({ services }, name, outcome as Parameters<typeof toToolResult>[2]);
}
