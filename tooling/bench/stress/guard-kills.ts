import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundle } from '@askfirst/build/bundle';
import { childEnvironment } from '@askfirst/core';
import { cluster } from '../../../packages/core/src/fixtures/postgres.ts';
import { inParallel } from '../src/load.ts';
import { overHttp, overStdio } from '../src/wire.ts';
import { check, type Scenario, type Trial } from './trial.ts';

interface Line {
  readonly line: number;
  readonly outcome: string;
  readonly ends?: number;
  readonly args?: { readonly id: string };
}

/** Two guards at a time share a store and pass on allowed writes, and each is killed at a random moment. */
async function killGuards(trial: Trial, serve: typeof overStdio, flags: readonly string[]): Promise<string> {
  const { home } = trial.launch;
  const file = await bundle(join(import.meta.dir, '../../../servers/guard/src/main.ts'), join(home, 'guard'));
  const command = [process.execPath, join(import.meta.dir, '../servers/noting.ts')];
  writeFileSync(
    join(home, 'guard.yaml'),
    JSON.stringify({ servers: { one: { command, rules: [{ tools: '*', do: 'allow' }] } } }),
  );
  const kills = trial.size(1000, 20);
  await inParallel(kills, 2, async (index) => {
    await using guard = await serve({ file, home, args: [...flags, '--config', 'guard.yaml'] });
    let [sent, left] = [0, 6 + Math.floor(trial.random() * 20)];
    async function lane(): Promise<void> {
      while (left-- > 0)
        await guard.send('tools/call', { name: 'write', arguments: { id: `${index}.${++sent}` } });
    }
    // When the first lane runs out, the others still have writes in flight.
    await Promise.race(Array.from({ length: 4 }, lane));
    await Bun.sleep(trial.random() * 2);
  });
  const run = (...words: string[]): Bun.SyncSubprocess<'pipe', 'pipe'> =>
    Bun.spawnSync([process.execPath, file, ...flags, ...words], {
      cwd: home,
      env: { ...childEnvironment(), HOME: home },
    });
  const lines = Bun.JSONL.parse(run('audit', '--json').stdout) as Line[];
  check(run('audit', 'verify').exitCode === 0, 'the chain of the trail is whole');

  const seen = readFileSync(join(home, 'seen'), 'utf8').trim().split('\n');
  const started = lines.filter(({ outcome }) => outcome === 'started');
  const ids = new Set(started.map(({ args }) => args?.id));
  check(new Set(seen).size === seen.length, 'no write was sent twice');
  check(
    seen.every((id) => ids.has(id)),
    'every write that the server saw has its line',
  );
  const ended = lines.flatMap(({ ends }) => ends ?? []).sort((a, b) => a - b);
  check(
    Bun.deepEquals(
      ended,
      started.map(({ line }) => line),
    ),
    'every started line has one ending',
  );
  const interrupted = lines.filter(({ outcome }) => outcome === 'interrupted').length;
  check(interrupted > 0, 'the kills fell during writes');
  return `${kills} kills among ${seen.length} writes; ${interrupted} read as interrupted, none lacks its line or was sent twice`;
}

export const guardKilled: Scenario = (trial) => killGuards(trial, overStdio, []);

export const guardReplicasKilled: Scenario = async (trial) => {
  const postgres = await cluster();
  try {
    return await killGuards(trial, overHttp, ['--store', await postgres.database()]);
  } finally {
    await postgres.close();
  }
};
