import { expect, test } from 'bun:test';
import { existsSync, mkdirSync, readdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { deployAll, project, STAGING } from '../fixtures/project.ts';
import { RELEASE, releases, served, stateStoreOf } from '../fixtures/release.ts';

test('it builds what is committed, swaps the link, restarts, and keeps the last five', async () => {
  using app = project({ staging: RELEASE });
  app.write('app.txt', 'not committed');
  await using client = await app.connect();
  await deployAll(client, ['v1', 'v2', 'v3', 'v4', 'v1', 'v2']);
  expect([served(app), app.read('../srv/running')]).toEqual(['v2', 'built v2']);
  expect(
    releases(app)
      .sort()
      .map((name) => Number.parseInt(name, 10)),
  ).toEqual([2, 3, 4, 5, 6]);
  expect(existsSync(join(app.dir, 'built.txt'))).toBe(false);
});

test('a reader never finds the link missing', async () => {
  using app = project({ staging: RELEASE });
  await using client = await app.connect();
  await deployAll(client, ['v1']);
  const reader = Bun.spawn(['sh', '-c', 'while [ ! -e stop ]; do [ -L current ] || exit 1; done'], {
    cwd: join(app.root, 'srv'),
  });
  await deployAll(client, ['v2']).finally(() => app.write('../srv/stop'));
  expect(await reader.exited).toBe(0);
});

test('a failed build changes nothing', async () => {
  using app = project({ staging: { ...RELEASE, build: `${RELEASE.build}; grep v1 app.txt` } });
  await using client = await app.connect();
  await deployAll(client, ['v1']);
  expect((await client.call('deploy', { ...STAGING, version: 'v2' })).outcome).toMatchObject({
    status: 'failed',
    changed: false,
  });
  expect(served(app)).toBe('v1');
});

test('an unhealthy release goes back to the kept build, and is removed', async () => {
  using app = project({ staging: RELEASE });
  app.write('bad-v2');
  await using client = await app.connect();
  await deployAll(client, ['v1']);
  const before = releases(app);
  expect((await client.call('deploy', { ...STAGING, version: 'v2' })).outcome.status).toBe('rolled_back');
  expect([served(app), app.read('../srv/running'), releases(app)]).toEqual(['v1', 'built v1', before]);
});

test('a good version whose new build fails goes back to its old build', async () => {
  using app = project({ staging: RELEASE });
  await using client = await app.connect();
  await deployAll(client, ['v1']);
  app.write('../srv/old/built.txt');
  rmSync(join(app.root, 'srv/current'));
  symlinkSync('old', join(app.root, 'srv/current'));
  app.configure({ staging: { ...RELEASE, build: 'echo broken > built.txt' } });
  // What was live by other means is put back, unless it fails its check too.
  await client.call('deploy', { ...STAGING, version: 'v2' });
  expect(readlinkSync(join(app.root, 'srv/current'))).toBe('old');
  app.write('bad-');
  expect((await client.call('deploy', { ...STAGING, version: 'v1' })).outcome).toMatchObject({
    status: 'rolled_back',
    verified: true,
  });
  expect(app.read('../srv/running')).toBe('built v1');
});

test('a link that was there before safe-deploy is put back', async () => {
  using app = project({ staging: RELEASE });
  app.write('bad-v2');
  app.write('../srv/old/built.txt', 'built by hand');
  symlinkSync('old', join(app.root, 'srv/current'));
  await using client = await app.connect();
  expect((await client.call('deploy', { ...STAGING, version: 'v2' })).outcome).toMatchObject({
    status: 'rolled_back',
    verified: false,
  });
  expect(app.read('../srv/running')).toBe('built by hand');
});

test('a folder called `current` is refused before anything changes', async () => {
  using app = project({ staging: RELEASE });
  mkdirSync(join(app.root, 'srv/current'), { recursive: true });
  await using client = await app.connect();
  const result = await client.call('deploy', { ...STAGING, version: 'v1' });
  expect(result.outcome).toMatchObject({ status: 'failed', changed: false });
  expect(result.text).toContain('is not a link');
});

test('of writers that race for the state, exactly one wins', async () => {
  using app = project({ staging: RELEASE });
  const stateStore = stateStoreOf(app);
  for (let round = 0; round < 5; round += 1) {
    const stamp = (await stateStore.read())?.stamp;
    const won = await Promise.all(['a', 'b', 'c', 'd'].map((text) => stateStore.swap(stamp, text)));
    expect(won.filter(Boolean)).toHaveLength(1);
    expect((await stateStore.read()).text).toBe('abcd'[won.indexOf(true)]);
  }
  expect(await stateStore.swap('1', 'late')).toBe(false);
});

test('a ledger from a newer release is refused, untouched', async () => {
  using app = project({ staging: RELEASE });
  app.write('../srv/.safe-deploy/state/7', '{"format":2}');
  await using client = await app.connect();
  expect((await client.call('deploy', STAGING)).text).toContain('newer safe-deploy');
  expect(readdirSync(join(app.root, 'srv/.safe-deploy/state'))).toEqual(['7']);
});
