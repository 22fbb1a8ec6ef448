import { SQL } from 'bun';
import { databaseOf } from './address.ts';
import { type Connection, executing } from './connection.ts';
import { type Dialect, migrate, type Schemas } from './migrate.ts';
import { behindPooler, isDirect, SILENT_HOLDER } from './pooler.ts';
import { NoAnswer, withTls } from './tls.ts';
import { Watchdog } from './watchdog.ts';

const CONNECT_SECONDS = 5;
/** Bun opens the whole pool at once, in every command and runner too, and PostgreSQL allows 100 by default. */
const CONNECTIONS = 4;

function inTransaction<T>(sql: SQL, work: (transaction: SQL) => Promise<T>, lock?: string): Promise<T> {
  return sql.begin(async (transaction) => {
    // A replica whose host vanishes would otherwise hold up the others until TCP gives up on it.
    await transaction`SELECT set_config('idle_in_transaction_session_timeout', ${SILENT_HOLDER}, true)`;
    if (lock !== undefined) await transaction`SELECT pg_advisory_xact_lock(hashtext(${lock}))`;
    return work(transaction);
  }) as Promise<T>;
}

function dialectFor(schema: string, quoted: string): Dialect {
  return {
    name: 'postgres',
    hasVersions: async (sql) =>
      (await sql`SELECT 1 FROM pg_tables WHERE schemaname = ${schema} AND tablename = 'askfirst_versions'`)
        .length > 0,
    exclusively: (sql, work) =>
      inTransaction(
        sql,
        async (transaction) => {
          // IF NOT EXISTS would want the right to create schemas even where an administrator made this one.
          const found = await transaction`SELECT 1 FROM pg_namespace WHERE nspname = ${schema}`;
          if (found.length === 0) await transaction.unsafe(`CREATE SCHEMA ${quoted}`);
          // To start afresh would hide the plans and the trail of a store whose tables are there.
          else if (
            (
              await transaction`SELECT 1 WHERE to_regclass('askfirst_versions') IS NULL AND to_regclass('public.askfirst_versions') IS NOT NULL`
            ).length > 0
          )
            throw new Error(
              `its tables are in the schema public, and belong in ${schema}: the changelog has the statement that moves them`,
            );
          await work(transaction);
        },
        schema,
      ),
  };
}

/** A pool whose statements find the tables of one schema, under a watchdog. */
type Pool = Pick<Connection, 'sql' | 'check' | 'close'> & { abandon(): Promise<unknown> };

async function openPool(options: SQL.PostgresOrMySQLOptions, quoted: string): Promise<Pool> {
  const common = { ...options, adapter: 'postgres', connectionTimeout: CONNECT_SECONDS } as const;
  let sql = new SQL({ ...common, max: CONNECTIONS, connection: { search_path: quoted } });
  let silent = false;
  const abandon = (): Promise<unknown> => Promise.allSettled([watchdog.close(), sql.close({ timeout: 0 })]);
  const watchdog = new Watchdog(new SQL({ ...common, max: 1, prepare: false }), () => {
    // This fails the statements that wait, and the next piece of work connects anew.
    silent = true;
    void abandon();
  });
  // A pooler lets clients in while its database is down, and keeps their statements waiting.
  watchdog.heedsRefusals = true;
  watchdog.touch();
  try {
    if (await isDirect(sql, quoted)) watchdog.heedsRefusals = false;
    else {
      const direct = sql;
      sql = behindPooler(new SQL({ ...common, max: CONNECTIONS, prepare: false }), quoted);
      await direct.close({ timeout: 0 });
      await sql`SELECT 1`;
    }
  } catch (error) {
    await abandon();
    throw silent ? new NoAnswer() : error;
  }
  return {
    sql,
    abandon,
    check() {
      watchdog.touch();
      return !silent;
    },
    async close() {
      // The watchdog stays to the last, since closing waits for the statements under way.
      await sql.close();
      await watchdog.close();
    },
  };
}

/** Opens a PostgreSQL store. Each server has a schema of its own, so several can share a database. */
export async function connectPostgres(
  url: string,
  place: string,
  name: string,
  schemas: Schemas,
): Promise<Connection> {
  // PostgreSQL keeps 63 bytes of a name. `defineServer` lets no quote into one.
  const schema = `askfirst_${name}`.slice(0, 63);
  const quoted = `"${schema}"`;
  const dialect = dialectFor(schema, quoted);
  // Left to itself, Bun lets PGDATABASE win over the URL.
  const database = databaseOf(url);
  const { sql, check, close, abandon } = await withTls(url, (options) =>
    openPool({ ...options, database }, quoted),
  );
  try {
    await migrate(sql, dialect, schemas, place);
  } catch (error) {
    const answers = check();
    await abandon();
    throw answers ? error : new NoAnswer();
  }
  return {
    sql,
    migrate: (more) => migrate(sql, dialect, more, place),
    transaction: (work, lock) => inTransaction(sql, work, lock),
    batch: (work) => inTransaction(sql, (transaction) => work(executing(transaction))),
    check,
    close,
  };
}
