import { Database } from 'bun:sqlite';
import { expect, test } from 'bun:test';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '../config/load.ts';
import { CHECKED, ended, PRODUCTION, project, STAGING } from '../fixtures/project.ts';
import { confirmationOf } from '../tools/question.ts';
import { start } from './start.ts';

/** A project as the first release left it: staging had v1, a failed v3 and v2, and production had v1. */
function releasedProject() {
  const production = { driver: 'release', path: '../srv', after: 'staging', health: CHECKED.health };
  const app = project({ staging: CHECKED, production });
  app.git('remote', 'add', 'origin', 'https://example.com/shop/api');
  const written = (name) =>
    readFileSync(join(import.meta.dir, '../fixtures/released', name), 'utf8')
      .replaceAll('ROOT_FOLDER', app.root)
      .replace(/COMMIT_OF_(v\d)/g, (_all, tag) => app.git('rev-parse', tag));
  const state = join(app.env.XDG_STATE_HOME, 'askfirst/safe-deploy');
  mkdirSync(state, { recursive: true, mode: 0o700 });
  using store = new Database(join(state, 'store.db'));
  store.run(written('store.sql'));
  store.run(
    `INSERT INTO askfirst_plans (id, tool, owner, status, options, args, parsed, data, created_at, expires_at)
     VALUES ('old', 'deploy', 'ci', 'open', '', '{}', '{}', ?, ?, ?)`,
    [JSON.stringify(JSON.parse(written('plan.json'))), Date.now(), Date.now() + 3_600_000],
  );
  app.write('live-staging', 'v2');
  app.write('../srv/.safe-deploy/state/2', written('ledger.json'));
  app.write('../srv/releases/000001-old/.safe-deploy-version', `v1 ${app.git('rev-parse', 'v1')}`);
  Bun.spawnSync(['ln', '-s', 'releases/000001-old', join(app.root, 'srv/current')]);
  return app;
}

test('the ledgers and tables of the first release open whole', async () => {
  using app = releasedProject();
  await using client = await app.connect();
  const list = async () => (await client.call('list_deployments')).structuredContent.deployments;
  const before = await list();
  expect(before).toMatchObject([
    { ...PRODUCTION, version: 'v1', status: 'succeeded', verified: true, by: 'ci' },
    { ...STAGING, version: 'v2', from: 'v1', reason: 'New checkout page' },
    { version: 'v3', status: 'rolled_back', verified: false, restored: 'v1', restored_verified: true },
    { version: 'v1', commit: app.git('rev-parse', 'v1') },
  ]);
  expect((await client.call('deployment_status', { id: before[2].id })).text).toContain('shipping v3');
  expect(await app.cli(['wait', '--since', '1000000000'])).toMatchObject({
    code: 0,
    text: expect.stringContaining(before[1].id),
  });
  expect((await client.call('rollback', STAGING)).structuredContent.version).toBe('v1');
  expect((await list()).slice(1)).toEqual(before);
});

test('a plan of the first release asks the same question and runs, unless its tag has moved', async () => {
  using app = releasedProject();
  await using client = await app.connect();
  const [{ data }] = await (await client.host.store())`SELECT data FROM askfirst_plans WHERE id = 'old'`;
  const plan = { ...JSON.parse(data), configDigest: loadConfig(app.config).digest };
  expect(confirmationOf(plan, client.host).message).toBe(
    'Deploy api to production?\nFrom v1 to v2.\n1 new commit.',
  );
  const consent = {
    user: { name: 'ci' },
    approval: { via: 'terminal', by: 'ci' },
    plan: { id: 'old' },
    signal: new AbortController().signal,
    handOver: async () => {},
  };
  const run = () => start({ file: app.config, host: client.host }, plan, consent);
  app.git('tag', '-f', 'v2', 'v4');
  await expect(run()).rejects.toThrow('The tag v2 moved');
  app.git('tag', '-f', 'v2', plan.version.commit);
  expect((await ended(client, (await run()).id)).status).toBe('succeeded');
});
