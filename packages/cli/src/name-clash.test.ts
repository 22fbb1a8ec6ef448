import { expect, test } from 'bun:test';
import { defineServer } from '@askfirst/core';
import * as z from 'zod';
import { commandsOf } from './commands/table.ts';
import { flagsOf } from './server-flags.ts';

const serverWith = (more) => defineServer({ name: 'mine', version: '1.0.0', setup: () => ({}), ...more });

test.each([
  ['planTtl', 'plan-ttl'],
  ['approver_group', 'approver-group'],
  ['store', 'store'],
])('an option called %s is refused, with the fix', (option, flag) => {
  expect(() => flagsOf(serverWith({ options: { [option]: z.string() } }))).toThrow(
    `every server has --${flag}. Rename that option.`,
  );
});

test.each(['doctor', 'notify', 'audit'])('a command called %s is refused, with the fix', (name) => {
  const commands = { [name]: { description: 'Mine', run: () => 0 } };
  expect(() => commandsOf(serverWith({ commands }))).toThrow(
    `every server has the command "${name}". Rename yours.`,
  );
});
