import {
  type AuthInfo,
  isInitializeRequest,
  isJSONRPCNotification,
  type RequestId,
} from '@modelcontextprotocol/server';
import type { Runtime } from '../../registry/runtime.ts';
import { isRecord } from '../../text/json.ts';
import { createConnectedServer } from '../sdk-server.ts';
import { declaresViews } from '../views.ts';
import { refusal } from './refusal.ts';
import { SessionTransport } from './session-transport.ts';
import { untilEnd } from './streams.ts';
import { Subscribed } from './subscribed.ts';

/** How many sessions there may be, and how long one lasts with no request or stream open. */
export interface SessionLimits {
  readonly total: number;
  readonly perUser: number;
  readonly idleMs: number;
}

const LIMITS: SessionLimits = { total: 2000, perUser: 250, idleMs: 30 * 60_000 };

interface Session {
  readonly user: string | undefined;
  readonly transport: SessionTransport;
  readonly subscribed: Subscribed;
  /** Requests and streams under way. */
  open: number;
  expiry?: Timer;
}

/** The sessions of 2025 clients, which can be asked a question only over one. They live in this process. */
export class Sessions {
  readonly #runtime: Runtime;
  readonly #limits: SessionLimits;
  /** The least recently used comes first. */
  readonly #byId = new Map<string, Session>();

  constructor(runtime: Runtime, limits: SessionLimits = LIMITS) {
    this.#runtime = runtime;
    this.#limits = limits;
  }

  async serve(request: Request, parsedBody: unknown, authInfo: AuthInfo | undefined): Promise<Response> {
    const user = authInfo?.clientId;
    if (isRecord(parsedBody) && parsedBody.method === 'initialize' && isInitializeRequest(parsedBody))
      return this.#begin(request, parsedBody, authInfo);
    const id = request.headers.get('mcp-session-id');
    if (id === null) {
      return request.method === 'POST'
        ? refusal(400, 'A 2025 client must send initialize first, then its Mcp-Session-Id with each request.')
        : refusal(405, 'This is an MCP endpoint. POST a JSON-RPC message.', { headers: { Allow: 'POST' } });
    }
    const session = this.#byId.get(id);
    // Somebody else's session looks just like none.
    if (!session || session.user !== user) {
      return refusal(404, 'Session not found: it ended, or another replica has it. Send initialize again.', {
        code: -32001,
      });
    }
    const refused = session.subscribed.admit(parsedBody);
    if (refused) return refused;
    this.#byId.delete(id);
    this.#byId.set(id, session);
    const response = await this.#pass(session, request, parsedBody, authInfo);
    // A cancelled request gets no reply, so nothing else would end its stream.
    if (
      response.ok &&
      isRecord(parsedBody) &&
      parsedBody.method === 'notifications/cancelled' &&
      isJSONRPCNotification(parsedBody)
    )
      session.transport.closeSSEStream(parsedBody.params?.requestId as RequestId);
    return response;
  }

  /** Ends every session, and aborts its calls. */
  async close(): Promise<void> {
    await Promise.all([...this.#byId.values()].map(({ transport }) => transport.close()));
  }

  async #begin(request: Request, parsedBody: unknown, authInfo: AuthInfo | undefined): Promise<Response> {
    const user = authInfo?.clientId;
    if (!this.#makeRoom(user)) {
      const { perUser, total } = this.#limits;
      return refusal(429, `Too many sessions are in use (${perUser} a user, ${total} in all). Close one.`, {
        headers: { 'Retry-After': '5' },
      });
    }
    const id = crypto.randomUUID();
    const transport = new SessionTransport(id);
    const session: Session = { user, transport, subscribed: new Subscribed(), open: 1 };
    this.#byId.set(id, session);
    transport.onclose = () => {
      clearTimeout(session.expiry);
      this.#byId.delete(id);
    };
    await createConnectedServer(this.#runtime, {
      era: 'legacy',
      user,
      views: declaresViews(parsedBody),
    }).connect(transport);
    session.open -= 1;
    const response = await this.#pass(session, request, parsedBody, authInfo);
    if (!response.ok) await transport.close();
    return response;
  }

  /** Many clients leave without a word, so at a cap the longest-idle session gives way. */
  #makeRoom(user: string | undefined): boolean {
    const all = [...this.#byId.values()];
    const own = all.filter((session) => session.user === user);
    const full = own.length >= this.#limits.perUser ? own : all.length >= this.#limits.total && all;
    if (!full) return true;
    const idle = full.find(({ open }) => open === 0);
    void idle?.transport.close();
    return idle !== undefined;
  }

  async #pass(
    session: Session,
    request: Request,
    parsedBody: unknown,
    authInfo: AuthInfo | undefined,
  ): Promise<Response> {
    const { transport } = session;
    clearTimeout(session.expiry);
    session.open += 1;
    const response = await transport.handleRequest(request, { parsedBody, authInfo });
    return untilEnd(response, () => {
      session.open -= 1;
      if (session.open === 0 && this.#byId.has(transport.sessionId ?? ''))
        session.expiry = setTimeout(() => void transport.close(), this.#limits.idleMs).unref();
    });
  }
}
