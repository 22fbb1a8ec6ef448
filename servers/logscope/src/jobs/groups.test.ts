import { expect, test } from 'bun:test';
import { at, logFolder, times } from '../fixtures/logs.ts';
import { count } from './count.ts';

const request = (second, path, status, seconds) =>
  `192.0.2.1 - - [04/Mar/2026:${at(second).slice(11, 19)} +0000] "GET ${path} HTTP/1.1" ${status} 1 "-" "c" ${seconds.toFixed(3)}`;
/** From second 100 on, /pay is ten times slower and /mail fails. */
const ACCESS = {
  'web/a.log': times(200, (second) => [
    request(second, `/orders/${second}`, 200, (second + 1) / 1000),
    ...(second % 2 ? [] : [request(second, '/pay', 200, second < 100 ? 0.1 : 1)]),
    ...(second % 20 ? [] : [request(second, '/mail', second < 100 ? 200 : 502, 0.1)]),
  ]).flat(),
};

test('p95 by route is one call, with no bars in its text', async () => {
  using logs = logFolder(ACCESS);
  await using client = await logs.connect();
  const { structuredContent, text } = await client.call('count_logs', {
    by: ['route', 'status'],
    field: 'request_time',
    top: 3,
  });
  expect(structuredContent).toMatchObject({
    unit: 's',
    note: 'Not shown: 1 more group. Raise top.',
    groups: [
      { values: ['/orders/<*>', '200'], count: 200, errors: 0, percentiles: { p95: 0.19 } },
      { values: ['/pay', '200'], count: 100 },
      { values: ['/mail', '200'], count: 5 },
    ],
  });
  expect(text).toContain('/pay | 200: 100, p50 0.1, p95 1');
  expect(text + (await client.call('count_logs', { field: 'status' })).text).not.toContain('█');
});

test('groups over time, and against a baseline', async () => {
  using logs = logFolder(ACCESS);
  const question = { by: ['route'], field: 'request_time' };
  const { groups } = await logs.count({ ...question, interval: '2m' });
  expect(groups[1].histogram).toMatchObject([
    { start: '2026-03-04T10:00:00Z', count: 60, percentiles: { p50: 0.1 } },
    { count: 40, percentiles: { p50: 1 } },
  ]);
  expect((await logs.count({ ...question, since: at(100), baseline: '100s' })).groups).toMatchObject([
    { values: ['/pay'], change: 'slower', p95_ratio: 10, baseline: { count: 50 } },
    { values: ['/mail'], change: 'failing', errors: 5 },
    { values: ['/orders/<*>'] },
  ]);
});

test("a regex's named groups are fields, and a search can return only fields, masked", async () => {
  using logs = logFolder({
    'db/a.log': times(10, (index) => `${at(index)} INFO duration: ${index + 1} token=hunter`),
  });
  const regex = String.raw`duration: (?<ms>\d+)`;
  expect((await logs.count({ regex, field: 'ms', where: ['ms>5'] })).percentiles).toMatchObject({
    count: 5,
    min: 6,
  });
  const { hits, note } = await logs.search({ regex, fields: ['ms', 'token', 'nope'], limit: 1 });
  expect([hits[0].fields, hits[0].text]).toEqual([{ ms: '1', token: '[redacted]', nope: null }, undefined]);
  expect(note).toContain('No entry has the field "nope"');
  expect((await logs.count({ by: ['token', 'nope'] })).groups).toEqual([
    { values: ['[redacted]', null], count: 10, errors: 0 },
  ]);
});

test('past the limit of groups, those shown are still counted exactly', async () => {
  using logs = logFolder({
    'app/a.log': times(14_000, (index) => `${at(index)} INFO ip=${index % 100 ? index : 'busy'} n=1`),
  });
  const { groups, note } = await logs.count({ by: ['ip'], field: 'n', interval: '1h', top: 1 });
  expect(groups).toMatchObject([
    { values: ['busy'], count: 140, histogram: [{ count: 36 }, { count: 36 }, { count: 36 }, { count: 32 }] },
  ]);
  expect(note).toContain('too many groups');
});

test('a long argument is refused, and not echoed', async () => {
  using logs = logFolder({ 'app/a.log': ['a'] });
  await using client = await logs.connect();
  const long = 'x'.repeat(100_000);
  for (const [tool, args] of [
    ...['app', 'date', 'since', 'level', 'keyword', 'pattern', 'cursor'].map((name) => [
      'search_log',
      { [name]: long },
    ]),
    ['search_log', { where: [long] }],
    ['count_logs', { by: [long] }],
    ['read_log', { file: long }],
    ['purge_log', { app: long, date: '2026-03-04' }],
  ]) {
    const { isError, text } = await client.call(tool, args);
    expect([isError, text.length < 1000]).toEqual([true, true]);
  }
});

test('each interval has its percentiles, and each group the share that meets a condition, in the order asked for', async () => {
  using logs = logFolder(ACCESS);
  const { histogram } = await logs.count({ field: 'request_time', interval: '100s', where: ['path=/pay'] });
  expect(histogram.map(({ percentiles }) => percentiles.p95)).toEqual([0.1, 1]);
  expect(await logs.count({ by: ['route'], share: 'status>=500', order: 'share' })).toMatchObject({
    meeting: 5,
    share: 0.0161,
    groups: [{ values: ['/mail'], meeting: 5, share: 0.5 }, { share: 0 }, { share: 0 }],
  });
  const first = async (order) =>
    (await logs.count({ by: ['route'], field: 'request_time', order })).groups[0].values[0];
  expect([await first('count'), await first('errors'), await first('p95'), await first('sum')]).toEqual([
    '/orders/<*>',
    '/mail',
    '/pay',
    '/pay',
  ]);
  expect((await logs.count({ share: 'user_id=1' })).note).toContain('no user_id to compare: 310 entries');
  logs.write('web/b.log', [`${at(0)} INFO started`]);
  expect((await logs.count({ share: 'status=502' })).note).toStartWith('In share, but with no status');
  await expect(logs.count({ by: ['route'], order: 'p95' })).rejects.toThrow('needs field');
});

