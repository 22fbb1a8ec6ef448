import { expect, test } from 'bun:test';
import { ASKFIRST, userWithGuard } from '../fixtures/user.ts';

const url = 'http://127.0.0.1:9/mcp';
const headers = { Authorization: `Bearer \${env:TOKEN}`, 'X-Team': 'a: b' };
const HEADERS = {
  ASKFIRST_GUARD_URL: url,
  ASKFIRST_GUARD_HEADER_AUTHORIZATION: `Authorization: Bearer \${env:TOKEN}`,
  ASKFIRST_GUARD_HEADER_X_TEAM: 'X-Team: a: b',
};

test.each([
  [
    'claude-code',
    'project/.mcp.json',
    { type: 'sse', url, headers, oauth: { clientId: 'id', callbackPort: 8080 } },
    {
      ASKFIRST_GUARD_TRANSPORT: 'sse',
      ASKFIRST_GUARD_CLIENT_ID: 'id',
      ASKFIRST_GUARD_REDIRECT_URL: 'http://localhost:8080/callback',
    },
  ],
  [
    'cursor',
    '.cursor/mcp.json',
    { url, headers, auth: { CLIENT_ID: 'id', scopes: ['a', 'b'] } },
    { ASKFIRST_GUARD_CLIENT_ID: 'id', ASKFIRST_GUARD_SCOPES: 'a b' },
  ],
])('%s: a remote entry moves into variables, and comes back', async (client, file, entry, variables) => {
  using me = userWithGuard();
  me.write(file, { mcpServers: { web: entry } });
  expect((await me.run(ASKFIRST, `wrap ${client} --print`)).out).not.toContain('TOKEN');
  await me.run(ASKFIRST, `wrap ${client}`);
  const { env, args, command: _, ...rest } = JSON.parse(me.text(file)).mcpServers.web;
  expect([env, args.slice(-2)]).toEqual([{ ...HEADERS, ...variables }, ['--name', 'web']]);
  expect(rest).toEqual(entry.type ? { type: 'stdio' } : {});
  expect((await me.run(ASKFIRST, `wrap ${client}`)).out).toContain('already wrapped');
  await me.run(ASKFIRST, `unwrap ${client}`);
  expect(JSON.parse(me.text(file)).mcpServers.web).toEqual(entry);
});

test("Codex's variables are passed on, and an override of a remote entry changes with it", async () => {
  using me = userWithGuard();
  const files = {
    '.codex/config.toml': `[mcp_servers.web]\nurl = "${url}"\nbearer_token_env_var = "TOKEN"\nenabled_tools = ["a"]\n\n[mcp_servers.web.http_headers]\nX-A = "1"\n`,
    'project/.codex/config.toml': '[mcp_servers.web]\nenv_http_headers = { X-B = "B" }\n',
  };
  const entries = () => Object.keys(files).map((path) => Bun.TOML.parse(me.text(path)).mcp_servers.web);
  for (const [path, text] of Object.entries(files)) me.write(path, text);
  const before = entries();
  await me.run(ASKFIRST, 'wrap codex --scope project');
  expect(entries()[0]).toMatchObject({
    env_vars: ['TOKEN'],
    enabled_tools: ['a'],
    env: { ASKFIRST_GUARD_URL: url },
  });
  expect(entries()[1]).toEqual({
    env_vars: ['B', 'TOKEN'],
    env: { ASKFIRST_GUARD_HEADER_X_B: `X-B: \${B}` },
  });
  await me.run(ASKFIRST, 'unwrap codex');
  expect(entries()).toEqual(before);
});

test('an entry that the guard could not stand in for stays as it was, and wrap says why', async () => {
  using me = userWithGuard();
  let requests = 0;
  await using other = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    fetch: () => new Response(`${++requests}`),
  });
  await using down = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    fetch: () => new Response('', { status: 503 }),
  });
  const mcpServers = {
    helper: { type: 'http', url, headersHelper: 'get-headers' },
    odd: { type: 'http', url, oauth: { authServerMetadataUrl: url } },
    socket: { type: 'ws', url },
    down: { type: 'http', url: down.url.href },
    curious: { type: 'http', url: `${other.url}\${HOME}` },
  };
  me.write('project/.mcp.json', { mcpServers });
  const { out, err, code } = await me.run(ASKFIRST, 'wrap claude-code');
  expect(err).toMatch(/"headersHelper".*\n.*"oauth".*\n.*"ws".*\n.*503.*\n.*Name it/);
  expect(out).toContain('Still unguarded:\n  helper, odd, socket, down, curious in');
  expect([code, requests, JSON.parse(me.text('project/.mcp.json'))]).toEqual([1, 0, { mcpServers }]);
});
