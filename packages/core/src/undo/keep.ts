import { toRow } from '../audit/line.ts';
import type { AuditTrail } from '../audit/trail.ts';
import type { Keeping, UndoClosure } from '../define/undo.ts';
import { ToolError } from '../errors.ts';
import type { Values } from '../schema/fields.ts';
import { lockHead } from '../store/chain.ts';
import { executing } from '../store/connection.ts';
import type { Store } from '../store/store.ts';
import { ownTransaction } from '../store/transactions.ts';
import { toJson } from '../text/json.ts';

/** How a server was started when it made a change. Its undo must reach the same files and systems. */
export interface Launch {
  /** A digest of each option. */
  readonly digests: Readonly<Record<string, string>>;
  /** The options as given, less the secret ones. A store that other machines write to has neither these nor `cwd`. */
  readonly options?: Values;
  readonly cwd?: string;
}

/** What undoing needs of a server. */
export interface UndoServices {
  readonly store: Store;
  readonly audit: AuditTrail;
  readonly launch: () => Launch;
}

/** Runs the change of `line`, and lets it keep what its undo needs. */
export async function whileKeeping<T>(
  { store, launch }: UndoServices,
  line: number,
  subject: string,
  change: (keeping: Keeping<unknown>) => Promise<T>,
): Promise<T> {
  async function keepForUndo(value: unknown): Promise<void> {
    const kept = toJson(value, `${subject}, keepForUndo()`);
    const database = await store.open();
    const sql = ownTransaction(database) ?? database;
    await sql`
      INSERT INTO askfirst_undo (line, status, kept, launch)
      VALUES (${line}, 'standing', ${kept}, ${JSON.stringify(launch())})
      ON CONFLICT (line) DO UPDATE SET kept = excluded.kept WHERE askfirst_undo.status = 'standing'`;
  }
  try {
    return await change({ line, keepForUndo });
  } catch (error) {
    if (error instanceof ToolError && error.outcome?.sent === false)
      await store.transaction((sql) => sql`DELETE FROM askfirst_undo WHERE line = ${line}`);
    throw error;
  }
}

/** Notes that the change of `line` ran to its end, and says whether it kept anything. */
export async function markFinished({ store }: UndoServices, line: number): Promise<boolean> {
  const marked = await store.transaction(
    (sql) => sql`UPDATE askfirst_undo SET finished = 1 WHERE line = ${line} RETURNING line`,
  );
  return marked.length > 0;
}

/** `host.closeUndo` */
export async function closeUndo(
  { store, audit }: UndoServices,
  line: number,
  { outcome, summary }: UndoClosure,
  by: { readonly user: string; readonly tool: string },
): Promise<boolean> {
  const partial = outcome === 'partial' || undefined;
  const record = { ...by, outcome: partial ? 'undone' : outcome, partial, summary, undoes: line };
  const row = toRow(record, await audit.masks.forRecords());
  return store.transaction(async (sql) => {
    const { seq } = await lockHead(store, executing(sql));
    const closed = await sql`
      UPDATE askfirst_undo SET status = ${outcome}, kept = NULL, undo_line = ${seq + 1}
      WHERE line = ${line} AND kept IS NOT NULL RETURNING line`;
    if (closed.length > 0) await audit.append(executing(sql), [{ row }]);
    return closed.length > 0;
  });
}
