import { expect, test } from 'bun:test';
import { spawn } from '@askfirst/core/testing';
import { SHELF, shell } from './fixtures/shell.ts';

const request = (id, method, params = {}) => JSON.stringify({ jsonrpc: '2.0', id, method, params });
const initialize = request(0, 'initialize', {
  protocolVersion: '2025-11-25',
  capabilities: {},
  clientInfo: { name: 't', version: '1' },
});

async function pipe(lines, args = []) {
  using sh = shell();
  const { stdout, ...rest } = await sh.run(args, { stdin: [initialize, ...lines].join('\n') });
  return {
    ...rest,
    replies: stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  };
}

test('only protocol reaches stdout, and closing stdin ends the process despite its timer', async () => {
  const { replies, stderr, code } = await pipe([request(1, 'tools/call', { name: 'noisy' })]);
  expect(replies.every(({ jsonrpc }) => jsonrpc === '2.0')).toBe(true);
  expect(replies.find(({ id }) => id === 1).result.content[0].text).toContain('red');
  for (const way of ['setting up', 'by console', 'by stream', 'by Bun', 'by descriptor', 'by child'])
    expect(stderr).toContain(way);
  expect(code).toBe(0);
});

test('malformed and oversized lines are answered, and the connection goes on', async () => {
  const bad = ['{"jsonrpc":', '', '[1]', '{"id":7,"method":"ping"}', `"${'x'.repeat(17 * 2 ** 20)}"`];
  const { replies } = await pipe([...bad, `${request(1, 'ping')}\r`]);
  expect(replies.filter(({ error }) => error).map(({ id, error }) => [id, error.code])).toEqual([
    [null, -32700],
    [null, -32600],
    [7, -32600],
    [null, -32600],
  ]);
  expect(replies.find(({ id }) => id === 1).result).toEqual({});
});

test('a call that is nested too deeply is in the trail', async () => {
  using sh = shell();
  const names = JSON.parse(`${'['.repeat(100)}${']'.repeat(100)}`);
  await sh.run([], {
    stdin: [initialize, request(1, 'tools/call', { name: 'echo', arguments: { names } })].join('\n'),
  });
  expect((await sh.run(['audit'])).stdout).toMatch(/echo.*refused|refused.*echo/);
});

test('--debug traces both directions to stderr', async () => {
  const { stderr } = await pipe([request(1, 'ping')], ['--debug']);
  expect(stderr).toMatch(/^<- .*"ping"/m);
  expect(stderr).toMatch(/^-> .*"id":1/m);
});

test.each(['2026-07-28', '2025-11-25'] as const)('a real client is served on %s', async (revision) => {
  await using client = await spawn(SHELF, { revision });
  const names = ['é😀'.repeat(100_000)];
  expect((await client.call('echo', { names })).structuredContent).toEqual({ got: { names } });
});

test('closing stdin ends a server whose setup never finishes', async () => {
  using sh = shell();
  expect((await sh.run(['--max-items', '0'])).code).toBe(0);
});

test('a slow reader still gets every reply after stdin has closed', async () => {
  const names = ['x'.repeat(200_000)];
  const calls = [1, 2, 3].map((id) => request(id, 'tools/call', { name: 'echo', arguments: { names } }));
  const input = Buffer.from([initialize, ...calls].join('\n'));
  // A real shell's pipe, because Bun would read the replies at once.
  const reader = Bun.spawn(['sh', '-c', '"$0" "$1" | (sleep 3; cat)', process.execPath, SHELF], {
    stdin: input,
    stderr: 'ignore',
  });
  const replies = (await reader.stdout.text())
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(replies.filter(({ result }) => result.structuredContent?.got.names[0] === names[0])).toHaveLength(3);
});
