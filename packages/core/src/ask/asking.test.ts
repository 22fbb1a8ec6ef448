import { describe, expect, test } from 'bun:test';
import * as z from 'zod';
import { REVISIONS, serverOf } from '../fixtures/servers.ts';
import { wire } from '../fixtures/wire.ts';
import { choices, prompt, resource, tool } from '../index.ts';
import { accept, cancel, connect, decline, temporaryFolder } from '../testing/index.ts';

/** A server whose one tool, `t`, returns what `body` gives as JSON. */
const asking = (body, asks = 1) =>
  serverOf(
    tool('t')
      .readOnly()
      .asks(asks)
      .run(async (_args, ctx) => JSON.stringify(await body(ctx))),
  );
const outcome = async (client) => JSON.parse((await client.call('t')).text);
const name = (ctx) => ctx.ask.text('Name?');

describe.each(REVISIONS)('asking on %s', (revision) => {
  test.each([
    [{ answers: [accept({ answer: 'Ada' })] }, { action: 'accept', value: 'Ada' }],
    [{ answers: [decline()] }, { action: 'decline' }],
    [{ answers: [cancel()] }, { action: 'cancel' }],
    [{ behaviour: 'cannot-ask' }, { action: 'unavailable' }],
    [{ behaviour: 'accepts-empty' }, { action: 'unavailable' }],
    [{ unattended: true }, { action: 'unavailable' }],
  ])('%j gives %j', async (options, expected) => {
    await using client = await connect(asking(name), { revision, ...options });
    expect(await outcome(client)).toEqual(expected);
  });

  test('an invalid answer is asked again once, with the reason', async () => {
    const server = asking((ctx) => ctx.ask.form('Age?', { age: z.int().min(0) }));
    await using client = await connect(server, {
      revision,
      answers: [accept({ age: -1 }), accept({ age: '7', extra: 1 })],
    });
    expect(await outcome(client)).toEqual({ action: 'accept', value: { age: 7 } });
    expect(client.questions[1].message).toMatch(/"age" takes an integer from 0\.\nAge\?/);
  });

  test('nothing more is asked after a cancel', async () => {
    const server = asking(async (ctx) => [await name(ctx), await ctx.ask.text('Town?')], 2);
    await using client = await connect(server, { revision, answers: [cancel()] });
    expect(await outcome(client)).toEqual([{ action: 'cancel' }, { action: 'unavailable' }]);
  });

  test('forms carry every kind of field', async () => {
    const fields = {
      mail: z.email().describe('Where'),
      score: z.number().default(1.5),
      titled: choices({ a: 'First' }).describe('Pick'),
      named: z.enum(['x']).meta({ enumNames: ['Ex'] }),
      many: z.array(choices({ p: 'Pea' })),
      plain: z.array(z.enum(['q'])).optional(),
    };
    const given = { mail: 'a@example.com', titled: 'a', named: 'x', many: ['p'] };
    await using client = await connect(
      asking((ctx) => ctx.ask.form('?', fields)),
      { revision, answers: [accept(given)] },
    );
    expect((await outcome(client)).value).toEqual({ ...given, score: 1.5 });
    expect(client.questions[0].schema.properties).toEqual({
      mail: { type: 'string', format: 'email', description: 'Where' },
      score: { type: 'number', default: 1.5 },
      titled: { type: 'string', description: 'Pick', oneOf: [{ const: 'a', title: 'First' }] },
      named: { type: 'string', enum: ['x'], enumNames: ['Ex'] },
      many: { type: 'array', items: { anyOf: [{ const: 'p', title: 'Pea' }] } },
      plain: { type: 'array', items: { type: 'string', enum: ['q'] } },
    });
  });

  test.each([
    [
      'a password form',
      (ctx) => ctx.ask.form('Enter your password', { pw: z.string() }),
      'Use ctx.ask.url()',
    ],
    [
      'a nested form',
      (ctx) => ctx.ask.form('?', { address: z.object({}) }),
      'tool t: a form cannot show "address"',
    ],
    ['a password field', (ctx) => ctx.ask.form('?', { db_password: z.string() }), 'Use ctx.ask.url()'],
    ['a password question', (ctx) => ctx.ask.text('What is your database password?'), 'Use ctx.ask.url()'],
  ])('%s is refused', async (_name, body, advice) => {
    await using client = await connect(asking(body), { revision });
    expect((await client.call('t')).text).toContain(advice);
  });

  test('suspension aborts the signal, escapes try/catch, keeps once, and does not repeat logs', async () => {
    const seen = { work: 0, caught: 0, signals: [] };
    const server = asking(async (ctx) => {
      seen.signals.push(ctx.signal);
      ctx.log.info('before');
      const saved = await ctx.once('work', () => ++seen.work);
      await name(ctx).catch(() => seen.caught++);
      ctx.log.info('after');
      return [saved, seen.signals.map((signal) => signal.aborted)];
    });
    await using client = await connect(server, { revision, answers: [accept({ answer: 'x' })] });
    expect(await outcome(client)).toEqual([1, [true, false]]);
    expect(seen).toMatchObject({ work: 1, caught: 0 });
    expect(client.logs.map(({ message }) => message)).toEqual(['before', 'after']);
  });

  test('a second round of questions needs .asks(2); questions awaited together are one round', async () => {
    const answers = [accept({ answer: 'a' }), accept({ answer: 'b' })];
    const twice = async (ctx) => [(await name(ctx)).value, (await name(ctx)).value];
    await using over = await connect(asking(twice), { revision, answers: answers.slice(0, 1) });
    expect((await over.call('t')).text).toContain('split the tool, or declare .asks(2)');
    await using allowed = await connect(asking(twice, 2), { revision, answers });
    expect(await outcome(allowed)).toEqual(['a', 'b']);
    await using together = await connect(
      asking((ctx) => Promise.all([name(ctx), name(ctx)])),
      { revision, answers },
    );
    expect((await outcome(together)).map(({ value }) => value)).toEqual(['a', 'b']);
  });

  test('an answer does not carry over to a question that has changed', async () => {
    let version = 1;
    const server = asking((ctx) => ctx.ask.text(`About v${version}?`, { key: 'k' }), 2);
    const first = () => {
      version = 2;
      return accept({ answer: 'old' });
    };
    await using client = await connect(server, { revision, answers: [first, accept({ answer: 'new' })] });
    expect((await outcome(client)).value).toBe('new');
  });

  test('missing arguments share one form, and with no answer the result names them', async () => {
    const ship = tool('ship')
      .readOnly()
      .input({ service: z.string(), where: z.string(), count: z.int() })
      .askIfMissing('where', ({ service }) => ({
        message: `Where does ${service} go?`,
        choices: ['north', 'south'],
      }))
      .askIfMissing('count', 'How many?')
      .run((args) => JSON.stringify(args));
    await using client = await connect(serverOf(ship), {
      revision,
      answers: [accept({ where: 'south', count: 2 }), cancel()],
    });
    const [listed] = await client.tools();
    expect(listed.inputSchema.required).toEqual(['service']);
    expect(listed.description).toContain('`where` or `count`');
    expect(JSON.parse((await client.call('ship', { service: 'api' })).text)).toEqual({
      service: 'api',
      where: 'south',
      count: 2,
    });
    expect(client.questions[0].message).toBe('Where does api go?\nHow many?');
    const unanswered = await client.call('ship', { service: 'api', count: 1 });
    expect(unanswered.text).toMatch(/`where` \(one of "north", "south"\).*do not guess/);
  });

  test('sampling and roots are borrowed where offered', async () => {
    const server = asking((ctx) => Promise.all([ctx.sample('Hi', { maxTokens: 5 }), ctx.roots()]));
    const roots = [{ uri: 'file:///work' }];
    await using rich = await connect(server, { revision, sampling: (text) => `${text}!`, roots });
    expect((await outcome(rich)).map(({ value }) => value)).toEqual(['Hi!', roots]);
    await using poor = await connect(server, { revision });
    expect(await outcome(poor)).toEqual([{ action: 'unavailable' }, { action: 'unavailable' }]);
  });

  test('.requires() answers -32021', async () => {
    const needy = tool('t')
      .readOnly()
      .requires('sampling')
      .run(() => 'ok');
    await using client = await connect(serverOf(needy), { revision });
    await expect(client.call('t')).rejects.toMatchObject({
      code: -32021,
      data: { requiredCapabilities: { sampling: {} } },
    });
  });

  test('a link is accepted only once its visit is complete', async () => {
    let visited = false;
    const server = asking((ctx) =>
      ctx.ask.url('Sign in', 'https://example.com/in', { completed: () => visited, timeoutMs: 20 }),
    );
    await using noLinks = await connect(server, { revision, links: false });
    expect(await outcome(noLinks)).toEqual({ action: 'unavailable' });
    const visit = () => {
      visited = true;
      return accept();
    };
    await using client = await connect(server, { revision, answers: [accept(), decline(), visit] });
    for (const action of ['unavailable', 'decline', 'accept', 'accept'])
      expect(await outcome(client)).toEqual({ action });
    expect(client.questions[0].url).toBe('https://example.com/in');
  });

  test('a link with a slow check shares its round with a form', async () => {
    const link = (ctx) =>
      ctx.ask.url('Sign in', 'https://example.com', { completed: () => Bun.sleep(5).then(() => false) });
    const server = asking((ctx) =>
      Promise.all([ctx.ask.text('Why are you resetting the password?'), link(ctx)]),
    );
    await using client = await connect(server, { revision, answers: [decline(), decline()] });
    expect(await outcome(client)).toEqual([{ action: 'decline' }, { action: 'decline' }]);
  });

  test('an answer that throws fails the test', async () => {
    await using client = await connect(asking(name), {
      revision,
      answers: [() => Promise.reject(new Error('wrong'))],
    });
    await expect(client.call('t')).rejects.toThrow('wrong');
  });

  test('resources and prompts can ask', async () => {
    const read = async (_params, ctx) => (await name(ctx)).value;
    const answers = [accept({ answer: 'r' }), accept({ answer: 'p' })];
    await using client = await connect(serverOf(resource('a://b').read(read), prompt('p').render(read)), {
      revision,
      answers,
    });
    expect([(await client.read('a://b')).text, (await client.prompt('p')).text]).toEqual(['r', 'p']);
  });
});

