import { afterAll, beforeAll, expect, test } from 'bun:test';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { childEnvironment } from '@askfirst/core';
import { spawn, temporaryFolder } from '@askfirst/core/testing';
import { typeAt } from '../../../packages/cli/src/fixtures/shell.ts';
import { PASSPHRASE, visitor } from '../../../packages/core/src/fixtures/http.ts';
import { cluster, pooler } from '../../../packages/core/src/fixtures/postgres.ts';
import { checkOutReleased, RELEASES, ROOT } from './released.ts';

const scratch = temporaryFolder();
let released: string[];
let postgres: Awaited<ReturnType<typeof cluster>>;
beforeAll(async () => {
  [released, postgres] = await Promise.all([
    Promise.all(RELEASES.map((commit) => checkOutReleased(scratch.path, commit))),
    cluster(),
  ]);
});
afterAll(async () => {
  await postgres?.close();
  scratch[Symbol.dispose]();
});

/** A home and a store, and one server of either release to run there. A pooler may be in front of either. */
async function place(commit, database, folder, flags = () => []) {
  const home = temporaryFolder();
  const cwd = join(home.path, 'work');
  mkdirSync(cwd);
  const env = {
    ...childEnvironment(),
    HOME: home.path,
    XDG_STATE_HOME: join(home.path, 'state'),
    TERM: 'xterm',
    API_TOKEN: 'tok-1234567890',
  };
  const direct = database === 'SQLite' ? undefined : await postgres.database();
  const bouncers = new AsyncDisposableStack();
  const pooled = async (pool_mode) => bouncers.use(await pooler(direct, { pool_mode })).url;
  const before = database === 'PgBouncer all along' ? await pooled('session') : direct;
  const after = database.startsWith('PgBouncer') ? await pooled('transaction') : direct;
  const release = (root, store) => {
    const args = [...flags(cwd), ...(store ? ['--store', store] : [])];
    const main = join(root, 'servers', folder, 'src/main.ts');
    return {
      async run(...words) {
        const child = Bun.spawn([process.execPath, main, ...args, ...words], { cwd, env, stderr: 'pipe' });
        const [out, errors, code] = await Promise.all([
          child.stdout.text(),
          child.stderr.text(),
          child.exited,
        ]);
        return { code, out, all: out + errors };
      },
      type: (words, steps) => typeAt([process.execPath, main, ...args, ...words], { cwd, env }, steps),
      client: () => spawn(main, { args, cwd, env, behaviour: 'cannot-ask' }),
    };
  };
  return {
    cwd,
    direct,
    old: release(released[RELEASES.indexOf(commit)], before),
    now: release(ROOT, after),
    [Symbol.asyncDispose]: () => bouncers.disposeAsync().then(home[Symbol.dispose]),
  };
}

const DATABASES = ['SQLite', 'PostgreSQL', 'PgBouncer'];
const CASES = RELEASES.flatMap((commit) => DATABASES.map((database) => [commit, database]));

const linesOf = ({ out }) =>
  out
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const planIn = ({ all }) => /plan (\w+) waits/.exec(all)[1];

test.each(CASES)(
  "safe-ops' trash, approver, waiting plan and trail of %s open on %s",
  async (commit, database) => {
    await using at = await place(commit, database, 'safe-ops', (cwd) => ['--root', cwd]);
    const { cwd, old, now } = at;
    mkdirSync(join(cwd, 'files'));
    for (const name of ['gone.tmp', 'waits.log']) writeFileSync(join(cwd, 'files', name), name);
    const remove = (pattern) => [
      'call',
      'safe_delete_files',
      '--directory',
      'files',
      '--pattern',
      pattern,
      '--mode',
      'delete',
      '--reason',
      'tidy',
    ];
    expect(await old.run('--unattended', ...remove('*.tmp'))).toMatchObject({ code: 0 });
    await old.type(
      ['approver', 'add', 'bob'],
      [
        ['Passphrase for', `${PASSPHRASE}\r`],
        ['The same again', `${PASSPHRASE}\r`],
      ],
    );
    const plan = planIn(await old.run(...remove('*.log')));
    const [trail, waiting] = [
      linesOf(await old.run('audit', '--json')),
      JSON.parse((await old.run('approvals', '--json')).out),
    ];

    expect(linesOf(await now.run('audit', '--json'))).toMatchObject(trail);
    expect(await now.run('audit', 'verify')).toMatchObject({
      code: 0,
      out: expect.stringContaining(`${trail.length} lines`),
    });
    expect(JSON.parse((await now.run('approvals', '--json')).out)).toMatchObject(waiting);
    expect(await now.run('undo')).toMatchObject({ code: 0 });
    await using client = await now.client();
    const page = visitor((await client.call('safe_delete_files', { plan })).outcome.url);
    await page.signIn('bob');
    expect((await page.decide('approve')).status).toBe(303);
    expect((await client.call('safe_delete_files', { plan })).structuredContent.status).toBe('deleted');
    expect(readdirSync(join(cwd, 'files'))).toEqual(['gone.tmp']);
    expect(await now.run('audit', 'verify')).toMatchObject({ code: 0 });
    expect((await old.run('audit')).all).toContain('written by a newer release');
  },
);

