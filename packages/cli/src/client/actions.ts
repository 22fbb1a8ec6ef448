import { isatty } from 'node:tty';
import { formatCount, shorten, ToolError } from '@askfirst/core';
import { isRecord, type JsonSchema, OUTCOME_KEY, type Values } from '@askfirst/core/runtime';
import {
  type CallToolResult,
  ProtocolError,
  ProtocolErrorCode,
  type Tool,
} from '@modelcontextprotocol/client';
import { UsageError } from '../flags.ts';
import { sections } from '../help.ts';
import { jsonText, print, table, warn, writeFully } from '../output.ts';
import { argumentHelp, named, parseArguments, splitFlags } from './arguments.ts';
import { ASKING_FLAGS, CALL_FLAGS } from './flags.ts';
import { followTask } from './follow.ts';
import { Person } from './person.ts';
import { describeBytes, renderResult } from './render.ts';
import { RequestError, type Sending, type Session, type SessionOptions } from './session.ts';

/** The server that the terminal client talks to, and where its results go. */
export interface Target {
  /** Opens a session, runs `work` in it, and closes it. */
  session<T>(options: SessionOptions, work: (session: Session) => Promise<T>): Promise<T>;
  /** The descriptor for results. */
  readonly stdout: number;
}

/** One of the terminal client's commands. It gives the exit code. */
export type Action = (target: Target, words: readonly string[], flags: Values) => Promise<number>;

/** The protocol takes a tool that gives no hints to be destructive. */
function effectOf({ annotations }: Tool): string {
  if (annotations?.readOnlyHint) return 'read-only';
  return annotations?.destructiveHint === false ? 'additive' : 'destructive';
}

function gist(description = ''): string {
  return shorten(description.split(/(?<=\.)\s|\n/)[0] ?? '', 100);
}

/** Under `--json`, a failure that leaves no result is JSON too. A mistake in the command line is not. */
export async function inSession(
  target: Target,
  flags: Values,
  options: SessionOptions,
  work: (session: Session) => Promise<number>,
): Promise<number> {
  try {
    return await target.session(options, work);
  } catch (error) {
    if (flags.json && error instanceof ToolError && !(error instanceof UsageError)) {
      const details = error instanceof RequestError && { code: error.code, data: error.data };
      print(jsonText({ error: { message: error.message, ...details } }, 2), target.stdout);
    }
    throw error;
  }
}

/** A server may declare resources and have no list of templates, or the other way round. */
function orNone(error: unknown): Record<string, undefined> {
  if (error instanceof ProtocolError && error.code === ProtocolErrorCode.MethodNotFound) return {};
  throw error;
}

/** `list` */
export const list: Action = (target, _words, flags) =>
  inSession(target, flags, { person: new Person() }, async ({ client, send }) => {
    const offers = client.getServerCapabilities() ?? {};
    const { tools = [] } = offers.tools ? await send(() => client.listTools()) : {};
    const { resources = [] } = offers.resources ? await send(() => client.listResources().catch(orNone)) : {};
    const { resourceTemplates: templates = [] } = offers.resources
      ? await send(() => client.listResourceTemplates().catch(orNone))
      : {};
    const { prompts = [] } = offers.prompts ? await send(() => client.listPrompts()) : {};
    const blocks = sections({
      Tools: table(
        tools.map((tool) => [tool.name, effectOf(tool), gist(tool.description)]),
        '  ',
      ),
      Resources: table(
        resources.map(({ uri, description }) => [uri, gist(description)]),
        '  ',
      ),
      Templates: table(
        templates.map(({ uriTemplate, description }) => [uriTemplate, gist(description)]),
        '  ',
      ),
      Prompts: table(
        prompts.map(({ name, description }) => [name, gist(description)]),
        '  ',
      ),
    });
    const text = flags.json ? jsonText({ tools, resources, templates, prompts }, 2) : blocks.join('\n\n');
    print(text || 'This server offers nothing.', target.stdout);
    return 0;
  });

/** Whoever answers, with the script that `--answer` gives. */
export function personFor(flags: Values): Person {
  const person = new Person();
  person.script(flags.answer);
  return person;
}

async function callOrFollow(
  { client, tasks }: Session,
  person: Person,
  name: string,
  args: Values,
  sending: Sending,
): Promise<CallToolResult> {
  const params = { name, arguments: args, _meta: sending._meta };
  if (!tasks || client.getProtocolEra() !== 'modern') return client.callTool(params, sending.options);
  const outcome = await tasks.callTool(params, sending.options);
  return outcome.kind === 'task'
    ? followTask(tasks, outcome.task.taskId, person, sending.interrupted)
    : outcome.result;
}

/** Whether a change was made only in part. A tool that has no plan to mark says so in its value. */
function isPartial({ annotations }: Tool, { _meta, structuredContent }: CallToolResult): boolean {
  const said = [_meta?.[OUTCOME_KEY], !annotations?.readOnlyHint && structuredContent];
  return said.some((fields) => isRecord(fields) && fields.partial === true);
}

/** Stands for an exit code when `--wait` turns out to be an argument of the tool's own. */
const WAIT_IS_TAKEN = -1;

/** `call TOOL --argument value …` */
export const call: Action = async (target, argv) => {
  const code = await callTool(target, argv, true);
  return code === WAIT_IS_TAKEN ? callTool(target, argv, false) : code;
};

function callTool(target: Target, argv: readonly string[], takesWait: boolean): Promise<number> {
  const { flags, rest } = splitFlags(argv, takesWait);
  const [name, ...toolFlags] = rest;
  const person = personFor(flags);
  return inSession(target, flags, { person, tasks: flags.wait === true }, async (session) => {
    const { client, send } = session;
    const { tools } = await send(() => client.listTools());
    const tool = named(tools, name, 'tool');
    const own = (tool.inputSchema as JsonSchema).properties ?? {};
    if (flags.wait && 'wait' in own) return WAIT_IS_TAKEN;
    if (flags.help) {
      const heading = `${tool.name} (${effectOf(tool)})\n${tool.description ?? ''}`;
      const offered = 'wait' in own ? ASKING_FLAGS : CALL_FLAGS;
      print(argumentHelp(heading, own, tool.inputSchema.required ?? [], offered), target.stdout);
      return 0;
    }
    const args = parseArguments(`call ${tool.name}`, toolFlags, own);
    let interrupted = false;
    const result = await send((sending) =>
      callOrFollow(session, person, tool.name, args, sending).finally(() => {
        interrupted = sending.interrupted.aborted;
      }),
    );
    if (person.unused > 0) warn(`${formatCount(person.unused, 'answer')} went unused: the tool did not ask.`);
    if (flags.json) print(jsonText(result, 2), target.stdout);
    else print(renderResult(result), result.isError ? 2 : target.stdout);
    return result.isError || isPartial(tool, result) || interrupted ? 1 : 0;
  });
}

/** `read URI` */
export const read: Action = (target, [uri = ''], flags) =>
  inSession(target, flags, { person: personFor(flags) }, async ({ client, send }) => {
    const result = await send(({ _meta, options }) => client.readResource({ uri, _meta }, options));
    if (flags.json) print(jsonText(result, 2), target.stdout);
    for (const part of flags.json ? [] : result.contents) {
      if (!isatty(target.stdout))
        writeFully(target.stdout, 'text' in part ? part.text : Uint8Array.fromBase64(part.blob));
      else if ('text' in part) print(part.text.replace(/\r?\n$/, ''), target.stdout);
      else print(describeBytes(part.blob, part.mimeType), target.stdout);
    }
    return 0;
  });
