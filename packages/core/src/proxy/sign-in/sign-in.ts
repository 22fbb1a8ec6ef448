import {
  auth,
  discoverOAuthProtectedResourceMetadata,
  extractWWWAuthenticateParams,
  type FetchLike,
} from '@modelcontextprotocol/client';
import { messageOf, ToolError } from '../../errors.ts';
import type { OAuthSettings } from '../settings.ts';
import { listenForReturn } from './browser-return.ts';
import { providerFor } from './provider.ts';
import { type Saved, SavedSignIn } from './saved.ts';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const ISSUER_MS = 15_000;

const askIssuer: FetchLike = (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(ISSUER_MS) });

/** Whether what is sent to an address is safe from those on the way. */
export function isProtected({ protocol, hostname }: URL): boolean {
  return protocol === 'https:' || (protocol === 'http:' && LOOPBACK.test(hostname));
}

/** Whether an issuer can send the browser back to this address, and this process hear of it. */
export function isReturnAddress(text: string): boolean {
  const url = URL.parse(text);
  return url?.protocol === 'http:' && isProtected(url);
}

function union(...scopes: (string | undefined)[]): string | undefined {
  return [...new Set(scopes.flatMap((scope) => scope?.match(/\S+/g) ?? []))].join(' ') || undefined;
}

/** A sign-in that waits for a person to visit its page. */
export interface Visit {
  readonly page: URL;
  /** Resolves once the tokens are saved. */
  readonly done: Promise<void>;
}

/** The tokens for one server: saved, refreshed, or from a sign-in in the browser. The SDK speaks OAuth. */
export class SignIn {
  /** Hears of each token before it is first sent. */
  onToken: ((token: string) => void) | undefined;
  /** Hears of each answer that calls for a sign-in. */
  onWanted: (() => void) | undefined;
  /** Lets a person sign in while a request that was refused waits. */
  onRefusal: (() => Promise<void>) | undefined;
  readonly #server: URL;
  readonly #settings: OAuthSettings;
  readonly #saved: SavedSignIn;
  #challenge: ReturnType<typeof extractWWWAuthenticateParams> = {};
  #refused: { readonly token: string | undefined; readonly why: string } | undefined;
  #announced: string | undefined;
  #disregarded = false;
  #visit: Promise<Visit> | undefined;

  constructor(server: URL, settings: OAuthSettings = {}) {
    this.#server = server;
    this.#settings = settings;
    this.#saved = new SavedSignIn(server);
  }

  /** Why the server's latest answer calls for a sign-in, if it does. */
  get refusal(): string | undefined {
    return this.#refused?.why;
  }

  /** Whether somebody has signed in since that answer, in any process. */
  get isRenewed(): boolean {
    return this.#refused !== undefined && ![this.#refused.token, undefined].includes(this.#token());
  }

