import { expect, test } from 'bun:test';
import { mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { rawClient } from './fixtures/raw.ts';
import { MAIN, site } from './fixtures/site.ts';

const bin = (name, ...args) => [
  process.execPath,
  realpathSync(join(import.meta.dir, '../node_modules/.bin', name)),
  ...args,
];
const call = (name, args = {}) => ['tools/call', { name, arguments: args }];
const LISTS = ['tools/list', 'prompts/list', 'resources/list', 'resources/templates/list'].map((method) => [
  method,
  {},
]);

/** For each real server: its command, its variables, and what it is asked, given a folder to work in. */
const SERVERS = {
  filesystem: (at) => [
    bin('mcp-server-filesystem', at),
    {},
    [
      call('write_file', { path: join(at, 'é.txt'), content: 'one\r\ntwo 🙂\n***\n' }),
      call('edit_file', { path: join(at, 'é.txt'), edits: [{ oldText: 'two', newText: '2' }] }),
      call('read_text_file', { path: 'é.txt', head: 2 }),
      call('read_text_file', { path: '/etc/hostname' }),
      call('read_text_file', { path: 7 }),
      call('directory_tree', { path: at }),
    ],
  ],
  memory: (at) => [
    bin('mcp-server-memory'),
    { MEMORY_FILE_PATH: join(at, 'memory.jsonl') },
    [
      call('create_entities', {
        entities: [{ name: 'Ada', entityType: 'person', observations: ['counts'] }],
      }),
      call('delete_observations', { deletions: [{ entityName: 'Ada', observations: ['counts'] }] }),
      call('add_observations', { observations: [{ entityName: 'Nobody', contents: [] }] }),
      call('read_graph'),
    ],
  ],
  everything: () => [
    bin('mcp-server-everything', 'stdio'),
    {},
    [
      call('get-sum', { a: 0.1, b: 2 }),
      call('get-tiny-image'),
      call('get-structured-content', { location: 'Chicago' }),
      call('get-annotated-message', { messageType: 'error', includeImage: true }),
      call('get-resource-links', { count: 2 }),
      call('trigger-sampling-request', { prompt: 'Hi' }),
      ['prompts/get', { name: 'args-prompt', arguments: { city: 'Oslo' } }],
      ['resources/read', { uri: 'demo://resource/static/document/architecture.md' }],
      ['resources/read', { uri: 'demo://nothing' }],
    ],
  ],
  git: (at) => [
    bin('git-mcp-server'),
    { MCP_TRANSPORT_TYPE: 'stdio', MCP_LOG_LEVEL: 'error' },
    [
      call('git_init', { path: at }),
      call('git_add', { path: at, all: true }),
      call('git_status', { path: at }),
    ],
  ],
  dbhub: (at) => [
    bin('dbhub', '--transport', 'stdio', '--dsn', `sqlite://${join(at, 'a.db')}`),
    {},
    [
      call('execute_sql', { sql: 'CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (9007199254740993)' }),
      call('execute_sql', { sql: 'SELECT * FROM t' }),
      call('execute_sql', { sql: 'NOT SQL' }),
    ],
  ],
  kubernetes: (at) => [
    bin('mcp-server-kubernetes'),
    { KUBECONFIG_PATH: join(at, 'kubeconfig') },
    [call('ping')],
  ],
};

const KUBECONFIG = JSON.stringify({
  apiVersion: 'v1',
  kind: 'Config',
  clusters: [{ name: 'c', cluster: { server: 'https://127.0.0.1:1' } }],
  users: [{ name: 'u', user: {} }],
  contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
  'current-context': 'x',
});

test.each(Object.keys(SERVERS))(
  '%s and its client see the same with the guard between them as without',
  async (name) => {
    await using here = site();
    const at = join(here.path, 'work');
    const wire = join(here.path, 'wire');
    const [program, env, requests] = SERVERS[name](at);
    const command = ['/bin/sh', '-c', 'tee "$0" | "$@"', wire, ...program];
    here.configure({ [name]: { command, env, rules: [{ tools: '*', do: 'allow' }] } });

    async function session(through) {
      rmSync(at, { recursive: true, force: true });
      mkdirSync(at);
      writeFileSync(join(at, 'kubeconfig'), KUBECONFIG);
      const answers = {
        'roots/list': { roots: [{ uri: pathToFileURL(at).href }] },
        'sampling/createMessage': {
          role: 'assistant',
          model: 'none',
          content: { type: 'text', text: 'Hello' },
        },
      };
      await using client = await rawClient(through, {
        cwd: here.path,
        env: { ...here.env, ...env },
        capabilities: { sampling: {}, roots: { listChanged: true } },
        answer: ({ method }) => answers[method],
      });
      const got = [];
      for (const [method, params] of [...requests, ...LISTS]) {
        const result = await client.request(method, params);
        // The guard offers every list for every server, so one that the server lacks is empty.
        got.push(method.endsWith('/list') ? (Object.values(result).find(Array.isArray) ?? []) : result);
      }
      client.child.stdin.end();
      const sent = Bun.JSONL.parse(readFileSync(wire, 'utf8'));
      const asked = sent.filter(({ method }) => /^(tools\/call|prompts\/get|resources\/read)$/.test(method));
      const told = sent.find(({ method }) => method === 'initialize')?.params.capabilities;
      return {
        got,
        instructions: client.greeting.instructions,
        asked: asked.map(({ params }) => params),
        told,
      };
    }
    const direct = await session(command);
    const guarded = await session([process.execPath, MAIN, '--config', here.config]);
    expect(direct.asked).toHaveLength(requests.length);
    // A server that also speaks 2026-07-28 is told of its client in each request, and is not greeted.
    const asked = guarded.asked.map(({ _meta, ...params }) => params);
    const told = guarded.told ?? guarded.asked[0]._meta['io.modelcontextprotocol/clientCapabilities'];
    // The guard runs the task of a tool that needs one, so its client is not told to.
    for (const tool of direct.got[requests.length])
      if (tool.execution?.taskSupport === 'required') delete tool.execution;
    expect({ ...guarded, asked, told }).toEqual(direct);
  },
);

test('a tool that a 2025 server runs only as a task gives its result, and asks its question', async () => {
  await using here = site();
  here.configure({ e: { command: SERVERS.everything()[0], rules: [{ tools: '*', do: 'allow' }] } });
  await using client = await rawClient([process.execPath, MAIN, '--config', here.config], {
    env: here.env,
    capabilities: { elicitation: {} },
    answer: () => ({ action: 'accept', content: { interpretation: 'historical' } }),
  });
  const result = await client.request(
    ...call('simulate-research-query', { topic: 'tides', ambiguous: true }),
  );
  expect(result).toEqual({
    content: [{ type: 'text', text: expect.stringContaining('tides (historical)') }],
  });
});
