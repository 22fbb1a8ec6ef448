import { expect, test } from 'bun:test';
import { team } from '../fixtures/editing.ts';

test.each([
  ['many lines', 'x\n'.repeat(20_000), '20,002 lines'],
  ['one long line', 'x'.repeat(200_000), '2 lines'],
])('a timeline cuts a diff of %s and says so, and an approver sees all of it', async (_, text, size) => {
  await using at = await team();
  const plan = await at.planOf('edit', { path: '/a', to: `${text}END` });
  expect(await at.pages.read('batch')).toMatch(/END\n<\/span>/);
  await at.pages.post('batch', { ...(await at.pages.hidden('batch')), decision: 'approve' });
  await at.run(plan);
  const timeline = await at.timeline();
  expect(timeline.length).toBeLessThan(30_000);
  expect(timeline).toMatch(
    new RegExp(`This is cut short. In all it has ${size}.*?href="/approvals/${plan}"`),
  );
});
