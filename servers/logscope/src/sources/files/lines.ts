import { eachLine } from '../../bytes/text.ts';
import { lineNumber } from '../../formats/entries.ts';
import type { LogEntry } from '../../formats/model.ts';
import { Matcher } from '../../query/filter.ts';
import type { Scan } from '../../query/scan.ts';
import { keyMasker } from '../../show/redact.ts';
import type { LogFile } from '../source.ts';

/** Which lines of a file are wanted. */
export interface LineRequest {
  /** No line before this one is. */
  readonly from: number;
  /** Whether any line from `first` to `last` may be. Blocks with none are only counted. */
  wants(first: number, last: number): boolean;
  /** Whether no line from `next` on is. */
  done(next: number): boolean;
  visit(line: number, text: string): void;
}

/** Visits the lines of a file, out of their envelopes, and of matching entries alone if there is a matcher. */
export async function visitLines(
  scan: Scan,
  file: LogFile,
  request: LineRequest,
  matcher?: Matcher,
): Promise<void> {
  const mask = scan.settings.redact ? keyMasker() : (text: string) => text;
  let byEntry = matcher?.testFor(file) !== undefined;
  if (!byEntry) {
    await scan.blocksFrom(file, request.from, ({ bytes, dialect, firstLine, lines }) => {
      byEntry = dialect.envelope !== undefined && dialect.envelope !== 'compose';
      if (byEntry) return false;
      let number = firstLine;
      if (request.wants(firstLine, firstLine + lines))
        eachLine(bytes, (line) => {
          const text = mask(line);
          if (request.wants(number, number)) request.visit(number, text);
          number += 1;
        });
      return !request.done(firstLine + lines);
    });
  }
  if (!byEntry) return;
  // Streams interleave, so an entry's later lines can come after those of the entries that follow it.
  let pending: { line: number; text: string }[] = [];
  let reached = 0;
  const flush = (before: number): void => {
    pending.sort((a, b) => a.line - b.line);
    for (const { line, text } of pending)
      if (line < before && request.wants(line, line)) request.visit(line, text);
    pending = pending.filter(({ line }) => line >= before);
  };
  const take = (entry: LogEntry): void => {
    reached = entry.line;
    flush(reached);
    if (!entry.wrapped && !entry.dialect.framing) {
      let number = entry.line;
      for (const [text] of entry.text.matchAll(/(?<=^|\n)[^\n]*/g)) {
        if (request.done(number)) return;
        if (request.wants(number, number)) request.visit(number, mask(text));
        number += 1;
      }
      return;
    }
    for (const [index, text] of entry.text.split('\n').map(mask).entries()) {
      const [line, last] = [lineNumber(entry, index), pending.at(-1)];
      if (last?.line === line) last.text += `\n${text}`;
      else pending.push({ line, text });
    }
  };
  await scan.entries(file, matcher ?? (await Matcher.of({}, scan.zone, 0)), take, {
    enough: () => request.done(reached),
  });
  flush(Number.POSITIVE_INFINITY);
}
