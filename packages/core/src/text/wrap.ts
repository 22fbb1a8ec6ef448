import { passwordSpans } from './secrets.ts';

/** Breaks a text into lines, but never inside a URL's credentials: the trail would no longer find the password. */
export function wrapLines(text: string, columns: number, options: Bun.WrapAnsiOptions = {}): string[] {
  const wrap = (piece: string): string[] =>
    Bun.wrapAnsi(piece, columns, { hard: true, ...options }).split('\n');
  const whole = wrap(text);
  const spans = whole.length > 1 ? passwordSpans(text) : [];
  if (spans.length === 0) return whole;
  const lines: string[] = [];
  let done = 0;
  for (const [start, end] of spans) {
    if (start > done) lines.push(...wrap(text.slice(done, start)));
    lines.push(text.slice(start, end));
    done = end;
  }
  return done < text.length ? [...lines, ...wrap(text.slice(done))] : lines;
}
