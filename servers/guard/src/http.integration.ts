import { describe, expect, test } from 'bun:test';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { accept } from '@askfirst/core/testing';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { issuer } from '../../../packages/core/src/fixtures/issuer.ts';
import { browser } from './fixtures/browser.ts';
import { MAIN, MODERN, REVISIONS, reader, site, until, yes } from './fixtures/site.ts';

const tokenOf = (user) => `${user}-token-0123456789abcdefghijklmnopqrstuv`;

function tokens(here, ...users) {
  const file = join(here.path, `tokens-${users.join('-')}`);
  writeFileSync(file, users.map((user) => `${user} ${tokenOf(user)} mcp:write\n`).join(''), { mode: 0o600 });
  return ['--tokens', file];
}

/** A client over HTTP that answers every form with its user's name. */
async function visitor(url, revision, user, fetch) {
  const client = new Client(
    { name: 'test', version: '1' },
    {
      capabilities: { elicitation: { form: {} } },
      versionNegotiation: { mode: revision < '2026' ? 'legacy' : 'auto' },
    },
  );
  const heard = [];
  client.setRequestHandler('elicitation/create', async ({ params }) => {
    heard.push(params.message.split('\n').at(-1));
    return { action: 'accept', content: { word: user ?? 'anyone' } };
  });
  const headers = user ? { authorization: `Bearer ${tokenOf(user)}` } : {};
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, fetch }));
  const onprogress = ({ message }) => /^for /.test(message) && heard.push(message);
  return {
    heard,
    call: async (name, args, _meta) =>
      (await client.callTool({ name, arguments: args, _meta }, { onprogress })).content[0].text,
    [Symbol.asyncDispose]: () => client.close(),
  };
}

describe.each(REVISIONS)('for clients on %s', (revision) => {
  test("no user gets another's question or progress", async () => {
    await using here = site();
    const { command, calls } = here.scripted('a');
    const { url } = await here.serve(MAIN, [...tokens(here, 'ada', 'bob'), '--', ...command]);
    await using ada = await visitor(url, revision, 'ada');
    await using bob = await visitor(url, revision, 'bob');
    await Promise.all(
      Object.entries({ ada, bob }).map(async ([label, client]) => {
        for (let round = 0; round < 3; round += 1)
          expect(await client.call('look', { act: 'form', label })).toContain(`"word":"${label}"`);
        await client.call('look', { act: 'report', label: `for ${label}` });
        expect(client.heard).toEqual([...Array(3).fill(`A word for ${label}?`), `for ${label}`]);
        expect(await client.call('look', { act: 'env' })).not.toContain('-token-');
      }),
    );
    expect(calls()).toHaveLength(10);
  });

  test('a remote 2026 server gets the headers of the config, and a broken write is unknown', async () => {
    await using here = site();
    const CALLS = join(here.path, 'calls');
    const { url } = await here.serve(MODERN, tokens(here, 'guard'), { CALLS });
    const headers = { Authorization: `Bearer ${tokenOf('guard')}` };
    const client = await here.guard(
      { m: { url, headers } },
      { revision, answers: [yes, accept({ name: 'Ada' }), yes] },
    );
    expect((await client.call('region', { region: 'eu' })).text).toBe('guard in eu');
    expect((await client.call('greet')).text).toBe('Hello, Ada!');
    await client.call('grow');
    await until(async () => (await client.tools()).some(({ name }) => name === 'sprout'));
    expect((await client.call('die')).outcome.status).toBe('outcome_unknown');
    expect((await client.call('greet')).text).toContain('Nothing ran');
  });

  test("a remote 2025 server asks, is found again when its session ends, and never sees a client's token", async () => {
    await using here = site();
    const { command, calls } = here.scripted('a');
    const inner = await here.serve(MAIN, ['--', ...command]);
    const seen = [];
    let expired = 'none';
    await using old = Bun.serve({
      hostname: '127.0.0.1',
      port: 0,
      idleTimeout: 0,
      async fetch(request) {
        const headers = new Headers(request.headers);
        seen.push(headers);
        if (headers.get('mcp-protocol-version') > '2026') return new Response('Bad request', { status: 400 });
        if (headers.get('mcp-session-id') === expired) return new Response('Gone', { status: 404 });
        headers.delete('host');
        const { method } = request;
        const body = method === 'POST' ? await request.text() : undefined;
        return fetch(inner.url, { method, headers, body }).catch(() => new Response('', { status: 502 }));
      },
    });
    here.configure({ r: { url: old.url.href } });
    const { url } = await here.serve(MAIN, [...tokens(here, 'ada'), '--config', here.config]);
    await using ada = await visitor(url, revision, 'ada');
    expect(await ada.call('look', { act: 'form', label: 'you' })).toContain('"word":"ada"');
    expired = seen.at(-1).get('mcp-session-id');
    expect(await ada.call('look', { n: 1 })).toBe('{"n":1}');
    expect(calls()).toHaveLength(2);
    expect(seen.filter((headers) => headers.has('authorization'))).toEqual([]);
  });
});

