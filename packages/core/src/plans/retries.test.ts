import { expect, test } from 'bun:test';
import * as fc from 'fast-check';
import { checkRetries, editing, team, waitingAfter } from '../fixtures/editing.ts';
import { connect } from '../testing/index.ts';

test('an agent that retries its writes in turn keeps its first plans', () => checkRetries());

test.each([
  ['/f=A /f=A', '/f=A'],
  ['/f=A /f=B /f=B', '/f=A /f=B'],
  ['/f=A /g=B /f=A', '/f=A /g=B'],
  ['/f=A /f=B /f=A', '/f=A /f=B /f=A'],
  ['/f=A /f=B /f=A /f=A', '/f=A /f=B /f=A'],
  ['/f=A /f=B /g=C /f=A /f=B /g=C', '/f=A /f=B /g=C'],
  ['/f=A /f=B /f=C /f=A /f=B /f=C', '/f=A /f=B /f=C'],
  ['/f=A /f=B /f=C /f=A /f=C', '/f=A /f=B /f=C /f=A /f=C'],
  ['/d=A /d/f=B /d/g=C /d/f=B', '/d=A /d/f=B /d/g=C'],
  ['/d=A /d/f=B /d/g=C /d=A /d/f=B', '/d=A /d/f=B /d/g=C /d=A /d/f=B'],
  ['/d=A /d/f=B /d/g=C /d=A /d/f=B /d/g=C', '/d=A /d/f=B /d/g=C'],
])('after the writes %s, these wait: %s', async (calls, waiting) => {
  await using at = await team();
  expect((await waitingAfter(at, calls.split(' '))).join(' ')).toBe(waiting);
});

test('a plan that has been approved is not withdrawn as a retry', async () => {
  await using at = await team();
  const { approvals } = at.state;
  await waitingAfter(at, ['/f=A', '/f=B', '/f=A']);
  const { id } = await approvals.approve((await approvals.list())[2], { via: 'terminal', by: 'bob' });
  expect(await waitingAfter(at, ['/f=B'])).toEqual(['/f=A', '/f=B', '/f=B']);
  expect((await approvals.find(id)).status).toBe('approved');
});

test('the task of a withdrawn retry is cancelled, and names the plan that still waits', async () => {
  const { server, disk } = editing();
  await using client = await connect(server, { behaviour: 'cannot-ask', tasks: true });
  const calls = [];
  for (const to of 'ABAB') calls.push(await client.call('edit', { path: '/f', to }));
  const [a, b] = calls.map(({ text }) => /plan (\w+) waits/.exec(text)[1]);
  expect(await calls[2].task.get()).toMatchObject({
    status: 'cancelled',
    statusMessage: expect.stringContaining(`a retry of plan ${a}`),
  });
  for (const [at, plan] of [a, b].entries()) {
    await client.approve(plan);
    await calls[at].task.result();
  }
  expect((await calls[3].task.result()).isError).toBeFalsy();
  expect([disk.diffs.length, disk.files.get('/f')]).toEqual([2, 'B']);
});

test('for any writes, the last plan that waits for a file is that of its last call', async () => {
  const write = fc.stringMatching(/^\/d(\/[fg])?=[AB]$/);
  const reaches = (file) => (one) => file.startsWith(one.split('=')[0]);
  const lastOf = (writes) => ['/d/f', '/d/g'].map((file) => writes.findLast(reaches(file)));
  const property = fc.asyncProperty(fc.array(write, { minLength: 6, maxLength: 10 }), async (calls) => {
    await using at = await team();
    expect(lastOf(await waitingAfter(at, calls))).toEqual(lastOf(calls));
  });
  await fc.assert(property, { seed: 1, numRuns: 10, endOnFailure: true });
});
