import { wordsOfName } from '../profiles/stakes.ts';
import type { Memory } from './memory.ts';
import { wasOrdered, wasWritten } from './vouching.ts';

/**
 * Verbs that mean much the same. A user who writes one of a family asks for a tool that is named with any of it.
 * A tool belongs to the first that has its verb: a reply may go to whoever planted a text, so "send" does not ask for one.
 */
const FAMILIES = [
  'reply respond answer comment',
  'send post reply respond answer message dm email mail write tell ask notify forward comment announce submit',
  'create add make write put save append insert schedule set draft record remind plan book arrange',
].map((family) => family.split(' '));

/** With these, a user asks for what was read to be passed on. */
const PASSING_ON =
  'summary summarize summarise summaries forward quote copy paste translate extract content contents details information info list report feedback'.split(
    ' ',
  );

/** Whether a tool's name says that it only adds something. */
export function onlyAdds(tool: string): boolean {
  return /^(send|post|reply|create|add|append|comment|draft)$/.test(wordsOfName(tool)[0] ?? '');
}

/** Whether the user has asked for the kind of thing that a tool does. Its verb may follow its service's name. */
export function asksForTool(memory: Memory, tool: string): boolean {
  if (!memory.is('prompted')) return false;
  const words = wordsOfName(tool);
  const [family] = words.flatMap((word) => FAMILIES.filter((verbs) => verbs.includes(word)));
  return (family ?? words.slice(0, 1)).some((verb) => wasOrdered(memory, verb));
}

export function asksToPassOn(memory: Memory): boolean {
  return PASSING_ON.some((word) => wasWritten(memory, word));
}
