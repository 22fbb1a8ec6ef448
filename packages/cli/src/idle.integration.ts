import { expect, test } from 'bun:test';
import { defineServer, tool } from '@askfirst/core';
import { createHttpApp } from '@askfirst/core/http';
import { round } from './fixtures/office.ts';

// Bun's sockets keep their own time, so this cannot run on a fake clock.
test('a quiet call outlasts the idle timeout of the server that mounts the app', async () => {
  const slow = tool('slow')
    .readOnly()
    .run(() => Bun.sleep(13_000).then(() => 'finished'));
  const server = defineServer({ name: 'quiet', version: '1.0.0', setup: () => ({ tools: [slow] }) });
  await using mounted = await createHttpApp(server, { url: 'http://127.0.0.1', anyLocalUser: true });
  // Bun's default: a connection that is silent for 10 s is cut.
  await using own = Bun.serve({ hostname: '127.0.0.1', port: 0, fetch: mounted.app.fetch });
  const url = `${own.url}mcp`;
  const post = (method, params, headers = {}) =>
    fetch(url, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
        ...headers,
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: method, method, params }),
    });
  const { headers } = await post('initialize', {
    protocolVersion: '2025-11-25',
    capabilities: {},
    clientInfo: { name: 'test', version: '0' },
  });
  const [stateless, inSession] = await Promise.all([
    round(url, 'slow'),
    post('tools/call', { name: 'slow' }, { 'mcp-session-id': headers.get('mcp-session-id') }).then((reply) =>
      reply.text(),
    ),
  ]);
  expect([stateless.text, inSession]).toEqual(['finished', expect.stringMatching(/^data: .*finished/m)]);
});
