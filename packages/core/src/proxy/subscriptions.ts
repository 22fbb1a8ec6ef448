import type { SubscriptionFilter } from '@modelcontextprotocol/client';
import type { Connection } from './connection.ts';

const RELISTEN_MS = 2000;

/** Keeps a 2026 stream of notifications open, and gives the function that ends it. */
function keepListening(connection: Connection, filter: SubscriptionFilter, onGap: () => void): () => void {
  const stopped = new AbortController();
  void (async () => {
    const goesOn = (): boolean => !stopped.signal.aborted && connection.client.transport !== undefined;
    for (let again = false; goesOn(); again = true) {
      try {
        const { closed } = await connection.client.listen(filter, { signal: stopped.signal });
        if (again) onGap();
        await closed;
      } catch {}
      await new Promise((resolve) => setTimeout(resolve, RELISTEN_MS).unref());
    }
  })();
  return () => stopped.abort();
}

/** A 2026 server tells of changed lists only if it is asked to. `onGap` hears that some may have been missed. */
export function followLists(connection: Connection, onGap: () => void): void {
  const { tools, prompts, resources } = connection.client.getServerCapabilities() ?? {};
  const filter = {
    ...(tools?.listChanged && { toolsListChanged: true }),
    ...(prompts?.listChanged && { promptsListChanged: true }),
    ...(resources?.listChanged && { resourcesListChanged: true }),
  };
  if (connection.modern && Object.keys(filter).length > 0) keepListening(connection, filter, onGap);
}

/** Subscribes to a resource, and gives the function that unsubscribes. */
export function subscribe(
  connection: Connection,
  uri: string,
  onFailure: (error: unknown) => void,
): () => void {
  if (!connection.client.getServerCapabilities()?.resources?.subscribe) return () => {};
  if (connection.modern) return keepListening(connection, { resourceSubscriptions: [uri] }, () => {});
  connection.request('resources/subscribe', { uri }).catch(onFailure);
  return () => void connection.request('resources/unsubscribe', { uri }).catch(() => {});
}
