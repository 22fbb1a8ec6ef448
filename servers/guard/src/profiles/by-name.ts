const MOST_NAMES = 2000;
const LONGEST_NAME = 128;

/** Keeps what `find` says of each name. The same few come with every call, but a caller can send any. */
export function keptByName<Found>(find: (name: string) => Found): (name: string) => Found {
  const kept = new Map<string, { readonly found: Found }>();
  return (name) => {
    const known = kept.get(name);
    if (known) return known.found;
    const found = find(name);
    if (kept.size >= MOST_NAMES) kept.clear();
    if (name.length <= LONGEST_NAME) kept.set(name, { found });
    return found;
  };
}
