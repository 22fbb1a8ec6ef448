import type { Caller } from '../../ask/peer.ts';
import { ToolError } from '../../errors.ts';
import { frozenCopy } from '../../text/json.ts';
import { isUserName } from '../../text/names.ts';
import type { Scope, StaticToken, TokenSource } from './options.ts';

/** In rising order. */
export const SCOPES: readonly [read: Scope, write: Scope] = ['mcp:read', 'mcp:write'];

export const TOKEN_FORMAT: RegExp = /^[\w.~+/-]{20,}=*$/;

/** The bearer token of a request. */
export function bearerOf({ headers }: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(headers.get('authorization') ?? '')?.[1];
}

function fingerprint(token: string): string {
  return Bun.CryptoHasher.hash('sha256', token, 'base64');
}

function tableOf(tokens: readonly StaticToken[]): Map<string, Caller> {
  const table = new Map<string, Caller>();
  for (const [index, { user, token, scope, groups }] of tokens.entries()) {
    // A field in the wrong place may be a token, so none is ever quoted.
    const refuse = (problem: string): ToolError => new ToolError(`Token number ${index + 1} ${problem}`);
    if (!isUserName(user)) throw refuse('needs a user name of up to 256 printable characters.');
    if (!TOKEN_FORMAT.test(token))
      throw refuse(
        'must be at least 20 letters, digits or any of -._~+/. Make one with: openssl rand -hex 32',
      );
    if (!SCOPES.includes(scope)) throw refuse(`needs the scope ${SCOPES.join(' or ')}.`);
    if (table.has(fingerprint(token))) throw refuse('repeats an earlier one. Give each user their own.');
    const caller = { user: { name: user, authenticated: true, groups }, mayChange: scope === 'mcp:write' };
    table.set(fingerprint(token), frozenCopy(caller) as Caller);
  }
  return table;
}

/** The static tokens as they stand now. It compares digests, so its timing says nothing of a token. */
export class Tokens {
  /** Why no token is accepted just now. A mistake in the list must not keep a revoked token alive. */
  problem: string | undefined;
  readonly #source: () => readonly StaticToken[];
  #list: readonly StaticToken[] | undefined;
  #table: Map<string, Caller>;

  constructor(source: TokenSource) {
    this.#source = typeof source === 'function' ? source : () => source;
    this.#list = this.#source();
    this.#table = tableOf(this.#list);
  }

  /** Whose token this is. */
  callerOf(token: string): Caller | undefined {
    return this.#current().get(fingerprint(token));
  }

  /** The users who have a token. */
  names(): string[] {
    return [...this.#current().values()].map(({ user }) => user.name);
  }

  /** What each of a user's tokens makes of them. */
  callersNamed(name: string): Caller[] {
    return [...this.#current().values()].filter(({ user }) => user.name === name);
  }

  #current(): Map<string, Caller> {
    try {
      const list = this.#source();
      if (list !== this.#list) this.#table = tableOf(list);
      this.#list = list;
      this.problem = undefined;
    } catch (error) {
      const problem = (error as Error).message;
      if (problem !== this.problem)
        console.error(`No static token is accepted until this is mended. ${problem}`);
      this.problem = problem;
      this.#list = undefined;
      this.#table = new Map();
    }
    return this.#table;
  }
}
