import { afterAll, expect, test } from 'bun:test';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { signInAt, startIssuer } from '../fixtures/issuer.ts';
import { SHELF } from '../fixtures/shell.ts';
import { ASKFIRST, user } from '../fixtures/user.ts';

const SIGN_INS = '.local/state/askfirst/.sign-ins';
const CLEAR = 'call clear --answer {"confirm":true,"reason":"tidy"}';

/** Reads a stream until it has shown a pattern, and gives the match with a way to get the whole text. */
async function awaitText(stream, pattern) {
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  let text = '';
  async function readUntil(isEnough) {
    while (!isEnough()) {
      const { done, value } = await reader.read();
      if (done) break;
      text += value;
    }
    return text;
  }
  const found = pattern.exec(await readUntil(() => pattern.test(text)))?.[1];
  if (!found) throw new Error(`Expected ${pattern} in: ${text}`);
  return { found, all: () => readUntil(() => false) };
}

const spare = Bun.serve({ hostname: '127.0.0.1', port: 0, fetch: () => new Response() });
const redirect = `${spare.url}back`;
await spare.stop();
const issuer = await startIssuer('shelf/read shelf/write', [
  {
    client_id: 'known',
    token_endpoint_auth_method: 'none',
    redirect_uris: [redirect],
    grant_types: ['authorization_code', 'refresh_token'],
  },
]);
const operator = user();
const flags = `--http 0 --oauth-issuer ${issuer.url} --oauth-read-scope shelf/read --oauth-write-scope shelf/write --oauth-groups-claim teams`;
const server = Bun.spawn([process.execPath, SHELF, ...flags.split(' ')], {
  cwd: operator.at('project'),
  env: { HOME: operator.at('') },
  stdout: 'ignore',
  stderr: 'pipe',
});
const url = (await awaitText(server.stderr, /listening at (\S+)\n/)).found;
afterAll(async () => {
  server.kill();
  await server.exited;
  for (const resource of [issuer, operator]) resource[Symbol.dispose]();
});

async function signIn(me, line, login, beforehand = async (_link) => {}) {
  const child = Bun.spawn([process.execPath, ASKFIRST, ...line.split(' '), '--url', url, '--sign-in'], {
    env: { HOME: me.at('') },
    stderr: 'pipe',
  });
  const { found: link, all } = await awaitText(child.stderr, /sign in at:\n(\S+)\n/);
  await beforehand(new URL(link));
  await signInAt(link, login);
  return { link: new URL(link), out: await child.stdout.text(), err: await all(), code: await child.exited };
}

test('from a 401, through the issuer, to a confirmed call; the sign-in is kept, and refreshed', async () => {
  using me = user();
  operator.write('project/old', '');
  const refused = await me.run(ASKFIRST, `${CLEAR} --url ${url}`);
  expect(refused.err).toMatch(/answered 401.*--sign-in/);

  const { link, out, err, code } = await signIn(me, CLEAR, 'ada', async ({ searchParams }) => {
    expect((await fetch(`${searchParams.get('redirect_uri')}?code=stale&state=other`)).status).toBe(400);
  });
  expect(link.searchParams.get('scope')).toStartWith('shelf/read shelf/write');
  expect(err).toContain('Delete 1 files?');
  expect({ out, code }).toEqual({ out: 'Deleted 1.\n', code: 0 });
  expect(existsSync(operator.at('project/old'))).toBe(false);
  expect((await operator.run(SHELF, 'audit')).out).toMatch(/ada.*clear/);

  const file = `${SIGN_INS}/${readdirSync(me.at(SIGN_INS)).find((name) => name.endsWith('.json'))}`;
  expect(statSync(me.at(file)).mode & 0o777).toBe(0o600);
  expect((await me.run(ASKFIRST, `list --url ${url}`)).out).toContain('clear');
  const spoil = (tokens) => {
    const saved = JSON.parse(me.text(file));
    me.write(file, { ...saved, tokens: { ...saved.tokens, ...tokens } });
  };
  spoil({ access_token: 'lapsed' });
  expect((await me.run(ASKFIRST, `list --url ${url}`)).out).toContain('clear');
  expect(me.text(file)).not.toContain('lapsed');
  spoil({ access_token: 'lapsed', refresh_token: 'revoked' });
  expect((await me.run(ASKFIRST, `list --url ${url}`)).err).toMatch(/answered 401.*--sign-in/);
});

test('a client that the issuer knows already signs in at its own address', async () => {
  using me = user();
  const { link, code } = await signIn(
    me,
    `list --oauth-client-id known --oauth-redirect-url ${redirect}`,
    'bo',
  );
  expect([link.searchParams.get('client_id'), code]).toEqual(['known', 0]);
});

test('a cancelled sign-in says so, and keeps nothing', async () => {
  using me = user();
  const { err, code } = await signIn(me, 'list', undefined);
  expect(err).toContain('the issuer answered access_denied');
  expect([code, existsSync(me.at(SIGN_INS))]).toEqual([1, false]);
});
