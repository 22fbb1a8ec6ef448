import type { SQL } from 'bun';
import { type AuditEntry, toEntry } from '../audit/line.ts';
import type { Session } from '../audit/sessions.ts';
import type { TrailRow } from '../store/chain.ts';
import { following } from './order.ts';
import type { Plan } from './plan.ts';
import type { PlanServices } from './services.ts';

/** One thing that happened in a session: a change, or a call that was put to someone or denied and did not run. */
export interface Happening {
  readonly line: AuditEntry;
  /** The line that ended its change, if that has no stored plan. */
  readonly ending: AuditEntry | undefined;
  readonly plan: Plan | undefined;
}

/** How often a session asked, and how often it did not have to. */
export interface Tally {
  readonly asked: number;
  readonly saved: number;
}

/** The outcomes that stand for a call. A plan that has run has its `started` line instead. */
const SHOWN = ['started', 'declined', 'rejected', 'expired', 'withdrawn'];

/** SQLite's LIKE would take `a` for `A`. */
function ofSession(sql: SQL, { id, firstLine }: Session): SQL.Query<unknown> {
  return sql`seq >= ${firstLine} AND replace(details, ${`"session":${JSON.stringify(id)}`}, '') <> details`;
}

/**
 * The last `limit` happenings of a session from line `from` to line `to`, oldest first. A start that sent nothing,
 * and gave its plan's approval back, is none of them.
 */
export async function happeningsOf(
  { store, upkeep }: PlanServices,
  session: Session,
  { from = 0, to = Number.MAX_SAFE_INTEGER, limit }: { from?: number; to?: number; limit: number },
): Promise<Happening[]> {
  const sql = await store.open();
  const rows = await sql<TrailRow[]>`
    SELECT * FROM askfirst_audit AS own
    WHERE seq BETWEEN ${from} AND ${to} AND (outcome IN ${sql(SHOWN)} OR (outcome = 'refused' AND plan IS NULL))
      AND ${ofSession(sql, session)} AND NOT (outcome = 'started' AND EXISTS (
        SELECT 1 FROM askfirst_audit WHERE plan = own.plan AND seq > own.seq AND plan_status = 'approved'))
    ORDER BY seq DESC LIMIT ${limit}`;
  const lines = rows.map(toEntry).reverse();
  const open = new Set(lines.flatMap(({ outcome, line }) => (outcome === 'started' ? line : [])));
  const endings = new Map<number | undefined, AuditEntry>();
  const plans = await Promise.all(
    lines.map(async ({ plan: id }) => {
      const plan = id === undefined ? undefined : await upkeep.current(id);
      return plan && following(plan, plan.after);
    }),
  );
  for (const [at, plan] of plans.entries()) if (plan) open.delete(lines[at]?.line ?? 0);
  for (let after = lines[0]?.line ?? 0; open.size > 0; ) {
    const found = await sql<TrailRow[]>`
      SELECT * FROM askfirst_audit
      WHERE seq > ${after} AND details LIKE '%"ends":%' AND ${ofSession(sql, session)} ORDER BY seq LIMIT 500`;
    for (const ending of found.map(toEntry))
      if (open.delete(ending.ends ?? 0)) endings.set(ending.ends, ending);
    if (found.length < 500) break;
    after = Number(found.at(-1)?.seq);
  }
  return lines.map((line, at) => ({ line, ending: endings.get(line.line), plan: plans[at] }));
}

/** A question is saved where a rule, a grant or standing consent let a change run. */
export async function tallyOf({ store }: PlanServices, session: Session): Promise<Tally> {
  const sql = await store.open();
  const started = await sql<{ via: string; count: number }[]>`
    SELECT approved_via AS via, count(*) AS count FROM askfirst_audit
    WHERE outcome = 'started' AND ${ofSession(sql, session)} GROUP BY approved_via`;
  const [{ count }] = await sql<[{ count: number }]>`
    SELECT count(*) AS count FROM askfirst_plans
    WHERE session = ${session.id} AND status NOT IN ('draft', 'open', 'merged')
      AND COALESCE(approved_via, '') NOT IN ('waived', 'unattended', 'grant')`;
  const by = (...ways: string[]): number =>
    started.reduce((sum, row) => sum + (ways.includes(row.via) ? Number(row.count) : 0), 0);
  return { asked: Number(count) + by('dialog'), saved: by('waived', 'unattended', 'grant') };
}
