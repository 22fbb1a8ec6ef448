import { expect, test } from 'bun:test';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkIsolation } from '../fixtures/isolation.ts';
import { cupboard, serverOf } from '../fixtures/servers.ts';
import { tool } from '../index.ts';
import { accept, connect, temporaryFolder } from '../testing/index.ts';
import { Store } from './store.ts';

const notes = 'CREATE TABLE notes (text TEXT)';
const author = 'ALTER TABLE notes ADD COLUMN author TEXT';

async function withStore(home, migrations, work = async (_sql) => {}) {
  const store = new Store(home, 'sample', migrations);
  try {
    return await work(await store.open());
  } finally {
    await store.close();
  }
}

test('the store opens on first need, for its owner alone', async () => {
  using home = temporaryFolder();
  await using client = await connect(
    serverOf(
      tool('t')
        .readOnly()
        .run(() => 'ok'),
    ),
    { stateHome: home.path },
  );
  await client.call('t');
  const dir = join(home.path, 'askfirst/sample');
  expect(existsSync(dir)).toBe(false);
  await client.host.audit({ tool: 't', outcome: 'noted', summary: 'a\0b' });
  expect(statSync(dir).mode & 0o777).toBe(0o700);
  expect([...new Set(readdirSync(dir).map((name) => statSync(join(dir, name)).mode & 0o777))]).toEqual([
    0o600,
  ]);
  expect(await client.audit()).toMatchObject([{ outcome: 'noted', summary: 'a\\x00b' }]);
});

test('migrations keep data, and a failed one leaves nothing behind', async () => {
  using home = temporaryFolder();
  await withStore(home.path, [notes], (sql) => sql`INSERT INTO notes VALUES ('kept')`);
  await expect(withStore(home.path, [notes, author, 'NOT SQL'])).rejects.toThrow(
    /^Migration 3 of the server failed: .*syntax error.*Correct/,
  );
  const rows = await withStore(home.path, [notes, author], (sql) => sql`SELECT * FROM notes`);
  expect([...rows]).toEqual([{ text: 'kept', author: null }]);
});

test('a store from a newer release is refused, untouched', async () => {
  using home = temporaryFolder();
  await withStore(home.path, [notes, author]);
  const file = join(home.path, 'askfirst/sample/store.db');
  const before = readFileSync(file);
  await expect(withStore(home.path, [notes])).rejects.toThrow('newer release');
  expect(readFileSync(file).equals(before)).toBe(true);
});

test('processes that start together share one new store', async () => {
  using home = temporaryFolder();
  const script = `
    const { Store } = await import(${JSON.stringify(join(import.meta.dir, 'store.ts'))});
    const sql = await new Store(${JSON.stringify(home.path)}, 'sample', [${JSON.stringify(notes)}]).open();
    for (let i = 0; i < 20; i++) await sql\`INSERT INTO notes VALUES ('x')\`;`;
  const codes = await Promise.all(
    Array.from({ length: 6 }, () => Bun.spawn([process.execPath, '-e', script]).exited),
  );
  expect(codes).toEqual([0, 0, 0, 0, 0, 0]);
  expect(await withStore(home.path, [notes], (sql) => sql`SELECT * FROM notes`)).toHaveLength(120);
});

test('with no store, destructive tools refuse and harmless ones still ask', async () => {
  using place = cupboard();
  const { stateHome } = place;
  writeFileSync(stateHome, 'a file where the folder should be');
  await using changing = await connect(place.server, { stateHome });
  expect((await changing.call('empty', { shelf: 'top' })).text).toMatch(/cannot be opened.*Nothing changed/);
  const greet = tool('greet')
    .readOnly()
    .run(async (_args, ctx) => (await ctx.ask.text('Name?')).value);
  await using asking = await connect(serverOf(greet), { stateHome, answers: [accept({ answer: 'Ada' })] });
  expect((await asking.call('greet')).text).toBe('Ada');
});

test("no call sees or joins another's transaction", () => checkIsolation({}));
