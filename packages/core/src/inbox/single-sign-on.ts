import { decodeJwt } from 'jose';
import * as oidc from 'openid-client';
import { messageOf, ToolError } from '../errors.ts';
import type { Store } from '../store/store.ts';
import { digest } from '../text/json.ts';
import { isUserName } from '../text/names.ts';
import { groupsIn, nameIn } from '../transport/http/claims.ts';
import type { ApproverSignIn, OAuthOptions } from '../transport/http/options.ts';
import { type Approvers, SIGN_IN_MS } from './approvers.ts';

const TIMEOUT_SECONDS = 10;

/** What a browser keeps while it is at the issuer. */
export interface Attempt {
  readonly state: string;
  readonly nonce: string;
  readonly verifier: string;
}

/** An approver whom the issuer has vouched for. */
export interface Member {
  readonly name: string;
  readonly groups: readonly string[];
  /** The callers that they are, if that is known. */
  readonly callers: readonly string[] | undefined;
}

/** How the issuer's people are matched with callers. */
export interface Matching {
  readonly approvers: Approvers;
  /** The server takes static tokens too, under names that the issuer knows nothing of. */
  readonly hasTokens: boolean;
}

/** The user that an access token names, if it is a JWT. It came straight from the issuer, so it needs no check. */
function callerIn(accessToken: string, claim: string): unknown {
  try {
    return decodeJwt(accessToken)[claim];
  } catch {
    return undefined;
  }
}

/** Signs approvers in through the OpenID Connect issuer that callers use, with the code flow and PKCE. */
export class SingleSignOn {
  /** The issuer's host, for the button. */
  readonly title: string;
  readonly #store: Store;
  readonly #oauth: OAuthOptions;
  readonly #client: ApproverSignIn;
  readonly #callback: string;
  readonly #matching: Matching;
  #discovery: Promise<oidc.Configuration> | undefined;

  constructor(
    store: Store,
    oauth: OAuthOptions,
    client: ApproverSignIn,
    callback: string,
    matching: Matching,
  ) {
    if (!client.groups?.some((group) => group.trim()))
      throw new ToolError(
        'Signing approvers in needs --approver-group, or everyone at the issuer could approve.',
      );
    this.title = new URL(oauth.issuer).host;
    this.#store = store;
    this.#oauth = oauth;
    this.#client = client;
    this.#callback = callback;
    this.#matching = matching;
  }

