import * as z from 'zod';

/** The conditions on a file that every searching tool takes. */
export const FILTER_ARGS = {
  pattern: z
    .string()
    .default('*')
    .describe(
      'A glob. "*.log" matches names at any depth; with a slash, as in "logs/**/*.gz", it matches paths',
    ),
  exclude: z.array(z.string()).optional().describe('Globs of files and folders to leave alone'),
  older_than: z
    .string()
    .optional()
    .describe(
      'Only what was last modified longer ago than this, such as "12h", "30d" or "1y". "m" is minutes',
    ),
  larger_than: z.string().optional().describe('Only what is larger than this, such as "100MB"'),
  include_hidden: z
    .boolean()
    .default(false)
    .describe('Also match, and search in, names that start with a dot'),
};

/** The arguments that choose what is deleted or moved. */
export const SELECTION_ARGS = {
  ...FILTER_ARGS,
  paths: z.array(z.string()).optional().describe('Only these literal paths under `directory`, never globs'),
  project_older_than: z
    .string()
    .optional()
    .describe(
      'Only what lies in a project in which no file was modified for this long, such as "90d". Use it for node_modules and build output',
    ),
  folders: z
    .boolean()
    .default(false)
    .describe('Let folders match too. One goes whole, and is as old as its newest file'),
};
