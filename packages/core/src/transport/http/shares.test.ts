import { afterEach, expect, jest, test } from 'bun:test';
import { connect } from 'node:net';
import * as z from 'zod';
import {
  bearer,
  INITIALIZE,
  JSON_HEADERS,
  served,
  TOKENS,
  tokenOf,
  toolCall,
  until,
} from '../../fixtures/http.ts';
import { cupboard, REVISIONS, serverOf } from '../../fixtures/servers.ts';
import { createHttpApp } from '../../http.ts';
import { tool } from '../../index.ts';
import { accept, temporaryFolder } from '../../testing/index.ts';

afterEach(() => jest.useRealTimers());

const MIB = 2 ** 20;
const as = (user) => bearer(tokenOf(user));

/** A shared server whose `hold` and `flood` answer when they are let go, whatever their signal says. */
async function shared(options = {}) {
  const gate = Promise.withResolvers<string>();
  const signals = [];
  const held = (name, reply) =>
    tool(name)
      .readOnly()
      .run((_args, { signal }) => {
        signals.push(signal);
        return gate.promise.then(reply);
      });
  const server = serverOf(
    held('hold', () => 'finished'),
    held('flood', () => 'x'.repeat(40 * MIB)),
    held('gush', () => 'x'.repeat(12 * MIB)),
    tool('echo')
      .readOnly()
      .input({ text: z.union([z.string(), z.array(z.number())]).optional() })
      .run(() => 'heard'),
  );
  const http = await served(server, { tokens: TOKENS, rateLimit: 0, ...options });
  const sockets = [];
  const send = async (user, request) => {
    const response = await fetch(http.mcp, { ...request, headers: { ...request.headers, ...as(user) } });
    return `${response.status} ${await response.text()}`;
  };
  return {
    ...http,
    signals,
    send,
    release: () => gate.resolve(''),
    echo: (user, text?) => send(user, toolCall('echo', { text })),
    session: async (user) => ({
      ...as(user),
      'mcp-session-id': (await http.post(INITIALIZE, as(user))).headers.get('mcp-session-id'),
    }),
    /** Sends a request's head and some of its body on a connection that reads nothing. */
    raw(headers, body) {
      const socket = connect(Number(new URL(http.mcp).port), '127.0.0.1').on('error', () => {});
      const head = Object.entries({ host: 'localhost', ...headers }).map((pair) => pair.join(': '));
      socket.pause().write(`POST /mcp HTTP/1.1\r\n${head.join('\r\n')}\r\n\r\n${body}`);
      sockets.push(socket);
      return socket;
    },
    async [Symbol.asyncDispose]() {
      gate.resolve('');
      for (const socket of sockets) socket.destroy();
      await http[Symbol.asyncDispose]();
    },
  };
}

function listening(uris = []) {
  const { headers, body } = toolCall('');
  const { _meta } = JSON.parse(body).params;
  const params = { _meta, notifications: { toolsListChanged: true, resourceSubscriptions: uris } };
  return {
    method: 'POST',
    headers: { ...headers, 'mcp-method': 'subscriptions/listen' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'subscriptions/listen', params }),
  };
}

const PING = { jsonrpc: '2.0', id: 7, method: 'ping' };

test.each([
  ['declared', { 'content-length': 4 * MIB }, '{'],
  ['in chunks', { 'transfer-encoding': 'chunked' }, `400000\r\n${' '.repeat(4 * MIB - 1000)}`],
])('stalled uploads, %s, use up only their own sender, until they end', async (_kind, length, body) => {
  await using http = await shared();
  const session = await http.session('reader');
  const stalled = [];
  const large = 'x'.repeat(100_000);
  await until(async () => {
    stalled.push(http.raw({ ...JSON_HEADERS, ...as('reader'), ...length }, body));
    return /^429 .*16 MiB of requests and unread replies/.test(await http.echo('reader', large));
  });
  expect(await http.echo('bob', large)).toStartWith('200');
  expect((await http.post(PING, session)).status).toBe(200);
  for (const socket of stalled) socket.destroy();
  await until(async () => (await http.echo('reader', large)).startsWith('200'));
});

