import { ToolError } from '@askfirst/core';
import {
  createScanner,
  type JSONPath,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
  stripComments,
} from 'jsonc-parser';
import { type ConfigFormat, lineEnding, splice, withValue } from './config-file.ts';

const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1))?.[0] ?? '';
}

/** One level of the file's own indentation. */
function indentUnit(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
}

function spell(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, indentUnit(text)).replaceAll('\n', lineEnding(text) + indent);
}

/** Adds to an object or a list, and only inserts. The library's own `modify` reformats the neighbours and moves their comments. */
function addMember(text: string, parent: Node, key: string | number, value: unknown): string {
  const newline = lineEnding(text);
  const outer = indentAt(text, parent.offset);
  const inner = outer + indentUnit(text);
  const brace = parent.offset + parent.length - 1;
  const end = text.slice(0, brace).trimEnd().length;
  const last = parent.children?.at(-1);
  const label = parent.type === 'array' ? '' : `${JSON.stringify(key)}: `;
  const closing = text.slice(end, brace).includes('\n') ? '' : newline + outer;
  const isInline = last && closing;
  const member = isInline
    ? ` ${label}${JSON.stringify(value)}`
    : `${newline}${inner}${label}${spell(text, value, inner)}${closing}`;
  const added = splice(text, end, end, member);
  const afterLast = last ? last.offset + last.length : brace;
  const needsComma = last && !stripComments(text.slice(afterLast, brace)).includes(',');
  return needsComma ? splice(added, afterLast, afterLast, ',') : added;
}

/** Of two equal keys, readers take the last. */
function propertyOf(object: Node | undefined, key: string): Node | undefined {
  if (object?.type !== 'object') return undefined;
  return object.children?.findLast(({ children }) => children?.[0]?.value === key);
}

function childOf(parent: Node | undefined, key: string | number): Node | undefined {
  return typeof key === 'number' ? parent?.children?.[key] : propertyOf(parent, key)?.children?.[1];
}

function nodeAt(text: string, path: JSONPath): Node | undefined {
  return path.reduce(childOf, parseTree(text, [], LENIENT));
}

function propertyAt(text: string, path: readonly string[]): Node | undefined {
  return nodeAt(text, [...path])?.parent;
}

/** Where the comma after a property is, if it has one. */
function commaAfter(text: string, property: Node | undefined): number | undefined {
  if (!property) return undefined;
  const scanner = createScanner(text, true);
  scanner.setPosition(property.offset + property.length);
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
}

/** Removes a property, or an item of a list. The comments around it stay. */
function removeMember(text: string, property: Node): string {
  const siblings = property.parent?.children ?? [];
  const [next, previous] = [property, siblings[siblings.indexOf(property) - 1]].map((one) =>
    commaAfter(text, one),
  );
  const comma = next === property.offset + property.length ? next : (previous ?? next);
  const rest = comma === undefined ? text : splice(text, comma, comma + 1, '');
  const offset = property.offset - (comma !== undefined && comma < property.offset ? 1 : 0);
  const [before, after] = [rest.slice(0, offset), rest.slice(offset + property.length)];
  const isFirst = before.trimEnd().length - 1 === property.parent?.offset;
  if (isFirst && /^\s*[\]}]/.test(after)) return before.trimEnd() + after.trimStart();
  // The line break may be what ends a comment.
  const keepsBreak = /\n\s*$/.test(before.slice(before.trimEnd().length)) && !/^[ \t]*\r?\n/.test(after);
  return (keepsBreak ? before : before.trimEnd()) + after;
}

function setIn(text: string, node: Node, path: readonly string[], value: unknown): string {
  const [key, ...rest] = path;
  if (key === undefined || node.type !== 'object') {
    const spelled = spell(text, withValue(undefined, path, value), indentAt(text, node.offset));
    return splice(text, node.offset, node.offset + node.length, spelled);
  }
  const child = propertyOf(node, key)?.children?.[1];
  return child
    ? setIn(text, child, rest, value)
    : addMember(text, node, key, withValue(undefined, rest, value));
}

/** Sets one item of a list that exists. An index past its end adds one. */
export function setItem(text: string, list: JSONPath, index: number, value: unknown): string {
  const parent = nodeAt(text, list) as Node;
  const item = childOf(parent, index);
  return item ? setIn(text, item, [], value) : addMember(text, parent, index, value);
}

/** Removes one item of a list. */
export function removeItem(text: string, list: JSONPath, index: number): string {
  return removeMember(text, nodeAt(text, [...list, index]) as Node);
}

/** JSON, with the comments and trailing commas that editors allow. */
export const JSONC: ConfigFormat = {
  parse(text) {
    const errors: ParseError[] = [];
    const value: unknown = parse(text, errors, LENIENT);
    const [first] = errors;
    if (!first) return value === undefined ? {} : value;
    const problem = printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&');
    const line = text.slice(0, first.offset).split('\n').length;
    throw new ToolError(`it is not valid JSON (line ${line}: ${problem.toLowerCase()})`);
  },
  find(text, path) {
    const node = propertyAt(text, path)?.children?.[1];
    return node && { start: node.offset, end: node.offset + node.length };
  },
  remove(text, path) {
    const property = propertyAt(text, path);
    return property ? JSONC.remove(removeMember(text, property), path) : text;
  },
  set(text, path, value, after) {
    const sibling = after && !propertyAt(text, path) && propertyAt(text, [...path.slice(0, -1), after]);
    if (sibling) {
      const end = sibling.offset + sibling.length;
      const ownsLine = /^\s*,?[ \t]*\r?\n/.test(text.slice(end));
      const gap = ownsLine ? lineEnding(text) + indentAt(text, sibling.offset) : ' ';
      return splice(text, end, end, `,${gap}${JSON.stringify(path.at(-1))}: ${JSON.stringify(value)}`);
    }
    const root = parseTree(text, [], LENIENT);
    if (root) return setIn(text, root, path, value);
    const newline = lineEnding(text);
    const comments = text.trim() ? text.trimEnd() + newline : '';
    return comments + spell(text, withValue(undefined, path, value), '') + newline;
  },
};
