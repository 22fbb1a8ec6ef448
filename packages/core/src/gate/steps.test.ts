import { afterEach, describe, expect, setSystemTime, test } from 'bun:test';
import * as z from 'zod';
import { cupboard, REVISIONS, serverOf } from '../fixtures/servers.ts';
import { ToolError, tool } from '../index.ts';
import { accept, cancel, connect, decline } from '../testing/index.ts';

const yes = accept({ confirm: true });
const top = { shelf: 'top' };
const withReason = (count) => ({ message: `Delete ${count} files?`, needsReason: true });

afterEach(() => setSystemTime());

describe.each(REVISIONS)('plan, confirm, apply on %s', (revision) => {
  test('runs the plan that was shown, planned once, and audits intent and outcome', async () => {
    using place = cupboard(withReason);
    const answer = () => {
      place.add('later');
      return accept({ confirm: true, reason: 'tidy' });
    };
    await using client = await connect(place.server, { revision, answers: [accept(top), answer] });
    const result = await client.call('empty', { reason: 'suggested' });
    expect(result.structuredContent).toEqual({ status: 'deleted', count: 2 });
    expect(place.files()).toEqual(['later']);
    expect(place.runs).toEqual({ planned: 1, applied: 1 });
    const { schema } = client.questions[1];
    expect(schema.required).toEqual(['confirm', 'reason']);
    expect(schema.properties.confirm).not.toHaveProperty('default');
    expect(schema.properties.reason.default).toBe('suggested');
    expect(await client.audit()).toMatchObject([
      {
        outcome: 'started',
        tool: 'empty',
        via: 'form',
        reason: 'tidy',
        args: top,
        summary: 'Delete 2 files?',
      },
      { outcome: 'succeeded', via: 'form', reason: 'tidy' },
    ]);
  });

  test.each([
    ['decline', decline(), 'declined'],
    ['confirm: false', accept({ confirm: false }), 'declined'],
    ['cancel', cancel(), 'waiting'],
    ['an empty accept', accept(), 'waiting'],
    ['"true" as a string', accept({ confirm: 'true', reason: 'x' }), 'waiting'],
    ['a blank reason', accept({ confirm: true, reason: ' ' }), 'waiting'],
  ])('%s changes nothing and is not asked again', async (_name, answer, status) => {
    using place = cupboard(withReason);
    await using client = await connect(place.server, { revision, answers: [answer] });
    const result = await client.call('empty', top);
    expect(result).toMatchObject({ isError: true, outcome: { status } });
    expect(result.text).toContain('Nothing changed');
    expect(result.structuredContent).toBeUndefined();
    expect(place.files()).toEqual(['a', 'b']);
    expect(await client.audit()).toMatchObject([{ outcome: status }]);
  });

  test('an unanswered plan waits, merges with its twin, and runs once after approval', async () => {
    using place = cupboard();
    await using client = await connect(place.server, { revision, behaviour: 'cannot-ask' });
    const first = await client.call('empty', top);
    const { plan } = first.outcome;
    expect(first.text).toContain(`sample approve ${plan}`);
    expect(first.text).not.toContain('unattended');
    expect((await client.call('empty', top)).outcome).toEqual({ status: 'waiting', plan });
    expect((await client.call('empty', { plan })).outcome).toEqual({ status: 'waiting', plan });
    await client.approve(plan);
    expect((await client.call('empty', top)).outcome).toEqual({ status: 'approved', plan });
    expect(place.runs.applied).toBe(0);
    expect((await client.call('empty', { plan })).structuredContent).toMatchObject({ count: 2 });
    expect((await client.call('empty', { plan })).outcome).toEqual({ status: 'already_used', plan });
    expect(place.runs.applied).toBe(1);
    expect((await client.audit()).find(({ outcome }) => outcome === 'succeeded').via).toBe('terminal');
  });

  test('a rejected or expired approval runs nothing', async () => {
    using place = cupboard();
    await using client = await connect(place.server, { revision, behaviour: 'cancels' });
    const rejected = (await client.call('empty', top)).outcome.plan;
    await client.reject(rejected);
    expect((await client.call('empty', { plan: rejected })).outcome.status).toBe('rejected');
    const { plan } = (await client.call('empty', top)).outcome;
    await client.approve(plan);
    setSystemTime(Date.now() + 31 * 60_000);
    expect((await client.call('empty', { plan })).outcome.status).toBe('expired');
    expect(place.runs.applied).toBe(0);
  });

  test("a dry run's plan is no consent, and refuses other arguments, tools and names", async () => {
    using place = cupboard();
    await using client = await connect(place.server, { revision });
    const { plan } = (await client.call('empty', { ...top, dry_run: true })).structuredContent;
    expect((await client.call('empty', { plan, shelf: 'bottom' })).text).toContain('conflicts with `shelf`');
    expect((await client.call('empty', { plan, hidden: true })).text).toContain('conflicts with `hidden`');
    expect((await client.call('empty_too', { plan })).text).toContain('belongs to empty');
    expect((await client.call('empty', { plan, dryRun: true })).text).toContain('Unknown argument "dryRun"');
    expect((await client.call('empty', { plan: 'made-up' })).outcome.status).toBe('unknown_plan');
    expect((await client.call('empty', { plan, dry_run: true })).structuredContent.status).toBe('dry_run');
    place.add('later');
    client.answer(yes);
    await client.call('empty', { plan, ...top, hidden: false });
    expect(place.files()).toEqual(['later']);
  });

  test('a plan can finish the call, and a waiver skips the question', async () => {
    using place = cupboard(() => ({ waive: 'It is scratch space.' }));
    await using client = await connect(place.server, { revision });
    expect((await client.call('empty', top)).structuredContent.status).toBe('deleted');
    expect((await client.call('empty', top)).structuredContent.status).toBe('nothing');
    expect(await client.audit()).toMatchObject([
      { outcome: 'started', via: 'waived' },
      { outcome: 'succeeded' },
    ]);
  });

  test('unattended sends no question and needs a reason', async () => {
    using place = cupboard();
    await using client = await connect(place.server, { revision, unattended: true });
    expect((await client.call('empty', { reason: 'x' })).outcome.status).toBe('missing_arguments');
    expect((await client.call('empty', top)).outcome.status).toBe('reason_required');
    expect(place.files()).toHaveLength(2);
    await client.call('empty', { ...top, reason: 'nightly' });
    expect(place.files()).toEqual([]);
    expect((await client.audit()).at(-1)).toMatchObject({ via: 'unattended', reason: 'nightly' });
  });

  test.each([
    [{ unattended: false }, 'waiting'],
    [{ secondPerson: true }, 'refused'],
  ])('unattended does not cover %j', async (terms, status) => {
    using place = cupboard(() => ({ message: 'Sure?', ...terms }));
    await using client = await connect(place.server, { revision, unattended: true });
    expect((await client.call('empty', { ...top, reason: 'x' })).outcome.status).toBe(status);
    expect(place.runs.applied).toBe(0);
  });

  test('no waiver stands in for a review question that nobody answered', async () => {
    const careless = tool('careless')
      .destructive()
      .plan(() => 1)
      .review(async (_plan, _args, ctx) => void (await ctx.ask.choice('How?', ['hard', 'soft'])))
      .confirm(() => ({ waive: 'harmless' }))
      .apply(() => 'ran');
    await using client = await connect(serverOf(careless), { revision, answers: [cancel()] });
    expect((await client.call('careless')).outcome.status).toBe('waiting');
  });

  test('a destructive .run() gets a general question, and cannot ask', async () => {
    const drop = tool('drop')
      .destructive()
      .input({ table: z.string() })
      .run(({ table }, ctx) => `${table} ${'ask' in ctx}`);
    await using client = await connect(serverOf(drop), { revision, answers: [yes] });
    expect((await client.call('drop', { table: 'a\nb' })).text).toBe('a\nb false');
    expect(client.questions[0].message).toBe('Run drop? It may overwrite or delete data.\ntable: "a\\nb"');
  });

  test('a failure in apply is audited, and never claims that nothing changed', async () => {
    const half = tool('half')
      .destructive()
      .run(() => {
        throw new ToolError('Stopped half way.', { status: 'partial' });
      });
    await using client = await connect(serverOf(half), { revision, answers: [yes] });
    expect(await client.call('half')).toMatchObject({
      text: 'Stopped half way.',
      outcome: { status: 'partial' },
    });
    expect((await client.audit()).map(({ outcome }) => outcome)).toEqual(['started', 'failed']);
  });

  test('the action does not run if its intent cannot be written', async () => {
    using place = cupboard();
    await using client = await connect(place.server, { revision, answers: [yes] });
    const sql = await client.host.store();
    await sql`CREATE TRIGGER jam BEFORE INSERT ON askfirst_audit BEGIN SELECT RAISE(FAIL, 'jammed'); END`;
    expect((await client.call('empty', top)).text).toMatch(
      /audit trail cannot be written \(jammed\).*Nothing changed/,
    );
    expect(place.runs.applied).toBe(0);
  });
});

