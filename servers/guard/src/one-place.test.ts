import { Database } from 'bun:sqlite';
import { expect, test } from 'bun:test';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { accept } from '@askfirst/core/testing';
import { applyPatch } from 'diff';
import * as fc from 'fast-check';
import { visitor } from '../../../packages/core/src/fixtures/http.ts';
import { decideSteps, stepsOf } from '../../../packages/core/src/plans/batch.ts';
import { shownItems } from '../../../packages/core/src/plans/items.ts';
import { waitingIn } from '../../../packages/core/src/plans/sources.ts';
import { LocalServers } from '../../../packages/core/src/server/local-servers.ts';
import { desk } from './fixtures/desk.ts';
import { put } from './fixtures/project.ts';
import { until } from './fixtures/site.ts';

const writing = (at, name, content) => ['write_file', { path: at.path(name), content }];
const editing = (at, name, oldText, newText) => [
  'edit_file',
  { path: at.path(name), edits: [{ oldText, newText }] },
];
const planOf = async (client, call) => (await client.call(...call)).outcome.plan;
const storeOf = ({ at }, name) => join(at.env.XDG_STATE_HOME, 'askfirst', name, 'store.db');
const CONFIRM = ['Confirm', 'y'];

test('askfirst lists, decides and tells of the plans of all servers, also once they have stopped', async () => {
  await using at = desk();
  expect(await at.askfirst('approvals')).toEqual({ out: 'No plan is waiting.\n', err: '', code: 0 });
  put(at.path('old.log'), 'x');
  const [guard, safeOps] = [await at.guard(), await at.safeOps()];
  const write = await planOf(guard, writing(at, 'a.md', 'a'));
  const sweep = await planOf(safeOps, [
    'safe_delete_files',
    { directory: at.top, pattern: '*.log', mode: 'delete' },
  ]);
  await Promise.all([guard.close(), safeOps.close()]);

  const rows = (await at.askfirst('approvals')).out.split('\n').map((row) => row.split(/ {2,}/));
  expect([rows[1].slice(0, 4), rows[1].at(-1), rows[2].slice(0, 3)]).toEqual([
    [write, 'askfirst-guard', at.top, 'write_file'],
    `path: ${at.path('a.md')}`,
    [sweep, 'safe-ops', at.top],
  ]);
  expect((await at.askfirst('approve', write)).err).toContain('needs a terminal');
  expect((await at.askfirst('reject', sweep, '--reason', 'Keep it')).code).toBe(0);
  const { code, screen } = await at.type(['approve'], [CONFIRM]);
  expect([code, screen]).toEqual([0, expect.stringContaining(`askfirst-guard in ${at.top}`)]);
  await (await at.guard()).call(...writing(at, 'a.md', 'a'));
  expect(at.read('a.md')).toBe('a');

  const lines = Bun.JSONL.parse((await at.askfirst('audit', '--json')).out).filter(
    ({ outcome }) => outcome !== 'previewed',
  );
  expect(
    lines.map(({ server, project, outcome }) => [server, project === at.top, outcome].join(' ')),
  ).toEqual([
    'askfirst-guard true waiting',
    'safe-ops true waiting',
    'safe-ops true rejected',
    'askfirst-guard true approved',
    'askfirst-guard true started',
    'askfirst-guard true succeeded',
  ]);
  expect((await at.askfirst('audit', '--last', '1')).out.split('\n')[1]).toMatch(
    /^askfirst-guard .* succeeded/,
  );
  expect((await at.askfirst('audit', 'verify')).out.match(/is intact/g).length).toBe(2);
});

test('askfirst ends grants and undoes the latest change, whichever server made it', async () => {
  await using at = desk();
  put(at.path('old.log'), 'x');
  const guard = await at.guard([], { answers: [accept({ confirm: true, remember: 'here' })] });
  await guard.call(...writing(at, 'README.md', 'Gone'));
  const safeOps = await at.safeOps({ answers: [accept({ confirm: true, reason: 'Old' })] });
  await safeOps.call('safe_delete_files', { directory: at.top, pattern: '*.log', mode: 'delete' });
  const [grant] = JSON.parse((await at.askfirst('grants', '--json')).out);
  expect(grant).toMatchObject({ server: 'askfirst-guard', project: at.top });
  await at.askfirst('grants', 'revoke', grant.id);
  expect((await at.askfirst('grants')).out).toBe('No grant is in force.\n');
  await Promise.all([guard.close(), safeOps.close()]);

  expect((await at.type(['undo'], [['Undo 1 change', 'y']])).code).toBe(0);
  expect([existsSync(at.path('old.log')), at.read('README.md')]).toEqual([true, 'Gone']);
  const listed = JSON.parse((await at.askfirst('undo', '--list', '--json')).out);
  expect(listed.map(({ server, status }) => `${server} ${status}`)).toEqual([
    'safe-ops undone',
    'askfirst-guard standing',
  ]);
  const { out, code } = await at.askfirst('undo', listed[1].id, '--yes', '--json');
  expect([code, JSON.parse(out)[0].outcome, at.read('README.md')]).toEqual([0, 'undone', 'A shop.\n']);
});

