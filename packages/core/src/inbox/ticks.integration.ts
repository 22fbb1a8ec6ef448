import { afterAll, afterEach, beforeAll, describe, expect, setSystemTime, test } from 'bun:test';
import puppeteer, { type Browser } from 'puppeteer-core';
import { addApprover, PASSPHRASE } from '../fixtures/http.ts';
import { sweeper, waiting } from '../fixtures/sweeper.ts';

const FILES = Array.from({ length: 300 }, (_, index) => ({ label: `f${index + 1}.log`, value: index + 1 }));
const BROWSERS = [
  {
    browser: 'chrome',
    variable: 'CHROMIUM',
    programs: ['chromium', 'google-chrome'],
    args: ['--no-sandbox', '--disable-gpu'],
  },
  { browser: 'firefox', variable: 'FIREFOX', programs: ['firefox-esr', 'firefox'], args: [] },
];

const textOf = (tab, selector) => tab.$eval(selector, (element) => element.textContent);

/** Does something that loads a page, and waits for it. Browsers do not report every step through history. */
async function load(tab, action) {
  await tab.bringToFront();
  const mark = crypto.randomUUID();
  await tab.evaluate((value) => void Object.assign(window, { mark: value }), mark);
  await action();
  const hasLoaded = (value) => window.mark !== value && document.readyState === 'complete';
  while (!(await tab.evaluate(hasLoaded, mark).catch(() => false))) await Bun.sleep(20);
}
/** Just after an untick, the buttons that a double click could hit by mistake take no clicks. */
const click = (tab, selector) =>
  load(tab, async () => {
    while (await tab.$eval(selector, (button) => getComputedStyle(button).pointerEvents === 'none'))
      await Bun.sleep(20);
    await tab.click(selector);
  });
const fill = (tab, selector, text) =>
  tab.$eval(selector, (field, value) => void Object.assign(field, { value }), text);
const back = (tab) => load(tab, () => tab.evaluate(() => void setTimeout(() => history.back())));
const reload = (tab) => load(tab, () => tab.evaluate(() => void setTimeout(() => location.reload())));
const untick = (tab, file) => click(tab, `[name=untick][value="${file - 1}"]`);
const next = (tab) => click(tab, '[aria-label=Pages] > :last-child > :first-child');
const staying = (tab) => tab.$$eval('#selection li', (items) => items.map((item) => item.textContent));

async function search(tab, query) {
  await fill(tab, '[name=q]', query);
  await click(tab, 'search button');
}

async function approve(tab) {
  await fill(tab, '#reason', 'Checked');
  await click(tab, '[value=approve]');
}

async function signIn(tab, name = 'bob') {
  await fill(tab, '#name', name);
  await fill(tab, '#passphrase', PASSPHRASE);
  await click(tab, 'main button');
}

