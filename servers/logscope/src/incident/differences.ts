import { quantityIn } from '../formats/quantities.ts';
import { KEYS } from '../formats/record-layouts.ts';
import type { Traits } from '../patterns/specimens.ts';

/** A value that an event has, and that its last occurrence had otherwise. `null` stands for none. */
export interface Difference {
  readonly name: string;
  readonly was: string | null;
  readonly now: string | null;
  /** From 0 to 1: how unlike the usual scatter of such values it is. */
  readonly strength: number;
}

const OWN_PARTS = new Set([...KEYS.time, ...KEYS.level, ...KEYS.message, 'pid', 'route', 'statement']);
const TIME = /\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|^1\d{9}(?:\d{3})?$/;
const RANDOM_ID = /[\da-f]{8}-[\da-f]{4}-|^(?=.*\d)(?=.*[a-z])[\w-]{16,}$|^\d{7,}$/i;
const VERSION = /(?<![\d.])\d+\.\d+\.\d+(?!\.?\d)/;
const LINKING_WORD = /^(?:to|from|is|of|at|as|in|on|with|for|=|->|=>)$/i;

/** A message's words, without its pairs and its JSON, which are fields. */
export function wordsOf({ message }: Pick<Traits, 'message'>): string[] {
  const own = message
    .replace(/\{".*/, '')
    .replace(/^[^\n]*/, (first) => first.replace(/(?<!\S)[\w.@-]+=(?:"[^"]*"|\S*)/g, ' '));
  return own
    .split(/[\s,;()[\]{}"'=]+/)
    .map((word) => word.replace(/[.:]$/, ''))
    .filter(Boolean)
    .slice(0, 300);
}

function strengthOf(was: string | null, now: string | null): number {
  if (was === null || now === null) return 0.5;
  if (VERSION.test(was) && VERSION.test(now)) return 1;
  if (RANDOM_ID.test(was) && RANDOM_ID.test(now)) return 0.1;
  const [a, b] = [quantityIn(was), quantityIn(now)];
  const near =
    a &&
    b &&
    a.unit === b.unit &&
    a.number > 0 &&
    b.number > 0 &&
    Math.abs(Math.log2(a.number / b.number)) < 1;
  return near ? 0.3 : 1;
}

/** The words in which two messages differ, each named by the word before it. */
function wordDifferences(
  was: readonly string[],
  now: readonly string[],
): [string, string | null, string | null][] {
  const nameAt = (index: number): string =>
    now.slice(0, index).findLast((word) => !LINKING_WORD.test(word) && !/^\d/.test(word)) ?? 'message';
  if (was.length === now.length)
    return now.flatMap((word, index) =>
      word === was[index] ? [] : [[nameAt(index), was[index] ?? null, word]],
    );
  const [gone, come] = [was.filter((word) => !now.includes(word)), now.filter((word) => !was.includes(word))];
  const shown = (words: string[]): string | null => words.slice(0, 6).join(' ') || null;
  return gone.length + come.length > 0
    ? [[come[0] ? nameAt(now.indexOf(come[0])) : 'message', shown(gone), shown(come)]]
    : [];
}

/** How an event differs from an earlier one, leaving out its time. */
export function differences(was: Traits, now: Traits): Difference[] {
  const valueIn = ({ fields }: Traits, name: string): string | null =>
    Object.hasOwn(fields, name) ? (fields[name] ?? null) : null;
  const inFields = [...new Set([...Object.keys(now.fields), ...Object.keys(was.fields)])]
    .filter((name) => !OWN_PARTS.has(name) && !name.startsWith('header '))
    .map((name) => [name, valueIn(was, name), valueIn(now, name)] as const);
  return [...inFields, ...wordDifferences(wordsOf(was), wordsOf(now))]
    .filter(([, a, b]) => a !== b && !(TIME.test(a ?? '') && TIME.test(b ?? '')))
    .map(([name, a, b]) => ({ name, was: a, now: b, strength: strengthOf(a, b) }));
}

/** Whether a difference is worth naming although the value is another each time, as a version is. */
export function isVersion({ now }: Difference): boolean {
  return VERSION.test(now ?? '');
}
