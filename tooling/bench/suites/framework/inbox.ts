import { Database } from 'bun:sqlite';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { childEnvironment } from '@askfirst/core';
import { confirmOne } from '../../src/load.ts';
import { interleaved, timed, verdict } from '../../src/measure.ts';
import { overStdio } from '../../src/wire.ts';
import { sourceOf } from './contenders.ts';
import { load, multiply, signIn } from './stores.ts';

const STORES = 10;
const LINES = 100_000;
const PLANS = 25_000;
const ASKFIRST = join(import.meta.dir, '../../../../packages/cli/src/bin.ts');

/** `askfirst inbox` over ten stores, each with a long trail, many finished plans and a few that wait. */
export async function measureInbox(parent: string): Promise<void> {
  const home = join(parent, 'inbox');
  const folder = join(home, '.local/state/askfirst');
  mkdirSync(home);
  {
    await using served = await overStdio({ file: sourceOf('confirming'), home }, '2026-07-28');
    await confirmOne(served.send, 'Delete 12 files (1.2 GB) in /srv/application/logs?');
  }
  {
    using first = new Database(join(folder, 'bench/store.db'));
    multiply(first, 'askfirst_audit', LINES, { seq: 'n + 2' });
    multiply(first, 'askfirst_plans', PLANS, {
      id: `'p' || n`,
      digest: 'n',
      call_digest: 'n',
      ended_at: 'ended_at - n',
      archive_at: 'NULL',
    });
    first.run(
      `UPDATE askfirst_plans SET status = 'waiting', ended_at = NULL WHERE id IN ('p1', 'p2', 'p3', 'p4', 'p5')`,
    );
    for (let copy = 1; copy < STORES; copy += 1) {
      mkdirSync(join(folder, `copy-${copy}`));
      first.run('VACUUM INTO ?', [join(folder, `copy-${copy}/store.db`)]);
    }
  }
  await using inbox = Bun.spawn([process.execPath, ASKFIRST, 'inbox', '--port', '0'], {
    env: { ...childEnvironment(), HOME: home },
    stderr: 'ignore',
  });
  const said = Buffer.from((await inbox.stdout.getReader().read()).value ?? []).toString();
  const pages = /http:\S+/.exec(said)?.[0] ?? '';
  using own = new Database(join(folder, 'askfirst/store.db'));
  const cookie = await signIn(own, pages);
  const opening = (path: string, expected: string) => () => timed(() => load(pages + path, cookie, expected));
  const waiting = opening('', `${STORES * 5} plans waiting`);
  const first = await waiting();
  const times = await interleaved(7, {
    waiting,
    finished: opening('?tab=finished', 'Older'),
    'finished, searched in vain': opening('?tab=finished&q=nobody', 'No plan in this tab matches'),
    sessions: opening('/sessions', 'copy-9'),
  });
  console.log(`\nOne inbox over ${STORES} stores, each with ${LINES} lines and ${PLANS} plans`);
  for (const [name, ms] of Object.entries({ 'the very first page': first, ...times }))
    verdict(name, ms, 'at most', 200, ' ms');
}
