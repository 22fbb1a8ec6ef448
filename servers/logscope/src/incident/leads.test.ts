import { expect, test } from 'bun:test';
import { at, logFolder, times } from '../fixtures/logs.ts';
import { summarize } from '../jobs/summarize.ts';

const PERIOD = { since: at(0), baseline: '1h' };
const record = (second, level, msg, fields) => [
  second,
  JSON.stringify({ time: at(second), level, msg, ...fields }),
];
const sorted = (rows) => rows.sort(([a], [b]) => a - b).map(([, line]) => line);

/** A request a second from three pods, of which every other fails from second 300 on, and any other entries. */
function shop(more, { fails = (second) => second % 2 === 0, fields = () => ({}) } = {}) {
  const traffic = times(4200, (index) => {
    const [second, about] = [index - 3600, { pod: `web-${index % 3}`, ...fields(index - 3600) }];
    return second >= 300 && fails(second)
      ? record(second, 'error', 'no connection', about)
      : record(second, 'info', 'served', about);
  });
  return logFolder({ 'shop/a.log': sorted([...traffic, ...more]) });
}

test('the line from a deploy leads, with the value that differs, although a restart is in the baseline', async () => {
  const loaded = (second, max) =>
    record(second, 'info', 'config loaded', { pid: second + 9000, pool: { min: 2, max } });
  const backups = times(7, (turn) =>
    record(turn * 600 - 3320, 'info', 'backup done', { rows: 10 ** (turn % 3) }),
  );
  using logs = shop([loaded(-2000, 50), loaded(240, 5), ...backups]);
  await using client = await logs.connect();
  const { structuredContent, text } = await client.call('summarize_logs', PERIOD);
  const [lead] = structuredContent.leads;
  expect([structuredContent.onset, lead.text]).toEqual([
    at(300),
    '60 s before: config loaded (against 37 min earlier: pool.max 50 → 5)',
  ]);
  expect(text).toContain(`1. ${lead.text} [shop/a.log:${lead.line} ${lead.pattern}]`);
  expect((await logs.read({ app: 'shop', line: lead.line, context: 0 })).lines[0].text).toContain('"max":5}');
});

test.each([
  ['release 1.9.2 is up', 'release 1.10.0 is up', 'release 1.9.2 → 1.10.0'],
  ['flag new_cart set to off', 'flag new_cart set to on', 'off → on'],
  [
    'using db=primary.local retries=3',
    'using db=replica.local retries=3',
    'db primary.local → replica.local',
  ],
  ['settings:\n  workers: 8\n  queue: 100', 'settings:\n  workers: 1\n  queue: 100', 'workers 8 → 1'],
  [
    'using token=abc1 password: hunter1',
    'using token=xyz2 password: hunter2',
    'token [redacted] → [redacted])',
  ],
])('%j and then %j', async (was, now, said) => {
  using logs = shop([]);
  logs.write('deploy/a.log', [`${at(-1500)} INFO ${was}`, `${at(280)} INFO ${now}`]);
  const { leads } = await logs.summarize(PERIOD);
  expect(leads[0].text).toContain(said);
  expect(JSON.stringify(leads)).not.toMatch(/hunter|abc1|xyz2/);
});

test('the pod that fails is named', async () => {
  using logs = shop([], { fails: (second) => second % 3 === 1 });
  expect((await logs.summarize(PERIOD)).leads[0]).toEqual({
    kind: 'failing',
    text: expect.stringContaining('pod=web-1 in shop, 100% against 0%'),
  });
});

test('a customer who takes over the traffic is named, although everybody fails', async () => {
  using logs = shop([], {
    fields: (second) => ({ customer: second >= 290 && second % 5 > 1 ? 'acme' : `c${second % 17}` }),
  });
  expect((await logs.summarize(PERIOD)).leads[0]).toEqual({
    kind: 'rose',
    text: expect.stringContaining('customer=acme'),
  });
});

test('the one statement that got slower is named', async () => {
  const query = (second, table) =>
    record(second, 'debug', 'query', {
      sql: `SELECT * FROM ${table} WHERE id = ${second}`,
      duration_ms: table === 'carts' && second > 280 ? 900 : 4,
    });
  using logs = shop(times(1400, (index) => query(index * 3 - 3600, ['orders', 'carts', 'users'][index % 3])));
  expect((await logs.summarize(PERIOD)).leads.map(({ text }) => text)).toContain(
    'Median 4ms → 900ms: SELECT * FROM carts WHERE id = ?',
  );
});

test('trouble that began before since is traced into the baseline', async () => {
  using logs = shop([record(270, 'info', 'cache flushed')]);
  const { onset, leads } = await logs.summarize({ since: at(400), baseline: '1h' });
  expect([onset, leads[0].text]).toEqual([at(300), expect.stringContaining('cache flushed')]);
});

test('with no trouble there is no onset, and a filter that may hide the cause is pointed out', async () => {
  using logs = shop([record(-100, 'error', 'card declined')]);
  expect(await logs.summarize({ ...PERIOD, until: at(200) })).not.toHaveProperty('onset');
  expect((await logs.summarize({ ...PERIOD, level: 'warn' })).note).toContain(
    'call again with only since and baseline',
  );
});

test('with more patterns than there is room to sample, the onset is still found, and the reply says so', async () => {
  const word = (index) => `z${[...String(index)].map((digit) => 'ghijklmnop'[digit]).join('')}`;
  using logs = shop(
    times(45_000, (index) =>
      record(index / 12 - 3600, 'info', `${word(index % 5000)} ${word((index % 5000) + 1)}`),
    ),
  );
  expect(await logs.summarize(PERIOD)).toMatchObject({
    onset: at(300),
    note: expect.stringContaining('rest on few entries'),
  });
});

test('threads find the same patterns, and an event on the same line', async () => {
  using logs = shop([record(-10, 'info', 'limit is 9'), record(290, 'info', 'limit is 1')]);
  const ask = async (threads) => {
    const { leads, ...rest } = await summarize(PERIOD, {
      ...logs.job,
      sharing: { threads, leastBytes: 1000 },
    });
    return { ...rest, lead: leads[0] };
  };
  expect(await ask(2)).toEqual(await ask(1));
});
