import { Database } from 'bun:sqlite';
import { expect, test } from 'bun:test';
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from '@askfirst/core/testing';
import { Pace } from '../disk/pace.ts';
import released from '../fixtures/released-0.1.0.json';
import { moves, plant, sandbox, YES } from '../fixtures/sandbox.ts';
import { MIGRATIONS } from '../migrations.ts';
import { deleteTerms } from '../wording/terms.ts';
import { History } from './history.ts';
import { Operations } from './operations.ts';

const stateDir = (box) => join(box.stateHome, 'askfirst/safe-ops');
const listed = async (client) => (await client.run('list_operations')).operations;
const loseStore = (box) => {
  for (const name of readdirSync(stateDir(box)))
    if (name.startsWith('store.db')) rmSync(join(stateDir(box), name));
};

/** Lays out the trash and the table that the first release wrote after four deletions. */
async function plantReleased(box) {
  const { tables, rows, trash } = JSON.parse(JSON.stringify(released).replaceAll('/HOME', box.home));
  const old = { name: 'safe-ops', version: '0.1.0', migrations: [tables.join(';')], setup: () => ({}) };
  await using client = await connect(old, { stateHome: box.stateHome });
  const sql = await client.host.store();
  await sql`INSERT INTO safe_ops_operations ${sql(rows)}`;
  plant(join(stateDir(box), 'trash'), trash);
  chmodSync(join(stateDir(box), 'trash'), 0o700);
  box.plant(['a.log', 'back.txt']);
}

test('the first migration is the one that was released', () => {
  const words = (text) => text.split(/[\s;]+/).filter(Boolean);
  expect(words(MIGRATIONS[0])).toEqual(words(released.tables.join(' ')));
});

test.each([
  ['with its table', false],
  ['without its table', true],
])('the trash of the first release opens whole, %s', async (_name, isLost) => {
  using box = sandbox();
  await plantReleased(box);
  if (isLost) loseStore(box);
  await using client = await box.connect();
  const operations = await listed(client);
  const counts = operations.map(({ deleted, restored, restorable, note }) => [
    deleted,
    restored,
    restorable,
    note ?? 0,
  ]);
  if (isLost)
    expect(counts.sort()).toEqual([
      [1, 0, 1, 0],
      [2, 0, 2, 0],
    ]);
  else
    expect(counts).toEqual([
      [1, 1, 0, 0],
      [1, 0, 0, 0],
      [1, 0, 1, 0],
      [3, 1, 2, 0],
    ]);
  const [folder, logs] = [1, 2].map(
    (count) => operations.find(({ restorable }) => restorable === count).operation,
  );
  expect((await client.run('restore_files', { operation: logs })).status).toBe('restored');
  expect(Object.values(box.contents())).toHaveLength(4);
  expect(await Bun.file(box.at('café\n.log')).text()).toBe('café\n.log');
  client.answer(YES);
  expect(await client.run('empty_trash', { operation: folder })).toMatchObject({ files: 2, failed: [] });
  expect(readdirSync(join(stateDir(box), 'trash'))).toEqual([]);
});

test('a plan of the first release keeps its question, so that its approval stands', () => {
  expect(deleteTerms(released.plan.data, false).message).toBe(released.plan.question);
});

test('after the store is lost, deletions and moves are adopted with their reasons and owners', async () => {
  using box = sandbox(['a', 'b', 'c']);
  await using first = await box.connect();
  const deletion = await first.remove({ paths: ['a'] });
  const move = await first.move({ moves: moves('b>c', 'c>b') });
  await first.close();
  loseStore(box);
  expect((await box.cli(['undo'])).code).toBe(0);
  expect(box.contents()).toEqual({ b: 'b', c: 'c' });
  await using client = await box.connect();
  expect(await listed(client)).toMatchObject([
    { operation: move.operation, kind: 'move', restored: 2 },
    {
      operation: deletion.operation,
      status: 'completed',
      reason: 'tidying up',
      restorable: 1,
      adopted: true,
    },
  ]);
  const sql = await client.host.store();
  await sql`DELETE FROM safe_ops_operations`;
  const history = new History(new Operations(client.host), client.host, [box.home]);
  const find = (name) => history.find(deletion.operation, { name, authenticated: true }, new Pace());
  await expect(find('someone else')).rejects.toThrow('There is no operation');
  expect((await find((await client.audit()).at(-1).user)).deleted).toBe(1);
  await sql`DELETE FROM safe_ops_operations`;
  client.answer(YES);
  expect((await client.run('empty_trash')).files).toBe(1);
});

