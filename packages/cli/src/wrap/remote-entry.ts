import { ToolError } from '@askfirst/core';
import type { Endpoint } from '@askfirst/core/proxy';
import { isRecord, type Values } from '@askfirst/core/runtime';
import type { McpClient } from '../install/clients.ts';
import { valueAt, withValue } from '../install/config-file.ts';
import { expand } from '../install/environment.ts';

/*
 * A wrapped remote entry holds its address and headers under `env`. There the client still fills in references, Codex
 * still merges overrides key by key, and no secret shows in the process list.
 */

const PREFIX = 'ASKFIRST_GUARD_';
const HEADER = `${PREFIX}HEADER_`;
const URL_VARIABLE = `${PREFIX}URL`;

/** A key of a remote entry, and the guard's variable for it. */
interface Field {
  readonly path: readonly string[];
  readonly variable: string;
  write(value: unknown): string;
  read(text: string): unknown;
}

const text = (variable: string, ...path: string[]): Field => ({
  path,
  variable: PREFIX + variable,
  write: String,
  read: (value) => value,
});
const list = (variable: string, ...path: string[]): Field => ({
  ...text(variable, ...path),
  write: (value) => [value].flat().join(' '),
  read: (value) => value.split(' '),
});
const port = (host: string, ...path: string[]): Field => ({
  ...text('REDIRECT_URL', ...path),
  write: (value) => `http://${host}:${value}/callback`,
  read: (value) => Number(URL.parse(value)?.port),
});

const ADDRESS = [text('TRANSPORT', 'type'), text('URL', 'url')];
const FIELDS: Readonly<Record<McpClient['remotes'], readonly Field[]>> = {
  usual: [
    ...ADDRESS,
    text('CLIENT_ID', 'oauth', 'clientId'),
    port('localhost', 'oauth', 'callbackPort'),
    text('SCOPES', 'oauth', 'scopes'),
  ],
  cursor: [
    ...ADDRESS,
    text('CLIENT_ID', 'auth', 'CLIENT_ID'),
    text('CLIENT_SECRET', 'auth', 'CLIENT_SECRET'),
    list('SCOPES', 'auth', 'scopes'),
  ],
  codex: [
    text('URL', 'url'),
    text('CLIENT_ID', 'oauth', 'client_id'),
    text('CLIENT_SECRET', 'oauth', 'client_secret'),
    port('127.0.0.1', 'oauth', 'callback_port'),
    list('SCOPES', 'scopes'),
  ],
  none: [],
};

/** The keys that say how a remote server is reached. The guard must understand all that an entry has under them. */
const REMOTE_KEY =
  /^(type|url|(env_)?(http_)?headers.*|o?auth(_resource)?|scopes|bearer_token.*|environment_id)$/;

