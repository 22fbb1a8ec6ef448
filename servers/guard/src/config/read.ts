import { readFileSync } from 'node:fs';
import { parseYaml } from '@askfirst/cli/yaml';
import { ToolError } from '@askfirst/core';
import { messageOf } from '@askfirst/core/proxy';
import { type Config, configSchema } from './schema.ts';

/** The keys that lead to a field. */
export type Path = readonly PropertyKey[];

/** A valid config, and where its fields are written. */
export interface ConfigFile {
  readonly config: Config;
  lineOf(path: Path): number;
}

/** A program is given `1.10` and `007` as they were typed. */
const TEXT_FIELDS: readonly unknown[] = ['command', 'env', 'headers', 'oauth', 'vouch'];

/** Parses a config. The error lists every fault with its line and its fix. */
export function parseConfig(text: string, file: string): ConfigFile {
  const { value, lineOf } = parseYaml(text, file, {
    schema: configSchema,
    isText: (keys) => TEXT_FIELDS.includes(keys[2]) || keys[0] === 'vouch',
  });
  // An editor may empty a file for a moment as it saves.
  if (Bun.deepEquals(value, configSchema.parse({})))
    throw new ToolError(`${file} says nothing. Give it \`servers\`, or \`rules\` or \`vouch\` for hooks.`);
  return { config: value, lineOf };
}

export function readConfig(file: string): ConfigFile {
  let bytes: Uint8Array;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new ToolError(
      `${file} cannot be read (${messageOf(error)}). Name a config with --config, or write one with \`askfirst-guard init\`.`,
    );
  }
  return parseConfig(new TextDecoder().decode(bytes), file);
}
