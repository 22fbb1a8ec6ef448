import type { SQL } from 'bun';

type Callable = (...args: unknown[]) => unknown;
type Query = SQL.Query<unknown>;

/** How statements and transactions reach the database. */
export interface Delivery {
  /** Runs a statement, which it may build more than once and on any connection. `text` is how it begins. */
  statement(build: (sql: SQL) => Query, text: string): PromiseLike<unknown>;
  transaction(options: string | undefined, work: (transaction: SQL) => unknown): Promise<unknown>;
}

/** Stands in for one of Bun's queries, which can be sent only once. Like those, it runs when awaited. */
class Statement {
  #build: (sql: SQL) => Query;
  readonly #delivery: Delivery;
  readonly #text: string;
  #sent: Query | undefined;
  #result: Promise<unknown> | undefined;

  constructor(build: (sql: SQL) => Query, delivery: Delivery, text = '') {
    this.#build = build;
    this.#text = text;
    this.#delivery = delivery;
  }

  /** A value for a template, where a statement is a fragment of the outer one. */
  static embed(value: unknown, sql: SQL): unknown {
    return value instanceof Statement ? value.#build(sql) : value;
  }

  values(): this {
    return this.#shaped('values');
  }

  raw(): this {
    return this.#shaped('raw');
  }

  simple(): this {
    return this.#shaped('simple');
  }

  execute(): this {
    void this.#run().catch(() => {});
    return this;
  }

  cancel(): this {
    this.#sent?.cancel();
    return this;
  }

  // biome-ignore lint/suspicious/noThenProperty: a query is awaited.
  then(...handlers: Parameters<Promise<unknown>['then']>): Promise<unknown> {
    return this.#run().then(...handlers);
  }

  catch(handler: (error: unknown) => unknown): Promise<unknown> {
    return this.#run().catch(handler);
  }

  finally(handler: () => void): Promise<unknown> {
    return this.#run().finally(handler);
  }

  #shaped(shape: 'values' | 'raw' | 'simple'): this {
    const build = this.#build;
    this.#build = (sql) => build(sql)[shape]();
    return this;
  }

  #run(): Promise<unknown> {
    this.#result ??= Promise.resolve(
      this.#delivery.statement((sql) => {
        this.#sent = this.#build(sql);
        return this.#sent;
      }, this.#text),
    );
    return this.#result;
  }
}

/** Inside a transaction nothing is sent twice, but fragments made outside it must still fit. */
function within(transaction: SQL): SQL {
  const { savepoint } = transaction as Bun.TransactionSQL;
  return deliveredBy(transaction, {
    statement: (build) => build(transaction),
    transaction: (_name, work) => savepoint(work),
  });
}

/** A `SQL` that looks like `sql` to its user, and hands each statement and transaction to `delivery`. */
export function deliveredBy(sql: SQL, delivery: Delivery): SQL {
  const begin = (...args: unknown[]): Promise<unknown> => {
    const work = args.at(-1) as (transaction: SQL) => unknown;
    return delivery.transaction(typeof args[0] === 'string' ? args[0] : undefined, (transaction) => {
      const result = work(within(transaction));
      return Array.isArray(result) ? Promise.all(result) : result;
    });
  };
  const unsafe = (text: string, values?: unknown[]): Statement =>
    new Statement((on) => on.unsafe(text, values), delivery, text);
  const file = (path: string, values?: unknown[]): Statement =>
    new Statement((on) => on.file(path, values), delivery);
  const own: Record<PropertyKey, unknown> = { begin, transaction: begin, savepoint: begin, unsafe, file };
  return new Proxy(sql, {
    get: (target, name) => (Object.hasOwn(own, name) ? own[name] : Reflect.get(target, name)),
    apply(target, _this, args: unknown[]) {
      const isTemplate = Array.isArray(args[0]) && 'raw' in args[0];
      if (!isTemplate) return (target as Callable)(...args);
      const build = (on: SQL): Query =>
        (on as Callable)(...args.map((value) => Statement.embed(value, on))) as Query;
      return new Statement(build, delivery, (args[0] as string[])[0]);
    },
  });
}
