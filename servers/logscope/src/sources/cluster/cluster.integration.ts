import { afterAll, beforeAll, expect, test } from 'bun:test';
import { spawn } from '@askfirst/core/testing';
import { at, logFolder, MAIN, times } from '../../fixtures/logs.ts';
import { startOpenSearch } from '../../fixtures/opensearch.ts';

const MESSAGES = [
  'order 7 placed',
  'Connection refused by db',
  'glob * and ? stay text',
  'a "quoted" OR (status:500) \\ café',
  `long ${'word '.repeat(70)}needle`,
];
const DOCUMENTS = times(600, (index) => ({
  '@timestamp': at(index),
  ...(index % 50 !== 49 && { level: index % 10 === 1 ? 'ERROR' : index % 7 === 0 ? 'Warning' : 'info' }),
  message: MESSAGES[index % 5],
  path: `/${['orders', 'pay', 'mail'][index % 3]}/${index % 4}`,
  status: index % 40 === 7 ? null : index % 10 === 1 || index % 45 === 0 ? 502 : 200,
  trace: `t${index % 300}`,
  request_time: ((index % 97) * 10 + 3) / 1000,
  client: `192.0.2.${100 + (index % 5)}`,
  wait: `${index % 9}s`,
  ...(index % 2 && { user: { name: index % 4 === 1 ? 'Ada' : 'bo' } }),
}));

let cluster: Awaited<ReturnType<typeof startOpenSearch>>;
let logs: ReturnType<typeof logFolder>;
beforeAll(async () => {
  cluster = await startOpenSearch();
  await cluster.load('shop', DOCUMENTS, { shards: 3, mappings: { properties: { client: { type: 'ip' } } } });
  await cluster.load(
    'ties',
    times(300, (index) => ({ ...(index % 30 && { ts: at(index % 2) }), msg: `tie ${index}` })),
    { shards: 4 },
  );
  await cluster.load(
    'big',
    times(60_000, (index) => ({
      time: at(index / 10),
      level: index % 20_000 ? 'info' : 'fatal',
      msg: index % 20_000 ? 'tick' : 'boom',
      took: index + 0.5,
      host: `h${index % 2}`,
    })),
  );
  await cluster.load('odd', [
    { took: 0, tags: ['a', 'b'], user: null, query: '' },
    { took: 0.5, user: 'ada', query: 'a' },
  ]);
  await cluster.load(
    'owners',
    times(300, (index) => ({ time: at(index), trace: `t${index}`, owner: `o${index % 7}` })),
  );
  const clusters = ['odd', 'shop', 'ties', 'big', 'absent', 'owners'].map((name) => ({
    name,
    url: cluster.url,
    index: name,
  }));
  logs = logFolder(
    {
      'file/a.log': DOCUMENTS.map((document) => JSON.stringify(document)),
      'tiny/a.log': [`${at(0)} tie a`, `${at(1)} tie b`],
    },
    { clusters },
  );
}, 900_000);
afterAll(async () => {
  logs?.[Symbol.dispose]();
  await cluster?.stop();
});

const both = async (job, request, pick) => [
  pick(await logs[job]({ ...request, app: 'shop' })),
  pick(await logs[job]({ ...request, app: 'file' })),
];

test.each([
  {},
  { level: 'warn', order: 'newest' },
  { since: at(100), until: at(200) },
  ...['CONNECTION REF', 'needle', '* and ?', '*', 'OR (status:500)', 'CAFÉ', '192.0.2.101', 'ada'].map(
    (keyword) => ({
      keyword,
    }),
  ),
  { exclude: 'order' },
  { regex: 'refused|placed' },
  ...[
    'status=5xx or user.name=ada',
    'not user.name=bo',
    'user.name!=bo',
    'path=/pay/*',
    'path in (/pay/1, /mail/2)',
    'request_time>500ms',
    'request_time=0.103',
    'wait>=7s',
    'message~needle',
    'message="glob * and ? stay text"',
    'level=warn',
    'client=192.0.2.10?',
    'route=/pay/*',
    'status~50',
    'status!=200',
    'not status=200 and user.name=ada',
    'status=null',
    'level=error',
  ].map((condition) => ({ where: [condition] })),
])('a search for %j gives what the same entries in a file give', async (filter) => {
  const [remote, local] = await both('search', { ...filter, limit: 8 }, ({ total, levels, hits, note }) => ({
    total,
    levels,
    hits: hits.map(({ text, time, level }) => ({ text, time, level })),
    leftOut: note?.match(/(?:Left out|Kept).*?: \d+ entr|«.*?»/g) ?? null,
  }));
  expect(remote).toEqual(local);
  expect(remote.total).toBeGreaterThan(0);
});

