import { expect, test } from 'bun:test';
import { at, logFolder, times } from '../fixtures/logs.ts';

const record = (fields) => JSON.stringify({ level: 50, time: at(0), msg: 'failed', ...fields });
const text = (...lines) => [`${at(0)} ERROR failed`, ...lines].join('\n');

test.each([
  [
    record({
      pad: 'x'.repeat(900),
      err: { type: 'Error', message: 'a', cause: { name: 'DbError', message: 'no room 7' } },
    }),
    'DbError: no room <*>',
  ],
  [
    record({
      err: {
        type: 'Error',
        message: 'a: b',
        stack: 'Error: a\n    at f (a.js:1)\ncaused by: DbError: no room\n    at g (b.js:1)',
      },
    }),
    'DbError: no room',
  ],
  [
    record({ err: { type: 'AggregateError', message: '', code: 'ECONNREFUSED' } }),
    'AggregateError: ECONNREFUSED',
  ],
  [record({ error: 'no room', stacktrace: 'main.run\n\t/a.go:1' }), 'no room'],
  [record({ 'error.type': 'DbError', 'error.message': 'no room' }), 'DbError: no room'],
  [
    record({ exc_info: 'Traceback (most recent call last):\n  File "a.py"\n    f()\nFull: no room' }),
    'Full: no room',
  ],
  [
    text(
      'a.Outer: x',
      '\tat a.B.c(B.java)',
      'Caused by: a.Mid: y',
      '\tat a.B.d(B.java)',
      'Caused by: a.Root: no room',
      '\t... 3 more',
    ),
    'a.Root: no room',
  ],
  [
    text(
      'Traceback (most recent call last):',
      '  File "a.py"',
      'KeyError: 1',
      '',
      'During handling of the above exception, another exception occurred:',
      '',
      'Traceback (most recent call last):',
      '  File "b.py"',
      '    f()',
      'Full: no room',
    ),
    'Full: no room',
  ],
  [
    text('System.Exception: x', ' ---> System.IO.IOException: no room', '   at A.B()'),
    'System.IO.IOException: no room',
  ],
  [record({ throwable: { className: 'a.Full', message: 'no room' } }), 'a.Full: no room'],
  [
    record({
      exception: { message: 'x', causedBy: { exception: { exceptionType: 'a.Full', message: 'no room' } } },
    }),
    'a.Full: no room',
  ],
  [
    record({ Exception: 'System.Exception: x ---> System.IO.IOException (28): no room    at A.B()' }),
    'System.IO.IOException: no room',
  ],
  [`${at(0)} ERROR failed err="no room"`, 'no room'],
  [
    text(
      '  | ExceptionGroup: x',
      '    | Traceback (most recent call last):',
      '    |   File "a.py"',
      '    | OSError: no room',
    ),
    'OSError: no room',
  ],
])('the cause of %j is in its template and its example', async (entry, cause) => {
  using logs = logFolder({ 'app/a.log': [entry, record({ err: null })] });
  const { patterns } = await logs.summarize();
  const found = patterns.find(({ template }) => template !== 'failed');
  expect(found).toMatchObject({
    template: `failed, caused by ${cause}`,
    example: expect.stringMatching(/no room|ECONNREFUSED/),
  });
  for (const { id } of patterns) expect((await logs.search({ pattern: id })).total).toBe(1);
});

test('errors that differ only in their code stay apart', async () => {
  const codes = times(25, (index) => `E${'GHIJK'[index % 5]}${'LMNOP'[Math.floor(index / 5)]}Z`);
  using logs = logFolder({
    'app/a.log': codes.map((code) =>
      record({ err: { type: 'Error', message: `connect to the store ${code}` } }),
    ),
  });
  expect((await logs.summarize({ app: 'app' })).pattern_count).toBe(25);
});

const MESSAGES = [
  'door opened by hand',
  'tray 7 is empty',
  'heating to 200 degrees',
  'timer rang twice',
  'fan stopped',
  'loaf taken out early',
];
const NAMES = ['north', 'south', 'east', 'west', 'attic'];

test.each([
  (name, index) => `[03.04 10:00:00] ${name}.exe${index % 3 ? '' : ' *2'} - `,
  (name, index) => `${index} ${name} 2026-03-04 10:00:00 ${name} `,
  (name, index) => `day4/10h00 ${name} <${index}> `,
  (name, index) => `2026-03-04 10:00:00;${name} wing;${NAMES[index % 4]};`,
  (name, index) => `Mar  4 10:00:00 box ${index % 4 ? '' : 'Big '}${name}(kiln)[${index}]: `,
  (name) => `2026-03-04 10:00:00, Info     ${name.toUpperCase().padEnd(8)}`,
  (name, index) =>
    `2026-03-04 10:00:00 {${name} ${NAMES[index % 4]}} (${index % 7 ? 'main loop' : 'timer'}) `,
  (name, index) => `10:00:00 ${(index % 7 ? 'Main Loop Two' : 'Timer').padEnd(16)}${name.padEnd(8)}`,
  (name, index) => `[03.04 10:00:00] ${name}${index % 7 ? ' wing oven *2' : ''} - `,
])("a file's own header is learned from its lines (%#)", async (header) => {
  using logs = logFolder({
    'app/a.log': times(120, (index) => header(NAMES[index % 5], index) + MESSAGES[index % 6]),
  });
  const { patterns } = await logs.summarize();
  expect(patterns.map(({ template }) => template).sort()).toEqual(
    MESSAGES.map((message) => message.replace(/\d+/, '<*>')).sort(),
  );
  expect((await logs.search({ pattern: patterns[0].id })).total).toBe(20);
});

test('the first words of messages are not taken for a header', async () => {
  const starts = ['Started job', 'Finished job', 'Payment failed:', 'Mail bounced:'];
  using logs = logFolder({
    'app/a.log': times(120, (index) => `${at(index)} INFO ${starts[index % 4]} ${index} for the shop`),
  });
  expect((await logs.summarize()).pattern_count).toBe(4);
});

test.each([
  ['Mar  4 10:00:00 box systemd[1]:', ['Starting', 'Started', 'Stopped']],
  [`${at(0)} INFO`, ['created', 'deleted', 'updated']],
  [`${at(0)} ERROR`, ['cannot save it:', 'payment failed:', 'mail bounced:']],
])(
  'words that say what happened are no header, though any can lead any message: %s',
  async (header, events) => {
    const things = ['mail queue', 'disk check', 'font cache', 'time sync'];
    using logs = logFolder({
      'app/a.log': times(120, (index) => `${header} ${events[index % 3]} ${things[index % 4]}`),
    });
    expect((await logs.summarize()).pattern_count).toBe(12);
  },
);

test('errors that are named on the line itself are never merged', async () => {
  const names = ['KeyError', 'TypeError', 'IOException', 'ECONNREFUSED', 'ETIMEDOUT', 'ENOSPC', 'OSError'];
  using logs = logFolder({
    'app/a.log': names.map((name) => `${at(0)} ERROR call to the store failed: ${name}`),
  });
  expect((await logs.summarize()).pattern_count).toBe(7);
});

test('an id of another form is refused with the way to get one', async () => {
  using logs = logFolder({ 'app/a.log': ['a'] });
  await expect(logs.search({ pattern: 'p23lus17vpu' })).rejects.toThrow('an id from summarize_logs');
});
