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
  const { caller, tool, outcome, summary, plan, args, reason, plan_status, details } = row;
  const fields = [caller, tool, outcome, summary, plan, args, reason, row.approved_via, row.approved_by];
  const text = JSON.stringify([previous, Number(row.seq), Number(row.at), ...fields, plan_status, details]);
  return Bun.CryptoHasher.hash('sha256', text, 'hex');
}

/** Takes the lock on the trail for the rest of a transaction, and gives what the next line follows. */
export async function lockHead(execute: Execute): Promise<Link> {
  const [head] = await execute<Link & { last: number | null }>(
    'UPDATE askfirst_audit_head SET seq = seq RETURNING seq, hash, (SELECT max(seq) FROM askfirst_audit) AS last',
  );
  if (!head) throw new Error('its head has been removed');
  // A line that someone else put there stays outside the chain, for `audit verify` to find.
  return { seq: Math.max(Number(head.seq), Number(head.last)), hash: head.hash };
}
