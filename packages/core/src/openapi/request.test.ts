import { expect, test } from 'bun:test';
import * as fc from 'fast-check';
import { api, clientOf, single, taking, YES } from './fixtures/api.ts';
import { operationsOf } from './operations.ts';
import { requestMaker } from './request.ts';

const makerOf = (...args) =>
  requestMaker(operationsOf(single(...args))[0], new URL('http://127.0.0.1:1/v1/'), () => false);
const LIST = ['a b', 'c,d'];
const RECORD = { r: 1, g: 2 };

test.each([
  ['path', {}, LIST, '/a%20b,c%2Cd'],
  ['path', {}, RECORD, '/r,1,g,2'],
  ['path', { explode: true }, RECORD, '/r=1,g=2'],
  ['path', { style: 'label' }, LIST, '/.a%20b,c%2Cd'],
  ['path', { style: 'label', explode: true }, RECORD, '/.r=1.g=2'],
  ['path', { style: 'matrix' }, RECORD, '/;v=r,1,g,2'],
  ['path', { style: 'matrix', explode: true }, LIST, '/;v=a%20b;v=c%2Cd'],
  ['query', {}, 'a&b=c#d', '/?v=a%26b%3Dc%23d'],
  ['query', {}, false, '/?v=false'],
  ['query', {}, LIST, '/?v=a%20b&v=c%2Cd'],
  ['query', {}, RECORD, '/?r=1&g=2'],
  ['query', { explode: false }, LIST, '/?v=a%20b,c%2Cd'],
  ['query', { style: 'spaceDelimited' }, [1, 2], '/?v=1%202'],
  ['query', { style: 'pipeDelimited' }, [1, 2], '/?v=1%7C2'],
  ['query', { style: 'deepObject' }, { a: { b: [1, 2] } }, '/?v[a][b][0]=1&v[a][b][1]=2'],
  ['query', { content: { 'application/json': {} } }, [1], '/?v=%5B1%5D'],
])('a %s parameter with %j writes %j as %s', (place, style, v, target) => {
  const { make } = makerOf('get', place === 'path' ? '/{v}' : '/', {
    parameters: [{ name: 'v', in: place, ...style }],
  });
  expect(make({ v }).url).toBe(`http://127.0.0.1:1/v1${target}`);
});

