import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { childEnvironment } from '@askfirst/core';
import { ifReadable } from './errors.ts';
import { decodeName, native } from './names.ts';
import { Pace } from './pace.ts';
import type { EntryStats } from './syscalls.ts';

const LSOF_TIMEOUT_MS = 5000;

/** A file that a process holds open. Deleting it frees nothing until that lets go. */
export interface OpenFile {
  /** Its real path. */
  readonly path: string;
  readonly stats: EntryStats;
  /** Such as `postgres, pid 812`. */
  readonly process: string;
}

type Wanted = (path: string) => boolean;
type Held = readonly [path: string, process: string];

/** Processes come and go, and another user's may not be looked into. */
async function askProc(isWanted: Wanted): Promise<Held[]> {
  const pace = new Pace();
  const held: Held[] = [];
  for (const pid of ifReadable(() => readdirSync('/proc'))?.filter((name) => /^\d+$/.test(name)) ?? []) {
    const descriptors = ifReadable(() => readdirSync(`/proc/${pid}/fd`))?.map((number) => `fd/${number}`);
    let name: string | undefined;
    for (const link of descriptors ? ['exe', ...descriptors] : []) {
      if (pace.overdue()) await pace.pause();
      const path = ifReadable(() => decodeName(readlinkSync(`/proc/${pid}/${link}`, 'buffer')));
      if (!path || !isWanted(path)) continue;
      name ??= ifReadable(() => readFileSync(`/proc/${pid}/comm`, 'utf8').trim()) ?? 'a process';
      held.push([path, `${name}, pid ${pid}`]);
    }
  }
  return held;
}

/** What is open according to lsof, which is how a system without /proc tells. */
export async function askLsof(isWanted: Wanted): Promise<Held[]> {
  const program = Bun.which('lsof') ?? Bun.which('/usr/sbin/lsof');
  if (!program) return [];
  const env = { ...childEnvironment(), LC_ALL: 'en_US.UTF-8' };
  const lsof = Bun.spawn([program, '-nPwF', 'pcn'], {
    env,
    stdin: 'ignore',
    stderr: 'ignore',
    timeout: LSOF_TIMEOUT_MS,
  });
  const held: Held[] = [];
  const last: Record<string, string> = {};
  // Each line is a field's letter and its value, and a process's fields come before those of its files.
  for (const line of (await new Response(lsof.stdout).text()).split('\n')) {
    const value = line.slice(1);
    last[line.charAt(0)] = value;
    if (line.startsWith('n/') && isWanted(value)) held.push([value, `${last.c}, pid ${last.p}`]);
  }
  return held;
}

/** The open files with a wanted path, by inode. The system shows a user only their own processes. */
export async function openFiles(isWanted: Wanted): Promise<Map<number, OpenFile>> {
  const found = new Map<number, OpenFile>();
  for (const [path, holder] of await (process.platform === 'linux' ? askProc(isWanted) : askLsof(isWanted))) {
    const stats = ifReadable(() => lstatSync(native(path), { throwIfNoEntry: false }));
    if (stats?.isFile() && !found.has(stats.ino)) found.set(stats.ino, { path, stats, process: holder });
  }
  return found;
}

/** The space that a file gives back when nothing holds it any more. A sparse one has less than its size. */
export function spaceOf(stats: EntryStats): number {
  return stats.isFile() ? Math.min(stats.size, stats.blocks * 512) : stats.size;
}

/** Open files among those of a list. */
export interface InUse {
  readonly count: number;
  /** The space that stays in use until they are closed. */
  readonly bytes: number;
  /** The largest of them, and what holds it. */
  readonly path: string;
  readonly process: string;
}

/** Sums up open files, if there are any. `nameOf` gives the path by which the user knows one. */
export function inUse(files: readonly OpenFile[], nameOf: (path: string) => string): InUse | undefined {
  const [largest] = files.toSorted((a, b) => b.stats.size - a.stats.size);
  const bytes = files.reduce((sum, { stats }) => sum + spaceOf(stats), 0);
  return largest && { count: files.length, bytes, path: nameOf(largest.path), process: largest.process };
}
