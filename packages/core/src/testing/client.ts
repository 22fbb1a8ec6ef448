import {
  type ContentBlock,
  type Icon,
  type ResourceContent,
  type ToolResult,
  textOf,
} from '../define/content.ts';
import type { Root } from '../define/context.ts';
import { checkKeys } from '../define/keys.ts';
import type { Tool } from '../define/tool-definition.ts';
import { VIEW_TYPE, VIEWS_EXTENSION } from '../define/view.ts';
import type { ObjectSchema } from '../schema/json-schema.ts';
import { type Behaviour, Script, type ScriptedAnswer, type SeenQuestion } from './answers.ts';
import { type Driver, type DriverSetup, sdkDriver } from './driver.ts';
import { type CallResult, type OutputIn, type TestTask, testTask, toCallResult } from './results.ts';

type SampledMessage = { role: string; content: ContentBlock };

/** The client that a test wants. */
export interface ClientOptions {
  /** The default is `2026-07-28`. */
  readonly revision?: '2026-07-28' | '2025-11-25' | '2025-06-18' | '2025-03-26';
  /** One for each question, in order. An unexpected question, or an answer left over, fails the test. */
  readonly answers?: readonly ScriptedAnswer[];
  /** Plays an awkward client instead of a person. */
  readonly behaviour?: Behaviour;
  /** `false` makes a client that shows forms but no links. */
  readonly links?: boolean;
  /** Declares sampling, and plays the model. `prompt` is the text of the messages. */
  readonly sampling?: (prompt: string, messages: readonly SampledMessage[]) => string | Promise<string>;
  /** Declares roots, and lists these. */
  readonly roots?: readonly Root[];
  /** Sends numbers, booleans, arrays and objects as strings, as some clients do. */
  readonly stringifies?: boolean;
  /** Declares the tasks extension. A call that becomes a task then has `task` in its result. */
  readonly tasks?: boolean;
  /** Declares that the client shows views. */
  readonly views?: boolean;
  readonly driver?: Driver;
}

/** A tool as `tools/list` gives it. */
export interface ListedTool {
  readonly name: string;
  readonly description?: string;
  readonly icons?: readonly Icon[];
  readonly inputSchema: ObjectSchema;
  readonly outputSchema?: ObjectSchema;
  readonly annotations: Readonly<Record<string, boolean>>;
  readonly _meta?: Readonly<Record<string, unknown>>;
}

/** A real MCP client that follows a script and keeps what it was told. */
export interface ScriptedClient<Tools extends readonly Tool[] = readonly Tool[]> {
  readonly questions: readonly SeenQuestion[];
  readonly logs: readonly { level: string; message: string }[];
  readonly progress: readonly {
    progress: number;
    total?: number | undefined;
    message?: string | undefined;
  }[];
  /** The URIs that the server said had changed. */
  readonly updates: readonly string[];
  /** The lists that the server said had changed, once `watchLists` has been called. */
  readonly changedLists: readonly string[];
  watchLists(): Promise<void>;
  /** A task by its id, as after a restart. */
  task(id: string): TestTask;
  /** Adds answers to the script. */
  answer(...answers: ScriptedAnswer[]): void;
  /** `meta` goes into the request's `_meta`. */
  call<Name extends string>(
    tool: Name,
    args?: Record<string, unknown>,
    options?: { signal?: AbortSignal; meta?: Record<string, unknown> },
  ): Promise<CallResult<OutputIn<Tools, Name>>>;
  tools(): Promise<ListedTool[]>;
  read(uri: string): Promise<{ text: string; contents: ResourceContent[] }>;
  prompt(
    name: string,
    args?: Record<string, string>,
  ): Promise<{ text: string; messages: { role: string; content: ContentBlock }[] }>;
  /** Completes a parameter of a template, or an argument of the prompt of that name. */
  complete(target: string, name: string, typed: string, others?: Record<string, string>): Promise<string[]>;
  /** Gives the function that unsubscribes. */
  subscribe(uri: string): Promise<() => Promise<unknown>>;
  /** Sends any request. */
  request<Result = Record<string, unknown>>(
    method: string,
    params?: Record<string, unknown>,
  ): Promise<Result>;
  close(): Promise<void>;
}

function declare(options: ClientOptions, script: Script): Pick<DriverSetup, 'capabilities' | 'handlers'> {
  const { sampling, roots, links = true, behaviour } = options;
  const capabilities: Record<string, object> = {};
  const handlers: Record<string, DriverSetup['handlers'][string]> = {};
  if (behaviour !== 'cannot-ask') {
    capabilities.elicitation = links ? { form: {}, url: {} } : { form: {} };
    handlers['elicitation/create'] = (params) => script.reply(params);
  }
  if (options.views) capabilities.extensions = { [VIEWS_EXTENSION]: { mimeTypes: [VIEW_TYPE] } };
  if (sampling) {
    capabilities.sampling = {};
    handlers['sampling/createMessage'] = async ({ messages }) => {
      const sent = messages as SampledMessage[];
      const prompt = textOf({ content: sent.map(({ content }) => content) });
      return {
        role: 'assistant',
        model: 'scripted',
        content: { type: 'text', text: await script.watched(() => sampling(prompt, sent)) },
      };
    };
  }
  if (roots) {
    capabilities.roots = {};
    handlers['roots/list'] = async () => ({ roots });
  }
  return { capabilities, handlers };
}

