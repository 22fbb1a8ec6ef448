import { join } from 'node:path';
import { expandHome } from '@askfirst/core';
import { UsageError } from '../flags.ts';
import type { ConfigFormat } from './config-file.ts';
import { JSONC } from './jsonc.ts';
import {
  claudePlaces,
  claudePlacesElsewhere,
  codexPlaces,
  codexPlacesElsewhere,
  filesIn,
  inProject,
  type Place,
  place,
} from './places.ts';
import { TOML } from './toml.ts';

/** Where and how one MCP client keeps its servers. */
export interface McpClient {
  readonly title: string;
  /** The first is where `install` writes, unless it is told otherwise. */
  places(): Place[];
  elsewhere?(): Place[];
  /** The servers that it may have beside those in its files. */
  readonly unseen: string;
  /** How its entries spell a remote server. */
  readonly remotes: 'usual' | 'cursor' | 'codex' | 'none';
  /** An entry takes the keys that it lacks from one of the same name in a weaker place. */
  readonly mergesEntries?: boolean;
  readonly format: ConfigFormat;
  /** Its entries say `"type": "stdio"`. */
  readonly typed: boolean;
  /** It may be started with no shell behind it, and so with no useful PATH or working directory. */
  readonly desktop: boolean;
  /** The variables of its own that a server gets unasked. */
  readonly inherits: 'all' | readonly string[];
  /** How an entry refers to one of the client's variables: as `${NAME}`, as `${env:NAME}`, or in a list. */
  readonly references: 'plain' | 'prefixed' | 'env_vars' | 'none';
  /** How long it waits for a server to start. */
  readonly startSeconds: number;
  readonly hasForms: boolean;
  readonly nextStep: string;
}

function applicationData(...path: string[]): string {
  if (process.platform === 'darwin') return join(expandHome('~/Library/Application Support'), ...path);
  return join(process.env.XDG_CONFIG_HOME || expandHome('~/.config'), ...path);
}

const BASICS = ['HOME', 'LOGNAME', 'PATH', 'SHELL', 'TERM', 'USER'];
const USUAL = {
  format: JSONC,
  typed: true,
  desktop: true,
  hasForms: true,
  startSeconds: 60,
  remotes: 'usual',
} as const;

/** The clients that `install` knows, by the name that it takes. */
export const MCP_CLIENTS: Readonly<Record<string, McpClient>> = {
  'claude-code': {
    ...USUAL,
    title: 'Claude Code',
    places: claudePlaces,
    elsewhere: claudePlacesElsewhere,
    unseen:
      "claude.ai's connectors, servers that --mcp-config or an agent's file adds, and projects that it has not opened",
    desktop: false,
    inherits: 'all',
    references: 'plain',
    startSeconds: 30,
    nextStep: 'Start Claude Code in this folder, and allow the server if it asks.',
  },
  'claude-desktop': {
    ...USUAL,
    title: 'Claude Desktop',
    places: () => [place('user', applicationData('Claude', 'claude_desktop_config.json'), 'mcpServers')],
    unseen: 'its connectors and extensions',
    remotes: 'none',
    typed: false,
    inherits: BASICS,
    references: 'none',
    hasForms: false,
    nextStep: 'Quit Claude Desktop and start it again.',
  },
  cursor: {
    ...USUAL,
    title: 'Cursor',
    places: () => [
      place('user', expandHome('~/.cursor/mcp.json'), 'mcpServers'),
      ...inProject('.cursor/mcp.json', 'mcpServers').filter(
        ({ file }, at) => at === 0 || file !== expandHome('~/.cursor/mcp.json'),
      ),
    ],
    unseen: 'other projects, and the servers of plugins and extensions',
    remotes: 'cursor',
    // Its docs promise nothing, so nothing more is counted on.
    inherits: BASICS,
    references: 'prefixed',
    nextStep: "Check that it is switched on in Cursor's MCP settings.",
  },
  vscode: {
    ...USUAL,
    title: 'VS Code',
    places: () => [
      ...inProject('.vscode/mcp.json', 'servers'),
      ...inProject('.mcp.json', 'mcpServers'),
      place('user', applicationData('Code', 'User', 'mcp.json'), 'servers'),
      ...filesIn(applicationData('Code', 'User', 'profiles'), '*/mcp.json').map((file) =>
        place('user', file, 'servers'),
      ),
      place(
        'user',
        join(process.env.COPILOT_HOME || expandHome('~/.copilot'), 'mcp-config.json'),
        'mcpServers',
      ),
    ],
    unseen:
      "other projects, a .code-workspace file, and the servers of plugins, extensions and other clients' files",
    inherits: 'all',
    references: 'prefixed',
    nextStep: 'Open this folder in VS Code, and start the server from "MCP: List Servers".',
  },
  codex: {
    ...USUAL,
    title: 'Codex',
    places: codexPlaces,
    elsewhere: codexPlacesElsewhere,
    unseen: "ChatGPT's apps, and projects that it does not trust yet",
    remotes: 'codex',
    mergesEntries: true,
    format: TOML,
    typed: false,
    inherits: [...BASICS, 'LANG', 'LC_ALL', 'TMPDIR', 'TZ'],
    references: 'env_vars',
    startSeconds: 10,
    nextStep: 'Start Codex again; /mcp lists its servers.',
  },
};

/** The client that a word of the command line names. */
export function clientNamed(name: string | undefined): McpClient {
  const client = name !== undefined && Object.hasOwn(MCP_CLIENTS, name) ? MCP_CLIENTS[name] : undefined;
  if (client) return client;
  const problem = name === undefined ? 'Name a client' : `Unknown client ${JSON.stringify(name)}`;
  throw new UsageError(`${problem}. Clients: ${Object.keys(MCP_CLIENTS).join(', ')}.`);
}

function distinct(places: readonly Place[]): Place[] {
  return [...Map.groupBy(places, ({ file, section }) => [file, ...section].join('\0')).values()].map(
    ([first]) => first as Place,
  );
}

/** The places that a client reads in this folder, or those of them that `--scope` names. */
export function placesOf(client: McpClient, scope: unknown): [Place, ...Place[]] {
  const all = client.places();
  // In the home folder, the project's file can be the user's.
  const [first, ...others] = distinct(all.filter((one) => scope === undefined || one.scope === scope));
  const scopes = [...new Set(all.map((one) => one.scope))];
  if (!first) throw new UsageError(`For ${client.title}, --scope takes ${scopes.join(' or ')}.`);
  return [first, ...others];
}

/** The places that a client is known to read in other folders, or that are not the user's to change. */
export function placesElsewhere(client: McpClient): Place[] {
  const here = placesOf(client, undefined);
  return distinct([...here, ...(client.elsewhere?.() ?? [])]).slice(here.length);
}
