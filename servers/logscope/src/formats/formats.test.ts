import { expect, test } from 'bun:test';
import * as fc from 'fast-check';
import { at, logFolder, times } from '../fixtures/logs.ts';
import { pairIn, parsePairs } from './parse.ts';

const NAME = 'app/app-2026-03-04.log';

test.each([
  ['Logback', '2026-03-04 10:00:00.000 [main] ERROR com.shop.Cart - it broke', 'text'],
  ['Spring', '2026-03-04T11:00:00.000+01:00 ERROR 42 --- [  main] c.s.Cart   : it broke', 'text'],
  ['Python', '2026-03-04 10:00:00,000 - shop - ERROR - it broke', 'text'],
  ['gunicorn', '[2026-03-04 10:00:00 +0000] [7] [ERROR] it broke', 'text'],
  ['Ruby', 'E, [2026-03-04T10:00:00.000000 #7] ERROR -- : it broke', 'text'],
  ['Laravel', '[2026-03-04 10:00:00] production.ERROR: it broke', 'text'],
  ['PostgreSQL', '2026-03-04 10:00:00.000 UTC [7] ERROR:  it broke', 'text'],
  ['Tomcat', '04-Mar-2026 10:00:00.000 SEVERE [main] org.apache.Catalina.start it broke', 'text'],
  ['level first', '[ERROR] 2026/03/04 10:00:00 it broke', 'text'],
  ['glog', 'E0304 10:00:00.000000       7 main.go:12] it broke', 'text'],
  ['zap console', '2026-03-04T10:00:00.000Z\terror\tshop/main.go:12\tit broke', 'text'],
  ['logcat', '03-04 10:00:00.000  170  239 E Cart: it broke', 'text'],
  ['nginx error', '2026/03/04 10:00:00 [error] 7#7: *1 it broke', 'text'],
  ['Apache error', '[Wed Mar 04 10:00:00.000000 2026] [core:error] [pid 7] it broke', 'text'],
  ['RFC 3164', '<11>Mar  4 10:00:00 box shop[7]: it broke', 'syslog'],
  ['RFC 5424', '<11>1 2026-03-04T10:00:00Z box shop 7 ID1 [a@1 b="c"] it broke', 'syslog'],
  ['rsyslog', '2026-03-04T10:00:00.000000+00:00 box shop[7]: ERROR it broke', 'syslog'],
  ['pino', '{"level":50,"time":1772618400000,"msg":"it broke"}', 'json'],
  ['bunyan', '{"name":"shop","level":50,"msg":"it broke","time":"2026-03-04T10:00:00.000Z","v":0}', 'json'],
  ['zap', '{"level":"error","ts":1772618400.0001,"msg":"it broke"}', 'json'],
  ['ECS', '{"@timestamp":"2026-03-04T10:00:00Z","log":{"level":"ERROR"},"message":"it broke"}', 'json'],
  ['journald', '{"__REALTIME_TIMESTAMP":"1772618400000000","PRIORITY":"3","MESSAGE":"it broke"}', 'journal'],
  [
    'Python JSON',
    '{"asctime": "2026-03-04 10:00:00,000", "levelname": "ERROR", "message": "it broke", "x": NaN}',
    'json',
  ],
  ['loguru', '2026-03-04 10:00:00.000 | ERROR    | shop.main:run:12 - it broke', 'text'],
  ['logfmt', 'ts=2026-03-04T10:00:00Z level=error msg="it broke" user=ada', 'logfmt'],
  [
    'Docker',
    '{"log":"ERROR it broke\\n","stream":"stderr","time":"2026-03-04T10:00:00.000000001Z"}',
    'docker',
  ],
  ['CRI', '2026-03-04T10:00:00.0Z stdout F {"level":"error","msg":"it broke"}', 'cri'],
])('%s gives its time, level and message', async (_name, line, format) => {
  using logs = logFolder({ [NAME]: [line] });
  expect((await logs.summarize()).patterns).toMatchObject([
    { first: at(0), level: 'error', template: 'it broke' },
  ]);
  expect((await logs.list()).sources[0].format).toBe(format);
});

