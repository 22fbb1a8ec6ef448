import { expect, test } from 'bun:test';
import { SHELF, shell } from '../fixtures/shell.ts';
import { ASKFIRST, user } from '../fixtures/user.ts';

const DIALOGUE = '[user]\nLabel 2 of jam.\n\n[assistant]\nIn which colour?\n';

test.concurrent('a prompt is filled in from flags or --args, and printed', async () => {
  using sh = shell();
  const out = async (...args) => (await sh.run(['prompt', ...args])).stdout;
  expect(await out('tidy')).toBe('Tidy up.\n');
  expect(await out('label', '--item', 'jam', '--count', '2')).toBe(DIALOGUE);
  expect(await out('label', '--args', '{"item":"jam","count":2}')).toBe(DIALOGUE);
  expect(JSON.parse(await out('tidy', '--json')).messages).toEqual([
    { role: 'user', content: { type: 'text', text: 'Tidy up.' } },
  ]);
  expect(await out('label', '--help')).toMatch(/--item VALUE +What to label \(required\)/);
});

test.concurrent.each([
  [[], 'Name a prompt. Prompts: tidy, label.', 2],
  [['label', '--itme', 'x'], 'Unknown flag --itme', 2],
  [['label'], '"item" is missing', 1],
])('prompt %j is refused', async (args, reason, code) => {
  using sh = shell();
  expect(await sh.run(['prompt', ...args])).toEqual({
    stdout: '',
    stderr: expect.stringContaining(reason),
    code,
  });
});

test.concurrent("askfirst fills in any server's prompt", async () => {
  using me = user();
  expect((await me.run(ASKFIRST, `prompt label --item jam --count 2 -- bun ${SHELF}`)).out).toBe(DIALOGUE);
});
