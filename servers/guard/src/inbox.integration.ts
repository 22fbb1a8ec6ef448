import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { accept, decline } from '@askfirst/core/testing';
import type { Browser } from 'playwright-core';
import { launchChromium } from '../../../packages/core/src/fixtures/chromium.ts';
import { PASSPHRASE } from '../../../packages/core/src/fixtures/http.ts';
import { desk } from './fixtures/desk.ts';
import { put } from './fixtures/project.ts';
import { until } from './fixtures/site.ts';

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

const SCREENS = { desktop: { width: 1100, height: 800 }, phone: { width: 360, height: 640 } };
const writing = (at, name, content) => ['write_file', { path: at.path(name), content }];
const textOf = (page) => page.locator('main').innerText();
const control = (page, name) =>
  page.getByRole('button', { name }).or(page.getByRole('link', { name })).first();

describe.each(Object.keys(SCREENS))('on a %s', (screen) => {
  /** The desktop is worked with the keyboard alone, and the phone by touch. */
  async function press(page, name) {
    const target = control(page, name);
    await target.waitFor();
    if (screen === 'desktop')
      for (let tabs = 0; !(await target.evaluate((node) => node === document.activeElement)); tabs += 1) {
        if (tabs > 200) throw new Error(`Tab never reaches ${name}.`);
        await page.keyboard.press('Tab');
      }
    await Promise.all([
      page.waitForEvent('domcontentloaded'),
      screen === 'desktop' ? page.keyboard.press('Enter') : target.tap(),
    ]);
  }

  async function signedIn(url) {
    const context = await browser.newContext({ viewport: SCREENS[screen], hasTouch: screen === 'phone' });
    const page = await context.newPage();
    await page.goto(url);
    await page.getByLabel('Name').fill('bob');
    await page.getByLabel('Passphrase').fill(PASSPHRASE);
    await press(page, 'Sign in');
    return Object.assign(page, { [Symbol.asyncDispose]: () => context.close() });
  }

  /** Nothing is wider than the screen, also with text at twice its size. With SCREENSHOTS, a picture goes to that folder. */
  async function checkFit(page, name) {
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${screen}.png`), fullPage: true });
    const overflow = await page.evaluate(() => {
      const { style } = document.documentElement;
      style.fontSize = '200%';
      const over = document.documentElement.scrollWidth - window.innerWidth;
      style.fontSize = '';
      return over;
    });
    expect([name, overflow]).toEqual([name, 0]);
  }

  test('fifteen writes are read and approved with two clicks, while their server is not running', async () => {
    await using at = desk();
    const first = await at.guard();
    const calls = Array.from({ length: 15 }, (_, n) => writing(at, `page-${n}.md`, `Text ${n}\n`));
    for (const call of calls) await first.call(...call);
    await first.close();
    await using page = await signedIn((await at.inbox()).url);
    expect(await textOf(page)).toContain(`path: ${at.path('page-7.md')}`);
    expect(await textOf(page)).toContain(`of askfirst-guard in ${at.top}`);
    await checkFit(page, 'list');
    await press(page, 'Review 15 together');
    expect((await page.locator('.added').allInnerTexts()).map((line) => line.trim())).toEqual(
      calls.map((_, n) => `+Text ${n}`),
    );
    expect(await textOf(page)).toContain('it runs when the agent calls again');
    await checkFit(page, 'batch');
    await press(page, 'Approve 15 ticked plans');
    expect(await textOf(page)).toMatch(/Decided by bob, \d{4}-/);

    const second = await at.guard();
    for (const call of calls) await second.call(...call);
    expect(at.read('page-14.md')).toBe('Text 14\n');
    await press(page, 'Finished');
    for (const [query, rows] of [
      [`bob ${new Date().toISOString().slice(0, 10)}`, 15],
      ['carol', 0],
    ]) {
      await page.getByRole('searchbox').fill(query);
      await press(page, 'Search');
      expect(await page.locator('section').count()).toBe(rows);
    }
  });

  test('an untick survives Back and binds a second tab, changes the next diff, and a late plan is left out', async () => {
    await using at = desk();
    const guard = await at.guard(['--run-on-approval']);
    for (const content of ['one\n', 'two\n', 'three\n'])
      await guard.call(...writing(at, 'README.md', content));
    await using page = await signedIn((await at.inbox()).url);
    await press(page, 'Review 3 together');
    const removed = async (tab) => (await tab.locator('.removed').allInnerTexts()).map((line) => line.trim());
    expect(await removed(page)).toEqual(['-A shop.', '-one', '-two']);
    const other = await page.context().newPage();
    await other.goto(page.url());
    await page.bringToFront();
    await press(page, /^Untick 2\./);
    await page.goBack();
    await page.reload();
    expect([await removed(page), await textOf(page)]).toEqual([
      ['-A shop.', '-one', '-one'],
      expect.stringContaining('2 of 3 plans ticked'),
    ]);

    await other.bringToFront();
    await press(other, 'Approve 3 ticked plans');
    expect(await textOf(other)).toContain('Nothing was decided');
    await guard.call(...writing(at, 'late.md', 'late'));
    await page.bringToFront();
    await press(page, 'Approve 2 ticked plans');
    await until(() => at.read('README.md') === 'three\n');
    expect(
      JSON.parse((await at.askfirst('approvals', '--json')).out).map(({ args }) => args.content),
    ).toEqual(['two\n', 'late']);
  });

  test("a plan's page leads with its diff, shows no words for the model, and the next plan is a click away", async () => {
    await using at = desk();
    const lines = Array.from({ length: 5000 }, (_, n) => `line ${n}\n`).join('');
    put(at.path('long.txt'), lines);
    const { url } = await at.inbox();
    const guard = await at.guard();
    const call = writing(at, 'long.txt', lines.replace('line 2500', 'changed'));
    const { outcome } = await guard.call(...call);
    await (await at.safeOps()).call('safe_delete_files', {
      directory: at.top,
      pattern: '*.md',
      mode: 'delete',
    });
    await using page = await signedIn(outcome.url);
    const [diff, button] = await Promise.all(
      [page.locator('.added'), control(page, 'Approve')].map((part) => part.boundingBox()),
    );
    expect([diff.y < SCREENS[screen].height * 1.25, button.y < 2200]).toEqual([true, true]);
    await checkFit(page, 'plan');
    await press(page, /^Approve$/);
    put(at.path('long.txt'), 'mine');
    expect((await guard.call(...call)).text).toContain('Call again to ask anew');
    await page.reload();
    expect(await textOf(page)).toContain('the preview has changed');
    expect(await textOf(page)).not.toMatch(/call again|same arguments/i);
    await press(page, 'Next plan');
    expect([page.url().startsWith(url), await textOf(page)]).toEqual([
      true,
      expect.stringContaining('README.md'),
    ]);
  });

  test('a timeline has each change with its basis and diff, ends a grant, and undoes one change or all after it', async () => {
    await using at = desk();
    put(at.path('../outside/.keep'), '');
    const guard = await at.guard([], { answers: [decline(), accept({ confirm: true, remember: 'here' })] });
    for (const [name, content] of [
      ['no.md', 'no'],
      ['README.md', 'one\n'],
      ['a.md', 'two\n'],
      ['b.md', 'three\n'],
    ])
      await guard.call(...writing(at, name, content));
    await using page = await signedIn((await at.inbox()).url);
    await press(page, 'Sessions');
    await press(page, `askfirst-guard in ${at.top}`);
    expect(await textOf(page)).toMatch(
      /2 questions asked, and 2 saved.*Did not run: declined.*no\.md.*-A shop\.\s+\+one.*Approved by \w+, in their client's form.*\+two.*Granted: write_file.*\+three/s,
    );
    await checkFit(page, 'timeline');
    await press(page, /^End/);
    expect(await textOf(page)).toContain('No grant is in force');
    await guard.close();

    const other = await page.context().newPage();
    await other.goto(page.url());
    await other.bringToFront();
    await press(other, /^Undo this$/);
    await page.bringToFront();
    await press(page, /^Undo this$/);
    await checkFit(page, 'undo');
    await press(page, 'Undo 1 change');
    expect([await textOf(page), at.read('README.md'), at.read('b.md')]).toEqual([
      expect.stringContaining('1 of 1 change undone'),
      'A shop.\n',
      'three\n',
    ]);
    await page.goBack();
    expect(await textOf(page)).toContain('None of this can be undone now');
    put(at.path('README.md'), 'mine');
    await other.bringToFront();
    await press(other, 'Undo 1 change');
    expect(at.read('README.md')).toBe('mine');

    await press(other, 'Undo this and all after it');
    await press(other, 'Undo 2 changes');
    expect(['a.md', 'b.md'].map((name) => existsSync(at.path(name)))).toEqual([false, false]);
  });

  test('the same button undoes a change of a server that is built on the framework', async () => {
    await using at = desk();
    const safeOps = await at.safeOps({ answers: [accept({ confirm: true, reason: 'Old' })] });
    await safeOps.call('safe_delete_files', { directory: at.top, pattern: '*.md', mode: 'delete' });
    await safeOps.close();
    await using page = await signedIn(`${(await at.inbox()).url}/sessions`);
    await press(page, 'Sessions');
    await press(page, 'safe-ops in');
    expect(await textOf(page)).not.toContain('restore_files');
    await checkFit(page, 'safe-ops');
    await press(page, 'Undo this');
    await press(page, 'Undo 1 change');
    expect(at.read('README.md')).toBe('A shop.\n');
  });
});
