import { CallToolRequestSchema, CallToolResultSchema, LoggingLevelSchema } from '@modelcontextprotocol/core';
import {
  type CallToolRequestParams,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type MessageExtraInfo,
  ProtocolError,
  ProtocolErrorCode,
  type RequestId,
  Server,
  type ServerOptions,
  type Transport,
} from '@modelcontextprotocol/server';
import * as z from 'zod';
import { messageOf } from '../errors.ts';
import type { Runtime } from '../registry/runtime.ts';
import { hotParser } from '../schema/hot.ts';
import { shorten } from '../text/printable.ts';
import { SdkPeer } from './peer.ts';
import type { RequestContext } from './request.ts';
import { callTool } from './tools.ts';

/** From the least severe up. */
const LEVELS: readonly unknown[] = LoggingLevelSchema.options;

const parseCall = hotParser(CallToolRequestSchema);
// Before 2026-07-28, structured content is an object.
const parseResult = hotParser(
  CallToolResultSchema.extend({ structuredContent: z.record(z.string(), z.unknown()).optional() }),
);

function errorOf(thrown: unknown): { code: number; message: string; data?: unknown } {
  if (thrown instanceof ProtocolError)
    return { code: thrown.code, message: thrown.message, data: thrown.data };
  return { code: ProtocolErrorCode.InternalError, message: messageOf(thrown) };
}

/**
 * The server of a 2025 connection. The SDK parses each call five times on the way to its handler, so this one takes
 * tool calls from the transport itself. The SDK still gets every other message, and any call that is malformed.
 */
export class DirectCallServer extends Server {
  readonly #runtime: Runtime;
  readonly #open = new Map<unknown, AbortController>();
  #leastLevel = 0;

  constructor(runtime: Runtime, options: ServerOptions) {
    super(runtime.identity, options);
    this.#runtime = runtime;
  }

  override async connect(transport: Transport): Promise<void> {
    await super.connect(transport);
    const { onmessage, onclose } = transport;
    transport.onmessage = (message, extra) => {
      const { id, method, params } = message as Partial<JSONRPCRequest>;
      const call = method === 'tools/call' && id !== undefined && parseCall(message).data;
      // Sending fails only if the client has left.
      if (call) return void this.#serve(transport, id, call.params, extra).catch(() => {});
      if (method === 'notifications/cancelled') this.#open.get(params?.requestId)?.abort(params?.reason);
      if (method === 'logging/setLevel' && LEVELS.includes(params?.level))
        this.#leastLevel = LEVELS.indexOf(params?.level);
      onmessage?.(message, extra);
    };
    transport.onclose = () => {
      onclose?.();
      for (const call of this.#open.values()) call.abort();
    };
  }

  async #serve(
    transport: Transport,
    id: RequestId,
    { name, arguments: args = {}, _meta }: CallToolRequestParams,
    extra: MessageExtraInfo | undefined,
  ): Promise<void> {
    const runtime = this.#runtime;
    const cancelled = new AbortController();
    this.#open.set(id, cancelled);
    const ctx: RequestContext = {
      http: extra && { authInfo: extra.authInfo, req: extra.request },
      mcpReq: this.#requestOf(id, _meta, cancelled.signal),
    };
    let reply: JSONRPCMessage;
    try {
      const exchange = { runtime, ctx, peer: new SdkPeer(runtime, this, ctx) };
      const { data: result, error } = parseResult(await callTool(exchange, name, args));
      if (error)
        throw new ProtocolError(
          ProtocolErrorCode.InvalidParams,
          `Invalid tools/call result: ${shorten(z.prettifyError(error), 1000)}`,
        );
      reply = { jsonrpc: '2.0', id, result };
    } catch (thrown) {
      reply = { jsonrpc: '2.0', id, error: errorOf(thrown) };
    }
    if (this.#open.get(id) === cancelled) this.#open.delete(id);
    if (!cancelled.signal.aborted) await transport.send(reply);
  }

  #requestOf(
    id: RequestId,
    _meta: CallToolRequestParams['_meta'],
    signal: AbortSignal,
  ): RequestContext['mcpReq'] {
    const related = { relatedRequestId: id };
    return {
      id,
      method: 'tools/call',
      _meta,
      signal,
      requestState: () => undefined,
      send: (request, schema, options) => this.request(request, schema, { ...options, ...related }),
      notify: (notification) => this.notification(notification, related),
      log: async (level, data, logger) => {
        if (LEVELS.indexOf(level) >= this.#leastLevel)
          await this.notification(
            { method: 'notifications/message', params: { level, data, logger } },
            related,
          );
      },
    };
  }
}
