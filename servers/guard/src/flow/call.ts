import { isExact, type Json } from '@askfirst/core/proxy';
import type { Effect } from '../profiles/effect.ts';
import type { ToolProfile } from '../profiles/profile.ts';
import { CHANGING, valuesOf } from '../profiles/roles.ts';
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
}

export const NOTHING: Sending = { to: [], texts: [], uploads: [] };

const FIELD_NAME = /^[a-zA-Z_]{1,24}$/;

/** The texts in a value, with its numbers and any key that is more than a field's name. */
export function textsIn(value: unknown, texts: string[] = []): string[] {
  if (typeof value === 'string' || typeof value === 'number') texts.push(String(value));
  else if (isExact(value)) texts.push(value.rawJSON);
  else if (Array.isArray(value)) for (const item of value) textsIn(item, texts);
  else if (typeof value === 'object' && value !== null)
    for (const [key, inner] of Object.entries(value)) {
      if (!FIELD_NAME.test(key)) texts.push(key);
      textsIn(inner, texts);
    }
  return texts;
}

const namesLink = (argument: string): boolean =>
  /(ur[li]|link|href|host(name)?|domain|endpoint)s?$/i.test(argument);
const isLink = ({ kind }: Address): boolean => kind === 'link' || kind === 'odd';

/** A read reaches only links. Its other addresses are things to search for, unless a profile says otherwise. */
function linksOfRead({ tool: { profile }, args, effect }: FlowCall): Address[] {
  const named = effect.uses.flatMap(({ role, argument, value }) => {
    if (role !== 'destination') return [];
    const found = destinationsOf(value, namesLink(argument));
    return profile.known.includes(argument)
      ? found
      : found.filter((one) => one.kind === 'link' || (isLink(one) && namesLink(argument)));
  });
  if (effect.sure || !profile.openWorld) return named;
  const others = Object.entries(args).flatMap(([name, value]) => {
    if (effect.uses.some(({ role, argument }) => role === 'destination' && argument === name)) return [];
    const isPath = /path|file|dir|folder/i.test(name);
    return textsIn(value).flatMap((text) =>
      isPath || /\s/.test(text) ? linksIn(text) : addressesIn(text).filter(isLink),
    );
  });
  return [...named, ...others];
}

/** Works out what leaves by a call. Whoever gets a message may open its links, and so may their app. */
export function sendingOf(call: FlowCall): Sending {
  const { tool, args, effect, sending } = call;
  if (sending) return sending;
  const destinations = effect.uses.filter(({ role }) => role === 'destination');
  if (effect.kind === 'read') {
    const to = linksOfRead(call);
    return to.length > 0 || tool.profile.openWorld ? { to, texts: textsIn(args), uploads: [] } : NOTHING;
  }
  const named = destinations.flatMap(({ argument, value }) => destinationsOf(value, namesLink(argument)));
  if (effect.kind === 'files' && named.length === 0) return NOTHING;
  const texts = textsIn(args);
  const unnamed = texts.filter(
    (text) =>
      !effect.uses.some(
        ({ role, value }) =>
          value === text && (role === 'destination' || (CHANGING.includes(role) && !text.includes('://'))),
      ),
  );
  return {
    to: [...named, ...unnamed.flatMap((text) => addressesIn(text))],
    texts,
    uploads: valuesOf(effect.uses, effect.sure ? ['read'] : ['read', ...CHANGING]),
  };
}
