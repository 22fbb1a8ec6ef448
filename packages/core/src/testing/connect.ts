import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type * as z from 'zod';
import type { AuditEntry } from '../audit/line.ts';
import type { User } from '../define/context.ts';
import type { Host } from '../define/host.ts';
import { checkKeys, type Keys } from '../define/keys.ts';
import type { ServerDefinition } from '../define/server.ts';
import type { Tool } from '../define/tool-definition.ts';
import { accountName } from '../process/account.ts';
import { childEnvironment } from '../process/children.ts';
import type { Shape } from '../schema/json-schema.ts';
import { start } from '../server/start.ts';
import { undoIn } from '../server/undoing.ts';
import { serveLinked } from '../transport/connection.ts';
import { keptChanges } from '../undo/changes.ts';
import { takeBack, type UndoResult } from '../undo/take-back.ts';
import { type ClientOptions, capabilitiesOf, type ScriptedClient, scriptedClient } from './client.ts';

/** A folder that is removed when its `using` block ends. */
export interface TemporaryFolder extends Disposable {
  readonly path: string;
}

/** Makes an empty folder under the temp directory. Its path has no links in it. */
export function temporaryFolder(): TemporaryFolder {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'askfirst-')));
  return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true, force: true }) };
}

/** The server and client that a test wants. */
export interface ConnectOptions<Options extends Shape = Shape> extends ClientOptions {
  /** The server's own options. */
  readonly options?: z.input<z.ZodObject<Options>>;
  readonly readOnly?: boolean;
  readonly unattended?: boolean;
  readonly runOnApproval?: boolean;
  readonly planTtlMs?: number;
  /** Who calls, as if a token had proved it. The default is the account that runs the test. */
  readonly user?: string | (Pick<User, 'name'> & Partial<User>);
  /** A PostgreSQL URL, in place of a SQLite file. */
  readonly store?: string;
  /** Shares state between connections. By default each has a temporary folder of its own. */
  readonly stateHome?: string;
}

/** How a test approves. */
export interface ApproveOptions {
  /** Unticks the items at these places, from 0. */
  readonly leftOut?: readonly number[];
  readonly remember?: 'once' | 'here' | 'tool';
  /** Who approves, signed in on the plan's page. The default is the operator at a terminal. */
  readonly by?: Pick<User, 'name' | 'groups'>;
}

const USER_KEYS: Keys<User> = { name: true, authenticated: true, groups: true, claims: true };
const APPROVE_KEYS: Keys<ApproveOptions> = { leftOut: true, remember: true, by: true };

/** A client joined to a server in this process, which can also stand in for the person at a terminal. */
export interface TestClient<Tools extends readonly Tool[] = readonly Tool[]>
  extends ScriptedClient<Tools>,
    AsyncDisposable {
  readonly host: Host;
  /** Approves a waiting plan, as `SERVER approve` does. */
  approve(plan: string, reason?: string, options?: ApproveOptions): Promise<void>;
  /** Rejects a waiting plan, as `SERVER reject` does. */
  reject(plan: string, reason?: string): Promise<void>;
  /** Undoes the change that a line of the trail started, by default the latest, as `SERVER undo` does. */
  undo(line?: number): Promise<UndoResult>;
  /** The audit trail, oldest first. */
  audit(): Promise<AuditEntry[]>;
}

const CLIENT_KEYS: Keys<ClientOptions> = {
  revision: true,
  answers: true,
  behaviour: true,
  links: true,
  sampling: true,
  roots: true,
  stringifies: true,
  tasks: true,
  views: true,
  driver: true,
};
const CONNECT_KEYS: Keys<ConnectOptions> = {
  ...CLIENT_KEYS,
  options: true,
  readOnly: true,
  unattended: true,
  runOnApproval: true,
  planTtlMs: true,
  user: true,
  store: true,
  stateHome: true,
};
const SPAWN_KEYS: Keys<SpawnOptions> = { ...CLIENT_KEYS, args: true, env: true, cwd: true };

/** How long the server waits for a client that is known to hang. */
const HANG_TIMEOUT_MS = 100;

