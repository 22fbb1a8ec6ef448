import { type BaseContext, childEnvironment, entryPoint, formatBytes, ToolError } from '@askfirst/core';
import { RUNAWAY_SIGNAL } from '../query/guarded-regex.ts';
import type { Settings } from '../sources/source.ts';
import { HEAP_OPTIONS } from './heap.ts';
import type { Jobs, Order, Report } from './reader.ts';
import { Turns } from './turns.ts';

/** The argument by which `main.ts` knows that it is to read logs, and not to serve. */
const READER_COMMAND = 'reader';
const MOST_AT_ONCE = 4;
const IDLE_MS = 60_000;

interface Reader {
  readonly child: Bun.Subprocess;
  onReport: (report: Report) => void;
}

function start(): Reader {
  const main = entryPoint(new URL('../main.ts', import.meta.url));
  const reader: Reader = {
    onReport: () => {},
    child: Bun.spawn(
      [process.execPath, '--no-env-file', '--config=/dev/null', '--smol', main, READER_COMMAND],
      {
        env: { ...childEnvironment(), ...HEAP_OPTIONS },
        stdio: ['ignore', 'ignore', 'inherit'],
        serialization: 'json',
        ipc: (report: Report) => reader.onReport(report),
        onExit: (_child, code, signal) =>
          reader.onReport(
            reader.child.signalCode === RUNAWAY_SIGNAL
              ? {
                  refused:
                    'That regex takes too long, so it was stopped. Avoid repeats inside repeats, such as (a+)+, and chains of .*, or use keyword.',
                }
              : { failed: `The process that reads logs ended with ${signal ?? code}.` },
          ),
      },
    ),
  };
  return reader;
}

/**
 * Runs each job in a process apart from the server, so that other calls go on during a long scan,
 * and a cancelled or runaway one can be killed. A thread that is in a regex cannot be.
 */
export class Readers {
  readonly settings: Settings;
  readonly #busy = new Set<Reader>();
  readonly #turns = new Turns(MOST_AT_ONCE);
  readonly #idle = new Map<Reader, Timer>();

  constructor(settings: Settings) {
    this.settings = settings;
  }

  /** Runs a job, passing on its progress, and stops it if the call is cancelled. */
  async run<Name extends keyof Jobs>(
    job: Name,
    request: Parameters<Jobs[Name]>[0],
    { signal, progress, user }: Pick<BaseContext, 'signal' | 'progress' | 'user'>,
  ): Promise<Awaited<ReturnType<Jobs[Name]>>> {
    using _turn = await this.#turns.take(user.name, signal);
    signal.throwIfAborted();
    const reader = this.#takeIdle() ?? start();
    this.#busy.add(reader);
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    const cancel = (): void => reject(signal.reason);
    let reusable = false;
    reader.onReport = (report) => {
      if ('progress' in report) {
        const [done, total] = report.progress;
        return progress(done, Math.max(done, total), `Read ${formatBytes(done)}`);
      }
      reusable = !('failed' in report);
      if ('result' in report) resolve(report.result);
      else reject('refused' in report ? new ToolError(report.refused) : new Error(report.failed));
    };
    signal.addEventListener('abort', cancel);
    try {
      reader.child.send({ job, request, settings: this.settings } satisfies Order);
      return (await promise) as Awaited<ReturnType<Jobs[Name]>>;
    } finally {
      signal.removeEventListener('abort', cancel);
      reader.onReport = () => {};
      this.#busy.delete(reader);
      if (reusable) this.#keep(reader);
      else this.#end(reader);
    }
  }

  /** Starts a reader ahead of the first call, whose time would otherwise mostly go to that. */
  prepare(): void {
    if (this.#idle.size === 0) this.#keep(start());
  }

  /** Ends every reader. */
  close(): void {
    for (const reader of [...this.#idle.keys(), ...this.#busy]) this.#end(reader);
  }

  /**
   * Keeps a reader for a later job. While some are busy all are kept, or one user's queue would take the only
   * one, and everybody else would wait for a process to start. After that one is enough.
   */
  #keep(reader: Reader): void {
    if (this.#busy.size === 0) for (const other of this.#idle.keys()) this.#end(other);
    this.#idle.set(reader, setTimeout(() => this.#end(reader), IDLE_MS).unref());
  }

  #end(reader: Reader): void {
    this.#leaveIdle(reader);
    reader.child.kill('SIGKILL');
  }

  #leaveIdle(reader: Reader): void {
    clearTimeout(this.#idle.get(reader));
    this.#idle.delete(reader);
  }

  #takeIdle(): Reader | undefined {
    for (const reader of [...this.#idle.keys()].reverse()) {
      this.#leaveIdle(reader);
      if (reader.child.exitCode === null && reader.child.signalCode === null) return reader;
    }
    return undefined;
  }
}
