import type * as z from 'zod';

/** Where `flagOnly` leaves its mark in an option's JSON Schema. */
export const FLAG_ONLY = 'askfirst/flagOnly';

/** Where `secret` leaves its mark. */
export const SECRET = 'askfirst/secret';

/**
 * Marks an option that loosens safety, so that no environment variable can set it.
 *
 * @example
 * ```ts
 * import { flagOnly } from '@askfirst/core';
 * import * as z from 'zod';
 *
 * export const options = { followLinks: flagOnly(z.boolean().default(false)) };
 * ```
 */
export function flagOnly<Schema extends z.ZodType>(schema: Schema): Schema {
  return schema.meta({ ...schema.meta(), [FLAG_ONLY]: true });
}

/**
 * Marks an option as a secret. It comes from its environment variable alone, and can be rotated without
 * voiding plans. It is masked in all but a handler's own results and questions, also when it is escaped for a URL
 * or JSON, in base64, or printed a line at a time. If it is a URL, plans stay bound to all but its credentials, so
 * a plan for one database never runs on another.
 *
 * @example
 * ```ts
 * import { secret } from '@askfirst/core';
 * import * as z from 'zod';
 *
 * export const options = { databaseUrl: secret(z.string()).describe('The database to manage') };
 * ```
 */
export function secret<Schema extends z.ZodType>(schema: Schema): Schema {
  return schema.meta({ ...schema.meta(), [SECRET]: true });
}

/** Where `trailing` leaves its mark. */
export const TRAILING = 'askfirst/trailing';

/**
 * Marks the list option that takes the words after `--`, as in `SERVER -- bunx other-server --flag`.
 *
 * @example
 * ```ts
 * import { trailing } from '@askfirst/core';
 * import * as z from 'zod';
 *
 * export const options = { command: trailing(z.array(z.string()).optional()) };
 * ```
 */
export function trailing<Schema extends z.ZodType>(schema: Schema): Schema {
  return schema.meta({ ...schema.meta(), [TRAILING]: true, [FLAG_ONLY]: true });
}
