import { fileURLToPath } from 'node:url';
import type { GateContext } from '@askfirst/core';

/** The folders that the client says it works in. */
export async function rootsOf(ctx: GateContext): Promise<string[]> {
  const { value = [] } = await ctx.roots({ key: 'guard-roots' });
  return value.flatMap(({ uri }) => {
    try {
      return fileURLToPath(uri);
    } catch {
      return [];
    }
  });
}
