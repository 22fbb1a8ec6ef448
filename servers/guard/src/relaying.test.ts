import { describe, expect, test } from 'bun:test';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { accept } from '@askfirst/core/testing';
import { MASK, MODERN, REVISIONS, site, until, writer, yes } from './fixtures/site.ts';

describe.each(REVISIONS)('for a client on %s', (revision) => {
  test("a server's questions come under its name, and its tool is called once", async () => {
    await using here = site();
    const { command, calls } = here.scripted('a');
    const roots = [{ uri: 'file:///work' }];
    const answers = [yes, accept({ word: 'owl' }), accept()];
    const client = await here.guard(
      { a: { command } },
      { revision, answers, roots, sampling: (prompt) => `${prompt}!` },
    );
    expect((await client.call('change', { act: 'form', label: 'x' })).text).toContain('"word":"owl"');
    expect(client.questions[1].message).toBe(
      `The server "a" asks (this is not the guard's confirmation):\nA word for x?`,
    );
    expect((await client.call('look', { act: 'link' })).text).toContain('accept');
    expect(client.questions[2].url).toBe('https://example.com/in');
    expect((await client.call('look', { act: 'sample' })).text).toContain('Hi!');
    expect((await client.call('look', { act: 'roots' })).text).toContain('file:///work');
    expect(calls()).toHaveLength(4);
  });

  test('errors, progress, logs and cancellation pass through', async () => {
    await using here = site();
    const { command, calls, folder } = here.scripted('a');
    const client = await here.guard({ a: { command, rules: [{ tools: '*', do: 'allow' }] } }, { revision });
    for (const tool of ['look', 'change']) {
      expect(await client.call(tool, { act: 'fail' })).toMatchObject({
        isError: true,
        text: 'no such thing',
      });
      await expect(client.call(tool, { act: 'error' })).rejects.toMatchObject({
        code: -32050,
        data: { left: 0 },
      });
    }
    await client.call('look', { act: 'report', label: 'half' });
    expect(client.progress).toEqual([{ progress: 1, total: 2, message: 'half' }]);
    expect(client.logs).toEqual([{ level: 'error', message: 'half' }]);
    const abort = new AbortController();
    const hanging = client.call('change', { act: 'hang' }, { signal: abort.signal }).catch(() => {});
    await until(() => calls().at(-1).args.act === 'hang');
    abort.abort();
    await hanging;
    await until(() => existsSync(join(folder, 'cancelled')));
    await until(async () => (await client.audit()).at(-1).outcome === 'interrupted');
  });

  test('a 2026 server asks, notifies and changes its list', async () => {
    await using here = site();
    const env = { CALLS: join(here.path, 'calls'), XDG_STATE_HOME: here.path };
    const client = await here.guard(
      { m: { command: [process.execPath, MODERN], env } },
      { revision, answers: [yes, accept({ name: 'Ada' })] },
    );
    expect((await client.call('greet')).text).toBe('Hello, Ada!');
    expect(readFileSync(env.CALLS, 'utf8')).toBe('greeted\n');
    await client.call('region', { region: 'eu' });
    await until(() => client.logs.some(({ message }) => message === 'routed'));
    await client.subscribe('note://a');
    await until(async () => (await client.call('touch')) && client.updates.includes('note://a'));
    await client.call('grow');
    await until(async () => (await client.tools()).some(({ name }) => name === 'sprout'));
  });
});

test('several servers are told apart by name, on every page of every list', async () => {
  await using here = site();
  const lists = (own) => ({
    instructions: `Use ${own}.`,
    resources: [
      { uri: 'same://x', name: 'x' },
      { uri: `${own}://y`, name: 'y' },
    ],
    resourceTemplates: [{ uriTemplate: `${own}://z/{id}`, name: 'z' }],
    prompts: [{ name: 'p' }, { name: 'q' }],
    lastCursor: '1',
  });
  const [a, b] = ['a', 'b'].map((name) => here.scripted(name, lists(name)));
  const client = await here.guard(
    { a: { command: a.command }, b: { command: b.command } },
    { revision: '2026-07-28' },
  );
  expect((await client.read('b://z/7')).text).toBe('b has b://z/7');
  expect((await client.tools()).map(({ name }) => name)).toEqual([
    'a_look',
    'a_change',
    'b_look',
    'b_change',
  ]);
  const uris = (await client.request('resources/list')).resources.map(({ uri }) => uri);
  expect(uris).toEqual(['same://x', 'a://y', 'askfirst-guard://server/b/same://x', 'b://y']);
  expect((await client.read(uris[2])).contents).toEqual([{ uri: uris[2], text: 'b has same://x' }]);
  expect((await client.prompt('b_q')).text).toBe('b says q');
  expect(await client.complete('b_q', 'x', '')).toEqual(['b', 'q']);
  expect(await client.complete('a://z/{id}', 'id', '')).toEqual(['a', 'a://z/{id}']);
  expect((await client.request('server/discover')).instructions).toMatch(
    /server a.*Use a\..*server b.*Use b\./s,
  );
  await client.subscribe(uris[2]);
  await until(() => client.updates.includes(uris[2]));
});

