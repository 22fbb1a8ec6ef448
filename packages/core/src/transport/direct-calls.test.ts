import { describe, expect, test } from 'bun:test';
import { serverOf } from '../fixtures/servers.ts';
import { tool } from '../index.ts';
import { start } from '../server/start.ts';
import { temporaryFolder } from '../testing/index.ts';
import { serveLinked } from './connection.ts';

const GREETING = {
  protocolVersion: '2025-11-25',
  capabilities: { elicitation: {} },
  clientInfo: { name: 'test', version: '1' },
};

const verbatim = (name, handler) =>
  tool(name)
    .verbatim({ inputSchema: { type: 'object' } })
    .readOnly()
    .gated(handler);

// With tracing, calls take the SDK's own way to their handler. Both ways must answer alike.
describe.each([
  ['directly', undefined],
  ["through the SDK's dispatch", { note() {} }],
])('a 2025 call that is served %s', (_way, tracing) => {
  /** A client that has sent its greeting, and has not waited for the answer. */
  async function client(...tools) {
    const home = temporaryFolder();
    const runtime = await start(serverOf(...tools), { stateHome: home.path });
    const transport = serveLinked(Object.create(runtime, { tracing: { value: tracing } }));
    const heard = [];
    transport.onmessage = (message) => heard.push(message);
    await transport.start();
    const send = (message) => void transport.send({ jsonrpc: '2.0', ...message });
    async function ask(id, method, params) {
      send({ id, method, params });
      for (; ; await Bun.sleep(1)) {
        const reply = heard.find((message) => message.id === id && !message.method);
        if (reply) return reply;
      }
    }
    send({ id: 'greeting', method: 'initialize', params: GREETING });
    return {
      heard,
      send,
      ask,
      close: () => transport.close(),
      async [Symbol.asyncDispose]() {
        await transport.close();
        await runtime.close();
        home[Symbol.dispose]();
      },
    };
  }

  /** A tool that ends when it is aborted. */
  function waiting() {
    const [begun, aborted] = [Promise.withResolvers(), Promise.withResolvers()];
    const wait = tool('wait')
      .readOnly()
      .run((_args, { signal }) => {
        signal.addEventListener('abort', aborted.resolve);
        begun.resolve();
        return aborted.promise.then(() => 'Aborted.');
      });
    return { wait, begun: begun.promise, aborted: aborted.promise };
  }

  test('knows what the greeting just before it declared, and its own id and _meta', async () => {
    const look = verbatim('look', (_args, { client, request }) => ({
      content: [],
      structuredContent: { asks: 'elicitation' in client.capabilities, id: request.id, meta: request.meta },
    }));
    await using peer = await client(look);
    const { result } = await peer.ask(0, 'tools/call', { name: 'look', _meta: { a: 1 } });
    expect(result.structuredContent).toEqual({ asks: true, id: 0, meta: { a: 1 } });
  });

  test.each([
    [{}, 'name'],
    [{ name: 'look', arguments: [] }, 'arguments'],
    [{ name: 'other' }, 'Unknown tool'],
    [{ name: 'look', arguments: { content: [{ type: 'text' }] } }, 'Invalid tools/call result'],
    [{ name: 'look', arguments: { content: [], structuredContent: [] } }, 'Invalid tools/call result'],
  ])('gets an error for %j', async (params, said) => {
    await using peer = await client(verbatim('look', (args) => args));
    const { error } = await peer.ask(1, 'tools/call', params);
    expect(error).toMatchObject({ code: -32602, message: expect.stringContaining(said) });
  });

  test('logs at the level that the client has set', async () => {
    const talk = tool('talk')
      .readOnly()
      .run((_args, { log }) => {
        for (const level of ['info', 'warning', 'error']) log[level](level);
        return 'Said.';
      });
    await using peer = await client(talk);
    await peer.ask(1, 'tools/call', { name: 'talk' });
    await peer.ask(2, 'logging/setLevel', { level: 'warning' });
    await peer.ask(3, 'logging/setLevel', { level: 'loud' });
    await peer.ask(4, 'tools/call', { name: 'talk' });
    const logged = peer.heard.flatMap(({ params }) => params?.data ?? []);
    expect(logged).toEqual(['info', 'warning', 'error', 'warning', 'error']);
  });

  test('is aborted by its cancellation, and gets no reply', async () => {
    const { wait, begun, aborted } = waiting();
    await using peer = await client(wait);
    peer.send({ id: 1, method: 'tools/call', params: { name: 'wait' } });
    await begun;
    peer.send({ method: 'notifications/cancelled', params: { requestId: 1 } });
    await aborted;
    await peer.ask(2, 'ping');
    expect(peer.heard.map(({ id }) => id)).toEqual(['greeting', 2]);
  });

  test('is aborted when its client leaves', async () => {
    const { wait, begun, aborted } = waiting();
    await using peer = await client(wait);
    peer.send({ id: 1, method: 'tools/call', params: { name: 'wait' } });
    await begun;
    await peer.close();
    expect(await aborted).toMatchObject({ type: 'abort' });
  });
});
