import { type Host, ToolError, type User } from '@askfirst/core';
import type { Pace } from '../disk/pace.ts';
import type { Adopter } from './adopt.ts';
import type { Filter, Operation, Operations } from './operations.ts';

/** Past operations: those on record, and those that a lost store left behind in a trash. */
export class History {
  readonly #operations: Operations;
  readonly #stateDir: string;
  readonly #roots: readonly string[];
  #adopter: Adopter | undefined;

  constructor(operations: Operations, { stateDir }: Pick<Host, 'stateDir'>, roots: readonly string[]) {
    this.#operations = operations;
    this.#stateDir = stateDir;
    this.#roots = roots;
  }

  /** The operation with this id, or a `ToolError`. */
  async find(id: string, user: User | undefined, pace: Pace): Promise<Operation> {
    try {
      return await this.#operations.get(id, user);
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
    }
    await this.#adopt(pace, user ? undefined : id);
    return this.#operations.get(id, user);
  }

  /** The operations that pass a filter. */
  async *newestFirst(filter: Filter, pace: Pace): AsyncGenerator<Operation> {
    await this.#adopt(pace);
    yield* this.#operations.newestFirst(filter);
  }

  async #adopt(pace: Pace, askedFor?: string): Promise<void> {
    const { Adopter } = await import('./adopt.ts');
    this.#adopter ??= new Adopter(this.#operations, this.#stateDir, this.#roots);
    await this.#adopter.run(pace, askedFor);
  }
}