test.each(['errors', 'hangs'] as const)(
  'a 2025 client that %s leaves the plan waiting',
  async (behaviour) => {
    using place = cupboard();
    await using client = await connect(place.server, { revision: '2025-11-25', behaviour });
    expect((await client.call('empty', top)).outcome.status).toBe('waiting');
    expect(place.runs.applied).toBe(0);
  },
);

test('a plan does not run under other options', async () => {
  using place = cupboard();
  const server = { ...place.server, options: { root: z.string() } };
  const { stateHome } = place;
  await using wide = await connect(server, { stateHome, options: { root: '/' } });
  await using narrow = await connect(server, { stateHome, options: { root: '/tmp' }, unattended: true });
  const { plan } = (await wide.call('empty', { ...top, dry_run: true })).structuredContent;
  expect((await narrow.call('empty', { plan, reason: 'x' })).text).toContain('other options');
  expect(place.runs.applied).toBe(0);
});

test('items are stored in pages, read from any offset, and swept with their plan', async () => {
  const many = tool('many')
    .destructive()
    .plan(async function* () {
      for (let index = 0; index < 4500; index += 1) yield { label: `item ${index}`, value: index };
      return null;
    })
    .apply(() => 'ran');
  await using client = await connect(serverOf(many), { behaviour: 'cannot-ask' });
  const { plan } = (await client.call('many')).outcome;
  const user = { name: (await client.audit())[0].user, authenticated: false };
  const page = await client.host.planItems(plan, user, 1999, 2003);
  expect(page.total).toBe(4500);
  expect(page.items.map(({ value }) => value)).toEqual(
    Array.from({ length: 2003 }, (_, index) => 1999 + index),
  );
  await expect(client.host.planItems(plan, { ...user, name: 'other' }, 0, 1)).rejects.toThrow('no plan');
  setSystemTime(Date.now() + 31 * 60_000);
  await client.call('many');
  const sql = await client.host.store();
  expect(await sql`SELECT page FROM askfirst_plan_pages WHERE plan = ${plan}`).toHaveLength(0);
});

