import { expect, test } from 'bun:test';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { childEnvironment } from '@askfirst/core';
import { spawn, temporaryFolder } from '@askfirst/core/testing';
import { typeAt } from './fixtures/shell.ts';

const PRICES = join(import.meta.dir, 'fixtures/prices.ts');

/** The server runs in a project with a relative `--file`. `undo` runs elsewhere, with no option. */
function project() {
  const home = temporaryFolder();
  const cwd = join(home.path, 'project');
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'list'), '');
  const state = join(home.path, 'state');
  const env = { ...childEnvironment(), HOME: home.path, XDG_STATE_HOME: state, TERM: 'xterm' };
  const command = (args) => [process.execPath, PRICES, 'undo', ...args];
  async function undo(args, more = {}) {
    const child = Bun.spawn(command(args), { cwd: home.path, env: { ...env, ...more }, stderr: 'pipe' });
    const [out, err, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    return { out, err, code };
  }
  return {
    state,
    undo,
    text: () => readFileSync(join(cwd, 'list'), 'utf8'),
    async session(texts, more = {}) {
      await using client = await spawn(PRICES, { args: ['--file', 'list'], cwd, env: { ...env, ...more } });
      const lines = [];
      for (const text of texts)
        lines.push(
          String((await (text ? client.call('append', { text }) : client.call('ring'))).outcome?.undo),
        );
      return lines;
    },
    /** A session that appends `a`, hangs in a call, and appends `b` meanwhile. */
    async hanging(text) {
      const client = await spawn(PRICES, { args: ['--file', 'list'], cwd, env });
      await client.call('append', { text: 'a' });
      client.call('append', { text }).catch(() => {});
      while (!existsSync(join(cwd, 'hangs'))) await Bun.sleep(10);
      await client.call('append', { text: 'b' });
      const pid = Number(readFileSync(join(cwd, 'hangs'), 'utf8'));
      return { kill: () => process.kill(pid, 'SIGKILL'), [Symbol.asyncDispose]: () => client.close() };
    },
    async outcomes(...args) {
      const { out, code } = await undo([...args, '--yes', '--json']);
      return [code, ...JSON.parse(out).map(({ line, outcome }) => `${line} ${outcome}`)];
    },
    list: async () => JSON.parse((await undo(['--list', '--json'])).out),
    type: (args, steps) => typeAt(command(args), { cwd: home.path, env }, steps),
    [Symbol.dispose]: home[Symbol.dispose],
  };
}

test('changes are undone newest first, in the folder and with the options that they were made with', async () => {
  using prices = project();
  const [a, b, c] = await prices.session(['a', 'b', 'c']);
  expect(await prices.outcomes(b, c)).toEqual([0, `${c} undone`, `${b} undone`]);
  expect(prices.text()).toBe('a');
  expect(await prices.outcomes(c)).toEqual([0, `${c} undone`]);
  expect(prices.text()).toBe('a');
  expect(await prices.list()).toMatchObject([
    { status: 'undone', canUndo: false },
    { status: 'undone', canUndo: false },
    { line: Number(a), tool: 'append', status: 'standing', canUndo: true },
  ]);
});

test('it asks at a terminal, and does nothing without one', async () => {
  using prices = project();
  await prices.session(['a', 'b']);
  expect(await prices.undo([])).toMatchObject({ code: 1, err: expect.stringContaining('add --yes') });
  expect((await prices.type([], [['Undo 1 change as shown?', 'n']])).code).toBe(1);
  expect(prices.text()).toBe('ab');
  const { code, screen } = await prices.type([], [['Undo 1 change as shown?', 'y']]);
  expect([code, prices.text()]).toEqual([0, 'a']);
  expect(screen).toContain('{"text":"b"}');
});

test('the list and the question say which call did not finish', async () => {
  using prices = project();
  await prices.session(['a', 'refused']);
  expect((await prices.undo(['--list'])).out).toMatch(/standing .*"a".*\n.*unfinished .*"refused"/);
  expect((await prices.undo([])).err).toContain('This call did not finish.');
  expect((await prices.undo(['1'])).err).not.toContain('did not finish');
});

