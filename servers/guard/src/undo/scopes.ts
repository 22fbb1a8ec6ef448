import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { CHANGING, type Use } from '../profiles/roles.ts';
import { locate } from '../rules/within.ts';
import { statOf } from './disk.ts';
import { repositoryOf } from './git.ts';
import { isUnder, type Scope } from './state.ts';

function scopesFor({ role, value }: Use): Scope[] {
  const path = locate(value);
  const repository = role === 'folder' || role === 'repository' ? repositoryOf(path) : undefined;
  if (repository) {
    const { top, index, state } = repository;
    const own = state.map((part): Scope => ({ path: part, kind: part === index ? 'index' : 'git', top }));
    return role === 'folder' ? [{ path: top, kind: 'worktree', top }, ...own] : own;
  }
  if (role === 'repository') throw new Error(`${path} is in no git repository`);
  if (role === 'folder' && isUnder(homedir(), path)) throw new Error(`${path} holds the whole home folder`);
  const scopes: Scope[] = [{ path, kind: 'tree' }];
  // Some servers act on a link, and others on what it leads to.
  const link = join(locate(dirname(value)), basename(value));
  if (link !== path) scopes.push({ path: link, kind: 'entry' });
  for (let above = dirname(path); !statOf(above); above = dirname(above))
    scopes.push({ path: above, kind: 'entry' });
  return scopes;
}

/** The parts of the disk that a call may change. It throws if a path cannot be placed. */
export function scopesOf(uses: readonly Use[]): Scope[] {
  return uses.filter(({ role }) => CHANGING.includes(role)).flatMap(scopesFor);
}
