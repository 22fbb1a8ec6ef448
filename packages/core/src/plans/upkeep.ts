import type { SQL } from 'bun';
import { LIFETIME_MS } from '../ask/seal.ts';
import { toEntry, toRow } from '../audit/line.ts';
import { ABANDONED_AFTER_MS, isAbandoned, type RunRow } from '../audit/runs.ts';
import type { AuditTrail } from '../audit/trail.ts';
import { lockHead, type TrailRow } from '../store/chain.ts';
import { executing } from '../store/connection.ts';
import type { Store } from '../store/store.ts';
import { hideIn, hideUrlPasswords } from '../text/secrets.ts';
import { archiveItems } from './items.ts';
import { variantOf } from './order.ts';
import { type Plan, type PlanRow, toPlan } from './plan.ts';
import type { Plans } from './repository.ts';
import { recordReasons } from './unmasked-reasons.ts';

const SWEEP_EVERY_MS = 60_000;
const BATCH = 100;

const INTERRUPTED =
  'The process that ran it ended before it recorded an outcome. It may have made none, part or all of its change.';

/** Drops all of an ended plan but its record, and with that the last unmasked copies. */
async function archive(transaction: SQL, plan: Plan): Promise<void> {
  const shown = hideIn(plan.shown, hideUrlPasswords);
  const terms = plan.terms && {
    ...plan.terms,
    message: shown.question,
    facts: undefined,
    warnings: undefined,
  };
  const variant = variantOf(plan, plan.after);
  const columns: Partial<PlanRow> = {
    variants: variant ? JSON.stringify([hideIn({ ...variant, data: null }, hideUrlPasswords)]) : null,
    args: '{}',
    parsed: '{}',
    data: null,
    caller: null,
    offer: null,
    reply: null,
    collected: 1,
    archive_at: null,
    shown: JSON.stringify(shown),
    terms: JSON.stringify(terms) ?? null,
  };
  await transaction`UPDATE askfirst_plans SET ${transaction(columns)} WHERE id = ${plan.id}`;
  await transaction`DELETE FROM askfirst_drafts WHERE plan = ${plan.id}`;
  if (plan.count > 0) await archiveItems(transaction, plan.id);
}

/** Removes the records of plans that ended before a time, as pruning the trail does. */
export function pruneRecords(transaction: SQL, before: number): Promise<unknown> {
  return transaction`DELETE FROM askfirst_plans WHERE ended_at < ${before} AND created_at <= ${Date.now() - LIFETIME_MS}`;
}

/** What time does to plans: it ends them, and clears away what is no longer needed. */
export class Upkeep {
  readonly #store: Store;
  readonly #plans: Plans;
  readonly #trail: AuditTrail;
  #sweptAt = Number.NEGATIVE_INFINITY;

  constructor(store: Store, plans: Plans, trail: AuditTrail) {
    this.#trail = trail;
    this.#store = store;
    this.#plans = plans;
  }

  /** A plan as it stands now: expired if its time is up, and interrupted if its process has died. */
  async current(id: string): Promise<Plan | undefined> {
    await recordReasons(this.#store, this.#trail);
    const plan = await this.#plans.find(id);
    return plan && ((await this.#end(plan)) ?? plan);
  }

  /** Does that for every plan, and for the changes that have none. */
  async endOverdue(): Promise<void> {
    const sql = await this.#store.open();
    const overdue = await sql<Pick<PlanRow, 'id'>[]>`
      SELECT id FROM askfirst_plans
      WHERE status IN ('waiting', 'approved') AND expires_at <= ${Date.now()}`;
    for (const run of await sql<RunRow[]>`SELECT * FROM askfirst_runs`)
      if (isAbandoned(run)) await this.#interrupt(run);
    for (const [index, { id }] of overdue.entries()) {
      await this.current(id);
      if (index % 10 === 9) await new Promise(setImmediate);
    }
  }

  /** Ends overdue plans, deletes those that nobody was asked about, and archives ended ones. It rests for a minute. */
  async sweep(): Promise<void> {
    const now = Date.now();
    if (Math.abs(now - this.#sweptAt) < SWEEP_EVERY_MS) return;
    this.#sweptAt = now;
    await recordReasons(this.#store, this.#trail);
    await this.endOverdue();
    await this.#store.transaction(async (transaction) => {
      // A client can resend an old round. If its plan had been deleted, that would plan and run
      // again. So a plan is kept until every such round has expired.
      await transaction`
        DELETE FROM askfirst_plans
        WHERE (status IN ('open', 'merged') AND expires_at <= ${now} AND created_at <= ${now - LIFETIME_MS})
          OR (status = 'draft' AND expires_at <= ${now - ABANDONED_AFTER_MS})`;
      await transaction`DELETE FROM askfirst_tasks WHERE expires_at <= ${now}`;
      await transaction`DELETE FROM askfirst_grants WHERE expires_at <= ${now}`;
      const due = await transaction<
        PlanRow[]
      >`SELECT * FROM askfirst_plans WHERE archive_at <= ${now} LIMIT ${BATCH}`;
      for (const row of due) await archive(transaction, toPlan(row));
      if (due.length === BATCH) this.#sweptAt = Number.NEGATIVE_INFINITY;
    }, 'sweep');
  }

  async #end(plan: Plan): Promise<Plan | undefined> {
    const { id, status } = plan;
    const plans = this.#plans;
    if ((status === 'waiting' || status === 'approved') && plan.expiresAt <= Date.now()) {
      const result =
        status === 'waiting' ? 'Nobody decided on it in time.' : 'It was approved, but not run in time.';
      const line = { summary: `${result}\n${plan.shown.question}` };
      return (await plans.transition(id, 'expire', { columns: { result }, line })) ?? plans.find(id);
    }
    if (status !== 'running') return undefined;
    const sql = await this.#store.open();
    const [run] = await sql<RunRow[]>`SELECT * FROM askfirst_runs WHERE plan = ${id}`;
    return run && isAbandoned(run) ? this.#interrupt(run).then(() => plans.find(id)) : undefined;
  }

  /** Gives a run the ending that its process never wrote. Of several who notice, one does. */
  #interrupt({ line, plan }: RunRow): Promise<unknown> {
    if (plan) return this.#plans.transition(plan, 'interrupt', { columns: { result: INTERRUPTED } });
    return this.#store.transaction(async (sql) => {
      await lockHead(this.#store, executing(sql));
      const [started] = await sql<TrailRow[]>`SELECT * FROM askfirst_audit WHERE seq = ${line}`;
      const open = await sql`DELETE FROM askfirst_runs WHERE line = ${line} RETURNING line`;
      if (!started || open.length === 0) return;
      const ending = {
        ...toEntry(started),
        args: undefined,
        outcome: 'interrupted',
        summary: INTERRUPTED,
        ends: Number(line),
      };
      await this.#trail.append(executing(sql), [
        { row: toRow(ending, String, ending.plan && 'interrupted') },
      ]);
    });
  }
}
