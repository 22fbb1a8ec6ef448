import { ToolError } from '@askfirst/core';
import {
  type Endpoint,
  isProtected,
  isReturnAddress,
  type OAuthSettings,
  RemoteTransport,
  signInAtTerminal,
  signInFor,
} from '@askfirst/core/proxy';
import { messageOf } from '@askfirst/core/runtime';
import { SdkHttpError, type Transport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { CLIENT_COMMANDS } from '../commands/client-commands.ts';
import { checkWords, parseFlags, UsageError } from '../flags.ts';
import { atTerminal } from '../output.ts';
import { call, list, read, type Target } from './actions.ts';
import type { ClientCommandName } from './flags.ts';
import { prompt } from './prompt.ts';
import { openSession, type Session, type SessionOptions } from './session.ts';

type Connect = (options: SessionOptions) => Promise<Session>;

/** Removes the first `--name value` from `words`. A second one is the tool's own. */
function takeFlag(words: string[], name: string): string | undefined {
  const at = words.findIndex((word) => word === `--${name}` || word.startsWith(`--${name}=`));
  if (at < 0) return undefined;
  const taken = words.splice(at, words[at]?.includes('=') ? 1 : 2);
  return parseFlags(taken, { [name]: { type: 'string' } }).values[name] as string;
}

async function open(transport: Transport, options: SessionOptions): Promise<Session> {
  try {
    return await openSession(transport, options);
  } catch (error) {
    await transport.close();
    throw error;
  }
}

function overStdio([command, ...args]: readonly string[]): Connect {
  if (command === undefined) throw new UsageError('Give the command that starts the server after "--".');
  if (!Bun.which(command)) throw new UsageError(`There is no program ${JSON.stringify(command)} to run.`);
  // The person typed this command, so it gets their environment, as it would from the shell.
  const { ASKFIRST_TOKEN: _, ...env } = process.env as Record<string, string>;
  return (options) =>
    open(new StdioClientTransport({ command, args, env }), options).catch((error: unknown) => {
      throw new ToolError(`${command} did not answer as an MCP server: ${messageOf(error)}`);
    });
}

/** The address of a server, if it is one that a token may be sent to. */
export function serverUrl(text: string, token: string | undefined): URL {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UsageError(`--url takes an http or https address, not ${JSON.stringify(text)}.`);
  if (token && !isProtected(url))
    throw new UsageError(`Anyone on the way to ${url.host} could read the token. Use https.`);
  return url;
}

const TOKEN_ADVICE = 'Give a token with --token or ASKFIRST_TOKEN';

/** How the command line asks for a sign-in. */
interface SignInOptions extends OAuthSettings {
  /** Signs in even if there is a saved sign-in, or no terminal. */
  readonly afresh: boolean;
}

function failureAt(url: URL, error: unknown, hasToken: boolean): ToolError {
  const status = error instanceof SdkHttpError ? error.status : undefined;
  if (status !== 401 && status !== 403)
    return new ToolError(`No MCP server answered at ${url.origin}${url.pathname}: ${messageOf(error)}`);
  const advice = hasToken
    ? 'It refused the token.'
    : `${TOKEN_ADVICE}, or sign in as another user with --sign-in.`;
  return new ToolError(`${url.host} answered ${status}. ${advice}`);
}

function overHttp(address: string, token: string | undefined, { afresh, ...oauth }: SignInOptions): Connect {
  const url = serverUrl(address, token);
  if (token && afresh)
    throw new UsageError('Give --sign-in, or a token with --token or ASKFIRST_TOKEN, not both.');
  const endpoint: Endpoint = {
    url: url.href,
    headers: token ? { authorization: `Bearer ${token}` } : {},
    oauth,
  };
  const signIn = signInFor(endpoint);
  const connect: Connect = (options) => open(new RemoteTransport(endpoint, signIn), options);
  if (!signIn)
    return (options) => connect(options).catch((error) => Promise.reject(failureAt(url, error, true)));
  const askPerson = async (): Promise<void> => {
    const { refusal } = signIn;
    if (!afresh && !atTerminal())
      throw new ToolError(`${refusal}. ${TOKEN_ADVICE}, or add --sign-in to sign in with a browser.`);
    await signInAtTerminal(url.host, signIn, 'with --oauth-client-id').catch((error: unknown) => {
      throw new ToolError(`${refusal}, and ${messageOf(error)}.\n${TOKEN_ADVICE}.`);
    });
  };
  if (afresh) signIn.disregardSaved();
  return async (options) => {
    const session = await connect(options).catch(async (error: unknown) => {
      if (!signIn.refusal) throw failureAt(url, error, false);
      // Connecting would time out while a person signs in, so it starts again afterwards.
      await askPerson();
      return connect(options).catch((again: unknown) => {
        throw signIn.refusal
          ? new ToolError(`${url.host} refused the token of your sign-in: ${signIn.refusal}.`)
          : failureAt(url, again, false);
      });
    });
    signIn.onRefusal = askPerson;
    return session;
  };
}

function takeSignIn(words: string[]): SignInOptions {
  const at = words.indexOf('--sign-in');
  if (at >= 0) words.splice(at, 1);
  const redirectUrl = takeFlag(words, 'oauth-redirect-url');
  if (redirectUrl !== undefined && !isReturnAddress(redirectUrl))
    throw new UsageError(
      '--oauth-redirect-url takes a loopback address, such as http://localhost:8976/callback.',
    );
  return { afresh: at >= 0, clientId: takeFlag(words, 'oauth-client-id'), redirectUrl };
}

/** `askfirst list|call|read|prompt`: the terminal client, against a command or a URL. */
export function runAgainst(
  action: ClientCommandName,
  argv: readonly string[],
  command: readonly string[] | undefined,
): Promise<number> {
  const rest = [...argv];
  const url = command ? undefined : takeFlag(rest, 'url');
  if (!command && url === undefined)
    throw new UsageError(
      `Name a server: askfirst ${action} … -- COMMAND, or askfirst ${action} … --url URL.`,
    );
  const connect =
    url === undefined
      ? overStdio(command ?? [])
      : overHttp(url, takeFlag(rest, 'token') ?? process.env.ASKFIRST_TOKEN, takeSignIn(rest));
  const target: Target = {
    stdout: 1,
    async session(options, work) {
      const session = await connect(options);
      return work(session).finally(() => session.client.close());
    },
  };
  const { parsesItself, flags = {}, usage } = CLIENT_COMMANDS[action];
  const { words, values } = parsesItself ? { words: rest, values: {} } : parseFlags(rest, flags);
  if (!parsesItself) checkWords(words, usage, `askfirst ${action}`);
  return { list, call, read, prompt }[action](target, words, values);
}