test.each(CASES)(
  "safe-deploy's ledger of %s opens on %s, and its waiting plan stays masked",
  async (commit, database) => {
    await using at = await place(commit, database, 'deploy');
    const { cwd, old, now } = at;
    const environment = {
      driver: 'command',
      deploy: 'echo "$DEPLOY_VERSION" > live',
      secrets: ['API_TOKEN'],
    };
    writeFileSync(
      join(cwd, 'deploy.yaml'),
      JSON.stringify({
        services: { api: { environments: { staging: environment, production: environment } } },
      }),
    );
    const change = (tool, to, ...more) => ['call', tool, '--service', 'api', '--environment', to, ...more];
    for (const version of ['v1', 'v2'])
      expect(await old.run(...change('deploy', 'staging', '--version', version))).toMatchObject({ code: 0 });
    const plan = planIn(
      await old.run(...change('deploy', 'production', '--version', 'v2', '--reason', 'with tok-1234567890')),
    );

    const listed = await now.run('approvals', '--json');
    expect(JSON.parse(listed.out)).toMatchObject([
      { id: plan, message: expect.stringContaining('production') },
    ]);
    expect(await now.run('reject', plan)).toMatchObject({ code: 0 });
    expect(listed.out + (await now.run('audit', '--json')).out).not.toContain('tok-1234567890');
    expect(await now.run(...change('rollback', 'staging'))).toMatchObject({ code: 0 });
    expect(readFileSync(join(cwd, 'live'), 'utf8')).toBe('v1\n');
    expect(await now.run('audit', 'verify')).toMatchObject({ code: 0 });
  },
);

test("tables that the first release put in public behind a pooler are refused, until the changelog's statement moves them", async () => {
  await using at = await place(RELEASES[0], 'PgBouncer all along', 'safe-ops', (cwd) => ['--root', cwd]);
  const { cwd, direct, old, now } = at;
  mkdirSync(join(cwd, 'files'));
  writeFileSync(join(cwd, 'files/gone.tmp'), 'gone');
  const remove = 'call safe_delete_files --directory files --pattern *.tmp --mode delete --reason tidy'.split(
    ' ',
  );
  expect(await old.run('--unattended', ...remove)).toMatchObject({ code: 0 });
  await using sql = new Bun.SQL(direct, { max: 1 });
  await sql`CREATE TABLE unrelated (id INTEGER)`;

  const refused = await now.run('audit');
  expect(refused).toMatchObject({ code: 1, all: expect.stringContaining('in the schema public') });
  const changelog = await Bun.$`git grep -h '' -- .changeset packages/core/CHANGELOG.md`.cwd(ROOT).text();
  await sql.unsafe(/DO \$\$.*?END \$\$;/s.exec(changelog)[0]);
  expect([...(await sql`SELECT tablename FROM pg_tables WHERE schemaname = 'public'`.values())]).toEqual([
    ['unrelated'],
  ]);
  expect(linesOf(await now.run('audit', '--json'))).toMatchObject([
    { outcome: 'started' },
    { outcome: 'succeeded' },
  ]);
  expect(await now.run('undo')).toMatchObject({ code: 0 });
  expect(readdirSync(join(cwd, 'files'))).toEqual(['gone.tmp']);
  expect(await now.run('audit', 'verify')).toMatchObject({ code: 0 });
});

test.each(DATABASES)("the guard's pins, plans and a kept head open on %s", async (database) => {
  await using at = await place(RELEASES[1], database, 'guard', () => ['--config', 'guard.yaml']);
  const { cwd, old, now } = at;
  const tools = [
    { name: 'change', inputSchema: { type: 'object', properties: { dry: { type: 'boolean' } } } },
  ];
  const script = (more) =>
    writeFileSync(join(cwd, 'script.json'), JSON.stringify({ tools: [...tools, ...more] }));
  script([]);
  const command = [process.execPath, join(ROOT, 'servers/guard/src/fixtures/scripted.ts'), cwd];
  const rules = [{ tools: 'change', do: 'confirm', preview: { with: { dry: true } } }];
  writeFileSync(join(cwd, 'guard.yaml'), JSON.stringify({ servers: { a: { command, rules } } }));
  const plans = [];
  {
    await using client = await old.client();
    for (const n of [1, 2]) plans.push((await client.call('change', { n })).outcome.plan);
  }
  await old.type(['approve', plans[0]], [['Yes', 'y\r']]);
  const { head } = JSON.parse((await old.run('audit', 'verify', '--json')).out);

  script([{ name: 'late', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } }]);
  await now.type(['approve', plans[1]], [['Yes', 'y\r']]);
  await using client = await now.client();
  for (const n of [1, 2]) expect((await client.call('change', { n })).text).toBe(`{"n":${n}}`);
  expect((await client.call('late')).text).toContain('new since the server was pinned');
  expect(await now.run('audit', 'verify', '--head', head)).toMatchObject({ code: 0 });
});
