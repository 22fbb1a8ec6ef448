import { expect, test } from 'bun:test';
import { until } from '../fixtures/http.ts';
import { StdioTransport } from './stdio-transport.ts';

/** A transport with nothing behind it, and what has passed it either way. */
function wired() {
  const { readable, writable } = new TransformStream();
  const input = writable.getWriter();
  const [heard, replies] = [[], []];
  const output = {
    write: (text) => replies.push(...Bun.JSONL.parse(text)),
    flush: () => 0,
  };
  const transport = new StdioTransport(readable, output);
  transport.onmessage = (message) => heard.push(message);
  const send = (...messages) =>
    input.write(
      Buffer.from(messages.map((each) => `${JSON.stringify({ jsonrpc: '2.0', ...each })}\n`).join('')),
    );
  return { transport, heard, replies, send };
}

const calls = (length, more = {}) =>
  Array.from({ length }, (_, id) => ({ id, method: 'tools/call', params: { name: 'x' }, ...more }));

test.each([{}, { id: 0 }])('beyond 256 calls like %j, only what ends them gets through', async (more) => {
  const { transport, heard, replies, send } = wired();
  await transport.start();
  const urgent = [
    { id: 'ping', method: 'ping' },
    { id: 'asked', result: { action: 'accept' } },
    { id: 'round', method: 'tools/call', params: { name: 'x', requestState: 'sealed' } },
    { method: 'notifications/cancelled', params: { requestId: 0 } },
  ];
  await send(...calls(300, more), ...urgent);
  await until(() => heard.length + replies.length === 304);
  expect(heard.slice(256)).toMatchObject(urgent);
  expect(replies).toHaveLength(44);
  expect(replies[0].error.message).toContain('256 calls');
  for (const id of ['ping', 'round']) await transport.send({ jsonrpc: '2.0', id, result: {} });
  await send({ id: 'next', method: 'tools/list' });
  await until(() => heard.at(-1).id === 'next');
});

test('large calls reach the limit sooner', async () => {
  const { transport, heard, replies, send } = wired();
  await transport.start();
  for (const call of calls(6, { params: { name: 'x'.repeat(15 * 2 ** 20) } })) await send(call);
  await until(() => heard.length + replies.length === 6);
  expect(replies).toMatchObject([{ id: 5, error: { code: -32000 } }]);
});

test('5,000 quick calls that are piped in before the server is ready are all served', async () => {
  const { transport, replies, send } = wired();
  transport.onmessage = ({ id }) => queueMicrotask(() => transport.send({ jsonrpc: '2.0', id, result: {} }));
  void send(...calls(5000));
  await Bun.sleep(250);
  await transport.start();
  await until(() => replies.length === 5000);
  expect(replies.filter(({ error }) => error)).toEqual([]);
});

test.each([
  ['at most 64 levels', JSON.parse(`${'['.repeat(1500)}${']'.repeat(1500)}`)],
  ['at most 200000 JSON values', Array(200_000).fill(0)],
  ['at most 16777216 bytes', 'x'.repeat(17 * 2 ** 20)],
])('a message past a limit fails whoever waits on it, under its own id: %s', async (limit, value) => {
  const { transport, heard, replies, send } = wired();
  await transport.start();
  await send({ method: 'tools/call', params: { id: 'inner', value }, id: 'call' });
  await send({ result: { value }, id: 'question' }, { id: 'next', method: 'ping' });
  await until(() => heard.length + replies.length === 3);
  const error = { code: -32600, message: expect.stringContaining(limit) };
  expect([replies, heard]).toMatchObject([
    [{ id: 'call', error }],
    [{ id: 'question', error }, { id: 'next' }],
  ]);
});
