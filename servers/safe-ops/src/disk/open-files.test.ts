import { expect, test } from 'bun:test';
import { closeSync, linkSync, openSync, truncateSync } from 'node:fs';
import { sandbox, YES } from '../fixtures/sandbox.ts';
import { askLsof } from './open-files.ts';

const BIG = 'x'.repeat(50_000);

/** A process that holds a file open until it is disposed of. */
function holding(path) {
  const file = openSync(path, 'r');
  const child = Bun.spawn(['sleep', '60'], { stdin: file });
  closeSync(file);
  return child;
}

const fits = (question) =>
  question.split('\n').length <= 4 && question.split('\n').every((line) => line.length <= 72);

test('both questions name the process that holds a file, and emptying counts only what is freed', async () => {
  using box = sandbox({ 'logs/app.log': BIG, 'logs/old.log': 'x'.repeat(1000), linked: BIG, sparse: '' });
  linkSync(box.at('linked'), `${box.home}/elsewhere`);
  truncateSync(box.at('sparse'), 1e9);
  await using holder = holding(box.at('logs/app.log'));
  await using client = await box.connect();
  await client.remove({ folders: true });
  client.answer(YES);
  const { bytes, text } = await client.run('empty_trash');
  const said = `logs/app.log is open in sleep, pid ${holder.pid}`;
  for (const { message } of client.questions)
    expect([message, fits(message)]).toEqual([expect.stringContaining(said), true]);
  expect(bytes).toBe(1000);
  expect(text).toContain(`50.0 kB is not freed until it is closed: ${said}`);
});

test('a permanent delete says what it has not freed, and the warning shares its line with that of git', async () => {
  using box = sandbox({ 'app.log': BIG, other: '' });
  box.git('.', 'init', '-q');
  await using holder = holding(box.at('app.log'));
  await using client = await box.connect();
  expect((await client.preview({ pattern: 'other' })).text).not.toContain('open');
  const { text } = await client.remove({ permanent: true });
  expect(text).toContain(`not freed until it is closed: app.log is open in sleep, pid ${holder.pid}`);
  const [{ message }] = client.questions;
  expect([message, fits(message)]).toEqual([expect.stringMatching(/2 untracked; 1 is open/), true]);
});

test('a copy that is open, or has a hard link elsewhere, wastes nothing', async () => {
  using box = sandbox({ oldest: BIG, open: BIG, linked: BIG, spare: BIG, pair: BIG });
  box.age('oldest', 9);
  linkSync(box.at('linked'), `${box.home}/elsewhere`);
  linkSync(box.at('pair'), box.at('pair too'));
  await using _holder = holding(box.at('open'));
  await using client = await box.connect();
  const found = await client.run('find_duplicates', { directory: box.dir });
  expect(found).toMatchObject({ wasted_bytes: 100_000, groups: [{ count: 5, wasted_bytes: 100_000 }] });
  expect(found.text).toContain('Deleting 2 of the copies would free nothing');
});

test.if(Bun.which('lsof') !== null)('lsof tells the same', async () => {
  using box = sandbox(['a b.log']);
  await using holder = holding(box.at('a b.log'));
  expect(await askLsof((path) => path.startsWith(box.dir))).toEqual([
    [box.at('a b.log'), `sleep, pid ${holder.pid}`],
  ]);
});
