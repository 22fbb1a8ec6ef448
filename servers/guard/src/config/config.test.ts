import { expect, test } from 'bun:test';
import { Secrets } from '@askfirst/core';
import { offeredName } from '@askfirst/core/proxy';
import published from '../../guard.schema.json';
import { TEMPLATE } from '../commands/init.ts';
import { parseConfig } from './read.ts';
import { jsonSchema } from './schema.ts';
import { credentialsIn } from './secrets.ts';
import { nameFor, sourcesOf } from './sources.ts';

const withRule = (rule) =>
  `servers:\n  a:\n    command: [x]\n    rules:\n      - { tools: t, do: allow }\n      - ${rule}\n`;

test.each([
  ['', /says nothing. Give it `servers`/],
  ['servers:\n  a:\n    command: bunx x\n', /line 3: servers.a.command: Write this as a list/],
  [
    'servers:\n  a:\n    comand: [x]\n',
    /line 3: servers.a.comand: Unknown field. The fields here are: command, url/,
  ],
  ['servers:\n  a b:\n    command: [x]\n', /line 2: .*letters, digits/],
  ['servers:\n  a:\n    command: [x]\n    url: http://127.0.0.1\n', /line 2: .*either `command` or `url`/],
  ['servers:\n  a:\n    command: [x]\n  a:\n    command: [y]\n', /line 4: .*unique/],
  [`servers:\n  a:\n    url: http://127.0.0.1\n    headers:\n      A: $\{TOKEN}\n`, /line 5: .*Add TOKEN to/],
  ['servers:\n  a:\n    command: [x]\n    timeout: soon\n', /line 4: .*not a duration/],
  ['servers:\n\u00a0 a:\n    command: [x]\n', /line 2: .*non-breaking.*U\+00A0/],
  ['servers:\n  a:\n    command: [x,\u00a0y]\n', /line 3: .*non-breaking/],
  [withRule('{ tools: t\u200b, do: deny }'), /line 6: .*invisible space \(U\+200B/],
  [withRule('{ tools: t, do: ask }'), /line 6: .*Use one of: allow, confirm, approval, deny/],
  [withRule('{ tools: *_dir, do: deny }'), /line 6: .*quotes/],
  [withRule('{ tools: "a, b", do: deny }'), /line 6: .*list such as/],
  [withRule('{ tools: t, when: "arg.x == 1", do: deny }'), /line 6: .*Unknown variable: arg/],
  [withRule('{ tools: t, when: "1 + 1", do: deny }'), /line 6: .*Make it a condition/],
  [withRule('tools: t\n        do: deny\n        when: ! has(args.x)'), /line 8: YAML drops this "!"/],
  [withRule('{ tools: t, do: confirm, preview: {} }'), /line 6: .*would make the call itself/],
  [withRule('{ tools: t, do: allow, preview: { tool: u } }'), /line 6: .*asks nobody/],
])('%j is refused with its line and fix', (text, message) => {
  expect(() => parseConfig(text, 'guard.yaml')).toThrow(message);
});

test("a program gets what was typed, and a preview gets YAML's values", () => {
  const text =
    'servers:\n  a:\n    command: [x, 1.10, 007]\n    env: { A: true }\n    rules: [{ tools: t, do: confirm, preview: { with: { env: true } } }]';
  expect(parseConfig(text, '').config.servers.a).toMatchObject({
    command: ['x', '1.10', '007'],
    env: { A: 'true' },
    rules: [{ preview: { with: { env: true } } }],
  });
});

test('a non-breaking space in quotes or a comment is kept', () => {
  const text = 'servers: # a\u00a0b\n  a:\n    command: [x, "a\u00a0b"]\n';
  expect(parseConfig(text, '').config.servers.a.command).toEqual(['x', 'a\u00a0b']);
});

test("init's config is valid, also with its examples in use", () => {
  expect(parseConfig(TEMPLATE, '').config.servers.files.rules).toHaveLength(2);
  const { servers } = parseConfig(TEMPLATE.replace(/^( +)# ( *(?:- \{|\w+:))/gm, '$1$2'), '').config;
  expect(servers.files.rules).toHaveLength(4);
  expect(servers.tickets.secrets).toEqual(['TICKETS_TOKEN']);
});

test('the published schema is current', () => expect(published).toEqual(jsonSchema()));

test.each([
  ['bunx @modelcontextprotocol/server-filesystem /notes', 'filesystem'],
  ['npx -y @cyanheads/git-mcp-server@2.15.3', 'git'],
  ['/usr/bin/node /opt/tickets/dist/index.js', 'tickets'],
  ['uvx mcp-server-time', 'time'],
  ['node', 'server'],
])('%s is called %s', (command, name) => expect(nameFor(command.split(' '))).toBe(name));

test('options that do not go together are refused', () => {
  expect(() => sourcesOf({})).toThrow('Name the servers');
  expect(() => sourcesOf({ config: 'a', command: ['b'] })).toThrow('not both');
  expect(() => sourcesOf({ config: 'a', passEnv: ['B'] })).toThrow('use `secrets`');
});

test.each([
  ['GITHUB_TOKEN', 'abcdef1', true],
  ['apiKey', 'abcdef1', true],
  ['DSN', 'postgres://u:abcdef1@db/x', true],
  ['Authorization', 'Bearer abcdef1', true],
  ['GIT_AUTHOR_NAME', 'abcdef1', false],
  ['TOKEN_FILE', 'abcdef1', false],
  ['LOG_LEVEL', 'abcdef1', false],
])('%s=%s holds a credential: %p', (name, value, expected) => {
  expect(credentialsIn(name, value).includes('abcdef1')).toBe(expected);
});

test.each([
  ['JIRA_PROJECT_KEY', 'PLATFORM'],
  ['AUTH_TYPE', 'oauth2'],
  ['MAX_TOKENS', '100000'],
  ['DSN', 'postgres://postgres:postgres@db/x'],
])('%s=%s is left in results', (name, value) => expect(credentialsIn(name, value)).toEqual([]));

test('a mask hides each spelling, and leaves base64 whole', () => {
  const image = { type: 'image', data: 'xxAAAAxx' };
  expect(new Secrets(['a"b c', 'AAAA']).hideIn([image, { text: 'a"b c, a\\"b c, a%22b%20c' }])).toEqual([
    image,
    { text: '***, ***, ***' },
  ]);
});

test('offered names are valid, short and distinct', () => {
  const servers = ['git', 'git_hub'];
  const pairs = [
    ['git', 'hub_push'],
    ['git_hub', 'push'],
    ['git', 'a:b'],
    ['git', 'a.b'],
    ['git', 'a_b'],
    ['git', 'x'.repeat(70)],
    ['git', 'x'.repeat(71)],
  ];
  const names = pairs.map(([server, tool]) => offeredName(servers, server, tool));
  expect(new Set(names).size).toBe(pairs.length);
  for (const name of names) expect(name).toMatch(/^[\w-]{1,64}$/);
  expect([names[1], names[4], offeredName(['git'], 'git', 'a.b')]).toEqual([
    'git_hub_push',
    'git_a_b',
    'a.b',
  ]);
});