test('asError is -32042 on 2025-11-25, even inside try/catch, and a question on 2026-07-28', async () => {
  let visited = false;
  const url = 'https://example.com/in';
  const server = asking((ctx) =>
    ctx.ask.url('Sign in', url, { completed: () => visited, asError: true }).catch(() => 'caught'),
  );
  await using current = await connect(server, { answers: [decline()] });
  expect(await outcome(current)).toEqual({ action: 'decline' });
  await using client = await connect(server, { revision: '2025-11-25' });
  await expect(client.call('t')).rejects.toMatchObject({
    code: -32042,
    data: { elicitations: [{ mode: 'url', url, elicitationId: expect.any(String) }] },
  });
  visited = true;
  expect(await outcome(client)).toEqual({ action: 'accept' });
});

test('a 2025 client that refuses sampling makes it unavailable, and the kit shows the error', async () => {
  const got = [];
  const server = asking(async (ctx) => {
    return got.push(await ctx.sample('Hi', { maxTokens: 5 }));
  });
  await using client = await connect(server, {
    revision: '2025-11-25',
    sampling: () => Promise.reject(new Error('No model here.')),
  });
  await expect(client.call('t')).rejects.toThrow('No model here.');
  expect(got).toEqual([{ action: 'unavailable' }]);
});

