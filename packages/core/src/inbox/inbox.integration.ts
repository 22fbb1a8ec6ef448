import { afterAll, afterEach, beforeAll, expect, setSystemTime, test } from 'bun:test';
import { join } from 'node:path';
import type { Browser } from 'playwright-core';
import { launchChromium } from '../fixtures/chromium.ts';
import { putting } from '../fixtures/granting.ts';
import { addApprover, PASSPHRASE, served, TOKENS } from '../fixtures/http.ts';
import { issuer } from '../fixtures/issuer.ts';
import { cluster } from '../fixtures/postgres.ts';
import { FOLDER, LOGS, sweeper, waiting } from '../fixtures/sweeper.ts';
import { Grants } from '../plans/grants.ts';

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());
afterEach(async () => {
  setSystemTime();
  await Promise.all(browser.contexts().map((context) => context.close()));
});

// The issuer's pages name a font on another host.
const profile = async (options = {}) => {
  const context = await browser.newContext({
    javaScriptEnabled: false,
    viewport: { width: 900, height: 700 },
    ...options,
  });
  await context.route(
    ({ hostname }) => hostname !== '127.0.0.1',
    (route) => route.abort(),
  );
  return context;
};
const press = (page, name, role = 'button') =>
  Promise.all([
    page.waitForEvent('domcontentloaded'),
    page.getByRole(role, { name, exact: true }).first().click(),
  ]);
const textOf = (page, selector = 'main') => page.locator(selector).innerText();

async function signIn(page, passphrase = PASSPHRASE) {
  await page.getByLabel('Name').fill('bob');
  await page.getByLabel('Passphrase').fill(passphrase);
  await press(page, 'Sign in');
}

async function open(url, context?) {
  const page = await (context ?? (await profile())).newPage();
  await page.goto(url);
  if (await page.getByLabel('Passphrase').count()) await signIn(page);
  return page;
}

/** With SCREENSHOTS set to a folder, pictures of the pages go there. */
async function photograph(page, name) {
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
}

test('ticks and the reason survive paging, searching and a lapsed sign-in, and only ticked items go', async () => {
  const box = sweeper(LOGS, { selectable: true });
  await using at = await waiting(box, { planTtlMs: 3_600_000 });
  const page = await open(at.url);
  const reason = 'Checked the archive.\nTwo stay.';
  await page.getByLabel('Your reason').fill(reason);
  await press(page, 'Untick api-2.log');
  await press(page, 'Last', 'link');
  await press(page, 'Untick api-230.log');
  await page.getByRole('searchbox').fill('api-11?.log');
  await Promise.all([page.waitForEvent('domcontentloaded'), page.keyboard.press('Enter')]);
  await press(page, 'Untick all matches');
  await press(page, /^Tick again.*api-110.log/);
  setSystemTime(Date.now() + 31 * 60_000);
  await press(page, 'Approve the ticked items');
  expect(await textOf(page)).toContain('Sign in again');
  await signIn(page);
  expect([await page.getByLabel('Your reason').inputValue(), await textOf(page, '#selection')]).toEqual([
    reason,
    expect.stringMatching(/219 of 230 items. 11 unticked items stay:\s+api-2.log/),
  ]);
  await press(page, 'Approve the ticked items');
  expect((await at.alice.call('sweep', { plan: at.plan })).text).toContain('left out 11 of 230');
  expect(LOGS.map(({ value }) => value).filter((value) => !box.applied.includes(value))).toEqual([
    1, 110, 111, 112, 113, 114, 115, 116, 117, 118, 229,
  ]);
  await page.reload();
  expect(await textOf(page)).toMatch(
    /done for the ticked items.*Left out: api-2\.log.*Checked the archive\.\nTwo stay/s,
  );
});

test('the effect is shown: facts whole, warnings, diffs in colour, and names as they really are', async () => {
  const items = [
    {
      label: 'nginx/site.conf',
      value: 0,
      detail: '+1 −1 lines',
      diff: '@@ -1,3 +1,3 @@\n listen 443;\n-root /srv/old;\n+root /srv/new;\n',
    },
    { label: 'pay\u200d\u{e0041}roll.csv', value: 1 },
    { label: 'docs/אבג/דהו/x.txt', value: 2 },
  ];
  await using at = await waiting(
    sweeper(items, { warnings: ['1 file has changes that git cannot bring back.'] }),
  );
  const page = await open(at.url);
  expect(await textOf(page)).toContain(FOLDER);
  expect(await textOf(page, '.warning')).toContain('git cannot bring back');
  expect(await textOf(page, 'ol')).toContain('pay\\u200d\\u{e0041}roll.csv');
  const [first, second] = await Promise.all(
    ['אבג', 'דהו'].map((name) => page.getByText(name, { exact: true }).boundingBox()),
  );
  expect(first.x).toBeLessThan(second.x);
  expect([await textOf(page, '.added'), await textOf(page, '.removed')].map((line) => line.trim())).toEqual([
    '+root /srv/new;',
    '-root /srv/old;',
  ]);
  expect(await page.getByRole('button', { name: 'Approve' }).innerText()).toBe('Approve');
  await photograph(page, 'effect');
});

