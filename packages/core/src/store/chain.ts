import type { Execute } from './connection.ts';

/** A line of the audit trail, as it is stored. */
export interface TrailRow {
  seq: number | string;
  at: number | string;
  caller: string;
  tool: string;
  outcome: string;
  summary: string;
  plan: string | null;
  args: string | null;
  reason: string | null;
  approved_via: string | null;
  approved_by: string | null;
  /** The status that a plan took with this line. */
  plan_status: string | null;
  /** Further fields of the line, as a JSON object. */
  details: string | null;
  hash: string | null;
}

/** A line of the trail, by its number and its hash. */
export interface Link {
  readonly seq: number;
  readonly hash: string;
}

/** What the first line is chained to. */
export const ORIGIN: Link = { seq: 0, hash: '0'.repeat(64) };

/** A line's hash. Stored trails depend on this, so it must never change. */
export function hashOf(previous: string, row: Omit<TrailRow, 'hash'>): string {
  const fields = [
    previous,
    Number(row.seq),
    Number(row.at),
    row.caller,
    row.tool,
    row.outcome,
    row.summary,
    row.plan,
    row.args,
    row.reason,
    row.approved_via,
    row.approved_by,
    row.plan_status,
    row.details,
  ];
  return Bun.CryptoHasher.hash('sha256', JSON.stringify(fields), 'hex');
}

const HEAD = 'SELECT seq, hash, (SELECT max(seq) FROM askfirst_audit) AS last FROM askfirst_audit_head';

/**
 * Takes the lock on the trail for the rest of a transaction, and gives what the next line follows. On SQLite a
 * transaction has the whole store's lock from its start.
 */
export async function lockHead(store: { readonly isShared: boolean }, execute: Execute): Promise<Link> {
  const [head] = await execute<Link & { last: number | null }>(store.isShared ? `${HEAD} FOR UPDATE` : HEAD);
  if (!head) throw new Error('its head has been removed');
  // A line that someone else put there stays outside the chain, for `audit verify` to find.
  return { seq: Math.max(Number(head.seq), Number(head.last)), hash: head.hash };
}
