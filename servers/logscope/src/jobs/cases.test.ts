import { expect, test } from 'bun:test';
import { cpSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { logFolder } from '../fixtures/logs.ts';

function sample(name, settings) {
  const logs = logFolder({}, settings);
  cpSync(
    join(import.meta.dir, '../fixtures/cases', name),
    logs.path(name.includes('.') ? `app/${name}` : 'app'),
    { recursive: true },
  );
  return logs;
}

test.each([
  [
    'stack.log',
    { keyword: 'PoolTimeout', level: 'error' },
    [{ line: 5, text: expect.stringMatching(/^2026.*order failed(\n.*){4}\n.*Pool.java:40\)$/) }],
  ],
  ['ansi.log', { keyword: 'disk full' }, [{ level: 'error', text: '2026-03-04T10:00:00Z ERROR disk full' }]],
  ['utf16.log', { keyword: 'jammed' }, [{ line: 2 }]],
  ['utf16.log', { keyword: 'CAFÉ' }, [{ line: 1, text: '2026-03-04 10:00:00 INFO café open' }]],
  ['nul.log', { keyword: 'pump stalled' }, [{ line: 1, time: '2026-03-04T10:00:00.000Z' }, { line: 3 }]],
  ['cri.log', { keyword: 'declined' }, [{ line: 1, text: 'payment declined' }]],
  ['cri.log', { keyword: 'cache cold' }, [{ line: 2, text: 'cache cold' }]],
  ['pino.log', { level: 'error' }, [{ line: 2 }]],
  ['comma.log', { since: '2026-03-04T10:00:00.500' }, [{ line: 2 }]],
  [
    'rotated',
    { keyword: 'step' },
    [...'ABCD'].map((step) => ({ text: expect.stringContaining(`step ${step}`) })),
  ],
  [
    'forwarded.log',
    { where: ['status>=500'], fields: ['ip'] },
    [
      { line: 2, time: '2026-03-04T10:01:00.000Z', fields: { ip: '203.0.113.6' } },
      { line: 3, fields: { ip: '203.0.113.7' } },
    ],
  ],
  ['export.csv', { where: ['status>=500'] }, [{ line: 3 }, { line: 4 }]],
  ['postgres.log', { keyword: 'loaf' }, [{ line: 4, level: 'error' }]],
  ['seconds.log', { where: ['rt>1s'] }, [{ line: 1 }]],
  ['seconds.log', { where: ['status>=500 and path=/checkout'] }, [{ line: 1 }]],
  ['spaced-key.log', { where: ['day shipped=mon'] }, [{ line: 1 }]],
  ['vhost.log', { where: ['ip=203.0.113.7 and vhost=shop*'] }, [{ line: 1 }, { line: 2 }]],
  ['retries.log', { where: ['upstream_response_time>1'] }, [{ line: 2 }, { line: 3 }]],
  ['bad-escape.log', { where: ['status>=500'] }, [{ line: 2 }, { line: 3 }]],
  ['dmesg.log', {}, [{ level: 'info' }, { level: 'error' }, { level: 'warn' }]],
  ['level.log', { level: 'error' }, [{ line: 3 }]],
  ['level.log', { keyword: 'error' }, [{ line: 1 }, { line: 2 }, { line: 3 }]],
])('%s with %j', async (name, filter, hits) => {
  using logs = sample(name);
  expect(await logs.search(filter)).toMatchObject({ total: hits.length, hits });
});

test('a missing year comes from the name, else the mtime, and a file keeps its own order', async () => {
  using logs = sample('new-year.log');
  const written = new Date('2026-01-01T00:05:00Z');
  utimesSync(logs.path('app/new-year.log'), written, written);
  cpSync(logs.path('app/new-year.log'), logs.path('named/messages-20190101'));
  const stamps = async (app) => (await logs.search({ app })).hits.map(({ time }) => time.slice(0, 19));
  expect(await stamps('app')).toEqual(['2025-12-31T23:59:58', '2026-01-01T00:00:03', '2026-01-01T00:00:01']);
  expect((await stamps('named')).map((time) => time.slice(0, 4))).toEqual(['2018', '2019', '2019']);
});

