import { basename } from 'node:path';
import type { Values } from '@askfirst/core/runtime';
import { clientNamed, type McpClient } from '../install/clients.ts';
import { expand } from '../install/environment.ts';
import type { Place } from '../install/places.ts';
import type { Target } from './claude-settings.ts';
import { claudePluginServers } from './plugins.ts';

/*
 * Claude Code knows a server by its command line or its URL, which wrapping changes. A denial would no longer match it, and
 * a plugin's server would no longer be dropped as its duplicate.
 */

export const CLAUDE_CODE: McpClient = clientNamed('claude-code');

/** VS Code and Claude Code share a project's `.mcp.json`. */
export function isReadByClaudeCode(client: McpClient, { file }: Place): boolean {
  return client === CLAUDE_CODE || basename(file) === '.mcp.json';
}

export function targetOf({ command, args = [], url }: Values): Target {
  const fill = (text: unknown): string => expand(CLAUDE_CODE, String(text));
  return command === undefined ? fill(url) : [command, args].flat().map(fill);
}

/** The names of the plugins' servers that Claude Code takes for duplicates of an entry. */
export function twinsOf(entry: Values): string[] {
  const signature = (target: Target): Target =>
    typeof target === 'string' ? (URL.parse(target)?.href ?? target).replace(/\/+(?=$|\?)/, '') : target;
  const own = signature(targetOf(entry));
  const twins = claudePluginServers().filter((server) =>
    Bun.deepEquals(signature(targetOf(server.entry)), own),
  );
  return [...new Set(twins.map(({ name }) => name))];
}
