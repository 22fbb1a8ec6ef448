/** `mcp:read` covers everything but calling a tool that changes something. `mcp:write` covers both. */
export type Scope = 'mcp:read' | 'mcp:write';

/** A bearer token that the operator hands out. */
export interface StaticToken {
  readonly user: string;
  /** At least 20 characters, and random. */
  readonly token: string;
  readonly scope: Scope;
  /** For `.allow()` rules. */
  readonly groups?: readonly string[] | undefined;
}

/** The static tokens, or a function that is asked for them at each request. It gives the same array until they change. */
export type TokenSource = readonly StaticToken[] | (() => readonly StaticToken[]);

/** How approvers sign in at the issuer. Register `URL/approvals/sign-in/callback` there as the redirect URI. */
export interface ApproverSignIn {
  readonly clientId: string;
  /** Leave it out for a public client. */
  readonly clientSecret?: string | undefined;
  /** Only the members of these groups may approve. */
  readonly groups: readonly string[];
  /** What to ask for beside `openid`. The default is `profile email`. */
  readonly scope?: string | undefined;
}

/** The authorization server whose JWT access tokens are accepted. */
export interface OAuthOptions {
  /** Exactly as its tokens spell `iss`. */
  readonly issuer: string;
  /** What `aud` must hold. The default is this server's `/mcp` URL. */
  readonly audience?: string | undefined;
  /** The claim that names the user. The default is `sub`. */
  readonly userClaim?: string | undefined;
  /** The claim that lists the user's groups, such as `groups` or `realm_access.roles`. */
  readonly groupsClaim?: string | undefined;
  /** The issuer's name for `mcp:read`, as clients must ask for it. */
  readonly readScope?: string | undefined;
  /** The issuer's name for `mcp:write`. */
  readonly writeScope?: string | undefined;
  /** Lets approvers sign in here too, so that callers and approvers have one identity. */
  readonly approvers?: ApproverSignIn | undefined;
}

/** How a server is served over HTTP. */
export interface HttpOptions {
  /** Where clients and approvers reach the app, with the path that it is mounted at and without `/mcp`. */
  readonly url: string;
  readonly tokens?: TokenSource | undefined;
  readonly oauth?: OAuthOptions | undefined;
  /** With neither of those, lets in every user of the machine. By default a caller needs the server's local token. */
  readonly anyLocalUser?: boolean | undefined;
  /** Origins of web pages that may call `/mcp`, beside the app's own. */
  readonly allowOrigins?: readonly string[] | undefined;
  /** Requests a second for each user, or 0 for no limit. The default is 100 with authentication, else 0. */
  readonly rateLimit?: number | undefined;
  /** Calls in flight for each user, or 0 for no limit. The default is 128 with authentication, else 1,024. */
  readonly callLimit?: number | undefined;
}
