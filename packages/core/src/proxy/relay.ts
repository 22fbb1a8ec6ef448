import { isSpecType } from '@modelcontextprotocol/client';
import type { ToolResult } from '../define/content.ts';
import type { BaseContext, User } from '../define/context.ts';
import type { Relay } from '../define/relay.ts';
import { messageOf, ToolError } from '../errors.ts';
import { isRecord } from '../text/json.ts';
import { toToolError } from './failure.ts';
import { metaOf } from './forward.ts';
import type { ListName } from './lists.ts';
import { offeredName, qualified } from './names.ts';
import { attributedRequests } from './questions.ts';
import { report } from './report.ts';
import { type Route, Routes } from './routes.ts';
import type { Json } from './settings.ts';
import { askAboutTask } from './tasks.ts';
import type { Upstream } from './upstream.ts';

type Listed = Exclude<ListName, 'tools'>;

/** How long one server may hold up a list that others share, and how long a lone server has. */
const SHARED_LIST_MS = 5000;
const LIST_MS = 60_000;

const SPEC_TYPES = {
  prompts: 'Prompt',
  resources: 'Resource',
  resourceTemplates: 'ResourceTemplate',
} as const;

/** Passes on all but the tools of some servers. Lists are fetched when a client asks. */
export class UpstreamRelay implements Relay {
  starting: Promise<void> | undefined;
  readonly #routes = new Routes();
  #all: readonly Upstream[] = [];
  #only: Upstream | undefined;
  /** Where each prompt of the latest list came from, by the name that it was offered under. */
  #prompts = new Map<string, Route>();

  /** Sets the servers. One that `isAlone` is all that is on offer, and keeps its names. */
  use(all: readonly Upstream[], isAlone: boolean = all.length === 1): this {
    this.#all = all;
    this.#only = isAlone ? all[0] : undefined;
    this.#prompts.clear();
    this.#routes.keep(all);
    return this;
  }

  capabilities(): Json {
    const merged = (field: string): Json | undefined => {
      const declared = this.#all.flatMap(({ capabilities }) => capabilities?.[field] ?? []);
      return declared.length > 0 ? Object.assign({}, ...declared) : undefined;
    };
    return { experimental: merged('experimental'), extensions: merged('extensions') };
  }

