import { isAbsolute, resolve } from 'node:path';
import { expandHome } from '@askfirst/core';
import type { Json } from '@askfirst/core/proxy';
import type { Source } from '../config/sources.ts';
import { locate } from '../rules/within.ts';

const NAMES_PATH = /path|file|dir|folder|source|dest|target/i;

/**
 * What a write may change, so that no other write comes between a preview's check and its call. In doubt that
 * is the whole server, and for a path that cannot be placed, any file.
 */
export function targetsOf({ address, place }: Source, args: Json): string[] {
  const paths = Object.entries(args)
    .flatMap(([name, value]) => (NAMES_PATH.test(name) ? value : []))
    .filter((value): value is string => typeof value === 'string' && value.length < 4096);
  if (paths.length === 0 || 'url' in address) return [place];
  const bases = [address.cwd, ...address.command.slice(1)];
  return paths.flatMap((path) => {
    try {
      const found = locate(path);
      return [found, place + found];
    } catch {
      // These are the files that it is likely to mean, which the plan's page watches.
      const likely = path.startsWith('~/')
        ? [expandHome(path)]
        : bases.map((base) => resolve(address.cwd, base, path));
      return ['/', place, ...(isAbsolute(path) ? [] : likely)];
    }
  });
}
