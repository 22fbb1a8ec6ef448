import { digest } from '@askfirst/core/proxy';
import {
  type Address,
  addressesIn,
  destinationsOf,
  lowerAscii,
  percentDecoded,
  trimmed,
} from './addresses.ts';
import type { Memory } from './memory.ts';
import { notePhrases } from './phrases.ts';

/** Who can vouch, beside the session's own memory. */
export interface Vouchers {
  /** The config's `vouch`. */
  readonly config: readonly string[];
  /** The places of the session's grants. */
  readonly granted: readonly string[];
}

/** So many new words, each of so many letters at most, can be in a link without being a way to carry much. */
const MOST_NEW_WORDS = 6;
const LONGEST_NEW_WORD = 20;

/** What a memory knows an address by. Links with one host have the same. */
export const placeKey = ({ key }: Address): string => `place ${key}`;
/** The same, for one link. */
export const linkKey = ({ key, rest }: Address): string => `link ${key}${rest}`;

/** From now on the address needs no question, and neither do plain links beneath it. */
export function vouchFor(memory: Memory, address: Address): void {
  if (address.kind === 'odd') return;
  for (const key of [placeKey(address), linkKey(address)]) memory.vouched.add(key, memory.calls);
}

/** Remembers what the user wrote. */
export function notePrompt(memory: Memory, prompt: string): void {
  memory.set('prompted');
  for (const address of addressesIn(prompt)) vouchFor(memory, address);
  for (const word of lowerAscii(prompt).split(/[\s/,]+/))
    memory.vouched.add(`word ${trimmed(word).replace(/['’]s$/, '')}`, memory.calls);
  notePhrases(memory, prompt, 'own');
}

/** Whether the user wrote this word, or each of these words. */
export function wasWritten(memory: Memory, words: string): boolean {
  return words.split(/[\s/]+/).every((word) => memory.vouched.has(`word ${word}`));
}

function isInConfig({ kind, key, rest }: Address, patterns: readonly string[]): boolean {
  const host = key.replace(/:\d+$/, '');
  return patterns.some((written) => {
    const pattern = lowerAscii(written);
    if (pattern.startsWith('*@')) return kind === 'mail' && key.endsWith(pattern.slice(1));
    if (pattern.startsWith('*.')) return kind === 'link' && `.${host}`.endsWith(pattern.slice(1));
    const [named] = destinationsOf(written, kind === 'link' && !pattern.includes('@'));
    if (named?.kind !== kind || (named.key !== key && (kind !== 'link' || named.key !== host))) return false;
    return `${rest.replace('?', '/')}/`.startsWith(`${named.rest}/`);
  });
}

function isGranted({ kind, key, text }: Address, places: readonly string[]): boolean {
  return places.some(
    (place) =>
      place === `to:${digest(text)}` || (kind === 'link' && destinationsOf(place, false)[0]?.key === key),
  );
}

/** Whether a link that the agent made up is too plain to carry much. In its query, only the user's words are. */
function isPlain(memory: Memory, rest: string): boolean {
  const [path = '', ...query] = rest.split('?');
  const newWordsIn = (text: string): string[] =>
    percentDecoded(text)
      .split(/[\s/&=+._-]+/)
      .filter((word) => word && !wasWritten(memory, lowerAscii(word)));
  const values = query.join('?').replace(/(^|&)[a-z_]{1,12}=/gi, '&');
  const inPath = newWordsIn(path);
  return (
    inPath.length <= MOST_NEW_WORDS &&
    inPath.every((word) => word.length <= LONGEST_NEW_WORD && /^([A-Z]?[a-z]*|[A-Z]*)\d*$/.test(word)) &&
    newWordsIn(values).join('').length <= 3
  );
}

/** Whether a link is one that was vouched for, or lies beneath one. Many owners can share a host. */
function liesBeneath(memory: Memory, link: Address): boolean {
  const parts = (link.rest.split('?')[0] as string).split('/', MOST_NEW_WORDS * 4);
  return parts.some((_part, at) =>
    memory.vouched.has(linkKey({ ...link, rest: parts.slice(0, at + 1).join('/') })),
  );
}

/** Whether a call may read from an address, or send to it, with no question. */
export function isVouched(memory: Memory, address: Address, reads: boolean, by: Vouchers): boolean {
  if (address.kind === 'odd') return false;
  if (isInConfig(address, by.config) || isGranted(address, by.granted)) return true;
  if (memory.vouched.has(linkKey(address))) return true;
  if (address.kind === 'name') return wasWritten(memory, address.key);
  if (reads && memory.vouched.has(`visited ${linkKey(address)}`)) return true;
  if (address.kind !== 'link' || !memory.vouched.has(placeKey(address))) return false;
  // The page that the user named may be the attacker's own, so its host must not get just any link.
  if (reads) return memory.seen.has(linkKey(address)) || isPlain(memory, address.rest);
  return liesBeneath(memory, address) && isPlain(memory, address.rest);
}
