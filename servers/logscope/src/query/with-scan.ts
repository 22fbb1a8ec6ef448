import { type JobContext, Scan, StaleIndex } from './scan.ts';

/** Makes a job of some work on the logs. It starts afresh when an index that it relied on turns out to be wrong. */
export function withScan<Request, Result>(
  work: (request: Request, scan: Scan) => Promise<Result>,
): (request: Request, job: JobContext) => Promise<Result> {
  return async (request, job) => {
    try {
      return await work(request, new Scan(job));
    } catch (error) {
      if (!(error instanceof StaleIndex)) throw error;
      return work(request, new Scan({ ...job, settings: { ...job.settings, indexDir: undefined } }));
    }
  };
}
