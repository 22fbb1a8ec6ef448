import {
  type FetchLike,
  isInitializeRequest,
  type JSONRPCMessage,
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { ownServerAt } from '../store/listening.ts';
import { defaultStateHome } from '../store/store.ts';
import { keepingDigits } from './exact-replies.ts';
import { NO_REPLY } from './failure.ts';
import { Pacing } from './pacing.ts';
import type { Endpoint } from './settings.ts';
import { SignIn } from './sign-in/sign-in.ts';

/** How a server on the HTTP+SSE transport of 2024 answers a greeting that is posted to its stream's address. */
const NOT_STREAMABLE = [400, 404, 405];

type SendOptions = Parameters<StreamableHTTPClientTransport['send']>[1];

/** The sign-in for a server, unless its headers say who calls. */
export function signInFor({ url, headers, oauth }: Endpoint): SignIn | undefined {
  const hasOwn = Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');
  return hasOwn || !URL.canParse(url) ? undefined : new SignIn(new URL(url), oauth);
}

/** A server that this user runs with no authentication gets its local token, by way of no proxy. */
function fetchOwn(wanted: string | URL, init: BunFetchRequestInit): Promise<Response> | undefined {
  const own = ownServerAt(defaultStateHome(), new URL(wanted));
  if (!own) return undefined;
  const headers = new Headers(init.headers);
  headers.set('authorization', `Bearer ${own.token}`);
  return fetch(own.url, { ...init, headers, proxy: false, redirect: 'error' });
}

function fetchWith(signIn: SignIn | undefined, isSse: boolean, pacing: Pacing): FetchLike {
  return async (url, init) => {
    // Bun would give up after five silent minutes, whatever the server's `timeout` is.
    const patient: BunFetchRequestInit = { ...init, timeout: false };
    const response = await (fetchOwn(url, patient) ??
      (signIn ? signIn.fetch(url, patient) : fetch(url, patient)));
    const { status, statusText } = response;
    if (init?.method !== 'POST' || (isSse ? status < 400 : status !== 403))
      return keepingDigits(response, pacing);
    // The SDK's own errors for these have no status, which is what tells that the request did not run.
    const text = await response.text();
    throw new SdkHttpError(SdkErrorCode.ClientHttpNotImplemented, text || statusText, {
      status,
      statusText,
      text,
    });
  };
}

/** Speaks Streamable HTTP, or HTTP+SSE to a server that knows only that. It sends the endpoint's headers alone. */
export class RemoteTransport extends StreamableHTTPClientTransport {
  readonly #endpoint: Endpoint;
  readonly #signIn: SignIn | undefined;
  readonly #pacing: Pacing;
  #sse: SSEClientTransport | undefined;

  constructor(endpoint: Endpoint, signIn?: SignIn, pacing: Pacing = new Pacing(() => undefined)) {
    const { url, headers } = endpoint;
    super(new URL(url), { requestInit: { headers }, fetch: fetchWith(signIn, false, pacing) });
    this.#endpoint = endpoint;
    this.#signIn = signIn;
    this.#pacing = pacing;
  }

  override async send(message: JSONRPCMessage | JSONRPCMessage[], options?: SendOptions): Promise<void> {
    if (!this.#sse && isInitializeRequest(message)) {
      if (this.#endpoint.sse) await this.#openSse();
      else {
        try {
          return await this.#post(message, options);
        } catch (error) {
          if (!(error instanceof SdkHttpError && NOT_STREAMABLE.includes(error.status))) throw error;
          await this.#openSse().catch(() => Promise.reject(error));
        }
      }
    }
    return this.#sse ? this.#sse.send(message as JSONRPCMessage) : this.#post(message, options);
  }

  override setProtocolVersion(version: string): void {
    super.setProtocolVersion(version);
    this.#sse?.setProtocolVersion(version);
  }

  override async close(): Promise<void> {
    await this.#sse?.close();
    await super.close();
  }

  /** The SDK would wait out its timeout for a reply whose stream has ended. A reply that did come wins. */
  #post(message: JSONRPCMessage | JSONRPCMessage[], options?: SendOptions): Promise<void> {
    if (!('method' in message && 'id' in message) || options?.onRequestStreamEnd)
      return super.send(message, options);
    const error = { code: NO_REPLY, message: 'the connection closed' };
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: '2.0', id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }

  async #openSse(): Promise<void> {
    const { url, headers } = this.#endpoint;
    const sse = new SSEClientTransport(new URL(url), {
      requestInit: { headers },
      fetch: fetchWith(this.#signIn, true, this.#pacing),
    });
    this.#sse = sse;
    sse.onmessage = (message) => this.onmessage?.(message);
    await sse.start().catch((error: unknown) => sse.close().then(() => Promise.reject(error)));
    // The stream is the session. Left alone it would reconnect, to a new session that nobody has greeted.
    sse.onerror = (error) => {
      if (error instanceof SseError) void this.close();
    };
  }
}
