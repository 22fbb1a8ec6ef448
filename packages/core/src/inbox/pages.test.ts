import { afterEach, expect, setSystemTime, test } from 'bun:test';
import { addApprover, PASSPHRASE, served, visitor } from '../fixtures/http.ts';
import { serverOf } from '../fixtures/servers.ts';
import { tool } from '../index.ts';

afterEach(() => setSystemTime());

const MARKUP = '<script>alert("x")</script>';

/** A waiting plan of 4,500 items, which spans three stored pages, and an approver who has not signed in. */
async function waiting(options = {}) {
  const question = { text: `Sweep ${MARKUP}?` };
  const sweep = tool('sweep')
    .destructive()
    .plan(async function* () {
      yield { label: `${MARKUP}\u202ecafe\u0301`, value: 0 };
      yield Array.from({ length: 4499 }, (_, index) => ({ label: `file-${index + 2}.log`, value: 0 }));
    })
    .confirm(() => question.text)
    .apply(() => 'swept');
  const http = await served(serverOf(sweep), options);
  const { approvers } = http.state;
  await addApprover(http.state, 'Alice');
  const client = await http.client({ behaviour: 'cannot-ask' });
  const { plan, url } = (await client.call('sweep', { reason: MARKUP })).outcome;
  const status = async () => (await http.state.services.plans.find(plan)).status;
  return { ...http, approvers, question, client, plan, url, status, page: visitor(url) };
}

test('the link alone shows nothing and grants nothing', async () => {
  await using at = await waiting();
  const text = await at.page.read();
  expect(text).toContain('Sign in');
  expect(text).not.toMatch(/sweep|file-/i);
  expect(await (await fetch(at.url.replace(at.plan, 'nosuchplan'))).text()).toBe(
    text.replace(at.plan, 'nosuchplan'),
  );
  expect(await (await fetch(at.url.replace(`/${at.plan}`, ''))).text()).not.toContain(at.plan);
  expect((await at.page.decide('approve')).status).toBe(403);
  expect((await at.page.decide('reject')).status).toBe(403);
  expect(await at.status()).toBe('waiting');
});

test.each([
  [false, 'approved'],
  [true, 'waiting'],
])('with needsReason %p, approving with no reason leaves the plan %s', async (needsReason, status) => {
  await using at = await waiting();
  at.question.text = { message: 'Sweep?', needsReason };
  await at.client.call('sweep', { plan: at.plan });
  await at.page.signIn('alice');
  expect(/<textarea[^>]* required/.test(await at.page.read())).toBe(needsReason);
  await at.page.decide('approve', { reason: ' ' });
  expect(await at.status()).toBe(status);
});

test('pages cannot be framed, scripted, cached or reached by another name', async () => {
  await using at = await waiting();
  const { headers } = await fetch(at.url);
  expect(headers.get('content-security-policy')).toMatch(/^default-src 'none'.*frame-ancestors 'none'/);
  expect([headers.get('x-frame-options'), headers.get('cache-control')]).toEqual(['DENY', 'no-store']);
  expect((await fetch(at.url, { headers: { host: 'rebound.example' } })).status).toBe(403);
  expect((await at.page.signIn('alice')).headers.get('set-cookie')).toMatch(
    /Path=\/approvals; HttpOnly; SameSite=Lax/,
  );
});

