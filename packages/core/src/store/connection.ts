import type { SQL } from 'bun';
import type { Schemas } from './migrate.ts';

/** Sends a statement whose values are `$1`, `$2` and so on, in that order, and gives its rows. */
export type Execute = <Row>(
  text: string,
  ...values: (string | number | null)[]
) => Row[] | PromiseLike<Row[]>;

/** The statements of a transaction in that form. */
export function executing(transaction: SQL): Execute {
  return (text, ...values) => transaction.unsafe(text, values);
}

/** An open database. */
export interface Connection {
  readonly sql: SQL;
  migrate(schemas: Schemas): Promise<void>;
  /** Runs `work` in a transaction. No other with the same `lock` runs beside it. */
  transaction<T>(work: (transaction: SQL) => Promise<T>, lock?: string): Promise<T>;
  /**
   * A transaction for statements that are sent very often. Without `sync`, it may be lost in a power cut until
   * the next one that has it.
   */
  batch(work: (execute: Execute) => Promise<void>, sync: boolean): Promise<void>;
  /** Called before each piece of work. False if what is written here can no longer be read back. */
  check(): boolean;
  close(): Promise<void>;
}
