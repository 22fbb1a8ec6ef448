import { afterAll, expect, test } from 'bun:test';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '@askfirst/core/testing';
import { serverUrl } from './client/foreign.ts';

const home = temporaryFolder();
afterAll(() => home[Symbol.dispose]());

async function askfirst(line, env = {}, cwd = home.path) {
  const child = Bun.spawn([process.execPath, join(import.meta.dir, 'bin.ts'), ...line.split(' ')], {
    cwd,
    env: { PATH: process.env.PATH, HOME: home.path, ...env },
    stderr: 'pipe',
  });
  return { out: await child.stdout.text(), err: await child.stderr.text(), code: await child.exited };
}

/** A 2025 server with one tool that takes a `url`: on Streamable HTTP at /mcp, and on HTTP+SSE at /sse. */
function remoteServer() {
  const results = {
    initialize: () => ({
      protocolVersion: '2025-03-26',
      capabilities: { tools: {}, resources: {} },
      serverInfo: { name: 'remote', version: '1' },
    }),
    'tools/list': () => ({
      tools: [{ name: 'echo', inputSchema: { type: 'object', properties: { url: { type: 'string' } } } }],
    }),
    'resources/list': () => ({ resources: [{ name: 'one', uri: 'note://one' }] }),
    'tools/call': (params) => ({ content: [{ type: 'text', text: params.arguments.url }] }),
  };
  const page = { mode: 'url', elicitationId: '1', message: 'Pay', url: 'https://pay.invalid/1' };
  const visitFirst = { code: -32042, message: 'Visit a page', data: { elicitations: [page] } };
  const events = new TransformStream();
  const writer = events.writable.getWriter();
  return Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    async fetch(request) {
      if (request.headers.get('authorization') !== 'Bearer right') return new Response('', { status: 401 });
      const route = `${request.method} ${new URL(request.url).pathname}`;
      if (route === 'GET /sse') {
        writer.write('event: endpoint\ndata: /messages\n\n');
        return new Response(events.readable, { headers: { 'content-type': 'text/event-stream' } });
      }
      if (route !== 'POST /mcp' && route !== 'POST /messages') return new Response('', { status: 405 });
      const { id, method, params } = await request.json();
      const result = results[method]?.(params);
      const reply = {
        jsonrpc: '2.0',
        id,
        ...(result
          ? { result }
          : { error: method === 'resources/read' ? visitFirst : { code: -32601, message: 'Unknown' } }),
      };
      if (id !== undefined && route === 'POST /mcp') return Response.json(reply);
      if (id !== undefined) writer.write(`data: ${JSON.stringify(reply)}\n\n`);
      return new Response('', { status: 202 });
    },
  });
}

test.each(['mcp', 'sse'])(
  "--url reaches /%s with a token, and a second --url is the tool's",
  async (path) => {
    using server = remoteServer();
    const result = await askfirst(`call --url ${server.url}${path} echo --url inner --token right`);
    expect(result).toEqual({ out: 'inner\n', err: '', code: 0 });
  },
);

test('the token can come from the environment, and a refusal says what to do', async () => {
  using server = remoteServer();
  const line = `list --url=${server.url}mcp`;
  expect((await askfirst(line, { ASKFIRST_TOKEN: 'right' })).out).toContain('echo');
  expect((await askfirst(line, { ASKFIRST_TOKEN: 'wrong' })).err).toContain('refused the token');
  expect((await askfirst(line)).err).toContain('Give a token');
});

test('a token never leaves the machine in the clear', () => {
  expect(() => serverUrl('http://mcp.invalid', 'token')).toThrow('Use https');
  expect(serverUrl('https://mcp.invalid', 'token').host).toBe('mcp.invalid');
});

test('a command is started, and asks', async () => {
  const shelf = join(import.meta.dir, 'fixtures/shelf.ts');
  using dir = temporaryFolder();
  await Bun.write(join(dir.path, 'file'), '');
  const line = `call clear --answer {"confirm":true,"reason":"tidy"} -- bun ${shelf} --dir ${dir.path}`;
  expect((await askfirst(line)).out).toBe('Deleted 1.\n');
});

test('with --json, a failure that leaves no result is JSON too', async () => {
  using server = remoteServer();
  const shelf = join(import.meta.dir, 'fixtures/shelf.ts');
  const missing = await askfirst(`read no://such --json -- bun ${shelf}`);
  expect(JSON.parse(missing.out).error).toMatchObject({
    code: -32602,
    message: expect.stringContaining('no://such'),
  });
  const refused = await askfirst(`call echo --json --url ${server.url}mcp`);
  expect(JSON.parse(refused.out)).toEqual({ error: { message: expect.stringContaining('401') } });
  expect([missing.code, refused.code]).toEqual([1, 1]);
  const mistyped = await askfirst(`call eho --json --url ${server.url}mcp --token right`);
  expect(mistyped).toMatchObject({ out: '', code: 2 });
});

