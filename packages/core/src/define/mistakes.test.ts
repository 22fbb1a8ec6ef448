import { expect, test } from 'bun:test';
import * as z from 'zod';
import { serverOf } from '../fixtures/servers.ts';
import { defineServer, resource, tool } from '../index.ts';
import { connect } from '../testing/index.ts';

const ok = () => 'ok';
const taking = (fields) => tool('t').readOnly().input(fields);

test.each([
  ['tool t: state its effect', () => tool('t').run(ok)],
  ['.input(): This step comes before .plan()', () => tool('t').destructive().plan(ok).input({})],
  ['ends in .apply()', () => tool('t').destructive().confirm(ok).run(ok)],
  ['.confirm(): The order is', () => tool('t').destructive().confirm(ok).confirm(ok)],
  ['.review(): The order is', () => tool('t').destructive().plan(ok).confirm(ok).review(ok)],
  ['.undo(): a tool has it at most once', () => tool('t').additive().undo(ok).undo(ok)],
  ['.allow(): .run() or .apply() ends a tool', () => taking({}).run(ok).allow(ok)],
  ['.confirm(): it takes one function.', () => tool('t').destructive().confirm('Sure?')],
  ['Terms such as secondPerson go in', () => tool('t').destructive().confirm(ok, { secondPerson: true })],
  ['Terms such as secondPerson go in', () => tool('t').destructive().run(ok, { secondPerson: true })],
  ['Did you mean "sampling"?', () => taking({}).requires('samplng')],
  ['A tool with neither ends in .run()', () => tool('t').destructive().apply(ok)],
  ['.undo() is for a tool that makes its change', () => taking({}).undo(ok).run(ok)],
  ['"30" is not a duration', () => taking({}).timeout(30)],
  ['from 1ms to 24d', () => taking({}).timeout('1y')],
  ['an icon is { src }', () => taking({}).icons({ src: 'javascript:void 0' })],
  ['tool a b: a name is', () => tool('a b').readOnly().run(ok)],
  ['tool t: "x" has no type', () => taking({ x: z.unknown() }).run(ok)],
  ['tool t: Date cannot be represented', () => taking({ x: z.date() }).run(ok)],
  [
    'tool t: a form cannot show "x"',
    () =>
      taking({ x: z.object({}) })
        .askIfMissing('x', '?')
        .run(ok),
  ],
  ['asks for a secret', () => taking({ apiKey: z.string() }).askIfMissing('apiKey', '?').run(ok)],
  [
    '"x" has a default',
    () =>
      taking({ x: z.string().default('') })
        .askIfMissing('x', '?')
        .run(ok),
  ],
  ['names no argument', () => taking({}).askIfMissing('x', '?').run(ok)],
  ['already takes "plan"', () => taking({ plan: z.string() }).destructive().run(ok)],
  ['only a .destructive() tool', () => taking({}).plan(ok).apply(ok)],
  ['Shorten it', () => taking({}).describe('x'.repeat(5000)).run(ok)],
  ['.params() names "b"', () => resource('a://{a}').params({ b: z.int() }).read(ok)],
  [
    '.complete() names "b"',
    () =>
      resource('a://{a}')
        .complete({ b: () => [] })
        .read(ok),
  ],
  ['also a command and a folder', () => defineServer({ name: '../x', version: '1', setup: () => ({}) })],
])('definition fails with: %s', (advice, define) => {
  expect(define).toThrow(advice);
});

test('a duplicate name fails at start', async () => {
  await expect(connect(serverOf(taking({}).run(ok), taking({}).run(ok)))).rejects.toThrow(
    'two tools named t',
  );
});

test('a builder is a value that later steps leave alone', async () => {
  const base = taking({ a: z.string() });
  base.input({ b: z.string() }).destructive();
  await using client = await connect(serverOf(base.run(ok)));
  expect(Object.keys((await client.tools())[0].inputSchema.properties)).toEqual(['a']);
});

test.each([undefined, { tools: Promise.resolve([]) }, { use: ok }])(
  'setup cannot return %p',
  async (offer) => {
    await expect(connect(defineServer({ ...serverOf(), setup: () => offer }))).rejects.toThrow(
      '`setup` returns',
    );
  },
);

test.each([
  ['"unattended" takes a value of type boolean', { unattended: 'false' }, {}],
  ['"warnings" takes a value of type list', { warnings: 'Careful' }, {}],
  ['a promise in place of a value', {}, { when: async () => false }],
])('nothing runs where %s', async (advice, terms, undoOptions) => {
  const wipe = tool('wipe')
    .destructive()
    .confirm(() => ({ message: 'Wipe it?', ...terms }))
    .undo(ok, undoOptions)
    .apply(ok);
  await using client = await connect(serverOf(wipe), { unattended: true });
  expect((await client.call('wipe', { reason: 'Tidy' })).text).toContain(advice);
});