describe.each(BROWSERS)('in $browser', ({ variable, programs, ...options }) => {
  let browser: Browser;
  beforeAll(async () => {
    const executablePath = process.env[variable] ?? programs.map((name) => Bun.which(name)).find(Boolean);
    if (!executablePath)
      throw new Error(`These tests need ${programs[0]}. Install it, or set ${variable} to its path.`);
    browser = await puppeteer.launch({ ...options, executablePath });
  });
  afterAll(() => browser?.close());
  afterEach(() => setSystemTime());

  /** A waiting plan of 300 files, on three pages. */
  async function plan() {
    const cleanUp = new AsyncDisposableStack();
    const box = sweeper(FILES, { selectable: true });
    const at = cleanUp.use(await waiting(box, { planTtlMs: 3_600_000 }));
    return {
      state: at.state,
      async open(name = 'bob', profile = browser) {
        const tab = await profile.newPage();
        cleanUp.defer(() => tab.close());
        await tab.goto(at.url);
        if (await tab.$('#passphrase')) await signIn(tab, name);
        return tab;
      },
      /** Has the agent run the plan, and gives the files that did not go. */
      async spared() {
        await at.alice.call('sweep', { plan: at.plan });
        return FILES.map(({ value }) => value).filter((file) => !box.applied.includes(file));
      },
      [Symbol.asyncDispose]: () => cleanUp.disposeAsync(),
    };
  }

  test.each([
    ['pages on', next],
    ['searches', (tab) => search(tab, 'f1')],
    ['is refused an approval', approve],
    ['is refused "Tick all"', (tab) => click(tab, '[name=tick][value=all]')],
  ])('an older tab that %s keeps the unticks of another', async (_what, act) => {
    await using at = await plan();
    const [a, b] = [await at.open(), await at.open()];
    await untick(a, 1);
    await untick(a, 2);
    await next(a);
    await act(b);
    expect([await textOf(b, '#selection h2'), await staying(b)]).toEqual([
      'Approving covers 298 of 300 items. 2 unticked items stay:',
      ['f1.log', 'f2.log'],
    ]);
    await approve(b);
    expect(await at.spared()).toEqual([1, 2]);
  });

  /** A browser may bring an old page back whole. That one is refused, and the page that says so is current. */
  async function approveAfterBack(tab) {
    await back(tab);
    await approve(tab);
    if (await tab.$('[role=alert]')) await approve(tab);
  }

  test('Back does not undo "Untick all matches"', async () => {
    await using at = await plan();
    const tab = await at.open();
    await search(tab, 'f1?.log');
    await click(tab, '[name=untick][value=all]');
    await approveAfterBack(tab);
    expect(await at.spared()).toEqual([10, 11, 12, 13, 14, 15, 16, 17, 18, 19]);
  });

  test('an untick survives a reload or Back that comes straight after it', async () => {
    await using at = await plan();
    const tab = await at.open();
    await untick(tab, 1);
    await reload(tab);
    await next(tab);
    await untick(tab, 101);
    await back(tab);
    await approveAfterBack(tab);
    expect(await at.spared()).toEqual([1, 101]);
  });

  test('a tab that unticks just after an approval is told so, and can still reject', async () => {
    await using at = await plan();
    const [a, b] = [await at.open(), await at.open()];
    await approve(a);
    await untick(b, 1);
    expect(await textOf(b, '[role=alert]')).toMatch(/too late.*already approved by bob.*Reject it/);
    await click(b, '[value=reject]');
    expect(await at.spared()).toHaveLength(300);
  });

  test('the second half of a double click on an item can neither approve nor tick', async () => {
    await using at = await plan();
    const tab = await at.open();
    await untick(tab, 50);
    const justAfterLoading = (buttons) =>
      buttons.map((button) => {
        button.style.animationPlayState = 'paused';
        button.style.animationDuration = '1000s';
        return getComputedStyle(button).pointerEvents;
      });
    expect(new Set(await tab.$$eval('[name=tick], [name=decision]', justAfterLoading))).toEqual(
      new Set(['none']),
    );
  });

  test('an approval of other items is not taken for a double click', async () => {
    await using at = await plan();
    const [a, b] = [await at.open(), await at.open()];
    await untick(b, 1);
    await reload(a);
    await click(a, '[name=tick][value="0"]');
    await approve(a);
    await approve(b);
    expect(await textOf(b, '[role=alert]')).toMatch(/Nothing changed.*already approved/);
  });

  test('an untick counts after the sign-in has ended, and from a tab of the earlier sign-in', async () => {
    await using at = await plan();
    const [a, b] = [await at.open(), await at.open()];
    setSystemTime(Date.now() + 31 * 60_000);
    await untick(a, 1);
    await signIn(a);
    await untick(b, 2);
    await approve(b);
    expect(await at.spared()).toEqual([1, 2]);
  });

  test("another approver sees the first one's unticks, and cannot approve without them", async () => {
    await using at = await plan();
    await addApprover(at.state, 'carol');
    const carol = await at.open('carol', await browser.createBrowserContext());
    await untick(await at.open(), 7);
    await approve(carol);
    expect([await textOf(carol, '[role=alert]'), await staying(carol)]).toEqual([
      expect.stringContaining('The ticks changed'),
      ['f7.log'],
    ]);
    await approve(carol);
    expect(await at.spared()).toEqual([7]);
  });
});
