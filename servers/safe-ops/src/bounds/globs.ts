import { ToolError } from '@askfirst/core';
import { composed } from '../disk/names.ts';
import { checkLength } from './sizes.ts';

/** Tests an entry by its path under the directory, and by its own name. */
export type Matcher = (path: string, name: string) => boolean;

function problemWith(pattern: string): string | undefined {
  if (pattern.trim() === '') return 'is empty. Use "*" for every name';
  if (pattern.includes('..'))
    return 'has "..", which could reach outside `directory`. Choose another directory, or name the files in `paths`';
  if (pattern.startsWith('/') || pattern.startsWith('~/'))
    return 'is absolute, but patterns are relative to `directory`. Put the folder there';
  if (pattern.startsWith('!'))
    return 'starts with "!", which would match everything else. List what to keep in `exclude`';
  return undefined;
}

/**
 * The ways to read a glob of what to keep. `app/[slug]/*` more likely names a folder than a class of
 * letters, so it keeps both. One that is left open would keep nothing, so it is refused.
 */
export function readingsOf(pattern: string, subject: string): string[] {
  const bare = pattern.replace(/\\./gs, '');
  const unclosed =
    bare.split('{').length > bare.split('}').length || bare.lastIndexOf('[') > bare.lastIndexOf(']');
  if (unclosed && /[*?,]/.test(bare)) {
    throw new ToolError(
      `${subject} ${JSON.stringify(pattern)} opens a "{" or "[" that it never closes. Close it, or put a backslash before it.`,
    );
  }
  return [
    ...new Set([
      pattern,
      pattern.replace(/\\.|[[\]]/gs, (found) => (found.length > 1 ? found : `\\${found}`)),
    ]),
  ];
}

/** A glob with no slash matches a name at any depth; one with a slash, the path from the directory. */
export function matcher(pattern: string, argument: string): Matcher {
  checkLength(pattern, argument);
  const problem = problemWith(pattern);
  if (problem) throw new ToolError(`\`${argument}\` ${JSON.stringify(pattern)} ${problem}.`);
  const source = composed(pattern).replace(/\/+$/, '');
  if (source === '*') return () => true;
  const suffix = /^\*(\.\w+)$/.exec(source)?.[1];
  // The commonest pattern needs no glob engine.
  if (suffix) return (_path, name) => name.endsWith(suffix);
  // What follows "./" is a name, even if it starts with "!".
  const glob = new Bun.Glob(source.replace(/^(\.\/+)+/, '').replace(/^!/, '\\!'));
  return source.includes('/')
    ? (path) => glob.match(composed(path))
    : (_path, name) => glob.match(composed(name));
}
