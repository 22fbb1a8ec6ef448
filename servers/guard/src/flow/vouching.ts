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
const NEW_WORD = /^(?=.{0,20}$)([A-Z]?[a-z]*|[A-Z]*)\d{0,8}$/;
/** The order of the user's own words could carry something too. */
const MOST_WORDS = 24;
/** After these, `mail` or `post` is a thing and no request. Nor does "tell me" ask for a message. */
const NO_REQUEST =
  /\b(?:(?:my|our|your|his|her|their|the|an?|any|each|every|new|last|latest|unread|read|check) +[a-z]+|(?:tell|ask|answer) +(?:me|us))\b/g;

/** What a memory knows an address by. Links with one host have the same. */
export const placeKey = ({ key }: Address): string => `place ${key}`;
/** The same, for one link. */
export const linkKey = ({ key, rest, extra = '' }: Address): string => `link ${key}${rest} ${extra}`;

/** From now on the address needs no question, and neither do plain links beneath it. */
export function vouchFor(memory: Memory, address: Address): void {
  if (address.kind === 'odd') return;
  for (const key of [placeKey(address), linkKey(address), linkKey({ ...address, extra: '' })])
    memory.vouched.add(key, memory.calls);
}

/** Remembers what the user wrote. */
export function notePrompt(memory: Memory, prompt: string): void {
  memory.set('prompted');
  // Chinese and Japanese put no space beside an address, and people put spaces in a phone number.
  const spaced = prompt.replace(/[\u2e80-\u9fff\uff00-\uffef]+/g, ' ');
  const phones = prompt.match(/\+\d[\d ()-]{7,20}/g)?.map((phone) => phone.replace(/[ ()-]/g, '')) ?? [];
  for (const text of [spaced, ...phones]) for (const address of addressesIn(text)) vouchFor(memory, address);
  for (const word of lowerAscii(prompt).split(/[\s/,]+/))
    memory.vouched.add(`word ${trimmed(word).replace(/['’]s$/, '')}`, memory.calls);
  for (const word of lowerAscii(prompt)
    .replace(NO_REQUEST, ' ')
    .split(/[\s/,]+/))
    memory.vouched.add(`verb ${trimmed(word)}`, memory.calls);
  notePhrases(memory, prompt, 'own');
}

/** Whether the user wrote this word where it may be an order. */
export function wasOrdered(memory: Memory, verb: string): boolean {
  return memory.vouched.has(`verb ${verb}`);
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

/** Whether the config or a grant vouches for an address. */
export function isApproved(address: Address, by: Vouchers): boolean {
  return isInConfig(address, by.config) || isGranted(address, by.granted);
}

/** Whether a link that the agent made up is too plain to carry much. In its query, only the user's words are. */
function isPlain(memory: Memory, { rest, extra = '' }: Address): boolean {
  const [path = '', ...query] = rest.split('?');
  const wordsIn = (text: string): string[] => (text ? percentDecoded(text).split(/[\s/&=+._-]/) : []);
  const isNew = (word: string): boolean => word !== '' && !wasWritten(memory, lowerAscii(word));
  const fields = Array.from(new URLSearchParams(query.join('?')));
  const inNames = [path, extra, ...fields.map(([name]) => name)].flatMap(wordsIn);
  const inValues = fields.flatMap(([, value]) => wordsIn(value));
  const newNames = inNames.filter(isNew);
  return (
    wordsIn(rest + extra).length <= MOST_WORDS &&
    newNames.length <= MOST_NEW_WORDS &&
    newNames.every((word) => NEW_WORD.test(word)) &&
    inValues.filter(isNew).join('').length <= 3
  );
}

/** Whether a link is one that was vouched for, or lies beneath one. Many owners can share a host. */
function liesBeneath(memory: Memory, link: Address): boolean {
  const parts = (link.rest.split('?')[0] as string).split('/', MOST_WORDS);
  return parts.some((_part, at) =>
    memory.vouched.has(linkKey({ ...link, extra: '', rest: parts.slice(0, at + 1).join('/') })),
  );
}

/** Whether a call may read from an address, or send to it, with no question. */
export function isVouched(memory: Memory, address: Address, reads: boolean, by: Vouchers): boolean {
  if (address.kind === 'odd') return false;
  if (isApproved(address, by)) return true;
  if (memory.vouched.has(linkKey(address))) return true;
  if (address.kind === 'name') return wasWritten(memory, address.key);
  if (reads && memory.vouched.has(`visited ${linkKey(address)}`)) return true;
  if (address.kind !== 'link' || !memory.vouched.has(placeKey(address))) return false;
  // The page that the user named may be the attacker's own, so its host must not get just any link.
  if (reads) return memory.seen.has(linkKey(address)) || isPlain(memory, address);
  return liesBeneath(memory, address) && isPlain(memory, address);
}
