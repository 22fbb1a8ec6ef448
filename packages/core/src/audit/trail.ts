import { messageOf } from '../errors.ts';
import { hashOf, lockHead } from '../store/chain.ts';
import type { Execute } from '../store/connection.ts';
import { StoreError } from '../store/error.ts';
import type { Store } from '../store/store.ts';
import { type AuditEntry, type AuditRecord, type NewRow, toEntry, toRow } from './line.ts';
import { Masks } from './masks.ts';
import { readRows, type TrailFilter } from './query.ts';
import { openRun, type Run, Runs } from './runs.ts';
import { Sessions } from './sessions.ts';

/** A line, with the run that it starts, or the number of the `started` line whose run it ends. */
export interface NewLine {
  /** Hears the number that it gets. */
  readonly numbered?: (line: number) => void;
  readonly row: NewRow;
  readonly starts?: Run | undefined;
  readonly ends?: number | undefined;
}

const LARGEST_BATCH = 256;
const COLUMNS = [
  'caller',
  'tool',
  'outcome',
  'summary',
  'plan',
  'args',
  'reason',
  'approved_via',
  'approved_by',
  'plan_status',
  'details',
] as const;
const INSERT_LINE = `INSERT INTO askfirst_audit (seq, at, hash, ${COLUMNS.join()})
  VALUES ($1, $2, $3, ${COLUMNS.map((_column, index) => `$${index + 4}`).join()})`;

/** The audit trail. Lines are added at its end, each chained to the one before. */
export class AuditTrail {
  readonly masks: Masks = new Masks();
  readonly runs: Runs;
  readonly sessions: Sessions;
  readonly #store: Store;
  readonly #queue: { readonly line: NewLine; readonly written: PromiseWithResolvers<void> }[] = [];
  #isWriting = false;

  constructor(store: Store) {
    this.#store = store;
    this.runs = new Runs(store);
    this.sessions = new Sessions(store);
  }

  /** Adds lines inside the transaction of the change that they record, so that both happen or neither. */
  async append(execute: Execute, lines: readonly NewLine[]): Promise<void> {
    try {
      let { seq, hash } = await lockHead(this.#store, execute);
      const at = Date.now();
      const sent: unknown[] = [];
      const send: Execute = (text, ...values) => {
        const rows = execute<never>(text, ...values);
        // SQLite has answered already, and waiting costs as much as a statement.
        if (!Array.isArray(rows)) sent.push(rows);
        return rows;
      };
      for (const { row, starts, ends, numbered } of lines) {
        hash = hashOf(hash, { ...row, seq: ++seq, at });
        numbered?.(seq);
        send(INSERT_LINE, seq, at, hash, ...COLUMNS.map((column) => row[column]));
        if (row.session !== undefined) this.sessions.stamp(send, row.session, seq, at);
        if (starts) openRun(send, starts, seq);
        if (ends) send('DELETE FROM askfirst_runs WHERE line = $1', ends);
      }
      send('UPDATE askfirst_audit_head SET seq = $1, hash = $2', seq, hash);
      await Promise.all(sent);
      // The trail is locked, so every run with an earlier line is there to be seen.
      if (
        lines.some(({ starts }) => starts?.targets) &&
        (await execute('SELECT 1 FROM askfirst_runs WHERE alone = 1 LIMIT 1')).length > 0
      )
        for (const { starts } of lines) if (starts?.targets) starts.mayWait = true;
    } catch (error) {
      const explained = this.#store.explain(error);
      if (explained instanceof StoreError) throw explained;
      throw this.#store.report(
        new StoreError(
          `The audit trail cannot be written (${messageOf(error)}). Mend the store in ${this.#store.place}, then try again.`,
          'The audit trail cannot be written. Try again when the operator has mended the store.',
        ),
      );
    }
  }

  /** Resolves when a line is written. Lines that come together share one transaction, and so one sync. */
  commit(line: NewLine): Promise<void> {
    const written = Promise.withResolvers<void>();
    this.#queue.push({ line, written });
    if (!this.#isWriting) void this.#drain();
    return written.promise;
  }

  /** Writes a line and gives its number, or throws. */
  async write(record: AuditRecord): Promise<number> {
    let line = 0;
    await this.commit({ row: toRow(record, await this.masks.forRecords()), numbered: (seq) => (line = seq) });
    return line;
  }

  /** Writes a line about something that stands whether or not it can be recorded. */
  async note(record: AuditRecord): Promise<void> {
    await this.write(record).catch((error: unknown) => {
      console.error(`The audit trail lacks "${record.outcome}" for ${record.tool}: ${messageOf(error)}`);
    });
  }

  /** The lines that pass a filter, oldest first. */
  async *read(filter: TrailFilter = {}): AsyncGenerator<AuditEntry> {
    for await (const rows of readRows(this.#store, filter)) yield* rows.map(toEntry);
  }

  async #drain(): Promise<void> {
    this.#isWriting = true;
    while (this.#queue.length > 0) {
      // For as long as each turn of the event loop brings more lines, they get in.
      for (let seen = 0; seen < Math.min(this.#queue.length, LARGEST_BATCH); await new Promise(setImmediate))
        seen = this.#queue.length;
      const batch = this.#queue.splice(0, LARGEST_BATCH);
      const lines = batch.map(({ line }) => line);
      try {
        // An ending that a power cut takes leaves its run as interrupted, which is still true.
        const sync = lines.some(({ ends }) => ends === undefined);
        const at = Date.now();
        await this.#store.batch((execute) => this.append(execute, lines), sync);
        for (const { row } of lines) if (row.session !== undefined) this.sessions.stored(row.session, at);
        for (const { written } of batch) written.resolve();
      } catch (error) {
        for (const { written } of batch) written.reject(error);
      }
    }
    this.#isWriting = false;
  }
}
