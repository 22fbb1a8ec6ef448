import { expect, test } from 'bun:test';
import * as fc from 'fast-check';
import { Percentiles, TopValues } from '../counts/values.ts';
import { at, logFolder, times } from '../fixtures/logs.ts';

test('counts over time with empty buckets, as bars in text, with top values and percentiles', async () => {
  const lines = times(
    100,
    (index) =>
      `${at(index < 90 ? index % 60 : 150)} ${index < 90 ? 'INFO' : 'ERROR'} took=${index + 1}ms route=${index % 4 ? 'a' : 'b'}`,
  );
  using logs = logFolder({ 'app/a.log': lines });
  await using client = await logs.connect();
  const { structuredContent, text } = await client.call('count_logs', { interval: '1m', field: 'took' });
  expect(structuredContent.histogram.map(({ count, errors }) => [count, errors])).toEqual([
    [90, 0],
    [0, 0],
    [10, 10],
  ]);
  expect(structuredContent.percentiles).toEqual({
    count: 100,
    min: 1,
    p50: 50,
    p90: 90,
    p95: 95,
    p99: 99,
    max: 100,
    mean: 50.5,
  });
  expect(text).toContain(`2026-03-04T10:00:00Z ${'█'.repeat(30)} 90`);
  expect(await logs.count({ field: 'route', top: 1 })).toMatchObject({
    interval: '10s',
    values: [{ value: 'a', count: 75 }],
    note: 'Not shown: 1 rarer value.',
  });
});

test('buckets widen with the span, and lose no entry', async () => {
  using logs = logFolder({ 'app/a.log': times(1000, (index) => `${at(index * index)} INFO x`) });
  const { histogram, note } = await logs.count({ interval: '7s' });
  expect(histogram.reduce((sum, { count }) => sum + count, 0)).toBe(1000);
  expect(note).toContain('7s gave too many buckets');
});

test('past their limits, percentiles stay within 1% and common values stay on top', () => {
  const [numbers, values] = [new Percentiles(), new TopValues()];
  for (let value = 1; value <= 2e6; value += 1) numbers.add(value);
  for (let index = 0; index < 120_000; index += 1) values.add(index % 10 ? `id${index}` : 'common');
  expect(Math.abs(numbers.spread().p90 / 1.8e6 - 1)).toBeLessThan(0.01);
  expect([numbers.exact, values.exact, values.ranked()[0]]).toEqual([false, false, ['common', 12_000]]);
});

test('percentiles are those of the sorted numbers, whether they repeat or not, and after a merge', () => {
  const agrees = (seeds, length, kinds) => {
    const numbers = times(length, (index) => (Math.imul(index + 1, seeds) >>> 8) % kinds);
    const [first, second] = [new Percentiles(), new Percentiles()];
    for (const [index, number] of numbers.entries()) (index % 3 ? first : second).add(number);
    first.absorb(structuredClone(second));
    const sorted = numbers.toSorted((a, b) => a - b);
    const at = (percent) => sorted[Math.ceil((length * percent) / 100) - 1];
    expect(first.spread()).toMatchObject({ count: length, p50: at(50), p90: at(90), p99: at(99) });
  };
  fc.assert(
    fc.property(fc.integer(), fc.constantFrom(1, 130, 700, 30_000), fc.constantFrom(3, 500, 1e6), agrees),
    { seed: 5, numRuns: 40 },
  );
});
