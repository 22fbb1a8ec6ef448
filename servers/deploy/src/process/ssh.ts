import { existsSync, lstatSync, mkdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { printableLines, ToolError } from '@askfirst/core';
import { CLOUD_VARIABLES, sshEnvironment } from './environment.ts';

const OPTIONS = [
  'BatchMode=yes',
  'ServerAliveInterval=5',
  'ServerAliveCountMax=3',
  'ControlMaster=auto',
  // Longer than the 30 s in which `ufw limit` counts connections.
  'ControlPersist=60',
];
/** What a config may set for a login or a tunnel, and that would keep a command from running. An old ssh refuses the names. */
const OVERRIDES = ['RemoteCommand=none', 'SessionType=default', 'StdinNull=no', 'ForkAfterAuthentication=no'];
/** Unless the config says otherwise. A proxy may first have to start a session with a cloud. */
const CONNECT_SECONDS = { direct: 10, proxied: 60 };
const SIGN_IN_MS = 20_000;
/** A socket's path holds 104 bytes on macOS, of which the folder, the name and ssh's own suffix take 55. */
const LONGEST_TMPDIR = 49;
/** sshd allows 10 sessions on a connection. Past that, ssh opens a new connection for each command. */
const MOST_SESSIONS = 6;

/** A host could not be reached. That says nothing about a release, or about what is live. */
export class ConnectionError extends ToolError {
  constructor(message: string) {
    super(message, { status: 'unreachable' });
  }
}

/** For `catch`: adds to a connection failure what it broke off. */
export function during(what: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof ConnectionError
      ? new ConnectionError(`${what} did not finish. ${error.message}`)
      : error;
  };
}

/** What the commands of this process have in common on one connection. */
interface Sharing {
  connecting?: Promise<string | undefined> | undefined;
  readonly sessions: Set<Promise<unknown>>;
}

/** Where relative paths in an SSH config start, and the server's own folder. Each pair has its own connections. */
interface Folders {
  readonly dir: string;
  readonly stateDir: string;
}

const bySocket = new Map<string, Sharing>();

