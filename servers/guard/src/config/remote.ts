import { ToolError } from '@askfirst/core';
import { SECRET_REFERENCE, type ServerConfig, serverSchema } from './schema.ts';

/** The options that describe one remote server. */
export interface RemoteOptions {
  readonly url?: string | undefined;
  readonly transport?: string | undefined;
  readonly clientId?: string | undefined;
  readonly clientSecret?: string | undefined;
  readonly redirectUrl?: string | undefined;
  readonly scopes?: string | undefined;
}

/** Each such variable holds one `Name: value`. A flag would show a header's secret in the process list. */
const HEADER_VARIABLE = /^ASKFIRST_GUARD_HEADER(_|$)/;

function misuse(message: string): ToolError {
  return new ToolError(message, { status: 'invalid_arguments' });
}

function headersInEnvironment(): [name: string, value: string][] {
  return Object.keys(process.env)
    .filter((variable) => HEADER_VARIABLE.test(variable))
    .sort()
    .flatMap((variable): [string, string][] => {
      const [, name, value = ''] = /^([\w-]+): ?(.*)$/.exec(process.env[variable] ?? '') ?? [];
      if (!name) throw misuse(`${variable} must hold one header, as in "X-Api-Key: abc".`);
      // Clients leave out a header that only names a variable, when that is not set.
      const only = /^\$\{(\w+)\}$/.exec(value)?.[1];
      return only && !process.env[only] ? [] : [[name, value]];
    });
}

/** The server that `--url` names, as a config would describe it. */
export function remoteServer({ url = '', transport, ...oauth }: RemoteOptions): ServerConfig {
  if (!URL.canParse(url)) throw misuse('--url takes an address that starts with https:// or http://.');
  const headers = headersInEnvironment();
  const references = [url, ...headers.flat()].flatMap((text) => [...text.matchAll(SECRET_REFERENCE)]);
  const { data, error } = serverSchema.safeParse({
    url,
    transport: transport === 'sse' ? transport : undefined,
    headers: Object.fromEntries(headers),
    secrets: references.map(([, name]) => name),
    oauth: {
      client_id: oauth.clientId,
      client_secret: oauth.clientSecret,
      redirect_url: oauth.redirectUrl,
      scopes: oauth.scopes?.split(' '),
    },
  });
  if (error)
    throw misuse(error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('\n'));
  return data;
}
