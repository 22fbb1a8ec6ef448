const VARIABLE = '<*>';
/** A name is rare if it has no more entries than this. */
const RARE = 2;
/** It takes this many rare names at one place in a path to call that place a variable, or this many of any kind. */
const NAMES = { rare: 5, any: 50 };
/** Below these, names are those of resources, however seldom they are asked for. */
const ROOT = /^(?:\/(?:api|rest|v\d+(?:\.\d+)?))*$/i;

/** The places in routes that hold names, as `/by-slug` does, each with the names there that stay routes of their own. */
export type Folds = ReadonlyMap<string, ReadonlySet<string>>;

/** A route with the names in it masked. */
export function folded(route: string, folds: Folds): string {
  if (folds.size === 0) return route;
  return route
    .split('/')
    .reduce(
      (prefix, part) => `${prefix}/${folds.get(prefix)?.has(part) === false && part ? VARIABLE : part}`,
    );
}

/**
 * Finds the places that hold names, from how often each route was asked for. No spelling tells `/by-slug/teapot` from
 * `/admin/users`, but names are many and each is rare.
 */
export function learnFolds(routes: readonly (readonly [route: string, entries: number])[]): Folds {
  const folds = new Map<string, Set<string>>();
  const visit = (prefix: string, rests: readonly (readonly [string[], number])[], depth: number): void => {
    const deeper = rests.filter(([parts]) => parts[depth]);
    const sizes = [...Map.groupBy(deeper, ([parts]) => parts[depth] ?? '')]
      .filter(([name]) => name !== VARIABLE)
      .map(([name, own]) => [name, own.reduce((sum, [, entries]) => sum + entries, 0)] as const)
      .sort((a, b) => a[1] - b[1]);
    const rare = sizes.filter(([, size]) => size <= RARE).length;
    const many = !ROOT.test(prefix) && sizes.length >= NAMES.any;
    const limit = many ? Math.max(RARE, 10 * (sizes[sizes.length >> 1]?.[1] ?? 0)) : RARE;
    if (many || rare >= (ROOT.test(prefix) ? NAMES.any : NAMES.rare))
      folds.set(prefix, new Set(sizes.flatMap(([name, size]) => (size > limit ? name : []))));
    const kept = folds.get(prefix);
    for (const [name, own] of Map.groupBy(deeper, ([parts]) =>
      kept?.has(parts[depth] ?? '') === false ? VARIABLE : parts[depth],
    ))
      if (own.length >= NAMES.rare) visit(`${prefix}/${name}`, own, depth + 1);
  };
  visit(
    '',
    routes.flatMap(([route, entries]) =>
      route.startsWith('/') ? [[route.split('/', 40), entries] as const] : [],
    ),
    1,
  );
  return folds;
}
