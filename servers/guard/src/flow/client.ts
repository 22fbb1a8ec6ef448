import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { identifyProcess, type ProcessId } from '@askfirst/core';

/** Programs that only start another one. Claude Desktop starts its servers through `disclaimer`. */
const LAUNCHER = /^-?((ba|da|z|k|fi)?sh|env|timeout|nice|bunx|npx|npm|pnpm|pnpx|yarn|disclaimer)$/;

/** A process's parent, and its command line. */
function inspect(pid: number): [parent: number, words: string[]] {
  if (process.platform === 'linux') {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const parent = stat.slice(stat.lastIndexOf(')') + 2).split(' ')[1];
    return [Number(parent), readFileSync(`/proc/${pid}/cmdline`, 'utf8').split(/[\0 ]/)];
  }
  const ps = Bun.spawnSync(['/bin/ps', '-o', 'ppid=', '-o', 'command=', '-p', String(pid)]);
  const [parent, ...words] = ps.stdout.toString().trim().split(' ');
  return [Number(parent), words];
}

function isLauncher([program = '', first = '']: readonly string[]): boolean {
  const runsScript = /^(node|bun)$/.test(basename(program));
  return (
    LAUNCHER.test(basename(program)) || (runsScript && (first === 'x' || LAUNCHER.test(basename(first))))
  );
}

/** The client that a guard or a hook works for: the nearest of `pid` and its ancestors that is no mere launcher. */
export function clientFrom(pid: number): ProcessId {
  try {
    const [parent, words] = inspect(pid);
    if (parent > 0 && isLauncher(words)) return clientFrom(parent);
  } catch {
    // The system hides this process, so it is as far up as can be seen.
  }
  return identifyProcess(pid);
}
