import { afterAll, beforeAll, expect, spyOn, test } from 'bun:test';
import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { $ } from 'bun';
import { cluster, pooler, programs } from '../fixtures/postgres.ts';
import { childEnvironment } from '../process/children.ts';
import { temporaryFolder } from '../testing/index.ts';
import { Store } from './store.ts';

const folder = temporaryFolder();
const at = (name) => join(folder.path, name);
const IS_ENCRYPTED = 'SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()';
const MODES = [undefined, 'disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full'];
const warnings = spyOn(console, 'error').mockImplementation(() => {});
const clusters = [];
const urls: Record<string, string> = {};

beforeAll(async () => {
  const certify = (name, subject, ...more) =>
    $`openssl req -x509 -newkey rsa:2048 -nodes -days 2 -keyout ${name}.key -out ${name}.crt -subj ${subject} ${more}`
      .cwd(folder.path)
      .quiet();
  for (const root of ['right', 'wrong']) {
    await certify(root, `/CN=${root} root`);
    mkdirSync(at(`${root}/.postgresql`), { recursive: true });
    copyFileSync(at(`${root}.crt`), at(`${root}/.postgresql/root.crt`));
  }
  const signed = ['-CA', 'right.crt', '-CAkey', 'right.key', '-addext', 'basicConstraints=CA:FALSE'];
  await certify('server', '/CN=database', ...signed, '-addext', 'subjectAltName=IP:127.0.0.1');
  const rules = ['hostssl test_1', 'hostnossl test_2', 'host test_3,postgres']
    .map((rule) => `${rule} all 127.0.0.1/32 scram-sha-256\n`)
    .join('');
  clusters.push(
    ...(await Promise.all([
      cluster(),
      cluster({ tls: { cert: at('server.crt'), key: at('server.key') }, rules }),
    ])),
  );
  await certify('alone', '/CN=localhost');
  clusters.push(await cluster({ tls: { cert: at('alone.crt'), key: at('alone.key') } }));
  urls['signs for itself'] = await clusters[2].database();
  urls['has no TLS'] = await clusters[0].database();
  for (const kind of ['takes only TLS', 'has TLS but forbids it', 'takes both'])
    urls[kind] = await clusters[1].database();
  urls['is called by another name'] = urls['takes both'].replace('127.0.0.1', 'localhost');
});
afterAll(async () => {
  warnings.mockRestore();
  await Promise.all(clusters.map((each) => each.close()));
  folder[Symbol.dispose]();
});

async function byPsql(url, env) {
  const { stdout } = await $`${join(programs(), 'psql')} -XAtw -c ${IS_ENCRYPTED} ${url}`
    .env({ ...childEnvironment(), HOME: folder.path, ...env })
    .quiet()
    .nothrow();
  return { t: 'TLS', f: 'plain' }[stdout.toString().trim()] ?? 'refused';
}

/** How the store connects, or why it does not. */
async function byStore(url, env = {}) {
  const wanted = { HOME: folder.path, PGSSLMODE: undefined, PGSSLROOTCERT: undefined, ...env };
  const before = Object.fromEntries(Object.keys(wanted).map((name) => [name, process.env[name]]));
  const set = (values) => {
    for (const [name, value] of Object.entries(values))
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
  };
  const store = new Store(folder.path, 'tls', [], url);
  set(wanted);
  try {
    return (await (await store.open()).unsafe(IS_ENCRYPTED))[0].ssl ? 'TLS' : 'plain';
  } catch (error) {
    return `refused: ${error.message}`;
  } finally {
    set(before);
    await store.close();
  }
}

async function compare(base, cases) {
  const [ours, theirs] = [{}, {}];
  for (const { query = {}, env = {} } of cases) {
    const pairs = Object.entries(query).filter(([, value]) => value !== undefined);
    const url = `${base}?${new URLSearchParams(pairs)}`.replace(/\?$/, '');
    const label = JSON.stringify({ query, env });
    theirs[label] = await byPsql(url, env);
    ours[label] = (await byStore(url, env)).split(':')[0];
  }
  expect(ours).toEqual(theirs);
  return new Set(Object.values(theirs));
}

