// `@askfirst/cli/yaml`. It is an entry point of its own, so that only a server with a config loads the parser.
import { printable, ToolError } from '@askfirst/core';
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
} from 'yaml';
import type * as z from 'zod';
import { misreading } from './misreading.ts';

const MOST_FAULTS = 10;
const MAP = 'a map of `name: value` lines';
const SHAPES: Readonly<Record<string, string>> = {
  array: 'a list, such as [a, b]',
  string: 'text, in quotes',
  boolean: 'true or false',
  number: 'a number',
  int: 'a whole number',
};

type Path = readonly PropertyKey[];

/** How to read one kind of YAML file. */
export interface YamlFormat<Value> {
  readonly schema: z.ZodType<Value>;
  /** Whether the value under these keys is text even if it looks like a number, so that `1.10` and `007` stay as typed. */
  readonly isText?: (keys: readonly string[]) => boolean;
}

/** A valid YAML file. */
export interface YamlFile<Value> {
  readonly value: Value;
  /** The line on which a field is written or, if it is missing, the nearest thing around it. */
  lineOf(path: Path): number;
}

function fixFor(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_value') return `Use one of: ${issue.values.join(', ')}.`;
  if (issue.code === 'invalid_key') return issue.issues[0]?.message;
  if (issue.code === 'unrecognized_keys')
    return `Unknown field. The fields here are: ${Object.keys((issue.inst as z.ZodObject).shape).join(', ')}.`;
  if (issue.code !== 'invalid_type') return undefined;
  const shape = SHAPES[issue.expected] ?? MAP;
  if (issue.input === undefined) return `This is missing. Add it, as ${shape}.`;
  return issue.input === null ? `This is empty. Give it ${shape}.` : `Write this as ${shape}.`;
}

function keepSpelling(document: Document, isText: YamlFormat<unknown>['isText']): void {
  visit(document, {
    Scalar(role, node, around) {
      if (typeof node.value !== 'number' && typeof node.value !== 'boolean') return;
      const keys = around.flatMap((outer) => (isPair(outer) ? [String(outer.key)] : []));
      if (role === 'key' || isText?.(keys)) node.value = node.source;
    },
  });
}

function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && item.key.value === key)
      : undefined;
    const place: unknown = isSeq(node) ? node.items[Number(key)] : pair?.key;
    if (!isNode(place)) break;
    offset = place.range?.[0] ?? offset;
    node = pair ? pair.value : place;
  }
  return offset;
}

/** Reads the text of the YAML file `file`. Its faults are one `ToolError`, which gives the line, field and fix of each. */
export function parseYaml<Value>(
  written: string,
  file: string,
  { schema, isText }: YamlFormat<Value>,
): YamlFile<Value> {
  const text = written.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false, logLevel: 'error' });
  const lineOf = (path: Path): number => lineCounter.linePos(offsetOf(document, path)).line;
  function refuse(faults: readonly string[]): never {
    const lines = faults.slice(0, MOST_FAULTS).map(printable);
    if (faults.length > lines.length) lines.push(`… and ${faults.length - lines.length} more.`);
    throw new ToolError([`${file} is not valid.`, ...lines, ''].join('\n'), { status: 'bad_config' });
  }

  const misread = misreading(text, document);
  if (misread) refuse([`line ${lineCounter.linePos(misread.offset).line}: ${misread.fix}`]);
  keepSpelling(document, isText);
  let data: unknown;
  try {
    data = document.toJS() ?? {};
  } catch (error) {
    refuse([`${(error as Error).message}. Check the anchors and merges.`]);
  }
  const parsed = schema.safeParse(data, { error: fixFor });
  if (parsed.success) return { value: parsed.data, lineOf };
  return refuse(
    parsed.error.issues.flatMap((issue) =>
      (issue.code === 'unrecognized_keys' ? issue.keys.map((key) => [...issue.path, key]) : [issue.path]).map(
        (path) => `line ${lineOf(path)}: ${path.join('.') || 'the file'}: ${issue.message}`,
      ),
    ),
  );
}
