import { describe, expect, test } from 'bun:test';
import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKED, callDeploy, deployAll, MAIN, PRODUCTION, project, STAGING } from '../fixtures/project.ts';

const WAIT = ['wait', '--since', '1h'];
const failure = (said) => ({ code: 1, text: expect.stringContaining(said) });

test('`call deploy` waits to the end, and it and `wait` exit 0 only on success', async () => {
  using app = project({ staging: { ...CHECKED, deploy: 'sleep 0.3; ./ship.sh' } });
  app.write('bad-v2');
  expect(await app.cli(WAIT)).toMatchObject({ code: 1, text: expect.stringContaining('No deployment') });
  expect(await app.cli(['--max-wait', '1ms', ...callDeploy('v1')])).toMatchObject({
    code: 0,
    text: expect.stringContaining('status: succeeded'),
  });
  expect((await app.cli([...WAIT, '--version', 'v1'])).code).toBe(0);
  expect(await app.cli([...WAIT, '--version', 'v2'])).toMatchObject({
    code: 1,
    text: expect.stringContaining('is of v1, not v2'),
  });
  expect((await app.cli(callDeploy('v2'))).code).toBe(1);
  expect(await app.cli(WAIT)).toMatchObject({
    code: 1,
    text: expect.stringContaining('status: rolled_back'),
  });
  expect((await app.cli(callDeploy('v1'))).text).toContain('nothing was done');
  expect((await app.cli([...WAIT, '--environment', 'staging'])).code).toBe(0);
});

describe('`wait` does not pass on an earlier success', () => {
  test('of another job, even of the same version', async () => {
    using app = project({ staging: CHECKED });
    const job = (attempt) => ({ GITHUB_RUN_ID: '7', GITHUB_RUN_ATTEMPT: attempt, GITHUB_JOB: 'ship' });
    await app.cli(callDeploy('v1'), job('1'));
    expect((await app.cli(['wait'], job('1'))).code).toBe(0);
    expect(await app.cli(['wait', '--version', 'v1'], job('2'))).toMatchObject(failure('in this job'));
    await app.cli(callDeploy('v1'), job('2'));
    expect((await app.cli(['wait'], job('2'))).code).toBe(0);
  });

  test('in a job that it cannot name', async () => {
    using app = project({ staging: CHECKED });
    const unnamed = { CI: 'true', BUILD_TAG: 'latest' };
    await app.cli(callDeploy('v1'), unnamed);
    expect(await app.cli(['wait'], unnamed)).toMatchObject(failure('Give --since'));
    expect((await app.cli(['wait', '--since', '1h'], unnamed)).code).toBe(0);
  });

  test('outside a job, where it counts only what is running', async () => {
    using app = project({ staging: CHECKED, production: { ...CHECKED, protect: 'none' } });
    await app.cli(callDeploy('v1'));
    for (const flags of [[], ['--version', 'v1']])
      expect(await app.cli(['wait', ...flags])).toMatchObject(failure('an earlier success cannot stand'));
    app.write('hold-v2');
    await using client = await app.impatient();
    await client.call('deploy', { ...PRODUCTION, version: 'v2' });
    await using waiting = Bun.spawn([process.execPath, MAIN, 'wait'], {
      cwd: app.dir,
      env: app.env,
      stderr: 'ignore',
    });
    for await (const text of waiting.stdout.pipeThrough(new TextDecoderStream()))
      if (text.includes('does not count')) rmSync(join(app.dir, 'hold-v2'));
    expect(await waiting.exited).toBe(0);
  });

  test('from before --since', async () => {
    using app = project({ staging: CHECKED });
    const before = String(Math.floor(Date.now() / 1000));
    await app.cli(callDeploy('v1'));
    expect(await app.cli(['wait', '--since', new Date().toISOString()])).toMatchObject(
      failure('No deployment'),
    );
    for (const since of [before, '1h'])
      expect((await app.cli(['wait', '--since', since], { CI_JOB_ID: '9' })).code).toBe(0);
    for (const since of ['', 'yesterday', '2026-01-02', '30'])
      expect(await app.cli(['wait', `--since=${since}`])).toMatchObject(failure('is not a time'));
  });

  test('when a later call was refused or is waiting, though a dry run does not count', async () => {
    using app = project({ staging: CHECKED });
    await app.cli(callDeploy('v1'));
    await app.cli(callDeploy('v2', '--dry-run'));
    expect((await app.cli(WAIT)).code).toBe(0);
    await app.cli(callDeploy('v9'));
    expect(await app.cli(WAIT)).toMatchObject(failure('started no deployment'));
    await app.cli(callDeploy('v1'));
    app.configure({ staging: { ...CHECKED, protect: 'confirm' } });
    await app.cli(callDeploy('v2'));
    expect(await app.cli(WAIT)).toMatchObject(failure('started no deployment'));
  });
});

describe('on a fresh runner', () => {
  test('with no `current`, `check` and the dry run warn that there is nothing to go back to', async () => {
    using app = project({ staging: { ...CHECKED, current: undefined } });
    for (const args of [['check'], callDeploy('v2', '--dry-run')])
      expect((await app.cli(args)).text).toMatch(/nothing to go back to.*Add a `current` command/);
    await app.cli(callDeploy('v1'));
    expect((await app.cli(callDeploy('v2', '--dry-run'))).text).not.toContain('nothing to go back to');
  });

  test('with `current` and the whole history, a broken release goes back', async () => {
    const staging = {
      driver: 'command',
      deploy: 'git show "$DEPLOY_COMMIT:app.txt" > ../served && echo "$DEPLOY_COMMIT" > ../live',
      current: 'cat ../live 2>/dev/null || true',
      health: { command: '! grep v4 ../served', timeout: '200ms' },
    };
    using app = project({ staging });
    await using first = await app.connect();
    await deployAll(first, ['v1']);
    await using fresh = await app.connect(app.shallowClone());
    const dryRun = async () => (await fresh.call('deploy', { ...STAGING, dry_run: true })).text;
    expect(await dryRun()).toContain('whose commit is not in this clone');
    app.git('-C', '../clone', 'fetch', '-q', '--unshallow');
    expect(await dryRun()).not.toContain('If it fails');
    expect((await fresh.call('deploy', STAGING)).outcome).toMatchObject({
      status: 'rolled_back',
      verified: true,
    });
    expect(app.read('../served')).toBe('v1');
  });
});

test('`check` names each script that could not be run, and the local ledger once', async () => {
  using app = project({
    staging: { ...CHECKED, deploy: 'make && ./gone.sh now', rollback: 'sh app.txt', current: './plain.sh' },
    production: { ...CHECKED, deploy: 'ship.sh' },
    servers: { driver: 'release', path: '../srv', build: './ship.sh', restart: './plain.sh' },
  });
  app.write('plain.sh');
  chmodSync(join(app.dir, 'plain.sh'), 0o644);
  const { code, text } = await app.cli(['check']);
  expect([code, text.match(/`\w+` runs \S+, which is \w+ ?\w*/g)]).toEqual([
    0,
    [
      '`deploy` runs ./gone.sh, which is missing',
      '`current` runs ./plain.sh, which is not executable',
      '`deploy` runs ship.sh, which is not on',
      '`restart` runs ./plain.sh, which is missing from',
    ],
  ]);
  expect(text.match(/are local/g)).toHaveLength(1);
});
