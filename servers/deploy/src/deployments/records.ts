import type { Host, ProcessId } from '@askfirst/core';
import type { Target } from '../config/load.ts';
import type { Live } from '../drivers/driver.ts';
import type { Attempt, LedgerEntry } from '../target/state.ts';
import type { Version } from '../versions/version.ts';

const KEPT_PER_TARGET = 200;

/** How a deployment stands. */
export type Status = 'running' | LedgerEntry['status'];

/** What a runner is to do. It has its own copy of the settings, so an edit cannot change it half way. */
export interface RunOrder {
  readonly target: Target;
  readonly attempt: Attempt;
  /** The plan that started it, and that it settles. */
  readonly plan?: string;
  /** What must still be live when it starts. */
  readonly expected?: Live | undefined;
  /** Set for a version that is live already, and lacks only a check. */
  readonly onlyChecks?: boolean;
  /** Where the version's tag pointed when this was planned. */
  readonly tagCommit?: string | undefined;
}

/** One step of a deployment. */
export interface Step {
  readonly name: string;
  status: 'running' | 'succeeded' | 'failed' | 'interrupted';
  ms?: number;
}

/** How a deployment ended, or stands. */
export interface Outcome {
  readonly status: Status;
  /** Sentences for a person: what happened, and what is live. */
  readonly summary: string;
  readonly changed: boolean;
  readonly verified: boolean;
  readonly restored?: Version | undefined;
}

/** All that is known of a deployment's course. */
export interface Report extends Outcome {
  readonly steps: readonly Step[];
  /** The end of its output, masked. */
  readonly output: string;
  /** Absent for one that runs from another store, of which only its target can tell. */
  readonly runner?: { readonly process: ProcessId; readonly beatAt: number } | undefined;
}

/** A deployment. */
export interface Deployment extends Pick<RunOrder, 'target' | 'attempt' | 'plan'> {
  readonly report: Report;
}

/** A report before the first step. */
export const BLANK = {
  status: 'running',
  summary: '',
  steps: [],
  output: '',
  changed: false,
  verified: false,
} as const;

/** The deployments that were started or joined through this store. */
export class Records {
  readonly #host: Host;

  constructor(host: Host) {
    this.#host = host;
  }

  /** Records a deployment, and drops the target's oldest. */
  async add(order: RunOrder, report: Report): Promise<void> {
    const { project, service, environment } = order.target;
    const sql = await this.#host.store();
    // A call that joins it may have got here first.
    if (!(await this.#insert(order, report))) {
      await sql`
        UPDATE deploy_runs SET job = ${JSON.stringify(order)}, report = ${JSON.stringify(report)}
        WHERE id = ${order.attempt.id}`;
    }
    await sql`
      DELETE FROM deploy_runs WHERE id IN (
        SELECT id FROM deploy_runs WHERE project = ${project} AND service = ${service} AND environment = ${environment}
        ORDER BY started_at DESC LIMIT ${KEPT_PER_TARGET} OFFSET ${KEPT_PER_TARGET})`;
  }

  /** Notes that a call follows a deployment that it did not start, so that `wait` follows it too. */
  async join(order: RunOrder): Promise<void> {
    await this.#insert(order, BLANK);
  }

  async save(id: string, report: Report): Promise<void> {
    const sql = await this.#host.store();
    await sql`UPDATE deploy_runs SET report = ${JSON.stringify(report)} WHERE id = ${id}`;
  }

  async find(id: string): Promise<(RunOrder & Deployment) | undefined> {
    const sql = await this.#host.store();
    const [row] = await sql<
      { job: string; report: string }[]
    >`SELECT job, report FROM deploy_runs WHERE id = ${id}`;
    return row && { ...(JSON.parse(row.job) as RunOrder), report: JSON.parse(row.report) as Report };
  }

  async cancel(id: string, by: string): Promise<void> {
    const sql = await this.#host.store();
    await sql`UPDATE deploy_runs SET cancelled_by = ${by} WHERE id = ${id}`;
  }

  async cancelledBy(id: string): Promise<string | undefined> {
    const sql = await this.#host.store();
    const [row] = await sql<
      { cancelled_by: string | null }[]
    >`SELECT cancelled_by FROM deploy_runs WHERE id = ${id}`;
    return row?.cancelled_by ?? undefined;
  }

  async #insert(order: RunOrder, report: Report): Promise<boolean> {
    const { target, attempt } = order;
    const sql = await this.#host.store();
    const inserted = await sql<unknown[]>`
      INSERT INTO deploy_runs (id, project, service, environment, started_at, job, report)
      VALUES (${attempt.id}, ${target.project}, ${target.service}, ${target.environment}, ${Date.now()},
        ${JSON.stringify(order)}, ${JSON.stringify(report)})
      ON CONFLICT (id) DO NOTHING RETURNING id`;
    return inserted.length > 0;
  }
}