/** What Codex used for its own requests, and does not give a server unasked. */
const NETWORK = /^((https?|no)_proxy|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/i;

const record = (value: unknown): Values => (isRecord(value) ? value : {});

/** An entry's headers. Those that Codex takes from a variable refer to it as `${NAME}`, as the guard's do. */
function headersOf(entry: Values): [name: string, value: string][] {
  const { headers, http_headers: fixed, env_http_headers: named, bearer_token_env_var: token } = entry;
  return [
    ...Object.entries({ ...record(headers), ...record(fixed) }),
    ...Object.entries(record(named)).map(([name, variable]) => [name, `\${${variable}}`]),
    ...(token === undefined ? [] : [['Authorization', `Bearer \${${token}}`]]),
  ].map(([name, value]) => [String(name), String(value)]);
}

function withHeader(client: McpClient, entry: unknown, line: string): unknown {
  const [name = '', value = ''] = line.split(/: ?(.*)/s);
  if (client.remotes !== 'codex') return withValue(entry, ['headers', name], value);
  const [, bearer, variable] = /^(Bearer )?\$\{(\w+)\}$/.exec(value) ?? [];
  if (bearer && name === 'Authorization') return withValue(entry, ['bearer_token_env_var'], variable);
  if (variable && !bearer) return withValue(entry, ['env_http_headers', name], variable);
  return withValue(entry, ['http_headers', name], value);
}

/** Whether an entry holds a remote server's address in the guard's variables. */
export function hasGuardedUrl(entry: Values): boolean {
  return URL_VARIABLE in record(entry.env);
}

/** An entry with the guard's variables turned back into the client's own keys, and with no command. */
export function fromVariables(client: McpClient, entry: Values): Values {
  const { command: _command, args: _args, env, env_vars: _passed, ...rest } = entry;
  let bare: unknown = rest.type === undefined ? rest : { ...rest, type: 'http' };
  const others: Values = {};
  for (const [name, value] of Object.entries(record(env))) {
    const field = FIELDS[client.remotes].find(({ variable }) => variable === name);
    if (field) bare = withValue(bare, field.path, field.read(String(value)));
    else if (name.startsWith(HEADER)) bare = withHeader(client, bare, String(value));
    else others[name] = value;
  }
  return { ...(bare as Values), ...(Object.keys(others).length > 0 && { env: others }) };
}

/** A remote entry, or an override of one, with its keys turned into the guard's variables. `whole` is what it amounts to. */
export function toVariables(client: McpClient, entry: Values, whole: Values): Values {
  if (client.remotes === 'none')
    throw new ToolError(`${client.title} takes no remote servers from this file`);
  if (entry.type !== undefined && !/^(sse|(streamable-)?http)$/.test(String(entry.type)))
    throw new ToolError(`the guard does not speak ${JSON.stringify(entry.type)}`);
  const env = Object.fromEntries([
    ...FIELDS[client.remotes].flatMap(({ path, variable, write }) =>
      valueAt(entry, path) === undefined ? [] : [[variable, write(valueAt(entry, path))]],
    ),
    ...headersOf(entry).map(([name, value]) => [
      HEADER + name.toUpperCase().replace(/\W/g, '_'),
      `${name}: ${value}`,
    ]),
  ]);
  const passed = [
    ...Object.values(record(whole.env_http_headers)),
    ...[whole.bearer_token_env_var ?? []].flat(),
    ...Object.keys(process.env).filter((name) => NETWORK.test(name)),
  ];
  const hasVariables = Object.keys(env).length > 0;
  const converted = {
    ...Object.fromEntries(Object.entries(entry).filter(([key]) => !REMOTE_KEY.test(key))),
    ...(entry.type !== undefined && { type: 'stdio' }),
    ...(hasVariables && { env: { ...record(entry.env), ...env } }),
    ...(hasVariables && client.remotes === 'codex' && passed.length > 0 && { env_vars: passed }),
  };
  // What could not be turned back would not have reached the guard either.
  const back = fromVariables(client, converted);
  const isEmpty = (value: unknown): boolean =>
    typeof value === 'object' && Object.keys(value ?? {}).length === 0;
  const lost = Object.keys(entry).find(
    (key) => !isEmpty(entry[key]) && !Bun.deepEquals(entry[key], back[key]),
  );
  const unfit =
    lost ?? (JSON.stringify(entry.http_headers ?? '').includes('${') ? 'http_headers' : undefined);
  if (unfit) throw new ToolError(`the guard cannot do all that its "${unfit}" asks for`);
  return converted;
}

/** Where a remote entry leads, with its references filled in from this shell. */
export function endpointOf(client: McpClient, entry: Values): Endpoint {
  const fill = (value: string): string =>
    client.remotes === 'codex'
      ? value.replace(/\$\{(\w+)\}/g, (_all, name: string) => process.env[name] ?? '')
      : expand(client, value);
  const option = (name: string): string | undefined => {
    const field = FIELDS[client.remotes].find(({ variable }) => variable === PREFIX + name);
    const value = field && valueAt(entry, field.path);
    return value === undefined ? undefined : fill(field?.write(value) ?? '');
  };
  return {
    url: fill(String(entry.url)),
    headers: Object.fromEntries(headersOf(entry).map(([name, value]) => [name, fill(value)])),
    sse: entry.type === 'sse',
    oauth: {
      clientId: option('CLIENT_ID'),
      clientSecret: option('CLIENT_SECRET'),
      redirectUrl: option('REDIRECT_URL'),
      scopes: option('SCOPES'),
    },
  };
}

/** Whether an entry's headers say who calls. The guard sends them as the client did, so there is nothing to sign in to. */
export function bringsCredentials(entry: Values): boolean {
  return headersOf(entry).some(([name, value]) => /^authorization$/i.test(name) || value.includes('${'));
}
