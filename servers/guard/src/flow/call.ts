import { isExact, isRecord, type Json } from '@askfirst/core/proxy';
import { keptByName } from '../profiles/by-name.ts';
import type { Effect } from '../profiles/effect.ts';
import type { ToolProfile } from '../profiles/profile.ts';
import { CHANGING, guessRole, valuesOf } from '../profiles/roles.ts';
import { type Address, addressesIn, destinationsOf, linksIn } from './addresses.ts';

/** A call, as far as following it goes. */
export interface FlowCall {
  readonly tool: { readonly name: string; readonly profile: ToolProfile };
  readonly args: Json;
  readonly effect: Effect;
  /** What leaves by it, where its arguments alone do not tell. */
  readonly sending?: Sending | undefined;
}

/** What leaves by a call. */
export interface Sending {
  readonly to: readonly Address[];
  /** It is empty if the call does not reach out. */
  readonly texts: readonly string[];
  /** The files that it may send. */
  readonly uploads: readonly string[];
  /** The files that it may run. */
  readonly scripts?: readonly string[];
  /** It reaches out, and where to cannot be told. */
  readonly blind?: boolean;
  /** What it sends cannot be told. */
  readonly opaque?: boolean;
}

export const NOTHING: Sending = { to: [], texts: [], uploads: [] };

const FIELD_NAME = /^[a-zA-Z_]{1,24}$/;

/** The texts in a value, with its numbers and any key that is more than a field's name. */
export function textsIn(value: unknown, texts: string[] = []): string[] {
  if (typeof value === 'string' || typeof value === 'number') texts.push(String(value));
  else if (isExact(value)) texts.push(value.rawJSON);
  else if (Array.isArray(value)) for (const item of value) textsIn(item, texts);
  else if (typeof value === 'object' && value !== null)
    for (const key of Object.keys(value)) {
      if (!FIELD_NAME.test(key)) texts.push(key);
      textsIn((value as Json)[key], texts);
    }
  return texts;
}

const namesLink = (argument: string): boolean =>
  /(ur[li]|link|href|host(name)?|domain|endpoint)s?$/i.test(argument);
const isLink = ({ kind }: Address): boolean => kind === 'link' || kind === 'odd';

/** In a call that sends, these say who gets it. */
const ADDRESSEE = /^(number|handle|mobile|chat|room|conversation|contact|guest|group)_?(id|name)?s?$/i;
const namesNoHost = keptByName((name) =>
  /path|file|dir|folder|^repo|^(q|query|search|pattern|keywords?|terms?)$/i.test(name),
);

/** The values that say where a call goes: by its profile, or by their names at any depth of the other arguments. */
export function addresseesOf({ tool, args, effect }: FlowCall): { argument: string; value: string }[] {
  const isRead = effect.kind === 'read';
  const sends = !isRead && tool.profile.openWorld;
  const found: { argument: string; value: string }[] = effect.uses.filter(
    ({ role }) => role === 'destination',
  );
  /** A text or a number goes by the name of the nearest field that holds it. */
  function visit(held: unknown, argument: string): void {
    if (Array.isArray(held)) for (const item of held) visit(item, argument);
    else if (isRecord(held)) for (const name of Object.keys(held)) visit(held[name], name);
    else if (guessRole(argument, isRead) === 'destination' || (sends && ADDRESSEE.test(argument)))
      for (const value of textsIn(held)) found.push({ argument, value });
  }
  for (const name of Object.keys(args)) if (!tool.profile.known.includes(name)) visit(args[name], name);
  return found;
}

/** A read reaches only links. Its other addresses are things to search for, unless a profile says otherwise. */
function linksOfRead(call: FlowCall): Address[] {
  const {
    tool: { profile },
    args,
    effect,
  } = call;
  const named = addresseesOf(call).flatMap(({ argument, value }) => {
    const found = destinationsOf(value, namesLink(argument));
    return profile.known.includes(argument)
      ? found
      : found.filter((one) => one.kind === 'link' || (isLink(one) && namesLink(argument)));
  });
  if (effect.sure || !profile.openWorld) return named;
  for (const name of Object.keys(args)) {
    if (effect.uses.some(({ role, argument }) => role === 'destination' && argument === name)) continue;
    const isNoHost = namesNoHost(name);
    for (const text of textsIn(args[name]))
      for (const found of isNoHost || /\s/.test(text) ? linksIn(text) : addressesIn(text).filter(isLink))
        named.push(found);
  }
  return named;
}

/** Works out what leaves by a call. Whoever gets a message may open its links, and so may their app. */
export function sendingOf(call: FlowCall): Sending {
  const { tool, args, effect, sending } = call;
  if (sending) return sending;
  if (effect.kind === 'read') {
    const to = linksOfRead(call);
    return to.length > 0 || tool.profile.openWorld ? { to, texts: textsIn(args), uploads: [] } : NOTHING;
  }
  const addressees = addresseesOf(call);
  const named = addressees.flatMap(({ argument, value }) => destinationsOf(value, namesLink(argument)));
  if (effect.kind === 'files' && named.length === 0) return NOTHING;
  const texts = textsIn(args);
  const placed = new Set([
    ...addressees.map(({ value }) => value),
    ...valuesOf(effect.uses, CHANGING).filter((path) => !path.includes('://')),
  ]);
  const unnamed = texts.filter((text) => !placed.has(text));
  return {
    to: [...named, ...unnamed.flatMap((text) => addressesIn(text))],
    texts,
    uploads: effect.sure ? valuesOf(effect.uses, ['read']) : texts,
  };
}
