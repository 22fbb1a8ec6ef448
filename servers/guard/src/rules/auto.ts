import { homedir } from 'node:os';
import type { GateContext } from '@askfirst/core';
import type { Guarded } from '../guarded.ts';
import type { Effect } from '../profiles/effect.ts';
import { CHANGING, type Use } from '../profiles/roles.ts';
import { rootsOf } from '../profiles/roots.ts';
import { rehearse } from '../undo/call.ts';
import type { Kept } from '../undo/keeper.ts';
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

/** What `--auto` makes of a call that would otherwise ask. */
export async function autoOf(
  guarded: Guarded,
  decision: Decision,
  effect: Effect,
  ctx: GateContext,
): Promise<Unasked | undefined> {
  const { source, host } = guarded;
  if (source.mode !== 'auto' || !decision.unruled || !effect.sure) return undefined;
  if (effect.kind === 'read')
    return source.trustHints
      ? { waive: 'Auto: by its profile it only reads.', objection: () => undefined }
      : undefined;
  if (effect.kind !== 'files' || !effect.local) return undefined;

  const folders = [process.cwd()];
  const own = ownPlaces([host.stateDir, source.configFile]);
  function objection(kept: Kept): string | undefined {
    if (kept.gap) return `it cannot be undone, because ${kept.gap}`;
    return liesIn(kept, folders) && !touchesPower(effect.uses, kept, own)
      ? undefined
      : 'its paths lead elsewhere by now';
  }
  const kept = rehearse(guarded, effect);
  // On HTTP a client's roots are on its own machine, and any caller could name any folder.
  const needsRoots = host.transport !== 'http' && !kept.gap && !liesIn(kept, folders);
  if (needsRoots) folders.push(...(await rootsOf(ctx)));
  // Once a person has been asked, their answer decides, even if the disk has changed meanwhile.
  const mayRun = await ctx.once('auto', () => !objection(kept));
  return mayRun ? { waive: 'Auto: it can be undone.', objection } : undefined;
}
