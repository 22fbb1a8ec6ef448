import { expect, test } from 'bun:test';
import * as z from 'zod';
import { serverOf } from '../fixtures/servers.ts';
import { createHttpApp } from '../http.ts';
import { defineServer, mount, prompt, resource, tool } from '../index.ts';
import { connect } from '../testing/index.ts';

const meant = (key, nearest) => `"${key}" is unknown. Did you mean "${nearest}"?`;
const ok = () => 'ok';
const asking = (question) =>
  tool('wipe').readOnly().input({ a: z.string() }).askIfMissing('a', question).run(ok);
const using = (part, use) => async () => {
  await using client = await connect(serverOf(part));
  const { isError, text } = await use(client);
  if (isError) throw new Error(text);
};
const calling = (defined) => using(defined, (client) => client.call('wipe'));
const wipe = tool('wipe').destructive();

test.each([
  ['reserve_space', 'reserveSpace', () => defineServer({ ...serverOf(), reserve_space: true })],
  [
    'hiden',
    'hidden',
    () => defineServer({ ...serverOf(), commands: { go: { description: '', run: () => 0, hiden: true } } }),
  ],
  ['middleware', 'use', () => connect(defineServer({ ...serverOf(), setup: () => ({ middleware: [] }) }))],
  ['option', 'options', () => mount(serverOf(), { prefix: 'a', option: {} })],
  ['header', 'headers', () => mount({ url: 'http://127.0.0.1', header: {} }, { prefix: 'a' })],
  ['repeat_to_run', 'repeatToRun', () => tool('t').destructive({ repeat_to_run: true })],
  ['own_args', 'ownArgs', () => wipe.plan(() => 1).review(() => undefined, { own_args: [] })],
  ['readonly', 'readOnly', () => createHttpApp(serverOf(), { url: 'http://127.0.0.1', readonly: true })],
  ['read_only', 'readOnly', () => connect(serverOf(), { read_only: true })],
  ['cant-ask', 'cannot-ask', () => connect(serverOf(), { behaviour: 'cant-ask' })],
  ['choice', 'choices', () => asking({ message: '?', choice: ['a'] })],
  ['question', 'message', calling(asking(() => ({ question: '?' })))],
  ['wen', 'when', () => wipe.undo(ok, { wen: () => false })],
  ['size', 'sizes', () => wipe.icons({ src: 'https://example.com/a.png', size: [] })],
  [
    'postgresql',
    'postgres',
    () => defineServer({ ...serverOf(), migrations: [{ sqlite: '', postgresql: '' }] }),
  ],
  ['prio', 'priority', () => resource('a://a').annotations({ prio: 1 }).read(ok)],
  [
    'mimetype',
    'mimeType',
    using(
      resource('a://a').read(() => ({ text: '', mimetype: 'a' })),
      (client) => client.read('a://a'),
    ),
  ],
  [
    'descripton',
    'description',
    using(
      resource('a://{a}')
        .list(() => [{ uri: 'a://a', name: 'a', descripton: '' }])
        .read(ok),
      (client) => client.request('resources/list'),
    ),
  ],
  [
    'contents',
    'content',
    using(
      prompt('p').render(() => [{ role: 'user', contents: '' }]),
      (client) => client.prompt('p'),
    ),
  ],
  [
    'contents',
    'content',
    calling(
      tool('wipe')
        .readOnly()
        .run((_args, ctx) => ctx.sample([{ role: 'user', contents: '' }], { maxTokens: 1 })),
    ),
  ],
  [
    'PID',
    'pid',
    calling(wipe.confirm(() => ({ waive: 'Fine.' })).apply((_plan, _args, ctx) => ctx.handOver({ PID: 1 }))),
  ],
  ['plans', 'plan', using(wipe.run(ok), ({ host }) => host.on('plans', ok))],
  ['sumary', 'summary', using(wipe.run(ok), ({ host }) => host.closeUndo(1, { sumary: '' }))],
  ['group', 'groups', () => connect(serverOf(), { user: { name: 'bob', group: ['a'] } })],
])('%s is refused, and %s is suggested', async (key, nearest, define) => {
  await expect(Promise.try(define)).rejects.toThrow(meant(key, nearest));
});

const confirming = (terms) => wipe.confirm(() => terms).apply(() => 'Wiped.');
const admitting = (action, terms, options) =>
  wipe.gated(async (_args, { gate }) => (await gate.admit(action, terms)).run(() => 'Wiped.', options));
const granting = (action) => wipe.gated(async (_args, { gate }) => `${await gate.granted(action)}`);

test.each([
  ['second_person', 'secondPerson', confirming({ message: 'Wipe?', second_person: true })],
  ['approver_group', 'approverGroup', confirming({ waive: 'Fine.', approver_group: 'dba' })],
  ['secondperson', 'secondPerson', admitting({}, { waive: 'Fine.', secondperson: true })],
  ['target', 'targets', admitting({ target: ['a'] }, { waive: 'Fine.' })],
  ['her', 'here', admitting({ remember: { her: {} } }, { waive: 'Fine.' })],
  ['target', 'targets', granting({ target: ['a'] })],
  ['place', 'places', granting({ remember: { here: { covers: 'a', key: 'a', place: ['/a'] } } })],
  [
    'place',
    'places',
    admitting({ remember: { tool: { covers: 'a', key: 'a', place: [] } } }, { message: '?' }),
  ],
  ['item', 'items', admitting({ plan: () => ({ data: 1, item: [] }) }, 'Wipe?')],
  ['alon', 'alone', admitting({}, { waive: 'Fine.' }, { alon: true })],
  [
    'details',
    'detail',
    wipe
      .plan(async function* () {
        yield { label: 'a', value: 1, details: 'b' };
      })
      .apply(() => 'Wiped.'),
  ],
])('a call that meets %s runs nothing, and suggests %s', async (key, nearest, defined) => {
  await using client = await connect(serverOf(defined));
  expect((await client.call('wipe')).text).toContain(meant(key, nearest));
  expect((await client.audit()).map(({ outcome }) => outcome)).toEqual(['refused']);
});

test('a key that is near none gets no guess, and a list is named as one', () => {
  expect(() => defineServer({ ...serverOf(), middleware: [] })).toThrow('is unknown. It takes: name');
  expect(() => wipe.icons([{ src: 'https://example.com/a.png' }])).toThrow('a list in place of an object');
});
