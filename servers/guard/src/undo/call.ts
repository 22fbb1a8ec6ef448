import { ToolError, type ToolResult } from '@askfirst/core';
import type { Guarded } from '../guarded.ts';
import type { Effect } from '../profiles/effect.ts';
import { CHANGING } from '../profiles/roles.ts';
import { type Kept, keeperOf } from './keeper.ts';
import type { Change } from './state.ts';

/** How much of a call can be undone, and if not all, why. */
export interface Undoability {
  readonly extent: 'all' | 'files' | 'none';
  readonly why?: string;
}

function whyNotLocal({ uses }: Effect): string {
  return uses.some(({ role }) => CHANGING.includes(role))
    ? "the guard cannot be sure that its paths are this machine's files"
    : 'the guard keeps only local files that a profile names';
}

/** Keeps a call's files once ahead of the call, to learn whether that can be done. */
export function rehearse({ host, source }: Guarded, effect: Effect): Kept {
  return effect.local
    ? keeperOf(host).rehearse(effect, source.undo)
    : { scopes: [], gap: whyNotLocal(effect) };
}

export function undoabilityOf({ kind, sure }: Effect, { gap }: Kept): Undoability {
  if (gap) return { extent: 'none', why: gap };
  if (kind === 'files' && sure) return { extent: 'all' };
  return {
    extent: 'files',
    why: kind === 'files' ? 'its profile does not know every argument' : 'it may do more than change files',
  };
}

/** Keeps what a call is about to change, sends it, and notes what it changed. `objection` can stop it before it is sent. */
export async function sendKept(
  { host, source }: Guarded,
  effect: Effect,
  call: Pick<Change, 'line' | 'tool' | 'session'>,
  objection: (kept: Kept) => string | undefined,
  send: () => Promise<ToolResult>,
): Promise<ToolResult> {
  const keeping = effect.local ? keeperOf(host).keep(effect, source.undo, call) : { scopes: [], end() {} };
  try {
    const why = objection(keeping);
    if (why) throw new ToolError(`Nothing ran: ${why}. Call again to ask anew.`, { status: 'conflict' });
    const result = await send();
    keeping.end();
    return result;
  } catch (error) {
    // A server that has not answered may still be writing.
    if (error instanceof ToolError && error.outcome?.status !== 'outcome_unknown') keeping.end();
    throw error;
  }
}
