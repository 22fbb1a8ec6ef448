import { DefinitionError, ToolError } from '../errors.ts';
import { percentDecode } from '../text/names.ts';
import type { TemplateParams } from './params.ts';

/** A path parameter and the literal text that follows it. */
interface Slot {
  readonly name: string;
  /** `{+path}` and `{path*}` may hold slashes. */
  readonly spansSegments: boolean;
  readonly followedBy: string;
}

/** A parsed URI template. */
export interface UriTemplate {
  readonly source: string;
  readonly prefix: string;
  readonly slots: readonly Slot[];
  readonly query: readonly string[];
}

const EXPRESSION = /^(?:\+(?<reserved>\w+)|(?<exploded>\w+)\*|(?<simple>\w+)|\?(?<query>\w+(?:,\w+)*))$/;

/** Every parameter's name, in order. */
export function parameterNames(template: UriTemplate): string[] {
  return [...template.slots.map((slot) => slot.name), ...template.query];
}

/** Parses `{name}`, `{+path}`, `{path*}` and a final `{?a,b}`. */
export function parseTemplate(source: string): UriTemplate {
  const refuse = (problem: string): never => {
    throw new DefinitionError(`Resource ${source}`, problem);
  };
  const [prefix = '', ...rest] = source.split(/\{([^{}]*)\}/);
  if (!/^[a-z][a-z\d+.-]*:/i.test(prefix)) refuse('start it with a scheme, such as notes://.');
  const slots: Slot[] = [];
  let query: string[] = [];
  for (let index = 0; index < rest.length; index += 2) {
    const followedBy = rest[index + 1] ?? '';
    const isLast = index + 2 >= rest.length;
    const found =
      EXPRESSION.exec(rest[index] ?? '')?.groups ??
      refuse(`{${rest[index]}} is not supported. Use {name}, {+path}, {path*} or {?a,b}.`);
    if (found.query) {
      if (!isLast || followedBy) refuse('put {?…} at the very end.');
      query = found.query.split(',');
      continue;
    }
    const name = found.simple ?? found.reserved ?? found.exploded ?? '';
    if (!followedBy && !isLast && !rest[index + 2]?.startsWith('?')) {
      refuse(`nothing separates {${name}} from the next parameter. Put a "/" between them.`);
    }
    slots.push({ name, spansSegments: !found.simple, followedBy });
  }
  const template = { source, prefix, slots, query };
  const names = parameterNames(template);
  const literals = prefix + slots.map((slot) => slot.followedBy).join('');
  if (/[{}]/.test(literals)) refuse('a brace is not closed.');
  if (names.length > 0 && /[?#]/.test(literals)) refuse('write query parameters as {?a,b}.');
  if (new Set(names).size < names.length) refuse('a parameter is named twice. Rename one.');
  if (slots.filter((slot) => slot.spansSegments).length > 1) {
    refuse('only one parameter may hold slashes. Make the others {name}.');
  }
  return template;
}

/** Percent-encodes a value, including the separators around it, so that matching is unambiguous. */
function encode(value: string, separators: string): string {
  return Array.from(value, (character) => {
    const encoded = encodeURIComponent(character);
    return encoded === character && separators.includes(character) && !/[\dA-F]/.test(character)
      ? `%${character.charCodeAt(0).toString(16).toUpperCase()}`
      : encoded;
  }).join('');
}

/** Fills in a template, encoding each value: the inverse of matching. */
export function expandUri<Template extends string>(
  source: Template,
  values: { [Name in keyof TemplateParams<Template>]: string | number | boolean },
): string {
  const { prefix, slots, query } = parseTemplate(source);
  const given = values as Readonly<Record<string, string | number | boolean | undefined>>;
  const separators = slots
    .slice(0, -1)
    .map((slot) => slot.followedBy)
    .join('');
  const path = slots.map(({ name, spansSegments, followedBy }) => {
    const value = String(given[name] ?? '');
    if (!value) throw new DefinitionError(`Resource ${source}`, `give {${name}} a value.`);
    const segments = spansSegments ? value.split('/') : [value];
    return segments.map((segment) => encode(segment, separators)).join('/') + followedBy;
  });
  const pairs = query.flatMap((name) =>
    given[name] === undefined ? [] : [`${name}=${encodeURIComponent(given[name])}`],
  );
  return prefix + path.join('') + (pairs.length > 0 ? `?${pairs.join('&')}` : '');
}

/** Splits a path among the slots: from the left up to the one that spans, then from the right. */
function splitPath({ prefix, slots }: UriTemplate, path: string): [string, string][] | undefined {
  const suffix = slots.at(-1)?.followedBy ?? '';
  if (slots.length === 0) return path === prefix ? [] : undefined;
  if (!path.startsWith(prefix) || !path.endsWith(suffix)) return undefined;
  let rest = path.slice(prefix.length, path.length - suffix.length);
  const spanning = slots.findIndex((slot) => slot.spansSegments);
  const middle = spanning < 0 ? slots.length - 1 : spanning;
  const values: string[] = [];
  for (const [index, { followedBy }] of slots.slice(0, middle).entries()) {
    const end = rest.indexOf(followedBy, 1);
    if (end < 0) return undefined;
    values[index] = rest.slice(0, end);
    rest = rest.slice(end + followedBy.length);
  }
  for (let index = slots.length - 1; index > middle; index -= 1) {
    const before = slots[index - 1]?.followedBy ?? '';
    const start = rest.lastIndexOf(before);
    if (start < 0) return undefined;
    values[index] = rest.slice(start + before.length);
    rest = rest.slice(0, start);
  }
  values[middle] = rest;
  const fits = slots.every(
    (slot, index) => values[index] && (slot.spansSegments || !values[index].includes('/')),
  );
  return fits ? slots.map((slot, index) => [slot.name, values[index] ?? '']) : undefined;
}

/** Whether a URI, with its escapes decoded and its query left out, is of this template. */
export function fitsDecoded(template: UriTemplate, uri: string): boolean {
  const path = percentDecode(uri.replace(/\?.*/s, ''));
  return splitPath({ ...template, prefix: percentDecode(template.prefix) }, path) !== undefined;
}

function decode(name: string, raw: string): string {
  let value: string;
  try {
    value = decodeURIComponent(raw);
  } catch {
    throw new ToolError(`"${name}" has a broken percent-escape. Write a literal % as %25.`);
  }
  if (value.includes('\0') || value.split(/[/\\]/).includes('..')) {
    throw new ToolError(`"${name}" may not hold a ".." segment or a NUL. Name the thing itself.`);
  }
  return value;
}

/** The decoded parameters of a URI, or `undefined` if it is not of this template. */
export function matchUri(template: UriTemplate, uri: string): Record<string, string> | undefined {
  if (parameterNames(template).length === 0) return uri === template.source ? {} : undefined;
  const mark = uri.indexOf('?');
  const found = splitPath(template, mark < 0 ? uri : uri.slice(0, mark));
  if (!found) return undefined;
  const params = new Map(found);
  for (const pair of mark < 0 ? [] : uri.slice(mark + 1).split('&')) {
    if (!pair) continue;
    const [name = '', ...value] = pair.split('=');
    if (!template.query.includes(name)) {
      const takes = template.query.length > 0 ? template.query.join(', ') : 'none';
      throw new ToolError(`Unknown query parameter "${name}". ${template.source} takes: ${takes}.`);
    }
    if (params.has(name)) throw new ToolError(`"${name}" is given twice. Give it once.`);
    params.set(name, value.join('='));
  }
  return Object.fromEntries(Array.from(params, ([name, raw]) => [name, decode(name, raw)]));
}

/** Whether a URI is of another server's template. What only RFC 6570 has is read as any text. */
export function fitsTemplate(source: string, uri: string): boolean {
  const loosened = source
    .replace(/(\{[?&#][^{}]*\})+$|\?.*/s, '')
    .replace(/\{([^{}]*)\}/g, (_all, inner: string, at: number) =>
      /^[\w.%-]+$/.test(inner) ? `{p${at}}` : `{+p${at}}`,
    );
  try {
    return fitsDecoded(parseTemplate(loosened), uri);
  } catch {
    return false;
  }
}
