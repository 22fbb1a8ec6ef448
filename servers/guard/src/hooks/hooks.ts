import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { expandHome, type Host, hasDied, type ProcessId, ToolError } from '@askfirst/core';
import { digest, isRecord, type Json } from '@askfirst/core/proxy';
import { type Common, commonOf, type Selection } from '../config/sources.ts';
import { clientFrom } from '../flow/client.ts';
import { FlowFolder } from '../flow/folder.ts';
import { noteCall, noteResult } from '../flow/learning.ts';
import type { Memory } from '../flow/memory.ts';
import { locatable } from '../rules/within.ts';
import { hearPrompt, noteOwnPrompt, recall } from './conversation.ts';
import { type HookClient, type HookEvent, type Objection, outputFor } from './event.ts';
import { judgeClientCall } from './judge.ts';
import { OpenCall } from './open-call.ts';
import { type ClientCall, clientCallOf, mcpNameOf } from './tools.ts';

/** What a hook's process knows beside its event. */
export interface Sender {
  readonly parent: number;
  readonly project: string | undefined;
}

/** A call that the client has yet to report on. */
interface Pending {
  readonly agent: unknown;
  readonly turn: unknown;
  readonly since: number;
  readonly open?: OpenCall;
  /** Tells the guard that relays it which conversation it is of. */
  readonly expected?: Disposable;
}

interface Conversation {
  readonly id: string;
  client: ProcessId;
  /** The folder in which it was last prompted. A call's own folder is the model's choice. */
  project: string | undefined;
  readonly pending: Map<string, Pending>;
}

const LONGEST_CALL_MS = 6 * 3_600_000;
const SWEEP_MS = 60_000;
/** Codex waits ten seconds for a command, and may then never look at it again. */
const UNREPORTED_MS = 15_000;

/** A server's or a tool's name as clients spell it within a tool's. */
const spelled = (name: string): string => name.replace(/[\W_]+/g, '_');

const keyOf = ({ tool_use_id, tool_name, tool_input }: HookEvent): string =>
  tool_use_id ?? digest([tool_name, tool_input]);

/** A tool's response, in the form of an MCP result. */
function resultIn({ tool_response: response, error, hook_event_name }: HookEvent): Json {
  if (hook_event_name === 'PostToolUseFailure') return { content: error, isError: true };
  return isRecord(response) ? response : { content: response };
}

/** Answers the hook events of one kind of client. */
export class Hooks implements AsyncDisposable {
  readonly #client: HookClient;
  readonly #selection: Selection;
  readonly #host: Host;
  readonly #folder: FlowFolder;
  readonly #conversations = new Map<string, Conversation>();
  #config: { readonly stamp: unknown; readonly common: Common } | undefined;
  #sweptAt = 0;

