import { expandHome, ToolError } from '@askfirst/core';
import type { Bounds } from '../bounds/bounds.ts';
import { checkLength, isNameTooLong } from '../bounds/sizes.ts';
import { EntryError } from '../disk/errors.ts';
import { composed, isWithin, relativeIfWithin, shown, splitPath, under } from '../disk/names.ts';
import type { Pace } from '../disk/pace.ts';
import { listed } from '../disk/problems.ts';
import { Resolver } from '../disk/resolver.ts';
import { spelledPath } from '../disk/spelled.ts';
import { type Named, namedAround, namedTree, relativePath } from '../select/named.ts';

/** The arguments that say where things go. */
export interface MoveRequest {
  readonly to?: string | undefined;
  readonly flatten: boolean;
  readonly moves?: readonly { readonly from: string; readonly to: string }[] | undefined;
  readonly paths?: readonly string[] | undefined;
}

/** Where a call sends each entry. */
export interface Targets {
  /** The real path of the folder that new paths are relative to. */
  readonly destination: string;
  /** For a list, the paths that it names. */
  readonly paths?: string[];
  /** The same as a tree. No new path may lead through one of them. */
  readonly named?: Named;
  /** The destination, by its path under the directory, if it lies there. */
  readonly inside?: string | undefined;
  /** An entry's new path: absolute, or relative to the destination. */
  of(path: string): string;
}

/** A path as it was given, made absolute. Links in it are still to be resolved. */
function given(text: string, directory: string): string {
  if (text.trim() === '' || text.includes('\0'))
    throw new ToolError(`\`to\` ${JSON.stringify(text)} is not a path. Say where to move to.`);
  if (/^(\/|~\/|~$)/.test(text)) return spelledPath(expandHome(text));
  // `node:path` would replace the bytes of `directory` that are not UTF-8.
  let path = directory;
  for (const name of text.split('/')) {
    if (name === '..') path = splitPath(path)[0] || '/';
    else if (name !== '' && name !== '.') path = under(path, name);
  }
  return spelledPath(path);
}

function realTargetFolder(path: string, bounds: Bounds, resolver: Resolver): string {
  const resolution = resolver.resolve(path);
  const { real, missing } = resolution;
  checkLength(real, 'to');
  if (missing.some(isNameTooLong))
    throw new ToolError(`A name in ${listed(shown(real))} is too long for a folder. Give a shorter one.`);
  bounds.checkHolds(real);
  const protectedPath = bounds.protection.around(real) ?? bounds.protection.linkOnTheWay(resolution);
  if (protectedPath)
    throw new ToolError(`${shown(protectedPath)} is protected, so nothing can be moved into it.`);
  return real;
}

function intoFolder(to: string, flatten: boolean, directory: string, bounds: Bounds): Targets {
  checkLength(to, 'to');
  const destination = realTargetFolder(given(to, directory), bounds, new Resolver());
  if (destination === directory && !flatten) {
    throw new ToolError(
      '`to` is `directory` itself, so nothing would move. Name another folder, or pass `flatten: true` to gather files at the top.',
    );
  }
  const isInside = destination !== directory && isWithin(destination, directory);
  return {
    destination,
    inside: isInside ? relativeIfWithin(directory, destination) : undefined,
    of: (path) => (flatten ? splitPath(path)[1] : path),
  };
}

async function byList(
  moves: NonNullable<MoveRequest['moves']>,
  directory: string,
  bounds: Bounds,
  pace: Pace,
): Promise<Targets> {
  const targets = new Map<string, (name: string) => string>();
  const folders = new Map<string, string>();
  const resolver = new Resolver();
  for (const { from, to } of moves) {
    if (pace.overdue()) await pace.pause();
    const path = relativePath(from, directory, 'moves');
    if (targets.has(path))
      throw new ToolError(`${JSON.stringify(from)} is in \`moves\` twice. Give it one new name.`);
    const whole = given(to, directory);
    const [folder, newName] = /(^|\/)\.{0,2}$|^~$/.test(to) ? [whole] : splitPath(whole);
    const real = folders.get(folder) ?? realTargetFolder(folder || '/', bounds, resolver);
    folders.set(folder, real);
    targets.set(path, (name) => relativeIfWithin(directory, under(real, newName ?? name)));
  }
  const paths = [...targets.keys()];
  const named = namedTree(paths, directory);
  for (const path of paths) {
    const above = namedAround(named, splitPath(path)[0]);
    if (above === undefined) continue;
    throw new ToolError(
      `\`moves\` has both ${shown(above)} and ${shown(path)}, which lies in it. A folder moves whole: use two calls.`,
    );
  }
  // A name can be given in either Unicode form, or as a result shows it.
  const spelled = new Map([...targets].map(([path, target]) => [composed(path), target]));
  return {
    destination: directory,
    paths,
    named,
    of(path) {
      const target = targets.get(path) ?? spelled.get(composed(shown(path))) ?? spelled.get(composed(path));
      if (!target) throw new EntryError('its path is spelled in two ways in `moves`');
      return target(splitPath(path)[1]);
    },
  };
}

/** Checks where a call wants things to go. `directory` is a real path. */
export async function targetsOf(
  { to, flatten, moves, paths }: MoveRequest,
  directory: string,
  bounds: Bounds,
  pace: Pace,
): Promise<Targets> {
  if (moves && (to !== undefined || paths || flatten))
    throw new ToolError(
      '`moves` gives each old and new name, so it cannot be combined with `to`, `paths` or `flatten`.',
    );
  if (moves) return byList(moves, directory, bounds, pace);
  if (to === undefined)
    throw new ToolError(
      'Say where to: pass `to`, a folder for the matches, or `moves`, a list of {from, to}.',
    );
  return intoFolder(to, flatten, directory, bounds);
}
