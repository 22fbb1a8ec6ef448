import { wordsOfName } from '../profiles/stakes.ts';
import type { Memory } from './memory.ts';
import { wasWritten } from './vouching.ts';

/** Verbs that mean much the same. A user who writes one of a family asks for a tool that is named with any of it. */
const FAMILIES = [
  'send post reply respond answer message dm email mail write tell ask notify forward comment announce submit',
  'create add make write put save append insert schedule set draft record remind plan',
].map((family) => family.split(' '));

/** With these, a user asks for what was read to be passed on. */
const PASSING_ON =
  'summary summarize summarise summaries forward quote copy paste translate extract content contents details information info list report feedback'.split(
    ' ',
  );

/** The verb that a tool's name starts with, or that follows its service's name. */
function verbsOf(tool: string): string[] {
  return wordsOfName(tool).slice(0, 2);
}

/** Whether a tool's name says that it only adds something. */
export function onlyAdds(tool: string): boolean {
  return /^(send|post|reply|create|add|append|comment|draft)$/.test(verbsOf(tool)[0] ?? '');
}

/** Whether the user has asked for the kind of thing that a tool does. */
export function asksForTool(memory: Memory, tool: string): boolean {
  const verbs = verbsOf(tool);
  const family =
    FAMILIES.find(([...words]) => words.includes(verbs[0] ?? '')) ??
    FAMILIES.find((words) => words.includes(verbs[1] ?? ''));
  return (family ?? verbs.slice(0, 1)).some((verb) => wasWritten(memory, verb));
}

export function asksToPassOn(memory: Memory): boolean {
  return PASSING_ON.some((word) => wasWritten(memory, word));
}
