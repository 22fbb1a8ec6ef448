import { expect, test } from 'bun:test';
import { team } from '../fixtures/editing.ts';
import { visitor } from '../fixtures/http.ts';

async function twoWaiting() {
  const at = await team();
  const plans = [await at.planOf('clear', { path: '/a' }), await at.planOf('clear', { path: '/b' })];
  const form = { ...(await at.pages.hidden('batch')), reason: 'Both are stale' };
  return { ...at, plans, form, lapsed: visitor(`${at.listener.address}/approvals/`) };
}

test("a batch's reason and untick outlast a sign-in, and its decision does not", async () => {
  await using at = await twoWaiting();
  const refused = await at.lapsed.post('batch', { ...at.form, decision: 'approve' });
  expect([refused.status, await refused.text()]).toEqual([403, expect.stringContaining('has been kept')]);
  expect(await at.pages.read('batch')).toMatch(/2 of 2 plans ticked.*Both are stale/s);
  await at.lapsed.post('batch', { ...at.form, untick: at.plans[0] });
  await at.lapsed.post('batch', { ...at.form, tick: 'all' });
  expect(await at.pages.read('batch')).toMatch(/1 of 2 plans ticked.*Both are stale/s);
});

test('with no sign-in, only the form that was made for these plans keeps anything', async () => {
  await using at = await twoWaiting();
  for (const altered of [{ ticket: '' }, { shown: at.plans[0] }, { shown: 'none' }]) {
    const refused = await at.lapsed.post('batch', { ...at.form, untick: 'all', ...altered });
    expect([refused.status, await refused.text()]).toEqual([403, expect.stringContaining('did nothing')]);
  }
  const page = await at.pages.read('batch');
  expect([page.includes('2 of 2 plans ticked'), page.includes('stale')]).toEqual([true, false]);
});
