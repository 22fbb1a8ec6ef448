import type { User } from '../define/context.ts';
import type { Host } from '../define/host.ts';
import { messageOf, ToolError } from '../errors.ts';
import type { Waiter } from './callers.ts';
import { ANY_CLIENT, declaredFor, kindOf } from './capabilities.ts';
import type { Connection } from './connection.ts';
import { NoAnswer, toToolError } from './failure.ts';
import { type ListName, wholeList } from './lists.ts';
import { qualified } from './names.ts';
import { Pool, type Requester } from './pool.ts';
import { signInFor } from './remote-transport.ts';
import { report } from './report.ts';
import type { Json, UpstreamSettings } from './settings.ts';
import { signInAdvice, signInByLink } from './sign-in/link.ts';
import type { SignIn } from './sign-in/sign-in.ts';
import { followLists, subscribe } from './subscriptions.ts';
import { Supervisor } from './supervisor.ts';

/** What a server says of itself. */
export interface About {
  /** The name that it gives itself. */
  readonly name: string;
  readonly instructions: string | undefined;
  readonly capabilities: Json;
}

/** Whoever offers what a server has. */
export interface Observer {
  /** Takes in its tools as they are now. Calls wait until this has ended. */
  tools(tools: readonly Json[], about: About): Promise<void>;
  /** Takes in its prompts, and gives those to offer. */
  prompts?(prompts: readonly Json[]): Promise<Json[]>;
  /** Throws if a prompt may not be used. */
  checkPrompt?(name: string): void;
}

const MOST_TASKS = 10_000;
const LIST_MS = 30_000;
/** Servers do not all announce changes, so their tools are listed again this often. */
const RELIST_MS = 60_000;

/** Another server, kept running until the host closes. */
export class Upstream {
  readonly settings: UpstreamSettings;
  readonly main: Supervisor;
  /** Its advice for the model, and its capabilities, as it last gave them. */
  instructions: string | undefined;
  capabilities: Json | undefined;
  /** The user of each of its latest tasks. */
  readonly taskOwners: Map<unknown, string> = new Map();
  readonly #refused: PromiseWithResolvers<void> = Promise.withResolvers();
  readonly #settled: PromiseWithResolvers<void> = Promise.withResolvers();
  /** Resolves when the server first asks for a sign-in. */
  readonly signInWanted: Promise<void> = this.#refused.promise;
  /** Resolves when it is first reached, or is given up. */
  readonly settled: Promise<void> = this.#settled.promise;
  readonly #host: Host;
  readonly #observer: Observer;
  readonly #signIn: SignIn | undefined;
  readonly #pool: Pool;
  /** The tools that each connection listed last. They may depend on what its client can do. */
  readonly #tools = new WeakMap<Supervisor, readonly Json[]>();
  readonly #watched = new Map<string, Map<Connection, () => void>>();
  readonly #upkeep: Timer;
  #listing: Promise<void> | undefined;
  #queued: Promise<void> | undefined;

