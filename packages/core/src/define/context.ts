import type * as z from 'zod';
import type { Shape } from '../schema/json-schema.ts';
import type { ContentBlock } from './content.ts';

/** A value, now or later. */
export type Awaitable<T> = T | Promise<T>;

/** The parsed values of a shape. */
export type Parsed<S extends Shape> = z.output<z.ZodObject<S>>;

/** Who is calling: the owner of a token over HTTP, otherwise the account that runs the server. */
export interface User {
  readonly name: string;
  /** Whether a token proved the name. */
  readonly authenticated: boolean;
  /** From the JWT claim that `--oauth-groups-claim` names, or from the fourth column of the tokens file. */
  readonly groups?: readonly string[] | undefined;
  /** Every claim of the caller's JWT. */
  readonly claims?: Readonly<Record<string, unknown>> | undefined;
}

/** Says whether a user may use a tool, a resource or a prompt. Only `true` allows. */
export type AccessRule = (user: User) => boolean;

/** What a tool does to the world. */
export type Effect = 'read-only' | 'additive' | 'destructive';

/** The levels that a handler can log at. */
export type LogLevel = 'debug' | 'info' | 'warning' | 'error';

/** The client of a call, for a handler that passes on what another server says. */
export interface ClientChannel {
  readonly revision: string;
  /** What the client has declared. */
  readonly capabilities: Readonly<Record<string, unknown>>;
  /** The `_meta` of its request. */
  readonly meta: Readonly<Record<string, unknown>>;
  /**
   * Sends a request as it is, and gives the client's result. The handler stays open meanwhile and is
   * never replayed. On 2026-07-28 the client's next round must therefore reach the same process.
   */
  request(
    method: 'elicitation/create' | 'sampling/createMessage' | 'roots/list',
    params: Record<string, unknown>,
    options?: AskOptions,
  ): Promise<Record<string, unknown>>;
  /** Tells a client on protocol 2025-11-25 that the visit behind a link is complete. */
  linkCompleted(elicitationId: string): void;
  /** Sends any other notification, as it is. */
  notify(notification: { readonly method: string; readonly params?: Record<string, unknown> }): void;
  /** Sends the parameters of `notifications/message`, if the client wants that level. */
  log(params: { readonly level: string; readonly data: unknown; readonly logger?: string | undefined }): void;
}

/** The request that a handler is answering. All of it is the client's own word, and proves nothing. */
export interface RequestInfo {
  /** Its JSON-RPC id. On 2026-07-28 each round of a call is a request of its own. */
  readonly id: string | number;
  readonly meta: Readonly<Record<string, unknown>>;
  /** Its HTTP headers, less the caller's credentials. On stdio there are none. */
  readonly headers: Headers;
}

/** What every handler and step can do. */
export interface BaseContext {
  /** Aborts when the client cancels, at the tool's `.timeout()`, and when a question suspends the handler. */
  readonly signal: AbortSignal;
  readonly user: User;
  /** Work in the background has none: a job, or a plan that its approval starts. */
  readonly request?: RequestInfo | undefined;
  /** Reports progress. Every call is sent, so skip small steps. Counting again from zero starts a new phase. */
  readonly progress: (done: number, total?: number, message?: string) => void;
  /** Sends a log message to the client, if it wants that level. */
  readonly log: Readonly<Record<LogLevel, (message: string) => void>>;
  /** Only a `.verbatim()` tool and a relay have this, and only while a client waits for them. */
  readonly client?: ClientChannel | undefined;
}

/**
 * How a question ended. Clients also `cancel` unseen, so treat it like `unavailable`; the call then asks nothing
 * more. `unavailable` covers a client that cannot be asked, fails, times out or answers invalidly twice, and a
 * server that is `--unattended`.
 */
export type Answer<T> =
  | { readonly action: 'accept'; readonly value: T }
  | { readonly action: 'decline' | 'cancel' | 'unavailable'; readonly value?: undefined };

/** What the client gave, where no person is asked. */
export type Borrowed<T> =
  | { readonly action: 'accept'; readonly value: T }
  | { readonly action: 'unavailable'; readonly value?: undefined };

/** Options of any question. */
export interface AskOptions {
  /** Names the question on the wire. By default the name is derived from its content. */
  readonly key?: string;
}

/** Options of a link question. */
export interface LinkOptions extends AskOptions {
  /** Says whether the visit is complete. The client's `accept` only means that the link was opened. */
  readonly completed: () => Awaitable<boolean>;
  /** How long to wait for that once the link is open. The default, 45 s, is within a client's patience. */
  readonly timeoutMs?: number;
  /** Ends a 2025-11-25 client's call with error -32042 instead of asking. Other revisions are asked. */
  readonly asError?: boolean;
}

type SampleContent = string | Extract<ContentBlock, { type: 'text' | 'image' | 'audio' }>;

/** One turn of a conversation that is put to the client's model. */
export interface SampleMessage {
  readonly role: 'user' | 'assistant';
  readonly content: SampleContent | readonly SampleContent[];
}

/** Options of a sampling request. */
export interface SampleOptions extends AskOptions {
  readonly maxTokens: number;
  readonly system?: string;
}

/** Values to choose from: a list, or values with their titles. */
export type Choices<Value extends string = string> = readonly Value[] | Readonly<Record<Value, string>>;

/** Questions for a person. None of them throws because of the client. */
export interface Ask {
  text(message: string, options?: AskOptions): Promise<Answer<string>>;
  choice<const Value extends string>(
    message: string,
    from: Choices<Value>,
    options?: AskOptions,
  ): Promise<Answer<Value>>;
  /**
   * Fields are strings, numbers, booleans, `choices`, enums with `.meta({ enumNames })` and arrays of choices. A
   * string can be an `email`, `uri`, `date` or `date-time`. Before protocol 2025-11-25, a form with an array is
   * `unavailable`.
   */
  form<S extends Shape>(message: string, fields: S, options?: AskOptions): Promise<Answer<Parsed<S>>>;
  /** Sends the person to a page, for secrets and sign-ins. */
  url(message: string, url: string, options: LinkOptions): Promise<Answer<undefined>>;
}

/** A folder that the client says it works in. It is a hint, never a permission. */
export interface Root {
  readonly uri: string;
  readonly name?: string | undefined;
}

/**
 * The context of a handler that can ask. An unanswered question ends the handler where it stands,
 * and it starts again from the top with the answer: hold nothing across a question. Logs and progress are muted
 * while it repeats an earlier round.
 */
export interface Context extends BaseContext {
  readonly ask: Ask;
  /** Whether the client shows views, so that a result may hold detail that only its view needs. */
  readonly hasView: boolean;
  /**
   * Borrows the client's model. The user may read the prompt, and the reply can have any format. The protocol has
   * deprecated this. On 2026-07-28, a client that declares sampling and then refuses it ends the whole call.
   */
  readonly sample: (
    prompt: string | readonly SampleMessage[],
    options: SampleOptions,
  ) => Promise<Borrowed<string>>;
  readonly roots: (options?: AskOptions) => Promise<Borrowed<Root[]>>;
  /** Carries a JSON value across restarts. A resent round can repeat `work`, so keep it harmless. */
  readonly once: <T>(key: string, work: () => Awaitable<T>) => Promise<T>;
}

/** Something that a client may or may not offer. */
export type Capability = 'forms' | 'links' | 'sampling' | 'roots' | 'tasks' | 'views';

/** The question for a missing argument, and the values to offer if they are only known now. */
export type MissingQuestion = string | { readonly message: string; readonly choices?: Choices };
