import { ToolError } from '@askfirst/core';
import { digest } from '@askfirst/core/proxy';
import type { FlowCall } from './call.ts';
import type { Memory } from './memory.ts';

type Concerns = readonly string[] | undefined;

const MOST_WAITING = 1000;
const waiting = new WeakMap<Memory, Map<string, Concerns>>();

/**
 * Asks about a call. "2 calls ago" is soon "3 calls ago", so a repeat of a call that waits is worded as the first was.
 * Otherwise each repeat would be a plan of its own.
 */
export async function askedAlike<T>(
  memory: Memory,
  { tool, args }: FlowCall,
  concerns: Concerns,
  ask: (concerns: Concerns) => Promise<T>,
): Promise<T> {
  if (!concerns) return ask(concerns);
  const asked = waiting.get(memory) ?? new Map<string, Concerns>();
  waiting.set(memory, asked);
  const key = digest([tool.name, args, concerns.join().replace(/[\d,]+ calls? ago/g, '')]);
  const worded = asked.get(key) ?? concerns;
  asked.delete(key);
  try {
    return await ask(worded);
  } catch (error) {
    if (error instanceof ToolError && error.outcome?.status === 'waiting' && asked.size < MOST_WAITING)
      asked.set(key, worded);
    throw error;
  }
}
