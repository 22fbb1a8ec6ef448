import { expect, test } from 'bun:test';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { openApiTools } from '../openapi.ts';
import { temporaryFolder } from '../testing/index.ts';
import { api, clientOf, single, taking, YES } from './fixtures/api.ts';

const PETS = join(import.meta.dir, 'fixtures/pets.yaml');
const yaml = await Bun.file(PETS).text();
const baseUrl = 'http://127.0.0.1:1';
const listings = async (source, options = {}) =>
  (await openApiTools(source, options)).map((tool) => tool.listing);
const names = async (source, options) => (await listings(source, options)).map(({ name }) => name);

test('a file, a URL and an object give the same tools, in JSON or YAML as it is saved', async () => {
  using folder = temporaryFolder();
  using site = api(() => new Response(yaml));
  const parsed = JSON.parse(JSON.stringify(Bun.YAML.parse(yaml)));
  const before = structuredClone(parsed);
  const files = {
    'a #1 %.json': `\ufeff${JSON.stringify(parsed)}`,
    'b.txt': `\ufeff${yaml.replaceAll('\n', '\r\n')}`,
  };
  for (const [name, text] of Object.entries(files)) await Bun.write(join(folder.path, name), text);
  const expected = await listings(PETS);
  expect(expected.map(({ name, annotations }) => [name, annotations.readOnlyHint])).toEqual([
    ['listPets', true],
    ['addPet', false],
    ['delete_pets_id', false],
  ]);
  const saved = Object.keys(files).map((name) => join(folder.path, name));
  for (const source of [...saved, pathToFileURL(PETS), `${site.url}/spec`, parsed])
    expect(await listings(source)).toEqual(expected);
  expect(parsed).toEqual(before);
});

test.each([
  ['a: [\nb: }', /cannot be used.*\(2:\d+\)/s],
  ['<html></html>', /cannot be used/],
  ['{"info": {}}', /no "openapi: 3.x"/],
  ['{"openapi": "3.1.0", "paths": {}}', /no operations/],
  [JSON.stringify(single('post', '/', taking({ $ref: '#/nowhere' }))), /nowhere/],
])('%j is refused with its cause', async (text, cause) => {
  using folder = temporaryFolder();
  await Bun.write(join(folder.path, 'api'), text);
  await expect(openApiTools(join(folder.path, 'api'))).rejects.toThrow(cause);
});

test('a document may refer to files beside it, but one from the web to nothing beyond its origin', async () => {
  using folder = temporaryFolder();
  using other = api(() => Response.json({ type: 'string' }));
  const part = join(folder.path, 'part.yaml');
  const referring = ($ref) => single('post', '/', taking({ $ref }));
  await Bun.write(part, 'type: boolean');
  await Bun.write(join(folder.path, 'api.json'), JSON.stringify(referring('./part.yaml')));
  using site = api(({ url }) => {
    const to = new URL(url).searchParams.get('to');
    return Response.json(to ? referring(to) : { type: 'boolean' });
  });
  for (const source of [join(folder.path, 'api.json'), `${site.url}/?to=/part`])
    expect((await listings(source, { baseUrl }))[0].inputSchema.properties.body.type).toBe('boolean');
  for (const source of [`${site.url}/?to=file://${part}`, `${site.url}/?to=${other.url}/a`, referring(part)])
    await expect(openApiTools(source, { baseUrl })).rejects.toThrow(/not kept with it|local file/);
  expect(other.seen).toEqual([]);
});

test('Swagger 2 is converted', async () => {
  using server = api();
  const parameters = [
    { name: 'tags', in: 'query', type: 'array', items: { type: 'string' } },
    { name: 'pet', in: 'body', required: true, schema: { $ref: '#/definitions/Pet' } },
  ];
  const document = {
    swagger: '2.0',
    host: new URL(server.url).host,
    schemes: ['http'],
    basePath: '/v2',
    paths: { '/pets': { post: { operationId: 'op', parameters } } },
    definitions: { Pet: { type: 'object', properties: { name: { type: 'string' } } } },
  };
  await using client = await clientOf(document, {}, { answers: [YES] });
  await client.call('op', { tags: ['a', 'b'], body: { name: 'Rex' } });
  expect(server.seen).toMatchObject([{ target: '/v2/pets?tags=a,b', body: '{"name":"Rex"}' }]);
});

