import { DefinitionError } from '../errors.ts';
import type { Shape } from '../schema/json-schema.ts';
import type { Awaitable, Parsed } from './context.ts';
import type { Host, Migration } from './host.ts';
import { checkKeys, type Keys } from './keys.ts';
import type { Middleware } from './middleware.ts';
import type { Prompt } from './prompt.ts';
import type { Relay } from './relay.ts';
import type { Resource } from './resource.ts';
import type { Tool } from './tool-definition.ts';
import type { Unparsed } from './types.ts';

/** What a server offers. */
export interface Offer<Tools extends readonly Tool[] = readonly Tool[]> {
  readonly tools?: Tools;
  readonly resources?: readonly Resource[];
  readonly prompts?: readonly Prompt[];
  /** Wraps every call, those of mounted servers too. The first is the outermost. */
  readonly use?: readonly Middleware[];
  /** Other servers to offer as part of this one. */
  readonly mounts?: readonly Mount[];
  /** Passes on the resources and prompts of servers that are not built on this framework. */
  readonly relay?: Relay | undefined;
  /** Advice for the model that is known only now. It follows the server's own, and is asked for anew for each client. */
  readonly instructions?: (() => string | undefined) | undefined;
}

/** Any MCP server: a program that gets the basic variables and `env`, or a Streamable HTTP endpoint. */
export type OtherServer =
  | {
      readonly command: readonly string[];
      readonly cwd?: string;
      readonly env?: Readonly<Record<string, string>>;
    }
  | { readonly url: string; readonly headers?: Readonly<Record<string, string>> };

/** What `mount` returns. */
export interface Mount {
  readonly kind: 'mount';
  readonly server: ServerDefinition | OtherServer;
  readonly prefix: string;
  readonly options: Readonly<Record<string, unknown>>;
}

/** What a server's own subcommand is given. */
export interface CommandInput<Options> {
  /** The words after the command's name that are not flags. */
  readonly args: readonly string[];
  /** The command's own flags, validated against its `flags`. */
  readonly flags: Readonly<Record<string, unknown>>;
  readonly options: Options;
  readonly host: Host;
  /** Writes a line to stdout, with control codes spelled out. */
  readonly print: (text: string) => void;
}

/** A subcommand, such as `safe-ops undo`. */
export interface Command<Options> {
  readonly description: string;
  /** Its positional arguments, such as `SERVICE [ID]`. Their number is checked against this. */
  readonly usage?: string;
  readonly flags?: Shape;
  /** Keeps it out of `--help`. */
  readonly hidden?: boolean;
  /** For a command named `undo`: the words that it takes. Other words, and any flag, go to the `undo` of every server. */
  readonly onlyFor?: (args: readonly string[]) => boolean;
  /** Gives the exit code. A thrown `ToolError` is printed, and exits with 1. */
  run(input: CommandInput<Options>): Awaitable<number>;
}

/** A server: options in, tools and resources out. */
export interface ServerDefinition<
  Options extends Shape = Shape,
  Tools extends readonly Tool[] = readonly Tool[],
> {
  /** Names the command, the state folder and the prefix of its environment variables. */
  readonly name: string;
  readonly version: string;
  /** One line for `--help`. */
  readonly description?: string;
  /** Advice for the model on using the server as a whole. */
  readonly instructions?: string;
  /** Each becomes a flag and an environment variable: `maxFiles` is `--max-files` and `NAME_MAX_FILES`. */
  readonly options?: Options;
  /** The environment variables that it reads beside its options' own. `install` has clients pass them on. */
  variables?(options: Parsed<Options>): Awaitable<readonly string[]>;
  /** The steps that build the server's own tables. Add to the end; never change one that has shipped. */
  readonly migrations?: readonly Migration[];
  /** Sets 16 MiB aside beside a SQLite store, so that plans and the trail still work on a full disk. */
  readonly reserveSpace?: boolean;
  /** Adds the tools `list_resources` and `read_resource`, for clients that never list resources. */
  readonly resourcesAsTools?: boolean;
  readonly commands?: Readonly<Record<string, Command<Parsed<Options>>>>;
  /** Runs once, at start. Throw a `ToolError` to refuse the options. */
  setup(options: Parsed<Options>, host: Host): Awaitable<Offer<Tools>>;
}

