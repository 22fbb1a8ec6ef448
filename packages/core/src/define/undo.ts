import type { Awaitable, User } from './context.ts';

/** The context of `.undo()`, which runs from the command line with no client. */
export interface UndoContext {
  /** `false` if the call failed or was cut off. It may then have made none, part or all of its change. */
  readonly finished: boolean;
  /** Says that only part of the change was taken back. */
  readonly markPartial: () => void;
}

/** What the context of `.apply()` or `.run()` also has after `.undo()`. */
export interface Keeping<Kept> {
  /** The number of the change's `started` line in the trail, which `undo` takes. */
  readonly line: number;
  /**
   * Puts on disk the JSON that `.undo()` will get. Call it before the change, and again to replace the value.
   * Inside a transaction of `host.store()`, it is part of that transaction.
   */
  readonly keepForUndo: (kept: Kept) => Promise<void>;
}

/** The options of `.undo()`. `Seen` is what the step after it gets, less its context. */
export interface UndoOptions<Seen extends unknown[]> {
  /** Which calls can be undone. The default is all. The question of any other says `(no undo)`. */
  readonly when?: (...seen: Seen) => boolean;
  /** The step is safe to repeat, so an undo that failed, was partial or was cut off may be tried again. */
  readonly idempotent?: boolean;
}

/** Takes one change back, and says what it did. */
export type UndoStep<Kept> = (kept: Kept, ctx: UndoContext) => Awaitable<string>;

/** A tool's `.undo()`, with its types erased. */
export interface Undo extends UndoOptions<unknown[]> {
  readonly step: UndoStep<unknown>;
}

/** How a change stopped being undoable, other than by its `.undo()`. */
export interface UndoClosure {
  /** `gone` means that the change stands, and can no longer be taken back. */
  readonly outcome: 'undone' | 'partial' | 'gone';
  readonly summary: string;
  /** The default is the account that runs the server. */
  readonly user?: User | undefined;
}
