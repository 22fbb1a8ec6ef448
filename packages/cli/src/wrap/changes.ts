import { ToolError } from '@askfirst/core';
import { messageOf, type Values } from '@askfirst/core/runtime';
import { type McpClient, placesElsewhere, placesOf } from '../install/clients.ts';
import { entriesIn, withEntry } from '../install/config-file.ts';
import { describePlace, isSamePlace, type Place } from '../install/places.ts';
import { editPlace, type Registered, registeredIn } from '../install/registered.ts';
import { checkWritable, readText } from '../install/rewrite.ts';
import { print, warn } from '../output.ts';
import { changeDenials, settingsBeside } from './claude-settings.ts';
import { bareServer, guardIn } from './entry.ts';
import { isKeyNote } from './guard-line.ts';
import { reshape } from './relaunch.ts';

/** Gives an entry as it should be, or why it needs no change. It throws if the entry should change and cannot. */
export type Decide = (server: Registered) => Promise<Values | string> | Values | string;

interface Change extends Registered {
  readonly to: Values;
}

/** The entries of one name that must change together, because one takes part of its command line or address from another. */
function groupsOf(client: McpClient, found: readonly Registered[]): Registered[][] {
  if (!client.mergesEntries) return found.map((server) => [server]);
  const known = [...placesOf(client, undefined), ...placesElsewhere(client)].flatMap((place) => {
    try {
      return registeredIn(client, place);
    } catch {
      // The client cannot read it either, and `wrap` names it at its end.
      return [];
    }
  });
  const isRemote = (server: Registered): boolean => bareServer(client, server).url !== undefined;
  const leansOn = (top: Registered, base: Registered): boolean =>
    top.name === base.name &&
    (top.place.over ?? []).some((place) => isSamePlace(place, base.place)) &&
    // The client refuses a remote entry that is laid over a command, and the reverse.
    (isRemote(top) || !top.entry.command || !top.entry.args || notesIn(top.entry).some(isKeyNote));
  const groups: Registered[][] = [];
  const isIn = (group: readonly Registered[], { name, place }: Registered): boolean =>
    group.some((one) => one.name === name && isSamePlace(one.place, place));
  for (const server of found) {
    if (groups.some((group) => isIn(group, server))) continue;
    const group = [server];
    for (const one of group)
      group.push(
        ...known.filter((other) => !isIn(group, other) && (leansOn(other, one) || leansOn(one, other))),
      );
    groups.push(group);
  }
  return groups;
}

const notesIn = (entry: Values): readonly string[] => guardIn(entry)?.added ?? [];

/** The plugins' servers that are denied on account of a wrapped entry. */
export const twinsIn = (entry: Values): string[] => notesIn(entry).filter((note) => !isKeyNote(note));

function edited(client: McpClient, text: string, { name, place, entry, to }: Change): string {
  if (!Bun.deepEquals(entriesIn(client.format, text, place.section)[name], entry))
    throw new ToolError('another program changed it just now');
  return reshape(client.format, text, [...place.section, name], entry, to);
}

function applyChanges(client: McpClient, place: Place, changes: readonly Change[]): void {
  const only = (one: Values, other: Values): string[] =>
    twinsIn(one).filter((twin) => !twinsIn(other).includes(twin));
  const denied = changes.flatMap(({ to }) => twinsIn(to));
  const freed = changes.flatMap(({ entry, to }) => only(entry, to));
  // In this order, a failure never leaves a twin running beside the guard.
  if (denied.length > 0) changeDenials(settingsBeside(place), denied, []);
  editPlace(place, (original) => changes.reduce((text, change) => edited(client, text, change), original));
  if (freed.length > 0) changeDenials(settingsBeside(place), [], freed);
  for (const { name, entry, to } of changes)
    for (const twin of only(to, entry))
      print(
        `Denied ${twin} in ${settingsBeside(place).file}: it is the same server as ${name}, with no guard.`,
      );
}

/** An entry's variables and headers often hold keys, so only its command line is shown. */
function showChanges(client: McpClient, place: Place, changes: readonly Change[]): void {
  const add = (text: string, { name, to: { command, args } }: Change): string =>
    withEntry(client.format, text, place.section, name, { command, args });
  warn(`In ${describePlace(place)}:`);
  print(changes.reduce(add, '').trimEnd());
}

/** Changes the entries of these servers, and says what became of each. */
export async function changeEntries(
  client: McpClient,
  servers: readonly Registered[],
  flags: Values,
  done: (to: Values) => string,
  failed: string,
  decide: Decide,
): Promise<{ code: number; written: boolean }> {
  const say = flags.print ? warn : print;
  const changes: Change[] = [];
  let code = 0;
  for (const group of groupsOf(client, servers)) {
    const planned: Change[] = [];
    const reasons = new Set<string>();
    for (const server of group) {
      try {
        const to = await decide(server);
        if (typeof to === 'string') {
          reasons.add(to);
          continue;
        }
        const change = { ...server, to };
        // A group must not be left half changed, so what would fail is found out first.
        if (!flags.print) checkWritable(server.place.file);
        if (group.length > 1) edited(client, readText(server.place.file).replace(/^\ufeff/, ''), change);
        planned.push(change);
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
        warn(`${server.name} in ${describePlace(server.place)} was not ${failed}: ${messageOf(error)}.`);
        [planned.length, code] = [0, 1];
        reasons.clear();
        break;
      }
    }
    if (planned.length === 0)
      for (const reason of reasons) say(`Left ${group[0]?.name} as it is: ${reason}.`);
    changes.push(...planned);
  }
  for (const [where, together] of Map.groupBy(changes, ({ place }) => describePlace(place))) {
    (flags.print ? showChanges : applyChanges)(client, (together[0] as Change).place, together);
    if (flags.print) continue;
    for (const [verb, some] of Map.groupBy(together, ({ to }) => done(to)))
      print(`${verb} ${some.map(({ name }) => name).join(', ')} in ${where}.`);
  }
  return { code, written: changes.length > 0 && !flags.print };
}
