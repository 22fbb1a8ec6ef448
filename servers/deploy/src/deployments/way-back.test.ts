import { describe, expect, test } from 'bun:test';
import { accept, decline } from '@askfirst/core/testing';
import { CHECKED, deployAll, PRODUCTION, project, STAGING } from '../fixtures/project.ts';

describe('after a deployment by other means', () => {
  test('a failure goes back to what was live, even if that once failed here', async () => {
    using app = project({ staging: CHECKED });
    await using client = await app.connect();
    await deployAll(client, ['v1']);
    app.write('bad-v2');
    await client.call('deploy', { ...STAGING, version: 'v2' });
    await Bun.file(`${app.dir}/bad-v2`).delete();
    app.write('live-staging', 'v2');
    app.write('bad-v3');
    const v3 = { ...STAGING, version: 'v3' };
    expect((await client.call('deploy', { ...v3, dry_run: true })).text).not.toContain('If it fails');
    expect((await client.call('deploy', v3)).outcome).toMatchObject({
      status: 'rolled_back',
      restored: 'v2',
    });
    expect(app.read('live-staging')).toBe('v2');
  });

  test('but not to one that was found live and failing', async () => {
    using app = project({ staging: CHECKED });
    await using client = await app.connect();
    await deployAll(client, ['v1']);
    for (const [name, text] of [['live-staging', 'v2'], ['bad-v2'], ['bad-v3']]) app.write(name, text);
    await client.call('deploy', { ...STAGING, version: 'v2' });
    expect((await client.call('deploy', { ...STAGING, version: 'v3' })).outcome.restored).toBe('v1');
  });

  test('and on to the last good version if what was live fails its check too', async () => {
    using app = project({ staging: CHECKED });
    await using client = await app.connect();
    await deployAll(client, ['v1']);
    for (const [name, text] of [['live-staging', 'v2'], ['bad-v2'], ['bad-v3']]) app.write(name, text);
    const { outcome, text } = await client.call('deploy', { ...STAGING, version: 'v3' });
    expect([outcome.restored, app.shipped()]).toEqual(['v1', ['v1', 'v3', 'v2', 'v1']]);
    expect(text).toContain('What was live before it did not work either');
  });

  test('`rollback` passes through it, also during a freeze', async () => {
    using app = project({ staging: CHECKED });
    await using client = await app.connect();
    await deployAll(client, ['v1']);
    app.write('live-staging', 'v2');
    await deployAll(client, ['v3']);
    await app.cli(['freeze', 'staging', '--reason', 'Outage']);
    for (const version of ['v2', 'v1'])
      expect((await client.call('rollback', STAGING)).structuredContent).toMatchObject({ version });
  });
});

test('the question names a version among the new commits that has failed there', async () => {
  using app = project({ staging: CHECKED, production: CHECKED });
  const yes = accept({ confirm: true });
  await using client = await app.connect({ answers: [yes, yes, decline(), yes, decline()] });
  await deployAll(client, ['v1'], PRODUCTION);
  app.write('bad-v2');
  const { id } = (await client.call('deploy', { ...PRODUCTION, version: 'v2' })).outcome;
  await deployAll(client, ['v3']);
  const promotion = { ...PRODUCTION, version: 'env:staging' };
  await client.call('deploy', promotion);
  expect(client.questions[2].message).toEndWith('2 new commits.\nIt includes v2, which failed here.');
  expect((await client.call('deploy', { ...promotion, dry_run: true })).text).toContain(`v2 failed in ${id}`);

  await deployAll(client, ['v3'], PRODUCTION);
  await client.call('deploy', { ...PRODUCTION, version: 'v4' });
  expect(client.questions[4].message).toEndWith('1 new commit.');
});
