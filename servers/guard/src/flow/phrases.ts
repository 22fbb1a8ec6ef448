import type { Memory } from './memory.ts';

/** How many words in a row make a phrase. */
export const PHRASE_WORDS = 3;
/** Keeps the phrases of private text apart from the others. */
const PRIVATE = 0x5bd1e995;
const FNV_PRIME = 0x01000193;

/** Calls `visit` with a hash of each run of three words. Case and punctuation do not count. */
function eachPhrase(text: string, visit: (hash: number) => void): void {
  let [first, second, word, words] = [0, 0, 0, 0];
  for (let at = 0; at <= text.length; at += 1) {
    const code = at < text.length ? text.charCodeAt(at) : 32;
    const lower = code | 32;
    const isLetter =
      (lower >= 97 && lower <= 122) || (code >= 48 && code <= 57) || (code >= 0xc0 && code >> 8 !== 0x20);
    if (isLetter) word = Math.imul(word ^ lower, FNV_PRIME);
    // Chinese and Japanese put no spaces between words.
    if (word === 0 || (isLetter && code < 0x2e80)) continue;
    if (++words >= PHRASE_WORDS) visit(Math.imul(Math.imul(first, 0x9e3779b1) ^ second, 0x85ebca6b) ^ word);
    first = second;
    second = word;
    word = 0;
  }
}

/** Remembers a text as the user's own, as one from outside, or as a private one. */
export function notePhrases(memory: Memory, text: string, as: 'own' | 'outside' | 'private'): void {
  const salt = as === 'private' ? PRIVATE : 0;
  eachPhrase(text, (hash) =>
    as === 'own' ? memory.vouched.add(`phrase ${hash}`, memory.calls) : memory.text.add(hash ^ salt),
  );
}

/** The most words in a row that a text shares with such results, and not with the user. */
export function longestRepeat(memory: Memory, text: string, of: 'outside' | 'private'): number {
  const salt = of === 'private' ? PRIVATE : 0;
  let [run, longest] = [0, 0];
  eachPhrase(text, (hash) => {
    run = memory.text.has(hash ^ salt) && !memory.vouched.has(`phrase ${hash}`) ? run + 1 : 0;
    longest = Math.max(longest, run);
  });
  return longest && longest + PHRASE_WORDS - 1;
}
