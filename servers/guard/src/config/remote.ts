import { ToolError } from '@askfirst/core';
import { SECRET_REFERENCE, type ServerConfig, serverSchema } from './schema.ts';

/** The options that describe one remote server. */
export interface RemoteOptions {
  readonly url?: string | undefined;
  readonly transport?: string | undefined;
  readonly clientId?: string | undefined;
  readonly redirectUrl?: string | undefined;
  readonly scopes?: string | undefined;
}

/** Each such variable holds one `Name: value`. A flag would show a header's secret in the process list. */
const HEADER_VARIABLE = /^ASKFIRST_GUARD_HEADER(_|$)/;
export const CLIENT_SECRET = 'ASKFIRST_GUARD_CLIENT_SECRET';

/** Options that cannot be served as they are. */
export function misuse(message: string): ToolError {
  return new ToolError(message, { status: 'invalid_arguments' });
}

/** The variables that hold headers for `--url`. */
export function headerVariables(): string[] {
  return Object.keys(process.env)
    .filter((variable) => HEADER_VARIABLE.test(variable))
    .sort();
}

function headersInEnvironment(): [name: string, value: string][] {
  return headerVariables().flatMap((variable): [string, string][] => {
    const [, name, value = ''] = /^([\w-]+): ?(.*)$/.exec(process.env[variable] ?? '') ?? [];
    if (!name) throw misuse(`${variable} must hold one header, as in "X-Api-Key: abc".`);
    // Clients leave out a header that only names a variable, when that is not set.
    const only = /^\$\{(\w+)\}$/.exec(value)?.[1];
    return only && !process.env[only] ? [] : [[name, value]];
  });
}

/** The server that `--url` names, as a config would describe it, and the variables that its headers refer to. */
export function remoteServer({ url = '', transport, ...oauth }: RemoteOptions): {
  server: ServerConfig;
  referenced: string[];
} {
  if (!URL.canParse(url)) throw misuse('--url takes an address that starts with https:// or http://.');
  const headers = headersInEnvironment();
  const references = [url, ...headers.flat()].flatMap((text) => [...text.matchAll(SECRET_REFERENCE)]);
  const referenced = references.map(([, name = '']) => name);
  const secret = process.env[CLIENT_SECRET] ? [CLIENT_SECRET] : [];
  const { data, error } = serverSchema.safeParse({
    url,
    transport: transport === 'sse' ? transport : undefined,
    headers: Object.fromEntries(headers),
    secrets: [...referenced, ...secret],
    oauth: {
      client_id: oauth.clientId,
      client_secret: secret.map((name) => `\${${name}}`)[0],
      redirect_url: oauth.redirectUrl,
      scopes: oauth.scopes?.split(' '),
    },
  });
  if (error)
    throw misuse(error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('\n'));
  // Nobody called these secret, and masking a team's name would garble results. One that is not set still stops the server.
  const unset = referenced.filter((name) => !process.env[name]);
  return { server: { ...data, secrets: [...unset, ...secret] }, referenced };
}