test('a fatal line past the page shows in the counts, and the cursor reaches it', async () => {
  using logs = sample('cap.log');
  const first = await logs.search({ keyword: 'worker' });
  expect([first.total, first.hits.length, first.levels]).toEqual([61, 50, { info: 60, fatal: 1 }]);
  const second = await logs.search({ keyword: 'worker', cursor: first.next_cursor });
  expect([second.hits.length, second.hits.at(-1).level, second.next_cursor]).toEqual([
    11,
    'fatal',
    undefined,
  ]);
  await expect(logs.search({ keyword: 'other', cursor: first.next_cursor })).rejects.toThrow(
    'not from this call',
  );
});

test.each([100_000, 1_000_000, 6_000_000])(
  'a keyword between two runs of %d characters is one short hit',
  async (half) => {
    using logs = logFolder({
      'app/a.log': ['first', `${'x'.repeat(half)} NEEDLE ${'y'.repeat(half)}`, 'last'],
    });
    const { total, hits } = await logs.search({ keyword: 'needle' });
    expect([total, hits[0].line, (await logs.search({ keyword: 'last' })).hits[0].line]).toEqual([1, 2, 3]);
    expect(hits[0].text).toMatch(
      /^\[… [\d,]+ characters cut …\]x+ NEEDLE( y+\[… [\d,]+ characters cut …\])?$/,
    );
    expect(hits[0].text.length).toBeLessThan(500);
  },
);

const clockAndLevel = ({ hits }) =>
  hits.map(({ time, level }) => `${time.slice(11, 16)} ${level}`).join(', ');

test.each([
  ['php-stack.log', 'UTC', '10:00 error, 10:01 info'],
  ['zones.log', 'UTC', '10:00 error, 21:00 error, 08:00 error, 09:00 error, 15:00 error'],
  ['autumn.log', 'Europe/Berlin', '00:50 info, 01:10 error, 02:05 info'],
  ['array.json', 'UTC', '10:00 info, 10:05 error, 10:09 info'],
  ['journal-pretty.json', 'UTC', '10:00 info, 10:05 error, 10:09 info'],
  ['compose.log', 'UTC', '10:00 info, 10:05 error, 10:09 info'],
  ['journal.export', 'UTC', '14:03 info, 14:03 error, 14:03 error'],
  ['export.csv', 'UTC', '14:03 info, 14:03 error, 14:03 error'],
  ['w3c.log', 'Asia/Tokyo', '10:00 info, 10:01 error'],
  ['postgres.log', 'UTC', '10:00 debug, 10:00 info, 10:00 error'],
  ['nginx-json.log', 'UTC', '14:03 info, 14:03 error'],
  ['firewall.log', 'UTC', '10:00 info, 10:05 warn'],
  ['otel.log', 'UTC', '10:00 info, 10:01 warn, 10:02 error'],
  ['small-levels.log', 'UTC', '10:00 debug, 10:01 info, 10:02 warn, 10:03 error'],
])('the entries of %s in %s', async (name, timezone, expected) => {
  using logs = sample(name, { timezone });
  expect(clockAndLevel(await logs.search())).toBe(expected);
});

test('the hour that comes twice is the same to a search for a word', async () => {
  using logs = sample('autumn.log', { timezone: 'Europe/Berlin' });
  expect(clockAndLevel(await logs.search({ keyword: 'second' }))).toBe('01:10 error');
});

test.each([
  [
    'causes.log',
    [
      ['request failed, caused by Error: connect ECONNREFUSED <*>', 'new'],
      ['request failed, caused by TypeError: x is <*>', undefined],
    ],
  ],
  [
    'request-status.log',
    [
      ['request completed GET /checkout 500', 'new'],
      ['request completed', undefined],
    ],
  ],
  [
    'gone.log',
    [
      ['db down', undefined],
      ['old noise', 'gone'],
    ],
  ],
])('the patterns of %s against a baseline', async (name, expected) => {
  using logs = sample(name);
  const { patterns } = await logs.summarize({ date: '2026-12-25', since: '14:03', baseline: '3m' });
  expect(patterns.map(({ template, change }) => [template, change])).toEqual(expected);
});

test('SQL that starts on the next line is a part of the pattern', async () => {
  using logs = sample('next-line-sql.log');
  expect((await logs.summarize()).patterns.map(({ template, count }) => [template, count]).sort()).toEqual([
    ['duration: <*>  statement: DELETE FROM carts WHERE id = ?', 2],
    ['duration: <*>  statement: SELECT * FROM orders WHERE id = ?', 2],
  ]);
});
