/** What the guard needs to know of the clients that start it. It is released in step with the guard, and is no public API. */

import type { Endpoint } from '@askfirst/core/proxy';
import { MCP_CLIENTS, placesOf } from './install/clients.ts';
import { registeredIn } from './install/registered.ts';
import { ClaudeSettings, type Target } from './wrap/claude-settings.ts';
import { bareServer } from './wrap/entry.ts';
import { fitted } from './wrap/guard-line.ts';
import { endpointOf } from './wrap/remote-entry.ts';

/** The remote servers of this name that any client has for this folder, wrapped or not. */
export function endpointsCalled(name: string): Endpoint[] {
  return Object.values(MCP_CLIENTS).flatMap((client) =>
    placesOf(client, undefined)
      .flatMap((place) => {
        try {
          return registeredIn(client, place);
        } catch {
          // A fault in another client's file must not stand in the way.
          return [];
        }
      })
      .filter((server) => server.name === name || fitted(server.name) === name)
      .map((server) => bareServer(client, server))
      .flatMap((entry) => (entry.url === undefined ? [] : endpointOf(client, entry))),
  );
}

/** The setting with which Claude Code denies a command line or a URL in a project, if it does. */
export function claudeDenial(project: string, target: Target): string | undefined {
  return new ClaudeSettings(project).denial(undefined, target);
}
