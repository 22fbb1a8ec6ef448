import { hashOf, type Link, ORIGIN, type TrailRow } from '../store/chain.ts';
import type { Store } from '../store/store.ts';
import { readRows } from './query.ts';

/** The line that `audit prune` leaves. Its arguments name the last line that it removed. */
export const CHECKPOINT = { tool: 'audit', outcome: 'pruned' } as const;

/** What checking the trail found. */
export type Verdict =
  | {
      readonly head: Link;
      readonly lines: number;
      readonly prunedThrough: number;
      readonly fault?: undefined;
    }
  | { readonly fault: string };

/** The line that the trail's first one must follow. The checkpoint is itself a line, so it is checked too. */
async function startOf(store: Store): Promise<Link> {
  const sql = await store.open();
  const [row] = await sql<TrailRow[]>`
    SELECT args FROM askfirst_audit
    WHERE tool = ${CHECKPOINT.tool} AND outcome = ${CHECKPOINT.outcome} AND args IS NOT NULL
    ORDER BY seq DESC LIMIT 1`;
  try {
    const { through, hash } = JSON.parse(row?.args ?? '') as { through: number; hash: string };
    return { seq: Number(through), hash };
  } catch {
    return ORIGIN;
  }
}

function removed(first: number, last: number): string {
  return first === last ? `Line ${first} was removed.` : `Line ${first} was removed, with all up to ${last}.`;
}

async function verifyFrom(store: Store, start: Link, kept: string | undefined): Promise<Verdict> {
  const sql = await store.open();
  const [stored] = await sql<Link[]>`SELECT seq, hash FROM askfirst_audit_head`;
  if (!stored) return { fault: "The record of the trail's last line was removed." };
  let previous = start;
  let lines = 0;
  let found = kept === undefined || kept === start.hash;
  for await (const rows of readRows(store, {})) {
    for (const row of rows) {
      const seq = Number(row.seq);
      const at = new Date(Number(row.at)).toJSON();
      if (row.hash === null)
        return { fault: `Line ${seq}, of ${at}, has no hash. It was changed, or added by another program.` };
      if (
        row.hash !== hashOf(previous.hash, row) ||
        (seq === Number(stored.seq) && row.hash !== stored.hash)
      ) {
        return {
          fault:
            seq > previous.seq + 1
              ? removed(previous.seq + 1, seq - 1)
              : `Line ${seq}, of ${at}, was changed.`,
        };
      }
      previous = { seq, hash: row.hash };
      lines += 1;
      found ||= row.hash === kept;
    }
  }
  if (previous.seq < Number(stored.seq)) return { fault: removed(previous.seq + 1, Number(stored.seq)) };
  if (found) return { head: previous, lines, prunedThrough: start.seq };
  const pruned = start.seq > 0 ? ', or that head is among the lines that were pruned' : '';
  return { fault: `No line has the hash ${kept}. The trail was rewritten or shortened${pruned}.` };
}

/** Checks every line against the one before it. A `kept` hash must be that of one of them. */
export async function verifyTrail(store: Store, kept?: string): Promise<Verdict> {
  const start = await startOf(store);
  const verdict = await verifyFrom(store, start, kept);
  const prunedMeanwhile = verdict.fault && (await startOf(store)).seq > start.seq;
  return prunedMeanwhile ? verifyTrail(store, kept) : verdict;
}
