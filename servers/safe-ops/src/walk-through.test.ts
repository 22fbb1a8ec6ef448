import { describe, expect, test } from 'bun:test';
import { rmSync } from 'node:fs';
import { accept, cancel, decline, spawn } from '@askfirst/core/testing';
import { CLIENTS } from '@askfirst/sdk1-client';
import { MAIN, many, sandbox, YES, yesAfter } from './fixtures/sandbox.ts';

const LOGS = [1, 2, 3, 4, 5].map((n) => `app_${n}.log`);
const ALL = [...LOGS, 'keep.txt'];
const DELETE = accept({ mode: 'delete' });

describe.each(CLIENTS)('with a %s client', (_label, options) => {
  test('it asks for the mode, then to confirm, then deletes those five and audits the reason', async () => {
    using box = sandbox(ALL);
    await using client = await box.connect({ ...options, answers: [DELETE, YES] });
    const result = await client.run('safe_delete_files', { directory: box.dir, pattern: '*.log' });
    expect(result).toMatchObject({
      status: 'deleted',
      matched: 5,
      deleted: 5,
      bytes: 45,
      sample: LOGS,
      failed: [],
    });
    expect(result.text).toContain('Space is freed only when the trash is emptied');
    expect(box.files()).toEqual(['keep.txt']);
    const [mode, confirmation] = client.questions;
    expect(mode.message).toMatch(/^Found 5 files.*app_1\.log/s);
    expect(JSON.stringify(mode.schema.properties.mode)).toMatch(/"delete".*"dry-run".*"cancel"/);
    expect(confirmation.schema.required).toEqual(['confirm', 'reason']);
    expect(confirmation.message).toContain('Space is freed only when the trash is emptied');
    expect(client.logs).toEqual([{ level: 'info', message: `Found 5 files in ${box.dir}` }]);
    expect(await client.audit()).toMatchObject([
      { outcome: 'started', reason: 'tidying up', via: 'form' },
      { outcome: 'succeeded', reason: 'tidying up', summary: expect.stringContaining(result.operation) },
    ]);
  });

  test('a dry run lists the first 20 and how many more, and changes nothing', async () => {
    using box = sandbox(many(27));
    await using client = await box.connect({ ...options, answers: [accept({ mode: 'dry-run' })] });
    const result = await client.run('safe_delete_files', { directory: box.dir });
    expect(result).toMatchObject({ status: 'dry_run', matched: 27, deleted: 0, more: 7 });
    expect(result.sample).toHaveLength(20);
    expect(result.text).toContain('… and 7 more');
    expect(box.files()).toHaveLength(27);
  });

  test.each([
    ['cancel as the mode', [accept({ mode: 'cancel' })], 'declined'],
    ['a declined mode', [decline()], 'declined'],
    ['a dismissed mode', [cancel()], 'waiting'],
    ['a declined confirmation', [DELETE, decline()], 'declined'],
    ['a dismissed confirmation', [DELETE, cancel()], 'waiting'],
    ['an empty confirmation', [DELETE, accept()], 'waiting'],
    ['confirm: false', [DELETE, accept({ confirm: false, reason: 'no' })], 'declined'],
    ['a blank reason', [DELETE, accept({ confirm: true, reason: ' ' })], 'waiting'],
  ])('%s deletes nothing', async (_name, answers, status) => {
    using box = sandbox(ALL);
    await using client = await box.connect({ ...options, answers });
    const result = await client.call('safe_delete_files', { directory: box.dir, pattern: '*.log' });
    expect(result).toMatchObject({
      isError: true,
      outcome: { status },
      text: expect.stringContaining('Nothing changed'),
    });
    expect(box.files()).toEqual(ALL);
  });

  test.each(['cannot-ask', 'cancels', 'accepts-empty'])(
    'a client that %s leaves a plan, which runs once it is approved',
    async (behaviour) => {
      using box = sandbox(ALL);
      await using client = await box.connect({ ...options, behaviour });
      const { outcome, text } = await client.call('safe_delete_files', {
        directory: box.dir,
        pattern: '*.log',
      });
      expect(text).toContain(`safe-ops approve ${outcome.plan}`);
      expect(box.files()).toEqual(ALL);
      await client.approve(outcome.plan, 'old logs');
      await client.run('safe_delete_files', { plan: outcome.plan });
      expect(box.files()).toEqual(['keep.txt']);
    },
  );

  test('a file created after the question survives, and each failure is warned of and reported', async () => {
    using box = sandbox(ALL);
    await using client = await box.connect(options);
    const meddle = yesAfter(() => {
      box.plant({ 'app_6.log': 'new', 'app_2.log': 'rewritten' });
      rmSync(box.at('app_4.log'));
    });
    const result = await client.remove({ pattern: '*.log' }, meddle);
    expect(client.questions).toHaveLength(1);
    expect(result).toMatchObject({ matched: 5, deleted: 3, failed_count: 2 });
    expect(result.failed).toEqual([
      { path: 'app_2.log', reason: 'it changed after it was listed' },
      { path: 'app_4.log', reason: 'it is no longer there' },
    ]);
    expect(client.logs.filter(({ level }) => level === 'warning')).toHaveLength(2);
    expect(box.files()).toEqual(['app_2.log', 'app_6.log', 'keep.txt']);
  });

  test('no match, a missing folder and a misspelt argument ask nothing and change nothing', async () => {
    using box = sandbox(ALL);
    await using client = await box.connect(options);
    const call = (args) => client.call('safe_delete_files', { directory: box.dir, ...args });
    expect((await call({ pattern: '*.tmp' })).structuredContent).toMatchObject({
      status: 'no_match',
      matched: 0,
    });
    expect(await call({ directory: box.at('gone') })).toMatchObject({
      isError: true,
      text: expect.stringContaining('does not exist'),
    });
    expect(await call({ glob: '*.log', mode: 'delete' })).toMatchObject({
      isError: true,
      text: expect.stringMatching(/glob.*pattern/s),
    });
    expect(box.files()).toEqual(ALL);
  });
});

test('the real process deletes over stdio, with ~/ expanded, and `undo` needs no agent', async () => {
  using box = sandbox(ALL);
  await using client = await spawn(MAIN, { env: box.env, answers: [DELETE, YES] });
  await client.call('safe_delete_files', { directory: '~/work', pattern: '*.log' });
  expect(box.files()).toEqual(['keep.txt']);
  expect(await box.cli(['undo'])).toMatchObject({
    code: 0,
    out: expect.stringContaining('Restored 5 items'),
  });
  expect(box.files()).toEqual(ALL);
  expect(await box.cli(['undo'])).toMatchObject({
    code: 1,
    text: expect.stringContaining('nothing to undo'),
  });
});

test('`call restore_files` exits with 1 until all is back', async () => {
  using box = sandbox(['a.log', 'b.log']);
  await using client = await box.connect();
  const { operation } = await client.remove({ pattern: '*.log' });
  const restore = () => box.cli(['call', 'restore_files', '--operation', operation]);
  box.plant(['a.log']);
  expect(await restore()).toMatchObject({ code: 1, out: expect.stringContaining('Restored 1 item') });
  expect(await restore()).toMatchObject({ code: 1, out: expect.stringContaining('Restored 0 items') });
  await Bun.file(box.at('a.log')).delete();
  expect((await restore()).code).toBe(0);
});
