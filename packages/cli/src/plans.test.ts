import { Database } from 'bun:sqlite';
import { expect, test } from 'bun:test';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { accept, cancel, decline, spawn } from '@askfirst/core/testing';
import { DEPOT, office, round, tokenOf, until } from './fixtures/office.ts';

const planIn = (text) => /plan (\w+) waits/.exec(text)?.[1];
const linesOf = ({ output }) =>
  output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test('under --run-on-approval the approver is told so, and a live server runs the plan', async () => {
  await using here = office();
  const { url } = await here.serve(['--run-on-approval', '--http', '0', '--any-local-user']);
  const { plan } = (await round(url, 'clear_logs', {}, {}, false)).outcome;
  const { screen } = await here.type(['approve', plan], [['Confirm', 'y']]);
  expect(screen).toMatch(/Approving starts it at once.*It starts by itself/s);
  await until(() => here.runs());
  expect((await round(url, 'clear_logs', { plan })).text).toBe('Deleted 2.');
});

test('approve names what was unticked on the page, and that stays', async () => {
  await using here = office();
  const plan = planIn((await here.run(['call', 'clear_logs'])).output);
  using store = new Database(join(here.cwd, 'state/askfirst/depot/store.db'));
  store.run("UPDATE askfirst_plans SET left_out = '[1]'");
  const { screen } = await here.type(['approve', plan], [['Confirm', 'y']]);
  expect(screen).toMatch(
    /covers 1 of 2 items. 1 unticked item stays:.*logs\/b.log.*Less the 1 unticked item/s,
  );
  await here.run(['call', 'clear_logs', '--plan', plan]);
  expect(here.logs()).toEqual(['b.log']);
});

test('no variable stands in for that flag', async () => {
  await using here = office();
  const plan = planIn(
    (await here.run(['call', 'clear_logs'], { DEPOT_RUN_ON_APPROVAL: '1', DEPOT_PLAN_TTL: '2h' })).output,
  );
  const { screen } = await here.type(['approve', plan], [['Confirm', 'y']]);
  expect(screen).toMatch(/expires in 120 minutes.*Approving does not start it.*Nothing has run yet/s);
});

test.each([
  ['approved', (here, plan) => here.type(['approve', plan], [['Confirm', 'y']]), 0, 'Deleted 2.'],
  ['rejected', (here, plan) => here.run(['reject', plan, '--reason', 'Not now']), 1, 'Not now'],
  ['interrupted', (_here, _plan, child) => child.kill('SIGTERM'), 1, 'was withdrawn'],
])('call --wait ends when its plan is %s', async (_how, decide, code, said) => {
  await using here = office();
  const { child, output, ended } = here.launch(['call', 'clear_logs', '--wait']);
  await until(() => planIn(output()));
  await decide(here, planIn(output()), child);
  expect([await ended, output(), here.runs()]).toEqual([code, expect.stringContaining(said), 1 - code]);
});

test('Ctrl-C in one of two commands that wait on a plan leaves it to the other', async () => {
  await using here = office();
  const waiters = [1, 2].map(() => here.launch(['call', 'clear_logs', '--wait']));
  await until(() => waiters.every(({ output }) => planIn(output())));
  const [leaving, staying] = waiters;
  leaving.child.kill('SIGINT');
  expect([await leaving.ended, leaving.output()]).toEqual([1, expect.stringContaining('another call waits')]);
  await here.type(['approve', planIn(leaving.output())], [['Confirm', 'y']]);
  expect([await staying.ended, here.logs()]).toEqual([0, []]);
});

test('a partial result exits with 1, also as JSON and after --wait', async () => {
  await using here = office();
  writeFileSync(join(here.cwd, 'stuck'), '');
  const { output, ended } = here.launch(['call', 'clear_logs', '--wait']);
  await until(() => planIn(output()));
  await here.type(['approve', planIn(output())], [['Confirm', 'y']]);
  expect([await ended, output()]).toEqual([1, expect.stringContaining('Only part')]);
  expect(await here.run(['call', 'clear_logs', '--json', '--answer', '{"confirm": true}'])).toEqual({
    code: 1,
    output: expect.stringContaining('"partial": true'),
  });
});

test('an interrupted call still prints how it ended', async () => {
  await using here = office();
  const { child, output, ended } = here.launch(['call', 'wait']);
  await until(() => Bun.file(join(here.cwd, 'started')).exists());
  child.kill('SIGTERM');
  expect([await ended, output()]).toEqual([1, expect.stringContaining('finished')]);
});

test('audit filters, verifies, and prunes only after asking', async () => {
  await using here = office();
  const plans = [];
  for (const pattern of ['a*', 'b*'])
    plans.push(planIn((await here.run(['call', 'clear_logs', '--pattern', pattern])).output));
  expect(
    linesOf(await here.run(['audit', '--json', '--plan', plans[1], '--tool', 'clear_logs', '--since', '1h'])),
  ).toMatchObject([{ line: 2 }]);
  expect((await here.run(['audit', '--user', 'nobody-else'])).output).toContain(
    'No line of the audit trail matches',
  );
  expect(await here.run(['audit', '--since', '2026-02-30'])).toMatchObject({ code: 2 });
  const head = /Head: (\w{64})/.exec((await here.run(['audit', 'verify'])).output)[1];
  const prune = ['audit', 'prune', '--before', '2999-01-01'];
  expect(await here.run(prune)).toMatchObject({
    code: 1,
    output: expect.stringContaining('needs a terminal'),
  });
  expect((await here.type(prune, [['Prune the audit trail?', 'y']])).screen).toContain('Removed 2 lines');
  expect(await here.run(['audit', 'verify', '--head', head])).toMatchObject({ code: 0 });
  expect(await here.run(['audit', 'verify', '--head', 'f'.repeat(64)])).toMatchObject({ code: 1 });
});

