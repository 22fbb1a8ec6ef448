import type { SQL } from 'bun';
import { LIFETIME_MS } from '../ask/seal.ts';
import { type AuditRecord, toRow } from '../audit/line.ts';
import type { Run } from '../audit/runs.ts';
import type { AuditTrail } from '../audit/trail.ts';
import type { ToolResult } from '../define/content.ts';
import { executing } from '../store/connection.ts';
import type { Store } from '../store/store.ts';
import { parseExact } from '../text/exact.ts';
import { searchable } from '../text/names.ts';
import { storable } from '../text/printable.ts';
import { hideUrlPasswords } from '../text/secrets.ts';
import { hasEnded, hasStarted, type LifecycleEvent, type PlanStatus, TRANSITIONS } from './lifecycle.ts';
import { following } from './order.ts';
import { type Plan, type PlanRow, toPlan } from './plan.ts';
import { recordReasons } from './unmasked-reasons.ts';
import { deciderOf } from './wording.ts';

/** What goes with a transition. Its text must be masked already. */
export interface Change {
  readonly columns?: Partial<PlanRow>;
  /** It happens only if the plan still has the terms, the unticks and the decision that it had when it was read. */
  readonly unchangedSince?: Plan | undefined;
  /** What its line says, where that does not follow from the plan. */
  readonly line?: Partial<AuditRecord>;
  /** The run that its line starts. */
  readonly starts?: Run;
}

/** Makes a transition, and gives the plan as it then is. `undefined` if the plan could not make it. */
export type Move = (id: string, event: LifecycleEvent, change?: Change) => Promise<Plan | undefined>;

/** How long the result of a plan that starts by itself stays whole for its caller. */
const REPLY_KEPT_MS = 2 * 24 * 3_600_000;

function lineOf(plan: Plan, outcome: string): AuditRecord {
  const { approval, shown, leftOut, session } = following(plan, plan.after);
  const isResult = hasStarted(plan.status) && plan.status !== 'running';
  return {
    user: plan.owner,
    tool: plan.tool,
    plan: plan.id,
    session,
    outcome,
    summary: isResult ? (plan.result ?? '') : shown.question,
    args: isResult ? undefined : shown.args,
    // The line of an approval must not put the caller's words in the approver's mouth.
    reason:
      (plan.unmaskedReasons ? undefined : approval?.reason) ??
      (outcome === 'approved' ? undefined : plan.reason),
    via: approval?.via,
    approver: approval?.by,
    partial: plan.partial || undefined,
    leftOut: leftOut.length || undefined,
    note: ['started', 'declined', 'rejected'].includes(outcome) ? plan.offer?.note : undefined,
  };
}

/** The stored plans. */
export class Plans {
  /** Each hears that this process has committed a transition. */
  readonly onMoved: Set<() => void> = new Set();
  readonly #store: Store;
  readonly #trail: AuditTrail;

  constructor(store: Store, trail: AuditTrail) {
    this.#store = store;
    this.#trail = trail;
  }

  /** The one way in which a plan's status changes. Of any number of racers, one gets the plan back. */
  readonly transition: Move = (id, event, change) => this.together((move) => move(id, event, change));

