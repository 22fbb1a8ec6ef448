import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { join } from 'node:path';
import { cable, cluster, PASSWORD, pooler } from '../../core/src/fixtures/postgres.ts';
import { office, PASSPHRASE, round, until } from './fixtures/office.ts';

let postgres: Awaited<ReturnType<typeof cluster>>;
beforeAll(async () => {
  postgres = await cluster();
});
afterAll(() => postgres?.close());

const yes = ({ requestState }) => ({
  requestState,
  inputResponses: { confirmation: { action: 'accept', content: { confirm: true } } },
});

/** Two replicas that share only a database and the files that they work on, behind round-robin. */
async function replicas(way: string, logs?: string[]) {
  const here = office(logs);
  const direct = await postgres.database();
  const bouncer = way === 'through PgBouncer' ? await pooler(direct) : undefined;
  const store = bouncer?.url ?? direct;
  const reached = [];
  const balancer = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    async fetch(request) {
      const alive = servers.filter(({ child }) => !child.killed);
      const server = alive[reached.length % alive.length];
      reached.push(server);
      const { method, headers } = request;
      const body = method === 'POST' ? await request.bytes() : undefined;
      return fetch(new URL(new URL(request.url).pathname, server.url), {
        method,
        headers,
        body,
        redirect: 'manual',
      });
    },
  });
  const flags = ['--store', store, '--http', '0', '--tokens', 'tokens', '--public-url', balancer.url.href];
  const servers = await Promise.all(
    ['one', 'two'].map((name) => here.serve(flags, { XDG_STATE_HOME: join(here.cwd, name) })),
  );
  return {
    ...here,
    store,
    direct,
    servers,
    reached,
    url: `${balancer.url}mcp`,
    audit: async () =>
      (await here.run(['--store', store, 'audit', '--json'])).output
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    [Symbol.asyncDispose]: () =>
      balancer.stop(true).then(here[Symbol.asyncDispose]).then(bouncer?.[Symbol.asyncDispose]),
  };
}

/** Holds each statement that makes a plan wait for a second before it commits, so that races are certain. */
async function slowWaiting({ store, direct, run }) {
  await run(['--store', store, 'approvals']);
  const sql = new Bun.SQL(direct, { max: 1 });
  await sql.unsafe(`
    CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(1); RETURN NULL; END';
    CREATE TRIGGER linger AFTER UPDATE ON askfirst_depot.askfirst_plans FOR EACH ROW
    WHEN (OLD.status = 'open' AND NEW.status = 'waiting') EXECUTE FUNCTION linger()`);
  return sql;
}

