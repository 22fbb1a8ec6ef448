import type { Execute } from '../store/connection.ts';
import type { Store } from '../store/store.ts';
import { storable } from '../text/printable.ts';

/** Who works in a session, and where. */
export interface SessionFacts {
  readonly user: string;
  /** The folder that the agent works in. A server on HTTP knows none. */
  readonly project: string | undefined;
  /** The command that starts this server, where it is this user's own. */
  readonly program: readonly string[] | undefined;
}

/** A session that has a line in the trail. */
export interface Session extends SessionFacts {
  readonly id: string;
  readonly firstLine: number;
  readonly startedAt: number;
  /** When it was last at work, to within some seconds. */
  readonly lastAt: number;
}

interface SessionRow {
  id: string;
  owner: string;
  project: string | null;
  program: string | null;
  first_line: number | string;
  started_at: number | string;
  last_at: number | string;
}

const RESTAMP_MS = 10_000;
const MOST_OPEN = 10_000;
const STAMP = `INSERT INTO askfirst_sessions VALUES ($1, $2, $3, $4, $5, $6, $7)
  ON CONFLICT (id) DO UPDATE SET last_at = excluded.last_at, program = excluded.program`;

function toSession(row: SessionRow): Session {
  return {
    id: row.id,
    user: row.owner,
    project: row.project ?? undefined,
    program: row.program === null ? undefined : JSON.parse(row.program),
    firstLine: Number(row.first_line),
    startedAt: Number(row.started_at),
    lastAt: Number(row.last_at),
  };
}

/** The sessions of a store. One gets its row with its first line, so a session that only reads leaves nothing. */
export class Sessions {
  readonly #store: Store;
  readonly #open = new Map<string, SessionFacts & { storedAt: number }>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** Makes a session of this process known. */
  enter(id: string, facts: SessionFacts): void {
    if (this.#open.has(id)) return;
    if (this.#open.size >= MOST_OPEN) this.#open.delete(this.#open.keys().next().value as string);
    this.#open.set(id, { ...facts, storedAt: 0 });
  }

  /** Notes, in a line's transaction, that its session is at work. */
  stamp(execute: Execute, id: string, line: number, at: number): unknown {
    const open = this.#open.get(id);
    if (!open || at - open.storedAt < RESTAMP_MS) return undefined;
    const { user, project, program } = open;
    const text = (value: string | undefined): string | null => (value === undefined ? null : storable(value));
    return execute(
      STAMP,
      storable(id),
      storable(user),
      text(project),
      text(JSON.stringify(program)),
      line,
      at,
      at,
    );
  }

  /** Hears that such a transaction has been committed. */
  stored(id: string, at: number): void {
    const open = this.#open.get(id);
    if (open && at - open.storedAt >= RESTAMP_MS) open.storedAt = at;
  }

  async find(id: string | undefined): Promise<Session | undefined> {
    if (id === undefined) return undefined;
    const sql = await this.#store.open();
    const [row] = await sql<SessionRow[]>`SELECT * FROM askfirst_sessions WHERE id = ${storable(id)}`;
    return row && toSession(row);
  }

  /** Those that were last at work before a time, the latest first. */
  async latest(limit: number, before: number = Number.MAX_SAFE_INTEGER): Promise<Session[]> {
    const sql = await this.#store.open();
    const rows = await sql<SessionRow[]>`
      SELECT * FROM askfirst_sessions WHERE last_at < ${before} ORDER BY last_at DESC LIMIT ${limit}`;
    return rows.map(toSession);
  }
}
