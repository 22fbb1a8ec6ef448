import { defineServer, flagOnly, type Host, ToolError, trailing } from '@askfirst/core';
import * as z from 'zod';
import { description, version } from '../package.json';
import { serverName, variableName } from './config/names.ts';
import type { Selection } from './config/sources.ts';
import { MIGRATIONS } from './pins/pins.ts';

/** What `init`, `check` and `trust` use if they are given no servers. */
const USUAL_CONFIG = 'guard.yaml';

const SELECTION = {
  config: z.string().min(1).optional().describe('The config file, which names servers and their rules'),
  passEnv: flagOnly(z.array(variableName).optional()).describe(
    "A variable that is the command's own: masked if it is a credential. Repeat it for more",
  ),
  name: flagOnly(serverName.optional()).describe('What questions call the server'),
  auto: flagOnly(z.boolean().optional()).describe(
    'Run a call that no rule matches unasked, if it can be undone or goes only where you said',
  ),
  url: z.string().min(1).optional().describe('The one remote server to guard'),
  transport: z
    .enum(['http', 'streamable-http', 'sse'])
    .optional()
    .describe('With --url: sse speaks HTTP+SSE at once'),
  clientId: z
    .string()
    .min(1)
    .optional()
    .describe('With --url: sign in as this client, which the issuer knows'),
  redirectUrl: z
    .string()
    .min(1)
    .optional()
    .describe('The loopback address that is registered for that client'),
  scopes: z.string().min(1).optional().describe('With --url: the scopes to ask for, separated by spaces'),
};

const POLICY = { config: SELECTION.config, auto: SELECTION.auto };

const UNDO = {
  undoMegabytes: z
    .number()
    .min(0)
    .optional()
    .describe('How much is kept for undo. The default is 2000, and 0 keeps nothing'),
  undoDays: z.number().positive().optional().describe('How long it is kept. The default is 7'),
};

export default defineServer({
  name: 'askfirst-guard',
  version,
  description,
  options: {
    ...SELECTION,
    ...UNDO,
    reason: flagOnly(z.string().trim().min(1).max(2000).optional()).describe(
      'With --unattended: why, for the audit trail',
    ),
    command: trailing(z.array(z.string()).optional()).describe('The one server to guard: give it after "--"'),
  },
  migrations: MIGRATIONS,
  async variables(options) {
    const sources = (await import('./config/sources.ts')).sourcesOf(options);
    const headers = options.url ? (await import('./config/remote.ts')).headerVariables() : [];
    return [...sources.flatMap(({ variables }) => variables), ...headers];
  },
  commands: {
    init: {
      description: 'Write a commented guard.yaml',
      flags: { config: SELECTION.config },
      run: async ({ options, flags, print }) =>
        (await import('./commands/init.ts')).init(
          String(flags.config ?? options.config ?? USUAL_CONFIG),
          print,
        ),
    },
    check: {
      description: "Validate the config, start its servers, and print each tool's decision",
      flags: SELECTION,
      run: async ({ options, flags, host, print }) =>
        (await import('./commands/check.ts')).check(selected({ ...options, ...flags }, host), host, print),
    },
    trust: {
      description: 'Show how tools differ from their pins and, at a terminal, pin them anew',
      usage: '[SERVER]',
      flags: SELECTION,
      run: async ({ args: [server], options, flags, host, print }) =>
        (await import('./commands/trust.ts')).trust(
          selected({ ...options, ...flags }, host),
          server,
          host,
          print,
        ),
    },
    undo: {
      description: 'Show how to take back a change to files, by default the latest, and at a terminal do it',
      usage: '[ID...]',
      flags: {
        session: z
          .boolean()
          .optional()
          .describe('Take back every change of the latest session, or of the session of ID'),
        list: z.boolean().optional().describe('List the changes that are kept, with their IDs'),
        yes: z.boolean().optional().describe('Do not ask first'),
        json: z.boolean().optional().describe('Print JSON'),
        copyTo: z.string().min(1).optional().describe('Only copy the earlier versions into this new folder'),
      },
      run: async ({ args: ids, flags, host, print }) =>
        (await import('./commands/undo.ts')).undo({ ...flags, ids }, host, print),
    },
    suggest: {
      description: 'Print the narrowest rules that would have saved the most questions',
      flags: { since: z.string().default('30d').describe('How far back to read the trail, such as 7d') },
      run: async ({ flags, host, print }) =>
        (await import('./commands/suggest.ts')).suggest(String(flags.since), host, print),
    },
    replay: {
      description: 'Show what would have been asked in recorded sessions, or in a Claude Code transcript',
      usage: 'FILE',
      flags: {
        ...POLICY,
        tools: z.string().min(1).optional().describe('A file with the tools/list result for those sessions'),
        json: z.boolean().optional().describe("Print a line for each session, with each call's decision"),
      },
      run: async ({ args: [file = ''], options, flags, host, print }) =>
        (await import('./commands/replay.ts')).replay({ ...options, ...flags, file }, host.stateDir, print),
    },
    hook: {
      description: 'Judge the event on stdin, for claude-code or codex. `askfirst wrap --hooks` installs it',
      usage: 'CLIENT',
      flags: { ...POLICY, ...UNDO },
      // `main.ts` takes every hook whose command line starts with this word.
      run() {
        throw new ToolError('Put `hook CLIENT` before all flags.');
      },
    },
    'hook-daemon': {
      description: 'Answer hooks. The first hook starts it',
      usage: 'SOCKET CLIENT',
      hidden: true,
      flags: { ...POLICY, ...UNDO },
      run: async ({ args: [socket = '', client = ''], options, flags, host }) =>
        (await import('./hooks/daemon.ts')).serveHooks(socket, client, { ...options, ...flags }, host),
    },
    login: {
      description: 'Sign in to a remote server with a browser',
      usage: '[SERVER]',
      flags: SELECTION,
      run: async ({ args: [server], options, flags, print }) =>
        (await import('./commands/login.ts')).login({ ...options, ...flags }, server, USUAL_CONFIG, print),
    },
    schema: {
      description: 'Print the JSON Schema of the config',
      async run({ print }) {
        const { jsonSchema } = await import('./config/schema.ts');
        print(JSON.stringify(jsonSchema(), null, 2));
        return 0;
      },
    },
  },
  async setup(options, host) {
    await checkNotDenied(options);
    return (await import('./offer.ts')).offer({ ...options, sharedStore: host.sharedStore }, host);
  },
});

function selected(options: Selection, { sharedStore }: Host): Selection {
  const isLone = options.command?.length || options.url;
  return isLone ? { ...options, sharedStore } : { ...options, config: options.config ?? USUAL_CONFIG };
}

/** Claude Code matches its denials against the guard's command line, so those for the server behind it are applied here. */
async function checkNotDenied({ command, url }: Selection): Promise<void> {
  const project = process.env.CLAUDE_PROJECT_DIR;
  const target = command?.length ? command : url;
  const denial = project && target && (await import('@askfirst/cli/clients')).claudeDenial(project, target);
  if (denial) throw new ToolError(`This server was not started: ${denial} forbids it.`);
}
