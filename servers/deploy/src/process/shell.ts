import { rmSync } from 'node:fs';
import { childEnvironment, printableLines } from '@askfirst/core';
import { SESSION_VARIABLES, sshEnvironment } from './environment.ts';
import type { Secrets } from './secrets.ts';
import { ConnectionError, type SshConnection } from './ssh.ts';
import { END_STEPS, fromStartMark, GRACE_SECONDS, readToMark, STEP_WRAPPER } from './step-wrapper.ts';

const QUICK_MS = 30_000;
const KEPT_WHEN_SHOWN = 1 << 16;
const KEPT = 1 << 25;
const SSH_FAILED = 255;

/** Where scripts run. */
export interface Place {
  /** The working directory on this machine. */
  readonly dir: string;
  /** The folder, where the script runs, that holds a token for each running step. */
  readonly tokens: string;
  readonly secrets: Secrets;
  readonly ssh?: SshConnection | undefined;
}

/** One script to run. Values travel as `args` and `variables`, never in its text. */
export interface Script {
  readonly text: string;
  readonly args?: readonly string[];
  readonly variables?: Readonly<Record<string, string>>;
  /** Over SSH the variables travel on stdin, so a script has these or an input. */
  readonly input?: Blob;
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal | undefined;
  /** Makes it a step of a deployment: gets its masked output, and lets a later deployment end it. */
  readonly show?: ((text: string) => void) | undefined;
}

/** How a script ended. `stdout` is not masked. */
export interface ScriptResult {
  /** Why it failed, such as "exited with 1". */
  readonly failure: string | undefined;
  readonly stdout: string;
  readonly stderr: string;
}

interface RunResult extends ScriptResult {
  /** It was ended from here. */
  readonly isStopped?: boolean;
  /** ssh gave up before the script ended. */
  readonly isCutOff?: boolean;
}

const quote = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/**
 * A line that runs a POSIX script whatever the login shell. fish and csh read quotes, backslashes, line
 * breaks and `!` their own way, so those travel as octal escapes, with `^` for the backslash.
 */
