import { afterEach, expect, setSystemTime, test } from 'bun:test';
import * as z from 'zod';
import { addApprover, served, visitor } from '../fixtures/http.ts';
import { serverOf } from '../fixtures/servers.ts';
import { tool } from '../index.ts';
import { searchItems } from '../plans/search.ts';
import { accept } from '../testing/index.ts';
import { printable } from '../text/printable.ts';
import { Text } from './pages/text.tsx';

afterEach(() => setSystemTime());

const LABELS = [
  'api.log  1.2 kB',
  'old/worker.log (3 kB)',
  'back\\\\slash.txt',
  'node_modules/  400 files',
  'a (1).pdf → Archive/b.pdf',
  'Café',
];
const stored = {
  count: LABELS.length,
  pages: async function* () {
    yield LABELS.map((label) => ({ label }));
  },
};

test.each([
  ['/srv/prod/api.log', [0]],
  ['/home/ada/link-to-prod/old/worker.log', [1]],
  ['"/srv/prod/old/wor"', [1]],
  ['./api.log', [0]],
  ['/srv/prod', [0, 1, 2, 3, 4, 5]],
  ['*.log', [0, 1]],
  ['/srv/*/old/*.LOG', [1]],
  ['*.pdf', [4]],
  ['/srv/prod/a (1).pdf', [4]],
  ['back\\slash.txt', [2]],
  ['node_modules/zod/index.js', [3]],
  ['~/prod/node_modules/zod', [3]],
  ['cafe\u0301', [5]],
  ['index.js', []],
  ['back\\s*', [2]],
  ['/link/old', [1]],
  ['/link/old/*.log', [1]],
  ['~/prod', [0, 1, 2, 3, 4, 5]],
])('a search for %s finds items %j, or says that a folder was not searched', async (query, places) => {
  const { items, folders } = await searchItems(
    { shown: { facts: { Folder: '/srv/prod' } } },
    stored,
    query,
    1,
  );
  expect([items.map(({ place }) => place), folders]).toEqual([places, places.includes(3) ? 0 : 1]);
});

test.each([
  ['/link', true],
  ['/srv/prod/absent', false],
  ['/srv/*/absent', false],
  ['absent', false],
])('a search for %s warns that the path may go through a link: %p', async (query, isElsewhere) => {
  const plan = { shown: { facts: { Folder: '/srv/prod' } } };
  expect(await searchItems(plan, stored, query, 1)).toMatchObject({ matches: 0, isElsewhere });
});

test.each([
  ['a\u200cb\u200dc\u180ed\u3164', 'a\\u200cb\\u200dc\\u180ed\\u3164'],
  ['x\u{e0041}\ufe0f', 'x\\u{e0041}\\ufe0f'],
  ['👩🏽‍💻 ❤️ 1️⃣ می‌خواهم', '👩🏽‍💻 ❤️ 1️⃣ می‌خواهم'],
])('what is invisible in %j is spelled out, unless it shapes what is seen', (name, shown) => {
  expect(printable(name)).toBe(shown);
});

async function inbox() {
  const drop = tool('drop')
    .destructive()
    .input({ table: z.string() })
    .confirm(({ table }) => ({ message: 'Drop a table?', facts: { Table: table } }))
    .apply(() => 'Dropped.');
  const http = await served(serverOf(drop), { planTtlMs: 60_000 });
  await addApprover(http.state, 'bob');
  const list = visitor(`${http.listener.url}/approvals/`);
  await list.signIn('bob');
  const client = await http.client({ behaviour: 'cannot-ask' });
  const wait = async (table, reason?) => (await client.call('drop', { table, reason })).outcome.plan;
  const listed = async (query) =>
    Array.from((await list.read(query)).matchAll(/<h2><a href="\/approvals\/(\w+)"/g), ([, id]) => id);
  return { ...http, list, wait, listed };
}

test('each tab has its own plans, told apart, searchable and paged', async () => {
  await using at = await inbox();
  const { approvals } = at.state;
  const [waiting, approved] = [await at.wait('Ünïcode_100%', 'It is unused'), await at.wait('b')];
  await approvals.approve(await approvals.find(approved), { via: 'terminal', by: 'root' });
  const client = await at.client({ answers: Array(60).fill(accept({ confirm: true })) });
  setSystemTime(Date.now());
  for (let index = 0; index < 60; index += 1) await client.call('drop', { table: `t${index}` });
  expect([await at.listed(''), await at.listed('?tab=active')]).toEqual([[waiting], [approved]]);
  expect(await at.list.read()).toMatch(
    new RegExp(
      `Table: Ünïcode_100%.*called <code>drop</code> of sample \\d+ seconds? ago: “It is unused”. Plan <code>${waiting}`,
    ),
  );
  const older = /href="\/approvals(\?[^"]+)">Older/
    .exec(await at.list.read('?tab=finished'))[1]
    .replaceAll('&amp;', '&');
  expect(new Set([...(await at.listed('?tab=finished')), ...(await at.listed(older))]).size).toBe(60);
  const found = (query) => at.listed(`?q=${encodeURIComponent(query)}`);
  expect(await Promise.all(['üNÏ unused', '100%', waiting, '1_0', '%unused'].map(found))).toEqual([
    [waiting],
    [waiting],
    [waiting],
    [],
    [],
  ]);
});

test('a plan that repeats a rejected one says who rejected it and why', async () => {
  await using at = await inbox();
  const { approvals } = at.state;
  await approvals.reject(await approvals.find(await at.wait('users')), {
    via: 'browser',
    by: 'carol',
    reason: 'Still in use',
  });
  expect(await at.list.read(await at.wait('users'))).toMatch(/This repeats.*Rejected by carol: Still in use/);
  expect(await at.list.read(await at.wait('logs'))).not.toContain('This repeats');
});

test('an unknown id and an expired plan get different pages', async () => {
  await using at = await inbox();
  const plan = await at.wait('users');
  setSystemTime(Date.now() + 61_000);
  expect(await at.list.read('nosuchplan')).toContain('No such plan');
  expect(await at.list.read(plan)).toMatch(
    /Expired. It did not run.*Drop a table.*Nobody decided on it in time/,
  );
});

test('signing approvers in needs a group, and a claim that is the same for every client', async () => {
  await using entra = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    fetch: ({ url }) =>
      Response.json({
        issuer: new URL(url).origin,
        authorization_endpoint: `${url}/go`,
        subject_types_supported: ['pairwise'],
      }),
  });
  const serve = (groups, userClaim?) =>
    served(serverOf(), {
      oauth: { issuer: entra.url.origin, userClaim, approvers: { clientId: 'inbox', groups } },
    });
  const signIn = ({ listener }) => fetch(`${listener.url}/approvals/sign-in/issuer`, { redirect: 'manual' });
  await expect(serve([])).rejects.toThrow('needs --approver-group');
  await using bySub = await serve(['ops']);
  await using byOid = await serve(['ops'], 'oid');
  expect(await (await signIn(bySub)).text()).toContain('--oauth-user-claim');
  expect((await signIn(byOid)).headers.get('location')).toContain('code_challenge_method=S256');
});

test('only right-to-left letters are isolated, so that what follows a name keeps its place', () => {
  const drawn = String(Text({ of: 'In /x/שלום/עולם טוב: f0.log  אב' }));
  expect(drawn).toBe('In /x/<bdi>שלום</bdi>/<bdi>עולם טוב</bdi>: f0.log  <bdi>אב</bdi>');
});
