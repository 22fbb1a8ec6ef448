import { ToolError } from '../errors.ts';

/** A URL's query as `psql` reads it: a plus is a plus, and no space. */
export function queryOf(url: URL): URLSearchParams {
  return new URLSearchParams(url.search.replaceAll('+', '%2B'));
}

/** The database that a URL names, if it names one. */
export function databaseOf(address: string): string | undefined {
  const url = new URL(address);
  return queryOf(url).getAll('dbname').at(-1) || decodeURIComponent(url.pathname.slice(1)) || undefined;
}

/** A PostgreSQL URL as it may be shown: without its password, or a query that could hold one. */
export function publicAddress(address: string): string {
  const url = URL.parse(address);
  if (!url || !/^postgres(ql)?:\/\//.test(address)) {
    throw new ToolError(
      'The store must be a PostgreSQL URL, such as postgres://user@host/database, with any special character in its password percent-encoded. Leave it out for SQLite.',
    );
  }
  const kept = [...queryOf(url)].filter(([name, value]) => value && /^ssl(mode|rootcert)$/.test(name));
  url.password = '';
  url.hash = '';
  url.search = kept
    .map(([name, value]) => `${name}=${encodeURIComponent(value).replaceAll('%2F', '/')}`)
    .join('&');
  return url.href;
}

/** The variable that stands in for a server's `--store`. */
export function storeVariable(server: string): string {
  return `${server}_store`.replace(/\W/g, '_').toUpperCase();
}

/** Whether an error says that PostgreSQL is down or going down, rather than that a statement was wrong. */
export function isOutage(error: unknown): boolean {
  if (!(error instanceof Error) || error.name !== 'PostgresError') return false;
  const { code, errno } = error as Error & { code?: unknown; errno?: unknown };
  return /CONNECTION/.test(String(code)) || /^(08|57P)/.test(String(errno));
}

/** Whether PostgreSQL refused a sign-in or a right, or ran out of something. Such errors name roles, hosts and files. */
export function isOperatorsConcern(error: unknown): boolean {
  if (!(error instanceof Error) || error.name !== 'PostgresError') return false;
  const state = String((error as Error & { errno?: unknown }).errno);
  return !/^[0-9A-Z]{5}$/.test(state) || /^(28|3[DF]|5[358]|42501|F0|XX)/.test(state);
}
