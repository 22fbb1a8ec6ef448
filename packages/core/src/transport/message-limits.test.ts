import { expect, test } from 'bun:test';
import * as fc from 'fast-check';
import * as z from 'zod';
import { bearer, served, TOKENS, tokenOf, toolCall } from '../fixtures/http.ts';
import { serverOf } from '../fixtures/servers.ts';
import { tool } from '../index.ts';
import { connect } from '../testing/index.ts';
import { Envelope } from './message-limits.ts';

const nested = (depth) => JSON.parse(`${'{"a":'.repeat(depth)}0${'}'.repeat(depth)}`);
const server = serverOf(
  tool('take')
    .readOnly()
    .input({ value: z.looseObject({}) })
    .run(() => 'taken'),
);
const refused = (tool, limit) => ({ tool, outcome: 'refused', summary: expect.stringContaining(limit) });
const PAST = [
  ['at most 64 levels', nested(62)],
  ['at most 200000 JSON values', { list: Array(200_000).fill(0) }],
];

test.each(PAST)('HTTP refuses under the id of the call: %s', async (limit, value) => {
  await using http = await served(server);
  expect(await (await fetch(http.mcp, toolCall('take', { value }))).json()).toMatchObject({
    id: 1,
    error: { message: expect.stringContaining(limit) },
  });
  expect(await http.audit()).toMatchObject([refused('take', limit)]);
});

test('the line for a body that HTTP does not read names its sender', async () => {
  await using http = await served(server, { tokens: TOKENS });
  const response = await http.post({ text: 'x'.repeat(2 ** 22) }, bearer(tokenOf('alice')));
  expect(response.status).toBe(413);
  expect(await http.audit()).toMatchObject([{ ...refused('unknown', '4194304 bytes'), user: 'alice' }]);
});

test.each([...PAST, ['at most 16777216 bytes', { text: 'é'.repeat(2 ** 23) }]])(
  'a client in the same process is refused too: %s',
  async (limit, value) => {
    await using client = await connect(server);
    await expect(client.call('take', { value })).rejects.toThrow(limit);
    expect((await client.call('take', { value: nested(61) })).text).toBe('taken');
    expect(await client.audit()).toMatchObject([refused('take', limit)]);
  },
);

test("a message's own id is found wherever it stands, however the message is cut", () => {
  const text = fc.string({ unit: fc.constantFrom(...'"\\{}[],:é😀a') });
  const id = fc.oneof(fc.integer(), text);
  const fields = fc
    .tuple(id, fc.record({ id, text, more: fc.jsonValue() }))
    .chain(([own, params]) =>
      fc.shuffledSubarray(Object.entries({ id: own, method: 'x', params }), { minLength: 3 }),
    );
  fc.assert(
    fc.property(fields, fc.integer({ min: 1, max: 9 }), (entries, size) => {
      const message = Object.fromEntries(entries);
      const bytes = Buffer.from(JSON.stringify(message));
      const envelope = new Envelope();
      for (let at = 0; at < bytes.length; at += size) envelope.push(bytes.subarray(at, at + size));
      expect(envelope.read()).toEqual({ id: message.id, isAnswer: false });
    }),
    { seed: 1, numRuns: 300 },
  );
});
