import { expect, test } from 'bun:test';
import * as z from 'zod';
import { served, TOKENS } from '../fixtures/http.ts';
import { serverOf } from '../fixtures/servers.ts';
import { tool } from '../index.ts';

test.each(['admit', 'granted'])('%s refuses a read-only token a call that has targets', async (first) => {
  const ran = [];
  const snap = tool('snap')
    .readOnly()
    .input({ file: z.string().optional() })
    .gated(async ({ file }, { gate, user }) => {
      const action = { targets: file ? [file] : undefined };
      const permit =
        first === 'admit' ? await gate.admit(action, { waive: 'Fine.' }) : await gate.granted(action);
      const work = () => ({ content: [{ type: 'text', text: `${ran.push([user.name, file])}` }] });
      return permit ? permit.run(work) : work();
    });
  await using http = await served(serverOf(snap), { tokens: TOKENS });
  const [reader, writer] = await Promise.all(['reader', 'alice'].map((user) => http.client({ user })));
  expect(await reader.call('snap', { file: '/a' })).toMatchObject({
    outcome: { status: 'forbidden' },
    text: expect.stringContaining('your token may only read'),
  });
  await reader.call('snap');
  await writer.call('snap', { file: '/a' });
  expect(ran).toEqual([
    ['reader', undefined],
    ['alice', '/a'],
  ]);
});
