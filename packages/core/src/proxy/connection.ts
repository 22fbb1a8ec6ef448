import {
  CLIENT_CAPABILITIES_META_KEY,
  Client,
  LOG_LEVEL_META_KEY,
  type RequestOptions,
  SERVER_INFO_META_KEY,
  type StandardSchemaV1,
  type Tool,
} from '@modelcontextprotocol/client';
import { isRecord } from '../text/json.ts';
import { shorten } from '../text/printable.ts';
import type { Secrets } from '../text/secrets.ts';
import { TASKS_EXTENSION } from '../transport/peer.ts';
import { Answers, MASK } from './answers.ts';
import { Callers, type Waiter } from './callers.ts';
import { declaredFor } from './capabilities.ts';
import { ChildTransport } from './child-transport.ts';
import { withDigits } from './exact-replies.ts';
import {
  describe,
  ErrorAnswer,
  endsSession,
  isErrorAnswer,
  isSessionUnknown,
  isTimeout,
  NoAnswer,
  TooDeep,
  wasTurnedAway,
  whyTooDeep,
} from './failure.ts';
import { Pacing } from './pacing.ts';
import { attributedData } from './questions.ts';
import { RemoteTransport } from './remote-transport.ts';
import { report } from './report.ts';
import { RootsHandover } from './roots.ts';
import type { Json, UpstreamSettings } from './settings.ts';
import type { SignIn } from './sign-in/sign-in.ts';

/** What a connection tells its owner. */
export interface ConnectionEvents {
  listChanged(list: 'tools' | 'resources' | 'prompts'): void;
  resourceChanged(uri: string): void;
  /** A notification that belongs to no call, and that means nothing to this client. */
  notified(notification: { method: string; params: Json }): void;
  /** What to wait for before more of its output is read. */
  caughtUp(): Promise<void> | undefined;
  /** It can serve no more. */
  lost(): void;
}

/** How a request is sent. */
export interface Sending {
  readonly caller?: Waiter | undefined;
  readonly timeoutMs?: number | undefined;
  /** The called tool's schema, if it asks for arguments to be repeated in headers. */
  readonly mirrored?: Json | undefined;
  /** The server may answer with a task. */
  readonly tasks?: boolean | undefined;
}

/** How to find a server's revision: ask briefly, ask patiently, or take it for a 2025 server. */
export type Greeting = 'probe' | 'patient' | 'legacy';

const START_MS = 120_000;
/** Some 2025 servers never answer a request that they do not know. */
const PROBE_MS = 5000;
const MOST_ROUNDS = 100;

/** Results pass through as they are. */
export const ANY: StandardSchemaV1<unknown, Json> = {
  '~standard': { version: 1, vendor: 'askfirst', validate: (value) => ({ value: value as Json }) },
};

/** One session with a server, on either revision. It sends nothing twice. */
export class Connection {
  readonly client: Client;
  readonly callers: Callers = new Callers();
  /** Whether a remote server has said that it no longer knows the session. */
  expired = false;
  readonly #settings: UpstreamSettings;
  readonly #secrets: Secrets;
  readonly #events: ConnectionEvents;
  readonly #transport: ChildTransport | RemoteTransport;
  readonly #roots: RootsHandover;
  readonly #answers: Answers;
  #failure: string | undefined;