test('a page refreshes while its plan runs, and then has the whole outcome and the timeline', async () => {
  const gate = Promise.withResolvers();
  const items = [
    'api-2026-01-01.log  1.2 GB',
    'api-2026-01-02.log  1.4 GB',
    'audit-2026-01.log  12.0 MB',
  ].map((label) => ({ label, value: 0 }));
  const terms = {
    selectable: true,
    secondPerson: true,
    warnings: ['audit-2026-01.log has changes that git cannot bring back.'],
  };
  await using at = await waiting(
    sweeper(items, terms, () => gate.promise),
    { runOnApproval: true },
  );
  const page = await open(at.url);
  expect(await textOf(page)).toContain('Approving starts it at once');
  await press(page, 'Untick audit-2026-01.log  12.0 MB');
  await page.getByLabel('Your reason').fill('The API logs are archived. The audit log stays.');
  await photograph(page, 'approval');
  await page.getByLabel('Your reason').fill('r'.repeat(2000));
  await page.getByRole('button', { name: 'Approve' }).dblclick();
  await page.getByRole('status').getByText('running').waitFor();
  expect(await page.getByRole('alert').count()).toBe(0);
  gate.resolve(`${'x '.repeat(3000)}Undo with: undo 7`);
  await page.getByRole('status').getByText('done').waitFor();
  expect(await textOf(page, 'dl')).toMatch(/The disk is 94% full.*r{2000}.*Undo with: undo 7/s);
  expect(await textOf(page, 'table')).toMatch(
    /Asked for by alice.*began to wait.*Approved by bob in a browser.*It started.*It succeeded/s,
  );
  await page.goto(`${at.listener.url}/approvals?tab=finished`);
  await photograph(page, 'finished');
});

test('Back works after a wrong passphrase or a missing reason, and the name stays', async () => {
  await using at = await waiting(sweeper(LOGS, { needsReason: true }));
  const page = await (await profile()).newPage();
  await page.goto(`${at.url}/`);
  await signIn(page, 'a wrong guess');
  expect([await textOf(page, '[role=alert]'), await page.getByLabel('Name').inputValue()]).toEqual([
    expect.stringContaining('do not match'),
    'bob',
  ]);
  await signIn(page);
  await page.getByLabel('Your reason').fill(' ');
  await press(page, 'Approve');
  expect(await textOf(page, '[role=alert]')).toBe('This plan needs a reason. Give one.');
  await page.goto(`${at.listener.url}/approvals/sign-in`);
  expect(await textOf(page, 'h1')).toBe('1 plan waiting');
  for (const _step of [1, 2, 3]) {
    await page.goBack();
    expect(await textOf(page, 'h1')).toStartWith('Delete 230 files?');
  }
});

test('an older tab can sign out, and cannot approve what another has rejected', async () => {
  await using at = await waiting(sweeper());
  const old = await open(at.url);
  const tab = await open(at.url, old.context());
  await tab.getByLabel('Your reason').fill('Not on a Friday');
  await press(tab, 'Reject');
  await old.getByLabel('Your reason').fill('Fine');
  await press(old, 'Approve');
  expect(await textOf(old, '[role=alert]')).toBe(
    `Nothing changed. Plan ${at.plan} has already been rejected. Rejected by bob: Not on a Friday`,
  );
  await press(tab, 'Sign out');
  await signIn(tab);
  await press(old, 'Sign out');
  await tab.reload();
  expect([await textOf(old, '[role=alert]'), await textOf(tab, 'h1')]).toEqual([
    'You are signed out.',
    'Sign in to review',
  ]);
});

test('on a phone nothing overflows, and every control is tall enough to hit', async () => {
  await using at = await waiting(sweeper(LOGS, { selectable: true }));
  const page = await open(
    `${at.url}?page=2`,
    await profile({ viewport: { width: 360, height: 700 }, isMobile: true, hasTouch: true }),
  );
  for (const url of [`${at.url}?page=2`, `${at.listener.url}/approvals`]) {
    await page.goto(url);
    const controls = await page.locator('button:not(li + li button), nav a').all();
    const boxes = await Promise.all(controls.map((control) => control.boundingBox()));
    expect(boxes.filter(({ x, width, height }) => height < 44 || x + width > 360)).toEqual([]);
    await photograph(page, url.endsWith('2') ? 'phone' : 'phone-list');
  }
});