test('plan data that JSON would alter is refused', async () => {
  const dated = tool('dated')
    .destructive()
    .plan(() => ({ when: new Date() }))
    .apply(() => 'ran');
  await using client = await connect(serverOf(dated));
  expect((await client.call('dated')).text).toContain('"when" is not JSON data');
});

test('a form shows the warnings that its message lacks, with secrets masked', async () => {
  const warnings = ['It cannot be undone.', 'The key hunter2-hunter2 stops working.'];
  const wipe = tool('wipe')
    .destructive()
    .confirm(() => ({ message: 'Wipe? It cannot be undone.', warnings }))
    .apply(() => 'Wiped.');
  await using client = await connect(serverOf(wipe), { answers: [decline()] });
  client.host.maskSecret('hunter2-hunter2');
  await client.call('wipe');
  expect(client.questions[0].schema.properties.confirm.description).toBe(
    'Warning: The key *** stops working. | Yes to go ahead',
  );
});

test('the test kit approves as a second person', async () => {
  const wipe = tool('wipe')
    .destructive()
    .confirm(() => ({ message: 'Wipe?', secondPerson: true }))
    .apply((_plan, _args, { approval }) => `Approved by ${approval.by}.`);
  await using client = await connect(serverOf(wipe), { user: 'alice' });
  const { plan } = (await client.call('wipe')).outcome;
  await expect(client.approve(plan, undefined, { by: { name: 'alice' } })).rejects.toThrow('second person');
  await client.approve(plan, undefined, { by: { name: 'bob' } });
  expect((await client.call('wipe', { plan })).text).toBe('Approved by bob.');
});
