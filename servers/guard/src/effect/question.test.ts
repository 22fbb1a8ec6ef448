import { expect, test } from 'bun:test';
import { hideUrlPasswords } from '@askfirst/core/proxy';
import * as fc from 'fast-check';
import { inline, wordQuestion } from './question.ts';
import { diffSize, readable, unifiedDiff } from './text.ts';

const ask = (args, more = {}) => wordQuestion({ server: 'files', tool: 'put', args, warnings: [], ...more });

test('the target comes first, and text is not escaped', () => {
  expect(ask({ content: 'say "hi"\nbye\n', path: '/a/b.txt' }, { size: '+2 −0 lines' })).toBe(
    'Run put on files? +2 −0 lines\npath: /a/b.txt\ncontent (2 lines): say "hi" ↵ bye',
  );
  expect(ask({ edits: [{ oldText: 'a', newText: 'b' }] })).toEndWith('edits: oldText: a, newText: b');
});

test('what is left out is counted, and a switch that is on is not among it', () => {
  const long = Object.fromEntries([...'abcde'].map((key) => [key, `${key} `.repeat(50)]));
  const question = ask({ ...long, force: true });
  expect(question).toContain('force: true');
  expect(question).toEndWith('(+3 more)');
  expect(ask(long, { show: ['e'] }).split('\n')[1]).toStartWith('e: ');
});

test('what is deep and wide is shown whole, and is not multiplied by its depth', () => {
  const under = (depth, value) => (depth === 0 ? value : { a: under(depth - 1, value) });
  for (const value of [under(60, Array(1000).fill(0)), under(20, 'x\n'.repeat(50_000))])
    expect(readable(value)).toBe(JSON.stringify(value));
  expect(readable(under(2, 'one\ntwo\n'))).toBe('a:\n  a: |\n    one\n    two\n');
  const wide = Object.fromEntries(Array.from({ length: 5000 }, (_, key) => [key, 0]));
  expect(inline(under(60, wide)).length).toBeLessThan(2010);
});

test('any call fits four lines of 72 columns, with no control codes', () => {
  const text = fc.string({
    unit: fc.constantFrom('a', ' ', '\n', '\x1b', '語', '/', 'word '),
    maxLength: 150,
    size: 'max',
  });
  const args = fc.dictionary(text, fc.oneof(text, fc.jsonValue()));
  fc.assert(
    fc.property(
      args,
      fc.array(text),
      fc.option(text, { nil: undefined }),
      text,
      (given, warnings, finding, tool) => {
        const lines = ask(given, { warnings, finding, tool, size: '+1 −1 lines' }).split('\n');
        expect(lines.length).toBeLessThanOrEqual(4);
        for (const line of lines) {
          expect(Bun.stringWidth(line)).toBeLessThanOrEqual(72);
          expect(line).not.toMatch(/\p{Cc}/u);
        }
      },
    ),
    { seed: 1 },
  );
});

test('lines that look like the headers of a diff are counted', () => {
  expect(diffSize(`--- a\n+++ b\n${unifiedDiff('-- one\nsame\nend', '++ two\nsame\n@@ -1 +1 @@\n')}`)).toBe(
    '+2 −2 lines',
  );
  expect(diffSize('- a list\n+ no diff')).toBeUndefined();
});

test('two long and unlike texts are shown as a whole replacement', () => {
  const text = (mark, length) => Array.from({ length }, (_, n) => `${mark}${n}\n`).join('');
  expect(diffSize(unifiedDiff(text('a', 2000), text('b', 1500)))).toBe('+1500 −2000 lines');
});

test('padding hides neither the middle of a value nor its size', () => {
  const padding = ' '.repeat(3000);
  const args = { command: `echo hi${padding}; rm -rf x${padding}# end` };
  expect(wordQuestion({ server: 's', tool: 't', args, warnings: [] })).toEndWith(
    'command (6,022 characters): echo hi ; rm -rf x # end',
  );
});

test("no layout leaves a piece of a URL's password for the trail to miss", () => {
  for (let pad = 0; pad < 300; pad += 1)
    for (const more of [{}, { a: 'x '.repeat(60), b: 'y '.repeat(60), c: 'z '.repeat(60) }])
      for (const gap of [' ', '']) {
        const command = `psql ${'x'.repeat(pad)}${gap}postgres://app:QQQQQQQQQQQQ@db/${'x'.repeat(pad % 90)}`;
        expect(hideUrlPasswords(ask({ command, ...more }))).not.toContain('Q');
      }
  expect(ask({ url: 'postgres://app:QQQQ@db' })).toContain('QQQQ');
});
