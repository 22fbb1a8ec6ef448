import { once } from 'node:events';
import { parentPort, Worker, workerData } from 'node:worker_threads';
import { entryPoint } from '@askfirst/core';
import type { Part } from '../bytes/blocks.ts';
import type { FieldAccount } from '../query/field-reader.ts';
import { type Filter, Matcher } from '../query/filter.ts';
import type { Gaps } from '../query/gaps.ts';
import { type Account, Scan } from '../query/scan.ts';
import type { LogFile, Settings } from '../sources/source.ts';
import { type Findings, Page, type Paging } from './page.ts';

/** What a thread needs to search a part as the rest of its file is searched. */
interface Assignment {
  readonly file: LogFile;
  readonly filter: Filter;
  readonly now: number;
  readonly paging: Paging;
  readonly settings: Settings;
}

type Outcome =
  { found: Findings; account: Account; fields: FieldAccount; gaps: Gaps['found'] } | { failure: string };

/** Threads last as long as their process, so that later searches find their code compiled. */
const threads: Worker[] = [];

async function searchPart({ file, filter, now, paging, settings }: Assignment, part: Part): Promise<Outcome> {
  const scan = new Scan({ settings, progress: async () => {} });
  using matcher = await Matcher.of(filter, scan.zone, now);
  for (const name of paging.fields ?? []) matcher.fields.expect(name);
  const page = new Page(paging);
  await page.read(scan, matcher, file, part);
  page.trim();
  const { matches, levels, total, latest } = page;
  return {
    found: { matches, levels, total, latest },
    account: scan.account(file),
    fields: matcher.fields.account,
    gaps: matcher.gaps.found,
  };
}

/** Makes this thread search the part that it was started with, and those that it is sent later. */
export function serveParts(): void {
  const serve = async (order: [Assignment, Part]): Promise<void> =>
    parentPort?.postMessage(
      await searchPart(...order).catch((error: unknown) => ({ failure: String(error) })),
    );
  parentPort?.on('message', serve);
  void serve(workerData);
}

async function delegate(index: number, assignment: Assignment, part: Part): Promise<Outcome> {
  const order = [assignment, part];
  threads[index]?.postMessage(order);
  threads[index] ??= new Worker(entryPoint(new URL('../main.ts', import.meta.url)), { workerData: order });
  const thread = threads[index];
  thread.ref();
  try {
    return (await once(thread, 'message'))[0];
  } catch (error) {
    return { failure: String(error) };
  } finally {
    thread.unref();
  }
}

/** Searches the first part here and the others on threads, and leaves `page` and `scan` as one pass would. */
export async function searchParts(
  scan: Scan,
  matcher: Matcher,
  page: Page,
  [first, ...rest]: Part[],
  assignment: Assignment,
): Promise<void> {
  const { file } = assignment;
  const delegated = rest.map((part, index) => delegate(index, assignment, part));
  await page.read(scan, matcher, file, first);
  for (const outcome of await Promise.all(delegated)) {
    if ('failure' in outcome) throw new Error(`A search thread failed: ${outcome.failure}`);
    const { lines } = scan.account(file).read;
    page.absorb(file, outcome.found, lines);
    scan.absorb(file, outcome.account);
    matcher.fields.absorb(outcome.fields);
    for (const [doubt, gap] of outcome.gaps) matcher.gaps.absorb(doubt, gap, lines);
  }
}
