import { describe, expect, test } from 'bun:test';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { deployAll, ended, isRunning, project, runnerOf, STAGING, until } from '../fixtures/project.ts';
import { RELEASE, served, stateStoreOf } from '../fixtures/release.ts';
import { readState, updateState } from '../target/state.ts';

describe('from a fresh shallow clone', () => {
  test('it sees what is live, deploys, and rolls back to a commit that it lacks', async () => {
    using app = project({ staging: RELEASE });
    await using first = await app.connect();
    await deployAll(first, ['v1', 'v2']);
    await using fresh = await app.connect(app.shallowClone());
    const dry = await fresh.call('deploy', { ...STAGING, dry_run: true });
    expect(dry.text).toMatch(/From v2 to \w+\. This clone cannot count the commits/);
    await deployAll(fresh, ['v4']);
    expect((await fresh.call('rollback', STAGING)).structuredContent).toMatchObject({
      version: 'v2',
      verified: true,
    });
    expect(served(app)).toBe('v2');
    await deployAll(fresh, ['v1']);
    expect(served(app)).toBe('v1');
  });

  test("it sees another machine's lock and heartbeat, and can cancel it", async () => {
    using app = project({ staging: RELEASE });
    await using first = await app.connect();
    await using starter = await app.impatient();
    await using fresh = await app.connect(app.shallowClone());
    await deployAll(first, ['v1']);
    app.write('../srv/hold-v2');
    const { id } = (await starter.call('deploy', { ...STAGING, version: 'v2' })).structuredContent;
    await until(() => app.read('../srv/pid-v2'));
    expect((await fresh.call('deploy', STAGING)).outcome).toMatchObject({ status: 'locked', holder: id });
    const { beatAt } = (await readState(stateStoreOf(app))).lock;
    await until(async () => (await readState(stateStoreOf(app))).lock.beatAt > beatAt);
    expect((await fresh.call('cancel_deployment', { id })).structuredContent.status).toBe('rolled_back');
    expect(served(app)).toBe('v1');
    await ended(first, id);
  });

  test("`wait` follows another machine's deployment that a call has joined", async () => {
    using app = project({ staging: RELEASE });
    await using there = await app.impatient(app.shallowClone());
    await using here = await app.impatient();
    app.write('../srv/hold-v4');
    const { id } = (await there.call('deploy', { ...STAGING, version: 'v4' })).structuredContent;
    expect((await here.call('deploy', { ...STAGING, version: 'v4' })).structuredContent.id).toBe(id);
    rmSync(join(app.root, 'srv/hold-v4'));
    expect(await app.cli(['wait', '--since', '1h'])).toMatchObject({
      code: 0,
      text: expect.stringContaining(id),
    });
    await ended(there, id);
  });

  test('it takes over from a holder on another machine only once that has fallen silent', async () => {
    using app = project({ staging: RELEASE });
    await using starter = await app.impatient();
    await using fresh = await app.connect(app.shallowClone());
    app.write('../srv/hold-v2');
    const { id } = (await starter.call('deploy', { ...STAGING, version: 'v2' })).structuredContent;
    const step = await until(() => app.read('../srv/pid-v2'));
    process.kill(await runnerOf(starter, id), 'SIGKILL');
    await ended(starter, id);
    const lastHeard = (beatAt) =>
      updateState(stateStoreOf(app), ({ lock, ledger }) => ({
        ledger,
        lock: { ...lock, beatAt, process: { ...lock.process, host: 'elsewhere' } },
      }));
    await lastHeard(Date.now());
    expect((await fresh.call('deploy', STAGING)).outcome.status).toBe('locked');
    await lastHeard(Date.now() - 60_000);
    expect((await fresh.call('deployment_status', { id })).structuredContent.status).toBe('interrupted');
    await deployAll(fresh, ['v4']);
    expect(isRunning(step)).toBe(false);
  });
});

test('a deployment that loses its lock stops, and touches nothing more', async () => {
  using app = project({ staging: RELEASE });
  await using client = await app.connect();
  await using starter = await app.impatient();
  await deployAll(client, ['v1']);
  app.write('../srv/hold-v2');
  const { id } = (await starter.call('deploy', { ...STAGING, version: 'v2' })).structuredContent;
  await until(() => app.read('../srv/pid-v2'));
  await updateState(stateStoreOf(app), ({ lock, ledger }) => ({ ledger, lock: { ...lock, id: 'd-other' } }));
  expect(await ended(client, id)).toMatchObject({
    status: 'interrupted',
    summary: expect.stringContaining('lost its lock'),
  });
  expect(served(app)).toBe('v2');
  expect((await readState(stateStoreOf(app))).lock.id).toBe('d-other');
});
