import { expect, test } from 'bun:test';
import { indexed } from '../fixtures/histories.ts';
import { at, logFolder, times } from '../fixtures/logs.ts';
import { count } from './count.ts';

const json = (second, fields) => JSON.stringify({ time: at(second), level: 'info', msg: 'done', ...fields });
const lines = ({ hits }) => hits.map(({ line }) => line);

test.each([
  ['status!=200', [2], 'Left out for having no status: 2 entries. One is app/a.log:3: «{"time"'],
  ['not status=200', [2, 3, 4], 'Kept although they have no status: 2 entries. One is app/a.log:3'],
  ['status>=500 and user=bo', [], 'Left out for having no status: 1 entry. One is app/a.log:4'],
  ['took>1', [1], 'Left out for having no took: 3 entries. One is app/a.log:2'],
  ['status=null', [3, 4], undefined],
  ['status=404 or msg=done', [1, 2, 3, 4], undefined],
])('%s says how many entries it could not judge, and shows one', async (condition, found, said) => {
  const request = (statusCode) => ({ req: { method: 'GET', url: '/a' }, res: { statusCode } });
  using logs = logFolder({
    'app/a.log': [
      json(0, { ...request(200), user: 'ada', took: 2 }),
      json(1, { ...request(404), user: 'ada', took: '-' }),
      json(2, { ...request(null), user: 'ada', password: 'hunter' }),
      json(3, { status: null, user: 'bo' }),
    ],
  });
  const result = await logs.search({ where: [condition] });
  expect([lines(result), result.note]).toEqual([found, said && expect.stringContaining(said)]);
  expect(result.note ?? '').not.toContain('hunter');
});

test('entries with no level or no readable time are counted and shown, by an index too', async () => {
  using logs = logFolder({
    'app/a.log': times(3000, (second) =>
      json(second, second % 500 === 250 ? { level: 'loud' } : second % 1000 === 700 ? { time: 'noon' } : {}),
    ),
  });
  const { job } = indexed(logs, 'UTC');
  for (const _turn of [1, 2]) {
    expect((await count({ level: 'error', top: 1 }, job)).note).toContain(
      'no level: 6 entries. One is app/a.log:251',
    );
    expect((await count({ since: at(0), interval: '1d', top: 1 }, job)).note).toContain(
      'none that can be read: 3 entries. One is app/a.log:701',
    );
  }
});

test.each([
  [String.raw`"uri":"/caf\xC3\xA9?q=\x22a\x22"`, 'uri=/café?q="a"'],
  ['"tags":["a",],"n":1,', 'tags=a'],
  [String.raw`"dir":"C:\Users\me"`, String.raw`dir~\Users`],
  ['"note":"a\tb"', 'note~b'],
  ['"upstream":-,"cache":,"code":000', 'upstream=- and code=0'],
  ['"upstream_status":"504,200","urt":"9.001,0.030"', 'upstream_status=504 and urt>9s'],
  ['"bytes":"504,200"', 'bytes!=504'],
  ['"urt":0.002, 5.000,"n":NaN', 'urt>1s and n=NaN'],
])('a record with %s has its fields', async (members, condition) => {
  using logs = logFolder({ 'app/a.log': [json(0), `{"time":"${at(9)}","status":502,${members}}`] });
  expect((await logs.search({ where: ['status=502', condition] })).hits).toMatchObject([
    { line: 2, time: at(9) },
  ]);
});

test('a keyword is found through the byte escapes of a web server', async () => {
  using logs = logFolder({ 'app/a.log': [String.raw`${at(0)} INFO GET /caf\xC3\xA9?q=\x22red\x22`] });
  for (const keyword of ['café', '"red"']) expect((await logs.search({ keyword })).total).toBe(1);
});

test.each([
  (time, status) =>
    JSON.stringify({ time, level: 'info', msg: 'served', method: 'GET', path: '/pay', status }),
  (time, status) => JSON.stringify({ time, level: 'info', message: `GET /pay ${status} 12ms` }),
  (time, status) => `time=${time} level=info msg=served method=GET path=/pay status=${status}`,
  (time, status) => `${time} INFO served method=GET path=/pay status=${status}`,
  (time, status) => `${time} INFO served method=GET endpoint=/pay responseCode=${status}`,
  (time, status) => `${time} INFO 192.0.2.1:5000 - "GET /pay?a=1 HTTP/1.1" ${status} OK`,
  (time, status) => `[${time} INF] HTTP GET /pay responded ${status} in 3.1 ms`,
])('a route that goes from 200 to 500 under the level info is failing (%#)', async (line) => {
  using logs = logFolder({ 'app/a.log': times(20, (second) => line(at(second), second < 10 ? 200 : 500)) });
  const period = { since: at(10), baseline: '10s' };
  expect((await logs.summarize(period)).patterns[0]).toMatchObject({
    template: expect.stringMatching(/GET \/pay 500$/),
    change: 'new',
    level: 'error',
  });
  expect((await logs.count({ ...period, by: ['route'] })).groups).toMatchObject([
    { values: ['/pay'], change: 'failing' },
  ]);
});