test.each([[undefined], [['http', 'https']]])(
  'Swagger 2 with the schemes %j uses TLS, and joins the list of a form',
  async (schemes) => {
    const parameters = [{ name: 'tags', in: 'formData', type: 'array', items: { type: 'string' } }];
    const post = { operationId: 'op', consumes: ['application/x-www-form-urlencoded'], parameters };
    const document = { swagger: '2.0', host: '127.0.0.1:1', schemes, paths: { '/pets': { post } } };
    await using client = await clientOf(document, {}, { behaviour: 'cannot-ask' });
    expect((await client.call('op', { body: { tags: ['a', 'b'] } })).text).toContain(
      'POST https://127.0.0.1:1/pets\nBody: tags=a,b',
    );
  },
);

test('a type that JSON Schema lacks is left to the API', async () => {
  using server = api();
  const document = single('get', '/', { parameters: [{ name: 'n', in: 'query', schema: { type: 'int' } }] });
  await using client = await clientOf(document, { baseUrl: server.url });
  await client.call('op', { n: 1 });
  expect(server.seen).toMatchObject([{ target: '/?n=1' }]);
});

test('a schema with a cycle is checked at every depth, as OpenAPI 3.0 means it', async () => {
  using server = api();
  await using client = await clientOf(PETS, { baseUrl: server.url }, { answers: [YES] });
  for (const body of [
    { name: 'a', mother: { name: 'b', mother: { name: 3 } } },
    { name: 'a', nmae: 'b' },
  ])
    expect((await client.call('addPet', { body })).outcome.status).toBe('invalid_arguments');
  const body = { name: 'a', size: null, mother: { name: 'b' } };
  await client.call('addPet', { body });
  expect(server.seen.map((request) => JSON.parse(request.body))).toEqual([body]);
});

test('schemas that double at each level stay small', async () => {
  const level = (n) => ({ $ref: `#/components/schemas/s${n}` });
  const schemas = { s40: { type: 'string' } };
  for (let n = 0; n < 40; n++)
    schemas[`s${n}`] = { type: 'object', properties: { a: level(n + 1), b: level(n + 1) } };
  const listed = await listings(single('post', '/', taking(level(0)), { components: { schemas } }), {
    baseUrl,
  });
  expect(JSON.stringify(listed).length).toBeLessThan(10_000);
});

test('names fit every client, differ, and do not depend on the filter', async () => {
  const ids = ['repos/get', 'repos.get', `${'x'.repeat(70)}a`, `${'x'.repeat(70)}b`, '取得'];
  const paths = Object.fromEntries(ids.map((operationId, n) => [`/${n}`, { get: { operationId } }]));
  const all = await names({ openapi: '3.1.0', paths }, { baseUrl });
  expect(new Set(all.filter((name) => /^[\w-]{1,64}$/.test(name))).size).toBe(5);
  expect(await names({ openapi: '3.1.0', paths }, { baseUrl, include: ['repos.get'] })).toEqual([all[1]]);
});

test('operations are chosen and overridden, and a misspelling is refused', async () => {
  expect(await names(PETS, { include: ({ tags }) => tags.includes('pets') })).toEqual(['listPets', 'addPet']);
  const overrides = { listPets: { effect: 'destructive' }, 'DELETE /pets/{id}': { name: 'drop' } };
  expect(await openApiTools(PETS, { overrides })).toMatchObject([
    { effect: 'destructive' },
    {},
    { name: 'drop' },
  ]);
  for (const [options, advice] of [
    [{ overrides: { addPets: {} } }, 'Did you mean "addPet"'],
    [{ include: ['listPet'] }, 'Did you mean "listPets"'],
    [{ include: () => false }, 'leaves none'],
    [{ overrides: { addPet: { second_person: true } } }, 'Did you mean "secondPerson"'],
    [{ overrides: { addPet: { effect: 'readonly' } } }, 'its effect is'],
    [{ overrides: { listPets: { secondPerson: true } } }, 'does not ask'],
    [{ header: {} }, 'Did you mean "headers"'],
  ])
    await expect(openApiTools(PETS, options)).rejects.toThrow(advice);
});

