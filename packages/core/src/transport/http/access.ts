import { bearerAuthChallengeResponse, OAuthError, OAuthErrorCode } from '@modelcontextprotocol/server';
import type { Caller } from '../../ask/peer.ts';
import type { Authenticated } from '../peer.ts';
import type { HttpOptions } from './options.ts';
import { refusal } from './refusal.ts';
import type { Site } from './site.ts';
import { bearerOf, SCOPES, Tokens } from './tokens.ts';

/** Where the protected-resource metadata (RFC 9728) is served. */
export const METADATA_PATH = '/.well-known/oauth-protected-resource';

/** Who may call, and with which scope. */
export interface Access {
  /** The protected-resource metadata, where there is an issuer to send clients to. */
  readonly metadata: object | undefined;
  /** The caller, whose name is the `clientId`, or the challenge to send back. */
  identify(request: Request): Promise<Authenticated | Response>;
  /** The challenge for a caller who may not change things. */
  refuseChange(): Response;
  /** Every caller's name. With an issuer there is no such list, and this is empty. */
  knownCallers(): readonly string[];
  /** Who a stored caller is by now: what the tokens say of that name, or a JWT's claims until they expire. */
  currentCallers(stored: Caller): readonly Caller[];
}

function unavailable(why: string): Response {
  return refusal(503, `The token cannot be checked: ${why}. Try again.`, { headers: { 'Retry-After': '5' } });
}

function authenticated(token: string, caller: Caller, callerNow: () => Caller | undefined): Authenticated {
  return { token, clientId: caller.user.name, scopes: [], extra: { caller, callerNow } };
}

/** The server's authentication, or `undefined` if it has none. */
export async function openAccess(
  { tokens: source, oauth }: HttpOptions,
  site: Site,
  name: string,
): Promise<Access | undefined> {
  if (!source && !oauth) return undefined;
  const resource = `${site.url}/mcp`;
  const tokens = new Tokens(source ?? []);
  const read = oauth?.readScope ?? SCOPES[0];
  const write = oauth?.writeScope ?? SCOPES[1];
  const verify = oauth && (await import('./oauth.ts')).oauthVerifier(oauth, resource, { read, write });
  const resourceMetadataUrl = oauth && `${site.url}${METADATA_PATH}/mcp`;
  // Some clients never come back for a second scope, so every challenge asks for both.
  const requiredScopes = [...new Set([read, write])];
  const challenge = (code: OAuthErrorCode, message: string): Response =>
    bearerAuthChallengeResponse(new OAuthError(code, message), { requiredScopes, resourceMetadataUrl });
  const invalid = (message: string): Response => challenge(OAuthErrorCode.InvalidToken, message);

  return {
    metadata: oauth && {
      resource,
      resource_name: name,
      authorization_servers: [oauth.issuer],
      scopes_supported: requiredScopes,
      bearer_methods_supported: ['header'],
    },
    async identify(request) {
      const token = bearerOf(request);
      if (!token) return invalid('This server needs the header Authorization: Bearer TOKEN.');
      const listed = tokens.callerOf(token);
      if (listed) return authenticated(token, listed, () => tokens.callerOf(token));
      const verdict = (await verify?.(token)) ?? {
        invalid: 'The token is not one that this server accepts.',
      };
      if ('caller' in verdict) return authenticated(token, verdict.caller, () => verdict.caller);
      if ('unreachable' in verdict) return unavailable("its issuer's keys are out of reach");
      if ('lacksScope' in verdict)
        return challenge(OAuthErrorCode.InsufficientScope, `The token needs the scope ${read}.`);
      return tokens.problem
        ? unavailable("the server's list of tokens needs mending")
        : invalid(verdict.invalid);
    },
    refuseChange: () =>
      challenge(
        OAuthErrorCode.InsufficientScope,
        `This tool changes things, which needs the scope ${write}. Nothing changed.`,
      ),
    knownCallers: () => (oauth ? [] : tokens.names()),
    currentCallers(stored) {
      if (!stored.user.authenticated) return [];
      if (stored.expiresAt === undefined) return tokens.callersNamed(stored.user.name);
      return stored.expiresAt > Date.now() && stored.user.claims?.iss === oauth?.issuer ? [stored] : [];
    },
  };
}
