import { expect, test } from 'bun:test';
import * as fc from 'fast-check';
import { checkTeamInbox, team } from '../fixtures/editing.ts';
import { decideSteps, stepsOf } from './batch.ts';
import { shownItems } from './items.ts';
import { waitingIn } from './sources.ts';

const BOB = { via: 'terminal', by: 'bob' } as const;

test("a team's pages decide on a batch, tell of its session, and find who decided", () => checkTeamInbox());

test('for any writes and edits to one file, and any ticks, what runs is what was shown', async () => {
  await using at = await team();
  const { services } = at.state;
  const word = fc.stringMatching(/^[ab]{1,3}$/);
  const change = fc.record({ from: word, to: word, tick: fc.nat(3) }, { requiredKeys: ['to', 'tick'] });
  let [files, followed] = [0, 0];
  const property = fc.asyncProperty(fc.array(change, { minLength: 2, maxLength: 6 }), async (changes) => {
    const path = `/${files++}`;
    await at.call('edit', { path, to: 'abab' });
    for (const { tick: _tick, ...args } of changes) await at.call('edit', { path, ...args });
    const { found } = await waitingIn({ sources: [{ services }], problems: [] });
    const own = found.filter(({ plan }) => plan.args.path === path);
    const steps = await stepsOf(own, BOB, (one) => changes[own.indexOf(one) - 1]?.tick !== 0);
    const ticked = steps.filter((step) => step.ticked).map(({ plan }) => plan);
    fc.pre(ticked.length > 0);
    const shown = await Promise.all(ticked.map((plan) => shownItems(services.store, plan).items(0, 2)));
    await decideSteps(steps, 'approve', BOB);
    await Promise.all(ticked.toReversed().map(({ id }) => at.run(id)));
    expect(at.disk.diffs.splice(0)).toEqual(shown.map((items) => items.at(-1).diff));
    followed += ticked.length - 1;
  });
  await fc.assert(property, { seed: 1, numRuns: 15, endOnFailure: true });
  expect(followed).toBeGreaterThan(15);
});

test('plans that are approved one by one keep their order, also where no diff can be predicted', async () => {
  await using at = await team();
  const clear = await at.planOf('clear', { path: '/a' });
  const write = await at.planOf('edit', { path: '/a', to: 'new' });
  await at.pages.post(clear, { ...(await at.pages.hidden(clear)), decision: 'approve' });
  expect(await at.pages.read(write)).toContain(`What it does after plan ${clear} cannot be shown yet`);
  await at.pages.post(write, { ...(await at.pages.hidden(write)), decision: 'approve' });
  const early = at.run(write);
  await Bun.sleep(100);
  await Promise.all([early, at.run(clear)]);
  expect(at.disk.files.get('/a')).toBe('new');
});

test.each([
  ['approve', 'reject', 409],
  ['reject', 'approve', 409],
  ['approve', 'approve', 303],
  ['reject', 'reject', 303],
])('after one tab has said %s to a batch, another that says %s gets %i', async (first, second, status) => {
  await using at = await team();
  for (const path of ['/a', '/b']) await at.call('clear', { path });
  const form = await at.pages.hidden('batch');
  await at.pages.post('batch', { ...form, decision: first });
  expect((await at.pages.post('batch', { ...form, decision: second })).status).toBe(status);
});
