import { expect, test } from 'bun:test';
import { bearer, served, TOKENS, tokenOf, toolCall } from '../fixtures/http.ts';
import { REVISIONS, serverOf } from '../fixtures/servers.ts';
import { tool } from '../index.ts';
import { connect } from '../testing/index.ts';

const tell = (_args, { request }) =>
  JSON.stringify(request ? { id: request.id, meta: request.meta, headers: request.headers.toJSON() } : null);

test.each(REVISIONS)("on %s a handler sees its request's id and _meta", async (revision) => {
  await using client = await connect(serverOf(tool('t').additive().run(tell)), { revision });
  const seen = JSON.parse((await client.call('t', {}, { meta: { 'example.com/ticket': 7 } })).text);
  expect(seen).toMatchObject({ id: expect.anything(), meta: { 'example.com/ticket': 7 } });
  expect(seen.headers).toEqual({});
});

test("over HTTP it sees the headers, but not the caller's credentials", async () => {
  await using http = await served(serverOf(tool('t').readOnly().run(tell)), { tokens: TOKENS });
  const headers = { ...bearer(tokenOf('alice')), cookie: 'a=b', 'x-tenant': 'acme' };
  const { result } = await (await fetch(http.mcp, toolCall('t', {}, headers))).json();
  expect(JSON.parse(result.content[0].text)).toMatchObject({ id: 1, headers: { 'x-tenant': 'acme' } });
  expect(result.content[0].text).not.toMatch(/alice|a=b/);
  const older = await http.client({ user: 'alice', revision: '2025-11-25' });
  const seen = Object.keys(JSON.parse((await older.call('t')).text).headers);
  expect(seen.filter((name) => /^(authorization|mcp-)/.test(name))).toEqual(['mcp-protocol-version']);
});

test('a job has no request', async () => {
  await using client = await connect(serverOf(tool('t').readOnly().task().run(tell)), { tasks: true });
  expect((await (await client.call('t')).task.result()).text).toBe('null');
});

const IMAGE = { type: 'image', mimeType: 'image/png', data: 'AAAA' };
const sampling = (messages) =>
  serverOf(
    tool('t')
      .readOnly()
      .run(async (_args, ctx) => (await ctx.sample(messages, { maxTokens: 9 })).value),
  );

test.each([...REVISIONS, '2025-03-26'])(
  'on %s sampling takes several messages, with images',
  async (revision) => {
    const server = sampling([
      { role: 'user', content: ['What is this?', IMAGE] },
      { role: 'assistant', content: 'A' },
    ]);
    await using client = await connect(server, { revision, sampling: (_text, sent) => JSON.stringify(sent) });
    expect(JSON.parse((await client.call('t')).text)).toEqual([
      { role: 'user', content: { type: 'text', text: 'What is this?' } },
      { role: 'user', content: IMAGE },
      { role: 'assistant', content: { type: 'text', text: 'A' } },
    ]);
  },
);

test.each([[[]], [[{ role: 'system', content: 'a' }]], [[{ role: 'user' }]]])(
  'sampling refuses %j',
  async (messages) => {
    await using client = await connect(sampling(messages));
    expect((await client.call('t')).text).toContain('sample() takes one or more messages');
  },
);

test("a tool's icons are listed", async () => {
  const icon = { src: 'https://example.com/a.png', sizes: ['48x48'], theme: 'dark' };
  await using client = await connect(serverOf(tool('t').icons(icon).readOnly().run(tell)));
  expect((await client.tools())[0].icons).toEqual([icon]);
});
