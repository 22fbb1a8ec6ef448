import {
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerCapabilities,
  type ServerContext,
} from '@modelcontextprotocol/server';
import * as z from 'zod';
import type { Outcome } from '../define/middleware.ts';
import { VIEW_TYPE, VIEWS_EXTENSION } from '../define/view.ts';
import { complete } from '../registry/completions.ts';
import type { Target } from '../registry/pipeline.ts';
import { listPrompts, promptTarget } from '../registry/prompts.ts';
import type { Change } from '../registry/registry.ts';
import { listResources, listTemplates, NoSuchResource, resourceTarget } from '../registry/resources.ts';
import type { Runtime } from '../registry/runtime.ts';
import type { Values } from '../schema/fields.ts';
import { DirectCallServer } from './direct-calls.ts';
import { withProtocolErrors } from './errors.ts';
import { pageOf } from './paging.ts';
import { type Exchange, SdkPeer, TASKS_EXTENSION } from './peer.ts';
import { runRounds } from './rounds.ts';
import { callTool, checkRequirements, listTools } from './tools.ts';

/** Whether a connection is on 2026-07-28, or on a revision before it. */
export type Era = 'legacy' | 'modern';

/** What is known of a client before its server is made. */
export interface Opening {
  readonly era: Era;
  /** Whether it shows views. */
  readonly views?: boolean;
  /** Whose token opened it, if one did. */
  readonly user?: string | undefined;
  /** The server is for a single `tools/call`, and needs no other handler. */
  readonly onlyCalls?: boolean;
}

const TASK_METHODS = ['tasks/get', 'tasks/update', 'tasks/cancel'];

let taskParams: z.ZodType<{ taskId: string; inputResponses?: Values | undefined }> | undefined;

function capabilitiesOf({ registry, relay }: Runtime, { era, views }: Opening): ServerCapabilities {
  const hasResources = registry.resources.size > 0 || relay;
  const hasPrompts = registry.prompts.size > 0 || relay;
  const changes = relay && { listChanged: true };
  const { experimental, extensions: relayed }: ServerCapabilities = relay?.capabilities?.() ?? {};
  const { [TASKS_EXTENSION]: _tasks, ...others } = relayed ?? {};
  const extensions = {
    ...others,
    ...(era === 'modern' && { [TASKS_EXTENSION]: {} }),
    ...(views && { [VIEWS_EXTENSION]: { mimeTypes: [VIEW_TYPE] } }),
  };
  return {
    tools: { listChanged: true },
    logging: {},
    ...(experimental && { experimental }),
    ...(views && { resources: {} }),
    ...(hasResources && { resources: { subscribe: true, ...changes } }),
    ...(hasPrompts && { prompts: { ...changes } }),
    ...((hasResources || hasPrompts) && { completions: {} }),
    ...(Object.keys(extensions).length > 0 && { extensions }),
  };
}

function resultOf(outcome: Outcome): object {
  if (outcome.status === 'done') return outcome.result;
  throw 'error' in outcome ? outcome.error : new Error(`A read cannot end as ${outcome.status}.`);
}

function read(exchange: Exchange, subject: string, target: () => Target): Promise<never> {
  return withProtocolErrors(exchange.runtime, subject, () =>
    runRounds(exchange, target(), resultOf),
  ) as Promise<never>;
}

async function readResource(exchange: Exchange, uri: string): Promise<never> {
  const { runtime, peer } = exchange;
  const subject = `Reading ${uri}`;
  const view =
    uri.startsWith('ui://askfirst/') &&
    peer.offers('views') &&
    (await withProtocolErrors(runtime, subject, async () => (await runtime.views()).read(uri, peer.user)));
  return view
    ? ({ contents: [view] } as never)
    : read(exchange, subject, () => resourceTarget(runtime, uri, peer.user));
}

function list(
  { runtime, peer }: Exchange,
  field: string,
  cursor: string | undefined,
  entries: typeof listPrompts,
): Promise<never> {
  return withProtocolErrors(runtime, `Listing ${field}`, async () => {
    const { page, nextCursor } = pageOf(await entries(runtime, peer.user), cursor);
    return { [field]: page, nextCursor } as never;
  });
}

function listAllResources(exchange: Exchange, cursor: string | undefined): Promise<never> {
  return list(exchange, 'resources', cursor, async (runtime, user) => [
    ...(await listResources(runtime, user)),
    ...(exchange.peer.offers('views') ? (await runtime.views()).list(user) : []),
  ]);
}

function serveTask(exchange: Exchange, id: string, responses: Values | undefined): Promise<never> {
  const { method } = exchange.ctx.mcpReq;
  if (!exchange.peer.stateless) throw new ProtocolError(ProtocolErrorCode.MethodNotFound, 'Method not found');
  checkRequirements(exchange, method, ['tasks']);
  const serve = async (): Promise<never> =>
    (await import('./tasks.ts')).serveTask(exchange, id, responses) as Promise<never>;
  return withProtocolErrors(exchange.runtime, method, serve);
}

