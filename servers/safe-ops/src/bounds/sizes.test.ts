import { expect, test } from 'bun:test';
import { moves, sandbox } from '../fixtures/sandbox.ts';

const DEPTH = process.platform === 'darwin' ? 400 : 1900;
const TOO_LONG = 'a/'.repeat(2100);

test('a move to nearly the longest path is planned, made and undone', async () => {
  using box = sandbox(['one/f', 'two/g']);
  await using client = await box.connect({ options: { protect: ['*.key'] } });
  const { operation } = await client.move({ to: 'a/'.repeat(DEPTH) });
  expect(await Bun.file(box.at(`${'a/'.repeat(DEPTH)}one/f`)).text()).toBe('one/f');
  await client.run('restore_files', { operation });
  expect(box.files()).toEqual(['one/f', 'two/g']);
});

test.each([
  ['safe_move_files', { to: TOO_LONG }, 'in `to` is too long'],
  ['safe_move_files', { to: `new/${'n'.repeat(256)}/x` }, 'too long for a folder'],
  ['safe_move_files', { moves: moves(`f>${TOO_LONG}`) }, 'in `moves` is too long'],
  ['safe_move_files', { moves: moves(`${TOO_LONG}>f`) }, 'in `moves` is too long'],
  ['safe_move_files', { moves: moves('a>1', 'b>2', 'c>3') }, '`moves` has 3 entries'],
  ['safe_move_files', { moves: [] }, '`moves` is an empty list'],
  ['safe_move_files', { to: 'x', paths: [] }, '`paths` is an empty list'],
  ['safe_delete_files', { paths: [] }, '`paths` is an empty list'],
  ['safe_delete_files', { paths: ['a', 'b', 'c'] }, '`paths` has 3 entries'],
  ['safe_delete_files', { paths: [TOO_LONG] }, 'in `paths` is too long'],
  ['safe_delete_files', { pattern: TOO_LONG.concat('*') }, 'in `pattern` is too long'],
  ['safe_delete_files', { exclude: ['['.repeat(1e5)] }, 'in `exclude` is too long'],
  ['safe_delete_files', { exclude: Array(10_001).fill('x') }, 'more than 10,000 globs'],
  ['disk_usage', { directory: `/${TOO_LONG}` }, 'in `directory` is too long'],
  ['find_duplicates', { directory: `/${'\\n/'.repeat(2100)}` }, 'in `directory` is too long'],
])('%s refuses what is past a limit (%#)', async (tool, args, said) => {
  using box = sandbox(['f']);
  await using client = await box.connect({ options: { maxFiles: 2 } });
  const mode = tool.startsWith('safe_') && { mode: 'dry-run' };
  const { isError, text } = await client.call(tool, { directory: box.dir, ...mode, ...args });
  expect([isError, text.length < 1000]).toEqual([true, true]);
  expect(text).toContain(said);
});
