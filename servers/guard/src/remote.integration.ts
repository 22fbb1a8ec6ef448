import { afterAll, describe, expect, test } from 'bun:test';
import { mkdirSync, readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { accept, decline, spawn } from '@askfirst/core/testing';
import { signInAt, startIssuer } from '../../../packages/cli/src/fixtures/issuer.ts';
import { MAIN, MASK, MODERN, REVISIONS, site, until, yes } from './fixtures/site.ts';

const ASKFIRST = join(import.meta.dir, '../../../packages/cli/src/bin.ts');
const EVERYTHING = realpathSync(join(import.meta.dir, '../node_modules/.bin/mcp-server-everything'));

async function freePort() {
  await using spare = Bun.serve({ hostname: '127.0.0.1', port: 0, fetch: () => new Response() });
  return spare.port;
}

const redirect = `http://127.0.0.1:${await freePort()}/back`;
const issuer = await startIssuer('mcp:read mcp:write', [
  {
    client_id: 'known',
    client_secret: 'the-known-secret',
    redirect_uris: [redirect],
    grant_types: ['authorization_code', 'refresh_token'],
  },
]);
const operator = site();
const scopes = ['--oauth-read-scope', 'mcp:read', '--oauth-write-scope', 'mcp:write'];
const { url } = await operator.serve(MODERN, ['--oauth-issuer', issuer.url, ...scopes], {
  CALLS: join(operator.path, 'calls'),
});
afterAll(async () => {
  await operator[Symbol.asyncDispose]();
  issuer[Symbol.dispose]();
});

const guard = (here, args, options = {}) =>
  spawn(MAIN, { cwd: here.path, ...options, env: { ...here.env, ...options.env }, args });
const who = async (client) => (await client.call('region', { region: 'eu' })).text;

/** Runs a command at a terminal, and visits the page that it prints as `user`. */
async function signingIn(here, program, args, user, env = {}) {
  let out = '';
  const terminal = {
    data(_terminal, chunk) {
      out += Buffer.from(chunk);
    },
  };
  const child = Bun.spawn([process.execPath, program, ...args], {
    cwd: here.path,
    env: { ...here.env, ...env },
    terminal,
  });
  const link = () => /sign in at:\s+(\S+)\s/.exec(out)?.[1];
  await until(() => link() || child.exitCode !== null);
  if (link()) await signInAt(link(), user);
  const code = await child.exited;
  child.terminal.close();
  return { out, code, link: link() };
}

function savedIn(here) {
  const folder = join(here.env.XDG_STATE_HOME, 'askfirst/.sign-ins');
  const file = join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.json')),
  );
  const read = () => JSON.parse(readFileSync(file, 'utf8'));
  const spoil = (tokens) =>
    writeFileSync(file, JSON.stringify({ ...read(), tokens: { ...read().tokens, ...tokens } }));
  return { folder, file, read, spoil };
}

