import { expect, mock, test } from 'bun:test';
import { keptByName } from './by-name.ts';

test('a name is looked at once, also if nothing is found, and a flood of names is not all kept', () => {
  const find = mock((name) => (name === 'path' ? 'read' : undefined));
  const kept = keptByName(find);
  expect(['path', 'size', 'path', 'size'].map((name) => kept(name))).toEqual([
    'read',
    undefined,
    'read',
    undefined,
  ]);
  expect(find).toHaveBeenCalledTimes(2);
  for (let n = 0; n < 5000; n += 1) kept(`name${n}`);
  find.mockClear();
  const long = 'x'.repeat(1000);
  for (const name of ['path', long, long]) kept(name);
  expect(find).toHaveBeenCalledTimes(3);
});
