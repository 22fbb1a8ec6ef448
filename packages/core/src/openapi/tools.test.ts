import { expect, test } from 'bun:test';
import { decline } from '../testing/index.ts';
import { api, clientOf, single, taking, YES } from './fixtures/api.ts';

const READ = single('get', '/things');
const CHANGE = single('post', '/things');
const TOKEN = 'tok/0123456789abcdef';
const headers = { Authorization: `Bearer ${TOKEN}` };
const outcomes = async (client) => (await client.audit()).map(({ outcome }) => outcome);

test.each(['2026-07-28', '2025-11-25'])(
  'a change is shown, sent once after a yes, and recorded on %s',
  async (revision) => {
    using server = api(() => new Response('{"id":9007199254740993,"key":"fresh-key"}', { status: 201 }));
    const document = single('post', '/things/{name}', taking({ type: 'object' }));
    await using client = await clientOf(
      document,
      { baseUrl: server.url },
      { revision, answers: [decline(), YES] },
    );
    const args = { name: 'a b', body: { note: 'x\u202ey' } };
    await client.call('op', args);
    expect(server.seen).toEqual([]);
    expect((await client.call('op', args)).text).toBe(
      '201 Created\n{"id":9007199254740993,"key":"fresh-key"}',
    );
    expect(client.questions[1].message).toBe(
      `POST ${server.url}/things/a%20b\nBody: {"note":"x\\u202ey"}\nSend this request?`,
    );
    expect(server.seen).toMatchObject([
      { method: 'POST', target: '/things/a%20b', body: '{"note":"x\u202ey"}' },
    ]);
    expect(await outcomes(client)).toEqual(['declined', 'started', 'succeeded']);
    expect(JSON.stringify(await client.audit())).not.toContain('fresh-key');
  },
);

test.each(['put', 'patch', 'delete', 'head', 'options'])(
  '%s waits when nobody can be asked',
  async (method) => {
    using server = api();
    await using client = await clientOf(
      single(method, '/'),
      { baseUrl: server.url },
      { behaviour: 'cannot-ask' },
    );
    const { plan } = (await client.call('op')).outcome;
    expect(server.seen).toEqual([]);
    await client.approve(plan);
    await client.call('op', { plan });
    expect(server.seen).toMatchObject([{ method: method.toUpperCase() }]);
  },
);

test("an override's terms and access rule hold", async () => {
  using server = api();
  await using strict = await clientOf(CHANGE, {
    baseUrl: server.url,
    overrides: { op: { secondPerson: true } },
  });
  expect((await strict.call('op')).isError).toBe(true);
  await using closed = await clientOf(READ, {
    baseUrl: server.url,
    overrides: () => ({ allow: () => false }),
  });
  expect([await closed.tools(), server.seen]).toEqual([[], []]);
});

test.each([200, 401])(
  'credentials that a %d echoes reach neither the model nor the trail',
  async (status) => {
    using server = api(({ url, headers: got }) => {
      const echo = [
        url,
        TOKEN,
        TOKEN.replace('/', '\\/'),
        'p4ssw0rd',
        got.get('x-basic'),
        got.get('x-api-version'),
      ];
      return new Response(echo.join(' '), { status, headers: { link: `<${url}>` } });
    });
    const options = {
      baseUrl: server.url,
      headers: async () => ({
        ...headers,
        'X-Basic': `Basic ${btoa('me:p4ssw0rd')}`,
        'X-Api-Version': '2022-11-28',
      }),
      query: { key: 'query+key' },
    };
    await using client = await clientOf(CHANGE, options, { answers: [YES] });
    const all = JSON.stringify([
      await client.call('op'),
      client.questions,
      await client.tools(),
      await client.audit(),
    ]);
    expect(server.seen).toMatchObject([
      { target: '/things?key=query%2Bkey', headers: { authorization: `Bearer ${TOKEN}` } },
    ]);
    expect(all).not.toMatch(/0123456789|p4ssw0rd|bWU6|query(\+|%2B)key/);
    expect(all).toContain('2022-11-28');
  },
);

test('a read follows a redirect within its origin only, and a change follows none', async () => {
  using other = api();
  using server = api(({ url }) => {
    const to = { '/things': '/moved', '/moved': `${other.url}/far` }[new URL(url).pathname];
    return Response.redirect(to, 307);
  });
  await using reader = await clientOf(READ, { baseUrl: server.url, headers });
  expect((await reader.call('op')).text).toContain(
    `location: ${other.url}/far\nThe redirect was not followed.`,
  );
  await using writer = await clientOf(CHANGE, { baseUrl: server.url, headers }, { answers: [YES] });
  expect((await writer.call('op')).isError).toBe(true);
  expect(server.seen.map(({ method, target }) => method + target)).toEqual([
    'GET/things',
    'GET/moved',
    'POST/things',
  ]);
  expect(other.seen).toEqual([]);
});

test.each([
  [202, 'may not have finished', 'succeeded'],
  [303, '303 See Other', 'succeeded'],
  [302, 'may have been made', 'interrupted'],
  [422, 'why\nIt refused the request', 'failed'],
  [504, 'may have been made', 'interrupted'],
  ['silence', 'did not answer within 0.2 s. The change may have been made', 'interrupted'],
])('a change that meets %p says "%s"', async (status, text, outcome) => {
  using server = api(() => (status === 'silence' ? new Promise(() => {}) : new Response('why', { status })));
  const timeout = status === 'silence' ? '200ms' : '30s';
  await using client = await clientOf(CHANGE, { baseUrl: server.url, timeout }, { answers: [YES] });
  expect((await client.call('op')).text).toContain(text);
  expect(await outcomes(client)).toEqual(['started', outcome]);
});

