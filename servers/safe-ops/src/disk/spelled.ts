import { lstatSync, readdirSync } from 'node:fs';
import { explain } from './errors.ts';
import { composed, decodeName, native, shown, under } from './names.ts';

/** The name in a folder that is meant by `name`, or `undefined` if the folder cannot be read. */
function nameMeant(folder: string, name: string): string | undefined {
  try {
    if (lstatSync(native(under(folder, name)), { throwIfNoEntry: false })) return name;
  } catch (error) {
    // A name can be too long for the disk once it is spelled out.
    explain(error);
  }
  try {
    const names = readdirSync(native(folder), 'buffer').map(decodeName);
    const [meant, another] = names.filter((each) => composed(shown(each)) === composed(name));
    return meant === undefined || another !== undefined ? name : meant;
  } catch (error) {
    // Whoever opens the path says what is wrong with it.
    explain(error);
    return undefined;
  }
}

/**
 * The absolute path that is meant by one that may be copied from a result, where `shown` spelled out
 * some of its names. As in `paths`, an entry of exactly the given name comes first.
 */
export function spelledPath(path: string): string {
  if (!path.includes('\\')) return path;
  const names = path.split('/').slice(1);
  let folder = '/';
  for (const [depth, name] of names.entries()) {
    const meant = nameMeant(folder, name);
    if (meant === undefined) return under(folder, names.slice(depth).join('/'));
    folder = under(folder, meant);
  }
  return folder;
}
