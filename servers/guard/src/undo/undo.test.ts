import { describe, expect, setSystemTime, test } from 'bun:test';
import {
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
} from 'node:fs';
import { pathToFileURL } from 'node:url';
import { decline, spawn, temporaryFolder } from '@askfirst/core/testing';
import { bin, git, pictureOf, put } from '../fixtures/project.ts';
import { MAIN, REVISIONS, site, yes } from '../fixtures/site.ts';
import { Disk } from './disk.ts';
import { Keeper } from './keeper.ts';
import { restore } from './restore.ts';
import { reversalOf } from './reversal.ts';
import { UndoStore } from './store.ts';

/** A guard before the real filesystem server, which works in `project` and may write anywhere in the site. */
function guard(here, options = {}, flags = ['--auto']) {
  const project = `${here.path}/project`;
  mkdirSync(project, { recursive: true });
  const server = flags.includes('--config')
    ? []
    : ['--', ...bin('mcp-server-filesystem', project, here.path)];
  return spawn(MAIN, { cwd: project, env: here.env, args: [...flags, ...server], ...options });
}
const undo = (here, ...args) => here.atTerminal(['undo', ...args], /y\/N/, 'y');
const trail = async (here) => Bun.JSONL.parse((await here.run('audit', '--json')).out);
const heads = (client) => client.questions.map(({ message }) => message.split('\n')[0]);

