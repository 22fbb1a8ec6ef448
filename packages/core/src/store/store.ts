import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { SQL } from 'bun';
import type { Migration } from '../define/host.ts';
import { messageOf } from '../errors.ts';
import { expandHome } from '../process/home.ts';
import { isOperatorsConcern, isOutage, publicAddress } from './address.ts';
import type { Connection, Execute } from './connection.ts';
import { StoreError } from './error.ts';
import type { Schemas } from './migrate.ts';
import { tendReserve } from './reserve.ts';
import { CORE_MIGRATIONS } from './schema.ts';

/** While a store is down every call fails alike, and the log need not say so for each. */
const REPORT_EVERY_MS = 10_000;

/** The folder under which every server keeps its state. The XDG rules ignore a relative one. */
export function defaultStateHome(): string {
  // `wrap` sets the first, so that the server behind the guard keeps the second as its client gave it.
  const configured = process.env.ASKFIRST_STATE_HOME || process.env.XDG_STATE_HOME;
  return configured && isAbsolute(configured) ? configured : expandHome('~/.local/state');
}

/** A server's database, opened on first need. */
export class Store {
  /** The server's state folder. */
  readonly dir: string;
  /** Where the database is, fit to be shown. */
  readonly place: string;
  /** Whether to set disk space aside, so that the store still works when the disk is full. */
  reservesSpace = false;
  /** Whether its errors may reach remote callers. The details then go to stderr alone. */
  hasRemoteCallers = false;
  /** Hears that the database's files were removed or replaced while it was open. */
  onReplaced: (() => void) | undefined;

  readonly #name: string;
  readonly #url: string | undefined;
  #schemas: Schemas;
  #opening: Promise<Connection> | undefined;
  #lastReport: { message: string; at: number } | undefined;

  /** With a `url` the database is PostgreSQL, and otherwise a SQLite file in the state folder. */
  constructor(stateHome: string, name: string, migrations?: readonly Migration[], url?: string) {
    this.dir = join(stateHome, 'askfirst', name);
    this.place = url === undefined ? this.dir : publicAddress(url);
    this.#name = name;
    this.#url = url;
    this.#schemas = { core: CORE_MIGRATIONS, ...(migrations && { server: migrations }) };
  }

  /** Whether other machines can see it. */
  get isShared(): boolean {
    return this.#url !== undefined;
  }

  /** Whether there may be anything to read. Background work asks first, so that it creates no store. */
  get exists(): boolean {
    return this.isShared || existsSync(this.#file);
  }

  get #file(): string {
    return join(this.dir, 'store.db');
  }

  /** The open database. A failure is not remembered: the next call tries again. */
  async open(): Promise<SQL> {
    return (await this.#ready()).sql;
  }

  /** Runs `work` in a transaction, which uses no other connection. It returns only if it can be read back. */
  transaction<T>(work: (transaction: SQL) => Promise<T>, lock?: string): Promise<T> {
    return this.#checked((connection) => connection.transaction(work, lock));
  }

  /** The same, for statements that are sent very often. Without `sync` it does not wait for the disk. */
  batch(work: (execute: Execute) => Promise<void>, sync: boolean): Promise<void> {
    return this.#checked((connection) => connection.batch(work, sync));
  }

  /** Adds the tables of a mounted server. */
  async addSchema(name: string, migrations: readonly Migration[]): Promise<void> {
    this.#schemas = { ...this.#schemas, [name]: migrations };
    await (await this.#opening?.catch(() => undefined))?.migrate(this.#schemas);
  }

  /** Words a lost connection to PostgreSQL, and for remote callers any trouble of the database's own. Any other error is given back as it is. */
  explain(error: unknown): unknown {
    const isOurs = this.#url && (isOutage(error) || (this.hasRemoteCallers && isOperatorsConcern(error)));
    return isOurs ? this.#unusable(error) : error;
  }

  /** An error as this server's callers may see it. Every `StoreError` passes through here before it is thrown. */
  readonly report = (error: StoreError): StoreError => {
    const { message, forRemote } = error;
    if (!this.hasRemoteCallers || message === forRemote) return error;
    const last = this.#lastReport;
    if (last?.message !== message || Date.now() - last.at > REPORT_EVERY_MS) {
      this.#lastReport = { message, at: Date.now() };
      console.error(message);
    }
    return new StoreError(forRemote, forRemote);
  };

  async close(): Promise<void> {
    const opening = this.#opening;
    this.#opening = undefined;
    await (await opening?.catch(() => undefined))?.close();
  }

  async #checked<T>(write: (connection: Connection) => Promise<T>): Promise<T> {
    const connection = await this.#ready();
    const result = await write(connection);
    if (this.#url || this.#isCurrent(connection)) return result;
    const removed = 'was removed while it was being written. Try again.';
    throw this.report(new StoreError(`The store in ${this.dir} ${removed}`, `The server's store ${removed}`));
  }

  async #ready(): Promise<Connection> {
    this.#opening ??= this.#connect();
    const opening = this.#opening;
    const connection = await opening;
    this.#tendReserve();
    if (this.#isCurrent(connection)) return connection;
    if (this.#opening === opening) {
      this.#opening = this.#connect(connection);
      if (!this.#url) this.onReplaced?.();
    }
    return this.#ready();
  }

  #isCurrent(connection: Connection): boolean {
    try {
      return connection.check();
    } catch (error) {
      throw this.#unusable(error);
    }
  }

  #tendReserve(): void {
    if (this.reservesSpace && !this.#url) tendReserve(this.dir);
  }

  #unusable(error: unknown): StoreError {
    return this.report(
      new StoreError(
        this.#url
          ? `The store at ${this.place} cannot be used (${messageOf(error)}). Try again when the operator has mended it.`
          : `The store in ${this.dir} cannot be opened (${messageOf(error)}). ` +
              'Check that folder and the space on its disk, or set XDG_STATE_HOME to another.',
      ),
    );
  }

  async #connect(stale?: Connection): Promise<Connection> {
    try {
      await stale?.close().catch(() => {});
      mkdirSync(this.dir, { recursive: true, mode: 0o700 });
      chmodSync(this.dir, 0o700);
      this.#tendReserve();
      if (!this.#url)
        return await (await import('./sqlite.ts')).connectSqlite(this.#file, this.#schemas, this.report);
      const { connectPostgres } = await import('./postgres.ts');
      return await connectPostgres(this.#url, this.place, this.#name, this.#schemas);
    } catch (error) {
      this.#opening = undefined;
      throw error instanceof StoreError ? this.report(error) : this.#unusable(error);
    }
  }
}
