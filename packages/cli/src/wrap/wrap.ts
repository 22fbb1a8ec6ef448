import { ToolError } from '@askfirst/core';
import { isAdmitted, signInAtTerminal, signInFor } from '@askfirst/core/proxy';
import type { Values } from '@askfirst/core/runtime';
import { UsageError } from '../flags.ts';
import { clientNamed, type McpClient, placesOf } from '../install/clients.ts';
import { findRegistered, type Registered, registeredIn } from '../install/registered.ts';
import { shellLine } from '../launcher.ts';
import { atTerminal, print, warn } from '../output.ts';
import { changeEntries, twinsIn } from './changes.ts';
import { isReadByClaudeCode, targetOf, twinsOf } from './claude-rules.ts';
import { ClaudeSettings } from './claude-settings.ts';
import { bareEntry, bareServer, guardIn, isAskfirstServer, wrappedEntry } from './entry.ts';
import { guardCommand, guardScript } from './find-guard.ts';
import { type HookPlan, hookPlans, installHooks, removeHooks } from './hooks.ts';
import { bringsCredentials, endpointOf } from './remote-entry.ts';
import { unguardedReport } from './unguarded.ts';

const OWN_CONFIG = 'it is the guard, with a config of its own';

/** Makes sure that a remote server will let the guard in. The client's own sign-in is of no use to it. */
async function checkAdmitted(
  client: McpClient,
  { name, place }: Registered,
  remote: Values,
  isNamed: boolean,
): Promise<void> {
  if (bringsCredentials(remote)) return;
  // Nobody may have looked at a project's file yet, and it could send any variable anywhere.
  if (
    place.scope === 'project' &&
    !isNamed &&
    JSON.stringify([remote.url, remote.oauth, remote.auth]).includes('${')
  )
    throw new ToolError(
      "trying it would send variables of this shell to the project's address. Name it to wrap it",
    );
  const endpoint = endpointOf(client, remote);
  if (!/^https?:$/.test(URL.parse(endpoint.url)?.protocol ?? '') || endpoint.url.includes('${'))
    throw new ToolError('its "url" gives no address in this shell, so it could not be tried');
  const signIn = signInFor(endpoint);
  const login = `\`askfirst-guard login ${shellLine(name)}\``;
  if ((await isAdmitted(endpoint, signIn)) || !signIn) {
    if (await signIn?.isUnused())
      print(`${name} answers with no sign-in, and offers one. If you use it signed in, run ${login}.`);
    return;
  }
  if (!atTerminal()) throw new ToolError(`it needs a sign-in. Run ${login}, and wrap it again`);
  await signInAtTerminal(name, signIn, `with --client-id to ${login}, and wrap it again`);
  if (!(await isAdmitted(endpoint, signIn))) throw new ToolError(`with the new token, ${signIn.refusal}`);
}

/** Whether the command has only hooks to work on. Otherwise it is an error that a client has no servers. */
function isHooksOnly(client: McpClient, names: readonly string[], scope: unknown): boolean {
  return (
    names.length === 0 && placesOf(client, scope).every((place) => registeredIn(client, place).length === 0)
  );
}

/** Offers `--auto` for the hooks and local servers that are about to be guarded. Gives `cancel` if the person gave up. */
async function offerAuto(
  hooks: readonly HookPlan[],
  servers: readonly Registered[],
  names: readonly string[],
  flags: Values,
): Promise<string | undefined> {
  if (flags.auto !== undefined || flags.print || !atTerminal()) return undefined;
  const isNew = ({ entry }: Registered): boolean =>
    entry.command !== undefined && !guardIn(entry) && (names.length > 0 || !isAskfirstServer(entry));
  if (hooks.every(({ present }) => present) && !servers.some(isNew)) return undefined;
  warn('The guard can let changes to your project run unasked if `askfirst-guard undo` can take them back.');
  const { drawYesOrNo } = await import('../client/draw.ts');
  return (await drawYesOrNo('Ask only about what cannot be undone (--auto)?')).action;
}

function printRestart({ title }: McpClient): void {
  print(`Restart ${title} for this to take effect.`);
}

