import { describe, expect, test } from 'bun:test';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { accept } from '@askfirst/core/testing';
import {
  CHECKED,
  confirmAfter,
  deployAll,
  ended,
  PRODUCTION,
  project,
  runnerOf,
  STAGING,
  until,
} from '../fixtures/project.ts';

const FREEZE = ['freeze', 'staging', '--reason', 'Outage'];
/** A script that trusts the version's name, and logs the file that it would ship. */
const BY_NAME = { ...CHECKED, deploy: 'git show "$DEPLOY_VERSION:app.txt" >> files && ./ship.sh' };

describe('a version is no longer good', () => {
  test.each([
    ['fails', 'cat live-staging'],
    ['prints nothing', CHECKED.current],
    ['prints null', 'cat live-staging || echo null'],
  ])('once it is rolled back, even if it was so dead that `current` %s', async (_what, current) => {
    using app = project({ staging: { ...CHECKED, current }, production: { ...CHECKED, after: 'staging' } });
    await using client = await app.connect();
    await deployAll(client, ['v1', 'v2']);
    rmSync(join(app.dir, 'live-staging'));
    expect((await client.call('rollback', STAGING)).structuredContent.version).toBe('v1');

    expect((await client.call('rollback', STAGING)).text).toContain('no earlier good version');
    expect((await client.call('deploy', { ...PRODUCTION, version: 'v2' })).outcome.status).toBe(
      'not_verified',
    );
    expect((await client.call('deploy', { ...STAGING, version: 'v2', dry_run: true })).text).toContain(
      'This version was rolled back here',
    );
    await app.cli(FREEZE);
    expect((await client.call('rollback', { ...STAGING, version: 'v2' })).outcome.status).toBe('frozen');
    expect(app.shipped()).toEqual(['v1', 'v2', 'v1']);
  });

  test('once a rollback from it has begun, so one that was interrupted is taken up again', async () => {
    using app = project({ staging: CHECKED });
    await using client = await app.connect();
    await using starter = await app.impatient();
    await deployAll(client, ['v1', 'v2']);
    app.write('hold-v1');
    const { id } = (await starter.call('rollback', STAGING)).structuredContent;
    await until(() => app.shipped().length === 3);
    process.kill(await runnerOf(client, id), 'SIGKILL');
    await ended(client, id);
    rmSync(join(app.dir, 'hold-v1'));
    expect((await client.call('rollback', STAGING)).structuredContent.version).toBe('v1');
    expect((await client.call('rollback', STAGING)).text).toContain('no earlier good version');
  });

  test('once it has failed a check where it stood', async () => {
    using app = project({ staging: { ...CHECKED, health: undefined } });
    await using client = await app.connect();
    await deployAll(client, ['v1']);
    app.configure({ staging: CHECKED });
    app.write('bad-v1');
    expect((await client.call('deploy', { ...STAGING, version: 'v1' })).outcome.status).toBe('failed');
    await deployAll(client, ['v2']);
    await app.cli(FREEZE);
    expect((await client.call('rollback', { ...STAGING, version: 'v1' })).outcome.status).toBe('frozen');
  });
});

test('`after` does not take the error of a dead service for another version', async () => {
  using app = project({ staging: CHECKED, production: { ...CHECKED, after: 'staging', protect: 'none' } });
  await using client = await app.connect();
  await deployAll(client, ['v1']);
  app.write('live-staging', 'Unavailable');
  app.write('bad-v1');
  expect((await client.call('deploy', { ...PRODUCTION, version: 'v1' })).text).toContain(
    'fails its health check there now',
  );
});

test('after somebody went back by hand, `rollback` goes further back, not forward', async () => {
  using app = project({ staging: CHECKED });
  await using client = await app.connect();
  await deployAll(client, ['v1', 'v2', 'v3']);
  app.write('live-staging', 'v2');
  expect((await client.call('rollback', STAGING)).structuredContent.version).toBe('v1');
  expect((await client.call('rollback', STAGING)).text).toContain('no earlier good version');
});

test('the dry run says when a failure would not go back to what is live', async () => {
  using app = project({ staging: CHECKED });
  await using client = await app.connect();
  await deployAll(client, ['v1']);
  const dryRun = async () => (await client.call('deploy', { ...STAGING, version: 'v3', dry_run: true })).text;
  expect(await dryRun()).not.toContain('If it fails');
  app.write('live-staging', 'v2');
  expect(await dryRun()).not.toContain('If it fails');
  app.write('bad-v2');
  await client.call('deploy', { ...STAGING, version: 'v2' });
  expect(await dryRun()).toContain('If it fails, it goes back to v1, the last good version, not to v2.');
});

describe('where `current` reports a branch that was deployed by hand', () => {
  test('a failure does not ship whatever is on that branch now', async () => {
    using app = project({ staging: BY_NAME });
    app.write('live-staging', 'main');
    app.write('bad-v2');
    await using client = await app.connect();
    expect((await client.call('deploy', { ...STAGING, version: 'v2', dry_run: true })).text).toMatch(
      /nothing to go back to.*main is a branch/,
    );
    expect((await client.call('deploy', { ...STAGING, version: 'v2' })).outcome.status).toBe('failed');
    expect(app.read('files')).toBe('v2');
  });

  test('a rollback to it is bound to the commit that was shown', async () => {
    using app = project({ production: BY_NAME });
    app.write('live-production', 'develop');
    app.git('branch', 'develop', 'v1');
    await using client = await app.connect({
      answers: [accept({ confirm: true }), confirmAfter(() => app.git('branch', '-f', 'develop', 'v4'))],
    });
    await deployAll(client, ['v2'], PRODUCTION);
    await client.call('rollback', { ...PRODUCTION, version: 'develop' });
    expect(app.read('files')).toBe('v2v1');
  });
});

test('a good version whose commit was never known lends nothing to a tag of that name', async () => {
  using app = project({ staging: CHECKED });
  app.write('live-staging', 'v0');
  app.write('bad-v2');
  await using client = await app.connect();
  expect((await client.call('deploy', { ...STAGING, version: 'v2' })).outcome.restored).toBe('v0');
  await deployAll(client, ['v3']);
  await app.cli(FREEZE);
  expect((await client.call('rollback', { ...STAGING, dry_run: true })).structuredContent.version).toBe('v0');
  app.git('tag', 'v0', 'v4');
  for (const version of [undefined, 'v0'])
    expect((await client.call('rollback', { ...STAGING, version })).outcome?.status).toBe('frozen');
});

test("a tag that is named like a commit's id does not stand in for that commit", async () => {
  using app = project({ staging: { driver: 'release', path: '../srv' } });
  const version = app.git('rev-parse', 'v1');
  app.git('tag', version, 'v4');
  await using client = await app.connect();
  await deployAll(client, [version]);
  expect(app.read('../srv/current/app.txt')).toBe('v1');
});