  /** Looks and makes transitions in one transaction. No other with the same `lock` runs beside it. */
  async together<T>(work: (move: Move, transaction: SQL) => Promise<T>, lock?: string): Promise<T> {
    await recordReasons(this.#store, this.#trail);
    const result = await this.#store.transaction(
      (transaction) => work((...args) => this.#move(transaction, ...args), transaction),
      lock,
    );
    for (const listener of this.onMoved) listener();
    return result;
  }

  async find(id: string): Promise<Plan | undefined> {
    const sql = await this.#store.open();
    const [row] = await sql<PlanRow[]>`SELECT * FROM askfirst_plans WHERE id = ${storable(id)}`;
    return row && toPlan(row);
  }

  /** The unexpired plans of these statuses that also meet a condition, oldest first. */
  async unexpired(statuses: PlanStatus[], condition?: (sql: SQL) => SQL.Query<unknown>): Promise<Plan[]> {
    const sql = await this.#store.open();
    const rows = await sql<PlanRow[]>`
      SELECT * FROM askfirst_plans
      WHERE status IN ${sql(statuses)} AND expires_at > ${Date.now()} AND ${condition?.(sql) ?? sql`1 = 1`}
      ORDER BY created_at, id`;
    return rows.map(toPlan);
  }

  /** The plans of an identical call that it could run or collect, oldest first. */
  async repeatedBy(owner: string, callDigest: string): Promise<Plan[]> {
    const sql = await this.#store.open();
    const rows = await sql<PlanRow[]>`
      SELECT * FROM askfirst_plans
      WHERE call_digest = ${callDigest} AND owner = ${owner}
        AND (collected = 0 OR (status = 'approved' AND expires_at > ${Date.now()}))
      ORDER BY created_at, id`;
    return rows.map(toPlan);
  }

  /** Stores a draft. False if another copy of its call has the id. */
  async insert(sql: SQL, row: Partial<PlanRow>): Promise<boolean> {
    return (await sql`INSERT INTO askfirst_plans ${sql(row)} ON CONFLICT DO NOTHING RETURNING id`).length > 0;
  }

  /** Removes a plan that has been put to nobody. False if there is no such plan. */
  async discard(id: string): Promise<boolean> {
    const sql = await this.#store.open();
    return (
      (await sql`DELETE FROM askfirst_plans WHERE id = ${id} AND status IN ('draft', 'open') RETURNING id`)
        .length > 0
    );
  }

  /** Changes what is known of a plan in this status, but not the status. Gives the row, if it has that status. */
  async annotate(
    id: string,
    status: PlanStatus,
    columns: Partial<Omit<PlanRow, 'status'>>,
  ): Promise<PlanRow | undefined> {
    const sql = await this.#store.open();
    const [row] = await sql<PlanRow[]>`
      UPDATE askfirst_plans SET ${sql(columns)} WHERE id = ${id} AND status = ${status} RETURNING *`;
    return row;
  }

  /** Whether a running plan's task has been cancelled. */
  async shouldStop(id: string): Promise<boolean> {
    const sql = await this.#store.open();
    return (await sql`SELECT 1 FROM askfirst_plans WHERE id = ${id} AND stop = 1`).length > 0;
  }

  /** The result that is kept for a plan's caller. */
  async reply(id: string): Promise<ToolResult | undefined> {
    const sql = await this.#store.open();
    const [row] = await sql<Pick<PlanRow, 'reply'>[]>`SELECT reply FROM askfirst_plans WHERE id = ${id}`;
    return row?.reply ? (parseExact(row.reply) as ToolResult) : undefined;
  }

  /** Notes that a call has had the result of a plan that started by itself. True for one call, ever. */
  async markCollected(id: string): Promise<boolean> {
    const sql = await this.#store.open();
    return (
      (await sql`UPDATE askfirst_plans SET collected = 1 WHERE id = ${id} AND collected = 0 RETURNING id`)
        .length > 0
    );
  }

  async #move(sql: SQL, id: string, event: LifecycleEvent, change: Change = {}): Promise<Plan | undefined> {
    const { from, to, line, time } = TRANSITIONS[event];
    const { columns, unchangedSince: seen } = change;
    const now = Date.now();
    const [row] = await sql<PlanRow[]>`
      UPDATE askfirst_plans
      SET ${sql({ ...columns, status: to })}
        ${
          hasEnded(to)
            ? sql`, ended_at = ${now}, archive_at =
                CASE WHEN starts IS NULL THEN CAST(${now + LIFETIME_MS} AS BIGINT) ELSE ${now + REPLY_KEPT_MS} END`
            : sql``
        }
      WHERE id = ${id} AND status IN ${sql([...from])}
        ${time === 'left' ? sql`AND expires_at > ${now}` : time === 'up' ? sql`AND expires_at <= ${now}` : sql``}
        ${
          seen
            ? sql`AND COALESCE(terms, '') = ${JSON.stringify(seen.terms) ?? ''}
                AND COALESCE(left_out, '[]') = ${JSON.stringify(seen.leftOut)}
                AND COALESCE(decided_at, 0) = ${seen.decidedAt ?? 0}`
            : sql``
        }
      RETURNING *`;
    if (!row) return undefined;
    const plan = toPlan(row);
    // Nobody decided on these, so their items are no part of any record.
    if (to === 'merged' || (to === 'expired' && !plan.approval))
      await sql`DELETE FROM askfirst_plan_pages WHERE plan = ${id}`;
    if (line === undefined) return plan;
    const record = { ...lineOf(plan, line), ...change.line };
    if (hasEnded(to)) {
      const decision = ` ${searchable(deciderOf(plan) ?? '')} ${new Date(plan.decidedAt ?? now).toISOString().slice(0, 16).replace('T', ' ')}`;
      await sql`UPDATE askfirst_plans SET search = search || ${decision} WHERE id = ${id}`;
    }
    const written = toRow(record, hideUrlPasswords, from.includes(to) ? undefined : to);
    await this.#trail.append(executing(sql), [{ row: written, starts: change.starts }]);
    if (from.includes('running')) await sql`DELETE FROM askfirst_runs WHERE plan = ${id}`;
    return plan;
  }
}
