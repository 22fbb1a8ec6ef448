import { fileURLToPath } from 'node:url';
import type { GateContext } from '@askfirst/core';

const asked = new WeakMap<GateContext, Promise<string[]>>();

/** The folders that the client says it works in. It is asked once for each call. */
export function rootsOf(ctx: GateContext): Promise<string[]> {
  const roots = asked.get(ctx) ?? ask(ctx);
  asked.set(ctx, roots);
  return roots;
}

async function ask(ctx: GateContext): Promise<string[]> {
  const { value = [] } = await ctx.roots({ key: 'guard-roots' });
  return value.flatMap(({ uri }) => {
    try {
      return fileURLToPath(uri);
    } catch {
      return [];
    }
  });
}
