import { afterAll, beforeAll, expect, test } from 'bun:test';
import { join } from 'node:path';
import { accept, spawn } from '@askfirst/core/testing';
import type { Browser } from 'playwright-core';
import { launchChromium } from '../../core/src/fixtures/chromium.ts';
import { DEPOT, office, PASSPHRASE, round } from './fixtures/office.ts';

const MARKUP = '<img src=x onerror="document.title=1">.log';
const LOGS = Array.from({ length: 240 }, (_, index) => {
  const day = new Date(Date.UTC(2026, 0, 1 + Math.floor(index / 2))).toISOString().slice(0, 10);
  return `${index % 2 ? 'api' : 'worker'}-${day}.log`;
});

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

/** With SCREENSHOTS set to a folder, pictures of the pages go there. */
async function photograph(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true, caret: 'initial' });
}

/** Opens a link in a new profile, and signs in by keyboard. */
async function signIn(link, name, options = {}) {
  const page = await browser.newPage({ viewport: { width: 900, height: 600 }, ...options });
  await page.goto(link);
  await page.locator('#name:focus').waitFor();
  await photograph(page, 'sign-in');
  await page.keyboard.type(`${name}`);
  await page.keyboard.press('Tab');
  await page.keyboard.type(PASSPHRASE);
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Sign out' }).waitFor();
  return page;
}

async function approve(page, reason) {
  await page.getByLabel('Your reason').fill(reason);
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await page.getByRole('status').getByText('Approved').waitFor();
}

test("a stdio server's link: read every file, approve by keyboard, and it runs once", async () => {
  await using here = office([MARKUP, ...LOGS]);
  await here.addApprover('alice');
  await using client = await spawn(DEPOT, { cwd: here.cwd, env: here.env, behaviour: 'cannot-ask' });
  const { plan, url } = (await client.call('clear_logs', { reason: 'The disk is full' })).outcome;
  const page = await signIn(url, 'alice');
  expect(await page.locator('dl').innerText()).toContain('The disk is full');
  expect(await page.locator('img').count()).toBe(0);

  const seen = await page.locator('li .tick > :last-child').allInnerTexts();
  for (const number of [2, 3]) {
    await page.getByRole('link', { name: 'Next' }).click();
    await page.getByText(`Page ${number} of 3`).waitFor();
    seen.push(...(await page.locator('li .tick > :last-child').allInnerTexts()));
  }
  expect(seen).toEqual([MARKUP, ...LOGS].sort().map((name) => `logs/${name}`));
  await page.getByRole('searchbox').fill('2026-02-14');
  await page.keyboard.press('Enter');
  await page.getByText('2 matches').waitFor();

  await approve(page, 'They are archived');
  expect(here.runs()).toBe(0);
  expect((await client.call('clear_logs', { plan })).text).toBe('Deleted 241.');
  expect((await client.call('clear_logs', { plan })).outcome.status).toBe('already_used');
  await page.reload();
  expect(await page.getByRole('status').innerText()).toBe('Approved, and done');
  await photograph(page, 'done');
  expect((await here.run(['audit'])).output).toMatch(/succeeded +browser \(alice\).*They are archived/);
});

test('when that server has gone, approvals --serve rejects it, on a dark phone', async () => {
  await using here = office([`${'long'.repeat(50)}.log`, ...LOGS]);
  await here.addApprover('alice');
  const call = async (args) => {
    await using client = await spawn(DEPOT, { cwd: here.cwd, env: here.env, behaviour: 'cancels' });
    return await client.call('clear_logs', args);
  };
  const { plan } = (await call({ pattern: '[lw]*' })).outcome;
  const pages = await here.serve(['approvals', '--serve']);
  const phone = { viewport: { width: 360, height: 700 }, isMobile: true, colorScheme: 'dark' };
  const page = await signIn(pages.url, 'alice', phone);
  await photograph(page, 'list');
  await page.getByRole('link', { name: 'Delete 121 files' }).click();
  await page.getByRole('status').waitFor();
  await photograph(page, 'phone');
  const look = () => [document.documentElement.scrollWidth, getComputedStyle(document.body).backgroundColor];
  expect(await page.evaluate(look)).toEqual([360, 'rgb(18, 21, 26)']);
  expect((await page.locator('dd').last().boundingBox()).width).toBeGreaterThan(250);
  await page.getByRole('button', { name: 'Reject' }).click();
  await page.getByRole('status').getByText('Rejected').waitFor();
  expect((await call({ plan })).outcome.status).toBe('rejected');
  pages.child.kill('SIGINT');
  expect([await pages.ended, here.runs()]).toEqual([0, 0]);
});

test('--approve-in browser completes the call that sent the link', async () => {
  await using here = office();
  await here.addApprover('alice');
  let visit: Promise<void> | undefined;
  const open = ({ url }) => {
    visit = signIn(url, 'alice').then((page) => approve(page, 'Mine'));
    return accept();
  };
  await using client = await spawn(DEPOT, {
    cwd: here.cwd,
    env: here.env,
    args: ['--approve-in', 'browser'],
    answers: [open],
  });
  expect((await client.call('clear_logs')).text).toBe('Deleted 2.');
  await visit;
});

test('a second person approves; the caller, a frame and a form on another site cannot', async () => {
  await using here = office(LOGS);
  for (const name of ['alice', 'bob']) await here.addApprover(name);
  const server = await here.serve(['--protect', '--http', '0', '--tokens', 'tokens']);
  const args = { pattern: 'api-*.log', reason: 'The disk is 94% full, and these are archived' };
  const { plan, url } = (await round(server.url, 'clear_logs', args)).outcome;
  const own = await signIn(url, 'alice');
  expect(await own.locator('main').innerText()).toContain('needs a second person');
  expect(await own.getByRole('button', { name: 'Approve' }).count()).toBe(0);

  const page = await signIn(url, 'bob');
  await photograph(page, 'approval');
  const fields = await page
    .locator('main input[type=hidden]')
    .evaluateAll((all) => all.map((one) => one.outerHTML).join(''));
  const html = `<iframe src="${url}"></iframe><form method="post" action="${url}">${fields}
    <input name="reason" value="x"><button name="decision" value="approve">Win</button></form>`;
  const elsewhere = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    fetch: () => new Response(html, { headers: { 'content-type': 'text/html' } }),
  });
  try {
    await page.goto(elsewhere.url.href);
    expect(page.frames()[1].url()).not.toBe(url);
    await page.getByRole('button', { name: 'Win' }).click();
    await page.getByText('came from another site').waitFor();
  } finally {
    await elsewhere.stop(true);
  }
  expect((await round(server.url, 'clear_logs', { plan })).outcome.status).toBe('waiting');

  await page.goto(url);
  await approve(page, 'Checked the archive');
  expect((await round(server.url, 'clear_logs', { plan })).text).toBe('Deleted 120.');
});
