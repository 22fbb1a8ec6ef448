import { join } from 'node:path';
import type { Session } from '../audit/sessions.ts';
import { messageOf, ToolError } from '../errors.ts';
import type { UndoStatus } from '../undo/changes.ts';
import type { UndoResult } from '../undo/take-back.ts';
import type { PlanServices } from './services.ts';

/** What a server keeps of one change, as its `undo --list --json` prints it. */
export interface Undoable {
  readonly line: number;
  readonly time: string;
  readonly session?: string | undefined;
  readonly tool: string;
  readonly summary: string;
  readonly status: UndoStatus;
  readonly canUndo: boolean;
  /** What it did to each file. Only a change that is asked for by its line has this. */
  readonly files?: readonly { readonly label: string; readonly diff?: string | undefined }[] | undefined;
}

const LONGEST_LISTING_MS = 20_000;

/** Only a server's own code can take its changes back, so this runs the program that a session was served by. */
export class Undoing {
  readonly #services: PlanServices;
  readonly #program: readonly string[];

  constructor(services: PlanServices, program: readonly string[]) {
    this.#services = services;
    this.#program = program;
  }

  static of(services: PlanServices, session: Session | undefined): Undoing | undefined {
    return session?.program && new Undoing(services, session.program);
  }

  /** What is kept of the changes that these lines started or, given none, of all. */
  find(lines: readonly number[] = []): Promise<Undoable[]> {
    return this.#printed(['--list', ...lines.map(String)], LONGEST_LISTING_MS);
  }

  /** Takes them back, newest first, with no further question. */
  run(lines: readonly number[]): Promise<UndoResult[]> {
    return this.#printed(['--yes', ...lines.map(String)]);
  }

  /** Runs the server's `undo` at this terminal, and gives its exit code. */
  atTerminal(words: readonly string[]): Promise<number> {
    return this.#spawn(words, { stdio: ['inherit', 'inherit', 'inherit'] }).exited;
  }

  #spawn<const Options extends object>(
    words: readonly string[],
    options: Options,
  ): Bun.Subprocess<'ignore', 'pipe', 'pipe'> {
    const home = join(this.#services.store.dir, '../..');
    const env = { ...process.env, ASKFIRST_STATE_HOME: home, XDG_STATE_HOME: home };
    try {
      return Bun.spawn([...this.#program, 'undo', ...words], { env, stderr: 'pipe', ...options });
    } catch (error) {
      throw new ToolError(
        `${this.#services.name} cannot be started as it was (${messageOf(error)}). Use its own \`undo\`.`,
      );
    }
  }

  async #printed<Entry>(words: readonly string[], timeout?: number): Promise<Entry[]> {
    const child = this.#spawn([...words, '--json'], { timeout });
    const [out, err] = await Promise.all([
      new Response(child.stdout).text(),
      new Response(child.stderr).text(),
      child.exited,
    ]);
    try {
      const printed: unknown = JSON.parse(out);
      if (Array.isArray(printed)) return printed;
    } catch {
      // Its stderr says why.
    }
    throw new ToolError(
      `\`${this.#services.name} undo\` failed. ${err.trim().slice(-1000) || 'It gave no reason.'}`,
    );
  }
}
