import { isRecord } from '../text/json.ts';
import type { Serialization } from './document.ts';

type Encode = (text: string) => string;

const DELIMITERS: Readonly<Record<string, string>> = { spaceDelimited: '%20', pipeDelimited: '%7C' };

/** Percent-encodes a text, so that it cannot be taken for a separator. */
export const percent: Encode = (text) => encodeURIComponent(text.toWellFormed());

/** A value as text. The styles say nothing of nested ones, so those are JSON. */
export function textOf(value: unknown): string {
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : String(value ?? '');
}

/** A value's items, or its keys and values. */
function partsOf(value: unknown, explode: boolean, encode: Encode): string[] {
  if (!isRecord(value)) return [value].flat().map((item) => encode(textOf(item)));
  const entries = Object.entries(value).map(([key, inner]) => [encode(key), encode(textOf(inner))]);
  return explode ? entries.map((entry) => entry.join('=')) : entries.flat();
}

function deepPairs(key: string, value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [`${key}=${percent(textOf(value))}`];
  return Object.entries(value).flatMap(([name, inner]) => deepPairs(`${key}[${percent(name)}]`, inner));
}

/** A value as the `name=value` pairs of a query, a form or a cookie. */
export function asPairs(
  name: string,
  value: unknown,
  { style = 'form', explode = style === 'form' }: Serialization,
): string[] {
  const key = percent(name);
  if (style === 'deepObject') return deepPairs(key, value);
  const parts = partsOf(value, explode, percent);
  if (!explode) return [`${key}=${parts.join(DELIMITERS[style] ?? ',')}`];
  return isRecord(value) ? parts : parts.map((part) => `${key}=${part}`);
}

/** A value as it stands in a path. */
export function inPath(name: string, value: unknown, { style, explode = false }: Serialization): string {
  if (style === 'matrix')
    return asPairs(name, value, { explode })
      .map((pair) => `;${pair}`)
      .join('');
  const parts = partsOf(value, explode, percent);
  return style === 'label' ? `.${parts.join(explode ? '.' : ',')}` : parts.join(',');
}

/** A value as it stands in a header. */
export function inHeader(value: unknown, { explode = false }: Serialization): string {
  return partsOf(value, explode, String).join(',');
}