test('a server whose undo cannot be run holds `askfirst undo` up only if its change may be the latest', async () => {
  await using at = desk();
  put(at.path('old.log'), 'x');
  const safeOps = await at.safeOps({ answers: [accept({ confirm: true, reason: 'Old' })] });
  await safeOps.call('safe_delete_files', { directory: at.top, pattern: '*.log', mode: 'delete' });
  using store = new Database(storeOf(at, 'safe-ops'));
  store.run('DELETE FROM askfirst_sessions');
  expect((await at.askfirst('undo')).err).toContain('Which change is the latest cannot be told');
  await (await at.guard([], { answers: [accept({ confirm: true })] })).call(...writing(at, 'a.md', 'a'));
  expect((await at.askfirst('undo')).out).toContain(`Remove ${at.path('a.md')}`);
  expect(await at.askfirst('undo', '--list')).toMatchObject({
    code: 1,
    err: expect.stringContaining('safe-ops'),
  });
});

test('a store that cannot be read is named, and one of an older release is read and left as it is', async () => {
  await using at = desk();
  const guard = await at.guard();
  const plan = await planOf(guard, writing(at, 'a.md', 'a'));
  await guard.close();
  {
    using old = new Database(storeOf(at, 'askfirst-guard'));
    old.run("UPDATE askfirst_versions SET version = version - 1 WHERE name = 'core'");
  }
  const before = readFileSync(storeOf(at, 'askfirst-guard'));
  put(storeOf(at, 'broken'), 'This is no database, and it is long enough for SQLite to say so.');
  expect(await at.askfirst('approvals')).toEqual({
    code: 1,
    out: expect.stringContaining(plan),
    err: expect.stringContaining('broken cannot be read'),
  });
  expect((await at.askfirst('reject', plan)).err).toContain('older release');
  expect(readFileSync(storeOf(at, 'askfirst-guard')).equals(before)).toBe(true);
});

test('writes to one file are shown as they will happen, and run in order, however they are called', async () => {
  await using at = desk();
  const guard = await at.guard();
  const calls = [
    ['create_directory', { path: at.path('docs') }],
    writing(at, 'docs/a.md', 'one\ntwo\n'),
    editing(at, 'docs/a.md', 'two', 'three'),
    writing(at, 'docs/a.md', 'one\nthree\nfour\n'),
  ];
  for (const call of calls) await guard.call(...call);
  const { code, screen } = await at.type(['approve', '--all'], [['Untick', '\r'], CONFIRM]);
  expect(code).toBe(0);
  expect(
    screen
      .match(/│ [+-]\w+/g)
      .join(' ')
      .replaceAll('│ ', ''),
  ).toBe('+one +two -two +three +four');
  expect(screen).not.toContain('preview failed');

  const early = await guard.call(...calls[2]);
  expect([early.isError, early.text]).toEqual([true, expect.stringContaining('comes first')]);
  const results = await Promise.all(calls.toReversed().map((call) => guard.call(...call)));
  expect([results.filter(({ isError }) => isError), at.read('docs/a.md')]).toEqual([
    [],
    'one\nthree\nfour\n',
  ]);
});

test('with --run-on-approval a batch runs by itself, less what was unticked or came later', async () => {
  await using at = desk();
  const guard = await at.guard(['--run-on-approval']);
  for (const content of ['A shop.\none\n', 'two\n', 'A shop.\none\nthree\n'])
    await guard.call(...writing(at, 'README.md', content));
  const steps = [['Untick', '\x1b[B \r'], CONFIRM];
  const typing = at.type(['approve', '--all'], steps);
  await until(() => steps.length < 2);
  await guard.call(...writing(at, 'late.md', 'late'));
  const { screen } = await typing;
  expect(screen.split('does something else')[1].match(/│ [+-]\w+/g)).toEqual(['│ +three']);
  await until(() => at.read('README.md') === 'A shop.\none\nthree\n');
  const waiting = JSON.parse((await at.askfirst('approvals', '--json')).out);
  expect(waiting.map(({ args }) => args.content)).toEqual(['two\n', 'late']);
});

