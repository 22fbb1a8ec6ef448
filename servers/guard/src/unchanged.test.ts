import { expect, test } from 'bun:test';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { rawClient } from './fixtures/raw.ts';
import { MAIN, MASK, MODERN, reader, site, until, writer } from './fixtures/site.ts';

const MIRROR = join(import.meta.dir, 'fixtures/mirror.ts');
const allowed = [{ tools: '*', do: 'allow' }];

async function mirrored(here, way, rules, options = {}) {
  const env = { WIRE: join(here.path, 'wire') };
  const address =
    way === 'stdio'
      ? { command: [process.execPath, MIRROR], env }
      : { url: (await here.serve(MIRROR, [], env)).url + way };
  here.configure({ m: { ...address, rules } });
  const client = await rawClient([process.execPath, MAIN, '--config', here.config], {
    env: here.env,
    ...options,
  });
  return Object.assign(client, { wire: () => readFileSync(env.WIRE, 'utf8') });
}

const number = fc.stringMatching(/^-?(0|[1-9]\d{0,24})(\.\d{1,20})?([eE][+-]?\d{1,3})?$/);
const text = fc.string({ unit: 'binary', maxLength: 8 }).map((value) => JSON.stringify(value));
const objectOf = (value) =>
  fc
    .uniqueArray(fc.tuple(fc.stringMatching(/^[a-z]\w{0,5}$/), value), {
      selector: ([key]) => key,
      maxLength: 4,
    })
    .map((pairs) => `{${pairs.map(([key, inner]) => `"${key}":${inner}`)}}`);
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    number,
    text,
    fc.constantFrom('true', 'null', '1.0', '9007199254740993'),
    fc.array(tie('json'), { maxLength: 3 }).map((items) => `[${items}]`),
    objectOf(tie('json')),
  ),
}));

test.each(['stdio', 'json', 'sse'])(
  'over %s, any JSON reaches the server, the client and the trail as it was written',
  async (way) => {
    await using here = site();
    await using client = await mirrored(here, way, allowed);
    const written = [];
    const property = fc.asyncProperty(
      fc.constantFrom('read', 'write'),
      json,
      fc.boolean(),
      async (name, value, fail) => {
        const args = `{"value":${value},"fail":${fail}}`;
        const reply = await client.send('tools/call', `{"name":"${name}","arguments":${args}}`);
        expect(client.wire().trimEnd().split('\n').at(-1)).toContain(`"arguments":${args}`);
        expect(reply).toContain(`"${fail ? 'data' : 'structuredContent'}":${args}`);
        if (name === 'write') written.push(args);
      },
    );
    await fc.assert(property, { seed: 24, numRuns: 120 });
    const trail = (await here.run('audit', '--json')).out;
    for (const args of written.filter((one) => /^[ -~]*$/.test(one)))
      expect(trail).toContain(`"args":${args}`);
  },
);

test('a question, a rule and a waiting plan have every digit', async () => {
  await using here = site();
  const rules = [{ tools: 'write', when: 'args.id == 9007199254740992', do: 'allow' }];
  const options = { capabilities: { elicitation: {} }, answer: () => ({ action: 'cancel' }) };
  await using client = await mirrored(here, 'stdio', rules, options);
  const args = '{"id":9007199254740993,"rows":[{"sum":123456789012345678901.50,"note":"a\\nb"}]}';
  const call = () => client.send('tools/call', `{"name":"write","arguments":${args}}`);
  const [, plan] = /plan (\w+) waits/.exec(await call());
  expect(client.heard.at(-1).params.message).toMatch(/id: 9007199254740993.*sum: 123456789012345678901\.50/s);
  expect((await here.atTerminal(['approve', plan], /Yes/, 'y')).out).toMatch(
    /│ +(- )?sum: 123456789012345678901\.50/,
  );
  expect(await call()).toContain(args);
});

const BOUNDS = '"minimum":1.0,"maximum":9223372036854775807';

test.each(['stdio', 'json', 'sse'])('over %s, a schema keeps its digits, and its pin', async (way) => {
  await using here = site();
  await using first = await mirrored(here, way, []);
  await using second = await rawClient([process.execPath, MAIN, '--config', here.config], { env: here.env });
  for (const client of [first, second]) expect(await client.send('tools/list')).toContain(BOUNDS);
  expect(
    (await second.request('tools/call', { name: 'read', arguments: { id: 2 } })).isError,
  ).toBeUndefined();
});

