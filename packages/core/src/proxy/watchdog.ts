/** Every process that an upstream starts inherits this variable, even one that leaves its process group. */
export const MARK_VARIABLE = 'ASKFIRST_GUARD_CHILD';

/** It reads the group's id, then waits for the end of its input, which comes however the guard ends. */
const SCRIPT = `
mark=$1
read -r group
read -r _
signal() {
  found=1
  [ -z "$group" ] || ! kill -s "$1" -- "-$group" || found=0
  for file in $(grep -lsF "$mark" /proc/[0-9]*/environ); do
    file=\${file%/environ}
    ! kill -s "$1" "\${file#/proc/}" || found=0
  done
  return $found
}
signal TERM || exit 0
sleep 1
signal KILL
`;

/** Ends an upstream and all that it started, also if the guard is killed. */
export interface Watchdog {
  /** The value for `MARK_VARIABLE`. */
  readonly mark: string;
  /** Names the leader of the process group. */
  watch(pid: number): void;
  /** Ends them now. */
  release(): void;
}

export function startWatchdog(): Watchdog {
  const mark = crypto.randomUUID();
  const shell = Bun.spawn(['/bin/sh', '-c', SCRIPT, 'askfirst-guard-watchdog', `${MARK_VARIABLE}=${mark}`], {
    // A signal to the guard's own group must not reach it.
    detached: true,
    cwd: '/',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  shell.unref();
  return {
    mark,
    watch(pid) {
      shell.stdin.write(`${pid}\n`);
      void shell.stdin.flush();
    },
    release: () => void Promise.try(() => shell.stdin.end()).catch(() => {}),
  };
}
