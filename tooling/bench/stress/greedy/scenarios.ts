import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { median } from '../../src/measure.ts';
import { overHttp, peakMegabytes, replyIn, requestFor } from '../../src/wire.ts';
import { check, type Scenario, type Trial } from '../trial.ts';
import { type Call, guard, logscope, safeDeploy, safeOps, type Target } from './targets.ts';
import type { Orders, Tally, Way } from './user.ts';

const SLOWEST_HEALTH_MS = 250;
const MOST_MEGABYTES = 400;
const TOKENS = { greedy: 'greedy-0123456789abcdefghij', modest: 'modest-0123456789abcdefghij' };
const WORKING: readonly Way[] = ['heavy calls', 'abandoned calls', 'waiting plans'];
const HOARDING: readonly Way[] = [
  'stalled uploads',
  'long requests',
  'crowded requests',
  'streams',
  'sessions',
];
/** These are apart because a user with uploads stalled has every call refused. */
const MIXES = { 'all the hoarding': HOARDING, 'all the work': WORKING };
const ONE_BY_ONE = Object.fromEntries([...HOARDING, ...WORKING].map((way) => [way, [way]]));

/** How long a process's main thread has worked, in milliseconds. It is 0 where the system does not say. */
function workedMs(pid: number): number {
  const file = `/proc/${pid}/task/${pid}/schedstat`;
  return existsSync(file) ? Number.parseInt(readFileSync(file, 'utf8'), 10) / 1e6 : 0;
}

/** How long each try of `work` took, from now until `end`. */
async function timesUntil(end: Promise<unknown>, work: () => Promise<unknown>): Promise<number[]> {
  const times: number[] = [];
  do {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
    await Bun.sleep(50);
  } while (Bun.peek.status(end) === 'pending');
  return times;
}

async function callModestly(url: string, call: Call): Promise<void> {
  const { headers, body } = requestFor('tools/call', { ...call });
  const authorization = `Bearer ${TOKENS.modest}`;
  const reply = await replyIn(
    await fetch(url, { method: 'POST', headers: { ...headers, authorization }, body }),
  );
  check(
    Boolean(reply.result && !reply.result.isError),
    `the modest user is served (${JSON.stringify(reply)})`,
  );
}

function beGreedy(orders: Orders): Promise<Tally> {
  const command = [process.execPath, join(import.meta.dir, 'user.ts'), JSON.stringify(orders)];
  return Bun.spawn(command).stdout.json();
}

/** One user takes all that they can, in each way in turn, while another makes small calls. */
function greedyOn(prepare: (trial: Trial) => Target): Scenario {
  return async (trial) => {
    const { folder, args, heavy, change, light } = prepare(trial);
    const { home } = trial.launch;
    const tokens = Object.entries(TOKENS).map(([user, token]) => `${user} ${token} mcp:write\n`);
    writeFileSync(join(home, 'tokens'), tokens.join(''));
    const file = join(import.meta.dir, '../../../../servers', folder, 'src/main.ts');
    await using served = await overHttp({ file, home, args: ['--tokens', 'tokens', ...args] });
    const { url } = served;
    await callModestly(url, light);
    const isShort = trial.size(0, 1) === 1;
    const lines: string[] = [];
    let isSteady = true;
    let refusals = 0;
    for (const [phase, ways] of Object.entries({ ...(!isShort && ONE_BY_ONE), ...MIXES })) {
      const greed = beGreedy({ url, token: TOKENS.greedy, heavy, change, ways, ms: trial.size(5000, 1000) });
      let megabytes = 0;
      // On a busy machine, this tells a server that stalls from one that had no processor.
      const work: number[] = [];
      const [tally, health, modest] = await Promise.all([
        greed,
        timesUntil(greed, async () => {
          const before = workedMs(served.process.pid);
          check((await fetch(new URL('/healthz', url))).ok, '/healthz says 200');
          work.push(workedMs(served.process.pid) - before);
        }),
        timesUntil(greed, () => callModestly(url, light)),
        timesUntil(greed, async () => {
          megabytes = Math.max(megabytes, await peakMegabytes(served.process.pid));
        }),
      ]);
      const worked = Math.max(...work);
      // The short form runs on busy machines, where replies may be late through no fault of the server's.
      const judged = isShort ? median(worked ? work : health) : Math.max(...health);
      isSteady &&= judged <= SLOWEST_HEALTH_MS && megabytes < MOST_MEGABYTES;
      refusals += tally[429] ?? 0;
      lines.push(
        `${phase}: /healthz within ${Math.max(...health).toFixed(0)} ms${worked ? ` (${worked.toFixed(0)} ms of work)` : ''}, the modest user within ` +
          `${Math.max(...modest).toFixed(0)} ms, ${megabytes.toFixed(0)} MB at most so far; replies ${JSON.stringify(tally)}`,
      );
    }
    const seen = lines.map((line) => `\n        ${line}`).join('');
    check(isSteady, `/healthz answers within ${SLOWEST_HEALTH_MS} ms, under ${MOST_MEGABYTES} MB${seen}`);
    check(refusals > 0, `the greedy user meets a limit${seen}`);
    return `steady${seen}`;
  };
}

export const greedyOnSafeOps: Scenario = greedyOn(safeOps);
export const greedyOnLogscope: Scenario = greedyOn(logscope);
export const greedyOnSafeDeploy: Scenario = greedyOn(safeDeploy);
export const greedyOnGuard: Scenario = greedyOn(guard);