test.each([
  ['/mcp', { 'content-length': '10' }],
  ['/mcp', {}],
  ['/approvals/sign-in', {}],
])('a body for %s with %j has 30 seconds to arrive', async (path, headers) => {
  using box = cupboard();
  await using app = await createHttpApp(box.server, {
    url: 'http://localhost',
    stateHome: box.stateHome,
    anyLocalUser: true,
  });
  jest.useFakeTimers();
  const response = app.fetch(
    new Request(`http://localhost${path}`, {
      method: 'POST',
      headers: { ...JSON_HEADERS, ...headers, origin: 'http://localhost' },
      body: new ReadableStream(),
    }),
  );
  await new Promise(setImmediate);
  jest.advanceTimersByTime(29_000);
  await new Promise(setImmediate);
  expect(Bun.peek.status(response)).toBe('pending');
  jest.advanceTimersByTime(1000);
  jest.useRealTimers();
  expect([(await response).status, (await response).headers.get('connection')]).toEqual([408, 'close']);
});

test('JSON counts for what it takes once it is parsed', async () => {
  await using http = await shared();
  expect(await http.echo('alice', Array(150_000).fill(0))).toStartWith('200');
  expect(await http.echo('alice', Array(150_000).fill({}))).toMatch(/^413 .*at most 200000 JSON values/);
  const capabilities = { experimental: { padding: { list: Array(5000).fill(0) } } };
  const greeting = await http.post(
    { ...INITIALIZE, params: { ...INITIALIZE.params, capabilities } },
    as('bob'),
  );
  expect(greeting.status).toBe(413);
  expect(await http.send('bob', listening(['x'.repeat(200_000)]))).toStartWith('413');
});

test('crowded bodies that arrive together count together, though each is served at once', async () => {
  using box = cupboard();
  await using app = await createHttpApp(box.server, {
    url: 'http://localhost',
    stateHome: box.stateHome,
    tokens: TOKENS,
  });
  const { headers, body } = toolCall('none', { list: Array(100_000).fill(0) }, as('reader'));
  const init = { method: 'POST', headers: { ...headers, 'content-length': String(body.length) }, body };
  const replies = await Promise.all(
    [1, 2, 3, 4].map(() => app.fetch(new Request('http://localhost/mcp', init))),
  );
  expect(replies.map(({ status }) => status === 429)).toEqual([false, false, true, true]);
});

test("a session's subscriptions add up to a limit, and unsubscribing makes room", async () => {
  await using http = await shared();
  const session = await http.session('reader');
  const ask = async (method, letter) => {
    const params = { uri: `x://${letter.repeat(50_000)}` };
    return (await http.post({ jsonrpc: '2.0', id: letter, method: `resources/${method}`, params }, session))
      .status;
  };
  const statuses = [];
  for (const letter of 'abac') statuses.push(await ask('subscribe', letter));
  expect(statuses).toEqual([200, 200, 200, 429]);
  await ask('unsubscribe', 'a');
  expect(await ask('subscribe', 'c')).toBe(200);
});

test('the 129th call of a user is refused', async () => {
  await using http = await shared();
  const calls = Array.from({ length: 129 }, () => http.send('alice', toolCall('hold')));
  expect(await Promise.race(calls)).toMatch(/^429 .*"id":1.*128 calls in flight/);
  expect(await http.echo('bob')).toStartWith('200');
  http.release();
  expect((await Promise.all(calls)).filter((reply) => reply.includes('finished'))).toHaveLength(128);
});

test('a call counts until its handler has stopped', async () => {
  await using http = await shared({ callLimit: 2 });
  const leave = new AbortController();
  for (const _call of [1, 2])
    http.send('alice', { ...toolCall('hold'), signal: leave.signal }).catch(() => {});
  await until(() => http.signals.length === 2);
  leave.abort();
  await until(() => http.signals.every(({ aborted }) => aborted));
  expect(await http.echo('alice')).toStartWith('429');
  http.release();
  await until(async () => (await http.echo('alice')).startsWith('200'));
});