test("a server's form, its answer and a notification keep their digits", async () => {
  await using here = site();
  const answer = () => ({ action: 'accept', content: { id: JSON.rawJSON('9007199254740993') } });
  await using client = await mirrored(here, 'stdio', [], { capabilities: { elicitation: {} }, answer });
  const form = `{"type":"object","properties":{"id":{"type":"integer",${BOUNDS}}}}`;
  expect(await client.send('tools/call', `{"name":"read","arguments":{"ask":${form}}}`)).toContain(
    '{"id":9007199254740993}',
  );
  expect(client.heard.find(({ id }) => id !== undefined).line).toContain(form);
  client.notify('notifications/acme/ping', { n: JSON.rawJSON('9007199254740993') });
  expect((await until(() => client.heard.find(({ method }) => method.endsWith('pong')))).line).toContain(
    '9007199254740993',
  );
});

test('so do the form and the answer of a client on 2026-07-28', async () => {
  await using here = site();
  here.configure({ m: { command: [process.execPath, MIRROR], env: { WIRE: join(here.path, 'wire') } } });
  const { url } = await here.serve(MAIN, ['--config', here.config]);
  const form = `{"type":"object","properties":{"id":{"type":"integer",${BOUNDS}}}}`;
  const _meta = JSON.stringify({
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': { elicitation: {} },
  });
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': 'tools/call',
    'mcp-name': 'read',
  };
  async function round(more) {
    const params = `{"name":"read","arguments":{"ask":${form}},"_meta":${_meta}${more}}`;
    const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}`;
    return (await fetch(url, { method: 'POST', headers, body })).text();
  }
  const asked = await round('');
  expect(asked).toContain(form);
  const answers = '{"relayed":{"action":"accept","content":{"id":9007199254740993}}}';
  expect(await round(`,${/"requestState":"[^"]+"/.exec(asked)},"inputResponses":${answers}`)).toContain(
    '{"id":9007199254740993}',
  );
});

test('a preview reads the very record that the call names, and shows its digits', async () => {
  await using here = site();
  const rules = [{ tools: 'write', do: 'confirm', preview: { tool: 'read', from: { id: 'args.row' } } }];
  const options = { capabilities: { elicitation: {} }, answer: () => ({ action: 'cancel' }) };
  await using client = await mirrored(here, 'stdio', rules, options);
  await client.send('tools/call', '{"name":"write","arguments":{"row":9007199254740993}}');
  expect(client.wire()).toContain('"name":"read","arguments":{"id":9007199254740993}');
  expect(client.heard.at(-1).params.message).toContain('id: 9007199254740993');
});

test('a secret in an error or a form has the mask that cannot be written back', async () => {
  await using here = site();
  const env = { WIRE: join(here.path, 'wire'), DB_PASSWORD: 'hunter2-hunter2' };
  here.configure({ m: { command: [process.execPath, MIRROR], env } });
  await using client = await rawClient([process.execPath, MAIN, '--config', here.config], {
    env: here.env,
    capabilities: { elicitation: {} },
    answer: ({ params }) => ({
      action: 'accept',
      content: { line: params.requestedSchema.properties.line.default },
    }),
  });
  const ask = { type: 'object', properties: { line: { type: 'string', default: env.DB_PASSWORD } } };
  await client.request('tools/call', { name: 'read', arguments: { ask } });
  expect(readFileSync(env.WIRE, 'utf8').trimEnd().split('\n').at(-1)).toContain('The answer was held back');
  const args = { fail: true, near: 'password=hunter2-hunter2' };
  const { error } = await client.request('tools/call', { name: 'read', arguments: args });
  expect(error.data.near).toBe(`password=${MASK}`);
});

