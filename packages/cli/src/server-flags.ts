import { parseDuration, type ServerDefinition } from '@askfirst/core';
import {
  DefinitionError,
  FLAG_ONLY,
  isSecret,
  type JsonSchema,
  optionFields,
  SECRET,
  type Settings,
  TRAILING,
  type Values,
} from '@askfirst/core/runtime';
import {
  type FlagSchemas,
  flagName,
  fromText,
  isSwitch,
  itemsFromText,
  type ParsedFlags,
  parseFlags,
  UsageError,
} from './flags.ts';
import { HTTP_FLAGS } from './http-flags.ts';
import { launcherFor, programFor } from './launcher.ts';

const switchFlag = (description: string): JsonSchema => ({ type: 'boolean', description, [FLAG_ONLY]: true });

/** The flags that every server has. */
const COMMON_FLAGS: FlagSchemas = {
  readOnly: { type: 'boolean', description: 'Offer only the read-only tools' },
  unattended: switchFlag('Standing consent, for CI: ask nothing, and require a reason instead'),
  runOnApproval: switchFlag('Start a waiting plan as soon as it is approved'),
  planTtl: {
    type: 'string',
    default: '30m',
    description: 'How long a plan may wait for a decision, up to 7d',
  },
  resourcesAsTools: {
    type: 'boolean',
    description: 'Add the tools list_resources and read_resource',
  },
  notify: {
    type: 'array',
    items: { type: 'string' },
    description:
      'Tell a webhook URL, slack:URL or the desktop when a plan waits, and when it is decided or ends',
  },
  notifySecret: {
    type: 'string',
    description: 'Signs the webhooks, in place of the secret in the store',
    [SECRET]: true,
  },
  askTimeout: {
    type: 'string',
    default: '10m',
    description: 'How long a 2025 client may take over a question',
  },
  approveIn: {
    type: 'string',
    enum: ['client', 'browser', 'terminal'],
    default: 'client',
    description: "Where confirmations go: the client's form, the approval page, or the approve command",
  },
  store: { type: 'string', description: 'Keep state in PostgreSQL, at this postgres:// URL' },
  debug: { type: 'boolean', description: 'Trace every message to stderr' },
  ...HTTP_FLAGS,
  help: switchFlag('Show this help'),
  version: switchFlag('Show the version'),
};

/** A server's command line, up to its command. */
export interface Invocation {
  /** The values of the common flags. */
  readonly common: Values;
  readonly settings: Settings;
  /** The command and its arguments. */
  readonly words: string[];
}

/** The variable that can stand in for a flag, unless the flag loosens safety. */
export function variableFor(server: string, name: string, schema: JsonSchema): string | undefined {
  return schema[FLAG_ONLY] ? undefined : `${server}_${flagName(name)}`.replace(/\W/g, '_').toUpperCase();
}

/** A server's flags: its own options, and those that every server has. */
export function flagsOf(server: ServerDefinition): { own: FlagSchemas; common: FlagSchemas } {
  const { name } = server;
  const listed = Object.entries(optionFields(server).schema.properties);
  const taken = listed.map(([option]) => flagName(option));
  const clash = Object.keys(COMMON_FLAGS)
    .map(flagName)
    .find((flag) => taken.includes(flag));
  if (clash) throw new DefinitionError(`server ${name}`, `every server has --${clash}. Rename that option.`);
  // The refusal of a secret as a flag names its variable.
  const withVariables = (flags: [string, JsonSchema][]): FlagSchemas =>
    Object.fromEntries(
      flags.map(([flag, schema]) => [
        flag,
        isSecret(schema) ? { ...schema, variable: variableFor(name, flag, schema) } : schema,
      ]),
    );
  return { own: withVariables(listed), common: withVariables(Object.entries(COMMON_FLAGS)) };
}

/** The values of the options that are set in the environment. */
export function optionsFromEnvironment(server: ServerDefinition): Values {
  return fromEnvironment(server.name, flagsOf(server).own);
}

function fromEnvironment(server: string, schemas: FlagSchemas): Values {
  const values: Values = {};
  for (const [name, schema] of Object.entries(schemas)) {
    const variable = variableFor(server, name, schema);
    const text = variable && process.env[variable];
    if (!text) continue;
    if (isSwitch(schema)) values[name] = !/^(0|false|no|off)$/i.test(text);
    else values[name] = schema.type === 'array' ? itemsFromText(text, schema) : fromText(text, schema);
  }
  return values;
}

/** The name of the option that takes the words after `--`, if the server has one. */
export function trailingOption(server: ServerDefinition): string | undefined {
  return Object.entries(flagsOf(server).own).find(([, schema]) => schema[TRAILING])?.[0];
}

/** Gives the words after `--` to the option that takes them, if there is one. After `install` they are flags. */
function parseWithTrailing(argv: readonly string[], schemas: FlagSchemas, option?: string): ParsedFlags {
  const dashes = argv.indexOf('--');
  const before = option && dashes >= 0 ? parseFlags(argv.slice(0, dashes), schemas, true) : undefined;
  if (!option || !before || before.words[0] === 'install') return parseFlags(argv, schemas, true);
  if (option in before.values)
    throw new UsageError(`Give --${flagName(option)}, or words after "--", not both.`);
  return { words: before.words, values: { ...before.values, [option]: argv.slice(dashes + 1) } };
}

/** Reads the flags before the command. A flag wins over its variable. */
export function parseInvocation(server: ServerDefinition, argv: readonly string[]): Invocation {
  const flags = flagsOf(server);
  const schemas = { ...flags.own, ...flags.common };
  const { values, words } = parseWithTrailing(argv, schemas, trailingOption(server));
  const stray = Object.keys(values).find((name) => name in HTTP_FLAGS);
  if (stray && values.http === undefined)
    throw new UsageError(`--${flagName(stray)} is for serving over HTTP. Add --http PORT.`);
  if (stray && words.length > 0)
    throw new UsageError(`--http serves, and takes no command. Drop one of them.`);
  const given = Object.entries({ ...fromEnvironment(server.name, schemas), ...values });
  const common = Object.fromEntries(given.filter(([name]) => name in flags.common));
  const { approveIn = 'client', store } = common as Record<string, string | undefined>;
  if (approveIn !== 'client' && approveIn !== 'browser' && approveIn !== 'terminal')
    throw new UsageError('--approve-in takes client, browser or terminal.');
  const settings: Settings = {
    options: Object.fromEntries(given.filter(([name]) => !(name in flags.common))),
    runOnApproval: common.runOnApproval === true,
    planTtlMs: common.planTtl === undefined ? undefined : parseDuration(String(common.planTtl)),
    notify: common.notify as string[] | undefined,
    notifySecret: common.notifySecret as string | undefined,
    resourcesAsTools: common.resourcesAsTools === true,
    readOnly: common.readOnly === true,
    unattended: common.unattended === true,
    debug: common.debug === true,
    askTimeoutMs: common.askTimeout === undefined ? undefined : parseDuration(String(common.askTimeout)),
    approveIn,
    store,
    launcher: launcherFor(server.name, store),
    program: programFor(),
  };
  return { common, settings, words };
}
