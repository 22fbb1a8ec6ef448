import { expect, test } from 'bun:test';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { typeAt } from '../../../packages/cli/src/fixtures/shell.ts';
import { CHECKED, project, STAGING } from '../../../servers/deploy/src/fixtures/project.ts';
import { chats, expectToFit, HOSTILE, HOSTILE_SHOWN, plant, seen } from './fixtures/chat.ts';

const { start } = await chats();

function safeOps(files) {
  return start('safe-ops', (home) => {
    plant(join(home, 'app'), files);
    return ['--root', join(home, 'app'), '--run-on-approval'];
  });
}
const deletion = (mode, pattern = '*') => ({
  directory: '~/app',
  pattern,
  mode,
  reason: 'The disk is nearly full',
});

async function approveAtTerminal({ command, env, home }, plan) {
  const { code } = await typeAt([...command.slice(0, 2), 'approve', plan], { env, cwd: home }, [
    ['Confirm', 'y'],
    ['Reason', '\r'],
  ]);
  expect(code).toBe(0);
}

test('a waiting plan opens its page, cannot be approved from the view, and then shows its outcome', async () => {
  const chat = await safeOps({
    'api.log': 'x'.repeat(48_000),
    'old/worker.log': 'x'.repeat(2500),
    'old/cron.log': 'x',
    'notes.txt': '',
  });
  const shown = await chat.call('safe_delete_files', deletion('delete', '*.log'));
  const { page, view, result } = shown;
  await seen(view, 'old/worker.log');
  await seen(view, 'Waiting for approval');
  await shown.picture('servers/safe-ops/docs/images/plan.png');
  expect(await view.getByRole('button').allInnerTexts()).toEqual([
    'Search',
    'Open the approval page',
    'Withdraw',
  ]);
  await view.getByRole('button', { name: 'Open the approval page' }).press('Enter');
  await page.waitForFunction('opened.length === 1');
  const [url] = await page.evaluate('opened');
  const { plan } = result._meta['askfirst/outcome'];
  expect(url).toEndWith(`/approvals/${plan}`);
  expect(await (await fetch(url)).text()).toContain('Sign in');
  // This host opens one link and refuses the next.
  await view.getByRole('button', { name: 'Open the approval page' }).click();
  await seen(view, `Copy it into a browser: ${url}`);
  expect(existsSync(join(chat.home, 'app/api.log'))).toBe(true);

  await approveAtTerminal(chat, plan);
  await seen(view, 'Approved, and done');
  await seen(view, 'To undo, run');
  expect(existsSync(join(chat.home, 'app/api.log'))).toBe(false);
  expect(await view.getByRole('button').allInnerTexts()).toEqual(['Search']);
  await expectToFit(shown);
});

test('a dry run shows hostile names as text, on a phone too, and can be withdrawn', async () => {
  const chat = await safeOps({ [HOSTILE]: '', [`${'long'.repeat(50)}/a`]: '' });
  const shown = await chat.call('safe_delete_files', deletion('dry-run'), { width: 340 });
  await seen(shown.view, HOSTILE_SHOWN);
  await seen(shown.view, /^Move 2 files/);
  expect(await shown.view.locator('img').count()).toBe(0);
  await expectToFit(shown);
  await shown.view.getByRole('button', { name: 'Withdraw' }).press('Enter');
  await seen(shown.view, 'Withdrawn. It will not run.');
  const trail = Bun.spawnSync([...chat.command.slice(0, 2), 'audit'], { env: chat.env }).stdout.toString();
  expect(trail).toContain('withdrawn');
  expect(trail).not.toContain('rejected');
});

test('a call that plans nothing shows its own text', async () => {
  const chat = await safeOps({ 'a.txt': '' });
  const { view, result } = await chat.call('safe_delete_files', deletion('delete', '*.log'));
  await seen(view, result.content[0].text.split('\n')[0]);
  expect(await view.getByRole('button').count()).toBe(0);
});

test('100,000 items are paged and searched by keyboard', async () => {
  const files = Array.from({ length: 100_000 }, (_, n) => [
    `${n % 100}/${String(n).padStart(6, '0')}.log`,
    '',
  ]);
  const chat = await safeOps(Object.fromEntries(files));
  const { page, view } = await chat.call('safe_delete_files', deletion('dry-run'));
  await seen(view, '100,000 items in this plan');
  expect(await view.getByRole('listitem').count()).toBe(100);
  await view.getByRole('link', { name: 'Last' }).press('Enter');
  await seen(view, 'Page 1000 of 1000');
  await view.locator('input:focus').waitFor();
  await page.keyboard.type('07777?.log');
  await page.keyboard.press('Enter');
  await seen(view, '10 matches');
  await seen(view, '77/077777.log');
  await view.getByRole('button', { name: 'Show all' }).click();
  await seen(view, 'Page 1 of 1000');
});

test("the guard's plans show their diff, in the host's theme", async () => {
  const upstream = Bun.resolveSync('@modelcontextprotocol/server-filesystem/dist/index.js', import.meta.dir);
  const before = '# Launch\n\nFreeze on Monday.\nShip on Friday.\nTell support.\n';
  const chat = await start('guard', (home) => {
    plant(home, { 'notes/launch.md': before });
    return ['--name', 'files', '--', process.execPath, upstream, join(home, 'notes')];
  });
  const path = join(chat.home, 'notes/launch.md');
  const { page, view, picture } = await chat.call('write_file', {
    path,
    content: before.replace('Friday', 'Tuesday'),
  });
  await seen(view.locator('.removed'), '-Ship on Friday.');
  await seen(view.locator('.added'), '+Ship on Tuesday.');
  await picture('servers/guard/docs/images/plan.png');
  expect(readFileSync(path, 'utf8')).toBe(before);

  const painted = (colour) =>
    page
      .frames()[1]
      .waitForFunction((wanted) => getComputedStyle(document.body).backgroundColor === wanted, colour);
  await painted('rgb(255, 255, 255)');
  await page.evaluate("bridge.setHostContext({ theme: 'dark' })");
  await painted('rgb(27, 32, 40)');
  await page.evaluate(
    "bridge.setHostContext({ styles: { variables: { '--color-background-primary': '#010203' } } })",
  );
  await painted('rgb(1, 2, 3)');
});

test("a deployment's dry run shows its question, and a running one is followed to its end", async () => {
  using team = project({ staging: CHECKED });
  const chat = await start('deploy', () => ['--config', team.config, '--max-wait', '1ms']);
  const dry = await chat.call('deploy', { ...STAGING, version: 'v2', dry_run: true });
  await seen(dry.view.getByRole('heading'), 'Deploy api to staging?');
  team.write('hold-v2');
  const { view } = await chat.call('deploy', { plan: dry.result.structuredContent.plan }, { textOnly: true });
  await seen(view, 'Approved, and running');
  rmSync(join(team.dir, 'hold-v2'));
  for (const shown of [view, dry.view]) await seen(shown, 'Approved, and done');
});
