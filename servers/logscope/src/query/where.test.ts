import { expect, test } from 'bun:test';
import { at, logFolder } from '../fixtures/logs.ts';
import { Zone } from '../formats/zone.ts';
import { statedPeriod } from './period.ts';
import { requiredWords } from './required-words.ts';

const LOG = {
  'app/a.log': [
    {
      status: 200,
      path: '/api/a',
      user: 'ada',
      msg: 'stop and go',
      request_time: 2.003,
      took: 1500,
      size_bytes: 2e6,
      wait: '90s',
    },
    { status: 502, path: '/api/b', user: 'bo', msg: 'stop', request_time: 0.01, took: 3, wait: '5ms' },
    { status: 404, path: '/*', user: 'ada,bo', msg: 'a=b or c=d' },
    { status: '5xx', path: '/health' },
  ].map((fields) => JSON.stringify({ time: at(0), level: 'info', ...fields })),
};

test.each([
  ['status>=400 and user=bo', [2]],
  ['status=200 or status=404 AND user=bo', [1]],
  ['(status=200 or status=404) and not path=/api/*', [3]],
  ['not (user=ada or user=bo)', [3, 4]],
  ['status in (200, 4xx)', [1, 3]],
  ['status not in [200,502]', [3, 4]],
  ['status=200|502', [1, 2]],
  ['user=ada,bo', [1, 2, 3]],
  ['user="ada,bo"', [3]],
  ['status=5xx', [2, 4]],
  ['status="5xx"', [4]],
  ['status>4xx and user=bo', [2]],
  ['path="/*"', [3]],
  ['path=/API/?', [1, 2]],
  ['msg~stop and go', [1]],
  ['msg~stop and go and status=200', [1]],
  ['msg="a=b or c=d"', [3]],
  ['msg!~stop', [3, 4]],
  ['request_time>1s', [1]],
  ['request_time=2003ms', [1]],
  ['request_time>1', [1]],
  ['size_bytes>1MiB', [1]],
  ['wait>1m', [1]],
])('%s', async (condition, lines) => {
  using logs = logFolder(LOG);
  const { hits, note } = await logs.search({ where: [condition] });
  expect(hits.map(({ line }) => line)).toEqual(lines);
  expect(note ?? '').toMatch(/^$|^(?:Left out for having|Kept although they have) no \w+: /);
});

test.each([
  'status=>500',
  'status=200)',
  'user=“ada”',
  'status<>500',
  'status=~5..',
  'status>=',
  'status>=500 and',
  'status=500 or 502',
  'status>=500 && user=bo',
  'status=500 user=bo',
  '(status=500',
  'status in ()',
  'status=500..599',
  'user="ada',
  'took>5lightyears',
  'level=loud',
  'status is 500',
  'and status=1',
])('%s is refused with the grammar', async (condition) => {
  using logs = logFolder(LOG);
  await expect(logs.search({ where: [condition] })).rejects.toThrow('A condition is FIELD OP VALUE');
});

test.each([
  ['stauts>=500', /No entry has the field "stauts".*nearest names: status/],
  ['status=1 and usr=bo', /"usr".*nearest names: user/],
  ['took>1s', /unit of a bare number is unknown: 2 entries. For took/],
  ['not took>1s and took>0', /unit of a bare number is unknown: 2 entries/],
  ['wait>50', /unit of a bare number is unknown/],
  ['user=ada or bo', /"ada or bo" was read as one value/],
])('%s finds nothing, and says why', async (condition, why) => {
  using logs = logFolder(LOG);
  expect(await logs.search({ where: [condition] })).toMatchObject({
    total: 0,
    note: expect.stringMatching(why),
  });
});

test.each([
  [{ since: '15:25' }, '04T14:25', undefined],
  [{ since: '3:45 pm' }, '03T14:45', undefined],
  [{ since: '15:25', until: '15:40' }, '04T14:25', '04T14:40'],
  [{ since: '23:50', until: '00:10' }, '03T22:50', '03T23:10'],
  [{ since: '14:00Z' }, '04T14:00', undefined],
  [{ date: '2026-03-01', since: '15:25' }, '01T14:25', undefined],
])('at 15:30 in Oslo, %j', (times, since, until) => {
  const instant = (text) => (text ? Date.parse(`2026-03-${text}Z`) : Number.POSITIVE_INFINITY);
  expect(statedPeriod(times, new Zone('Europe/Oslo'), instant('04T14:30'))).toEqual({
    since: instant(since),
    until: instant(until),
  });
});

test.each([
  ['seg(fault|v)', ['seg']],
  ['timeout|refused', ['timeout', 'refused']],
  ['colou?r scheme', ['r scheme']],
  ['(?:failure)?abc', ['abc']],
  ['(?!failure)abc', ['abc']],
  ['failure|a', []],
  [String.raw`\x41bcd{0,2}`, []],
  [String.raw`[failure]+\d{1000}`, []],
  [String.raw`duration: (?<ms>\d+)`, ['duration: ']],
])('every match of %s has one of %j', (source, words) => {
  expect(requiredWords(new RegExp(source, 'im'))).toEqual(words);
});

const KINDS = {
  'app/a.log': [
    {
      tags: ['hot', 'new'],
      due: '2026-03-04T12:00:00+02:00',
      version: '1.10.0',
      urt: '0.5, 2.0',
      wait: '59m0s',
    },
    { tags: ['hotel'], due: '2026-03-04T11:00:00Z', version: '1.9.0', urt: '3', wait: '1h0m2s' },
    { urt: '-', tags: [], due: '-', version: '-', wait: '-' },
  ].map((fields) => JSON.stringify({ time: at(0), msg: 'a', ...fields })),
};

test.each([
  ['tags=hot', [1], undefined],
  ['tags!=hot', [2, 3], undefined],
  ['due>2026-03-04T10:30:00Z', [2], 'no due: 1 entry'],
  ['due>=2026-03-04 11:30', [1], 'no due: 1 entry'],
  ['version>1.9.0', [1], 'no version: 1 entry'],
  ['wait>1h1s', [2], 'no wait: 1 entry'],
  ['urt>1s', [1, 2], 'Left out for having no urt: 1 entry'],
  ['wait>1MB', [], 'a value of wait is of another kind'],
  ['due>10:30', [], 'a value of due is of another kind'],
  ['msg~a|b', [], 'For more, use regex'],
  ['urt=100-200', [], 'For a range, write two conditions'],
])('%s is judged by the kind of its values, or says that it cannot be', async (condition, lines, said) => {
  using logs = logFolder(KINDS);
  const { hits, note } = await logs.search({ where: [condition] });
  expect([hits.map(({ line }) => line), note]).toEqual([lines, said && expect.stringContaining(said)]);
});

test('values that are left out of the percentiles are counted', async () => {
  using logs = logFolder(KINDS);
  expect(await logs.count({ field: 'urt' })).toMatchObject({
    percentiles: { min: 2.5, max: 3 },
    note: expect.stringContaining('urt is not one number: 1 entry'),
  });
});