test('a running guard takes up a login, and several guards share its rotating refresh token', async () => {
  await using here = site();
  here.configure({ r: { url } });
  await using first = await guard(here, ['--config', here.config], { links: false });
  expect((await here.run('check')).out).toContain(`askfirst-guard login r --config ${here.config}`);
  expect(await signingIn(here, MAIN, ['login', 'r'], 'ada')).toMatchObject({ code: 0 });
  const saved = savedIn(here);
  expect([saved.folder, saved.file].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  await using second = await guard(here, ['--url', url]);
  await using third = await guard(here, ['--url', url]);
  await until(async () => (await first.tools()).some(({ name }) => name === 'region'));
  for (let round = 0; round < 3; round++) {
    const before = saved.read().tokens.refresh_token;
    saved.spoil({ access_token: `lapsed-${round}` });
    const answers = await Promise.all([first, second, third, first, second, third].map(who));
    expect(new Set(answers)).toEqual(new Set(['ada in eu']));
    expect(saved.read().tokens.refresh_token).not.toBe(before);
  }
  expect((await first.call('region', { region: saved.read().tokens.access_token })).text).toBe(
    `ada in ${MASK}`,
  );

  saved.spoil({ access_token: 'lapsed', refresh_token: 'revoked' });
  expect(await who(first)).toContain('a person must run `askfirst-guard login r');
  expect((await first.call('greet')).text).toStartWith('Nothing ran.');
  await signingIn(here, MAIN, ['login', url], 'bo');
  expect(await who(first)).toBe('bo in eu');
});

describe.each(REVISIONS)('a client on %s', (revision) => {
  test('gets a link at the very first start, and then the tools', async () => {
    await using here = site();
    const answers = [decline(), (question) => signInAt(question.url, 'ada').then(() => accept())];
    await using client = await guard(here, ['--url', url, '--name', 'desk'], { revision, answers });
    const names = async () => (await client.tools()).map(({ name }) => name);
    expect(await names()).toEqual(['sign_in_to_desk']);
    expect((await client.call('sign_in_to_desk')).text).toContain('askfirst-guard login desk');
    expect((await client.call('sign_in_to_desk')).text).toStartWith('Signed in.');
    expect(await names()).not.toContain('sign_in_to_desk');
    expect(await who(client)).toBe('ada in eu');
  });

  test('gets a link when the sign-in has ended, for a read and for a write', async () => {
    await using here = site();
    await signingIn(here, MAIN, ['login', url], 'ada');
    const visit = (user) => (question) => signInAt(question.url, user).then(() => accept());
    const end = () => savedIn(here).spoil({ access_token: 'lapsed', refresh_token: 'revoked' });
    {
      await using client = await guard(here, ['--url', url], { revision, answers: [decline(), visit('bo')] });
      expect(await who(client)).toBe('ada in eu');
      end();
      expect(await who(client)).toContain(`askfirst-guard login ${url}`);
      expect(await who(client)).toBe('bo in eu');
    }
    end();
    await using later = await guard(here, ['--url', url], {
      revision,
      answers: [visit('cy'), yes, accept({ name: 'Cy' })],
    });
    expect((await later.call('greet')).text).toBe('Hello, Cy!');
  });
});

test('a client that the issuer knows signs in with its secret, and refreshes', async () => {
  await using here = site();
  const oauth = {
    client_id: 'known',
    client_secret: `\${SECRET}`,
    redirect_url: redirect,
    scopes: ['mcp:read'],
  };
  here.configure({ r: { url, oauth, secrets: ['SECRET'] } });
  const env = { SECRET: 'the-known-secret' };
  const { link, code } = await signingIn(here, MAIN, ['login'], 'ada', env);
  expect([new URL(link).searchParams.get('client_id'), code]).toEqual(['known', 0]);
  savedIn(here).spoil({ access_token: 'lapsed' });
  await using client = await guard(here, ['--config', here.config], { env });
  expect(await who(client)).toBe('ada in eu');
});

test('a server that wants another scope gets it with the next sign-in, by the client that was named before', async () => {
  await using here = site();
  const first = ['login', url, '--client-id', 'known', '--redirect-url', redirect, '--scopes', 'mcp:read'];
  await signingIn(here, MAIN, first, 'ada', { ASKFIRST_GUARD_CLIENT_SECRET: 'the-known-secret' });
  let link = '';
  const visit = (question) => {
    link = question.url;
    return signInAt(link, 'ada').then(() => accept());
  };
  await using client = await guard(here, ['--url', url], { answers: [yes, visit, accept({ name: 'Ada' })] });
  expect((await client.call('greet')).text).toBe('Hello, Ada!');
  expect(new URL(link).searchParams.get('client_id')).toBe('known');
});

test('wrap leaves a server that nobody has signed in to, and wraps one that somebody has', async () => {
  await using here = site();
  const file = join(here.path, '.mcp.json');
  const before = JSON.stringify({ mcpServers: { 'My Desk': { type: 'http', url } } }, null, 2);
  writeFileSync(file, before);
  const unattended = Bun.spawn([process.execPath, ASKFIRST, 'wrap', 'claude-code'], {
    cwd: here.path,
    env: here.env,
    stderr: 'pipe',
  });
  expect(await unattended.stderr.text()).toContain("Run `askfirst-guard login 'My Desk'`");
  const cancelled = await signingIn(here, ASKFIRST, ['wrap', 'claude-code'], undefined);
  expect(cancelled.out).toMatch(/was not wrapped: signing in failed.*Still unguarded:\s+My Desk in/s);
  expect([await unattended.exited, cancelled.code, readFileSync(file, 'utf8')]).toEqual([1, 1, before]);

  expect((await signingIn(here, ASKFIRST, ['wrap', 'claude-code'], 'ada')).code).toBe(0);
  const { args, env } = JSON.parse(readFileSync(file, 'utf8')).mcpServers['My Desk'];
  await using client = await guard(here, args.slice(args.indexOf('--name')), { env });
  expect(await who(client)).toBe('ada in eu');
  await signingIn(here, MAIN, ['login', 'My-Desk'], 'bo');
  expect(await who(client)).toBe('bo in eu');
});

test.each([[[]], [['--transport', 'sse']]])(
  'a real server on HTTP+SSE works with %j, and after it restarts',
  async (flags) => {
    await using here = site();
    const port = await freePort();
    const start = async () => {
      const child = Bun.spawn([process.execPath, EVERYTHING, 'sse'], {
        env: { PORT: String(port) },
        stdio: ['ignore', 'ignore', 'ignore'],
      });
      await until(() => fetch(`http://127.0.0.1:${port}/`).catch(() => false));
      return child;
    };
    const echo = async (client) => (await client.call('echo', { message: 'hi' })).text;
    await using before = await start();
    await using client = await guard(here, ['--url', `http://127.0.0.1:${port}/sse`, ...flags], {
      answers: [yes],
    });
    expect(await echo(client)).toBe('Echo: hi');
    expect((await client.call('toggle-simulated-logging')).isError).toBeFalsy();
    before.kill('SIGKILL');
    await before.exited;
    await using _after = await start();
    await until(async () => (await echo(client)) === 'Echo: hi');
  },
);

test('reads whose session has expired are sent again, a write is not, and headers come from variables', async () => {
  await using here = site();
  const { command, calls } = here.scripted('a');
  mkdirSync(join(here.path, 'inner'));
  const inner = await here.serve(MAIN, ['--', ...command], { XDG_STATE_HOME: join(here.path, 'inner') });
  const expired = new Set();
  let latest = '';
  await using old = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const headers = new Headers(request.headers);
      if (headers.get('x-key') !== 'key of ada' || headers.has('x-unset'))
        return new Response('', { status: 401 });
      if (headers.get('mcp-protocol-version') > '2026') return new Response('Bad request', { status: 400 });
      if (expired.has(headers.get('mcp-session-id'))) return new Response('Gone', { status: 404 });
      latest = headers.get('mcp-session-id') ?? latest;
      headers.delete('host');
      const body = request.method === 'POST' ? await request.text() : undefined;
      return fetch(inner.url, { method: request.method, headers, body }).catch(
        () => new Response('', { status: 502 }),
      );
    },
  });
  const headers = { 'X-Key': `key of \${WHO}` };
  here.configure({
    r: { url: old.url.href, headers, secrets: ['WHO'], rules: [{ tools: '*', do: 'allow' }] },
  });
  const env = {
    WHO: 'ada',
    ASKFIRST_GUARD_HEADER: `X-Key: key of \${WHO}`,
    ASKFIRST_GUARD_HEADER_2: `X-Unset: \${NONE}`,
  };
  {
    await using client = await guard(here, ['--url', old.url.href], { env });
    for (let round = 0; round < 5; round++) {
      expired.add(latest);
      const results = await Promise.all([1, 2, 3].map((n) => client.call('look', { n })));
      expect(results.map(({ text }) => text)).toEqual(['{"n":1}', '{"n":2}', '{"n":3}']);
    }
    expect((await client.call('look', { who: 'ada' })).text).toBe('{"who":"ada"}');
    expired.add(latest);
    expect(await client.request('prompts/list')).toHaveProperty('prompts');
  }
  await using allowing = await guard(here, ['--config', here.config], { env });
  expired.add(latest);
  expect((await allowing.call('change')).text).toStartWith('Nothing ran.');
  expect(calls()).toHaveLength(16);
});
