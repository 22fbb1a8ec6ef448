import {
  type AuthInfo,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type LoggingLevel,
  type Server,
} from '@modelcontextprotocol/server';
import * as z from 'zod';
import {
  type Caller,
  type ClientRequest,
  LINK_REVISION,
  type Peer,
  STATELESS_REVISION,
} from '../ask/peer.ts';
import type { Capability, ClientChannel, LogLevel, RequestInfo, User } from '../define/context.ts';
import { checkKeys } from '../define/keys.ts';
import type { Runtime } from '../registry/runtime.ts';
import type { Values } from '../schema/fields.ts';
import { type RequestContext, SdkRequest } from './request.ts';
import { showsViews } from './views.ts';

/** The id of the tasks extension. */
export const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';

/** One request from a client, and the server that it reached. */
export interface Exchange {
  readonly runtime: Runtime;
  readonly peer: SdkPeer;
  readonly ctx: RequestContext;
}

/** What authentication hands on through the SDK. */
export interface Authenticated extends AuthInfo {
  readonly extra: {
    readonly caller: Caller;
    readonly callerNow: () => Caller | undefined;
    /** What the request holds of its user's limits. */
    claim?: { run<T>(handler: () => Promise<T>, onlyReads: boolean): Promise<T> };
  };
}

/** Responses are validated where they are used, so that both revisions treat a bad one alike. */
const ANY_RESPONSE = z.looseObject({});

/** A client that has gone cannot be told anything, and the handler need not know. */
function ignore(): void {}

/** The client behind one of the SDK's requests. */
export class SdkPeer implements Peer {
  readonly revision: string;
  channel: ClientChannel | undefined;
  readonly #runtime: Runtime;
  readonly #server: Server;
  readonly #ctx: RequestContext;
  #interruptible: AbortSignal | undefined;
  #phase: { base: number; done: number; sent: number } | undefined;

  constructor(runtime: Runtime, server: Server, ctx: RequestContext) {
    this.#runtime = runtime;
    this.#server = server;
    this.#ctx = ctx;
    this.revision = server.getNegotiatedProtocolVersion() ?? LINK_REVISION;
  }

  get caller(): Caller {
    return this.#authenticated?.extra.caller ?? this.#runtime.localCaller();
  }

  get user(): User {
    return this.caller.user;
  }

  get request(): RequestInfo {
    return new SdkRequest(this.#ctx);
  }

  callerNow(): Caller | undefined {
    return this.#authenticated ? this.#authenticated.extra.callerNow() : this.caller;
  }

  /** Runs a handler. On a shared server it waits for its user's turn, and counts against their limit. */
  inTurn<T>(handler: () => Promise<T>, onlyReads: boolean): Promise<T> {
    return this.#authenticated?.extra.claim?.run(handler, onlyReads) ?? handler();
  }

  get #authenticated(): Authenticated | undefined {
    return this.#ctx.http?.authInfo as Authenticated | undefined;
  }

  get #declared(): ClientCapabilities | undefined {
    const envelope = this.#ctx.mcpReq.envelope as Record<string, ClientCapabilities | undefined> | undefined;
    return this.stateless ? envelope?.[CLIENT_CAPABILITIES_META_KEY] : this.#server.getClientCapabilities();
  }

  /** Sends a request to a 2025 client. */
  send(request: ClientRequest): Promise<Values> {
    return this.#ctx.mcpReq.send(request, ANY_RESPONSE, {
      signal: this.signal,
      timeout: this.#runtime.askTimeoutMs,
    });
  }

  /** Lets the handler speak to the client itself. `send` carries its requests, if the client can take them. */
  openChannel(send: (request: ClientRequest, key?: string) => Promise<Values>): ClientChannel {
    this.channel = {
      revision: this.revision,
      capabilities: this.#declared ?? {},
      meta: this.#ctx.mcpReq._meta ?? {},
      request: async (method, params, options) => {
        checkKeys(options, { key: true }, 'ctx.client.request');
        const toPerson = method === 'elicitation/create';
        const needed = toPerson
          ? params.mode === 'url'
            ? 'links'
            : 'forms'
          : method === 'roots/list'
            ? 'roots'
            : 'sampling';
        if (!this.offers(needed) || (toPerson && this.#runtime.services.operator.unattended))
          throw new Error(`This client does not take ${needed}.`);
        return send({ method, params }, options?.key);
      },
      linkCompleted: (id) => (this.stateless ? undefined : this.linkCompleted(id)),
      notify: (notification) => this.notify(notification),
      log: (params) => this.sendLog(params),
    };
    return this.channel;
  }

  notify(notification: Parameters<ClientChannel['notify']>[0]): void {
    this.#ctx.mcpReq.notify(notification).catch(ignore);
  }

  sendLog({ level, data, logger }: Parameters<ClientChannel['log']>[0]): void {
    this.#ctx.mcpReq.log(level as LoggingLevel, data, logger).catch(ignore);
  }

  get signal(): AbortSignal {
    const { signal } = this.#ctx.mcpReq;
    if (this.#runtime.services.transport !== 'cli') return signal;
    // A cancelled request gets no reply, and whoever interrupts a command still wants to hear how it ended.
    this.#interruptible ??= AbortSignal.any([signal, this.#runtime.stopping]);
    return this.#interruptible;
  }

  get stateless(): boolean {
    return this.revision >= STATELESS_REVISION;
  }

  offers(capability: Capability): boolean {
    const declared = this.#declared;
    const { elicitation, extensions } = declared ?? {};
    if (capability === 'tasks') return this.stateless && extensions?.[TASKS_EXTENSION] !== undefined;
    if (capability === 'views') return showsViews(declared);
    if (capability === 'links') return elicitation?.url !== undefined;
    // A bare `elicitation: {}` dates from before links, and means forms.
    if (capability === 'forms')
      return elicitation !== undefined && (elicitation.form !== undefined || !elicitation.url);
    return declared?.[capability] !== undefined;
  }

  /** The protocol wants progress to rise throughout a request, so a new phase counts on from the last. */
  progress(done: number, total?: number, message?: string): void {
    const progressToken = this.#ctx.mcpReq._meta?.progressToken;
    if (progressToken === undefined || !Number.isFinite(done)) return;
    this.#phase ??= { base: 0, done, sent: Number.NEGATIVE_INFINITY };
    const phase = this.#phase;
    if (done < phase.done) phase.base = Math.ceil(phase.sent);
    phase.done = done;
    phase.sent = Math.max(phase.base + done, phase.sent + 0.001);
    const params = {
      progressToken,
      progress: phase.sent,
      ...(total !== undefined && { total: Math.max(phase.base + total, phase.sent) }),
      ...(message !== undefined && { message: this.#runtime.services.audit.masks.hideSecrets(message) }),
    };
    this.#ctx.mcpReq.notify({ method: 'notifications/progress', params }).catch(ignore);
  }

  log(level: LogLevel, message: string): void {
    this.sendLog({ level, data: this.#runtime.services.audit.masks.hideSecrets(message) });
  }

  linkCompleted(elicitationId: string): void {
    this.#ctx.mcpReq
      .notify({ method: 'notifications/elicitation/complete', params: { elicitationId } })
      .catch(ignore);
  }
}
