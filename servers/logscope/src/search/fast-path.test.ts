import { expect, test } from 'bun:test';
import * as fc from 'fast-check';
import { at, logFolder, times } from '../fixtures/logs.ts';
import { search } from '../jobs/search.ts';
import { Matcher } from '../query/filter.ts';
import { Scan } from '../query/scan.ts';
import { openSources } from '../sources/open.ts';

const KEYWORDS = ['disk full', 'Café', 'ДИСК', 'k', 'a/b', 'straße', 'pool', '"x"', 'é', 'ß', '/'];
const word = fc.constantFrom(
  ...KEYWORDS,
  'DISK \x1b[1mFULL',
  'po\0ol',
  'CAFÉ',
  'cafe\u0301',
  'caf\\u00e9',
  'диск',
  '\\u0434иск',
  '\\u00c9',
  '\u212a',
  'a\\/b',
  'STRASSE',
  'up',
  '7',
);
const words = fc.array(word, { maxLength: 3 }).map((list) => list.join(' '));
const line = fc
  .tuple(fc.nat(7), words, fc.nat(500), fc.constantFrom('\n', '\r\n'))
  .map(
    ([kind, text, second, end]) =>
      [
        `${at(second)} INFO ${text}`,
        `${at(second)} ERROR ${text}`,
        `\tat ${text}`,
        `Caused by: ${text}`,
        '',
        text,
        `{"level":50,"msg":"${text}"}`,
        `panic: ${text}`,
      ][kind] + end,
  );
const filler = fc.nat(5000).map((length) => `${at(1)} DEBUG ${'.'.repeat(90)}\n`.repeat(length));
const content = fc
  .array(fc.oneof({ arbitrary: line, weight: 8 }, { arbitrary: filler, weight: 1 }), {
    maxLength: 40,
    size: 'max',
  })
  .map((lines) => lines.join(''));

async function entries(logs, keyword, fast) {
  const scan = new Scan(logs.job);
  const matcher = await Matcher.of({ keyword }, scan.zone, 0);
  if (!fast) Object.assign(matcher, { needles: [], rulesOut: () => false });
  const found = [];
  for (const source of await openSources(scan))
    await source.each(matcher, ({ line, text, time, level }) => found.push({ line, text, time, level }));
  return found;
}

test('scanning bytes first finds the same entries as parsing everything', async () => {
  using logs = logFolder();
  let matches = 0;
  const agrees = async (text, keyword, cut) => {
    logs.write('app/a.log', cut ? text.slice(0, -1) : text);
    const plain = await entries(logs, keyword, false);
    matches += plain.length;
    expect(await entries(logs, keyword, true)).toEqual(plain);
  };
  await fc.assert(fc.asyncProperty(content, fc.constantFrom(...KEYWORDS), fc.boolean(), agrees), {
    seed: 4,
    numRuns: 160,
  });
  expect(matches).toBeGreaterThan(100);
});

test('threads give the same reply as one pass', async () => {
  using logs = logFolder({ 'other/b.log': [`${at(250)} WARN pool disk full`] });
  const agrees = async (texts, keyword, order, level) => {
    logs.write('app/a.log', texts.join(''));
    const reply = async (threads) => {
      const job = { ...logs.job, sharing: { threads, leastBytes: 1000 } };
      return {
        ...(await search({ keyword, order, level, limit: 5, context: 0 }, job)),
        next_cursor: undefined,
      };
    };
    expect(await reply(3)).toEqual(await reply(1));
  };
  const inputs = [
    fc.array(content, { minLength: 3, maxLength: 3 }),
    fc.constantFrom('pool', 'disk full'),
    fc.constantFrom('oldest', 'newest'),
    fc.constantFrom(undefined, 'warn'),
  ];
  await fc.assert(fc.asyncProperty(...inputs, agrees), { seed: 7, numRuns: 30 });
});

test('line numbers and totals are those of the text, across blocks, threads and a cursor', async () => {
  const lines = times(90_000, (index) =>
    index % 3 === 2
      ? `\tat frame ${index % 2300 === 0 ? 'Needle' : 'hay'}`
      : `${at(index)} INFO entry ${index}`,
  );
  const expected = lines.flatMap((text, index) => (text.includes('Needle') ? [index + 1] : []));
  using logs = logFolder({ 'app/a.log': lines });
  const ask = (cursor) =>
    search(
      { keyword: 'needle', order: 'oldest', context: 0, limit: 10, cursor },
      { ...logs.job, sharing: { threads: 3, leastBytes: 1000 } },
    );
  const first = await ask();
  const second = await ask(first.next_cursor);
  expect([first.total, first.scanned.lines]).toEqual([expected.length, lines.length]);
  expect([...first.hits, ...second.hits].map(({ line }) => line)).toEqual(expected);
});
