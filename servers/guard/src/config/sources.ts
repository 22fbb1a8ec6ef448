import { statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { childEnvironment, expandHome, parseDuration } from '@askfirst/core';
import { digest, type UpstreamSettings } from '@askfirst/core/proxy';
import { name as guardName, version } from '../../package.json';
import type { Limits } from '../undo/store.ts';
import { destinationsIn, inheritedEnvironment } from './inherited.ts';
import { type Path, readConfig } from './read.ts';
import { misuse, type RemoteOptions, remoteServer } from './remote.ts';
import { configSchema, SECRET_REFERENCE, type ServerConfig, serverSchema } from './schema.ts';
import { credentialsIn } from './secrets.ts';

/** The options that say which servers to guard. */
export interface Selection extends RemoteOptions {
  readonly config?: string | undefined;
  readonly command?: readonly string[] | undefined;
  readonly passEnv?: readonly string[] | undefined;
  readonly name?: string | undefined;
  readonly auto?: boolean | undefined;
  readonly undoMegabytes?: number | undefined;
  readonly undoDays?: number | undefined;
  /** Whether the guard keeps its state in PostgreSQL. */
  readonly sharedStore?: boolean | undefined;
}

/** A server to guard: how it is reached, and the rules for it. */
export interface Source
  extends UpstreamSettings,
    Pick<ServerConfig, 'rules' | 'presets' | 'profile' | 'mode' | 'vouch'> {
  /** Equal for the same command or URL, under any name. */
  readonly place: string;
  /** What its pins are kept under. */
  readonly key: string;
  /** What it is still known by after an edit of its version or its flags. */
  readonly lineage: readonly string[];
  /** Its name was chosen by the user, and not taken from its command. */
  readonly isNamed: boolean;
  /** Changes if its calls would go somewhere else. Rotating a secret does not change it. */
  readonly setup: string;
  readonly trustHints: boolean;
  /** The variables that it takes from the guard's environment. */
  readonly variables: readonly string[];
  /** The values to hide. */
  readonly secrets: readonly string[];
  readonly undo: Limits;
  readonly configFile: string | undefined;
  /** The line of one of its fields in the config. */
  lineOf(path: Path): number | undefined;
}

/** What a config says of every call, those of a client's own tools too. */
export interface Common
  extends Pick<Source, 'rules' | 'mode' | 'vouch' | 'trustHints' | 'undo' | 'configFile' | 'lineOf'> {
  readonly hasServers: boolean;
}

type NamedServer = Omit<Source, 'undo' | 'configFile'>;

const LAUNCHERS =
  /^(bunx?|npx|npm|pnpm|pnpx|yarn|node|deno|uvx?|pipx|python[\d.]*|env|x|run|exec|dlx)(\.exe)?$/;

function programOf(command: readonly string[]): string {
  return command.find((word) => !/^-|^\w+=(?!=)/.test(word) && !LAUNCHERS.test(basename(word))) ?? '';
}

/** A short name for a command: `bunx @scope/server-filesystem@1 ~/notes` is `filesystem`. */
export function nameFor(command: readonly string[]): string {
  const path = programOf(command).replace(/(\/(dist|build|src|bin))?\/(index|main|cli)\.\w+$/, '');
  const name = basename(path)
    .replace(/(@|[=~]=).*|\.\w+$/g, '')
    .replace(/^(mcp[-_])?(server[-_])?|([-_]mcp)?([-_]server)?$/g, '')
    .replace(/[^\w-]+/g, '-')
    .replace(/^[-_]+/, '');
  return name.slice(0, 48) || 'server';
}

/** `node server.js` is a different server in each folder. */
function anchored(word: string, cwd: string): string {
  try {
    return statSync(resolve(cwd, word)).isFile() ? resolve(cwd, word) : word;
  } catch {
    return word;
  }
}

/** The package, file, image or address of a server, with no version. */
function identityOf({ command, url = '' }: ServerConfig, cwd: string): string[] {
  if (!command) return [url.replace(/[?#].*/s, '')];
  const words = command.map((word) => word.replace(/(?<=\w)(@|[=~]=)[^/]*$/, ''));
  const program = programOf(words);
  const images = /^(docker|podman)$/.test(basename(program))
    ? words.filter((word) => /^\w[^=]*[/:]/.test(word))
    : [];
  return [anchored(program, cwd), ...images.map((image) => image.replace(/:[^/]*$/, ''))];
}

/** What goes with a server, by the way that it was named. */
interface Origin {
  readonly cwd?: string;
  readonly lineOf?: Source['lineOf'];
  /** Variables that are its own, and masked only if they look like credentials. */
  readonly passed?: readonly string[];
  readonly inherited?: Readonly<Record<string, string>>;
  readonly login?: string;
  readonly isNamed?: boolean;
}

function sourceOf(name: string, server: ServerConfig, origin: Origin): NamedServer {
  const { cwd = process.cwd(), lineOf = () => undefined, passed = [], inherited = {}, login } = origin;
  const fill = (text: string): string =>
    text.replace(SECRET_REFERENCE, (_all, key: string) => process.env[key] ?? '');
  const filled = (texts: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, fill(text)]));
  const variables = [...server.secrets, ...passed];
  const { command, oauth } = server;
  const given = [
    ...Object.entries({ ...server.env, ...server.headers }),
    ...passed.map((key) => [key, process.env[key] ?? ''] as const),
  ];
  const guessed = [
    ...given,
    ...[...(command ?? []), server.url ?? ''].map((word) => ['', word] as const),
  ].flatMap(([key, text]) => credentialsIn(key, fill(text)));
  const declared = server.secrets.flatMap((key) => process.env[key] || []);
  const place = command?.map((word) => anchored(word, cwd)) ?? server.url;
  const settings = [
    ...given.map(([key, text]) => [key, guessed.reduce((rest, secret) => rest.replace(secret, ''), text)]),
    ...destinationsIn(inherited).filter(([key]) => !passed.includes(key)),
  ];
  // A secret that is a URL also says where calls go.
  const hosts = server.secrets.map((key) => {
    const url = URL.parse(process.env[key] ?? '');
    return url?.host ? url.host + url.pathname : '';
  });
  const unset = server.secrets.filter((key) => !process.env[key]).join(', ');
  return {
    name,
    address: command
      ? { command, cwd, env: { ...inherited, ...childEnvironment(variables), ...filled(server.env) } }
      : {
          url: fill(server.url ?? ''),
          headers: filled(server.headers),
          sse: server.transport === 'sse',
          login,
          oauth: {
            clientId: oauth?.client_id && fill(oauth.client_id),
            clientSecret: oauth?.client_secret && fill(oauth.client_secret),
            redirectUrl: oauth?.redirect_url,
            scopes: oauth?.scopes?.join(' '),
          },
        },
    client: { name: guardName, version },
    place: digest(place).slice(0, 12),
    key: digest([name, place]),
    lineage: [digest([name, identityOf(server, cwd)]), ...(origin.isNamed ? [digest([name, cwd])] : [])],
    isNamed: origin.isNamed ?? false,
    setup: digest([place, settings, hosts]).slice(0, 12),
    rules: server.rules,
    presets: server.presets,
    profile: server.profile,
    mode: server.mode,
    vouch: server.vouch,
    shared: server.shared,
    trustHints: server.trust_hints ?? true,
    timeoutMs: parseDuration(server.timeout),
    variables,
    obstacle: unset ? `its secret ${unset} is not set in the guard's environment.` : undefined,
    secrets: [...declared, ...guessed],
    lineOf,
  };
}

/** What the flags say, where a config does not. */
function flagged(selection: Selection, mode: Source['mode']): Pick<Source, 'mode' | 'undo' | 'configFile'> {
  const { auto, undoMegabytes = 2000, undoDays = 7, config } = selection;
  return {
    mode: mode ?? (auto ? 'auto' : 'ask'),
    undo: { bytes: undoMegabytes * 1e6, ms: undoDays * 86_400_000 },
    configFile: config && resolve(expandHome(config)),
  };
}

/** The servers that the options name. */
export function sourcesOf(selection: Selection): Source[] {
  return serversOf(selection).map((server) => ({ ...server, ...flagged(selection, server.mode) }));
}

export function commonOf(selection: Selection): Common {
  const { config, lineOf } = selection.config
    ? readConfig(expandHome(selection.config))
    : { config: configSchema.parse({}), lineOf: () => undefined };
  const { rules, vouch, trust_hints: trustHints, mode, servers } = config;
  return {
    rules,
    vouch,
    trustHints,
    lineOf,
    hasServers: Object.keys(servers).length > 0,
    ...flagged(selection, mode),
  };
}

/** A server of which nothing is known but its tools, as in a recording. */
export function unnamedSource(common: Common): Source {
  return { ...sourceOf('server', serverSchema.parse({ command: ['server'] }), {}), ...common };
}

/** A config is never picked up unasked, since it names programs to run. */
function serversOf(selection: Selection): NamedServer[] {
  const { config, command, url, passEnv = [], name } = selection;
  if (config && (command?.length || url)) throw misuse('Give --config, or one server, not both.');
  if (command?.length && url) throw misuse('Give --url, or a command after "--", not both.');
  if (command?.length) {
    const inherited = inheritedEnvironment(selection.sharedStore);
    return [
      sourceOf(name ?? nameFor(command), serverSchema.parse({ command }), {
        passed: passEnv,
        inherited,
        isNamed: Boolean(name),
      }),
    ];
  }
  if (url) {
    const { server, referenced } = remoteServer(selection);
    const host = new URL(url).hostname.replace(/^(www|mcp|api)\./, '').replaceAll('.', '-');
    const login = `${guardName} login ${name ?? url}`;
    return [sourceOf(name ?? nameFor([host]), server, { passed: referenced, login, isNamed: Boolean(name) })];
  }
  if (!config)
    throw misuse(
      'Name the servers to guard: `askfirst-guard -- COMMAND…`, `askfirst-guard --url URL`, or `askfirst-guard --config guard.yaml`.',
    );
  if (name || passEnv.length > 0)
    throw misuse('--name and --pass-env are for a command after "--". In a config, use `secrets`.');
  const file = expandHome(config);
  const read = readConfig(file);
  if (Object.keys(read.config.servers).length === 0)
    throw misuse(`${file} names no server. Add one under \`servers\`, with its \`command\` or \`url\`.`);
  return Object.entries(read.config.servers).map(([key, server]) => {
    const command = server.command?.map((word) => (word.startsWith('~/') ? expandHome(word) : word));
    const common = read.config.rules;
    function lineOf(path: Path): number {
      const [field, index, ...rest] = path;
      if (field !== 'rules' || typeof index !== 'number') return read.lineOf(['servers', key, ...path]);
      return read.lineOf(
        index < common.length ? path : ['servers', key, field, index - common.length, ...rest],
      );
    }
    const login = `${guardName} login ${key} --config ${resolve(file)}`;
    const { trust_hints, mode } = read.config;
    const vouch = [...read.config.vouch, ...server.vouch];
    const whole = { trust_hints, mode, ...server, command, vouch, rules: [...common, ...server.rules] };
    return sourceOf(key, whole, { cwd: dirname(resolve(file)), lineOf, login, isNamed: true });
  });
}
