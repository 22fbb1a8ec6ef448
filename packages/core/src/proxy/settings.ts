/** A JSON object, as it travels. */
export type Json = Record<string, unknown>;

/** A server that is started, and spoken to over stdio. */
export interface Program {
  readonly command: readonly string[];
  readonly cwd: string;
  /** Its whole environment. */
  readonly env: Readonly<Record<string, string>>;
}

/** How to sign in to a server. With no `clientId`, a client is registered with its issuer. */
export interface OAuthSettings {
  readonly clientId?: string | undefined;
  readonly clientSecret?: string | undefined;
  /** The loopback address that is registered for the client. */
  readonly redirectUrl?: string | undefined;
  /** Separated by spaces, in place of those that the server asks for. */
  readonly scopes?: string | undefined;
}

/** A server that is reached over HTTP. */
export interface Endpoint {
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  /** It is known to speak HTTP+SSE, so nothing else is tried. */
  readonly sse?: boolean | undefined;
  readonly oauth?: OAuthSettings | undefined;
  /** The command with which a person signs in to it. Without one, nobody does. */
  readonly login?: string | undefined;
}

/** Another server, and how to talk to it. */
export interface UpstreamSettings {
  readonly name: string;
  readonly address: Program | Endpoint;
  /** Who it is told that its client is. */
  readonly client: { readonly name: string; readonly version: string };
  /** All users share one connection. */
  readonly shared: boolean;
  /** How long a request may go with no answer and no progress. */
  readonly timeoutMs: number;
  /** Why it must not be started, if it must not. */
  readonly obstacle?: string | undefined;
}
