import { describe, expect, test } from 'bun:test';
import { mkdirSync, symlinkSync } from 'node:fs';
import { decline } from '@askfirst/core/testing';
import { profileEntrySchema, serverSchema } from '../config/schema.ts';
import { reader, site, writer } from '../fixtures/site.ts';
import { givesPower } from '../rules/power.ts';
import { effectOf } from './effect.ts';
import { isElsewhere, runsPackage } from './launch.ts';
import { PROFILES, profileOf } from './profile.ts';

const text = { type: 'string' };

function effect(command, tool, args, { calls = '', hinted = false, roots, ...more } = {}) {
  const server = serverSchema.parse({ command: command.split(' '), ...more });
  const source = { ...server, address: { command: server.command, cwd: '/srv' }, lineOf: () => 1 };
  const properties = Object.fromEntries(Object.keys(args).map((name) => [name, {}]));
  const listing = { name: tool, inputSchema: { properties }, annotations: { readOnlyHint: hinted } };
  return effectOf(
    profileOf(source, calls, listing),
    { tool, args, user: { name: 'ada', authenticated: false } },
    roots,
  );
}

test('every shipped entry is one that a user could write', () => {
  for (const entry of PROFILES.flatMap(({ entries }) => entries))
    expect(profileEntrySchema.parse(entry)).toEqual(entry);
});

test.each([
  ['npx -y @playwright/mcp@latest --headless', '@playwright/mcp'],
  ['/opt/bin/bunx --bun chrome-devtools-mcp@1.2.3', 'chrome-devtools-mcp'],
  ['uvx mcp-server-fetch==1.0', 'mcp-server-fetch'],
  ['python3 -m mcp_server_fetch', 'mcp-server-fetch'],
  ['npx @playwright/mcp@npm:other', undefined],
  ['npx --package other @playwright/mcp', undefined],
  ['npx other @playwright/mcp', 'other'],
  ['docker run -i node npx @playwright/mcp', undefined],
  ['node missing/node_modules/@playwright/mcp/cli.js', undefined],
])('%s runs %p', (command, name) => expect(runsPackage(command.split(' '), '/')).toBe(name));

test('a container is another disk, and a folder called docker is not', () => {
  const commands = [
    ['/usr/bin/docker', 'run'],
    ['sudo', 'podman'],
    ['sh', '-c', 'ssh a b'],
    ['npx', 'a', '/srv/docker'],
  ];
  expect(commands.map(isElsewhere)).toEqual([true, true, true, false]);
});

describe('an effect', () => {
  const playwright = 'npx @playwright/mcp';
  const postgres = (sql) => ['npx @modelcontextprotocol/server-postgres', 'query', { sql }, {}];
  const hinted = { hinted: true };
  test.each([
    [playwright, 'browser_snapshot', {}, hinted, 'read', true],
    [playwright, 'browser_snapshot', { filename: 'a' }, hinted, 'files', true],
    [
      playwright,
      'browser_snapshot',
      { filename: JSON.rawJSON('12345678901234567890') },
      hinted,
      'files',
      false,
    ],
    [playwright, 'browser_snapshot', { filename: 'a', added: 1 }, hinted, 'files', false],
    [playwright, 'browser_snapshot', { save_to: 'a' }, hinted, 'write', false],
    [playwright, 'browser_resize', { width: 1 }, {}, 'read', true],
    [playwright, 'browser_resize', { width: 1 }, { presets: false }, 'write', false],
    [playwright, 'browser_navigate', { url: 'javascript:go()' }, {}, 'write', false],
    [playwright, 'browser_evaluate', { filename: 'a' }, {}, 'write', true],
    ['other', 'browser_resize', { width: 1 }, { calls: 'Playwright' }, 'read', false],
    ['other', 'kubectl_context', { operation: 'set' }, { calls: 'kubernetes', ...hinted }, 'write', false],
    ['other', 'look', { path: '/a', output: 'json' }, hinted, 'read', false],
    ['other', 'look', { outputPath: '/a' }, hinted, 'write', false],
    ['other', 'look', { filename: '' }, hinted, 'read', false],
    [...postgres('SELECT count(*) FROM a WHERE b IN (1, 2);'), 'read', true],
    [...postgres('select 1; commit; drop table a'), 'write', false],
    [...postgres('select pg_terminate_backend (1)'), 'write', false],
  ])('%s: %s with %j and %j is %s, and sure: %p', (command, tool, args, options, kind, sure) => {
    expect(effect(command, tool, args, options)).toMatchObject({ kind, sure });
  });

  test('has every file that a relative path may mean', () => {
    const { uses } = effect(playwright, 'browser_snapshot', { filename: 'a' }, { roots: ['/root'] });
    expect(uses.map(({ value }) => value)).toEqual(['/srv/a', '/root/a']);
  });

  test("follows a user's profile into lists, but not into a container", () => {
    const profile = [{ tools: 'put', effect: 'files', roles: { 'files.at': 'write' } }];
    const args = { files: [{ at: '/a' }, { at: '/b' }] };
    expect(effect('own', 'put', args, { profile })).toMatchObject({
      kind: 'files',
      sure: true,
      local: true,
      uses: [{ value: '/a' }, { value: '/b' }],
    });
    expect(effect('docker run own', 'put', args, { profile }).local).toBe(false);
  });
});