test('on a shared connection, the question of a call that has timed out reaches no other user', async () => {
  await using here = site();
  const { command, calls } = here.scripted('a');
  here.configure({ a: { command, shared: true, timeout: '2s' } });
  const { url } = await here.serve(MAIN, [...tokens(here, 'ada', 'bob'), '--config', here.config]);
  await using ada = await visitor(url, '2026-07-28', 'ada');
  await using bob = await visitor(url, '2025-11-25', 'bob');
  expect(await ada.call('look', { act: 'form', label: 'ada' })).toContain('"word":"ada"');
  expect(await ada.call('look', { act: 'hold', label: 'ada' })).toContain('did not answer in time');
  expect(await bob.call('look', { act: 'release' })).toContain('nobody was asked');
  expect([bob.heard, calls().length]).toEqual([[], 3]);
});

test('progress keeps a call alive past its timeout', async () => {
  await using here = site();
  const client = await here.guard({ a: { command: here.scripted('a').command, timeout: '1s' } });
  expect((await client.call('look', { act: 'tick' })).text).toBe('ticked');
});

test("a silent remote call gets its server's timeout, and not Bun's", async () => {
  await using here = site();
  await using slow = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const { id, method } = await request.json().catch(() => ({}));
      if (method === 'tools/call') await Bun.sleep(10_000);
      const serverInfo = { name: 'slow', version: '1' };
      const result = {
        initialize: { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo },
        'tools/list': { tools: [reader('look')] },
        'tools/call': { content: [{ type: 'text', text: 'at last' }] },
      }[method];
      if (result) return Response.json({ jsonrpc: '2.0', id, result });
      return new Response(null, { status: method ? (id === undefined ? 202 : 400) : 405 });
    },
  });
  here.configure({ slow: { url: slow.url.href } });
  const { url } = await here.serve(MAIN, ['--config', here.config], { BUN_CONFIG_HTTP_IDLE_TIMEOUT: '1' });
  await using client = await visitor(url, '2025-11-25');
  expect(await client.call('look', {})).toBe('at last');
});

test("an approved call carries none of the caller's _meta, which nobody saw", async () => {
  await using here = site();
  const standing = ['--unattended', '--reason', 'nightly'];
  const { url } = await here.serve(MAIN, [...standing, '--', ...here.scripted('a').command]);
  await using client = await visitor(url, '2025-11-25');
  expect(await client.call('look', { act: 'meta' }, { force: true })).toContain('"force":true');
  expect(await client.call('change', { act: 'meta' }, { force: true })).toMatch(/^{"progressToken":\d+}$/);
});

test('another replica fails the round, and does not call the server', async () => {
  await using here = site();
  const { command, calls } = here.scripted('a');
  const [first, second] = [
    await here.serve(MAIN, ['--', ...command]),
    await here.serve(MAIN, ['--', ...command]),
  ];
  const astray = (url, init) => fetch(String(init.body).includes('requestState') ? second.url : url, init);
  await using client = await visitor(first.url, '2026-07-28', undefined, astray);
  await expect(client.call('look', { act: 'form', label: 'x' })).rejects.toThrow('sticky routing');
  expect(calls()).toHaveLength(1);
});

test("a second person's rule makes a plan wait, and the caller cannot confirm it", async () => {
  await using here = site();
  const { command, calls } = here.scripted('a');
  const client = await here.guard(
    { a: { command, rules: [{ tools: 'change', do: 'approval' }] } },
    { user: 'ada' },
  );
  const { outcome } = await client.call('change');
  expect(outcome.status).toBe('waiting');
  await expect(client.approve(outcome.plan)).rejects.toThrow('second person');
  expect(calls()).toEqual([]);
});

test("only a signed-in member of a rule's group approves, and the caller does not if it needs a second person", async () => {
  await using here = site();
  using idp = await issuer({ ada: ['ops', 'dba'], carol: ['ops'], dave: ['ops', 'dba'] });
  const { command, calls } = here.scripted('a');
  here.configure({ a: { command, rules: [{ tools: 'change', do: 'approval', approver_group: 'dba' }] } });
  const signOn = ['--oauth-issuer', idp.url, '--approver-client-id', 'inbox', '--approver-group', 'ops'];
  const standing = ['--unattended', '--reason', 'nightly'];
  const flags = [...tokens(here, 'ada'), ...signOn, ...standing, '--config', here.config];
  const { url } = await here.serve(MAIN, flags);
  idp.admit(new URL(url).origin);
  await using ada = await visitor(url, '2026-07-28', 'ada');
  const [page, plan] = /http\S+\/approvals\/(\w+)/.exec(await ada.call('change', { n: 1 }));
  expect((await here.atTerminal(['approve', plan], /Yes/, 'y')).code).toBe(1);
  async function approveAs(name) {
    const approver = browser();
    await approver.signIn(page, name);
    return approver.approve(page);
  }
  expect(await approveAs('carol')).toContain('Only a member of dba');
  expect(await approveAs('ada')).toContain('needs a second person');
  expect(await ada.call('change', { n: 1 })).toContain('waits');
  expect(calls()).toEqual([]);
  expect(await approveAs('dave')).toContain('approver bind');
  await here.run('approver', 'bind', 'dave', 'dave');
  await approveAs('dave');
  expect(await ada.call('change', { n: 1 })).toBe('{"n":1}');
  expect(calls()).toHaveLength(1);
});