test.each([
  ['has no TLS', ['plain', 'refused']],
  ['takes only TLS', ['TLS', 'refused']],
  ['has TLS but forbids it', ['plain', 'refused']],
  ['takes both', ['TLS', 'plain', 'refused']],
  ['is called by another name', ['TLS', 'plain', 'refused']],
])('each sslmode and root does as in psql, where the database %s', async (kind, outcomes) => {
  const roots = [undefined, at('right.crt'), at('wrong.crt'), at('missing.crt')];
  const cases = MODES.flatMap((sslmode) => roots.map((sslrootcert) => ({ query: { sslmode, sslrootcert } })));
  expect(await compare(urls[kind], cases)).toEqual(new Set(outcomes));
});

test.each(['localhost', '127.0.0.1'])(
  'a certificate that is its own root counts as in psql, at %s',
  async (host) => {
    const cases = MODES.map((sslmode) => ({ query: { sslmode }, env: { PGSSLROOTCERT: at('alone.crt') } }));
    expect(await compare(urls['signs for itself'].replace('127.0.0.1', host), cases)).toContain('TLS');
  },
);

test('the variables and ~/.postgresql/root.crt count as in psql, and the URL wins', async () => {
  const [right, wrong] = [at('right.crt'), at('wrong.crt')];
  await compare(urls['takes both'], [
    ...['disable', 'allow', 'require', 'verify-full', 'nonsense'].map((PGSSLMODE) => ({
      env: { PGSSLMODE },
    })),
    ...['require', 'verify-full'].flatMap((PGSSLMODE) =>
      ['right', 'wrong'].flatMap((root) => [
        { env: { PGSSLMODE, PGSSLROOTCERT: at(`${root}.crt`) } },
        { env: { PGSSLMODE, HOME: at(root) } },
      ]),
    ),
    { query: { sslmode: 'disable' }, env: { PGSSLMODE: 'verify-full' } },
    { query: { sslmode: 'require' }, env: { PGSSLMODE: 'verify-full' } },
    { query: { sslmode: 'require' }, env: { PGSSLMODE: 'disable' } },
    { query: { sslmode: 'verify-ca', sslrootcert: right }, env: { PGSSLROOTCERT: wrong } },
    { query: { sslmode: 'verify-ca' }, env: { PGSSLROOTCERT: wrong, HOME: at('right') } },
    { query: { sslmode: 'verify-ca' }, env: { PGSSLROOTCERT: wrong, NODE_TLS_REJECT_UNAUTHORIZED: '0' } },
    { query: { ssl: 'true' }, env: { PGSSLROOTCERT: wrong } },
    { query: { sslmode: 'nonsense' } },
  ]);
});

test("a plus in the root file's name is a plus, as in psql", async () => {
  for (const root of ['right', 'wrong']) copyFileSync(at(`${root}.crt`), at(`${root}+1.crt`));
  const url = (mode, root) => `${urls['takes both']}?sslmode=${mode}&sslrootcert=${at(`${root}+1.crt`)}`;
  for (const each of [url('verify-full', 'right'), url('require', 'wrong')])
    expect((await byStore(each)).split(':')[0]).toBe(await byPsql(each, {}));
  expect(await byStore(url('require', 'wrong'))).toContain('wrong%2B1.crt');
});

test('a root file that cannot be read is named', async () => {
  const said = await byStore(`${urls['takes both']}?sslmode=require`, { PGSSLROOTCERT: at('right.key') });
  expect(said).toContain(`"${at('right.key')}" cannot be read`);
});

