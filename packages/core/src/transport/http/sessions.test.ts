import { afterEach, expect, jest, test } from 'bun:test';
import { INITIALIZE, JSON_HEADERS } from '../../fixtures/http.ts';
import { serverOf } from '../../fixtures/servers.ts';
import { resource, tool } from '../../index.ts';
import { start } from '../../server/start.ts';
import { Sessions } from './sessions.ts';

afterEach(() => jest.useRealTimers());

async function sessionsWith(limits, server = serverOf(resource('note://one').read(() => ''))) {
  const runtime = await start(server);
  const sessions = new Sessions(runtime, { total: 3, perUser: 2, idleMs: 60_000, ...limits });
  const send = (user, method, body?, id?, headers?) =>
    sessions.serve(
      new Request('http://localhost/mcp', {
        method,
        headers: { ...JSON_HEADERS, ...(id && { 'mcp-session-id': id }), ...headers },
      }),
      body,
      { token: '', clientId: user, scopes: [], extra: { caller: { user: { name: user } } } },
    );
  const finished = async (pending) => {
    const response = await pending;
    await response.text();
    return response;
  };
  return {
    send,
    /** Each live session listens for changes. */
    live: () => runtime.registry.listeners.size,
    begin: async (user) => {
      const response = await finished(send(user, 'POST', INITIALIZE));
      return response.headers.get('mcp-session-id') ?? response.status;
    },
    ping: async (user, id) =>
      (await finished(send(user, 'POST', { jsonrpc: '2.0', id: 1, method: 'ping' }, id))).status,
    [Symbol.asyncDispose]: () => sessions.close().then(runtime.close),
  };
}

test('a session is for its user alone, who can end it', async () => {
  await using sessions = await sessionsWith({});
  const id = await sessions.begin('alice');
  expect(await sessions.ping('bob', id)).toBe(404);
  for (const method of ['GET', 'DELETE'])
    expect((await sessions.send('bob', method, undefined, id)).status).toBe(404);
  expect(await sessions.ping('alice', id)).toBe(200);
  expect(await sessions.ping('alice', undefined)).toBe(400);
  await sessions.send('alice', 'DELETE', undefined, id);
  expect([await sessions.ping('alice', id), sessions.live()]).toEqual([404, 0]);
});

test('at a cap the longest-idle session gives way, and one in use never does', async () => {
  await using sessions = await sessionsWith({});
  const [bobs, first, second] = [
    await sessions.begin('bob'),
    await sessions.begin('alice'),
    await sessions.begin('alice'),
  ];
  await sessions.ping('alice', first);
  const third = await sessions.begin('alice');
  expect([await sessions.ping('alice', second), await sessions.ping('bob', bobs)]).toEqual([404, 200]);
  for (const id of [first, third]) await sessions.send('alice', 'GET', undefined, id);
  expect(await sessions.begin('alice')).toBe(429);
  await sessions.send('bob', 'GET', undefined, bobs);
  expect([await sessions.begin('carol'), sessions.live()]).toEqual([429, 3]);
});

test('a session expires once nothing of it is open', async () => {
  await using sessions = await sessionsWith({ idleMs: 1000 });
  jest.useFakeTimers();
  const liveAfter = async (ms) => {
    await new Promise(setImmediate);
    jest.advanceTimersByTime(ms);
    await new Promise(setImmediate);
    return sessions.live();
  };
  const listening = await sessions.begin('alice');
  const stream = await sessions.send('alice', 'GET', undefined, listening);
  const idle = await sessions.begin('alice');
  expect([await liveAfter(999), await liveAfter(1)]).toEqual([2, 1]);
  expect([await sessions.ping('alice', idle), await sessions.ping('alice', listening)]).toEqual([404, 200]);
  await stream.body.cancel();
  expect([await liveAfter(999), await liveAfter(1)]).toEqual([1, 0]);
});

test('a call that answers at once is plain JSON, and one that says more first is a stream', async () => {
  const chatty = tool('t')
    .readOnly()
    .run((_args, ctx) => {
      ctx.progress(1);
      return 'Done.';
    });
  await using sessions = await sessionsWith({}, serverOf(chatty));
  const id = await sessions.begin('alice');
  await sessions.ping('alice', id);
  const call = (_meta) =>
    sessions.send(
      'alice',
      'POST',
      { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 't', _meta } },
      id,
    );
  jest.useFakeTimers();
  expect((await (await call({})).json()).result.content[0].text).toBe('Done.');
  expect(await (await call({ progressToken: 1 })).text()).toMatch(/event: .*progress.*event: .*Done\./s);
});

async function slowCalls() {
  const gate = Promise.withResolvers();
  const slow = tool('slow')
    .readOnly()
    .run(() => gate.promise);
  const sessions = await sessionsWith({}, serverOf(slow));
  const id = await sessions.begin('alice');
  await sessions.ping('alice', id);
  const post = (body, headers?) => sessions.send('alice', 'POST', { jsonrpc: '2.0', ...body }, id, headers);
  return {
    ...sessions,
    post,
    call: (headers?) => post({ id: 7, method: 'tools/call', params: { name: 'slow' } }, headers),
    finish: () => gate.resolve('Done.'),
    end: () => sessions.send('alice', 'DELETE', undefined, id),
  };
}

test('a slow call is a stream with a heartbeat, and keeps its id to itself', async () => {
  await using sessions = await slowCalls();
  jest.useFakeTimers();
  const pending = sessions.call();
  await new Promise(setImmediate);
  jest.advanceTimersByTime(11_000);
  const first = await pending;
  expect((await sessions.call()).status).toBe(400);
  sessions.finish();
  expect(await first.text()).toMatch(/^(: alive\n\n){3}event: message\ndata: .*Done\..*\n\n$/);
});

test.each([
  ['cancelled', (sessions) => sessions.post({ method: 'notifications/cancelled', params: { requestId: 7 } })],
  ['in a session that ends', (sessions) => sessions.end()],
])('a call that is %s ends with no result', async (_case, stop) => {
  await using sessions = await slowCalls();
  const response = await sessions.call();
  await stop(sessions);
  sessions.finish();
  expect(await response.text()).not.toContain('data:');
});

test('each call is checked, though the ones before it were in order', async () => {
  await using sessions = await slowCalls();
  const statuses = [
    await sessions.call({ accept: 'text/html' }),
    await sessions.call({ 'content-type': 'text/plain' }),
    await sessions.call({ 'mcp-protocol-version': '1999-01-01' }),
    await sessions.post({ id: {}, method: 'tools/call', params: { name: 'slow' } }),
  ].map(({ status }) => status);
  expect(statuses).toEqual([406, 415, 400, 400]);
});