  constructor(
    settings: UpstreamSettings,
    secrets: Secrets,
    events: ConnectionEvents,
    capabilities: Json,
    signIn?: SignIn,
  ) {
    const { name, address } = settings;
    this.#settings = settings;
    this.#secrets = secrets;
    this.#events = events;
    this.#transport =
      'url' in address
        ? new RemoteTransport(address, signIn, new Pacing(events.caughtUp))
        : new ChildTransport(address, (line) => report(name, secrets.hideIn(line)), events.caughtUp);
    this.client = new Client(settings.client, { capabilities });
    this.client.acceptResultType('tools/call', 'task');
    this.#roots = new RootsHandover(name, () =>
      this.client.notification({ method: 'notifications/roots/list_changed' }),
    );
    this.#answers = new Answers(name, secrets, this.callers, this.#roots);
    this.client.fallbackRequestHandler = ({ method, params }, ctx) =>
      this.#answers.toRequest({ method, params: withDigits(params) }, ctx.mcpReq.signal);
    this.client.fallbackNotificationHandler = async ({ method, params = {} }) =>
      this.#hear(method, withDigits(params));
  }

  get modern(): boolean {
    return this.client.getProtocolEra() === 'modern';
  }

  /** Whether it was a program, and has ended. */
  get exited(): boolean {
    return this.#transport instanceof ChildTransport && this.#transport.ending !== undefined;
  }

  async open(greeting: Greeting): Promise<void> {
    const { client } = this;
    const brief = greeting === 'probe' && this.#transport instanceof ChildTransport;
    client.setVersionNegotiation({
      mode: greeting === 'legacy' ? 'legacy' : 'auto',
      probe: { timeoutMs: brief ? PROBE_MS : START_MS },
    });
    await client.connect(this.#transport, { timeout: START_MS });
    client.onclose = () => this.#events.lost();
    // Each client's own level is applied when a line is passed on.
    if (!this.modern && client.getServerCapabilities()?.logging)
      client.setLoggingLevel('debug').catch(() => {});
  }

  /** Why it failed, with the last that a program printed. */
  explain(error?: unknown): string {
    const child = this.#transport instanceof ChildTransport ? this.#transport : undefined;
    const cause = child?.ending
      ? `it ${child.ending}`
      : error
        ? describe(error)
        : (this.#failure ?? 'the connection closed');
    const lines = child?.stderr.map((line) => `\n  ${shorten(this.#secrets.hideIn(line), 300)}`) ?? [];
    return `${this.#secrets.hideIn(cause)}.${lines.length > 0 ? `\nIts last output:${lines.join('')}` : ''}`;
  }

  /** Gives the server's result. It throws an `ErrorAnswer` or a `NoAnswer`. */
  async request(method: string, params: Json, sending: Sending = {}): Promise<Json> {
    const { caller } = sending;
    const { name } = this.#settings;
    const handover = caller && !this.#settings.shared && this.#roots.before(caller);
    if (handover) await handover;
    if (caller?.signal.aborted) throw new NoAnswer('The call was cancelled.', false);
    if (!this.client.transport) throw new NoAnswer(`${name} is not running: ${this.explain()}`, false);
    const ticket = caller && this.callers.enter(caller, String(params.name ?? method));
    let rounds = 0;
    try {
      const first =
        this.modern && (caller || sending.tasks) ? { ...params, _meta: envelope(params, sending) } : params;
      let result = await this.#send(method, first, sending);
      while (result.resultType === 'input_required') {
        if (++rounds > MOST_ROUNDS) throw new Error(`it asked more than ${MOST_ROUNDS} rounds of questions`);
        result = await this.#send(
          method,
          { ...first, ...(await this.#answers.toRound(result, caller)) },
          sending,
        );
      }
      const tooDeep = whyTooDeep(name, result);
      if (tooDeep) throw new TooDeep(tooDeep);
      return this.#secrets.hideIn(withoutServerInfo(withDigits(result)), MASK);
    } catch (error) {
      throw this.#failureOf(error, caller, rounds > 0);
    } finally {
      if (ticket) this.callers.leave(ticket);
    }
  }

  /** Passes on a client's notification. A change of its roots is announced before its next call. */
  tell(notification: { method: string; params?: Json | undefined }): void {
    if (notification.method === 'notifications/roots/list_changed') this.#roots.forget();
    else this.client.notification(notification).catch(() => {});
  }

  async close(): Promise<void> {
    this.client.onclose = undefined;
    if (this.#transport instanceof RemoteTransport)
      await Promise.race([this.#transport.terminateSession().catch(() => {}), Bun.sleep(200)]);
    await this.#transport.close();
  }

  #send(method: string, params: Json, { caller, timeoutMs, mirrored }: Sending): Promise<Json> {
    const options: RequestOptions = {
      signal: caller?.signal,
      timeout: timeoutMs ?? this.#settings.timeoutMs,
      resetTimeoutOnProgress: timeoutMs === undefined,
      allowInputRequired: true,
    };
    if (caller?.client?.meta.progressToken !== undefined)
      options.onprogress = ({ progress, total, message }) =>
        caller.progress(progress, total, this.#secrets.hideIn(message));
    if (this.#transport instanceof ChildTransport && !this.modern)
      return this.#transport.direct.request(method, params, options);
    if (!mirrored) return this.client.request({ method, params }, ANY, options);
    // Given the definition, the SDK sets the headers and does not retry.
    const toolDefinition = { name: params.name, inputSchema: mirrored } as Tool;
    return this.client.callTool(params as { name: string }, { ...options, toolDefinition });
  }

  #hear(method: string, params: Json): void {
    const list = /^notifications\/(tools|resources|prompts)\/list_changed$/.exec(method)?.[1];
    if (list) this.#events.listChanged(list as 'tools');
    else if (method === 'notifications/resources/updated') this.#events.resourceChanged(String(params.uri));
    else if (method === 'notifications/elicitation/complete')
      this.callers.listener()?.client?.linkCompleted(String(params.elicitationId));
    else if (method === 'notifications/message') {
      const { level, data, logger = this.#settings.name } = this.#secrets.hideIn(params);
      this.callers.listener()?.client?.log({ level: String(level), data, logger: String(logger) });
    } else {
      const notification = { method, params: this.#secrets.hideIn(params, MASK) };
      const client = this.callers.busy ? this.callers.listener()?.client : undefined;
      if (client) client.notify(notification);
      else this.#events.notified(notification);
    }
  }

  /** `begun` says that the server took an earlier round of the request. */
  #failureOf(error: unknown, caller: Waiter | undefined, begun: boolean): Error {
    const { name } = this.#settings;
    if (error instanceof TooDeep) return error;
    if (isErrorAnswer(error)) {
      const { code, message, data } = error;
      const tooDeep = whyTooDeep(name, data);
      if (tooDeep) return new NoAnswer(tooDeep, true);
      return new ErrorAnswer(
        this.#secrets.hideIn({ code, message, data: attributedData(name, code, withDigits(data)) }, MASK),
      );
    }
    if (caller?.signal.aborted) return new NoAnswer(`The call was cancelled before ${name} answered.`, true);
    if (isTimeout(error)) return new NoAnswer(`${name} did not answer in time.`, true);
    const isRemote = this.#transport instanceof RemoteTransport;
    // A 2026 server has no session to lose, and closing would cut off the other calls.
    if (isRemote && !this.modern && endsSession(error) && (wasTurnedAway(error) || !caller)) {
      this.#failure = describe(error);
      this.expired ||= isSessionUnknown(error);
      this.#events.lost();
    }
    return new NoAnswer(
      `${name} did not answer: ${this.explain(error)}`,
      begun || !(isRemote && wasTurnedAway(error)),
    );
  }
}

/** A 2026 server learns with each request what this very client can be asked. */
function envelope(params: Json, { caller, tasks }: Sending): Json {
  const client = caller?.client;
  const declared = declaredFor(client?.capabilities ?? {});
  if (tasks) declared.extensions = { ...(declared.extensions as Json), [TASKS_EXTENSION]: {} };
  return {
    ...(params._meta as Json | undefined),
    [CLIENT_CAPABILITIES_META_KEY]: declared,
    ...(client && { [LOG_LEVEL_META_KEY]: 'debug' }),
  };
}

/** The client's server is this one. */
function withoutServerInfo(result: Json): Json {
  if (!isRecord(result._meta) || !(SERVER_INFO_META_KEY in result._meta)) return result;
  const { _meta, ...rest } = result;
  const { [SERVER_INFO_META_KEY]: _info, ...meta } = _meta as Json;
  return Object.keys(meta).length > 0 ? { ...rest, _meta: meta } : rest;
}
