import type { Caller } from '../ask/peer.ts';
import type { ServerDefinition } from '../define/server.ts';
import { DefinitionError, messageOf, ToolError } from '../errors.ts';
import { accountName } from '../process/account.ts';
import type { Runtime, Views } from '../registry/runtime.ts';
import { Watches } from '../registry/watches.ts';
import { frozenCopy } from '../text/json.ts';
import { instructionsOf, type Part, relayOf, setUp } from './mounts.ts';
import type { Settings } from './settings.ts';
import { openState, type ServerState } from './state.ts';

const DEFAULT_ASK_TIMEOUT_MS = 10 * 60_000;

/** A server that has been set up and can take connections. */
export interface RunningServer extends Runtime, Pick<ServerState, 'host' | 'approvals' | 'approvers'> {
  /** The server itself, then those mounted in it. */
  readonly parts: readonly Part[];
  /** Aborts the work in the background. On `cli` it aborts the call too, whose result is still sent. */
  interrupt(): void;
  /**
   * Waits for the work that changes things, runs the server's clean-up and closes the store. Work in
   * the background is aborted first, or, given `hurry`, only once that aborts.
   */
  close(hurry?: AbortSignal): Promise<void>;
}

/** A failure to start, with the server's secrets taken out of it. */
function masked(error: unknown, hide: (text: string) => string): unknown {
  if (error instanceof ToolError || error instanceof DefinitionError)
    return Object.assign(error, { message: hide(error.message) });
  const whole = Bun.inspect(error);
  return hide(whole) === whole ? error : new ToolError(hide(messageOf(error)));
}

/** Watches for approvals from the start if the flag says so, or if an HTTP server has tasks from before. */
async function resumeWatching(runtime: Runtime): Promise<void> {
  const { operator, transport, store, plans } = runtime.services;
  const watch = async (): Promise<void> =>
    (await import('../tasks/tasks.ts')).tasksOf(runtime).starter.watch();
  if (operator.runOnApproval) return watch();
  if (transport !== 'http' || !store.exists) return;
  // Serving goes on without the store, but the operator should hear of a wrong URL before any caller does.
  const looking = plans
    .unexpired(['waiting', 'approved'], (sql) => sql`starts = 'task'`)
    .then((followed) => (followed.length > 0 ? watch() : undefined))
    .catch((error: unknown) => console.error(messageOf(store.explain(error))));
  runtime.beforeClose(() => looking);
}

async function assemble(
  state: ServerState,
  currentCallers: Runtime['currentCallers'] | undefined,
): Promise<RunningServer> {
  const { definition, settings, services, registry, host } = state;
  const { name, version, description } = definition;
  const scope = state.scope();
  const exports = process.env.OTEL_EXPORTER_OTLP_ENDPOINT || process.env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT;
  const tracing = exports ? (await import('./telemetry.ts')).startTracing(state) : undefined;
  const parts = await setUp(state, { definition, scope, options: state.options(), host });
  services.audit.masks.setUpAs = scope.options;
  const relay = await relayOf(parts);
  const changing = new Set<Promise<unknown>>();
  const stopping = new AbortController();
  const stops: (() => unknown)[] = [];
  let views: Promise<Views> | undefined;
  let local: Caller | undefined;
  function localCaller(): Caller {
    local ??= frozenCopy({
      user: settings.user ?? { name: accountName(), authenticated: false },
      mayChange: true,
    }) as Caller;
    return local;
  }
  function isLocal({ user }: Caller): boolean {
    return user.name === localCaller().user.name && user.authenticated === localCaller().user.authenticated;
  }
  async function close(hurry?: AbortSignal): Promise<void> {
    if (!hurry || hurry.aborted) stopping.abort();
    hurry?.addEventListener('abort', () => stopping.abort());
    while (stops.length > 0) await Promise.allSettled(stops.splice(0).map((stop) => Promise.try(stop)));
    while (changing.size > 0) await Promise.allSettled(changing);
    await state.close();
  }
  const runtime: RunningServer = {
    identity: { name, version, description },
    instructions: () => instructionsOf(parts),
    registry,
    scope,
    relay,
    watches: new Watches(registry, relay),
    services,
    sealer: state.sealer,
    tracing,
    views() {
      views ??= import('../views/views.ts').then(({ viewsOf }) => viewsOf(runtime));
      return views;
    },
    debug: settings.debug ?? false,
    askTimeoutMs: settings.askTimeoutMs ?? DEFAULT_ASK_TIMEOUT_MS,
    localCaller,
    currentCallers: currentCallers ?? ((stored) => (isLocal(stored) ? [localCaller()] : [])),
    changing,
    stopping: stopping.signal,
    beforeClose: (stop) => void stops.push(stop),
    host,
    approvals: state.approvals,
    approvers: state.approvers,
    parts,
    interrupt: () => stopping.abort(),
    close,
  };
  if (settings.resourcesAsTools || parts.some((part) => part.definition.resourcesAsTools)) {
    const { resourceTools } = await import('../registry/resource-tools.ts');
    for (const tool of resourceTools(runtime)) registry.addTool(scope, tool);
  }
  if (settings.notify?.length) {
    const { Notifier } = await import('../inbox/notify/notifier.ts');
    state.cleanUps.push(new Notifier(services, settings).start());
  }
  await resumeWatching(runtime);
  return runtime;
}

/** Sets a server up. With authentication, `currentCallers` says who a stored caller is by now. */
export async function start(
  definition: ServerDefinition,
  settings: Settings = {},
  currentCallers?: Runtime['currentCallers'],
): Promise<RunningServer> {
  const state = openState(definition, settings);
  try {
    return await assemble(state, currentCallers);
  } catch (error) {
    await state.close();
    throw masked(error, state.services.audit.masks.hideSecrets);
  }
}
