import { createMcpHandler, isLegacyRequest } from '@modelcontextprotocol/server';
import { STATELESS_REVISION } from '../../ask/peer.ts';
import type { ToolDefinition } from '../../define/tool-definition.ts';
import type { Runtime } from '../../registry/runtime.ts';
import { rounded } from '../../text/exact.ts';
import { isRecord } from '../../text/json.ts';
import type { Authenticated } from '../peer.ts';
import { createSdkServer } from '../sdk-server.ts';
import { trace, traceResponse } from '../trace.ts';
import { urgencyOf } from '../urgency.ts';
import { declaresViews } from '../views.ts';
import type { Access } from './access.ts';
import { findMismatch, type Mirrored, mirroredArguments } from './param-headers.ts';
import { refusal } from './refusal.ts';
import { Sessions } from './sessions.ts';
import { type Claim, LARGEST_LASTING } from './shares.ts';
import { HEARTBEAT_MS, keptAlive, untilEnd, untilRead } from './streams.ts';

const HEADER_MISMATCH = -32020;
/** Room for 64 users who each have all their streams open. */
const MOST_LISTENERS = 4096;

type Message = Readonly<Record<string, unknown>>;

function isCall(message: Message): boolean {
  return 'method' in message && 'id' in message;
}

/** Takes what a request needs of its user's share, or gives the refusal. */
function take(claim: Claim, message: Message): Response | undefined {
  const { id, method } = message;
  if (claim.bodyBytes > LARGEST_LASTING && (method === 'initialize' || method === 'subscriptions/listen'))
    return refusal(413, `${method} may be at most ${LARGEST_LASTING} bytes. Send less.`, { id });
  if (method === 'subscriptions/listen') return claim.takeStream(id);
  const urgency = urgencyOf(message);
  return urgency === 'signal' ? undefined : claim.takeCall(id, urgency === 'answer');
}

/** Hands each admitted request to the SDK: statelessly on 2026-07-28, and in a session before that. */
export class Endpoint {
  /** Once true, new calls are refused. Answers and cancellations still get in. */
  draining = false;

  readonly #runtime: Runtime;
  readonly #access: Access | undefined;
  readonly #sessions: Sessions;
  readonly #stateless: ReturnType<typeof createMcpHandler>;
  readonly #mirrored = new WeakMap<ToolDefinition, Mirrored[]>();
  readonly #showingViews = new WeakSet<Request>();
  readonly #drained = Promise.withResolvers<void>();
  #inFlight = 0;

