import { afterAll, beforeAll, expect, test } from 'bun:test';
import { findPrunable, pruneTrail } from '../audit/prune.ts';
import { verifyTrail } from '../audit/verify.ts';
import { checkRetries, checkTeamInbox, team, waitingAfter } from '../fixtures/editing.ts';
import { until } from '../fixtures/http.ts';
import { checkIsolation } from '../fixtures/isolation.ts';
import { playModel, RECORDED } from '../fixtures/model.ts';
import { cluster } from '../fixtures/postgres.ts';
import { cupboard, serverOf } from '../fixtures/servers.ts';
import { checkOwnTransactions, checkWaitingTransaction, WAITING } from '../fixtures/transactions.ts';
import { tool } from '../index.ts';
import { openState } from '../server/state.ts';
import { accept, connect, temporaryFolder } from '../testing/index.ts';
import { pruneRecords } from './upkeep.ts';

let postgres: Awaited<ReturnType<typeof cluster>>;
beforeAll(async () => {
  postgres = await cluster();
});
afterAll(() => postgres?.close());

test('in random orders of events, nothing runs twice or unapproved, and every status has its line', async () => {
  const reached = new Set();
  for (const seed of [1, 2, 3, 4]) {
    using home = temporaryFolder();
    const store = await postgres.database();
    for (const status of await playModel(seed, 150, { stateHome: home.path, store })) reached.add(status);
  }
  expect([...reached].sort()).toEqual(RECORDED);
});

test('replicas that write together make one chain, which can be filtered and pruned', async () => {
  using box = cupboard();
  const settings = { stateHome: box.stateHome, store: await postgres.database() };
  const states = [1, 2, 3].map(() => openState(box.server, settings));
  const note = (index) =>
    states[index % 3].host.audit({ tool: `t${index % 2}`, outcome: 'noted', summary: `é\0${index}` });
  await Promise.all(Array.from({ length: 60 }, (_, index) => note(index)));
  const { store, audit } = states[0].services;
  expect(await verifyTrail(store)).toMatchObject({ lines: 60 });
  expect(await Array.fromAsync(audit.read({ tool: 't1', last: 7, since: 1 }))).toHaveLength(7);
  await pruneTrail(store, audit, await findPrunable(store, Date.now() + 1), { user: 'root' }, (sql) =>
    pruneRecords(sql, Date.now()),
  );
  expect(await verifyTrail(store)).toMatchObject({ lines: 1, prunedThrough: 60 });
  await Promise.all(states.map((state) => state.close()));
});

test('a task is made at one replica, approved at another and answered by a third', async () => {
  using box = cupboard();
  const settings = {
    stateHome: box.stateHome,
    store: await postgres.database(),
    tasks: true,
    runOnApproval: true,
  };
  await using one = await connect(box.server, { ...settings, answers: [accept()] });
  await using two = await connect(box.server, settings);
  await using three = await connect(box.server, settings);
  const { task, text } = await one.call('empty', { shelf: 'top' });
  await two.approve(/plan (\w+) waits/.exec(text)[1]);
  expect((await three.task(task.id).result()).structuredContent).toEqual({ status: 'deleted', count: 2 });
  expect(box.runs.applied).toBe(1);
});

test("no call sees or joins another's transaction", async () =>
  checkIsolation({ store: await postgres.database() }));

test("a question cannot leave a server's transaction open, and what is kept in one can be undone", async () =>
  checkOwnTransactions({ store: await postgres.database() }));

test.each(Object.keys(WAITING))('a transaction that waits for a question %s is rolled back', async (how) =>
  checkWaitingTransaction(how, { store: await postgres.database() }),
);

test("a team's pages decide on a batch, tell of its session, and find who decided", async () =>
  checkTeamInbox({ store: await postgres.database() }));

test('an agent that retries its writes in turn keeps its first plans', async () =>
  checkRetries({ store: await postgres.database() }));

test('a retry that waits for its first plan does not hold the trail, which a decision on that plan needs', async () => {
  await using at = await team({ store: await postgres.database() });
  await waitingAfter(at, ['/f=A', '/f=B', '/f=A']);
  const [, { id }] = await at.state.approvals.list();
  const sql = await at.state.services.store.open();
  const { retry } = await sql.begin(async (deciding) => {
    await deciding`UPDATE askfirst_plans SET status = status WHERE id = ${id}`;
    const call = at.planOf('edit', { path: '/f', to: 'B' });
    await until(async () => (await sql`SELECT 1 FROM pg_locks WHERE NOT granted`).length > 0);
    await deciding`SELECT 1 FROM askfirst_audit_head FOR UPDATE NOWAIT`;
    return { retry: call };
  });
  expect(await retry).toBe(id);
  expect(await waitingAfter(at, [])).toEqual(['/f=A', '/f=B']);
});

test('a plan with more items than memory holds is stored once when a question is still open at its confirmation', async () => {
  const change = tool('change')
    .destructive()
    .plan(async function* () {
      yield Array.from({ length: 30_000 }, (_item, value) => ({
        label: `The item with the number ${value}`,
        value,
      }));
    })
    .review((_data, _args, ctx) => void ctx.sample('Any risk?', { maxTokens: 1 }))
    .confirm(() => 'Go on?')
    .apply((_data, _args, ctx) => `Changed ${ctx.plan.count}.`);
  await using client = await connect(serverOf(change), {
    store: await postgres.database(),
    answers: [accept({ confirm: true })],
    sampling: () => 'No',
  });
  expect((await client.call('change')).text).toBe('Changed 30000.');
});
