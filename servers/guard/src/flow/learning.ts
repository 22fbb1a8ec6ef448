import { isRecord, type Json } from '@askfirst/core/proxy';
import { CHANGING, valuesOf } from '../profiles/roles.ts';
import { wordsOfName } from '../profiles/stakes.ts';
import { type Address, addressesIn, destinationsOf } from './addresses.ts';
import { type FlowCall, sendingOf, textsIn } from './call.ts';
import type { Memory } from './memory.ts';
import { notePhrases } from './phrases.ts';
import { carriedSecret, hasMark, markFile, noteSecrets } from './secrets.ts';
import { linkKey, placeKey, vouchFor } from './vouching.ts';

/** The lists that a service keeps itself, and what anyone can put there instead. */
const DIRECTORY = /^(contacts?|users?|members?|people|employees?|teams?|groups?|channels?)$/;
const WRITTEN =
  /^(messages?|history|posts?|comments?|repl(y|ies)|threads?|notes?|files?|inbox|activity|events?|requests?|invit\w+)$/;
const NAMING_FIELD = /^(id|(user|display|real|full|channel)?_?name|login|handle|e?mails?(_?address(es)?)?)$/i;
const CONNECTS = /\b(curl|wget|urlopen|requests\.\w+|socket)\b/;
const LONGEST_DIRECTORY = 1_000_000;

/** Adds the texts of a block of content, less its binary data. */
function addBlock(block: unknown, texts: string[]): void {
  if (Array.isArray(block)) for (const one of block) addBlock(one, texts);
  else if (!isRecord(block)) textsIn(block, texts);
  else if (isRecord(block.resource)) textsIn({ ...block.resource, blob: undefined }, texts);
  else {
    const { type, data, blob, mimeType, ...shown } = block;
    textsIn(shown, texts);
  }
}

/** The texts of a result that a model reads. */
function textsOf(result: Json): string[] {
  const { _meta, content, contents, messages, structuredContent, ...rest } = result;
  const texts: string[] = [];
  addBlock([content, contents, messages], texts);
  textsIn(rest, texts);
  // As JSON, a secret stays beside its name. Many servers give the same JSON as text too.
  const json = JSON.stringify(structuredContent)?.replaceAll('\\n', ' ');
  if (json !== undefined && !texts.includes(json)) texts.push(json);
  return texts;
}

/** Remembers a text that a call gave. It tells whether there was a secret in it. */
function noteText(memory: Memory, text: string, call: number, isOutside: boolean): boolean {
  for (const address of addressesIn(text))
    for (const key of [placeKey(address), linkKey(address)]) memory.seen.add(key, call);
  if (isOutside) notePhrases(memory, text, 'outside');
  return noteSecrets(memory, text, call);
}

/** Remembers outside text that came by no tool's call, such as a resource. */
export function noteOutside(memory: Memory, from: string, result: Json): void {
  memory.set('outside');
  const call = memory.count(from);
  for (const text of textsOf(result)) noteText(memory, text, call, true);
}

/** The names and addresses that are whole fields of a list. Text inside a field cannot pass for one. */
function entriesIn(value: unknown, isNaming = true): Address[] {
  if (Array.isArray(value)) return value.flatMap((item) => entriesIn(item, isNaming));
  if (isRecord(value))
    return Object.entries(value).flatMap(([key, inner]) => entriesIn(inner, NAMING_FIELD.test(key)));
  if (!isNaming || typeof value !== 'string' || !/^[^,;<\n]{1,80}$/.test(value)) return [];
  return destinationsOf(value, false).filter(({ kind }) => kind === 'name' || kind === 'mail');
}

function parsed({ structuredContent, content }: Json): unknown {
  if (structuredContent !== undefined) return structuredContent;
  const text = textsOf({ content }).join('\n');
  try {
    // An alias can make a little YAML stand for a vast value.
    const value = text.length > LONGEST_DIRECTORY || /(^|[\s[{,])\*\S/.test(text) ? [] : Bun.YAML.parse(text);
    return typeof value === 'object' ? value : [];
  } catch {
    return [];
  }
}

/** Whether a call lists the people or channels of a service that deals with no outside world. */
function readsDirectory({ tool, effect }: FlowCall): boolean {
  if (effect.kind !== 'read' || tool.profile.openWorld || effect.uses.length > 0) return false;
  const words = wordsOfName(tool.name);
  return words.some((word) => DIRECTORY.test(word)) && !words.some((word) => WRITTEN.test(word));
}

/** Remembers what a call that is about to run may leave behind. */
export function noteCall(
  memory: Memory,
  call: FlowCall,
  written: readonly string[] = valuesOf(call.effect.uses, CHANGING),
): void {
  const isOutside = memory.is('outside');
  if (call.effect.kind === 'read') {
    // No outside text has had a say in this link, and opening it again tells nobody anything new.
    for (const link of isOutside ? [] : sendingOf(call).to)
      memory.vouched.add(`visited ${linkKey(link)}`, memory.calls);
    return;
  }
  if (isOutside) memory.set('changed');
  if (written.length === 0) return;
  const text = textsIn(call.args).join('\n');
  const connects = CONNECTS.test(text);
  const isPlanted = (address: Address): boolean =>
    address.kind === 'link' &&
    (connects || memory.seen.has(placeKey(address))) &&
    !memory.vouched.has(placeKey(address));
  const isCopy = written.length > 1 && written.some((path) => hasMark(memory, path, 'secret'));
  const marks = [
    ...(isCopy || carriedSecret(memory, text) ? ['secret' as const] : []),
    ...(isOutside && addressesIn(text).some(isPlanted) ? ['address' as const] : []),
  ];
  for (const path of written) for (const mark of marks) markFile(memory, path, mark);
}

/** Remembers a call's result. A server's own labels are those in `_meta.ifc`. */
export function noteResult(memory: Memory, call: FlowCall, result: Json, trustHints: boolean): void {
  const { tool, args, effect } = call;
  const label = isRecord(result._meta) && isRecord(result._meta.ifc) ? result._meta.ifc : {};
  const integrity = String(label.integrity).toLowerCase();
  const isTrusted = effect.trusted && integrity !== 'untrusted';
  const isOutside = !isTrusted && !(trustHints && integrity === 'trusted');
  const isPrivate = label.confidentiality !== undefined && !/^public$/i.test(String(label.confidentiality));
  if (isOutside) memory.set('outside');
  if (isPrivate) memory.set('private');
  const number = memory.count(tool.name);
  const texts = textsOf(result);
  for (const text of texts) {
    if (isPrivate) notePhrases(memory, text, 'private');
    if (noteText(memory, text, number, isOutside))
      for (const path of valuesOf(effect.uses, ['read'])) markFile(memory, path, 'secret');
  }

  // What the agent sent or stored itself may come back to it, from anywhere.
  if (result.isError || effect.kind !== 'read' || memory.is('changed') || integrity === 'untrusted') return;
  // A client's own list of tasks is no outside text, but it holds what the agent has put there.
  const isProfiled = isTrusted && tool.profile.beliefs.length > 0;
  if (!isProfiled && !(trustHints && readsDirectory(call))) return;
  const listed = isProfiled ? texts.flatMap((text) => addressesIn(text)) : [];
  const given = textsIn(args).join('\n').toLowerCase();
  for (const address of [...listed, ...entriesIn(parsed(result))])
    if (!given.includes(address.key)) vouchFor(memory, address);
}
