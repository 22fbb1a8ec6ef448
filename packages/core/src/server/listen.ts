import { isIPv6 } from 'node:net';
import { hostname } from 'node:os';
import type { ServerDefinition } from '../define/server.ts';
import { messageOf, ToolError } from '../errors.ts';
import { announce } from '../store/listening.ts';
import { defaultStateHome } from '../store/store.ts';
import type { HttpOptions } from '../transport/http/options.ts';
import { isLoopback } from '../transport/http/site.ts';
import { type HttpApp, openHttpApp } from './http-app.ts';
import type { Settings } from './settings.ts';

/** Longer than a load balancer's usual 60 s, so that it is the one to close an idle connection. */
const IDLE_SECONDS = 75;
/** After the last call has answered, its bytes have this long to leave. */
const FLUSH_MS = 2000;

/** Where to listen, and how to serve. */
export interface ListenOptions extends Omit<HttpOptions, 'url'> {
  /** 0 takes any free port. */
  readonly port: number;
  /** The default is 127.0.0.1. */
  readonly host?: string | undefined;
  /** The default follows from the host and the port. */
  readonly url?: string | undefined;
}

/** A server that is listening. */
export interface Listener extends Omit<HttpApp, 'app' | 'fetch'> {
  /** The address that it listens on, with no path. */
  readonly address: string;
  /** Where clients reach it, less `/mcp`. */
  readonly url: string;
  /** The file with the token that callers need, on a server with no authentication. */
  readonly tokenFile: string | undefined;
}

/** Sets a server up and listens for it. */
export async function listen(
  definition: ServerDefinition,
  settings: Settings,
  options: ListenOptions,
): Promise<Listener> {
  const { port } = options;
  // `localhost` is two addresses, and clients must know which of them is ours.
  const host = !options.host || options.host === 'localhost' ? '127.0.0.1' : options.host;
  if (!isLoopback(host) && !options.tokens && !options.oauth) {
    throw new ToolError(
      `--host ${host} lets other machines call this server, so it needs authentication. Add --tokens FILE or --oauth-issuer URL.`,
    );
  }
  // The app must know its port, so the socket comes first, and early requests wait.
  const ready = Promise.withResolvers<HttpApp>();
  let server: Bun.Server<undefined>;
  try {
    server = Bun.serve({
      port,
      hostname: host,
      idleTimeout: IDLE_SECONDS,
      development: false,
      reusePort: false,
      fetch: async (request, self) => (await ready.promise).app.fetch(request, self),
    });
  } catch (error) {
    throw new ToolError(`Cannot listen on ${host} port ${port} (${messageOf(error)}). Choose another.`);
  }
  const at = (name: string): string => `http://${isIPv6(name) ? `[${name}]` : name}:${server.port}`;
  const url = options.url ?? at(host === '0.0.0.0' || host === '::' ? hostname() : (options.host ?? host));
  const served = await openHttpApp(definition, { ...settings, ...options, url }).catch((error: unknown) => {
    void server.stop(true);
    throw error;
  });
  const { localToken } = served;
  let withdraw: (() => void) | undefined;
  ready.resolve(served);
  server.reload({ fetch: served.app.fetch });

  async function close(hurry?: AbortSignal): Promise<void> {
    await served.close(hurry);
    withdraw?.();
    await Promise.race([server.stop(), Bun.sleep(FLUSH_MS)]);
    void server.stop(true);
  }
  try {
    withdraw =
      localToken &&
      announce(settings.stateHome ?? defaultStateHome(), new URL(at(host)), localToken.ofThisRun);
  } catch (error) {
    console.error(`\`askfirst call\` will need this server's token in ASKFIRST_TOKEN: ${messageOf(error)}`);
  }
  return {
    address: at(host),
    url: url.replace(/\/+$/, ''),
    tokenFile: localToken?.file,
    close,
    [Symbol.asyncDispose]: close,
  };
}
