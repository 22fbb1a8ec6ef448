import { expect, test } from 'bun:test';
import { readdirSync } from 'node:fs';
import * as z from 'zod';
import { serverOf } from '../fixtures/servers.ts';
import { ToolError, tool } from '../index.ts';
import { accept, connect, temporaryFolder } from '../testing/index.ts';

const add = tool('add').additive().input({ text: z.string().optional() });
const outcomes = async (client) => (await client.audit()).map(({ outcome }) => outcome);

test('its line is in the trail before the handler runs, and its ending after', async () => {
  await using client = await connect(serverOf(add.run(async () => `${await outcomes(client)}`)));
  expect((await client.call('add', { text: 'milk' })).text).toBe('started');
  expect(await client.audit()).toMatchObject([
    { tool: 'add', outcome: 'started', via: 'waived', args: { text: 'milk' }, session: expect.any(String) },
    { tool: 'add', outcome: 'succeeded', ends: 1 },
  ]);
});

test('an error is an ending too, and arguments that are refused start nothing', async () => {
  const failing = add.run(() => Promise.reject(new ToolError('Taken.', { status: 'taken' })));
  await using client = await connect(serverOf(failing));
  await client.call('add', { text: [] });
  expect(await client.call('add')).toMatchObject({ text: 'Taken.', outcome: { status: 'taken' } });
  expect(await outcomes(client)).toEqual(['started', 'failed']);
});

test('if the trail cannot be written, nothing is added', async () => {
  let runs = 0;
  await using client = await connect(serverOf(add.run(() => `${++runs}`)));
  await (await client.host.store())`DELETE FROM askfirst_audit_head`;
  expect((await client.call('add')).text).toContain('Nothing changed');
  expect(runs).toBe(0);
});

test.each(['2026-07-28', '2025-11-25'])(
  'on %s it can still ask, and each round has an ending',
  async (revision) => {
    const asking = add.run(async (_args, ctx) => (await ctx.ask.text('What?')).value);
    await using client = await connect(serverOf(asking), { revision, answers: [accept({ answer: 'Milk' })] });
    expect((await client.call('add')).text).toBe('Milk');
    expect(await outcomes(client)).toEqual(['started', 'asked', 'started', 'succeeded']);
  },
);

test('a question that it does not wait for never runs it twice', async () => {
  let runs = 0;
  const hasty = add.run((_args, ctx) => void ctx.ask.text('What?') ?? `${++runs}`);
  await using client = await connect(serverOf(hasty));
  expect((await client.call('add')).text).toBe('1');
});

test('no store is opened until something is added', async () => {
  using home = temporaryFolder();
  const read = tool('read')
    .readOnly()
    .timeout('1m')
    .run(() => 'Read.');
  await using client = await connect(
    serverOf(
      read,
      add.run(() => 'Added.'),
    ),
    { stateHome: home.path },
  );
  await client.call('read');
  expect(readdirSync(home.path)).toEqual([]);
  await client.call('add');
  expect(readdirSync(home.path)).toEqual(['askfirst']);
});
