import { expect, test } from 'bun:test';
import { ASKFIRST, KEYRING, user } from '../fixtures/user.ts';

test.concurrent('an installed server works, until a variable that it needs would be lost', async () => {
  using me = user();
  const shell = { KEYRING_TOKEN: 'hunter2', SOCK: '/run/sock' };
  await me.run(KEYRING, 'install codex -- --needs SOCK', shell);
  const installed = `${me.text('.codex/config.toml')}startup_timeout_sec = 50\n`;
  me.write('.codex/config.toml', installed);
  const healthy = await me.run(KEYRING, 'doctor codex', shell);
  expect(healthy.out).toMatch(/: works\n.*offers 1 tool/);
  expect(healthy.code).toBe(0);

  me.write('.codex/config.toml', installed.replace('_TOKEN", "SOCK"', '_TOKEN"'));
  const { out, code } = await me.run(KEYRING, 'doctor codex', { ...shell, XDG_STATE_HOME: me.at('state') });
  expect(out).toContain('SOCK is set in this shell, but would not reach the server');
  expect(out).toContain('would not see its plans');
  expect(code).toBe(1);
});

test.concurrent('each broken entry gets its cause', async () => {
  using me = user();
  const bun = process.execPath;
  me.write(
    '.codex/config.toml',
    `[mcp_servers]
    nameless = { args = [] }
    missing = { command = "no-such-program", enabled = false }
    moved = { command = "${bun}", args = ["--no-env-file", "--config=/dev/null", "/gone/main.cjs"] }
    homeless = { command = "true", cwd = "/gone" }
    crashing = { command = "sh", args = ["-c", "echo no key: $KEY. >&2"] }
    silent = { command = "sh", args = ["-c", "cat >/dev/null"], startup_timeout_sec = 0.2 }
    remote = { url = "https://x.invalid" }`,
  );
  const { out, code } = await me.run(ASKFIRST, 'doctor codex', { KEY: 'cleared by Codex' });
  expect(out.split(/\n(?=\S)/)).toEqual(
    [
      'has no "command"',
      'switched off.\n  There is no program "no-such-program"',
      '/gone/main.cjs is gone',
      '/gone, does not exist',
      'no key: .',
      'did not answer within 0.2 s',
      'not tried',
    ].map((cause) => expect.stringContaining(cause)),
  );
  expect(code).toBe(1);
});

test.concurrent('references are filled in as the client does, and one that only it knows is said to be so', async () => {
  using me = user();
  const echo = (word) => ({ command: 'sh', args: ['-c', 'echo "got $0" >&2', word] });
  me.write('project/.vscode/mcp.json', { servers: { a: echo(`\${env:KEY}`), b: echo(`\${input:key}`) } });
  const { out } = await me.run(ASKFIRST, 'doctor vscode', { KEY: 'value' });
  expect(out).toContain('got value');
  expect(out).toContain(`only VS Code can fill in \${input:key}`);
});

test.concurrent.each(['claude-code', 'codex'])(
  'a secret that is only in .env fails in %s',
  async (client) => {
    using me = user();
    me.write('project/.env', 'KEYRING_TOKEN=hunter2\n');
    await me.run(KEYRING, `install ${client}`);
    for (const program of [KEYRING, ASKFIRST]) {
      const { out, code } = await me.run(program, `doctor ${client}`);
      expect(out).toContain('KEYRING_TOKEN is set in .env, which the entry does not read');
      expect(out).not.toContain('hunter2');
      expect(code).toBe(1);
    }
    expect((await me.run(KEYRING, `doctor ${client}`, { KEYRING_TOKEN: 'hunter2' })).out).toContain(
      ': works',
    );
  },
);

test.concurrent('so does a variable that the server starts without, unless the entry reads .env', async () => {
  using me = user();
  const shell = { KEYRING_TOKEN: 'hunter2' };
  me.write('project/.env.local', 'SOCK=/run/sock\n');
  await me.run(KEYRING, 'install claude-code -- --needs SOCK', shell);
  expect((await me.run(KEYRING, 'doctor claude-code', shell)).out).toContain(
    '1 problem\n  SOCK is set in .env.local',
  );
  me.write('project/.mcp.json', {
    mcpServers: { keyring: { command: 'bun', args: [KEYRING, '--needs', 'SOCK'] } },
  });
  expect((await me.run(KEYRING, 'doctor claude-code --scope project', shell)).out).toContain(': works');
});
