import { expect, test } from 'bun:test';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { served, TOKENS, until } from '../fixtures/http.ts';
import { cupboard, serverOf } from '../fixtures/servers.ts';
import { tool } from '../index.ts';
import { accept, connect, spawn, temporaryFolder } from '../testing/index.ts';

const TOP = { shelf: 'top' };
const follower = { behaviour: 'cannot-ask', tasks: true };
const planOf = ({ text }) => /plan (\w+) waits/.exec(text)[1];

test('a plan that would wait becomes a task, which survives a restart and carries the result', async () => {
  using box = cupboard();
  const options = { ...follower, stateHome: box.stateHome };
  const before = await connect(box.server, options);
  const call = await before.call('empty', TOP);
  expect(await call.task.get()).toMatchObject({
    status: 'working',
    statusMessage: expect.stringContaining('sample approve'),
  });
  await before.close();
  await using after = await connect(box.server, options);
  await after.approve(planOf(call));
  expect((await after.task(call.task.id).result()).structuredContent).toEqual({
    status: 'deleted',
    count: 2,
  });
  expect((await after.call('empty', { plan: planOf(call) })).outcome.status).toBe('already_used');
});

test('it runs when approved, though nobody asks after it', async () => {
  using box = cupboard();
  await using client = await connect(box.server, follower);
  await client.approve(planOf(await client.call('empty', TOP)));
  await until(() => box.runs.applied);
  expect(box.files()).toEqual([]);
});

test.each([
  ['in turn', (tasks) => tasks[0].cancel().then(() => tasks[1].cancel())],
  ['together', (tasks) => Promise.all(tasks.map((task) => task.cancel()))],
])('a plan is withdrawn once both of its tasks are cancelled, %s', async (_how, cancel) => {
  using box = cupboard();
  await using client = await connect(box.server, follower);
  const calls = [await client.call('empty', TOP), await client.call('empty', TOP)];
  await cancel(calls.map(({ task }) => task));
  await expect(client.approve(planOf(calls[0]))).rejects.toThrow('withdrawn');
});

test('cancelling withdraws the plan, and a rejection is the result', async () => {
  using box = cupboard();
  await using client = await connect(box.server, follower);
  const [cancelled, rejected] = [
    await client.call('empty', TOP),
    await client.call('empty', { shelf: 'bottom' }),
  ];
  await cancelled.task.cancel();
  await client.reject(planOf(rejected), 'Not today');
  expect((await cancelled.task.get()).status).toBe('cancelled');
  await expect(client.approve(planOf(cancelled))).rejects.toThrow('Its caller withdrew it');
  expect(await rejected.task.result()).toMatchObject({
    outcome: { status: 'rejected' },
    text: expect.stringContaining('Not today'),
  });
  expect((await client.audit()).slice(2)).toMatchObject([
    { outcome: 'withdrawn', approver: undefined },
    { outcome: 'rejected' },
  ]);
});

test("a task is its user's alone, and an answer to it approves nothing that a form could not", async () => {
  using box = cupboard(() => ({ message: 'Delete?', secondPerson: true }));
  await using http = await served(box.server, {
    tokens: [...TOKENS, { ...TOKENS[2], user: 'alice', token: 'looking-0123456789abcdefghij' }],
  });
  const [alice, bob, looking] = await Promise.all(
    ['alice', 'bob', 'looking'].map((user) => http.client({ user, tasks: true })),
  );
  const { task } = await alice.call('empty', TOP);
  await expect(bob.task(task.id).get()).rejects.toMatchObject({ code: -32602 });
  await expect(bob.task(task.id).cancel()).rejects.toMatchObject({ code: -32602 });
  await expect(looking.task(task.id).cancel()).rejects.toThrow('may only read');
  const inputResponses = { confirmation: accept({ confirm: true }), approval: accept() };
  await alice.request('tasks/update', { taskId: task.id, inputResponses });
  expect([(await task.get()).status, box.runs.applied]).toEqual(['working', 0]);
});

test('a .task() tool is a job for such a client, and an ordinary call for others', async () => {
  const greet = tool('greet')
    .readOnly()
    .task()
    .run(async (_args, ctx) => `Hello, ${(await ctx.ask.text('Name?')).value}`);
  using home = temporaryFolder();
  const answers = [accept({ answer: 'Ada' })];
  await using plain = await connect(serverOf(greet), { answers });
  expect(await plain.call('greet')).toMatchObject({ text: 'Hello, Ada' });
  await using first = await connect(serverOf(greet), { stateHome: home.path, tasks: true });
  await using replica = await connect(serverOf(greet), { stateHome: home.path, tasks: true, answers });
  const { task } = await first.call('greet');
  expect((await replica.task(task.id).result()).text).toBe('Hello, Ada');
});

test("a destructive job is confirmed through its task, with a form's trust, and runs once", async () => {
  let runs = 0;
  const drop = tool('drop')
    .destructive()
    .task()
    .run(() => `run ${++runs}`);
  await using client = await connect(serverOf(drop), { tasks: true });
  const { task } = await client.call('drop');
  await until(async () => (await task.get()).status === 'input_required');
  const answer = { taskId: task.id, inputResponses: { confirmation: accept({ confirm: true }) } };
  await Promise.all([1, 2, 3].map(() => client.request('tasks/update', answer)));
  expect((await task.result()).text).toBe('run 1');
  expect(await client.audit()).toMatchObject([{ outcome: 'started', via: 'form' }, { outcome: 'succeeded' }]);
});

test('a job reports its progress, and is cancelled from another replica', async () => {
  using home = temporaryFolder();
  const slow = tool('slow')
    .readOnly()
    .task()
    .run((_args, { progress, signal }) => {
      progress(1, 3);
      return sleep(60_000, 'finished', { signal });
    });
  const options = { stateHome: home.path, tasks: true };
  await using one = await connect(serverOf(slow), options);
  await using two = await connect(serverOf(slow), options);
  const task = two.task((await one.call('slow')).task.id);
  await until(async () => (await task.get()).statusMessage === '1 of 3 done');
  await task.cancel();
  await expect(task.result()).rejects.toThrow('cancelled');
});

test('a job whose process died ends with an error that says so, and is not run again', async () => {
  using home = temporaryFolder();
  const main = join(home.path, 'main.ts');
  const from = (path) => JSON.stringify(join(import.meta.dir, path));
  writeFileSync(
    main,
    `import { appendFileSync } from 'node:fs';
     import { defineServer, tool } from ${from('../index.ts')};
     import { serveStdio } from ${from('../runtime.ts')};
     const stuck = tool('stuck').additive().task().run(() => new Promise(() => appendFileSync('runs', 'x')));
     serveStdio(defineServer({ name: 'jobs', version: '1', setup: () => ({ tools: [stuck] }) }));`,
  );
  const options = { tasks: true, cwd: home.path, env: { XDG_STATE_HOME: home.path } };
  await using doomed = await spawn(main, options);
  const { task } = await doomed.call('stuck');
  await until(() => Bun.file(join(home.path, 'runs')).size);
  process.kill(doomed.pid, 'SIGKILL');
  await using next = await spawn(main, options);
  await expect(next.task(task.id).result()).rejects.toThrow(/died.*is not run again/);
  expect(await Bun.file(join(home.path, 'runs')).text()).toBe('x');
});
