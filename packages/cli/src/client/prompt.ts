import { formatCount } from '@askfirst/core';
import { jsonText, print, warn } from '../output.ts';
import { type Action, inSession, personFor } from './actions.ts';
import { argumentHelp, named, parseArguments, splitFlags } from './arguments.ts';
import { ASKING_FLAGS } from './flags.ts';
import { renderMessages } from './render.ts';

/** `prompt NAME --argument value …` */
export const prompt: Action = (target, argv) => {
  const { flags, rest } = splitFlags(argv, false);
  const [wanted, ...promptFlags] = rest;
  const person = personFor(flags);
  return inSession(target, flags, { person }, async ({ client, send }) => {
    const { prompts = [] } = client.getServerCapabilities()?.prompts
      ? await send(() => client.listPrompts())
      : {};
    const { name, description = '', arguments: listed = [] } = named(prompts, wanted, 'prompt');
    const own = Object.fromEntries(
      listed.map(({ name, description }) => [name, { type: 'string', description }]),
    );
    if (flags.help) {
      const required = listed.filter((argument) => argument.required).map((argument) => argument.name);
      print(argumentHelp(`${name}\n${description}`, own, required, ASKING_FLAGS), target.stdout);
      return 0;
    }
    // The protocol carries a prompt's arguments as text, and `--args` may hold any JSON.
    const args = Object.entries(parseArguments(`prompt ${name}`, promptFlags, own)).map(([key, value]) => [
      key,
      typeof value === 'string' ? value : JSON.stringify(value),
    ]);
    const result = await send(({ _meta, options }) =>
      client.getPrompt({ name, arguments: Object.fromEntries(args), _meta }, options),
    );
    if (person.unused > 0)
      warn(`${formatCount(person.unused, 'answer')} went unused: the prompt did not ask.`);
    print(flags.json ? jsonText(result, 2) : renderMessages(result.messages), target.stdout);
    return 0;
  });
};