test.each([
  [(code) => ({ route: '/pay', code }), '/pay'],
  [(status) => ({ endpoint: '/pay', http_status: String(status) }), '/pay'],
  [(status) => ({ 'http.route': '/pay', 'http.response.status_code': status }), '/pay'],
  [(status_code) => ({ http: { url_details: { path: '/pay' }, status_code } }), '/pay'],
  [(responseStatus) => ({ requestUri: '/pay', responseStatus }), '/pay'],
  [(responseCode) => ({ path: '/pay', responseCode }), '/pay'],
  [(status) => ({ msg: 'served POST /pay?a=1', status }), '/pay'],
  [(status) => ({ handler: 'pay', method: 'POST', status }), null],
])('a request that starts to fail shows, however its logger names its parts (%#)', async (fields, route) => {
  using logs = logFolder({
    'app/a.log': times(20, (second) => json(second, fields(second < 10 ? 200 : 500))),
  });
  const period = { since: at(10), baseline: '10s' };
  expect((await logs.summarize(period)).patterns[0]).toMatchObject({ change: 'new', level: 'error' });
  expect((await logs.count({ ...period, by: ['route'], where: ['status=500'] })).groups).toMatchObject([
    { values: [route], errors: 10 },
  ]);
});

test.each([
  { level: undefined, path: '/bin/backup', code: 0 },
  { method: 'smtp', code: 550 },
  { endpoint: 'mail', status: 550 },
])('%j is no failed request', async (fields) => {
  using logs = logFolder({ 'app/a.log': [json(0, fields)] });
  expect((await logs.search({ level: 'error' })).total).toBe(0);
});

const clf = (second) => `04/Mar/2026:${at(second).slice(11, 19)} +0000`;
const AGENT = `Mozilla/5.0 (X11; Linux) ${'Gecko, like '.repeat(14)}`;

test.each([
  (time, status) => `[${clf(time)}] 192.0.2.1 ${status} "GET /pay?a=1 HTTP/1.1" 512 "${AGENT}"`,
  (time, status) => `192.0.2.1 - - [${clf(time)}] "GET /pay HTTP/1.1" 512 ${status}`,
  (time, status) => `192.0.2.1\t-\t${at(time)}\tGET /pay?a=1 HTTP/1.1\t${status}\t512\t${AGENT}`,
  (time, status) => `${status}\t${AGENT}\t192.0.2.1\tGET\t/pay?a=1\t${clf(time)}`,
  (time, status) => `[${clf(time)}] 192.0.2.1 "GET /pay HTTP/1.1" cached=200 status=${status}`,
  (time, status) =>
    `upstream:10.0.0.5\tsize:200\thost:192.0.2.1\t[${clf(time)}]\tGET /pay HTTP/1.1\t${status}`,
  (time, status) => `2026-03-04\t${at(time).slice(11, 19)}\t192.0.2.1\tGET\t/pay\t${status}`,
  (time, status) => `web-1  | ${status}\t192.0.2.1\t[${clf(time)}]\tGET /pay HTTP/1.1`,
  (time, status) => `${at(time)} | 192.0.2.1 | GET | /pay | ${status} | 0.012`,
  (time, status) => `${Date.parse(at(time)) / 1000}.000;192.0.2.1;${status};GET /pay HTTP/2.0`,
  (time, status) => `192.0.2.1 "${AGENT}" ${clf(time)} GET /pay HTTP/1.1 ${status} rt=0.1`,
  (time, status) => `host:192.0.2.1\ttime:[${clf(time)}]\treq:GET /pay HTTP/1.1\tstatus:${status}\tsize:5`,
  (time, status) =>
    `shop.example.com 192.0.2.1, 10.0.0.1 - ada [${clf(time)}] "GET /pay HTTP/1.1" ${status} 5`,
])('a layout of its owner keeps its time, status and address (%#)', async (line) => {
  using logs = logFolder({ 'app/a.log': times(6, (second) => line(second, second === 4 ? 502 : 200)) });
  expect(await logs.search({ where: ['status>=500 and route=/pay and ip=192.0.2.1'] })).toMatchObject({
    total: 1,
    hits: [{ line: 5, time: at(4), level: 'error' }],
  });
});

test('a virtual host may be an address, or in quotes', async () => {
  using logs = logFolder({
    'app/a.log': ['shop.example.com', '198.51.100.7', '"api.example.com"', '2001:db8::1'].map(
      (host, second) => `${host} 192.0.2.1 - - [${clf(second)}] "GET / HTTP/1.1" 200 5`,
    ),
  });
  expect((await logs.search({ fields: ['vhost', 'ip'] })).hits.map(({ fields }) => fields)).toEqual(
    ['shop.example.com', '198.51.100.7', 'api.example.com', '2001:db8::1'].map((vhost) => ({
      vhost,
      ip: '192.0.2.1',
    })),
  );
});

test('columns of messages keep their time and level in any order', async () => {
  using logs = logFolder({
    'app/a.log': times(
      4,
      (second) => `oven\t${AGENT} ${second}\t${second === 2 ? 'error' : 'info'}\t${at(second)}`,
    ),
  });
  expect((await logs.search({ level: 'error' })).hits).toMatchObject([{ line: 3, time: at(2) }]);
});

