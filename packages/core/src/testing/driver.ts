import {
  Client,
  type ClientCapabilities,
  LOG_LEVEL_META_KEY,
  type Transport,
} from '@modelcontextprotocol/client';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { STATELESS_REVISION } from '../ask/peer.ts';

type Params = Record<string, unknown>;

/** What a driver's client declares, and where it sends what the server says to it. */
export interface DriverSetup {
  readonly revision: string;
  readonly capabilities: Readonly<Record<string, object>>;
  /** Whether to declare the tasks extension. A call that becomes a task then gives the task. */
  readonly tasks?: boolean | undefined;
  /** By method: one for each declared capability. */
  readonly handlers: Readonly<Record<string, (params: Params) => Promise<object>>>;
  onNotification(method: string, params: Params): void;
}

/** How one request is sent. */
export interface DriverOptions {
  readonly signal?: AbortSignal | undefined;
  /** The tools are as they were at the last call, so they need not be listed again. */
  readonly sameTools?: boolean | undefined;
  readonly onprogress?: (progress: {
    progress: number;
    total?: number | undefined;
    message?: string | undefined;
  }) => void;
}

/** A connected MCP client, reduced to what the kit uses. */
export interface DriverSession {
  request(method: string, params: Params, options: DriverOptions): Promise<unknown>;
  /** Gives the function that unsubscribes. */
  subscribe(uri: string): Promise<() => Promise<unknown>>;
  /** Asks to be told when a list changes, on a revision that tells only those who ask. */
  watchLists?(): Promise<unknown>;
  close(): Promise<void>;
}

/** Connects some MCP client to a transport. Give one to `connect` to test with another SDK's client. */
export type Driver = (transport: unknown, setup: DriverSetup) => Promise<DriverSession>;

/** The default driver: the SDK's current client. */
export const sdkDriver: Driver = async (transport, setup) => {
  const { revision, capabilities, handlers, onNotification } = setup;
  const tasks = setup.tasks ? new TasksClientExtension() : undefined;
  const stateless = revision >= STATELESS_REVISION;
  const client = new Client(
    { name: 'askfirst-testing', version: '0' },
    {
      capabilities: capabilities as ClientCapabilities,
      extensions: tasks ? [tasks] : [],
      ...(stateless
        ? { versionNegotiation: { mode: { pin: revision } } }
        : { supportedProtocolVersions: [revision] }),
    },
  );
  for (const [method, handler] of Object.entries(handlers)) {
    client.setRequestHandler(method as 'roots/list', ({ params }) => handler(params ?? {}) as never);
  }
  client.fallbackNotificationHandler = async ({ method, params }) => onNotification(method, params ?? {});
  await client.connect(transport as Transport);
  const _meta = stateless ? { [LOG_LEVEL_META_KEY]: 'debug' } : undefined;
  return {
    async request(method, params, { sameTools, ...options }) {
      const settings = { ...options, timeout: 600_000 };
      const id = String(params.taskId);
      if (tasks && method === 'tasks/get') return tasks.get(id);
      if (tasks && method === 'tasks/cancel') return tasks.cancel(id);
      if (tasks && method === 'tasks/update') return tasks.update(id, params.inputResponses as never);
      if (method !== 'tools/call')
        return client.request({ method: method as 'ping', params: { ...params, _meta } }, settings);
      // With the list in hand, the client checks each result against its tool's output schema.
      if (!sameTools) await client.listTools();
      const call = {
        ...(params as { name: string }),
        _meta: params._meta ? { ...params._meta, ..._meta } : _meta,
      };
      if (!tasks) return client.callTool(call, settings);
      const outcome = await tasks.callTool(call, settings);
      return outcome.kind === 'task' ? outcome.task : outcome.result;
    },
    async watchLists() {
      if (stateless)
        await client.listen({ toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true });
    },
    async subscribe(uri) {
      if (stateless) return (await client.listen({ resourceSubscriptions: [uri] })).close;
      await client.subscribeResource({ uri });
      return () => client.unsubscribeResource({ uri });
    },
    close: () => client.close(),
  };
};