test('a call that is cancelled while it waits for its turn never starts', async () => {
  await using http = await shared();
  const session = await http.session('alice');
  const ids = [1, 2, 3, 4, 5];
  const batch = [
    ...ids.map((id) => ({ jsonrpc: '2.0', id, method: 'tools/call', params: { name: 'hold' } })),
    { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 4 } },
  ];
  await http.post(batch, session);
  await until(() => http.signals.length >= 4);
  expect(await http.echo('alice')).toStartWith('200');
  expect(http.signals.map(({ aborted }) => aborted)).toEqual([false, false, false, false]);
});

test('each call of a batch counts, and a refused batch holds nothing', async () => {
  await using http = await shared({ callLimit: 2 });
  const session = await http.session('alice');
  const calls = (length) =>
    Array.from({ length }, (_, id) => ({
      jsonrpc: '2.0',
      id,
      method: 'tools/call',
      params: { name: 'echo' },
    }));
  expect((await http.post(calls(3), session)).status).toBe(429);
  expect((await http.post(calls(2), session)).status).toBe(200);
});

test('a ping and a cancellation get through at the limits of calls and of rate', async () => {
  await using http = await shared({ callLimit: 1, rateLimit: 2 });
  const session = await http.session('alice');
  await http.post({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'hold' } }, session);
  await until(async () => (await http.echo('alice')).includes('2 a second'));
  expect((await http.post(PING, session)).status).toBe(200);
  const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } };
  expect((await http.post(cancel, session)).status).toBe(202);
  await until(() => http.signals[0]?.aborted);
  const flood = await Promise.all(Array.from({ length: 60 }, (_, id) => http.post({ ...PING, id }, session)));
  expect(flood.map(({ status }) => status)).toContain(429);
});

test.each(REVISIONS)('an answer gets through at the limit of calls on %s', async (revision) => {
  const gate = Promise.withResolvers<string>();
  let holding = 0;
  const server = serverOf(
    tool('hold')
      .readOnly()
      .run(() => ++holding && gate.promise),
    tool('greet')
      .readOnly()
      .input({ name: z.string() })
      .askIfMissing('name', 'Who?')
      .run(({ name }) => `Hello, ${name}`),
  );
  await using http = await served(server, { tokens: TOKENS, callLimit: 4 });
  const hold = () => fetch(http.mcp, toolCall('hold', {}, as('alice')));
  const fillThenAnswer = async () => {
    // A 2025 call stays in flight while it asks.
    const room = revision < '2026' ? 3 : 4;
    for (let call = 0; call < room; call += 1) hold().catch(() => {});
    await until(() => holding === room);
    expect((await hold()).status).toBe(429);
    return accept({ name: 'Ada' });
  };
  const client = await http.client({ user: 'alice', revision, answers: [fillThenAnswer] });
  expect((await client.call('greet')).text).toBe('Hello, Ada');
  gate.resolve('');
});

test('a user has 64 streams, of either revision', async () => {
  await using http = await shared();
  const session = await http.session('reader');
  const leave = new AbortController();
  const open = async (user) => {
    const request = listening();
    const headers = { ...request.headers, ...as(user) };
    return fetch(http.mcp, { ...request, headers, signal: leave.signal });
  };
  const streams = await Promise.all(Array.from({ length: 70 }, () => open('reader')));
  expect(streams.filter(({ ok }) => ok)).toHaveLength(64);
  expect(await streams.find(({ ok }) => !ok).text()).toContain('64 streams open');
  const get = () => fetch(http.mcp, { headers: { ...JSON_HEADERS, ...session } });
  expect((await get()).status).toBe(429);
  expect((await open('bob')).status).toBe(200);
  expect(await http.echo('reader')).toStartWith('200');
  leave.abort();
  await until(async () => (await get()).ok);
});