test('a "read-only" call that names a file to write asks, and is in the trail', async () => {
  await using here = site();
  const one = here.scripted('one', { tools: [reader('shot', { filename: text })] });
  const client = await here.guard({ one: { command: one.command } }, { answers: [decline()] });
  expect((await client.call('shot')).isError).toBe(false);
  expect((await client.call('shot', { filename: 'a.png' })).outcome.status).toBe('declined');
  expect(one.calls()).toHaveLength(1);
  expect(await client.audit()).toMatchObject([{ tool: 'shot', outcome: 'declined' }]);
});

test('one rule on roles covers every tool, and allows nothing that the roles do not tell', async () => {
  await using here = site();
  const tools = [
    reader('cat', { path: text }),
    writer('put', { at: text }),
    writer('save', { file_path: text }),
    writer('drop'),
  ];
  const one = here.scripted('one', { tools });
  const inside = `${here.path}/inside`;
  mkdirSync(inside);
  symlinkSync(`${here.path}/.env`, `${inside}/link`);
  const rules = [
    { tools: '*', when: 'reads.exists(p, named(p, ".env*"))', do: 'deny' },
    { tools: '*', when: `writes.exists(p, !within(p, "${inside}"))`, do: 'deny' },
    { tools: '*', when: `writes.all(p, within(p, "${inside}"))`, do: 'allow' },
  ];
  const profile = [
    { tools: 'put', effect: 'files', roles: { at: 'write' } },
    { tools: 'put', roles: { typo: 'read' } },
  ];
  const client = await here.guard(
    { one: { command: one.command, rules, profile } },
    { behaviour: 'cancels' },
  );
  for (const [tool, args, status] of [
    ['cat', { path: `${inside}/a` }, undefined],
    ['cat', { path: '.ENV.local' }, 'denied'],
    ['cat', { path: `${inside}/link` }, 'denied'],
    ['put', { at: `${inside}/a` }, undefined],
    ['put', { at: `${inside}/link` }, 'denied'],
    ['save', { file_path: `${here.path}/a` }, 'denied'],
    ['save', { file_path: `${inside}/a` }, 'waiting'],
    ['drop', {}, 'waiting'],
  ])
    expect([tool, args, (await client.call(tool, args)).outcome?.status]).toEqual([tool, args, status]);
  const { out } = await here.run('check');
  expect(out).toMatch(/changes only files; at: write \(line \d+\)/);
  expect(out).toContain('none of these tools has the argument typo');
});

test('rules at the top come before those of every server', async () => {
  await using here = site();
  const [a, b] = ['a', 'b'].map((name) =>
    JSON.stringify(here.scripted(name, { tools: [reader('cat', { path: text })] }).command),
  );
  await Bun.write(
    here.config,
    `rules:\n  - { tools: "*", when: 'reads.exists(p, named(p, ".env"))', do: deny }\nservers:\n  a: { command: ${a} }\n  b:\n    command: ${b}\n    rules: [{ tools: cat, do: deny }]\n`,
  );
  const client = await here.guard();
  expect((await client.call('a_cat', { path: '/x/.env' })).text).toContain('rule 1, line 2');
  expect((await client.call('a_cat', { path: '/x/y' })).isError).toBe(false);
  expect((await here.run('check')).out).toContain('rule 2, line 7');
});

test('a dot is the folder that a call has set, and is in doubt before that or if setting it failed', async () => {
  await using here = site();
  const one = here.scripted('one', {
    tools: [writer('cd', { to: text }), writer('wipe', { at: { default: '.' } })],
  });
  const profile = [
    { tools: 'cd', effect: 'read', roles: { to: 'workdir' } },
    { tools: 'wipe', effect: 'files', roles: { at: 'folder' }, relative_to: ['workdir'] },
  ];
  const rules = [
    { tools: '*', when: `writes.exists(p, !within(p, "${here.path}/in"))`, do: 'deny' },
    { tools: '*', do: 'allow' },
  ];
  const client = await here.guard({ one: { command: one.command, rules, profile } });
  const statuses = [(await client.call('wipe')).outcome?.status];
  for (const args of [
    { to: `${here.path}/in` },
    { to: `${here.path}/out` },
    { to: `${here.path}/in`, act: 'fail' },
  ]) {
    await client.call('cd', args);
    statuses.push((await client.call('wipe')).outcome?.status);
  }
  expect(statuses).toEqual(['denied', undefined, 'denied', 'denied']);
});

test('the places that give an agent more power', async () => {
  await using here = site();
  symlinkSync('.git/hooks', `${here.path}/scripts`);
  const own = [`${here.path}/etc/rules.yaml`];
  const gives = (path) => givesPower(`${here.path}/${path}`, own);
  const powerful = [
    '.git/config',
    'a/.GitHub/workflows/ci.yml',
    '.zshrc',
    '.mcp.json',
    'scripts/pre-commit',
    'etc/rules.yaml',
    'etc',
  ];
  expect(powerful.filter(gives)).toEqual(powerful);
  expect(['src/git.ts', '.gitignore', 'etc/other.yaml'].filter(gives)).toEqual([]);
  expect(givesPower('relative', own)).toBe(true);
});
