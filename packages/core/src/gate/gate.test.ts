import { describe, expect, test } from 'bun:test';
import { join } from 'node:path';
import * as z from 'zod';
import { REVISIONS, serverOf } from '../fixtures/servers.ts';
import { wire } from '../fixtures/wire.ts';
import { ToolError, tool } from '../index.ts';
import { accept, connect, temporaryFolder } from '../testing/index.ts';

const yes = accept({ confirm: true });
const plansIn = async ({ host }) =>
  [...(await (await host.store())`SELECT status FROM askfirst_plans`.values())].flat();
const outcomes = async (client) => (await client.audit()).map(({ outcome }) => outcome);

/** A tool that asks only with `big`, and whose work is `work`. */
const gated = (work = () => 'Done.') =>
  serverOf(
    tool('change')
      .destructive()
      .input({ big: z.boolean().optional(), target: z.string().optional(), alone: z.boolean().optional() })
      .gated(async (args, { gate }) => {
        const targets = args.target ? [args.target] : undefined;
        const permit = await gate.admit({ targets }, args.big ? 'Go on?' : { waive: 'It is small.' });
        return permit.run(() => work(args), { alone: args.alone });
      }),
  );
const listing = (count, confirmation) =>
  serverOf(
    tool('change')
      .destructive()
      .plan(async function* () {
        yield Array.from({ length: count }, (_item, value) => ({
          label: `The item with the number ${value}`,
          value,
        }));
      })
      .confirm(async (_data, _args, ctx) => {
        expect(await ctx.plan.items(count - 1, 5)).toMatchObject([{ value: count - 1 }]);
        return confirmation;
      })
      .apply(async (_data, _args, ctx) => {
        const items = (await Array.fromAsync(ctx.plan.pages())).flat();
        return `${items.length} items, which add up to ${items.reduce((sum, { value }) => sum + value, 0)}.`;
      }),
  );

const stepped = (confirmation) =>
  serverOf(
    tool('change')
      .destructive()
      .plan(() => ({ rows: 3 }))
      .review(() => undefined)
      .confirm(() => confirmation)
      .apply(({ rows }) => `${rows} rows.`),
  );

