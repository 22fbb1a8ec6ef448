import { closest } from 'fastest-levenshtein';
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

/** Refuses a key that the framework does not know, and names the nearest that it does. It may be a safety setting. */
export function checkKeys(given: object | undefined, known: object, subject: string): void {
  for (const key of Object.keys(settled(given, subject) ?? {})) {
    if (Object.hasOwn(known, key)) continue;
    const names = Object.keys(known);
    const nearest = closest(SYNONYMS.get(key) ?? key, names);
    throw new DefinitionError(
      subject,
      `"${key}" is unknown. Did you mean "${nearest}"? It takes: ${names.join(', ')}.`,
    );
  }
}