test('a server is told what its client can do, and capabilities and notifications pass both ways', async () => {
  await using here = site();
  const capabilities = {
    elicitation: {},
    experimental: { 'acme/panel': {} },
    extensions: { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } },
  };
  await using client = await mirrored(here, 'stdio', allowed, { capabilities });
  await client.request('tools/call', { name: 'read' });
  const greetings = Bun.JSONL.parse(client.wire()).filter(({ method }) => method === 'initialize');
  expect(greetings.map(({ params }) => params.capabilities)).toEqual([
    { ...capabilities, elicitation: expect.anything() },
  ]);
  expect(client.greeting.capabilities.experimental).toEqual({ 'acme/channel': { depth: 1 } });
  client.notify('notifications/acme/ping', { n: 1 });
  expect(await until(() => client.heard.find(({ method }) => method.endsWith('pong')))).toMatchObject({
    params: { n: 1 },
  });
});

test('over HTTP, each kind of client reaches a server that was told of just that kind', async () => {
  await using here = site();
  const { command } = here.scripted('a');
  here.configure({ a: { command } });
  const { url } = await here.serve(MAIN, ['--config', here.config]);
  const told = async (capabilities) => {
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientCapabilities': capabilities,
    };
    const response = await fetch(url, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
        'mcp-protocol-version': '2026-07-28',
        'mcp-method': 'tools/call',
        'mcp-name': 'look',
      },
      body: JSON.stringify({
        jsonrpc: '2.0',
        id: 1,
        method: 'tools/call',
        params: { name: 'look', arguments: { act: 'greeted' }, _meta },
      }),
    });
    return JSON.parse((await response.json()).result.content[0].text);
  };
  expect([await told({}), await told({ sampling: {} }), await told({})]).toEqual([{}, { sampling: {} }, {}]);
});

test("a write's task reaches the client at once, and the trail has its real end", async () => {
  await using here = site();
  const [command, env] = [[process.execPath, MODERN], { GO: join(here.path, 'go'), HOME: here.path }];
  const client = await here.guard({ m: { command, env, rules: allowed } }, { tasks: true });
  const { task } = await client.call('build');
  expect((await client.audit()).map(({ outcome }) => outcome)).toEqual(['started']);
  const other = await here.guard(undefined, { tasks: true, user: 'bob' });
  await expect(other.request('tasks/get', { taskId: task.id })).rejects.toThrow('not found');
  writeFileSync(env.GO, '');
  expect((await client.task(task.id).result()).text).toBe('Out of bricks.');
  await until(async () => (await client.audit()).at(-1).outcome === 'failed');
});

test("a tool's own view stays, and each link and template leads to the server that offered it", async () => {
  await using here = site();
  const tools = [reader('look'), { ...writer('change'), _meta: { ui: { resourceUri: 'ui://panel' } } }];
  const [a, b] = ['a', 'b'].map((name) =>
    here.scripted(name, { tools, resourceTemplates: [{ name, uriTemplate: `note://{${name}}` }] }),
  );
  const client = await here.guard({ a: { command: a.command }, b: { command: b.command } }, { views: true });
  const listed = await client.tools();
  const { resourceTemplates } = await client.request('resources/templates/list');
  const link = async (server, uri) => {
    const result = { content: [{ type: 'resource_link', name: 'x', uri }] };
    return (await client.call(`${server}_look`, { act: 'say', result })).content[0].uri;
  };
  for (const [index, server] of ['a', 'b'].entries()) {
    const view = listed.find(({ name }) => name === `${server}_change`)._meta.ui.resourceUri;
    expect([view.slice(0, 5), (await client.read(view)).text]).toEqual(['ui://', `${server} has ui://panel`]);
    const filled = resourceTemplates[index].uriTemplate.replace(/\{.\}/, '7');
    expect((await client.read(filled)).text).toBe(`${server} has note://7`);
    for (const uri of ['note://8', 'file:///out.txt'])
      expect((await client.read(await link(server, uri))).text).toBe(`${server} has ${uri}`);
  }
  await expect(client.read('other://9')).rejects.toThrow('Several servers have other://9');
});

test("a call that does not fit its schema is the server's to judge, and passes no rule by its spelling", async () => {
  await using here = site();
  const tools = [
    reader('look', { n: { type: 'number', minimum: 0, exclusiveMinimum: true }, force: { type: 'boolean' } }),
  ];
  const { command } = here.scripted('a', { tools });
  const plain = await here.guard({ a: { command } });
  expect((await plain.call('look', { n: '1' })).text).toBe('{"n":"1"}');
  const ruled = await here.guard({
    a: { command, rules: [{ tools: 'look', when: 'args.force == true', do: 'deny' }] },
  });
  expect((await ruled.call('look', { n: 1, force: false })).isError).toBe(false);
  expect((await ruled.call('look', { force: 'true' })).outcome.status).toBe('denied');
});