  /** Whether the server has an issuer, and nobody has signed in there. Some give a stranger less, and never say so. */
  async isUnused(): Promise<boolean> {
    if (this.#token()) return false;
    return discoverOAuthProtectedResourceMetadata(this.#server, {}, askIssuer).then(
      () => true,
      () => false,
    );
  }

  /** Sends a request with the token. One that is refused for its token has not run, and is sent again with a new one. */
  async fetch(url: string | URL, init: RequestInit): Promise<Response> {
    let token: string | undefined;
    const send = (): Promise<Response> => {
      token = this.#token();
      const headers = new Headers(init.headers);
      if (token) headers.set('authorization', `Bearer ${token}`);
      return fetch(url, { ...init, headers });
    };
    let response = await send();
    let failure = '';
    if (response.status === 401) {
      this.#challenge = extractWWWAuthenticateParams(response);
      try {
        if (token) await this.#refresh(token);
      } catch (error) {
        failure = `, and the token could not be refreshed (${messageOf(error)})`;
      }
      if (![token, undefined].includes(this.#token())) response = await send();
    }
    // A server may refuse a stream of notifications, and take calls all the same. The stream of HTTP+SSE names no method.
    if (init.method === 'GET' || init.method === 'DELETE') return response;
    await this.#judge(response, token, failure);
    if (!this.#refused || !this.onRefusal) return response;
    await this.onRefusal();
    return send();
  }

  /** Sends no token until a new sign-in has been made, so that the server says what it wants. The saved one stays till then. */
  disregardSaved(): void {
    this.#disregarded = true;
  }

  /** Begins a sign-in, or gives the one that is waiting already. It waits for ten minutes at most. */
  begin(): Promise<Visit> {
    if (this.#visit) return this.#visit;
    const { promise, resolve, reject } = Promise.withResolvers<Visit>();
    const done: Promise<void> = this.#inBrowser((page) => resolve({ page, done })).finally(() => {
      this.#visit = undefined;
    });
    done.catch(reject);
    this.#visit = promise;
    return promise;
  }

  /** The saved sign-in, unless it is that of another client. */
  #read(): Saved {
    const { clientId } = this.#settings;
    const saved = this.#saved.read();
    return clientId && clientId !== saved.client?.client_id ? {} : saved;
  }

  #token(): string | undefined {
    const token = this.#disregarded ? undefined : this.#read().tokens?.access_token;
    if (token && token !== this.#announced) this.onToken?.(token);
    this.#announced = token;
    return token;
  }

  async #judge(response: Response, token: string | undefined, failure: string): Promise<void> {
    const challenge = response.ok ? {} : extractWWWAuthenticateParams(response);
    const lacksScope = response.status === 403 && challenge.error === 'insufficient_scope';
    if (response.status !== 401 && !lacksScope) {
      this.#refused = undefined;
      return;
    }
    this.#challenge = challenge;
    if (lacksScope && token)
      await this.#saved.update(() => {
        const saved = this.#saved.read();
        return { ...saved, lacking: union(saved.lacking, saved.tokens?.scope, challenge.scope) };
      });
    const reason = lacksScope ? `needs the scope ${challenge.scope}` : challenge.errorDescription;
    const why = `${this.#server.host} answered ${response.status}${reason ? ` (${reason})` : ''}${failure}`;
    this.#refused = { token, why };
    this.onWanted?.();
  }

  #request(lacking?: string): Parameters<typeof auth>[1] {
    const { resourceMetadataUrl, scope } = this.#challenge;
    const wanted = this.#settings.scopes ?? union(lacking, scope);
    return { serverUrl: this.#server, resourceMetadataUrl, scope: wanted, fetchFn: askIssuer };
  }

  #refresh(refused: string): Promise<void> {
    return this.#saved.update(async () => {
      const draft = this.#read();
      const { tokens } = draft;
      // Whoever held the lock before may have done it.
      if (!tokens?.refresh_token || tokens.access_token !== refused) return undefined;
      // If the issuer fails or refuses, the SDK goes on to a sign-in, which is dropped here.
      const provider = providerFor(draft, { url: 'http://127.0.0.1/callback', state: '' }, false, () => {});
      if ((await auth(provider, this.#request())) === 'AUTHORIZED') return draft;
      if (draft.tokens) throw new ToolError('the issuer gave no answer that could be used');
      return draft;
    });
  }

  async #inBrowser(show: (page: URL) => void): Promise<void> {
    const { clientId, redirectUrl } = this.#settings;
    const { named, client, lacking } = this.#read();
    if (!isProtected(this.#server))
      throw new ToolError(`anyone on the way to ${this.#server.host} could read a token. Use https`);
    // A client that registered itself did so for another port, so it registers again.
    const draft: Saved = clientId
      ? {
          named: { clientId, redirectUrl },
          client: { client_id: clientId, client_secret: this.#settings.clientSecret },
        }
      : { ...(named && { named, client }) };
    const returnTo = redirectUrl ?? draft.named?.redirectUrl;
    await using back = listenForReturn(returnTo === undefined ? undefined : new URL(returnTo));
    const provider = providerFor(draft, back, draft.named !== undefined, (page) => {
      if (!isProtected(page)) throw new ToolError(`its sign-in page, ${page.origin}, does not use https`);
      show(page);
    });
    const request = this.#request(lacking);
    await auth(provider, request);
    const answer = await back.answer();
    const authorizationCode = answer.get('code');
    if (!authorizationCode)
      throw new ToolError(
        `the issuer answered ${[answer.get('error'), answer.get('error_description')].filter(Boolean).join(': ')}`,
      );
    await auth(provider, { ...request, authorizationCode, iss: answer.get('iss') ?? undefined });
    if (!draft.tokens) throw new ToolError('the issuer gave no token');
    await this.#saved.update(() => draft);
    this.#disregarded = false;
  }
}
