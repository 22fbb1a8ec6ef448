import type { Journal } from '../ask/journal.ts';
import type { Caller, ClientRequest } from '../ask/peer.ts';
import type { Capability } from '../define/context.ts';
import type { Values } from '../schema/fields.ts';
import type { Store } from '../store/store.ts';
import { storable } from '../text/printable.ts';

/** The statuses of the tasks extension. */
export type TaskStatus = 'working' | 'input_required' | 'completed' | 'failed' | 'cancelled';

/** All that any process needs to go on with a call of a `.task()` tool. */
export interface Job {
  readonly args: Values;
  readonly caller: Caller;
  readonly offers: readonly Capability[];
  /** What its tool was bound to when it began. */
  readonly boundTo: string;
  readonly journal: Journal;
  /** The questions that are open, and the answers to them so far. */
  readonly requests: Readonly<Record<string, ClientRequest>>;
  readonly responses: Readonly<Values>;
}

/** A task as it is stored: a job, or a view of a plan. */
export interface TaskRow {
  id: string;
  owner: string;
  tool: string;
  status: TaskStatus;
  message: string | null;
  plan: string | null;
  job: string | null;
  /** The result of one that has completed, or the JSON-RPC error of one that has failed. */
  result: string | null;
  runner: string | null;
  beat_at: number | string | null;
  /** 1 once it has been cancelled. */
  stop: number;
  created_at: number | string;
  updated_at: number | string;
  expires_at: number | string;
}

/** How long a task is kept beyond the time for which its plan may wait. */
const KEPT_MS = 24 * 3_600_000;

/** The stored tasks. */
export class TaskRepository {
  readonly #store: Store;
  readonly #ttlMs: number;

  constructor(store: Store, planTtlMs: number) {
    this.#store = store;
    this.#ttlMs = planTtlMs + KEPT_MS;
  }

  async create(columns: Pick<TaskRow, 'owner' | 'tool'> & Partial<TaskRow>): Promise<TaskRow> {
    const now = Date.now();
    const row = {
      ...columns,
      id: crypto.randomUUID(),
      status: 'working',
      created_at: now,
      updated_at: now,
      expires_at: now + this.#ttlMs,
    };
    const [created] = await this.#store.transaction(
      (sql) => sql<[TaskRow]>`INSERT INTO askfirst_tasks ${sql(row)} RETURNING *`,
    );
    return created;
  }

  /** Somebody else's task looks just like none. */
  async find(id: string, owner: string): Promise<TaskRow | undefined> {
    const sql = await this.#store.open();
    const [row] = await sql<TaskRow[]>`
      SELECT * FROM askfirst_tasks WHERE id = ${storable(id, 100)} AND owner = ${owner} AND expires_at > ${Date.now()}`;
    return row;
  }

  /** Whether a task that has not been cancelled follows this plan. */
  async isFollowed(plan: string): Promise<boolean> {
    const sql = await this.#store.open();
    const rows = await sql`
      SELECT 1 FROM askfirst_tasks
      WHERE plan = ${plan} AND status = 'working' AND stop = 0 AND expires_at > ${Date.now()} LIMIT 1`;
    return rows.length > 0;
  }

  /** Changes a task, unless another process has moved it on since it was `seen`. */
  async update(seen: TaskRow, columns: Partial<TaskRow>): Promise<TaskRow | undefined> {
    const sql = await this.#store.open();
    const [row] = await sql<TaskRow[]>`
      UPDATE askfirst_tasks SET ${sql({ ...columns, updated_at: Date.now() })}
      WHERE id = ${seen.id} AND status = ${seen.status} AND COALESCE(job, '') = ${seen.job ?? ''} RETURNING *`;
    return row;
  }

  /** Ends a task. Its arguments and answers are not kept. */
  end(
    seen: TaskRow,
    status: TaskStatus,
    message: string | undefined,
    result?: object,
  ): Promise<TaskRow | undefined> {
    const text = message === undefined ? null : storable(message, 4000);
    return this.update(seen, {
      status,
      message: text,
      result: JSON.stringify(result) ?? null,
      job: null,
      runner: null,
      beat_at: null,
    });
  }
}
