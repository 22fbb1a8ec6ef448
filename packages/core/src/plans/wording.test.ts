import { expect, test } from 'bun:test';
import { forPeople, placeOf } from './wording.ts';

test.each([
  'Call to the payments API failed with 500.',
  'Migrated. Pass 2 of 3 failed.',
  'Pass-through is off.\nDo not restart the server: its disk is being rebuilt.',
  'Call again later. The line was busy.',
  'Error: call stack_depth exceeded',
  'To stop the refund, call the bank.',
])('an outcome is shown whole: %j', (result) => {
  expect(forPeople(result)).toBe(result);
});

test.each([
  ['Nothing ran: the preview has changed. Call again to ask anew.', 'Nothing ran: the preview has changed.'],
  ['It moved. Nothing changed. Call again, without `plan`.', 'It moved. Nothing changed.'],
  [
    'It was called off. Do not try again unless the user asks. Nothing changed.',
    'It was called off. Nothing changed.',
  ],
  ['It may be live. Tell the user. Deploy it again.', 'It may be live. Deploy it again.'],
  ['Skipped 2 hidden files. Pass `include_hidden: true` to include them.', 'Skipped 2 hidden files.'],
  ['Moved.\nTo undo, call restore_files with operation: "op-1", or run `bun a/main.ts undo op-1`.', 'Moved.'],
  [
    'It has not succeeded yet: call deployment_status {id: "d-1", wait: true} until it ends.',
    'It has not succeeded yet.',
  ],
  [
    'Plan a comes first. Call that one first: call edit with plan: "a" as then. It holds.',
    'Plan a comes first. It holds.',
  ],
])('advice for the model is left out of %j', (result, shown) => {
  expect(forPeople(result)).toBe(shown);
});

test('a row names the file, host or recipient, or else the arguments', () => {
  expect(placeOf({ content: 'x', file_path: '/a b', cwd: '/' })).toBe('file_path: /a b');
  expect(placeOf({ to: ['a@example.com', 'b@example.com'], body: 'x' })).toBe(
    'to: a@example.com, b@example.com',
  );
  expect(placeOf({ query: 'DROP\nTABLE t', n: 1 })).toBe('query: DROP TABLE t · n: 1');
});
