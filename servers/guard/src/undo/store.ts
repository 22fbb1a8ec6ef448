import { Database } from 'bun:sqlite';
import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import type { Change } from './state.ts';

/** How much is kept, and for how long. */
export interface Limits {
  readonly bytes: number;
  readonly ms: number;
}

const SCHEMA = `
  PRAGMA busy_timeout = 15000;
  PRAGMA auto_vacuum = FULL;
  PRAGMA journal_mode = WAL;
  PRAGMA journal_size_limit = 8000000;
  CREATE TABLE IF NOT EXISTS contents (hash TEXT PRIMARY KEY, at INTEGER NOT NULL, bytes BLOB NOT NULL);
  CREATE TABLE IF NOT EXISTS changes (id INTEGER PRIMARY KEY AUTOINCREMENT, at INTEGER NOT NULL, change TEXT NOT NULL);`;
const SWEEP_MS = 3_600_000;
/** A full store is cut down to this share of its cap, so that it is not swept again at once. */
const LOW_WATER = 0.75;
const MOST_REMEMBERED = 200_000;

/** A change, with its place in the store. */
export interface StoredChange extends Change {
  readonly id: number;
}

/** What files held before they were changed. It stays on this machine, as they do, wherever the trail is. */
export class UndoStore implements Disposable {
  readonly #file: string;
  readonly #folder: string;
  #database: Database | undefined;
  /** Contents that are known to be stored, for as long as `#sweeps` is the store's own count. */
  readonly #held = new Set<string>();
  #sweeps = -1;
  #sweptAt = 0;

  constructor(stateDir: string) {
    this.#folder = join(stateDir, 'undo');
    this.#file = join(this.#folder, 'undo.db');
  }

  /** Runs `work` as one transaction. With `durable`, it is on disk when this returns. */
  write<T>(durable: boolean, work: () => T): T {
    if (!existsSync(this.#file)) this[Symbol.dispose]();
    const db = this.#db;
    db.run(`PRAGMA synchronous = ${durable ? 'FULL' : 'NORMAL'}`);
    try {
      return db
        .transaction(() => {
          const sweeps = this.#number('PRAGMA user_version');
          if (sweeps !== this.#sweeps || this.#held.size > MOST_REMEMBERED) this.#held.clear();
          this.#sweeps = sweeps;
          return work();
        })
        .immediate();
    } catch (error) {
      this.#held.clear();
      throw error;
    }
  }

  /** Call this inside `write`, where no sweep can come between it and what relies on it. */
  holds(hash: string): boolean {
    if (this.#held.has(hash)) return true;
    const found = this.#db.query('SELECT 1 FROM contents WHERE hash = ?').get(hash) !== null;
    if (found) this.#held.add(hash);
    return found;
  }

  put(hash: string, bytes: Uint8Array): void {
    if (!this.holds(hash))
      this.#db.query('INSERT INTO contents VALUES (?, ?, ?)').run(hash, Date.now(), bytes);
    this.#held.add(hash);
  }

  contentOf(hash: string): Uint8Array {
    const row = this.#db
      .query<{ bytes: Uint8Array }, [string]>('SELECT bytes FROM contents WHERE hash = ?')
      .get(hash);
    if (!row) throw new Error('its content is no longer kept');
    return row.bytes;
  }

  add(change: Change): number {
    const insert = this.#db.query('INSERT INTO changes (at, change) VALUES (?, ?)');
    return Number(insert.run(change.at, JSON.stringify(change)).lastInsertRowid);
  }

  replace(id: number, change: Change): void {
    this.#db
      .query('INSERT OR REPLACE INTO changes VALUES (?, ?, ?)')
      .run(id, change.at, JSON.stringify(change));
  }

  remove(id: number): void {
    this.#db.query('DELETE FROM changes WHERE id = ?').run(id);
  }

  /** The newest comes first. */
  changes(): StoredChange[] {
    return this.#db
      .query<{ id: number; change: string }, []>('SELECT id, change FROM changes ORDER BY id DESC')
      .all()
      .map(({ id, change }) => ({ ...(JSON.parse(change) as Change), id }));
  }

  /** Drops what is too old and, from the oldest on, what is over the cap. `inUse` gives contents that must stay. */
  sweep({ bytes, ms }: Limits, inUse: () => Iterable<string>): void {
    const now = Date.now();
    const pages = this.#number('PRAGMA page_count') - this.#number('PRAGMA freelist_count');
    const isFull = pages * this.#number('PRAGMA page_size') > bytes;
    if (!isFull && now - this.#sweptAt < SWEEP_MS) return;
    this.#sweptAt = now;
    const db = this.#db;
    db.query('DELETE FROM changes WHERE at < ?').run(now - ms);
    const contents = db
      .query<{ hash: string; at: number; size: number }, []>(
        'SELECT hash, at, length(bytes) AS size FROM contents',
      )
      .all();
    if (!isFull && contents.every(({ at }) => at >= now - ms)) return;
    const sizes = new Map(contents.map(({ hash, size }) => [hash, size]));
    const needed = new Set(inUse());
    let total = [...needed].reduce((sum, hash) => sum + (sizes.get(hash) ?? 0), 0);
    for (const change of this.changes()) {
      const hashes = new Set(
        change.files.flatMap(({ before }) => (before?.type === 'file' ? before.hash : [])),
      );
      total += JSON.stringify(change).length;
      for (const hash of hashes.difference(needed)) total += sizes.get(hash) ?? 0;
      if (isFull && total > bytes * LOW_WATER) this.remove(change.id);
      else for (const hash of hashes) needed.add(hash);
    }
    // What no change needs yet makes a folder's next snapshot quick.
    for (const { hash, at } of contents)
      if (!needed.has(hash) && (isFull || at < now - ms))
        db.query('DELETE FROM contents WHERE hash = ?').run(hash);
    db.run(`PRAGMA user_version = ${this.#sweeps + 1}`);
    this.#held.clear();
  }

  [Symbol.dispose](): void {
    this.#database?.close();
    this.#database = undefined;
    this.#held.clear();
  }

  get #db(): Database {
    if (this.#database) return this.#database;
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    // SQLite gives its other files the mode of this one.
    if (!existsSync(this.#file)) closeSync(openSync(this.#file, 'a', 0o600));
    const database = new Database(this.#file);
    try {
      database.run(SCHEMA);
    } catch (error) {
      database.close();
      throw error;
    }
    this.#database = database;
    return database;
  }

  #number(query: string): number {
    return Number(this.#db.query(query).values()[0]?.[0]);
  }
}
