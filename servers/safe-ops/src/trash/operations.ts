import { type Host, hasDied, identifyProcess, type ProcessId, ToolError, type User } from '@askfirst/core';
import { markOf, type StoreMark } from './store-mark.ts';

/** How an operation stands. A `running` one whose process has gone reads as `interrupted`. */
export const STATUSES = ['running', 'completed', 'cancelled', 'interrupted'] as const;

/** What is fixed when an operation starts. */
export interface Intent {
  readonly directory: string;
  /** Its own folder in a trash. A permanent delete on a full disk has none. */
  readonly holding: string | null;
  readonly permanent: boolean;
  readonly plan: string;
  readonly reason: string;
  readonly planned: number;
  readonly sample: readonly string[];
  /** For a move, the folder that its new paths are relative to. A deletion has none. */
  readonly destination?: string | undefined;
  /** For a move, whether any entry is copied to another mount, so that its original goes to the trash. */
  readonly copies?: boolean | undefined;
  /** The line of the trail that started it, if `undo` takes that. */
  readonly line?: number | undefined;
  /** Whether its record was rebuilt from its journals. */
  readonly adopted?: boolean;
}

/** One confirmed deletion or move. Its counts are of entries; only the disk says what can still be restored. */
export interface Operation extends Intent {
  readonly id: string;
  readonly status: (typeof STATUSES)[number];
  /** How many were deleted, or moved. */
  readonly deleted: number;
  readonly restored: number;
  readonly emptied: number;
  readonly startedAt: number;
}

/** Which operations to give. */
export interface Filter {
  /** Where tokens tell people apart, each sees only their own. */
  readonly user?: User;
  /** Only those that come after this one, newest first. */
  readonly after?: Pick<Operation, 'id' | 'startedAt'> | undefined;
  /** Only those that may still have a folder in a trash. */
  readonly inTrash?: boolean;
}

type Details = Intent & { readonly machine: string; readonly scope?: string } & Pick<
    ProcessId,
    'pid' | 'started'
  >;
type Row = Record<'id' | 'owner' | 'details', string> &
  Record<'deleted' | 'restored' | 'emptied' | 'started_at' | 'heard_at', number | string> &
  Pick<Operation, 'status'>;

const HEARTBEAT_MS = 1000;
const HEARTBEAT_TIMEOUT_MS = 30_000;
const PAGE = 200;
const runningHere = new Set<string>();

function isAlive(row: Row, { machine, scope = '', pid, started }: Details): boolean {
  const runner = { host: machine, scope, pid, started };
  if (Bun.deepEquals(runner, identifyProcess())) return runningHere.has(row.id);
  return !hasDied(runner, Number(row.heard_at), HEARTBEAT_TIMEOUT_MS);
}

function toOperation(row: Row): Operation {
  const details = JSON.parse(row.details) as Details;
  return {
    ...details,
    id: row.id,
    status: row.status === 'running' && !isAlive(row, details) ? 'interrupted' : row.status,
    deleted: Number(row.deleted),
    restored: Number(row.restored),
    emptied: Number(row.emptied),
    startedAt: Number(row.started_at),
  };
}

/** A tally that is not stored must not fail work that has been done. */
function noteFailure(error: unknown): void {
  console.error(`An operation's progress was not stored: ${error instanceof Error ? error.message : error}`);
}

/** A new operation's id, short enough to type. */
export function newOperationId(): string {
  return `op-${crypto.getRandomValues(new Uint8Array(5)).toHex()}`;
}

/** The record of every deletion and move. */
export class Operations {
  readonly #host: Host;

  constructor(host: Host) {
    this.#host = host;
  }

