import { expect, test } from 'bun:test';
import { serverOf } from '../fixtures/servers.ts';
import { createHttpApp } from '../http.ts';
import { defineServer, mount, tool } from '../index.ts';
import { connect } from '../testing/index.ts';

const meant = (key, nearest) => `"${key}" is unknown. Did you mean "${nearest}"?`;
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