test.each([
  '2026-03-04T05:00:00-0500',
  '2026-03-04 15:30:00 +05:30',
  '2026-03-04T12:00:00+02',
  '2026-03-04 11:00:00 CET',
  '2026-03-04 10:00',
  '20260304T100000Z',
  '260304 100000',
  '26/03/04 10:00:00',
  '04.03.2026 10:00:00',
  '3/4/2026 10:00:00 AM',
  'Mar 04, 2026 10:00:00 AM',
  'Mar 04, 2026 10:00:00\u202fAM',
  'Wed, 04 Mar 2026 10:00:00 GMT',
  'Wed Mar  4 10:00:00 UTC 2026',
  '1772618400',
  '1772618400.000',
  '1772618400000',
  '1772618400000000',
  '1772618400000000000',
])('the time %s', async (stamp) => {
  using logs = logFolder({ [NAME]: [`${stamp} INFO up`] });
  expect((await logs.search()).hits).toMatchObject([{ time: at(0), level: 'info' }]);
});

test('day-first dates are learned from the file, and a guess is owned up to', async () => {
  using logs = logFolder({
    'eu/a.log': ['04/03/2026 10:00:00 a', '13/03/2026 10:00:00 b'],
    'unsure/a.log': ['04/03/2026 10:00:00 a'],
  });
  expect((await logs.search({ app: 'eu' })).hits[0].time).toBe(at(0));
  expect((await logs.search({ app: 'unsure' })).note).toContain('read month first');
});

test('a time with no zone is in --timezone, on both sides of a clock change, and so is a date', async () => {
  using logs = logFolder(
    { 'app/a.log': ['2026-03-29 00:30:00 a', '2026-03-29 03:30:00 b', '2026-03-29T22:30:00Z c'] },
    { timezone: 'Europe/Oslo' },
  );
  expect((await logs.search({ date: '2026-03-29' })).hits.map(({ time }) => time)).toEqual([
    '2026-03-28T23:30:00.000Z',
    '2026-03-29T01:30:00.000Z',
  ]);
});

test('words in a message are no level', async () => {
  using logs = logFolder({
    [NAME]: [
      'Mar  4 10:00:00 box app[1]: error rate is fine',
      'Mar  4 10:00:01 box app[1]: saw an ERROR once',
    ],
  });
  expect(await logs.search({ level: 'error' })).toMatchObject({
    total: 0,
    note: expect.stringContaining('no level: 2 entries'),
  });
});

test('access logs have fields, and routes as patterns', async () => {
  const line = (id, status) =>
    `10.0.0.1 - ada [04/Mar/2026:11:00:00 +0100] "GET /v1/orders/${id}?x=1 HTTP/1.1" ${status} 12 "-" "curl/8" 0.25`;
  using logs = logFolder({ [NAME]: [line(1, 200), line(2, 200), line(3, 502)] });
  expect((await logs.search({ where: ['status>=500', 'user=ada', 'request_time<1'] })).hits).toMatchObject([
    { line: 3, time: at(0), level: 'error' },
  ]);
  expect((await logs.summarize()).patterns.map(({ template }) => template)).toEqual([
    'GET /v1/orders/<*> 502',
    'GET /v1/orders/<*> 200',
  ]);
});

test('Python and Go traces are one entry each, and a panic has the time before it', async () => {
  const python = [
    'ERROR:root:failed',
    'Traceback (most recent call last):',
    '  File "a.py", line 1',
    'KeyError: 1',
    'INFO:root:next',
  ];
  const go = [
    '2026/03/04 10:00:00 up',
    'panic: nil map',
    '',
    'goroutine 1 [running]:',
    'main.(*Shop).run(0x1)',
    '\t/a.go:1',
  ];
  using logs = logFolder({ 'py/a.log': python, 'go/a.log': go });
  expect((await logs.search({ keyword: 'KeyError' })).hits).toMatchObject([
    { line: 4, level: 'error', text: python.slice(0, 4).join('\n') },
  ]);
  expect((await logs.search({ keyword: 'a.go' })).hits).toMatchObject([
    { level: 'fatal', time: at(0), text: go.slice(1).join('\n') },
  ]);
});

test("Docker's split lines and stacks are joined within their stream", async () => {
  const line = (log, stream = 'stderr') => JSON.stringify({ log, stream, time: at(0) });
  using logs = logFolder({
    [NAME]: [line('ERROR pay'), line('tick\n', 'stdout'), line('ment failed\n'), line('\tat Pay.run\n'), ''],
  });
  expect((await logs.search()).hits).toMatchObject([
    { line: 1, text: 'ERROR payment failed\n\tat Pay.run' },
    { line: 2, text: 'tick' },
  ]);
  expect((await logs.search({ keyword: 'pay.run' })).hits[0].line).toBe(4);
  expect((await logs.read()).lines.map(({ line }) => line)).toEqual([1, 2, 4]);
});