  /** What tells this store's operations from those of another that shares a trash. */
  get mark(): StoreMark {
    return markOf(this.#host);
  }

  /** Records an operation before it moves anything, and keeps it alive. Call the result to end it. */
  async begin(
    id: string,
    owner: string,
    intent: Intent,
    deleted: () => number,
  ): Promise<(status: Operation['status']) => Promise<void>> {
    const sql = await this.#host.store();
    const { host: machine, ...self } = identifyProcess();
    const details = JSON.stringify({ ...intent, machine, ...self });
    const row = { id, owner, status: 'running', details, started_at: Date.now(), heard_at: Date.now() };
    await sql`INSERT INTO safe_ops_operations ${sql(row)}`;
    runningHere.add(id);
    const report = async (status: Operation['status']): Promise<void> => {
      const store = await this.#host.store();
      const change = { status, deleted: deleted(), heard_at: Date.now() };
      await store`UPDATE safe_ops_operations SET ${store(change)} WHERE id = ${id} AND status = 'running'`;
    };
    const heartbeat = setInterval(() => report('running').catch(noteFailure), HEARTBEAT_MS);
    return async (status) => {
      clearInterval(heartbeat);
      await report(status).catch(noteFailure);
      runningHere.delete(id);
    };
  }

  /** Tells the trail that nothing more of an operation can be restored, and how much of it came back. */
  async close(
    { id, line }: Operation,
    { deleted, restored }: Pick<Operation, 'deleted' | 'restored'>,
    user?: User,
  ): Promise<void> {
    if (line === undefined) return;
    const outcome = restored >= deleted ? 'undone' : restored > 0 ? 'partial' : 'gone';
    const summary = `Of operation ${id}, ${restored} of ${deleted} are back, and nothing is left to restore.`;
    await this.#host.closeUndo(line, { outcome, summary, user }).catch(noteFailure);
  }

  /** Adds to the counts of what has left the trash. */
  async tally(id: string, { restored = 0, emptied = 0 }): Promise<void> {
    try {
      const sql = await this.#host.store();
      await sql`
        UPDATE safe_ops_operations SET restored = restored + ${restored}, emptied = emptied + ${emptied}
        WHERE id = ${id}`;
    } catch (error) {
      noteFailure(error);
    }
  }

  /** Stores the counts that the disk shows, and whether its folder may now go. It says whether that worked. */
  async correct(
    id: string,
    { deleted, restored }: Pick<Operation, 'deleted' | 'restored'>,
    inTrash: boolean,
  ): Promise<boolean> {
    try {
      const sql = await this.#host.store();
      const change = { deleted, restored, in_trash: Number(inTrash) };
      await sql`UPDATE safe_ops_operations SET ${sql(change)} WHERE id = ${id}`;
      return true;
    } catch (error) {
      noteFailure(error);
      return false;
    }
  }

  /** Records an operation that was found in a trash, unless another process just has. */
  async adopt(owner: string, operation: Operation): Promise<void> {
    const { id, status, deleted, restored, emptied, startedAt, ...intent } = operation;
    const details = JSON.stringify(intent);
    const row = {
      id,
      owner,
      status,
      details,
      deleted,
      restored,
      emptied,
      started_at: startedAt,
      heard_at: 0,
    };
    const sql = await this.#host.store();
    await sql`INSERT INTO safe_ops_operations ${sql(row)} ON CONFLICT (id) DO NOTHING`;
  }

  /** Those of these ids that have no record. */
  async unknown(ids: readonly string[]): Promise<string[]> {
    const sql = await this.#host.store();
    const rows = await sql<
      Pick<Row, 'id'>[]
    >`SELECT id FROM safe_ops_operations WHERE id IN ${sql([...ids])}`;
    const known = new Set(rows.map(({ id }) => id));
    return ids.filter((id) => !known.has(id));
  }

  /** The operation with this id, or a `ToolError`. */
  async get(id: string, user?: User): Promise<Operation> {
    const sql = await this.#host.store();
    const [row] = /^[\w-]+$/.test(id)
      ? await sql<Row[]>`SELECT * FROM safe_ops_operations WHERE id = ${id}`
      : [];
    if (row && (!user?.authenticated || row.owner === user.name)) return toOperation(row);
    throw new ToolError(
      `There is no operation ${JSON.stringify(id.slice(0, 60))}. list_operations gives their ids.`,
    );
  }

  /** The operations that pass a filter, read a page at a time. */
  async *newestFirst({ user, after, inTrash }: Filter = {}): AsyncGenerator<Operation> {
    let [time, id] = [after?.startedAt ?? Number.MAX_SAFE_INTEGER, after?.id ?? ''];
    for (;;) {
      const sql = await this.#host.store();
      const rows = await sql<Row[]>`
        SELECT * FROM safe_ops_operations WHERE (started_at, id) < (${time}, ${id})
          ${user?.authenticated ? sql`AND owner = ${user.name}` : sql``}
          ${inTrash ? sql`AND in_trash = 1` : sql``}
        ORDER BY started_at DESC, id DESC LIMIT ${PAGE}`;
      yield* rows.map(toOperation);
      const last = rows[PAGE - 1];
      if (!last) return;
      [time, id] = [Number(last.started_at), last.id];
      // SQLite answers at once, so awaiting it lets no other call in.
      await new Promise(setImmediate);
    }
  }
}
