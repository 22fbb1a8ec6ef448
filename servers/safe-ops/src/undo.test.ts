import { expect, test } from 'bun:test';
import { rmSync } from 'node:fs';
import { moves, sandbox, YES } from './fixtures/sandbox.ts';

const listed = async (box) => JSON.parse((await box.cli(['undo', '--list', '--json'])).out);

test('a move and a deletion are undone by their lines, newest first', async () => {
  using box = sandbox(['a']);
  await using client = await box.connect();
  await client.move({ moves: moves('a>b') });
  await client.remove({ paths: ['b'] });
  for (const { message } of client.questions) expect(message).toMatch(/^.{1,56} \(can be undone\)\n/);
  const lines = (await listed(box)).map(({ line }) => String(line));
  expect((await box.cli(['undo', ...lines.toReversed(), '--yes'])).code).toBe(0);
  expect(box.files()).toEqual(['a']);
});

test('an undo that meets a taken name says so, and can be tried again', async () => {
  using box = sandbox(['a', 'b']);
  await using client = await box.connect();
  await client.remove({ paths: ['a', 'b'] });
  box.plant({ a: 'new' });
  expect(await box.cli(['undo', '--session', '--yes'])).toMatchObject({
    code: 3,
    out: expect.stringContaining('partial'),
  });
  rmSync(box.at('a'));
  expect((await box.cli(['undo', '--session', '--yes'])).code).toBe(0);
  expect(box.contents()).toEqual({ a: 'a', b: 'b' });
});

test('the list follows restore_files, undo by operation and empty_trash, and has no permanent delete', async () => {
  using box = sandbox(['a', 'b', 'c', 'd', 'e', 'f']);
  await using client = await box.connect();
  const remove = async (...paths) => (await client.remove({ paths })).operation;
  await client.run('restore_files', { operation: await remove('a') });
  await box.cli(['undo', await remove('b')]);
  await client.run('restore_files', { operation: await remove('c', 'd'), paths: ['c'] });
  await remove('e');
  await client.remove({ paths: ['f'], permanent: true });
  const statuses = async () => (await listed(box)).map(({ status }) => status).reverse();
  expect(await statuses()).toEqual(['undone', 'undone', 'standing', 'standing']);
  client.answer(YES);
  await client.run('empty_trash');
  expect(await statuses()).toEqual(['undone', 'undone', 'partial', 'gone']);
});
