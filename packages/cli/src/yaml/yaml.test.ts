import { expect, test } from 'bun:test';
import * as z from 'zod';
import { parseYaml } from './index.ts';

const job = z.strictObject({ run: z.string(), tries: z.int().optional() });
const format = {
  schema: z.strictObject({ jobs: z.record(z.string(), job) }),
  isText: (keys) => keys.at(-1) === 'run',
};
const parse = (text) => parseYaml(text, 'jobs.yaml', format);
const withJob = (...lines) => ['jobs:', '  a:', ...lines.map((line) => `    ${line}`)].join('\n');

test.each([
  ['', 'line 1: jobs: This is missing.'],
  ['- a', 'line 1: the file: Write this as a map'],
  [withJob('run: x', 'trys: 1'), 'line 4: jobs.a.trys: Unknown field. The fields here are: run, tries.'],
  [withJob('run:'), 'line 3: jobs.a.run: This is empty.'],
  ['jobs:\n  a: &a\n    run: [x]\n  b: *a', 'line 3: jobs.b.run: Write this as text'],
  [withJob('run: x', 'run: y'), 'line 4: Map keys must be unique'],
  [withJob('run: *.log'), 'line 3: YAML reads *.log as an alias'],
  [withJob('run: ! grep x'), 'line 3: YAML drops this "!"'],
  [withJob('run: !grep x'), 'line 3: Unresolved tag'],
  [withJob('run: a\u00a0b'), 'line 3: This has a non-breaking or invisible space (U+00A0)'],
  [withJob('run: "a # caf\ufffd"'), 'line 3: This is not UTF-8'],
  [Buffer.from(`\ufeff# a\n${withJob('run: x')}`, 'utf16le').toString(), 'line 1: This is not UTF-8'],
  [`\`\`\`yaml\n${withJob('run: x')}\n\`\`\``, 'line 1: This is a Markdown code fence'],
  [`${withJob('run: x')}\n---\n${withJob('run: y')}`, 'line 4: Keep one document'],
  [withJob('run: x', ...Array.from({ length: 12 }, (_, n) => `k${n}: 1`)), '… and 2 more.'],
])('a fault gets its line, field and fix (%#)', (text, said) => {
  expect(() => parse(text)).toThrow(said);
});

test('text keeps its spelling, whatever the line ends and comments hold', () => {
  const text = `\ufeff# caf\ufffd\u00a0\njobs:\n  007: { run: 1.10, tries: 2 } # a\u00a0b\n  b:\n    run: |\n      a\u00a0b\n`;
  for (const end of ['\n', '\r\n', '\r']) {
    const { value, lineOf } = parse(text.replaceAll('\n', end));
    expect(value.jobs).toEqual({ '007': { run: '1.10', tries: 2 }, b: { run: 'a\u00a0b\n' } });
    expect([lineOf(['jobs', 'b', 'run']), lineOf(['jobs', 'b', 'tries'])]).toEqual([5, 4]);
  }
});