test('a refusal names its cause, and plain text after a failed certificate is not silent', async () => {
  const both = urls['takes both'];
  expect(await byStore(`${both}?sslmode=verify-full`, { PGSSLROOTCERT: 'none.crt' })).toContain(
    '"none.crt" does not exist',
  );
  expect(await byStore(`${both}?sslmode=ful`)).toContain('must be one of disable, allow');
  expect(await byStore(`${both}?sslmode=require&sslrootcert=system`)).toContain('needs sslmode=verify-full');
  expect(await byStore(`${both}?sslrootcert=system`)).toMatch(/^refused.*certificate/);
  expect(await byStore(urls['takes only TLS'].replace('p%40ss', 'guess'))).toContain(
    'password authentication failed',
  );
  warnings.mockClear();
  expect(await byStore(urls['has no TLS'])).toBe('plain');
  expect(warnings).not.toHaveBeenCalled();
  expect(await byStore(both, { HOME: at('wrong') })).toBe('plain');
  expect(warnings.mock.lastCall[0]).toContain('reached in plain text');
});

test.each([
  'sslmode=required',
  'sslmode=REQUIRE',
  'tls=true',
  'ssl-mode=require',
  'ssl=require',
  'SSLMODE=require',
])('%s is refused with the fix, and never taken for plain text', async (query) => {
  expect(await byStore(`${urls['takes both']}?${query}`)).toMatch(/^refused.*sslmode.*one of disable, allow/);
});

test('PG_SSLMODE is refused where it would have decided', async () => {
  const env = { PG_SSLMODE: 'verify-full' };
  expect(await byStore(urls['takes both'], env)).toContain('must be PGSSLMODE');
  expect(await byStore(`${urls['takes both']}?sslmode=require`, env)).toBe('TLS');
});

test.each(['PG', 'PG_'])(
  'no %s variable wins over the URL, and they fill in what it leaves out',
  async (prefix) => {
    const opened = async (url, variables) => {
      const script = `
      import { Store } from ${JSON.stringify(join(import.meta.dir, 'store.ts'))};
      const store = new Store('.', 'where', [], process.env.URL);
      console.log((await (await store.open()).unsafe('SELECT current_database() AS name'))[0].name);
      await store.close();`;
      const named = Object.entries(variables).map(([name, value]) => [prefix + name, value]);
      const env = { HOME: folder.path, URL: url, ...Object.fromEntries(named) };
      return (await $`${process.execPath} -e ${script}`.cwd(folder.path).env(env).text()).trim();
    };
    const url = urls['has no TLS'];
    const bare = url.replace('test_1', '');
    const others = {
      DATABASE: 'postgres',
      HOST: folder.path,
      PORT: '1',
      USER: 'other',
      PASSWORD: 'other',
      SSLMODE: 'require',
    };
    expect([
      await opened(`${url}?sslmode=disable`, others),
      await opened(`${bare}?dbname=test_1&sslmode=disable`, others),
      await opened(bare, { DATABASE: 'test_1' }),
    ]).toEqual(['test_1', 'test_1', 'test_1']);
  },
);

test("with no root file, verify-full trusts the system's roots", async () => {
  const open = `
    import { Store } from ${JSON.stringify(join(import.meta.dir, 'store.ts'))};
    const store = new Store('.', 'tls', [], process.env.URL);
    await store.open().finally(() => store.close());`;
  const env = {
    HOME: folder.path,
    URL: `${urls['takes only TLS']}?sslmode=verify-full`,
    NODE_EXTRA_CA_CERTS: at('right.crt'),
  };
  expect((await $`${process.execPath} -e ${open}`.cwd(folder.path).env(env).nothrow()).exitCode).toBe(0);
});

test('a pooler that takes only TLS is reached with no sslmode, and is verified', async () => {
  using open = temporaryFolder();
  for (const name of ['server.crt', 'server.key']) copyFileSync(at(name), join(open.path, name));
  await $`chmod -R a+rX ${open.path}`;
  await using bouncer = await pooler(urls['has no TLS'], {
    client_tls_sslmode: 'require',
    client_tls_cert_file: join(open.path, 'server.crt'),
    client_tls_key_file: join(open.path, 'server.key'),
  });
  const cases = MODES.flatMap((sslmode) =>
    ['right', 'wrong'].map((root) => ({ query: { sslmode }, env: { HOME: at(root) } })),
  );
  await compare(bouncer.url, [{}, ...cases]);
});
