import { expect, test } from 'bun:test';
import { statSync } from 'node:fs';
import { ASKFIRST, KEYRING, userWithGuard } from '../fixtures/user.ts';

const guardFlags = ({ args }) =>
  args.slice(args.findIndex((word) => word.endsWith('/askfirst-guard')) + 1).join(' ');

test("wrap finds the servers in all of Claude Code's scopes, and unwrap restores the bytes", async () => {
  using me = userWithGuard();
  const files = {
    'project/.mcp.json': '\ufeff{"mcpServers": {\r\n// mine\r\n"a": {"command": "a"}}}',
    '.claude.json': JSON.stringify({
      mcpServers: { b: { command: 'npx', args: ['-y', 'b'], env: { KEY: 'hunter2' } } },
      projects: { [me.at('project')]: { mcpServers: { c: { command: 'c', args: [] } } } },
    }),
  };
  const texts = () => Object.keys(files).map(me.text);
  for (const [path, text] of Object.entries(files)) me.write(path, text, 0o600);

  const shown = await me.run(ASKFIRST, 'wrap claude-code b --print');
  expect(guardFlags(JSON.parse(shown.out).mcpServers.b)).toBe('--name b --pass-env KEY -- npx -y b');
  expect(shown.out).not.toContain('hunter2');
  expect(texts()).toEqual(Object.values(files));

  const { out, code } = await me.run(ASKFIRST, 'wrap claude-code');
  expect(code).toBe(0);
  expect(out.match(/^Wrapped \w/gm)).toEqual(['Wrapped a', 'Wrapped b', 'Wrapped c']);
  expect(out).toContain('No server that was found is left unguarded.');
  expect(statSync(me.at('.claude.json')).mode & 0o777).toBe(0o600);

  const again = await me.run(ASKFIRST, 'wrap claude-code b --pass-env KEY');
  expect(again.out).toContain('already wrapped');
  await me.run(ASKFIRST, 'wrap claude-code b --pass-env MORE');
  expect(guardFlags(JSON.parse(me.text('.claude.json')).mcpServers.b)).toBe(
    '--name b --pass-env KEY --pass-env MORE -- npx -y b',
  );
  await me.run(ASKFIRST, 'unwrap claude-code');
  expect(texts()).toEqual(Object.values(files));
  expect(await me.run(ASKFIRST, 'unwrap claude-code a')).toMatchObject({
    code: 0,
    out: expect.stringContaining('not wrapped'),
  });
});

test('--auto is added once, stays until --no-auto, and leaves with unwrap', async () => {
  using me = userWithGuard();
  const before = '{"mcpServers": {"a": {"command": "a", "args": ["--auto"]}}}';
  me.write('.claude.json', before);
  const seen = [];
  for (const flag of [' --auto', ' --auto', '', ' --no-auto', ' --auto']) {
    await me.run(ASKFIRST, `wrap claude-code${flag}`);
    seen.push(guardFlags(JSON.parse(me.text('.claude.json')).mcpServers.a));
  }
  const [auto, plain] = ['--name a --auto -- a --auto', '--name a -- a --auto'];
  expect(seen).toEqual([auto, auto, auto, plain, auto]);
  await me.run(ASKFIRST, 'unwrap claude-code');
  expect(me.text('.claude.json')).toBe(before);
});

test.each([
  ['y\r', true, true],
  ['\r', true, false],
  ['\x03', false, false],
])('at a terminal, wrap offers --auto, and %j answers', async (keys, isWrapped, isAuto) => {
  using me = userWithGuard();
  me.write('.claude.json', '{"mcpServers": {"a": {"command": "a"}}}');
  let said = '';
  await using terminal = new Bun.Terminal({
    data(self, chunk) {
      const wasAsked = said.includes('Yes');
      said += Buffer.from(chunk);
      if (!wasAsked && said.includes('Yes')) self.write(keys);
    },
  });
  await Bun.spawn([process.execPath, ASKFIRST, 'wrap', 'claude-code'], {
    cwd: me.at('project'),
    env: { PATH: `${me.at('bin')}:${process.env.PATH}`, HOME: me.at('') },
    terminal,
  }).exited;
  expect(said).toContain('(--auto)?');
  const text = me.text('.claude.json');
  expect([text.includes('askfirst-guard'), text.includes('--auto')]).toEqual([isWrapped, isAuto]);
});

test('the variables of env_vars are passed on, and a desktop client gets the store of this shell', async () => {
  using me = userWithGuard();
  const before = '[mcp_servers.a]\ncommand = "a"\nargs = []\nenv_vars = ["ONE", { name = "TWO" }]\n';
  me.write('.codex/config.toml', before);
  await me.run(ASKFIRST, 'wrap codex', { XDG_STATE_HOME: '/state' });
  const entry = Bun.TOML.parse(me.text('.codex/config.toml')).mcp_servers.a;
  expect(guardFlags(entry)).toBe('--name a --pass-env ONE --pass-env TWO -- a');
  expect(entry.command).toBe(me.at('.codex/askfirst/askfirst-guard'));
  expect(me.text('.codex/askfirst/askfirst-guard')).toContain(
    'exec /usr/bin/env ASKFIRST_STATE_HOME=/state /',
  );
  await me.run(ASKFIRST, 'unwrap codex');
  expect(me.text('.codex/config.toml')).toBe(before);
});

test('an entry that would not start behind the guard is named and left, and the others are wrapped', async () => {
  using me = userWithGuard();
  me.write('project/.env', '# keys\nexport FROM_FILE="x"\n');
  const left = {
    lost: { command: 'a', envFile: 'gone' },
    boxed: { command: 'a', sandboxEnabled: true },
    joined: { command: 'npx -y a' },
    numbers: { command: 'a', args: [1] },
  };
  const good = { command: 'a', args: [], envFile: `\${workspaceFolder}/.env` };
  me.write('project/.vscode/mcp.json', { servers: { ...left, good } });
  const { code, err } = await me.run(ASKFIRST, 'wrap vscode');
  expect(code).toBe(1);
  expect(err.match(/^\w+(?= in .* was not wrapped)/gm)).toEqual(Object.keys(left));
  const { servers } = JSON.parse(me.text('project/.vscode/mcp.json'));
  expect(servers).toMatchObject(left);
  expect(guardFlags(servers.good)).toBe('--name good --pass-env FROM_FILE -- a');
  expect((await me.run(ASKFIRST, 'wrap vscode good typo')).err).toContain('no server called "typo"');
});

test('a server that asks by itself is wrapped only by name, and installing it again keeps the guard', async () => {
  using me = userWithGuard();
  await me.run(KEYRING, 'install claude-code');
  expect((await me.run(ASKFIRST, 'wrap claude-code')).out).toContain('asks by itself');
  await me.run(ASKFIRST, 'wrap claude-code keyring');
  await me.run(KEYRING, 'install claude-code -- --read-only');
  expect(guardFlags(JSON.parse(me.text('project/.mcp.json')).mcpServers.keyring)).toMatch(
    /^--name keyring --pass-env KEYRING_TOKEN -- .*keyring.ts --read-only$/,
  );
});

test('an entry with a PATH of its own gets the full path of Bun', async () => {
  using me = userWithGuard();
  me.write('project/.mcp.json', { mcpServers: { a: { command: '/opt/a', env: { PATH: '/opt' } } } });
  await me.run(ASKFIRST, 'wrap claude-code');
  expect(JSON.parse(me.text('project/.mcp.json')).mcpServers.a.command).toStartWith('/');
});
