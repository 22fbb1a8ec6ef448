import type { Awaitable, User } from '../define/context.ts';
import { Secrets } from '../text/secrets.ts';

/** Values by name. One that is `undefined` is not sent. */
export type Named = Readonly<Record<string, string | undefined>>;

/** Fixed values, or a function that is asked for them just before each request. */
export type Supplied = Named | ((user: User) => Awaitable<Named>);

/** What the server adds to a request as it is sent. No plan, question or line of the trail holds it. */
export interface Credentials {
  readonly headers: Readonly<Record<string, string>>;
  readonly query: Readonly<Record<string, string>>;
  /** What to hide in a reply that echoes them. */
  readonly secrets: Secrets;
}

const SECRET_NAME = /auth|key|token|secret|cookie|pass|sig|session|credential/i;
const PUBLIC_NAME = /^(accept.*|user-agent|content-.*|cache-control|prefer|.*version)$/i;
/** Hiding a shorter value, such as a tenant's number, would garble replies. */
const SHORTEST_SECRET = 8;

/** Whether a header or a parameter is taken to be secret. In doubt it is. */
export function isSecret(name: string, value: string): boolean {
  return SECRET_NAME.test(name) || (!PUBLIC_NAME.test(name) && value.length >= SHORTEST_SECRET);
}

/** A value, and the parts of it that an API may echo alone: a token, a cookie, or Basic's user and password. */
function piecesOf(name: string, value: string): string[] {
  const [, scheme, token = ''] = /^(\w+) +(\S.*)$/.exec(value) ?? [];
  const basic = scheme?.toLowerCase() === 'basic' ? Buffer.from(token, 'base64').toString() : '';
  const [, user = '', password = ''] = /^([^:]*):(.*)$/s.exec(basic) ?? [];
  const cookies =
    name.toLowerCase() === 'cookie' ? value.split(';').map((pair) => pair.replace(/^[^=]*=/, '')) : [];
  const pieces = [token, password || user, ...cookies.filter(({ length }) => length >= SHORTEST_SECRET)];
  // Some JSON writers escape slashes.
  return [value, ...pieces.filter(({ length }) => length > 3)].flatMap((text) => [
    text,
    text.replaceAll('/', '\\/'),
  ]);
}

/** The values that are set, without the line break that a token from a file ends in. */
export function present(values: Named = {}): Record<string, string> {
  // Headers and URLSearchParams have no keys of their own, and would pass for empty.
  const entries =
    Symbol.iterator in values ? [...(values as Iterable<[string, unknown]>)] : Object.entries(values);
  return Object.fromEntries(
    entries.flatMap(([name, value]) =>
      value === undefined || value === null ? [] : [[name, String(value).trim()]],
    ),
  );
}

/** The credentials for one request. */
export async function credentialsFor(
  user: User,
  supplied: { readonly headers?: Supplied | undefined; readonly query?: Supplied | undefined },
): Promise<Credentials> {
  const ask = async (values?: Supplied): Promise<Record<string, string>> =>
    present(typeof values === 'function' ? await values(user) : values);
  const [headers, query] = [await ask(supplied.headers), await ask(supplied.query)];
  const secret = [...Object.entries(headers), ...Object.entries(query)].filter(([name, value]) =>
    isSecret(name, value),
  );
  return { headers, query, secrets: new Secrets(secret.flatMap(([name, value]) => piecesOf(name, value))) };
}
