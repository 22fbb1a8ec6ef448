import type { User } from '../define/context.ts';
import type { Waiter } from './callers.ts';
import { declaredFor, kindOf } from './capabilities.ts';
import { NoAnswer } from './failure.ts';
import type { Json, UpstreamSettings } from './settings.ts';
import type { Supervisor } from './supervisor.ts';

/** A connection of its own is closed once it has been idle this long. */
const IDLE_MS = 15 * 60_000;
const MOST_USERS = 100;
/** How many kinds of client one user gets a connection for. Any further one shares. */
const MOST_KINDS = 4;

interface Lease {
  readonly supervisor: Supervisor;
  usedAt: number;
}

/** Whom a connection is wanted for. */
export type Requester = Pick<Waiter, 'user' | 'client'>;

/**
 * The connections to one server. A 2025 server keeps state for its one client, learns once what that client can
 * do, and does not say whose call a question belongs to. So each authenticated user gets a connection of their own,
 * and so does a client that can do other things than the one before it.
 */
export class Pool {
  readonly main: Supervisor;
  readonly #settings: UpstreamSettings;
  readonly #open: (capabilities: Json) => Supervisor;
  /** By user. Without authentication there is one, who has no name and uses `main` too. */
  readonly #leases = new Map<string | undefined, Lease[]>();
  #isMainUsed = false;

  constructor(settings: UpstreamSettings, main: Supervisor, open: (capabilities: Json) => Supervisor) {
    this.#settings = settings;
    this.main = main;
    this.#open = open;
  }

  get all(): Supervisor[] {
    return [this.main, ...[...this.#leases.values()].flat().map(({ supervisor }) => supervisor)];
  }

  /** The connections that a user has already. */
  of(user: string | undefined): Supervisor[] {
    const own = this.#leases.get(user)?.map(({ supervisor }) => supervisor) ?? [];
    return user === undefined ? [this.main, ...own] : own;
  }

  /** The connection for a call, which is opened if need be. */
  lease({ user, client }: Requester): Supervisor {
    const { main } = this;
    if (this.#settings.shared) return main;
    // A 2026 server learns of the client with each request.
    const wanted = main.current?.modern ? undefined : client?.capabilities;
    const fits = ({ capabilities }: Supervisor): boolean =>
      !wanted || (capabilities !== undefined && kindOf(capabilities) === kindOf(wanted));
    if (!user.authenticated && (fits(main) || !this.#isMainUsed)) {
      if (wanted && !fits(main)) main.restart(declaredFor(wanted));
      this.#isMainUsed ||= client !== undefined;
      return main;
    }
    const lease = this.#leaseFor(user, fits, wanted ?? {});
    lease.usedAt = performance.now();
    return lease.supervisor;
  }

  /** Takes out the connections that have been idle for long. */
  takeIdle(): Supervisor[] {
    const isIdle = ({ supervisor, usedAt }: Lease): boolean =>
      performance.now() - usedAt > IDLE_MS && !supervisor.current?.callers.busy;
    return [...this.#leases].flatMap(([user, leases]) => {
      const idle = leases.filter(isIdle);
      if (idle.length === leases.length) this.#leases.delete(user);
      else
        this.#leases.set(
          user,
          leases.filter((lease) => !idle.includes(lease)),
        );
      return idle.map(({ supervisor }) => supervisor);
    });
  }

  #leaseFor(
    { name, authenticated }: User,
    fits: (supervisor: Supervisor) => boolean,
    capabilities: Json,
  ): Lease {
    const user = authenticated ? name : undefined;
    const leases = this.#leases.get(user) ?? [];
    const found = leases.find(({ supervisor }) => fits(supervisor)) ?? leases[MOST_KINDS - 1];
    if (found) return found;
    if (leases.length === 0 && this.#leases.size >= MOST_USERS)
      throw new NoAnswer(
        `${this.#settings.name} has connections for ${MOST_USERS} users, which is the limit.`,
        false,
      );
    const lease = { supervisor: this.#open(declaredFor(capabilities)), usedAt: 0 };
    this.#leases.set(user, [...leases, lease]);
    return lease;
  }
}
