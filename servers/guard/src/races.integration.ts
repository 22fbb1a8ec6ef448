import { afterAll, beforeAll, expect, test } from 'bun:test';
import { readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from '@askfirst/core/testing';
import { addApprover, visitor } from '../../../packages/core/src/fixtures/http.ts';
import { cluster } from '../../../packages/core/src/fixtures/postgres.ts';
import { MAIN, site } from './fixtures/site.ts';

let postgres: Awaited<ReturnType<typeof cluster>>;
beforeAll(async () => {
  postgres = await cluster();
});
afterAll(() => postgres?.close());

const FILESYSTEM = realpathSync(join(import.meta.dir, '../node_modules/.bin/mcp-server-filesystem'));

test.each([
  ['SQLite', 'a.txt', []],
  ['SQLite', 'link.txt', []],
  ['SQLite', 'a.txt', ['--run-on-approval']],
  ['PostgreSQL', 'a.txt', []],
])(
  'on %s, of two approved writes to a.txt and %s in two processes %j, one runs',
  async (database, other, more) => {
    await using here = site();
    const path = join(here.path, 'a.txt');
    symlinkSync(path, join(here.path, 'link.txt'));
    const store = database === 'SQLite' ? undefined : await postgres.database();
    const command = [process.execPath, FILESYSTEM, here.path];
    const args = [...more, ...(store ? ['--store', store] : []), '--', ...command];
    const start = () => spawn(MAIN, { args, cwd: here.path, env: here.env, behaviour: 'cannot-ask' });
    await using one = await start();
    await using two = await start();
    const approver = await here.guard(undefined, { store, options: { command } });
    const writes = [
      () => one.call('write_file', { path, content: 'ONE\ntwo\n' }),
      () => two.call('write_file', { path: join(here.path, other), content: 'one\nTWO\n' }),
    ];
    for (let round = 0; round < 5; round += 1) {
      writeFileSync(path, 'one\ntwo\n');
      const waiting = await Promise.all(writes.map((write) => write()));
      await Promise.all(waiting.map(({ outcome }) => approver.approve(outcome.plan)));
      const results = await Promise.all(writes.map((write) => write()));
      const winner = results.findIndex(({ isError }) => !isError);
      expect(results[1 - winner].text).toContain('the preview has changed');
      expect(readFileSync(path, 'utf8')).toBe(['ONE\ntwo\n', 'one\nTWO\n'][winner]);
    }
  },
);

test.each(['absolute', 'relative'])(
  'the page and the terminal say when the diff for an %s path is out of date',
  async (kind) => {
    await using here = site();
    const file = join(here.path, 'a.txt');
    writeFileSync(file, 'one\n');
    const options = { command: [process.execPath, FILESYSTEM, here.path] };
    const client = await here.guard(undefined, { behaviour: 'cannot-ask', options });
    await addApprover({ services: { store: { open: client.host.store } } }, 'bob');
    const { outcome } = await client.call('write_file', {
      path: kind === 'absolute' ? file : 'a.txt',
      content: 'two\n',
    });
    const page = visitor(outcome.url);
    await page.signIn('bob');
    expect(await page.read()).not.toContain('out of date');
    writeFileSync(file, 'theirs\n');
    expect(await page.read()).toContain('a.txt has changed since this plan was made');
    expect((await here.atTerminal(['approve', outcome.plan], /Yes/, 'n')).out).toContain('out of date');
  },
);
