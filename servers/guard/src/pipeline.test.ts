import { describe, expect, test } from 'bun:test';
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decline } from '@askfirst/core/testing';
import { REVISIONS, reader, site, until, writer, yes } from './fixtures/site.ts';

const outcomes = async (client) => (await client.audit()).map(({ tool, outcome }) => `${tool} ${outcome}`);

test.each(REVISIONS)('on %s a read passes, and a write runs only after a yes', async (revision) => {
  await using here = site();
  const tools = [
    reader('look'),
    { ...writer('change', { plan: { type: 'number' }, reason: { type: 'string' } }), _meta: { a: 1 } },
  ];
  const { command, calls } = here.scripted('a', { tools });
  const client = await here.guard(undefined, {
    revision,
    options: { command, name: 'shop' },
    answers: [decline(), yes],
  });
  expect(await client.tools()).toEqual(tools);
  expect((await client.call('look')).text).toBe('{}');
  const args = { plan: 3, reason: 'mine', extra: null };
  expect((await client.call('change', args)).outcome.status).toBe('declined');
  expect((await client.call('change', args)).isError).toBe(false);
  expect(client.questions[1].message).toStartWith('Run change on shop? (no undo)\nplan: 3\nreason: mine');
  expect(calls()).toEqual([
    { name: 'look', args: {} },
    { name: 'change', args },
  ]);
  expect(await outcomes(client)).toEqual(['change declined', 'change started', 'change succeeded']);
});

test('an approved plan is run by the first identical call of its user, and a later one asks anew', async () => {
  await using here = site();
  const { command, calls } = here.scripted('a');
  const client = await here.guard({ a: { command } }, { behaviour: 'cannot-ask' });
  await client.approve((await client.call('change', { n: 1 })).outcome.plan);
  const other = await here.guard(undefined, { behaviour: 'cannot-ask', user: 'bob' });
  expect((await other.call('change', { n: 1 })).outcome.status).toBe('waiting');
  expect((await client.call('change', { n: 2 })).outcome.status).toBe('waiting');
  expect((await client.call('change', { n: 1 })).text).toBe('{"n":1}');
  expect((await client.call('change', { n: 1 })).outcome.status).toBe('waiting');
  expect(calls()).toHaveLength(1);
});

test('a plan that its approval has started is collected by the first identical call', async () => {
  await using here = site();
  const { command, calls } = here.scripted('a');
  const client = await here.guard({ a: { command } }, { behaviour: 'cannot-ask', runOnApproval: true });
  await client.approve((await client.call('change', { n: 1 })).outcome.plan);
  await until(() => calls().length > 0);
  expect((await client.call('change', { n: 1 })).text).toBe('{"n":1}');
  expect((await client.call('change', { n: 1 })).outcome.status).toBe('waiting');
  expect(calls()).toHaveLength(1);
});

test("an approval lapses if the server's setup changes", async () => {
  await using here = site();
  const { command, calls } = here.scripted('a');
  const staging = await here.guard({ a: { command, env: { DB: 'staging' } } }, { behaviour: 'cannot-ask' });
  await staging.approve((await staging.call('change')).outcome.plan);
  const production = await here.guard(
    { a: { command, env: { DB: 'production' } } },
    { behaviour: 'cannot-ask' },
  );
  expect((await production.call('change')).outcome.status).toBe('waiting');
  expect(calls()).toEqual([]);
});

test('rules allow, deny and hide, and the trail has each', async () => {
  await using here = site();
  const { command, calls } = here.scripted('a', {
    tools: [reader('look'), writer('change'), writer('wipe'), writer('big')],
  });
  const rules = [
    { tools: 'wipe', do: 'deny' },
    { tools: 'big', do: 'approval' },
    { tools: '*', when: 'args.n > 9', do: 'deny' },
    { tools: 'change', do: 'allow' },
  ];
  const client = await here.guard({ a: { command, rules } });
  expect((await client.tools()).map(({ name }) => name)).toEqual(['look', 'change', 'big']);
  expect((await client.call('wipe')).isError).toBe(true);
  expect((await client.call('big')).text).toContain('second person');
  expect((await client.call('look', { n: 10 })).text).toMatch(
    /denies this call of look \(rule 3, line \d+\)/,
  );
  expect((await client.call('change')).text).toContain('could not be evaluated: No such key: n');
  await client.call('change', { n: 1 });
  expect(calls()).toEqual([{ name: 'change', args: { n: 1 } }]);
  expect(await outcomes(client)).toEqual([
    'wipe refused',
    'big refused',
    'look refused',
    'change refused',
    'change started',
    'change succeeded',
  ]);
});