/**
 * The SDK's low-level server over a runtime. The casts only restate our types as the SDK's, which stay
 * out of the public API.
 */
export function createSdkServer(runtime: Runtime, opening: Opening): Server {
  const { era, onlyCalls } = opening;
  const capabilities = capabilitiesOf(runtime, opening);
  const instructions = onlyCalls ? undefined : runtime.instructions();
  const options = { capabilities, instructions, openTelemetry: runtime.tracing !== undefined };
  // Only the SDK's own way to a handler makes a call's span.
  const server =
    era === 'legacy' && !options.openTelemetry
      ? new DirectCallServer(runtime, options)
      : new Server(runtime.identity, options);
  const exchange = (ctx: ServerContext): Exchange => ({
    runtime,
    ctx,
    peer: new SdkPeer(runtime, server, ctx),
  });

  server.setRequestHandler(
    'tools/call',
    ({ params }, ctx) => callTool(exchange(ctx), params.name, params.arguments ?? {}) as Promise<never>,
  );
  if (onlyCalls) return server;
  server.setRequestHandler(
    'tools/list',
    ({ params }, ctx) => listTools(exchange(ctx), params?.cursor) as Promise<never>,
  );
  if (capabilities.resources) {
    server.setRequestHandler('resources/list', ({ params }, ctx) =>
      listAllResources(exchange(ctx), params?.cursor),
    );
    server.setRequestHandler('resources/templates/list', ({ params }, ctx) =>
      list(exchange(ctx), 'resourceTemplates', params?.cursor, listTemplates),
    );
    server.setRequestHandler('resources/read', ({ params: { uri } }, ctx) =>
      readResource(exchange(ctx), uri),
    );
  }
  if (capabilities.prompts) {
    server.setRequestHandler('prompts/list', ({ params }, ctx) =>
      list(exchange(ctx), 'prompts', params?.cursor, listPrompts),
    );
    server.setRequestHandler('prompts/get', ({ params }, ctx) =>
      read(exchange(ctx), `Prompt ${params.name}`, () =>
        promptTarget(runtime, params.name, params.arguments ?? {}),
      ),
    );
  }
  if (capabilities.completions) {
    server.setRequestHandler('completion/complete', ({ params }, ctx) =>
      withProtocolErrors(
        runtime,
        `Completing ${params.argument.name}`,
        () => complete(runtime, params, exchange(ctx).peer.user) as Promise<never>,
      ),
    );
  }
  for (const method of era === 'modern' ? TASK_METHODS : []) {
    taskParams ??= z.looseObject({ taskId: z.string(), inputResponses: z.looseObject({}).optional() });
    server.setRequestHandler(method, { params: taskParams }, ({ taskId, inputResponses }, ctx) =>
      serveTask(exchange(ctx), taskId, inputResponses),
    );
  }
  return server;
}

/** A server for a lasting connection, which also tells its client when lists and resources change. */
export function createConnectedServer(runtime: Runtime, opening: Opening): Server {
  const server = createSdkServer(runtime, opening);
  const subscribed = new Map<string, () => void>();
  if (server.getCapabilities().resources) {
    server.setRequestHandler('resources/subscribe', ({ params: { uri } }, ctx) =>
      withProtocolErrors(runtime, `Subscribing to ${uri}`, () => {
        const { user } = new SdkPeer(runtime, server, ctx);
        const release = subscribed.get(uri) ?? runtime.watches.hold(uri, user);
        if (!release) throw new NoSuchResource(runtime, uri, user);
        subscribed.set(uri, release);
        return {};
      }),
    );
    server.setRequestHandler('resources/unsubscribe', ({ params: { uri } }) => {
      subscribed.get(uri)?.();
      subscribed.delete(uri);
      return {};
    });
  }
  const announce = (change: Change): void => {
    // On 2026-07-28 the SDK keeps the subscriptions, and drops what nobody listens for.
    if (change.list)
      server.notification({ method: `notifications/${change.list}/list_changed` }).catch(() => {});
    else if (opening.era === 'modern' || subscribed.has(change.uri))
      server.sendResourceUpdated(change).catch(() => {});
  };
  const notify = (notification: { method: string }): void =>
    void server.notification(notification).catch(() => {});
  server.fallbackNotificationHandler = async ({ method, params }) =>
    runtime.relay?.hear?.({ method, params }, opening.user);
  runtime.registry.listeners.add(announce);
  runtime.registry.notified.add(notify);
  server.onclose = () => {
    runtime.registry.notified.delete(notify);
    runtime.registry.listeners.delete(announce);
    for (const release of subscribed.values()) release();
  };
  return server;
}
