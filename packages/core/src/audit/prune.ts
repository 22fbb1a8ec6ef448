import type { SQL } from 'bun';
import { ToolError } from '../errors.ts';
import { lockHead, type TrailRow } from '../store/chain.ts';
import { executing } from '../store/connection.ts';
import type { Store } from '../store/store.ts';
import { formatCount } from '../text/quantities.ts';
import { type AuditRecord, toRow } from './line.ts';
import type { AuditTrail } from './trail.ts';
import { CHECKPOINT, verifyTrail } from './verify.ts';

/** The start of the trail that pruning would remove. */
export interface Prunable {
  readonly before: number;
  readonly lines: number;
  /** The last of those lines. */
  readonly through: number;
  readonly hash: string;
}

/** The lines up to the first that is not older than `before`. A trail that fails its check is evidence, and stays. */
export async function findPrunable(store: Store, before: number): Promise<Prunable | undefined> {
  const { fault } = await verifyTrail(store);
  if (fault) throw new ToolError(`${fault} Pruning could hide that, so nothing was removed.`);
  const sql = await store.open();
  const [kept] = await sql<
    TrailRow[]
  >`SELECT seq FROM askfirst_audit WHERE at >= ${before} ORDER BY seq LIMIT 1`;
  const end = Number(kept?.seq ?? Number.MAX_SAFE_INTEGER);
  const [last] = await sql<TrailRow[]>`
    SELECT seq, hash FROM askfirst_audit WHERE seq < ${end} ORDER BY seq DESC LIMIT 1`;
  if (!last) return undefined;
  const through = Number(last.seq);
  const [{ count }] = await sql<[{ count: number }]>`
    SELECT count(*) AS count FROM askfirst_audit WHERE seq <= ${through}`;
  return { before, lines: Number(count), through, hash: last.hash ?? '' };
}

/** Removes those lines, leaves a checkpoint in their place, and runs `also` in the same transaction. */
export async function pruneTrail(
  store: Store,
  trail: AuditTrail,
  { before, lines, through, hash }: Prunable,
  by: Pick<AuditRecord, 'user' | 'via' | 'reason'>,
  also: (transaction: SQL) => Promise<unknown>,
): Promise<void> {
  const summary = `Removed ${formatCount(lines, 'line')} from before ${new Date(before).toISOString()}.`;
  const line = toRow({ ...CHECKPOINT, ...by, summary }, await trail.masks.forRecords());
  await store.transaction(async (transaction) => {
    await also(transaction);
    await lockHead(store, executing(transaction));
    const present = await transaction`SELECT 1 FROM askfirst_audit WHERE seq = ${through}`;
    if (present.length === 0) throw new ToolError('Those lines have just been pruned by someone else.');
    await trail.append(executing(transaction), [
      { row: { ...line, args: JSON.stringify({ through, hash }) } },
    ]);
    await transaction`DELETE FROM askfirst_audit WHERE seq <= ${through}`;
    await transaction`DELETE FROM askfirst_sessions WHERE last_at < ${before}`;
    await transaction`DELETE FROM askfirst_undo WHERE line <= ${through}`;
  });
}
