import { type JSONRPCMessage, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { Endpoint } from './settings.ts';

/** The code of the error that stands in for a reply that can no longer come. It never leaves the guard. */
export const STREAM_ENDED = -31_999;

type SendOptions = Parameters<StreamableHTTPClientTransport['send']>[1];

/** Speaks Streamable HTTP, with the config's headers alone. */
export class RemoteTransport extends StreamableHTTPClientTransport {
  constructor({ url, headers }: Endpoint) {
    // Bun would give up after five silent minutes, whatever the server's `timeout` is.
    const requestInit: BunFetchRequestInit = { headers, timeout: false };
    super(new URL(url), { requestInit });
  }

  /** The SDK would wait out its timeout for a reply whose stream has ended. A reply that did come wins. */
  override send(message: JSONRPCMessage | JSONRPCMessage[], options?: SendOptions): Promise<void> {
    if (!('method' in message && 'id' in message) || options?.onRequestStreamEnd)
      return super.send(message, options);
    const error = { code: STREAM_ENDED, message: 'the connection closed' };
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: '2.0', id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}