test('a secret comes from its variable alone, is in no output, and is not needed to decide on a plan', async () => {
  await using here = office();
  const vault = (args, env = {}) => here.run(args, env, join(import.meta.dir, 'fixtures/vault.ts'));
  const env = { VAULT_KEY: 'sk-12345' };
  const said = [
    await vault(['--db-file', 'x', '--debug', 'call', 'rotate', '--old', 'sk-12345'], env),
    await vault(['--db-file', 'x', 'leak'], env),
    await vault(['--key', 'sk-12345', 'list']),
    await vault(['install', 'cursor', '--print', '--', '--db-file', 'x'], env),
    await vault(['--help']),
    await vault(['approvals', '--json']),
  ];
  said.push(await vault(['reject', planIn(said[0].output)]), await vault(['audit', '--json']));
  expect(said.map(({ code }) => code)).toEqual([1, 1, 2, 0, 0, 0, 0, 0]);
  expect(JSON.stringify(said)).not.toContain('sk-12345');
  expect(said[1].output).toContain('*** is wrong');
  expect(said[2].output).toContain('Set VAULT_KEY instead');
  expect(linesOf(said.at(-1))).toMatchObject([
    { args: { old: '***' } },
    { outcome: 'rejected', args: { old: '***' }, summary: 'Replace ***?' },
  ]);
});

test('the tokens file is read again when it changes, and a broken one lets nobody in', async () => {
  await using here = office();
  const { url } = await here.serve(['--http', '0', '--tokens', 'tokens']);
  const whoami = async (text) => {
    writeFileSync(join(here.cwd, 'tokens'), text);
    const reply = await round(url, 'whoami');
    return reply.text ?? reply.error?.message;
  };
  expect(await whoami(`alice ${tokenOf('alice')} mcp:read dba,ops # on call`)).toBe('alice dba,ops');
  expect(await whoami(`alice ${tokenOf('alice')} mcp:read dba, ops`)).toContain('needs mending');
  expect(await whoami(`bob ${tokenOf('bob')} mcp:read`)).toBeUndefined();
  expect(await whoami(`alice ${tokenOf('alice')} mcp:read`)).toBe('alice undefined');
});

test.each(['2026-07-28', '2025-11-25'])(
  "spans reach a collector, in the caller's trace, on %s",
  async (revision) => {
    await using here = office();
    const bodies = [];
    await using collector = Bun.serve({
      hostname: '127.0.0.1',
      port: 0,
      fetch: async (request) => Response.json(bodies.push(await request.text()) && {}),
    });
    const env = {
      ...here.env,
      OTEL_EXPORTER_OTLP_ENDPOINT: collector.url.origin,
      OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    };
    await using client = await spawn(DEPOT, {
      cwd: here.cwd,
      env,
      revision,
      answers: [cancel(), decline(), accept({ confirm: true })],
    });
    for (const pattern of ['private*', 'private*', '*.log', 7]) await client.call('clear_logs', { pattern });
    const spans = () =>
      bodies.flatMap((body) => JSON.parse(body).resourceSpans[0].scopeSpans.flatMap((scope) => scope.spans));
    const outcomeOf = ({ attributes }) =>
      attributes.find(({ key }) => key === 'askfirst.outcome')?.value.stringValue;
    await until(() => spans().filter(outcomeOf).length === 4);
    const calls = spans().filter(outcomeOf);
    expect(calls.map((span) => [span.name, outcomeOf(span), span.status.code ?? 0])).toEqual(
      [
        ['waiting', 0],
        ['declined', 0],
        ['done', 0],
        ['refused', 2],
      ].map((ending) => ['tools/call clear_logs', ...ending]),
    );
    expect(spans().find(({ name }) => name === 'apply clear_logs').parentSpanId).toBe(calls[2].spanId);
    expect(
      spans().filter(({ name, parentSpanId }) => name === 'plan clear_logs' && parentSpanId),
    ).toHaveLength(3);
    expect(bodies.join()).not.toContain('private');
  },
);

test('OTEL_TRACES_SAMPLER decides which traces leave', async () => {
  await using here = office();
  const bodies = [];
  await using collector = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    fetch: async (request) => new Response(bodies.push((await request.bytes()).toHex()) && null),
  });
  const { url } = await here.serve(['--http', '0', '--any-local-user'], {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url.origin,
    OTEL_TRACES_SAMPLER: 'traceidratio',
    OTEL_TRACES_SAMPLER_ARG: '0.5',
  });
  const [dropped, kept] = ['f0000000', '10000000'].map((start) => start.padEnd(32, '0'));
  for (const trace of [dropped, kept])
    await round(url, 'count', {}, { _meta: { traceparent: `00-${trace}-00f067aa0ba902b7-01` } });
  await until(() => bodies.join().includes(kept));
  expect(bodies.join()).not.toContain(dropped);
});

test('spans go as protobuf by default, and join a traceparent', async () => {
  await using here = office();
  const bodies = [];
  await using collector = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    fetch: async (request) =>
      new Response(
        bodies.push([request.headers.get('content-type'), (await request.bytes()).toHex()]) && null,
      ),
  });
  const { url } = await here.serve(['--http', '0', '--any-local-user'], {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url.origin,
  });
  const trace = '4bf92f3577b34da6a3ce929d0e0e4736';
  await round(url, 'count', {}, { _meta: { traceparent: `00-${trace}-00f067aa0ba902b7-01` } });
  await until(() => bodies.length);
  expect(bodies[0]).toEqual(['application/x-protobuf', expect.stringContaining(trace)]);
});
