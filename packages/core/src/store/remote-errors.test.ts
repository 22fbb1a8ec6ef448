import { Database } from 'bun:sqlite';
import { expect, spyOn, test } from 'bun:test';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { served } from '../fixtures/http.ts';
import { cupboard } from '../fixtures/servers.ts';

function run(dir, statement) {
  const database = new Database(join(dir, 'store.db'));
  database.run(statement);
  return database;
}

test.each([
  ['locked', (dir) => run(dir, 'BEGIN IMMEDIATE'), 'locked by another process'],
  ['without its trail', (dir) => run(dir, 'DROP TABLE askfirst_audit_head'), 'trail cannot be written'],
  ['from a newer release', (dir) => run(dir, 'UPDATE askfirst_versions SET version = 999'), 'cannot be used'],
  [
    'replaced by a file',
    (dir) => {
      rmSync(dir, { recursive: true });
      writeFileSync(dir, '');
    },
    'cannot be used',
  ],
])(
  'a store that is %s shows its place to the operator, and not to a remote caller',
  async (_how, spoil, said) => {
    using box = cupboard();
    using log = spyOn(console, 'error').mockImplementation(() => {});
    await using http = await served(box.server);
    const { store } = http.state.services;
    await store.open();
    using _held = spoil(store.dir);
    const client = await http.client({ behaviour: 'cannot-ask' });
    const result = await client.call('empty', { shelf: 'top' });
    expect(result.text).toContain(said);
    expect(JSON.stringify(result)).not.toContain(http.state.stateHome);
    expect(log.mock.calls.join()).toContain(store.dir);
  },
  30_000,
);

test('a database that is down is not named to a remote caller', async () => {
  using box = cupboard();
  using log = spyOn(console, 'error').mockImplementation(() => {});
  const gone = Bun.listen({ hostname: '127.0.0.1', port: 0, socket: { data() {} } });
  const store = `postgres://teamrole@127.0.0.1:${gone.port}/teamdb`;
  gone.stop();
  await using http = await served(box.server, { store });
  const { text } = await (await http.client({ behaviour: 'cannot-ask' })).call('empty', { shelf: 'top' });
  expect(text).toContain('cannot be used');
  expect(text).not.toMatch(/team|127\.0/);
  expect(log.mock.calls.join()).toContain(store);
}, 30_000);
