import { ToolError } from '@askfirst/core';
import { isRecord, messageOf, type Values } from '@askfirst/core/runtime';
import type { McpClient } from './clients.ts';
import { entriesIn, keepingMark } from './config-file.ts';
import { describePlace, type Place } from './places.ts';
import { readText, rewrite } from './rewrite.ts';

/** What starts a stdio server. */
export interface Launch {
  readonly command: string;
  readonly args?: readonly string[] | undefined;
}

/** A server that a client knows. */
export interface Registered {
  readonly name: string;
  readonly place: Place;
  readonly entry: Values;
  /** The entries of the same name that it overrides key by key, from the weakest. */
  readonly overrides: readonly Values[];
}

/** What entries amount to when each is laid over the one before. Tables are joined, and lists replaced. */
export function merged(layers: readonly Values[]): Values {
  const whole: Values = {};
  for (const [key, value] of layers.flatMap(Object.entries)) {
    const below = whole[key];
    whole[key] = isRecord(below) && isRecord(value) ? merged([below, value]) : value;
  }
  return whole;
}

/** What starts an entry, or why nothing here can. */
export function launchOf({ command, args, url }: Values): Launch | string {
  if (typeof command !== 'string') return url === undefined ? 'it has no "command"' : 'it is a remote server';
  if (args === undefined || (Array.isArray(args) && args.every((word) => typeof word === 'string')))
    return { command, args };
  return 'its "args" is not a list of strings';
}

function entriesAt(client: McpClient, { file, section }: Place): Values {
  try {
    return entriesIn(client.format, readText(file).replace(/^\ufeff/, ''), section);
  } catch (error) {
    throw new ToolError(`${file} was left untouched: ${messageOf(error)}.\nFix that and try again.`);
  }
}

/** The servers in one place. */
export function registeredIn(client: McpClient, place: Place): Registered[] {
  const below = (place.over ?? []).map((other) => entriesAt(client, other));
  return Object.entries(entriesAt(client, place)).map(([name, entry]) => ({
    name,
    place,
    entry: isRecord(entry) ? entry : {},
    overrides: below.map((entries) => entries[name]).filter(isRecord),
  }));
}

/** The places that were searched, for a message. */
export function listPlaces(places: readonly Place[]): string {
  return [...new Set(places.map(({ file }) => file))].join(' or ');
}

/** The servers of these names, or all of them. It is an error if one is missing, or if there are none. */
export function findRegistered(
  client: McpClient,
  places: readonly Place[],
  names: readonly string[],
): Registered[] {
  const all = places.flatMap((place) => registeredIn(client, place));
  const known = [...new Set(all.map(({ name }) => name))];
  const missing = names.find((name) => !known.includes(name));
  if (missing === undefined && all.length > 0)
    return all.filter(({ name }) => names.length === 0 || names.includes(name));
  const which = missing === undefined ? '' : ` called ${JSON.stringify(missing)}`;
  const others = known.length > 0 ? ` Servers: ${known.join(', ')}.` : '';
  throw new ToolError(`There is no server${which} in ${listPlaces(places)}.${others}`);
}

/** Edits the file of a place, and gives whether it changed. */
export function editPlace(place: Place, edit: (text: string) => string, advice = ''): boolean {
  try {
    // A client keeps the user's keys in a file of the user's own.
    return rewrite(place.file, (text) => keepingMark(text, edit), place.scope === 'project' ? 0o666 : 0o600);
  } catch (error) {
    throw new ToolError(
      `${describePlace(place)} was left untouched: ${messageOf(error)}.\nFix that and try again${advice}.`,
    );
  }
}