test.each([
  {},
  { field: 'request_time' },
  { field: 'level' },
  { field: 'wait', by: ['level'] },
  { by: ['path', 'user.name', 'status'], field: 'request_time', interval: '5m' },
  { by: ['route'], level: 'error' },
  { by: ['path'], share: 'status>=500', order: 'share', interval: '5m' },
  { by: ['client'], field: 'request_time', order: 'p95' },
  { field: 'request_time', interval: '2m' },
  { by: ['pattern'] },
  { by: ['owner'], where: ['status=502'], join: 'trace', join_app: 'owners' },
  { by: ['path'], field: 'request_time', since: at(400), baseline: '5m' },
])('the count %j is that of the file', async (request) => {
  const [remote, local] = await both('count', request, ({ scanned: _scanned, note, ...rest }) => ({
    ...rest,
    note: note?.replace(/One is .*?»/g, ''),
  }));
  expect(remote).toEqual(local);
});

test('patterns are those of the file, and an id selects the same entries', async () => {
  const [remote, local] = await both('summarize', {}, ({ patterns }) =>
    patterns.map(({ id, count, first }) => ({ id, count, first })),
  );
  expect(remote).toEqual(local);
  expect((await logs.search({ app: 'shop', pattern: remote[0].id })).total).toBe(remote[0].count);
});

/** The cluster as Elasticsearch is with `index.disable_sequence_numbers`, which refuses any use of `_seq_no`. */
function withoutSequenceNumbers() {
  return Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    async fetch(request) {
      const [{ pathname, search }, body] = [new URL(request.url), (await request.text()) || undefined];
      if (body?.includes('_seq_no'))
        return Response.json({ error: 'sequence numbers are disabled' }, { status: 400 });
      const reply = await fetch(cluster.url + pathname + search, {
        method: request.method,
        headers: { 'content-type': 'application/json' },
        body,
      });
      return Response.json(await reply.json(), { status: reply.status });
    },
  });
}

const onIndex = (index, url = cluster.url) => logFolder({}, { clusters: [{ name: 'app', url, index }] });

test.each([
  ['oldest', true],
  ['newest', true],
  ['oldest', false],
  ['newest', false],
])(
  'pages from the %s hold each hit once, merged with a file, through ties and a merge (sequence numbers: %p)',
  async (order, sequenced) => {
    using proxy = withoutSequenceNumbers();
    using logs = logFolder(
      { 'tiny/a.log': [`${at(0)} tie a`, `${at(1)} tie b`] },
      { clusters: [{ name: 'ties', url: sequenced ? cluster.url : proxy.url.origin, index: 'ties' }] },
    );
    const seen = [];
    let cursor: string | undefined;
    do {
      const page = await logs.search({ app: 'ti*', order, limit: 37, cursor });
      seen.push(...page.hits);
      cursor = page.next_cursor;
      await cluster.send('POST', 'ties/_forcemerge?max_num_segments=1');
    } while (cursor);
    const stamps = seen.map(({ time }) => time ?? 'none');
    expect([seen.length, new Set(seen.map(({ text }) => text)).size]).toEqual([302, 302]);
    expect(stamps).toEqual(order === 'oldest' ? stamps.toSorted() : stamps.toSorted().reverse());
  },
);

