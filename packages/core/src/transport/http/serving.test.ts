import { afterEach, describe, expect, jest, test } from 'bun:test';
import { Hono } from 'hono';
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
import { resource, tool } from '../../index.ts';
import { accept } from '../../testing/index.ts';

afterEach(() => jest.useRealTimers());

const echo = tool('echo')
  .readOnly()
  .input({ text: z.string().default('') })
  .run(({ text }) => text);

/** A tool that answers when it is let go. */
function held() {
  const gate = Promise.withResolvers<string>();
  const signals = [];
  const hold = tool('hold')
    .readOnly()
    .run((_args, ctx) => {
      signals.push(ctx.signal);
      return gate.promise;
    });
  return { server: serverOf(hold, echo), signals, release: () => gate.resolve('finished') };
}

describe.each(REVISIONS)('HTTP on %s', (revision) => {
  test('asks, confirms and applies', async () => {
    using box = cupboard();
    await using http = await served(box.server);
    const client = await http.client({
      revision,
      answers: [accept({ shelf: 'top' }), accept({ confirm: true })],
    });
    expect((await client.call('empty')).structuredContent).toEqual({ status: 'deleted', count: 2 });
    expect(box.files()).toEqual([]);
  });

  test.each(['unsubscribes', 'leaves'])('a watch runs until its subscriber %s', async (ending) => {
    const watchers = new Set<() => void>();
    const clock = resource('clock://now')
      .watch((_params, changed) => {
        watchers.add(changed);
        return () => watchers.delete(changed);
      })
      .read(() => 'noon');
    await using http = await served(serverOf(clock));
    const client = await http.client({ revision });
    const unsubscribe = await client.subscribe('clock://now');
    await until(() => {
      for (const changed of watchers) changed();
      return client.updates.length > 0;
    });
    expect(client.updates[0]).toBe('clock://now');
    if (ending === 'unsubscribes') await unsubscribe();
    else await client.close();
    // A 2025 session outlives its connections, until it expires or the server stops.
    if (ending === 'leaves' && revision < '2026') await http.listener.close();
    await until(() => watchers.size === 0);
  });

  test('cancelling aborts the handler, and does not hold up a stop', async () => {
    const { server, signals } = held();
    await using http = await served(server);
    const cancel = new AbortController();
    const call = (await http.client({ revision }))
      .call('hold', {}, { signal: cancel.signal })
      .catch(() => 'cancelled');
    await until(() => signals.length > 0);
    cancel.abort();
    expect(await call).toBe('cancelled');
    await until(() => signals[0].aborted);
    await http.listener.close();
  });

  test('a stop refuses new calls and lets one in flight finish', async () => {
    const { server, signals, release } = held();
    await using http = await served(server);
    const call = (await http.client({ revision })).call('hold');
    await until(() => signals.length > 0);
    const closed = http.listener.close();
    expect((await fetch(`${http.listener.address}/healthz`)).status).toBe(503);
    expect((await fetch(http.mcp, toolCall('echo'))).status).toBe(503);
    expect(signals[0].aborted).toBe(false);
    release();
    expect((await call).text).toBe('finished');
    await closed;
  });
});

test('a 2025 client can still answer its question during a stop', async () => {
  using box = cupboard();
  await using http = await served(box.server);
  const stopThenAccept = () => {
    void http.listener.close();
    return accept({ confirm: true });
  };
  const client = await http.client({ revision: '2025-11-25', answers: [stopThenAccept] });
  expect((await client.call('empty', { shelf: 'top' })).isError).toBe(false);
});

test.each(REVISIONS)(
  'a quiet call to a mounted app sends a sign of life every 5 s on %s',
  async (revision) => {
    const { server, signals, release } = held();
    await using mounted = await createHttpApp(server, { url: 'http://localhost/tools', anyLocalUser: true });
    const own = new Hono().route('/tools', mounted.app);
    const post = (body, headers = {}) =>
      own.request('/tools/mcp', {
        method: 'POST',
        headers: { ...JSON_HEADERS, ...headers },
        body: JSON.stringify(body),
      });
    const session = { 'mcp-session-id': (await post(INITIALIZE)).headers.get('mcp-session-id') };
    jest.useFakeTimers();
    const response =
      revision === '2026-07-28'
        ? own.request('/tools/mcp', toolCall('hold'))
        : post({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'hold' } }, session);
    let heard = '';
    const ended = (async () => {
      for await (const chunk of (await response).body) heard += Buffer.from(chunk);
    })();
    while (signals.length === 0) await new Promise(setImmediate);
    try {
      for (let beat = 0; beat < 24; beat += 1) {
        heard = '';
        jest.advanceTimersByTime(5000);
        await new Promise(setImmediate);
        expect(heard).toStartWith(':');
      }
    } finally {
      release();
    }
    await ended;
    expect(heard).toMatch(/^data: .*finished/m);
  },
);