const TEXT = `${at(0)} INFO café\n${at(1)} ERROR jammed\n`;
test.each([
  ['CRLF', TEXT.replaceAll('\n', '\r\n')],
  ['carriage returns alone', TEXT.replaceAll('\n', '\r')],
  ['no last newline', TEXT.trimEnd()],
  ['a BOM', `\ufeff${TEXT}`],
  ['UTF-16 with no BOM', Buffer.from(TEXT, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\ufeff${TEXT}`, 'utf16le').swap16()],
  ['Latin-1', Buffer.from(TEXT, 'latin1')],
  ['gzip', Bun.gzipSync(TEXT)],
  ['gzip in two members', Buffer.concat([Bun.gzipSync(TEXT.slice(0, 9)), Bun.gzipSync(TEXT.slice(9))])],
  ['zstd', Bun.zstdCompressSync(TEXT)],
  [
    'zstd in two frames',
    Buffer.concat([Bun.zstdCompressSync(TEXT.slice(0, 9)), Bun.zstdCompressSync(TEXT.slice(9))]),
  ],
  [
    "zstd after pzstd's skippable frame",
    Buffer.concat([Buffer.from('502a4d180400000000000000', 'hex'), Bun.zstdCompressSync(TEXT)]),
  ],
  ['gzip of UTF-16', Bun.gzipSync(Buffer.from(`\ufeff${TEXT}`, 'utf16le'))],
  ['a hole of a megabyte', '\0'.repeat(1e6) + TEXT],
])('%s reads as the plain text does', async (_name, content) => {
  using logs = logFolder({ [NAME]: content });
  expect((await logs.search()).hits).toMatchObject([
    { line: 1, time: at(0), text: `${at(0)} INFO café` },
    { line: 2, level: 'error', text: `${at(1)} ERROR jammed` },
  ]);
  expect((await logs.search({ keyword: 'CAFÉ' })).total).toBe(1);
});

test.each([
  ['gzip', Bun.gzipSync],
  ['zstd', Bun.zstdCompressSync],
])('a truncated %s file gives what it has, and says so', async (_name, pack) => {
  const packed = pack(times(40_000, (index) => `${at(index)} INFO ${Bun.hash(String(index))}\n`).join(''));
  using logs = logFolder({ [NAME]: packed.subarray(0, packed.length >> 1) });
  const { total, note } = await logs.search();
  expect(total).toBeGreaterThan(10_000);
  expect(note).toContain('damaged or cut short');
});

test('numbers too large for a double keep their digits', async () => {
  using logs = logFolder({
    [NAME]: [
      '{"a":{"id":9007199254740993},"time":1772618400000000000}',
      '{"a":{"id":9007199254740992},"b":1e999}',
    ],
  });
  expect((await logs.search({ where: ['a.id=9007199254740993'] })).hits).toMatchObject([
    { line: 1, time: at(0) },
  ]);
  expect((await logs.count({ field: 'a.id' })).values.map(({ value }) => value)).toEqual([
    '9007199254740992',
    '9007199254740993',
  ]);
});

test('a stack that syslog relayed line by line is one entry', async () => {
  const lines = ['a.BadException: x', '#011at a.b(C.java:1)', 'Caused by: Root', 'next'].map(
    (text) => `${at(0)} box app[1]: ${text}`,
  );
  using logs = logFolder({ [NAME]: lines });
  expect((await logs.search({ keyword: 'badexception' })).hits).toMatchObject([
    { text: lines.slice(0, 3).join('\n') },
  ]);
});

test('a pair that is found alone has the value that it has among all', () => {
  const piece = fc.constantFrom(
    'id=',
    'a=',
    'xid=',
    ' ',
    ' ',
    ', ',
    ' : ',
    '\t',
    '\u00a0',
    '1',
    '0.5',
    'b',
    'é',
    ')',
    ';',
    ',',
    '-',
  );
  let found = 0;
  const agrees = (pieces) => {
    const text = pieces.join('');
    const alone = pairIn(text, 'id=');
    found += Number(Boolean(alone));
    return alone === null || alone === parsePairs(text).id;
  };
  fc.assert(fc.property(fc.array(piece, { maxLength: 9, size: 'max' }), agrees), {
    seed: 3,
    numRuns: 20_000,
  });
  expect(found).toBeGreaterThan(100);
});