test('a large index gives a sample with its rare errors, and estimates, and says so', async () => {
  const summary = await logs.summarize({ app: 'big' });
  expect(summary).toMatchObject({
    total: 60_000,
    patterns: [{ template: 'boom', count: 3 }, { count: 59_997 }],
    note: expect.stringContaining('a sample of 10,000'),
  });
  const { groups, note } = await logs.count({ app: 'big', by: ['host'], field: 'took' });
  expect([groups[0].count, note]).toEqual([30_000, expect.stringContaining("the cluster's estimates")]);
  expect(Math.abs(groups[0].percentiles.p95 / 57_000 - 1)).toBeLessThan(0.02);
  expect((await logs.search({ app: 'big', regex: 'boom+' })).total).toBe(3);
  expect((await logs.search({ app: 'big', regex: 't.c.' })).note).toContain('only its newest 10,000');
});

test('a hit can be read with its neighbours, and a read goes on from its cursor', async () => {
  const [{ file, line, before }] = (await logs.search({ app: 'shop', since: at(5), limit: 1, context: 1 }))
    .hits;
  const seconds = ({ lines }) =>
    lines.map(({ text }) => (Date.parse(/"(2026[^"]*)/.exec(text)[1]) - Date.parse(at(0))) / 1000);
  const around = await logs.read({ app: 'shop', file, line, context: 1 });
  expect([seconds(around), before]).toEqual([[4, 5, 6], [expect.stringContaining(at(4))]]);
  expect(seconds(await logs.read({ app: 'shop', cursor: around.next_cursor, limit: 2 }))).toEqual([7, 8]);
  expect(seconds(await logs.read({ app: 'shop', tail: 2 }))).toEqual([598, 599]);
  expect((await logs.list({ app: 'shop' })).sources).toMatchObject([
    { format: 'opensearch', first: at(0), last: at(599), time_share: 1 },
  ]);
  expect((await logs.search({ app: 'shop', where: ['stauts=1'] })).note).toContain('nearest names: status');
});

test('a missing index is an error alone, and is named among other apps', async () => {
  await expect(logs.search({ app: 'absent' })).rejects.toThrow('no such index');
  expect(await logs.search({ app: '{absent,tiny}' })).toMatchObject({
    total: 2,
    skipped: [{ file: 'absent' }],
  });
});

test('credentials come from variables, and failed shards and timeouts are in the note', async () => {
  using proxy = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    async fetch(request) {
      if (request.headers.get('authorization') !== `Basic ${btoa('ada:hunter')}`)
        return new Response('', { status: 401 });
      const { pathname, search } = new URL(request.url);
      const body = (await request.text()) || undefined;
      const reply = await (
        await fetch(cluster.url + pathname + search, {
          method: request.method,
          headers: { 'content-type': 'application/json' },
          body,
        })
      ).json();
      return Response.json({ ...reply, timed_out: true, _shards: { total: 3, successful: 2, failed: 1 } });
    },
  });
  const args = ['--opensearch', `fleet=${proxy.url}shop`];
  await using stranger = await spawn(MAIN, { args });
  await using client = await spawn(MAIN, {
    args,
    env: { LOGSCOPE_OPENSEARCH_USERNAME: 'ada', LOGSCOPE_OPENSEARCH_PASSWORD: 'hunter' },
  });
  expect(await stranger.call('count_logs')).toMatchObject({
    isError: true,
    text: expect.stringContaining('LOGSCOPE_OPENSEARCH_USERNAME'),
  });
  expect((await client.call('count_logs')).structuredContent).toMatchObject({
    total: 600,
    note: expect.stringMatching(/1 of 3 shards failed.*timed out/),
  });
  await expect(
    logs.connect({ options: { opensearch: ['a=http://ada:hunter@127.0.0.1/b'] } }),
  ).rejects.toThrow('password in its URL');
});

test('values that the cluster indexes otherwise than they were written are named', async () => {
  const { total, note } = await logs.count({
    app: 'odd',
    where: ['query= or user=ada'],
    by: ['tags'],
    field: 'took',
  });
  expect(total).toBe(2);
  for (const said of ['took is mapped as an integer', 'tags holds lists']) expect(note).toContain(said);
});

const FILLER = times(10_500, (index) => ({ time: at(100 + index / 100), msg: 'tick' }));
const only = (name, field) => ({ properties: { [name]: field } });