test('two servers of one name on one host keep their sign-ins apart', async () => {
  await using one = await waiting(sweeper());
  await using two = await waiting(sweeper());
  const first = await open(one.url);
  await press(await open(two.url, first.context()), 'Sign out');
  await first.reload();
  expect(await textOf(first, '[role=status]')).toBe('Waiting for approval');
});

async function signInAtIssuer(url, name) {
  const page = await (await profile()).newPage();
  await page.goto(url);
  await page.getByRole('link', { name: 'Sign in with' }).click();
  await page.locator('[name=login]').fill(name);
  await page.locator('[name=password]').fill('any');
  await page.getByRole('button', { name: 'Sign-in' }).click();
  await page.getByRole('button', { name: 'Continue' }).click();
  await page.getByRole('link', { name: 'sample approvals' }).waitFor();
  return page;
}

test('through the issuer, only another member of the narrower group approves', async () => {
  using idp = await issuer({ alice: ['ops', 'dba'], carol: ['ops'], dave: ['ops', 'dba'], eve: ['dba'] });
  const approvers = { clientId: 'inbox', clientSecret: 's3cret value', groups: ['ops'] };
  const oauth = { issuer: idp.url, userClaim: 'preferred_username', approvers };
  const box = sweeper(LOGS, { approverGroup: 'dba', secondPerson: true });
  await using at = await waiting(box, { oauth, unattended: true });
  idp.admit(at.listener.url, approvers.clientSecret);
  await at.state.approvers.bind('dave', ['dave']);
  for (const [visit, said] of [
    [() => signInAtIssuer(at.url, 'eve'), 'eve is not in a group that may approve here'],
    [() => signInAtIssuer(at.url, 'carol'), 'Only a member of dba'],
    [() => signInAtIssuer(at.url, 'alice'), 'needs a second person'],
    [() => open(at.url), 'Only a member of dba'],
    [
      () =>
        open(`${at.listener.url}/approvals/sign-in/callback?code=x&state=forged`).then((page) =>
          page.goto(at.url).then(() => page),
        ),
      'Only a member of dba',
    ],
  ]) {
    const page = await visit();
    expect([await textOf(page), await page.getByRole('button', { name: 'Approve' }).count()]).toEqual([
      expect.stringContaining(said),
      0,
    ]);
  }
  const page = await signInAtIssuer(at.url, 'dave');
  await page.getByLabel('Your reason').fill('Agreed');
  await press(page, 'Approve');
  expect((await at.alice.call('sweep', { plan: at.plan })).text).toBe('Swept.');
  expect((await at.audit()).at(-1)).toMatchObject({ user: 'alice', approver: 'dave', via: 'browser' });
  await press(page, 'Sign out');
  expect(await textOf(page, 'h1')).toBe('Sign in to review');
});

test('PostgreSQL replicas behind a proxy with a path share sign-ins, drafts and history', async () => {
  await using cleanUp = new AsyncDisposableStack();
  const postgres = await cluster();
  cleanUp.defer(postgres.close);
  const idp = cleanUp.use(await issuer({ dave: ['ops'] }));
  const replicas = [];
  let turn = 0;
  const proxy = cleanUp.use(
    Bun.serve({
      hostname: '127.0.0.1',
      port: 0,
      async fetch(request) {
        const { pathname, search } = new URL(request.url);
        if (!pathname.startsWith('/team/')) return new Response('Not ours', { status: 404 });
        const body = request.method === 'POST' ? await request.bytes() : undefined;
        const { address } = replicas[turn++ % 2].listener;
        return fetch(address + pathname.slice(5) + search, {
          method: request.method,
          headers: request.headers,
          body,
          redirect: 'manual',
        });
      },
    }),
  );
  const oauth = { issuer: idp.url, approvers: { clientId: 'inbox', groups: ['ops'] } };
  const options = { store: await postgres.database(), url: `${proxy.url}team`, oauth };
  const box = sweeper(LOGS, { selectable: true });
  const at = cleanUp.use(await waiting(box, options));
  replicas.push(at, cleanUp.use(await served(box.server, { ...options, tokens: TOKENS })));
  idp.admit(options.url);
  const page = await signInAtIssuer(at.url, 'dave');
  await press(page, 'Untick api-1.log');
  await page.getByLabel('Your reason').fill('Fine');
  await press(page, 'Next', 'link');
  await press(page, 'Approve the ticked items');
  await at.alice.call('sweep', { plan: at.plan });
  expect(box.applied).toHaveLength(229);
  await page.goto(`${options.url}/approvals/`);
  await press(page, 'Finished', 'link');
  await page.getByRole('searchbox').fill('94% PRODUCTION');
  await press(page, 'Search');
  await press(page, 'Delete 230 files?', 'link');
  expect([page.url(), await textOf(page, 'table')]).toEqual([
    at.url,
    expect.stringContaining('Approved by dave in a browser: Fine'),
  ]);
});