/** Whoever can reach a socket can run commands on its host, so its folder must be this user's alone. */
function socketFolder(): string {
  const uid = process.getuid?.();
  const folder = join(Buffer.byteLength(tmpdir()) > LONGEST_TMPDIR ? '/tmp' : tmpdir(), `safe-deploy-${uid}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const found = lstatSync(folder);
  if (found.isDirectory() && found.uid === uid && (found.mode & 0o077) === 0) return folder;
  throw new ToolError(
    `${folder} is not a private folder of this user, so it cannot hold SSH connections. Remove it, or set TMPDIR.`,
  );
}

function settingOf(settings: string, name: string): string | undefined {
  return new RegExp(`^${name} (.+)`, 'mi').exec(settings)?.[1];
}

/** The variables that choose where a proxy leads, as a cloud's profile does for the same name of a host. */
function routeVariables(settings: string): string[] {
  const proxy = settingOf(settings, 'proxy(?:command|jump)');
  if (!proxy) return [];
  const named = [...proxy.matchAll(/\$\{?(\w+)/g)].map(([, name = '']) => name);
  const choosing = CLOUD_VARIABLES.filter((name) =>
    /PROFILE|REGION|CONFIG|PROJECT|ACCOUNT|SUBSCRIPTION|ROLE_ARN|CONTEXT/.test(name),
  );
  return [...choosing, ...named].flatMap((name) =>
    process.env[name] ? [`${name}=${process.env[name]}`] : [],
  );
}

/** The one connection to an SSH host, which the server and its deployments share. */
export class SshConnection {
  readonly host: string;
  readonly #flags: readonly string[];
  readonly #folders: Folders;
  #settings: Promise<string> | undefined;

  constructor(host: string, configFile: string | undefined, folders: Folders) {
    this.host = host;
    this.#flags = ['-T', ...(configFile ? ['-F', configFile] : [])];
    this.#folders = folders;
  }

  /** The account, address and route that the host's name stands for in the SSH config. */
  async destination(): Promise<string> {
    const settings = await this.#readSettings();
    const route = settings.match(/^(user|hostname|port|proxyjump|proxycommand) .*/gm) ?? [];
    return [...route, ...routeVariables(settings)].join();
  }

  /**
   * Connects if need be, then calls `use` with the words that run a command on the host.
   * Throws a `ConnectionError` if there is no connection to be had.
   */
  async session<Result>(use: (ssh: readonly string[]) => Promise<Result>): Promise<Result> {
    const settings = await this.#readSettings();
    // A connection that the user's config shares may have been opened with a second factor.
    const configured = settingOf(settings, 'controlpath');
    const socket =
      configured ??
      join(
        socketFolder(),
        Bun.SHA256.hash(
          this.#folders.dir + this.#folders.stateDir + settings + routeVariables(settings).join(),
          'hex',
        ).slice(0, 12),
      );
    const seconds =
      Number(settingOf(settings, 'connecttimeout')) ||
      CONNECT_SECONDS[settingOf(settings, 'proxy(?:command|jump)') ? 'proxied' : 'direct'];
    const overrides = OVERRIDES.filter((option) => settingOf(settings, option.replace(/=.*/, '')));
    const flags = [
      ...this.#flags,
      ...[...OPTIONS, ...overrides, `ConnectTimeout=${seconds}`].flatMap((option) => ['-o', option]),
      ...(configured ? [] : ['-S', socket.replaceAll('%', '%%')]),
    ];
    const sharing = bySocket.get(socket) ?? { sessions: new Set() };
    bySocket.set(socket, sharing);

    // Commands that started together would each find no connection, and each open one.
    if (!existsSync(socket))
      sharing.connecting ??= this.#connect(flags, seconds * 1000).finally(() => {
        sharing.connecting = undefined;
      });
    const problem = await sharing.connecting;
    if (problem) throw new ConnectionError(`The SSH connection to ${this.host} failed: ${problem}`);

    while (sharing.sessions.size >= MOST_SESSIONS) await Promise.race(sharing.sessions);
    const result = use(['ssh', ...flags, '--', this.host]);
    const ended: Promise<unknown> = result.catch(() => {}).then(() => sharing.sessions.delete(ended));
    sharing.sessions.add(ended);
    return result;
  }

  #readSettings(): Promise<string> {
    this.#settings ??= this.#ssh(['-G', ...this.#flags], 0).then(({ code, stdout, stderr }) => {
      if (code === 0) return stdout;
      throw new ConnectionError(`The SSH connection to ${this.host} failed: ${stderr}`);
    });
    return this.#settings;
  }

  /** Opens the connection, which ssh keeps in the background. Gives the problem, if there is one. */
  async #connect(flags: readonly string[], connectMs: number): Promise<string | undefined> {
    const { code, stderr } = await this.#ssh(flags, connectMs, 'true');
    return code === 0 ? undefined : stderr || 'ssh gave no reason.';
  }

  async #ssh(flags: readonly string[], connectMs: number, ...command: string[]) {
    if (!Bun.which('ssh')) throw new ToolError(`ssh is not installed, and ${this.host} needs it.`);
    const ssh = Bun.spawn(['ssh', ...flags, '--', this.host, ...command], {
      cwd: this.#folders.dir,
      env: sshEnvironment(),
      stdio: ['ignore', 'pipe', 'pipe'],
      // A jump host's ssh stays in this process group, and must outlive a Ctrl-C at the terminal.
      detached: true,
      timeout: connectMs + SIGN_IN_MS,
    });
    const [code, stdout] = await Promise.all([ssh.exited, ssh.stdout.text()]);
    // After a success, a proxy command keeps stderr open for as long as the connection lasts.
    const stderr = code === 0 ? '' : await Promise.race([ssh.stderr.text(), Bun.sleep(1000)]);
    return { code, stdout, stderr: printableLines((stderr ?? '').replaceAll('\r', '').trim().slice(-500)) };
  }
}