test('a later write can be approved alone, and does not run if the file is not as it was shown', async () => {
  await using at = desk();
  const guard = await at.guard();
  const calls = ['one\n', 'two\n', 'three\n'].map((content) => writing(at, 'README.md', content));
  const plans = [];
  for (const call of calls) plans.push(await planOf(guard, call));
  expect(await planOf(guard, calls[2])).toBe(plans[2]);
  expect((await at.type(['approve', plans[1]], [CONFIRM, ['Only this call', '\r']])).screen).toContain(
    '-A shop.',
  );
  expect((await at.type(['approve', plans[2]], [CONFIRM, ['Only this call', '\r']])).screen).toContain(
    '-two',
  );
  await guard.call(...calls[1]);
  put(at.path('README.md'), 'two\nmine\n');
  expect([(await guard.call(...calls[2])).text, at.read('README.md')]).toEqual([
    expect.stringContaining('preview has changed'),
    'two\nmine\n',
  ]);
});

test('the inbox keeps its address, and waiting plans link to it', async () => {
  await using at = desk();
  const first = await at.inbox();
  const guard = await at.guard();
  const { outcome } = await guard.call(...writing(at, 'a.md', 'a'));
  expect(outcome.url).toBe(`${first.url}/${outcome.plan}`);
  expect((await at.askfirst('inbox')).out).toContain(`already running, at ${first.url}`);
  await first.stop();
  expect((await guard.call(...writing(at, 'b.md', 'b'))).text).toContain(
    `\`askfirst inbox\` starts, at ${first.url}/`,
  );
  const squatter = Bun.serve({
    hostname: '127.0.0.1',
    port: Number(new URL(first.url).port),
    fetch: () => new Response(),
  });
  expect((await at.askfirst('inbox')).err).toContain('Another program has port');
  await squatter.stop(true);
  expect((await at.inbox()).url).toBe(first.url);
});

/** Approves the waiting plans that are ticked, rejects the others, and gives what was shown of each. */
async function approveTicked({ at }, isTicked = (_place) => true) {
  await using local = new LocalServers(at.env.XDG_STATE_HOME);
  const decider = { via: 'terminal', by: 'bob' };
  const { found } = await waitingIn(local.list());
  const steps = await stepsOf(found, decider, (one) => isTicked(found.indexOf(one)));
  const shown = [];
  for (const { source, plan, ticked } of steps) {
    const items = await shownItems(source.services.store, plan).items(0, 10);
    shown.push({ ticked, call: [plan.tool, plan.args], diff: items.at(-1)?.diff });
  }
  const left = steps.filter(({ ticked }) => !ticked).map((step) => ({ ...step, ticked: true }));
  if (left.length < steps.length) await decideSteps(steps, 'approve', decider);
  if (left.length > 0) await decideSteps(left, 'reject', decider);
  return shown;
}

test('for any writes, edits and ticks, a file ends as the diffs that were shown leave it', async () => {
  await using at = desk();
  const guard = await at.guard();
  const line = fc.constantFrom('a\n', 'b\n', 'c\n');
  const text = fc.array(line, { minLength: 1, maxLength: 5 }).map((lines) => lines.join(''));
  const change = fc.tuple(fc.oneof(fc.tuple(text), fc.tuple(line, text)), fc.nat(3));
  let [files, followed] = [0, 0];
  const property = fc.asyncProperty(
    text,
    fc.array(change, { minLength: 2, maxLength: 5 }),
    async (first, changes) => {
      const name = `${files++}.md`;
      put(at.path(name), first);
      for (const [texts] of changes)
        await guard.call(...(texts.length > 1 ? editing : writing)(at, name, ...texts));
      const ticked = (await approveTicked(at, (place) => changes[place][1] > 0)).filter((one) => one.ticked);
      await Promise.all(ticked.toReversed().map(({ call }) => guard.call(...call)));
      expect(at.read(name)).toBe(
        ticked.reduce((now, { diff }) => (diff ? applyPatch(now, diff) : now), first),
      );
      followed += Math.max(0, ticked.length - 1);
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 12, endOnFailure: true });
  expect(followed).toBeGreaterThan(10);
});

test.each([[[]], [['--run-on-approval']]])(
  'writes of A, B and A again leave A, with the flags %j',
  async (flags) => {
    await using at = desk();
    const guard = await at.guard(flags);
    const calls = ['A\n', 'B\n', 'A\n'].map((content) => writing(at, 'a.md', content));
    for (const call of calls) await guard.call(...call);
    const shown = await approveTicked(at);
    expect(shown.map(({ diff }) => diff.match(/^[+-]\w/gm).join(' '))).toEqual(['+A', '-A +B', '-B +A']);
    for (const call of calls) expect((await guard.call(...call)).isError).toBeFalsy();
    expect(at.read('a.md')).toBe('A\n');
  },
);

test('an edit that would now land on another line than was shown does not run', async () => {
  await using at = desk();
  const guard = await at.guard();
  const calls = [writing(at, 'a.ini', '[test]\ndebug=no\n'), editing(at, 'a.ini', 'debug=no', 'debug=yes')];
  for (const call of calls) await guard.call(...call);
  await approveTicked(at);
  await guard.call(...calls[0]);
  const mine = '[production]\ndebug=no\n[test]\ndebug=no\n';
  put(at.path('a.ini'), mine);
  expect([(await guard.call(...calls[1])).isError, at.read('a.ini')]).toEqual([true, mine]);
});

