import { expect, test } from 'bun:test';
import { appendFileSync, existsSync, linkSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { moves, plant, sandbox, snapshot, yesAfter } from '../fixtures/sandbox.ts';
import { Claims } from './claims.ts';

test('matches move into a folder with their paths, after a question, and undo leaves no trace', async () => {
  using box = sandbox(['a.pdf', 'sub/b.pdf', 'c.txt', 'docs/old.pdf']);
  const before = snapshot(box.dir);
  await using client = await box.connect();
  const result = await client.move({ pattern: '*.pdf', to: 'docs' });
  expect(result).toMatchObject({
    status: 'moved',
    moved: 2,
    sample: ['a.pdf  -> docs/a.pdf', 'sub/b.pdf  -> docs/sub/b.pdf'],
  });
  expect(client.questions[0].message).toMatch(
    /^Move 2 files \(14 B\) to .*docs\? \(can be undone\)\n.*\na\.pdf {2}-> docs\/a\.pdf/,
  );
  expect(box.files()).toEqual(['c.txt', 'docs/a.pdf', 'docs/old.pdf', 'docs/sub/b.pdf']);
  expect((await client.run('list_operations')).operations).toMatchObject([{ kind: 'move', restorable: 2 }]);
  expect((await client.run('read_operation', { operation: result.operation })).entries[0]).toEqual({
    path: 'a.pdf',
    bytes: 5,
    moved_to: 'docs/a.pdf',
  });
  expect((await client.run('empty_trash')).status).toBe('no_match');
  expect((await box.cli(['undo'])).code).toBe(0);
  expect(snapshot(box.dir)).toEqual(before);
  expect(readdirSync(join(client.host.stateDir, 'trash'))).toEqual([]);
});

test.each([
  ['a rename', { moves: moves('a>new/z') }, { 'new/z': 'a', b: 'b', c: 'c', 'm/a': 'm/a' }],
  [
    'into a folder',
    { moves: moves('b>m/', 'c>../work/n/') },
    { a: 'a', 'm/b': 'b', 'n/c': 'c', 'm/a': 'm/a' },
  ],
  ['a swap', { moves: moves('a>b', 'b>a') }, { a: 'b', b: 'a', c: 'c', 'm/a': 'm/a' }],
  ['a chain', { moves: moves('a>b', 'b>c', 'c>d') }, { b: 'a', c: 'b', d: 'c', 'm/a': 'm/a' }],
  ['a ring with a folder', { moves: moves('a>b', 'b>m', 'm>a') }, { b: 'a', m: 'b', c: 'c', 'a/a': 'm/a' }],
  ['a whole folder', { pattern: 'm', folders: true, to: 'n' }, { a: 'a', b: 'b', c: 'c', 'n/m/a': 'm/a' }],
  [
    'flattening',
    { paths: ['m/a', 'b'], to: 'n', flatten: true },
    { a: 'a', 'n/b': 'b', c: 'c', 'n/a': 'm/a' },
  ],
])('%s works, and is undone', async (_name, args, expected) => {
  using box = sandbox(['a', 'b', 'c', 'm/a']);
  const before = snapshot(box.dir);
  await using client = await box.connect();
  const { operation, failed, skipped } = await client.move(args);
  expect([box.contents(), failed, skipped]).toEqual([expected, [], []]);
  expect((await client.run('restore_files', { operation })).status).toBe('restored');
  expect(snapshot(box.dir)).toEqual(before);
});

test('moving up a level takes names that other matches give up', async () => {
  using box = sandbox(['x/f', 'x/x/f']);
  await using client = await box.connect();
  await client.move({ directory: box.at('x'), to: '..' });
  expect(box.contents()).toEqual({ f: 'x/f', 'x/f': 'x/x/f' });
});

test.each([
  [{ moves: moves('a>b') }, 'a: its new name, b, is taken'],
  [{ moves: moves('a>b', 'b>c') }, 'a: its new name, b, is taken'],
  [{ moves: moves('a>dangling') }, 'is taken'],
  [{ moves: moves('a>twin') }, 'is taken'],
  [{ moves: moves('a>m') }, 'is taken'],
  [{ moves: moves('a>a') }, 'already there'],
  [{ moves: moves('m>m/inner') }, 'leads through m'],
  [{ moves: moves('a>b/x') }, 'a link or a file stands'],
  [{ moves: moves('gone>x') }, 'does not exist'],
  [{ moves: moves(`a>${'é'.repeat(200)}`) }, 'too long'],
  [{ moves: moves('a>x', './a>y') }, 'twice'],
  [{ moves: moves('m>x', 'm/a>y') }, 'A folder moves whole'],
  [{ moves: moves('../a>x') }, 'in `moves` does not name something inside'],
  [{ moves: moves('a>.git/hooks/x') }, 'is protected'],
  [{ moves: moves('a>id.key') }, 'its new name is protected'],
  [{ moves: moves('s.key>x') }, 'it is protected'],
  [{ moves: moves('a>../../x') }, 'is outside'],
  [{ moves: moves('a>out/x') }, 'is outside'],
  [{ moves: moves('a>') }, 'is not a path'],
  [{ moves: moves('a>x'), to: 'm' }, 'cannot be combined'],
  [{ paths: ['a'], to: 'm' }, 'is taken'],
  [{ paths: ['m'], folders: true, to: 'm/new' }, 'into itself'],
  [{ to: '.' }, '`directory` itself'],
  [{}, 'Say where to'],
])('%j is refused when planning', async (args, reason) => {
  using box = sandbox(['a', 'b', 'c', 'm/a', 's.key']);
  symlinkSync('nowhere', box.at('dangling'));
  symlinkSync('..', box.at('out'));
  linkSync(box.at('a'), box.at('twin'));
  await using client = await box.connect({ options: { root: [box.dir], protect: ['*.key'] } });
  await expect(client.previewMove(args)).rejects.toThrow(reason);
});

test('of two entries with one new name only the first is listed, and the question says so', async () => {
  using box = sandbox(['1/a', '2/a', '3/A']);
  await using client = await box.connect();
  const result = await client.move({ moves: moves('1/a>n/a', '2/a>n/a', '3/A>n/a/x') });
  expect(result).toMatchObject({ moved: 1, clashes: 2, skipped: [{ path: '2/a' }, { path: '3/A' }] });
  expect(client.questions[0].message).toContain('Warning: 2 left out, as the new name is taken');
});

test.each([
  [{ case: false, form: false }, [undefined, undefined, undefined]],
  [{ case: true, form: false }, ['1', undefined, '1']],
  [{ case: false, form: true }, [undefined, '1', undefined]],
  [{ case: true, form: true }, ['1', '1', '1']],
])('new names are compared as a disk that ignores %j does', (ignores, rivals) => {
  const rivalOf = (folder, name) => {
    const claims = new Claims(() => ignores);
    claims.claim('/to', 'caf\u00e9', '1');
    return claims.claim(folder, name, '2');
  };
  expect([rivalOf('/to', 'CAF\u00c9'), rivalOf('/to', 'cafe\u0301'), rivalOf('/to/Caf\u00e9', 'x')]).toEqual(
    rivals,
  );
});

test('what changes while the question is open is not moved, and nothing is overwritten', async () => {
  using box = sandbox(['a', 'b', 'c', 'd', 'm/x', 'p', 'q']);
  plant(box.home, ['elsewhere/keep']);
  await using client = await box.connect();
  const meddle = yesAfter(() => {
    box.plant({ a2: 'newer', b: 'edited', 'm/y': '', q: 'edited' });
    symlinkSync('../elsewhere', box.at('n'));
  });
  const result = await client.move(
    { moves: moves('a>a2', 'b>b2', 'c>c2', 'd>n/d', 'm>m2', 'p>q', 'q>p') },
    meddle,
  );
  expect(result).toMatchObject({ moved: 1, failed_count: 6, partial: true });
  expect(box.contents()).toMatchObject({
    a: 'a',
    a2: 'newer',
    b: 'edited',
    c2: 'c',
    d: 'd',
    'm/x': 'm/x',
    p: 'p',
  });
  const again = client.move(
    { moves: moves('a>z/a') },
    yesAfter(() => appendFileSync(box.at('a'), '!')),
  );
  await expect(again).rejects.toThrow(/The move from .* failed/);
  expect((await client.audit()).at(-1).outcome).toBe('failed');
});

test('undo keeps an edit, overwrites nothing, and leaves a file that has replaced a moved one', async () => {
  using box = sandbox(['a', 'b', 'c']);
  await using client = await box.connect();
  const { operation } = await client.move({ to: 'n' });
  appendFileSync(box.at('n/a'), '!');
  box.plant({ b: 'newer', other: 'other' });
  renameSync(box.at('n/c'), box.at('lost'));
  renameSync(box.at('other'), box.at('n/c'));
  expect(await client.run('restore_files', { operation })).toMatchObject({
    status: 'partly_restored',
    collisions: [{ path: 'b' }],
    missing: 1,
    remaining: 1,
  });
  expect(box.contents()).toEqual({ a: 'a!', b: 'newer', 'n/b': 'b', 'n/c': 'other', lost: 'c' });
  rmSync(box.at('b'));
  renameSync(box.at('lost'), box.at('n/c'));
  expect((await client.run('restore_files', { operation })).status).toBe('restored');
  expect(existsSync(box.at('n'))).toBe(false);
});

test('undo finishes a swap that was stopped with one file under its hidden name', async () => {
  using box = sandbox(['a', 'b']);
  const before = snapshot(box.dir);
  await using client = await box.connect();
  const { operation, sample } = await client.move({ moves: moves('a>b', 'b>a') });
  renameSync(box.at('b'), box.at(`.safe-ops-moving-${operation}-1-${sample.indexOf('a  -> b')}`));
  expect((await client.preview({ include_hidden: true })).sample).toEqual(['a']);
  await client.run('restore_files', { operation });
  expect(snapshot(box.dir)).toEqual(before);
});

test('a restore through the tool takes nothing from outside the roots', async () => {
  using box = sandbox(['in/a']);
  await using wide = await box.connect();
  const { operation } = await wide.move({ directory: box.at('in'), to: '../out' });
  await using narrow = await box.connect({ options: { root: [box.at('in')] } });
  expect((await narrow.run('restore_files', { operation })).failed[0].reason).toContain('outside');
  expect(box.files()).toEqual(['out/a']);
});

test('a question that has to shorten an item still shows an old name and a new one', async () => {
  const deep = 'a-folder-with-a-long-name/and-another-one-inside-it';
  using box = sandbox([`${deep}/report.pdf`, `${deep}/scan.pdf`]);
  await using client = await box.connect();
  await client.move({ to: 'archive' });
  const lines = client.questions[0].message.split('\n');
  expect(lines[2]).toMatch(/^a-fo.*report\.pdf {2}-> archive.*report\.pdf, \+1 more$/);
  expect(Bun.stringWidth(lines[2])).toBeLessThanOrEqual(72);
});