describe.each(['directly', 'through PgBouncer'])('connected %s', (way) => {
  test('the question comes from one replica and the answer goes to the other', async () => {
    await using team = await replicas(
      way,
      Array.from({ length: 2500 }, (_, index) => `${index}.log`),
    );
    const args = { reason: "o'clock \0 \u{1f600}" };
    const question = await round(team.url, 'clear_logs', args);
    expect((await round(team.url, 'clear_logs', args, yes(question))).text).toBe('Deleted 2500.');
    expect(team.reached).toEqual(team.servers);
    expect(team.logs()).toEqual([]);
    expect(await team.audit()).toMatchObject([
      { user: 'alice', outcome: 'started', via: 'form', reason: "o'clock \\x00 \u{1f600}" },
      { outcome: 'succeeded' },
    ]);
  });

  test('100 simultaneous copies of one approval run once', async () => {
    await using team = await replicas(way);
    const answer = yes(await round(team.url, 'clear_logs'));
    const results = await Promise.all(
      Array.from({ length: 100 }, () => round(team.url, 'clear_logs', {}, answer)),
    );
    expect(results.filter(({ text }) => text === 'Deleted 2.')).toHaveLength(1);
    expect(results.filter(({ outcome }) => outcome?.status === 'already_used')).toHaveLength(99);
    expect(team.runs()).toBe(1);
  });

  test('simultaneous identical calls that nobody answers share one plan across replicas', async () => {
    await using team = await replicas(way);
    await (await slowWaiting(team)).close();
    const results = await Promise.all(
      Array.from({ length: 30 }, () => round(team.url, 'clear_logs', {}, {}, false)),
    );
    const [{ id }, ...others] = JSON.parse(
      (await team.run(['--store', team.store, 'approvals', '--json'])).output,
    );
    expect(others).toEqual([]);
    expect(results.map(({ outcome }) => outcome)).toEqual(Array(30).fill({ status: 'waiting', plan: id }));
  });

  test('a replica that freezes while it makes a plan wait does not hold up the other', async () => {
    await using team = await replicas(way);
    await using sql = await slowWaiting(team);
    const [frozen, other] = team.servers;
    round(frozen.url, 'clear_logs', {}, {}, false).catch(() => {});
    await until(async () => (await sql`SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'`).length);
    frozen.child.kill('SIGSTOP');
    expect((await round(other.url, 'clear_logs', {}, {}, false)).outcome.status).toBe('waiting');
  });

  test('a replica killed between rounds loses nothing', async () => {
    await using team = await replicas(way);
    const question = await round(team.url, 'clear_logs');
    team.reached[0].child.kill('SIGKILL');
    await team.reached[0].ended;
    expect((await round(team.url, 'clear_logs', {}, yes(question))).text).toBe('Deleted 2.');
  });

  test('with the database down, destructive tools refuse and read-only ones go on', async () => {
    await using team = await replicas(way);
    const answer = yes(await round(team.url, 'clear_logs'));
    await postgres.stop();
    try {
      const late = await team.serve(['--store', team.store, '--http', '0', '--any-local-user']);
      await until(() => /The store at postgres:\/\/team@.* cannot be used/.test(late.output()));
      for (const { url } of [...team.servers, late]) {
        for (const more of [{}, answer]) {
          const { text, error } = await round(url, 'clear_logs', {}, more);
          expect(text ?? error.message).toMatch(
            /^(?!.*team@).*The server's store cannot be used.*Nothing changed/,
          );
        }
        expect((await round(url, 'count')).text).toBe('2');
        expect((await fetch(new URL('/healthz', url))).ok).toBe(true);
      }
      expect(team.runs()).toBe(0);
    } finally {
      await postgres.start();
    }
    for (const { url, output } of team.servers) {
      await until(async () => (await round(url, 'clear_logs')).requestState);
      expect(output()).not.toContain(encodeURIComponent(PASSWORD));
    }
    expect((await round(team.servers[1].url, 'clear_logs', {}, answer)).text).toBe('Deleted 2.');
  });

  test('a sign-in at one replica approves at the other', async () => {
    await using team = await replicas(way);
    await team.addApprover('bob', ['--store', team.store]);
    const { text, outcome } = await round(team.url, 'clear_logs', {}, {}, false);
    expect(text).not.toContain('postgres');
    const local = await team.run(['--store', team.store, 'call', 'clear_logs']);
    expect(local.output).toContain('--store postgres://team@127.0.0.1');
    const post = (url, fields, cookie = '') =>
      fetch(url, {
        method: 'POST',
        redirect: 'manual',
        headers: { origin: new URL(url).origin, cookie },
        body: new URLSearchParams(fields),
      });
    const signIn = (name, passphrase) => post(new URL('sign-in', outcome.url), { name, passphrase });
    const cookie = (await signIn('bob', PASSPHRASE)).headers.get('set-cookie').split(';')[0];
    const page = await (await fetch(outcome.url, { headers: { cookie } })).text();
    const hidden = [...page.matchAll(/name="(\w+)" value="(\w{64})"/g)].map(([, name, value]) => [
      name,
      value,
    ]);
    await post(outcome.url, [...hidden, ['decision', 'approve'], ['reason', 'fine']], cookie);
    expect((await round(team.url, 'clear_logs', { plan: outcome.plan }, {}, false)).text).toBe('Deleted 2.');
    const guesses = [];
    while (guesses.length < 6) guesses.push((await signIn('bob', 'a guess')).status);
    expect(guesses).toEqual([403, 403, 403, 403, 403, 429]);
  });
});

test('a database that falls silent counts as down', async () => {
  using link = await cable(await postgres.database());
  await using here = office();
  const { url } = await here.serve(['--store', link.url, '--http', '0', '--any-local-user']);
  const answer = yes(await round(url, 'clear_logs'));
  link.cut = true;
  const refused = round(url, 'clear_logs', {}, answer);
  expect((await round(url, 'count')).text).toBe('2');
  expect((await refused).text).toMatch(/cannot be used.*Nothing changed/);
  link.cut = false;
  expect((await round(url, 'clear_logs', {}, answer)).text).toBe('Deleted 2.');
});

test('servers share a database, each with its own tables, which its children find', async () => {
  await using here = office();
  const store = await postgres.database();
  const note = async (name) => {
    const { output } = await here.run(['--store', store, 'call', 'note', '--note', name], {
      DEPOT_NAME: name,
    });
    return JSON.parse(output).notes.length;
  };
  // Four processes race to make each schema.
  await Promise.all(['north-1', 'North.1'].flatMap((name) => [name, name, name, name]).map(note));
  expect(await note('north-1')).toBe(5);
  expect(JSON.parse((await here.run(['notes'], { DEPOT_STORE: store })).output)).toEqual({
    shared: true,
    notes: [],
  });
});

test('a password can come from PGPASSWORD, a wrong one is named, and a newer store is refused', async () => {
  await using here = office();
  const store = await postgres.database();
  const bare = ['--store', store.replace(/:[^:]*@/, '@'), 'audit'];
  expect((await here.run(bare, { PGPASSWORD: PASSWORD })).output).toContain('is empty');
  expect((await here.run(bare, { PGPASSWORD: 'wrong' })).output).toContain('password authentication failed');
  await using sql = new Bun.SQL(store, { max: 1 });
  await sql`UPDATE askfirst_depot.askfirst_versions SET version = 99`;
  expect((await here.run(['--store', store, 'audit'])).output).toContain('written by a newer release');
});
