import { expect, test } from 'bun:test';
import { linkSync, symlinkSync } from 'node:fs';
import { Bounds } from '../bounds/bounds.ts';
import { Folder } from '../disk/folder.ts';
import { Pace } from '../disk/pace.ts';
import { many, sandbox, YES } from '../fixtures/sandbox.ts';
import { parseSize } from './criteria.ts';
import { DELETIONS } from './lister.ts';
import { Search } from './search.ts';

const TREE = [
  'a.log',
  'b.txt',
  'sub/c.log',
  'sub/deep/d.log',
  '.e.log',
  '.cache/f.log',
  'x[1].txt',
  'x1.txt',
];

test.each([
  [{ pattern: '*.log' }, ['a.log', 'sub/c.log', 'sub/deep/d.log']],
  [{ pattern: './*.log' }, ['a.log']],
  [{ pattern: 'sub/*.log' }, ['sub/c.log']],
  [{ pattern: 'sub/**' }, ['sub/c.log', 'sub/deep/d.log']],
  [{ pattern: '{a,b}.*' }, ['a.log', 'b.txt']],
  [{ pattern: './!a.log' }, []],
  [{ pattern: '*.log', exclude: ['deep', 'a.*'] }, ['sub/c.log']],
  [{ pattern: '*.log', exclude: ['sub/'] }, ['a.log']],
  [{ pattern: 'x*', exclude: ['x[1].txt'] }, []],
  [{ pattern: 'x*', exclude: ['x[1].*'] }, []],
  [{ pattern: 'a*', exclude: ['odd [name'] }, ['a.log']],
  [{ pattern: '*.log', include_hidden: true, exclude: ['sub'] }, ['.cache/f.log', '.e.log', 'a.log']],
  [{ paths: ['x[1].txt', './sub//c.log', 'sub/c.log', '.e.log'] }, ['.e.log', 'sub/c.log', 'x[1].txt']],
  [{ paths: ['a.log', 'b.txt'], pattern: '*.log' }, ['a.log']],
  [{ paths: ['*.log'] }, []],
  [{ paths: ['sub'] }, []],
  [{ paths: ['sub', 'sub/c.log'], folders: true }, ['sub/']],
  [{ pattern: '*/', folders: true }, ['sub/']],
  [{ pattern: 'deep', folders: true }, ['sub/deep/']],
  [{ pattern: 'sub', folders: true, exclude: ['d.log'] }, []],
])('%j matches %j', async (args, expected) => {
  using box = sandbox(TREE);
  await using client = await box.connect();
  expect(await client.preview(args)).toMatchObject({
    sample: expected,
    status: expected.length ? 'dry_run' : 'no_match',
  });
});

test.each([
  [{ pattern: '../*' }, 'outside'],
  [{ pattern: '{a,..}/*' }, 'outside'],
  [{ pattern: '/work/*' }, 'absolute'],
  [{ pattern: '!keep.txt' }, 'everything else'],
  [{ pattern: '' }, 'empty'],
  [{ pattern: 'sub/' }, 'folders: true'],
  [{ exclude: ['!a'] }, '`exclude`'],
  [{ exclude: ['*.{jpg,png'] }, 'never closes'],
  [{ exclude: ['*.[ch'] }, 'never closes'],
  [{ paths: ['../x'] }, 'does not name something inside'],
  [{ paths: ['.'], folders: true }, 'does not name something inside'],
  [{ paths: ['/elsewhere/a.log'] }, 'does not name something inside'],
  [{ older_than: '30' }, 'not a duration'],
  [{ older_than: '' }, 'not a duration'],
  [{ larger_than: '1,5GB' }, 'not a size'],
  [{ directory: '' }, 'not a path'],
])('%j is refused with the reason', async (args, reason) => {
  using box = sandbox(TREE);
  await using client = await box.connect();
  await expect(client.preview(args)).rejects.toThrow(reason);
});

test('sizes are decimal, or binary with an i', () => {
  expect(['100MB', '1.5 gb', '2KiB', '10k', '7', '7 B'].map(parseSize)).toEqual([
    1e8, 1.5e9, 2048, 1e4, 7, 7,
  ]);
});

test('hidden entries are counted, and missing or unfit paths are reported', async () => {
  using box = sandbox(TREE);
  await using client = await box.connect();
  expect(await client.preview({ pattern: '*.log' })).toMatchObject({
    hidden_skipped: 2,
    text: expect.stringContaining('include_hidden'),
  });
  expect((await client.preview({ paths: ['nope', 'sub', box.at('a.log')] })).skipped).toEqual([
    { path: 'nope', reason: 'it does not exist' },
    { path: 'sub', reason: expect.stringContaining('folders: true') },
  ]);
});

test('age and size narrow the list, and a folder is as old as its newest file', async () => {
  using box = sandbox({ 'old/m/a': 'x'.repeat(2000), 'used/m/a': 'x', 'used/m/m/b': 'x', 'used/m/new': 'x' });
  for (const path of ['old/m/a', 'used/m/a', 'used/m/m/b', 'used/m']) box.age(path, 40);
  await using client = await box.connect();
  expect((await client.preview({ older_than: '30d' })).sample).toEqual(['old/m/a', 'used/m/a', 'used/m/m/b']);
  expect((await client.preview({ larger_than: '1kB' })).sample).toEqual(['old/m/a']);
  expect((await client.preview({ larger_than: '2kB' })).sample).toEqual([]);
  expect((await client.preview({ pattern: 'm', folders: true, older_than: '30d' })).sample).toEqual([
    'old/m/',
  ]);
});

