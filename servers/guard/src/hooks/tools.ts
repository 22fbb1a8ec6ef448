import { accountName } from '@askfirst/core';
import type { Json } from '@askfirst/core/proxy';
import type { Common } from '../config/sources.ts';
import type { FlowCall } from '../flow/call.ts';
import { onlyAdds } from '../flow/request.ts';
import { effectOf } from '../profiles/effect.ts';
import { hintedProfile } from '../profiles/profile.ts';
import { wordsOfName } from '../profiles/stakes.ts';
import { Policy } from '../rules/policy.ts';
import { type Place, readBuiltIn } from './built-in.ts';

/** A call of one of the client's own tools, or of an MCP server that no guard relays. */
export interface ClientCall extends FlowCall {
  readonly tool: FlowCall['tool'] & { readonly policy: Policy };
  /** The paths that it is seen to write. */
  readonly written: readonly string[];
  /** The text of a command that may do more than work on files. */
  readonly command?: string | undefined;
  readonly place: Place;
}

const MCP = /^mcp__(.+?)__(.+)$/s;
const READING = /^(get|list|read|search|find|fetch|view|show|describe|lookup|look|count|browse)$/;
const CHANGING_WORD =
  /^(and|or|delete|remove|update|create|set|send|write|replace|mark|drop|purge|clear|reset|run|execute)$/;

/** The server and the tool in the name that a client gives an MCP tool. */
export function mcpNameOf(name: string): { server: string; tool: string } | undefined {
  const [, server, tool] = MCP.exec(name) ?? [];
  return server && tool ? { server, tool } : undefined;
}

/** A client's events carry no hints, so an MCP tool is known by its name alone. */
function hintsFor(tool: string): Json {
  const words = wordsOfName(tool);
  const readOnlyHint =
    words.slice(0, 2).some((word) => READING.test(word)) && !words.some((word) => CHANGING_WORD.test(word));
  return { readOnlyHint, destructiveHint: !onlyAdds(tool) };
}

export function clientCallOf(name: string, args: Json, place: Place, common: Common): ClientCall {
  const mcp = mcpNameOf(name);
  const annotations = mcp ? hintsFor(mcp.tool) : { readOnlyHint: true };
  const properties = Object.fromEntries(Object.keys(args).map((argument) => [argument, {}]));
  const profile = hintedProfile({ name: mcp?.tool ?? name, annotations, inputSchema: { properties } });
  const policy = new Policy(common, {
    name,
    alias: mcp?.tool,
    builtIn: !mcp,
    readOnlyHint: profile.hinted,
    trusted: true,
    declared: Object.keys(args),
  });
  const tool = { name: mcp?.tool ?? name, profile, policy };
  const guessed = effectOf(profile, { tool: name, args, user: localUser() });
  if (mcp) return { tool, args, effect: guessed, written: [], place };
  const { kind, uses, written = [], trusted = false, sending, command } = readBuiltIn(name, args, place);
  const effect = sending
    ? { ...guessed, kind, uses, trusted, sure: true, local: kind !== 'read' }
    : { ...guessed, kind };
  return { tool, args, effect, sending, written, command, place };
}

export const localUser = (): { name: string; authenticated: false } => ({
  name: accountName(),
  authenticated: false,
});
