import { childEnvironment, entryPoint, type Host } from '@askfirst/core';
import type { Target } from '../config/load.ts';
import { variablesFor } from '../config/variables.ts';
import { sshEnvironment } from '../process/environment.ts';

/** What a runner needs to reach its target and the store. The commands that it runs get less. */
export function runnerEnvironment({ settings }: Target, host: Host): Record<string, string> {
  // A store's URL may leave its password, and more, to PostgreSQL's own variables.
  const forStore = host.sharedStore ? Object.keys(process.env).filter((name) => /^PG[A-Z]+$/.test(name)) : [];
  const forSsh = settings.driver === 'release' && settings.hosts && sshEnvironment();
  return {
    ...forSsh,
    ...childEnvironment([...variablesFor(settings), ...forStore]),
    ...host.stateEnvironment,
  };
}

/** Starts a hidden command in a process that outlives this one. It waits for stdin, and leaves if that is empty. */
export function spawnDetached(
  command: 'run-deployment' | 'follow-deployment',
  target: Target,
  host: Host,
): Bun.Subprocess<'pipe', 'ignore', 'ignore'> {
  const main = entryPoint(new URL('../main.ts', import.meta.url));
  const child = Bun.spawn([process.execPath, '--no-env-file', '--config=/dev/null', main, command], {
    cwd: '/',
    env: runnerEnvironment(target, host),
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  child.unref();
  return child;
}
