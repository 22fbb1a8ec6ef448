import { expect, test } from 'bun:test';
import { forPeople, placeOf, resultOf } from './wording.ts';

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
  ['It is denied (a rule). Do not try to reach the same end in another way.', 'It is denied (a rule).'],
  ['It needs a `reason`. Call again with one that says why.', 'It needs a `reason`.'],
  ['The service may be down: tell the user.', 'The service may be down.'],
  ['It may be live. Tell the user. Deploy it again.', 'It may be live. Deploy it again.'],
  ['Skipped 2 hidden files. Pass `include_hidden: true` to include them.', 'Skipped 2 hidden files.'],
  [
    'Moved.\nTo undo, call restore_files with operation: "op-1", or run `bun a/main.ts undo op-1`.',
    'Moved.\nTo undo, run `bun a/main.ts undo op-1`.',
  ],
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

test("an approver's reason is never taken for advice", () => {
  const result = 'Rejected by bob: Too wide. Make a new plan.';
  expect(resultOf({ status: 'rejected', result })).toBe(result);
});

test('a row names the file, host or recipient, or else the arguments', () => {
  expect(placeOf({ content: 'x', file_path: '/a b', cwd: '/' })).toBe('file_path: /a b');
  expect(placeOf({ to: ['a@example.com', 'b@example.com'], body: 'x' })).toBe(
    'to: a@example.com, b@example.com',
  );
  expect(placeOf({ query: 'DROP\nTABLE t', n: 1 })).toBe('query: DROP TABLE t · n: 1');
});
