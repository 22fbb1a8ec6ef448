import type { SQL } from 'bun';
import { messageOf } from '../errors.ts';
import { hashOf, lockHead, type TrailRow } from '../store/chain.ts';
import { StoreError } from '../store/error.ts';
import type { Store } from '../store/store.ts';
import { type AuditEntry, type AuditRecord, type NewRow, toEntry, toRow } from './line.ts';
import { Masks } from './masks.ts';
import { readRows, type TrailFilter } from './query.ts';
import { openRuns, type Run, Runs } from './runs.ts';

/** A line, with the run that it starts, or the number of the `started` line whose run it ends. */
export interface NewLine {
  readonly row: NewRow;
  readonly starts?: Run | undefined;
  readonly ends?: number | undefined;
}

const LARGEST_BATCH = 256;

/** The audit trail. Lines are added at its end, each chained to the one before. */
export class AuditTrail {
  readonly masks: Masks = new Masks();
  readonly runs: Runs;
  readonly #store: Store;
  readonly #queue: (NewLine & PromiseWithResolvers<void>)[] = [];
  #isWriting = false;

  constructor(store: Store) {
    this.#store = store;
    this.runs = new Runs(store);
  }

  /** Adds lines inside the transaction of the change that they record, so that both happen or neither. */
  async append(transaction: SQL, lines: readonly NewLine[]): Promise<void> {
    try {
      let { seq, hash } = await lockHead(transaction);
      const at = Date.now();
      const rows = lines.map(({ row, starts }): TrailRow => {
        const numbered = { ...row, seq: ++seq, at, hash };
        hash = hashOf(hash, numbered);
        numbered.hash = hash;
        if (starts) starts.line = seq;
        return numbered;
      });
      await transaction`INSERT INTO askfirst_audit ${transaction(rows)}`;
      await transaction`UPDATE askfirst_audit_head SET seq = ${seq}, hash = ${hash}`;
      const ended = lines.flatMap(({ ends }) => ends ?? []);
      if (ended.length > 0) await transaction`DELETE FROM askfirst_runs WHERE line IN ${transaction(ended)}`;
      const started = lines.flatMap(({ starts }) => starts ?? []);
      if (started.length > 0) await openRuns(transaction, started);
    } catch (error) {
      const explained = this.#store.explain(error);
      if (explained instanceof StoreError) throw explained;
      throw new StoreError(
        `The audit trail cannot be written (${messageOf(error)}). Mend the store in ${this.#store.place}, then try again.`,
      );
    }
  }

  /** Resolves when a line is on disk. Lines that come together share one transaction, and so one sync. */
  commit(line: NewLine): Promise<void> {
    const queued = { ...line, ...Promise.withResolvers<void>() };
    this.#queue.push(queued);
    if (!this.#isWriting) void this.#drain();
    return queued.promise;
  }

  /** Writes a line, or throws. */
  async write(record: AuditRecord): Promise<void> {
    await this.commit({ row: toRow(record, await this.masks.forRecords()) });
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
      // The other calls that have arrived by now get their lines in.
      await new Promise(setImmediate);
      const batch = this.#queue.splice(0, LARGEST_BATCH);
      try {
        await this.#store.transaction((transaction) => this.append(transaction, batch));
        for (const { resolve } of batch) resolve();
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.#isWriting = false;
  }
}