/** `askfirst wrap CLIENT [NAME...]` */
export async function wrap([clientName, ...names]: readonly string[], flags: Values): Promise<number> {
  const client = clientNamed(clientName);
  const variables = (flags.passEnv ?? []) as string[];
  if (!variables.every((variable) => /^\w+$/.test(variable)))
    throw new UsageError(
      '--pass-env takes the name of a variable, such as API_TOKEN, without "$" or a value.',
    );
  // A guard that is missing is one error, and not one for each entry.
  const [byName, byPath] = [guardCommand(client, false), guardCommand(client, true)];
  const hooks = hookPlans(client, names, flags);
  const hooksOnly = hooks.length > 0 && isHooksOnly(client, names, flags.scope);
  const servers = hooksOnly ? [] : findRegistered(client, placesOf(client, flags.scope), names);
  const offered = await offerAuto(hooks, servers, names, flags);
  if (offered === 'cancel') throw new ToolError('Nothing changed.');
  const script = client.mergesEntries ? [guardScript(byPath, !flags.print && !hooksOnly)] : undefined;
  const guard = (ownPath: boolean): string[] => script ?? (ownPath ? byPath : byName);
  const restored = new Set<Values>();

  async function decide(server: Registered): Promise<Values | string> {
    const { name, entry, place } = server;
    const bare = bareServer(client, server);
    const present = guardIn(entry);
    if (guardIn(bare)) return OWN_CONFIG;
    if (!present && names.length === 0 && isAskfirstServer(bare))
      return 'it looks like an Askfirst server, which asks by itself. Name it to wrap it';
    const settings = isReadByClaudeCode(client, place) ? new ClaudeSettings(process.cwd()) : undefined;
    const forbidden = settings?.obstacle(name, targetOf(bare));
    if (forbidden && !present) return `${forbidden} forbids it`;
    if (forbidden && settings?.denial(undefined, targetOf(bare))) {
      print(`${forbidden} forbids ${name}, which Claude Code cannot tell while it is wrapped.`);
      restored.add(bare);
      return bare;
    }
    // A twin that the user has denied is theirs to allow again.
    const fresh = settings ? twinsOf(bare).filter((twin) => !settings.denial(twin, [])) : [];
    const to = wrappedEntry(client, server, {
      guard,
      variables,
      auto: offered === 'accept' && !present ? true : (flags.auto as boolean | undefined),
      twins: [...new Set([...twinsIn(entry), ...fresh])],
    });
    if (Bun.deepEquals(to, entry)) return 'it is already wrapped';
    const barrier = settings?.obstacle(name, targetOf(to));
    if (barrier) throw new ToolError(`${barrier} would not let the guard start`);
    if (entry.url !== undefined && bare.command === undefined && bare.enabled !== false && !flags.print)
      await checkAdmitted(client, server, bare, names.length > 0);
    return to;
  }

  const done = (to: Values): string => (restored.has(to) ? 'Unwrapped' : 'Wrapped');
  try {
    const { code, written } = await changeEntries(client, servers, flags, done, 'wrapped', decide);
    const hooked = await installHooks(client, hooks, byPath, flags, offered === 'accept');
    if (written || hooked.written) printRestart(client);
    if (written && !client.hasForms)
      print(
        `${client.title} cannot show forms, so a call that asks waits, and its result says how to approve it.`,
      );
    return code || hooked.code;
  } finally {
    if (!flags.print) print(`\n${unguardedReport(client)}`);
  }
}

/** `askfirst unwrap CLIENT [NAME...]` */
export async function unwrap([clientName, ...names]: readonly string[], flags: Values): Promise<number> {
  const client = clientNamed(clientName);
  const decide = ({ entry }: Registered): Values | string => {
    const bare = bareEntry(client, entry);
    if (bare !== entry) return bare;
    return guardIn(entry) ? OWN_CONFIG : 'it is not wrapped';
  };
  if (flags.hooks && names.length > 0)
    throw new UsageError('--hooks removes only the hooks, so it takes no NAME.');
  // The hooks go first, since a broken one stops all work, and a server's file may be broken too.
  const hadHooks = (flags.hooks ?? names.length === 0) && removeHooks(client, flags);
  const hooksOnly = flags.hooks || (hadHooks && isHooksOnly(client, names, flags.scope));
  const servers = hooksOnly ? [] : findRegistered(client, placesOf(client, flags.scope), names);
  const { code, written } = await changeEntries(
    client,
    servers,
    flags,
    () => 'Unwrapped',
    'unwrapped',
    decide,
  );
  if (written || (hadHooks && !flags.print)) printRestart(client);
  return code;
}
