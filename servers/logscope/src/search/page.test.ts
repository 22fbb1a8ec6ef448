import { expect, test } from 'bun:test';
import { at, logFolder, times } from '../fixtures/logs.ts';
import { Matcher } from '../query/filter.ts';
import { Scan } from '../query/scan.ts';
import { openSources } from '../sources/open.ts';
import { Page } from './page.ts';

test('a page keeps long entries only as they are shown, with their lines and context right', async () => {
  const entry = (index) =>
    `${at(index)} ERROR ${'x'.repeat(100_000)}\n\tat needle\n\tat end\n${at(index)} INFO next`;
  using logs = logFolder({ 'app/a.log': times(20, entry) });
  const scan = new Scan(logs.job);
  const [source] = await openSources(scan);
  const page = new Page({ size: 50, direction: 1 });
  await source.search(await Matcher.of({ keyword: 'needle' }, scan.zone, 0), page);
  expect(JSON.stringify(page.matches).length).toBeLessThan(30_000);

  const { total, hits } = await logs.search({ keyword: 'needle', order: 'newest', context: 1, limit: 1 });
  expect(total).toBe(20);
  expect(hits).toMatchObject([
    { line: 78, text: expect.stringMatching(/characters cut.*needle/s), after: [`${at(19)} INFO next`] },
  ]);
});
