import { expect, test } from 'bun:test';
import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { accept, decline, spawn } from '@askfirst/core/testing';
import { bin, git, put } from '../fixtures/project.ts';
import { MAIN, site, yes } from '../fixtures/site.ts';

/** A repository with one commit, and guards that work in it before the real servers. */
function repository(here) {
  const path = `${here.path}/project`;
  const run = (...args) => git(path, ...args);
  function commit() {
    run('add', '-A');
    run('commit', '--allow-empty', '-qm', 'Work');
  }
  put(`${path}/a`, 'one');
  run('init', '-qb', 'main');
  run('config', 'user.name', 'Test');
  run('config', 'user.email', 'test@example.com');
  commit();
  const guard = (command, answers, flags = ['--auto']) =>
    spawn(MAIN, {
      cwd: path,
      env: { ...here.env, MCP_LOG_LEVEL: 'error' },
      args: [...flags, '--', ...command],
      answers,
    });
  return {
    path,
    run,
    commit,
    gitGuard: (answers = []) => guard(bin('git-mcp-server'), answers),
    filesGuard: (answers, flags) => guard(bin('mcp-server-filesystem', path), answers, flags),
  };
}
const undo = (here, ...args) => here.atTerminal(['undo', ...args], /y\/N/, 'y');
const no = (count) => Array(count).fill(decline());
const promises = ({ questions }) => questions.map(({ message }) => /\(([^(]*)\)$/m.exec(message)[1]);

test('--auto asks before a reset or a stash brings in a place that gives power', async () => {
  await using here = site();
  const { path, run, commit, gitGuard } = repository(here);
  put(`${path}/.github/workflows/ci.yml`, 'on: push');
  commit();
  rmSync(`${path}/.github`, { recursive: true });
  commit();
  put(`${path}/.mcp.json`, '{}');
  run('stash', '-u');
  await using client = await gitGuard(no(2));
  await client.call('git_reset', { path, mode: 'hard', target: 'HEAD~', confirmed: true });
  await client.call('git_stash', { path, mode: 'pop' });
  expect([`${path}/.github`, `${path}/.mcp.json`].filter(existsSync)).toEqual([]);
  put(`${path}/a`, 'two');
  for (const mode of ['push', 'pop'])
    expect(await client.call('git_stash', { path, mode })).toMatchObject({ isError: false });
  expect(promises(client)).toEqual(['can be undone', 'can be undone']);
});

test('a reset that overwrites a large ignored folder has no undo, and undo does not call it done', async () => {
  await using here = site();
  const { path, run, commit, gitGuard } = repository(here);
  put(`${path}/data/db`, 'empty');
  commit();
  run('rm', '-rq', 'data');
  put(`${path}/.gitignore`, 'data\n');
  commit();
  put(`${path}/data/db`, Buffer.alloc(2e6));
  await using client = await gitGuard([yes]);
  await client.call('git_reset', { path, mode: 'hard', confirmed: true });
  await client.call('git_reset', { path, mode: 'hard', target: 'HEAD~', confirmed: true });
  expect(readFileSync(`${path}/data/db`, 'utf8')).toBe('empty');
  expect(promises(client)).toEqual(['no undo']);
  expect(await undo(here)).toMatchObject({ code: 3, out: expect.stringContaining('too large to keep') });
});

test('undo names a call that could not be kept at all', async () => {
  await using here = site();
  const { path, filesGuard } = repository(here);
  put(`${path}/big`, 'x'.repeat(600_000));
  await using client = await filesGuard([yes], ['--auto', '--undo-megabytes', '1']);
  for (const name of ['a', 'big']) await client.call('write_file', { path: name, content: 'agent' });
  expect(await undo(here, '--session')).toMatchObject({
    code: 3,
    out: expect.stringContaining(`Left ${path}/big: `),
  });
  expect(readFileSync(`${path}/a`, 'utf8')).toBe('one');
});

test("undo leaves git's state once someone has built on it", async () => {
  await using here = site();
  const { path, run, gitGuard } = repository(here);
  await using client = await gitGuard();
  const look = () => [run('status', '--short', '--branch'), run('branch')];
  for (const [tool, args, later] of [
    ['git_add', { paths: ['a'] }, ['commit', '-qm', 'Mine']],
    ['git_branch', { mode: 'create', branchName: 'used' }, ['checkout', '-q', 'used']],
    ['git_branch', { mode: 'create', branchName: 'packed' }, ['pack-refs', '--all']],
  ]) {
    put(`${path}/a`, 'two');
    expect(await client.call(tool, { path, ...args })).toMatchObject({ isError: false });
    run(...later);
    const before = look();
    expect([later, (await undo(here)).code, look()]).toEqual([later, 3, before]);
  }
  await client.call('git_branch', { path, mode: 'create', branchName: 'idle' });
  expect([(await undo(here)).code, run('branch', '--list', 'idle')]).toEqual([0, '']);
});

test('a bare repository in the project is not taken for the project', async () => {
  await using here = site();
  const { path, run, gitGuard } = repository(here);
  run('clone', '-q', '--bare', '.', 'origin');
  await using client = await gitGuard(no(1));
  await client.call('git_branch', { path: `${path}/origin`, mode: 'create', branchName: 'new' });
  expect(promises(client)).toEqual(['no undo']);
});

test.each([
  ['--auto', ['--auto'], []],
  ['a grant', [], [accept({ confirm: true, remember: 'here' })]],
])('%s does not cover what git or a client runs under another name', async (_name, flags, first) => {
  await using here = site();
  const { path, run, filesGuard } = repository(here);
  for (const name of ['scripts/check', 'hooks/pre-push', 'conf/servers.json']) put(`${path}/${name}`, '');
  put(`${path}/.git/hooks/README`, '');
  symlinkSync('../../scripts/check', `${path}/.git/hooks/pre-commit`);
  symlinkSync('conf/servers.json', `${path}/.mcp.json`);
  run('config', 'core.hooksPath', 'hooks');
  run('init', '-q', '--bare', 'origin');
  const powerful = ['scripts/check', 'hooks/pre-push', 'conf/servers.json', 'origin/config', 'conf/HEAD'];
  await using client = await filesGuard([...first, ...no(powerful.length)], flags);
  const written = [];
  for (const name of ['a', ...powerful, 'scripts/other', 'conf/config'])
    if (!(await client.call('write_file', { path: name, content: 'x' })).isError) written.push(name);
  expect(written).toEqual(['a', 'scripts/other', 'conf/config']);
});