test('a trash that is not private, or whose journal names a protected path, is not adopted', async () => {
  using box = sandbox();
  const journal = (path) => JSON.stringify({ version: 1, directory: box.dir, entries: [[path, 1]] });
  for (const [index, path] of ['fine', '.git/hooks/x', '../x'].entries())
    plant(box.at(`.safe-ops-trash/op-000000000${index}`), { '1.json': journal(path), '1/0': 'x' });
  await using client = await box.connect({ options: { root: [box.dir] } });
  chmodSync(box.at('.safe-ops-trash'), 0o755);
  expect(await listed(client)).toEqual([]);
  chmodSync(box.at('.safe-ops-trash'), 0o700);
  expect((await listed(client)).map(({ sample }) => sample)).toEqual([['fine']]);
});

test("the store itself picks out one user's operations, and those in the trash, by an index", async () => {
  using box = sandbox(['a', 'b']);
  await using client = await box.connect();
  const { operation } = await client.remove({ paths: ['a'] });
  await client.run('restore_files', { operation });
  const held = await client.remove({ paths: ['b'] });
  const sql = await client.host.store();
  // Reading any of these rows would throw.
  await sql`
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
    INSERT INTO safe_ops_operations (id, owner, status, details, started_at, heard_at, in_trash)
    SELECT 'op-' || i, 'other', 'completed', 'not JSON', i, 0, 0 FROM n`;
  const ids = async (filter) =>
    (await Array.fromAsync(new Operations(client.host).newestFirst(filter))).map(({ id }) => id);
  expect(await ids({ user: { name: 'new', authenticated: true } })).toEqual([]);
  expect(await ids({ inTrash: true })).toEqual([held.operation]);
  using store = new Database(join(stateDir(box), 'store.db'), { readonly: true });
  for (const condition of ["owner = 'new'", 'in_trash = 1']) {
    const query = `SELECT * FROM safe_ops_operations WHERE (started_at, id) < (9, '') AND ${condition} ORDER BY started_at DESC, id DESC`;
    expect(store.query(`EXPLAIN QUERY PLAN ${query}`).all()).toMatchObject([
      { detail: expect.stringMatching(/SEARCH.*(owner|trash)/) },
    ]);
  }
});

test('a state folder in a work tree is passed over for a trash that git clean cannot reach', async () => {
  using box = sandbox(['repo/a.log']);
  box.git('repo', 'init');
  mkdirSync(box.at('repo/state'));
  const options = { stateHome: box.at('repo/state'), options: { root: [box.at('repo')] } };
  await using client = await box.connect(options);
  const { operation } = await client.remove({ directory: box.at('repo'), pattern: '*.log' });
  expect(client.questions[0].message).not.toContain('git clean');
  await client.close();
  box.git('repo', 'clean', '-xfd');
  await using later = await box.connect(options);
  await later.run('restore_files', { operation });
  expect([existsSync(box.at('repo/a.log')), readdirSync(box.dir)]).toEqual([true, ['repo']]);
});

test("two stores that share a trash leave each other's operations alone, until one is lost", async () => {
  using box = sandbox(['a', 'b']);
  // A state folder in a work tree is no place for a trash, so both use the one in the root.
  mkdirSync(join(box.home, 'states'));
  box.git('../states', 'init');
  const [one, two] = ['one', 'two'].map((name) => join(box.home, 'states', name));
  await using first = await box.connect({ stateHome: one });
  await using second = await box.connect({ stateHome: two });
  const ofFirst = await first.remove({ paths: ['a'] });
  const ofSecond = await second.remove({ paths: ['b'] });
  expect(readdirSync(join(box.home, '.safe-ops-trash'))).toHaveLength(2);
  expect(await listed(first)).toMatchObject([{ operation: ofFirst.operation }]);
  await expect(second.run('restore_files', { operation: ofFirst.operation })).rejects.toThrow('no operation');
  first.answer(YES);
  expect((await first.run('empty_trash')).files).toBe(1);

  await second.close();
  rmSync(two, { recursive: true });
  expect((await first.run('restore_files', { operation: ofSecond.operation })).restored).toBe(1);
});

test('so do two stores in one state folder, unless a person names the operation', async () => {
  using box = sandbox(['a']);
  await using client = await box.connect();
  const { operation } = await client.remove();
  await (await client.host.store())`DELETE FROM safe_ops_operations`;
  const stateEnvironment = { SAFE_OPS_STORE: 'postgres://me@127.0.0.1/other' };
  const host = { stateDir: client.host.stateDir, store: client.host.store, stateEnvironment };
  const history = new History(new Operations(host), host, [box.home]);
  expect(await Array.fromAsync(history.newestFirst({}, new Pace()))).toEqual([]);
  await expect(history.find(operation, { name: 'me' }, new Pace())).rejects.toThrow('no operation');
  expect((await history.find(operation, undefined, new Pace())).deleted).toBe(1);
});
