import { expect, test } from 'bun:test';
import { chmodSync } from 'node:fs';
import { ASKFIRST, userWithGuard } from '../fixtures/user.ts';

const behind = ({ args }) => args.slice(args.indexOf('--') + 1).join(' ');
const servers = (me, path) => JSON.parse(me.text(path)).mcpServers;
const toml = (me, path) => Bun.TOML.parse(me.text(path)).mcp_servers;

/** Writes files, and gives a check that they are as they were. */
function given(me, files) {
  for (const [path, content] of Object.entries(files)) me.write(path, content);
  const texts = () => Object.keys(files).map(me.text);
  const before = texts();
  return () => expect(texts()).toEqual(before);
}

test("Claude Code's files above the repository are wrapped, and other projects are named", async () => {
  using me = userWithGuard();
  const isRestored = given(me, {
    'project/.git/HEAD': '',
    'project/src/a.ts': '',
    '.mcp.json': { mcpServers: { above: { command: 'a' } } },
    'project/.mcp.json': { mcpServers: { top: { command: 'b' } } },
    'other/.mcp.json': { mcpServers: { far: { command: 'c' } } },
    'broken/.mcp.json': '{',
    '.claude.json': {
      projects: { [me.at('other')]: { mcpServers: { near: { command: 'd' } } }, [me.at('broken')]: {} },
    },
  });
  const { out } = await me.run(ASKFIRST, 'wrap claude-code');
  expect(out.match(/^Wrapped \w+/gm)).toEqual(['Wrapped top', 'Wrapped above']);
  expect(out).toMatch(
    /Still unguarded:\n {2}far in .*\n {2}near in .*other\)\n {2}whatever is in .*broken.*\nTo guard/,
  );
  await me.run(ASKFIRST, 'unwrap claude-code', {}, 'project/src');
  isRestored();
});

test("VS Code's root .mcp.json and its profiles are found from a subfolder", async () => {
  using me = userWithGuard();
  const files = ['project/.mcp.json', '.copilot/mcp-config.json'];
  const isRestored = given(me, {
    'project/src/a.ts': '',
    ...Object.fromEntries(files.map((path) => [path, { mcpServers: { a: { command: 'a' } } }])),
  });
  await me.run(ASKFIRST, 'wrap vscode', {}, 'project/src');
  expect(files.map((path) => behind(servers(me, path).a))).toEqual(['a', 'a']);
  await me.run(ASKFIRST, 'unwrap vscode', {}, 'project/src');
  isRestored();
});

test("Codex's overrides change with the entry that they override, in every project, or none does", async () => {
  using me = userWithGuard();
  const isRestored = given(me, {
    '.codex/config.toml': `[projects."${me.at('other')}"]\n[mcp_servers.a]\ncommand = "x"\nargs = ["user"]\n`,
    '.codex/work.config.toml': '[mcp_servers.a.env]\nK = "v"\n',
    'project/.codex/config.toml': "[mcp_servers.a]\nargs = ['mine'] # why\n",
    'other/.codex/config.toml': '[mcp_servers.a]\ncommand = "y"\n\n[mcp_servers.b]\ncommand = "b"\n',
  });
  chmodSync(me.at('other/.codex/config.toml'), 0o444);
  expect((await me.run(ASKFIRST, 'wrap codex')).err).toContain('read-only');
  isRestored();
  chmodSync(me.at('other/.codex/config.toml'), 0o644);

  const { out } = await me.run(ASKFIRST, 'wrap codex --scope user');
  const lines = ['.', 'project', 'other'].map((folder) => behind(toml(me, `${folder}/.codex/config.toml`).a));
  expect(lines).toEqual(['x user', 'x mine', 'y user']);
  expect(out).toMatch(/Still unguarded:\n {2}b in [^\n]*\nTo guard/);
  expect((await me.run(ASKFIRST, 'wrap codex')).out).not.toContain('Wrapped');
  await me.run(ASKFIRST, 'unwrap codex');
  isRestored();
});

test('what Claude Code forbids stays forbidden, and what it allows stays allowed', async () => {
  using me = userWithGuard();
  const web = { type: 'http', url: 'http://LOCALHOST:9/mcp?a', headers: { Authorization: 'Bearer a' } };
  const isRestored = given(me, {
    'project/.mcp.json': { mcpServers: { a: { command: 'a', args: [`\${UNSET:-b}`] }, web } },
  });
  const denials = { deniedMcpServers: [{ serverCommand: ['a', 'b'] }, { serverUrl: '*://localhost:*' }] };
  await me.run(ASKFIRST, 'wrap claude-code');
  me.write('project/.claude/settings.json', denials);
  expect((await me.run(ASKFIRST, 'wrap claude-code')).out).toContain('Unwrapped a, web');
  isRestored();
  expect((await me.run(ASKFIRST, 'wrap claude-code')).out.match(/Left .*deniedMcpServers/g)).toHaveLength(2);

  const allowedMcpServers = [
    { serverCommand: ['a', 'b'] },
    { serverName: 'web' },
    { serverUrl: 'https://a.example/*' },
  ];
  me.write('project/.claude/settings.json', { allowedMcpServers });
  const { out, err } = await me.run(ASKFIRST, 'wrap claude-code');
  expect([out, err]).toEqual([
    expect.stringMatching(/Left web .*allowedMcp/),
    expect.stringMatching(/^a in .*allowedMcp/),
  ]);
  isRestored();
});

test("a plugin's twin is denied for as long as its server is wrapped, and the user's own denials stay", async () => {
  using me = userWithGuard();
  const plugin = { one: { command: 'a' }, two: { command: 'b' }, three: { command: 'c' } };
  const isRestored = given(me, {
    'plugin/.mcp.json': plugin,
    '.claude/plugins/installed_plugins.json': { plugins: { 'p@shop': [{ installPath: me.at('plugin') }] } },
    '.claude/settings.json': {
      enabledPlugins: { 'p@shop': true },
      deniedMcpServers: [{ serverName: 'plugin:p:two' }],
    },
    '.claude.json': { mcpServers: { a: plugin.one, b: plugin.two } },
  });
  const { out } = await me.run(ASKFIRST, 'wrap claude-code');
  expect(out.match(/^Denied \S+/gm)).toEqual(['Denied plugin:p:one']);
  expect(out).toContain('Still unguarded:\n  plugin:p:three, of the plugin p@shop\nNot looked at');
  await me.run(ASKFIRST, 'unwrap claude-code');
  isRestored();
});