describe.each(REVISIONS)('on %s', (revision) => {
  test('a call that needs nobody is two lines and no plan, and one that asks has a plan', async () => {
    await using client = await connect(gated(), { revision, answers: [yes] });
    expect((await client.call('change', { target: 'x' })).text).toBe('Done.');
    expect(await client.audit()).toMatchObject([
      {
        line: 1,
        outcome: 'started',
        via: 'waived',
        summary: 'It is small.',
        args: { target: 'x' },
        session: expect.any(String),
        plan: undefined,
      },
      { outcome: 'succeeded', ends: 1, summary: 'Done.' },
    ]);
    expect(await plansIn(client)).toEqual([]);
    await client.call('change', { big: true });
    expect(await plansIn(client)).toEqual(['succeeded']);
  });

  test.each([
    ['waived', { waive: 'Scratch.' }, {}],
    ['unattended', 'Go on?', { unattended: true }],
  ])('steps that run %s store no plan, and are heard of', async (via, confirmation, settings) => {
    await using client = await connect(stepped(confirmation), { revision, ...settings });
    const heard = [];
    const finished = new Promise((resolve) =>
      client.host.on('plan', (event) => heard.push(event) === 2 && resolve()),
    );
    expect((await client.call('change', { reason: 'tidy' })).text).toBe('3 rows.');
    expect(await client.audit()).toMatchObject([
      { outcome: 'started', via, reason: 'tidy' },
      { outcome: 'succeeded', via },
    ]);
    expect(await plansIn(client)).toEqual([]);
    await finished;
    const question = confirmation.waive ?? confirmation;
    expect(heard).toMatchObject([
      { type: 'started', question },
      { type: 'finished', outcome: 'succeeded', question },
    ]);
  });

  test.each([
    ['a few', 3],
    ['more than memory holds', 30_000],
  ])('a waived plan with items, %s, gets them all and is not stored', async (_name, count) => {
    await using client = await connect(listing(count, { waive: 'Scratch.' }), { revision });
    expect((await client.call('change')).text).toBe(
      `${count} items, which add up to ${(count * (count - 1)) / 2}.`,
    );
    expect(await plansIn(client)).toEqual([]);
    expect(await (await client.host.store())`SELECT 1 FROM askfirst_plan_pages`).toHaveLength(0);
  });

  test('the items that standing consent covered are kept', async () => {
    await using client = await connect(listing(3, 'Go on?'), { revision, unattended: true });
    await client.call('change', { reason: 'tidy' });
    const [{ plan, user }] = await client.audit();
    expect((await client.host.planItems(plan, { name: user }, 0, 10)).items).toHaveLength(3);
  });

  test.each(['during', 'after'])('a question %s a change does not make it run again', async (when) => {
    let made = 0;
    const change = tool('change')
      .destructive()
      .gated(async (_args, { gate, ask }) => {
        const permit = await gate.admit({}, { waive: 'It is small.' });
        const result = await permit.run(async () => {
          made += 1;
          if (when === 'during') await ask.text('What next?');
          return 'Done.';
        });
        await ask.text('What next?');
        return result;
      });
    await using client = await connect(serverOf(change), { revision });
    const { text } = await client.call('change');
    expect([made, client.questions.length]).toEqual([1, 0]);
    expect(text).toContain('Ask before permit.run()');
    expect(await outcomes(client)).toEqual(['started', when === 'during' ? 'failed' : 'succeeded']);
  });

  test('a yes holds if nothing could be sent, and is used once', async () => {
    let isUp = false;
    let made = 0;
    function work() {
      if (!isUp) throw new ToolError('It is down.', { sent: false });
      return `Made ${++made}.`;
    }
    await using client = await connect(gated(work), { revision, answers: [yes, accept()] });
    for (const _try of [1, 2])
      expect((await client.call('change', { big: true })).text).toContain('The approval holds');
    isUp = true;
    expect((await client.call('change', { big: true })).text).toBe('Made 1.');
    expect(client.questions).toHaveLength(1);
    expect((await client.call('change', { big: true })).outcome.status).toBe('waiting');
  });
});

test.each([
  [{ waive: '', message: 'Sure?' }, 'Sure?'],
  [{ waive: ' ' }, 'Run change?'],
  [{ waive: undefined, message: 'Sure?' }, 'Sure?'],
  [{ waive: 'Fine.', message: 'Sure?', secondPerson: true }, 'a second person'],
  [{ waive: 'Fine.', approverGroup: 'dba' }, 'a member of dba'],
  [{ waive: 'Fine.', approverGroup: '' }, '"approverGroup" is empty'],
])('%j waives nothing', async (confirmation, said) => {
  await using client = await connect(stepped(confirmation), { behaviour: 'cannot-ask' });
  expect((await client.call('change')).text).toContain(said);
  expect(await outcomes(client)).not.toContain('started');
});

test('a permit cannot leave items out, so nobody is offered to untick them', async () => {
  const items = ['a', 'b'].map((label) => ({ label, value: label }));
  const wipe = tool('wipe')
    .destructive()
    .gated(async (_args, { gate }) => {
      const action = { plan: () => ({ data: null, items }) };
      return (await gate.admit(action, { message: 'Wipe?', selectable: true })).run(() => 'Wiped.');
    });
  await using client = await connect(serverOf(wipe), { behaviour: 'cannot-ask' });
  expect((await client.call('wipe')).text).toContain('cannot be `selectable`');
  expect(await plansIn(client)).toEqual([]);
});

test('an untick that comes while a waiting plan is being cleared stops it', async () => {
  let meanwhile = async () => undefined;
  const sweep = tool('sweep')
    .destructive()
    .plan(async function* () {
      yield ['a', 'b'].map((label) => ({ label, value: label }));
    })
    .confirm(async () => (await meanwhile()) ?? { message: 'Sweep?', selectable: true })
    .apply((_data, _args, { plan }) => `Swept ${plan.count}.`);
  await using client = await connect(serverOf(sweep), { behaviour: 'cannot-ask' });
  const { plan } = (await client.call('sweep')).outcome;
  const sql = await client.host.store();
  meanwhile = () => sql`UPDATE askfirst_plans SET left_out = '[0]'`.then(() => ({ waive: 'It is old.' }));
  const stopped = await client.call('sweep', { plan });
  expect(stopped.isError).toBe(true);
  expect((await client.call('sweep', { plan })).text).toStartWith('Swept 1.');
});