test('the page makes a grant on PostgreSQL, and Enter on its choice approves nothing', async () => {
  const postgres = await cluster();
  await using _stop = { [Symbol.asyncDispose]: async () => void (await postgres.close()) };
  const { ran, server } = putting();
  await using http = await served(server, { store: await postgres.database() });
  await addApprover(http.state, 'bob');
  const client = await http.client({ behaviour: 'cannot-ask' });
  const put = async (place) => (await client.call('put', { place })).outcome;
  const { url, plan } = await put('/srv/docs');
  const page = await open(url);
  await page.getByLabel('Allow put in /srv/docs').check();
  await page.keyboard.press('Enter');
  await photograph(page, 'remember');
  expect((await http.state.services.plans.find(plan)).status).toBe('waiting');
  await press(page, 'Approve');
  await put('/srv/docs/a');
  const grants = new Grants(http.state.services);
  await grants.revoke((await grants.list())[0].id, { via: 'terminal', by: 'root' });
  expect([(await put('/srv/docs/b')).status, ran]).toEqual(['waiting', ['/srv/docs/a grant']]);
});

test.each([
  ['a static token of another name', true, 'u-1', 'approver bind'],
  ['an access token whose subject differs from the ID token', false, 'u-1', 'alice asked for it'],
  ['nothing', false, 'u-2', 'Your reason'],
])(
  'what keeps an approver at the issuer from being the second person: %s',
  async (_what, mixed, name, said) => {
    using idp = await issuer({ 'u-1': ['ops'], 'u-2': ['ops'] });
    const oauth = { issuer: idp.url, approvers: { clientId: 'inbox', groups: ['ops'] } };
    const { server } = sweeper(LOGS, { secondPerson: true });
    await using at = await waiting({ server });
    await using inbox = await served(server, {
      oauth,
      stateHome: at.state.stateHome,
      ...(mixed && { tokens: TOKENS }),
    });
    const resourceIndicators = {
      defaultResource: () => inbox.mcp,
      useGrantedResource: () => true,
      getResourceServerInfo: () => ({ scope: 'mcp:write', accessTokenFormat: 'jwt' }),
    };
    const jwt = (_ctx, { accountId }, { payload }) => {
      if (accountId === 'u-1') payload.sub = 'alice';
    };
    const withJwts = { features: { resourceIndicators }, formats: { customizers: { jwt } } };
    idp.admit(inbox.listener.url, undefined, mixed ? {} : withJwts);
    const page = await signInAtIssuer(`${inbox.listener.url}/approvals/${at.plan}`, name);
    expect(await textOf(page)).toContain(said);
    expect(await page.getByRole('button', { name: 'Approve' }).count()).toBe(name === 'u-2' ? 1 : 0);
  },
);

test.each([
  ['desktop', { width: 1280, height: 800 }],
  ['phone', { width: 360, height: 640 }],
])(
  'on a %s, an approver gets past a guesser by keyboard, and is told to be bound',
  async (size, viewport) => {
    await using at = await waiting(sweeper(LOGS, { secondPerson: true }), { tokens: [TOKENS[0]] });
    for (let n = 0; n < 5; n += 1) await at.state.approvers.signIn('bob', 'a guess');
    const context = await profile({ viewport });
    const page = await context.newPage();
    const fits = () => page.evaluate(() => document.documentElement.scrollWidth <= innerWidth);
    async function type(...fields) {
      await page.locator('input:focus').waitFor();
      for (const [index, text] of fields.entries()) {
        if (index > 0) await page.keyboard.press('Tab');
        await page.keyboard.type(text);
      }
      await Promise.all([page.waitForEvent('domcontentloaded'), page.keyboard.press('Enter')]);
    }
    await page.goto(at.url);
    await type('bob', PASSPHRASE);
    expect([await textOf(page), await fits()]).toEqual([expect.stringContaining('approver code NAME'), true]);
    await photograph(page, `code-${size}`);
    await type(PASSPHRASE, await at.state.approvers.newCode('bob'));
    expect([await textOf(page), await fits()]).toEqual([expect.stringContaining('approver bind'), true]);
    expect(await page.getByRole('button', { name: 'Approve' }).count()).toBe(0);
    await page.goBack();
    expect(await textOf(page)).toContain('approver bind');

    await press(page, 'Sign out');
    await at.state.approvers.bind('bob', ['u-7']);
    const second = await open(at.url, context);
    await press(second, 'Approve');
    expect((await at.alice.call('sweep', { plan: at.plan })).text).toContain('Swept.');
  },
);
