import { existsSync } from 'node:fs';
import { ToolError } from '@askfirst/core';
import { type Endpoint, isAdmitted, messageOf, signInAtTerminal, signInFor } from '@askfirst/core/proxy';
import { CLIENT_SECRET } from '../config/remote.ts';
import { type Selection, sourcesOf } from '../config/sources.ts';

function remotesOf(selection: Selection, name?: string): Endpoint[] {
  return sourcesOf(selection).flatMap((source) => {
    if (!('url' in source.address) || (name !== undefined && source.name !== name)) return [];
    if (source.obstacle) throw new ToolError(`${source.name} cannot be reached: ${source.obstacle}`);
    return source.address;
  });
}

/** A server is named by its URL, or by its name in the config or in a client's files. */
async function find(
  selection: Selection,
  server: string | undefined,
  usualConfig: string,
): Promise<Endpoint[]> {
  if (server && /^https?:/.test(server)) return remotesOf({ ...selection, config: undefined, url: server });
  if (selection.url) return remotesOf(selection);
  if (selection.config) return remotesOf(selection, server);
  const configured = existsSync(usualConfig) ? remotesOf({ config: usualConfig }, server) : [];
  if (configured.length > 0 || !server) return configured;
  const { clientId, redirectUrl, scopes } = selection;
  const clientSecret = process.env[CLIENT_SECRET];
  const given = Object.entries({ clientId, clientSecret, redirectUrl, scopes }).filter(([, value]) => value);
  const registered = (await import('@askfirst/cli/clients')).endpointsCalled(server);
  return registered.map((endpoint) => ({
    ...endpoint,
    oauth: { ...endpoint.oauth, ...Object.fromEntries(given) },
  }));
}

/** `askfirst-guard login`. It signs in afresh, and exits with 0 only if the server then lets the guard in. */
export async function login(
  selection: Selection,
  server: string | undefined,
  usualConfig: string,
  print: (text: string) => void,
): Promise<number> {
  const [endpoint, ...others] = await find(selection, server, usualConfig);
  if (!endpoint)
    throw new ToolError(
      server
        ? `There is no remote server called ${JSON.stringify(server)} in ${selection.config ?? `${usualConfig}, or in a client's files for this folder`}. Give its URL.`
        : 'Name a remote server, or give its URL: askfirst-guard login SERVER.',
    );
  if (others.some(({ url }) => url !== endpoint.url))
    throw new ToolError('That could be several remote servers. Name one, or give its URL.');
  if (!URL.canParse(endpoint.url)) throw new ToolError('Its url is not valid.');
  const { host } = new URL(endpoint.url);
  const signIn = signInFor(endpoint);
  if (!signIn)
    throw new ToolError(`${host} is sent an Authorization header, so a sign-in would not be used.`);
  try {
    signIn.disregardSaved();
    // The refusal names the issuer and the scopes.
    const isOpen = await isAdmitted(endpoint, signIn);
    await signInAtTerminal(host, signIn, 'with --client-id').catch((error: unknown) => {
      throw isOpen ? new ToolError(`it lets the guard in as it is, and ${messageOf(error)}`) : error;
    });
    if (!(await isAdmitted(endpoint, signIn))) throw new ToolError(`with the new token, ${signIn.refusal}`);
  } catch (error) {
    throw new ToolError(`Not signed in to ${host}: ${messageOf(error)}.`);
  }
  print(`Signed in to ${host}. A guard that is running uses this from its next call.`);
  return 0;
}
