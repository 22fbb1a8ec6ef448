import type { User } from '../define/context.ts';
import type { Host } from '../define/host.ts';
import { messageOf, ToolError } from '../errors.ts';
import type { Waiter } from './callers.ts';
import type { Connection } from './connection.ts';
import { NoAnswer, toToolError } from './failure.ts';
import { type ListName, wholeList } from './lists.ts';
import { qualified } from './names.ts';
import { signInFor } from './remote-transport.ts';
import { report } from './report.ts';
import type { Json, UpstreamSettings } from './settings.ts';
import { signInAdvice, signInByLink } from './sign-in/link.ts';
import type { SignIn } from './sign-in/sign-in.ts';
import { followLists, subscribe } from './subscriptions.ts';
import { Supervisor } from './supervisor.ts';

/** Takes in a server's tools as they are now, and the name that it gives itself. Calls wait until this has ended. */
export type TakeTools = (tools: readonly Json[], serverName: string) => Promise<void>;

/** Clients give a server about 30 s to start. One that takes longer joins when it is ready. */
const START_MS = 25_000;
const STRAGGLER_MS = 5000;
const LIST_MS = 30_000;
/** Servers do not all announce changes, so their tools are listed again this often. */
const RELIST_MS = 60_000;
/** A user's own connection is closed once it has been idle this long. */
const IDLE_MS = 15 * 60_000;
const MOST_USERS = 100;

/**
 * Another server, kept running until the host closes. A 2025 server keeps state for its one client and does not say whose call a question
 * belongs to, so each authenticated user gets a connection of their own.
 */
export class Upstream {
  readonly settings: UpstreamSettings;
  readonly main: Supervisor;
  /** Its advice for the model, as it last gave it. */
  instructions: string | undefined;
  readonly #host: Host;
  readonly #takeTools: TakeTools;
  readonly #signIn: SignIn | undefined;
  readonly #users = new Map<string, { readonly supervisor: Supervisor; usedAt: number }>();
  readonly #watched = new Map<string, Map<Connection, () => void>>();
  readonly #upkeep: Timer;
  #listing: Promise<void> | undefined;
  #queued: Promise<void> | undefined;

  constructor(settings: UpstreamSettings, host: Host, takeTools: TakeTools) {
    this.settings = settings;
    this.#host = host;
    this.#takeTools = takeTools;
    const { address } = settings;
    this.#signIn = 'url' in address && address.login ? signInFor(address) : undefined;
    if (this.#signIn) this.#signIn.onToken = (token) => host.maskSecret(token);
    this.main = this.#supervise();
    this.#upkeep = setInterval(() => this.#tidy(), RELIST_MS).unref();
    host.onClose(() => this.#close());
  }

  /** The connection for a user's calls, once any change of the tools has been taken in. */
  async connect(user: User): Promise<Connection> {
    const supervisor = this.#supervisorFor(user);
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
      connection = await this.connect(caller.user);
      return await work(connection);
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      const isExpired = isRead && connection?.expired;
      if (!isExpired && (error.mayHaveRun || !(await this.#signedIn(caller)))) throw error;
      this.#supervisorFor(caller.user).hurry();
      return work(await this.connect(caller.user));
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
  existing(user: User): Connection | undefined {
    return this.#users.get(user.name)?.supervisor.current ?? this.main.current;
  }

  /** One of the server's lists, from a connection that there is already, or that replaces it when it has expired. */
  async list(user: User, what: ListName, timeoutMs: number): Promise<Json[]> {
    const connection = this.existing(user) ?? (await this.main.ready());
    return wholeList(connection, what, timeoutMs).catch((error: unknown) =>
      connection.expired
        ? this.use({ user }, true, (next) => wholeList(next, what, timeoutMs))
        : Promise.reject(error),
    );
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

  async #relist(connection: Connection, timeoutMs = this.settings.timeoutMs): Promise<void> {
    const tools = await wholeList(connection, 'tools', Math.min(LIST_MS, timeoutMs));
    await this.#takeTools(tools, connection.client.getServerVersion()?.name ?? '');
  }

  /** Subscribes to a resource on every connection, now and later. Gives the function that stops. */
  watch(uri: string): () => void {
    const stops = new Map<Connection, () => void>();
    this.#watched.set(uri, stops);
    for (const { current } of this.#supervisors()) if (current) this.#subscribe(current, uri, stops);
    return () => {
      this.#watched.delete(uri);
      for (const stop of stops.values()) stop();
    };
  }

  async #close(): Promise<void> {
    clearInterval(this.#upkeep);
    await Promise.all(this.#supervisors().map((supervisor) => supervisor.close()));
  }

  #supervisors(): Supervisor[] {
    return [this.main, ...[...this.#users.values()].map(({ supervisor }) => supervisor)];
  }

  #supervisorFor({ name, authenticated }: User): Supervisor {
    if (!authenticated || this.settings.shared) return this.main;
    let own = this.#users.get(name);
    if (!own && this.#users.size >= MOST_USERS)
      throw new NoAnswer(
        `${this.settings.name} has connections for ${MOST_USERS} users, which is the limit.`,
        false,
      );
    own ??= { supervisor: this.#supervise(), usedAt: 0 };
    own.usedAt = performance.now();
    this.#users.set(name, own);
    return own.supervisor;
  }

  #supervise(): Supervisor {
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
        opened: async (connection) => {
          for (const stops of this.#watched.values()) if (newest) stops.delete(newest);
          newest = connection;
          followLists(connection, toolsChanged);
          missed = false;
          await this.#relist(connection, LIST_MS);
          if (missed) await this.#relist(connection, LIST_MS);
          for (const [uri, stops] of this.#watched) this.#subscribe(connection, uri, stops);
          if (supervisor !== this.main) return;
          this.instructions = this.#host.secrets.hideIn(connection.client.getInstructions());
          for (const list of ['resources', 'prompts'] as const)
            if (connection.client.getServerCapabilities()?.[list])
              setImmediate(() => this.#host.listChanged(list));
        },
      },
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
    for (const [name, { supervisor, usedAt }] of this.#users) {
      const { current } = supervisor;
      if (performance.now() - usedAt < IDLE_MS || current?.callers.busy) continue;
      this.#users.delete(name);
      for (const stops of this.#watched.values()) if (current) stops.delete(current);
      void supervisor.close();
    }
  }
}

/** Waits for each server's first attempt to start, for `longestMs` at most. Once one is up, the rest get `stragglerMs`. */
export async function firstAttempts(
  all: readonly Upstream[],
  longestMs: number = START_MS,
  stragglerMs: number = STRAGGLER_MS,
): Promise<void> {
  const { promise: waitedEnough, resolve } = Promise.withResolvers<void>();
  const limit = setTimeout(resolve, longestMs);
  let grace: Timer | undefined;
  const attempts = all.map(async ({ main }) => {
    await main.attempted;
    if (!main.current) return;
    clearTimeout(grace);
    grace = setTimeout(resolve, stragglerMs).unref();
  });
  await Promise.race([Promise.all(attempts), waitedEnough]);
  clearTimeout(limit);
}