const SERVER_KEYS: Keys<ServerDefinition> = {
  name: true,
  version: true,
  description: true,
  instructions: true,
  options: true,
  variables: true,
  migrations: true,
  reserveSpace: true,
  resourcesAsTools: true,
  commands: true,
  setup: true,
};
const COMMAND_KEYS: Keys<Command<never>> = {
  description: true,
  usage: true,
  flags: true,
  hidden: true,
  onlyFor: true,
  run: true,
};

/**
 * Defines a server. Nothing runs until the command line or the test kit starts it.
 *
 * @example
 * ```ts
 * import { defineServer, tool } from '@askfirst/core';
 * import * as z from 'zod';
 *
 * export default defineServer({
 *   name: 'greeter',
 *   version: '1.0.0',
 *   options: { greeting: z.string().default('Hello') },
 *   setup: ({ greeting }) => ({ tools: [tool('greet').readOnly().run(() => greeting)] }),
 * });
 * ```
 */
export function defineServer<
  Options extends Shape = Record<never, never>,
  const Tools extends readonly Tool[] = readonly Tool[],
>(definition: ServerDefinition<Options, Tools>): ServerDefinition<Options, Tools> {
  if (!/^[a-z\d][\w.-]*$/i.test(definition.name)) {
    throw new DefinitionError(
      `server ${definition.name}`,
      'its name is also a command and a folder. Use letters, digits, "-", "_" and ".".',
    );
  }
  checkKeys(definition, SERVER_KEYS, `server ${definition.name}`);
  for (const [name, command] of Object.entries(definition.commands ?? {})) {
    checkKeys(command, COMMAND_KEYS, `command ${name}`);
    if (command.onlyFor && (name !== 'undo' || command.flags))
      throw new DefinitionError(`command ${name}`, '`onlyFor` is for a command named undo, with no `flags`.');
  }
  for (const step of definition.migrations ?? [])
    if (typeof step === 'object')
      checkKeys(step, { sqlite: true, postgres: true }, `migrations of server ${definition.name}`);
  return Object.freeze({ ...definition });
}

/**
 * Offers another server, or any MCP server by its `command` or `url`, as part of this one. Its tools and prompts become `PREFIX_NAME`.
 * It keeps its migrations, and its middleware runs inside yours. Mounts can be nested, and a server that is mounted
 * twice shares its tables with itself. A server with a relay cannot be mounted.
 *
 * @example
 * ```ts
 * import { defineServer, mount, tool } from '@askfirst/core';
 *
 * const clock = defineServer({
 *   name: 'clock',
 *   version: '1.0.0',
 *   setup: () => ({ tools: [tool('now').readOnly().run(() => new Date().toISOString())] }),
 * });
 *
 * export default defineServer({
 *   name: 'office',
 *   version: '1.0.0',
 *   setup: () => ({ mounts: [mount(clock, { prefix: 'clock' })] }),
 * });
 * ```
 */
export function mount<Options extends Shape>(
  server: ServerDefinition<Options> | OtherServer,
  settings: { readonly prefix: string; readonly options?: Unparsed<Options> },
): Mount {
  const subject = `mount of ${'name' in server ? server.name : 'a server'}`;
  checkKeys(settings, { prefix: true, options: true }, subject);
  if (!('setup' in server))
    checkKeys(
      server,
      'url' in server ? { url: true, headers: true } : { command: true, cwd: true, env: true },
      subject,
    );
  const { prefix, options } = settings;
  if (!/^[a-z\d][\w-]*$/i.test(prefix ?? ''))
    throw new DefinitionError(subject, 'its prefix needs letters, digits, "-" or "_".');
  return Object.freeze({ kind: 'mount', server, prefix, options: options ?? {} });
}