test.each([
  ['{"time":"2026-03-04 19:00:00","timezone":"Asia/Tokyo","msg":"a"}'],
  ['{"time":"2026-03-04T05:00:00","tz":"EST","msg":"a"}'],
  ['{"time":"2026-03-04T10:00:00Z","tz":"+0800","msg":"a"}'],
  ['time,tz,message\n2026-03-04 15:30:00,UTC+5:30,a'],
  [
    `{"time":"2026-03-04 10:00:00","msg":"saved","timezone":"Asia/Tokyo"}\n{"time":"2026-03-04 10:00:01","msg":"b"}`,
  ],
])('the zone of %s', async (text) => {
  using logs = logFolder({ 'app/a.log': [text] });
  expect((await logs.search()).hits[0].time).toBe(at(0));
});

test.each(['\u00a0', '\u202f', '\u2003', '\u3000', ' \u200b'])(
  'a log pasted with %j for spaces',
  async (space) => {
    const text = [
      '2026-03-04 10:00:00 INFO oven on',
      '2026-03-04 10:00:01 ERROR disk full',
      '  at a.B(B.java)',
    ];
    using logs = logFolder({
      'app/a.log': text.map((line) =>
        line.replace(/ (?=[A-Z])|(?<=[A-Z]) /g, space).replace('k f', `k${space[0]}f`),
      ),
    });
    expect(await logs.search({ level: 'error', keyword: 'disk full' })).toMatchObject({
      total: 1,
      hits: [{ line: 2, time: at(1) }],
    });
  },
);

test.each(['api-1  | ', 'api | ', `${at(5)} stdout F `])('pretty JSON behind %j', async (prefix) => {
  const records = [
    { time: at(0), level: 'info', msg: 'up' },
    { time: at(5), level: 'error', msg: 'down', job: { id: 7 } },
  ];
  using logs = logFolder({
    'app/a.log': records
      .flatMap((record) => JSON.stringify(record, null, 2).split('\n'))
      .map((line) => `${prefix}${line} `),
  });
  expect((await logs.summarize({ where: ['job.id=7'] })).patterns).toMatchObject([
    { template: 'down', level: 'error', first: at(5), count: 1 },
  ]);
  expect((await logs.list()).sources).toMatchObject([{ last: at(5), level_share: 1 }]);
});

test("nginx's error log has its request, route and upstream", async () => {
  using logs = logFolder({
    'app/a.log': [
      '2026/03/04 10:00:00 [error] 7#7: *1 upstream timed out (110: Connection timed out) while reading response header from upstream, client: 192.0.2.1, server: shop, request: "GET /orders/17?a=b HTTP/1.1", upstream: "http://10.0.0.5:8080/orders/17?a=b", host: "shop.example.com"',
    ],
  });
  expect((await logs.search({ fields: ['request', 'route', 'upstream', 'ip'] })).hits[0].fields).toEqual({
    request: 'GET /orders/17?a=b HTTP/1.1',
    route: '/orders/<*>',
    upstream: '10.0.0.5:8080',
    ip: '192.0.2.1',
  });
});

test('a pasted line keeps the fields of nginx, of syslog and of SQL', async () => {
  const pasted = (line) => [line.replaceAll(' ', '\u00a0')];
  using logs = logFolder({
    'app/a.log': pasted(
      '2026/03/04 10:00:00 [error] 7#7: *1 timed out, client: 192.0.2.1, request: "GET /pay HTTP/1.1"',
    ),
    'app/b.log': pasted('Mar  4 10:00:00 kiln cron[7]: started'),
    'app/c.log': pasted(`${at(0)} INFO statement: SELECT * FROM a`),
  });
  for (const condition of ['route=/pay and ip=192.0.2.1', 'host=kiln and pid=7', 'statement~FROM a'])
    expect([condition, (await logs.search({ where: [condition] })).total]).toEqual([condition, 1]);
});

test('a statement over several lines is grouped by all of them', async () => {
  const slow = (table, id) => `${at(id)} DEBUG query: SELECT *\n  FROM ${table}\n  WHERE name = 'n ${id}'`;
  using logs = logFolder({ 'app/a.log': [slow('orders', 1), slow('carts', 2), slow('orders', 3)] });
  expect((await logs.summarize()).patterns.map(({ count }) => count)).toEqual([2, 1]);
});

test('a statement in lower case is found at the start of the next line', async () => {
  const below = [
    'select *\nfrom a where id=1',
    'delete from a\nwhere id=2',
    'select *\nfrom a where id=3',
    'select a plan',
  ];
  using logs = logFolder({
    'app/a.log': below.map((sql, second) => `${at(second)} INFO query took 5ms\n${sql}`),
  });
  expect((await logs.summarize()).patterns.map(({ count }) => count)).toEqual([2, 1, 1]);
  expect((await logs.count({ by: ['statement'] })).groups.map(({ values }) => values[0])).toEqual(
    expect.arrayContaining(['select * from a where id=?', 'delete from a where id=?', null]),
  );
});