test.each(REVISIONS)('a reply counts until it is read or its client leaves, on %s', async (revision) => {
  await using http = await shared();
  const { headers, body } =
    revision < '2026'
      ? {
          headers: { ...JSON_HEADERS, ...(await http.session('reader')) },
          body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'flood' } }),
        }
      : toolCall('flood', {}, as('reader'));
  const ask = () => http.raw({ ...headers, 'content-length': body.length }, body);
  const answers = async (status) => until(async () => (await http.echo('reader')).startsWith(status));
  const impatient = ask();
  await until(() => http.signals.length > 0);
  impatient.destroy();
  http.release();
  await answers('200');
  for (const ending of ['resume', 'destroy']) {
    const socket = ask();
    await answers('429');
    expect(await http.echo('bob')).toStartWith('200');
    socket[ending]();
    await answers('200');
  }
  const whole = await http.send('reader', { method: 'POST', headers, body });
  expect(JSON.parse(whole.slice(whole.indexOf('{'))).result.content[0].text.length).toBe(40 * MIB);
});

test.each(REVISIONS)('unread replies add up, though each is within the share, on %s', async (revision) => {
  await using http = await shared();
  const session = { ...JSON_HEADERS, ...(await http.session('reader')) };
  const sockets = [1, 2, 3, 4].map((id) => {
    const { headers, body } =
      revision < '2026'
        ? {
            headers: session,
            body: JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params: { name: 'gush' } }),
          }
        : toolCall('gush', {}, as('reader'));
    return http.raw({ ...headers, 'content-length': body.length }, body);
  });
  await until(() => http.signals.length === 4);
  http.release();
  await until(async () => (await http.echo('reader')).startsWith('429'));
  await Bun.sleep(200);
  expect(await http.echo('reader')).toStartWith('429');
  for (const socket of sockets) socket.resume();
  await until(async () => (await http.echo('reader')).startsWith('200'));
});

test("calls that wait for their turn do not start once their user's unread replies fill the share", async () => {
  let started = 0;
  const long = tool('long')
    .readOnly()
    .run(async () => {
      started += 1;
      await Bun.sleep(1);
      return 'x'.repeat(12 * MIB);
    });
  using home = temporaryFolder();
  await using app = await createHttpApp(serverOf(long), {
    url: 'http://localhost',
    tokens: TOKENS,
    stateHome: home.path,
  });
  const call = () => app.fetch(new Request('http://localhost/mcp', toolCall('long', {}, as('reader'))));
  const replies = await Promise.all(Array.from({ length: 20 }, call));
  expect(started).toBeLessThan(10);
  const texts = await Promise.all(replies.map((reply) => reply.text()));
  expect(texts.filter((text) => /unread replies.*Nothing changed/.test(text))).toHaveLength(20 - started);
  expect((await (await call()).text()).length).toBeGreaterThan(12 * MIB);
});

test('far beyond the share, a read that has started loses its result, and a change keeps it', async () => {
  const gates = [];
  const gated = () => new Promise((open) => gates.push(open));
  const server = serverOf(tool('read').readOnly().run(gated), tool('add').additive().run(gated));
  using home = temporaryFolder();
  await using app = await createHttpApp(server, {
    url: 'http://localhost',
    tokens: TOKENS,
    stateHome: home.path,
  });
  const calls = [];
  for (const name of ['read', 'read', 'read', 'add']) {
    calls.push(app.fetch(new Request('http://localhost/mcp', toolCall(name, {}, as('alice')))));
    await until(() => gates.length === calls.length);
  }
  const replies = [];
  for (const [index, result] of ['x'.repeat(33 * MIB), 'x'.repeat(33 * MIB), 'found', 'added'].entries()) {
    gates[index](result);
    replies.push(await calls[index]);
    await Bun.sleep(10);
  }
  const [first, second, dropped, change] = await Promise.all(replies.map((reply) => reply.text()));
  expect(Math.min(first.length, second.length)).toBeGreaterThan(33 * MIB);
  expect(dropped).toContain('unread replies');
  expect(change).toContain('added');
});
