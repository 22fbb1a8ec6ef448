import type { Capability, ClientChannel, LogLevel, RequestInfo, User } from '../define/context.ts';

/** A request to the client, as it goes on the wire. */
export interface ClientRequest {
  readonly method: 'elicitation/create' | 'sampling/createMessage' | 'roots/list';
  readonly params: Record<string, unknown>;
}

/** A user, with what their token allows. It is JSON, and is stored for work that outlasts its request. */
export interface Caller {
  readonly user: User;
  /** False for a token that may only read. */
  readonly mayChange: boolean;
  /** When a JWT's claims stop holding, in milliseconds since 1970. A token from the tokens file has none. */
  readonly expiresAt?: number | undefined;
}

/** The client at the other end of one request, with the SDK left out. */
export interface Peer extends Pick<Caller, 'user'> {
  readonly caller: Caller;
  /** The caller as their token stands by now. `undefined` if it is no longer accepted. */
  callerNow(): Caller | undefined;
  readonly request?: RequestInfo | undefined;
  readonly channel?: ClientChannel | undefined;
  /** Aborts when the client cancels or goes away. */
  readonly signal: AbortSignal;
  readonly revision: string;
  offers(capability: Capability): boolean;
  progress(done: number, total?: number, message?: string): void;
  log(level: LogLevel, message: string): void;
  /** Tells a 2025-11-25 client that the visit behind a link is complete. */
  linkCompleted(elicitationId: string): void;
}

/** The first revision with links, titled enums and multi-selects. */
export const LINK_REVISION = '2025-11-25';

/** The first revision in which a server cannot send requests. */
export const STATELESS_REVISION = '2026-07-28';
