import { expect, test } from 'bun:test';
import { appendFileSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkHistories, indexed } from '../fixtures/histories.ts';
import { at, logFolder, times } from '../fixtures/logs.ts';
import { count } from '../jobs/count.ts';
import { search } from '../jobs/search.ts';
import { KEPT, sweep } from './folder.ts';

test('whatever happens to a file or its index, the answers are those of a full scan', () =>
  checkHistories(1));

test('an index is under 1% of its log, holds none of its text, spares most reading, and is not needed', async () => {
  using logs = logFolder({
    'app/a.log': times(30_000, (index) => `${at(index)} INFO secret recipe`),
    blocked: 'a file',
  });
  const { dir, job } = indexed(logs, 'UTC', null);
  const { size } = statSync(logs.path('app/a.log'));
  const question = { since: at(29_990), top: 1 };
  await count(question, job);
  const { total, scanned } = await count(question, job);
  const stored = readFileSync(join(dir, readdirSync(dir)[0]));
  expect([total, scanned.bytes < size / 5, stored.length < size / 100, stored.includes('secret')]).toEqual([
    10,
    true,
    true,
    false,
  ]);
  const unwritable = { ...job, settings: { ...job.settings, indexDir: logs.path('blocked/index') } };
  expect((await count(question, unwritable)).total).toBe(10);
});

test('a sweep removes what is long unused, then the least recently used', () => {
  using logs = logFolder({
    'new.index': '1234',
    'older.index': '1234',
    'stale.index': '1',
    'lost.partial': '1',
  });
  for (const [name, days] of [
    ['older.index', 2],
    ['stale.index', 20],
    ['lost.partial', 1],
  ]) {
    const used = new Date(Date.now() - days * 86_400_000);
    utimesSync(logs.path(name), used, used);
  }
  sweep(logs.dir);
  expect(readdirSync(logs.dir).sort()).toEqual(['new.index', 'older.index']);
  sweep(logs.dir, { ...KEPT, bytes: 5 });
  expect(readdirSync(logs.dir)).toEqual(['new.index']);
});

test.each([
  `{"message":"late","time":"${at(9000)}","job":{"timestamp":"${at(10)}"}}`,
  `{"message":"late","timestamp":"${at(9000)}","timestamp":"${at(10)}"}`,
  `${at(9000)} late {"message":"a","timestamp":"${at(10)}"}`,
])('where records end with their time, one out of order is found: %s', async (late) => {
  const record = (index) =>
    JSON.stringify({ message: 'the oven is still warm enough', timestamp: at(index / 10) });
  using logs = logFolder({ 'app/a.log': times(2000, record).with(100, late) });
  const { total, scanned } = await count({ since: at(8000), top: 1 }, indexed(logs, 'UTC').job);
  expect([total, scanned.indexed_bytes > 0]).toEqual([1, true]);
});

test.each([
  ['at once, if the answer would be nothing', 'error', 1],
  ['within twelve calls otherwise', 'warn', 12],
])('an edit in the middle of a growing file is found %s', async (_when, level, calls) => {
  using logs = logFolder({
    'app/a.log': times(9000, (index) => `${at(index)} ${index === 5 ? 'WARN ' : 'INFO '} tick`),
  });
  const { job } = indexed(logs, 'UTC', { leastFile: 0, segment: 3000, compared: 0 });
  const path = logs.path('app/a.log');
  await count({ top: 1 }, job);
  writeFileSync(path, readFileSync(path, 'utf8').replace(`${at(4100)} INFO `, `${at(4100)} ERROR`));
  const totals = [];
  for (let call = 0; call < calls; call += 1) {
    appendFileSync(path, `${at(9000)} INFO  tick\n`);
    totals.push((await count({ level, top: 1 }, job)).levels.error);
  }
  expect(totals.at(-1)).toBe(1);
  if (calls > 1) expect(totals[0]).toBeUndefined();
});

test.each([
  (time, text) => `${time} stderr F ${text}`,
  (time, text) => JSON.stringify({ log: `${text}\n`, stream: 'stderr', time }),
])("the first question by time parses little of a container's log, and cuts no stack (%#)", async (wrap) => {
  const line = (index) => wrap(at(index), index % 300 === 0 ? 'ERROR jam' : '\tat a.B.c(B.java)');
  using logs = logFolder({ 'app/a.log': times(60_000, line) });
  const { job, full } = indexed(logs, 'UTC');
  const question = { since: at(30_010), until: at(30_910), order: 'oldest', context: 0 };
  const { hits, scanned } = await search(question, { ...job, sharing: { threads: 2, leastBytes: 1000 } });
  expect([hits.length, hits]).toEqual([3, (await search(question, full)).hits]);
  expect(scanned.indexed_bytes).toBeGreaterThan(scanned.bytes / 2);
});
