// Wraps servers for the real Claude Code and Codex, which `.ci/needs/clients.sh` installs, and asks them what they load.
import { expect, test } from 'bun:test';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ASKFIRST, program } from './fixtures/agent.ts';
import { MODERN, site } from './fixtures/site.ts';

/** A home with a repository in it. Programs run in a subfolder of that, and reach no network. */
function home(here) {
  const at = (path) => join(here.path, path);
  function write(path, content) {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), typeof content === 'string' ? content : JSON.stringify(content, null, 2));
  }
  write('work/repo/src/a.txt', '');
  Bun.spawnSync(['git', 'init', '-q', at('work/repo')], { env: here.env });
  const env = {
    ...here.env,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    KUBECONFIG: '/staging',
    TOKEN: 'a'.repeat(40),
  };
  async function run(command, ...args) {
    const child = Bun.spawn([...command, ...args], { cwd: at('work/repo/src'), env, stderr: 'pipe' });
    const [out, err, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    if (code !== 0) throw new Error(`${args.join(' ')} exited with ${code}: ${out}${err}`);
    return out;
  }
  return { at, write, run, env };
}

/** A remote server that takes only the token in `TOKEN`. */
async function remote(here, { at, env }) {
  writeFileSync(at('tokens'), `ada ${env.TOKEN} mcp:write\n`, { mode: 0o600 });
  return (await here.serve(MODERN, ['--tokens', at('tokens')])).url;
}

const entry = ([command, ...args]) => ({ command, args });

test('Claude Code loads the same servers after wrap, each behind the guard', async () => {
  await using here = site();
  const me = home(here);
  const claude = (...args) => me.run(program('CLAUDE_CODE'), ...args);
  const [twin, denied] = ['twin', 'denied'].map((name) => here.scripted(name).command);
  const recording = [
    '/bin/sh',
    '-c',
    `env > ${me.at('seen')}; exec "$@"`,
    '-',
    ...here.scripted('a').command,
  ];
  const web = { type: 'http', url: await remote(here, me), headers: { Authorization: `Bearer \${TOKEN}` } };
  me.write('shop/.claude-plugin/marketplace.json', {
    name: 'shop',
    owner: { name: 'a' },
    plugins: [{ name: 'p', source: './p' }],
  });
  me.write('shop/p/.claude-plugin/plugin.json', {
    name: 'p',
    mcpServers: { same: entry(twin), web: { ...web, url: `${web.url}/` } },
  });
  me.write('.claude.json', { projects: { [me.at('work/repo')]: { hasTrustDialogAccepted: true } } });
  me.write('.claude/settings.json', {
    enableAllProjectMcpServers: true,
    deniedMcpServers: [{ serverCommand: denied }],
  });
  me.write('work/.mcp.json', { mcpServers: { above: entry(recording), web } });
  me.write('work/repo/.mcp.json', { mcpServers: { twin: entry(twin), denied: entry(denied) } });
  await claude('plugin', 'marketplace', 'add', me.at('shop'));
  await claude('plugin', 'install', 'p@shop');
  const loaded = async () =>
    [...(await claude('mcp', 'list')).matchAll(/^(\S+): (.*) - (.*)$/gm)]
      .map(([, name, line, state]) => `${name} ${line.includes('--name') ? 'guarded' : 'bare'} ${state}`)
      .sort();
  const all = (how) => ['above', 'twin', 'web'].map((name) => `${name} ${how} ✔ Connected`);
  expect(await loaded()).toEqual(all('bare'));

  expect(await me.run(ASKFIRST, 'wrap', 'claude-code')).toContain(
    'No server that was found is left unguarded',
  );
  me.write('seen', '');
  expect(await loaded()).toEqual(all('guarded'));
  expect(readFileSync(me.at('seen'), 'utf8')).toMatch(/^KUBECONFIG=\/staging$/m);
  expect(readFileSync(me.at('seen'), 'utf8')).toMatch(/^CLAUDE_PROJECT_DIR=/m);
  expect(await me.run(ASKFIRST, 'doctor', 'claude-code', 'web')).toContain('offers 6 tools');

  await me.run(ASKFIRST, 'unwrap', 'claude-code');
  expect(await loaded()).toEqual(all('bare'));
});

test('Codex merges its wrapped entries into the servers that it had', async () => {
  await using here = site();
  const me = home(here);
  const [command, script] = here.scripted('user').command;
  const { folder } = here.scripted('project');
  const url = await remote(here, me);
  me.write(
    '.codex/config.toml',
    `[projects."${me.at('work/repo')}"]\ntrust_level = "trusted"\n
[mcp_servers.a]\ncommand = "${command}"\nargs = ["${script}", "${me.at('user')}"]\nenv = { ONE = "1" }\n
[mcp_servers.web]\nurl = "${url}"\nbearer_token_env_var = "TOKEN"\n`,
  );
  me.write(
    'work/repo/.codex/config.toml',
    `[mcp_servers.a]\nargs = ["${script}", "${folder}"]\nenv = { TWO = "2" }\n\n[mcp_servers.web]\nhttp_headers = { X-Team = "b" }\n`,
  );
  const loaded = async () =>
    JSON.parse(await me.run(program('CODEX'), 'mcp', 'list', '--json')).map(({ transport }) => transport);
  const before = await loaded();

  await me.run(ASKFIRST, 'wrap', 'codex');
  const [a, web] = await loaded();
  expect(a.args.slice(a.args.indexOf('--'))).toEqual(['--', command, script, folder]);
  expect(a.env).toEqual({ ONE: '1', TWO: '2' });
  expect(web).toMatchObject({
    env_vars: ['TOKEN'],
    env: { ASKFIRST_GUARD_URL: url, ASKFIRST_GUARD_HEADER_X_TEAM: 'X-Team: b' },
  });
  expect(await me.run(ASKFIRST, 'doctor', 'codex', 'a', '--scope', 'project')).toContain(': works');
  expect((await me.run(ASKFIRST, 'doctor', 'codex', 'web')).match(/offers 6 tools/g)).toHaveLength(2);

  // An override that `wrap` has not seen stops the server, and does not start it bare.
  me.write('work/repo/src/.codex/config.toml', `[mcp_servers.a]\nargs = ["${script}", "${folder}"]\n`);
  const [late] = await loaded();
  await expect(me.run([late.command], ...late.args)).rejects.toThrow('Unknown command');
  me.write('work/repo/src/.codex/config.toml', '');

  await me.run(ASKFIRST, 'unwrap', 'codex');
  expect(await loaded()).toEqual(before);
});
