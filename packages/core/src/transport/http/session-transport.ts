import {
  type HandleRequestOptions,
  isJSONRPCRequest,
  type JSONRPCMessage,
  type RequestId,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import { isRecord } from '../../text/json.ts';
import { refusal } from './refusal.ts';
import { COMMENT, eventOf, HEARTBEAT_MS, SSE_HEADERS } from './streams.ts';

/** A call that takes longer gets its headers, so that its client knows it has arrived. */
const PATIENCE_MS = 25;

/** The response to one call: plain JSON if its result comes first and soon, and otherwise a stream of events. */
class Reply {
  readonly #response = Promise.withResolvers<Response>();
  #stream: ReadableStreamDefaultController<Uint8Array> | undefined;
  #timer = setTimeout(() => this.#open(), PATIENCE_MS);
  #over = false;

  get response(): Promise<Response> {
    return this.#response.promise;
  }

  /** Sends a question, or a report of progress. */
  send(message: JSONRPCMessage): void {
    if (!this.#over) this.#open().enqueue(eventOf(JSON.stringify(message)));
  }

  /** A cancelled call ends with no result. */
  end(result?: JSONRPCMessage): void {
    if (this.#over) return;
    if (result && !this.#stream) {
      this.#response.resolve(Response.json(result));
    } else {
      if (result) this.send(result);
      this.#open().close();
    }
    this.#stop();
  }

  #stop(): void {
    this.#over = true;
    clearTimeout(this.#timer);
  }

  #open(): ReadableStreamDefaultController<Uint8Array> {
    if (this.#stream) return this.#stream;
    let stream!: ReadableStreamDefaultController<Uint8Array>;
    const body = new ReadableStream<Uint8Array>({
      start(controller) {
        stream = controller;
      },
      cancel: () => this.#stop(),
    });
    this.#stream = stream;
    clearTimeout(this.#timer);
    this.#timer = setInterval(() => stream.enqueue(COMMENT), HEARTBEAT_MS).unref();
    this.#response.resolve(new Response(body, { headers: SSE_HEADERS }));
    return stream;
  }
}

/**
 * The transport of one 2025 session. The SDK answers each call with a stream, in case it asks something, and most
 * calls just give their result. So tool calls are answered here, and everything else is left to the SDK.
 */
export class SessionTransport extends WebStandardStreamableHTTPServerTransport {
  readonly #replies = new Map<RequestId | undefined, Reply>();
  /** The headers of the last POST that the SDK accepted. A call with any others is for the SDK to judge. */
  #accepted: string | undefined;

  constructor(id: string) {
    super({ sessionIdGenerator: () => id, keepAliveMs: HEARTBEAT_MS });
  }

  /** The caller has matched the request's session id. */
  override async handleRequest(request: Request, options: HandleRequestOptions = {}): Promise<Response> {
    if (request.method !== 'POST') return await super.handleRequest(request, options);
    const { parsedBody: message, authInfo } = options;
    const { headers } = request;
    const sent = `${headers.get('accept')}\n${headers.get('content-type')}\n${headers.get('mcp-protocol-version')}`;
    const method = isRecord(message) && message.method;
    if (sent !== this.#accepted || method !== 'tools/call' || !isJSONRPCRequest(message)) {
      const response = await super.handleRequest(request, options);
      // The SDK does not check the revision in the header of a greeting.
      if (response.ok && headers.has('mcp-session-id')) this.#accepted = sent;
      return response;
    }
    const { id } = message;
    if (this.#replies.has(id))
      return refusal(400, 'A call with this id is under way. Give each request an id of its own.', { id });
    const reply = new Reply();
    this.#replies.set(id, reply);
    this.onmessage?.(message, { authInfo, request });
    return await reply.response;
  }

  override async send(message: JSONRPCMessage, options?: { relatedRequestId?: RequestId }): Promise<void> {
    const isResult = !('method' in message);
    const id = isResult ? message.id : options?.relatedRequestId;
    const reply = this.#replies.get(id);
    if (!reply) return await super.send(message, options);
    if (!isResult) return reply.send(message);
    this.#replies.delete(id);
    reply.end(message);
  }

  override closeSSEStream(id: RequestId): void {
    this.#replies.get(id)?.end();
    this.#replies.delete(id);
    super.closeSSEStream(id);
  }

  override async close(): Promise<void> {
    this.#accepted = undefined;
    for (const reply of this.#replies.values()) reply.end();
    this.#replies.clear();
    await super.close();
  }
}
