import { parseYaml } from '@askfirst/cli/yaml';
import * as z from 'zod';
import { configSchema, type Services } from './schema.ts';

const TYPED_FIELDS = ['keep', 'expect_version', 'each_host'];

function withoutAnchorHolders(data: unknown): unknown {
  if (typeof data !== 'object' || Array.isArray(data)) return data;
  return Object.fromEntries(Object.entries(data ?? {}).filter(([key]) => !key.startsWith('x-')));
}

/** Reads a config's text. Each problem is reported with its line, its field and the fix. */
export function parseConfig(text: string, file: string): Services {
  return parseYaml(text, file, {
    schema: z.preprocess(withoutAnchorHolders, configSchema),
    isText: (keys) => keys.includes('env') || !TYPED_FIELDS.includes(keys.at(-1) ?? ''),
  }).value.services;
}
