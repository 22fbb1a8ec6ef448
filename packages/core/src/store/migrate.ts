import type { SQL } from 'bun';
import type { Migration } from '../define/host.ts';
import { messageOf } from '../errors.ts';
import { StoreError } from './error.ts';

/** A step of a schema. Core's own may also be code. */
export type Step = Migration | ((transaction: SQL) => Promise<unknown>);

/** The steps of each schema in a store, by the name under which its version is kept. */
export type Schemas = Readonly<Record<string, readonly Step[]>>;

/** What migrating needs to know of a kind of database. */
export interface Dialect {
  readonly name: 'sqlite' | 'postgres';
  hasVersions(sql: SQL): Promise<boolean>;
  /** Runs `work` in a transaction that no other process can be in at the same time. */
  exclusively(sql: SQL, work: (transaction: SQL) => Promise<void>): Promise<void>;
}

async function pendingSteps(
  sql: SQL,
  dialect: Dialect,
  schemas: Schemas,
  place: string,
): Promise<[string, Step[]][]> {
  const rows = (await dialect.hasVersions(sql))
    ? await sql<{ name: string; version: number }[]>`SELECT name, version FROM askfirst_versions`
    : [];
  return Object.entries(schemas).flatMap(([name, steps]): [string, Step[]][] => {
    const version = rows.find((row) => row.name === name)?.version ?? 0;
    if (version > steps.length) {
      throw new StoreError(
        `The store at ${place} was written by a newer release (${name} schema ${version}; this one knows ` +
          `${steps.length}). It was left untouched. Upgrade the server.`,
      );
    }
    return version < steps.length ? [[name, steps.slice(version)]] : [];
  });
}

/** Whether the database found fault with a statement, and not with its disk, its connection or the user's rights. */
function isBadSql(error: unknown): boolean {
  const { code, errno } = error as { code?: unknown; errno?: unknown };
  // SQLite's general error and its constraints; PostgreSQL's classes for syntax, data and constraints.
  return /^(1|19)$|^(42(?!501)|2[23]|0A).{3}$/.test(String(errno)) || /^SQLITE_CONSTRAINT/.test(String(code));
}

/** Brings every schema up to date, all or nothing. A store from a newer release is refused before any write. */
export async function migrate(sql: SQL, dialect: Dialect, schemas: Schemas, place: string): Promise<void> {
  if ((await pendingSteps(sql, dialect, schemas, place)).length === 0) return;
  await dialect.exclusively(sql, async (transaction) => {
    // Another process may have migrated while this one waited for the lock.
    const pending = await pendingSteps(transaction, dialect, schemas, place);
    await transaction`CREATE TABLE IF NOT EXISTS askfirst_versions (name TEXT PRIMARY KEY, version INTEGER NOT NULL)`;
    for (const [name, steps] of pending) {
      const version = schemas[name]?.length ?? 0;
      for (const [at, step] of steps.entries()) {
        try {
          if (typeof step === 'function') await step(transaction);
          else await transaction.unsafe(typeof step === 'string' ? step : step[dialect.name]);
        } catch (error) {
          if (name === 'core' || !isBadSql(error)) throw error;
          throw new StoreError(
            `Migration ${version - steps.length + at + 1} of the ${name} failed: ${messageOf(error)}. ` +
              `The store at ${place} is unchanged. Correct that entry of \`migrations\`.`,
          );
        }
      }
      await transaction`
        INSERT INTO askfirst_versions (name, version) VALUES (${name}, ${version})
        ON CONFLICT (name) DO UPDATE SET version = excluded.version`;
    }
  });
}
