import { FLAG_ONLY, SECRET } from '@askfirst/core/runtime';
import { type FlagSchemas, UsageError } from './flags.ts';

/** The flags of serving over HTTP. Those that open the server up take no environment variable. */
export const HTTP_FLAGS: FlagSchemas = {
  http: {
    type: 'integer',
    description: 'Serve Streamable HTTP at /mcp on this port; 0 takes a free one',
    [FLAG_ONLY]: true,
  },
  host: {
    type: 'string',
    default: '127.0.0.1',
    description: 'The address to listen on; beyond loopback it needs authentication',
    [FLAG_ONLY]: true,
  },
  anyLocalUser: {
    type: 'boolean',
    description: 'With no authentication, let every user of this machine call, with no token',
    [FLAG_ONLY]: true,
  },
  publicUrl: { type: 'string', description: 'Where clients and approvers reach the server, behind a proxy' },
  tokens: { type: 'string', description: 'A file of bearer tokens, each line USER TOKEN SCOPE [GROUPS]' },
  oauthIssuer: { type: 'string', description: "Accept this issuer's JWT access tokens" },
  oauthAudience: { type: 'string', description: 'The audience that they must have, if not the /mcp URL' },
  oauthUserClaim: { type: 'string', default: 'sub', description: 'The claim that names the user' },
  oauthGroupsClaim: { type: 'string', description: "The claim that lists the user's groups" },
  oauthReadScope: {
    type: 'string',
    default: 'mcp:read',
    description: "The issuer's scope for reading",
  },
  oauthWriteScope: {
    type: 'string',
    default: 'mcp:write',
    description: "The issuer's scope for changing things",
  },
  approverClientId: {
    type: 'string',
    description: 'Let approvers sign in at that issuer, as this OpenID Connect client',
  },
  approverClientSecret: {
    type: 'string',
    description: 'The secret of --approver-client-id, unless it is a public client',
    [SECRET]: true,
  },
  approverGroup: {
    type: 'array',
    items: { type: 'string' },
    description: 'The members of this group may approve',
    [FLAG_ONLY]: true,
  },
  approverScope: {
    type: 'string',
    default: 'profile email',
    description: 'What their sign-in asks for, beside openid',
  },
  allowOrigin: {
    type: 'array',
    items: { type: 'string' },
    description: 'Let web pages from this origin call the server',
    [FLAG_ONLY]: true,
  },
  rateLimit: {
    type: 'integer',
    description: 'Requests a second for each user, or 0 for no limit; 100 with authentication, else 0',
    [FLAG_ONLY]: true,
  },
  callLimit: {
    type: 'integer',
    description: 'Calls in flight for each user, or 0 for no limit; 128 with authentication, else 1024',
    [FLAG_ONLY]: true,
  },
};

/** A flag's value as a whole number from 0 to `most`. Anything else is the `problem`. */
export function wholeNumber(value: unknown, most: number, problem: string): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= 0 && value <= most) return value;
  throw new UsageError(problem);
}

/** A flag's value as a port. */
export function portFrom(value: unknown, flag: string): number {
  return wholeNumber(value, 65_535, `${flag} takes a port: a number from 0 to 65535.`);
}