test('a setting is not taken for a secret, and a mask is never written back', async () => {
  await using here = site();
  const { command, calls, folder } = here.scripted('a');
  const env = { SONARQUBE_PROJECT_KEY: 'billing-api', DB_PASSWORD: 'hunter2-hunter2' };
  writeFileSync(join(folder, 'state'), 'project=billing-api\npassword=hunter2-hunter2\n');
  const client = await here.guard({ a: { command, env, rules: allowed } });
  const { text } = await client.call('look', { act: 'state' });
  expect(text).toMatch(/^project=billing-api\npassword=\*\*\*[^2]*$/);
  expect((await client.call('change', { files: [{ text }] })).text).toContain('would destroy that secret');
  await client.call('change', { text: '***bold***\n***\n' });
  expect(calls().map(({ args }) => args.text)).toEqual([undefined, '***bold***\n***\n']);
});

test('a preview that is too large is named as such, and the server runs on', async () => {
  await using here = site();
  const { command } = here.scripted('a', { acts: { look: 'flood' } });
  const rules = [{ tools: 'change', do: 'confirm', preview: { tool: 'look' } }];
  const client = await here.guard({ a: { command, rules } }, { behaviour: 'cannot-ask' });
  const pid = async () => (await client.call('look', { act: 'pid' })).text;
  const before = await pid();
  expect((await client.call('change')).text).toMatch(/preview failed: .*too large/);
  expect(await pid()).toBe(before);
});

test('the pinned tools and instructions are there while the server starts, and a call waits for it', async () => {
  await using here = site();
  const { command, rewrite, folder } = here.scripted('a', { instructions: 'Be brief.' });
  here.configure({ a: { command } });
  const start = () => rawClient([process.execPath, MAIN, '--config', here.config], { env: here.env });
  await (await start())[Symbol.asyncDispose]();
  rewrite({ waitFor: join(folder, 'go') });
  await using client = await start();
  expect(client.greeting.instructions).toBe('Be brief.');
  expect((await client.request('tools/list')).tools.map(({ name }) => name)).toEqual(['look', 'change']);
  const call = client.request('tools/call', { name: 'look' });
  writeFileSync(join(folder, 'go'), '');
  expect((await call).content[0].text).toBe('{}');
});

test('an edited config takes effect, and one with a fault leaves the old rules', async () => {
  await using here = site();
  const [a, b] = [here.scripted('a'), here.scripted('b')];
  const client = await here.guard({ a: { command: a.command } }, { behaviour: 'cannot-ask' });
  const pid = (await client.call('look', { act: 'pid' })).text;
  const { plan } = (await client.call('change')).outcome;
  async function edit(change) {
    const lines = (await client.audit()).length;
    change();
    return until(async () => (await client.audit()).slice(lines).find(({ tool }) => tool === 'config'));
  }
  const rules = [{ tools: 'look', when: 'has(args.n)', do: 'deny' }];
  await edit(() => here.configure({ a: { command: a.command, rules } }));
  expect((await client.call('look', { n: 1 })).outcome.status).toBe('denied');
  await client.approve(plan);
  expect((await client.call('change')).isError).toBe(false);
  const fault = await edit(() =>
    here.configure({ a: { command: a.command, rules: [{ tools: 'look', do: 'alow' }] } }),
  );
  expect(fault.summary).toMatch(/Use one of: allow.*rules from before stay/s);
  expect((await client.call('look', { n: 1 })).outcome.status).toBe('denied');
  await edit(() => here.configure({ a: { command: a.command }, b: { command: b.command } }));
  await until(async () => (await client.tools()).length === 4);
  expect((await client.call('a_look', { act: 'pid', n: 1 })).text).toBe(pid);
  await edit(() => here.configure({ b: { command: b.command } }));
  expect((await client.tools()).map(({ name }) => name)).toEqual(['look', 'change']);
  await client.call('look');
  expect(b.calls()).toHaveLength(1);
});
