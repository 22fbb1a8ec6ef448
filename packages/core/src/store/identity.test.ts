import { afterEach, expect, setSystemTime, test } from 'bun:test';
import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { temporaryFolder } from '../testing/index.ts';
import { identityCheck } from './identity.ts';

afterEach(() => setSystemTime());

const replace = (path) => {
  writeFileSync(`${path}.new`, '');
  renameSync(`${path}.new`, path);
};

test.each([
  ['the database is replaced', (file) => replace(file)],
  ['the log is replaced', (file) => replace(`${file}-wal`)],
  ['the index is removed', (file) => rmSync(`${file}-shm`)],
  ['the folder is removed', (file) => rmSync(join(file, '..'), { recursive: true })],
])('it is noticed, in a new folder and in one that has long been still, when %s', async (_name, change) => {
  for (const age of [0, 60_000]) {
    using folder = temporaryFolder();
    const file = join(folder.path, 'store.db');
    for (const ending of ['', '-wal', '-shm']) writeFileSync(file + ending, '');
    // The folder's next time stamp has to differ from this one.
    if (age > 0) await Bun.sleep(20);
    setSystemTime(Date.now() + age);
    const check = identityCheck(file);
    expect([check(), check()]).toEqual([true, true]);
    change(file);
    expect([check(), check()]).toEqual([false, false]);
    setSystemTime();
  }
});

test.each(['store.db', 'far/real.db', 'far/real.db-wal', 'far/real.db-shm'])(
  'when the database is a link, the loss of %s is noticed',
  (lost) => {
    using folder = temporaryFolder();
    const [file, real] = [join(folder.path, 'store.db'), join(folder.path, 'far/real.db')];
    mkdirSync(dirname(real));
    for (const suffix of ['', '-wal', '-shm']) writeFileSync(real + suffix, '');
    symlinkSync(real, file);
    Bun.sleepSync(20);
    setSystemTime(Date.now() + 60_000);
    const check = identityCheck(file);
    expect(check()).toBe(true);
    rmSync(join(folder.path, lost));
    expect(check()).toBe(false);
  },
);

test('another file in the folder changes nothing', () => {
  using folder = temporaryFolder();
  const file = join(folder.path, 'store.db');
  writeFileSync(file, '');
  const check = identityCheck(file);
  writeFileSync(join(folder.path, 'reserve'), '');
  expect(check()).toBe(true);
});
