import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { bundle } from '@askfirst/build/bundle';
import { childEnvironment } from '@askfirst/core';
import { temporaryFolder } from '@askfirst/core/testing';
import { countOne, expectReply, inParallel } from '../../src/load.ts';
import { interleaved, median, timed, verdict } from '../../src/measure.ts';
import {
  greeting,
  localHeaders,
  overHttp,
  overStdio,
  type Reply,
  residentMegabytes,
  type Send,
} from '../../src/wire.ts';
import { measureUndo } from './undo.ts';

const ROUNDS = 5;
const WIDTH = 16;
/** How long each of the ten servers takes to start. */
const START_MS = 1000;

using folder = temporaryFolder();
const home = folder.path;
const guard = await bundle(
  join(import.meta.dir, '../../../../servers/guard/src/main.ts'),
  join(home, 'guard'),
);
await measureUndo(guard, home);
if (process.argv.includes('undo')) {
  folder[Symbol.dispose]();
  process.exit();
}

const upstream = await bundle(join(import.meta.dir, 'upstream.ts'), join(home, 'upstream'));
const command = [process.execPath, upstream];

function config(name: string, servers: object): string[] {
  writeFileSync(join(home, name), JSON.stringify({ servers }));
  return ['--config', name];
}

/** `tool_0` to `tool_19` are read-only, and `write` is not. */
const args = config('one.yaml', { one: { command, rules: [{ tools: '*', do: 'allow' }] } });

/** Opens a 2025 session, which both bridges serve. */
async function session(url: string): Promise<Send> {
  const headers: Record<string, string> = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    ...localHeaders(url),
  };
  const post = (message: object): Promise<Response> =>
    fetch(url, { method: 'POST', headers, body: JSON.stringify({ jsonrpc: '2.0', ...message }) });
  const greeted = await post({ id: 0, method: 'initialize', params: greeting() });
  await greeted.text();
  headers['mcp-session-id'] = greeted.headers.get('mcp-session-id') ?? '';
  headers['mcp-protocol-version'] = '2025-11-25';
  await (await post({ method: 'notifications/initialized' })).text();
  let id = 0;
  return async (method, params) => {
    const body = await (await post({ id: ++id, method, params })).text();
    return JSON.parse(body.startsWith('{') ? body : body.slice(body.lastIndexOf('data: ') + 6)) as Reply;
  };
}

async function startProxy(): Promise<{ send: Send } & Disposable> {
  const manifest = Bun.resolveSync('mcp-proxy', import.meta.dir).replace(/dist\/.*/, 'package.json');
  const { bin } = JSON.parse(readFileSync(manifest, 'utf8')) as { bin: Record<string, string> };
  const free = Bun.serve({ hostname: '127.0.0.1', port: 0, fetch: () => new Response() });
  const port = String(free.port);
  await free.stop();
  const script = join(dirname(manifest), bin['mcp-proxy'] ?? '');
  const child = Bun.spawn(
    [process.execPath, script, '--host', '127.0.0.1', '--port', port, '--', ...command],
    {
      cwd: home,
      env: { ...childEnvironment(), HOME: home },
      stdio: ['ignore', 'ignore', 'inherit'],
    },
  );
  for (; child.exitCode === null; await Bun.sleep(100)) {
    const send = await session(`http://127.0.0.1:${port}/mcp`).catch(() => undefined);
    if (send) return { send, [Symbol.dispose]: () => child.kill('SIGKILL') };
  }
  throw new Error('mcp-proxy ended before it listened.');
}

async function writeOne(send: Send): Promise<void> {
  const reply = await send('tools/call', { name: 'write', arguments: {} });
  expectReply(reply, reply.result?.content?.[0]?.text === 'written');
}

const rate =
  (send: Send, calls: number, one: typeof countOne = countOne) =>
  async (): Promise<number> =>
    (calls * 1000) / (await timed(() => inParallel(calls, WIDTH, (index) => one(send, index))));

async function compare<Name extends string>(
  title: string,
  contenders: Record<Name, () => Promise<number>>,
): Promise<Record<Name, number>> {
  // Rates keep rising for the first 15,000 calls or so, while the code is compiled.
  await interleaved(ROUNDS, contenders);
  const rates = await interleaved(ROUNDS, contenders);
  console.log(`${title}, ${WIDTH} calls at once, medians of ${ROUNDS}:`);
  for (const [name, value] of Object.entries<number>(rates))
    console.log(`  ${name.padEnd(26)}${value.toFixed(0).padStart(7)} calls/s`);
  return rates;
}

{
  using proxy = await startProxy();
  await using served = await overHttp({ file: guard, home, args });
  const send = await session(served.url);
  const rates = await compare('From HTTP to a stdio server', {
    'mcp-proxy': rate(proxy.send, 3000),
    guard: rate(send, 3000),
    'guard, 2026 client': rate(served.send, 3000),
    'guard, audited writes': rate(send, 3000, writeOne),
  });
  verdict('allowed reads beside mcp-proxy', rates.guard / rates['mcp-proxy'], 'at least', 2);
  verdict(
    'allowed writes beside mcp-proxy',
    rates['guard, audited writes'] / rates['mcp-proxy'],
    'at least',
    1.5,
  );
}

{
  await using direct = await overStdio({ file: upstream, home });
  await using served = await overStdio({ file: guard, home, args });
  const rates = await compare('From stdio to stdio', {
    direct: rate(direct.send, 10_000),
    guard: rate(served.send, 10_000),
  });
  verdict('allowed reads beside the direct rate', rates.guard / rates.direct, 'at least', 0.3);

  const megabytes: number[] = [];
  for (let part = 0; part < 20; part += 1) {
    await rate(served.send, 5000)();
    megabytes.push(await residentMegabytes(served.process.pid));
  }
  const [early, late] = [median(megabytes.slice(0, 5)), median(megabytes.slice(-5))];
  console.log(
    `Memory over 100,000 more calls: ${early.toFixed(0)} MB in the first quarter, ${late.toFixed(0)} MB in the last`,
  );
  verdict('growth of memory', late / early, 'at most', 1.1);
}

function startOf(count: number): () => Promise<number> {
  const slow = { command, env: { START_MS } };
  const flags = config(
    `${count}.yaml`,
    Object.fromEntries(Array.from({ length: count }, (_, n) => [`s${n}`, slow])),
  );
  return async () => {
    const started = performance.now();
    await using served = await overStdio({ file: guard, home, args: flags });
    // Pinned tools are listed at once, so only a call shows that a server has started.
    for (let n = 0; n < count; n += 1) {
      const reply = await served.send('tools/call', {
        name: count > 1 ? `s${n}_write` : 'write',
        arguments: {},
      });
      expectReply(reply, reply.result?.content?.[0]?.text?.includes('waits for approval'));
    }
    return performance.now() - started;
  };
}

const ms = await interleaved(3, { one: startOf(1), ten: startOf(10) });
console.log(
  `Starting servers that each wait ${START_MS} ms: ${ms.one.toFixed(0)} ms for one, ${ms.ten.toFixed(0)} ms for ten`,
);
verdict('ten servers beside one (in turn they would take 10×)', ms.ten / ms.one, 'at most', 3);
