import { existsSync } from 'node:fs';
import type { Host } from '@askfirst/core';
import { resolved } from '../disk/resolver.ts';

/** Which store recorded an operation. It names a place, so a store that is lost and made anew keeps its mark. */
export interface StoreMark {
  readonly stateDir: string;
  /** A digest of `--store`, without its password. */
  readonly store: string;
}

/** The mark of a server's store. */
export function markOf({
  stateDir,
  stateEnvironment,
}: Pick<Host, 'stateDir' | 'stateEnvironment'>): StoreMark {
  const { XDG_STATE_HOME: _stateHome, ...settings } = stateEnvironment;
  const store = Object.values(settings)
    .join()
    .replace(/:[^/]*(?=@)|\?.*/g, '');
  return { stateDir: resolved(stateDir), store: Bun.SHA256.hash(store, 'hex').slice(0, 16) };
}

/**
 * Whether an operation may still be on another store's record. A store whose state folder has gone is lost, and
 * with `isAskedFor` so is one that this state folder was once used with.
 */
export function isOfOtherStore(theirs: StoreMark | undefined, own: StoreMark, isAskedFor: boolean): boolean {
  if (!theirs) return false;
  if (resolved(theirs.stateDir) !== own.stateDir) return existsSync(theirs.stateDir);
  return theirs.store !== own.store && !isAskedFor;
}
