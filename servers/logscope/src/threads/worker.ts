import { parentPort, workerData } from 'node:worker_threads';
import { Counts, type CountsSetup } from '../counts/counts.ts';
import type { Visit } from '../formats/model.ts';
import { PatternTable, type TableSetup } from '../patterns/table.ts';
import { Matcher } from '../query/filter.ts';
import { PartReader } from '../query/part-reader.ts';
import { Scan } from '../query/scan.ts';
import { Page, type Paging } from '../search/page.ts';
import type { Assignment, Outcome } from './pool.ts';

/** What takes the matches of a task, and then gives what it found. */
function gathererFor(
  { task, file }: Assignment,
  scan: Scan,
  matcher: Matcher,
): { visit: Visit; findings(): unknown } {
  if (task.kind === 'search') {
    const page = new Page(task.setup as Paging);
    return { visit: page.turnTo(file, scan, matcher), findings: () => page.findings() };
  }
  if (task.kind === 'count') {
    const { question, recount, period } = task.setup as CountsSetup;
    const counts = new Counts(question, recount);
    return { visit: counts.visitor(matcher, period, file), findings: () => counts.findings() };
  }
  const { sampled, period } = task.setup as TableSetup;
  const table = new PatternTable(scan.settings, sampled);
  return { visit: (entry) => table.add(entry, file, period), findings: () => table.findings() };
}

async function work(assignment: Assignment): Promise<Outcome> {
  const { task, file, part, keep, settings, indexSizes, filter, now, needles, missing } = assignment;
  const scan = new Scan({ settings, indexSizes, progress: async () => {} });
  using matcher = await Matcher.of(filter, scan.zone, now);
  matcher.needles = needles;
  for (const name of missing) matcher.fields.expect(name);
  const read = { bytes: 0, lines: 0, position: 0 };
  const gatherer = task.kind === 'survey' ? undefined : gathererFor(assignment, scan, matcher);
  const reader = new PartReader(file, scan.contextOf(file));
  const segments = gatherer
    ? await reader.parse({ matcher, visit: gatherer.visit, read }, part, keep)
    : await reader.survey(part, keep, read);
  return {
    findings: gatherer?.findings(),
    segments,
    read,
    account: scan.account(file),
    fields: matcher.fields.account,
    gaps: matcher.gaps.found,
  };
}

/** Makes this thread do the assignment that it was started with, and those that it is sent later. */
export function serveParts(): void {
  const serve = async (assignment: Assignment): Promise<void> =>
    parentPort?.postMessage(await work(assignment).catch((error: unknown) => ({ failure: String(error) })));
  parentPort?.on('message', serve);
  void serve(workerData);
}
