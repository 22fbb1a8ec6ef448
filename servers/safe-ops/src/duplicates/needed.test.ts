import { expect, test } from 'bun:test';
import { symlinkSync } from 'node:fs';
import { sandbox } from '../fixtures/sandbox.ts';

const same = (...paths) => Object.fromEntries(paths.map((path) => [path, 'same']));

/** The needed files are newer than `loose/first`, so each would go if it were taken for a copy. */
function withCopies(...needed) {
  const box = sandbox(same('loose/first', 'loose/second', ...needed));
  box.age('loose/first', 9);
  return box;
}

async function removeCopies(box, args = {}, meanwhile = () => {}) {
  await using client = await box.connect();
  const found = await client.run('find_duplicates', { directory: box.dir, ...args });
  meanwhile();
  const result = await client.remove({ duplicates: found.duplicates });
  return { found, result, question: client.questions[0].message };
}

test('two projects keep what git tracks and what they depend on, and only loose copies go', async () => {
  const files = ['package.json', 'src/vendor.js', 'node_modules/a/LICENSE', 'dist/main.js', 'notes.txt'];
  using box = withCopies(...['one', 'two'].flatMap((project) => files.map((file) => `${project}/${file}`)));
  for (const project of ['one', 'two']) {
    box.git(project, 'init', '-q');
    box.git(project, 'add', 'package.json', 'src');
  }
  const { found, result, question } = await removeCopies(box);
  expect(result.sample.map((label) => label.split(' ')[0])).toEqual([
    'loose/second',
    'one/notes.txt',
    'two/notes.txt',
  ]);
  expect(found).toMatchObject({ passed_over: 8, duplicate_count: 3, wasted_bytes: 12 });
  for (const { text } of [found, result])
    expect(text).toContain(
      '8 files that may be needed in place: 4 in dependency or build folders, 4 tracked',
    );
  expect(question).toContain('Keeps the oldest of each group, and 8 needed files.');

  await using client = await box.connect();
  box.plant(same('one/src/new.js'));
  const inside = await client.run('find_duplicates', { directory: box.at('one/src') });
  expect(inside).toMatchObject({ group_count: 0, passed_over: 1 });
});

test.each([
  ['a Python environment', ['tools/pyvenv.cfg', 'tools/lib/a.py']],
  ['a bundle', ['Photos.photoslibrary/originals/a.jpg', 'Tool.app/Contents/a', 'Kit.framework/a']],
  ['a project without git', ['site/Cargo.toml', 'site/src/a.rs']],
  ['a checkout of another system', ['site/.hg/x', 'site/a']],
  ['a repository that git cannot read', ['site/.git/x', 'site/a']],
])('%s stays whole', async (_name, needed) => {
  using box = withCopies(...needed);
  await removeCopies(box);
  expect(box.files()).toEqual(['loose/first', ...needed].sort());
});

test('a search that starts inside a dependency folder finds nothing spare', async () => {
  using box = sandbox(same('node_modules/a/x', 'node_modules/a/y'));
  await using client = await box.connect();
  const found = await client.run('find_duplicates', { directory: box.at('node_modules/a') });
  expect(found).toMatchObject({ group_count: 0, passed_over: 2 });
});

test.each(['site', 'site/src'])(
  'a project without git stays whole if the search starts at %s',
  async (start) => {
    using box = sandbox({ 'site/package.json': '{}', ...same('site/src/a.js', 'site/src/b.js') });
    await using client = await box.connect();
    const found = await client.run('find_duplicates', { directory: box.at(start), pattern: '**/*.js' });
    expect(found).toMatchObject({ group_count: 0, passed_over: 2 });
  },
);

test('a stray project file in the home folder makes no project of what is in it', async () => {
  using box = withCopies();
  await Bun.write(`${box.home}/package.json`, '{}');
  const { out } = await box.cli(['call', 'find_duplicates', '--directory', box.dir, '--json']);
  expect(JSON.parse(out).structuredContent.group_count).toBe(1);
});

test("a link to a project's file does not pass for git's word on the project", async () => {
  const needed = ['a', 'z'].flatMap((name) => [`${name}/package.json`, `${name}/index.js`]);
  using box = withCopies(...needed);
  symlinkSync('../z/package.json', box.at('a/link'));
  symlinkSync('../a/package.json', box.at('z/link'));
  const { result } = await removeCopies(box);
  expect(result.sample).toEqual(['loose/second (same as loose/first)']);
});

test('no link is left dangling, wherever it is and whenever it was made', async () => {
  const targets = ['a', 'b', 'c', 'late', 'releases/2/index.html'];
  using box = withCopies(...targets, '.hidden/x', 'skipped/x');
  symlinkSync('a', box.at('to-a'));
  symlinkSync(box.at('b'), box.at('.hidden/to-b'));
  symlinkSync(box.at('c'), `${box.home}/outside`);
  symlinkSync('../../outside', box.at('skipped/to-c'));
  symlinkSync('releases/2', box.at('current'));
  for (const [link, target] of Object.entries({ up: '..', here: '.', loop: 'loop', dangling: 'nothing' }))
    symlinkSync(target, box.at(link));
  const { result } = await removeCopies(box, { exclude: ['skipped'] }, () =>
    symlinkSync('late', box.at('to-late')),
  );
  expect(result.sample).toEqual(['loose/second (same as loose/first)']);
  expect(result.text).toContain('5 that links lead to');
});

test('a file in a build folder is not relied on as the copy that stays', async () => {
  using box = withCopies('build/oldest');
  box.age('build/oldest', 99);
  await removeCopies(box);
  expect(box.files()).toEqual(['build/oldest', 'loose/first']);
});

test('include_needed takes them, and the question warns of it', async () => {
  using box = withCopies('vendor/a', 'vendor/b');
  const { question } = await removeCopies(box, { include_needed: true });
  expect(question).toContain('Warning: projects or links may need 2 of these');
  expect(box.files()).toEqual(['loose/first']);
});
