import type { SQL } from 'bun';
import { type AuditEntry, toEntry } from '../audit/line.ts';
import type { TrailRow } from '../store/chain.ts';
import type { Store } from '../store/store.ts';
import { searchable } from '../text/names.ts';
import { storable } from '../text/printable.ts';
import { type Plan, type PlanRow, toPlan } from './plan.ts';

/** The plans that wait, those that are approved or running, and those that have ended. */
export type Tab = 'waiting' | 'active' | 'finished';

const PAGE_SIZE = 50;
const MOST_STEPS = 100;

function inTab(sql: SQL, tab: Tab): SQL.Query<unknown> {
  if (tab === 'finished') return sql`ended_at IS NOT NULL`;
  return tab === 'waiting' ? sql`status = 'waiting'` : sql`status IN ('approved', 'running')`;
}

/** The newest of a tab's plans that have every word of `query`: one more than a page holds, if there are as many. */
export async function listPlans(
  store: Store,
  tab: Tab,
  query: string,
  cursor: string | undefined,
): Promise<Plan[]> {
  const sql = await store.open();
  const time = (): SQL.Query<unknown> => (tab === 'finished' ? sql`ended_at` : sql`created_at`);
  const [, at = Number.MAX_SAFE_INTEGER, id = ''] = /^(\d{1,15})_(\w+)$/.exec(cursor ?? '') ?? [];
  const hasWords = searchable(storable(query))
    .split(/\s+/)
    .filter(Boolean)
    .slice(0, 8)
    .reduce(
      (all, word) => sql`${all} AND search LIKE ${`%${word.replace(/[%_!]/g, '!$&')}%`} ESCAPE '!'`,
      inTab(sql, tab),
    );
  const rows = await sql<PlanRow[]>`
    SELECT * FROM askfirst_plans
    WHERE ${hasWords} AND ${time()} <= ${Number(at)} AND (${time()} < ${Number(at)} OR id < ${id})
    ORDER BY ${time()} DESC, id DESC LIMIT ${PAGE_SIZE + 1}`;
  return rows.map(toPlan);
}

/** One page of such lists. A cursor is the time and id of the last plan on it. */
export function newestOf<Listed extends { readonly plan: Plan }>(
  found: readonly Listed[],
  tab: Tab,
): { page: Listed[]; older: string | undefined } {
  const timeOf = ({ plan }: Listed): number => (tab === 'finished' ? (plan.endedAt ?? 0) : plan.createdAt);
  const page = found
    .toSorted((a, b) => timeOf(b) - timeOf(a) || (a.plan.id < b.plan.id ? 1 : -1))
    .slice(0, PAGE_SIZE);
  const last = found.length > PAGE_SIZE ? page.at(-1) : undefined;
  return { page, older: last && `${timeOf(last)}_${last.plan.id}` };
}

/** The waiting plan that has waited longest, in this session if it has one. */
export async function nextWaiting(store: Store, { id, session = '' }: Plan): Promise<Plan | undefined> {
  const sql = await store.open();
  const [row] = await sql<PlanRow[]>`
    SELECT * FROM askfirst_plans WHERE status = 'waiting' AND expires_at > ${Date.now()} AND id <> ${id}
    ORDER BY CASE WHEN session = ${session} THEN 0 ELSE 1 END, created_at LIMIT 1`;
  return row && toPlan(row);
}

/** How many plans a tab has. */
export async function countPlans(store: Store, tab: Tab): Promise<number> {
  const sql = await store.open();
  const [{ count }] = await sql<
    [{ count: number }]
  >`SELECT count(*) AS count FROM askfirst_plans WHERE ${inTab(sql, tab)}`;
  return Number(count);
}

/** The lines of the trail in which a plan changed its status. The first release did not mark them. */
export async function timelineOf(store: Store, { id }: Plan): Promise<AuditEntry[]> {
  const sql = await store.open();
  const rows = await sql<TrailRow[]>`
    SELECT * FROM askfirst_audit
    WHERE plan = ${id} AND (plan_status <> 'merged' OR (plan_status IS NULL AND outcome NOT IN ('waiting', 'refused')))
    ORDER BY seq LIMIT ${MOST_STEPS}`;
  return rows.map(toEntry);
}

/** The latest plan that was rejected and that this one repeats, in its call or in its effect. */
export async function repeatedRejection(store: Store, { id }: Plan): Promise<Plan | undefined> {
  const sql = await store.open();
  const [row] = await sql<PlanRow[]>`
    SELECT other.* FROM askfirst_plans AS own
    JOIN askfirst_plans AS other ON other.call_digest = own.call_digest OR other.digest = own.digest
    WHERE own.id = ${id} AND other.id <> own.id AND other.status || '' = 'rejected' AND other.created_at <= own.created_at
    ORDER BY other.ended_at DESC LIMIT 1`;
  return row && toPlan(row);
}
