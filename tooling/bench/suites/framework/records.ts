import { Database } from 'bun:sqlite';
import { join } from 'node:path';
import { childEnvironment } from '@askfirst/core';
import { confirmOne } from '../../src/load.ts';
import { interleaved, timed, verdict } from '../../src/measure.ts';
import { peakMemory } from '../../src/peak-memory.ts';
import { overHttp } from '../../src/wire.ts';
import { sourceOf } from './contenders.ts';
import { chain, load, multiply, signIn } from './stores.ts';

const PLANS = 100_000;
const LINES = 1_000_000;

/** The inbox with a long history, and the commands that read a long trail. */
export async function measureRecords(parent: string): Promise<void> {
  const home = join(parent, 'records');
  await Bun.write(join(home, 'empty'), '');
  const file = sourceOf('confirming');
  await using served = await overHttp({ file, home });
  await confirmOne(
    served.send,
    `Delete 12 files (1.2 GB) in /srv/application/logs? ${'They go to the trash. '.repeat(8)}`.trim(),
  );
  using store = new Database(join(home, '.local/state/askfirst/bench/store.db'));
  store.run('PRAGMA busy_timeout = 10000');
  multiply(store, 'askfirst_plans', PLANS, {
    id: `'p' || n`,
    digest: 'n',
    call_digest: 'n',
    ended_at: 'ended_at - n',
    archive_at: 'NULL',
    search: `search || ' ' || n`,
  });
  multiply(store, 'askfirst_plan_pages', PLANS, { plan: `'p' || n` });
  const pages = served.url.replace(/mcp$/, 'approvals');
  const cookie = await signIn(store, pages);
  const opening = (path: string, expected: string) => () => timed(() => load(pages + path, cookie, expected));
  const times = await interleaved(7, {
    waiting: opening('', 'No plan is waiting'),
    finished: opening('?tab=finished', 'Older'),
    'finished, searched to the oldest': opening(`?tab=finished&q=trash+${PLANS}`, `p${PLANS}`),
    "a plan's page": opening('/p500', 'Timeline'),
  });
  console.log(`\nThe inbox with ${PLANS} finished plans`);
  for (const [name, ms] of Object.entries(times)) verdict(name, ms, 'at most', 200, ' ms');

  multiply(store, 'askfirst_audit', LINES, { seq: 'n + 2', hash: 'NULL' });
  chain(store);
  console.log(`\nThe trail with ${LINES} lines`);
  for (const words of [['audit'], ['audit', '--json'], ['audit', 'verify']]) {
    const child = Bun.spawn([process.execPath, file, ...words], {
      env: { ...childEnvironment(), HOME: home },
      stdout: 'ignore',
    });
    const started = performance.now();
    // The system's own figure for a child counts what this process held when it forked.
    const megabytes = await peakMemory(child.pid, () => child.exited);
    if (child.exitCode !== 0) throw new Error(`${words.join(' ')} failed.`);
    const seconds = (performance.now() - started) / 1000;
    verdict(`${words.join(' ')}, in ${seconds.toFixed(0)} s`, megabytes, 'at most', 150, ' MB');
  }
}