  async list(what: Listed, user: User): Promise<Json[]> {
    await this.starting;
    if (this.#only) {
      const listing = this.#only.list(user, what, LIST_MS);
      return listing.catch((error: unknown) => Promise.reject(toToolError(error)));
    }
    const all = this.#all;
    const lists = await Promise.all(all.map((upstream) => this.#listOf(upstream, what, user)));
    const servers = all.map(({ settings }) => settings.name);
    return all.flatMap((upstream, index) =>
      (lists[index] ?? []).map((entry) => {
        if (what === 'resources')
          return { ...entry, uri: this.#routes.offer(upstream, String(entry.uri), true) };
        if (what === 'resourceTemplates')
          return { ...entry, uriTemplate: this.#routes.offerTemplate(upstream, String(entry.uriTemplate)) };
        const name = offeredName(servers, upstream.settings.name, String(entry.name), false);
        this.#prompts.set(name, [upstream, String(entry.name)]);
        return { ...entry, name };
      }),
    );
  }

  /** The URI under which a resource that a server names is read from that server. */
  offer(upstream: Upstream, uri: string): string {
    return this.#only ? uri : this.#routes.offer(upstream, uri, false);
  }

  /** A tool's result, whose links lead back to the server that gave it. */
  linked(upstream: Upstream, result: ToolResult): ToolResult {
    if (this.#only || !result.content?.some((block) => block?.type === 'resource_link')) return result;
    const content = result.content.map((block) =>
      block?.type === 'resource_link' ? { ...block, uri: this.offer(upstream, block.uri) } : block,
    );
    return { ...result, content };
  }

  async read(uri: string, ctx: BaseContext): Promise<Awaited<ReturnType<Relay['read']>>> {
    if (!this.#route(uri))
      await Promise.all([this.list('resources', ctx.user), this.list('resourceTemplates', ctx.user)]);
    const routes = this.#routesOf(uri);
    const reads = await Promise.allSettled(
      routes.map(async ([upstream, own]) => {
        const result = await this.#send(upstream, 'resources/read', { uri: own }, ctx);
        const contents = [result.contents]
          .flat()
          .map((part) => (isRecord(part) && part.uri === own ? { ...part, uri } : part));
        return { upstream, result: { ...result, contents } };
      }),
    );
    const found = reads.flatMap((read) => (read.status === 'fulfilled' ? read.value : []));
    const choices = found.map(({ upstream }) => qualified(upstream.settings.name, uri));
    if (found.length > 1)
      throw new ToolError(`Several servers have ${uri}. Read one of: ${choices.join(', ')}.`);
    if (found.length === 0 && reads[0]?.status === 'rejected') throw reads[0].reason;
    return found[0]?.result as never;
  }

  async prompt(
    name: string,
    args: Readonly<Record<string, string>>,
    ctx: BaseContext,
  ): Promise<Awaited<ReturnType<Relay['prompt']>>> {
    const [upstream, own] = (await this.#prompt(name, ctx.user)) ?? [];
    if (!upstream || own === undefined) return undefined;
    await upstream.checkPrompt(ctx.user, own).catch((error: unknown) => Promise.reject(toToolError(error)));
    return this.#send(upstream, 'prompts/get', { name: own, arguments: args }, ctx) as never;
  }

  async complete({ ref, argument, context }: Json, user: User): Promise<Json | undefined> {
    const { type, name, uri } = ref as { type: string; name: string; uri: string };
    const isPrompt = type === 'ref/prompt';
    if (!isPrompt && !this.#route(uri)) await this.list('resourceTemplates', user);
    const route = isPrompt ? await this.#prompt(name, user) : this.#route(uri);
    if (!route) return undefined;
    const [upstream, own] = route;
    try {
      const params = { ref: { type, [isPrompt ? 'name' : 'uri']: own }, argument, context };
      return await upstream.use({ user }, true, async (connection) =>
        // Completions are offered for all the servers, so a client cannot know which have none.
        connection.client.getServerCapabilities()?.completions
          ? connection.request('completion/complete', params, { timeoutMs: LIST_MS })
          : { completion: { values: [] } },
      );
    } catch (error) {
      throw toToolError(error);
    }
  }

  /** Changes reach the subscribers through the host. */
  watch(uri: string): (() => void) | undefined {
    const stops = this.#routesOf(uri)
      .filter(
        ([{ main }]) => !main.current || main.current.client.getServerCapabilities()?.resources?.subscribe,
      )
      .map(([upstream, own]) => upstream.watch(own));
    if (stops.length === 0) return undefined;
    return () => {
      for (const stop of stops) stop();
    };
  }

  async task(method: string, params: Json, user: User): Promise<Json | undefined> {
    await this.starting;
    const upstream =
      this.#all.find(({ taskOwners }) => taskOwners.get(params.taskId) === user.name) ??
      // A task may outlast this process, and with one server and one user there is no doubt whose it is.
      (user.authenticated || !this.#only?.main.current?.modern ? undefined : this.#only);
    if (!upstream) return undefined;
    const state = await askAboutTask(upstream, user, method, params).catch((error: unknown) =>
      Promise.reject(toToolError(error)),
    );
    return {
      ...state,
      ...(isRecord(state.inputRequests) && {
        inputRequests: attributedRequests(upstream.settings.name, state.inputRequests),
      }),
      ...(isRecord(state.result) && { result: this.linked(upstream, state.result as never) }),
    };
  }

  hear(notification: { method: string; params?: Json | undefined }, user: string | undefined): void {
    for (const upstream of this.#all) upstream.tell(notification, user);
  }

  /** `undefined` if the server is down or fails, which must not cost the others their list. */
  async #listOf(upstream: Upstream, what: Listed, user: User): Promise<Json[] | undefined> {
    const { name } = upstream.settings;
    try {
      const entries = upstream.existing(user) && (await upstream.list(user, what, SHARED_LIST_MS));
      // A client refuses a whole list for one malformed entry.
      const valid = entries?.filter((entry) => isSpecType[SPEC_TYPES[what]](entry));
      if (valid?.length !== entries?.length)
        report(name, `Some of its ${what} are left out of the list: they are not valid MCP.`);
      return valid;
    } catch (error) {
      report(name, `Its ${what} are left out of the list: ${messageOf(error)}`);
      return undefined;
    }
  }

  #route(uri: string): Route | undefined {
    return this.#only ? [this.#only, uri] : this.#routes.find(this.#all, uri);
  }

  /** A result's text may name a resource that no list or link has. Then any server may have it. */
  #routesOf(uri: string): Route[] {
    const route = this.#route(uri);
    const withResources = this.#all.filter(
      ({ main }) => main.current?.client.getServerCapabilities()?.resources,
    );
    return route ? [route] : withResources.map((upstream) => [upstream, uri]);
  }

  async #prompt(offered: string, user: User): Promise<Route | undefined> {
    if (this.#only) return [this.#only, offered];
    if (!this.#prompts.has(offered)) await this.list('prompts', user);
    return this.#prompts.get(offered);
  }

  async #send(upstream: Upstream, method: string, params: Json, caller: BaseContext): Promise<Json> {
    const meta = metaOf(caller);
    try {
      return await upstream.use(caller, true, (connection) =>
        connection.request(method, { ...params, ...(meta && { _meta: meta }) }, { caller }),
      );
    } catch (error) {
      throw toToolError(error);
    }
  }
}
