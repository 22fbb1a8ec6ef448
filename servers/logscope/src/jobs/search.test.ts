import { expect, test } from 'bun:test';
import { appendFileSync, renameSync, truncateSync } from 'node:fs';
import { at, logFolder, times } from '../fixtures/logs.ts';
import { Scan } from '../query/scan.ts';

const places = ({ hits }) => hits.map(({ app, line }) => `${app}:${line}`);

test('apps merge by time, and pages cover every match once in either order', async () => {
  const lines = (seconds) => seconds.map((second) => `${at(second)} INFO req-1`);
  using logs = logFolder({
    'api/a.log': lines([1, 5, 5, 9]),
    'db/a.log': lines([2, 5, 7, 6]),
    'plain/a.log': ['req-1'],
  });
  const merged = ['api:1', 'db:1', 'api:2', 'api:3', 'db:2', 'db:3', 'db:4', 'api:4', 'plain:1'];
  for (const [order, expected] of [
    ['oldest', merged],
    ['newest', merged.toReversed()],
  ]) {
    const seen = [];
    let cursor: string | undefined;
    do {
      const page = await logs.search({ keyword: 'req-1', order, limit: 2, cursor });
      seen.push(...places(page));
      cursor = page.next_cursor;
    } while (cursor);
    expect(seen).toEqual(expected);
  }
  expect(places(await logs.search({ app: '{db,x}', limit: 1 }))).toEqual(['db:1']);
});

test.each([
  [{ keyword: 'ΟΔΟΣ' }, [3]],
  [{ keyword: 'a.b' }, []],
  [{ regex: String.raw`STATUS=5\d\d` }, [2]],
  [{ exclude: 'ADA' }, [2, 3]],
  [{ level: 'warn' }, [2, 3]],
  [{ where: ['user=ada'] }, [1]],
  [{ where: ['user!=ada'] }, [2]],
  [{ where: ['user~smith'] }, [2]],
  [{ where: ['took>1s'] }, [2]],
  [{ where: ['level<error'] }, [1, 3]],
  [{ since: at(1), until: at(1) }, [2]],
  [{ until: '2026-03-04' }, [1, 2]],
  [{ date: '2026-03-05' }, [3]],
])('the filter %j', async (filter, lines) => {
  using logs = logFolder({
    'app/a.log': [
      `${at(0)} INFO axb user=ada status=200 took=900ms`,
      `${at(1)} ERROR user="bo smith" status=503 took=1.5s`,
      `${at(86_400)} WARN οδος`,
    ],
  });
  expect((await logs.search(filter)).hits.map(({ line }) => line)).toEqual(lines);
});

test.each([
  [{ since: 'worker 1' }, 'is not a time'],
  [{ since: '1h', until: '2h' }, 'Swap them'],
  [{ date: '2026-02-30' }, 'not a day'],
  [{ regex: '(' }, 'or keyword'],
  [{ where: ['status'] }, 'not a condition'],
  [{ pattern: 'disk full' }, 'an id from summarize_logs'],
])('%j is refused with the fix', async (filter, advice) => {
  using logs = logFolder();
  await expect(logs.search(filter)).rejects.toThrow(advice);
});

test('a duration counts back from now, and zero hits says what the logs cover', async () => {
  const ago = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString();
  const [old, recent] = [ago(60), ago(5)];
  using logs = logFolder({ 'app/a.log': [`${old} a`, `${recent} b`] });
  expect(places(await logs.search({ since: '15m' }))).toEqual(['app:2']);
  expect((await logs.search({ keyword: 'absent' })).note).toContain(`cover ${old} to ${recent}`);
});

test('a long stack folds, keeping each cause and the matching frame, with context around it', async () => {
  const frames = (name) => times(40, (index) => `\tat ${name}.f${index}(A.java)`);
  using logs = logFolder({
    'app/a.log': [
      `${at(0)} INFO before`,
      `${at(1)} ERROR failed`,
      ...frames('a'),
      'Caused by: First',
      ...frames('b'),
      'Caused by: Root',
      ...frames('c'),
      `${at(2)} INFO after`,
    ],
  });
  const [hit] = (await logs.search({ keyword: 'b.f20', context: 1 })).hits;
  expect(hit).toMatchObject({ line: 64, before: [`${at(0)} INFO before`], after: [`${at(2)} INFO after`] });
  expect(hit.text).toMatch(/37 lines folded.*Caused by: First.*b\.f20.*Caused by: Root/s);
  expect(hit.text.split('\n').length).toBeLessThan(18);
});

test('replies stay near 2,000 tokens by default', async () => {
  const word = (index) =>
    [...index.toString(26)]
      .map((digit) => String.fromCharCode(103 + (Number.parseInt(digit, 26) % 20)))
      .join('');
  using logs = logFolder({
    'app/a.log': times(500, (index) => `${at(index)} ERROR ${`${word(index)} `.repeat(400)}`),
  });
  for (const reply of [await logs.search(), await logs.read(), await logs.summarize()]) {
    expect(JSON.stringify(reply).length).toBeLessThan(9000);
    expect(reply.note).toContain('next_cursor');
  }
});

test.each([
  ['grew', (path) => appendFileSync(path, 'more\n')],
  ['was cut short', (path) => truncateSync(path, 10)],
  ['was rotated', (path) => renameSync(path, `${path}.1`)],
])('a file that %s while being read gives what it can, and says so', async (what, change) => {
  using logs = logFolder({ 'app/a.log': times(30_000, (index) => `${at(index)} INFO tick`) });
  const scan = new Scan(logs.job);
  const [file] = (await scan.discover()).files;
  let lines = 0;
  await scan.blocks(file, ({ firstLine, lines: more }) => {
    lines += more;
    if (firstLine === 1) change(logs.path('app/a.log'));
  });
  const { warnings } = scan.account(file);
  expect(warnings).toEqual([expect.stringContaining(`app/a.log ${what} while being read`)]);
  expect(lines).toBeGreaterThan(5000);
});

test('a stack inside a JSON field folds too', async () => {
  const stack = [
    'Outer',
    ...times(40, (index) => `\tat a.f${index}(A.java)`),
    'Caused by: Root',
    '\tat b.g(B.java)',
  ].join('\n');
  using logs = logFolder({
    'app/a.log': [JSON.stringify({ 'log.level': 'error', message: 'failed', 'error.stack_trace': stack })],
  });
  expect((await logs.search()).hits).toMatchObject([
    { line: 1, text: expect.stringMatching(/failed.*lines folded.*Caused by: Root/s) },
  ]);
});
