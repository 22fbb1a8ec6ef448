import { ToolError } from '@askfirst/core';
import { detect } from '../formats/dialect.ts';
import { Zone } from '../formats/zone.ts';
import { count } from '../jobs/count.ts';
import { list } from '../jobs/list.ts';
import { read } from '../jobs/read.ts';
import { search } from '../jobs/search.ts';
import { summarize } from '../jobs/summarize.ts';
import type { JobContext } from '../query/scan.ts';
import type { Settings } from '../sources/source.ts';

const JOBS = { count, list, read, search, summarize };

/** What a reader can do. */
export type Jobs = typeof JOBS;

/** What the server sends to a reader. */
export interface Order {
  readonly job: keyof Jobs;
  readonly request: unknown;
  readonly settings: Settings;
}

/** What a reader sends back: any number of `progress`, then one of the others. */
export type Report =
  { progress: [number, number] } | { result: unknown } | { refused: string } | { failed: string };

function report(message: Report): void {
  process.send?.(message);
}

async function run({ job, request, settings }: Order): Promise<void> {
  const progress: JobContext['progress'] = async (done, total) => {
    report({ progress: [done, total] });
    // Lets the event loop turn, to notice if the server has gone.
    await new Promise(setImmediate);
  };
  try {
    report({ result: await JOBS[job](request as never, { settings, progress }) });
  } catch (error) {
    report(
      error instanceof ToolError
        ? { refused: error.message }
        : { failed: String((error as Error).stack ?? error) },
    );
  }
}

/** Runs the jobs that the parent process sends, until it goes away. */
export function serveJobs(): void {
  process.on('message', (order) => void run(order as Order));
  // The first look at a log compiles many regexes and loads the zones, which need not wait for a job.
  detect(['2026-03-04 10:00:00 INFO a'], { name: '', modified: 0 }, new Zone(new Zone(undefined).name));
  process.on('disconnect', () => process.exit());
}