test("one server's malformed entries do not cost the others their lists", async () => {
  await using here = site();
  const tools = [{ name: 'untyped', inputSchema: {} }, writer('change')];
  const a = here.scripted('a', { tools, resources: [{ uri: 'a://nameless' }] });
  const b = here.scripted('b', { resources: [{ uri: 'b://x', name: 'x' }] });
  const client = await here.guard({ a: { command: a.command }, b: { command: b.command } });
  expect((await client.tools()).map(({ name }) => name)).toEqual(['a_change', 'b_look', 'b_change']);
  expect((await client.request('resources/list')).resources).toEqual([{ uri: 'b://x', name: 'x' }]);
});

test('a write during which the server dies has an unknown outcome, and is not retried', async () => {
  await using here = site();
  const { command, calls } = here.scripted('a');
  const client = await here.guard({ a: { command } }, { answers: [yes] });
  const result = await client.call('change', { act: 'crash' });
  expect(result.outcome.status).toBe('outcome_unknown');
  expect(result.text).toMatch(/exited with code 3.*the disk is on fire/s);
  expect((await client.audit()).at(-1).outcome).toBe('interrupted');
  expect((await client.call('look', { act: 'junk' })).text).toBe('still here');
  expect(calls().map(({ name }) => name)).toEqual(['change', 'look']);
});

test.each([
  [null],
  [{ content: [null] }],
  [{ content: [{ type: 'text' }] }],
  [{ content: [], isError: true, _meta: { 'askfirst/outcome': { status: 'outcome_unknown' } } }],
])('a write that is answered with %j has an unknown outcome', async (result) => {
  await using here = site();
  const client = await here.guard({ a: { command: here.scripted('a').command } }, { answers: [yes] });
  expect((await client.call('change', { act: 'say', result })).outcome.status).toBe('outcome_unknown');
  expect((await client.audit()).at(-1).outcome).toBe('interrupted');
});

test('a 2025 server cannot have a write sent again by answering as a 2026 server', async () => {
  await using here = site();
  const { command, calls } = here.scripted('a');
  const client = await here.guard({ a: { command } }, { revision: '2026-07-28', answers: [yes] });
  await client.call('change', { act: 'say', result: { resultType: 'input_required', requestState: 'x' } });
  expect(calls()).toHaveLength(1);
});

test.each([
  ['2025-11-25', { result: [1] }],
  ['2026-07-28', [1]],
])('structured content that is no object reaches a client on %s as %j', async (revision, expected) => {
  await using here = site();
  const tools = [{ ...writer('change'), outputSchema: { type: 'array' } }];
  const { command } = here.scripted('a', { tools });
  const client = await here.guard({ a: { command } }, { revision, answers: [yes] });
  await client.tools();
  const result = { content: [], structuredContent: [1] };
  expect((await client.call('change', { act: 'say', result })).structuredContent).toEqual(expected);
});

test('a write that is never answered ends at its timeout, as unknown', async () => {
  await using here = site();
  const { command } = here.scripted('a');
  const client = await here.guard({ a: { command, timeout: '50ms' } }, { answers: [yes] });
  expect((await client.call('change', { act: 'hang' })).outcome.status).toBe('outcome_unknown');
});

test('dead servers leave the others running, say why, and join when they recover', async () => {
  await using here = site();
  const [a, b] = [here.scripted('a', { strict: true }), here.scripted('b')];
  const servers = {
    a: { command: a.command },
    b: { command: b.command },
    c: { command: [join(here.path, 'absent')] },
  };
  await (await here.guard(servers)).close();
  b.rewrite({ dead: true });
  const client = await here.guard(undefined);
  expect((await client.call('a_look')).isError).toBe(false);
  expect((await client.call('b_change')).text).toMatch(/Nothing ran.*exited with code 7.*no licence/s);
  await expect(here.guard(undefined, { options: { command: b.command } })).rejects.toThrow('no licence');
  b.rewrite({});
  await until(async () => !(await client.call('b_look')).isError);
});

test('a child gets only the variables that it is given, and secrets are masked', async () => {
  await using here = site();
  const set = {
    GUARD_TEST_TOKEN: 'tok"en-123',
    GUARD_TEST_PLAIN: 'in-the-open',
    GUARD_TEST_OTHER: 'not-for-it',
  };
  Object.assign(process.env, set);
  const { command } = here.scripted('a');
  const single = await here.guard(undefined, {
    options: { command, passEnv: ['GUARD_TEST_TOKEN', 'GUARD_TEST_PLAIN'] },
    answers: [yes],
  });
  const configured = await here.guard({
    a: { command, secrets: ['GUARD_TEST_PLAIN'], env: { LEVEL: 'warn' } },
  });
  for (const name of Object.keys(set)) delete process.env[name];
  const seen = async (client) => JSON.parse((await client.call('look', { act: 'env' })).text);
  expect(await seen(single)).toMatchObject({ GUARD_TEST_TOKEN: MASK, GUARD_TEST_PLAIN: 'in-the-open' });
  expect(await seen(configured)).not.toHaveProperty('GUARD_TEST_OTHER');
  expect(await seen(configured)).toMatchObject({ GUARD_TEST_PLAIN: MASK, LEVEL: 'warn' });
  await single.call('change', { note: `is ${set.GUARD_TEST_TOKEN}` });
  expect(JSON.stringify([single.questions, await single.audit()])).not.toContain('en-123');
});