test.each([
  [{ host: 'localhost:1' }, 200],
  [{ host: '[::1]' }, 200],
  [{ host: 'rebound.example' }, 403],
  [{ host: '127.0.0.1.rebound.example' }, 403],
  [{ origin: 'https://elsewhere.example' }, 403],
  [{ origin: 'http://127.0.0.1:1' }, 403],
  [{ origin: 'null' }, 403],
  [{ origin: 'https://console.example' }, 200],
  [{ 'content-type': 'text/plain' }, 415],
])('%j gets %d', async (headers, status) => {
  await using http = await served(serverOf(echo), { allowOrigins: ['https://console.example/'] });
  const response = await fetch(http.mcp, toolCall('echo', {}, headers));
  expect(response.status).toBe(status);
  expect(response.headers.has('access-control-allow-origin')).toBe(
    headers.origin === 'https://console.example',
  );
  expect((await http.post(INITIALIZE, headers)).status).toBe(status);
});

test('each message of a batch counts against the rate limit', async () => {
  await using http = await served(serverOf(echo), { rateLimit: 5 });
  const session = { 'mcp-session-id': (await http.post(INITIALIZE)).headers.get('mcp-session-id') };
  const pings = (length) => Array.from({ length }, (_, id) => ({ jsonrpc: '2.0', id, method: 'ping' }));
  expect((await http.post(pings(3), session)).status).toBe(200);
  expect((await http.post(pings(11), session)).status).toBe(429);
});

test('too much, too deep and not JSON are refused, and brackets in text are not nesting', async () => {
  await using http = await served(serverOf(echo));
  const send = async (body) => {
    const response = await fetch(http.mcp, { ...toolCall('echo'), body });
    return `${response.status} ${(await response.json()).error?.message}`;
  };
  const large = toolCall('echo', { text: 'x'.repeat(4 * 2 ** 20) }).body;
  expect(await send(large)).toStartWith('413 A request may be at most 4194304 bytes');
  const chunked = (async function* () {
    yield large;
  })();
  expect(await send(chunked)).toStartWith('413 A request may be at most');
  expect(await send('['.repeat(1e6))).toStartWith('400 A message may nest at most 64');
  expect(await send('{"a":'.repeat(65))).toStartWith('400 A message may nest');
  for (const body of ['', '{', '\0']) expect(await send(body)).toStartWith('400 The body is not JSON');
  for (const body of ['null', '7', '[]', '{}']) expect(await send(body)).toStartWith('400 ');
  expect(await send(toolCall('echo', { text: '\\"[{'.repeat(200) }).body)).toBe('200 undefined');
  expect((await fetch(http.mcp)).status).toBe(405);
});

test("one user's flood is refused, and does not touch another's calls", async () => {
  await using http = await served(serverOf(echo), { tokens: TOKENS, rateLimit: 1 });
  const as = (user) => fetch(http.mcp, toolCall('echo', {}, bearer(tokenOf(user))));
  const flood = await Promise.all(Array.from({ length: 30 }, () => as('alice')));
  const refused = flood.filter(({ status }) => status === 429);
  expect(refused.length).toBeWithin(15, 29);
  expect(refused[0].headers.get('retry-after')).toBe('1');
  expect((await as('bob')).status).toBe(200);
  await until(async () => (await as('alice')).ok);
});

test.each([
  [{ region: 'eu' }, 'eu', 200],
  [{ region: 'é' }, '=?base64?w6k=?=', 200],
  [{}, undefined, 200],
  [{ region: 'eu' }, 'us', 400],
  [{ region: 'eu' }, undefined, 400],
  [{ region: 'é' }, '=?base64?w6k?=', 400],
  [{}, 'eu', 400],
])('x-mcp-header: %j with %p gets %d', async (args, header, status) => {
  const region = z.string().meta({ 'x-mcp-header': 'Region' }).optional();
  await using http = await served(
    serverOf(
      tool('route')
        .readOnly()
        .input({ region })
        .run(() => 'ok'),
    ),
  );
  const response = await fetch(http.mcp, toolCall('route', args, header && { 'mcp-param-region': header }));
  expect([response.status, (await response.json()).error?.code]).toEqual([
    status,
    status === 400 ? -32020 : undefined,
  ]);
});

test('an x-mcp-header that clients would reject fails at start', async () => {
  const size = z.number().meta({ 'x-mcp-header': 'Size' });
  const server = serverOf(
    tool('route')
      .readOnly()
      .input({ size })
      .run(() => 'ok'),
  );
  await expect(createHttpApp(server, { url: 'http://localhost' })).rejects.toThrow('x-mcp-header on "size"');
});
