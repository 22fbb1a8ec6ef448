import { parseDuration, ToolError } from '@askfirst/core';
import { type Matcher, matcher, readingsOf } from '../bounds/globs.ts';
import { checkExclusions } from '../bounds/sizes.ts';
import { composed, shown } from '../disk/names.ts';

/** What a call asks for, as it was given. */
export interface Request {
  readonly pattern: string;
  readonly paths?: readonly string[] | undefined;
  readonly exclude?: readonly string[] | undefined;
  readonly older_than?: string | undefined;
  readonly project_older_than?: string | undefined;
  readonly larger_than?: string | undefined;
  readonly include_hidden: boolean;
  readonly folders: boolean;
}

/** A request, ready to test entries with. An entry has to meet all of it. */
export interface Criteria {
  readonly matches: Matcher;
  readonly excludes: Matcher;
  /** Whether a part of the pattern means this name, rather than any name. */
  readonly spellsOut: (name: string) => boolean;
  readonly hidden: boolean;
  readonly files: boolean;
  readonly folders: boolean;
  /** Whether something last modified at this time, of this size, is old and large enough. */
  readonly admits: (modified: number, bytes: number) => boolean;
}

/** Bytes in a size such as `100MB` (powers of 1,000) or `1.5 GiB` (of 1,024). */
export function parseSize(text: string): number {
  const found = /^(\d{1,18}(?:\.\d+)?) ?(?:([kmgtp])(i)?)?b?$/i.exec(text.trim());
  if (!found) {
    throw new ToolError(
      `${JSON.stringify(text.slice(0, 40))} is not a size. Give a number and a unit (B, kB, MB, GB, TB, KiB, MiB or GiB), such as "100MB" or "1.5GB".`,
    );
  }
  const [, number, prefix, binary] = found;
  const power = prefix ? 'kmgtp'.indexOf(prefix.toLowerCase()) + 1 : 0;
  return Math.round(Number(number) * (binary ? 1024 : 1000) ** power);
}

/** Checks a request and compiles it. The path `avoided` counts as excluded. */
export function criteriaOf(request: Request, now: number, avoided?: string): Criteria {
  const { pattern, older_than, larger_than, folders } = request;
  const matches = matcher(pattern, 'pattern');
  const onlyFolders = pattern.endsWith('/');
  if (onlyFolders && !folders)
    throw new ToolError(
      'A `pattern` that ends in "/" matches only folders. Pass `folders: true`, or drop the slash.',
    );
  const before = older_than === undefined ? Number.POSITIVE_INFINITY : now - parseDuration(older_than);
  const above = larger_than === undefined ? -1 : parseSize(larger_than);
  checkExclusions(request.exclude ?? []);
  const exclusions = (request.exclude ?? [])
    .flatMap((glob) => readingsOf(glob, '`exclude`'))
    .map((glob) => matcher(glob, 'exclude'));
  // Keeping "a [1].txt", or a name copied from a result, must keep that file, whatever it means as a glob.
  const literal = new Set(request.exclude?.map((glob) => composed(glob).replace(/\/$/, '')));
  const isNamed = (text: string): boolean =>
    literal.has(composed(text)) || literal.has(composed(shown(text)));
  const parts = pattern
    .split('/')
    .filter((part) => /[^*.]/.test(part))
    .map((part) => new Bun.Glob(composed(part)));
  return {
    matches,
    excludes: (path, name) =>
      path === avoided ||
      (exclusions.length > 0 &&
        (exclusions.some((excluded) => excluded(path, name)) || [path, `./${path}`, name].some(isNamed))),
    spellsOut: (name) => parts.some((part) => part.match(composed(name))),
    hidden: request.include_hidden || request.paths !== undefined,
    files: !onlyFolders,
    folders,
    admits: (modified, bytes) => modified < before && bytes > above,
  };
}
