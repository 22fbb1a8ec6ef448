import { printable, ToolError } from '@askfirst/core';
import { detach } from '../../bytes/text.ts';
import { makeCursor, readCursor } from '../../query/cursor.ts';
import type { Matcher } from '../../query/filter.ts';
import { OVERHEAD, type ReadRequest, type ReadResult, sizeOf } from '../../query/reading.ts';
import type { Scan } from '../../query/scan.ts';
import { Excerpts } from '../../show/excerpt.ts';
import { journalNamed } from '../journal.ts';
import { dayOf, familyOf, type LogFile } from '../source.ts';
import { BOOKMARK, fingerprint, resume } from './bookmark.ts';
import { visitLines } from './lines.ts';

interface Taken {
  readonly file: LogFile;
  readonly line: number;
  readonly text: string;
  readonly length: number;
}

/** Those of an app's files that a request is about. */
function choose(scan: Scan, files: LogFile[], matcher: Matcher, request: ReadRequest): LogFile[] {
  const { date, file: name, cursor } = request;
  if (cursor || name !== undefined) return files;
  const dayFiles = date ? files.filter(dayOf) : [];
  if (date && dayFiles.length === 0 && request.line === undefined) return files;
  // The log that was written to last, which is the last of its family.
  const latest = (dayFiles.length > 0 ? dayFiles : files).reduce((a, b) =>
    b.modified >= a.modified ? b : a,
  );
  const family = files.filter((file) => familyOf(file.name) === familyOf(latest.name));
  const filtered = request.line === undefined && request.from === undefined && matcher.testFor(latest);
  const chosen = filtered ? family : family.slice(-1);
  const others = files
    .filter((file) => !chosen.includes(file))
    .map((file) => file.name)
    .reverse();
  if (others.length > 0)
    scan.note(
      `Not read, unless given as file: ${others.slice(0, 5).join(', ')}${others.length > 5 ? ` and ${others.length - 5} more` : ''}.`,
    );
  return chosen;
}

async function countLines(scan: Scan, file: LogFile): Promise<number> {
  let count = 0;
  await scan.blocksFrom(file, Number.POSITIVE_INFINITY, ({ firstLine, lines }) => {
    count = firstLine + lines - 1;
  });
  return count;
}

/** Gives lines of one app's log: from a line, around one, its tail, or what follows a cursor. */
export async function readFiles(
  scan: Scan,
  all: LogFile[],
  matcher: Matcher,
  request: ReadRequest,
): Promise<ReadResult> {
  const { line: centre, context = 10, from, tail, cursor } = request;
  let files = choose(scan, all, matcher, request);
  const app = files[0]?.app ?? '';
  const bookmark = cursor ? readCursor(cursor, ['read', app], BOOKMARK) : undefined;
  if (bookmark) files = files.map((file) => journalNamed(file, bookmark[0]));
  const resumed = bookmark && (await resume(scan, files, bookmark));
  if (resumed) files = resumed.files;
  const [first, final] = [files[0], files.at(-1)];
  if (!first || !final) throw new ToolError('The log that the cursor was in is gone. Call again without it.');
  const given = bookmark && resumed?.found ? { line: bookmark[4], length: bookmark[5] } : undefined;

  const { limit, budget, width } = sizeOf(request);
  const excerpts = new Excerpts(scan.settings, (text) => matcher.locate(text));
  let start = given?.line ?? from ?? (centre ? Math.max(1, centre - context) : 1);
  // Twice the lines, since an envelope can take several for one.
  if (tail && files.length === 1 && !matcher.testFor(first))
    start = Math.max(1, (await countLines(scan, first)) - 2 * tail - 100);

  const taken: Taken[] = [];
  let [spent, skip, more] = [0, request.skip ?? 0, false];
  const take = (file: LogFile, line: number, raw: string): void => {
    if (file === first && line === given?.line && raw.length === given.length) return;
    if (skip-- > 0) return;
    // Most lines pass through a tail unseen, so short ones are only made fit to show at the end.
    const text = tail && raw.length <= width ? raw && detach(raw) : excerpts.line(raw, width);
    spent += text.length + OVERHEAD;
    more = !tail && (taken.length >= limit || (spent > budget && taken.length > 0 && line > (centre ?? 0)));
    if (!more) taken.push({ file, line, text, length: raw.length });
    if (tail && taken.length > tail) taken.shift();
  };
  for (const file of files) {
    const least = file === first ? start : 1;
    if (!more)
      await visitLines(
        scan,
        file,
        {
          from: least,
          wants: (_, last) => !more && last >= least,
          done: () => more,
          visit: (line, text) => take(file, line, text),
        },
        matcher,
      );
  }
  let shown = taken;
  if (tail) {
    let left: number = budget;
    shown = taken.map((line) =>
      line.length > width ? line : { ...line, text: excerpts.line(line.text, width) },
    );
    const over = shown.findLastIndex(({ text }) => {
      left -= text.length + OVERHEAD;
      return left < 0;
    });
    shown = shown.slice(over + 1);
    if (over >= 0) scan.note(`Only the last ${shown.length} lines fit in one reply.`);
  }

  const last = shown.at(-1);
  const mark = last ?? { file: first, line: given?.line ?? start - 1, length: given?.length ?? -1 };
  const place = [
    mark.file.name,
    mark.file.inode,
    ...(await fingerprint(scan, mark.file)),
    mark.line,
    mark.length,
  ];
  const filtered = matcher.testFor(final) !== undefined;
  if (more && !centre) scan.note('More lines follow: pass next_cursor as cursor.');
  if (!last && !filtered)
    scan.note(
      cursor
        ? 'Nothing is new.'
        : start > 1
          ? `${first.name} ends before line ${start}.`
          : `${first.name} is empty.`,
    );
  const coverage = await scan.coverage(matcher, filtered && !cursor ? shown.length : 1);
  if (coverage.scanned.files === 0)
    throw new ToolError(
      coverage.skipped.map(({ file, reason }) => `${file} cannot be read: ${reason}.`).join(' '),
    );
  if (
    !last &&
    request.date &&
    !files.some(dayOf) &&
    !cursor &&
    !request.skip &&
    start === 1 &&
    !matcher.narrows
  )
    throw new ToolError(`${printable(app)} has no log for ${request.date}. ${coverage.note}`);
  const lines = shown.map(({ file, line, text }) => ({
    line,
    text,
    ...(file !== mark.file && { file: printable(file.name) }),
  }));
  return {
    app: printable(app),
    file: printable(mark.file.name),
    lines,
    more,
    next_cursor: makeCursor(place, ['read', app]),
    ...coverage,
  };
}
