import type { SQL } from 'bun';
import { searchable } from '../text/names.ts';
import { hashOf, ORIGIN, type TrailRow } from './chain.ts';

/** Chains the lines that the first release wrote. */
export async function chainLines(transaction: SQL): Promise<void> {
  for (let head = ORIGIN; ; ) {
    const rows = await transaction<TrailRow[]>`
      SELECT * FROM askfirst_audit WHERE seq > ${head.seq} ORDER BY seq LIMIT 500`;
    if (rows.length === 0) return;
    const links = rows.map((row) => {
      head = { seq: Number(row.seq), hash: hashOf(head.hash, row) };
      return `(${head.seq}, '${head.hash}')`;
    });
    await transaction.unsafe(`
      UPDATE askfirst_audit SET hash = chained.column2
      FROM (VALUES ${links.join()}) AS chained WHERE seq = chained.column1`);
    await transaction`UPDATE askfirst_audit_head SET seq = ${head.seq}, hash = ${head.hash}`;
    // SQLite never yields, and a long trail must not stall the server while it is migrated.
    await new Promise(setImmediate);
  }
}

interface Row {
  id: string;
  terms: string | null;
}

interface Line {
  outcome: string;
  summary: string;
  args: string | null;
  reason: string | null;
}

/** The first release put the question into a `waiting` line's summary, after one line of its own. */
function questionIn({ outcome, summary }: Line, terms: string | null): string {
  if (outcome === 'started' || terms === null) return summary;
  const { message } = JSON.parse(terms) as { message: string };
  return summary
    .split('\n')
    .slice(1, 1 + message.split('\n').length)
    .join('\n');
}

/** Gives the first release's plans their masked copies. Its trail is the one place that has them. */
export async function addMaskedCopies(transaction: SQL): Promise<void> {
  const plans = await transaction<Row[]>`
    SELECT id, terms FROM askfirst_plans WHERE status NOT IN ('draft', 'open', 'merged')`;
  for (const { id, terms } of plans) {
    const lines = await transaction<Line[]>`
      SELECT outcome, summary, args, reason FROM askfirst_audit
      WHERE plan = ${id} AND outcome IN ('waiting', 'started', 'declined') ORDER BY seq`;
    const [first] = lines;
    if (!first) continue;
    const asked = lines.findLast(({ outcome }) => outcome !== 'declined');
    const question = asked ? questionIn(asked, terms) : '';
    // A summary was cut at 4,000 characters, and nobody may approve half a question.
    if (asked && asked.summary.length > 4000) continue;
    const shown = JSON.stringify({ question, args: JSON.parse(first.args ?? '{}') });
    const reason = lines.findLast((line) => line.outcome === 'waiting' && line.reason)?.reason ?? null;
    await transaction`
      UPDATE askfirst_plans
      SET search = search || ${searchable(` ${question} ${reason ?? ''}`)}, shown = ${shown}, asked_reason = ${reason},
        reason = CASE WHEN approved_via IS NULL THEN NULL ELSE reason END
      WHERE id = ${id}`;
  }
}
