import type { AsyncLocalStorage } from 'node:async_hooks';
import type { SQL } from 'bun';

interface Begun {
  readonly on: SQL;
  readonly transaction: SQL;
  /** A timer that was set inside the transaction still sees this after it has ended. */
  readonly hasEnded: () => boolean;
}

/** The run of a handler, which may be left where it stands while a transaction of its own is open. */
export interface TransactionOwner {
  /** Runs a transaction. It is rolled back if the promise that `givenUp` gives rejects before its work has ended. */
  transact<T>(begin: (givenUp: () => Promise<never>) => Promise<T>): Promise<T>;
}

/** Loading the module takes a millisecond, which a server's start need not pay. */
const newStorage = <T>(): AsyncLocalStorage<T> =>
  new (process.getBuiltinModule('node:async_hooks').AsyncLocalStorage)<T>();

let begun: AsyncLocalStorage<Begun> | undefined;
let owners: AsyncLocalStorage<TransactionOwner> | undefined;

/** Runs a handler, so that the transactions that it begins go through `owner`. */
export function owningTransactions<Owner extends TransactionOwner, T>(
  owner: Owner,
  handler: (owner: Owner) => T,
): T {
  owners ??= newStorage();
  return owners.run(owner, handler, owner);
}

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
    async function watched(transaction: SQL): Promise<unknown> {
      begun ??= newStorage();
      const result = begun.run({ on: sql, transaction, hasEnded: () => ended }, work, transaction);
      return Array.isArray(result) ? Promise.all(result) : result;
    }
    const run = (givenUp?: () => Promise<never>): Promise<unknown> =>
      (sql.begin as typeof begin)(...args, (transaction: SQL) =>
        givenUp ? Promise.race([watched(transaction), givenUp()]) : watched(transaction),
      ).finally(() => {
        ended = true;
      });
    return owners?.getStore()?.transact(run) ?? run();
  }
  return new Proxy(sql, {
    get: (target, name) => (name === 'begin' || name === 'transaction' ? begin : Reflect.get(target, name)),
  });
}
