import { ToolError } from '@askfirst/core';
import { isAdmitted, signInAtTerminal, signInFor } from '@askfirst/core/proxy';
import type { Values } from '@askfirst/core/runtime';
import { UsageError } from '../flags.ts';
import { clientNamed, type McpClient, placesOf } from '../install/clients.ts';
import { findRegistered, type Registered } from '../install/registered.ts';
import { shellLine } from '../launcher.ts';
import { atTerminal, print, warn } from '../output.ts';
import { changeEntries, twinsIn } from './changes.ts';
import { isReadByClaudeCode, targetOf, twinsOf } from './claude-rules.ts';
import { ClaudeSettings } from './claude-settings.ts';
import { bareEntry, bareServer, guardIn, isAskfirstServer, wrappedEntry } from './entry.ts';
import { guardCommand, guardScript } from './find-guard.ts';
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

/** Offers `--auto` for the local servers that are about to be wrapped. Gives `cancel` if the person gave up. */
async function offerAuto(
  client: McpClient,
  names: readonly string[],
  flags: Values,
): Promise<string | undefined> {
  if (flags.auto !== undefined || flags.print || !atTerminal()) return undefined;
  const isNew = ({ entry }: Registered): boolean =>
    entry.command !== undefined && !guardIn(entry) && (names.length > 0 || !isAskfirstServer(entry));
  if (!findRegistered(client, placesOf(client, flags.scope), names).some(isNew)) return undefined;
  warn('The guard can let changes to your project run unasked if `askfirst-guard undo` can take them back.');
  const { drawYesOrNo } = await import('../client/draw.ts');
  return (await drawYesOrNo('Ask only about what cannot be undone (--auto)?')).action;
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
  const offered = await offerAuto(client, names, flags);
  if (offered === 'cancel') throw new ToolError('Nothing changed.');
  const script = client.mergesEntries ? [guardScript(byPath, !flags.print)] : undefined;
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
    const { code, written } = await changeEntries(client, names, flags, done, 'wrapped', decide);
    if (written && !client.hasForms)
      print(
        `${client.title} cannot show forms, so a call that asks waits, and its result says how to approve it.`,
      );
    return code;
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
  return (await changeEntries(client, names, flags, () => 'Unwrapped', 'unwrapped', decide)).code;
}
