import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';

/** How often a process says that it is still at work. */
export const HEARTBEAT_MS = 1000;
/** A process on another machine that is silent for this long is taken for dead. */
const SILENT_ELSEWHERE_MS = 20_000;
/** One that can be seen to run may only be busy. */
const SILENT_HERE_MS = 10 * 60_000;

/** A process, named so that neither a reused pid nor one of another machine can pass for it. It is plain JSON. */
export interface ProcessId {
  readonly host: string;
  /** Where `pid` means something: on Linux a boot, then a pid namespace. What it leaves out in front is not compared. */
  readonly scope: string;
  readonly pid: number;
  /** When it started, in the system's own terms, if that could be read. */
  readonly started?: string | undefined;
}

let self: ProcessId | undefined;

function readScope(): string {
  if (process.platform !== 'linux') return hostname();
  try {
    return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()} ${readlinkSync('/proc/self/ns/pid')}`;
  } catch {
    // Containers may share a host name and not their pids, so no other process counts as being here.
    return crypto.randomUUID();
  }
}

/** A process's state, which starts with Z for a zombie, and its start. The system may hide another user's. */
function inspect(pid: number): [state?: string | undefined, started?: string | undefined] {
  try {
    if (process.platform === 'linux') {
      const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      return [fields[0], fields[19]];
    }
    // One column for each -o: POSIX lets ps take all that follows `=` for a heading.
    const ps = Bun.spawnSync(['/bin/ps', '-o', 'stat=', '-o', 'lstart=', '-p', String(pid)], {
      env: { TZ: 'UTC' },
    });
    const [, state, started] = /(\S+)\s+(.*\S)/.exec(ps.stdout.toString()) ?? [];
    return [state, started];
  } catch {
    return [];
  }
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}

/** Names a process of this machine, by default this one, so that any other can later ask whether it still runs. */
export function identifyProcess(pid: number = process.pid): ProcessId {
  self ??= { host: hostname(), scope: readScope(), pid: process.pid, started: inspect(process.pid)[1] };
  return pid === self.pid ? self : { ...self, pid, started: inspect(pid)[1] };
}

/** Whether a process still runs, as far as this machine can see. */
export function processState({ host, scope, pid, started }: ProcessId): 'running' | 'ended' | 'elsewhere' {
  const here = identifyProcess();
  if (host !== here.host || !here.scope.endsWith(scope)) return 'elsewhere';
  const [state, now] = inspect(pid);
  if (state === undefined) return exists(pid) ? 'running' : 'ended';
  return state.startsWith('Z') || (started ?? now) !== now ? 'ended' : 'running';
}

/** A process's id as one line of text. */
export function processName(pid?: number): string {
  const id = identifyProcess(pid);
  return `${id.pid} ${id.host} ${id.scope}${id.started ? ` @${id.started}` : ''}`;
}

function parseName(name: string): ProcessId | undefined {
  const [, pid, host = '', scope = '', started] = /^(\d+) (\S+) (.*?)(?: @(.+))?$/.exec(name) ?? [];
  return pid ? { host, scope, pid: Number(pid), started } : undefined;
}

/** Whether a process that is not here ran here before a restart, or else on a machine with the same name. */
function isOfOtherBoot({ host, scope }: ProcessId): boolean {
  const here = identifyProcess();
  return host === here.host && scope.includes(' ') && scope.split(' ')[1] === here.scope.split(' ')[1];
}

/**
 * Whether a process has died: at once if it is gone from this machine, and otherwise once it has been silent since
 * `beatAt` for `silentMs`. By default that is 20 seconds on another machine, and 10 minutes on this one.
 */
export function hasDied(
  named: ProcessId | string | undefined,
  beatAt: number | undefined,
  silentMs?: number,
): boolean {
  const id = typeof named === 'string' ? parseName(named) : named;
  const state = id ? processState(id) : 'elsewhere';
  if (state === 'ended') return true;
  if (beatAt === undefined) return state === 'elsewhere' && id !== undefined && isOfOtherBoot(id);
  return Date.now() - beatAt > (silentMs ?? (state === 'running' ? SILENT_HERE_MS : SILENT_ELSEWHERE_MS));
}
