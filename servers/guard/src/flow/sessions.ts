import type { BaseContext, Host } from '@askfirst/core';
import { messageOf } from '@askfirst/core/proxy';
import { clientFrom } from './client.ts';
import { FlowFolder, type Relaying } from './folder.ts';
import { Memory } from './memory.ts';

const IDLE_MS = 30 * 60_000;

/** Finds the memory of each call's session, for a guard that relays. */
export interface Sessions {
  memoryOf(caller: Pick<BaseContext, 'user' | 'client'>): Memory;
  /** Tells the client's hooks what this guard looks after, once for all the changes that come together. */
  announce(relaying: () => Relaying): void;
}

/** On stdio, all the guards and hooks that one client has started share a memory. */
function ofClient(host: Host): Sessions {
  const folder = new FlowFolder(host.stateDir);
  const client = clientFrom(process.ppid);
  const key = crypto.randomUUID();
  const conversationOf = folder.conversationsOf(client);
  folder.sweep();
  folder.enter(client, key, { tools: [] });
  const own = folder.open(client, client);
  let isOpen = true;
  let isDue = false;
  host.onClose(() => {
    isOpen = false;
    folder.leave(client, key);
  });
  return {
    memoryOf: (caller) =>
      conversationOf(caller.client?.meta['claudecode/toolUseId'] ?? caller.client?.meta.callId) ?? own,
    announce(relaying) {
      if (isDue) return;
      isDue = true;
      Promise.resolve()
        .then(() => {
          isDue = false;
          if (isOpen) folder.enter(client, key, relaying());
        })
        .catch((error: unknown) =>
          console.error(`Hooks may ask about this guard's calls too: ${messageOf(error)}`),
        );
    },
  };
}

/** Elsewhere each user has one, until they go idle. What it no longer knows, or never saw, counts as outside text. */
function ofUsers(host: Host): Sessions {
  const byUser = new Map<string, { memory: Memory | undefined; usedAt: number }>();
  const sweeping = setInterval(() => {
    for (const session of byUser.values())
      if (session.usedAt < Date.now() - IDLE_MS) session.memory = undefined;
  }, IDLE_MS / 30).unref();
  host.onClose(() => clearInterval(sweeping));
  return {
    memoryOf({ user }) {
      const session = byUser.get(user.name) ?? { memory: undefined, usedAt: 0 };
      if (!session.memory) {
        session.memory = new Memory();
        // With a shared store, another replica may have served the user's earlier calls.
        if (session.usedAt > 0 || (host.sharedStore && host.transport === 'http'))
          session.memory.set('outside');
        byUser.set(user.name, session);
      }
      session.usedAt = Date.now();
      return session.memory;
    },
    announce() {},
  };
}

export function sessionsOf(host: Host): Sessions {
  return host.transport === 'stdio' ? ofClient(host) : ofUsers(host);
}