test('a change that could not connect keeps its approval', async () => {
  const closed = api();
  closed[Symbol.dispose]();
  await using client = await clientOf(CHANGE, { baseUrl: closed.url }, { answers: [YES] });
  expect((await client.call('op')).text).toMatch(/nothing was sent.*The approval holds/s);
});

/** A server that answers each request with the next of these raw replies. An empty one, or one that is cut, hangs up. */
function rawServer(replies) {
  const requests = [];
  const data = (socket, bytes) => {
    requests.push(String(bytes).split(' ')[0]);
    const reply = replies.shift() ?? '';
    socket.write(reply);
    if (!reply.endsWith('ok')) socket.end();
  };
  const listener = Bun.listen({ hostname: '127.0.0.1', port: 0, socket: { data } });
  return {
    baseUrl: `http://127.0.0.1:${listener.port}`,
    requests,
    [Symbol.dispose]: () => listener.stop(true),
  };
}

test.each(['post', 'put', 'delete'])(
  'a %s is not sent again when a kept connection drops',
  async (method) => {
    using server = rawServer(['HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok']);
    const paths = { '/': { get: { operationId: 'read' }, [method]: { operationId: 'change' } } };
    await using client = await clientOf(
      { openapi: '3.1.0', paths },
      { baseUrl: server.baseUrl },
      { answers: [YES] },
    );
    await client.call('read');
    expect((await client.call('change')).outcome.status).toBe('outcome_unknown');
    expect(server.requests).toEqual(['GET', method.toUpperCase()]);
  },
);

test('a reply that breaks off fails a read, and never passes for a change that was not made', async () => {
  using server = rawServer(Array(2).fill('HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n[1,'));
  await using reader = await clientOf(READ, { baseUrl: server.baseUrl });
  expect((await reader.call('op')).isError).toBe(true);
  await using writer = await clientOf(CHANGE, { baseUrl: server.baseUrl }, { answers: [YES] });
  expect((await writer.call('op')).text).toMatch(/do not repeat it|may have been made/);
});

test('an endless reply is cut, says so, and ends in no part of a secret', async () => {
  const pull = async (stream) => {
    stream.enqueue(`${'x'.repeat(990)}${TOKEN}`);
    await Bun.sleep(1);
  };
  using server = api(() => new Response(new ReadableStream({ pull })));
  await using client = await clientOf(READ, { baseUrl: server.url, headers, maxReplyBytes: 1000 });
  expect((await client.call('op')).text).toMatch(/^200 OK\nThe body is cut after 1.0 kB.*\nx{990}$/);
});

test.each([
  ['image/png', { type: 'image', data: '/+k=' }],
  ['application/pdf', { type: 'resource', resource: { blob: '/+k=' } }],
  ['text/plain; charset=iso-8859-1', { type: 'text', text: 'ÿé' }],
])('a reply in %s keeps its content', async (type, block) => {
  using server = api(() => new Response(new Uint8Array([255, 233]), { headers: { 'content-type': type } }));
  await using client = await clientOf(READ, { baseUrl: server.url });
  expect((await client.call('op')).content[1]).toMatchObject(block);
});

test('a long body is shown whole with a warning, and its URL keeps its password out of the trail', async () => {
  using server = api();
  const document = single('post', '/', taking({ type: 'string' }, 'text/plain'));
  await using client = await clientOf(document, { baseUrl: server.url }, { answers: [YES, YES] });
  const body = 'word '.repeat(500);
  await client.call('op', { body });
  expect(client.questions[0].message.replaceAll('\n', '')).toContain(body);
  expect(JSON.stringify(client.questions[0])).toContain('Warning: The request is long');
  await client.call('op', { body: `${'x'.repeat(50)} postgres://app:hunter2@db` });
  expect(JSON.stringify(await client.audit())).not.toContain('ter2');
});

test('an additive change is not asked about, and is recorded as truthfully', async () => {
  const statuses = [201, 504];
  using server = api(
    () => new Response(statuses[0] === 201 ? 'fresh-key' : '', { status: statuses.shift() }),
  );
  await using client = await clientOf(CHANGE, {
    baseUrl: server.url,
    overrides: { op: { effect: 'additive' } },
  });
  await client.call('op');
  await client.call('op');
  expect(await outcomes(client)).toEqual(['started', 'succeeded', 'started', 'interrupted']);
  expect(JSON.stringify(await client.audit())).not.toContain('fresh-key');
});

test.each(['include', 'overrides'])(
  'an async %s is refused, since it would count for nothing',
  async (key) => {
    const options = { baseUrl: 'http://127.0.0.1', [key]: async () => undefined };
    await expect(clientOf(CHANGE, options)).rejects.toThrow('a promise in place of a value');
  },
);

test('credentials may be Headers, and null is not sent', async () => {
  using server = api();
  const options = { baseUrl: server.url, headers: new Headers(headers), query: { key: null } };
  await using client = await clientOf(READ, options);
  await client.call('op');
  expect(server.seen).toMatchObject([
    { target: '/things', headers: { authorization: headers.Authorization } },
  ]);
});
