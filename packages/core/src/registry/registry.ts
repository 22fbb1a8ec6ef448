import type { AccessRule, User } from '../define/context.ts';
import type { Middleware } from '../define/middleware.ts';
import { definePrompt, type Prompt, type PromptDefinition } from '../define/prompt.ts';
import type { Resource, ResourceDefinition } from '../define/resource.ts';
import { defineTool, type Tool, type ToolDefinition } from '../define/tool-definition.ts';
import { DefinitionError } from '../errors.ts';
import type { BoundTool } from '../plans/services.ts';
import type { Values } from '../schema/fields.ts';
import { fitsDecoded, matchUri } from '../uri/template.ts';

/** A server, or one that is mounted in it. */
export interface Scope {
  /** What errors call it. */
  readonly title: string;
  /** The server that it is mounted in. */
  readonly parent?: Scope;
  /** What its tools' and prompts' names begin with. */
  readonly prefix: string;
  /** A digest of its options and working directory. */
  readonly options: string;
  readonly version: string;
  /** Its own, after that of the servers around it. */
  middleware: readonly Middleware[];
}

/** Something on offer. `order` is its place in a list, and stays as it is when others come and go. */
export interface Entry {
  readonly scope: Scope;
  readonly order: number;
  readonly rules: readonly AccessRule[];
}

export interface ToolEntry extends Entry, BoundTool {}
export interface ResourceEntry extends Entry {
  readonly resource: ResourceDefinition;
}
export interface PromptEntry extends Entry {
  readonly prompt: PromptDefinition;
}

/** Something that clients should hear of. */
export type Change =
  { readonly list: 'tools' | 'resources' | 'prompts' } | { readonly list?: undefined; readonly uri: string };

const ENDINGS = { tool: '.run() or .apply()', resource: '.read()', prompt: '.render()' } as const;

function checkFinished(scope: Scope, kind: keyof typeof ENDINGS, item: { readonly kind: string }): void {
  if (item?.kind !== kind)
    throw new DefinitionError(
      scope.title,
      `one of its ${kind}s is not finished. End it with ${ENDINGS[kind]}.`,
    );
}

function checkFree(scope: Scope, kind: string, name: string, holder: Entry | undefined): void {
  if (!holder) return;
  throw new DefinitionError(
    scope.title,
    holder.scope === scope
      ? `it has two ${kind}s named ${name}. Rename one.`
      : `its ${kind} ${name} clashes with that of ${holder.scope.title}. Rename one, or choose another prefix.`,
  );
}

/** A tool under the name that it is offered by. A copy such as `{ ...tool, name }` is renamed too. */
function named(scope: Scope, tool: Tool): ToolDefinition {
  checkFinished(scope, 'tool', tool);
  const { draft, action } = tool as ToolDefinition;
  const name = scope.prefix + tool.name;
  if (tool.effect !== draft.effect)
    throw new DefinitionError(
      `tool ${name}`,
      'its effect cannot be changed on a copy. State it on the builder.',
    );
  return name === draft.name ? (tool as ToolDefinition) : defineTool({ ...draft, name }, action);
}

/** Whether every rule allows a user. A rule that throws, or gives anything but `true`, does not. */
export function allows({ rules }: Pick<Entry, 'rules'>, user: User): boolean {
  try {
    return rules.every((rule) => rule(user) === true);
  } catch (error) {
    console.error('An .allow() rule failed, which counts as a no:', error);
    return false;
  }
}

/** What is on offer now. */
export class Registry {
  /** By URI or template. */
  readonly resources: Map<string, ResourceEntry> = new Map();
  readonly prompts: Map<string, PromptEntry> = new Map();
  readonly listeners: Set<(change: Change) => void> = new Set();
  /** Each sends a relayed notification to one client. */
  readonly notified: Set<(notification: { method: string }) => void> = new Set();

  readonly #tools = new Map<string, ToolEntry>();
  readonly #removedAt = new Map<string, number>();
  /** Also of tools that have gone, whose plans outlive them. */
  readonly #owners = new Map<string, Scope>();
  readonly #readOnly: boolean;
  readonly #unannounced = new Set<string>();
  #order = 0;

  /** With `readOnly`, the other tools are kept but never offered. */
  constructor(readOnly: boolean) {
    this.#readOnly = readOnly;
  }

