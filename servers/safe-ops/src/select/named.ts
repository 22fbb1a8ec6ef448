import { ToolError } from '@askfirst/core';
import { composed, isWithin, shown } from '../disk/names.ts';

/** Literal paths as a tree of their components. */
export interface Named {
  /** A path ends here, rather than only passing through. */
  wanted: boolean;
  readonly children: Map<string, Named>;
}

/** A literal path as one under `directory`, with no `.`, `..` or empty components. */
export function relativePath(path: string, directory: string, argument = 'paths'): string {
  const inside =
    path.startsWith('/') && isWithin(path, directory) ? `.${path.slice(directory.length)}` : path;
  const names = inside.split('/').filter((name) => name !== '' && name !== '.');
  if (inside.startsWith('/') || names.length === 0 || names.includes('..') || path.includes('\0')) {
    throw new ToolError(
      `${JSON.stringify(path)} in \`${argument}\` does not name something inside ${shown(directory)}. Give paths relative to that folder, with no "..".`,
    );
  }
  return names.join('/');
}

/** Arranges literal paths for a walk to follow. */
export function namedTree(paths: readonly string[], directory: string): Named {
  const top: Named = { wanted: false, children: new Map() };
  for (const path of paths) {
    let node = top;
    for (const name of relativePath(path, directory).split('/')) {
      const child = node.children.get(name) ?? { wanted: false, children: new Map() };
      node.children.set(name, child);
      node = child;
    }
    node.wanted = true;
  }
  return top;
}

/** The first of a tree's paths that is `path` or a folder above it. */
export function namedAround(tree: Named, path: string): string | undefined {
  const names = path.split('/');
  let node: Named | undefined = tree;
  for (const [depth, name] of names.entries()) {
    node = node.children.get(name);
    if (!node) break;
    if (node.wanted) return names.slice(0, depth + 1).join('/');
  }
  return undefined;
}

/** What two spellings of one name ask for together. */
function merged(a: Named | undefined, b: Named): Named {
  if (!a) return b;
  const children = new Map(a.children);
  for (const [name, child] of b.children) children.set(name, merged(children.get(name), child));
  return { wanted: a.wanted || b.wanted, children };
}

/**
 * Finds the entries that `named` means: those of exactly that name, or else the one that is shown
 * that way, in either Unicode form. The rest go to `onMissing`.
 */
export function findNamed(
  named: Named,
  entries: readonly string[],
  onMissing: (name: string) => void,
): Map<string, Named> {
  const names = new Set(entries);
  const found = new Map<string, Named>();
  let spelled: Map<string, string[]> | undefined;
  for (const [given, child] of named.children) {
    let name: string | undefined = given;
    if (!names.has(given)) {
      spelled ??= Map.groupBy(names, (each) => composed(shown(each)));
      const candidates = spelled.get(composed(given)) ?? [];
      name = candidates.length === 1 ? candidates[0] : undefined;
    }
    if (name === undefined) onMissing(given);
    else found.set(name, merged(found.get(name), child));
  }
  return found;
}