test('a path argument stays in its segment, or is refused', () => {
  const { make } = makerOf('get', '/users/{name}/keys');
  const pieces = fc.constantFrom(
    '.',
    '..',
    '/',
    '\\',
    '%2e',
    '%',
    '?',
    '#',
    ';',
    'a',
    '\t',
    '\n',
    'é',
    '{name}',
  );
  fc.assert(
    fc.property(fc.string({ unit: pieces, maxLength: 4 }), (name) => {
      if (name === '' || /(^|[/\\])\.\.?($|[/\\;])/.test(name))
        return void expect(() => make({ name })).toThrow('another path');
      const { pathname, search, hash } = new URL(make({ name }).url);
      expect([...pathname.split('/').map(decodeURIComponent), search + hash]).toEqual([
        '',
        'v1',
        'users',
        name,
        'keys',
        '',
      ]);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('parameters that clash get names of their own, and none sets a credential or the method', async () => {
  using server = api();
  const parameters = [
    ...['id', 'reason', 'page[size]'].map((name) => ({ name, in: 'query' })),
    ...['If-Match', 'Authorization', 'X-HTTP-Method-Override', 'X-Key', 'api_key', 'X-Tenant'].map(
      (name) => ({ name, in: 'header' }),
    ),
    { name: 'theme', in: 'cookie' },
  ];
  const components = { securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'x-key' } } };
  const options = { baseUrl: server.url, headers: { 'x-tenant': '7', Cookie: 'sid=12345678' } };
  await using client = await clientOf(single('get', '/{id}', { parameters }, { components }), options);
  const args = { id: '1', id_query: '2', reason_query: '3', page_size: '4', 'If-Match': '"5"', theme: 'a;b' };
  expect(Object.keys((await client.tools())[0].inputSchema.properties)).toEqual(Object.keys(args));
  await client.call('op', args);
  expect((await client.call('op', { id: '1', 'If-Match': 'a\r\nb: c' })).text).toContain('one line');
  expect(server.seen).toMatchObject([
    {
      target: '/1?id=2&reason=3&page%5Bsize%5D=4',
      headers: { 'if-match': '"5"', 'x-tenant': '7', cookie: 'sid=12345678; theme=a%3Bb' },
    },
  ]);
});

test('a long id is sent digit for digit, or not at all', async () => {
  using server = api();
  const parameters = [{ name: 'id', in: 'path', schema: { type: 'integer', format: 'int64' } }];
  await using client = await clientOf(single('get', '/{id}', { parameters }), { baseUrl: server.url });
  expect((await client.call('op', { id: 2 ** 53 + 2 })).text).toContain('too many digits');
  await client.call('op', { id: '9007199254740993' });
  expect(server.seen).toMatchObject([{ target: '/9007199254740993' }]);
});

const ENCODING = { encoding: { tags: { style: 'deepObject' } } };

test.each([
  ['application/merge-patch+json', {}, { a: null }, '{"a":null}'],
  [
    'application/x-www-form-urlencoded',
    {},
    { a: 'b&c', tags: { d: 1 }, e: [1, 2] },
    'a=b%26c&tags[d]=1&e=1&e=2',
  ],
  ['application/xml', { type: 'object' }, '<a/>', '<a/>'],
  ['application/octet-stream', {}, { base64: 'aGk=' }, 'hi'],
])('a body in %s is shown as it is sent', async (type, schema, body, sent) => {
  using server = api();
  const document = single('put', '/', taking(schema, type, ENCODING));
  await using client = await clientOf(document, { baseUrl: server.url }, { answers: [YES] });
  await client.call('op', { body });
  expect(server.seen).toMatchObject([{ body: sent, headers: { 'content-type': type } }]);
  expect(client.questions[0].message).toContain(`\nBody: ${sent}\n`);
});

test('a multipart body carries fields and files', async () => {
  let form = new FormData();
  using server = api(async (request) => {
    form = await request.formData();
    return new Response();
  });
  const properties = { title: { type: 'string' }, file: { type: 'string', format: 'binary' } };
  const document = single('post', '/', taking({ type: 'object', properties }, 'multipart/form-data'));
  await using client = await clientOf(document, { baseUrl: server.url }, { answers: [YES] });
  await client.call('op', { body: { title: 'Logo', file: { filename: 'a.png', base64: '/wA=' } } });
  expect(client.questions[0].message).toContain(
    'Field title: Logo\nField file (file a.png): (2 B that are not text)',
  );
  const file = form.get('file');
  expect([form.get('title'), file.name, file.type, ...(await file.bytes())]).toEqual([
    'Logo',
    'a.png',
    'image/png',
    255,
    0,
  ]);
});

test.each([[[]], [{}], [null]])(
  'a filter of %j is refused where dropping it would widen the request',
  (v) => {
    const making = (method, required) => () =>
      makerOf(method, '/', { parameters: [{ name: 'v', in: 'query', required }] }).make({ v }).url;
    expect(making('delete', false)).toThrow('"v" is empty');
    expect(making('get', true)).toThrow('"v" is empty');
    expect(making('get', false)()).toBe('http://127.0.0.1:1/v1/');
  },
);

const fields = (properties, more = {}) => ({ type: 'object', properties, ...more });
const TEXT = { type: 'string' };
const [A, B] = [fields({ a: TEXT }), fields({ b: TEXT })];
const TREE = fields({ a: TEXT });
TREE.properties.next = { allOf: [TREE, B] };

test.each([
  ['two parts', { allOf: [A, B] }, { a: '', b: '' }, { a: '', c: '' }],
  ['one part', { allOf: [A], description: 'An A.' }, { a: '' }, { c: '' }],
  [
    'parts with no type',
    { allOf: [{ properties: { a: TEXT } }, { required: ['a'] }] },
    { a: '' },
    { a: '', c: 1 },
  ],
  [
    'fields beside nested parts',
    fields({ d: TEXT }, { allOf: [{ allOf: [A, B] }] }),
    { b: '', d: '' },
    { c: '' },
  ],
  ['an object in a part', { allOf: [fields({ x: A }), B] }, { x: { a: '' } }, { x: { c: '' } }],
  [
    'a field of two parts',
    { allOf: [fields({ x: A }), fields({ x: B })] },
    { x: { a: '', b: '' } },
    { x: { c: '' } },
  ],
  ['items', { type: 'array', items: { allOf: [A, B] } }, [{ a: '', b: '' }], [{ c: '' }]],
  ['a nullable one', fields({ x: { allOf: [A], nullable: true } }), { x: null }, { x: { c: '' } }],
  ['a cycle', { allOf: [TREE, B] }, { next: { next: { a: '', b: '' } } }, { next: { next: { c: '' } } }],
  [
    'a choice among the parts',
    { allOf: [A, { oneOf: [B, fields({ d: TEXT })] }] },
    { a: '', d: '' },
    { c: '' },
  ],
  ['a choice of parts', { oneOf: [{ allOf: [A, B] }, fields({ d: TEXT })] }, { d: '' }, { c: '' }],
])('a body under allOf refuses an unknown key: %s', async (_name, schema, good, bad) => {
  using server = api();
  const document = single('post', '/', taking(schema));
  await using client = await clientOf(document, { baseUrl: server.url }, { answers: [YES] });
  expect((await client.call('op', { body: bad })).text).toMatch(/Unknown argument "body\.(\w+\.)*c"/);
  await client.call('op', { body: good });
  expect(server.seen).toMatchObject([{ body: JSON.stringify(good) }]);
});

test.each([
  [{ additionalProperties: true }],
  [{ additionalProperties: TEXT }],
  [{ patternProperties: { '^c': TEXT } }],
  [{ oneOf: [B, { type: 'object' }] }],
  [{ discriminator: { propertyName: 'a' } }],
])('a part with %j lets other keys pass', async (open) => {
  using server = api();
  const document = single('post', '/', taking({ allOf: [{ ...A, ...open }, B] }));
  await using client = await clientOf(document, { baseUrl: server.url }, { answers: [YES] });
  await client.call('op', { body: { a: '', c: '' } });
  expect(server.seen).toHaveLength(1);
});
