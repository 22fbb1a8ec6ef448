import { expect, test } from 'bun:test';
import { shell } from '../fixtures/shell.ts';

test.concurrent("a plan's warnings are shown before the answer, at a terminal and to a script", async () => {
  using sh = shell();
  const warning = 'Warning: There is no backup.';
  const typed = await sh.type(['call', 'clear'], [[warning, 'n']]);
  expect(typed.screen).toContain(warning);
  const { stderr } = await sh.run(['call', 'clear', '--answer', 'decline']);
  expect(stderr).toContain(`? Delete 2 files?\n  ${warning}\n> `);
});
