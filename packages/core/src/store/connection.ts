import type { SQL } from 'bun';
import type { Schemas } from './migrate.ts';

/** An open database. */
export interface Connection {
  readonly sql: SQL;
  migrate(schemas: Schemas): Promise<void>;
  /** Runs `work` in a transaction. No other with the same `lock` runs beside it. */
  transaction<T>(work: (transaction: SQL) => Promise<T>, lock?: string): Promise<T>;
  /** Called before each piece of work. False if what is written here can no longer be read back. */
  check(): boolean;
  close(): Promise<void>;
}
