import type { ServerDefinition } from '@askfirst/core';
import { DefinitionError } from '@askfirst/core/runtime';
import { APPROVAL_COMMANDS, GRANTS_COMMAND, UNDO_COMMAND } from './approval-commands.ts';
import { CLIENT_COMMANDS } from './client-commands.ts';
import { type CliCommand, withState } from './command.ts';
import { INSTALL_COMMANDS } from './install-command.ts';
import { describeOwn, runOwn } from './own-command.ts';

/** The commands that every server has. */
const COMMON: Readonly<Record<string, CliCommand>> = {
  ...CLIENT_COMMANDS,
  ...APPROVAL_COMMANDS,
  ...INSTALL_COMMANDS,
  notify: {
    usage: 'test|secret',
    description: 'Send a test to each --notify, or print the secret that signs the webhooks',
    run: async (call) => (await import('./notify.ts')).notify(call),
  },
  mounted: {
    usage: 'PREFIX COMMAND',
    description: 'Run a command of a server that is mounted in this one',
    parsesItself: true,
    run: async (call) => (await import('./mounted.ts')).mounted(call),
  },
};

/** Every command of a server: its own, then those that all servers have. */
export function commandsOf(server: ServerDefinition): Readonly<Record<string, CliCommand>> {
  const own = Object.entries(server.commands ?? {}).map(([name, command]): [string, CliCommand] => {
    if (Object.hasOwn(COMMON, name))
      throw new DefinitionError(
        `server ${server.name}`,
        `every server has the command "${name}". Rename yours.`,
      );
    const run: CliCommand['run'] = (call) =>
      withState(call, ({ options, host }) =>
        runOwn(name, command, { args: call.words, flags: call.flags, options: options(), host }),
      );
    const { onlyFor } = command;
    if (!onlyFor) return [name, { ...describeOwn(name, command), run }];
    const either: CliCommand['run'] = (call) =>
      Object.keys(call.flags).length === 0 && onlyFor(call.words) ? run(call) : UNDO_COMMAND.run(call);
    return [name, { ...describeOwn(name, command), flags: UNDO_COMMAND.flags ?? {}, run: either }];
  });
  const named = Object.fromEntries(own);
  return { ...named, ...COMMON, grants: named.grants ?? GRANTS_COMMAND, undo: named.undo ?? UNDO_COMMAND };
}
