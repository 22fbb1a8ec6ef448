import { existsSync, realpathSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, resolve } from 'node:path';
import { ToolError } from '@askfirst/core';
import { TRAILING, type Values } from '@askfirst/core/runtime';
import { type FlagSchemas, flagName } from '../flags.ts';
import { BUN_FLAGS, fetchedAs, isTemporaryCopy, lastingPath, onLastingPath } from '../launcher.ts';
import type { McpClient } from './clients.ts';
import type { Place } from './places.ts';
import type { Launch } from './registered.ts';

const PATH_FLAG = /(^|-)(dir|directory|folder|root|path|file|config)s?$/;

/** Bun's arguments for starting this server. A copy that `bunx` made will be swept away, so it is fetched by name. */
function bunArguments(): string[] {
  if (!isTemporaryCopy()) return [...BUN_FLAGS, Bun.main];
  const fetched = fetchedAs();
  if (!fetched)
    throw new ToolError('This is a temporary copy. Install it with `bun add --global`, and run that one.');
  return ['x', fetched];
}

/** Prefers the link on the PATH, since package managers keep the real file in a folder named for its version. */
function absoluteBun(): string {
  const found = onLastingPath('bun');
  return found && realpathSync(found) === realpathSync(process.execPath) ? found : process.execPath;
}

function absolutePath(flag: string, value: string): string {
  const isPath = /^\.\.?(\/|$)/.test(value) || (PATH_FLAG.test(flag) && /^[^~$[{]/.test(value));
  return isPath && !value.includes('://') ? resolve(value) : value;
}

/** The defaults that name something in this folder, which a server that is started elsewhere would not find. */
function localDefaults(options: FlagSchemas): Values {
  const isLocal = (name: string, value: unknown): boolean =>
    typeof value === 'string' && absolutePath(flagName(name), value) !== value && existsSync(value);
  const defaults = Object.entries(options).map(([name, schema]) => [name, schema.default] as const);
  return Object.fromEntries(defaults.filter(([name, value]) => isLocal(name, value)));
}

/** A server's parsed flags as words again. `anchored` makes relative paths absolute. */
export function spellFlags(values: Values, anchored: boolean): string[] {
  return Object.entries(values).flatMap(([name, given]) => {
    const flag = flagName(name);
    if (typeof given === 'boolean') return [given ? `--${flag}` : `--${flag}=false`];
    return (Array.isArray(given) && given.length > 0 ? given : [given]).flatMap((value: unknown) => {
      if (typeof value !== 'string') return [`--${flag}`, JSON.stringify(value)];
      const text = anchored ? absolutePath(flag, value) : value;
      return text.startsWith('--') ? [`--${flag}=${text}`] : [`--${flag}`, text];
    });
  });
}

/** A server's command line. The words of an option that takes those after `--` stay as they were typed. */
function serverArguments(options: FlagSchemas, values: Values, anchored: boolean): string[] {
  const trailing = Object.keys(values).find((name) => options[name]?.[TRAILING]);
  if (trailing === undefined) return spellFlags(values, anchored);
  const { [trailing]: words, ...flags } = values;
  return [...spellFlags(flags, anchored), '--', ...(words as string[])];
}

/** An entry of the user's is started in whatever project is open. */
function startsElsewhere(client: McpClient, place: Place): boolean {
  return client.desktop || place.scope !== 'project';
}

/** The words after `--` that name something in this folder. They may be meant for a container, so they stay. */
export function relativeWords(client: McpClient, place: Place, words: unknown): string[] {
  if (!Array.isArray(words) || !startsElsewhere(client, place)) return [];
  return words.filter((word) => /[./]/.test(word) && !isAbsolute(word) && existsSync(word));
}

/** The command that starts Bun in a client. An entry with a PATH of its own may not find it by name. */
export function bunFor(client: McpClient, ownPath = false): string {
  const bun = absoluteBun();
  return !client.desktop && !ownPath && bun === onLastingPath('bun') ? 'bun' : bun;
}

/** The entry that makes a client start this very server. */
export function entryFor(
  client: McpClient,
  place: Place,
  options: FlagSchemas,
  given: Values,
): Launch & Values {
  const anchored = startsElsewhere(client, place);
  const flags = anchored ? { ...localDefaults(options), ...given } : given;
  const args = [...bunArguments(), ...serverArguments(options, flags, anchored)];
  const entry = { ...(client.typed && { type: 'stdio' }), command: bunFor(client), args };
  if (!client.desktop) return entry;
  const { XDG_STATE_HOME } = process.env;
  // The server must find the programs that it runs, and the store that `SERVER approve` opens in this shell.
  const PATH = [...new Set([dirname(entry.command), ...lastingPath()])].join(delimiter);
  return { ...entry, env: { PATH, ...(XDG_STATE_HOME && { XDG_STATE_HOME }) } };
}
