import { expect, test } from 'bun:test';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { office } from './fixtures/office.ts';

const ASKFIRST = join(import.meta.dir, 'bin.ts');
const tokenFileOf = (here) => join(here.cwd, 'state/askfirst/depot/http-token');

async function statusOf(url, token?) {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  return (await fetch(url, { method: 'DELETE', headers })).status;
}

/** A server on loopback that notes the tokens it is sent. */
function stranger(hostname, port = 0) {
  const heard = [];
  const server = Bun.serve({
    hostname,
    port,
    fetch(request) {
      heard.push(request.headers.get('authorization'));
      return new Response('', { status: 500 });
    },
  });
  return { heard, url: server.url.origin, [Symbol.asyncDispose]: () => server.stop(true) };
}

test('a caller needs the token, which only its owner can read and which outlasts a restart', async () => {
  await using here = office();
  const first = await here.serve(['--http', '0']);
  const file = tokenFileOf(here);
  const token = readFileSync(file, 'utf8').trim();
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(first.output()).toContain(file);
  expect(first.output()).not.toContain(token);
  expect([await statusOf(first.url), await statusOf(first.url, 'f'.repeat(64))]).toEqual([401, 401]);
  expect(await (await fetch(first.url)).text()).not.toContain(here.cwd);
  const second = await here.serve(['--http', '0']);
  expect(await statusOf(second.url, token)).not.toBe(401);
  expect(await statusOf((await here.serve(['--http', '0', '--any-local-user'])).url)).not.toBe(401);
});

test('an emptied file lets nobody in', async () => {
  await using here = office();
  await here.serve(['--http', '0']);
  writeFileSync(tokenFileOf(here), '\n');
  expect(await here.run(['--http', '0'])).toEqual({ code: 1, output: expect.stringContaining('Delete it') });
});

test("askfirst calls its user's server with no step, past any proxy, and is not authenticated there", async () => {
  await using here = office();
  await using proxy = stranger('127.0.0.1');
  const { url } = await here.serve(['--protect', '--http', '0']);
  const env = { HTTP_PROXY: proxy.url, http_proxy: proxy.url, NO_PROXY: '', no_proxy: '' };
  const named = url.replace('127.0.0.1', 'localhost');
  expect(await here.run(['call', 'count', '--url', named], env, ASKFIRST)).toMatchObject({ code: 0 });
  expect(proxy.heard).toEqual([]);
  const { output } = await here.run(['call', 'clear_logs', '--url', url], {}, ASKFIRST);
  expect(output).toContain('only a server on HTTP with authentication');
  const other = await here.run(['list', '--url', url], { XDG_STATE_HOME: join(here.cwd, 'other') }, ASKFIRST);
  expect(other).toEqual({ code: 1, output: expect.stringContaining('401') });
});

test.each(['SIGKILL', 'SIGTERM'])('whoever takes the port after %s is sent no token', async (signal) => {
  await using here = office();
  const { url, child, ended } = await here.serve(['--http', '0']);
  child.kill(signal);
  await ended;
  await using next = stranger('127.0.0.1', Number(new URL(url).port));
  await here.run(['list', '--url', url], {}, ASKFIRST);
  expect([...new Set(next.heard)]).toEqual([null]);
});
