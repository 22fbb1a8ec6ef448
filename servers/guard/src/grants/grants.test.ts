import { expect, test } from 'bun:test';
import { existsSync, linkSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { accept, decline } from '@askfirst/core/testing';
import { parse } from 'yaml';
import { bin, git, put } from '../fixtures/project.ts';
import { reader, site, until, writer, yes } from '../fixtures/site.ts';

const [here, anyArguments] = ['here', 'tool'].map((remember) => accept({ confirm: true, remember }));
const text = { type: 'string' };
const offered = ({ questions }) =>
  questions.at(-1).schema.properties.remember?.oneOf.map(({ title }) => title);

/** Whether a call was put to the person. Once the answers are used up, they cancel. */
async function asks(client, tool, args) {
  const before = client.questions.length;
  await client.call(tool, args).catch(({ message }) => expect(message).toContain('unexpected question'));
  return client.questions.length > before;
}

function project(at, rules = []) {
  const top = `${at.path}/shop`;
  put(`${top}/src/a.js`, 'a');
  put(`${at.path}/out/secret`, 'kept');
  return { top, servers: { files: { command: bin('mcp-server-filesystem', at.path), rules } } };
}
const writing = (client) => (path) => asks(client, 'write_file', { path, content: 'new' });

test('`here` covers one tool under one folder, and no way out of it or to more power', async () => {
  await using at = site();
  const { top, servers } = project(at, [
    { tools: '*', when: 'writes.exists(p, named(p, "*.lock"))', do: 'deny' },
    { tools: '*', when: 'writes.exists(p, named(p, "*.prod"))', do: 'confirm' },
    { tools: '*', when: 'writes.exists(p, named(p, "*.key"))', do: 'approval' },
  ]);
  symlinkSync(`${at.path}/out`, `${top}/door`);
  symlinkSync(`${at.path}/out/secret`, `${top}/soft`);
  symlinkSync(`${at.path}/out/later`, `${top}/dangling`);
  linkSync(`${at.path}/out/secret`, `${top}/hard`);
  mkdirSync(`${top}/.git`);
  symlinkSync(`${top}/.git`, `${top}/plain`);
  const client = await at.guard(servers, { answers: [here] });
  const write = writing(client);
  await write(`${top}/new.txt`);
  expect(offered(client)).toEqual(['Only this call', `Allow write_file on files under ${top}`]);
  expect([await write(`${top}/src/a.js`), readFileSync(`${top}/src/a.js`, 'utf8')]).toEqual([false, 'new']);
  expect((await at.run('undo', '--list')).out).toContain('a.js');

  const outside = ['door/x', 'soft', 'dangling', 'hard', '../out/x', '../shopping', 'db.prod'];
  for (const name of outside) expect([name, await write(`${top}/${name}`)]).toEqual([name, true]);
  for (const name of ['.git/config', 'plain/config', '.github/workflows/ci.yml', '.mcp.json', 'src/.BASHRC'])
    expect([name, await write(`${top}/${name}`), offered(client)]).toEqual([name, true, undefined]);
  for (const name of ['bun.lock', 'tls.key']) {
    await write(`${top}/${name}`);
    expect(existsSync(`${top}/${name}`)).toBe(false);
  }
  expect(await asks(client, 'create_directory', { path: `${top}/lib` })).toBe(true);
  expect(readFileSync(`${at.path}/out/secret`, 'utf8')).toBe('kept');
});

test("a grant on the folder that holds the guard's config and state covers neither, nor a folder's move", async () => {
  await using at = site();
  const { top, servers } = project(at);
  const client = await at.guard(servers, { answers: [here, here] });
  const write = writing(client);
  const move = (from, to) => asks(client, 'move_file', { source: from, destination: to });
  await write(`${at.path}/x`);
  await move(`${at.path}/x`, `${at.path}/y`);
  expect([await write(`${top}/y`), await move(`${top}/y`, `${top}/z`)]).toEqual([false, false]);
  expect([await write(at.config), await write(`${client.host.stateDir}/store.db`)]).toEqual([true, true]);
  symlinkSync(`${top}/src`, `${at.path}/door`);
  expect([await write(`${at.path}/door/../x`), offered(client)]).toEqual([true, undefined]);
  expect(await move(`${top}/src`, `${top}/lib`)).toBe(true);
});

test('`approve` offers the choice, and `grants revoke` in another process ends it', async () => {
  await using at = site();
  const { top, servers } = project(at);
  const client = await at.guard(servers, { behaviour: 'cannot-ask' });
  const write = async (name) =>
    (await client.call('write_file', { path: `${top}/${name}`, content: '' })).outcome;
  const { plan } = await write('a');
  const { code, out } = await at.atTerminal(['approve', plan], /Confirm/, ['y', /Only this call/, '\x1b[B']);
  expect([code, out]).toEqual([0, expect.stringContaining('It is remembered')]);
  await write('b');
  expect(existsSync(`${top}/b`)).toBe(true);
  const [{ id, covers }] = JSON.parse((await at.run('grants', '--json')).out);
  expect(covers).toBe(`write_file on files under ${top}`);
  expect((await at.run('audit')).out).toMatch(new RegExp(`started +grant ${id}`));
  expect(await at.run('grants', 'revoke', id)).toMatchObject({ code: 0 });
  expect(await write('c')).toMatchObject({ status: 'waiting' });
  expect(await at.run('grants', 'revoke', id)).toMatchObject({
    code: 1,
    err: expect.stringContaining('No grant'),
  });
  expect((await at.run('grants')).out).toBe('No grant is in force.\n');
});

test('a host or recipient is covered to the letter, and what the guard cannot place must stay the same', async () => {
  await using at = site();
  const tools = [
    writer('post', { url: text, body: text }),
    writer('mail', { to: {}, body: text, copy: text }),
  ];
  const client = await at.guard(
    { web: { command: at.scripted('web', { tools }).command } },
    { answers: [here, here] },
  );
  const post = (url) => asks(client, 'post', { url, body: url });
  await post('https://a.example/x');
  expect(offered(client)).toEqual(['Only this call', 'Allow post on web at https://a.example']);
  await asks(client, 'mail', { to: 'ada@a.example', body: 'One' });
  expect(await post('https://A.example:443/y?z')).toBe(false);
  for (const host of ['a.example.b.example', 'a.example:8', 'a.example@b.example', 'a.example\\@b.example'])
    expect([host, await post(`https://${host}/`)]).toEqual([host, true]);
  expect(await asks(client, 'mail', { to: ['ada@a.example'], body: 'Two' })).toBe(false);
  for (const more of [
    { to: ['ada@a.example', 'bob@a.example'] },
    { to: ['ada@a.example', { address: 'bob@a.example' }] },
    { to: 'ada@a.example/bob' },
    { copy: 'bob@a.example' },
  ])
    expect([more, await asks(client, 'mail', { to: 'ada@a.example', ...more })]).toEqual([more, true]);
});

test('`tool` is offered only for what cannot destroy or reach out, and ends when the tool or its setup changes', async () => {
  await using at = site();
  const annotations = { destructiveHint: false, openWorldHint: false };
  const note = { ...writer('note', { words: text }), annotations };
  const others = [writer('wipe'), { ...writer('query', { sql: text }), annotations }, reader('look')];
  const server = at.scripted('notes', { tools: [note, ...others] });
  const answers = [yes, yes, anyArguments, anyArguments];
  const client = await at.guard({ notes: { command: server.command } }, { answers });
  const noting = (words) => asks(client, 'note', { words });
  for (const name of ['wipe', 'query']) {
    await client.call(name, {});
    expect(Object.keys(client.questions.at(-1).schema.properties)).toEqual(['confirm']);
  }
  expect([await noting('a'), await noting('b')]).toEqual([true, false]);
  expect(offered(client)).toEqual(['Only this call', 'Allow note on notes with any arguments']);

  at.configure({ notes: { command: server.command, env: { TARGET: 'production' } } });
  await until(async () => (await at.run('grants')).out.startsWith('No grant'));
  await until(async () => (await client.tools()).length > 0);
  expect([await noting('c'), await noting('d')]).toEqual([true, false]);

  server.rewrite({ tools: [{ ...note, description: 'Changed.' }, ...others] });
  await noting('e');
  await noting('f');
  expect(offered(client)).toBeUndefined();
  const ran = (await client.audit()).filter(({ via, outcome }) => via === 'grant' && outcome === 'started');
  expect(ran.map(({ args }) => args.words)).toEqual(['b', 'd']);
});

test('a grant for git covers neither other switches nor a call that rewrites the folder', async () => {
  await using at = site();
  const { top: path } = project(at);
  git(path, 'init', '-q');
  git(path, 'commit', '--allow-empty', '-m', 'Start');
  const client = await at.guard({ git: { command: bin('git-mcp-server') } }, { answers: [here, here] });
  await client.call('git_add', { path, paths: ['src'] });
  await client.call('git_reset', { path, mode: 'soft' });
  expect(await asks(client, 'git_add', { path, paths: ['src/a.js'] })).toBe(false);
  expect(await asks(client, 'git_add', { path, paths: ['src'], force: true })).toBe(true);
  for (const mode of ['hard', 'keep'])
    expect([await asks(client, 'git_reset', { path, mode }), offered(client)]).toEqual([true, undefined]);
});

test('the rules that `suggest` prints save those questions, and no others', async () => {
  await using at = site();
  const { top, servers } = project(at);
  const tools = [writer('post', { url: text, body: text }), writer('save', { path: text, mode: text })];
  servers.web = { command: at.scripted('web', { tools }).command };
  const write = (path) => ['files_write_file', { path, content: path }];
  const post = (url) => ['web_post', { url, body: url }];
  const save = (name, mode) => ['web_save', { path: `${top}/${name}`, mode }];
  const usual = [
    ...['a', 'src/b', 'src/c'].map((name) => write(`${top}/${name}`)),
    ...['x', 'y'].map((page) => post(`https://a.example/${page}`)),
    ...['d', 'e'].map((name) => save(name, 'append')),
  ];
  const refused = ['1', '2', '3'].map((name) => write(`${at.path}/out/${name}`));
  expect((await at.run('suggest')).out).toStartWith('# No rule to suggest, from 0 questions');
  const first = await at.guard(servers, { answers: [...Array(9).fill(yes), decline()] });
  await until(async () => (await first.tools()).length > 10);
  for (const call of [...usual, ...refused]) await first.call(...call);
  const lines = (await first.audit()).length;
  const { out } = await at.run('suggest');
  expect(out).toStartWith('# These rules would have saved 7 of the 10 questions');
  expect((await first.audit()).length).toBe(lines);

  for (const [name, { rules }] of Object.entries(parse(out).servers)) servers[name].rules = rules;
  const second = await at.guard(servers);
  await until(async () => (await second.tools()).length > 10);
  for (const call of usual) expect([call, await asks(second, ...call)]).toEqual([call, false]);
  for (const call of [
    refused[0],
    write(`${top}/.git/config`),
    post('https://a.example.b/'),
    save('d', 'wipe'),
  ])
    expect([call, await asks(second, ...call)]).toEqual([call, true]);
});

test('a link that appears while a granted call waits for its turn stops it', async () => {
  await using at = site();
  const top = `${at.path}/shop`;
  put(`${at.path}/out/secret`, 'kept');
  mkdirSync(top);
  const server = at.scripted('disk', { tools: [writer('save', { path: text })] });
  const client = await at.guard({ disk: { command: server.command } }, { answers: [here] });
  await client.call('save', { path: `${top}/a` });
  // An open run that is alone on the folder holds up every later one.
  const sql = await client.host.store();
  const run = {
    line: 0,
    targets: JSON.stringify([top]),
    alone: 1,
    runner: null,
    beat_at: Date.now(),
    started_at: Date.now(),
  };
  await sql`INSERT INTO askfirst_runs ${sql(run)}`;
  const held = client.call('save', { path: `${top}/b` });
  await until(async () => (await client.audit()).some(({ via }) => via === 'grant'));
  symlinkSync(`${at.path}/out/secret`, `${top}/b`);
  await sql`DELETE FROM askfirst_runs WHERE line = 0`;
  expect([(await held).text, server.calls().length]).toEqual([
    expect.stringContaining('no longer covers it'),
    1,
  ]);
});