/** What a client with these options declares. */
export function capabilitiesOf(options: ClientOptions): DriverSetup['capabilities'] {
  return declare(options, new Script([], undefined)).capabilities;
}

/** Connects a scripted client to a transport. `toolsNow` shows the server's tools, where they can be seen without a request. */
export async function scriptedClient(
  transport: unknown,
  options: ClientOptions,
  toolsNow?: () => readonly object[],
): Promise<ScriptedClient> {
  const script = new Script(options.answers ?? [], options.behaviour);
  const logs: ScriptedClient['logs'][number][] = [];
  const progress: ScriptedClient['progress'][number][] = [];
  const updates: string[] = [];
  const changedLists: string[] = [];
  const declared = declare(options, script);
  const session = await (options.driver ?? sdkDriver)(transport, {
    revision: options.revision ?? '2026-07-28',
    tasks: options.tasks,
    ...declared,
    onNotification(method, params) {
      if (method.endsWith('/list_changed')) changedLists.push(method.split('/')[1] ?? '');
      if (method === 'notifications/message')
        logs.push({ level: String(params.level), message: String(params.data) });
      if (method === 'notifications/resources/updated') updates.push(String(params.uri));
    },
  });
  let lastTools: readonly object[] | undefined;
  function hasSameTools(): boolean {
    const before = lastTools;
    lastTools = toolsNow?.();
    return before?.length === lastTools?.length && !!before?.every((tool, at) => tool === lastTools?.[at]);
  }
  const request = async <Result>(method: string, params = {}, signal?: AbortSignal): Promise<Result> => {
    const onprogress = (report: (typeof progress)[number]): void => void progress.push(report);
    return (await session
      .request(method, params, { signal, onprogress, sameTools: method === 'tools/call' && hasSameTools() })
      .finally(() => script.checkExpected())) as Result;
  };
  const encode = (value: unknown): unknown =>
    options.stringifies && typeof value !== 'string' ? JSON.stringify(value) : value;
  const task = (id: string): TestTask => testTask(id, request, declared.handlers);
  return {
    questions: script.questions,
    changedLists,
    watchLists: async () => void (await session.watchLists?.()),
    task,
    logs,
    progress,
    updates,
    request,
    answer: (...answers) => script.add(answers),
    async call(name, args = {}, how = {}) {
      checkKeys(how, { signal: true, meta: true }, 'call');
      const { signal, meta } = how;
      const sent = Object.fromEntries(Object.entries(args).map(([key, value]) => [key, encode(value)]));
      const result = await request<ToolResult | { taskId: string; statusMessage?: string }>(
        'tools/call',
        { name, arguments: sent, ...(meta && { _meta: meta }) },
        signal,
      );
      if (!('taskId' in result)) return toCallResult(result);
      return {
        ...toCallResult({ content: [] }),
        text: result.statusMessage ?? '',
        task: task(result.taskId),
      };
    },
    async tools() {
      const tools: ListedTool[] = [];
      let cursor: string | undefined;
      do {
        const page = await request<{ tools: ListedTool[]; nextCursor?: string }>('tools/list', { cursor });
        tools.push(...page.tools);
        cursor = page.nextCursor;
      } while (cursor !== undefined);
      return tools;
    },
    async read(uri) {
      const { contents } = await request<{ contents: ResourceContent[] }>('resources/read', { uri });
      return { contents, text: contents.flatMap((part) => ('text' in part ? [part.text] : [])).join('\n') };
    },
    async prompt(name, args = {}) {
      const { messages } = await request<Awaited<ReturnType<ScriptedClient['prompt']>>>('prompts/get', {
        name,
        arguments: args,
      });
      return { messages, text: textOf({ content: messages.map(({ content }) => content) }) };
    },
    async complete(target, name, value, others = {}) {
      const ref = target.includes(':')
        ? { type: 'ref/resource', uri: target }
        : { type: 'ref/prompt', name: target };
      const params = { ref, argument: { name, value }, context: { arguments: others } };
      return (await request<{ completion: { values: string[] } }>('completion/complete', params)).completion
        .values;
    },
    subscribe: (uri) => session.subscribe(uri),
    async close() {
      await session.close();
      script.checkUsedUp();
    },
  };
}
