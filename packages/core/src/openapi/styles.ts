import { isRecord } from '../text/json.ts';
import type { Serialization } from './document.ts';

type Encode = (text: string) => string;

const DELIMITERS: Readonly<Record<string, string>> = { spaceDelimited: ' ', pipeDelimited: '|' };

/** Percent-encodes a text, so that it cannot be taken for a separator. */
export const percent: Encode = (text) => encodeURIComponent(text.toWellFormed());

/** A value as text. The styles say nothing of nested ones, so those are JSON. */
export function textOf(value: unknown): string {
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : String(value ?? '');
}

function itemText(item: unknown, [separator, ...inner]: readonly string[]): string {
  if (separator === undefined || !Array.isArray(item)) return textOf(item);
  return item.map((part) => itemText(part, inner)).join(separator);
}

/** What joins a value's parts. A comma is the only one that a URL takes as it is. */
function separatorOf(how: Serialization, encode: Encode): string {
  const separator = how['x-separators']?.[0] ?? DELIMITERS[how.style ?? ''] ?? ',';
  return separator === ',' ? separator : encode(separator);
}

/** A value's items, or its keys and values. */
function partsOf(value: unknown, how: Serialization, encode: Encode): string[] {
  const { explode, 'x-separators': separators = [] } = how;
  if (!isRecord(value)) return [value].flat().map((item) => encode(itemText(item, separators.slice(1))));
  const entries = Object.entries(value).map(([key, inner]) => [encode(key), encode(textOf(inner))]);
  return explode ? entries.map((entry) => entry.join('=')) : entries.flat();
}

function deepPairs(key: string, value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [`${key}=${percent(textOf(value))}`];
  return Object.entries(value).flatMap(([name, inner]) => deepPairs(`${key}[${percent(name)}]`, inner));
}

/** A value as the `name=value` pairs of a query, a form or a cookie. */
export function asPairs(name: string, value: unknown, how: Serialization): string[] {
  const { style = 'form', explode = style === 'form' } = how;
  const key = percent(name);
  if (style === 'deepObject') return deepPairs(key, value);
  const parts = partsOf(value, { ...how, explode }, percent);
  if (!explode) return [`${key}=${parts.join(separatorOf(how, percent))}`];
  return isRecord(value) ? parts : parts.map((part) => `${key}=${part}`);
}

/** A value as it stands in a path. */
export function inPath(name: string, value: unknown, how: Serialization): string {
  const { style, explode = false } = how;
  if (style === 'matrix')
    return asPairs(name, value, { explode })
      .map((pair) => `;${pair}`)
      .join('');
  const parts = partsOf(value, how, percent);
  return style === 'label' ? `.${parts.join(explode ? '.' : ',')}` : parts.join(separatorOf(how, percent));
}

/** A value as it stands in a header, or in one part of a multipart body. */
export function inHeader(value: unknown, how: Serialization): string {
  return partsOf(value, how, String).join(separatorOf(how, String));
}