test("every item is there, paged and searchable, and users' text stays text", async () => {
  await using at = await waiting();
  await at.page.signIn('alice', PASSPHRASE.normalize('NFD'));
  const places = async (query) =>
    [...(await at.page.read(query)).matchAll(/<li value="(\d+)"/g)].map(([, place]) => +place);
  const all = [];
  for (let page = 1; page <= 45; page += 1) all.push(...(await places(`?page=${page}`)));
  expect(all).toEqual(Array.from({ length: 4500 }, (_, index) => index + 1));
  expect(await places('?q=FILE-4001.')).toEqual([4001]);
  expect(await places('?q=caf%C3%A9')).toEqual([1]);
  expect((await places('?q=.log&page=999')).at(-1)).toBe(4500);
  for (const page of ['0', '-3', 'x', '']) expect((await places(`?page=${page}`))[0]).toBe(1);
  const text = (await at.page.read(`?q=${encodeURIComponent(`">${MARKUP}`)}`)) + (await at.page.read());
  expect(text).not.toMatch(/<script|\u202e/);
  expect(text).toContain('&lt;/script&gt;\\u202e');
});

test.each([
  ['from another origin', {}, { origin: 'http://127.0.0.1:1' }],
  ['with no origin', {}, { origin: '' }],
  ['with the wrong form token', { csrf: 'guess' }, {}],
  ['with a grant that is not on offer', { remember: 'tool' }, {}],
  ['with an endless reason', { reason: 'x'.repeat(40_000) }, {}],
])('approving %s changes nothing', async (_how, fields, headers) => {
  await using at = await waiting();
  await at.page.signIn('alice');
  expect((await at.page.decide('approve', fields, headers)).status).toBeWithin(400, 500);
  expect(await at.status()).toBe('waiting');
  expect((await at.page.decide('approve')).status).toBe(303);
  expect(await at.status()).toBe('approved');
});

test('a page whose question has since changed cannot approve', async () => {
  await using at = await waiting();
  await at.page.signIn('alice');
  const shown = await at.page.hidden();
  at.question.text = 'Sweep, and lose the backups?';
  await at.client.call('sweep', { plan: at.plan });
  expect(await (await at.page.decide('approve', shown)).text()).toContain('The question changed');
  expect(await at.status()).toBe('waiting');
});

test('a passphrase is stored as a costly hash, however its accents were typed', async () => {
  await using at = await waiting();
  await at.approvers.add('bob', PASSPHRASE.normalize('NFD'));
  const sql = await at.state.services.store.open();
  const [{ hash }] = await sql`SELECT hash FROM askfirst_approvers WHERE name = 'bob'`;
  expect(hash).toStartWith('$argon2id$v=19$m=65536,t=2,');
  expect((await at.page.signIn('bob')).status).toBe(303);
});

test('a name that differs only in case is refused, with the spelling that is taken', async () => {
  await using at = await waiting();
  await expect(at.approvers.add('alice', PASSPHRASE)).rejects.toThrow(
    'Alice is already an approver. To change the spelling to alice',
  );
});

test('the list is found with a slash at its end too', async () => {
  await using at = await waiting();
  expect((await fetch(new URL('.', at.url))).url).toBe(`${at.listener.address}/approvals`);
});

test.each(['alice', 'nobody'])('five wrong passphrases lock %s for five minutes', async (name) => {
  await using at = await waiting();
  const guesses = await Promise.all(
    Array.from({ length: 7 }, (_, n) => at.approvers.signIn(name, `guess ${n}`)),
  );
  expect(guesses.filter((outcome) => outcome === 'wrong')).toHaveLength(5);
  expect((await at.page.signIn(name.toUpperCase())).status).toBe(429);
  setSystemTime(Date.now() + 301_000);
  expect((await at.page.signIn(name)).status).toBe(name === 'alice' ? 303 : 403);
});

test.each([
  ['signing out', (at) => at.page.signOut()],
  ['removal', (at) => at.approvers.remove('alice')],
  ['30 minutes', () => setSystemTime(Date.now() + 30 * 60_000)],
])('%s ends a sign-in', async (_how, end) => {
  await using at = await waiting();
  await at.page.signIn('alice');
  expect(await at.page.read()).toContain('Sign out');
  await end(at);
  expect(await at.page.read()).toContain('Sign in to review');
});

test('behind a proxy, links and cookies follow the public URL', async () => {
  await using at = await waiting({ url: 'https://localhost/team' });
  expect(at.url).toBe(`https://localhost/team/approvals/${at.plan}`);
  const { headers } = await visitor(`${at.listener.address}/approvals/${at.plan}`).signIn('alice');
  expect(headers.get('location')).toBe('/team/approvals');
  expect(headers.get('set-cookie')).toContain('Path=/team/approvals; HttpOnly; Secure');
});

test('a sign-in leads back to the batch or the timeline that asked for it, and nowhere else', async () => {
  await using at = await waiting();
  const after = async (next) =>
    (await visitor(at.url).signIn('alice', PASSPHRASE, { next })).headers.get('location');
  const offeredAt = async (place) =>
    /name="next" value="(.*?)"/.exec(await visitor(new URL(place, at.url).href).read())[1];
  for (const place of [
    'batch',
    'batch?session=a-1',
    'batch?session=a.b+c',
    'sessions',
    'sessions/a%20b',
    'sessions/v1.2~(a)',
    at.plan,
  ])
    expect(await after(await offeredAt(place))).toBe(`/approvals/${place}`);
  expect(await offeredAt('sessions/a-1/undo?line=3')).toBe('sessions/a-1');
  const astray = [
    '/example.com',
    '//example.com',
    '\\example.com',
    'https://example.com',
    'sessions/../../mcp',
    'sessions/..\\..\\mcp',
    'sessions/..',
    'sessions/%2e%2E',
    'sessions/a\n',
    'batch?session=a\r\nX: y',
  ];
  for (const next of astray) {
    const query = new URLSearchParams({ next });
    const visits = ['sign-in', 'sign-in/issuer'].map((path) =>
      fetch(new URL(`${path}?${query}`, at.url), { redirect: 'manual' }),
    );
    const led = (await Promise.all(visits)).map(({ headers }) => headers.get('location'));
    expect([next, await after(next), ...led]).toEqual([next, '/approvals', '/approvals', '/approvals']);
  }
});
