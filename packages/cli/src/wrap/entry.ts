import { existsSync } from 'node:fs';
import { ToolError } from '@askfirst/core';
import type { Values } from '@askfirst/core/runtime';
import type { McpClient } from '../install/clients.ts';
import { variablesSetBy } from '../install/environment.ts';
import { type Launch, launchOf, merged, type Registered } from '../install/registered.ts';
import { BUN_FLAGS } from '../launcher.ts';
import { type GuardLine, guarded, guardLineOf, noting } from './guard-line.ts';
import { fromVariables, hasGuardedUrl, toVariables } from './remote-entry.ts';

/** The guard's command line in an entry, if it has one. */
export function guardIn(entry: Values): GuardLine | undefined {
  const launch = launchOf(entry);
  return typeof launch === 'string' ? undefined : guardLineOf(launch);
}

/** An entry as it was before it was wrapped. Any other stays as it is. */
export function bareEntry(client: McpClient, entry: Values): Values {
  const line = guardIn(entry);
  if (line?.upstream) {
    const own = Object.entries({ ...entry, ...line.upstream });
    return Object.fromEntries(own.filter(([key, value]) => value !== undefined && !line.added.includes(key)));
  }
  const isOverride =
    entry.command === undefined &&
    Object.keys(entry.env ?? {}).some((name) => name.startsWith('ASKFIRST_GUARD_'));
  return (line && hasGuardedUrl(entry)) || isOverride ? fromVariables(client, entry) : entry;
}

/** The server that an entry amounts to, with those that it overrides, and with no guard. */
export function bareServer(client: McpClient, { entry, overrides }: Registered): Values {
  return merged([...overrides, entry].map((layer) => bareEntry(client, layer)));
}

/** Whether an entry starts a server that asks by itself. */
export function isAskfirstServer({ args }: Values): boolean {
  return Array.isArray(args) && BUN_FLAGS.every((flag, at) => args[at] === flag);
}

/** Refuses an entry that starts today and would not start behind the guard. */
function checkWrappable(entry: Values, { command }: Launch): void {
  if (entry.sandboxEnabled === true)
    throw new ToolError("it runs in the client's sandbox, where the guard could not keep its plans");
  if (entry.experimental_environment === 'remote') throw new ToolError('it runs on another machine');
  if (/^[^/$]*\s/.test(command) && !existsSync(command))
    throw new ToolError('its "command" holds arguments too. Move those to "args"');
}

/** What goes into a wrapped entry beside the server's own. */
export interface Wrapping {
  /** The words that start the guard, for an entry that has a PATH of its own or not. */
  guard(ownPath: boolean): readonly string[];
  readonly variables: readonly string[];
  /** The plugins' servers that were denied on its account. */
  readonly twins: readonly string[];
  /** Whether the guard gets `--auto`. With no choice, it keeps what it has. */
  readonly auto?: boolean | undefined;
}

/** An entry with the guard in front of its server. It throws if that would not work. */
export function wrappedEntry(
  client: McpClient,
  server: Registered,
  { guard, variables, twins, auto }: Wrapping,
): Values {
  const own = bareEntry(client, server.entry);
  const whole = bareServer(client, server);
  const flags = guardIn(server.entry)?.flags;
  if (whole.url !== undefined && whole.command === undefined) {
    const converted = toVariables(client, own, whole);
    if (own.url === undefined) return converted;
    const { env, ...rest } = converted;
    return { ...rest, ...guarded(noting(guard(false), twins), server.name, [], undefined, flags, auto), env };
  }
  const launch = launchOf(whole);
  if (typeof launch === 'string') throw new ToolError(launch);
  checkWrappable(whole, launch);
  const passed = [...Object.keys(variablesSetBy(client, whole)), ...variables];
  if (own.command === undefined && own.args === undefined) return own;
  // Half a command line would be joined to half of the guard's, so an override gets all of it.
  const added = (['command', 'args'] as const).filter(
    (key) => own[key] === undefined && launch[key] !== undefined,
  );
  const words = noting(guard(passed.includes('PATH')), [...added, ...twins]);
  return { ...own, ...guarded(words, server.name, passed, launch, flags, auto) };
}
