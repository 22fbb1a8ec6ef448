import { closest, distance } from 'fastest-levenshtein';
import { DefinitionError } from '../errors.ts';

/** The keys that an object of some type may have. The compiler refuses a list that lacks one. */
export type Keys<T> = Readonly<Record<keyof T, true>>;

/** The keys of a message, in a prompt or for sampling. */
export const MESSAGE_KEYS: Keys<{ role: unknown; content: unknown }> = { role: true, content: true };

/** What other frameworks call these. */
const SYNONYMS = new Map([
  ['middleware', 'use'],
  ['middlewares', 'use'],
  ['question', 'message'],
]);

/** Refuses a promise where a value is needed at once. It would pass for `true`, or for an object with no settings. */
export function settled<T>(given: T, subject: string): T {
  if (given instanceof Promise)
    throw new DefinitionError(
      subject,
      'it got a promise in place of a value. Await it first, or drop `async`.',
    );
  return given;
}

/** A guess that shares less than half of its letters would only mislead. */
function guessFor(key: string, names: readonly string[]): string {
  const meant = (SYNONYMS.get(key) ?? key).toLowerCase();
  const nearest = closest(meant, names) ?? '';
  const isNear = distance(meant, nearest.toLowerCase()) <= Math.max(meant.length, nearest.length) / 2;
  return isNear ? ` Did you mean "${nearest}"?` : '';
}

/** Refuses a key that the framework does not know, and names the nearest that it does. It may be a safety setting. */
export function checkKeys(given: object | undefined, known: object, subject: string): void {
  if (!given) return;
  for (const key of Object.keys(settled(given, subject))) {
    if (Object.hasOwn(known, key)) continue;
    if (Array.isArray(given)) throw new DefinitionError(subject, 'it got a list in place of an object.');
    const names = Object.keys(known);
    throw new DefinitionError(
      subject,
      `"${key}" is unknown.${guessFor(key, names)} It takes: ${names.join(', ')}.`,
    );
  }
}
