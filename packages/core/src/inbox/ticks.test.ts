import { afterEach, expect, setSystemTime, test } from 'bun:test';
import { addApprover, visitor } from '../fixtures/http.ts';
import { LOGS, sweeper, waiting } from '../fixtures/sweeper.ts';
import { moveUnticksToPlans } from '../store/upgrade-unticks.ts';

afterEach(() => setSystemTime());

async function selectable(items = LOGS, terms = {}) {
  const box = sweeper(items, { selectable: true, ...terms });
  const at = await waiting(box, { planTtlMs: 3_600_000 });
  const page = visitor(at.url);
  await page.signIn('bob');
  return { ...at, page, applied: box.applied, stored: () => at.state.services.plans.find(at.plan) };
}

test('unticks that arrive together are all kept', async () => {
  await using at = await selectable();
  const places = Array.from({ length: 20 }, (_, index) => index * 3);
  const shown = await at.page.hidden();
  await Promise.all(places.map((untick) => at.page.submit({ ...shown, untick })));
  expect((await at.stored()).leftOut).toEqual(places);
});

test('a terminal approves only with the unticks that it showed', async () => {
  await using at = await selectable();
  const terminal = { via: 'terminal', by: 'root' };
  const before = await at.stored();
  await at.page.submit({ untick: 4 });
  await expect(at.state.approvals.approve(before, terminal)).rejects.toThrow('other items ticked');
  await at.state.approvals.approve(await at.stored(), terminal);
  await at.alice.call('sweep', { plan: at.plan });
  expect([at.applied.length, at.applied.includes(4)]).toEqual([229, false]);
});

test.each([
  ['names the plan', (at) => ({ plan: at.plan })],
  ['repeats the call', () => ({ older_than: '90d' })],
])('a form cannot name what stays, so none is sent to a client that %s', async (_how, argsFor) => {
  await using at = await selectable();
  await at.page.submit({ untick: 4 });
  const asking = await at.client({ user: 'alice' });
  expect([(await asking.call('sweep', argsFor(at))).outcome.plan, at.applied]).toEqual([at.plan, []]);
});

test('an identical plan that waits on other terms starts with the same unticks', async () => {
  const warnings = [];
  await using at = await selectable(LOGS, { warnings });
  await at.page.submit({ untick: 4 });
  warnings.push('The backup has failed.');
  const { plan } = (await at.alice.call('sweep', { older_than: '90d' })).outcome;
  expect(plan).not.toBe(at.plan);
  expect((await at.state.services.plans.find(plan)).leftOut).toEqual([4]);
});

test('unticks outlast an approval that lapses', async () => {
  const warnings = [];
  await using at = await selectable(LOGS, { warnings });
  await at.page.submit({ untick: 4 });
  await at.page.decide('approve');
  warnings.push('The backup has failed.');
  await at.alice.call('sweep', { plan: at.plan });
  expect(await at.stored()).toMatchObject({ status: 'waiting', leftOut: [4] });
});

test('the page names every item that stays, a hundred at a time', async () => {
  const items = Array.from({ length: 4500 }, (_, value) => ({
    label: `${value % 30 ? 'go' : 'keep'}-${value}`,
    value,
  }));
  await using at = await selectable(items);
  await at.page.submit({ untick: 'all', searched: 'keep' });
  const named = async (page) =>
    (await at.page.read(`?staying=${page}`)).split('id="selection"')[1].match(/(keep|go)-\d+/g);
  expect([...(await named(1)), ...(await named(2))]).toEqual(
    items.map(({ label }) => label).filter((label) => label.startsWith('keep')),
  );
  expect(await at.page.read()).toContain('Approving covers 4,350 of 4,500 items. 150 unticked items stay');
});

test('ticks change only at the hand of someone who may approve', async () => {
  await using at = await selectable(LOGS, { secondPerson: true });
  await at.page.submit({ untick: 0 });
  await addApprover(at.state, 'alice');
  const caller = visitor(at.url);
  await caller.signIn('alice');
  const refusals = [
    await caller.submit({ tick: 0 }),
    await caller.submit({ untick: 1 }),
    await at.page.submit({ untick: 230 }),
    await at.page.submit({ untick: 1, ticket: '' }),
  ];
  const shown = await at.page.hidden();
  setSystemTime(Date.now() + 31 * 60_000);
  refusals.push(await at.page.submit({ ...shown, tick: 0 }));
  expect(refusals.map(({ status }) => status)).toEqual([409, 409, 409, 409, 403]);
  expect((await at.stored()).leftOut).toEqual([0]);
});

test("upgrading keeps what any approver's draft had unticked", async () => {
  await using at = await selectable();
  const sql = await at.state.services.store.open();
  for (const [author, leftOut] of Object.entries({ bob: [2, 10], carol: [1, 2] })) {
    const draft = JSON.stringify({ reason: '', leftOut });
    await sql`INSERT INTO askfirst_drafts ${sql({ plan: at.plan, author, draft, expires_at: 0 })}`;
  }
  await moveUnticksToPlans(sql);
  expect((await at.stored()).leftOut).toEqual([1, 2, 10]);
});
