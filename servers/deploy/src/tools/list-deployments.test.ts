import { expect, test } from 'bun:test';
import { CHECKED, deployAll, project, STAGING } from '../fixtures/project.ts';

test('it pages through the history, with the cause of a failure, and names a ledger that it cannot read', async () => {
  using app = project({ staging: CHECKED, production: { driver: 'release', path: '../srv' } });
  app.write('bad-v2');
  app.write('../srv/.safe-deploy/state/1', 'damaged');
  await using client = await app.connect();
  await deployAll(client, ['v1']);
  await client.call('deploy', { ...STAGING, version: 'v2', reason: 'New checkout page' });

  const { structuredContent: first, text } = await client.call('list_deployments', { limit: 1 });
  const cause = 'The health check did not pass in 200ms: its command exited with 1.';
  expect(first.deployments).toMatchObject([
    { version: 'v2', verified: false, restored_verified: true, cause, reason: 'New checkout page' },
  ]);
  expect(first.deployments[0]).not.toHaveProperty('approved_by');
  expect(text).toContain(`Cause: ${cause}`);
  expect(text).toContain('api in production could not be read');
  const rest = (await client.call('list_deployments', { ...STAGING, cursor: first.next_cursor }))
    .structuredContent;
  expect(rest).toEqual({
    deployments: [expect.objectContaining({ version: 'v1', verified: true })],
    notes: [],
  });
  for (const args of [{ environment: 'production' }, { environment: 'qa' }, { cursor: 'd-none' }])
    expect((await client.call('list_deployments', args)).isError).toBe(true);
});

test('`since` leaves out what started earlier', async () => {
  using app = project({ staging: CHECKED });
  await using client = await app.connect();
  await deployAll(client, ['v1']);
  const between = new Date().toISOString();
  await deployAll(client, ['v2']);
  const list = (since) => client.call('list_deployments', { since });
  const versions = async (since) =>
    (await list(since)).structuredContent.deployments.map(({ version }) => version);
  expect(await versions(between)).toEqual(['v2']);
  for (const since of ['1h', between.slice(0, 10)]) expect(await versions(since)).toEqual(['v2', 'v1']);
  expect((await list('2999-01-01')).text).toContain('Only those since 2999-01-01');
  expect((await list('yesterday')).text).toContain('`since` "yesterday" is not a time');
});
