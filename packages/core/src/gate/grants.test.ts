import { afterEach, describe, expect, setSystemTime, test } from 'bun:test';
import * as z from 'zod';
import { putting } from '../fixtures/granting.ts';
import { addApprover, served, visitor } from '../fixtures/http.ts';
import { REVISIONS } from '../fixtures/servers.ts';
import { Grants } from '../plans/grants.ts';
import { openState } from '../server/state.ts';
import { accept, connect, decline, temporaryFolder } from '../testing/index.ts';

afterEach(() => setSystemTime());
const remembering = (remember) => accept({ confirm: true, remember });
const [once, here] = [accept({ confirm: true }), remembering('here')];
const ROOT = { via: 'terminal', by: 'root' };

const grantsOf = ({ host }) =>
  host.store().then(async (sql) => [...(await sql`SELECT * FROM askfirst_grants`)]);

describe.each(REVISIONS)('on %s', (revision) => {
  test('a grant covers its place and key, and the trail names it', async () => {
    const { ran, server } = putting();
    await using client = await connect(server, { revision, answers: [here, once, once, once] });
    for (const place of ['/a', '/a/b', '/ab', '/']) await client.call('put', { place });
    await client.call('put', { place: '/a', key: 'v2' });
    expect(ran).toEqual(['/a form', '/a/b grant', '/ab form', '/ form', '/a form']);
    const [{ id }] = await grantsOf(client);
    expect((await client.audit()).filter(({ grant }) => grant === id)).toMatchObject([
      { outcome: 'granted', via: 'form', summary: 'put in /a' },
      { outcome: 'started', via: 'grant', args: { place: '/a/b' } },
      { outcome: 'succeeded' },
    ]);
  });

  test('only a yes with a choice that is on offer makes one', async () => {
    const answers = [once, remembering('tool'), accept({ confirm: false, remember: 'here' })];
    await using client = await connect(putting().server, {
      revision,
      answers: [...answers, accept({ remember: 'here' })],
    });
    for (const place of 'abcd') await client.call('put', { place, remember: 'here' });
    expect([client.questions.length, await grantsOf(client)]).toEqual([4, []]);
  });

  test('a call that has asked for something else runs on its grant too', async () => {
    const { ran, server } = putting({ first: (ctx) => ctx.ask.form('Which?', { name: z.string() }) });
    const name = accept({ name: 'x' });
    await using client = await connect(server, { revision, answers: [name, here, name] });
    for (const place of ['/a', '/a/b']) await client.call('put', { place });
    expect(ran).toEqual(['/a form', '/a/b grant']);
    expect((await client.audit()).at(-2)).toMatchObject({
      grant: expect.any(String),
      plan: expect.any(String),
    });
  });
});

test('a grant lasts an hour, however much it is used', async () => {
  const { ran, server } = putting();
  await using client = await connect(server, { answers: [here, once] });
  const start = Date.now();
  for (const minutes of [0, 59, 61]) {
    setSystemTime(start + minutes * 60_000);
    await client.call('put', { place: '/a' });
  }
  expect(ran).toEqual(['/a form', '/a grant', '/a form']);
});

test('an approval elsewhere grants to the session that made the plan, which still runs once', async () => {
  using home = temporaryFolder();
  const { ran, server } = putting();
  const options = { stateHome: home.path, behaviour: 'cannot-ask' };
  await using maker = await connect(server, options);
  await using other = await connect(server, options);
  const call = async (client, place) => (await client.call('put', { place })).outcome;
  const [approved, waiting, rejected] = [
    await call(maker, '/a'),
    await call(maker, '/a/b'),
    await call(maker, '/a/c'),
  ];
  await expect(other.approve(approved.plan, undefined, { remember: 'tool' })).rejects.toThrow(
    'cannot be remembered',
  );
  await other.approve(approved.plan, undefined, { remember: 'here' });
  await other.reject(rejected.plan);
  expect(await call(other, '/a/d')).toMatchObject({ status: 'waiting' });
  for (const place of ['/a', '/a/b', '/a/c']) await call(maker, place);
  expect(ran).toEqual(['/a terminal', '/a/b grant']);
  await expect(other.approve(waiting.plan)).rejects.toThrow('withdr');
});

test('rejecting an approved plan ends its grant', async () => {
  await using client = await connect(putting().server, { behaviour: 'cannot-ask' });
  const { plan } = (await client.call('put', { place: '/a' })).outcome;
  await client.approve(plan, undefined, { remember: 'here' });
  await client.reject(plan);
  expect(await grantsOf(client)).toEqual([]);
});

test('a no to a question that was open when the grant came is a no', async () => {
  const { ran, server } = putting();
  const [asked, granted] = [Promise.withResolvers(), Promise.withResolvers()];
  const late = () => Promise.resolve(asked.resolve()).then(() => granted.promise);
  await using client = await connect(server, { answers: [late, here] });
  const open = client.call('put', { place: '/a/b' });
  await asked.promise;
  await client.call('put', { place: '/a' });
  granted.resolve(decline());
  expect([(await open).outcome.status, ran]).toEqual(['declined', ['/a form']]);
});

test('a revoke by another user of the store stops even a call that has its permit', async () => {
  using home = temporaryFolder();
  const { ran, server } = putting({ between: async () => grants.revoke((await grants.list())[0].id, ROOT) });
  const state = openState(server, { stateHome: home.path });
  const grants = new Grants(state.services);
  await using client = await connect(server, { stateHome: home.path, answers: [here, once] });
  await client.call('put', { place: '/a' });
  expect((await client.call('put', { place: '/a' })).text).toContain('its grant has just ended');
  await client.call('put', { place: '/a' });
  await state.close();
  expect(ran).toEqual(['/a form', '/a form']);
});

test('a tool that is replaced loses its grants', async () => {
  const { ran, put, server } = putting();
  await using client = await connect(server, { answers: [here, once] });
  await client.call('put', { place: '/a' });
  await Bun.sleep(2);
  client.host.tools.replace(put);
  await client.call('put', { place: '/a' });
  expect([ran, await grantsOf(client)]).toEqual([['/a form', '/a form'], []]);
});

test('terms that need a reason offer no grant', async () => {
  const answers = [accept({ confirm: true, reason: 'Why not', remember: 'here' })];
  await using client = await connect(putting({ terms: { needsReason: true } }).server, { answers });
  await client.call('put', { place: '/a' });
  expect(await grantsOf(client)).toEqual([]);
});

test('the page grants with no reason, until the session has been idle for 30 minutes', async () => {
  const { ran, server } = putting();
  await using http = await served(server);
  await addApprover(http.state, 'Alice');
  const client = await http.client({ behaviour: 'cannot-ask' });
  const page = visitor((await client.call('put', { place: '/<a>' })).outcome.url);
  await page.signIn('alice');
  expect(await page.read()).toContain('Allow put in /&lt;a&gt;');
  await page.decide('approve', { reason: '', remember: 'here' });
  expect(await page.read()).toContain('Remembered as grant');
  await client.call('put', { place: '/<a>/b' });
  setSystemTime(Date.now() + 31 * 60_000);
  expect((await client.call('put', { place: '/<a>/c' })).outcome.status).toBe('waiting');
  expect(ran).toEqual(['/<a>/b grant']);
});