test('edits to a file with Windows line endings follow each other', async () => {
  await using at = desk();
  put(at.path('a.md'), 'one\r\ntwo\r\n');
  const guard = await at.guard();
  const calls = [editing(at, 'a.md', 'one', '1'), editing(at, 'a.md', 'two', '2')];
  for (const call of calls) await guard.call(...call);
  await approveTicked(at);
  for (const call of calls) await guard.call(...call);
  expect(at.read('a.md').split(/\r?\n/)).toEqual(['1', '2', '']);
});

test('a file that no preview may read is not read for a later plan', async () => {
  await using at = desk();
  put(at.path('../private.txt'), 'key\nsecret\n');
  const guard = await at.guard();
  await guard.call(...editing(at, '../private.txt', 'key', 'lock'));
  await guard.call(...editing(at, '../private.txt', 'lock', 'bolt'));
  await guard.call(...writing(at, '../private.txt', ''));
  const shown = await approveTicked(at);
  expect([shown.length, shown.filter(({ diff }) => diff)]).toEqual([3, []]);
});

test("a timeline's diffs hide what the trail hides, and two clicks make one undo", async () => {
  await using at = desk();
  at.at.env.API_TOKEN = 'tok-0123456789abcdef';
  put(at.path('a.env'), `A=${at.at.env.API_TOKEN}\nB=postgres://me:hunter2@db/shop\nC=1\n`);
  const guard = await at.guard(['--pass-env', 'API_TOKEN'], { answers: [accept({ confirm: true })] });
  await guard.call(...editing(at, 'a.env', 'C=1', 'C=2'));
  const { url } = await at.inbox();
  const list = visitor(`${url}/`);
  await list.signIn('bob');
  const session = /sessions\/[\w-]+/.exec(await list.read('sessions'))[0];
  const timeline = await list.read(session);
  expect(timeline).toContain('+C=2');
  expect(timeline).not.toMatch(/tok-0123|hunter2/);

  const path = `${session}/undo?from=1`;
  const form = await list.hidden(path);
  const clicks = await Promise.all([1, 2].map(() => list.post(path, form)));
  expect(await list.read(clicks[1].headers.get('location').replace('/approvals/', ''))).toContain(
    '1 of 1 change undone',
  );
  expect((await at.askfirst('audit')).out.match(/ requested /g).length).toBe(1);
  expect(at.read('a.env')).toEndWith('C=1\n');

  using store = new Database(storeOf(at, 'askfirst-guard'));
  store.run('UPDATE askfirst_sessions SET program = ?', [JSON.stringify([at.path('gone')])]);
  const unknown = await list.read(path);
  expect([unknown.includes('could not be found out'), unknown.includes('no undo')]).toEqual([true, false]);
});

test('the sessions and a batch name a store that cannot be read, and do not pass for the whole', async () => {
  await using at = desk();
  put(storeOf(at, 'broken'), 'This is no database, and it is long enough for SQLite to say so.');
  const pages = visitor(`${(await at.inbox()).url}/`);
  await pages.signIn('bob');
  const both = () => Promise.all(['sessions', 'batch'].map(pages.read));
  const empty = await both();
  expect(empty[0]).toContain('No session is on record, as far as can be told');
  expect(empty[1]).toContain('None of these plans is waiting, as far as can be told');
  const plan = await planOf(await at.guard(), writing(at, 'a.md', 'a'));
  const filled = await both();
  expect(filled).toEqual([expect.stringContaining(at.top), expect.stringContaining(plan)]);
  for (const page of [...empty, ...filled]) expect(page).toContain('broken cannot be read');
  expect(await pages.read('sessions/unknown')).toContain('No server that can be read has this session');
});

test('the inbox does not show a reason until its server has masked it', async () => {
  await using at = desk();
  at.at.env.API_TOKEN = 'tok-0123456789abcdef';
  const [flags, call] = [['--pass-env', 'API_TOKEN'], writing(at, 'a.md', 'a')];
  const guard = await at.guard(flags);
  const plan = await planOf(guard, call);
  await guard.close();
  const page = visitor(`${(await at.inbox()).url}/${plan}`);
  await page.signIn('bob');
  await page.decide('approve', { reason: `Checked with ${at.at.env.API_TOKEN}` });
  const early = await page.read();
  await (await at.guard(flags)).call(...call);
  const late = await page.read();
  expect([early, late].map((text) => text.includes('tok-0123'))).toEqual([false, false]);
  expect(early).toContain('once its server has masked it');
  expect(late).toContain('Checked with ');
});
