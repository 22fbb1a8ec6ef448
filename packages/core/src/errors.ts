import { parseExact } from './text/exact.ts';

/** Machine-readable fields of an error result, such as `status`, `id` or `plan`. */
export type ErrorFields = Readonly<Record<string, unknown>>;

/**
 * A failure that the caller can act on. Its message should name the cause and the next step.
 * A tool reports it as `isError` text, with `outcome` in `_meta['askfirst/outcome']`.
 */
export class ToolError extends Error {
  override readonly name: string = 'ToolError';
  readonly outcome: ErrorFields | undefined;

  constructor(message: string, outcome?: ErrorFields) {
    super(message);
    // A result that cannot be serialised would never reach the client.
    this.outcome =
      outcome &&
      (parseExact(
        JSON.stringify(outcome, (_key, value: unknown) =>
          typeof value === 'bigint' ? String(value) : value,
        ),
      ) as ErrorFields);
  }
}

/** A mistake in a server's own code, worded for its author. */
export class DefinitionError extends Error {
  override readonly name: string = 'DefinitionError';

  constructor(subject: string, problem: string) {
    super(`${subject}: ${problem}`);
  }
}

/** The message of anything thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Passes a `ToolError` through. Anything else is logged whole to stderr, through `hide`, and loses its stack. */
export function asToolError(error: unknown, subject: string, hide: (text: string) => string): ToolError {
  if (error instanceof ToolError) return error;
  console.error(
    `${subject} failed:`,
    hide(error instanceof DefinitionError ? error.message : Bun.inspect(error)),
  );
  return new ToolError(`${subject} failed: ${messageOf(error)}`);
}