function forLoginShell(script: string): string {
  const escaped = script.replace(
    /['\\\n!^]/g,
    (character) => `^0${character.charCodeAt(0).toString(8).padStart(3, '0')}`,
  );
  return `exec /bin/sh -c 'eval "$(printf %b "$(printf %s "$1" | LC_ALL=C tr ^ "\\134")")"' sh '${escaped}'`;
}

/** Signals a process, or with a negative id its group. Says whether there was one to signal. */
export function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

async function endGroup(leader: number): Promise<void> {
  const deadline = performance.now() + GRACE_SECONDS * 1000;
  signal(-leader, 'SIGTERM');
  while (signal(-leader, 0) && performance.now() < deadline) await Bun.sleep(20);
  signal(-leader, 'SIGKILL');
}

/** Runs scripts on this machine or on one SSH host, each in its own process group, with a time limit. */
export class Shell {
  readonly #place: Place;

  constructor(place: Place) {
    this.#place = place;
  }

  /** Runs a script to its end. A connection that fails is a `ConnectionError`, not the script's failure. */
  async run(script: Script): Promise<ScriptResult> {
    const { ssh } = this.#place;
    if (!ssh) return this.#run(script, []);
    const { isStopped, isCutOff, ...result } = await ssh.session((command) => this.#run(script, command));
    // Losing ssh leaves the remote command running.
    const isLeftRunning = script.show && (isStopped || isCutOff) && !(await this.endSteps());
    if (isCutOff) {
      const said = printableLines(result.stderr.replaceAll('\r', '').trim().split('\n').at(-1) ?? '');
      const rest = isLeftRunning ? ' The step may still be running there.' : '';
      throw new ConnectionError(
        `The SSH connection to ${ssh.host} was lost${said ? ` (${said})` : ''}.${rest}`,
      );
    }
    if (!isLeftRunning) return result;
    return { ...result, failure: `${result.failure}, and ${ssh.host} could not be reached to stop it` };
  }

  async #run(script: Script, sshCommand: readonly string[]): Promise<RunResult> {
    const { timeoutMs = QUICK_MS, show } = script;
    const { tokens, secrets, ssh } = this.#place;
    if (script.signal?.aborted) return { failure: 'was stopped', stdout: '', stderr: '' };
    const mark = crypto.randomUUID();
    const token = show ? `${tokens}/${mark}` : '';
    // The watchdog is the second line of defence, so it fires a little later.
    const child = this.#spawn(script, [mark, String(Math.ceil(timeoutMs / 1000) + 1), token], sshCommand);

    const output = { stdout: '', stderr: '' };
    const read = async (name: keyof typeof output): Promise<number | undefined> => {
      const shown = show && secrets.stream(show);
      const kept = show ? KEPT_WHEN_SHOWN : KEPT;
      const code = await readToMark(
        name === 'stdout' ? fromStartMark(child.stdout, mark) : child.stderr,
        mark,
        (text) => {
          output[name] += text;
          if (output[name].length > 2 * kept) output[name] = output[name].slice(-kept);
          shown?.write(text);
        },
      );
      shown?.end();
      return code;
    };
    let isCutOff = false;
    const finished = Promise.all([read('stdout'), read('stderr')]).then(async ([code]) => {
      if (code !== undefined) return code;
      const own = await child.exited;
      isCutOff = own === SSH_FAILED;
      return own || 1;
    });

    const stopped = Promise.withResolvers<string>();
    const timer = setTimeout(stopped.resolve, timeoutMs, `ran out of time after ${timeoutMs / 1000} s`);
    const onAbort = (): void => stopped.resolve('was stopped');
    script.signal?.addEventListener('abort', onAbort);
    const end = await Promise.race([finished, stopped.promise]);
    clearTimeout(timer);
    script.signal?.removeEventListener('abort', onAbort);

    const isStopped = typeof end === 'string';
    const failure = typeof end === 'string' ? end : end === 0 ? undefined : `exited with ${end}`;
    if (isStopped) {
      await endGroup(child.pid);
      // A process that left the group can keep the output open for ever.
      await Promise.race([finished, Bun.sleep(200)]);
      if (token && !ssh) rmSync(token, { force: true });
    } else if (ssh) child.kill();
    child.unref();
    return {
      failure,
      stdout: output.stdout,
      stderr: secrets.mask(output.stderr),
      isStopped,
      isCutOff: isCutOff && !isStopped,
    };
  }

  /** Ends the steps that are running here. Says whether it could. */
  async endSteps(): Promise<boolean> {
    return this.run({ text: END_STEPS, args: [this.#place.tokens] }).then(
      ({ failure }) => !failure,
      () => false,
    );
  }

  #spawn(
    { text, args = [], variables, input }: Script,
    wrapperArgs: readonly string[],
    sshCommand: readonly string[],
  ) {
    const { dir, ssh } = this.#place;
    const wrapped = (body: string): string[] => [
      '/bin/sh',
      '-c',
      STEP_WRAPPER,
      'sh',
      ...wrapperArgs,
      '/bin/sh',
      '-c',
      body,
      'sh',
      ...args,
    ];
    const options = { cwd: dir, detached: true, stdout: 'pipe', stderr: 'pipe' } as const;
    if (!ssh) {
      const env = { ...childEnvironment(SESSION_VARIABLES), ...variables };
      return Bun.spawn(wrapped(text), { ...options, env, stdin: input ?? 'ignore' });
    }
    // On a command line, secrets would show in the host's process list.
    const exports = Object.entries(variables ?? {}).map(
      ([name, value]) => `export ${name}=${quote(value)}\n`,
    );
    const remote = wrapped(variables ? `eval "$(cat)"\n${text}` : text).map(quote);
    return Bun.spawn([...sshCommand, forLoginShell(`exec ${remote.join(' ')}`)], {
      ...options,
      env: sshEnvironment(),
      stdin: input ?? new Blob(exports),
    });
  }
}
