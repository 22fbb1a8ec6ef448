import { messageOf } from '@askfirst/core/runtime';
import { clientNamed, type McpClient, placesElsewhere, placesOf } from '../install/clients.ts';
import { describePlace, type Place } from '../install/places.ts';
import { merged, type Registered, registeredIn } from '../install/registered.ts';
import { CLAUDE_CODE, targetOf } from './claude-rules.ts';
import { ClaudeSettings } from './claude-settings.ts';
import { guardIn, isAskfirstServer } from './entry.ts';
import { claudePluginServers, codexPluginServers, type PluginServer } from './plugins.ts';

/** What could not be read may hold servers, so it is named too. */
function orUnknown(what: string, lines: () => string[]): string[] {
  try {
    return lines();
  } catch (error) {
    return [`whatever is in ${what}, which could not be read: ${messageOf(error).split('\n')[0]}`];
  }
}

function isOpen(client: McpClient, { name, entry, overrides }: Registered, isHere: boolean): boolean {
  const whole = merged([...overrides, entry]);
  if (guardIn(whole) || isAskfirstServer(whole)) return false;
  return !(
    isHere &&
    client === CLAUDE_CODE &&
    new ClaudeSettings(process.cwd()).obstacle(name, targetOf(whole))
  );
}

function inPlace(client: McpClient, place: Place, isHere: boolean): string[] {
  return orUnknown(place.file, () => {
    const names = registeredIn(client, place).flatMap((server) =>
      isOpen(client, server, isHere) ? server.name : [],
    );
    return names.length > 0 ? [`${names.join(', ')} in ${describePlace(place)}`] : [];
  });
}

function pluginServers(client: McpClient): PluginServer[] {
  if (client === clientNamed('codex')) {
    // An entry takes the place of a plugin's server of the same name.
    const taken = placesOf(client, undefined).flatMap((place) =>
      registeredIn(client, place).map(({ name }) => name),
    );
    return codexPluginServers().filter(({ name }) => !taken.includes(name));
  }
  if (client !== CLAUDE_CODE) return [];
  const settings = new ClaudeSettings(process.cwd());
  return claudePluginServers().filter(
    ({ plugin, name, entry }) => settings.isEnabled(plugin) && !settings.obstacle(name, targetOf(entry)),
  );
}

/** Names each server of a client that the guard is not in front of, and says which kinds cannot be seen from here. */
export function unguardedReport(client: McpClient): string {
  const elsewhere = placesElsewhere(client).flatMap((place) => inPlace(client, place, false));
  const lines = [
    ...placesOf(client, undefined).flatMap((place) => inPlace(client, place, true)),
    ...orUnknown('the plugins', () =>
      pluginServers(client).map(({ plugin, name }) => `${name}, of the plugin ${plugin}`),
    ),
    ...elsewhere,
  ];
  return [
    lines.length > 0 ? 'Still unguarded:' : 'No server that was found is left unguarded.',
    ...[...new Set(lines)].map((line) => `  ${line}`),
    ...(elsewhere.length > 0 ? ["To guard another project's servers, run this in its folder."] : []),
    `Not looked at: ${client.unseen}.`,
  ].join('\n');
}