  tool(name: string): ToolEntry | undefined {
    const entry = this.#tools.get(name);
    return entry && this.#offers(entry) ? entry : undefined;
  }

  /** The tools that a user may use, or all of them. */
  tools(user?: User): ToolEntry[] {
    return [...this.#tools.values()].filter((entry) => this.#offers(entry) && (!user || allows(entry, user)));
  }

  /** Whether a tool is that of the server with this prefix, or of one that is mounted in it. */
  isUnder(prefix: string, tool: string): boolean {
    let scope = this.#owners.get(tool);
    if (!scope) return tool.startsWith(prefix);
    while (scope && scope.prefix !== prefix) scope = scope.parent;
    return scope !== undefined;
  }

  /** The resource at a URI: a fixed one, else the first template that matches. */
  resource(uri: string): { entry: ResourceEntry; matched: Values } | undefined {
    const fixed = this.resources.get(uri);
    if (fixed && !fixed.resource.isTemplate) return { entry: fixed, matched: {} };
    for (const entry of this.resources.values()) {
      const matched = matchUri(entry.resource.template, uri);
      if (!matched) continue;
      // Spelled another way, the URI would have gone to one of these, so their rules hold too.
      const others = [...this.resources.values()].filter(
        ({ rules, order, resource }) =>
          rules.length > 0 &&
          (order < entry.order || !resource.isTemplate) &&
          fitsDecoded(resource.template, uri),
      );
      return { entry: { ...entry, rules: [entry, ...others].flatMap(({ rules }) => rules) }, matched };
    }
    return undefined;
  }

  addTool(scope: Scope, given: Tool): void {
    const tool = named(scope, given);
    checkFree(scope, 'tool', tool.name, this.#tools.get(tool.name));
    this.#setTool(scope, tool, ++this.#order, this.#removedAt.get(tool.name) ?? 0);
  }

  replaceTool(scope: Scope, given: Tool): void {
    const tool = named(scope, given);
    const old = this.#tools.get(tool.name);
    if (old?.scope !== scope)
      throw new DefinitionError(scope.title, `it has no tool ${tool.name} to replace. Add it.`);
    this.#setTool(scope, tool, old.order, Date.now());
  }

  removeTool(scope: Scope, name: string): boolean {
    const offered = scope.prefix + name;
    if (this.#tools.get(offered)?.scope !== scope) return false;
    this.#tools.delete(offered);
    this.#removedAt.set(offered, Date.now());
    this.announce({ list: 'tools' });
    return true;
  }

  addResource(scope: Scope, given: Resource): void {
    checkFinished(scope, 'resource', given);
    const resource = given as ResourceDefinition;
    if (resource.uri !== resource.template.source)
      throw new DefinitionError(
        `resource ${resource.uri}`,
        'its URI cannot be changed on a copy. Call resource() again.',
      );
    checkFree(scope, 'resource', resource.uri, this.resources.get(resource.uri));
    this.resources.set(resource.uri, { scope, order: ++this.#order, rules: resource.draft.rules, resource });
  }

  addPrompt(scope: Scope, given: Prompt): void {
    checkFinished(scope, 'prompt', given);
    const { draft, render } = given as PromptDefinition;
    const name = scope.prefix + given.name;
    checkFree(scope, 'prompt', name, this.prompts.get(name));
    const prompt =
      name === draft.name ? (given as PromptDefinition) : definePrompt({ ...draft, name }, render);
    this.prompts.set(name, { scope, order: ++this.#order, rules: draft.rules, prompt });
  }

  /** Tells the clients. Changes to a list that are made together are told once. */
  announce(change: Change): void {
    const { list } = change;
    const tell = (): void => {
      if (list) this.#unannounced.delete(list);
      for (const listener of this.listeners) listener(change);
    };
    if (!list) tell();
    else if (this.listeners.size > 0 && !this.#unannounced.has(list)) {
      this.#unannounced.add(list);
      queueMicrotask(tell);
    }
  }

  #offers({ tool }: ToolEntry): boolean {
    return !this.#readOnly || tool.effect === 'read-only';
  }

  #setTool(scope: Scope, tool: ToolDefinition, order: number, since: number): void {
    const { options, version } = scope;
    this.#owners.set(tool.name, scope);
    this.#tools.set(tool.name, { scope, order, rules: tool.draft.rules, tool, options, version, since });
    this.announce({ list: 'tools' });
  }
}
