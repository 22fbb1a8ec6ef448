import { messageOf } from '../errors.ts';
import { printableLines } from '../text/printable.ts';

/** The first line of an error. The rest draws an expression, or quotes a server's output. */
export function headline(error: unknown): string {
  return messageOf(error).split('\n')[0] ?? '';
}

/** Tells the operator, on stderr, about one server. */
export function report(server: string, text: string): void {
  console.error(printableLines(text).replace(/^/gm, `[${server}] `));
}