// Each find is older than the documents that would be fetched and searched here, so the cluster itself must make it.
test.each([
  [
    'flat_object',
    only('labels', { type: 'flat_object' }),
    { labels: { team: { name: 'Teapot makers' } } },
    'teapot',
  ],
  ['nested', only('items', { type: 'nested' }), { items: [{ name: 'a' }, { name: 'red Teapot' }] }, 'teapot'],
  ['match_only_text', only('note', { type: 'match_only_text' }), { note: '数据库连接超时了' }, '连接超时'],
])('a keyword is found in a %s field', async (name, mappings, fields, keyword) => {
  await cluster.load(name, [{ time: at(0), msg: 'a', ...fields }, ...FILLER], { mappings });
  using own = onIndex(name);
  expect((await own.search({ keyword })).hits).toMatchObject([{ time: at(0) }]);
});

test('a keyword and a condition find a field whose type differs between indexes, or that one does not map', async () => {
  await cluster.load('mixed-1', [{ time: at(0), msg: 'a', code: 'teapot' }, ...FILLER]);
  await cluster.load('mixed-2', [{ time: at(1), msg: 'b', code: 418 }]);
  await cluster.load('mixed-3', [{ msg: 'c', code: { name: 'kettle' } }]);
  using own = onIndex('mixed-*');
  for (const keyword of ['teapot', '418', 'kettle'])
    expect(await own.search({ keyword })).toMatchObject({
      total: 1,
      note: expect.not.stringContaining('failed'),
    });
  expect((await own.search({ where: ['code=418'], until: at(5) })).total).toBe(1);

  await cluster.load('strict-1', [{ time: at(0), msg: 'a', user: 'ada' }]);
  await cluster.load('strict-2', [{ time: at(1), msg: 'b', user: 'ada', note: 'teapot' }], {
    mappings: { dynamic: false, properties: { time: { type: 'date' } } },
  });
  using strict = onIndex('strict-*');
  for (const [filter, total] of [
    [{ keyword: 'ada' }, 2],
    [{ keyword: 'teapot' }, 1],
    [{ exclude: 'teapot' }, 1],
    [{ where: ['user=ada'] }, 2],
  ])
    expect((await strict.count(filter)).total).toBe(total);
});

test('an index without the time field is sorted last, and a period says that it left its entries out', async () => {
  await cluster.load('clock-1', [{ time: at(0), msg: 'a' }]);
  await cluster.load('clock-2', [{ msg: 'b' }]);
  using own = onIndex('clock-*');
  expect(await own.search()).toMatchObject({ hits: [{ time: at(0) }, { time: null }] });
  expect((await own.search({ since: at(0) })).note).toMatch(
    /^Left out for having no time: 1 entry. One is app\/clock-2/,
  );
});

test('a remote cluster that was skipped is named', async () => {
  using gone = Bun.listen({
    hostname: '127.0.0.1',
    port: 0,
    socket: { open: (socket) => void socket.end(), data() {} },
  });
  const remote = (seeds, skip) => ({
    persistent: { 'cluster.remote.east.seeds': seeds, 'cluster.remote.east.skip_unavailable': skip },
  });
  await cluster.send('PUT', '_cluster/settings', remote([`127.0.0.1:${gone.port}`], true));
  using own = onIndex('shop,east:shop');
  expect(await own.count()).toMatchObject({
    total: 600,
    note: expect.stringContaining('1 of 2 clusters did not answer'),
  });
  await cluster.send('PUT', '_cluster/settings', remote(null, null));
});

test('the one line that tells of a changed setting is a lead, among more entries than are fetched', async () => {
  const load = (second, max) => ({ time: at(second), level: 'info', msg: 'settings loaded', pool: { max } });
  await cluster.load('incident', [
    ...times(40_000, (index) => ({
      time: at(index / 20),
      ...(index > 30_000 && index % 3 === 0
        ? { level: 'error', msg: 'no connection' }
        : { level: 'info', msg: 'request served' }),
    })),
    load(100, 50),
    load(1470, 5),
  ]);
  using own = onIndex('incident');
  const { leads } = await own.summarize({ since: at(1200), baseline: '20m' });
  expect(leads[0].text).toContain('pool.max 50 → 5');
});
