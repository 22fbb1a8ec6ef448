import { relative } from 'node:path';
import { shorten } from '@askfirst/core';
import type { Common } from '../config/sources.ts';
import type { Flow } from '../flow/facts.ts';
import { flowOf } from '../flow/flow.ts';
import type { Memory } from '../flow/memory.ts';
import type { Decision } from '../rules/policy.ts';
import { aliasesIn, namesPower } from '../rules/power.ts';
import { locatable } from '../rules/within.ts';
import { isUnder } from '../undo/state.ts';
import { type ClientCall, localUser } from './tools.ts';

/** What would switch the hook off, or answer its question. */
const SELF =
  /\baskfirst(-guard)?(\/main\.cjs)? .{0,200}?\b(approver?|inbox|trust|hook|unwrap|uninstall|undo)\b|\.claude\/settings|\.codex\/(hooks|config)/i;
/** Claude Code keeps its plans and its checkouts beside its settings, and they have no such power. */
const WORKPLACE = /^(.*\/)?\.claude\/(plans|worktrees\/[^/]+)\/(?!.*\.\.)/;

/** Why a call that changes the guard, the client's settings or the like has to ask. `own` holds the guard's own places. */
function whyPowerful(
  { written, command = '', place }: ClientCall,
  own: readonly string[],
  outside: boolean,
): string[] {
  const paths = [...written, ...locatable(written)];
  const isOwn = (path: string): boolean => SELF.test(path) || own.some((one) => isUnder(path, one));
  if (paths.some(isOwn) || SELF.test(command) || own.some((one) => command.includes(one)))
    return ['It may change the guard or its hooks, or answer in your place.'];
  if (!outside || paths.length === 0) return [];
  const aliases = aliasesIn(place.project);
  const powerful = paths.find(
    (path) =>
      namesPower(
        (isUnder(path, place.project) ? relative(place.project, path) : path).replace(WORKPLACE, ''),
        [],
      ) || aliases.some((alias) => isUnder(path, alias)),
  );
  return powerful
    ? [`The agent has read outside text, and ${shorten(powerful, 60)} decides what runs or holds keys.`]
    : [];
}

/** Judges a client's call by the same flow and rules as a relayed one. It changes nothing. */
export function judgeClientCall(
  memory: Memory,
  call: ClientCall,
  { vouch }: Common,
  own: readonly string[],
  granted: readonly string[] = [],
): { flow: Flow; decision: Decision } {
  const followed = flowOf(memory, call, { config: vouch, granted });
  const flow = { ...followed, concerns: [...followed.concerns, ...whyPowerful(call, own, followed.outside)] };
  return { flow, decision: call.tool.policy.decide(call.args, localUser(), call.effect, flow) };
}
