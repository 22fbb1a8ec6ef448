import type { AsyncLocalStorage } from 'node:async_hooks';
import type { SQL } from 'bun';

interface Begun {
  readonly on: SQL;
  readonly transaction: SQL;
  /** A timer that was set inside the transaction still sees this after it has ended. */
  readonly hasEnded: () => boolean;
}

/** Loading the module takes a millisecond, which only a server that begins a transaction pays. */
let begun: AsyncLocalStorage<Begun> | undefined;

/** The transaction of a server's own that the calling code runs in, if any. With `on`, only one on that database. */
export function ownTransaction(on?: SQL): SQL | undefined {
  const current = begun?.getStore();
  return current && !current.hasEnded() && (!on || on === current.on) ? current.transaction : undefined;
}

const handedOut = new WeakMap<SQL, SQL>();

/** The database as a server gets it: `ownTransaction` knows of the transactions that it begins. */
export function forServer(sql: SQL): SQL {
  const own = handedOut.get(sql) ?? watching(sql);
  handedOut.set(sql, own);
  return own;
}

function watching(sql: SQL): SQL {
  function begin(...args: unknown[]): Promise<unknown> {
    const work = args.pop() as (transaction: SQL) => unknown;
    let ended = false;
    begun ??= new (process.getBuiltinModule('node:async_hooks').AsyncLocalStorage)<Begun>();
    const watched = (transaction: SQL): unknown =>
      begun?.run({ on: sql, transaction, hasEnded: () => ended }, work, transaction);
    return (sql.begin as typeof begin)(...args, watched).finally(() => {
      ended = true;
    });
  }
  return new Proxy(sql, {
    get: (target, name) => (name === 'begin' || name === 'transaction' ? begin : Reflect.get(target, name)),
  });
}