  /** Where to send a browser, and what it must bring back. */
  async begin(): Promise<{ url: string; attempt: Attempt }> {
    const attempt = {
      state: oidc.randomState(),
      nonce: oidc.randomNonce(),
      verifier: oidc.randomPKCECodeVerifier(),
    };
    const url = oidc.buildAuthorizationUrl(await this.#configuration(), {
      redirect_uri: this.#callback,
      scope: [...new Set(['openid', ...(this.#client.scope ?? 'profile email').split(/[\s,]+/)])].join(' '),
      state: attempt.state,
      nonce: attempt.nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: 'S256',
    });
    return { url: url.href, attempt };
  }

  /** Checks what the browser came back with, and gives the secret of a new sign-in. A `ToolError` says why not. */
  async finish(query: string, attempt: Attempt): Promise<string> {
    const { userClaim = 'sub', groupsClaim = 'groups' } = this.#oauth;
    const { claims, accessToken } = await this.#claims(
      query,
      attempt,
      (known) => known[userClaim] === undefined || groupsIn(known, groupsClaim).length === 0,
    );
    const name = nameIn(claims, userClaim);
    if (typeof name !== 'string') throw new ToolError(name.invalid);
    const groups = groupsIn(claims, groupsClaim);
    if (!this.#mayApprove(groups)) {
      const none = groups.length === 0 ? ` The issuer listed no groups in the claim "${groupsClaim}".` : '';
      throw new ToolError(`${name} is not in a group that may approve here.${none}`);
    }
    const secret = crypto.getRandomValues(new Uint8Array(32)).toHex();
    const sql = await this.#store.open();
    const row = {
      digest: digest(secret),
      name,
      member_of: JSON.stringify(groups),
      // Callers are named by their access tokens, where Okta puts another `sub` than in the ID token.
      callers: JSON.stringify([...new Set([name, callerIn(accessToken, userClaim)])].filter(isUserName)),
      expires_at: Date.now() + SIGN_IN_MS,
    };
    await sql`DELETE FROM askfirst_members WHERE expires_at <= ${Date.now()}`;
    await sql`INSERT INTO askfirst_members ${sql(row)}`;
    return secret;
  }

  /** The approver whose sign-in this is, while it lasts. */
  async signedIn(secret: string): Promise<Member | undefined> {
    const sql = await this.#store.open();
    const [row] = await sql<{ name: string; member_of: string; callers: string | null }[]>`
      SELECT name, member_of, callers FROM askfirst_members
      WHERE digest = ${digest(secret)} AND expires_at > ${Date.now()}`;
    const groups = JSON.parse(row?.member_of ?? '[]') as string[];
    if (!row?.callers || !this.#mayApprove(groups)) return undefined;
    const { approvers, hasTokens } = this.#matching;
    const bound = await approvers.callersOf(row.name);
    const callers = [...(JSON.parse(row.callers) as string[]), ...(bound ?? [])];
    return { name: row.name, groups, callers: hasTokens && !bound ? undefined : callers };
  }

  async signOut(secret: string): Promise<void> {
    const sql = await this.#store.open();
    await sql`DELETE FROM askfirst_members WHERE digest = ${digest(secret)}`;
  }

  #mayApprove(groups: readonly string[]): boolean {
    return groups.some((group) => this.#client.groups.includes(group));
  }

  /** The access token, and the ID token's claims. Some issuers keep the rest of them for the UserInfo endpoint. */
  async #claims(
    query: string,
    attempt: Attempt,
    lacksSome: (claims: oidc.IDToken) => boolean,
  ): Promise<{ claims: Record<string, unknown>; accessToken: string }> {
    const configuration = await this.#configuration();
    try {
      const tokens = await oidc.authorizationCodeGrant(configuration, new URL(this.#callback + query), {
        expectedState: attempt.state,
        expectedNonce: attempt.nonce,
        pkceCodeVerifier: attempt.verifier,
      });
      const claims = tokens.claims() as oidc.IDToken;
      const accessToken = tokens.access_token;
      const asksForMore = lacksSome(claims) && configuration.serverMetadata().userinfo_endpoint;
      const more = asksForMore ? await oidc.fetchUserInfo(configuration, accessToken, claims.sub) : {};
      return { claims: { ...more, ...claims }, accessToken };
    } catch (error) {
      const { error: code } = error as { error?: unknown };
      const said = typeof code === 'string' && /^\w{1,40}$/.test(code) ? code : messageOf(error);
      throw new ToolError(`${this.title} did not sign you in (${said}).`);
    }
  }

  #configuration(): Promise<oidc.Configuration> {
    this.#discovery ??= this.#discover().catch((error: unknown) => {
      this.#discovery = undefined;
      throw error instanceof ToolError
        ? error
        : new ToolError(`${this.title} cannot be reached (${messageOf(error)}). Try again.`);
    });
    return this.#discovery;
  }

  async #discover(): Promise<oidc.Configuration> {
    const { issuer, userClaim = 'sub' } = this.#oauth;
    const { clientId, clientSecret } = this.#client;
    // The check of the issuer's address has let plain HTTP through on loopback alone.
    const execute = issuer.startsWith('http:') ? [oidc.allowInsecureRequests] : [];
    const authentication = clientSecret ? oidc.ClientSecretBasic(clientSecret) : oidc.None();
    const configuration = await oidc.discovery(new URL(issuer), clientId, undefined, authentication, {
      execute,
      timeout: TIMEOUT_SECONDS,
    });
    if (
      userClaim === 'sub' &&
      configuration.serverMetadata().subject_types_supported?.includes('public') === false
    ) {
      throw new ToolError(
        `${this.title} gives each client another "sub" for the same person, so a caller could approve their own plan. ` +
          'The operator must set --oauth-user-claim to a claim that is the same for all, such as "oid" on Entra.',
      );
    }
    return configuration;
  }
}
