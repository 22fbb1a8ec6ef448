import type { Source } from '../config/sources.ts';
import type { Effect } from '../profiles/effect.ts';
import { CHANGING } from '../profiles/roles.ts';
import { locate } from '../rules/within.ts';
import { repositoryOf } from '../undo/git.ts';

/**
 * What a write may change, so that no other write comes between a preview's check or a snapshot and its call. In
 * doubt that is the whole server, and for a path that cannot be placed, any file.
 */
export function targetsOf({ address, place }: Source, { uses }: Effect): string[] {
  const changed = uses.filter(({ role, value }) => CHANGING.includes(role) && value.length < 4096);
  if (changed.length === 0 || 'url' in address) return [place];
  return changed.flatMap(({ role, value }) => {
    try {
      const named = locate(value);
      const found = role === 'folder' || role === 'repository' ? (repositoryOf(named)?.top ?? named) : named;
      return [found, place + found];
    } catch {
      return ['/', place];
    }
  });
}
