import { hasDied, type ProcessId, processState } from '@askfirst/core';
import { signal } from '../process/shell.ts';
import { withEntry } from './ledger.ts';
import {
  type Attempt,
  type Holder,
  type LedgerEntry,
  type State,
  type StateStore,
  updateState,
} from './state.ts';

/** How often a deployment shows that it is alive. */
export const HEARTBEAT_MS = 3000;
const LEASE_MS = 30_000;

/** A process on this machine is known to have died at once. One elsewhere has died when it falls silent. */
export function isAlive({ process, beatAt }: { process: ProcessId; beatAt: number }): boolean {
  return !hasDied(process, beatAt, LEASE_MS);
}

/** The part of a holder or an entry that says what it set out to do. */
export function attemptOf({ id, kind, version, from, by, reason, approval, startedAt }: Attempt): Attempt {
  return { id, kind, version, from, by, reason, approval, startedAt };
}

/** The state as it stands: a holder that has died is an interrupted deployment in the ledger. */
export function expireLock({ lock, freeze, ledger }: State): State {
  if (!lock || isAlive(lock)) return { lock, freeze, ledger };
  const cause = 'Its process died or fell silent, or could not free its lock.';
  const ending = { status: 'interrupted', changed: true, verified: false, endedAt: lock.beatAt } as const;
  return { lock: undefined, freeze, ledger: withEntry(ledger, { ...attemptOf(lock), ...ending, cause }) };
}

/**
 * Takes the lock if it is free or its holder has died, and if `admits` agrees to the state.
 * The state that comes back names whoever holds it now.
 */
export async function acquire(
  stateStore: StateStore,
  holder: Omit<Holder, 'beatAt'>,
  admits: (state: State) => boolean,
): Promise<State> {
  let watched = false;
  let replaced: Holder | undefined;
  const state = await updateState(stateStore, async (current) => {
    const { lock, freeze, ledger } = expireLock(current);
    // A beat during the watch below proves that the holder lives, whatever its clock says.
    const hasBeaten = watched && current.lock !== undefined && current.lock.beatAt !== replaced?.beatAt;
    if (lock || hasBeaten || !admits({ freeze, ledger })) return undefined;
    replaced = current.lock;
    if (replaced && !watched && processState(replaced.process) !== 'ended') {
      watched = true;
      await Bun.sleep(2.5 * HEARTBEAT_MS);
    }
    return { lock: { ...holder, beatAt: Date.now() }, ledger };
  });
  if (state.lock?.id !== holder.id) return watched ? state : expireLock(state);
  // A holder that hangs must not wake up and carry on. Without its start time, its pid could be another's by now.
  if (replaced?.process.started && processState(replaced.process) === 'running')
    signal(replaced.process.pid, 'SIGKILL');
  return state;
}

/** Changes the lock of deployment `id`. Gives nothing if that no longer holds it. */
export async function updateLock(
  stateStore: StateStore,
  id: string,
  change: Partial<Holder>,
): Promise<Holder | undefined> {
  const { lock } = await updateState(stateStore, (current) =>
    current.lock?.id === id ? { ...current, lock: { ...current.lock, ...change } } : undefined,
  );
  return lock?.id === id ? lock : undefined;
}

/** Frees the lock of deployment `id`, and records how it ended in the same write. */
export async function release(
  stateStore: StateStore,
  id: string,
  entry: LedgerEntry | undefined,
): Promise<void> {
  await updateState(stateStore, ({ lock, ledger }) =>
    lock?.id === id ? { lock: undefined, ledger: entry ? withEntry(ledger, entry) : ledger } : undefined,
  );
}
