import { ToolError } from '@askfirst/core';
import { isSecret, type JsonSchema, typesOf, type Values } from '@askfirst/core/runtime';

/** A mistake on the command line. It exits with 2. */
export class UsageError extends ToolError {}

/** Flags by the name of the value that each one sets. */
export type FlagSchemas = Readonly<Record<string, JsonSchema>>;

/** A command line, split. Values are still text, unless they are booleans or lists. */
export interface ParsedFlags {
  readonly values: Values;
  readonly words: string[];
}

/** `maxFiles` and `max_files` are both `--max-files`. */
export function flagName(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, '$1-$2')
    .replaceAll('_', '-')
    .toLowerCase();
}

/** Whether a flag stands alone, with no value. */
export function isSwitch(schema: JsonSchema): boolean {
  const types = typesOf(schema).filter((type) => type !== 'null');
  return types.length === 1 && types[0] === 'boolean';
}

/** Text as the type that a schema wants. What does not parse stays text, for validation to report. */
export function fromText(text: string, schema: JsonSchema): unknown {
  if (typesOf(schema).includes('string')) return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** The items that one occurrence of a list's flag adds: a JSON array, or a single item. */
export function itemsFromText(text: string, schema: JsonSchema): unknown[] {
  const whole = text.startsWith('[') ? fromText(text, { type: 'array' }) : undefined;
  return Array.isArray(whole) ? whole : [fromText(text, schema.items ?? { type: 'string' })];
}

function lookUp(
  spelled: string,
  schemas: FlagSchemas,
): { name: string; schema: JsonSchema; negated: boolean } {
  const entries = Object.entries(schemas);
  const plain =
    entries.find(([name]) => name === spelled) ??
    entries.find(([name]) => flagName(name) === flagName(spelled));
  const negated = entries.find(
    ([name, schema]) => isSwitch(schema) && `no-${flagName(name)}` === flagName(spelled),
  );
  const [name, schema] = plain ?? negated ?? [];
  if (name !== undefined && schema) return { name, schema, negated: !plain };
  const valid = entries.map(([known]) => `--${flagName(known)}`).join(', ') || 'none';
  throw new UsageError(
    `Unknown flag --${spelled}. Valid here: ${valid}. A server's own flags go before the command.`,
  );
}

/**
 * Parses `--name value`, `--name=value`, `--switch` and `--no-switch`; a list's flag repeats.
 * With `stopAtWord`, the first word and all that follows it are left as they are.
 */
export function parseFlags(argv: readonly string[], schemas: FlagSchemas, stopAtWord = false): ParsedFlags {
  const values = new Map<string, unknown>();
  const words: string[] = [];
  const rest = [...argv];
  for (let token = rest.shift(); token !== undefined; token = rest.shift()) {
    const flag = /^--([^=]+)(?:=(.*))?$/s.exec(token === '-h' ? '--help' : token);
    if (!flag) {
      if (token !== '--') words.push(token);
      if (token === '--' || stopAtWord) words.push(...rest.splice(0));
      continue;
    }
    const [, spelled = '', attached] = flag;
    const { name, schema, negated } = lookUp(spelled, schemas);
    if (isSecret(schema)) {
      throw new UsageError(
        `--${spelled} is a secret, and other users can read a command line. Set ${schema.variable ?? 'its variable'} instead.`,
      );
    }
    const list = [schema, ...(schema.anyOf ?? [])].find((option) => option.type === 'array');
    const isList = list !== undefined && !typesOf(schema).includes('string');
    if (values.has(name) && !isList) throw new UsageError(`--${spelled} is given twice. Give it once.`);
    if (isSwitch(schema)) {
      const text = attached ?? (rest[0] === 'true' || rest[0] === 'false' ? rest.shift() : 'true');
      if (text !== 'true' && text !== 'false')
        throw new UsageError(`--${spelled} takes true or false, or no value.`);
      values.set(name, (text === 'true') !== negated);
      continue;
    }
    // Swallowing the next flag as a value could swallow a --dry-run.
    const text = attached ?? (rest[0]?.startsWith('--') ? undefined : rest.shift());
    if (text === undefined) {
      throw new UsageError(
        `--${spelled} needs a value. Write --${spelled}=VALUE for one that starts with "--".`,
      );
    }
    const earlier = (values.get(name) ?? []) as unknown[];
    values.set(name, isList ? [...earlier, ...itemsFromText(text, list)] : fromText(text, schema));
  }
  return { values: Object.fromEntries(values), words };
}

/** Checks the number of a command's words against its usage, such as `SERVICE [ID]` or `[ARG...]`. */
export function checkWords(words: readonly string[], usage: string, command: string): void {
  const slots = usage.split(' ').filter(Boolean);
  const least = slots.filter((slot) => !slot.startsWith('[')).length;
  const most = usage.includes('...') ? Number.POSITIVE_INFINITY : slots.length;
  if (words.length >= least && words.length <= most) return;
  const problem =
    words.length < least
      ? `${slots[words.length]} is missing`
      : `${JSON.stringify(words[most])} is one word too many`;
  throw new UsageError(`${problem}. Usage: ${`${command} ${usage}`.trim()}`);
}