test('hard-linked bytes are counted apart, and both names go', async () => {
  using box = sandbox({ a: '12345', b: '123' });
  linkSync(box.at('a'), box.at('c'));
  await using client = await box.connect();
  expect(await client.remove()).toMatchObject({ bytes: 3, hard_linked_bytes: 10, deleted: 3 });
  expect(client.questions[0].message).toContain('3 B + 10 B hard-linked');
});

test('links are never followed: a matched link is itself what goes', async () => {
  using box = sandbox(['in/a.log', 'out/b.log']);
  symlinkSync('../out', box.at('in/link'));
  symlinkSync('../out/b.log', box.at('in/c.log'));
  await using client = await box.connect();
  const directory = box.at('in');
  expect((await client.preview({ directory, pattern: 'link/*' })).matched).toBe(0);
  expect((await client.preview({ directory, paths: ['link/b.log'] })).skipped[0].reason).toContain(
    'not followed',
  );
  expect((await client.remove({ directory, folders: true, permanent: true })).sample).toEqual([
    'a.log',
    'c.log',
    'link',
  ]);
  expect(box.files()).toEqual(['out/b.log']);
});

test.each(['caf\u00e9', 'cafe\u0301'])('%s matches in both Unicode forms', async (name) => {
  using box = sandbox(['1/caf\u00e9', '2/cafe\u0301']);
  await using client = await box.connect();
  expect((await client.preview({ pattern: name })).matched).toBe(2);
  expect((await client.preview({ paths: [`1/${name}`, `2/${name}`] })).matched).toBe(2);
  expect((await client.preview({ exclude: [name] })).matched).toBe(0);
});

test('hidden entries that match are named, also inside hidden folders', async () => {
  using box = sandbox(['shop/.next/cache/a.pack', 'shop/b.log', 'shop/.c.log', '.config/d']);
  await using client = await box.connect();
  const notes = async (args) => (await client.preview(args)).notes.join(' ');
  expect(await client.preview({ pattern: '.next', folders: true })).toMatchObject({
    status: 'no_match',
    summary: expect.stringContaining('Only hidden entries'),
    notes: [
      'Hidden entries match, and were left out: shop/.next/. Pass `include_hidden: true` to include them.',
    ],
  });
  expect(await notes({ pattern: '.next' })).toMatch(/shop\/\.next\/.*include_hidden.*folders: true/);
  expect(await notes({ pattern: '*.pack' })).toContain('left out: shop/.next/cache/a.pack.');
  expect(await notes({ pattern: '*.log' })).toContain('left out: shop/.c.log.');
  expect(await notes({ pattern: '*.none' })).not.toContain('match');
});

test('a protected folder is reported only if the call aimed at it', async () => {
  using box = sandbox(['a/.git/HEAD', 'a/x.log', 'My.app/y.txt']);
  await using client = await box.connect();
  const skipped = async (args) => (await client.preview(args)).skipped.map(({ path }) => path);
  for (const args of [{}, { pattern: '*.log' }, { pattern: '**/*.log', include_hidden: true, folders: true }])
    expect(await skipped(args)).toEqual([]);
  for (const args of [{ pattern: '.git' }, { pattern: '*/.git/*' }, { paths: ['a/.git/HEAD'] }])
    expect(await skipped(args)).toEqual(['a/.git']);
  expect((await client.preview({ pattern: '*.txt' })).text).toContain('stayed out of 1 protected folder');
});

test("a dry run's plan can be read in pages, and deletes exactly its list, once", async () => {
  using box = sandbox(many(2300));
  await using client = await box.connect({ answers: [YES] });
  const { plan } = await client.preview();
  const entries = [];
  for (let offset = 0; offset !== undefined; ) {
    const page = await client.run('read_plan', { plan, offset, limit: 900 });
    entries.push(...page.entries);
    offset = page.next_offset;
  }
  expect(entries.sort()).toEqual(box.files());
  box.plant(['later.log']);
  expect((await client.call('safe_delete_files', { plan, permanent: true })).outcome.status).toBe('conflict');
  expect(await client.run('safe_delete_files', { plan })).toMatchObject({ deleted: 2300, plan });
  expect(box.files()).toEqual(['later.log']);
  expect((await client.call('safe_delete_files', { plan })).outcome.status).toBe('already_used');
  expect(client.progress.map(({ message }) => message)).toContain('Searching');
});

test('past --max-files the call is refused, with advice', async () => {
  using box = sandbox(many(51));
  await using client = await box.connect({ options: { maxFiles: 50 } });
  await expect(client.preview()).rejects.toThrow(/More than 50 files.*Narrow/);
  await expect(client.preview({ folders: true })).rejects.toThrow('More than 50 files');
  expect((await client.preview({ exclude: ['f0.log'] })).matched).toBe(50);
});

test('a list that will pass --max-files is refused before it is made, and one that just fits is not', async () => {
  using box = sandbox([...many(4100), 'z/.hidden.log', 'z/a.key', 'z/kept.log', 'z/.git/x']);
  const request = { pattern: '*', exclude: ['kept.log'], include_hidden: false, folders: false };
  const firstBatch = async (maxFiles) => {
    using base = Folder.open(box.dir);
    const bounds = new Bounds({ root: [box.dir], protect: ['*.key'], maxFiles }, box.stateHome);
    const run = new Search(base, request, bounds, new Pace(), DELETIONS).run();
    const { value } = await run.next();
    await run.return(undefined);
    return value;
  };
  await expect(firstBatch(4099)).rejects.toThrow('More than 4,099 files');
  expect(await firstBatch(4100)).toHaveLength(2000);
});

test('no match says so when the pattern fits only folders', async () => {
  using box = sandbox(['app/node_modules/a.js']);
  await using client = await box.connect();
  expect((await client.preview({ pattern: 'node_modules' })).text).toMatch(/fits 1 folder.*folders: true/);
  expect((await client.preview({ pattern: '*.log' })).notes).toEqual([]);
});
