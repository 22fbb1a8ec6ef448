import type { Secrets } from '../text/secrets.ts';
import { Connection, type ConnectionEvents, type Greeting } from './connection.ts';
import { NoAnswer } from './failure.ts';
import { headline, report } from './report.ts';
import type { Json, UpstreamSettings } from './settings.ts';
import { signInAdvice } from './sign-in/link.ts';
import type { SignIn } from './sign-in/sign-in.ts';

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 30_000;
/** A server that has run this long gets the shortest pause again. */
const STEADY_MS = 10_000;
/** A call waits for a restart that is due this soon, and otherwise fails at once. */
const WORTH_WAITING_MS = 1000;
/** How long a call waits for a server that is starting. */
const PATIENCE_MS = 30_000;

export interface SupervisorEvents extends Omit<ConnectionEvents, 'lost'> {
  /** Runs before a new connection takes calls. */
  opened(connection: Connection): Promise<void>;
}

/** Keeps one connection to a server, and opens another, with back-off, when it is lost. */
export class Supervisor {
  /** The connection, while it takes calls. */
  current: Connection | undefined;
  /** What the server is told that its client can do. Nothing starts before that is known. */
  capabilities: Json | undefined;
  readonly #settings: UpstreamSettings;
  readonly #secrets: Secrets;
  readonly #events: SupervisorEvents;
  readonly #signIn: SignIn | undefined;
  #newest: Connection | undefined;
  #attempt: PromiseWithResolvers<void> = Promise.withResolvers();
  #failure = 'it has not finished starting.';
  #failures = 0;
  #dueAt = 0;
  #timer: Timer | undefined;
  #closed = false;

  constructor(
    settings: UpstreamSettings,
    secrets: Secrets,
    events: SupervisorEvents,
    capabilities: Json | Promise<Json>,
    signIn?: SignIn,
  ) {
    this.#settings = settings;
    this.#secrets = secrets;
    this.#events = events;
    this.#signIn = signIn;
    void Promise.resolve(capabilities).then((declared) => {
      if (!this.capabilities) this.restart(declared);
    });
  }

  /** Resolves when the attempt that is under way, or the next one, has ended either way. */
  get attempted(): Promise<void> {
    return this.#attempt.promise;
  }

  /** Whether it is down, and not merely slow to start. */
  get hasFailed(): boolean {
    return !this.current && this.#failures > 0;
  }

  /** Why there is no connection. */
  get outage(): string {
    return `${this.#settings.name} is not running: ${this.#failure}`;
  }

  async ready(): Promise<Connection> {
    if (!this.current && this.#dueAt - performance.now() <= WORTH_WAITING_MS) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const timer = setTimeout(resolve, Math.min(PATIENCE_MS, this.#settings.timeoutMs));
      await Promise.race([this.attempted, promise]);
      clearTimeout(timer);
    }
    if (!this.current) throw new NoAnswer(this.outage, false);
    return this.current;
  }

  /** Starts over, as a client that can do these things. */
  restart(capabilities: Json): void {
    const old = this.#newest;
    if (this.current) this.#attempt = Promise.withResolvers();
    this.capabilities = capabilities;
    this.current = undefined;
    this.#newest = undefined;
    // A server may hold a port or a lock, so the old one goes first.
    void Promise.resolve(old?.close()).then(() => this.#start());
  }

  /** Ends the pause before the next attempt, if it is in one. */
  hurry(): void {
    if (this.#timer) void this.#start();
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.current = undefined;
    clearTimeout(this.#timer);
    this.#attempt.resolve();
    await this.#newest?.close();
  }

  async #start(greeting: Greeting = 'probe'): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#dueAt = 0;
    if (this.#closed) return;
    const { obstacle, address } = this.#settings;
    if (obstacle) return this.#retry(obstacle);
    if ('url' in address && !URL.canParse(address.url)) return this.#retry('its url is not valid.');
    const began = performance.now();
    const lost = (): void => {
      if (this.current !== connection) return;
      if (performance.now() - began > STEADY_MS) this.#failures = 0;
      if (connection.expired) this.#renew();
      else this.#retry(connection.explain());
      void connection.close();
    };
    const connection = new Connection(
      this.#settings,
      this.#secrets,
      { ...this.#events, lost },
      this.capabilities ?? {},
      this.#signIn,
    );
    this.#newest = connection;
    let greeted = false;
    try {
      await connection.open('url' in address && address.sse ? 'legacy' : greeting);
      greeted = true;
      await this.#events.opened(connection);
      if (!connection.client.transport) throw new Error('the connection closed');
      if (this.#newest !== connection) return;
      if (!this.#closed) this.current = connection;
      this.#attempt.resolve();
    } catch (error) {
      const { exited } = connection;
      const failure =
        this.#secrets.hideIn(signInAdvice(this.#settings, this.#signIn)) ?? connection.explain(error);
      await connection.close();
      if (this.#closed || this.#newest !== connection) return;
      // Some 2025 servers exit when they are probed, and a slow 2026 server misses a brief probe.
      if (greeting === 'probe' && !greeted && 'command' in address)
        return this.#start(exited ? 'legacy' : 'patient');
      this.#retry(failure);
    }
  }

  /** A session that has expired is no failure, so the next one starts at once. */
  #renew(): void {
    this.current = undefined;
    this.#attempt = Promise.withResolvers();
    void this.#start();
  }

  #retry(failure: string): void {
    const pause = Math.min(FIRST_PAUSE_MS * 2 ** this.#failures++, LONGEST_PAUSE_MS);
    this.current = undefined;
    this.#failure = failure;
    this.#dueAt = performance.now() + pause;
    this.#attempt.resolve();
    this.#attempt = Promise.withResolvers();
    // What it printed is on stderr already.
    report(this.#settings.name, `Not running: ${headline(failure)} Next try in ${pause / 1000} s.`);
    this.#timer = setTimeout(() => void this.#start(), pause);
  }
}