test('a mistake under --auto is shown, undone, and the undo is undone', async () => {
  await using here = site();
  const path = `${here.path}/project/a.sh`;
  put(path, 'precious\n', 0o751);
  await using client = await guard(here);
  await client.call('write_file', { path, content: 'oops\n' });
  await client.call('create_directory', { path: `${here.path}/project/x/y` });
  expect(client.questions).toEqual([]);
  const [started] = await trail(here);
  expect(started).toMatchObject({ outcome: 'started', summary: 'Auto: it can be undone.' });

  expect(await undo(here)).toMatchObject({ code: 0 });
  expect(pictureOf(`${here.path}/project`)).toEqual({ 'a.sh': '751 oops\n' });
  expect(await here.run('undo')).toMatchObject({
    code: 1,
    out: expect.stringMatching(/-oops\n.*\+precious.*at a terminal/s),
  });
  expect((await here.atTerminal(['undo'], /y\/N/, 'n')).code).toBe(1);
  const { out } = await undo(here, String(started.line));
  expect(pictureOf(`${here.path}/project`)).toEqual({ 'a.sh': '751 precious\n' });
  expect((await here.run('undo')).out).toContain('nothing to undo');
  await undo(here, /undo (\d+)`/.exec(out)[1]);
  expect(readFileSync(path, 'utf8')).toBe('oops\n');
  expect((await here.run('undo', '--list')).out).toMatch(
    /write_file .*a\.sh\n.*create_directory .*\(undone\)/,
  );
  expect((await trail(here)).filter(({ outcome }) => outcome === 'undone')).toHaveLength(3);
  expect((await here.run('undo', '999')).err).toContain('Nothing is kept for line 999');
});

test('later work is named and left, and --session takes only the latest session', async () => {
  await using here = site();
  const at = (name) => `${here.path}/project/${name}`;
  put(at('b'), 'first');
  for (const names of [['a'], ['b', 'c']]) {
    await using client = await guard(here);
    for (const name of names) await client.call('write_file', { path: at(name), content: 'agent' });
  }
  put(at('b'), 'mine');
  expect(await undo(here, '--session')).toMatchObject({
    code: 3,
    out: expect.stringContaining(`Left ${at('b')}: it has changed`),
  });
  expect(Object.keys(pictureOf(at(''))).sort()).toEqual(['a', 'b']);
  expect(readFileSync(at('b'), 'utf8')).toBe('mine');
  await here.run('undo', '--copy-to', 'old');
  expect(readFileSync(`${here.path}/old${at('b')}`, 'utf8')).toBe('first');
  // The latest session still has a change that stands, which must not hide the one before it.
  const [{ line }] = await trail(here);
  expect((await undo(here, String(line), '--session')).code).toBe(0);
  expect(Object.keys(pictureOf(at('')))).toEqual(['b']);
});

test('a moved file that cannot go back stays where it is', async () => {
  await using here = site();
  const at = (name) => `${here.path}/project/${name}`;
  for (const name of ['old/a', 'b']) put(at(name), name);
  await using client = await guard(here);
  await client.call('create_directory', { path: at('new') });
  for (const [from, to] of [
    ['old/a', 'new/a'],
    ['b', 'c'],
    ['c', 'd'],
  ])
    await client.call('move_file', { source: at(from), destination: at(to) });
  rmSync(at('old'), { recursive: true });
  put(at('b'), 'mine');
  const before = pictureOf(at(''));
  expect([(await undo(here, '--session')).code, pictureOf(at(''))]).toEqual([3, before]);
});

test('--auto asks outside the folder, for powerful places, and for what cannot be kept', async () => {
  await using here = site();
  const at = (name) => `${here.path}/project/${name}`;
  put(at('.git/config'), '');
  put(at('holder/.mcp.json'), '');
  put(at('huge'), '');
  truncateSync(at('huge'), 200e6);
  put(at('twin'), '');
  linkSync(at('twin'), `${here.path}/twin`);
  symlinkSync(here.path, at('out'));
  await using client = await guard(here, { answers: Array(8).fill(decline()) });
  for (const name of ['../a', 'out/a', '.git/config', '.github/ci.yml'])
    await client.call('write_file', { path: at(name), content: '' });
  await client.call('write_file', { path: at('a'), content: '', Path: at('b') });
  for (const name of ['holder', 'huge', 'twin'])
    await client.call('move_file', { source: at(name), destination: at('moved') });
  expect(heads(client).map((head) => /\((.*)\)$/.exec(head)[1])).toEqual([
    ...Array(4).fill('can be undone'),
    'undo for files only',
    'can be undone',
    'no undo',
    'no undo',
  ]);
  expect((await trail(here)).filter(({ outcome }) => outcome === 'started')).toEqual([]);
});

test.each(REVISIONS)(
  "--auto takes in the client's roots, but not the home folder, on %s",
  async (revision) => {
    await using here = site();
    const other = `${here.path}/other`;
    mkdirSync(other);
    const roots = [other, here.path].map((path) => ({ uri: pathToFileURL(path).href }));
    await using client = await guard(here, { revision, roots, answers: [yes, yes] });
    await client.call('write_file', { path: `${other}/a`, content: 'a' });
    expect([client.questions.length, existsSync(`${other}/a`)]).toEqual([0, true]);
    await client.call('write_file', { path: `${here.path}/b`, content: 'b' });
    await client.call('write_file', { path: 'relative', content: 'c' });
    expect([client.questions.length, existsSync(`${other}/relative`)]).toEqual([2, true]);
    await undo(here, '--session');
    expect([pictureOf(other), existsSync(`${here.path}/b`)]).toEqual([{}, false]);
  },
);

test('a rule beats auto mode, and so does the place of the config', async () => {
  await using here = site();
  const config = `${here.path}/project/rules.json`;
  const rules = [{ tools: 'create_directory', do: 'confirm' }];
  put(
    config,
    JSON.stringify({
      mode: 'auto',
      servers: { files: { command: bin('mcp-server-filesystem', '.'), rules } },
    }),
  );
  await using client = await guard(here, { answers: [decline(), decline()] }, ['--config', config]);
  await client.call('write_file', { path: 'a', content: '' });
  await client.call('create_directory', { path: 'b' });
  await client.call('write_file', { path: config, content: '' });
  expect(client.questions).toHaveLength(2);
  expect(Object.keys(pictureOf(`${here.path}/project`)).sort()).toEqual(['a', 'rules.json']);
});

test('with a broken store --auto asks, a no stays a no, and a promise of undo is kept or nothing runs', async () => {
  await using here = site();
  const [path, store] = [`${here.path}/project/a`, `${here.path}/state/askfirst/askfirst-guard/undo`];
  function mend() {
    rmSync(store);
    return decline();
  }
  function spoil() {
    rmSync(store, { recursive: true });
    put(store, '');
    return yes;
  }
  await using client = await guard(here, { answers: [mend, spoil] });
  put(store, '');
  expect((await client.call('write_file', { path, content: '' })).outcome.status).toBe('declined');
  expect((await client.call('write_file', { path: `${here.path}/b`, content: '' })).text).toContain(
    'can no longer be undone',
  );
  expect(heads(client)).toEqual([
    expect.stringContaining('(no undo)'),
    expect.stringContaining('(can be undone)'),
  ]);
  expect([path, `${here.path}/b`].filter(existsSync)).toEqual([]);
});

describe('the store', () => {
  function bench(limits = { bytes: 1e9, ms: 1e9 }) {
    const stack = new DisposableStack();
    const { path } = stack.use(temporaryFolder());
    const [root, state] = [`${path}/work`, `${path}/state`];
    mkdirSync(root);
    const [keeper, store, disk] = [
      stack.use(new Keeper(state)),
      stack.use(new UndoStore(state)),
      new Disk(state),
    ];
    let line = 0;
    return {
      root,
      state,
      store,
      [Symbol.dispose]: () => stack.dispose(),
      begin: (role, name, more) =>
        keeper.keep({ uses: [{ role, value: `${root}/${name}` }], ...more }, limits, {
          line: ++line,
          tool: 't',
        }),
      undo(count = 1) {
        const reversal = reversalOf(store.changes().slice(0, count), disk);
        return [...reversal.left.keys(), ...restore(reversal, ++line, store, disk).keys()];
      },
    };
  }
  const noise = (length) => Buffer.from(Array.from({ length }, () => Math.random() * 256));

  test('holds equal content once, for its owner alone, and drops the oldest at its cap', () => {
    using at = bench({ bytes: 1e6, ms: 1e9 });
    const overwrite = (content) => {
      put(`${at.root}/a`, content);
      const keeping = at.begin('write', 'a');
      put(`${at.root}/a`, 'new');
      keeping.end();
      return keeping.gap;
    };
    const same = noise(200_000);
    for (let n = 0; n < 10; n += 1) overwrite(same);
    expect(at.store.changes()).toHaveLength(10);
    const later = Array.from({ length: 10 }, () => noise(200_000));
    later.forEach(overwrite);
    expect(at.store.changes().length).toBeWithin(3, 6);
    expect(at.undo()).toEqual([]);
    expect(readFileSync(`${at.root}/a`)).toEqual(later.at(-1));
    expect(overwrite(noise(600_000))).toContain('holds more than');
    expect(
      ['', '/undo.db', '/undo.db-wal'].map((name) => statSync(`${at.state}/undo${name}`).mode & 0o77),
    ).toEqual([0, 0, 0]);
  });

  test('forgets a change and its content when they are too old', () => {
    using at = bench({ bytes: 1e9, ms: 86_400_000 });
    put(`${at.root}/a`, 'old');
    const { hash } = at.begin('write', 'a').snapshot.states.get(`${at.root}/a`);
    setSystemTime(Date.now() + 2 * 86_400_000);
    at.begin('write', 'b');
    setSystemTime();
    expect(at.store.changes().map(({ line }) => line)).toEqual([2]);
    expect(() => at.store.contentOf(hash)).toThrow('no longer kept');
  });

  test('guesses nothing about a call that was never seen to end', () => {
    using at = bench();
    put(`${at.root}/a`, 'old');
    at.begin('write', 'a');
    put(`${at.root}/a`, 'whose?');
    expect(at.undo()).toEqual([`${at.root}/a`]);
    expect(readFileSync(`${at.root}/a`, 'utf8')).toBe('whose?');
  });

  test.each(['a repository', 'a linked worktree'])(
    'brings back %s after a hard reset and a clean',
    (kind) => {
      using at = bench();
      const [main, name] = [`${at.root}/main`, kind === 'a repository' ? 'main' : 'linked'];
      const top = `${at.root}/${name}`;
      put(`${main}/.gitignore`, '.env\nbig/\n');
      git(main, 'init', '-q');
      for (const text of ['one', 'two']) {
        put(`${main}/src/a`, text);
        git(main, 'add', '.');
        git(main, 'commit', '-qm', text);
      }
      if (top !== main) git(main, 'worktree', 'add', '-q', top);
      put(`${top}/src/a`, 'staged');
      git(top, 'add', '.');
      for (const file of ['src/a', '.env', 'new/ü b']) put(`${top}/${file}`, 'dirty', 0o640);
      const look = () => [
        pictureOf(top),
        git(top, 'status', '--short'),
        git(top, 'log', '--oneline'),
        git(top, 'diff', '--cached'),
      ];
      const before = look();
      const wreck = () => {
        const keeping = at.begin('folder', `${name}/src`, { ignoredToo: true });
        git(top, 'reset', '--hard', 'HEAD~');
        git(top, 'clean', '-fdx');
        keeping.end();
        return keeping.gap;
      };
      expect(wreck()).toBeUndefined();
      put(`${top}/src/a`, 'one');
      // This rewrites the index, and is no work.
      git(top, 'status');
      expect(at.undo()).toEqual([]);
      expect(look()).toEqual(before);

      put(`${top}/big/blob`, Buffer.alloc(2e6));
      expect(wreck()).toContain('big is ignored by git, and too large');
      git(top, 'commit', '--allow-empty', '-qm', 'later');
      expect(at.undo()).toContain(`${top}/big`);
      expect([git(top, 'log', '-1', '--format=%s'), git(top, 'diff', '--cached'), pictureOf(top)]).toEqual([
        'later\n',
        '',
        before[0],
      ]);
    },
  );
});
