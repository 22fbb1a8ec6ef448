import { expect, test } from 'bun:test';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DEPOT, office, PASSPHRASE, round, tokenOf, until } from './fixtures/office.ts';
import { tokenFile } from './token-file.ts';

test('SIGTERM lets a call in flight finish', async () => {
  await using here = office();
  const server = await here.serve(['--debug', '--http', '0', '--any-local-user']);
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  const call = round(server.url, 'wait');
  await until(() => existsSync(join(here.cwd, 'started')));
  server.child.kill('SIGTERM');
  await until(() => server.output().includes('stops when'));
  expect((await round(server.url, 'count')).error.message).toContain('shutting down');
  writeFileSync(join(here.cwd, 'finish'), '');
  expect((await call).text).toBe('finished');
  expect(await server.ended).toBe(0);
  expect(server.output()).toMatch(/^<- .*"wait".*^-> .*finished/ms);
});

test('a second signal aborts the calls', async () => {
  await using here = office();
  const server = await here.serve(['--http', '0', '--any-local-user']);
  const call = round(server.url, 'wait').catch(() => ({}));
  await until(() => existsSync(join(here.cwd, 'started')));
  server.child.kill('SIGTERM');
  await until(() => server.output().includes('stops when'));
  server.child.kill('SIGINT');
  expect([await server.ended, (await call).text]).toEqual([0, undefined]);
});

test.each([
  ['--http 0 --host 0.0.0.0', 'needs authentication'],
  ['--http 0 --public-url https://mcp.example/mcp', 'Serving at https://mcp.example needs authentication'],
  ['--http localhost:80', '--http takes a port'],
  ['--http 0 --tokens missing', 'cannot be read'],
  ['--http 0 --oauth-audience api', 'needs --oauth-issuer'],
  ['--http 0 --rate-limit -1', 'takes a whole number'],
  ['--http 0 --call-limit -1', '--call-limit takes a whole number'],
  ['--http 0 --tokens tokens --any-local-user', 'Choose one'],
  ['--http 0 list', 'takes no command'],
  ['--tokens tokens', 'Add --http PORT'],
  ['--store mysql://root:hunter2@127.0.0.1/x audit', 'must be a PostgreSQL URL'],
  ['--approve-in email', 'takes client, browser or terminal'],
  ['--approve-in browser --unattended', 'Choose one'],
  ['approver add alice', 'needs a terminal'],
  ['approver remove alice', 'is no approver'],
  ['approver code alice', 'is no approver'],
  ['approver bind alice', 'CALLER... is missing'],
  ['approver alice', 'Usage: depot approver add NAME'],
  ['approvals --serve', 'approver add NAME'],
])('%s is refused', async (line, problem) => {
  await using here = office();
  const { code, output } = await here.run(line.split(' '));
  expect(output).toContain(problem);
  expect(output).not.toContain('hunter2');
  expect(code).toBeGreaterThan(0);
});

test('a port that is taken is refused', async () => {
  await using here = office();
  const { port } = new URL((await here.serve(['--http', '0', '--any-local-user'])).url);
  expect((await here.run(['--http', port])).output).toContain(`Cannot listen on 127.0.0.1 port ${port}`);
});

test('a file of tokens may come from any editor, and its errors quote no token', async () => {
  await using here = office();
  const file = join(here.cwd, 'tokens');
  const text = `\ufeff# The team\r\n\r\n zoë\t${tokenOf('zoe')}  mcp:read # laptop`;
  for (const bytes of [
    Buffer.from(text),
    Buffer.from(text, 'utf16le'),
    Buffer.from(text, 'utf16le').swap16(),
  ]) {
    writeFileSync(file, bytes);
    expect(tokenFile(file)()).toEqual([{ user: 'zoë', token: tokenOf('zoe'), scope: 'mcp:read' }]);
  }
  writeFileSync(file, `\n${tokenOf('zoe')}\n`);
  expect(() => tokenFile(file)).toThrow(/^Line 2 (?!.*0123456789)/);
  writeFileSync(file, '# nobody\n');
  expect(() => tokenFile(file)).toThrow('holds no token');
});

test('a passphrase is typed unseen and stored hashed', async () => {
  await using here = office();
  const { code, screen } = await here.type(
    ['approver', 'add', 'alice'],
    [
      ['Passphrase for', 'short\r'],
      ['at least 12', `${PASSPHRASE}\r`],
      ['The same again', 'something else\r'],
      ['differs', `${PASSPHRASE}\r`],
    ],
  );
  expect([code, screen.includes(PASSPHRASE)]).toEqual([0, false]);
  const state = join(here.cwd, 'state/askfirst/depot');
  const stored = readdirSync(state)
    .filter((name) => name.startsWith('store.db'))
    .map((name) => readFileSync(join(state, name), 'latin1'))
    .join();
  expect([stored.includes('$argon2id$'), stored.includes(PASSPHRASE)]).toEqual([true, false]);
  expect((await here.addApprover('Alice')).screen).toContain('already an approver');
  expect((await here.run(['approver', 'list'])).output).toBe('alice\n');
  expect((await here.run(['approver', 'bind', 'Alice', 'u-1', 'ci'])).output).toContain('no call by u-1');
  expect((await here.run(['approver', 'list'])).output).toBe('alice  calls as u-1, ci\n');
  expect((await here.run(['approver', 'code', 'alice'])).output).toMatch(/^[0-9a-f]{20}$/m);
  await here.run(['approver', 'remove', 'alice']);
  expect((await here.run(['approver', 'list'])).output).toContain('None yet');
  expect((await here.run(['audit'])).output).toMatch(/approver +added.*approver +bound.*approver +removed/s);
});

test('a terminal cannot approve for a second person', async () => {
  await using here = office();
  const { url } = await here.serve(['--protect', '--http', '0', '--tokens', 'tokens']);
  const { plan } = (await round(url, 'clear_logs')).outcome;
  const { code, screen } = await here.type(['approve', plan], []);
  expect([code, screen]).toEqual([1, expect.stringContaining('in a browser, by a second person')]);
});

test('a stdio server loads nothing of HTTP', async () => {
  await using here = office();
  const probe = join(here.cwd, 'probe.ts');
  writeFileSync(probe, `process.on('exit', () => console.error(Object.keys(require.cache).join('\\n')));`);
  const child = Bun.spawn([process.execPath, '--preload', probe, DEPOT], {
    cwd: here.cwd,
    env: here.env,
    stderr: 'pipe',
  });
  const loaded = await child.stderr.text();
  expect(loaded).toContain('/server/stdio.ts');
  expect(loaded).not.toMatch(/\/hono\/|\/jose\/|\/http\/|\.tsx|\/tasks\/|sdk-trace|postgres/);
});