/** Joins a real SDK client to a server over a linked pair of in-memory transports, with a temporary store. */
export async function connect<Options extends Shape, Tools extends readonly Tool[] = readonly Tool[]>(
  server: ServerDefinition<Options, Tools>,
  options: ConnectOptions<Options> = {},
): Promise<TestClient<Tools>> {
  checkKeys(options, CONNECT_KEYS, 'connect');
  await using cleanUp = new AsyncDisposableStack();
  const { user } = options;
  if (typeof user === 'object') checkKeys(user, USER_KEYS, 'connect, user');
  const runtime = await start(server, {
    user:
      user === undefined
        ? user
        : { authenticated: true, ...(typeof user === 'string' ? { name: user } : user) },
    authenticated: user !== undefined,
    firstClient: Promise.resolve(capabilitiesOf(options)),
    runOnApproval: options.runOnApproval,
    planTtlMs: options.planTtlMs,
    store: options.store,
    options: options.options,
    readOnly: options.readOnly,
    unattended: options.unattended,
    stateHome: options.stateHome ?? cleanUp.use(temporaryFolder()).path,
    askTimeoutMs: options.behaviour === 'hangs' ? HANG_TIMEOUT_MS : undefined,
  });
  cleanUp.defer(runtime.close);
  const client = await scriptedClient(serveLinked(runtime), options, () => runtime.registry.tools());
  cleanUp.defer(client.close);
  const owned = cleanUp.move();
  const close = (): Promise<void> => owned.disposeAsync();
  const { approvals } = runtime;
  const terminal = { via: 'terminal', by: accountName(), reason: undefined } as const;
  return {
    ...(client as ScriptedClient<Tools>),
    host: runtime.host,
    async approve(id, reason, how = {}) {
      checkKeys(how, APPROVE_KEYS, 'approve');
      const { leftOut, remember, by } = how;
      checkKeys(by, USER_KEYS, 'approve, by');
      const decider = by
        ? ({ via: 'browser', by: by.name, groups: by.groups, callers: [by.name] } as const)
        : terminal;
      const plan = await approvals.find(id);
      await approvals.approve(
        plan,
        { ...decider, remember, reason: reason ?? (plan.terms?.needsReason ? plan.reason : undefined) },
        leftOut,
      );
    },
    reject: async (id, reason) => approvals.reject(await approvals.find(id), { ...terminal, reason }),
    async undo(line) {
      const { services } = runtime;
      const chosen = line ?? (await keptChanges(services.store)).find(({ canUndo }) => canUndo)?.line;
      if (chosen === undefined) throw new Error('There is nothing to undo.');
      return takeBack(services, chosen, { user: terminal.by, via: terminal.via }, undoIn(runtime));
    },
    audit: () => Array.fromAsync(runtime.services.audit.read()),
    close,
    [Symbol.asyncDispose]: close,
  };
}

/** The process and client that a test wants. */
export interface SpawnOptions extends ClientOptions {
  readonly args?: readonly string[];
  /** Added to a minimal environment whose home and state folders are temporary. */
  readonly env?: Readonly<Record<string, string>>;
  readonly cwd?: string;
}

/** A client joined to a server in a process of its own. */
export interface SpawnedClient extends ScriptedClient, AsyncDisposable {
  readonly pid: number;
}

/** A subclass, because the SDK starts a second process to probe the revision for its own class alone. */
class SingleProcessTransport extends StdioClientTransport {}

/** Starts a server's bin with Bun, and joins a real SDK client to it over stdio. */
export async function spawn(main: string, options: SpawnOptions = {}): Promise<SpawnedClient> {
  checkKeys(options, SPAWN_KEYS, 'spawn');
  await using cleanUp = new AsyncDisposableStack();
  const home = cleanUp.use(temporaryFolder()).path;
  const transport = new SingleProcessTransport({
    command: process.execPath,
    args: [main, ...(options.args ?? [])],
    env: { ...childEnvironment(), HOME: home, XDG_STATE_HOME: join(home, 'state'), ...options.env },
    cwd: options.cwd ?? home,
  });
  const client = await scriptedClient(transport, options);
  cleanUp.defer(client.close);
  const owned = cleanUp.move();
  const close = (): Promise<void> => owned.disposeAsync();
  return { ...client, pid: transport.pid ?? Number.NaN, close, [Symbol.asyncDispose]: close };
}
