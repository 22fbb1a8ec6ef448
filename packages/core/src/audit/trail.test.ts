import { Database } from 'bun:sqlite';
import { afterEach, expect, setSystemTime, test } from 'bun:test';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { until } from '../fixtures/http.ts';
import { cupboard, serverOf } from '../fixtures/servers.ts';
import { tool } from '../index.ts';
import { openState } from '../server/state.ts';
import { hashOf, ORIGIN } from '../store/chain.ts';
import { accept, connect, temporaryFolder } from '../testing/index.ts';
import { findPrunable, pruneTrail } from './prune.ts';
import { verifyTrail } from './verify.ts';

afterEach(() => setSystemTime());

const TOP = { shelf: 'top' };
const yes = accept({ confirm: true });
const DAY = 24 * 3_600_000;
const storeFile = (stateHome) => join(stateHome, 'askfirst/sample/store.db');

/** Five lines, a day apart. */
async function fiveLines() {
  const home = temporaryFolder();
  const state = openState(serverOf(), { stateHome: home.path });
  for (const day of [1, 2, 3, 4, 5]) {
    setSystemTime(day * DAY);
    await state.host.audit({ tool: 't', outcome: 'noted', summary: `day ${day}` });
  }
  const { store, audit } = state.services;
  const prune = async (before) =>
    pruneTrail(store, audit, await findPrunable(store, before), { user: 'root' }, async () => {});
  return {
    sql: await store.open(),
    host: state.host,
    prune,
    verify: (head?) => verifyTrail(store, head),
    [Symbol.asyncDispose]: () => state.close().then(home[Symbol.dispose]),
  };
}

test.each([
  ...[
    'caller',
    'tool',
    'outcome',
    'summary',
    'plan',
    'args',
    'reason',
    'approved_via',
    'approved_by',
    'plan_status',
    'details',
    'hash',
  ].map((column) => [`UPDATE askfirst_audit SET ${column} = 'x' WHERE seq >= 3`, /^Line 3, .* was changed/]),
  ['UPDATE askfirst_audit SET at = at + 1 WHERE seq = 3', /^Line 3, .* was changed/],
  ['UPDATE askfirst_audit SET hash = NULL', /^Line 1, .* no hash/],
  ['DELETE FROM askfirst_audit WHERE seq = 3', /^Line 3 was removed\./],
  ['DELETE FROM askfirst_audit WHERE seq < 3', /^Line 1 was removed, with all up to 2/],
  ['DELETE FROM askfirst_audit WHERE seq = 5', /^Line 5 was removed/],
])('%s is found', async (statement, fault) => {
  await using trail = await fiveLines();
  await trail.sql.unsafe(statement);
  expect((await trail.verify()).fault).toMatch(fault);
  await expect(trail.prune(9 * DAY)).rejects.toThrow('nothing was removed');
});

test('only a head that was kept elsewhere catches a chain that was rewritten whole', async () => {
  await using trail = await fiveLines();
  const { head } = await trail.verify();
  await trail.host.audit({ tool: 't', outcome: 'noted', summary: 'later' });
  expect(await trail.verify(head.hash)).toMatchObject({ lines: 6 });
  let { hash } = ORIGIN;
  for (const row of await trail.sql`SELECT * FROM askfirst_audit ORDER BY seq`) {
    hash = hashOf(hash, { ...row, summary: 'forged' });
    await trail.sql`UPDATE askfirst_audit SET summary = 'forged', hash = ${hash} WHERE seq = ${row.seq}`;
  }
  expect((await trail.verify()).fault).toMatch(/^Line 6, .* was changed/);
  await trail.sql`UPDATE askfirst_audit_head SET hash = ${hash}`;
  expect((await trail.verify()).fault).toBeUndefined();
  expect((await trail.verify(head.hash)).fault).toContain('rewritten or shortened');
});

test('a line with no hash stays outside the chain, and stops no other', async () => {
  await using trail = await fiveLines();
  await trail.sql`INSERT INTO askfirst_audit (at, caller, tool, outcome, summary) VALUES (1, 'a', 't', 'noted', '')`;
  await trail.host.audit({ tool: 't', outcome: 'noted', summary: 'later' });
  expect((await trail.verify()).fault).toMatch(/^Line 6, .* no hash/);
  await trail.sql`DELETE FROM askfirst_audit WHERE seq = 6`;
  expect(await trail.verify()).toMatchObject({ lines: 6 });
});

test('pruning during a check raises no alarm', async () => {
  await using trail = await fiveLines();
  let opened = 0;
  const slowStore = {
    async open() {
      if (++opened === 3) await trail.prune(2.5 * DAY);
      return trail.sql;
    },
  };
  expect(await verifyTrail(slowStore)).toMatchObject({ prunedThrough: 2 });
});

