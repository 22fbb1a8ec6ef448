import { readdirSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { temporaryFolder } from '@askfirst/core/testing';
import { verdict } from '../../src/measure.ts';
import { peakMemory } from '../../src/peak-memory.ts';
import { overStdio, type Served } from '../../src/wire.ts';
import { measureAccuracy } from './accuracy.ts';
import { measureCauses } from './causes.ts';
import { generate, WORDS } from './generate.ts';
import { measureParsing } from './parsing.ts';
import { call, measureFirstSince, measureSpeed } from './speed.ts';

const ROOT = join(import.meta.dir, '../../../..');
const MAIN = join(ROOT, 'servers/logscope/src/main.ts');
const { values: flags } = parseArgs({
  options: {
    gib: { type: 'string', default: '1' },
    loghub: { type: 'string', default: process.env.LOGHUB_DIR ?? join(ROOT, '../shared/logs/loghub') },
    only: { type: 'string', default: 'search,containers,summarize,memory,accuracy,causes' },
    beside: { type: 'string' },
    seed: { type: 'string', default: '1000' },
    incidents: { type: 'string', default: '200' },
  },
});
const wanted = (part: string): boolean => flags.only.split(',').includes(part);

/** Logs that are small, but hard on memory. */
const AWKWARD = {
  blank: () => `2026-03-04T10:00:00Z ERROR start\n${'\n'.repeat(4e6)}`,
  frames: () => `2026-03-04T10:00:00Z ERROR start\n${'\tat shop.Deep.call(Deep.java:1)\n'.repeat(2e6)}`,
};

async function measureScans(): Promise<void> {
  using folder = temporaryFolder();
  const text = join(folder.path, 'text/app.log');
  using state = temporaryFolder();
  const end = generate(text, Number(flags.gib) * 2 ** 30, 'text');
  const start = (file = MAIN): Promise<Served> =>
    overStdio({
      file,
      home: state.path,
      args: ['--dir', folder.path],
      env: { XDG_STATE_HOME: state.path },
    });
  await using server = await start();
  const indexDir = join(state.path, 'askfirst/logscope/index');
  if (wanted('search')) {
    await measureSpeed({ server, path: text, end, indexDir, start });
    const bytes = readdirSync(indexDir).reduce((sum, name) => sum + statSync(join(indexDir, name)).size, 0);
    verdict('the index', (100 * bytes) / statSync(text).size, 'at most', 1, '% of the log');
  }
  for (const format of wanted('containers') ? (['docker', 'cri'] as const) : []) {
    const path = join(folder.path, format, 'app.log');
    await measureFirstSince(
      { server, path, end: generate(path, Number(flags.gib) * 2 ** 30, format), indexDir, start },
      format,
    );
    rmSync(path);
  }
  if (wanted('summarize')) {
    await using earlier = flags.beside
      ? await start(join(resolve(flags.beside), 'servers/logscope/src/main.ts'))
      : undefined;
    await measureParsing(server, folder.path, earlier);
  }
  if (!wanted('memory')) return;
  const calls = {
    list_logs: {},
    read_log: { tail: 100 },
    search_log: { keyword: WORDS.common, order: 'newest', context: 2 },
    summarize_logs: {},
    count_logs: { field: 'duration', by: ['status'], interval: '7d' },
  };
  const further = {
    'a summary with a baseline': [
      'summarize_logs',
      { since: new Date(end - 864e6).toISOString(), baseline: '100d' },
    ],
    'percentiles by a unique id': ['count_logs', { by: ['request'], field: 'duration' }],
    'a join': ['count_logs', { level: 'warn', by: ['status'], join: 'request' }],
  } as const;
  const usual = Object.entries(calls).map(([tool, args]) => [tool, [tool, args]] as const);
  for (const [what, [tool, args]] of [...usual, ...Object.entries(further)]) {
    const started = performance.now();
    const peak = await peakMemory(server.process.pid, () => call(server, tool, args));
    const seconds = ((performance.now() - started) / 1000).toFixed(1);
    verdict(`memory of ${what} at ${flags.gib} GiB, in ${seconds} s`, peak, 'at most', 250, ' MB');
  }
  for (const [app, make] of Object.entries(AWKWARD)) {
    await Bun.write(join(folder.path, app, 'app.log'), make());
    await using fresh = await start();
    const callAll = async (): Promise<void> => {
      for (const [tool, args] of Object.entries(calls))
        await call(fresh, tool, { ...args, app, ...(tool === 'search_log' && { keyword: 'start' }) });
    };
    verdict(
      `memory of all tools on the log of ${app === 'blank' ? 'blank lines' : app}`,
      await peakMemory(fresh.process.pid, callAll),
      'at most',
      250,
      ' MB',
    );
  }
}

if (['search', 'containers', 'summarize', 'memory'].some(wanted)) await measureScans();
if (wanted('accuracy')) await measureAccuracy(MAIN, resolve(flags.loghub));
if (wanted('causes')) await measureCauses(MAIN, Number(flags.seed), Number(flags.incidents));
