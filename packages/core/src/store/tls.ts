import { existsSync } from 'node:fs';
import type { SQL } from 'bun';
import { messageOf } from '../errors.ts';
import { expandHome } from '../process/home.ts';
import { queryOf } from './address.ts';

const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
/** Bun would act on these, and `psql` refuses them. Passing over one could turn TLS off. */
const NOT_SSLMODE = /^(ssl|tls|ssl[-_]?mode)$/i;

type Options = SQL.PostgresOrMySQLOptions;

/**
 * The ways in which `psql` would try a URL, in order. Bun differs from it: it starts from plain text, never
 * tries a second way, reads no `PGSSLROOTCERT` or `root.crt`, and checks the host's name whenever it has a root.
 */
function waysFor(address: string): Options[] {
  const url = new URL(address);
  const query = queryOf(url);
  const inUrl = (name: string): string | undefined => query.getAll(name).at(-1) || undefined;
  const named = inUrl('sslrootcert') ?? (process.env.PGSSLROOTCERT || undefined);
  const isSystem = named === 'system';
  for (const [name, value] of query) {
    if (NOT_SSLMODE.test(name) && name !== 'sslmode' && `${name}=${value}` !== 'ssl=true')
      throw new Error(`its URL has "${name}", which must be sslmode, with one of ${MODES.join(', ')}`);
  }
  const chosen = inUrl('sslmode') ?? (query.has('ssl') ? 'require' : process.env.PGSSLMODE);
  if (!chosen && process.env.PG_SSLMODE) throw new Error('PG_SSLMODE is set, which must be PGSSLMODE');
  const mode = chosen || (isSystem ? 'verify-full' : 'prefer');
  if (!MODES.includes(mode)) throw new Error(`sslmode is "${mode}", and must be one of ${MODES.join(', ')}`);
  if (isSystem && mode !== 'verify-full') throw new Error('sslrootcert=system needs sslmode=verify-full');

  const file = isSystem ? undefined : (named ?? expandHome('~/.postgresql/root.crt'));
  const caFile = file !== undefined && existsSync(file) ? file : undefined;
  const verifies = mode.startsWith('verify');
  if (named && !isSystem && !caFile && mode !== 'disable') {
    const missing = `the root certificate file "${named}" does not exist`;
    if (verifies) throw new Error(missing);
    console.error(`The store's certificate is not checked: ${missing}.`);
  }

  // The rest of the query stays as it was typed.
  const rest = url.search
    .slice(1)
    .split('&')
    .filter((pair) => pair && !/^(ssl|sslmode|sslrootcert)=/.test(pair));
  const way = (sslmode: string, tls?: Options['tls']): Options => {
    url.search = [...rest, `sslmode=${sslmode}`].join('&');
    return { url: url.href, tls };
  };
  const plain = way('disable', 'disable');
  // `rejectUnauthorized` holds even under NODE_TLS_REJECT_UNAUTHORIZED=0, which means nothing to psql.
  const checked = way(verifies ? mode : 'verify-ca', { ...(caFile && { caFile }), rejectUnauthorized: true });
  const encrypted = verifies || caFile ? checked : way('require');
  if (mode === 'disable') return [plain];
  if (mode === 'allow') return [plain, encrypted];
  return mode === 'prefer' ? [encrypted, plain] : [encrypted];
}

/** The database, or the one behind its pooler, did not answer. */
export class NoAnswer extends Error {
  override readonly message = 'it does not answer, or its pooler has no connection to spare';
}

/** Whether a failure would be the same with TLS and without: nobody was there, or nobody answered. */
function isUnreachable(error: unknown): boolean {
  const { code, errno } = error as { code?: unknown; errno?: unknown };
  return error instanceof NoAnswer || /CONNECTION_(REFUSED|TIMEOUT)/.test(String(code)) || errno === '57P03';
}

/** Bun does not say which root file it failed to load, and that may be one that nobody named. */
function namingRoot(error: unknown, { tls }: Options): unknown {
  if (messageOf(error) !== 'Failed to load CA file') return error;
  const { caFile } = tls as { caFile?: string };
  return new Error(`the root certificate file "${caFile}" cannot be read, or holds no PEM certificate`);
}

/** Calls `open` with the TLS settings that `psql` would use for a URL, and again wherever that would try again. */
export async function withTls<T>(url: string, open: (options: Options) => Promise<T>): Promise<T> {
  const [first, second] = waysFor(url) as [Options, Options?];
  const attempt = (way: Options): Promise<T> =>
    open(way).catch((error) => Promise.reject(namingRoot(error, way)));
  try {
    return await attempt(first);
  } catch (error) {
    if (!second || isUnreachable(error)) throw error;
    const hasNoTls = (failure: unknown): boolean =>
      /TLS_NOT_AVAILABLE/.test(String((failure as { code?: unknown }).code));
    const opened = await attempt(second).catch((again: unknown) => {
      if (hasNoTls(again) || messageOf(again) === messageOf(error)) throw error;
      throw hasNoTls(error) ? again : new Error(`${messageOf(error)}; and then ${messageOf(again)}`);
    });
    if (second.tls === 'disable' && !hasNoTls(error)) {
      console.error(
        `The store is reached in plain text, because TLS failed (${messageOf(error)}). sslmode=require forbids that.`,
      );
    }
    return opened;
  }
}
