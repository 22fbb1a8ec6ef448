import type { Upstream } from './upstream.ts';

/** Clients give a server about 30 s to start. One that takes longer joins when it is ready. */
const START_MS = 25_000;
const STRAGGLER_MS = 5000;

/** Waits for each server's first attempt to start, for `longestMs` at most. Once one is up, the rest get `stragglerMs`. */
export async function firstAttempts(
  all: readonly Upstream[],
  longestMs: number = START_MS,
  stragglerMs: number = STRAGGLER_MS,
): Promise<void> {
  const { promise: waitedEnough, resolve } = Promise.withResolvers<void>();
  const limit = setTimeout(resolve, longestMs);
  let grace: Timer | undefined;
  const attempts = all.map(async ({ main }) => {
    await main.attempted;
    if (!main.current) return;
    clearTimeout(grace);
    grace = setTimeout(resolve, stragglerMs).unref();
  });
  await Promise.race([Promise.all(attempts), waitedEnough]);
  clearTimeout(limit);
}