  constructor(runtime: Runtime, access: Access | undefined) {
    this.#runtime = runtime;
    this.#access = access;
    this.#sessions = new Sessions(runtime);
    this.#stateless = createMcpHandler(
      // The SDK has checked this header against the body.
      ({ requestInfo }) =>
        createSdkServer(runtime, {
          era: 'modern',
          onlyCalls: requestInfo?.headers.get('mcp-method') === 'tools/call',
          views: requestInfo && this.#showingViews.has(requestInfo),
        }),
      { legacy: 'reject', keepAliveMs: HEARTBEAT_MS, maxSubscriptions: MOST_LISTENERS },
    );
    const { notify } = this.#stateless;
    runtime.registry.listeners.add((change) =>
      change.list ? notify[`${change.list}Changed`]() : notify.resourceUpdated(change.uri),
    );
    // A faulty mark is its author's mistake, and should stop the server from starting.
    for (const { tool } of runtime.registry.tools()) this.#mirroredOf(tool);
  }

  /** Serves a request, and releases its `claim` when that is over. */
  async serve(
    request: Request,
    parsedBody: unknown,
    authInfo: Authenticated | undefined,
    claim: Claim,
  ): Promise<Response> {
    const runtime = this.#runtime;
    if (authInfo) authInfo.extra.claim = claim;
    if (runtime.debug && parsedBody !== undefined) trace(runtime, '<-', JSON.stringify(parsedBody));
    let onEnd = (): void => {};
    let response: Response;
    try {
      // These headers spare nearly every request being classified twice; the SDK checks them against the body.
      const stateless =
        request.method === 'POST' &&
        (request.headers.get('mcp-protocol-version') === STATELESS_REVISION ||
          (!request.headers.has('mcp-session-id') && !(await isLegacyRequest(request, parsedBody))));
      let call: Message | undefined;
      let refused: Response | Promise<Response> | undefined =
        request.method === 'GET' ? claim.takeStream(null) : undefined;
      for (const message of Array.isArray(parsedBody) ? parsedBody : [parsedBody]) {
        if (refused || !isRecord(message) || !isCall(message)) continue;
        refused =
          take(claim, message) ?? this.#refuse(message, authInfo, stateless ? request.headers : undefined);
        call = message;
      }
      if (refused) {
        response = await refused;
      } else if (stateless && call?.method === 'subscriptions/listen') {
        // The SDK answers this itself, so the watches learn of it here.
        const { user } = authInfo?.extra.caller ?? runtime.localCaller();
        const { request: allowed, release } = runtime.watches.holdListened(call, user);
        onEnd = release;
        response = await this.#stateless.fetch(request, { parsedBody: allowed, authInfo });
      } else {
        if (call) {
          this.#inFlight += 1;
          onEnd = this.#finished;
        }
        if (declaresViews(call)) this.#showingViews.add(request);
        response = await (stateless
          ? keptAlive(this.#stateless.fetch(request, { parsedBody, authInfo }))
          : this.#sessions.serve(request, parsedBody, authInfo));
      }
      if (runtime.debug) response = await traceResponse(runtime, response);
    } catch (error) {
      onEnd();
      claim.release();
      throw error;
    }
    // Measuring a reply costs every call a little, which is wasted on a server that has one user.
    return authInfo ? await untilRead(response, onEnd, claim) : untilEnd(response, onEnd, claim);
  }

  /** Refuses new calls, and resolves when those in flight have answered. */
  drain(): Promise<void> {
    this.draining = true;
    if (this.#inFlight === 0) this.#drained.resolve();
    return this.#drained.promise;
  }

  /** Ends the subscriptions and sessions, and aborts any call that is left. */
  async close(): Promise<void> {
    await Promise.all([this.#stateless.close(), this.#sessions.close()]);
  }

  readonly #finished = (): void => {
    this.#inFlight -= 1;
    if (this.draining && this.#inFlight === 0) this.#drained.resolve();
  };

  #mirroredOf(tool: ToolDefinition): Mirrored[] {
    const mirrored = this.#mirrored.get(tool) ?? mirroredArguments(tool);
    this.#mirrored.set(tool, mirrored);
    return mirrored;
  }

  /** The checks that the SDK's low-level server leaves to its user. */
  #refuse(
    { id, method, params }: Message,
    authInfo: Authenticated | undefined,
    headers: Headers | undefined,
  ): Response | Promise<Response> | undefined {
    if (this.draining) {
      return refusal(503, 'The server is shutting down. Nothing changed. Try again.', {
        id,
        headers: { 'Retry-After': '1', Connection: 'close' },
      });
    }
    if (method !== 'tools/call' || !isRecord(params)) return undefined;
    const tool = this.#runtime.registry.tool(params.name as string)?.tool;
    if (!tool) return undefined;
    const access = this.#access;
    if (access && authInfo && !authInfo.extra.caller.mayChange && tool.effect !== 'read-only') {
      const summary = 'The token may only read.';
      return this.#runtime.services.audit
        .note({ user: authInfo.clientId, tool: tool.name, outcome: 'refused', summary })
        .then(() => access.refuseChange());
    }
    const mismatch = headers && findMismatch(this.#mirroredOf(tool), rounded(params.arguments), headers);
    if (!mismatch) return undefined;
    return refusal(
      400,
      `The header ${mismatch.header} must repeat the argument ${mismatch.path.join('.')}.`,
      {
        id,
        code: HEADER_MISMATCH,
      },
    );
  }
}