test('it stops at a change that does not come back whole, and the exit code says how far it got', async () => {
  using prices = project();
  const [a, stuck, half, b] = await prices.session(['a', 'stuck', 'half', 'b']);
  expect(await prices.outcomes(b, '99')).toEqual([1, '99 refused', `${b} skipped`]);
  expect(await prices.outcomes(a, half, b)).toEqual([3, `${b} undone`, `${half} partial`, `${a} skipped`]);
  expect(await prices.outcomes(a, stuck)).toEqual([1, `${stuck} failed`, `${a} skipped`]);
  expect(prices.text()).toBe('astuck');
  for (const word of ['op-1', '--yes']) expect((await prices.undo([word])).code).toBe(2);
});

test('--session takes one session, and names its changes that have no undo', async () => {
  using prices = project();
  const [a] = await prices.session(['a']);
  const [b, , c] = await prices.session(['b', '', 'c']);
  expect(await prices.outcomes('--session')).toEqual([3, `${c} undone`, `${b} undone`, '5 refused']);
  expect(prices.text()).toBe('a');
  expect(await prices.outcomes(a, '--session')).toEqual([0, `${a} undone`]);
});

test.each(['endless', 'unkept'])('--session stops at a call that is still running: %s', async (text) => {
  using prices = project();
  await using server = await prices.hanging(text);
  const { out, code } = await prices.undo(['--session', '--yes']);
  const named = await prices.undo(['3', '--yes']);
  server.kill();
  expect(out).toMatch(/^4 undone: .*\n3 refused: It is still running.*\n1 skipped: .*line 3/);
  expect(named.out).toStartWith('3 refused');
  expect([code, prices.text()]).toEqual([3, 'a']);
});

test('--session --yes leaves a call that was cut off, which a person can undo', async () => {
  using prices = project();
  await using server = await prices.hanging('endless');
  server.kill();
  while ((await prices.list()).some(({ status }) => status === 'running')) await Bun.sleep(10);
  const { out, code } = await prices.undo(['--session', '--yes']);
  expect(out).toMatch(/^4 undone: .*\n3 refused: .*none, part or all.*undo 3.*\n1 skipped: .*line 3/);
  expect([code, prices.text()]).toEqual([3, 'a']);
  const asked = await prices.type(['--session'], [['Undo 2 changes as shown?', 'y']]);
  expect(asked.screen).toContain('did not finish');
  expect([asked.code, prices.text()]).toEqual([0, '']);
});

test('--session --yes leaves a call that failed', async () => {
  using prices = project();
  await prices.session(['a', 'refused']);
  expect(await prices.outcomes('--session')).toEqual([1, '3 refused', '1 skipped']);
  expect(await prices.outcomes('3')).toEqual([0, '3 undone']);
  expect(await prices.outcomes('--session')).toEqual([0, '1 undone']);
});

test('an undo that is killed counts as interrupted, and never runs again', async () => {
  using prices = project();
  const [line] = await prices.session(['fatal']);
  expect((await prices.undo([line, '--yes'])).code).not.toBe(0);
  expect(await prices.list()).toMatchObject([{ status: 'interrupted', canUndo: false }]);
  expect(await prices.outcomes(line)).toEqual([1, `${line} refused`]);
});

test('a secret is not stored, and one that names another system is refused', async () => {
  using prices = project();
  const database = (url) => ({ PRICES_DATABASE: url });
  await prices.session(['a'], database('postgres://me:first-password@live/shop'));
  for (const file of new Bun.Glob('**/store.db*').scanSync({ cwd: prices.state, absolute: true }))
    expect(readFileSync(file).includes('first-password')).toBe(false);
  expect(await prices.undo(['1', '--yes'], database('postgres://me:first-password@test/shop'))).toMatchObject(
    {
      code: 1,
      out: expect.stringContaining('another value of the option database'),
    },
  );
  expect((await prices.undo(['1', '--yes'], database('postgres://me:rotated-password@live/shop'))).code).toBe(
    0,
  );
});

test('with no store there is nothing to undo, and none is made', async () => {
  using prices = project();
  expect(await prices.undo([])).toMatchObject({ code: 1, out: 'There is nothing to undo.\n' });
  expect(existsSync(prices.state)).toBe(false);
});
