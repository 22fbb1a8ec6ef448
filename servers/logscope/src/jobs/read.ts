import { printable, ToolError } from '@askfirst/core';
import { Matcher } from '../query/filter.ts';
import type { ReadRequest, ReadResult } from '../query/reading.ts';
import type { Scan } from '../query/scan.ts';
import { withScan } from '../query/with-scan.ts';
import { explainAbsence } from '../sources/discover.ts';
import { openSources } from '../sources/open.ts';

/** Gives lines of one app's log: from a line, around one, its tail, or what follows a cursor. */
export const read = withScan(async (request: ReadRequest, scan: Scan): Promise<ReadResult> => {
  const { app, date, file, line, from, tail, cursor } = request;
  if ([line, from, tail, cursor].filter((start) => start !== undefined).length > 1)
    throw new ToolError('Give only one of line, from, tail and cursor: each says where to start.');
  using matcher = await Matcher.of(request, scan.zone, Date.now());
  // A journal's lines are numbered from where it is read, which a name, a line or a cursor has already settled.
  const numbered = [file, line, from, cursor].some((given) => given !== undefined);
  const opened = await openSources(scan, app, numbered ? undefined : matcher.period.since);
  const sure = opened.filter((source) => source.holds(matcher, request));
  const sources =
    (file || cursor) && sure.length > 0
      ? sure
      : opened.filter((source) => source.holds(matcher, request) !== false);
  const apps = [...new Set(sources.map((source) => source.app))];
  if (apps.length > 1)
    throw new ToolError(printable(`read_log reads one app. Give app: ${apps.slice(0, 20).join(', ')}.`));
  if (sources[0]) return sources[0].read(matcher, request);
  const { skipped } = await scan.coverage(matcher, 0);
  const reasons = skipped.map((one) => ` Skipped ${one.file}: ${one.reason}.`).join('');
  const absence = await explainAbsence(scan.settings, app, date);
  throw new ToolError(printable(`${file ? `There is no ${file}. ` : ''}${absence}${reasons}`));
});
