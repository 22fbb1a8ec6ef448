import { isRecord, type Values } from '@askfirst/core/runtime';
import { checkWords, type FlagSchemas, parseFlags, UsageError } from '../flags.ts';
import { flagTable, sections } from '../help.ts';
import { CALL_FLAGS } from './flags.ts';

const ARGS_FLAG: FlagSchemas = {
  args: { type: 'object', description: 'Any of the arguments, as one JSON object' },
};

/** The tool or prompt of this name. The error lists the others. */
export function named<Offered extends { name: string }>(
  all: readonly Offered[],
  name: string | undefined,
  kind: 'tool' | 'prompt',
): Offered {
  const found = all.find((offered) => offered.name === name);
  if (found) return found;
  const problem = name === undefined ? `Name a ${kind}` : `Unknown ${kind} ${JSON.stringify(name)}`;
  const others = all.map((offered) => offered.name).join(', ') || 'none';
  throw new UsageError(`${problem}. ${kind === 'tool' ? 'Tools' : 'Prompts'}: ${others}.`);
}

/** The `--help` of a tool or a prompt. */
export function argumentHelp(
  heading: string,
  own: FlagSchemas,
  required: readonly string[],
  general: FlagSchemas,
): string {
  return [
    heading.trim(),
    ...sections({
      Arguments: flagTable(own, (name) => (required.includes(name) ? 'required' : undefined)),
      Flags: flagTable({ ...general, ...(!('args' in own) && ARGS_FLAG) }),
    }),
  ].join('\n\n');
}

/** Takes the terminal client's own flags out of a tool's or a prompt's, which it can do before it knows those. */
export function splitFlags(argv: readonly string[], takesWait: boolean): { flags: Values; rest: string[] } {
  const own: string[] = [];
  const rest: string[] = [];
  for (const [index, token] of argv.entries()) {
    const isOwn =
      /^--(json|answer|help)(=|$)/.test(token) ||
      (takesWait && token === '--wait') ||
      (token === '-h' && index < 2) ||
      argv[index - 1] === '--answer';
    (isOwn ? own : rest).push(token);
  }
  return { flags: parseFlags(own, { ...CALL_FLAGS, help: { type: 'boolean' } }).values, rest };
}

/** The arguments of a tool or a prompt, from its own flags and `--args`. */
export function parseArguments(command: string, argv: readonly string[], own: FlagSchemas): Values {
  const { values, words } = parseFlags(argv, { ...ARGS_FLAG, ...own });
  checkWords(words, '', `${command} --argument value`);
  if ('args' in own) return values;
  const { args = {}, ...flagged } = values;
  if (!isRecord(args)) throw new UsageError(`--args takes a JSON object, such as '{"name": "value"}'.`);
  const twice = Object.keys(flagged).find((key) => key in args);
  if (twice) throw new UsageError(`"${twice}" is given both as a flag and in --args. Give it once.`);
  return { ...args, ...flagged };
}
