import { ASKING_FLAGS, CALL_FLAGS, type ClientCommandName } from '../client/flags.ts';
import { type CliCommand, type CommandCall, JSON_FLAG } from './command.ts';

const viaClient = (name: ClientCommandName) => async (call: CommandCall) =>
  (await import('../client/local.ts')).runLocally(name, call);

/** The commands that use the server as an MCP client does. */
export const CLIENT_COMMANDS: Readonly<Record<ClientCommandName, CliCommand>> = {
  list: {
    usage: '',
    description: 'Show the tools, resources, templates and prompts',
    flags: JSON_FLAG,
    run: viaClient('list'),
  },
  call: {
    usage: 'TOOL [--argument value...]',
    description: 'Call a tool, and answer its questions here',
    flags: CALL_FLAGS,
    parsesItself: true,
    run: viaClient('call'),
  },
  read: { usage: 'URI', description: 'Read a resource', flags: ASKING_FLAGS, run: viaClient('read') },
  prompt: {
    usage: 'NAME [--argument value...]',
    description: 'Fill in a prompt, and print its messages',
    flags: ASKING_FLAGS,
    parsesItself: true,
    run: viaClient('prompt'),
  },
};