test('credentials go neither in the clear nor where a downloaded document says', async () => {
  using site = api(() => new Response(yaml));
  const headers = { Authorization: 'Bearer hunter2' };
  await expect(openApiTools(site.url, { headers })).rejects.toThrow('give it as `baseUrl`');
  await expect(openApiTools(PETS, { headers, baseUrl: 'http://pets.invalid' })).rejects.toThrow('Use https');
  await expect(openApiTools(PETS, { baseUrl: 'https://a:b@pets.invalid' })).rejects.toThrow('Put them in');
  await expect(openApiTools(single('get', '/'))).rejects.toThrow('Give `baseUrl`');
  expect(await names(PETS, { headers, baseUrl: 'http://pets.invalid', allowHttp: true })).toHaveLength(3);
});

test.each([
  { type: 'object', required: ['b'], properties: { a: {} } },
  { type: 'object', properties: {} },
  {
    oneOf: [
      { type: 'object', properties: { a: {} } },
      { type: 'object', properties: { b: {} } },
    ],
  },
])('%j lists only some properties, and takes another', async (schema) => {
  const [tool] = await openApiTools(single('post', '/', taking(schema)), { baseUrl });
  expect(tool.args.check({ body: { b: 1 } }).problems).toBeUndefined();
});

test.each([
  [undefined, ','],
  ['csv', ','],
  ['ssv', ' '],
  ['tsv', '\t'],
  ['pipes', '|'],
])('Swagger 2 joins a list in the format %p wherever it stands', async (collectionFormat, mark) => {
  using server = api();
  const list = (place) => ({
    name: place,
    in: place,
    type: 'array',
    items: { type: 'string' },
    collectionFormat,
  });
  const parameters = [...['path', 'header', 'formData'].map(list), { $ref: '#/parameters/shared' }];
  const taking = (operationId, type) => ({ operationId, consumes: [type], parameters });
  const operations = {
    post: taking('form', 'application/x-www-form-urlencoded'),
    put: taking('parts', 'multipart/form-data'),
  };
  const document = {
    swagger: '2.0',
    paths: { '/{path}': operations },
    parameters: { shared: list('query') },
  };
  await using client = await clientOf(document, { baseUrl: server.url }, { answers: [YES, YES] });
  const items = ['a', 'b'];
  for (const name of ['form', 'parts'])
    await client.call(name, { path: items, query: items, header: items, body: { formData: items } });
  const [form, parts] = server.seen;
  const joined = items.join(mark);
  expect([decodeURIComponent(form.target), form.headers.header, decodeURIComponent(form.body)]).toEqual([
    `/${joined}?query=${joined}`,
    joined,
    `formData=${joined}`,
  ]);
  expect(parts.body).toContain(`\r\n${joined}\r\n`);
});

test('Swagger 2 joins the lists within a list, and repeats one that is `multi`', async () => {
  using server = api();
  const items = { type: 'array', collectionFormat: 'tsv', items: { type: 'integer' } };
  const parameters = ['pipes', 'multi'].map((name) => ({
    name,
    in: 'query',
    type: 'array',
    collectionFormat: name,
    items,
  }));
  const document = { swagger: '2.0', paths: { '/': { get: { operationId: 'op', parameters } } } };
  await using client = await clientOf(document, { baseUrl: server.url });
  await client.call('op', { pipes: [[1, 2], [3]], multi: [[1, 2], [3]] });
  expect(server.seen).toMatchObject([{ target: '/?pipes=1%092%7C3&multi=1%092&multi=3' }]);
});
