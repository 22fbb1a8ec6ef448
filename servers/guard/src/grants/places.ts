import { lstatSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute } from 'node:path';
import type { Effect } from '../profiles/effect.ts';
import type { Use } from '../profiles/roles.ts';
import { givesPower, namesPower } from '../rules/power.ts';
import { locate } from '../rules/within.ts';
import { repositoryOf } from '../undo/git.ts';
import { isUnder } from '../undo/state.ts';

/** Where a call lands. */
export interface Places {
  /** Real folders, of which none lies in another. */
  readonly folders: string[];
  /** The guard's own places in them. */
  readonly avoided: string[];
  /** Web origins, such as `https://example.com`. */
  readonly origins: string[];
  /** Any other destinations, to the letter. */
  readonly recipients: string[];
}

/** Programs disagree about the host of an address that has a user, a backslash or a space before its path. */
const PLAIN_WEB_ADDRESS = /^https?:\/\/[\w.:[\]-]+([/?#]|$)/i;
const HAS_SCHEME = /^\s*([a-z][\w+.-]*:|[/\\])/i;

/** The uses that say where a call lands. Git takes relative paths from its repository, and refuses those outside it. */
export function placedUses({ uses }: Effect): Use[] {
  const inRepository = uses.some(({ role }) => role === 'repository');
  return uses.filter(
    ({ role, value }) =>
      !(
        inRepository &&
        role === 'read' &&
        !isAbsolute(value) &&
        !value.split('/').includes('..') &&
        !namesPower(value, [])
      ),
  );
}

/** The folders that a path counts as being in, or none if no grant may cover it. */
function foldersOf({ role, value }: Use, { kind, sure }: Effect, own: readonly string[]): string[] {
  if (givesPower(value, role === 'repository' ? [] : own)) return [];
  const real = locate(value);
  if (role === 'repository') {
    const top = repositoryOf(real)?.top;
    return top && !givesPower(top, []) ? [top] : [];
  }
  const found = lstatSync(real, { throwIfNoEntry: false });
  if (found?.isDirectory()) {
    if (role === 'read') return [real];
    // What is moved or removed with a folder may give power, whatever the folder's own name.
    if (role !== 'write' || kind !== 'files' || !sure) return [];
  } else if (found && role !== 'read' && (!found.isFile() || found.nlink > 1)) return [];
  // A server may replace a link, or write through it.
  return [dirname(real), locate(dirname(value))];
}

/** Where a call lands, if that can be told and a grant may cover it. `own` holds the guard's own places. */
export function placesOf(effect: Effect, own: readonly string[]): Places | undefined {
  const [folders, origins, recipients] = [new Set<string>(), new Set<string>(), new Set<string>()];
  try {
    for (const use of placedUses(effect)) {
      const { role, value } = use;
      // These have no bounds. A checkout or a reset may rewrite any file of its folder, CI workflows included.
      if (role === 'sql' || role === 'command' || role === 'folder') return undefined;
      if (role !== 'destination') {
        const found = foldersOf(use, effect, own);
        if (found.length === 0 || found.some((folder) => isUnder(locate(homedir()), folder)))
          return undefined;
        for (const folder of found) folders.add(folder);
      } else if (PLAIN_WEB_ADDRESS.test(value)) origins.add(new URL(value).origin);
      else if (HAS_SCHEME.test(value)) return undefined;
      else recipients.add(value);
    }
  } catch {
    return undefined;
  }
  const sorted = [...folders].sort();
  const outermost: string[] = [];
  for (const folder of sorted) if (!outermost.some((outer) => isUnder(folder, outer))) outermost.push(folder);
  const avoided = own.filter((place) => outermost.some((folder) => isUnder(place, folder)));
  return { folders: outermost, avoided, origins: [...origins].sort(), recipients: [...recipients].sort() };
}
