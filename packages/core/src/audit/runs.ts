import type { SQL } from 'bun';
import { ToolError } from '../errors.ts';
import { HEARTBEAT_MS, hasDied, processName } from '../process/identity.ts';
import { type Repeating, repeat } from '../process/repeat.ts';
import { lockHead } from '../store/chain.ts';
import type { Execute } from '../store/connection.ts';
import type { Store } from '../store/store.ts';
import { searchable } from '../text/names.ts';

const POLL_MS = 15;
/** A run whose process cannot be watched is given up after this long. */
export const ABANDONED_AFTER_MS: number = 24 * 3_600_000;

/** A change that has a `started` line, and no ending yet. */
export interface Run {
  /** The number of that line, once it is written. */
  line: number;
  /** Whether an earlier run may be in its way. */
  mayWait: boolean;
  /** Its plan, if one is stored. */
  readonly plan: string | undefined;
  readonly targets: readonly string[] | undefined;
  readonly alone: boolean;
}

/** A run as it is stored, in the same transactions as its lines. */
export interface RunRow {
  line: number | string;
  plan: string | null;
  targets: string | null;
  alone: number;
  runner: string | null;
  /** Work that was handed over gives no sign of life. */
  beat_at: number | string | null;
  started_at: number | string;
}

/** Whether two changes touch the same thing. Disks may ignore case and Unicode forms, so this does. */
export function overlap(some: readonly string[], others: readonly string[]): boolean {
  const fold = (target: string): string => searchable(target).replace(/\/?$/, '/');
  const folded = others.map(fold);
  return some.map(fold).some((one) => folded.some((other) => one.startsWith(other) || other.startsWith(one)));
}

/** Whether nobody is left to record how a run ends. */
export function isAbandoned({ runner, beat_at, started_at }: RunRow): boolean {
  if (hasDied(runner ?? undefined, beat_at === null ? undefined : Number(beat_at))) return true;
  return beat_at === null && Date.now() - Number(started_at) > ABANDONED_AFTER_MS;
}

const INSERT_RUN = 'INSERT INTO askfirst_runs VALUES ($1, $2, $3, $4, $5, $6, $7)';
let ownName: string | undefined;

/** Stores a run with its `started` line. */
export function openRun(execute: Execute, run: Run, line: number): unknown {
  run.line = line;
  const { plan = null, targets, alone } = run;
  const now = Date.now();
  ownName ??= processName();
  return execute(
    INSERT_RUN,
    line,
    plan,
    targets ? JSON.stringify(targets) : null,
    Number(alone),
    ownName,
    now,
    now,
  );
}

/** From now on a run lives as long as the process `pid`, and ends with its plan. */
export async function handOver(
  sql: SQL,
  { line }: Run,
  plan: string,
  pid: number | undefined,
): Promise<void> {
  const runner = pid === undefined ? null : processName(pid);
  await sql`UPDATE askfirst_runs SET plan = ${plan}, runner = ${runner}, beat_at = NULL WHERE line = ${line}`;
}

/** The runs of this process. */
export class Runs {
  readonly #store: Store;
  readonly #lines = new Set<number>();
  #heartbeat: Repeating | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Shows other processes that a run is alive, until the result is disposed of. */
  keepAlive({ line }: Run): Disposable {
    this.#lines.add(line);
    this.#heartbeat ??= repeat(HEARTBEAT_MS, () => this.#beat());
    return { [Symbol.dispose]: () => void this.#lines.delete(line) };
  }

  /** Waits for the earlier runs on the same targets, where either must be alone. The trail is the queue. */
  async turnOf({ line, targets = [], alone }: Run, signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await Bun.sleep(POLL_MS)) {
      const sql = await this.#store.open();
      const earlier = await sql<RunRow[]>`
        SELECT * FROM askfirst_runs WHERE line < ${line} AND targets IS NOT NULL AND alone >= ${alone ? 0 : 1}`;
      if (!earlier.some((row) => overlap(targets, JSON.parse(row.targets ?? '')) && !isAbandoned(row)))
        return;
    }
    throw new ToolError('Nothing ran: the call was cancelled while it waited for another change.');
  }

  async #beat(): Promise<void> {
    const lines = [...this.#lines];
    if (lines.length === 0) {
      void this.#heartbeat?.stop();
      this.#heartbeat = undefined;
      return;
    }
    await this.#store.batch(async (execute) => {
      // Whoever changes several runs locks the trail first, so none of them can deadlock.
      await lockHead(this.#store, execute);
      const beat = 'UPDATE askfirst_runs SET beat_at = $1 WHERE line = $2 AND beat_at IS NOT NULL';
      await Promise.all(lines.map((line) => execute(beat, Date.now(), line)));
    }, false);
  }
}