test('a link that moves into a denied folder while the question is open stops the call', async () => {
  await using here = site();
  const { command, calls } = here.scripted('a');
  const [link, vault] = [join(here.path, 'link'), join(here.path, 'vault')];
  mkdirSync(vault);
  symlinkSync('elsewhere', link);
  const rules = [{ tools: 'change', when: `within(args.path, "${vault}")`, do: 'deny' }];
  function swap() {
    rmSync(link);
    symlinkSync(vault, link);
    return yes;
  }
  const client = await here.guard({ a: { command, rules } }, { answers: [swap] });
  expect((await client.call('change', { path: link })).outcome.status).toBe('denied');
  expect(calls()).toEqual([]);
});

test.each([[{ do: 'approval' }], [{ do: 'confirm', approver_group: 'dba' }]])(
  "the caller's yes does not cover a call that has come under %j meanwhile",
  async (stricter) => {
    await using here = site();
    const { command, calls } = here.scripted('a');
    const [link, vault] = [join(here.path, 'link'), join(here.path, 'vault')];
    const rules = [{ tools: 'change', when: `within(args.path, "${vault}")`, ...stricter }];
    function swap() {
      symlinkSync(vault, link);
      return yes;
    }
    const client = await here.guard({ a: { command, rules } }, { answers: [swap] });
    expect((await client.call('change', { path: link })).text).toContain(
      'its terms have changed since it was asked',
    );
    expect(calls()).toEqual([]);
  },
);

test('guards that share a store keep their approvals apart, also across a restart', async () => {
  await using here = site();
  const [a, b] = [here.scripted('a'), here.scripted('b')];
  const guard = ({ command }) => here.guard(undefined, { behaviour: 'cannot-ask', options: { command } });
  const first = await guard(a);
  await first.approve((await first.call('change')).outcome.plan);
  await first.close();
  expect((await (await guard(b)).call('change')).outcome.status).toBe('waiting');
  expect((await (await guard(a)).call('change')).isError).toBe(false);
  expect([a.calls().length, b.calls().length]).toEqual([1, 0]);
});

test('--unattended takes its reason from a flag', async () => {
  await using here = site();
  const { command } = here.scripted('a');
  await expect(here.guard({ a: { command } }, { unattended: true })).rejects.toThrow('--reason');
  const client = await here.guard(undefined, { unattended: true, options: { reason: 'nightly' } });
  await client.call('change', { reason: 'its own' });
  expect((await client.audit())[0]).toMatchObject({ reason: 'nightly', args: { reason: 'its own' } });
});

