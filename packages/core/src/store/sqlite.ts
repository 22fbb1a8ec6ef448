import { Database } from 'bun:sqlite';
import { chmodSync, closeSync, existsSync, openSync } from 'node:fs';
import { SQL } from 'bun';
import type { Connection, Execute } from './connection.ts';
import { deliveredBy } from './delivery.ts';
import { StoreError } from './error.ts';
import { identityCheck } from './identity.ts';
import { type Dialect, migrate, type Schemas } from './migrate.ts';

const LONGEST_WAIT_MS = 10_000;
const LONGEST_PAUSE_MS = 20;

const SETTINGS = [
  'busy_timeout = 0',
  'foreign_keys = ON',
  // A used approval must stay used after a power cut. On macOS only `fullfsync` reaches the disk.
  'synchronous = FULL',
  'fullfsync = ON',
  // Writing the log back has to fit in the room that the reserve makes on a full disk.
  'wal_autocheckpoint = 256',
];

const SQLITE: Dialect = {
  name: 'sqlite',
  hasVersions: async (sql) =>
    (await sql`SELECT 1 FROM sqlite_master WHERE name = 'askfirst_versions'`).length > 0,
  exclusively: (sql, work) => sql.begin(work),
};

function isBusy(error: unknown): boolean {
  return String((error as { code?: unknown } | undefined)?.code).startsWith('SQLITE_BUSY');
}

function lockedTooLong(file: string): StoreError {
  const locked = `has been locked by another process or call for ${LONGEST_WAIT_MS / 1000} s. Try again when that has finished.`;
  return new StoreError(`The store at ${file} ${locked}`, `The server's store ${locked}`);
}

/** SQLite's own wait for a lock blocks the thread, so it is off, and this waits between tries instead. */
async function whenUnlocked<T>(locked: () => Error, attempt: () => PromiseLike<T>): Promise<T> {
  const since = performance.now();
  for (let pause = 1; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    try {
      return await attempt();
    } catch (error) {
      if (!isBusy(error)) throw error;
      if (performance.now() - since > LONGEST_WAIT_MS) throw locked();
      await Bun.sleep(pause * (0.5 + Math.random()));
    }
  }
}

/**
 * Opens a SQLite store that several processes can share, readable by its owner alone. Transactions take turns on
 * a connection of their own, so no other statement can see their rows or be rolled back with them.
 */
export async function connectSqlite(
  file: string,
  schemas: Schemas,
  report: (error: StoreError) => StoreError,
): Promise<Connection> {
  const locked = (): StoreError => report(lockedTooLong(file));
  // SQLite gives its side files the mode of this one. Closing a file drops the process's locks on
  // it, so one that exists is left alone.
  if (existsSync(file)) chmodSync(file, 0o600);
  else closeSync(openSync(file, 'a', 0o600));
  const plain = new SQL({ adapter: 'sqlite', filename: file });
  const inTurns = new SQL({ adapter: 'sqlite', filename: file });
  let open: Promise<unknown> | undefined;
  async function inTurn<T>(begin: () => Promise<T>): Promise<T> {
    if (open) {
      // A transaction may be waiting for this very one, and then every call behind it would hang too.
      const tooLong = Promise.withResolvers<never>();
      const timer = setTimeout(() => tooLong.reject(locked()), LONGEST_WAIT_MS);
      while (open) await Promise.race([open, tooLong.promise]);
      clearTimeout(timer);
    }
    const begun = begin();
    const ended = (): void => {
      open = undefined;
    };
    open = begun.then(ended, ended);
    return begun;
  }
  const sql = deliveredBy(plain, {
    async statement(build, text) {
      // Other calls' statements would join that transaction. Bun refuses this on PostgreSQL too.
      if (/^\s*(begin|savepoint)\b/i.test(text)) throw new Error('Start a transaction with sql.begin().');
      return whenUnlocked(locked, () => build(plain).execute());
    },
    // Taking the lock at the start means that no statement inside can meet one, so `work` runs once.
    transaction: (options, work) =>
      whenUnlocked(locked, () =>
        inTurn(() => inTurns.begin(/exclusive/i.test(options ?? '') ? 'EXCLUSIVE' : 'IMMEDIATE', work)),
      ),
  });
  // `Bun.SQL` prepares each statement anew, which costs more than running it.
  let prepared: Database | undefined;
  let syncs: boolean | undefined;
  async function batch(work: (execute: Execute) => Promise<void>, sync: boolean): Promise<void> {
    if (!prepared) {
      prepared = new Database(file, { readwrite: true });
      for (const setting of SETTINGS) prepared.run(`PRAGMA ${setting}`);
    }
    const database = prepared;
    // SQLite acts on this pragma when it prepares it, so it cannot be kept.
    if (sync !== syncs) database.run(`PRAGMA synchronous = ${sync ? 'FULL' : 'NORMAL'}`);
    syncs = sync;
    database.query('BEGIN IMMEDIATE').run();
    try {
      await work((text, ...values) => database.query(text).all(...values) as never);
      database.query('COMMIT').run();
    } finally {
      if (database.inTransaction) database.run('ROLLBACK');
    }
  }
  async function close(): Promise<void> {
    while (open) await open;
    prepared?.close();
    await Promise.all([plain.close(), inTurns.close()]);
  }
  const onBoth = (text: string): Promise<unknown> =>
    whenUnlocked(locked, () => plain.unsafe(text).then(() => inTurns.unsafe(text)));
  try {
    for (const setting of SETTINGS) await onBoth(`PRAGMA ${setting}`);
    // This comes before anything is written, so it can still refuse the store untouched.
    await migrate(sql, SQLITE, schemas, file);
    await onBoth('PRAGMA journal_mode = WAL');
    // The first read makes the side files.
    await onBoth('SELECT 1 FROM sqlite_master LIMIT 1');
  } catch (error) {
    await close();
    throw error;
  }
  return {
    sql,
    migrate: (more) => migrate(sql, SQLITE, more, file),
    transaction: (work) => sql.begin(work) as ReturnType<typeof work>,
    batch: (work, sync) => whenUnlocked(locked, () => inTurn(() => batch(work, sync))),
    check: identityCheck(file),
    close,
  };
}
