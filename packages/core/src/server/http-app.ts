import { join } from 'node:path';
import { Hono } from 'hono';
import { cors } from 'hono/cors';
import { checkKeys, type Keys } from '../define/keys.ts';
import type { ServerDefinition } from '../define/server.ts';
import { ToolError } from '../errors.ts';
import { PAGES_PATH } from '../inbox/inbox.ts';
import { addApprovalPages } from '../inbox/routes.tsx';
import { CALLBACK_PATH } from '../inbox/sign-in.tsx';
import type { SingleSignOn } from '../inbox/single-sign-on.ts';
import type { Shape } from '../schema/json-schema.ts';
import { METADATA_PATH, openAccess } from '../transport/http/access.ts';
import { admitting } from '../transport/http/admission.ts';
import { Endpoint } from '../transport/http/endpoint.ts';
import { LocalToken } from '../transport/http/local-token.ts';
import type { ApproverSignIn, HttpOptions, OAuthOptions, StaticToken } from '../transport/http/options.ts';
import { isLoopback, Site, webAddress } from '../transport/http/site.ts';
import type { OperatorSettings, Settings } from './settings.ts';
import { start } from './start.ts';

const APP_KEYS: Keys<HttpOptions & OperatorSettings> = {
  url: true,
  tokens: true,
  oauth: true,
  anyLocalUser: true,
  allowOrigins: true,
  rateLimit: true,
  callLimit: true,
  options: true,
  readOnly: true,
  unattended: true,
  runOnApproval: true,
  planTtlMs: true,
  resourcesAsTools: true,
  debug: true,
  stateHome: true,
  store: true,
  approveIn: true,
  askTimeoutMs: true,
  notify: true,
  notifySecret: true,
};
const OAUTH_KEYS: Keys<OAuthOptions> = {
  issuer: true,
  audience: true,
  userClaim: true,
  groupsClaim: true,
  readScope: true,
  writeScope: true,
  approvers: true,
};
const APPROVER_KEYS: Keys<ApproverSignIn> = { clientId: true, clientSecret: true, groups: true, scope: true };
const TOKEN_KEYS: Keys<StaticToken> = { user: true, token: true, scope: true, groups: true };

/** A server that is set up and ready to be mounted. */
export interface HttpApp extends AsyncDisposable {
  /** Serves `/mcp`, `/healthz`, the approval pages and the OAuth metadata. */
  readonly app: Hono;
  /** The same as a plain function, for `mount()` in any version of Hono, or for any other router. */
  readonly fetch: (request: Request) => Promise<Response>;
  /** Refuses new calls, waits for those in flight, and closes the store. `hurry` aborts them instead. */
  close(hurry?: AbortSignal): Promise<void>;
}

/**
 * Sets a server up and gives its Hono app. With no `tokens` and no `oauth`, keep it on loopback; callers then
 * need the token in the file `http-token` of the server's state folder.
 *
 * @example
 * ```ts
 * import { defineServer } from '@askfirst/core';
 * import { createHttpApp } from '@askfirst/core/http';
 *
 * const server = defineServer({ name: 'empty', version: '1.0.0', setup: () => ({}) });
 * const { fetch } = await createHttpApp(server, { url: 'http://127.0.0.1:3000' });
 * Bun.serve({ hostname: '127.0.0.1', port: 3000, fetch });
 * ```
 */
export async function createHttpApp<Options extends Shape>(
  server: ServerDefinition<Options>,
  options: HttpOptions & OperatorSettings,
): Promise<HttpApp> {
  checkKeys(options, APP_KEYS, 'createHttpApp');
  checkKeys(options.oauth, OAUTH_KEYS, 'createHttpApp, oauth');
  checkKeys(options.oauth?.approvers, APPROVER_KEYS, 'createHttpApp, oauth.approvers');
  for (const token of Array.isArray(options.tokens) ? options.tokens : [])
    checkKeys(token, TOKEN_KEYS, 'createHttpApp, tokens');
  const { localToken: _localToken, ...app } = await openHttpApp(server, options);
  return app;
}

/** `createHttpApp`, with the settings that only the command line gives. */
export async function openHttpApp<Options extends Shape>(
  server: ServerDefinition<Options>,
  options: HttpOptions & Settings,
): Promise<HttpApp & { readonly localToken: LocalToken | undefined }> {
  // The SDK builds its wire schemas on first need, and from here on zod compiles them.
  await import('zod/compile');
  const { oauth } = options;
  const site = new Site(options.url);
  const access = await openAccess(options, site, server.name);
  if (!access && !isLoopback(site.hostname))
    throw new ToolError(`Serving at ${site.url} needs authentication. Give tokens or an OAuth issuer.`);
  if (access && options.anyLocalUser)
    throw new ToolError('A server with authentication cannot let in any local user too. Choose one.');
  const origins = (options.allowOrigins ?? []).map(
    (origin) => webAddress(origin, 'An allowed origin').origin,
  );
  const runtime = await start(
    server,
    {
      ...options,
      transport: 'http',
      pagesUrl: site.url + PAGES_PATH,
      authenticated: access !== undefined,
      knownCallers: access?.knownCallers,
      singleSignOn: oauth?.approvers !== undefined,
    },
    access?.currentCallers,
  );
  let endpoint: Endpoint;
  let singleSignOn: SingleSignOn | undefined;
  let localToken: LocalToken | undefined;
  try {
    if (!access && !options.anyLocalUser)
      localToken = new LocalToken(join(runtime.services.store.dir, 'http-token'));
    endpoint = new Endpoint(runtime, access);
    if (oauth?.approvers) {
      const { SingleSignOn } = await import('../inbox/single-sign-on.ts');
      singleSignOn = new SingleSignOn(
        runtime.services.store,
        oauth,
        oauth.approvers,
        site.url + PAGES_PATH + CALLBACK_PATH,
        { approvers: runtime.approvers, hasTokens: options.tokens !== undefined },
      );
      runtime.host.maskSecret(oauth.approvers.clientSecret ?? '');
    }
  } catch (error) {
    await runtime.close();
    throw error;
  }
  const admit = admitting(runtime, endpoint, site, access, localToken, origins, options);

  const app = new Hono();
  if (origins.length > 0)
    app.use('/mcp', cors({ origin: origins, exposeHeaders: ['Mcp-Session-Id', 'WWW-Authenticate'] }));
  app.all('/mcp', (c) => admit(c.req.raw));
  // Probes come by any name, and learn nothing. The store is left out: reading tools work without it.
  app.get('/healthz', (c) => (endpoint.draining ? c.text('stopping\n', 503) : c.text('ok\n')));
  addApprovalPages(app, { services: runtime.services, approvers: runtime.approvers, singleSignOn }, site);
  const metadata = access?.metadata;
  if (metadata) {
    for (const path of [METADATA_PATH, `${METADATA_PATH}/mcp`])
      app.on(['GET', 'OPTIONS'], path, cors(), (c) => c.json(metadata));
  }

  async function close(hurry?: AbortSignal): Promise<void> {
    const hurried = new Promise((resolve) => hurry?.addEventListener('abort', resolve));
    const drained = endpoint.drain();
    if (!hurry?.aborted) await Promise.race([drained, hurried]);
    await endpoint.close();
    await runtime.close(hurry ?? new AbortController().signal);
  }
  return {
    app,
    localToken,
    fetch: async (request) => app.fetch(request),
    close,
    [Symbol.asyncDispose]: close,
  };
}
