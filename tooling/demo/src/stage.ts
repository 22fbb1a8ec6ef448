import { join } from 'node:path';
import { childEnvironment } from '@askfirst/core';

/** One command of a walk-through. */
export interface Step {
  /** What the command is about to show. */
  readonly say: string;
  readonly args: readonly string[];
  /** Used where there is no terminal. At one, the person answers. */
  readonly answers?: readonly object[];
  /** For a command that asks only at a terminal. Where there is none, it gets one, and this is typed. */
  readonly types?: string;
  /** Runs as a client that cannot be asked, even at a terminal. */
  readonly headless?: boolean;
  /** The step shows a refusal, so it must exit non-zero. */
  readonly fails?: boolean;
}

/** A terminal at which `answer` is typed when a command asks for a yes or no. */
export function typing(answer: string, show: (chunk: Uint8Array) => void): Bun.Terminal {
  return new Bun.Terminal({
    data(self, chunk) {
      show(chunk);
      if (Buffer.from(chunk).includes('[y/N]')) self.write(`${answer}\r`);
    },
  });
}

/** Where a walk-through plays: an empty folder, with a temporary home, and one real server. */
export class Stage {
  /** The walk-through's own folder, and the working directory of its commands. */
  readonly dir: string;
  readonly home: string;
  readonly #server: string;

  constructor(server: string, dir: string, home: string) {
    this.#server = server;
    this.dir = dir;
    this.home = home;
  }

  /** Says what happens next, or what has happened. */
  say(text: string): void {
    console.log(`\n# ${text}`);
  }

  /** Runs the server's command line. Throws if a scripted step does not end as it should. */
  async run({ say, args, answers = [], types, headless = false, fails = false }: Step): Promise<void> {
    const asksPerson = !headless && process.stdin.isTTY === true && process.stderr.isTTY === true;
    const scripted = asksPerson ? [] : answers.flatMap((answer) => ['--answer', JSON.stringify(answer)]);
    const folder = join(import.meta.dir, '../../../servers', this.#server);
    const main = join(folder, 'src/main.ts');
    const { name } = (await Bun.file(join(folder, 'package.json')).json()) as { name: string };
    this.say(say);
    console.log(`$ ${name} ${args.map((arg) => (/^[\w:/.=-]+$/.test(arg) ? arg : `'${arg}'`)).join(' ')}`);
    await using terminal =
      types === undefined || asksPerson ? undefined : typing(types, (chunk) => process.stdout.write(chunk));
    const code = await Bun.spawn([process.execPath, main, ...args, ...scripted], {
      cwd: this.dir,
      env: { ...childEnvironment(['TERM']), HOME: this.home },
      ...(terminal ? { terminal } : { stdio: [asksPerson ? 'inherit' : 'ignore', 'inherit', 'inherit'] }),
    }).exited;
    // A person is free to say no, and later steps depend on what they said.
    const scriptOnly = process.stdin.isTTY !== true;
    if (scriptOnly && (code !== 0) !== fails) throw new Error(`That step exited with ${code}.`);
  }
}
