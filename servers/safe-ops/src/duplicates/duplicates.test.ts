import { describe, expect, test } from 'bun:test';
import { linkSync, renameSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { Cursor } from '../disk/cursor.ts';
import { Folder } from '../disk/folder.ts';
import { Pace } from '../disk/pace.ts';
import { many, sandbox, yesAfter } from '../fixtures/sandbox.ts';
import { fileFingerprint } from '../select/entry.ts';
import { Remover } from '../trash/remover.ts';
import { compareWithKept } from './kept.ts';

const BIG = 'x'.repeat(300_000);
const find = (client, box, args = {}) => client.run('find_duplicates', { directory: box.dir, ...args });
const pathsOf = ({ groups }) => groups.map(({ files }) => files.map(({ path }) => path));

test('groups come by the space that they waste, and links and empty files are no duplicates', async () => {
  using box = sandbox({
    ...{ big1: `${BIG}1`, 'sub/big2': `${BIG}1`, 'differs at the end': `${BIG}2` },
    ...{ s1: 'abc', s2: 'abc', s3: 'abc', other: 'abd', alone: 'alone', empty1: '', empty2: '' },
    ...{ '.ssh/s': 'abc', '.hidden': 'abc' },
  });
  linkSync(box.at('alone'), box.at('alone too'));
  linkSync(box.at('s1'), box.at('s1 too'));
  symlinkSync('other', box.at('abc'));
  await using client = await box.connect({ readOnly: true });
  const result = await find(client, box);
  expect(pathsOf(result)).toEqual([
    ['big1', 'sub/big2'],
    ['s1', 's2', 's3'],
  ]);
  expect(result).toMatchObject({ group_count: 2, duplicate_count: 3, wasted_bytes: 300_007, skipped: [] });
  expect(result.text).toContain('s1 (hard-linked as s1 too)');
  expect(pathsOf(await find(client, box, { larger_than: '1kB', exclude: ['sub'] }))).toEqual([]);
  await expect(find(client, box, { directory: box.at('.ssh') })).rejects.toThrow('is protected');
});

test('a result is paged without another search, even within a group, and reports progress', async () => {
  using box = sandbox(
    Object.fromEntries(many(1200).map((name, n) => [name, n < 900 ? 'same' : `${n >> 1}`])),
  );
  await using client = await box.connect();
  let page = await find(client, box, { limit: 100 });
  const seen = pathsOf(page).flat();
  rmSync(box.dir, { recursive: true });
  while (page.next_cursor) {
    page = await client.run('find_duplicates', { cursor: page.next_cursor, limit: 100 });
    expect(JSON.stringify(page.groups).length).toBeLessThan(25_000);
    seen.push(...pathsOf(page).flat());
  }
  expect(seen.sort()).toEqual(many(1200).sort());
  expect(client.progress.map(({ message }) => message)).toContain('Searching');
  await expect(client.run('find_duplicates', { cursor: 'dup-0:0' })).rejects.toThrow(
    'Call find_duplicates again',
  );
});

test.each([
  [{}, 'the oldest', ['deep/old']],
  [{ keep: 'newest' }, 'the newest', ['deep/new']],
  [{ keep: 'shortest_path' }, 'the shortest path', ['mid', 'mid too']],
  [{ exclude: ['new'] }, 'the oldest', ['deep/new', 'deep/old']],
  [{ paths: ['deep'] }, 'the oldest', ['deep/old', 'mid', 'mid too']],
])('a delete with %j keeps %s, and says so', async (args, rule, left) => {
  using box = sandbox({ 'deep/old': 'same', mid: 'same', 'deep/new': 'same', unique: 'unique' });
  box.age('deep/old', 9);
  box.age('mid', 5);
  linkSync(box.at('mid'), box.at('mid too'));
  await using client = await box.connect();
  const { duplicates } = await find(client, box);
  await client.remove({ duplicates, ...args });
  expect(box.files()).toEqual([...left, 'unique']);
  const lines = client.questions[0].message.split('\n');
  expect(lines.join('\n')).toContain(`Keeps ${rule} of each group`);
  expect([lines.length > 4, lines.filter((line) => line.length > 72)]).toEqual([false, []]);
});

test('a file that changed after the search is neither deleted nor relied on', async () => {
  using box = sandbox({ a: 'same', b: 'same', c: 'same' });
  for (const name of box.files()) utimesSync(box.at(name), 1000, 1000);
  await using client = await box.connect();
  const { duplicates } = await find(client, box);
  box.plant({ a: 'edited' });
  expect(await client.preview({ duplicates })).toMatchObject({
    sample: ['c (same as b)'],
    skipped: [{ path: 'a' }],
  });
  await expect(client.preview({ duplicates, directory: box.stateHome })).rejects.toThrow('Pass that as');
  await expect(client.preview({ duplicates, paths: ['typo', 'b'] })).rejects.toThrow('No spare copy');
  await expect(client.preview({ keep: 'newest' })).rejects.toThrow('Pass `duplicates`');
});

describe.each([false, true])('with permanent: %p', (permanent) => {
  test('a copy stays unless the kept file is still there and identical', async () => {
    const groups = ['gone', 'edited', 'linked', 'pointer', 'fine'];
    using box = sandbox(
      Object.fromEntries(groups.flatMap((name) => [1, 2].map((n) => [`${name}${n}`, name]))),
    );
    for (const name of box.files()) utimesSync(box.at(name), 1000, 1000);
    await using client = await box.connect();
    const { duplicates } = await find(client, box);
    const meddle = yesAfter(() => {
      for (const name of ['gone1', 'linked1', 'pointer1']) rmSync(box.at(name));
      box.plant({ edited1: 'EDITED' });
      utimesSync(box.at('edited1'), 1000, 1000);
      linkSync(box.at('linked2'), box.at('linked1'));
      symlinkSync('pointer2', box.at('pointer1'));
    });
    expect(await client.remove({ duplicates, permanent }, meddle)).toMatchObject({
      deleted: 1,
      failed_count: 4,
    });
    expect(box.files().filter((name) => name.endsWith('2'))).toEqual([
      'edited2',
      'gone2',
      'linked2',
      'pointer2',
    ]);
  });

  test('a copy is put back if the kept file goes between the comparison and the move', async () => {
    using box = sandbox({ copy: 'same', kept: 'same', 'slots/x': '' });
    using folder = Folder.open(box.dir);
    using slots = folder.enter('slots');
    using cursor = new Cursor(folder);
    const copy = { folder, name: 'copy' };
    const lastCheck = await compareWithKept(copy, 'kept', cursor, new Pace());
    renameSync(box.at('kept'), box.at('slots/1'));
    const remover = new Remover(permanent, new Pace());
    const remove = () =>
      remover.file(copy, fileFingerprint(folder.stat('copy')), { folder: slots, name: '0' }, lastCheck);
    expect(remove).toThrow('the file to keep');
    expect(box.files()).toContain('copy');
  });
});