  constructor(settings: UpstreamSettings, host: Host, observer: Observer) {
    this.settings = settings;
    this.#host = host;
    this.#observer = observer;
    const { address } = settings;
    this.#signIn = 'url' in address && address.login ? signInFor(address) : undefined;
    if (this.#signIn) this.#signIn.onToken = (token) => host.maskSecret(token);
    if (this.#signIn) this.#signIn.onWanted = this.#refused.resolve;
    this.main = this.#supervise(
      host.firstClient.then((client) => (client ? declaredFor(client) : ANY_CLIENT)),
    );
    this.#pool = new Pool(settings, this.main, (capabilities) => this.#supervise(capabilities));
    this.#upkeep = setInterval(() => this.#tidy(), RELIST_MS).unref();
    host.onClose(() => this.close());
  }

  /** The connection for a user's calls, once any change of the tools has been taken in. */
  async connect(caller: Requester): Promise<Connection> {
    const supervisor = this.#pool.lease(caller);
    const connection = supervisor.current ?? (await supervisor.ready());
    if (this.#listing) await this.#listing;
    return connection;
  }

  /**
   * Does `work` on the caller's connection, and once more if it was turned away for a sign-in that has now been made.
   * What `isRead` is also repeated on a new session if its own has expired.
   */
  async use<Result>(
    caller: Waiter | Pick<Waiter, 'user'>,
    isRead: boolean,
    work: (connection: Connection) => Promise<Result>,
  ): Promise<Result> {
    let connection: Connection | undefined;
    try {
      connection = await this.connect(caller);
      return await work(connection);
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      const isExpired = isRead && connection?.expired;
      if (!isExpired && (error.mayHaveRun || !(await this.#signedIn(caller)))) throw error;
      this.#pool.lease(caller).hurry();
      return work(await this.connect(caller));
    }
  }

  /** Whether the server has asked for a sign-in, and now has one. It throws if one is still needed. */
  async #signedIn(caller: Waiter | Pick<Waiter, 'user'>): Promise<boolean> {
    const { name } = this.settings;
    const advice = this.#host.secrets.hideIn(signInAdvice(this.settings, this.#signIn));
    if (!this.#signIn || !advice) return false;
    if (this.#signIn.isRenewed) return true;
    // The browser returns to loopback, and the sign-in is that of this account, so only its own client gets a link.
    const isOwn = this.#host.transport !== 'http' && 'signal' in caller;
    if (isOwn && (await signInByLink(name, this.#signIn, caller))) return true;
    throw new NoAnswer(`${name} needs a sign-in: ${advice}`, false);
  }

  /** The user's own connection if they have one, or else the main one. It starts nothing. */
  existing({ name, authenticated }: User): Connection | undefined {
    return this.#pool.of(authenticated ? name : undefined)[0]?.current ?? this.main.current;
  }

  /** One of the server's lists, from a connection that there is already, or that replaces it when it has expired. */
  async list(user: User, what: ListName, timeoutMs: number): Promise<Json[]> {
    const connection = this.existing(user) ?? (await this.main.ready());
    const entries = await wholeList(connection, what, timeoutMs).catch((error: unknown) =>
      connection.expired
        ? this.use({ user }, true, (next) => wholeList(next, what, timeoutMs))
        : Promise.reject(error),
    );
    return (what === 'prompts' && this.#observer.prompts?.(entries)) || entries;
  }

  /** Throws if a prompt, as it is listed now, may not be used. */
  async checkPrompt(user: User, name: string): Promise<void> {
    if (!this.#observer.checkPrompt) return;
    await this.list(user, 'prompts', Math.min(LIST_MS, this.settings.timeoutMs));
    this.#observer.checkPrompt(name);
  }

  /** Notes whose task this is, so that nobody else can ask after it. */
  noteTask(id: unknown, { name }: User): void {
    this.taskOwners.set(id, name);
    if (this.taskOwners.size > MOST_TASKS) this.taskOwners.delete(this.taskOwners.keys().next().value);
  }

  /** Passes on a client's notification, on its user's own connections. */
  tell(notification: { method: string; params?: Json | undefined }, user: string | undefined): void {
    for (const { current } of this.#pool.of(user)) current?.tell(notification);
  }

  /** Makes sure that the server is there for a user, and has its tools taken in anew. It sends no call. */
  async refresh(caller: Waiter): Promise<void> {
    const relist = (): Promise<void> => this.use(caller, true, (connection) => this.#relist(connection));
    try {
      // Listing is harmless to repeat, and the first try finds out that the server has gone.
      const wasUp = this.existing(caller.user);
      await relist().catch((error: unknown) =>
        error instanceof NoAnswer && wasUp && !this.existing(caller.user) ? relist() : Promise.reject(error),
      );
    } catch (error) {
      throw error instanceof ToolError ? error : toToolError(new NoAnswer(messageOf(error), false), true);
    }
  }

  async #relist(connection: Connection, opening?: Supervisor): Promise<void> {
    const timeoutMs = opening ? LIST_MS : this.settings.timeoutMs;
    const tools = await wholeList(connection, 'tools', Math.min(LIST_MS, timeoutMs));
    const { all } = this.#pool;
    const own = all.find(({ current }) => current === connection) ?? opening;
    if (own) this.#tools.set(own, tools);
    const others = all.filter(({ capabilities }) => kindOf(capabilities) !== kindOf(own?.capabilities));
    const names = new Set(tools.map(({ name }) => name));
    const more = others
      .flatMap((other) => this.#tools.get(other) ?? [])
      .filter(({ name }) => !names.has(name) && names.add(name));
    const { client } = connection;
    await this.#observer.tools([...tools, ...more], {
      name: client.getServerVersion()?.name ?? '',
      instructions: this.#host.secrets.hideIn(client.getInstructions()),
      capabilities: client.getServerCapabilities() ?? {},
    });
  }

  /** Subscribes to a resource on every connection, now and later. Gives the function that stops. */
  watch(uri: string): () => void {
    const stops = new Map<Connection, () => void>();
    this.#watched.set(uri, stops);
    for (const { current } of this.#pool.all) if (current) this.#subscribe(current, uri, stops);
    return () => {
      this.#watched.delete(uri);
      for (const stop of stops.values()) stop();
    };
  }

  async close(): Promise<void> {
    clearInterval(this.#upkeep);
    this.#settled.resolve();
    await Promise.all(this.#pool.all.map((supervisor) => supervisor.close()));
  }

  #supervise(capabilities: Json | Promise<Json>): Supervisor {
    let newest: Connection | undefined;
    let missed = false;
    const toolsChanged = (): void => {
      if (supervisor.current) this.#relistSoon(supervisor.current);
      else missed = true;
    };
    const supervisor: Supervisor = new Supervisor(
      this.settings,
      this.#host.secrets,
      {
        listChanged: (list) => (list === 'tools' ? toolsChanged() : this.#host.listChanged(list)),
        resourceChanged: (uri) => {
          for (const spelling of [uri, qualified(this.settings.name, uri)])
            this.#host.resourceChanged(spelling);
        },
        // Only where there is one user is it certain whom it is meant for.
        notified: (notification) => this.#host.authenticated || this.#host.notify(notification),
        caughtUp: this.#host.caughtUp,
        opened: async (connection) => {
          for (const stops of this.#watched.values()) if (newest) stops.delete(newest);
          newest = connection;
          followLists(connection, toolsChanged);
          missed = false;
          await this.#relist(connection, supervisor);
          if (missed) await this.#relist(connection, supervisor);
          this.#settled.resolve();
          for (const [uri, stops] of this.#watched) this.#subscribe(connection, uri, stops);
          if (supervisor !== this.main) return;
          this.instructions = this.#host.secrets.hideIn(connection.client.getInstructions());
          this.capabilities = connection.client.getServerCapabilities();
          if (this.#observer.prompts)
            await wholeList(connection, 'prompts', LIST_MS).then(
              (prompts) => this.#observer.prompts?.(prompts),
              () => {},
            );
          for (const list of ['resources', 'prompts'] as const)
            if (connection.client.getServerCapabilities()?.[list])
              setImmediate(() => this.#host.listChanged(list));
        },
      },
      capabilities,
      this.#signIn,
    );
    return supervisor;
  }

  #subscribe(connection: Connection, uri: string, stops: Map<Connection, () => void>): void {
    const failed = (error: unknown): void =>
      report(this.settings.name, `No subscription to ${uri}: ${messageOf(error)}`);
    stops.set(connection, subscribe(connection, uri, failed));
  }

  /** However many changes are announced, one listing runs and one waits. */
  #relistSoon(connection: Connection): void {
    if (this.#queued) return;
    const listing = Promise.resolve(this.#listing)
      .then(() => {
        this.#queued = undefined;
        return this.#relist(connection);
      })
      .catch((error: unknown) =>
        report(this.settings.name, `Its tools could not be listed: ${messageOf(error)}`),
      )
      .finally(() => {
        if (this.#listing === listing) this.#listing = undefined;
      });
    this.#queued = listing;
    this.#listing = listing;
  }

  #tidy(): void {
    // A failure is reported, and acted on, by the connection or the next call.
    if (this.main.current) this.#relist(this.main.current).catch(() => {});
    for (const supervisor of this.#pool.takeIdle()) {
      const { current } = supervisor;
      for (const stops of this.#watched.values()) if (current) stops.delete(current);
      void supervisor.close();
    }
  }
}
