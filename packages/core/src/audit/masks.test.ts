import { expect, test } from 'bun:test';
import * as fc from 'fast-check';
import * as z from 'zod';
import { cupboard, serverOf } from '../fixtures/servers.ts';
import { tool } from '../index.ts';
import { openState } from '../server/state.ts';
import { connect } from '../testing/index.ts';
import { hideUrlPasswords } from '../text/secrets.ts';
import { wrapLines } from '../text/wrap.ts';

const mask = () => (text) => text.replace(/key_\w{12}/g, '[key]');
const typed = { via: 'terminal', by: 'root', reason: 'with key_QQQQQQQQQQQQ' } as const;

test.each([
  [['approve'], 'deleted'],
  [['reject'], 'Rejected by root: with [key]'],
  [['approve', 'reject'], 'Rejected by root: with [key]'],
])(
  "a process with none of the server's code can %p, and the server masks the reason",
  async (steps, said) => {
    using box = cupboard();
    const { stateHome } = box;
    await using client = await connect(box.server, { stateHome, behaviour: 'cannot-ask' });
    client.host.maskAudit(mask);
    const { plan } = (await client.call('empty', { shelf: 'top' })).outcome;
    const { approvals, services, close } = openState(serverOf(), { stateHome });
    for (const step of steps) await approvals[step](await approvals.find(plan), typed);
    // A server with other options may have other secrets.
    await using other = await connect(
      { ...box.server, options: { n: z.int() } },
      { stateHome, options: { n: 1 } },
    );
    other.host.maskSecret('something else');
    await other.call('empty', { plan });
    expect((await client.call('empty', { plan })).text).toContain(said);
    const trail = await client.audit();
    expect(JSON.stringify([trail, await services.plans.find(plan)])).not.toContain('QQ');
    expect(trail.filter(({ outcome }) => outcome === 'reason')).toMatchObject(
      steps.map(() => ({ plan, approver: 'root', reason: 'with [key]' })),
    );
    await close();
  },
);

test('where a server has no secrets, the reason is on the line of the decision', async () => {
  using box = cupboard();
  await using client = await connect(box.server, { stateHome: box.stateHome, behaviour: 'cannot-ask' });
  const { plan } = (await client.call('empty', { shelf: 'top' })).outcome;
  const { approvals, close } = openState(serverOf(), { stateHome: box.stateHome });
  await approvals.reject(await approvals.find(plan), typed).finally(close);
  expect((await client.audit()).at(-1)).toMatchObject({ outcome: 'rejected', reason: typed.reason });
});

test.each(['postgres://app:QQQQQQQQQQQQ@db/app', 'key_QQQQQQQQQQQQ'])(
  'the general question lets no piece of %s into the trail',
  async (secret) => {
    const run = tool('run')
      .destructive()
      .input({ to: z.string() })
      .run(() => 'ran');
    await using client = await connect(serverOf(run), { behaviour: 'cannot-ask' });
    client.host.maskAudit(mask);
    for (let pad = 30; pad < 72; pad += 4)
      await client.call('run', { to: `${'-'.repeat(pad)}${secret}${'-'.repeat(40)}` });
    const trail = await client.audit();
    expect(trail).toHaveLength(11);
    expect(JSON.stringify(trail)).not.toContain('Q');
  },
);

test('wrapping loses no character, and leaves every password to be found', () => {
  const filler = fc.string({
    unit: fc.constantFrom('x', 'xxxxxxx', ' ', '-', '語'),
    maxLength: 60,
    size: 'max',
  });
  const url = fc.constantFrom('postgres://app:QQQQQQQQ@db/a', 'https://db/a?password=QQQQQQQQ&b');
  fc.assert(
    fc.property(fc.array(fc.tuple(filler, url), { maxLength: 3 }), (parts) => {
      const text = parts.flat().join('');
      const lines = wrapLines(text, 72, { trim: false });
      expect(lines.join('')).toBe(text);
      expect(hideUrlPasswords(lines.join('\n'))).not.toContain('Q');
    }),
    { seed: 1, numRuns: 500 },
  );
});