test('a plan that is refused is not kept, even one with items', async () => {
  const wipe = tool('wipe')
    .destructive()
    .plan(async function* () {
      yield { label: 'all', value: 1 };
    })
    .confirm(() => ({ message: 'Wipe?', secondPerson: true }))
    .apply(() => 'Wiped.');
  await using client = await connect(serverOf(wipe));
  await client.call('wipe');
  expect([await outcomes(client), await plansIn(client)]).toEqual([['refused'], []]);
});

test('the line for a round that is sent again names its plan', async () => {
  using home = temporaryFolder();
  await using raw = await wire(gated(), home.path);
  const { requestState } = (await raw.call('change', { big: true })).result;
  for (const _copy of [1, 2])
    await raw.call('change', { big: true }, { requestState, inputResponses: { confirmation: yes } });
  await using client = await connect(gated(), { stateHome: home.path });
  const [started, , refused] = await client.audit();
  expect(refused).toMatchObject({ outcome: 'refused', plan: started.plan });
  expect(started.plan).toBeString();
});

test('calls in flight together share their transactions', async () => {
  await using client = await connect(gated());
  await client.call('change');
  await Promise.all(Array.from({ length: 32 }, () => client.call('change')));
  const started = (await client.audit()).filter(({ outcome }) => outcome === 'started');
  expect(new Set(started.map(({ time }) => time)).size).toBeLessThan(8);
});

test('a change that must be alone waits for those on its target, in any server, and for no others', async () => {
  using home = temporaryFolder();
  const events = [];
  const release = Promise.withResolvers();
  async function work({ target }) {
    events.push(target);
    if (target === '/a') await release.promise;
    return 'Done.';
  }
  await using one = await connect(gated(work), { stateHome: home.path });
  await using two = await connect(gated(work), { stateHome: home.path });
  const begun = async (count) => {
    while ((await outcomes(two)).filter((outcome) => outcome === 'started').length < count)
      await Bun.sleep(5);
  };
  const calls = [one.call('change', { target: '/a' })];
  await begun(1);
  calls.push(two.call('change', { target: '/A/b', alone: true }));
  await begun(2);
  calls.push(one.call('change', { target: '/a/b/c' }));
  await begun(3);
  await two.call('change', { target: '/ab', alone: true });
  expect(events).toEqual(['/a', '/ab']);
  release.resolve();
  await Promise.all(calls);
  expect(events).toEqual(['/a', '/ab', '/A/b', '/a/b/c']);
});

test('a line with no ending reads as interrupted once its process has died, and blocks nothing', async () => {
  using home = temporaryFolder();
  const script = `
    const { tool } = await import(${JSON.stringify(join(import.meta.dir, '../index.ts'))});
    const { connect } = await import(${JSON.stringify(join(import.meta.dir, '../testing/index.ts'))});
    const change = tool('change').destructive().gated(async (_args, { gate }) =>
      (await gate.admit({ targets: ['x'] }, { waive: 'Fine.' })).run(() => process.kill(process.pid, 'SIGKILL'), { alone: true }));
    const server = { name: 'sample', version: '1', setup: () => ({ tools: [change] }) };
    await (await connect(server, { stateHome: ${JSON.stringify(home.path)} })).call('change');`;
  await Bun.spawn([process.execPath, '-e', script]).exited;
  await using client = await connect(gated(), { stateHome: home.path });
  await client.call('change', { target: 'x' });
  expect(await client.audit()).toMatchObject([
    { outcome: 'started' },
    { outcome: 'interrupted', ends: 1, tool: 'change' },
    { outcome: 'started' },
    { outcome: 'succeeded', ends: 3 },
  ]);
});
