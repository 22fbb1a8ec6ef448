import { INBOX_NAME, type Values } from '@askfirst/core/runtime';
import manifest from '../package.json' with { type: 'json' };
import type { ClientCommandName } from './client/flags.ts';
import { CLIENT_COMMANDS } from './commands/client-commands.ts';
import type { CliCommand } from './commands/command.ts';
import { PERSONAL_COMMANDS } from './commands/personal-commands.ts';
import { exitWith } from './exit.ts';
import { checkWords, type FlagSchemas, parseFlags, UsageError } from './flags.ts';
import { commandHelp, sections } from './help.ts';
import { SCOPE_FLAG } from './install/flags.ts';
import { print, table } from './output.ts';

interface BinCommand extends Omit<CliCommand, 'run'> {
  /** Gets the words before `--`, and those after it if it is there. */
  run(words: readonly string[], afterDashes: readonly string[] | undefined): Promise<number>;
}

const REMOTE_FLAGS: FlagSchemas = {
  url: { type: 'string', description: 'A server on HTTP, in place of -- COMMAND' },
  token: { type: 'string', description: 'Its bearer token (ASKFIRST_TOKEN)' },
  signIn: { type: 'boolean', description: 'Sign in afresh with a browser, even with no terminal' },
  oauthClientId: { type: 'string', description: 'Sign in as this public client, which the issuer knows' },
  oauthRedirectUrl: {
    type: 'string',
    description: 'The loopback address that is registered for that client',
  },
};

function clientCommand(name: ClientCommandName): BinCommand {
  const command = CLIENT_COMMANDS[name];
  return {
    usage: `${command.usage} -- COMMAND...`.trim(),
    description: command.description,
    flags: { ...command.flags, ...REMOTE_FLAGS },
    run: async (words, server) => (await import('./client/foreign.ts')).runAgainst(name, words, server),
  };
}

/** A command that acts on the servers in a client's config. */
function entriesCommand(
  description: string,
  own: FlagSchemas,
  load: () => Promise<(words: readonly string[], flags: Values) => number | Promise<number>>,
): BinCommand {
  const flags = { ...SCOPE_FLAG, ...own };
  return {
    usage: 'CLIENT [NAME...]',
    description,
    flags,
    async run(argv, afterDashes = []) {
      const { words, values } = parseFlags(argv, flags);
      return (await load())([...words, ...afterDashes], values);
    },
  };
}

/** A command that works on all of the user's servers. To it, `askfirst` is a server that has only approvers. */
function personalCommand([name, command]: [string, CliCommand]): [string, BinCommand] {
  const run = (argv: readonly string[]): Promise<number> => {
    const { words, values: flags } = parseFlags(argv, command.flags ?? {});
    checkWords(words, command.usage, `askfirst ${name}`);
    const server = { name: INBOX_NAME, version: manifest.version, setup: () => ({}) };
    return command.run({ server, settings: {}, words, flags });
  };
  return [name, { ...command, run }];
}

const PRINT_FLAG: FlagSchemas = {
  print: { type: 'boolean', description: 'Show the new command lines, and write nothing' },
};

const WRAP_FLAGS: FlagSchemas = {
  ...PRINT_FLAG,
  auto: {
    type: 'boolean',
    description: 'Let a call run unasked if it can be undone, or goes only where you said',
  },
  hooks: { type: 'boolean', description: "Guard the client's own tools too, in claude-code or codex" },
  config: { type: 'string', description: "With --hooks: the guard's config file, for their rules" },
  passEnv: {
    type: 'array',
    items: { type: 'string' },
    description: "A variable that is the server's own, beside those that its entry sets",
  },
};

const COMMANDS: Readonly<Record<string, BinCommand>> = {
  new: {
    usage: 'NAME',
    description: 'Make a server, as a project of its own in ./NAME',
    run: async (words) => (await import('./scaffold/project.ts')).newProject(words),
  },
  add: {
    usage: '',
    description: 'Add the framework to the project in this folder, or upgrade it there',
    run: async (words) => (await import('./scaffold/add.ts')).addToProject(words),
  },
  dev: {
    usage: 'FILE [-- flags]',
    description: 'Serve FILE over stdio, and restart it when its source changes',
    run: async (words, flags) => (await import('./dev/dev.ts')).dev(words, flags ?? []),
  },
  build: {
    usage: 'FILE',
    description: 'Bundle the server that FILE starts into ./dist, with its views and all that it imports',
    run: async (words) => (await import('./build/build.ts')).build(words),
  },
  list: clientCommand('list'),
  call: clientCommand('call'),
  read: clientCommand('read'),
  prompt: clientCommand('prompt'),
  wrap: entriesCommand(
    "Put the guard in front of a client's servers",
    WRAP_FLAGS,
    async () => (await import('./wrap/wrap.ts')).wrap,
  ),
  unwrap: entriesCommand(
    'Take the guard away again',
    { ...PRINT_FLAG, hooks: { type: 'boolean', description: 'Remove only the hooks' } },
    async () => (await import('./wrap/wrap.ts')).unwrap,
  ),
  doctor: entriesCommand(
    "Start a client's servers as it would, and say what is wrong",
    {},
    async () => (await import('./doctor/doctor.ts')).doctor,
  ),
  ...Object.fromEntries(Object.entries(PERSONAL_COMMANDS).map(personalCommand)),
};

function help(): string {
  const rows = Object.entries(COMMANDS).map(([name, { usage, description }]) => [
    `${name} ${usage}`.trim(),
    description,
  ]);
  return [
    `askfirst ${manifest.version}: make and run MCP servers, and use any of them from a terminal`,
    ...sections({ Commands: table(rows, '  ') }),
    'For a server on HTTP, give --url in place of -- COMMAND. COMMAND --help says more.',
  ].join('\n\n');
}

function show(text: string): number {
  print(text);
  return 0;
}

async function run([name = 'help', ...rest]: readonly string[]): Promise<number> {
  if (name === '--version') return show(manifest.version);
  if (['help', '--help', '-h'].includes(name)) return show(help());
  const command = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (!command) {
    throw new UsageError(
      `Unknown command ${JSON.stringify(name)}. Commands: ${Object.keys(COMMANDS).join(', ')}.`,
    );
  }
  if (rest[0] === '--help' || rest[0] === '-h') return show(commandHelp(`askfirst ${name}`, command));
  const dashes = rest.indexOf('--');
  return dashes < 0
    ? command.run(rest, undefined)
    : command.run(rest.slice(0, dashes), rest.slice(dashes + 1));
}

exitWith('askfirst', () => run(process.argv.slice(2)));
