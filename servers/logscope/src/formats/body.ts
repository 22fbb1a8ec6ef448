import type { LogEntry } from './model.ts';

/** An entry's text as its program wrote it, without the prefix that Compose gives each line. */
export function bodyOf({ text, wrapped }: LogEntry): string {
  return wrapped?.body ?? text;
}
