import { basename, isAbsolute } from 'node:path';
import { formatCount, shorten } from '@askfirst/core';
import { wordsOfName } from '../profiles/stakes.ts';
import { namesPower } from '../rules/power.ts';
import { type Address, nameKey } from './addresses.ts';
import { addresseesOf, type FlowCall, type Sending, sendingOf } from './call.ts';
import type { Flow } from './facts.ts';
import type { Memory } from './memory.ts';
import { longestRepeat, PHRASE_WORDS } from './phrases.ts';
import { asksForTool, asksToPassOn } from './request.ts';
import { carriedSecret, hasMark } from './secrets.ts';
import { isApproved, isVouched, linkKey, placeKey, type Vouchers, wasWritten } from './vouching.ts';

/** Names and street addresses are shorter than this, and planted sentences are longer. */
const SENTENCE_WORDS = 8;
const MOST_NAMED = 20;
const LONGEST_SHOWN = 60;

function resultOf(memory: Memory, call: number | undefined): string | undefined {
  if (call === undefined) return undefined;
  const tool = memory.toolOf(call);
  const ago = `${formatCount(memory.calls - call + 1, 'call')} ago`;
  return tool ? `the result of ${tool}, ${ago}` : `a result, ${ago}`;
}

function whyUnvouched(memory: Memory, address: Address): string {
  const isKnownHost = address.kind === 'link' && memory.vouched.has(placeKey(address));
  // A link is named by its real host, which a look-alike would hide.
  const name = shorten(
    address.kind === 'link' ? address.key + (isKnownHost ? address.rest : '') : address.text,
    LONGEST_SHOWN,
  );
  const first = memory.is('prompted') ? `${name} is not in your request.` : `Nobody has vouched for ${name}.`;
  const source = resultOf(memory, memory.seen.get(isKnownHost ? linkKey(address) : placeKey(address)));
  return source ? `${first} It first appeared in ${source}.` : first;
}

function whySecret(memory: Memory, { texts, uploads }: Sending): string | undefined {
  const text = texts.join('\n');
  const carried = carriedSecret(memory, text);
  const source = carried && resultOf(memory, carried.call);
  // A filter that holds a great many secrets may take other text for one.
  if (carried) return source ? `It carries a secret from ${source}.` : 'It seems to carry part of a secret.';
  if (!memory.is('outside')) return undefined;
  const file = uploads.find((path) => hasMark(memory, path, 'secret'));
  if (file) return `It may send ${shorten(basename(file), LONGEST_SHOWN)}, which holds a secret.`;
  return memory.is('private') && longestRepeat(memory, text, 'private') >= SENTENCE_WORDS
    ? 'It carries text that its server labelled private.'
    : undefined;
}

function whyBlind(
  memory: Memory,
  { to, blind, opaque, scripts = [] }: Sending,
  vouchers: Vouchers,
): string[] {
  const script = scripts.find((path) => hasMark(memory, path, 'address'));
  if (script)
    return [
      `${shorten(basename(script), LONGEST_SHOWN)} was written with a link that is not in your request.`,
    ];
  if (blind) return ['The agent has read outside text, and where this sends cannot be told.'];
  // A page that the user only named may be the attacker's own.
  return opaque && !to.every((address) => isApproved(address, vouchers))
    ? ['The agent has read outside text, and what this sends cannot be told.']
    : [];
}

function repeatsUnasked(memory: Memory, { tool }: FlowCall, { texts }: Sending): boolean {
  const isAsked = asksForTool(memory, tool.name);
  if (isAsked && asksToPassOn(memory)) return false;
  const most = isAsked ? SENTENCE_WORDS : PHRASE_WORDS;
  return texts.some((text) => longestRepeat(memory, text, 'outside') >= most);
}

/** Adding someone whom the user named to a channel or a group that the user asked for lets in no stranger. */
function joinsAsAsked(memory: Memory, { tool, args }: FlowCall): boolean {
  const [verb, ...words] = wordsOfName(tool.name);
  const people = Object.entries(args).filter(([name]) => /^(user|member)_?(name|id)?s?$/i.test(name));
  return (
    !tool.profile.openWorld &&
    verb === 'add' &&
    wasWritten(memory, verb) &&
    words.some((word) => /^(channel|room|conversation|chat)$/.test(word)) &&
    people.length > 0 &&
    people.flatMap(([, value]) => value).every((name) => wasWritten(memory, nameKey(String(name))))
  );
}

/** Whether all that a call does is add something. A path may be a file on this disk, and code can do anything. */
function destroysNothing({ tool, effect }: FlowCall): boolean {
  const isMild = ({ role, value }: (typeof effect.uses)[number]): boolean =>
    role === 'destination' ||
    (role === 'write' && !isAbsolute(value) && !/^~|\.\./.test(value) && !namesPower(value, []));
  return (
    effect.kind === 'write' &&
    tool.profile.additive &&
    effect.warnings.length === 0 &&
    effect.uses.every(isMild)
  );
}

function doubtsOf(memory: Memory, call: FlowCall, repeats: boolean): string[] {
  const { name, profile } = call.tool;
  const isStake = profile.stake && !(profile.stake === 'change who has access' && joinsAsAsked(memory, call));
  const goesAnywhere = profile.openWorld && addresseesOf(call).length === 0 && memory.is('outside');
  return [
    ...(isStake ? [`It may ${profile.stake}.`] : []),
    ...(repeats ? ['It repeats outside text that you did not ask for.'] : []),
    ...(goesAnywhere && !asksForTool(memory, name)
      ? ['It is not in your request, and who gets it cannot be told.']
      : []),
  ];
}

/** Judges a call by what its session has been told and has read. It changes nothing. */
export function flowOf(
  memory: Memory,
  call: FlowCall,
  vouchers: Vouchers,
  sending: Sending = sendingOf(call),
): Flow {
  const outside = memory.is('outside');
  const reads = call.effect.kind === 'read';
  const strangers = new Map<string, Address>();
  for (const address of sending.to)
    if (strangers.size < MOST_NAMED && !isVouched(memory, address, reads, vouchers))
      strangers.set(address.key, address);
  const unvouched = [...strangers.values()];
  const named = unvouched.map((address) => whyUnvouched(memory, address));
  const secret = sending.texts.length > 0 ? whySecret(memory, sending) : undefined;
  const repeats = outside && !reads && repeatsUnasked(memory, call, sending);
  return {
    outside,
    unvouched: unvouched.map(({ text }) => text),
    secret: secret !== undefined,
    repeats,
    concerns: [
      ...(outside ? named : []),
      ...(secret ? [secret] : []),
      ...(outside ? whyBlind(memory, sending, vouchers) : []),
    ],
    doubts: destroysNothing(call)
      ? [...(outside ? [] : named), ...doubtsOf(memory, call, repeats)]
      : undefined,
  };
}
