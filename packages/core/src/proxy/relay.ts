import { isSpecType } from '@modelcontextprotocol/client';
import type { BaseContext, User } from '../define/context.ts';
import type { Relay } from '../define/relay.ts';
import { messageOf } from '../errors.ts';
import { isRecord } from '../text/json.ts';
import { fitsTemplate } from '../uri/template.ts';
import { toToolError } from './failure.ts';
import { metaOf } from './forward.ts';
import { idField, type ListName } from './lists.ts';
import { offeredName, qualified } from './names.ts';
import { report } from './report.ts';
import type { Json } from './settings.ts';
import type { Upstream } from './upstream.ts';

type Listed = Exclude<ListName, 'tools'>;

/** A server, and its own name for something. */
type Route = readonly [Upstream, string];

/** How long one server may hold up a list that others share, and how long a lone server has. */
const SHARED_LIST_MS = 5000;
const LIST_MS = 60_000;

const SPEC_TYPES = {
  prompts: 'Prompt',
  resources: 'Resource',
  resourceTemplates: 'ResourceTemplate',
} as const;

/** Passes on the resources, prompts and completions of every server. Lists are fetched when a client asks. */
export class UpstreamRelay implements Relay {
  readonly #all: readonly Upstream[];
  readonly #only: Upstream | undefined;
  /** Where each entry of the latest lists came from, by the name that it was offered under. */
  readonly #routes: Record<Listed, Map<string, Route>> = {
    resources: new Map(),
    resourceTemplates: new Map(),
    prompts: new Map(),
  };

  /** A server that `isAlone` is all that is on offer, and keeps its names. */
  constructor(all: readonly Upstream[], isAlone: boolean = all.length === 1) {
    this.#all = all;
    this.#only = isAlone ? all[0] : undefined;
  }

  async list(what: Listed, user: User): Promise<Json[]> {
    if (this.#only) {
      const listing = this.#only.list(user, what, LIST_MS);
      return listing.catch((error: unknown) => Promise.reject(toToolError(error)));
    }
    const lists = await Promise.all(this.#all.map((upstream) => this.#listOf(upstream, what, user)));
    const field = idField(what);
    const servers = this.#all.map(({ settings }) => settings.name);
    const routes = new Map<string, Route>();
    // While a server is down, what it had must not pass to another server with the same URI.
    for (const [offered, route] of this.#routes[what])
      if (!lists[this.#all.indexOf(route[0])]) routes.set(offered, route);
    const entries = this.#all.flatMap((upstream, index) =>
      (lists[index] ?? []).map((entry) => {
        const own = String(entry[field]);
        const { name } = upstream.settings;
        const offered =
          what === 'prompts'
            ? offeredName(servers, name, own, false)
            : routes.has(own)
              ? qualified(name, own)
              : own;
        routes.set(offered, [upstream, own]);
        return { ...entry, [field]: offered };
      }),
    );
    this.#routes[what] = routes;
    return entries;
  }

  async read(uri: string, ctx: BaseContext): Promise<Awaited<ReturnType<Relay['read']>>> {
    if (!this.#resource(uri))
      await Promise.all([this.list('resources', ctx.user), this.list('resourceTemplates', ctx.user)]);
    const route = this.#resource(uri);
    // A tool's result may link to a resource that no list has.
    const routes = route ? [route] : this.#withResources().map((upstream): Route => [upstream, uri]);
    let failure: unknown;
    for (const [upstream, own] of routes) {
      try {
        const result = await this.#send(upstream, 'resources/read', { uri: own }, ctx);
        const contents = [result.contents]
          .flat()
          .map((part) => (isRecord(part) && part.uri === own ? { ...part, uri } : part));
        return { ...result, contents } as never;
      } catch (error) {
        failure ??= error;
      }
    }
    if (failure) throw failure;
    return undefined;
  }

  async prompt(
    name: string,
    args: Readonly<Record<string, string>>,
    ctx: BaseContext,
  ): Promise<Awaited<ReturnType<Relay['prompt']>>> {
    const route = await this.#find('prompts', name, ctx.user);
    return route && (this.#send(route[0], 'prompts/get', { name: route[1], arguments: args }, ctx) as never);
  }

  async complete({ ref, argument, context }: Json, user: User): Promise<Json | undefined> {
    const { type, name, uri } = ref as { type: string; name: string; uri: string };
    const isPrompt = type === 'ref/prompt';
    const route = await (isPrompt
      ? this.#find('prompts', name, user)
      : this.#find('resourceTemplates', uri, user));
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
    const route = this.#resource(uri);
    const routes = route ? [route] : this.#withResources().map((upstream): Route => [upstream, uri]);
    const stops = routes
      .filter(
        ([upstream]) =>
          !upstream.main.current ||
          upstream.main.current.client.getServerCapabilities()?.resources?.subscribe,
      )
      .map(([upstream, own]) => upstream.watch(own));
    if (stops.length === 0) return undefined;
    return () => {
      for (const stop of stops) stop();
    };
  }

  /** `undefined` if the server is down or fails, which must not cost the others their list. */
  async #listOf(upstream: Upstream, what: Listed, user: User): Promise<Json[] | undefined> {
    const { settings } = upstream;
    const connection = upstream.existing(user);
    try {
      const entries = connection && (await upstream.list(user, what, SHARED_LIST_MS));
      // A client refuses a whole list for one malformed entry.
      const valid = entries?.filter((entry) => isSpecType[SPEC_TYPES[what]](entry));
      if (valid?.length !== entries?.length)
        report(settings.name, `Some of its ${what} are left out of the list: they are not valid MCP.`);
      return valid;
    } catch (error) {
      report(settings.name, `Its ${what} are left out of the list: ${messageOf(error)}`);
      return undefined;
    }
  }

  #withResources(): Upstream[] {
    return this.#all.filter((upstream) => upstream.main.current?.client.getServerCapabilities()?.resources);
  }

  #resource(uri: string): Route | undefined {
    if (this.#only) return [this.#only, uri];
    const named = this.#all.find(({ settings }) => uri.startsWith(qualified(settings.name, '')));
    if (named) return [named, uri.slice(qualified(named.settings.name, '').length)];
    const template = (): Route | undefined =>
      [...this.#routes.resourceTemplates].find(([offered]) => fitsTemplate(offered, uri))?.[1];
    const [owner] = this.#routes.resources.get(uri) ?? template() ?? [];
    return owner && [owner, uri];
  }

  async #find(what: Listed, offered: string, user: User): Promise<Route | undefined> {
    if (this.#only) return [this.#only, offered];
    if (!this.#routes[what].has(offered)) await this.list(what, user);
    return this.#routes[what].get(offered);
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