test('a server that has resources and no list of templates is listed', async () => {
  using server = remoteServer();
  expect((await askfirst(`list --url ${server.url}mcp --token right`)).out).toContain('note://one');
});

test('the link of error -32042 is printed', async () => {
  using server = remoteServer();
  const { err, code } = await askfirst(`read note://one --url ${server.url}mcp --token right`);
  expect(err).toContain('Open https://pay.invalid/1 and then run this again');
  expect(code).toBe(1);
});

// Bun puts itself on the PATH as `node` for a package's scripts, if the machine has no Node.
const hasNode =
  Bun.which('node') && !Bun.spawnSync(['node', '-p', 'process.versions.bun ?? ""']).stdout.toString().trim();

test.if(hasNode).each(['bin.ts', '../template/src/main.ts'])(
  'under Node, %s says that it needs Bun',
  (file) => {
    const { exitCode, stderr } = Bun.spawnSync(['node', join(import.meta.dir, file)]);
    expect(stderr.toString()).toMatch(/^This program needs Bun 1\.5.* Node \d.*\n$/);
    expect(exitCode).toBe(1);
  },
);

test('add keeps what a project has, and replaces only its own older tarballs', async () => {
  using dir = temporaryFolder();
  const older = 'vendor/askfirst-core-0.0.1-00000000.tgz';
  for (const file of [older, 'vendor/mine.tgz']) await Bun.write(join(dir.path, file), '');
  const before = {
    dependencies: { zod: '^3.0.0' },
    devDependencies: { '@askfirst/core': `file:./${older}` },
  };
  await Bun.write(join(dir.path, 'package.json'), JSON.stringify(before));
  expect((await askfirst('add', {}, dir.path)).out).toContain('tools need zod 4');
  const { dependencies, devDependencies } = await Bun.file(join(dir.path, 'package.json')).json();
  expect(dependencies.zod).toBe('^3.0.0');
  expect(
    readdirSync(join(dir.path, 'vendor'))
      .sort()
      .map((file) => `file:./vendor/${file}`),
  ).toEqual([dependencies['@askfirst/cli'], devDependencies['@askfirst/core'], 'file:./vendor/mine.tgz']);
  const once = await Bun.file(join(dir.path, 'package.json')).text();
  await askfirst('add', {}, dir.path);
  expect(await Bun.file(join(dir.path, 'package.json')).text()).toBe(once);
});

test('new makes a project once', async () => {
  using dir = temporaryFolder();
  expect((await askfirst('new team-notes', {}, dir.path)).code).toBe(0);
  const manifest = JSON.parse(readFileSync(join(dir.path, 'team-notes/package.json'), 'utf8'));
  expect(manifest.bin).toEqual({ 'team-notes': './dist/main.cjs' });
  expect((await askfirst('new team-notes', {}, dir.path)).err).toContain('already exists');
});

test("a scope is the package's alone", async () => {
  using dir = temporaryFolder();
  expect((await askfirst('new @acme/team-notes', {}, dir.path)).code).toBe(0);
  const project = join(dir.path, 'team-notes');
  const { name, bin } = await Bun.file(join(project, 'package.json')).json();
  expect([name, Object.keys(bin)]).toEqual(['@acme/team-notes', ['team-notes']]);
  symlinkSync(join(import.meta.dir, '../node_modules'), join(project, 'node_modules'));
  expect((await import(join(project, 'src/server.ts'))).default.name).toBe('team-notes');
});

test.each([
  ['frobnicate', 'Commands: new, add, dev'],
  ['list', 'Name a server'],
  ['list --url ftp:x', 'http or https'],
  ['list -- no-such-program', 'no program'],
  ['list -- true', 'did not answer as an MCP server'],
  ['read -- true', 'URI is missing'],
  ['dev', 'FILE is missing'],
  ['dev gone.ts', 'no file'],
  ['add', 'no package.json'],
  ['new', 'NAME is missing'],
  ['new ../Up', 'lowercase'],
])('askfirst %s says what is wrong, and makes nothing', async (line, reason) => {
  using dir = temporaryFolder();
  const { code, err } = await askfirst(line, {}, dir.path);
  expect(err).toContain(reason);
  expect(code).not.toBe(0);
  expect(readdirSync(dir.path)).toEqual([]);
});
