import { lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';

const MOST_LINKS = 40;
const OWN_PROCESS = /^\/(proc\/(thread-)?self|dev\/fd)$/;

/** Some servers take a name in another Unicode form for the file that is there, and others make a new one. */
function checkSpelling(folder: string, name: string): void {
  if (/^[ -~]*$/.test(name) || !lstatSync(folder, { throwIfNoEntry: false })) return;
  if (readdirSync(folder).some((entry) => entry.normalize() === name.normalize()))
    throw new Error(`${folder} holds ${name} in another Unicode form`);
}

/** Where the system would end up. Unlike `realpath`, it follows a link to a file that is yet to be made. */
function follow(path: string): string {
  const ahead = path.split('/');
  let at = '/';
  let links = 0;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    const next = name === '..' ? dirname(at) : join(at, name);
    if (OWN_PROCESS.test(next)) throw new Error(`${path} is another place for the server than for the guard`);
    const found = lstatSync(next, { throwIfNoEntry: false });
    if (found?.isSymbolicLink()) {
      if (++links > MOST_LINKS) throw new Error(`${path} has a loop of links`);
      const target = readlinkSync(next);
      if (isAbsolute(target)) at = '/';
      ahead.unshift(...target.split('/'));
    } else if (found) {
      // On a disk that ignores case, this gives the name as it is stored.
      at = process.platform === 'darwin' ? realpathSync.native(next) : next;
    } else {
      checkSpelling(at, name);
      at = next;
    }
  }
  return at;
}

/** The real place of a path. It throws if servers may disagree about it. */
export function locate(path: string): string {
  if (!isAbsolute(path)) throw new Error(`${path} is not an absolute path`);
  const place = follow(path);
  // Some servers drop `link/..` from the text, while the system follows the link first.
  if (path.includes('..') && place !== follow(resolve(path)))
    throw new Error(`${path} has ".." after a link, which servers read in different ways`);
  return place;
}

/** Whether `path` is `folder` or lies under it. It throws if that cannot be told. */
export function within(path: string, folder: string): boolean {
  return `${locate(path)}/`.startsWith(join(locate(folder), '/'));
}

/** Whether the last part of a path, or of where its links lead, fits a glob. Case does not count. */
export function named(path: string, glob: string): boolean {
  const fits = (text: string): boolean =>
    new Bun.Glob(glob.toLowerCase()).match(basename(text).toLowerCase());
  return fits(resolve('/', path)) || (isAbsolute(path) && fits(locate(path)));
}

/** The real places of those of `paths` that can be told. */
export function locatable(paths: readonly string[]): string[] {
  return paths.flatMap((path) => {
    try {
      return locate(path);
    } catch {
      return [];
    }
  });
}