test.each([
  [10, /^10$/],
  [11, /more than 10 rounds.*together/],
])('a call that samples %d times in turn gives %p', async (times, text) => {
  const server = asking(async (ctx) => {
    for (let at = 0; at < times; at++) await ctx.sample(`Part ${at}`, { maxTokens: 5 });
    return times;
  });
  await using client = await connect(server, { sampling: () => 'Fine.' });
  expect((await client.call('t')).text).toMatch(text);
});

test('2025-06-18 gets titles as enumNames', async () => {
  const server = asking((ctx) => ctx.ask.choice('?', { a: 'First' }));
  await using client = await connect(server, { revision: '2025-06-18', answers: [accept({ answer: 'a' })] });
  expect((await outcome(client)).value).toBe('a');
  expect(client.questions[0].schema.properties.answer).toEqual({
    type: 'string',
    enum: ['a'],
    enumNames: ['First'],
  });
});

test('a missing response is asked for again, under its key', async () => {
  using state = temporaryFolder();
  await using client = await wire(
    asking((ctx) => ctx.ask.text('Name?', { key: 'who' })),
    state.path,
  );
  const { requestState } = (await client.call('t', {})).result;
  const { result } = await client.call(
    't',
    {},
    { requestState, inputResponses: { other: { action: 'cancel' } } },
  );
  expect(Object.keys(result.inputRequests)).toEqual(['who']);
});

test('the kit fails on an unexpected question and on an answer left over', async () => {
  const client = await connect(asking(name));
  await expect(client.call('t')).rejects.toThrow('unexpected question: Name?');
  client.answer(decline());
  await expect(client.close()).rejects.toThrow('left over');
});
