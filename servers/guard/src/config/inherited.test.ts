import { expect, test } from 'bun:test';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from '@askfirst/core/testing';
import { MAIN, site } from '../fixtures/site.ts';
import { destinationsIn } from './inherited.ts';
import { sourcesOf } from './sources.ts';

const guard = (here, command, env) =>
  spawn(MAIN, {
    cwd: here.path,
    env: { ...here.env, ...env },
    args: ['--', ...command],
    behaviour: 'cannot-ask',
  });

test("a command gets the client's environment, unmasked, and nothing of the guard's own", async () => {
  await using here = site();
  const given = { KUBECONFIG: '/k/staging', EMPTY: '', API_TOKEN: 'tok-3n-of-the-shell', 'odd.name': 'é\n' };
  const own = {
    ASKFIRST_GUARD_NOTIFY_SECRET: `whsec_${'a'.repeat(32)}`,
    ASKFIRST_STATE_HOME: join(here.path, 's'),
  };
  await using client = await guard(here, here.scripted('a').command, { ...given, ...own });
  const seen = JSON.parse((await client.call('look', { act: 'env' })).text);
  expect(seen).toMatchObject({ ...here.env, ...given });
  expect(Object.keys(seen).filter((name) => name in own)).toEqual([]);
});

test("the password of the guard's PostgreSQL store is passed on only by name", () => {
  process.env.PGPASSWORD = 'of-the-store';
  const seen = [{}, { sharedStore: true }, { sharedStore: true, passEnv: ['PGPASSWORD'] }].map(
    (more) => sourcesOf({ command: ['a'], ...more })[0].address.env.PGPASSWORD,
  );
  delete process.env.PGPASSWORD;
  expect(seen).toEqual(['of-the-store', undefined, 'of-the-store']);
});

test('a command line arrives as written, and only a config expands ~/', async () => {
  await using here = site();
  here.configure({ a: { command: ['a', '~/notes'] } });
  expect(sourcesOf({ command: ['a', '~/notes'] })[0].address.command).toEqual(['a', '~/notes']);
  expect(sourcesOf({ config: here.config })[0].address.command[1]).toMatch(/^\/.*\/notes$/);
});

test('an approval holds in another terminal, and lapses once the server is pointed elsewhere', async () => {
  await using here = site();
  const { command, calls } = here.scripted('a');
  const change = async (env) => {
    await using client = await guard(here, command, env);
    return await client.call('change');
  };
  const approve = async ({ outcome }) =>
    expect((await here.atTerminal(['approve', outcome.plan], /\?/, 'y')).code).toBe(0);
  await approve(await change({ KUBECONFIG: '/k/staging', TERM_SESSION_ID: '1', API_TOKEN: 'first-token' }));
  await change({ KUBECONFIG: '/k/staging', TERM_SESSION_ID: '2', API_TOKEN: 'second-token' });
  expect(calls()).toHaveLength(1);
  await approve(await change({ KUBECONFIG: '/k/staging' }));
  await change({ KUBECONFIG: '/k/production' });
  expect(calls()).toHaveLength(1);
});

test.each([
  ['AWS_PROFILE', 'prod', true],
  ['PGHOST', 'db', true],
  ['DOCKER_HOST', 'unix:///run/a', true],
  ['CLOUDSDK_CORE_PROJECT', 'a', true],
  ['CLAUDE_PROJECT_DIR', '/a', true],
  ['BACKEND', 'https://a.example', true],
  ['CLAUDE_CODE_SSE_PORT', '4000', false],
  ['DBUS_SESSION_BUS_ADDRESS', 'unix:path=/a', false],
  ['https_proxy', 'http://127.0.0.1:4000', false],
  ['OLDPWD', '/a', false],
  ['GITHUB_TOKEN', 'abc', false],
])('%s=%s says where calls go: %p', (name, value, expected) => {
  expect(destinationsIn({ [name]: value }).length > 0).toBe(expected);
});

test('a new password in a URL is no new destination', () => {
  const [one, other] = ['first', 'second'].map((word) =>
    destinationsIn({ DSN: `postgres://u:${word}@db/a` }),
  );
  expect(one).toEqual(other);
});

test('under Claude Code, a server that was denied after it was wrapped does not start', async () => {
  await using here = site();
  const { command } = here.scripted('a');
  mkdirSync(join(here.path, '.claude'));
  writeFileSync(
    join(here.path, '.claude/settings.json'),
    JSON.stringify({ deniedMcpServers: [{ serverCommand: command }] }),
  );
  here.env.CLAUDE_PROJECT_DIR = here.path;
  expect(await here.run('--', ...command)).toMatchObject({
    code: 1,
    err: expect.stringContaining('deniedMcpServers'),
  });
});