test('pruning leaves a checkpoint that verifies, again and again, and that covers no more than it removed', async () => {
  await using trail = await fiveLines();
  const { head } = await trail.verify();
  await trail.prune(2.5 * DAY);
  await trail.prune(3.5 * DAY);
  expect(await trail.verify(head.hash)).toMatchObject({ lines: 4, prunedThrough: 3 });
  await trail.sql`DELETE FROM askfirst_audit WHERE seq = 4`;
  expect((await trail.verify()).fault).toBe('Line 4 was removed.');
});

test('processes that write together make one chain', async () => {
  using home = temporaryFolder();
  const script = `
    const { openState } = await import(${JSON.stringify(join(import.meta.dir, '../server/state.ts'))});
    const { host } = openState({ name: 'sample', version: '1' }, { stateHome: ${JSON.stringify(home.path)} });
    await Promise.all(Array.from({ length: 25 }, () => host.audit({ tool: 't', outcome: 'noted', summary: '' })));`;
  await Promise.all([1, 2, 3].map(() => Bun.spawn([process.execPath, '-e', script]).exited));
  const state = openState(serverOf(), { stateHome: home.path });
  expect(await verifyTrail(state.services.store).finally(state.close)).toMatchObject({ lines: 75 });
});

test.each(['x', '"', '😀'])("a refused call's arguments are clipped, with a digest: %s", async (letter) => {
  using box = cupboard();
  await using client = await connect(box.server);
  const args = { junk: letter.repeat(100_000) };
  await client.call('empty', args);
  const [line] = await client.audit();
  expect(Buffer.byteLength(JSON.stringify(line.args))).toBeWithin(6000, 8001);
  expect(line.args.sha256).toBe(Bun.CryptoHasher.hash('sha256', JSON.stringify(args), 'hex'));
});

test.each(['', '-wal'])(
  'when store.db%s is removed under a server, it acts only with a record that can be read back',
  async (only) => {
    using box = cupboard();
    const remove = () => {
      for (const ending of only ? [only] : ['', '-wal', '-shm']) rmSync(storeFile(box.stateHome) + ending);
      return yes;
    };
    await using client = await connect(box.server, { stateHome: box.stateHome, answers: [remove] });
    const first = await client.call('empty', TOP).catch((error) => ({ isError: true, error }));
    if (first.isError) {
      expect(box.runs.applied).toBe(0);
      client.answer(yes);
      await client.call('empty', TOP);
    }
    expect(box.runs.applied).toBe(1);
    const script = `console.log(new (require('bun:sqlite').Database)(process.argv[1]).query('SELECT outcome FROM askfirst_audit').values().join())`;
    const outcomes = await Bun.$`${process.execPath} -e ${script} ${storeFile(box.stateHome)}`.text();
    expect(outcomes).toMatch(/replaced,.*started,succeeded/);
  },
);

test('a store that is removed during a run still gets its outcome', async () => {
  using home = temporaryFolder();
  const wipe = tool('wipe')
    .destructive()
    .run(() => {
      rmSync(join(home.path, 'askfirst'), { recursive: true });
      return 'wiped';
    });
  await using client = await connect(serverOf(wipe), { stateHome: home.path, answers: [yes] });
  await client.call('wipe');
  expect(await client.audit()).toContainEqual(
    expect.objectContaining({ outcome: 'succeeded', summary: 'wiped' }),
  );
});

test("a locked store holds up neither the event loop nor, once it is free, core's or a server's statements", async () => {
  using box = cupboard();
  const own = tool('own')
    .additive()
    .input({ n: z.int() })
    .run(async ({ n }) => {
      const sql = await client.host.store();
      await sql.begin((transaction) => [transaction`INSERT INTO own ${sql({ n })} ${sql`RETURNING n`}`]);
      return String(await sql`INSERT INTO own VALUES (${n + 1}) RETURNING n`.values());
    });
  const setup = async () => ({ tools: [...(await box.server.setup()).tools, own] });
  await using client = await connect(
    { ...box.server, setup, migrations: ['CREATE TABLE own (n INTEGER)'] },
    { stateHome: box.stateHome, answers: [yes] },
  );
  await client.host.store();
  using other = new Database(storeFile(box.stateHome));
  other.run('BEGIN IMMEDIATE');
  const calls = Promise.all([client.call('empty', TOP), client.call('own', { n: 1 })]);
  // This thread holds the lock, so a statement that blocked it would wait for ever, or fail.
  await Bun.sleep(200);
  await client.tools();
  expect(box.runs.applied).toBe(0);
  other.run('COMMIT');
  await until(() => box.runs.applied);
  expect((await calls).map(({ isError, text }) => [isError, text.slice(0, 1)])).toEqual([
    [false, '{'],
    [false, '2'],
  ]);
});