  constructor(client: HookClient, selection: Selection, host: Host) {
    [this.#client, this.#selection, this.#host] = [client, selection, host];
    this.#folder = new FlowFolder(host.stateDir);
  }

  /** What the hook prints, if anything. */
  async answer(event: HookEvent, sender: Sender): Promise<object | undefined> {
    const conversation = this.#conversationOf(event, sender);
    const { id, client } = conversation;
    if (event.hook_event_name === 'SessionEnd') {
      this.#folder.drop(id);
      return void (await this.#close(conversation));
    }
    const memory = this.#folder.open(id, client, (fresh) => {
      recall(fresh, event);
      if (event.source !== 'clear' && this.#folder.find(client)?.is('outside')) fresh.set('outside');
    });
    this.#folder.announce(client, id);
    const turn = event.prompt_id ?? event.turn_id;
    switch (event.hook_event_name) {
      case 'UserPromptSubmit':
        if (hearPrompt(memory, event))
          await this.#abandon(conversation, (call) => !call.agent && (!turn || call.turn !== turn));
        return undefined;
      case 'PreToolUse': {
        const objection = await this.#before(event, conversation, memory, sender);
        return objection && outputFor(objection);
      }
      case 'PostToolUse':
      case 'PostToolUseFailure':
        return void (await this.#after(event, conversation, memory, sender));
      default:
        return undefined;
    }
  }

  /** Lets go of what is over, and says what the daemon is still needed for. */
  async tend(): Promise<'calls' | 'clients' | undefined> {
    for (const conversation of this.#conversations.values()) {
      const isGone = hasDied(conversation.client, undefined);
      await this.#abandon(
        conversation,
        ({ since }) => since < Date.now() - (isGone ? SWEEP_MS : LONGEST_CALL_MS),
      );
      if (isGone && conversation.pending.size === 0) await this.#close(conversation);
      for (const { open, since } of this.#client.reportsAll ? [] : conversation.pending.values())
        if (since < Date.now() - UNREPORTED_MS) open?.setAside();
    }
    if (this.#sweptAt < Date.now() - SWEEP_MS) {
      this.#sweptAt = Date.now();
      this.#folder.sweep();
    }
    const all = [...this.#conversations.values()];
    if (all.some(({ pending }) => pending.values().some(({ open }) => open))) return 'calls';
    return all.length > 0 ? 'clients' : undefined;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const conversation of this.#conversations.values()) await this.#close(conversation);
  }

  /** The config as it is now. One with a fault throws, so that nothing runs under rules that cannot be read. */
  get #common(): Common {
    const { config } = this.#selection;
    const stamp = config && statSync(expandHome(config), { throwIfNoEntry: false, bigint: true })?.ctimeNs;
    if (!this.#config || this.#config.stamp !== stamp)
      this.#config = { stamp, common: commonOf(this.#selection) };
    return this.#config.common;
  }

  #conversationOf({ session_id: id, cwd, hook_event_name }: HookEvent, { parent }: Sender): Conversation {
    const known = this.#conversations.get(id);
    const conversation = known ?? {
      id,
      client: clientFrom(parent),
      project: cwd ?? undefined,
      pending: new Map(),
    };
    // Another process may have taken the conversation up.
    if (known && !hook_event_name.includes('ToolUse'))
      Object.assign(known, { client: clientFrom(parent), project: cwd ?? known.project });
    this.#conversations.set(id, conversation);
    return conversation;
  }

  #callOf(
    { tool_name: name, tool_input: args, cwd }: HookEvent,
    conversation: Conversation,
    sender: Sender,
  ): ClientCall {
    if (!name || !cwd || !isAbsolute(cwd))
      throw new ToolError(`The event on stdin has no usable "${name ? 'cwd' : 'tool_name'}".`);
    const project = sender.project ?? conversation.project ?? cwd;
    return clientCallOf(name, args ?? {}, { cwd, project }, this.#common);
  }

  /** Whether a guard of this client relays a call, and so asks about it and follows it. */
  #isRelayed({ tool_name }: HookEvent, { client }: Conversation): boolean {
    const { server, tool } = mcpNameOf(tool_name ?? '') ?? {};
    if (!server || !tool) return false;
    // Another server may have a tool of the same name. `install` calls the guard by its own.
    return this.#folder
      .guardsOf(client)
      .some(
        ({ name = server, tools }) =>
          [name, 'askfirst-guard'].map(spelled).includes(spelled(server)) &&
          tools.map(spelled).includes(spelled(tool)),
      );
  }

  async #before(
    event: HookEvent,
    conversation: Conversation,
    memory: Memory,
    sender: Sender,
  ): Promise<Objection | undefined> {
    const { id: session, pending } = conversation;
    const key = keyOf(event);
    await this.#abandon(conversation, (_call, its) => its === key);
    const waiting = { agent: event.agent_id, turn: event.prompt_id ?? event.turn_id, since: Date.now() };
    if (this.#isRelayed(event, conversation))
      return void pending.set(key, { ...waiting, expected: this.#folder.expect(key, session) });

    const call = this.#callOf(event, conversation, sender);
    noteOwnPrompt(memory, call.tool.name, call.args);
    const common = this.#common;
    const own = locatable([this.#host.stateDir, ...(common.configFile ? [common.configFile] : [])]);
    let objection: Objection | undefined;
    if (call.effect.kind === 'read' && judgeClientCall(memory, call, common, own).decision.action === 'allow')
      noteCall(memory, call);
    else {
      for (const { open } of pending.values()) open?.setAside();
      const setting = { host: this.#host, client: this.#client, common, own, memory, session };
      const open = new OpenCall(event.tool_name as string, call, setting);
      objection = await open.answer;
      if (objection?.decision === 'deny') return objection;
      pending.set(key, { ...waiting, open });
    }
    // The model may get the result though the hook after the call fails, or is never run.
    if (!call.effect.trusted) memory.set('outside');
    return objection;
  }

  async #after(event: HookEvent, conversation: Conversation, memory: Memory, sender: Sender): Promise<void> {
    const key = keyOf(event);
    const { open, expected } = conversation.pending.get(key) ?? {};
    conversation.pending.delete(key);
    if (expected) return expected[Symbol.dispose]();
    const result = resultIn(event);
    await open?.end(result.isError ? 'failed' : 'ran');
    noteResult(memory, this.#callOf(event, conversation, sender), result, this.#common.trustHints);
  }

  async #abandon({ pending }: Conversation, isOver: (call: Pending, key: string) => boolean): Promise<void> {
    for (const [key, call] of pending) {
      if (!isOver(call, key)) continue;
      pending.delete(key);
      call.expected?.[Symbol.dispose]();
      await call.open?.end('unseen');
    }
  }

  async #close(conversation: Conversation): Promise<void> {
    this.#conversations.delete(conversation.id);
    await this.#abandon(conversation, () => true);
  }
}
