import { isAbsolute } from 'node:path';
import { ToolError, type ToolResult } from '@askfirst/core';
import type { Guarded } from '../guarded.ts';
import type { Effect } from './effect.ts';
import { valuesOf } from './roles.ts';

/** For each server, the folder that a call has made its default, and how many such calls have begun and are under way. */
const workdirs = new WeakMap<Guarded, { path: string | undefined; begun: number; open: number }>();

/** The folder that a server takes `.` for, if that is certain. On HTTP users may share a server, or lose theirs. */
export function workdirOf(guarded: Guarded): string | undefined {
  return guarded.host.transport === 'http' ? undefined : workdirs.get(guarded)?.path;
}

/** Sends a call, unless its default folder is another by now, and notes the default that it sets. */
export async function inWorkdir(
  guarded: Guarded,
  effect: Effect,
  send: () => Promise<ToolResult>,
): Promise<ToolResult> {
  if (effect.workdir !== undefined && effect.workdir !== workdirOf(guarded))
    throw new ToolError("Nothing ran: the server's working folder changed meanwhile. Call again.", {
      status: 'conflict',
    });
  const [path] = valuesOf(effect.uses, ['workdir']);
  if (path === undefined) return send();
  const known = workdirs.get(guarded) ?? { path: undefined, begun: 0, open: 0 };
  workdirs.set(guarded, known);
  known.path = undefined;
  const [turn, isFirst] = [++known.begun, ++known.open === 1];
  // One that gets no answer stays open, since it may still take effect.
  const result = await send();
  known.open -= 1;
  if (isFirst && turn === known.begun && !result.isError && isAbsolute(path)) known.path = path;
  return result;
}