test('groups by pattern, by statement and by file', async () => {
  const slow = (id, sql) => `2026-03-04 10:00:00.000 UTC [7] LOG:  duration: ${id}.0 ms  statement: ${sql}`;
  using logs = logFolder({
    'db/a.log': [
      slow(1, "SELECT a FROM t1 WHERE b IN (1, 2) AND c = 'it''s'"),
      slow(3, "\n\tSELECT a FROM t1\n\tWHERE b IN (7) AND c = 'x';"),
    ],
    'db/b.log': [slow(9, 'DELETE FROM t1')],
    'mail/a.log': ['ada', 'bo', 'cy', 'di', 'ed', 'flo'].map(
      (name) => `${at(0)} WARN mail to ${name} bounced twice`,
    ),
  });
  expect(
    (await logs.count({ app: 'db', by: ['statement', 'file'], field: 'duration' })).groups,
  ).toMatchObject([
    { values: ['SELECT a FROM t1 WHERE b IN (?) AND c = ?', 'a.log'], count: 2, percentiles: { max: 3 } },
    { values: ['DELETE FROM t1', 'b.log'] },
  ]);
  const [{ id, template }] = (await logs.summarize()).patterns;
  expect((await logs.count({ by: ['pattern'] })).groups[0]).toEqual({
    values: [id],
    template,
    count: 6,
    errors: 0,
  });
});

test('an endpoint with many errors comes before single addresses, which are one route that selects them all', async () => {
  const slugs = ['teapot', 'mug', 'red-kettle', 'tray', 'spoon', 'jug', 'cosy'];
  using logs = logFolder({
    'web/a.log': [
      ...times(1200, (index) => request(index / 6, '/pay', index >= 600 && index % 10 > 0 ? 502 : 200, 0.1)),
      ...slugs.flatMap((slug, index) => request(100 + index, `/by-slug/${slug}`, 200, 9)),
      ...['a', 'b', 'c', 'd', 'e', 'f'].map((name) => request(150, `/api/${name}`, 200, 0.1)),
    ],
  });
  const { groups } = await logs.count({
    by: ['route'],
    field: 'request_time',
    since: at(100),
    baseline: '100s',
  });
  expect(groups.slice(0, 3)).toMatchObject([
    { values: ['/pay'], change: 'failing', errors: 540 },
    { values: ['/by-slug/<*>'], count: 7 },
    { values: ['/api/a'] },
  ]);
  expect((await logs.search({ where: ['route=/by-slug/<*>'] })).total).toBe(7);
});

test('among more groups than are kept, the slowest and one that repeats late are found', async () => {
  using logs = logFolder({
    'app/a.log': times(
      40_000,
      (index) =>
        `${at(index)} INFO id=req-${index > 20_000 && index % 1000 === 7 ? 'again' : index} took=${index === 33_333 ? 900 : index % 50}`,
    ),
  });
  const first = async (order) => (await logs.count({ by: ['id'], field: 'took', order, top: 1 })).groups;
  expect(await first('count')).toMatchObject([{ values: ['req-again'], count: 20 }]);
  expect(await first('max')).toMatchObject([{ values: ['req-33333'], percentiles: { max: 900 } }]);
});

test.each([
  { by: ['route', 'status'], field: 'request_time', interval: '1m', share: 'status=502' },
  { by: ['route'], since: at(100), baseline: '100s', where: ['agent=c and (status=502 or nope=1)'] },
  { field: 'path' },
])('threads count %j as one pass does', async (question) => {
  using logs = logFolder(ACCESS);
  const ask = (threads) =>
    count({ top: 5, ...question }, { ...logs.job, sharing: { threads, leastBytes: 1000 } });
  expect(await ask(2)).toEqual(await ask(1));
});

test("a proxy's failures are counted by a field that only the app logs", async () => {
  const id = (index) => `r${index}`;
  using logs = logFolder({
    'proxy/a.log': times(
      3000,
      (index) =>
        `${request(index, '/pay', index % 2 ? 504 : 200, 1)} request_id=${index === 1 ? '-' : id(index)}`,
    ),
    'shop/a.log': times(2990, (index) =>
      JSON.stringify({
        time: at(index - 30),
        msg: 'begun',
        req: { id: id(index) },
        customer: { id: index % 10 === 1 ? 'bo' : 'acme' },
      }),
    ),
  });
  const joined = { app: 'proxy', join: 'request_id=req.id' };
  const { groups, note } = await logs.count({ ...joined, where: ['status=504'], by: ['customer.id'] });
  expect(groups.map(({ values, count }) => [...values, count])).toEqual([
    ['acme', 1196],
    ['bo', 298],
    [null, 6],
  ]);
  expect(note).toMatch(/no request_id: 1 entry. For 5 of 1,499 ids/);
  expect(
    await logs.search({
      ...joined,
      where: ['customer.id=bo', 'status=504'],
      fields: ['customer.id'],
      limit: 1,
    }),
  ).toMatchObject({
    total: 298,
    hits: [{ line: 12, fields: { 'customer.id': 'bo' } }],
  });
  await expect(logs.count({ ...joined, by: ['a'], join_app: 'nope' })).rejects.toThrow(
    'there is no app nope',
  );
});
