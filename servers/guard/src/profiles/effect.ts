import { statSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { expandHome } from '@askfirst/core';
import { isRecord } from '@askfirst/core/proxy';
import { EFFECTS, type Preview } from '../config/schema.ts';
import { compile, type Facts, test } from '../rules/expression.ts';
import type { Belief, ToolProfile } from './profile.ts';
import { CHANGING, guessRole, namesFileToWrite, type Reach, type Role, type Use } from './roles.ts';

/** What the guard believes that one call does. */
export interface Effect extends Reach {
  /** A profile knows this server and every argument of the call. Nothing is loosened without this. */
  readonly sure: boolean;
  /** The paths in `uses` are from a profile, and on the guard's own disk. */
  readonly local: boolean;
  /** The client's roots as they were given, if they add to the files that a path may mean. */
  readonly roots: readonly string[] | undefined;
  /** The server's default folder, if a path stands for it. */
  readonly workdir: string | undefined;
  /** It may remove files that git ignores. */
  readonly ignoredToo: boolean;
  /** The git revisions whose files it may put in its folder. */
  readonly revisions: readonly string[];
  /** Nobody outside can write what it gives back. */
  readonly trusted: boolean;
  readonly preview: Preview | undefined;
  readonly warnings: readonly string[];
}

/** The values at a name such as `path` or `files.path`, through any lists on the way. */
function valuesAt(value: unknown, names: readonly string[]): unknown[] {
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, names));
  if (value === undefined || value === null || value === '') return [];
  const [name, ...rest] = names;
  if (name === undefined) return [value];
  return isRecord(value) && Object.hasOwn(value, name) ? valuesAt(value[name], rest) : [];
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** Every file that a path may mean. One that cannot be placed stays as it is. */
function meanings(path: string, belief: Belief, { local }: ToolProfile, roots: readonly string[]): string[] {
  if (isAbsolute(path) || !local) return [path];
  const named = (): string[] =>
    local.command
      .slice(1)
      .map((word) => resolve(local.cwd, expandHome(word)))
      .filter(isFolder);
  const bases = (belief.relative_to ?? []).flatMap((base) =>
    base === 'cwd' ? local.cwd : base === 'roots' ? roots : base === 'arguments' ? named() : [],
  );
  if (bases.length === 0) return [path];
  const inHome = /^~(\/|$)/.test(path) ? [expandHome(path)] : [];
  return [...new Set([...inHome, ...bases.map((base) => `${base}/${path}`)])];
}

const isPath = (role: Role): boolean => role === 'read' || CHANGING.includes(role);

/** Every belief whose condition holds applies: the strictest effect counts, and the roles add up. */
export function effectOf(
  profile: ToolProfile,
  facts: Facts,
  roots: readonly string[] = [],
  workdir?: string,
): Effect {
  const { args } = facts;
  const holds = profile.beliefs.map(({ condition }) => !condition || test(condition, facts));
  const applying = profile.beliefs.filter((_belief, index) => holds[index] !== false);
  const stating = applying.filter(({ effect }) => effect);
  const stated = EFFECTS.findLast((kind) => stating.some(({ effect }) => effect === kind));
  const isRead = stated ? stated === 'read' : profile.hinted;
  const strangers = Object.keys(args).filter((name) => !profile.known.includes(name));
  let isClear = holds.every((held) => typeof held === 'boolean');
  let needsRoots = false;
  let needsWorkdir = false;

  const uses: Use[] = [];
  for (const belief of applying)
    for (const [argument, roles] of Object.entries(belief.roles ?? {})) {
      const field = profile.declared[argument];
      const given = { [argument]: isRecord(field) ? field.default : undefined, ...args };
      for (const text of valuesAt(given, argument.split('.'))) {
        isClear &&= typeof text === 'string';
        const isDefault = text === '.' && belief.relative_to?.includes('workdir') === true;
        needsWorkdir ||= isDefault;
        const value = (isDefault && workdir) || (typeof text === 'string' ? text : JSON.stringify(text));
        for (const role of [roles].flat()) {
          needsRoots ||= isPath(role) && !isAbsolute(value) && belief.relative_to?.includes('roots') === true;
          const values = isPath(role) ? meanings(value, belief, profile, roots) : [value];
          for (const meant of values) uses.push({ role, argument, value: meant });
        }
      }
    }
  const changesFiles = uses.some(({ role }) => CHANGING.includes(role));
  let guessesWrite = false;
  for (const argument of strangers) {
    const role = guessRole(argument, isRead);
    for (const value of role ? valuesAt(args[argument], []) : []) {
      if (!role || typeof value !== 'string') continue;
      uses.push({ role, argument, value });
      guessesWrite ||= namesFileToWrite(argument);
    }
  }

  const revisions = applying.flatMap(({ checks_out: source }) => {
    try {
      return source ? String(compile(source, true)(facts)) : [];
    } catch {
      isClear = false;
      return [];
    }
  });

  const isBounded = !guessesWrite && (isRead || (stated === 'files' && changesFiles));
  const isNew = strangers.some((name) => Object.hasOwn(profile.declared, name));
  return {
    kind: !isBounded ? 'write' : changesFiles ? 'files' : 'read',
    uses,
    sure: isClear && strangers.length === 0 && stating.some(({ sure, effect }) => sure && effect === stated),
    local: changesFiles && profile.local !== undefined && applying.some(({ sure, roles }) => sure && roles),
    roots: needsRoots ? roots : undefined,
    workdir: needsWorkdir ? workdir : undefined,
    ignoredToo: applying.some((belief) => belief.ignored_too),
    revisions,
    trusted: profile.beliefs.some(({ sure, trusted }, index) => sure && trusted && holds[index] === true),
    // A new argument may change what the call does in a way that its preview would not show.
    preview: isNew
      ? undefined
      : profile.beliefs.find(({ preview }, index) => preview && holds[index] === true)?.preview,
    warnings: applying.flatMap(({ warning }) => warning ?? []),
  };
}
