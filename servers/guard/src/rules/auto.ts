import { homedir } from 'node:os';
import type { GateContext } from '@askfirst/core';
import type { Source } from '../config/sources.ts';
import type { Guarded } from '../guarded.ts';
import type { Effect } from '../profiles/effect.ts';
import { CHANGING, type Use } from '../profiles/roles.ts';
import { rootsOf } from '../profiles/roots.ts';
import { rehearse } from '../undo/call.ts';
import type { Kept } from '../undo/keeper.ts';
import { scopesOf } from '../undo/scopes.ts';
import { gitScopeOf, isUnder } from '../undo/state.ts';
import type { Decision } from './policy.ts';
import { aliasesIn, givesPower, namesPower, ownPlaces } from './power.ts';
import { locatable } from './within.ts';

/** Leave for a call to run with no question. */
export interface Unasked {
  /** Its basis, for the trail. */
  readonly waive: string;
  /** Looks at the snapshot that is taken just before the call, and may say why it must not run after all. */
  objection(kept: Kept): string | undefined;
}

/** Whether all that a call changes lies in these folders. Clients start servers in `/` or the home folder, which are no project. */
function liesIn({ scopes }: Kept, folders: readonly string[]): boolean {
  const [home = '/'] = locatable([homedir()]);
  const projects = locatable(folders).filter((folder) => !isUnder(home, folder));
  return scopes.every(({ path, top = path }) => projects.some((folder) => isUnder(top, folder)));
}

/** Whether a call may change a place that gives an agent more power. Staging and branching do not, though git notes them in `.git`. */
function touchesPower(
  uses: readonly Use[],
  { scopes, snapshot, incoming = [] }: Kept,
  own: readonly string[],
): boolean {
  const named = uses.filter(({ role }) => CHANGING.includes(role));
  if (named.some(({ role, value }) => givesPower(value, role === 'repository' ? [] : own))) return true;
  if (scopes.some(({ kind, path }) => kind === 'worktree' && namesPower(path, [...own, ...aliasesIn(path)])))
    return true;
  return [...(snapshot?.states.keys() ?? []), ...incoming].some(
    (path) => namesPower(path, []) && !gitScopeOf(path, scopes),
  );
}

/** Whether `--auto` has a say: a profile knows that the call only reads, or changes only this disk's files. */
function isCandidate(
  { mode, trustHints }: Source,
  { unruled }: Decision,
  { sure, kind, local }: Effect,
): boolean {
  return (
    mode === 'auto' && unruled === true && sure && (kind === 'read' ? trustHints : kind === 'files' && local)
  );
}

function objectionTo(
  kept: Kept,
  { uses }: Effect,
  folders: readonly string[],
  own: readonly string[],
): string | undefined {
  if (kept.gap) return `it cannot be undone, because ${kept.gap}`;
  return liesIn(kept, folders) && !touchesPower(uses, kept, own)
    ? undefined
    : 'its paths lead elsewhere by now';
}

/** What `autoOf` would find, if the call's files could be kept. This keeps nothing. */
export function wouldRunUnasked(
  source: Source,
  decision: Decision,
  effect: Effect,
  folders: readonly string[],
  own: readonly string[],
): boolean {
  if (!isCandidate(source, decision, effect)) return false;
  try {
    return effect.kind === 'read' || !objectionTo({ scopes: scopesOf(effect.uses) }, effect, folders, own);
  } catch {
    return false;
  }
}

/** What `--auto` makes of a call that would otherwise ask. */
export async function autoOf(
  guarded: Guarded,
  decision: Decision,
  effect: Effect,
  ctx: GateContext,
): Promise<Unasked | undefined> {
  const { source, host } = guarded;
  if (!isCandidate(source, decision, effect)) return undefined;
  if (effect.kind === 'read')
    return { waive: 'Auto: by its profile it only reads.', objection: () => undefined };

  const folders = [process.cwd()];
  const own = ownPlaces([host.stateDir, source.configFile]);
  const objection = (kept: Kept): string | undefined => objectionTo(kept, effect, folders, own);
  const kept = rehearse(guarded, effect);
  // On HTTP a client's roots are on its own machine, and any caller could name any folder.
  const needsRoots = host.transport !== 'http' && !kept.gap && !liesIn(kept, folders);
  if (needsRoots) folders.push(...(await rootsOf(ctx)));
  // Once a person has been asked, their answer decides, even if the disk has changed meanwhile.
  const mayRun = await ctx.once('auto', () => !objection(kept));
  return mayRun ? { waive: 'Auto: it can be undone.', objection } : undefined;
}
