import { expect, test } from 'bun:test';
import * as z from 'zod';
import { serverOf } from '../fixtures/servers.ts';
import { ToolError, tool } from '../index.ts';
import { accept, connect, temporaryFolder } from '../testing/index.ts';

const YES = accept({ confirm: true });

const wiping = (step, options, apply = () => 'Wiped.') =>
  serverOf(
    tool('wipe')
      .destructive()
      .input({ forGood: z.boolean().default(false) })
      .confirm(() => 'Wipe it?\nAll of it.')
      .undo(step, options)
      .apply(async (_plan, _args, ctx) => {
        await ctx.keepForUndo('replaced');
        await ctx.keepForUndo({ was: 1 });
        return apply();
      }),
  );

test('the question says that it can be undone, and the undo is a run in the trail that names its change', async () => {
  await using client = await connect(
    wiping(({ was }) => `It is ${was} again.`),
    { answers: [YES] },
  );
  const line = (await client.call('wipe')).outcome.undo;
  expect(client.questions[0].message).toBe('Wipe it? (can be undone)\nAll of it.');
  expect(await client.undo()).toEqual({ line, outcome: 'undone', summary: 'It is 1 again.', undoLine: 3 });
  expect(await client.audit()).toMatchObject([
    { line, tool: 'wipe', outcome: 'started' },
    { tool: 'wipe', outcome: 'succeeded' },
    { tool: 'undo', outcome: 'started', undoes: line, via: 'terminal' },
    { tool: 'undo', outcome: 'succeeded', undoes: line, ends: 3 },
  ]);
});

test('a call that `when` leaves out says so, and keeps nothing', async () => {
  const server = wiping(() => 'Back.', { when: (_plan, { forGood }) => !forGood });
  await using client = await connect(server, { answers: [YES] });
  await client.call('wipe', { forGood: true });
  expect(client.questions[0].message).toStartWith('Wipe it? (no undo)');
  expect(await client.undo(1)).toMatchObject({ outcome: 'refused' });
});

test('a call that kept nothing says so', async () => {
  const forgetful = tool('add')
    .additive()
    .undo(() => 'Back.')
    .run(() => 'Added.');
  await using client = await connect(serverOf(forgetful));
  expect((await client.call('add')).text).toContain('Nothing was kept');
});

test.each([false, true])('of racers on one store, one runs the undo (idempotent: %p)', async (idempotent) => {
  using home = temporaryFolder();
  let runs = 0;
  const server = wiping(() => Bun.sleep(20).then(() => `Run ${++runs}.`), { idempotent });
  await using one = await connect(server, { stateHome: home.path, answers: [YES] });
  await using other = await connect(server, { stateHome: home.path });
  await one.call('wipe');
  await Promise.all([one, other, one, other].map((client) => client.undo(1)));
  expect(await other.undo(1)).toMatchObject({ outcome: 'undone', summary: 'It was undone earlier.' });
  expect(runs).toBe(1);
});

const failing = (error) => () => Promise.reject(error);
const halfway = (_kept, ctx) => ctx.markPartial() ?? 'Half is back.';

test.each([
  ['failed', 'refused', failing(new Error('No.')), false],
  ['failed', 'failed', failing(new Error('No.')), true],
  ['failed', 'failed', failing(new ToolError('Not sent.', { sent: false })), false],
  ['partial', 'refused', halfway, false],
  ['partial', 'partial', halfway, true],
])('an undo that is %s says so, and the next try is %s', async (first, second, step, idempotent) => {
  await using client = await connect(wiping(step, { idempotent }), { answers: [YES] });
  await client.call('wipe');
  expect((await client.undo(1)).outcome).toBe(first);
  expect((await client.audit()).at(-1)).toMatchObject(
    first === 'partial' ? { outcome: 'succeeded', partial: true } : { outcome: 'failed' },
  );
  expect((await client.undo(1)).outcome).toBe(second);
});

test('a change is not undone while it runs, but can be once it has failed', async () => {
  let during = {};
  async function apply() {
    during = await client.undo(1);
    throw new Error('Half way.');
  }
  await using client = await connect(
    wiping(() => 'Back.', {}, apply),
    { answers: [YES] },
  );
  await client.call('wipe');
  expect(during).toMatchObject({ outcome: 'refused', summary: expect.stringContaining('still running') });
  expect((await client.undo(1)).outcome).toBe('undone');
});

test('a change that was never sent has nothing to undo', async () => {
  const server = wiping(() => 'Back.', {}, failing(new ToolError('Not sent.', { sent: false })));
  await using client = await connect(server, { answers: [YES] });
  await client.call('wipe');
  expect((await client.undo(1)).outcome).toBe('refused');
});

test('host.closeUndo ends an undo, once, with a line in the trail', async () => {
  await using client = await connect(
    wiping(() => 'Back.'),
    { answers: [YES] },
  );
  await client.call('wipe');
  const close = () => client.host.closeUndo(1, { outcome: 'gone', summary: 'The backup expired.' });
  expect([await close(), await close()]).toEqual([true, false]);
  expect((await client.audit()).slice(2)).toMatchObject([{ outcome: 'gone', undoes: 1 }]);
  expect((await client.undo(1)).outcome).toBe('refused');
});

test.each([
  [true, () => 'Wiped.'],
  [false, failing(new Error('Half way.'))],
])('an undo learns whether its call finished: %p', async (finished, apply) => {
  const server = wiping((_kept, ctx) => `${ctx.finished}`, {}, apply);
  await using client = await connect(server, { answers: [YES] });
  await client.call('wipe');
  expect((await client.undo(1)).summary).toBe(`${finished}`);
});

test('work that was handed over has not finished if its process dies', async () => {
  const worker = Bun.spawn(['sleep', '30']);
  const server = serverOf(
    tool('roll')
      .destructive()
      .confirm(() => 'Roll?')
      .undo((_kept, ctx) => `${ctx.finished}`)
      .apply(async (_plan, _args, ctx) => {
        await ctx.keepForUndo(1);
        await ctx.handOver(worker);
        return 'Started.';
      }),
  );
  await using client = await connect(server, { answers: [YES] });
  const line = (await client.call('roll')).outcome.undo;
  const during = await client.undo(line);
  worker.kill();
  await worker.exited;
  expect([during.outcome, (await client.undo(line)).summary]).toEqual(['refused', 'false']);
});