describe('a preview', () => {
  const tools = [
    reader('look', { path: {}, head: {} }),
    writer('change', { path: {}, text: {}, dry: { type: 'boolean' } }),
    writer('wipe'),
  ];

  test('overrides the caller, is run again before the write, and is in the trail', async () => {
    await using here = site();
    const { command, calls } = here.scripted('a', { tools });
    const rules = [{ tools: 'change', do: 'confirm', preview: { with: { dry: true } } }];
    const client = await here.guard({ a: { command, rules } }, { answers: [yes] });
    await client.call('change', { dry: false });
    expect(calls().map(({ args }) => args.dry)).toEqual([true, true, false]);
    expect(await outcomes(client)).toEqual([
      'change previewed',
      'change started',
      'change previewed',
      'change succeeded',
    ]);
  });

  test('shows a diff, and nothing runs if it has changed', async () => {
    await using here = site();
    const { command, calls, folder } = here.scripted('a', { tools, acts: { look: 'state' } });
    writeFileSync(join(folder, 'state'), 'a\nb\nc\n');
    function meddle() {
      writeFileSync(join(folder, 'state'), 'a\nb\nC\n');
      return yes;
    }
    const rules = [{ tools: 'change', do: 'confirm', preview: { tool: 'look', diff: 'text' } }];
    const client = await here.guard({ a: { command, rules } }, { answers: [meddle] });
    expect((await client.call('change', { path: 'p', text: 'a\nx\n', head: 1 })).text).toContain(
      'the preview has changed',
    );
    expect(client.questions[0].message).toStartWith('Run change on a? +1 −2 lines');
    expect(calls()).toEqual([
      { name: 'look', args: { path: 'p' } },
      { name: 'look', args: { path: 'p' } },
    ]);
  });

  test.each([
    [{ with: { dryRun: true } }, [], 'change has no argument dryRun'],
    [{ with: { dry: 'yes' } }, [], 'do not fit the schema'],
    [{ tool: 'change' }, [], 'it would make the call itself'],
    [{ tool: 'wipe' }, [{ tools: 'wipe', do: 'allow' }], 'wipe is not read-only'],
    [{ tool: 'look' }, [{ tools: 'look', do: 'confirm' }], 'look is not allowed'],
    [{ tool: 'look' }, [{ tools: 'look', when: 'args.path == "p"', do: 'deny' }], 'look is not allowed'],
    [
      { with: { dry: true } },
      [{ tools: 'change', when: 'has(args.dry)', do: 'deny' }],
      'change is not allowed',
    ],
  ])('%j is not made under %j, and the question says so', async (preview, first, why) => {
    await using here = site();
    const { command, calls } = here.scripted('a', { tools });
    const client = await here.guard(
      { a: { command, rules: [...first, { tools: 'change', do: 'confirm', preview }] } },
      { answers: [decline()] },
    );
    await client.call('change', { path: 'p' });
    expect(client.questions[0].message).toMatch(new RegExp(`The preview failed: .*${why}`));
    expect(calls()).toEqual([]);
  });

  test('is not made with an argument that could override its own', async () => {
    await using here = site();
    const { command, calls } = here.scripted('a', { tools });
    const rules = [{ tools: 'change', do: 'confirm', preview: { with: { dry: true } } }];
    const client = await here.guard({ a: { command, rules } }, { answers: [decline()] });
    await client.call('change', { dry: false, DRY: false });
    expect(client.questions[0].message).toContain('The preview failed: change has no argument DRY');
    expect(calls()).toEqual([]);
  });

  test('is not made if the condition of its rule cannot be evaluated', async () => {
    await using here = site();
    const { command, calls } = here.scripted('a', { tools });
    const rules = [
      { tools: 'change', when: 'args.mode == "prune"', do: 'confirm', preview: { with: { dry: true } } },
    ];
    const client = await here.guard({ a: { command, rules } }, { answers: [decline()] });
    await client.call('change');
    expect(calls()).toEqual([]);
  });
});

test("no form stands in for a member of a rule's group", async () => {
  await using here = site();
  const { command, calls } = here.scripted('a');
  const rules = [{ tools: 'change', do: 'confirm', approver_group: 'dba' }];
  const client = await here.guard({ a: { command, rules } });
  expect((await client.call('change')).text).toContain('a member of dba');
  expect([client.questions, calls()]).toEqual([[], []]);
});

test('a second person is still needed if a link has changed the rule since the plan was made', async () => {
  await using here = site();
  const { command, calls, folder } = here.scripted('a', { acts: { look: 'toggle' } });
  const when = `!within(args.path, "${folder}")`;
  const rules = [{ tools: 'change', when, do: 'approval', preview: { tool: 'look' } }];
  const client = await here.guard({ a: { command, rules } }, { behaviour: 'cannot-ask' });
  expect((await client.call('change', { path: join(here.path, 'link') })).text).toContain('second person');
  expect(calls().map(({ name }) => name)).not.toContain('change');
});

test('with trust_hints off, an allowed call of a read-only tool is in the trail', async () => {
  await using here = site();
  const rules = [{ tools: 'look', do: 'allow' }];
  const client = await here.guard({ a: { command: here.scripted('a').command, trust_hints: false, rules } });
  await client.call('look');
  expect(await outcomes(client)).toEqual(['look started', 'look succeeded']);
});
