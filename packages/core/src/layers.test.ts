import { expect, test } from 'bun:test';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** From the bottom up. A file imports from its own layer and from those before it. */
const LAYERS = [
  'text',
  'process',
  'uri',
  'schema',
  'define',
  'store',
  'audit',
  'undo',
  'ask',
  'plans',
  'gate',
  'registry',
  'tasks',
  'transport',
  'inbox',
  'views',
  'browser',
  'proxy',
  'proxy.ts',
  'server',
  'openapi',
  'openapi.ts',
  'testing',
  'index.ts',
  'http.ts',
  'runtime.ts',
];

const layerOf = (path) => LAYERS.indexOf(path === 'errors.ts' ? 'text' : path.split('/')[0]);
const sources = [...new Bun.Glob('**/*.{ts,tsx}').scanSync(import.meta.dir)].filter(
  (path) => !/\.(test|integration)\.|fixtures\//.test(path),
);
const importsOf = (path) =>
  Array.from(
    readFileSync(join(import.meta.dir, path), 'utf8').matchAll(
      /^(?! \*).*(?:from |import\(|import )'([^']+)'/gm,
    ),
    ([, name]) => name,
  );

test('every source file is in a layer, and no import runs back up', () => {
  expect(sources.filter((path) => layerOf(path) < 0)).toEqual([]);
  const upward = sources.flatMap((path) =>
    importsOf(path)
      .filter((name) => name.startsWith('.') && layerOf(join(dirname(path), name)) > layerOf(path))
      .map((name) => `${path} imports ${name}`),
  );
  expect(upward).toEqual([]);
});

test('only the transport, the proxy and the test kit know the wire', () => {
  const knowing = sources.filter((path) =>
    importsOf(path).some((name) => name.startsWith('@modelcontextprotocol/')),
  );
  expect(knowing.filter((path) => !/^(transport|proxy|testing)\//.test(path))).toEqual([]);
});
